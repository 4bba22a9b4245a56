//! Access chains, and the lengths of runtime arrays.

use super::{Form, Lowering, Place, Step};
use crate::ir::{Address, Home, Index, Instruction, Op, Preset, VariableId};
use crate::spirv::code::{Number, advanced};
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::math::Class;
use crate::spirv::outline::Id;
use crate::spirv::types::{Kind, Sequence, Ty, Type, Types};
use kerf_model::Scalar;
use rspirv::spirv::{Decoration, Op as Spv, StorageClass};

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn chain_operation(&self, step: Step) -> Option<Result<Form>> {
        Some(match step.op {
            Spv::AccessChain | Spv::InBoundsAccessChain => self.chain(step, false, false),
            Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain => self.chain(step, false, true),
            Spv::UntypedAccessChainKHR | Spv::UntypedInBoundsAccessChainKHR => self.chain(step, true, false),
            Spv::UntypedPtrAccessChainKHR | Spv::UntypedInBoundsPtrAccessChainKHR => self.chain(step, true, true),
            Spv::ArrayLength => self.array_length(step, false),
            Spv::UntypedArrayLengthKHR => self.array_length(step, true),
            _ => return None,
        })
    }

    /// The place of the pointer that the operands start with, after its type if it has none, and the rest.
    fn base<'s>(&self, step: Step<'s>, is_untyped: bool) -> Result<(Id, Place, Step<'s>)> {
        let at = usize::from(is_untyped);
        let id = step.operand(at)?;
        let place = match self.place(id)? {
            Place::Memory { at, .. } if is_untyped => Place::Memory { at, pointee: self.ty(step.operand(0)?)? },
            place => place,
        };
        ensure!(place.pointee() != Types::NONE, "needs a pointer that has a type");
        Ok((id, place, step.after(at + 1)))
    }

    /// The distance between the elements among which a pointer of this type moves.
    pub(super) fn element_stride(&self, pointer: Ty, pointee: Ty) -> u32 {
        let declared = self.outline.annotations.get(self.types[pointer].id, Decoration::ArrayStride);
        let is_in_workgroup = matches!(self.types[pointer].kind, Kind::Pointer { class: StorageClass::Workgroup, .. });
        let shared = if is_in_workgroup { self.types.in_class(StorageClass::Workgroup) } else { Vec::new() };
        // Workgroup memory without blocks has no layout of the kernel's choosing: a step is one to the next element.
        if is_in_workgroup && !shared.iter().any(|ty| self.outline.annotations.has(ty.id, Decoration::Block)) {
            let of_array = |ty: &&Type| match ty.kind {
                Kind::Array(array) if array.element == pointee => Some(array.stride),
                _ => None,
            };
            return shared.iter().find_map(of_array).unwrap_or(self.types[pointee].size);
        }
        declared.unwrap_or(self.types[pointee].size)
    }

    fn chain(&self, step: Step, is_untyped: bool, has_element: bool) -> Result<Form> {
        let (id, mut place, mut indices) = self.base(step, is_untyped)?;
        let Kind::Pointer { class, pointee } = self.types[step.ty].kind else { invalid!("needs a pointer type") };
        ensure!(class == self.class(id)?, "changes the storage class");
        if has_element {
            let Place::Memory { at, pointee } = place else { unsupported!("a step among descriptors") };
            let stride = self.element_stride(self.item(id)?.ty, pointee);
            place =
                Place::Memory { at: self.code.offset(at, self.scalar(indices, 0, Class::Signed)?, stride), pointee };
            indices = indices.after(1);
        }
        for at in 0..indices.operands.len() {
            place = self.part_of(place, indices.operand(at)?)?;
        }
        match (pointee, &mut place) {
            (Some(declared), _) if !is_untyped => self.expect_same(step.id, declared, place.pointee())?,
            (None, Place::Memory { pointee, .. }) if is_untyped => *pointee = Types::NONE,
            _ => invalid!("has the wrong kind of pointer type"),
        }
        Ok(Form::Pointer(place))
    }

    fn part_of(&self, place: Place, id: Id) -> Result<Place> {
        let whole = place.pointee();
        self.shape(self.item(id)?.ty, Class::Signed)?;
        let (Some(ty), &[index]) = (self.types.component(self.item(id)?.ty), &*self.numbers(id)?) else {
            invalid!("needs a scalar index, which {} is not", self.outline.spell(id))
        };
        let sequence = self.types.sequence(whole);
        let part = match (sequence, index) {
            (Some(_), Number::Known(bits)) => {
                u64::try_from(ty.integer(bits)).ok().and_then(|at| self.types.part(whole, at).ok())
            }
            (Some(_), _) => None,
            (None, _) => {
                let is_literal = self.outline.definition(id).is_some_and(|it| it.op == Some(Spv::Constant));
                ensure!(is_literal || self.types.part_count(whole).is_none(), "needs an `OpConstant` to pick a member");
                Some(self.types.part(whole, index.known().unwrap_or(0))?)
            }
        };
        let at = match (place, part) {
            (Place::Descriptors { elements, .. }, _) => {
                let pointee = sequence.expect("descriptors are an array").element;
                return Ok(Place::Memory { at: self.descriptor(&elements, ty, index), pointee });
            }
            (Place::Held { numbers, variable, .. }, Some(part)) => {
                let numbers = numbers[part.first_number..][..self.types[part.ty].numbers].into();
                return Ok(Place::Held { numbers, variable, pointee: part.ty });
            }
            // The index is a constant out of bounds, so any memory will do.
            (Place::Held { variable, .. }, None) => self.code.start_of(variable),
            (Place::Memory { at, .. }, _) => at,
        };
        Ok(match (part, sequence) {
            (Some(part), _) => {
                let at = self.code.offset(at, (Scalar::U64, Number::Known(part.offset.into())), 1);
                Place::Memory { at, pointee: part.ty }
            }
            (None, Some(it)) => Place::Memory { at: self.element(at, it, ty, index), pointee: it.element },
            (None, None) => unreachable!("a member has been found or refused"),
        })
    }

    fn element(&self, base: Address, sequence: Sequence, ty: Scalar, index: Number) -> Address {
        // As in C, only the object bounds a pointer.
        if self.outline.is_kernel {
            return self.code.offset(base, (ty, index), sequence.stride);
        }
        let (buffer, stride) = (base.within, sequence.stride);
        let is_from_start =
            self.buffers_behind(buffer) == [buffer] && self.code.start_of(buffer).pointer == base.pointer;
        let length = match sequence.count {
            Some(count) => Number::Known(count.into()),
            None if is_from_start => self.code.preset(Preset::Length { buffer, offset: base.offset, stride }),
            None => Number::Known(crate::limits::TYPE_BYTES.most / u64::from(stride)),
        };
        let (index, length) = (self.code.register(index), self.code.register(length));
        let pointer = self.code.produce(|to| Instruction::Index(Index { to, base, index, ty, stride, length }));
        Address { pointer, offset: 0, ..base }
    }

    fn descriptor(&self, elements: &[VariableId], ty: Scalar, index: Number) -> Address {
        if let Some(&variable) = index.known().and_then(|index| elements.get(usize::try_from(index).ok()?)) {
            return self.code.start_of(variable);
        }
        let index = super::convert::saturate(self.math(ty).unsigned(), index, Scalar::U32);
        let is_outside = self.math(Scalar::U32).by(Op::GreaterEqual, index, elements.len() as u32);
        self.code.forbid(is_outside, "an index past the descriptors that are bound");
        let starts: Vec<_> = elements.iter().map(|&it| Number::In(self.code.start_of(it).pointer)).collect();
        let within = self.code.variable(String::new(), 0, Home::AnyOf(elements.to_vec()));
        Address { pointer: self.code.register(self.pick(Scalar::U64, &starts, index)), offset: 0, within }
    }

    fn array_length(&self, step: Step, is_untyped: bool) -> Result<Form> {
        let (_, place, rest) = self.base(step, is_untyped)?;
        let result = self.scalar_result(step, Class::Unsigned)?;
        let part = self.types.part(place.pointee(), rest.operand(0)?.into())?;
        let (Place::Memory { at, .. }, Kind::Array(Sequence { count: None, stride, .. })) =
            (place, &self.types[part.ty].kind)
        else {
            invalid!("needs a member that is a runtime array")
        };
        let Some(Address { offset, .. }) = advanced(at, part.offset.into()) else { unsupported!("so large an offset") };
        let of = |buffer| self.code.preset(Preset::Length { buffer, offset, stride: *stride });
        let length = self.by_variable(Number::In(at.pointer), &self.buffers_behind(at.within), of);
        Ok(self.math(Scalar::U32).convert(length, result).into())
    }
}
