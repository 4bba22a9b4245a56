//! Cuts the source into lexemes, and finds template lists by the specification's algorithm.

use kerf_model::Span;
use unicode_ident::{is_xid_continue, is_xid_start};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// An operator, punctuation, or a character that WGSL does not have.
    Symbol,
    TemplateStart,
    TemplateEnd,
    UnclosedComment,
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub class: Class,
    pub span: Span,
}

impl Lexeme {
    pub fn text(self, source: &str) -> &str {
        &source[self.span.range()]
    }
}

/// Each `<` that may yet turn out to start a template list.
#[derive(Default)]
struct Candidates {
    /// The index of its lexeme, and how many brackets were open.
    pending: Vec<(usize, usize)>,
    depth: usize,
}

impl Candidates {
    fn close(&mut self) -> Option<usize> {
        self.pending.pop_if(|(_, depth)| *depth == self.depth).map(|(index, _)| index)
    }

    fn pass(&mut self, symbol: &[u8]) {
        match symbol {
            b"(" | b"[" => self.depth += 1,
            b")" | b"]" => {
                while self.close().is_some() {}
                self.depth = self.depth.saturating_sub(1);
            }
            b"&&" | b"||" => while self.close().is_some() {},
            b"==" | b"!=" | b"<=" | b">=" => {}
            b";" | b"{" | b":" | [.., b'='] => {
                self.pending.clear();
                self.depth = 0;
            }
            _ => {}
        }
    }
}

pub fn lex(source: &str) -> Vec<Lexeme> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut candidates = Candidates::default();
    let mut at = 0;
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let bytes = rest.as_bytes();
        let (class, length) = match bytes {
            _ if is_blank(first) => (None, first.len_utf8()),
            [b'/', b'/', ..] => (None, rest.find(is_line_break).unwrap_or(rest.len())),
            [b'/', b'*', ..] => {
                block_comment(bytes).map_or((Some(Class::UnclosedComment), rest.len()), |length| (None, length))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Class::Number), number(bytes)),
            _ if first == '_' || is_xid_start(first) => {
                (Some(Class::Word), rest.find(|c| !is_xid_continue(c)).unwrap_or(rest.len()))
            }
            _ if first == '>'
                && let Some(start) = candidates.close() =>
            {
                lexemes[start].class = Class::TemplateStart;
                (Some(Class::TemplateEnd), 1)
            }
            _ => {
                let length = long_symbol(rest).unwrap_or(first.len_utf8());
                if &bytes[..length] == b"<" && lexemes.last().is_some_and(|last| last.class == Class::Word) {
                    candidates.pending.push((lexemes.len(), candidates.depth));
                }
                candidates.pass(&bytes[..length]);
                (Some(Class::Symbol), length)
            }
        };
        lexemes.extend(class.map(|class| Lexeme { class, span: (at..at + length).into() }));
        at += length;
    }
    split_double_minus(source, lexemes)
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}') || is_line_break(c)
}

fn block_comment(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// Takes in any letters that follow, so that a bad suffix is reported with its number.
fn number(bytes: &[u8]) -> usize {
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}

fn long_symbol(rest: &str) -> Option<usize> {
    match rest.as_bytes() {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => Some(3),
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..]
        | [b'-', b'>', ..] => Some(2),
        [first @ (b'+' | b'-' | b'&' | b'|' | b'<' | b'>'), second, ..] if first == second => Some(2),
        _ => None,
    }
}

/// `--` is one token only where it ends a statement: `a--b` is `a - -b`.
fn split_double_minus(source: &str, lexemes: Vec<Lexeme>) -> Vec<Lexeme> {
    let mut split = Vec::with_capacity(lexemes.len());
    for (index, &lexeme) in lexemes.iter().enumerate() {
        if lexeme.text(source) == "--"
            && !lexemes.get(index + 1).is_some_and(|next| matches!(next.text(source), ";" | ")"))
        {
            let start = lexeme.span.start;
            split.extend([start, start + 1].map(|start| Lexeme { span: Span { start, end: start + 1 }, ..lexeme }));
        } else {
            split.push(lexeme);
        }
    }
    split
}
