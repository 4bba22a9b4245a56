//! Fetches operands, and checks their types. All that keeps the IR well typed goes through here.

use super::{Form, Item, Lowering, Place};
use crate::spirv::code::Number;
use crate::spirv::fault::{Fault, Result, ensure, invalid, name_of, unsupported, within};
use crate::spirv::math::{Class, Math};
use crate::spirv::outline::Id;
use crate::spirv::types::Ty;
use kerf_model::Scalar;
use kerf_model::limits::Limit;
use kerf_spirv::Operand;
use rspirv::spirv::Op as Spv;
use std::rc::Rc;

const VALUE_NUMBERS: Limit = Limit { most: 1 << 20, unit: "numbers in one value" };

/// An instruction, or the one inside an `OpExtInst` or an `OpSpecConstantOp`.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub op: Spv,
    pub ty: Ty,
    /// 0 if it has no result.
    pub id: Id,
    pub operands: &'a [Operand],
}

impl Step<'_> {
    pub fn operand(&self, at: usize) -> Result<u32> {
        self.operands.get(at).and_then(Operand::word).ok_or_else(|| Fault::Invalid("lacks an operand".into()))
    }

    /// Without its first operands.
    pub fn after(self, count: usize) -> Self {
        Self { operands: self.operands.get(count..).unwrap_or_default(), ..self }
    }
}

/// A scalar or a vector.
pub struct Lanes {
    pub scalar: Scalar,
    pub numbers: Rc<[Number]>,
}

impl Lowering<'_> {
    pub(super) fn math(&self, ty: Scalar) -> Math<'_> {
        Math { code: &self.code, ty }
    }

    pub(super) fn missing(&self, id: Id, wanted: &str) -> Fault {
        match (self.refused.get(&id), self.outline.unknown) {
            (Some(fault), _) => fault.clone(),
            (_, Some(unknown)) if self.outline.position(id).is_none() => Fault::Unsupported(name_of(unknown)),
            _ => Fault::Invalid(format!("uses {}, which is not {wanted}", self.outline.spell(id))),
        }
    }

    pub fn ty(&self, id: Id) -> Result<Ty> {
        self.declared.get(&id).copied().ok_or_else(|| self.missing(id, "a type that is declared before it"))
    }

    pub(super) fn item(&self, id: Id) -> Result<&Item> {
        let item = self.frame.as_ref().and_then(|frame| frame.visible(id)).or_else(|| self.globals.get(&id));
        item.ok_or_else(|| self.missing(id, "a value that is defined on every path to it"))
    }

    pub(super) fn expect_same(&self, id: Id, ty: Ty, wanted: Ty) -> Result<()> {
        let spell = |ty: Ty| self.outline.spell(self.types[ty].id);
        let is_same = self.types.same(ty, wanted);
        ensure!(is_same, "needs the type {}, but {} has {}", spell(wanted), self.outline.spell(id), spell(ty));
        Ok(())
    }

    /// How many numbers a value of this type has. Pays for handling them once.
    pub(super) fn count(&self, ty: Ty) -> Result<usize> {
        let ty = &self.types[ty];
        ensure!(ty.is_sized, "needs a value of the type {}, which has none", self.outline.spell(ty.id));
        within(VALUE_NUMBERS, ty.numbers as u64)?;
        self.effort.spend(ty.numbers as u64)?;
        Ok(ty.numbers)
    }

    /// Any value, flat. A pointer is one number.
    pub(super) fn numbers(&self, id: Id) -> Result<Rc<[Number]>> {
        let item = self.item(id)?;
        let count = self.count(item.ty)?;
        Ok(match &item.form {
            Form::Numbers(numbers) => self.hide_address(id, item.ty, numbers),
            Form::Zero => vec![Number::Known(0); count].into(),
            Form::Pointer(Place::Memory { at, pointee }) => {
                let declared = self.pointee(item.ty);
                if declared.is_some_and(|declared| *pointee != declared && self.types.same(*pointee, declared)) {
                    unsupported!("a variable pointer into a matrix");
                }
                self.code.include(self.anywhere, at.within);
                [Number::In(self.code.pointer(*at))].into()
            }
            Form::Pointer(_) => unsupported!("a variable pointer to an array of descriptors"),
        })
    }

    pub(super) fn typed(&self, id: Id, ty: Ty) -> Result<Rc<[Number]>> {
        self.expect_same(id, self.item(id)?.ty, ty)?;
        self.numbers(id)
    }

    /// The type and number of the components of a scalar or a vector.
    pub(super) fn shape(&self, ty: Ty, class: Class) -> Result<(Scalar, usize)> {
        let Some(scalar) = self.types.component(ty).and_then(|scalar| class.view(scalar)) else {
            let ty = self.outline.spell(self.types[ty].id);
            invalid!("needs {}, alone or in a vector, where it has the type {ty}", class.plural())
        };
        Ok((scalar, self.types[ty].numbers))
    }

    pub(super) fn scalar_result(&self, step: Step, class: Class) -> Result<Scalar> {
        let (scalar, count) = self.shape(step.ty, class)?;
        ensure!(count == 1, "needs a scalar result");
        Ok(scalar)
    }

    pub(super) fn lanes(&self, step: Step, at: usize, class: Class) -> Result<Lanes> {
        let id = step.operand(at)?;
        let (scalar, _) = self.shape(self.item(id)?.ty, class)?;
        Ok(Lanes { scalar, numbers: self.relaxed_operand(step, scalar, self.numbers(id)?) })
    }

    /// An operand with `count` components of any width.
    pub(super) fn counted(&self, step: Step, at: usize, class: Class, count: usize) -> Result<Lanes> {
        let lanes = self.lanes(step, at, class)?;
        let (found, id) = (lanes.numbers.len(), step.operand(at)?);
        ensure!(found == count, "needs {count} components, but {} has {found}", self.outline.spell(id));
        Ok(lanes)
    }

    pub(super) fn shaped(&self, step: Step, at: usize, class: Class, shape: (Scalar, usize)) -> Result<Rc<[Number]>> {
        let Lanes { scalar, numbers } = self.counted(step, at, class, shape.1)?;
        let id = step.operand(at)?;
        ensure!(scalar == shape.0, "needs `{}`, but {} has `{scalar}`", shape.0, self.outline.spell(id));
        Ok(numbers)
    }

    pub(super) fn scalar(&self, step: Step, at: usize, class: Class) -> Result<(Scalar, Number)> {
        self.counted(step, at, class, 1).map(|lanes| (lanes.scalar, lanes.numbers[0]))
    }

    /// An unsigned integer as a `u32`, which is all ones if it does not fit.
    pub(super) fn word(&self, step: Step, at: usize) -> Result<Number> {
        let (scalar, number) = self.scalar(step, at, Class::Unsigned)?;
        Ok(super::convert::saturate(self.math(scalar), number, Scalar::U32))
    }

    pub(super) fn constant(&self, id: Id) -> Result<i128> {
        match (self.types.component(self.item(id)?.ty), &*self.numbers(id)?) {
            (Some(scalar), [Number::Known(bits)]) if Class::Signed.view(scalar).is_some() => Ok(scalar.integer(*bits)),
            _ => invalid!("needs an integer constant, which {} is not", self.outline.spell(id)),
        }
    }

    /// Applies a formula to each component of the first operands, which have the shape given.
    fn zip<const N: usize>(
        &self,
        step: Step,
        class: Class,
        shape: (Scalar, usize),
        formula: impl Fn(Math, [Number; N]) -> Number,
    ) -> Result<Form> {
        let operands: Vec<_> = (0..N).map(|at| self.shaped(step, at, class, shape)).collect::<Result<_>>()?;
        Ok((0..shape.1).map(|lane| formula(self.math(shape.0), std::array::from_fn(|at| operands[at][lane]))).collect())
    }

    /// For an instruction whose operands are like its result.
    pub(super) fn each<const N: usize>(
        &self,
        step: Step,
        class: Class,
        formula: impl Fn(Math, [Number; N]) -> Number,
    ) -> Result<Form> {
        self.zip(step, class, self.shape(step.ty, class)?, formula)
    }

    /// For one whose operands are like each other, and whose result is of another class or width.
    pub(super) fn each_to<const N: usize>(
        &self,
        step: Step,
        [from, to]: [Class; 2],
        formula: impl Fn(Math, [Number; N], Scalar) -> Number,
    ) -> Result<Form> {
        let (result, count) = self.shape(step.ty, to)?;
        let (scalar, _) = self.shape(self.item(step.operand(0)?)?.ty, from)?;
        self.zip(step, from, (scalar, count), |math, operands| formula(math, operands, result))
    }

    /// For one that gives a Boolean for each component.
    pub(super) fn test<const N: usize>(
        &self,
        step: Step,
        class: Class,
        formula: impl Fn(Math, [Number; N]) -> Number,
    ) -> Result<Form> {
        self.each_to(step, [class, Class::Bool], |math, operands, _| formula(math, operands))
    }

    /// For one whose second operand is of integers of any width.
    pub(super) fn each_with_integer(
        &self,
        step: Step,
        [class, second]: [Class; 2],
        formula: impl Fn(Math, Number, Math, Number) -> Number,
    ) -> Result<Form> {
        let shape = self.shape(step.ty, class)?;
        let (a, b) = (self.shaped(step, 0, class, shape)?, self.counted(step, 1, second, shape.1)?);
        Ok(a.iter().zip(&*b.numbers).map(|(&a, &n)| formula(self.math(shape.0), a, self.math(b.scalar), n)).collect())
    }
}
