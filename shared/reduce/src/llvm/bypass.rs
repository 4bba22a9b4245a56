//! Lets an operand or a twin stand for an instruction, and sweeps up what only that one needed.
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
const ALSO_PURE: [&str; 10] =
    ["icmp", "fcmp", "select", "trunc", "zext", "sext", "bitcast", "getelementptr", "phi", "load"];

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

/// `part` is a slice of `module`.
fn replace(module: &str, part: &str, text: &str) -> Edit {
    let start = part.as_ptr() as usize - module.as_ptr() as usize;
    Edit::replace(start..start + part.len(), text)
}

fn is_pure(instruction: &str) -> bool {
    let is_ordered = instruction.starts_with("load volatile") || instruction.starts_with("load atomic");
    let is_id = ["workitem", "workgroup"].iter().any(|it| instruction.contains(&format!("@llvm.amdgcn.{it}.id.")));
    is_id || is_arithmetic(instruction) || has_opcode(instruction, &ALSO_PURE) && !is_ordered
}

/// Each takes a store away, and with it whatever only that one needed.
pub fn store_edits(module: &str) -> Vec<Edit> {
    let edit = |line| replace(module, line, "");
    module.split_inclusive('\n').filter(|line| has_opcode(line.trim(), &["store"])).map(edit).collect()
}

/// Each makes an instruction `%name = %operand`, which [`tidy`] resolves. `which` counts its named operands.
pub fn edits(module: &str, which: usize) -> Vec<Edit> {
    let edit = |line: &str| {
        let (_, instruction) = definition(line)?;
        let operands = match instruction.split(' ').next()? {
            "select" => instruction.split_once(',')?.1,
            "getelementptr" => instruction.split_once(", ptr")?.1.split(',').next()?,
            _ => Some(instruction).filter(|it| is_arithmetic(it))?,
        };
        let operand = pieces(operands).filter(|piece| piece.starts_with('%')).nth(which)?;
        Some(replace(module, instruction, operand))
    };
    module.lines().rev().filter_map(edit).collect()
}

/// The same for each instruction that its block has had before, as bypassing leaves many.
pub fn twin_edits(module: &str) -> Vec<Edit> {
    let (mut earlier, mut edits) = (HashMap::new(), Vec::new());
    for line in module.lines() {
        match definition(line).filter(|(_, instruction)| is_pure(instruction)) {
            Some((name, instruction)) => {
                let first = *earlier.entry(instruction).or_insert(name);
                edits.extend((first != name).then(|| replace(module, instruction, first)));
            }
            None if line.ends_with([':', '{']) => earlier.clear(),
            None => {}
        }
    }
    edits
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
    let pure = |line| definition(line).filter(|(_, it)| is_pure(it));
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
    fn only_its_base_stands_for_an_address() {
        let line = |base: &str| format!("  %a = getelementptr i32, ptr addrspace(3) {base}, i32 %i\n");
        assert_eq!(crate::edit::apply(&line("%p"), &edits(&line("%p"), 0)), "  %a = %p\n");
        assert!(edits(&line("@lds"), 0).is_empty() && edits(&line("%p"), 1).is_empty());
    }

    #[test]
    fn twins_are_merged_only_within_a_block() {
        let function = |body: &str| {
            let end = "  br label %next\nnext:\n  %d = load i32, ptr %p\n  %e = add i32 %c, %d\n  ret i32 %e";
            format!("define i32 @f(ptr %p) {{\n  %a = load i32, ptr %p\n{body}\n{end}\n}}\n")
        };
        let module = function("  %b = load i32, ptr %p\n  %c = add i32 %a, %b");
        let merged = tidy(crate::edit::apply(&module, &twin_edits(&module)));
        assert_eq!(merged.unwrap(), function("  %c = add i32 %a, %a"));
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
