//! The bits of an [`Ieee`] operation.
//!
//! What the host cannot round is computed in 113 bits and rounded to odd, after which one more rounding
//! gives what a single one would.

use super::Format;
use super::integer::shape;
use crate::ir::{Exact, Ieee, Rounding};
use kerf_model::Scalar;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use std::cmp::Ordering;

const BFLOAT: Scalar = Scalar::U16;

pub fn decode(ty: Scalar, bits: u64) -> f64 {
    if ty == BFLOAT { f32::from_bits((bits as u32) << 16).into() } else { Format::of(ty).decode(bits) }
}

fn sign_bit(ty: Scalar) -> u64 {
    ty.mask() / 2 + 1
}

/// The one that NVIDIA's processors make.
pub fn nan(ty: Scalar) -> u64 {
    if ty == Scalar::F64 { 0xfff8 << 48 } else { ty.mask() / 2 }
}

fn flushed(ty: Scalar, bits: u64) -> u64 {
    let least_normal = Format::of(if ty == BFLOAT { Scalar::F32 } else { ty }).least_normal();
    if decode(ty, bits).abs() < least_normal { bits & sign_bit(ty) } else { bits }
}

fn wide(number: f64) -> Quad {
    Double::from_bits(number.to_bits().into()).convert(&mut false).value
}

fn mode(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Either | Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
    }
}

fn narrow(number: Quad, ty: Scalar, rounding: Rounding) -> u64 {
    fn to<F: Float>(number: Quad, round: Round) -> u64
    where
        Quad: FloatConvert<F>,
    {
        number.convert_r(round, &mut false).value.to_bits() as u64
    }
    match ty {
        Scalar::F16 => to::<Half>(number, mode(rounding)),
        Scalar::F32 => to::<Single>(number, mode(rounding)),
        Scalar::F64 => to::<Double>(number, mode(rounding)),
        _ => to::<BFloat>(number, mode(rounding)),
    }
}

fn encode(number: f64, ty: Scalar, rounding: Rounding) -> u64 {
    match (ty, rounding) {
        (BFLOAT, _) | (_, Rounding::TowardZero | Rounding::Up | Rounding::Down) => narrow(wide(number), ty, rounding),
        _ => Format::of(ty).encode(number),
    }
}

fn to_odd(rounding: Rounding, operation: impl Fn(Round) -> StatusAnd<Quad>) -> Quad {
    match operation(Round::TowardZero) {
        StatusAnd { status, value } if status.contains(Status::INEXACT) => Quad::from_bits(value.to_bits() | 1),
        // The sign of a sum that cancels depends on the rounding.
        StatusAnd { value, .. } if value.is_zero() => operation(mode(rounding)).value,
        StatusAnd { value, .. } => value,
    }
}

/// The square of the host's root is exact in 113 bits, and tells on which side the true root lies.
fn square_root(x: f64) -> Quad {
    let root = wide(libm::sqrt(x));
    match (root * root).value.partial_cmp(&wide(x)) {
        Some(Ordering::Less) => root.next_up().value,
        Some(Ordering::Greater) => root.next_down().value,
        _ => root,
    }
}

fn whole(x: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::Either | Rounding::Nearest => libm::rint(x),
        Rounding::TowardZero => libm::trunc(x),
        Rounding::Up => libm::ceil(x),
        Rounding::Down => libm::floor(x),
    }
}

fn to_integer(x: f64, from: Scalar, to: Scalar) -> u64 {
    if x.is_nan() {
        return if from.size() == 8 || to.size() == 8 { sign_bit(to) } else { 0 };
    }
    let (width, signed) = shape(to);
    let least = if signed { -1i128 << (width - 1) } else { 0 };
    (x as i128).clamp(least, least + (1 << width) - 1) as u64 & to.mask()
}

fn rounded(function: Exact, rounding: Rounding, ty: Scalar, to: Scalar, [x, y, z]: [f64; 3]) -> u64 {
    // For all but a fused sum, an `f64` has the digits for a narrower result to be rounded twice.
    let is_hosts = rounding == Rounding::Nearest;
    let number = match function {
        Exact::Add | Exact::FusableAdd if is_hosts => x + y,
        Exact::Multiply | Exact::FusableMultiply if is_hosts => x * y,
        Exact::Divide if is_hosts => x / y,
        Exact::Sqrt if is_hosts => libm::sqrt(x),
        Exact::MultiplyAdd if is_hosts && ty == Scalar::F32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        Exact::MultiplyAdd if is_hosts && ty == Scalar::F64 => libm::fma(x, y, z),
        Exact::Negate => -x,
        Exact::Abs => x.abs(),
        Exact::Min | Exact::Max if x.is_nan() => y,
        Exact::Min | Exact::Max if y.is_nan() || x.total_cmp(&y).is_lt() == (function == Exact::Min) => x,
        Exact::Min | Exact::Max => y,
        Exact::Round => return encode(whole(x, rounding), to, Rounding::Nearest),
        Exact::ToFloat(_) => x,
        _ => {
            let [a, b, c] = [x, y, z].map(wide);
            let precise = match function {
                Exact::Add | Exact::FusableAdd => to_odd(rounding, |round| a.add_r(b, round)),
                Exact::Multiply | Exact::FusableMultiply => to_odd(rounding, |round| a.mul_r(b, round)),
                Exact::Divide => to_odd(rounding, |round| a.div_r(b, round)),
                Exact::MultiplyAdd => to_odd(rounding, |round| a.mul_add_r(b, c, round)),
                _ => square_root(x),
            };
            return narrow(precise, to, rounding);
        }
    };
    encode(number, to, rounding)
}

pub fn compute(op: Ieee, ty: Scalar, operands: [u64; 3]) -> u64 {
    let (Ieee { function, rounding, flushes }, to) = (op, op.result(ty));
    if let Exact::FromInteger(_) = function {
        return match ty.integer(operands[0]) {
            small if small.abs() >> 53 == 0 => encode(small as i64 as f64, to, rounding),
            large => narrow(Quad::from_i128(large).value, to, rounding),
        };
    }
    let flush = |of: Scalar, bits| if flushes && (ty == to || of == Scalar::F32) { flushed(of, bits) } else { bits };
    let numbers = operands.map(|bits| decode(ty, flush(ty, bits)));
    if let Exact::ToInteger(_) = function {
        return to_integer(whole(numbers[0], rounding), ty, to);
    }
    let bits = rounded(function, rounding, ty, to, numbers);
    if decode(to, bits).is_nan() { nan(to) } else { flush(to, bits) }
}
