//! From text to `wgsl-parse`'s tree.
//!
//! Its grammar is fed by a lexer of our own. The one that it comes with skips what it cannot read,
//! such as a literal that is out of range, and takes exponential time over nested template lists.

mod lexer;
mod literal;
mod nesting;
mod tokens;

use crate::ReadError;
use crate::error::{Result, invalid, unsupported, within};
use kerf_model::{Diagnostic, Span, limits};
use wgsl_parse::error::ErrorKind;
use wgsl_parse::parser::TranslationUnitParser;
use wgsl_parse::syntax::{Expression, ExpressionNode, TranslationUnit};

pub use lexer::{Class, Lexeme, lex};
pub use tokens::BUILTIN_ATTRIBUTE;
pub use wgsl_parse::syntax as tree;

/// Refuses, in linear time and without recursion, a source that is too large or too deeply nested
/// to parse safely. Says nothing of other errors.
pub fn check_nesting(source: &str) -> std::result::Result<(), Diagnostic> {
    scan(source).map(drop).map_err(|error| error.diagnostic().clone())
}

fn scan(source: &str) -> Result<Vec<lexer::Lexeme>> {
    within(limits::SOURCE_BYTES, source.len() as u64, None)?;
    let lexemes = lexer::lex(source);
    nesting::check(source, &lexemes)?;
    Ok(lexemes)
}

/// Also returns the breaches that the tree does not show.
pub fn parse(source: &str) -> Result<(TranslationUnit, Vec<Diagnostic>)> {
    let lexemes = scan(source)?;
    let mut breaches = Vec::new();
    let mut bad_token = None;
    let tokens = (0..lexemes.len()).map_while(|index| {
        let token =
            tokens::token(source, &lexemes, index, &mut breaches).map_err(|error| bad_token = Some(error)).ok()?;
        let span = lexemes[index].span.range();
        Some(Ok((span.start, token, span.end)))
    });
    let parsed = TranslationUnitParser::new().parse(tokens);
    match bad_token {
        Some(error) => Err(error),
        None => Ok((parsed.map_err(|error| syntax_error(source, error.into()))?, breaches)),
    }
}

fn syntax_error(source: &str, error: wgsl_parse::Error) -> ReadError {
    let span = Span::from(error.span.start.min(source.len())..source.ceil_char_boundary(error.span.end));
    let before = &source[..span.start as usize];
    if source[span.range()] == *"<" && (before.ends_with("bufferView") || before.ends_with("bufferArrayView")) {
        return unsupported(span, "a call on the left of an assignment; name its result with `let` first");
    }
    let message = match error.error {
        ErrorKind::UnexpectedToken { expected, .. } => {
            format!("unexpected `{}`{}", &source[span.range()], hint(&expected))
        }
        ErrorKind::UnexpectedEof { expected } => format!("the source ends too soon{}", hint(&expected)),
        ErrorKind::ReservedWord(word) => format!("`{word}` is a reserved word"),
        other => other.to_string(),
    };
    invalid(span, message)
}

/// The parser lists every token that could come next, under the names that its grammar has for them.
fn hint(expected: &[String]) -> String {
    let has = |name: &str| expected.iter().any(|token| token.trim_matches('"') == name);
    let closers: Vec<_> =
        [";", ",", ")", "]", "{", "}", ":", "=", "("].into_iter().filter(|token| has(token)).collect();
    if has("TokAbstractInt") {
        "; expected an expression".into()
    } else if has("fn") {
        "; expected a declaration".into()
    } else if has("return") {
        "; expected a statement or `}`".into()
    } else if has("IdentPatternToken") {
        "; expected a name".into()
    } else if (1..=3).contains(&closers.len()) {
        format!("; expected `{}`", closers.join("` or `"))
    } else {
        String::new()
    }
}

/// The operand that an expression starts with, and its span, given the expression's own. The tree's span
/// for `a` in `a.b` or `a[i]` covers both.
pub fn first_operand<'a>(source: &str, expression: &'a Expression, whole: Span) -> Option<(&'a ExpressionNode, Span)> {
    let before = |end: usize, symbol: char| {
        let text = &source[whole.start as usize..end];
        Span { end: whole.start + text[..text.rfind(symbol).unwrap_or(text.len())].trim_end().len() as u32, ..whole }
    };
    let own = |node| (node, span_of(node));
    Some(match expression {
        Expression::Parenthesized(inner) => own(&inner.expression),
        Expression::NamedComponent(access) => (&access.base, before(whole.end as usize, '.')),
        Expression::Indexing(access) => (&access.base, before(access.index.span().start, '[')),
        Expression::Unary(unary) => own(&unary.operand),
        Expression::Binary(binary) => own(&binary.left),
        _ => return None,
    })
}

pub fn span_of<T>(node: &wgsl_parse::span::Spanned<T>) -> Span {
    node.span().range().into()
}
