//! Edits inside a statement: of brackets, lists, operands and runs of tokens.

use super::inlining::with_comma;
use super::lex::{ASSIGNMENTS, Kind};
use super::tree::{CONTROL, Run, Tree};
use crate::edit::Edit;
use kerf_model::Language;

const OPERATORS: [&str; 18] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&&", "||"];
/// Without one of these there is no kernel to compile.
const KERNEL_WORDS: [&str; 6] = ["__global__", "kernel", "__kernel", ".entry", "@compute", "fn"];
const LONGEST_RUN: usize = 3;

/// The opening brackets that hold values, with what they hold.
///
/// A kernel that must run keeps the heads of its loops and the sizes of its arrays: a loop without
/// an end costs a whole time limit, and a short array is overrun.
fn brackets(tree: &Tree, must_run: bool) -> Vec<(usize, Run)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tree.tokens.len() {
        if let Some(inside) = tree.inside(at).filter(|_| tree.block(at).is_none()) {
            let is_declarator = at > 0 && tree.declared(at - 1).is_some();
            let is_loop = ["for", "while"].contains(&tree.before(at));
            if is_declarator && (must_run || tree.text(at) == "(") || is_loop && must_run {
                at = inside.end;
            } else if !inside.is_empty() {
                found.push((at, inside));
            }
        }
        at += 1;
    }
    found
}

/// The stretches that are one expression each.
fn expressions(tree: &Tree, must_run: bool) -> Vec<Run> {
    let is_start = |mark: &str| ASSIGNMENTS.contains(&mark) || mark == "return";
    let is_end = |mark: &str| is_start(mark) || [",", ";"].contains(&mark);
    let statements = tree.statements.iter().flat_map(|statement| tree.separated(statement.run.clone(), is_end));
    let values = statements.filter(|part| is_start(tree.before(part.start)));
    let nested = brackets(tree, must_run).into_iter().flat_map(|(_, inside)| tree.separated(inside, is_end));
    let is_value = |run: &Run| {
        !ASSIGNMENTS.contains(&tree.text(run.end)) && tree.units(run.clone()).iter().all(|it| !is_type(tree, it))
    };
    values.chain(nested).filter(is_value).collect()
}

fn is_type(tree: &Tree, unit: &Run) -> bool {
    tree.is(unit.start, Kind::Word) && !tree.is_name(unit.start) && tree.is(unit.end, Kind::Word)
        || ["int", "long", "float", "double", "unsigned", "char", "short"].contains(&tree.text(unit.start))
            && tree.text(unit.end) != "("
}

/// Whole expressions give way to a number, the outer ones first.
pub fn numbers(tree: &Tree, must_run: bool) -> Vec<Edit> {
    let long = expressions(tree, must_run).into_iter().filter(|run| run.len() > 1 && tree.text(run.start) != "{");
    // Any array has a first element, and nothing is divided by zero.
    long.map(|run| tree.replace(run.clone(), if tree.before(run.start) == "[" { "0" } else { "1" })).collect()
}

/// An operand goes with its operator, and a choice gives way to either side.
pub fn operands(tree: &Tree, must_run: bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    for run in expressions(tree, must_run) {
        if let [_, yes, .., no] = &tree.separated(run.clone(), |mark| ["?", ":"].contains(&mark))[..] {
            edits.extend([yes, no].map(|side| tree.replace(run.clone(), tree.spelling(side))));
        }
        for side in tree.separated(run, |mark| ["?", ":"].contains(&mark)) {
            let operands = tree.separated(side, |mark| OPERATORS.contains(&mark));
            let all = (0..operands.len()).rev().filter(|_| operands.len() > 1);
            edits.extend(all.map(|index| tree.remove(with_comma(&operands, index))));
        }
    }
    edits
}

/// A call gives way to one of its arguments, and parentheses or a cast go.
pub fn hoisted(tree: &Tree, must_run: bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, inside) in brackets(tree, must_run).into_iter().filter(|(at, _)| tree.text(*at) == "(") {
        let is_call = at > 0 && tree.is(at - 1, Kind::Word) && tree.before(at) != "return";
        let whole = at - usize::from(is_call)..inside.end + 1;
        if CONTROL.contains(&tree.before(at)) || tree.before(at).starts_with('@') {
            continue;
        }
        if !is_call && (tree.text(whole.end) == "(" || whole.end < tree.tokens.len() && !tree.is(whole.end, Kind::Mark))
        {
            edits.push(tree.remove(whole));
            continue;
        }
        let only = |kept: Run| tree.edit([(whole.start..kept.start, ""), (kept.end..whole.end, "")]);
        edits.extend(tree.separated(inside, |mark| mark == ",").into_iter().map(only));
    }
    edits
}

/// Of initializers, arguments and declarations of several names.
pub fn elements(tree: &Tree, must_run: bool) -> Vec<Edit> {
    let statements = tree.statements.iter().filter(|_| tree.language != Language::Ptx);
    let declarations = statements.map(|it| it.run.start..it.run.end - usize::from(tree.before(it.run.end) == ";"));
    let lists = brackets(tree, must_run).into_iter().map(|(_, inside)| inside).chain(declarations);
    let lists = lists.map(|list| tree.separated(list, |mark| mark == ",")).filter(|list| list.len() > 1);
    lists.flat_map(|list| (0..list.len()).rev().map(move |index| tree.remove(with_comma(&list, index)))).collect()
}

/// Whether no program has these two tokens side by side.
fn clashes(tree: &Tree, left: usize, right: usize) -> bool {
    let (last, next) = (tree.text(left), tree.text(right));
    let is_infix = |mark: &str| ASSIGNMENTS.contains(&mark) || [".", "->", ",", "?"].contains(&mark);
    let needs_operand = is_infix(last) || OPERATORS.contains(&last) && !["*", "&", ">"].contains(&last);
    let starts = ["", ";", "{", "(", "["].contains(&last) || tree.is(left, Kind::Line);
    (needs_operand || starts) && is_infix(next)
        || needs_operand && [")", "]", ";"].contains(&next)
        || (needs_operand || starts) && next == "["
        || (last, next) == ("[", "]")
        || [".", "->"].contains(&last) && !tree.is(right, Kind::Word)
}

/// A few neighbours of any kind, for all that the other passes do not know.
pub fn runs(tree: &Tree) -> Vec<Edit> {
    let nested = tree.all().filter(|&at| tree.block(at).is_none()).filter_map(|at| tree.inside(at));
    let lists = tree.statements.iter().map(|statement| statement.run.clone()).chain(nested);
    let lists: Vec<Vec<Run>> = lists.map(|list| tree.units(list)).collect();
    let stays = |unit: &Run| {
        let text = tree.text(unit.start);
        let is_signature = text == "(" && unit.start > 0 && tree.declared(unit.start - 1).is_some();
        text == ";"
            || is_signature
            || KERNEL_WORDS.contains(&text)
            || tree.is(unit.start, Kind::Line)
            || tree.block(unit.start).is_some()
    };
    let windows = (1..=LONGEST_RUN).rev().flat_map(|length| lists.iter().flat_map(move |units| units.windows(length)));
    let runs = windows.filter(|units| !units.iter().any(stays)).map(|units| units[0].start..units[units.len() - 1].end);
    runs.filter(|run| !clashes(tree, run.start.wrapping_sub(1), run.end)).map(|run| tree.remove(run)).collect()
}
