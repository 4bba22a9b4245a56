//! Names with their sigils, strings with their quotes, numbers and single marks.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_$.-+\\".contains(c);
    let (mut tokens, mut rest, mut line) = (Vec::new(), source, 1);
    while let Some(first) = rest.chars().next() {
        let through = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let (length, counts) = match first {
            ';' => (through(0, "\n"), false),
            '/' if rest.starts_with("/*") => (through(2, "*/"), false),
            '"' => (through(1, "\""), true),
            '%' | '@' | 'c' if rest[1..].starts_with('"') => (through(2, "\""), true),
            _ if is_part(first) || "%@!#".contains(first) => {
                (rest[1..].find(|c| !is_part(c)).map_or(rest.len(), |at| at + 1), true)
            }
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        let text;
        (text, rest) = rest.split_at(length);
        tokens.extend(counts.then_some(Token { text, line }));
        line += text.matches('\n').count() as u32;
    }
    tokens
}
