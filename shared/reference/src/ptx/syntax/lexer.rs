//! Tokens, and a cursor over them.

use super::unreadable;
use crate::ReadError;
use crate::error::{Result, within};
use kerf_model::{Span, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A directive or a suffix, with its dot.
    Dotted,
    Number,
    /// A string or a mark.
    Other,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

pub struct Tokens<'a> {
    source: &'a str,
    all: Vec<Token<'a>>,
    pub at: usize,
}

fn word_length(text: &str, from: usize) -> usize {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    text[from..].find(|c| !is_part(c)).map_or(text.len(), |length| from + length)
}

fn dotted_length(text: &str) -> usize {
    let mut length = word_length(text, 1);
    while text[length..].starts_with("::") {
        length = word_length(text, length + 2);
    }
    length
}

fn number_length(text: &str) -> usize {
    let mut length = word_length(text, 0);
    let is_decimal = text[..length].bytes().all(|byte| byte.is_ascii_digit() || byte | 0x20 == b'e');
    if is_decimal && text[length..].starts_with('.') {
        length = word_length(text, length + 1);
    }
    if is_decimal && text[..length].ends_with(['e', 'E']) && text[length..].starts_with(['+', '-']) {
        length = word_length(text, length + 1);
    }
    length
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Result<Self> {
        within(crate::limits::PTX_BYTES, source.len() as u64, None)?;
        let (mut all, mut at, mut depth) = (Vec::new(), 0, 0u64);
        while let Some(first) = source[at..].chars().next() {
            let rest = &source[at..];
            let through =
                |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |it| from + it + end.len());
            let (length, kind) = match first {
                _ if first.is_whitespace() || first == '\u{feff}' => (first.len_utf8(), None),
                '/' if rest.starts_with("//") => (through(0, "\n"), None),
                '/' if rest.starts_with("/*") => (through(2, "*/"), None),
                '#' if rest[1..].trim_start().starts_with(|c: char| c.is_ascii_digit())
                    || rest.starts_with("#line") =>
                {
                    (through(0, "\n"), None)
                }
                '"' => (through(1, "\""), Some(Kind::Other)),
                '.' => (dotted_length(rest), Some(Kind::Dotted)),
                '0'..='9' => (number_length(rest), Some(Kind::Number)),
                '%' if word_length(rest, 1) == 1 => (1, Some(Kind::Other)),
                'a'..='z' | 'A'..='Z' | '_' | '$' | '%' => (word_length(rest, 1), Some(Kind::Name)),
                _ if rest.starts_with("<<") || rest.starts_with(">>") => (2, Some(Kind::Other)),
                _ => (first.len_utf8(), Some(Kind::Other)),
            };
            let span = Span::from(at..at + length);
            depth = (depth + u64::from("([{".contains(first))).saturating_sub(")]}".contains(first).into());
            within(limits::NESTING, depth, span)?;
            all.extend(kind.map(|kind| Token { kind, text: &rest[..length], span }));
            at += length;
        }
        all.push(Token { kind: Kind::End, text: "", span: (at..at).into() });
        Ok(Self { source, all, at: 0 })
    }

    pub fn ahead(&self, by: usize) -> Token<'a> {
        self.all[(self.at + by).min(self.all.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn take(&mut self) -> Token<'a> {
        self.at += 1;
        self.all[(self.at - 1).min(self.all.len() - 1)]
    }

    pub fn take_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.take())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek().text == text;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn unexpected(&self, wanted: &str) -> ReadError {
        let Token { kind, text, span } = self.peek();
        let found = if kind == Kind::End { "the end".into() } else { format!("`{text:.40}`") };
        unreadable(span, format!("it expects {wanted} and finds {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self) -> Result<Token<'a>> {
        self.take_kind(Kind::Name).ok_or_else(|| self.unexpected("a name"))
    }

    /// Returns the last token.
    pub fn skip_through(&mut self, text: &str) -> Result<Token<'a>> {
        while self.peek().text != text && self.peek().kind != Kind::End {
            self.at += 1;
        }
        let last = self.peek();
        self.expect(text).map(|()| last)
    }

    /// For the directives that end with their line.
    pub fn skip_line(&mut self) {
        let start = self.take().span.end as usize;
        let end = self.source[start..].find('\n').map_or(self.source.len(), |length| start + length);
        while (self.peek().span.start as usize) < end {
            self.at += 1;
        }
    }
}
