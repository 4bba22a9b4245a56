//! The words of a script, line by line. Both languages have `#` comments and `\` continuations.

use crate::error::{Result, ScriptError};
use crate::number::Number;
use kerf_model::Span;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Without any quotes.
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// `cause` reads after the quoted word.
    pub fn error(&self, cause: impl AsRef<str>) -> ScriptError {
        let shown: String = self.text.chars().take(48).collect();
        let cut = if shown.len() < self.text.len() { "..." } else { "" };
        ScriptError::malformed(self.span, format!("`{shown}{cut}` {}", cause.as_ref()))
    }

    pub fn unsupported(&self, what: &str) -> ScriptError {
        ScriptError::unsupported(self.span, what)
    }

    pub fn number(&self) -> Result<Number> {
        Number::parse(self.text).ok_or_else(|| self.error("is not a number"))
    }

    pub fn count(&self) -> Result<u32> {
        let count = self.number()?.integer().and_then(|integer| integer.try_into().ok());
        count.ok_or_else(|| self.error("is not a whole number from 0 to 4294967295"))
    }
}

#[derive(Clone)]
pub struct Tokens<'a> {
    /// Up to the end of what is to be read, so that offsets are the script's.
    source: &'a str,
    at: usize,
    last: Span,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str, range: Range<usize>) -> Self {
        Self { source: &source[..range.end], at: range.start, last: (range.start..range.start).into() }
    }

    /// The next word of this line.
    pub fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let rest = &self.source[self.at..];
        let ends_word = |c: char| c.is_whitespace() || matches!(c, ',' | '(' | ')' | '#' | '%');
        let (text, length) = match rest.chars().next().filter(|&first| first != '\n')? {
            '"' => match rest[1..].find(['"', '\n']) {
                Some(end) if rest[1 + end..].starts_with('"') => (&rest[1..=end], end + 2),
                _ => (&rest[..1], 1),
            },
            first if ends_word(first) => (&rest[..first.len_utf8()], first.len_utf8()),
            _ => {
                let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
                let word = word.strip_suffix('\\').filter(|word| !word.is_empty()).unwrap_or(word);
                (word, word.len())
            }
        };
        self.last = (self.at..self.at + length).into();
        self.at += length;
        Some(Token { text, span: self.last })
    }

    fn skip_blanks(&mut self) {
        let is_blank = |c: char| c != '\n' && c.is_whitespace();
        let mut rest = self.source[self.at..].trim_start_matches(is_blank);
        while let Some(next) = rest.strip_prefix('\\').and_then(|it| it.trim_start_matches(is_blank).strip_prefix('\n'))
        {
            rest = next.trim_start_matches(is_blank);
        }
        if rest.starts_with('#') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        }
        self.at = self.source.len() - rest.len();
    }

    /// The next word, on this line or a later one.
    pub fn next_on_any_line(&mut self) -> Option<Token<'a>> {
        loop {
            match self.next() {
                None if self.at < self.source.len() => self.at += 1,
                found => return found,
            }
        }
    }

    /// The next word of the block that `opener` starts, or `None` at its `END`.
    pub fn next_in_block(&mut self, opener: Token) -> Result<Option<Token<'a>>> {
        let token = self.next_on_any_line().ok_or_else(|| opener.error("has no `END`"))?;
        Ok(Some(token).filter(|token| token.text != "END"))
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    pub fn peek_number(&self) -> bool {
        self.peek().is_some_and(|token| Number::parse(token.text).is_some())
    }

    /// The next word, which must be there. `what` names it for the message.
    pub fn word(&mut self, what: &str) -> Result<Token<'a>> {
        self.next().ok_or_else(|| ScriptError::malformed(self.last, format!("{what} must follow")))
    }

    pub fn count(&mut self, what: &str) -> Result<u32> {
        self.word(what)?.count()
    }

    /// Takes the next word if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|token| token.text == keyword) && self.next().is_some()
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        let token = self.word(&format!("`{keyword}`"))?;
        if token.text == keyword { Ok(()) } else { Err(token.error(format!("stands where `{keyword}` must"))) }
    }

    /// The number after `keyword`.
    pub fn keyed_count(&mut self, keyword: &str) -> Result<u32> {
        self.expect(keyword)?;
        self.count("a number")
    }

    pub fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        std::iter::from_fn(|| self.next()).collect()
    }

    pub fn end_of_line(&mut self) -> Result<()> {
        self.next().map_or(Ok(()), |extra| Err(extra.error("stands where the line must end")))
    }

    /// From `first` to the last word taken.
    pub fn since(&self, first: Token) -> Span {
        Span { start: first.span.start, end: self.last.end }
    }

    /// The text from the next line up to an `END` that ends a line. It is in another language.
    pub fn embedded_text(&mut self, opener: Token) -> Result<Range<usize>> {
        self.end_of_line()?;
        let start = (self.at + 1).min(self.source.len());
        let body = &self.source[start..];
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        let mut ends = body.match_indices("END").map(|(at, _)| at).filter(|&at| {
            let after = body[at + 3..].trim_start_matches([' ', '\t', '\r']);
            (after.is_empty() || after.starts_with(['\n', '#'])) && !body[..at].ends_with(is_in_name)
        });
        let end = start + ends.next().ok_or_else(|| opener.error("has no `END`"))?;
        self.at = end + 3;
        Ok(start..end)
    }
}

/// Each line, and where it starts.
pub fn lines(source: &str) -> impl Iterator<Item = (usize, &str)> {
    source.split_inclusive('\n').scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)))
}
