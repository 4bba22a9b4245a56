//! The decorations `NoContraction` and `RelaxedPrecision`.

use super::{Form, Lowering, Step};
use crate::expand::Operation;
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::math::Math;
use kerf_model::Scalar;
use rspirv::spirv::{Decoration, Op as Spv};
use std::rc::Rc;

impl Lowering<'_> {
    fn is_relaxed(&self, step: Step) -> bool {
        self.frame.is_some() && self.outline.annotations.has(step.id, Decoration::RelaxedPrecision)
    }

    pub(super) fn relaxed_operand(&self, step: Step, ty: Scalar, numbers: Rc<[Number]>) -> Rc<[Number]> {
        match ty == Scalar::F32 && self.is_relaxed(step) {
            true => numbers.iter().map(|&number| narrowed(self.math(ty), number)).collect(),
            false => numbers,
        }
    }

    pub(super) fn with_precision(&self, step: Step, form: Form) -> Form {
        let is_relaxed = self.is_relaxed(step);
        let is_settled = self.outline.annotations.has(step.id, Decoration::NoContraction);
        let (Form::Numbers(numbers), true) = (&form, is_relaxed || is_settled) else { return form };
        // Of the relaxed instructions that round more than once, Vulkan bounds none.
        let is_compound = matches!(step.op, Spv::ExtInst | Spv::FDiv | Spv::FRem | Spv::FMod)
            || (Spv::VectorTimesMatrix as u32..=Spv::Dot as u32).contains(&(step.op as u32));
        let finish = |(&number, (_, ty)): (&Number, (u32, Scalar))| {
            let m = self.math(ty);
            match ty {
                Scalar::F32 if is_relaxed && is_compound => m.unary(Op::Loosen, number),
                Scalar::F32 | Scalar::I32 | Scalar::U32 if is_relaxed => narrowed(m, number),
                _ if ty.is_float() && is_settled => m.unary(Op::Settle, number),
                _ => number,
            }
        };
        numbers.iter().zip(self.types.leaves(step.ty)).map(finish).collect()
    }
}

/// A number of 32 bits that a target may keep in 16.
fn narrowed(m: Math, number: Number) -> Number {
    if m.ty.is_float() {
        return m.between(number, m.formula(Operation::QuantizeToF16, &[number]));
    }
    let kept = m.ternary(Op::ExtractBits, number, m.whole(0), m.whole(16));
    m.unspecified_if(m.binary(Op::NotEqual, kept, number), number)
}
