//! The syntax of a list of values.
//!
//! Numbers stay text here: a list that fills a struct meets a different type at each member.

use crate::error::clip;
use crate::number;

#[derive(Clone, Debug)]
pub enum Item {
    Literal { text: String, count: u64 },
    Iota(u64),
    Random { count: u64, seed: u64, range: Option<(String, String)> },
    Edges(u64),
    File(String),
}

pub fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

pub fn parse(text: &str) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    let mut rest = text.trim_start_matches(is_separator);
    while !rest.is_empty() {
        let (word, after) = split_token(rest);
        let item;
        (item, rest) = if let Some(arguments) = after.trim_start().strip_prefix('(') {
            call(word, arguments)?
        } else if word.is_empty() {
            return Err(format!("a number must come before `{}`", clip(rest)));
        } else if let Some(times) = after.trim_start().strip_prefix('*') {
            let (count, after) = split_token(times.trim_start());
            (Item::Literal { text: word.into(), count: number::count(count)? }, after)
        } else {
            (Item::Literal { text: word.into(), count: 1 }, after)
        };
        items.push(item);
        rest = rest.trim_start_matches(is_separator);
    }
    if items.is_empty() { Err("values must follow `=`".into()) } else { Ok(items) }
}

fn split_token(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| is_separator(c) || c == '*' || c == '(').unwrap_or(text.len()))
}

/// Reads the rest of `name(`, and returns what follows the closing bracket too.
fn call<'a>(name: &str, text: &'a str) -> Result<(Item, &'a str), String> {
    let name = name.to_ascii_lowercase();
    if name == "file" {
        let quoted = text.trim_start().strip_prefix('"').and_then(|text| text.split_once('"'));
        let closed =
            quoted.and_then(|(path, after)| Some((Item::File(path.into()), after.trim_start().strip_prefix(')')?)));
        return closed.ok_or_else(|| r#"write `file("NAME")`, with straight quotes"#.into());
    }
    let (inside, after) = text.split_once(')').ok_or_else(|| format!("`{}(` is not closed", clip(&name)))?;
    let arguments: Vec<&str> = inside.split(',').map(str::trim).collect();
    let item = match (name.as_str(), &arguments[..]) {
        ("iota", [count]) => Item::Iota(number::count(count)?),
        ("edges", [count]) => Item::Edges(number::count(count)?),
        ("random", [count, seed, range @ ..]) if range.len() <= 1 => {
            let bounds = |range: &&str| match range.split_once("..") {
                Some((low, high)) => Ok((low.trim().to_owned(), high.trim().to_owned())),
                None => Err(format!("`{}` is not a range `LO..HI`", clip(range))),
            };
            let range = range.first().map(bounds).transpose()?;
            Item::Random { count: number::count(count)?, seed: number::count(seed)?, range }
        }
        _ => {
            let forms = r#"`iota(N)`, `random(N, SEED)`, `random(N, SEED, LO..HI)`, `edges(N)` or `file("NAME")`"#;
            return Err(format!("`{}({})` is not one of {forms}", clip(&name), clip(inside)));
        }
    };
    Ok((item, after))
}
