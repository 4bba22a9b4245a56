//! Atomics, barriers and fences.

use super::{Form, Lowering, NOTHING, Step};
use crate::ir::{Atomic, AtomicOp, Instruction, Memories, Op, Scope};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::math::Class::{self, Any, Bool, Float, Signed, Unsigned};
use crate::spirv::types::Types;
use kerf_model::Scalar;
use rspirv::spirv::{self, MemorySemantics, Op as Spv};

const RELEASES: MemorySemantics =
    MemorySemantics::RELEASE.union(MemorySemantics::ACQUIRE_RELEASE).union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: MemorySemantics = RELEASES.difference(MemorySemantics::RELEASE).union(MemorySemantics::ACQUIRE);

fn memories(semantics: MemorySemantics) -> Memories {
    let buffers =
        MemorySemantics::UNIFORM_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY;
    Memories {
        workgroup: semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
        buffers: semantics.intersects(buffers),
    }
}

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn synchronization(&self, step: Step) -> Option<Result<Form>> {
        let (class, op) = match step.op {
            Spv::ControlBarrier => return Some(self.barrier(step)),
            Spv::MemoryBarrier => return Some(self.memory_barrier(step)),
            Spv::AtomicLoad => (Any, AtomicOp::Load),
            Spv::AtomicStore | Spv::AtomicExchange => (Any, AtomicOp::Exchange),
            Spv::AtomicFlagTestAndSet | Spv::AtomicFlagClear => (Unsigned, AtomicOp::Exchange),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => (Unsigned, AtomicOp::CompareExchange),
            Spv::AtomicIAdd | Spv::AtomicIIncrement => (Unsigned, AtomicOp::Update(Op::Add)),
            Spv::AtomicISub | Spv::AtomicIDecrement => (Unsigned, AtomicOp::Update(Op::Subtract)),
            Spv::AtomicSMin => (Signed, AtomicOp::Update(Op::Min)),
            Spv::AtomicUMin => (Unsigned, AtomicOp::Update(Op::Min)),
            Spv::AtomicSMax => (Signed, AtomicOp::Update(Op::Max)),
            Spv::AtomicUMax => (Unsigned, AtomicOp::Update(Op::Max)),
            Spv::AtomicAnd => (Unsigned, AtomicOp::Update(Op::And)),
            Spv::AtomicOr => (Unsigned, AtomicOp::Update(Op::Or)),
            Spv::AtomicXor => (Unsigned, AtomicOp::Update(Op::Xor)),
            Spv::AtomicFAddEXT => (Float, AtomicOp::Update(Op::Add)),
            Spv::AtomicFMinEXT => (Float, AtomicOp::Update(Op::Min)),
            Spv::AtomicFMaxEXT => (Float, AtomicOp::Update(Op::Max)),
            _ => return None,
        };
        Some(self.atomic(step, class, op))
    }

    /// A scope or a set of semantics. Only OpenCL may compute one.
    fn setting(&self, step: Step, at: usize) -> Result<Option<u32>> {
        let known = self.shaped(step, at, Unsigned, (Scalar::U32, 1))?[0].known();
        ensure!(known.is_some() || self.outline.is_kernel, "needs constants as its scopes and semantics");
        Ok(known.map(|bits| bits as u32))
    }

    pub(super) fn execution_scope(&self, step: Step) -> Result<Scope> {
        match self.setting(step, 0)?.map(spirv::Scope::from_u32) {
            Some(Some(spirv::Scope::Workgroup)) => Ok(Scope::Workgroup),
            Some(Some(spirv::Scope::Subgroup)) => Ok(Scope::Subgroup),
            Some(_) => invalid!("needs the scope `Workgroup` or `Subgroup`"),
            None => unsupported!("a scope that is computed"),
        }
    }

    /// A memory scope, and the semantics after it. What is computed counts as the strongest.
    fn ordering(&self, step: Step, at: usize) -> Result<(spirv::Scope, MemorySemantics)> {
        let Some(scope) = spirv::Scope::from_u32(self.setting(step, at)?.unwrap_or(0)) else {
            invalid!("has a memory scope that SPIR-V lacks")
        };
        let semantics = self.setting(step, at + 1)?.map(MemorySemantics::from_bits_truncate);
        let orders = semantics.map_or(0, |it| (it & (RELEASES | ACQUIRES)).bits().count_ones());
        ensure!(orders <= 1, "has more than one memory order");
        Ok((scope, semantics.unwrap_or(MemorySemantics::all())))
    }

    fn barrier(&self, step: Step) -> Result<Form> {
        let (scope, (reach, semantics)) = (self.execution_scope(step)?, self.ordering(step, 1)?);
        let is_too_near =
            reach == spirv::Scope::Invocation || reach == spirv::Scope::Subgroup && scope == Scope::Workgroup;
        let mut ordered = if is_too_near { Memories::default() } else { memories(semantics) };
        // GLSL's `barrier()` orders shared memory, and its compilers long wrote it without semantics.
        ordered.workgroup |= self.outline.memory_model == spirv::MemoryModel::GLSL450 as u32;
        self.code.emit(Instruction::Barrier(scope, ordered));
        Ok(NOTHING)
    }

    fn memory_barrier(&self, step: Step) -> Result<Form> {
        self.code.emit(Instruction::Fence(memories(self.ordering(step, 0)?.1)));
        Ok(NOTHING)
    }

    fn atomic(&self, step: Step, class: Class, op: AtomicOp) -> Result<Form> {
        let id = step.operand(0)?;
        let ((at, pointee), (_, semantics)) = (self.address(id)?, self.ordering(step, 1)?);
        if op != AtomicOp::Load {
            self.writable(id)?;
        }
        let is_flag = matches!(step.op, Spv::AtomicFlagTestAndSet | Spv::AtomicFlagClear);
        let data = match step.op {
            Spv::AtomicStore => self.item(step.operand(3)?)?.ty,
            _ if is_flag => pointee,
            _ => step.ty,
        };
        if pointee != Types::NONE {
            self.expect_same(id, pointee, data)?;
        }
        let (ty, count) = self.shape(data, class)?;
        ensure!(ty != Scalar::Bool, "cannot take Booleans");
        if count > 1 || ty.size() < 4 {
            unsupported!("atomics on vectors or on fewer than 32 bits");
        }
        let operand = |at| self.typed(step.operand(at)?, data).map(|numbers| numbers[0]);
        let [value, expected] = match step.op {
            Spv::AtomicLoad | Spv::AtomicFlagClear => [Number::Known(0); 2],
            Spv::AtomicIIncrement | Spv::AtomicIDecrement | Spv::AtomicFlagTestAndSet => [Number::Known(1); 2],
            _ if op == AtomicOp::CompareExchange => [operand(4)?, operand(5)?],
            _ => [operand(3)?; 2],
        }
        .map(|number| self.code.register(number));
        let fence =
            |orders| semantics.intersects(orders).then(|| self.code.emit(Instruction::Fence(memories(semantics))));
        fence(RELEASES);
        let to = self.is_used(step.id).then(|| self.code.temporary());
        self.code.emit(Instruction::Atomic(Atomic { op, ty, to, at, value, expected }));
        fence(ACQUIRES);
        Ok(match to.map(Number::In) {
            Some(old) if is_flag => {
                self.scalar_result(step, Bool).map(|_| self.math(ty).by(Op::NotEqual, old, 0))?.into()
            }
            old => old.map_or(NOTHING, Form::from),
        })
    }
}
