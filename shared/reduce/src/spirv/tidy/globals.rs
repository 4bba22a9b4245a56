//! Drops the functions and declarations that nothing uses, and what was said about them.

use super::{Sweep, Tidy};
use crate::spirv::code::Code;
use crate::spirv::instruction::{Instruction, Word};
use std::collections::{HashMap, HashSet};

fn uses(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.ids().cloned().chain(instruction.hidden_ids())
}

/// The ids that the entry points lead to.
fn used(code: &Code, tidy: &Tidy) -> HashSet<Word> {
    let (mut needs, mut waiting) = (HashMap::<&str, Vec<Word>>::new(), tidy.kept.clone());
    for function in &code.functions {
        needs.entry(function.id()).or_default().extend(function.instructions().flat_map(uses));
    }
    for global in &code.globals {
        match &*global.op {
            _ if global.result.is_some() => needs.entry(global.id()).or_default().extend(uses(global)),
            "OpDecorate" if global.operand(2) == "WorkgroupSize" && !code.is_opencl() => waiting.extend(uses(global)),
            _ if global.is_annotation() => needs.entry(global.operand(0)).or_default().extend(uses(global)),
            "OpEntryPoint" if !tidy.entries.iter().any(|name| name == global.operand(2).trim_matches('"')) => {}
            "OpEntryPoint" | "OpGroupDecorate" => waiting.extend(uses(global).take(1)),
            _ => waiting.extend(uses(global)),
        }
    }
    let mut used = HashSet::new();
    while let Some(id) = waiting.pop() {
        waiting.extend(needs.remove(&*id).unwrap_or_default());
        used.insert(id);
    }
    used
}

pub fn sweep(code: &mut Code, tidy: &Tidy) {
    if tidy.sweep > Sweep::Nothing {
        let used = used(code, tidy);
        code.functions.retain(|function| used.contains(function.id()));
        code.retain_globals(|it| it.result.as_ref().is_none_or(|id| used.contains(id)));
    }
    let labels = code.functions.iter().flat_map(|function| &function.blocks).map(|block| block.label.clone());
    let defined: HashSet<Word> = code.instructions().filter_map(|it| it.result.clone()).chain(labels).collect();
    code.retain_globals(|global| match &*global.op {
        "OpEntryPoint" if !defined.contains(global.operand(1)) => false,
        "OpEntryPoint" | "OpGroupDecorate" => {
            global.operands.retain(|word| !word.starts_with('%') || defined.contains(word));
            true
        }
        _ => !global.is_annotation() || defined.contains(global.operand(0)),
    });
}
