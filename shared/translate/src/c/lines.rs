//! Lines of C that remember where in the WGSL they came from.

use kerf_model::LineIndex;
use naga::Span;

const WIDTH: usize = 120;

struct Line {
    depth: usize,
    text: String,
    span: Span,
}

#[derive(Default)]
pub struct Lines(Vec<Line>);

impl Lines {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, span: Span, text: impl Into<String>) {
        self.0.push(Line { depth: 0, text: text.into(), span });
    }

    /// A line with no place of its own in the source, such as a closing brace.
    pub fn push_bare(&mut self, text: impl Into<String>) {
        self.push(Span::UNDEFINED, text);
    }

    pub fn append(&mut self, lines: Self) {
        self.0.extend(lines.0);
    }

    pub fn append_indented(&mut self, lines: Self) {
        self.0.extend(lines.0.into_iter().map(|line| Line { depth: line.depth + 1, ..line }));
    }

    /// `head { body }`.
    pub fn push_block(&mut self, span: Span, head: &str, body: Self) {
        self.push(span, format!("{head} {{").trim_start());
        self.append_indented(body);
        self.push_bare("}");
    }

    /// The text without its semicolon, if there is just one statement.
    pub fn only_statement(&self) -> Option<&str> {
        match &self.0[..] {
            [line] => line.text.strip_suffix(';'),
            _ => None,
        }
    }

    /// The text, with a `#line` wherever the compiler's own count would go astray. What shares a line in the source
    /// shares one here if it fits, which saves most of those. The source's line for each of the text's comes with it.
    pub fn render(&self, source: &str) -> (String, Vec<u32>) {
        let index = LineIndex::new(source);
        let (mut text, mut origins) = (String::new(), Vec::<u32>::new());
        let mut current = None;
        let mut start = 0;
        // Blocks opened on the current line, and not yet closed.
        let mut open_blocks = 0;
        for line in &self.0 {
            let wanted = line.span.to_range().map(|range| index.line(range.start));
            let closes = line.text.starts_with('}');
            let belongs = if closes { open_blocks > 0 } else { text.ends_with(['{', ';']) && wanted.is_some() };
            if belongs && wanted.is_none_or(|_| wanted == current) && text.len() - start + line.text.len() < WIDTH {
                text.push(' ');
                origins.last_mut().into_iter().zip(wanted).for_each(|(origin, wanted)| *origin = wanted);
                open_blocks -= usize::from(closes);
            } else {
                if !text.is_empty() {
                    text.push('\n');
                }
                let next = current.map(|number| number + 1);
                if let Some(number) = wanted.filter(|_| wanted != next) {
                    let file = if current.is_none() { " \"kernel.wgsl\"" } else { "" };
                    text += &format!("#line {number}{file}\n");
                    origins.push(0);
                }
                origins.extend(std::iter::repeat_n(wanted.unwrap_or(0), 1 + line.text.matches('\n').count()));
                (current, start, open_blocks) = (wanted.or(next), text.len(), 0);
                text += &"  ".repeat(line.depth);
            }
            text += &line.text;
            open_blocks += usize::from(line.text.ends_with('{'));
        }
        (text + "\n", origins)
    }
}
