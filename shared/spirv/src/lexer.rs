//! Splits assembly text into instructions, and those into tokens.

use kerf_model::{Diagnostic, Span};

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A string keeps its quotes.
    pub text: &'a str,
    pub span: Span,
    starts_line: bool,
}

impl Token<'_> {
    pub fn error(&self, cause: impl AsRef<str>) -> Diagnostic {
        let shown: String = self.text.chars().take(48).collect();
        Diagnostic::error(format!("`{shown}` {}", cause.as_ref())).at(self.span)
    }

    /// The text of a string, in which a backslash quotes the next character.
    pub fn unquoted(&self) -> Option<String> {
        let mut inside = self.text.strip_prefix('"')?.strip_suffix('"')?.chars();
        Some(
            std::iter::from_fn(|| inside.next().and_then(|c| if c == '\\' { inside.next() } else { Some(c) }))
                .collect(),
        )
    }

    fn is_opcode(&self) -> bool {
        self.text.strip_prefix("Op").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    }
}

pub fn tokens(source: &str) -> Result<Vec<Token<'_>>, Diagnostic> {
    let (mut tokens, mut at, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '"' => string_length(rest)
                .ok_or_else(|| Diagnostic::error("this string is not closed").at(Span::from(at..at + 1)))?,
            _ if is_boundary(first) => first.len_utf8(),
            _ => rest.find(is_boundary).unwrap_or(rest.len()),
        };
        if first == ';' || first.is_whitespace() {
            starts_line |= first == '\n';
        } else {
            tokens.push(Token { text: &rest[..length], span: (at..at + length).into(), starts_line });
            starts_line = false;
        }
        at += length;
    }
    Ok(tokens)
}

fn is_boundary(c: char) -> bool {
    c.is_whitespace() || matches!(c, ';' | '"' | '=')
}

fn string_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    let closing = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    Some(closing? + 2)
}

/// Line ends mean nothing, but that a raw `!word` at the start of a line begins an instruction.
pub fn instructions<'a, 'b>(tokens: &'b [Token<'a>]) -> Vec<&'b [Token<'a>]> {
    let is_equals = |at: usize| tokens.get(at).is_some_and(|token| token.text == "=");
    let starts = (1..tokens.len()).filter(|&at| {
        let token = &tokens[at];
        is_equals(at + 1)
            || !is_equals(at - 1) && (token.is_opcode() || token.starts_line && token.text.starts_with('!'))
    });
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([tokens.len()]).collect();
    bounds.windows(2).map(|pair| &tokens[pair[0]..pair[1]]).filter(|tokens| !tokens.is_empty()).collect()
}
