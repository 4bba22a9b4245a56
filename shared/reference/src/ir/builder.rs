//! Writes a [`Program`] and keeps its invariants.

use super::{Address, Home, Instruction, Label, Op, Pointer, Preset, Program, Register, Variable, VariableId};
use crate::arithmetic::Value;
use crate::expand::Scalars;
use kerf_model::{Scalar, Span};
use std::collections::HashMap;

#[derive(Default)]
pub struct Builder {
    pub program: Program,
    /// Given to the instructions that follow.
    pub span: Span,
    /// Whether the program is for a trace, and so wants [`Self::observe`].
    pub is_observed: bool,
    presets: HashMap<Preset, Register>,
    /// The address of the label that was placed last.
    last_label: Option<usize>,
    /// Every register costs memory in every invocation, so temporaries are taken and freed like a stack.
    taken: Vec<Register>,
    free: Vec<Register>,
}

impl Builder {
    pub fn emit(&mut self, instruction: Instruction) {
        self.program.code.push(instruction);
        self.program.spans.push(self.span);
    }

    /// Tells a trace that the expression at the current span has just got this value.
    pub fn observe(&mut self, value: impl IntoIterator<Item = (Register, Scalar)>) {
        if self.is_observed {
            self.emit(Instruction::Observe(value.into_iter().collect()));
        }
    }

    pub fn label(&mut self) -> Label {
        self.program.addresses.push(usize::MAX);
        Label(self.program.addresses.len() as u32 - 1)
    }

    /// Jumps, unless the block has ended already.
    pub fn jump(&mut self, target: Label) {
        let here = self.program.code.len();
        let ended = self.program.code.last().is_some_and(Instruction::ends_block);
        if !ended || self.last_label == Some(here) {
            self.emit(Instruction::Jump(target));
        }
    }

    /// Starts a block, into which the one before it falls.
    pub fn place(&mut self, label: Label) {
        if self.program.code.last().is_some_and(|last| !last.ends_block()) {
            self.emit(Instruction::Jump(label));
        }
        self.program.addresses[label.0 as usize] = self.program.code.len();
        self.last_label = Some(self.program.code.len());
    }

    /// A register that is never handed out again.
    pub fn reserve(&mut self) -> Register {
        self.program.registers += 1;
        Register(self.program.registers as u32 - 1)
    }

    pub fn temporary(&mut self) -> Register {
        let register = self.free.pop().unwrap_or_else(|| self.reserve());
        self.taken.push(register);
        register
    }

    pub fn temporaries(&self) -> usize {
        self.taken.len()
    }

    /// Frees all temporaries but the first `kept`.
    pub fn release(&mut self, kept: usize) {
        self.free.extend(self.taken.drain(kept..));
    }

    /// Keeps the registers used so far from the functions that follow, which may call this one.
    pub fn end_function(&mut self) {
        self.emit(Instruction::Return);
        self.taken.clear();
        self.free.clear();
    }

    /// Moves all of `from` to `to` as if at once. Temporaries past the first `kept` are dead afterwards.
    pub fn assign(&mut self, to: &[Register], from: &[Register], kept: usize) {
        if let ([to], [from]) = (to, from)
            && self.taken[kept..].last() == Some(from)
            && let Some(Instruction::Compute { to: last, .. } | Instruction::Load { to: last, .. }) =
                self.program.code.last_mut()
            && last == from
        {
            *last = *to;
            return;
        }
        let overlaps = from.iter().enumerate().any(|(index, from)| to[..index].contains(from));
        let from: Vec<_> = if overlaps { from.iter().map(|&from| self.copy(from)).collect() } else { from.to_vec() };
        for (&to, from) in to.iter().zip(from) {
            self.emit(Instruction::Move { to, from });
        }
    }

    pub fn copy(&mut self, from: Register) -> Register {
        let to = self.temporary();
        self.emit(Instruction::Move { to, from });
        to
    }

    pub fn preset(&mut self, preset: Preset) -> Register {
        if let Some(&register) = self.presets.get(&preset) {
            return register;
        }
        let register = self.reserve();
        self.presets.insert(preset, register);
        self.program.presets.push((register, preset));
        register
    }

    pub fn literal(&mut self, bits: u64) -> Register {
        self.preset(Preset::Constant(Value::exact(bits)))
    }

    pub fn variable(&mut self, name: String, size: usize, home: Home) -> VariableId {
        self.program.variables.push(Variable { name, size, home });
        self.program.variables.len() - 1
    }

    pub fn start_of(&mut self, variable: VariableId) -> Address {
        Address { pointer: self.literal(Pointer::to(variable).0), offset: 0, within: variable }
    }
}

impl Scalars for Builder {
    type Number = Register;

    fn literal(&mut self, bits: u64) -> Register {
        Builder::literal(self, bits)
    }

    fn apply(&mut self, op: Op, ty: Scalar, operands: [Register; 3]) -> Register {
        let is_word = |ty| matches!(ty, Scalar::I32 | Scalar::U32);
        if matches!(op, Op::Convert(to) | Op::Reinterpret(to) if to == ty || (is_word(to) && is_word(ty))) {
            return operands[0];
        }
        let op = if op == Op::Multiply && ty.is_float() && operands[0] == operands[1] { Op::Square } else { op };
        let to = self.temporary();
        self.emit(Instruction::Compute { op, ty, to, operands });
        to
    }
}
