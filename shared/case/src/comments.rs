//! Finds the directives among a kernel's comments.

use crate::comment_marker;
use crate::directive::KEYWORDS;
use kerf_model::{Diagnostic, Language, Span};
use kerf_native::c::lexer;
use std::ops::Range;

pub struct Comments {
    /// Each directive's text after `kerf:`.
    pub directives: Vec<Span>,
    /// About comments that nearly are one.
    pub warnings: Vec<Diagnostic>,
    /// The source with blanks for any `language` line that is no comment in that language.
    pub valid_source: String,
}

pub fn read(source: &str, language: Language) -> Result<Comments, Diagnostic> {
    let span_of = |part: &str| {
        let start = part.as_ptr() as usize - source.as_ptr() as usize;
        Span::from(start..start + part.len())
    };
    let marker = comment_marker(language);
    let misplaced = |line| Diagnostic::error(format!("a directive belongs in a `{marker}` comment")).at(span_of(line));
    let mut found = Comments { directives: Vec::new(), warnings: Vec::new(), valid_source: source.into() };
    let pieces = comments_and_strings(source, language);
    for comment in &pieces {
        if let Some(block) = comment.strip_prefix("/*") {
            let mut lines = block.lines().map(|line| line.trim().trim_start_matches('*').trim_start());
            if let Some(line) = lines.find(|line| after_marker(line).is_some_and(starts_with_keyword)) {
                return Err(misplaced(line));
            }
        } else if comment.starts_with(marker) {
            let body = comment.trim_start_matches(['/', '!', ';', '#']).lines().next().unwrap_or_default().trim();
            if let Some(directive) = after_marker(body) {
                found.directives.push(span_of(directive));
            } else if after_name(body).is_some_and(starts_with_keyword) {
                let message = "this comment is not a directive: it lacks the colon after `kerf`";
                found.warnings.push(Diagnostic::warning(message).at(span_of(body)));
            }
        }
    }
    for line in source.lines().map(str::trim).filter(|line| !line.starts_with(marker)) {
        let Some(directive) = in_any_style(line).filter(|directive| starts_with_keyword(directive)) else { continue };
        let start = span_of(line).start;
        let before = &pieces[..pieces.partition_point(|piece| span_of(piece).start < start)];
        if before.last().is_some_and(|piece| span_of(piece).end > start) {
            continue;
        }
        language_name(directive).ok_or_else(|| misplaced(line))?;
        found.directives.push(span_of(directive));
        found.valid_source.replace_range(span_of(line).range(), &" ".repeat(line.len()));
    }
    Ok(found)
}

/// What goes when a directive is removed: its comment, or its whole line if that has nothing else.
pub fn extent(source: &str, directive: Span, language: Language) -> Range<usize> {
    let line_start = source[..directive.start as usize].rfind('\n').map_or(0, |at| at + 1);
    let before = &source[line_start..directive.start as usize];
    let marker = before.rfind(comment_marker(language)).unwrap_or(0);
    let is_whole_line = before[..marker].trim_end_matches(['/', ';', '#', ' ', '\t']).is_empty();
    let end = source[line_start..].find('\n').map_or(source.len(), |at| line_start + at + usize::from(is_whole_line));
    line_start + if is_whole_line { 0 } else { marker }..end
}

/// The directive on a line that is nothing but a comment of some language.
pub fn in_any_style(line: &str) -> Option<&str> {
    let line = line.trim_start().strip_prefix(['/', ';', '#'])?;
    after_marker(line.trim_start_matches(['/', '!', ';', '#']).trim_start())
}

/// The NAME of `language NAME`.
pub fn language_name(directive: &str) -> Option<&str> {
    let mut words = directive.split_whitespace();
    words.next().filter(|keyword| keyword.eq_ignore_ascii_case("language")).and(words.next())
}

/// A directive from the command line, where people also paste whole comments.
pub fn without_marker(text: &str) -> &str {
    in_any_style(text).or_else(|| after_marker(text.trim_start())).unwrap_or(text.trim())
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

/// In order, each with its delimiters.
fn comments_and_strings(source: &str, language: Language) -> Vec<&str> {
    let starts: &[char] = match language {
        Language::Wgsl => &['/'],
        Language::Amber | Language::Vkscript => &['#'],
        Language::Llvm | Language::Spirv | Language::VulkanSpirv => &[';', '"'],
        Language::Cuda | Language::Hip | Language::Opencl | Language::Ptx | Language::Glsl => {
            let pieces =
                lexer::scan(source).filter(|token| matches!(token.kind, lexer::Kind::Comment | lexer::Kind::Quoted));
            return pieces.map(|token| &source[token.span.range()]).collect();
        }
    };
    let (mut pieces, mut rest) = (Vec::new(), source);
    while let Some(start) = rest.find(starts) {
        rest = &rest[start..];
        let length = match rest.as_bytes() {
            [b'/', b'*', ..] => block_comment_length(rest),
            [b'/', b'/', ..] | [b';' | b'#', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'"', ..] => string_length(rest),
            _ => 1,
        };
        pieces.push(&rest[..length]);
        rest = &rest[length..];
    }
    pieces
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

fn string_length(text: &str) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.as_bytes().get(at) {
        if byte == b'"' {
            return at + 1;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    text.len()
}
