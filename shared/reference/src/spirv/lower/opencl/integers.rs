//! The integer functions.

use super::Cl;
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::Result;
use crate::spirv::lower::glsl::clamped;
use crate::spirv::lower::integer::{saturating, saturating_multiply_add};
use crate::spirv::lower::{Form, Lowering, Step};
use crate::spirv::math::Class::{Signed, Unsigned};
use crate::spirv::math::Math;

impl Lowering<'_> {
    pub(super) fn opencl_integer(&self, op: Cl, step: Step) -> Option<Result<Form>> {
        let class = if format!("{op:?}").starts_with("s_") { Signed } else { Unsigned };
        let unary = |op| self.each(step, class, |m, [a]| m.unary(op, a));
        let binary = |op| self.each(step, class, |m, [a, b]| m.binary(op, a, b));
        let two = |formula: fn(Math, Number, Number) -> Number| self.each(step, class, |m, [a, b]| formula(m, a, b));
        let three = |formula: fn(Math, [Number; 3]) -> Number| self.each(step, class, formula);
        Some(match op {
            Cl::s_abs | Cl::u_abs => unary(Op::Abs),
            Cl::clz => unary(Op::LeadingZeros),
            Cl::ctz => unary(Op::TrailingZeros),
            Cl::popcount => unary(Op::CountOnes),
            Cl::s_max | Cl::u_max => binary(Op::Max),
            Cl::s_min | Cl::u_min => binary(Op::Min),
            Cl::s_mul_hi | Cl::u_mul_hi => binary(Op::MultiplyHigh),
            Cl::s_abs_diff | Cl::u_abs_diff => {
                two(|m, a, b| m.subtract(m.binary(Op::Max, a, b), m.binary(Op::Min, a, b)))
            }
            Cl::s_add_sat | Cl::u_add_sat => two(|m, a, b| saturating(m, Op::Add, a, b)),
            Cl::s_sub_sat | Cl::u_sub_sat => two(|m, a, b| saturating(m, Op::Subtract, a, b)),
            Cl::s_hadd | Cl::u_hadd => two(|m, a, b| m.add(m.binary(Op::And, a, b), half_of_differing(m, a, b))),
            Cl::s_rhadd | Cl::u_rhadd => two(|m, a, b| m.subtract(m.binary(Op::Or, a, b), half_of_differing(m, a, b))),
            Cl::s_mul24 | Cl::u_mul24 => two(product_of_24_bits),
            Cl::rotate => two(|m, a, by| {
                m.binary(
                    Op::Or,
                    m.binary(Op::ShiftLeft, a, by),
                    m.binary(Op::ShiftRight, a, m.subtract(m.whole(0), by)),
                )
            }),
            Cl::s_clamp | Cl::u_clamp => three(|m, [x, low, high]| clamped(m, x, low, high)),
            Cl::s_mad_hi | Cl::u_mad_hi => three(|m, [a, b, c]| m.add(m.binary(Op::MultiplyHigh, a, b), c)),
            Cl::s_mad_sat | Cl::u_mad_sat => three(|m, [a, b, c]| saturating_multiply_add(m, a, b, c)),
            Cl::s_mad24 | Cl::u_mad24 => three(|m, [a, b, c]| m.add(product_of_24_bits(m, a, b), c)),
            Cl::s_upsample | Cl::u_upsample => self.each_to(step, [Unsigned; 2], |m, [high, low], to| {
                m.of(to).binary(Op::Or, m.of(to).by(Op::ShiftLeft, m.convert(high, to), m.width()), m.convert(low, to))
            }),
            _ => return None,
        })
    }
}

fn half_of_differing(m: Math, a: Number, b: Number) -> Number {
    m.by(Op::ShiftRight, m.binary(Op::Xor, a, b), 1)
}

fn product_of_24_bits(m: Math, a: Number, b: Number) -> Number {
    let is_wider = |number| m.binary(Op::NotEqual, m.ternary(Op::ExtractBits, number, m.whole(0), m.whole(24)), number);
    m.unspecified_if(m.either(is_wider(a), is_wider(b)), m.multiply(a, b))
}
