//! `atom` and `red`, and fences.

use super::memory::{further, without_policy};
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Address, Atomic, AtomicOp, Exact, Ieee, Instruction, Memories, Op, Register};
use crate::ptx::syntax::Operand;
use crate::ptx::types::Space;
use kerf_model::Scalar;

pub const ALL_MEMORY: Memories = Memories { workgroup: true, buffers: true };

impl Form<'_, '_> {
    /// Every scope counts as the whole device, so a scope that is too narrow goes unnoticed.
    pub(super) fn take_scope(&mut self) -> bool {
        self.any_of(&["cta", "cluster", "gpu", "gl", "sys"]).is_some()
    }
}

impl<'m, 'a> Lowering<'m, 'a> {
    /// Returns the old value, if that `is_used`.
    pub(super) fn access(
        &mut self,
        op: AtomicOp,
        ty: Scalar,
        at: Address,
        [value, expected]: [Register; 2],
        is_used: bool,
    ) -> Register {
        let old = self.builder.temporary();
        self.note_access(ty);
        self.builder.emit(Instruction::Atomic(Atomic { op, ty, to: is_used.then_some(old), at, value, expected }));
        old
    }

    pub(super) fn fence_if(&mut self, is_wanted: bool) {
        if is_wanted {
            self.builder.emit(Instruction::Fence(ALL_MEMORY));
        }
    }

    pub(super) fn fence(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let ([], has_scope) = (form.exactly()?, form.take_scope());
        form.any_of(&["sc", "acq_rel", "acquire", "release"]);
        form.require(has_scope)?;
        self.fence_if(true);
        Ok(Vec::new())
    }

    pub(super) fn atomic(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        use Op::{Add, And, Decrement, Increment, Max, Min, Or, Xor};
        let updates = [
            ("add", Add),
            ("inc", Increment),
            ("dec", Decrement),
            ("min", Min),
            ("max", Max),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
        ];
        let others = [("exch", AtomicOp::Exchange), ("cas", AtomicOp::CompareExchange)];
        let op = form.meaning(&updates).map(AtomicOp::Update).or_else(|| form.meaning(&others));
        let order = form.any_of(&["relaxed", "acquire", "release", "acq_rel"]).unwrap_or("relaxed");
        let (op, space, width, ty) = (op.ok_or_else(|| form.refusal())?, form.space(), form.vector_width(), form.ty()?);
        let flushes = !form.take("noftz") && ty.scalar == Scalar::F32;
        form.take_scope();
        form.require(ty.scalar != Scalar::Bool && (!ty.is_float || op == AtomicOp::Update(Add)))?;
        let (operand, expected, source) = match (without_policy(form)?, op) {
            ([operand, expected, source], AtomicOp::CompareExchange) => (operand, expected, source),
            ([operand, source], _) if op != AtomicOp::CompareExchange => (operand, source, source),
            _ => return Err(form.wrong_count()),
        };
        let (mut at, is_used) = (self.address(operand, space, width * ty.size())?, self.is_result_used(form));
        let (wholes, expected) = (self.read_vector(source, ty, width)?, self.read(&expected.parts()[0], ty)?);
        self.fence_if(matches!(order, "release" | "acq_rel"));
        let mut olds = Vec::new();
        for whole in wholes {
            let mut halves = self.unpack(ty.whole(), ty.scalar, whole);
            for half in &mut halves {
                let old = match ty.is_float {
                    true => self.add_float(ty.scalar, (at, space), *half, flushes, is_used),
                    false => self.access(op, ty.scalar, at, [*half, expected], is_used),
                };
                (*half, at) = (if is_used { old } else { self.literal(0) }, further(at, ty.scalar.size()));
            }
            olds.push(self.pack(ty.scalar, &halves));
        }
        self.fence_if(matches!(order, "acquire" | "acq_rel"));
        Ok(if form.statement.opcode == "red" { Vec::new() } else { olds })
    }

    /// Compilers write `atom` whether or not they need the old value, and one that is needed costs a second run.
    fn is_result_used(&self, form: &Form) -> bool {
        let is_read = |part: &Operand| matches!(part, Operand::Register(register) if self.frame.is_read[*register]);
        form.statement.destination().is_some_and(|destination| destination.parts().iter().any(is_read))
    }

    /// An `f32` is flushed in global memory, but not in shared memory.
    fn add_float(
        &mut self,
        ty: Scalar,
        (at, space): (Address, Option<Space>),
        value: Register,
        flushes: bool,
        is_used: bool,
    ) -> Register {
        let add = |this: &mut Self, flushes| {
            let op = AtomicOp::Update(Op::Ieee(Ieee { flushes, ..Ieee::nearest(Exact::Add) }));
            this.access(op, ty, at, [value; 2], is_used)
        };
        if space.is_some() || !flushes {
            return add(self, flushes && space == Some(Space::Global));
        }
        let (is_shared, to, end) =
            (self.is_in(Space::Shared, at.pointer), self.builder.temporary(), self.builder.label());
        let is_global = self.begin_if(is_shared);
        for (flushes, next) in [(false, is_global), (true, end)] {
            let from = add(self, flushes);
            self.builder.emit(Instruction::Move { to, from });
            self.builder.jump(end);
            self.builder.place(next);
        }
        to
    }
}
