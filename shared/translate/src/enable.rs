//! The one change that naga needs in standard WGSL.

use std::ops::Range;

/// naga has the subgroup operations but refuses the extension's name. Spaces take its place, so spans stay right.
pub fn without_subgroups_extension(source: &str) -> String {
    let mut text = source.to_owned();
    let mut tokens = Tokens { source, at: 0 };
    let word = |token: &Range<usize>| &source[token.clone()];
    while let Some(keyword) = tokens.next().filter(|token| matches!(word(token), "enable" | "requires" | "diagnostic"))
    {
        let list: Vec<_> = tokens.by_ref().take_while(|token| word(token) != ";").collect();
        if word(&keyword) != "enable" {
            continue;
        }
        let mut blank = |token: Range<usize>| text.replace_range(token.clone(), &" ".repeat(token.len()));
        let (dropped, kept): (Vec<_>, Vec<_>) = list.chunks(2).partition(|item| word(&item[0]) == "subgroups");
        if kept.is_empty() && !dropped.is_empty() {
            // The semicolon goes too: alone it is a declaration, and no directive may follow one.
            blank(keyword);
            if source[..tokens.at].ends_with(';') {
                blank(tokens.at - 1..tokens.at);
            }
        }
        dropped.into_iter().flatten().cloned().for_each(blank);
    }
    text
}

/// Words and single marks, without comments: enough to read directives.
struct Tokens<'a> {
    source: &'a str,
    at: usize,
}

impl Iterator for Tokens<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let mut open_comments = 0;
        loop {
            let rest = &self.source[self.at..];
            let first = rest.chars().next()?;
            self.at += if rest.starts_with("/*") {
                open_comments += 1;
                2
            } else if open_comments > 0 && rest.starts_with("*/") {
                open_comments -= 1;
                2
            } else if open_comments > 0 || first.is_whitespace() || matches!(first, '\u{200e}' | '\u{200f}') {
                first.len_utf8()
            } else if rest.starts_with("//") {
                rest.find(['\n', '\x0b', '\x0c', '\r', '\u{85}', '\u{2028}', '\u{2029}']).unwrap_or(rest.len())
            } else {
                let word = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
                let start = self.at;
                self.at += word.max(first.len_utf8());
                return Some(start..self.at);
            };
        }
    }
}
