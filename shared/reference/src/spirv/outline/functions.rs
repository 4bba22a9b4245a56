//! Cuts functions into blocks, and orders them by their calls.

use super::{Id, Outline};
use crate::spirv::fault::{Result, ensure, invalid};
use rspirv::spirv::Op as Spv;
use std::collections::HashSet;

/// Everything is a position in the module.
pub struct Function {
    pub start: usize,
    pub end: usize,
    pub parameters: Vec<usize>,
    /// Empty for a function that is imported.
    pub blocks: Vec<Block>,
    pub callees: Vec<Id>,
}

pub struct Block {
    pub label: Id,
    pub start: usize,
    pub phis: Vec<usize>,
    /// What follows the phis, without remarks and the merge instruction. Ends with the terminator.
    pub body: Vec<usize>,
    pub merge: Option<usize>,
}

impl Block {
    pub fn terminator(&self) -> usize {
        self.body[self.body.len() - 1]
    }
}

impl Outline<'_> {
    /// Moves `at` from an `OpFunction` to its end, or to the instruction that is at fault.
    pub(super) fn take_function(&mut self, at: &mut usize) -> Result<()> {
        let start = *at;
        let mut function =
            Function { start, end: start, parameters: Vec::new(), blocks: Vec::new(), callees: Vec::new() };
        let mut open: Option<Block> = None;
        for (position, instruction) in self.instructions.iter().enumerate().skip(start + 1) {
            *at = position;
            if self.is_remark(instruction) {
                continue;
            }
            let Some(block) = &mut open else {
                match instruction.op {
                    Some(Spv::FunctionEnd) => break,
                    Some(Spv::FunctionParameter) if function.blocks.is_empty() => function.parameters.push(position),
                    Some(Spv::Label) => {
                        let label = instruction.result.unwrap_or(0);
                        open = Some(Block { label, start: position, phis: Vec::new(), body: Vec::new(), merge: None });
                    }
                    _ => invalid!("stands outside a block"),
                }
                continue;
            };
            if let Some(merge) = block.merge {
                let other = if self.instructions[merge].op == Some(Spv::LoopMerge) { Spv::Branch } else { Spv::Switch };
                let fits = instruction.op == Some(Spv::BranchConditional) || instruction.op == Some(other);
                ensure!(fits, "cannot follow the merge instruction before it");
            }
            match instruction.op {
                Some(Spv::Label | Spv::FunctionEnd) => invalid!("follows a block that has no terminator"),
                Some(Spv::LoopMerge | Spv::SelectionMerge) => block.merge = Some(position),
                Some(Spv::Phi) => {
                    ensure!(block.body.is_empty(), "must come first in its block");
                    block.phis.push(position);
                }
                op => {
                    block.body.push(position);
                    if op == Some(Spv::FunctionCall) {
                        function.callees.extend(instruction.word(0));
                    } else if op.is_some_and(rspirv::grammar::reflect::is_block_terminator) {
                        function.blocks.extend(open.take());
                    }
                }
            }
        }
        function.end = *at;
        self.functions.insert(self.instructions[start].result.unwrap_or(0), function);
        Ok(())
    }

    /// Each value of the `OpPhi` at this position, with the label of the block that it comes from.
    pub fn phi_sources(&self, position: usize) -> impl Iterator<Item = (Id, Id)> {
        let pairs = self.instructions[position].operands.as_chunks().0.iter();
        pairs.filter_map(|[value, label]| value.word().zip(label.word()))
    }

    /// The functions that `roots` reach, callees first as far as recursion allows.
    pub fn call_order(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let (mut order, mut seen, mut path) = (Vec::new(), HashSet::new(), Vec::new());
        for root in roots {
            let mut next = Some(root);
            loop {
                if let Some(id) = next.filter(|&id| self.functions.contains_key(&id) && seen.insert(id)) {
                    path.push((id, self.functions[&id].callees.iter()));
                }
                let Some((id, callees)) = path.last_mut() else { break };
                next = callees.next().copied();
                if next.is_none() {
                    order.push(*id);
                    path.pop();
                }
            }
        }
        order
    }
}
