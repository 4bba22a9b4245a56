//! The code that runs before the entry point's function: private variables and built-in values.

use super::{Lowering, Operand};
use crate::error::Result;
use crate::ir::{Instruction, Op, Preset, Register};
use crate::wgsl::tree::{Declares, Input};
use crate::wgsl::types::Space;

type Triple = [Register; 3];

impl Lowering<'_> {
    pub(super) fn start(&mut self) -> Result<()> {
        let (module, entry) = (self.module, self.pipeline.entry);
        self.code.span = entry.span;
        self.code.program.start = self.code.program.code.len();
        for declaration in &self.pipeline.declarations {
            let Declares::Global(index) = declaration.declares else { continue };
            let (global, at) = (&module.globals[index], self.globals[&index].at);
            match global.initializer {
                Some(initializer) => {
                    let value = self.evaluate(initializer)?;
                    self.store(at, global.view.store, &value);
                }
                None if global.view.space == Space::Private => self.code.emit(Instruction::Zero(at.within)),
                None => {}
            }
        }
        let callee = self.callees[&entry.function].clone();
        for (parameter, inputs) in callee.parameters.iter().zip(&entry.inputs) {
            let value = inputs.iter().flatten().flat_map(|&input| self.input(input)).collect();
            self.send(parameter, &Operand::Registers(value));
        }
        self.code.emit(Instruction::Call(callee.start));
        self.code.end_function();
        Ok(())
    }

    fn input(&mut self, input: Input) -> Vec<Register> {
        let size = self.pipeline.workgroup_size.map(|size| self.code.literal(size.into()));
        let mut triple = |preset: fn(usize) -> Preset| [0, 1, 2].map(|axis| self.code.preset(preset(axis)));
        match input {
            Input::LocalId => triple(Preset::LocalId).into(),
            Input::WorkgroupId => triple(Preset::WorkgroupId).into(),
            Input::WorkgroupCount => triple(Preset::WorkgroupCount).into(),
            Input::LocalIndex => vec![self.code.preset(Preset::LocalIndex)],
            Input::GlobalId => {
                let (workgroup, local) = (triple(Preset::WorkgroupId), triple(Preset::LocalId));
                (0..3).map(|axis| self.multiply_add(workgroup[axis], size[axis], local[axis])).collect()
            }
            Input::WorkgroupIndex => {
                let (id, count) = (triple(Preset::WorkgroupId), triple(Preset::WorkgroupCount));
                vec![self.linear(&id, count)]
            }
            Input::GlobalIndex => {
                let count = triple(Preset::WorkgroupCount);
                let grid = [0, 1, 2].map(|axis| self.integer(Op::Multiply, count[axis], size[axis]));
                let id = self.input(Input::GlobalId);
                vec![self.linear(&id, grid)]
            }
            Input::Subgroup { preset, .. } => vec![self.code.preset(preset)],
        }
    }

    fn multiply_add(&mut self, a: Register, b: Register, c: Register) -> Register {
        let product = self.integer(Op::Multiply, a, b);
        self.integer(Op::Add, product, c)
    }

    fn linear(&mut self, id: &[Register], grid: Triple) -> Register {
        let row = self.multiply_add(id[2], grid[1], id[1]);
        self.multiply_add(row, grid[0], id[0])
    }
}
