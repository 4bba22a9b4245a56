//! OpenCL's functions of a whole workgroup, written out with barriers and memory of their own.

use super::subgroups::{folding, scan};
use super::{Form, Lowering, NOTHING, Step};
use crate::ir::{Address, Home, Instruction, Memories, Op, Preset, Scan, Scope};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure};
use crate::spirv::math::Class::{Any, Bool, Unsigned};
use crate::spirv::math::{Math, range};
use crate::spirv::types::Kind;
use kerf_model::Scalar;
use rspirv::spirv::{Op as Spv, StorageClass};

impl Lowering<'_> {
    /// `None` for any other instruction, and for these at the scope of a subgroup.
    pub(super) fn workgroup_operation(&self, whole: Step) -> Option<Result<Form>> {
        let is_uniform = (Spv::GroupAsyncCopy as u32..=Spv::GroupSMax as u32).contains(&(whole.op as u32))
            || (Spv::GroupIMulKHR as u32..=Spv::GroupLogicalXorKHR as u32).contains(&(whole.op as u32));
        if !is_uniform || self.execution_scope(whole).ok()? != Scope::Workgroup {
            return None;
        }
        let step = whole.after(1);
        let vote = |op| self.each(step, Bool, |m, [a]| self.fold_workgroup(m, op, Scan::All, a));
        Some(match step.op {
            Spv::GroupAsyncCopy => self.copy_together(step),
            Spv::GroupWaitEvents => {
                self.code.emit(Instruction::Barrier(Scope::Workgroup, Memories { workgroup: true, buffers: true }));
                Ok(NOTHING)
            }
            Spv::GroupAll => vote(Op::And),
            Spv::GroupAny => vote(Op::Or),
            Spv::GroupBroadcast => self.broadcast(step),
            op => {
                let (class, op) = folding(op)?;
                scan(step)
                    .and_then(|scan| self.each(step.after(1), class, |m, [a]| self.fold_workgroup(m, op, scan, a)))
            }
        })
    }

    fn local_index(&self) -> Number {
        self.math(Scalar::U32).convert(self.code.preset(Preset::LocalIndex), Scalar::U64)
    }

    /// Lets `read` fetch each invocation's `value` by its `u64` index.
    fn sharing(&self, ty: Scalar, value: Number, read: impl FnOnce(&dyn Fn(Number) -> Number) -> Number) -> Number {
        let size = (self.invocations() as usize).saturating_mul(ty.size());
        let all =
            self.code.start_of(self.code.variable("the workgroup".into(), size, Home::Workgroup { zeroed: true }));
        let slot = |index| self.code.offset(all, (Scalar::U64, index), ty.size() as u32);
        let barrier =
            || self.code.emit(Instruction::Barrier(Scope::Workgroup, Memories { workgroup: true, buffers: false }));
        self.code.store(ty, slot(self.local_index()), value);
        barrier();
        let result = read(&|index| self.code.load(ty, slot(index)));
        barrier();
        result
    }

    fn fold_workgroup(&self, m: Math, op: Op, scan: Scan, value: Number) -> Number {
        let count = match scan {
            Scan::All => Number::Known(self.invocations().into()),
            Scan::Inclusive => m.of(Scalar::U64).by(Op::Add, self.local_index(), 1),
            Scan::Exclusive => self.local_index(),
        };
        self.sharing(m.ty, value, |fetch| {
            let fold = |term: &dyn Fn(Number) -> Number| {
                let total = self.code.copy(self.code.register(identity(m, op)));
                self.code.repeat(count, |at| self.code.assign(&[total], &[m.binary(op, Number::In(total), term(at))]));
                Number::In(total)
            };
            let total = fold(fetch);
            if !m.ty.is_float() || !matches!(op, Op::Add | Op::Multiply) {
                return total;
            }
            // The order is the target's, and each invocation adds one rounding.
            let share = f64::from(self.invocations()) * m.epsilon();
            m.give_or_take(total, m.by(Op::Multiply, fold(&|at| m.abs(fetch(at))), share))
        })
    }

    fn broadcast(&self, step: Step) -> Result<Form> {
        let (id, m) = (self.lanes(step, 1, Unsigned)?, self.math(Scalar::U64));
        ensure!(id.numbers.len() <= 3, "needs an id of at most three components");
        let axes = id.numbers.iter().zip(self.workgroup_size).rev();
        let index = axes.fold(m.whole(0), |index, (&place, size)| {
            m.add(m.by(Op::Multiply, index, size), m.of(id.scalar).convert(place, m.ty))
        });
        self.each(step, Any, |m, [a]| self.sharing(m.ty, a, |fetch| fetch(index)))
    }

    /// The invocations take turns at the elements. A read before the wait is then a race, as it should be.
    fn copy_together(&self, step: Step) -> Result<Form> {
        ensure!(self.types[step.ty].kind == Kind::Event, "needs an event as its result");
        let (target, source, m) = (step.operand(0)?, step.operand(1)?, self.math(Scalar::U64));
        self.writable(target)?;
        let ((to, element), (from, other)) = (self.address(target)?, self.address(source)?);
        self.expect_same(source, other, element)?;
        let wide = |at| self.scalar(step, at, Unsigned).map(|(ty, number)| m.of(ty).convert(number, m.ty));
        let (count, stride, bytes) = (wide(2)?, wide(3)?, self.types[element].size);
        let is_gather = self.class(target)? == StorageClass::Workgroup;
        let (own, everyone) = (self.local_index(), self.invocations());
        let turns = m.by(Op::Divide, m.subtract(m.by(Op::Add, count, everyone.saturating_sub(1)), own), everyone);
        self.code.repeat(turns, |turn| {
            let near = m.add(m.by(Op::Multiply, turn, everyone), own);
            let far = m.multiply(near, stride);
            let at = |base: Address, is_near| self.code.offset(base, (m.ty, if is_near { near } else { far }), bytes);
            self.copy_bytes(at(to, is_gather), at(from, !is_gather), bytes);
        });
        Ok(Form::Zero)
    }
}

fn identity(m: Math, op: Op) -> Number {
    match op {
        Op::Multiply => m.number(1),
        Op::Min if m.ty.is_float() => m.number(f64::INFINITY),
        Op::Max if m.ty.is_float() => m.number(f64::NEG_INFINITY),
        Op::Min => m.whole(range(m.ty).1),
        Op::Max => m.whole(range(m.ty).0),
        Op::And if m.ty == Scalar::Bool => Number::TRUE,
        Op::And => m.whole(-1),
        _ => Number::Known(0),
    }
}
