//! Tokens of C and C++. Any text splits into them, valid or not.

use kerf_model::Span;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character, raw or not.
    Quoted,
    /// `>` always stands alone, since two of them may close two templates.
    Mark,
    Comment,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    /// For what a macro made, the whole use of that macro.
    pub span: Span,
    /// Lines that a backslash joins are one.
    pub starts_line: bool,
    pub follows_space: bool,
    /// A macro's name inside its own expansion, which is never expanded again.
    pub(crate) is_spent: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }
}

/// Without the comments.
pub fn tokens(source: &str) -> Vec<Token> {
    scan(source).filter(|token| token.kind != Kind::Comment).collect()
}

pub fn scan(source: &str) -> impl Iterator<Item = Token> {
    let (mut at, mut starts_line, mut follows_space) = (0, true, false);
    std::iter::from_fn(move || {
        loop {
            let rest = &source[at..];
            let first = rest.chars().next()?;
            if let Some(length) = splice_length(rest) {
                at += length;
            } else if first.is_whitespace() {
                (at, starts_line, follows_space) = (at + first.len_utf8(), starts_line || first == '\n', true);
            } else {
                let (kind, length) = measure(rest, first);
                let (text, span) = (rest[..length].into(), (at..at + length).into());
                let token = Token { kind, text, span, starts_line, follows_space, is_spent: false };
                follows_space = kind == Kind::Comment;
                (at, starts_line) = (at + length, starts_line && follows_space);
                return Some(token);
            }
        }
    })
}

/// Tokens as text on one line.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let would_merge = at > 0 && token.kind != Kind::Mark && tokens[at - 1].kind != Kind::Mark;
        if at > 0 && token.follows_space || would_merge {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

fn splice_length(text: &str) -> Option<usize> {
    ["\\\n", "\\\r\n"].into_iter().find(|splice| text.starts_with(splice)).map(str::len)
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn measure(rest: &str, first: char) -> (Kind, usize) {
    const MARKS: [&str; 11] = ["...", "::", "##", "->", "<<", "<=", ">=", "==", "!=", "&&", "||"];
    if rest.starts_with("//") {
        let mut ends = rest.match_indices('\n').map(|(at, _)| at);
        let end = ends.find(|&at| !rest[..at].trim_end_matches('\r').ends_with('\\'));
        (Kind::Comment, end.unwrap_or(rest.len()))
    } else if let Some(inside) = rest.strip_prefix("/*") {
        (Kind::Comment, inside.find("*/").map_or(rest.len(), |at| at + 4))
    } else if first == '"' || first == '\'' {
        (Kind::Quoted, quoted_length(rest))
    } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
        (Kind::Number, number_length(rest))
    } else if is_word_part(first) {
        let (word, after) = rest.split_at(rest.find(|c| !is_word_part(c)).unwrap_or(rest.len()));
        let raw = ["R", "LR", "uR", "UR", "u8R"].contains(&word).then(|| raw_string_length(after)).flatten();
        raw.map_or((Kind::Word, word.len()), |length| (Kind::Quoted, word.len() + length))
    } else {
        (Kind::Mark, MARKS.iter().find(|mark| rest.starts_with(**mark)).map_or(first.len_utf8(), |mark| mark.len()))
    }
}

/// One that is not closed ends with its line, as does an apostrophe in `#error` text.
fn quoted_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += splice_length(&text[at..]).unwrap_or(2),
            b'\n' => return at,
            _ if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

fn raw_string_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('"')?;
    let delimiter = &inside[..inside.bytes().take(17).position(|byte| byte == b'(')?];
    let closing = format!("){delimiter}\"");
    Some(text.find(&closing).map_or(text.len(), |at| at + closing.len()))
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => b"eEpP".contains(&bytes[at - 1]),
        b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}
