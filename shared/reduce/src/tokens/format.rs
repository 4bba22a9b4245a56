//! One statement to a line, without comments.
//!
//! The user's spaces around operators stay, since without a grammar `a < b` cannot be told from a template.

use super::lex::{ASSIGNMENTS, Kind};
use super::tree::Tree;
use kerf_native::c::lexer;

const MOST_INDENTS: usize = 32;

/// What comes before a token. The greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    None,
    Line,
    Paragraph,
}

fn breaks(tree: &Tree) -> Vec<Break> {
    let mut breaks = vec![Break::None; tree.tokens.len() + 1];
    let mut widen = |at: usize, wanted: Break| breaks[at] = breaks[at].max(wanted);
    for statement in &tree.statements {
        let has_body = statement.is_item && statement.run.clone().any(|at| tree.block(at).is_some());
        let apart = |is_apart| if is_apart { Break::Paragraph } else { Break::Line };
        widen(statement.run.start, apart(has_body && tree.before(statement.run.start) != "{"));
        widen(statement.run.end, apart(has_body && statement.run.end != statement.scope_end));
    }
    for at in tree.all().filter(|&at| tree.is(at, Kind::Line)) {
        widen(at, Break::Line);
        widen(at + 1, Break::Line);
    }
    breaks
}

fn wants_space(tree: &Tree, at: usize) -> bool {
    let (last, own) = (tree.before(at), tree.text(at));
    if [",", ";", ")", "]"].contains(&own) || ["(", "["].contains(&last) || (last, own) == ("{", "}") {
        return false;
    }
    tree.tokens[at].follows_space
        || [",", ";"].contains(&last)
        || [last, own].iter().any(|mark| ASSIGNMENTS.contains(mark))
        || own == "else"
        || tree.block(at).is_some()
}

pub fn format(tree: &Tree) -> String {
    let (mut text, mut block_ends, breaks) = (String::with_capacity(tree.source.len()), Vec::new(), breaks(tree));
    // They would number the lines of a text that is gone.
    for at in tree.all().filter(|&at| tree.directive(at) != Some("line")) {
        block_ends.pop_if(|end| *end == at);
        match breaks[at] {
            _ if text.is_empty() => {}
            Break::None => text.extend(wants_space(tree, at).then_some(' ')),
            Break::Line => text.push('\n'),
            Break::Paragraph => text += "\n\n",
        }
        if breaks[at] != Break::None && tree.directive(at).is_none() {
            text += &"  ".repeat(block_ends.len().min(MOST_INDENTS));
        }
        match tree.is(at, Kind::Line) {
            true => text += &lexer::spell(&lexer::tokens(tree.text(at))),
            false => text += tree.text(at),
        }
        block_ends.extend(tree.block(at).map(|block| block.end));
    }
    text + "\n"
}
