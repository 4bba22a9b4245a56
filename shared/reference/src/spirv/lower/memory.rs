//! Loads, stores and copies.

use super::{Form, Lowering, NOTHING, Place, Step};
use crate::ir::{Address, Instruction};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported, within};
use crate::spirv::math::Class;
use crate::spirv::outline::Id;
use crate::spirv::types::{Kind, Ty, Types};
use kerf_model::Scalar;
use rspirv::spirv::{Op as Spv, StorageClass};

/// A copy of more is one instruction. A smaller one goes through registers, which is quicker.
const MOST_MOVED_NUMBERS: usize = 64;

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn memory_operation(&self, step: Step) -> Option<Result<Form>> {
        Some(match step.op {
            Spv::Load => self.load_instruction(step),
            Spv::Store => self.store_instruction(step),
            Spv::CopyMemory => self.copy_memory(step),
            Spv::CopyMemorySized => self.copy_sized(step),
            Spv::LifetimeStart | Spv::LifetimeStop | Spv::UntypedPrefetchKHR => {
                step.operand(0).and_then(|id| self.class(id)).map(|_| NOTHING)
            }
            Spv::AssumeTrueKHR => self.scalar(step, 0, Class::Bool).map(|(ty, holds)| {
                self.code.forbid(self.math(ty).untrue(holds), "a false `OpAssumeTrueKHR`");
                NOTHING
            }),
            _ => return None,
        })
    }

    pub(super) fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let Kind::Pointer { pointee, .. } = self.types[ty].kind { pointee } else { None }
    }

    pub(super) fn class(&self, id: Id) -> Result<StorageClass> {
        match self.types[self.item(id)?.ty].kind {
            Kind::Pointer { class, .. } => Ok(class),
            _ => invalid!("needs a pointer, which {} is not", self.outline.spell(id)),
        }
    }

    /// Where a pointer or an image leads.
    pub(super) fn target(&self, id: Id) -> Result<Place> {
        let item = self.item(id)?;
        if let Form::Pointer(place) = &item.form {
            return Ok(place.clone());
        }
        let at = Address { pointer: self.code.register(self.numbers(id)?[0]), offset: 0, within: self.anywhere };
        Ok(Place::Memory { at, pointee: self.pointee(item.ty).unwrap_or(Types::NONE) })
    }

    pub(super) fn place(&self, id: Id) -> Result<Place> {
        self.class(id)?;
        self.target(id)
    }

    pub(super) fn address(&self, id: Id) -> Result<(Address, Ty)> {
        match self.place(id)? {
            Place::Memory { at, pointee } => Ok((at, pointee)),
            _ => unsupported!("a variable pointer to an array of descriptors"),
        }
    }

    /// The place of a pointer that may be written through.
    pub(super) fn writable(&self, id: Id) -> Result<Place> {
        let (class, place) = (self.class(id)?, self.place(id)?);
        let is_fixed =
            matches!(class, StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant)
                || matches!(&place, Place::Memory { at, .. } if self.resources.read_only.contains(&at.within));
        ensure!(!is_fixed, "writes through {}, whose memory is read-only", self.outline.spell(id));
        Ok(place)
    }

    /// The type, with its layout, as which a value of the type `ty` lies in a place.
    fn layout(&self, place: &Place, id: Id, ty: Ty) -> Result<Ty> {
        if place.pointee() == Types::NONE {
            return Ok(ty);
        }
        self.expect_same(id, ty, place.pointee())?;
        Ok(place.pointee())
    }

    fn load(&self, place: &Place, ty: Ty) -> Result<Vec<Number>> {
        self.count(ty)?;
        Ok(match place {
            Place::Memory { at, .. } => {
                let load = |(offset, ty)| self.code.load(ty, Address { offset: at.offset + offset, ..*at });
                self.types.leaves(ty).into_iter().map(load).collect()
            }
            Place::Held { numbers, variable, .. } => {
                let recall = |from| self.code.produce(|to| Instruction::Recall { to, from, variable: *variable });
                numbers.iter().map(|&number| Number::In(recall(self.code.register(number)))).collect()
            }
            Place::Descriptors { .. } => unsupported!("an array of descriptors as a value"),
        })
    }

    pub(super) fn store(&self, place: &Place, ty: Ty, numbers: &[Number]) -> Result<()> {
        match place {
            Place::Memory { at, .. } => {
                for ((offset, ty), &number) in self.types.leaves(ty).into_iter().zip(numbers) {
                    self.code.store(ty, Address { offset: at.offset + offset, ..*at }, number);
                }
            }
            Place::Held { numbers: own, .. } => {
                let registers: Vec<_> = own.iter().map(|&number| self.code.register(number)).collect();
                if !matches!((&registers[..], numbers), (&[to], &[Number::In(from)]) if self.code.redirect(to, from)) {
                    self.code.assign(&registers, numbers);
                }
            }
            Place::Descriptors { .. } => unsupported!("an array of descriptors as a value"),
        }
        Ok(())
    }

    fn load_instruction(&self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        let (class, place) = (self.class(id)?, self.place(id)?);
        let ty = self.layout(&place, step.id, step.ty)?;
        Ok(match (class, &place, &self.types[ty].kind) {
            (StorageClass::Input, Place::Held { numbers, .. }, _) => Form::Numbers(numbers.clone()),
            (StorageClass::UniformConstant, Place::Memory { .. }, Kind::Image(_)) => Form::Pointer(place),
            _ => self.load(&place, ty)?.into(),
        })
    }

    fn store_instruction(&self, step: Step) -> Result<Form> {
        let (pointer, id) = (step.operand(0)?, step.operand(1)?);
        let place = self.writable(pointer)?;
        let (ty, mut numbers) = (self.layout(&place, id, self.item(id)?.ty)?, self.numbers(id)?.to_vec());
        if let (Place::Memory { at, .. }, StorageClass::CrossWorkgroup) = (&place, self.class(pointer)?) {
            // The host will see these bytes, and addresses differ from one target to the next.
            for (number, _) in numbers.iter_mut().zip(self.types.pointers(ty)).filter(|pair| pair.1) {
                *number = self.math(Scalar::U64).unspecified_if(Number::TRUE, *number);
            }
            // OpenCL may store a vector of three as one of four.
            if let Some(scalar) = self.types.component(ty).filter(|_| numbers.len() == 3) {
                let padding = Address { offset: at.offset + 3 * scalar.size() as u32, ..*at };
                self.code.store(scalar, padding, Number::Unspecified);
            }
        }
        self.store(&place, ty, &numbers)?;
        Ok(NOTHING)
    }

    /// The second result of an extended instruction, which has the shape given.
    pub(super) fn store_beside(&self, step: Step, at: usize, shape: (Scalar, usize), numbers: &[Number]) -> Result<()> {
        let place = self.writable(step.operand(at)?)?;
        if place.pointee() == Types::NONE {
            unsupported!("an untyped pointer for a second result");
        }
        let (scalar, count) =
            self.shape(place.pointee(), if shape.0.is_float() { Class::Float } else { Class::Signed })?;
        ensure!(count == shape.1 && (scalar == shape.0 || !scalar.is_float()), "needs a pointer to another type");
        let numbers: Vec<_> = numbers.iter().map(|&number| self.math(shape.0).convert(number, scalar)).collect();
        self.store(&place, place.pointee(), &numbers)
    }

    pub(super) fn copy_bytes(&self, to: Address, from: Address, bytes: u32) {
        if bytes > 0 {
            self.code.emit(Instruction::Copy { to, from, bytes });
        }
    }

    fn copy_memory(&self, step: Step) -> Result<Form> {
        let (target, source) = (self.writable(step.operand(0)?)?, self.place(step.operand(1)?)?);
        let from = if source.pointee() == Types::NONE { target.pointee() } else { source.pointee() };
        let to = self.layout(&target, step.operand(1)?, from)?;
        let ty = &self.types[to];
        match (&target, &source) {
            (Place::Memory { at: target, .. }, Place::Memory { at: source, .. })
                if to == from && ty.is_sized && ty.filled == ty.size && ty.numbers > MOST_MOVED_NUMBERS =>
            {
                self.copy_bytes(*target, *source, ty.size)
            }
            _ => self.store(&target, to, &self.load(&source, from)?)?,
        }
        Ok(NOTHING)
    }

    fn copy_sized(&self, step: Step) -> Result<Form> {
        self.writable(step.operand(0)?)?;
        let ((to, _), (from, _)) = (self.address(step.operand(0)?)?, self.address(step.operand(1)?)?);
        match self.scalar(step, 2, Class::Unsigned)? {
            (_, Number::Known(bytes)) => {
                within(crate::limits::TYPE_BYTES, bytes)?;
                self.copy_bytes(to, from, bytes as u32);
            }
            (ty, bytes) => self.code.repeat(self.math(ty).convert(bytes, Scalar::U64), |index| {
                let [to, from] = [to, from].map(|base| self.code.offset(base, (Scalar::U64, index), 1));
                self.copy_bytes(to, from, 1);
            }),
        }
        Ok(NOTHING)
    }
}
