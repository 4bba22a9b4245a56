//! Finds the directives among a kernel's comments.

use crate::directive::KEYWORDS;
use kerf_model::{Diagnostic, Span};

/// The span of each directive's text after `kerf:`, and warnings about comments that nearly are one.
pub fn find_directives(source: &str) -> Result<(Vec<Span>, Vec<Diagnostic>), Diagnostic> {
    let span_of = |part: &str| {
        let start = part.as_ptr() as usize - source.as_ptr() as usize;
        Span::from(start..start + part.len())
    };
    let (mut directives, mut warnings) = (Vec::new(), Vec::new());
    let mut rest = source;
    while let Some(slash) = rest.find('/') {
        rest = &rest[slash..];
        if rest.starts_with("//") {
            let (comment, after) = rest.split_once('\n').unwrap_or((rest, ""));
            let body = comment.trim_start_matches(['/', '!']).trim();
            if let Some(directive) = after_marker(body) {
                directives.push(span_of(directive));
            } else if after_name(body).is_some_and(starts_with_keyword) {
                let message = "this comment is not a directive: it lacks the colon after `kerf`";
                warnings.push(Diagnostic::warning(message).at(span_of(body)));
            }
            rest = after;
        } else if rest.starts_with("/*") {
            let (comment, after) = rest.split_at(block_comment_length(rest));
            let mut lines = comment[2..].lines().map(|line| line.trim().trim_start_matches('*').trim_start());
            if let Some(line) = lines.find(|line| after_marker(line).is_some_and(starts_with_keyword)) {
                return Err(Diagnostic::error("a directive belongs in a `//` comment").at(span_of(line)));
            }
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    Ok((directives, warnings))
}

/// A directive from the command line, where people also paste whole comments.
pub fn without_marker(text: &str) -> &str {
    after_marker(text.trim_start_matches(['/', ' '])).unwrap_or(text.trim())
}

fn after_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at_checked("kerf".len())?;
    name.eq_ignore_ascii_case("kerf").then(|| rest.trim_start())
}

fn after_marker(text: &str) -> Option<&str> {
    after_name(text)?.strip_prefix(':').map(str::trim)
}

fn starts_with_keyword(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|word| KEYWORDS.contains(&word))
}

/// WGSL's block comments nest.
fn block_comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        match pair {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return at + 2,
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    text.len()
}
