//! Operations on floats. Each is computed in `f64` by `libm` and rounded to nearest.
//!
//! Only a correctly rounded operation whose result needs no rounding is certain, since a target may
//! round either way. It may also flush subnormals and assume that NaN and infinity never occur.

use super::{Mark, Value, compare, reassociation};
use crate::ir::Op;
use kerf_model::Scalar;

#[derive(Clone, Copy)]
pub struct Format {
    ty: Scalar,
    /// Bits of the significand, the hidden one included.
    pub precision: i32,
    /// Also the largest exponent.
    pub bias: i32,
}

impl Format {
    #[inline(always)]
    pub fn of(ty: Scalar) -> Self {
        match ty {
            Scalar::F16 => Self { ty, precision: 11, bias: 15 },
            Scalar::F32 => Self { ty, precision: 24, bias: 127 },
            _ => Self { ty, precision: 53, bias: 1023 },
        }
    }

    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        if matches!(self.ty, Scalar::F32) { f32::from_bits(bits as u32).into() } else { self.ty.to_f64(bits) }
    }

    /// Hosts differ in the NaNs that they make, so there is only one.
    #[inline(always)]
    pub fn encode(self, number: f64) -> u64 {
        match self.ty {
            Scalar::F32 if number.is_nan() => 0x7fc0_0000,
            Scalar::F32 => (number as f32).to_bits().into(),
            Scalar::F16 if number.is_nan() => 0x7e00,
            Scalar::F16 => self.ty.nearest(self.round_significand(number)),
            _ if number.is_nan() => 0x7ff8 << 48,
            _ => number.to_bits(),
        }
    }

    /// `half` ignores the low word of an `f64`, and so breaks some near ties the wrong way.
    fn round_significand(self, number: f64) -> f64 {
        let last_place = libm::frexp(number).1.max(2 - self.bias) - self.precision;
        libm::scalbn(libm::rint(libm::scalbn(number, -last_place)), last_place)
    }

    #[inline(always)]
    pub fn largest(self) -> f64 {
        power_of_two(self.bias) * (2.0 - power_of_two(1 - self.precision))
    }

    /// Zero or normal: a number that every target takes for what it is.
    #[inline(always)]
    pub fn is_ordinary(self, number: f64) -> bool {
        number == 0.0 || (number.abs() >= power_of_two(1 - self.bias) && number.abs() <= self.largest())
    }

    /// The nearest float, which is doubtful unless it is `number` itself.
    #[inline(always)]
    pub fn round(self, number: f64, mark: Mark) -> Value {
        let bits = self.encode(number);
        Value { bits, mark }.doubted_if(self.decode(bits) != number || !self.is_ordinary(number))
    }
}

/// For exponents of normal `f64`s.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline(always)]
pub fn apply(op: Op, ty: Scalar, a: Value, b: Value, c: Value) -> Value {
    let format = Format::of(ty);
    let x = format.decode(a.bits);
    let y = if matches!(op, Op::Scale) { 0.0 } else { format.decode(b.bits) };
    let mut mark = a.mark.join(b.mark).join(c.mark);
    if !(format.is_ordinary(x) && format.is_ordinary(y)) {
        mark = mark.join(Mark::ROUNDING);
    }
    match op {
        Op::Add | Op::Subtract => {
            let y = if matches!(op, Op::Add) { y } else { -y };
            let sum = x + y;
            let lost = sum - x != y || sum - y != x;
            reassociation::sum(format, format.round(sum, mark).doubted_if(lost), (x, a.mark), (y, b.mark))
        }
        Op::Multiply => {
            let product = x * y;
            // Narrower floats multiply exactly in `f64`.
            let lost = matches!(ty, Scalar::F64)
                && (libm::fma(x, y, -product) != 0.0 || (x != 0.0 && y != 0.0 && product.abs() < 1e-290));
            reassociation::product(format, format.round(product, mark).doubted_if(lost), (x, a.mark), (y, b.mark))
        }
        Op::Negate if mark.is_certain() => Value { bits: format.encode(-x), mark: a.mark },
        _ if op.compares() => Value { bits: compare(op, x, y), mark },
        _ => less_common(op, format, [x, y], b.bits as i32, c.bits, mark),
    }
}

fn less_common(op: Op, format: Format, [x, y]: [f64; 2], exponent: i32, third: u64, mark: Mark) -> Value {
    let rounded = |number| format.round(number, mark);
    // The standard library may return either zero from `min(0.0, -0.0)`.
    let min = |a: f64, b: f64| if b < a || a.is_nan() { b } else { a };
    let max = |a: f64, b: f64| if b > a || a.is_nan() { b } else { a };
    match op {
        Op::Negate => rounded(-x),
        Op::Abs => rounded(x.abs()),
        Op::Sign => rounded(f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))),
        Op::Min => rounded(min(x, y)),
        Op::Max => rounded(max(x, y)),
        Op::Clamp => {
            // With its bounds crossed, a target may give the median instead.
            let high = format.decode(third);
            rounded(min(max(x, y), high)).doubted_if(y > high || !format.is_ordinary(high))
        }
        Op::Floor => rounded(libm::floor(x)),
        Op::Ceil => rounded(libm::ceil(x)),
        Op::Trunc => rounded(libm::trunc(x)),
        Op::Round => rounded(libm::rint(x)),
        Op::Significand => rounded(libm::frexp(x).0),
        Op::Exponent => Value { bits: (libm::frexp(x).1 as u32).into(), mark },
        // Targets may multiply by `2^exponent`, which then has to be a normal number itself.
        Op::Scale => {
            let scaled = libm::scalbn(x, exponent);
            rounded(scaled)
                .doubted_if(exponent <= -format.bias || exponent > format.bias || (scaled == 0.0 && x != 0.0))
        }
        Op::Quantize => {
            let scaled = x * y;
            let nearest = libm::floor(scaled + 0.5);
            let slack = 4.0 * scaled.abs() * power_of_two(-format.precision);
            Value { bits: (nearest as i32 as u32).into(), mark }.doubted_if(0.5 - (scaled - nearest).abs() <= slack)
        }
        _ => rounded(approximate(op, x, y)).doubted_if(true),
    }
}

/// The operations that no language asks to be correctly rounded.
fn approximate(op: Op, x: f64, y: f64) -> f64 {
    match op {
        Op::Loosen => x,
        Op::Divide => x / y,
        Op::Remainder => libm::fmod(x, y),
        Op::Sqrt => libm::sqrt(x),
        Op::InverseSqrt => 1.0 / libm::sqrt(x),
        Op::Exp => libm::exp(x),
        Op::Exp2 => libm::exp2(x),
        Op::Log => libm::log(x),
        Op::Log2 => libm::log2(x),
        Op::Pow => libm::pow(x, y),
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::Tan => libm::tan(x),
        Op::Asin => libm::asin(x),
        Op::Acos => libm::acos(x),
        Op::Atan => libm::atan(x),
        Op::Atan2 => libm::atan2(x, y),
        Op::Sinh => libm::sinh(x),
        Op::Cosh => libm::cosh(x),
        Op::Tanh => libm::tanh(x),
        Op::Asinh => libm::asinh(x),
        Op::Acosh => libm::acosh(x),
        Op::Atanh => libm::atanh(x),
        _ => unreachable!("{op:?} is not an operation on floats"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_is_rounded_once() {
        let tie = 1.0 + power_of_two(-11);
        for (number, bits) in
            [(tie, 0x3c00), (tie + power_of_two(-40), 0x3c01), (65519.9, 0x7bff), (65520.0, 0x7c00), (6e-8, 1)]
        {
            assert_eq!(Format::of(Scalar::F16).encode(number), bits, "{number}");
        }
    }
}
