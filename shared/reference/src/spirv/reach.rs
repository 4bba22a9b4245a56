//! What an entry point mentions, itself or through what it calls.

use super::fault::{Effort, Result};
use super::outline::{EntryPoint, Id, Outline};
use kerf_spirv::Instruction;
use rspirv::spirv::{BuiltIn, Decoration, Op as Spv};
use std::collections::HashSet;

#[derive(Default)]
pub struct Reach {
    /// Types, constants and variables, in the module's order.
    pub declarations: Vec<Id>,
    pub may_vary: bool,
    pub uses_subgroups: bool,
    /// The `FPFastMathMode` flags of all its instructions together.
    pub fast_math: u32,
}

impl Reach {
    pub fn new(outline: &Outline, entry: &EntryPoint, effort: &Effort) -> Result<Self> {
        let built_in = |id: Id| outline.annotations.get(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let declared = || outline.declarations.iter().filter_map(|&at| outline.instructions[at].result);
        let mut pending: Vec<Id> = outline.modes(entry.function).flat_map(|(_, it)| it.ids()).collect();
        pending.extend(declared().filter(|&id| built_in(id) == Some(BuiltIn::WorkgroupSize)));
        pending.push(entry.function);
        effort.spend(outline.declarations.len() as u64)?;
        let (mut reach, mut seen) = (Self::default(), HashSet::new());
        while let Some(id) = pending.pop() {
            let Some(position) = outline.position(id).filter(|_| seen.insert(id)) else { continue };
            let end = outline.functions.get(&id).map_or(position, |function| function.end);
            for instruction in outline.instructions[position..=end].iter().filter(|it| !outline.is_remark(it)) {
                effort.spend(1)?;
                seen.extend(instruction.result);
                pending.extend(instruction.ids().filter(|id| !seen.contains(id)));
                reach.note(outline, instruction);
            }
            reach.uses_subgroups |= built_in(id).is_some_and(|it| format!("{it:?}").contains("Subgroup"));
        }
        reach.declarations = declared().filter(|id| seen.contains(id)).collect();
        Ok(reach)
    }

    fn note(&mut self, outline: &Outline, instruction: &Instruction) {
        let Some(op) = instruction.op else { return };
        let flags = instruction.result.and_then(|id| outline.annotations.get(id, Decoration::FPFastMathMode));
        self.fast_math |= flags.unwrap_or(0);
        let is_between = |first: Spv, last: Spv| (first as u32..=last as u32).contains(&(op as u32));
        let is_subgroup = |at| {
            let scope = instruction.word(at).and_then(|id| outline.definition(id));
            scope.is_some_and(|it| it.word(0) == Some(rspirv::spirv::Scope::Subgroup as u32))
        };
        self.uses_subgroups |= is_between(Spv::GroupNonUniformElect, Spv::GroupNonUniformQuadSwap)
            || is_between(Spv::SubgroupBallotKHR, Spv::SubgroupFirstInvocationKHR)
            || is_between(Spv::SubgroupAllKHR, Spv::SubgroupReadInvocationKHR)
            || is_between(Spv::GroupNonUniformQuadAllKHR, Spv::GroupNonUniformQuadAnyKHR)
            || is_between(Spv::SubgroupShuffleINTEL, Spv::SubgroupShuffleXorINTEL)
            || (op == Spv::ControlBarrier
                || is_between(Spv::GroupAll, Spv::GroupSMax)
                || is_between(Spv::GroupIMulKHR, Spv::GroupLogicalXorKHR))
                && is_subgroup(0);
        let only_copies =
            is_between(Spv::TypeVoid, Spv::Transpose) || matches!(op, Spv::Phi | Spv::Select | Spv::CopyLogical);
        let types =
            instruction.ids().filter_map(|id| outline.definition(id)?.result_type).chain(instruction.result_type);
        self.may_vary |= op == Spv::Undef
            || is_between(Spv::AtomicLoad, Spv::AtomicXor)
            || !only_copies && { types }.any(|ty| has_floats(outline, ty));
    }
}

/// For a scalar, a vector or a matrix.
fn has_floats(outline: &Outline, ty: Id) -> bool {
    let inner = |it: &&Instruction| match it.op? {
        Spv::TypeVector | Spv::TypeMatrix => outline.definition(it.word(0)?),
        _ => None,
    };
    std::iter::successors(outline.definition(ty), inner).take(3).any(|it| it.op == Some(Spv::TypeFloat))
}
