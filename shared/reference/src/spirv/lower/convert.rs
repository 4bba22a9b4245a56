//! Conversions between numbers.

use super::{Form, Lowering, Step};
use crate::expand::Operation;
use crate::ir::{Op, Rounding};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure};
use crate::spirv::math::Class::{Any, Float, Signed, Unsigned};
use crate::spirv::math::{Math, range};
use kerf_model::Scalar;
use rspirv::spirv::{Decoration, Op as Spv};

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn conversion(&self, step: Step) -> Option<Result<Form>> {
        let classes = match step.op {
            Spv::UConvert => [Unsigned, Unsigned],
            Spv::SConvert => [Signed, Signed],
            Spv::SatConvertSToU => [Signed, Unsigned],
            Spv::SatConvertUToS => [Unsigned, Signed],
            Spv::ConvertFToU => [Float, Unsigned],
            Spv::ConvertFToS => [Float, Signed],
            Spv::ConvertUToF => [Unsigned, Float],
            Spv::ConvertSToF => [Signed, Float],
            Spv::FConvert => [Float, Float],
            Spv::QuantizeToF16 => return Some(self.quantize(step)),
            _ => return None,
        };
        let annotations = &self.outline.annotations;
        let rounding = annotations.get(step.id, Decoration::FPRoundingMode).and_then(rounding_mode);
        let saturates = annotations.has(step.id, Decoration::SaturatedConversion)
            || matches!(step.op, Spv::SatConvertSToU | Spv::SatConvertUToS);
        Some(self.each_to(step, classes, |m, [a], to| match rounding {
            Some(rounding) if to.is_float() => m.unary(Op::ConvertRounding(to, rounding), a),
            _ if to.is_float() => m.convert(a, to),
            _ if m.ty.is_float() => float_to_integer(m, a, to, rounding, saturates),
            _ if saturates => saturate(m, a, to),
            _ => m.convert(a, to),
        }))
    }

    fn quantize(&self, step: Step) -> Result<Form> {
        ensure!(self.shape(step.ty, Float)?.0 == Scalar::F32, "needs floats of 32 bits");
        self.each(step, Float, |m, [a]| {
            // What is too small for a normal `f16` must become a zero.
            let is_tiny = m.by(Op::Less, m.abs(a), 1023.0 / f64::from(1 << 24));
            m.select(is_tiny, m.by(Op::Multiply, a, 0), m.formula(Operation::QuantizeToF16, &[a]))
        })
    }

    pub(super) fn bitcast_numbers(&self, step: Step) -> Result<Form> {
        let ((to, count), from) = (self.shape(step.ty, Any)?, self.lanes(step, 0, Any)?);
        ensure!(to != Scalar::Bool && from.scalar != Scalar::Bool, "cannot take Booleans");
        ensure!(to.size() * count == from.scalar.size() * from.numbers.len(), "changes the number of bits");
        Ok(self.math(from.scalar).expand(Operation::Bitcast, to, &[&from.numbers]).into())
    }
}

pub fn rounding_mode(word: u32) -> Option<Rounding> {
    [Rounding::Nearest, Rounding::TowardZero, Rounding::Up, Rounding::Down].get(word as usize).copied()
}

/// The nearest integer of the type `to`.
pub fn saturate(m: Math, mut a: Number, to: Scalar) -> Number {
    let (own, other) = (range(m.ty), range(to));
    if own.0 < other.0 {
        a = m.binary(Op::Max, a, m.whole(other.0));
    }
    if own.1 > other.1 {
        a = m.binary(Op::Min, a, m.whole(other.1));
    }
    m.convert(a, to)
}

fn float_to_integer(m: Math, a: Number, to: Scalar, rounding: Option<Rounding>, saturates: bool) -> Number {
    // The ends of most integer types are beyond the range of `f16`.
    let (m, a) = if m.ty == Scalar::F16 { (m.of(Scalar::F32), m.convert(a, Scalar::F32)) } else { (m, a) };
    let whole = match rounding {
        Some(Rounding::Nearest) => m.unary(Op::Round, a),
        Some(Rounding::Up) => m.unary(Op::Ceil, a),
        Some(Rounding::Down) => m.unary(Op::Floor, a),
        _ => a,
    };
    let (least, most) = range(to);
    // Where the float cannot tell `least - 1` from `least`, nothing lies between them.
    let is_low = match m.number((least - 1) as f64) {
        below if below == m.number(least as f64) => m.less(whole, below),
        below => m.binary(Op::LessEqual, whole, below),
    };
    let is_high = m.by(Op::GreaterEqual, whole, (most + 1) as f64);
    let (result, n) = (m.convert(whole, to), m.of(to));
    if saturates {
        let bounded = n.select(is_low, n.whole(least), n.select(is_high, n.whole(most), result));
        return n.select(m.is_nan(a), n.whole(0), bounded);
    }
    n.unspecified_if(m.either(m.either(is_low, is_high), m.is_nan(a)), result)
}
