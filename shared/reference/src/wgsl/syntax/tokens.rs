//! Turns a lexeme into the token that `wgsl-parse`'s grammar wants.

use super::lexer::{Class, Lexeme};
use super::literal;
use crate::error::{Result, invalid, reject};
use kerf_model::Diagnostic;
use wgsl_parse::lexer::Token;

/// `@builtin` reaches the tree as a custom attribute of this name, which no source can spell. The
/// grammar would refuse the built-in values that are newer than it.
pub const BUILTIN_ATTRIBUTE: &str = "builtin value";

pub fn token(source: &str, lexemes: &[Lexeme], index: usize, breaches: &mut Vec<Diagnostic>) -> Result<Token> {
    let (text, span) = (lexemes[index].text(source), lexemes[index].span);
    let before = |distance| index.checked_sub(distance).map_or("", |index| lexemes[index].text(source));
    Ok(match lexemes[index].class {
        Class::Number => literal::number(text).map_err(|why| invalid(span, why))?,
        Class::TemplateStart => Token::TemplateArgsStart,
        Class::TemplateEnd => Token::TemplateArgsEnd,
        Class::UnclosedComment => reject!(span, "this comment is never closed"),
        Class::Symbol => {
            symbol(text).ok_or_else(|| invalid(span, format!("WGSL has no character `{}`", text.escape_debug())))?
        }
        Class::Word if text == "builtin" && before(1) == "@" => Token::Ident(BUILTIN_ATTRIBUTE.into()),
        Class::Word if text == "push_constant" && (before(2), before(1)) == ("var", "<") => {
            breaches.push(Diagnostic::warning("`push_constant` is naga's old name for `immediate`").at(span));
            Token::Ident("immediate".into())
        }
        Class::Word if text.starts_with("__") => reject!(span, "a name cannot start with two underscores"),
        Class::Word if RESERVED.binary_search(&text).is_ok() => Token::ReservedWord(text.into()),
        Class::Word => keyword(text).unwrap_or_else(|| Token::Ident(text.into())),
    })
}

#[rustfmt::skip]
fn symbol(text: &str) -> Option<Token> {
    use Token::*;
    Some(match text {
        "(" => SymParenLeft, ")" => SymParenRight, "[" => SymBracketLeft, "]" => SymBracketRight,
        "{" => SymBraceLeft, "}" => SymBraceRight, "," => SymComma, ";" => SymSemicolon, ":" => SymColon,
        "." => SymPeriod, "@" => SymAttr, "->" => SymArrow, "=" => SymEqual, "!" => SymBang, "~" => SymTilde,
        "+" => SymPlus, "-" => SymMinus, "*" => SymStar, "/" => SymForwardSlash, "%" => SymModulo,
        "&" => SymAnd, "|" => SymOr, "^" => SymXor, "<<" => SymShiftLeft, ">>" => SymShiftRight,
        "&&" => SymAndAnd, "||" => SymOrOr, "++" => SymPlusPlus, "--" => SymMinusMinus,
        "==" => SymEqualEqual, "!=" => SymNotEqual, "<" => SymLessThan, "<=" => SymLessThanEqual,
        ">" => SymGreaterThan, ">=" => SymGreaterThanEqual, "+=" => SymPlusEqual, "-=" => SymMinusEqual,
        "*=" => SymTimesEqual, "/=" => SymDivisionEqual, "%=" => SymModuloEqual, "&=" => SymAndEqual,
        "|=" => SymOrEqual, "^=" => SymXorEqual, "<<=" => SymShiftLeftAssign, ">>=" => SymShiftRightAssign,
        _ => return None,
    })
}

#[rustfmt::skip]
fn keyword(text: &str) -> Option<Token> {
    use Token::*;
    Some(match text {
        "alias" => KwAlias, "break" => KwBreak, "case" => KwCase, "const" => KwConst,
        "const_assert" => KwConstAssert, "continue" => KwContinue, "continuing" => KwContinuing,
        "default" => KwDefault, "diagnostic" => KwDiagnostic, "discard" => KwDiscard, "else" => KwElse,
        "enable" => KwEnable, "false" => KwFalse, "fn" => KwFn, "for" => KwFor, "if" => KwIf, "let" => KwLet,
        "loop" => KwLoop, "override" => KwOverride, "requires" => KwRequires, "return" => KwReturn,
        "struct" => KwStruct, "switch" => KwSwitch, "true" => KwTrue, "var" => KwVar, "while" => KwWhile,
        "_" => SymUnderscore,
        _ => return None,
    })
}

/// Sorted.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "NULL", "Self", "abstract", "active", "alignas", "alignof", "as", "asm", "asm_fragment", "async", "attribute",
    "auto", "await", "become", "cast", "catch", "class", "co_await", "co_return", "co_yield", "coherent",
    "column_major", "common", "compile", "compile_fragment", "concept", "const_cast", "consteval", "constexpr",
    "constinit", "crate", "debugger", "decltype", "delete", "demote", "demote_to_helper", "do", "dynamic_cast",
    "enum", "explicit", "export", "extends", "extern", "external", "fallthrough", "filter", "final", "finally",
    "friend", "from", "fxgroup", "get", "goto", "groupshared", "highp", "impl", "implements", "import", "inline",
    "instanceof", "interface", "layout", "lowp", "macro", "macro_rules", "match", "mediump", "meta", "mod",
    "module", "move", "mut", "mutable", "namespace", "new", "nil", "noexcept", "noinline", "nointerpolation",
    "non_coherent", "noncoherent", "noperspective", "null", "nullptr", "of", "operator", "package", "packoffset",
    "partition", "pass", "patch", "pixelfragment", "precise", "precision", "premerge", "priv", "protected", "pub",
    "public", "readonly", "ref", "regardless", "register", "reinterpret_cast", "require", "resource", "restrict",
    "self", "set", "shared", "sizeof", "smooth", "snorm", "static", "static_assert", "static_cast", "std",
    "subroutine", "super", "target", "template", "this", "thread_local", "throw", "trait", "try", "type", "typedef",
    "typeid", "typename", "typeof", "union", "unless", "unorm", "unsafe", "unsized", "use", "using", "varying",
    "virtual", "volatile", "wgsl", "where", "with", "writeonly", "yield",
];
