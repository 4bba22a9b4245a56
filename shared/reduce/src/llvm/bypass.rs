//! Lets an operand stand for an instruction, and sweeps up what only that one needed.
//!
//! `llvm-reduce` puts zeros in an instruction's place and leaves the dead code for later rounds. That takes it
//! hundreds of runs on a long chain of arithmetic, which this cuts in a few dozen.

use crate::edit::Edit;
use std::collections::{HashMap, HashSet};

/// Their operands have the type of their result.
const BINARY: [&str; 17] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor", "fadd", "fsub",
    "fmul", "fdiv",
];
const ALSO_PURE: [&str; 9] = ["icmp", "fcmp", "select", "trunc", "zext", "sext", "bitcast", "getelementptr", "phi"];

/// The text in pieces, each a local name or what lies between two.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let is_end = |c: char| !(c.is_ascii_alphanumeric() || "_$.-".contains(c));
        let end = match rest.strip_prefix('%') {
            Some(name) => name.find(is_end).map(|at| at + 1),
            None => rest.find('%'),
        };
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(rest.len()));
        (!piece.is_empty()).then_some(piece)
    })
}

/// The name that a line defines, and what follows its `=`.
fn definition(line: &str) -> Option<(&str, &str)> {
    line.trim().split_once(" = ").filter(|(name, _)| name.starts_with('%'))
}

fn has_opcode(instruction: &str, opcodes: &[&str]) -> bool {
    instruction.split(' ').next().is_some_and(|opcode| opcodes.contains(&opcode))
}

/// Each makes an instruction `%name = %operand`, which [`tidy`] resolves. `which` counts its named operands.
pub fn edits(module: &str, which: usize) -> Vec<Edit> {
    let edit = |line: &str| {
        let (_, instruction) = definition(line).filter(|(_, instruction)| has_opcode(instruction, &BINARY))?;
        let operand = pieces(instruction).filter(|piece| piece.starts_with('%')).nth(which)?;
        let start = instruction.as_ptr() as usize - module.as_ptr() as usize;
        Some(Edit::replace(start..start + instruction.len(), operand))
    };
    module.lines().rev().filter_map(edit).collect()
}

pub fn tidy(module: String) -> Option<String> {
    Some(module.split_inclusive("\n}\n").map(tidy_function).collect())
}

fn tidy_function(function: &str) -> String {
    let aliases: HashMap<&str, &str> =
        function.lines().filter_map(definition).filter(|it| it.1.starts_with('%')).collect();
    // Unreachable code may use itself.
    let resolve =
        |name| std::iter::successors(Some(name), |name| aliases.get(name).copied()).take(aliases.len() + 1).last();
    let kept = function.lines().filter(|line| definition(line).is_none_or(|(name, _)| !aliases.contains_key(name)));
    let lines: Vec<String> = kept.map(|line| pieces(line).filter_map(resolve).chain(["\n"]).collect()).collect();
    let pure = |line| definition(line).filter(|(_, it)| has_opcode(it, &BINARY) || has_opcode(it, &ALSO_PURE));
    let definitions: HashMap<&str, &str> = lines.iter().filter_map(|line| pure(line)).collect();
    let mut pending: Vec<&str> = lines.iter().map(String::as_str).filter(|line| pure(line).is_none()).collect();
    let mut live = HashSet::new();
    while let Some(text) = pending.pop() {
        pending.extend(pieces(text).filter(|name| live.insert(*name)).filter_map(|name| definitions.get(name)));
    }
    lines.iter().map(String::as_str).filter(|line| pure(line).is_none_or(|(name, _)| live.contains(name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bypassed_instruction_takes_with_it_what_only_it_used() {
        let function = |body: &str| format!("define i32 @f(i32 %a) {{\n{body}\n}}\n");
        let module = function("  %b = mul i32 %a, 3\n  %b2 = add i32 %a, 1\n  %c = xor i32 %b2, %b\n  ret i32 %c");
        let first = tidy(crate::edit::apply(&module, &edits(&module, 0)[..1]));
        assert_eq!(first.unwrap(), function("  %b2 = add i32 %a, 1\n  ret i32 %b2"));
        assert_eq!(tidy(crate::edit::apply(&module, &edits(&module, 0))).unwrap(), function("  ret i32 %a"));
    }
}
