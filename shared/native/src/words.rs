//! Tokens of the assembly-like languages, PTX and LLVM IR.

use kerf_model::Span;

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// Names with their dots and sigils, strings with their quotes, and single marks. `comment` starts
/// one that ends with its line.
pub fn split<'a>(source: &'a str, comment: &str) -> Vec<Word<'a>> {
    let is_part = |c: char| c.is_alphanumeric() || "_$.%@-".contains(c);
    let through =
        |rest: &str, from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let (length, is_word) = match first {
            _ if rest.starts_with(comment) => (through(rest, 0, "\n"), false),
            _ if rest.starts_with("/*") => (through(rest, 2, "*/"), false),
            '"' => (through(rest, 1, "\""), true),
            '%' | '@' if rest[1..].starts_with('"') => (through(rest, 2, "\""), true),
            _ if is_part(first) => (rest.find(|c| !is_part(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if is_word {
            words.push(Word { text: &rest[..length], span: (at..at + length).into() });
        }
        at += length;
    }
    words
}

fn nesting(word: &Word) -> i32 {
    match word.text {
        "(" | "[" | "{" | "<" => 1,
        ")" | "]" | "}" | ">" => -1,
        _ => 0,
    }
}

/// What is inside the bracket that `words` start with, and what follows it.
pub fn bracketed<'a, 'b>(words: &'b [Word<'a>]) -> (&'b [Word<'a>], &'b [Word<'a>]) {
    let mut depth = 0;
    let closing = words.iter().position(|word| {
        depth += nesting(word);
        depth <= 0
    });
    match closing {
        Some(closing) if closing > 0 => (&words[1..closing], &words[closing + 1..]),
        _ => (words.get(1..).unwrap_or_default(), &[]),
    }
}

/// The parts between the commas that are in no bracket.
pub fn list<'a, 'b>(words: &'b [Word<'a>]) -> impl Iterator<Item = &'b [Word<'a>]> {
    let mut depth = 0;
    let parts = words.split(move |word| {
        depth += nesting(word);
        depth == 0 && word.text == ","
    });
    parts.filter(|part| !part.is_empty())
}

/// What follows the first `text`.
pub fn after<'a, 'b>(words: &'b [Word<'a>], text: &str) -> Option<&'b [Word<'a>]> {
    Some(&words[words.iter().position(|word| word.text == text)? + 1..])
}

pub fn has(words: &[Word], text: &str) -> bool {
    after(words, text).is_some()
}

/// What else a case may call a symbol that C++ has mangled: `ns::scale` and `scale` for `_ZN2ns5scaleEPf`.
pub fn source_names(symbol: &str) -> Vec<String> {
    let Some(mut rest) = symbol.strip_prefix("_Z") else { return Vec::new() };
    let is_nested = rest.starts_with('N');
    rest = rest.trim_start_matches(['N', 'L']);
    let mut parts = Vec::new();
    while parts.is_empty() || is_nested {
        let (digits, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        let Some((part, tail)) = digits.parse().ok().and_then(|length| tail.split_at_checked(length)) else { break };
        parts.push(part);
        rest = tail;
    }
    parts.last().map(|last| vec![parts.join("::"), (*last).into()]).unwrap_or_default()
}
