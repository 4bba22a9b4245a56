//! How much of a report a link holds. A sender clips to these, and a reader clips again.

use super::Header;

const PANES: usize = 16;
const TARGETS: usize = 32;
const BUFFERS: usize = 16;
const ROWS: usize = 8;
/// Of a lineage, the last.
const INSTRUCTIONS: usize = 48;
/// Diagnostics, notes, overruns and the kernels that have resources.
const REMARKS: usize = 8;

// In characters.
const WORD: usize = 200;
const SENTENCE: usize = 600;
const LOG: usize = 1200;
const LONGEST_EXTENSION: usize = 32;

/// Keeps both ends, since a log has its first error at one and a crash at the other.
fn clip(text: &mut String, most: usize) {
    let count = text.chars().count();
    if count > most {
        let (head, tail) = (most * 2 / 3, most - most * 2 / 3 - 1);
        *text = text.chars().take(head).chain(['…']).chain(text.chars().skip(count - tail)).collect();
    }
}

fn clip_all<'a>(texts: impl IntoIterator<Item = &'a mut String>, most: usize) {
    texts.into_iter().for_each(|text| clip(text, most));
}

impl Header {
    pub fn bounded(mut self) -> Self {
        // It becomes part of a file's name.
        let is_plain = self.extension.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_plain || self.extension.len() > LONGEST_EXTENSION {
            self.extension.clear();
        }
        self.panes.retain(|pane| pane.len() <= SENTENCE);
        self.panes.truncate(PANES);
        let Some(report) = &mut self.report else { return self };
        clip_all([&mut report.system, &mut report.kerf], WORD);
        report.notes.truncate(REMARKS);
        report.diagnostics.truncate(REMARKS);
        clip_all(report.suspect.iter_mut().chain([&mut report.reason]).chain(&mut report.notes), SENTENCE);
        clip_all(report.diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.message), SENTENCE);

        report.targets.retain(|target| target.id.len() <= SENTENCE);
        report.targets.truncate(TARGETS);
        for target in &mut report.targets {
            target.overruns.truncate(REMARKS);
            target.resources.truncate(REMARKS);
            clip_all(target.message.iter_mut().chain([&mut target.route]).chain(&mut target.overruns), SENTENCE);
            clip_all(target.resources.iter_mut().map(|(entry, _)| entry), WORD);
            clip(&mut target.log, LOG);
            if let Some((path, instructions)) = &mut target.lineage {
                instructions.drain(..instructions.len().saturating_sub(INSTRUCTIONS));
                clip_all(instructions.iter_mut().flatten().chain([path]), WORD);
            }
        }

        if report.buffers.len() > BUFFERS {
            report.buffers.sort_by_key(|buffer| buffer.rows.is_empty());
            report.buffers.truncate(BUFFERS);
        }
        for buffer in &mut report.buffers {
            // The `expect` has a column too.
            buffer.columns.truncate(TARGETS + 1);
            buffer.rows.truncate(ROWS);
            clip_all([&mut buffer.name, &mut buffer.ty], WORD);
            clip_all(&mut buffer.columns, SENTENCE);
            for row in &mut buffer.rows {
                row.cells.truncate(TARGETS + 1);
                let allowed = row.cells.iter_mut().flatten().filter_map(|cell| cell.allowed.as_mut());
                clip_all(allowed.chain([&mut row.path]), WORD);
            }
        }
        self
    }
}
