//! The C lexer's tokens, joined into the pieces that an edit must not cut.

use kerf_model::Language;
use kerf_native::c::lexer;
use std::ops::Range;

pub const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];
/// The directives of PTX that end with their line.
const PTX_LINES: [&str; 5] = ["version", "target", "address_size", "file", "loc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In PTX, a whole `ld.global.u32` or `%tid.x`.
    Word,
    Literal,
    Mark,
    /// A whole line for the preprocessor, or one of PTX's own.
    Line,
}

pub struct Token {
    pub kind: Kind,
    pub place: Range<usize>,
    pub follows_space: bool,
}

/// Without the comments.
pub fn lex(source: &str, language: Language) -> Vec<Token> {
    let (small, mut tokens) = (lexer::tokens(source), Vec::<Token>::new());
    for (index, token) in small.iter().enumerate() {
        let is_ptx_line = language == Language::Ptx
            && token.is(".")
            && small.get(index + 1).is_some_and(|name| name.is_any(&PTX_LINES));
        let is_sigil = match language {
            Language::Ptx => token.is_any(&[".", "%", "::", "@", "!"]),
            Language::Wgsl => token.is("@"),
            _ => false,
        };
        let kind = match token.kind {
            _ if token.starts_line && (token.is("#") || is_ptx_line) => Kind::Line,
            _ if is_sigil || token.is_word() => Kind::Word,
            lexer::Kind::Mark => Kind::Mark,
            _ => Kind::Literal,
        };
        let place = token.span.range();
        let continues = |last: &Token| match (last.kind, kind) {
            (Kind::Line, _) => !token.starts_line,
            _ if last.place.end != place.start => false,
            (Kind::Mark, Kind::Mark) => {
                let joined = &source[last.place.start..place.end];
                ASSIGNMENTS.contains(&joined) || ["++", "--", ">>"].contains(&joined)
            }
            (Kind::Word | Kind::Literal, Kind::Word | Kind::Literal) => true,
            _ => false,
        };
        match tokens.last_mut() {
            Some(last) if continues(last) => last.place.end = place.end,
            _ => tokens.push(Token { kind, place, follows_space: token.follows_space }),
        }
    }
    tokens
}

/// The words of a text, with those inside its preprocessor lines.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !is_word_part(c)).filter(|word| !word.is_empty())
}

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}
