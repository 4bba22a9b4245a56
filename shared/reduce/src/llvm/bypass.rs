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
/// So have the named operands of these intrinsics, by the first word of their names.
const INTRINSICS: [&str; 16] = [
    "smin",
    "smax",
    "umin",
    "umax",
    "abs",
    "ctlz",
    "cttz",
    "ctpop",
    "bitreverse",
    "bswap",
    "fshl",
    "fshr",
    "uadd",
    "usub",
    "sadd",
    "ssub",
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

fn is_arithmetic(instruction: &str) -> bool {
    let intrinsic = instruction.split_once("@llvm.").and_then(|(_, name)| name.split('.').next());
    has_opcode(instruction, &BINARY)
        || intrinsic.is_some_and(|name| INTRINSICS.contains(&name)) && !instruction.contains(".with.overflow")
}

/// Each takes a store away, and with it whatever only that one needed.
pub fn store_edits(module: &str) -> Vec<Edit> {
    let edit = |line: &str| {
        let start = line.as_ptr() as usize - module.as_ptr() as usize;
        Edit::replace(start..start + line.len(), "")
    };
    module.split_inclusive('\n').filter(|line| has_opcode(line.trim(), &["store"])).map(edit).collect()
}

/// Each makes an instruction `%name = %operand`, which [`tidy`] resolves. `which` counts its named operands.
pub fn edits(module: &str, which: usize) -> Vec<Edit> {
    let edit = |line: &str| {
        let (_, instruction) = definition(line)?;
        let operands = match has_opcode(instruction, &["select"]) {
            true => instruction.split_once(',')?.1,
            false => Some(instruction).filter(|it| is_arithmetic(it))?,
        };
        let operand = pieces(operands).filter(|piece| piece.starts_with('%')).nth(which)?;
        let start = instruction.as_ptr() as usize - module.as_ptr() as usize;
        Some(Edit::replace(start..start + instruction.len(), operand))
    };
    module.lines().rev().filter_map(edit).collect()
}

pub fn tidy(module: String) -> Option<String> {
    let module: String = module.split_inclusive("\n}\n").map(tidy_function).collect();
    let is_unused = |line: &str| {
        let name = line.strip_prefix("declare ").and_then(|it| it.get(it.find("@llvm.")?..=it.rfind('(')?));
        name.is_some_and(|name| module.matches(name).count() == 1)
    };
    Some(module.split_inclusive('\n').filter(|line| !is_unused(line)).collect())
}

fn tidy_function(function: &str) -> String {
    let aliases: HashMap<&str, &str> =
        function.lines().filter_map(definition).filter(|it| it.1.starts_with('%')).collect();
    // Unreachable code may use itself.
    let resolve =
        |name| std::iter::successors(Some(name), |name| aliases.get(name).copied()).take(aliases.len() + 1).last();
    let kept = function.lines().filter(|line| definition(line).is_none_or(|(name, _)| !aliases.contains_key(name)));
    let lines: Vec<String> = kept.map(|line| pieces(line).filter_map(resolve).chain(["\n"]).collect()).collect();
    let pure = |line| definition(line).filter(|(_, it)| is_arithmetic(it) || has_opcode(it, &ALSO_PURE));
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

    #[test]
    fn a_store_takes_its_intrinsics_and_their_declarations_with_it() {
        let kernel = |body: &str| format!("define void @f(ptr %p, i32 %a, i1 %c) {{\n{body}  ret void\n}}\n");
        let body =
            "  %b = call i32 @llvm.ctpop.i32(i32 %a)\n  %d = select i1 %c, i32 %a, i32 %b\n  store i32 %d, ptr %p\n";
        let module = kernel(body) + "declare i32 @llvm.ctpop.i32(i32)\n";
        assert_eq!(tidy(crate::edit::apply(&module, &store_edits(&module))).unwrap(), kernel(""));
        let bypassed = tidy(crate::edit::apply(&module, &edits(&module, 0)[..1]));
        assert_eq!(bypassed.unwrap(), kernel("  store i32 %a, ptr %p\n"));
    }
}
