//! The ends of blocks, and the moves that phis ask of their edges.

use super::{Located, Lowering, Step};
use crate::ir::{Instruction, Label};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::math::Class;
use crate::spirv::outline::Block;
use crate::spirv::types::Kind;
use kerf_spirv::Operand;
use rspirv::spirv::Op as Spv;
use std::collections::BTreeMap;

impl Lowering<'_> {
    pub(super) fn end_block(&mut self, block: &Block) -> Located<()> {
        let (frame, end) = (self.frame(), block.terminator());
        let targets = frame.flow.successors[frame.block].clone();
        // An edge that has moves gets a block of its own.
        let label =
            |target: usize| if frame.phis[target].is_empty() { frame.labels[target] } else { self.code.label() };
        let mut edges = BTreeMap::new();
        let labels: Vec<_> = targets.iter().map(|&it| *edges.entry(it).or_insert_with(|| label(it))).collect();
        self.attempt(end, |this, step| this.terminator(step, &labels))?;
        for (target, label) in edges {
            let start = self.frame().labels[target];
            if label != start {
                self.code.place(label);
                self.move_phis(block, target)?;
            } else if self.outline.instructions[end].op != Some(Spv::Branch) {
                continue;
            }
            self.code.builder().span = self.outline.span(end);
            self.code.emit(Instruction::Jump(start));
        }
        Ok(())
    }

    fn move_phis(&mut self, source: &Block, target: usize) -> Located<()> {
        let (mut to, mut from) = (Vec::new(), Vec::new());
        for (position, channel) in self.frame().phis[target].clone().iter() {
            self.attempt(*position, |this, step| {
                this.effort.spend(step.operands.len() as u64 / 8)?;
                let found = this.outline.phi_sources(*position).find(|pair| pair.1 == source.label);
                let Some((value, _)) = found else { invalid!("lacks a value") };
                from.extend(&*this.feed(channel, value)?);
                to.extend(&channel.registers);
                Ok(())
            })?;
        }
        self.code.assign(&to, &from);
        Ok(())
    }

    /// `labels` stand for the blocks that it names.
    fn terminator(&self, step: Step, labels: &[Label]) -> Result<()> {
        let result = &self.frame().callee.result;
        let instruction = match (step.op, labels) {
            (Spv::Branch, _) => return Ok(()),
            (Spv::BranchConditional, &[then, otherwise]) => {
                let condition = self.code.register(self.scalar(step, 0, Class::Bool)?.1);
                Instruction::Branch { condition, then, otherwise }
            }
            (Spv::Switch, _) => self.switch(step, labels)?,
            (Spv::Return, _) => {
                ensure!(self.types[result.ty].kind == Kind::Void, "gives no value, though its function has a result");
                Instruction::Return
            }
            (Spv::ReturnValue, _) => {
                self.code.assign(&result.registers, &self.feed(result, step.operand(0)?)?);
                Instruction::Return
            }
            (Spv::Unreachable, _) => {
                self.code.forbid(Number::TRUE, "an arrival at `OpUnreachable`");
                Instruction::Return
            }
            _ => unsupported!(),
        };
        self.code.emit(instruction);
        Ok(())
    }

    fn switch(&self, step: Step, labels: &[Label]) -> Result<Instruction> {
        let (ty, selector) = self.scalar(step, 0, Class::Unsigned)?;
        let mut cases = BTreeMap::new();
        for (pair, &label) in step.after(2).operands.chunks(2).zip(&labels[1..]) {
            let Operand::Number(_, bits) = pair[0] else { invalid!("needs numbers of its selector's type") };
            ensure!(cases.insert(bits & ty.mask(), label).is_none(), "has the case {} twice", bits & ty.mask());
        }
        let (selector, cases) = (self.code.register(selector), cases.into_iter().collect());
        Ok(Instruction::Switch { selector, cases, default: labels[0] })
    }
}
