//! Steps over brackets, lists and attributes in a slice of tokens.

use super::lexer::Token;

/// Words whose parentheses hold no function's parameters.
const ATTRIBUTES: [&str; 16] = [
    "__attribute__",
    "__attribute",
    "__launch_bounds__",
    "__cluster_dims__",
    "__maxnreg__",
    "__align__",
    "alignas",
    "_Alignas",
    "__declspec",
    "_Pragma",
    "decltype",
    "noexcept",
    "throw",
    "asm",
    "__asm__",
    "requires",
];

pub fn is_at(tokens: &[Token], at: usize, text: &str) -> bool {
    tokens.get(at).is_some_and(|token| token.is(text))
}

/// The index of what closes the bracket at `at`. One that is left open reaches to the end, but a
/// parenthesis only to the next `;`, so that a slip in one declaration does not hide the others.
pub fn closing(tokens: &[Token], at: usize) -> usize {
    let (mut braces, mut others) = (0, 0);
    let is_brace = tokens[at].is("{");
    let found = tokens[at..].iter().position(|token| {
        match &*token.text {
            "{" => braces += 1,
            "}" => braces -= 1,
            "(" | "[" => others += 1,
            ")" | "]" => others -= 1,
            _ => {}
        }
        if is_brace { braces == 0 } else { others == 0 || braces <= 0 && token.is(";") }
    });
    found.map_or(tokens.len(), |offset| at + offset)
}

/// The index of the `>` that closes the `<` at `at`, if it opens template arguments.
pub fn closing_angle(tokens: &[Token], mut at: usize) -> Option<usize> {
    const LONGEST: usize = 1024;
    let (tokens, mut depth) = (&tokens[..tokens.len().min(at + LONGEST)], 0);
    loop {
        match &*tokens.get(at)?.text {
            "<" => depth += 1,
            ">" if depth == 1 => return Some(at),
            ">" => depth -= 1,
            "(" | "[" => at = closing(tokens, at),
            ";" | "{" | "}" | ")" | "]" => return None,
            _ => {}
        }
        at += 1;
    }
}

/// The index after the token at `at`, or after the whole group that it opens.
pub fn step(tokens: &[Token], at: usize) -> usize {
    let last = match &*tokens[at].text {
        "(" | "[" | "{" => closing(tokens, at),
        "<" if at > 0 && tokens[at - 1].is_word() => closing_angle(tokens, at).unwrap_or(at),
        _ => at,
    };
    tokens.len().min(last + 1)
}

/// What is inside the bracket at `at`.
pub fn inside(tokens: &[Token], at: usize) -> &[Token] {
    &tokens[at + 1..closing(tokens, at)]
}

/// The indices of the tokens that are in no group, with those that open one.
pub fn outer(tokens: &[Token]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), |&at| (at < tokens.len()).then(|| step(tokens, at)))
        .take_while(|&at| at < tokens.len())
}

/// The parts between the commas that are in no group.
pub fn list(tokens: &[Token]) -> Vec<&[Token]> {
    let mut start = 0;
    let ends = outer(tokens).filter(|&at| tokens[at].is(",")).chain([tokens.len()]);
    ends.map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]).filter(|part| !part.is_empty()).collect()
}

/// What stands before the first `=` that is in no group, and what after.
pub fn split_initializer(tokens: &[Token]) -> (&[Token], Option<&[Token]>) {
    outer(tokens).find(|&at| tokens[at].is("=")).map_or((tokens, None), |at| (&tokens[..at], Some(&tokens[at + 1..])))
}

/// The index after the attribute at `at`, if one is there.
pub fn after_attribute(tokens: &[Token], at: usize) -> Option<usize> {
    if is_at(tokens, at, "[") && is_at(tokens, at + 1, "[") {
        return Some(step(tokens, at));
    }
    (is_at(tokens, at + 1, "(") && tokens[at].is_any(&ATTRIBUTES)).then(|| step(tokens, at + 1))
}

/// The arguments of the first use of any of `names`, at any depth.
pub fn arguments_of<'a>(tokens: &'a [Token], names: &[&str]) -> Option<Vec<&'a [Token]>> {
    let at = tokens.windows(2).position(|pair| pair[0].is_any(names) && pair[1].is("("))?;
    Some(list(inside(tokens, at + 1)))
}

/// One part of a name such as `ns::Tile<float, 4>::value`.
pub struct Part<'a> {
    pub name: &'a Token,
    pub arguments: Option<Vec<&'a [Token]>>,
}

/// The name that `tokens` start with, and how many of them it takes.
pub fn path(tokens: &[Token]) -> (Vec<Part<'_>>, usize) {
    let (mut parts, mut at) = (Vec::new(), usize::from(is_at(tokens, 0, "::")));
    while let Some(name) = tokens.get(at).filter(|token| token.is_word()) {
        let end = is_at(tokens, at + 1, "<").then(|| closing_angle(tokens, at + 1)).flatten();
        parts.push(Part { name, arguments: end.map(|end| list(&tokens[at + 2..end])) });
        at = end.unwrap_or(at) + 1;
        if !is_at(tokens, at, "::") {
            break;
        }
        at += 1 + usize::from(is_at(tokens, at + 1, "template"));
    }
    (parts, at)
}
