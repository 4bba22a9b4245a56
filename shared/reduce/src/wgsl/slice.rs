//! Keeps only what the first wrong output depends on.

use super::outline::Action;
use super::statements::neutralize;
use super::values::Known;
use crate::candidate::Candidate;
use crate::edit;
use kerf_reference::Settings;
use kerf_reference::trace::{Focus, Invocation, Trace};

/// The kernel without the rest, and the invocation that wrote that output.
pub fn slice(best: &Candidate, settings: &Settings) -> Option<(String, Invocation)> {
    let (wrong, job) = (best.differences.first()?, &best.plan.job);
    let buffer = &job.buffers[best.plan.outputs[wrong.output].buffer].name;
    let focus = Focus::Writer { buffer: buffer.clone(), offset: wrong.leaf.offset as u64 };
    let slice = Trace::for_slices(job, settings, focus).ok()?.slice(buffer, wrong.leaf.offset);
    let known = Known::new(&best.parts, &best.plan)?;
    let outline = &known.outline;
    let mut is_kept = vec![false; outline.statements.len()];
    for (id, statement) in outline.statements.iter().enumerate().rev() {
        let span = known.span(&statement.place);
        let next = slice.spans.get(slice.spans.partition_point(|it| it.start < span.start));
        is_kept[id] |= next.is_some_and(|it| it.start < span.end);
        let waits = statement.action == Action::Call && outline.text(&statement.place).contains("Barrier(");
        // A barrier has no value, and so is in no slice. Nor is leaving early, though it decides what else runs.
        let is_needed =
            waits || (matches!(statement.action, Action::Leave | Action::Return) && statement.parent.is_some());
        is_kept[id] |= is_needed;
        if let Some(parent) = statement.parent {
            is_kept[parent] |= is_kept[id];
        }
    }
    let dropped = (0..is_kept.len()).filter(|&id| !is_kept[id] && !outline.is_header(id));
    let edits: Vec<_> = dropped.filter_map(|id| neutralize(&known, id)).collect();
    Some((edit::apply(outline.source, &edits), slice.writer?))
}
