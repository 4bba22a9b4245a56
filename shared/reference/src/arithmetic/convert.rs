//! From one scalar type to another.

use super::float::{Bounds, Floats, NOT_FINITE};
use super::integer::shape;
use super::interval::Interval;
use super::range::{between, bounds_or_whole, integer_bounds};
use super::{Format, Mark, Value};
use crate::ir::{FloatRules, Op, Rounding};
use kerf_model::{Doubt, Scalar};

pub fn convert(rules: &FloatRules, from: Scalar, to: Scalar, value: Value) -> Value {
    if !from.is_float() {
        return from_integer(rules, from, to, value);
    }
    let floats = Floats::new(from, rules);
    let (number, bounds) = (floats.format.decode(value.bits), floats.bounds(value));
    match to {
        Scalar::Bool => super::apply(rules, Op::NotEqual, from, value, Value::exact(0), value),
        _ if from == to => value,
        _ if to.is_float() && floats.is_special([value; 3], [number; 3]) => Value::exact(Format::of(to).encode(number)),
        _ if to.is_float() => Floats::new(to, rules).rounded(number, bounds),
        _ => {
            let integer = |number| float_to_integer(number, floats.format, to);
            match bounds {
                Ok(Interval { low, high }) => {
                    between(to, integer(number), (to.integer(integer(low)), to.integer(integer(high))), Doubt::Rounding)
                }
                Err(mark) => Value { bits: integer(number), mark },
            }
        }
    }
}

fn from_integer(rules: &FloatRules, from: Scalar, to: Scalar, value: Value) -> Value {
    let (number, mark) = (from.integer(value.bits), value.mark.join(Mark::Exact));
    let ends = bounds_or_whole(from, value);
    if to.is_float() {
        let has_bounds = from == Scalar::Bool || integer_bounds(from, value).is_some();
        // Bounds on floats are about rounding alone.
        let bounds = match mark {
            Mark::Exact | Mark::Open(Doubt::Rounding) if has_bounds => Ok(enclose(ends.0).hull(enclose(ends.1))),
            _ => Err(mark),
        };
        // Going through `f64` would round twice.
        let nearest =
            if to == Scalar::F32 && number.abs() >> 53 != 0 { f64::from(number as f32) } else { number as f64 };
        return Floats::new(to, rules).rounded(nearest, bounds);
    }
    let bits = if to == Scalar::Bool { (number != 0).into() } else { number as u64 & to.mask() };
    match mark {
        Mark::Open(_) if to == Scalar::Bool && (ends.0 > 0 || ends.1 < 0) => Value::exact(bits),
        Mark::Open(why) if to != Scalar::Bool => between(to, bits, ends, why),
        _ => Value { bits, mark },
    }
}

fn enclose(number: i128) -> Interval {
    if number.abs() >> 53 == 0 {
        return Interval::point(number as i64 as f64);
    }
    let nearest = number as f64;
    match (nearest as i128).cmp(&number) {
        std::cmp::Ordering::Less => Interval { low: nearest, high: nearest.next_up() },
        std::cmp::Ordering::Equal => Interval::point(nearest),
        std::cmp::Ordering::Greater => Interval { low: nearest.next_down(), high: nearest },
    }
}

/// Saturates at the largest number that both types hold.
fn float_to_integer(number: f64, format: Format, to: Scalar) -> u64 {
    let (width, signed) = shape(to);
    let digits = width - u32::from(signed);
    let dropped = digits.saturating_sub(format.precision as u32);
    let most = u64::MAX >> (64 - digits) >> dropped << dropped;
    if signed {
        (number as i64).clamp(i64::MIN >> (64 - width), most as i64) as u64 & to.mask()
    } else {
        (number as u64).min(most)
    }
}

pub fn reinterpret(rules: &FloatRules, from: Scalar, to: Scalar, value: Value) -> Value {
    let word =
        |ty: Scalar| if ty.is_float() { Scalar::unsigned_of_bits(8 * ty.size() as u64).unwrap_or(ty) } else { ty };
    let raw = if from.is_float() { bits_of_float(Floats::new(from, rules), word(from), value) } else { value };
    // High bits are added as zeros.
    let unsigned = Scalar::unsigned_of_bits(8 * from.size() as u64).unwrap_or(from);
    let resized = match raw.mark {
        _ if to.size() == from.size() && !matches!(raw.mark, Mark::Terms(_) | Mark::Bounded(_)) => raw,
        _ => from_integer(rules, unsigned, word(to), raw),
    };
    if to.is_float() { float_of_bits(Floats::new(to, rules), word(to), resized) } else { resized }
}

/// For a float that is used as an integer with no cast, as PTX allows. Its bits may yet find their way into a
/// fused sum, so they bound the float before its last rounding.
pub fn as_bits(rules: &FloatRules, value: Value) -> Value {
    let Mark::Bounded(real) = value.mark else { return value };
    let word = Scalar::unsigned_of_bits(8 * real.ty.size() as u64).unwrap_or(real.ty);
    bits_of_float(Floats::new(real.ty, &rules.rounding(real.ty, Rounding::Either)), word, value)
}

/// Targets may flush a subnormal here, and need not keep the sign of a zero, which an integer would show.
fn bits_of_float(floats: Floats, word: Scalar, value: Value) -> Value {
    let is_kept = floats.width.keeps_specials && value.mark.is_certain();
    match floats.bounds(value) {
        Err(_) if is_kept && floats.format.decode(value.bits).is_infinite() => Value::exact(value.bits),
        Err(mark) => Value { mark, ..value },
        Ok(bounds) if is_kept && bounds.is_point() => Value::exact(value.bits),
        Ok(bounds) if bounds.contains(0.0) => Value::open(value.bits, Doubt::Rounding),
        Ok(Interval { low, high }) => {
            let [a, b] = [low, high].map(|number| i128::from(floats.format.encode(number)));
            between(word, value.bits, (a.min(b), a.max(b)), Doubt::Rounding)
        }
    }
}

fn float_of_bits(floats: Floats, word: Scalar, value: Value) -> Value {
    let number = floats.format.decode(value.bits);
    if value.mark.is_certain() && floats.width.keeps_specials && !number.is_finite() {
        return Value::exact(value.bits);
    }
    Value { bits: value.bits, ..floats.result(number, floats_with_bits(floats.format, word, value)) }
}

pub(super) fn floats_with_bits(format: Format, word: Scalar, value: Value) -> Bounds {
    let mark = value.mark.join(Mark::Exact);
    match (integer_bounds(word, value), mark) {
        (Some((low, high)), Mark::Exact | Mark::Open(Doubt::Rounding)) => {
            let (a, b) = (format.decode(low as u64), format.decode(high as u64));
            let is_finite = a.is_finite() && b.is_finite() && a.is_sign_negative() == b.is_sign_negative();
            if is_finite { Ok(Interval::between(a, b)) } else { Err(NOT_FINITE) }
        }
        _ => Err(mark),
    }
}
