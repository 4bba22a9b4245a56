//! Edits of whole items, preprocessor lines, statements and blocks.

use super::lex::words;
use super::tree::{CONTROL, Run, Tree};
use crate::edit::Edit;
use std::collections::{HashMap, HashSet};

const CONDITIONS: [&str; 6] = ["if", "ifdef", "ifndef", "elif", "else", "endif"];

/// The items that the roots do not lead to. One without a name, such as an operator, counts as a root.
pub fn unused_items(tree: &Tree, roots: &[String]) -> Vec<Edit> {
    let items = tree.statements.iter().filter(|it| it.is_item && !tree.is_namespace(&it.run));
    let items: Vec<&Run> = items.map(|item| &item.run).collect();
    let (mut waiting, mut pending) = (HashMap::<&str, Vec<usize>>::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        let names = tree.exports(item);
        pending.extend(names.is_empty().then_some(index));
        names.into_iter().for_each(|name| waiting.entry(name).or_default().push(index));
    }
    pending.extend(roots.iter().filter_map(|root| waiting.remove(root.as_str())).flatten());
    let mut reached = HashSet::new();
    while let Some(index) = pending.pop() {
        if reached.insert(index) {
            pending.extend(words(tree.spelling(items[index])).filter_map(|word| waiting.remove(word)).flatten());
        }
    }
    (0..items.len()).rev().filter(|it| !reached.contains(it)).map(|it| tree.remove(items[it].clone())).collect()
}

/// Each `#if` group gives way to nothing, or to one of its branches.
pub fn conditions(tree: &Tree) -> Vec<Edit> {
    let (mut open, mut edits) = (Vec::<Vec<usize>>::new(), Vec::new());
    for at in tree.all() {
        match tree.directive(at) {
            Some("if" | "ifdef" | "ifndef") => open.push(vec![at]),
            Some("elif" | "else") => open.last_mut().into_iter().for_each(|lines| lines.push(at)),
            Some("endif") => {
                let Some(mut lines) = open.pop() else { continue };
                lines.push(at);
                edits.push(tree.remove(lines[0]..at + 1));
                let branch = |ends: &[usize]| tree.edit([(lines[0]..ends[0] + 1, ""), (ends[1]..at + 1, "")]);
                edits.extend(lines.windows(2).map(branch));
            }
            _ => {}
        }
    }
    edits
}

pub fn empty_bodies(tree: &Tree) -> Vec<Edit> {
    let bodies = tree.statements.iter().rev().filter_map(|statement| tree.function(&statement.run));
    bodies.filter(|(_, body)| !body.is_empty()).map(|(_, body)| tree.remove(body)).collect()
}

/// The last go first, so that a declaration is tried after its uses.
pub fn removals(tree: &Tree, depth: usize) -> Vec<Edit> {
    let is_condition = |run: &Run| tree.directive(run.start).is_some_and(|name| CONDITIONS.contains(&name));
    let own = tree.statements.iter().rev().filter(|it| it.depth == depth && !is_condition(&it.run));
    own.map(|statement| tree.remove(statement.run.clone())).collect()
}

/// A branch, a loop, a block or a namespace gives way to what it holds.
pub fn unwrappings(tree: &Tree) -> Vec<Edit> {
    let mut edits = Vec::new();
    for run in tree.statements.iter().map(|statement| &statement.run) {
        if !(CONTROL.contains(&tree.text(run.start)) || tree.text(run.start) == "{" || tree.is_namespace(run)) {
            continue;
        }
        let only = |kept: Run| tree.edit([(run.start..kept.start, ""), (kept.end..run.end, "")]);
        let units = tree.units(run.clone());
        edits.extend(units.iter().filter_map(|unit| tree.block(unit.start)).map(only));
        let otherwise = units.iter().map(|unit| unit.start).find(|&at| tree.text(at) == "else");
        if let Some(head) = tree.inside(run.start + 1).filter(|head| tree.text(head.end + 1) != "{") {
            let body = head.end + 1..otherwise.unwrap_or(run.end);
            edits.extend((tree.text(run.start + 1) == "(" && !body.is_empty()).then(|| only(body)));
        }
        edits.extend(otherwise.into_iter().flat_map(|at| [tree.remove(at..run.end), tree.remove(run.start..at + 1)]));
    }
    edits
}
