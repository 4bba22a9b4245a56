//! Pointers as numbers: casts, comparisons and differences.
//!
//! An address differs from one target to the next, so an integer that holds one is open wherever it is
//! used, but for the uses here, which give the same on every target.

use super::{Form, Lowering, Place, Step};
use crate::ir::{Address, Op, Pointer};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::math::Class;
use crate::spirv::outline::Id;
use crate::spirv::types::{Kind, Ty, Types};
use kerf_model::Scalar;
use rspirv::spirv::{Op as Spv, StorageClass};
use std::rc::Rc;

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn address_operation(&mut self, step: Step) -> Option<Result<Form>> {
        Some(match step.op {
            Spv::Bitcast => self.bitcast(step),
            Spv::PtrCastToGeneric | Spv::GenericCastToPtr => self.generic_cast(step),
            Spv::ConvertPtrToU => self.pointer_to_integer(step),
            Spv::ConvertUToPtr => self.integer_to_pointer(step),
            Spv::PtrEqual | Spv::PtrNotEqual | Spv::PtrDiff => self.compare_pointers(step),
            _ if self.addresses.is_empty() => return None,
            _ => return self.address_arithmetic(step),
        })
    }

    pub(super) fn hide_address(&self, id: Id, ty: Ty, numbers: &Rc<[Number]>) -> Rc<[Number]> {
        match self.types.component(ty).filter(|_| self.addresses.contains(&id)) {
            Some(ty) => [self.math(ty).unspecified_if(Number::TRUE, numbers[0])].into(),
            None => numbers.clone(),
        }
    }

    fn is_pointer(&self, ty: Ty) -> bool {
        matches!(self.types[ty].kind, Kind::Pointer { .. })
    }

    fn bitcast(&mut self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        match (self.is_pointer(self.item(id)?.ty), self.is_pointer(step.ty)) {
            (true, true) => self.cast_pointer(step, |from, to| from == to),
            (true, false) | (false, true) if !self.outline.is_kernel => {
                invalid!("takes a logical pointer for a number")
            }
            (true, false) => self.pointer_to_integer(step),
            (false, true) => self.integer_to_pointer(step),
            (false, false) => self.bitcast_numbers(step),
        }
    }

    fn generic_cast(&self, step: Step) -> Result<Form> {
        self.cast_pointer(step, |from, to| {
            StorageClass::Generic == if step.op == Spv::PtrCastToGeneric { to } else { from }
        })
    }

    fn cast_pointer(&self, step: Step, fits: impl Fn(StorageClass, StorageClass) -> bool) -> Result<Form> {
        let id = step.operand(0)?;
        let Kind::Pointer { class, pointee } = self.types[step.ty].kind else { invalid!("needs a pointer type") };
        ensure!(fits(self.class(id)?, class), "cannot turn a pointer into one of the class `{class:?}`");
        Ok(Form::Pointer(Place::Memory { at: self.address(id)?.0, pointee: pointee.unwrap_or(Types::NONE) }))
    }

    fn pointer_to_integer(&mut self, step: Step) -> Result<Form> {
        let (id, (ty, count)) = (step.operand(0)?, self.shape(step.ty, Class::Unsigned)?);
        self.class(id)?;
        if count > 1 {
            unsupported!("an address in a vector");
        }
        let (m, pointer) = (self.math(Scalar::U64), self.numbers(id)?[0]);
        if ty != Scalar::U64 {
            return Ok(m.of(ty).unspecified_if(m.by(Op::NotEqual, pointer, 0), m.convert(pointer, ty)).into());
        }
        self.addresses.insert(step.id);
        Ok(pointer.into())
    }

    fn integer_to_pointer(&self, step: Step) -> Result<Form> {
        ensure!(self.is_pointer(step.ty), "needs a pointer type");
        self.shape(self.item(step.operand(0)?)?.ty, Class::Unsigned)?;
        let Some(number) = self.whole_address(step.operand(0)?) else {
            unsupported!("addresses of other than 64 bits")
        };
        let at = Address { pointer: self.code.register(number), offset: 0, within: self.anywhere };
        Ok(Form::Pointer(Place::Memory { at, pointee: self.pointee(step.ty).unwrap_or(Types::NONE) }))
    }

    /// A scalar integer of 64 bits, not hidden.
    fn whole_address(&self, id: Id) -> Option<Number> {
        let item = self.item(id).ok()?;
        match (&self.types[item.ty].kind, &item.form) {
            (Kind::Scalar(Scalar::U64 | Scalar::I64), Form::Numbers(numbers)) => Some(numbers[0]),
            (Kind::Scalar(Scalar::U64 | Scalar::I64), _) => Some(Number::Known(0)),
            _ => None,
        }
    }

    /// Whether two addresses are of different variables, whose order is the target's to choose.
    fn are_apart(&self, a: Number, b: Number) -> Number {
        let (m, half) = (self.math(Scalar::I64), Pointer::to(0).0 / 2);
        m.unsigned().binary(Op::Greater, m.abs(m.subtract(a, b)), Number::Known(half))
    }

    fn address_arithmetic(&mut self, step: Step) -> Option<Result<Form>> {
        let ids = [step.operand(0).ok()?, step.operand(1).ok()?];
        let (op, result) = match (step.op, ids.map(|id| self.addresses.contains(&id))) {
            (Spv::IAdd, [true, false] | [false, true]) => (Op::Add, Scalar::U64),
            (Spv::ISub, [true, _]) => (Op::Subtract, Scalar::U64),
            (Spv::IEqual, [true, _] | [_, true]) => (Op::Equal, Scalar::Bool),
            (Spv::INotEqual, [true, _] | [_, true]) => (Op::NotEqual, Scalar::Bool),
            (Spv::ULessThan | Spv::SLessThan, [true, true]) => (Op::Less, Scalar::Bool),
            (Spv::ULessThanEqual | Spv::SLessThanEqual, [true, true]) => (Op::LessEqual, Scalar::Bool),
            (Spv::UGreaterThan | Spv::SGreaterThan, [true, true]) => (Op::Greater, Scalar::Bool),
            (Spv::UGreaterThanEqual | Spv::SGreaterThanEqual, [true, true]) => (Op::GreaterEqual, Scalar::Bool),
            _ => return None,
        };
        let (a, b, m) = (self.whole_address(ids[0])?, self.whole_address(ids[1])?, self.math(Scalar::U64));
        self.scalar_result(step, if result == Scalar::Bool { Class::Bool } else { Class::Unsigned })
            .ok()
            .filter(|&it| it == result)?;
        let number = m.binary(op, a, b);
        Some(Ok(match op {
            Op::Equal | Op::NotEqual => number.into(),
            _ if ids.iter().all(|id| self.addresses.contains(id)) => {
                m.of(result).unspecified_if(self.are_apart(a, b), number).into()
            }
            _ => {
                self.addresses.insert(step.id);
                number.into()
            }
        }))
    }

    fn compare_pointers(&self, step: Step) -> Result<Form> {
        let (first, second) = (step.operand(0)?, step.operand(1)?);
        ensure!(self.class(first)? == self.class(second)?, "needs pointers of one storage class");
        let ty = self.item(first)?.ty;
        if self.pointee(ty).is_some() && self.pointee(self.item(second)?.ty).is_some() {
            self.expect_same(second, self.item(second)?.ty, ty)?;
        }
        let (a, b, m) = (self.numbers(first)?[0], self.numbers(second)?[0], self.math(Scalar::I64));
        if step.op != Spv::PtrDiff {
            self.scalar_result(step, Class::Bool)?;
            return Ok(m.binary(if step.op == Spv::PtrEqual { Op::Equal } else { Op::NotEqual }, a, b).into());
        }
        let stride = self.element_stride(ty, self.pointee(ty).unwrap_or(Types::NONE)).max(1);
        let result = self.scalar_result(step, Class::Signed)?;
        let difference = m.convert(m.by(Op::Divide, m.subtract(a, b), stride), result);
        Ok(m.of(result).unspecified_if(self.are_apart(a, b), difference).into())
    }
}
