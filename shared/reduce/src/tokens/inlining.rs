//! Edits that remove a declaration together with its uses.

use super::lex::{ASSIGNMENTS, Kind};
use super::tree::{Run, Statement, Tree};
use crate::edit::Edit;
use kerf_model::Language;

/// The name that a statement gives a meaning, and the texts that might stand for it.
fn meaning<'a>(tree: &Tree<'a>, run: &Run) -> Option<(&'a str, Vec<String>)> {
    if let Some(name) = tree.declared(run.start).filter(|_| tree.is(run.start, Kind::Line)) {
        let body = tree.text(run.start).split_once("define")?.1.trim_start().strip_prefix(name)?;
        return Some((name, vec![body.trim().into()])).filter(|_| !body.starts_with('('));
    }
    let last = run.end.checked_sub(1).filter(|&last| last > run.start + 1 && tree.text(last) == ";")?;
    if tree.language == Language::Ptx {
        let register = tree.declared(run.start + 1).filter(|name| name.starts_with('%'))?;
        let sources = (run.start + 2..last).map(|at| tree.text(at)).filter(|it| it.starts_with('%') && *it != register);
        return Some((register, sources.chain(["1"]).map(String::from).collect()));
    }
    if tree.text(run.start) == "typedef" {
        return Some((tree.text(last - 1), vec![tree.spelling(&(run.start + 1..last - 1)).into()]));
    }
    let ([name], [_, value]) = (&tree.exports(run)[..], &tree.separated(run.start..last, |mark| mark == "=")[..])
    else {
        return None;
    };
    let is_bare = tree.units(value.clone()).iter().all(|it| it.len() > 1 || !tree.is(it.start, Kind::Mark));
    let value = if is_bare { tree.spelling(value).into() } else { format!("({})", tree.spelling(value)) };
    Some((name, vec!["1".into(), value]))
}

fn is_written(tree: &Tree, at: usize) -> bool {
    [tree.before(at), tree.text(at + 1)].iter().any(|mark| ["++", "--"].contains(mark))
        || ASSIGNMENTS.contains(&tree.text(at + 1))
}

/// Variables, macros, type names and registers.
pub fn definitions(tree: &Tree) -> Vec<Edit> {
    let inline = |Statement { run, scope_end, .. }: &Statement| {
        let (name, texts) = meaning(tree, run)?;
        let uses = tree.mentions(name, run.end..*scope_end);
        let with = |text: &String| {
            tree.edit([(run.clone(), "")].into_iter().chain(uses.iter().map(|&at| (at..at + 1, text.as_str()))))
        };
        (!uses.is_empty() && !uses.iter().any(|&at| is_written(tree, at)))
            .then(|| texts.iter().map(with).collect::<Vec<_>>())
    };
    tree.statements.iter().rev().filter_map(inline).flatten().collect()
}

/// An element with the comma that goes with it.
pub fn with_comma(elements: &[Run], index: usize) -> Run {
    match (elements.get(index + 1), index.checked_sub(1)) {
        (Some(next), _) => elements[index].start..next.start,
        (None, Some(last)) => elements[last].end..elements[index].end,
        (None, None) => elements[index].clone(),
    }
}

/// A parameter goes, with its argument in every call. One that is used must be able to become a number.
pub fn parameters(tree: &Tree) -> Vec<Edit> {
    let list = |name: usize| tree.inside(name + 1).map(|inside| tree.separated(inside, |mark| mark == ","));
    let mut edits = Vec::new();
    for (name, body) in tree.statements.iter().filter_map(|statement| tree.function(&statement.run)) {
        let own = list(name).unwrap_or_default();
        let calls = tree.all().filter(|&at| tree.text(at) == tree.text(name) && tree.text(at + 1) == "(");
        let lists: Vec<_> = calls.filter_map(list).filter(|list| list.len() == own.len()).collect();
        for (index, parameter) in own.iter().enumerate().rev() {
            let names = parameter.clone().filter_map(|at| tree.declared(at));
            let uses: Vec<usize> = names.flat_map(|name| tree.mentions(name, body.clone())).collect();
            let is_pointer = parameter.clone().any(|at| ["*", "&", "[", ".param"].contains(&tree.text(at)));
            let is_value = |&at: &usize| !is_written(tree, at) && !["[", ".", "("].contains(&tree.text(at + 1));
            if uses.is_empty() || !is_pointer && uses.iter().all(is_value) {
                let places: Vec<Run> = lists.iter().map(|list| with_comma(list, index)).collect();
                let numbers = uses.iter().filter(|at| !places.iter().any(|place| place.contains(at)));
                let numbers = numbers.map(|&at| (at..at + 1, "1"));
                edits.push(tree.edit(places.iter().map(|place| (place.clone(), "")).chain(numbers)));
            }
        }
    }
    edits
}
