//! Finds the variables that need an address. The others can live in registers, which is much faster.

use super::{Id, Outline};
use kerf_spirv::{Instruction, Operand};
use rspirv::spirv::Op as Spv;
use std::collections::{HashMap, HashSet};

impl Outline<'_> {
    /// All ids, but for pointers that are only loaded from, stored to, or indexed by constants for that.
    pub fn escaping(&self) -> HashSet<Id> {
        let is_constant = |id: Id| self.definition(id).is_some_and(|it| it.op == Some(Spv::Constant));
        let is_fixed_chain = |it: &Instruction| {
            matches!(it.op, Some(Spv::AccessChain | Spv::InBoundsAccessChain)) && it.ids().skip(2).all(is_constant)
        };
        let bodies = self.functions.values().flat_map(|function| function.start..function.end);
        let (mut bases, mut waiting) = (HashMap::new(), Vec::new());
        for it in self.declarations.iter().copied().chain(bodies).map(|at| &self.instructions[at]) {
            let harmless = match it.op {
                _ if self.is_remark(it) => it.operands.len(),
                _ if is_fixed_chain(it) => {
                    bases.extend(it.result.zip(it.word(0)));
                    1
                }
                Some(Spv::Load | Spv::Store | Spv::LifetimeStart | Spv::LifetimeStop) => 1,
                _ => 0,
            };
            waiting.extend(
                it.operands.iter().skip(harmless).filter(|it| matches!(it, Operand::Id(_))).flat_map(Operand::word),
            );
        }
        let mut escaping = HashSet::new();
        while let Some(id) = waiting.pop() {
            if escaping.insert(id) {
                waiting.extend(bases.get(&id));
            }
        }
        escaping
    }
}
