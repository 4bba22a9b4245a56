//! From one scalar type to another.

use super::integer::shape;
use super::{Format, Mark, Value};
use kerf_model::Scalar;

pub fn convert(from: Scalar, to: Scalar, value: Value) -> Value {
    let mark = value.mark.join(Mark::EXACT);
    if !from.is_float() {
        let number = from.integer(value.bits);
        return match to {
            Scalar::Bool => Value { bits: (number != 0).into(), mark },
            _ if to.is_float() => integer_to_float(number, to, mark),
            _ => Value {
                bits: number as u64 & to.mask(),
                mark: if to.size() >= 4 && from.size() >= 4 { value.mark } else { mark },
            },
        };
    }
    let format = Format::of(from);
    let number = format.decode(value.bits);
    match to {
        Scalar::Bool => Value { bits: (number != 0.0).into(), mark }.doubted_if(!format.is_ordinary(number)),
        _ if to.is_float() => Format::of(to).round(number, mark).doubted_if(!format.is_ordinary(number)),
        _ => Value { bits: float_to_integer(number, format, to), mark }.doubted_if(!number.is_finite()),
    }
}

fn integer_to_float(number: i128, to: Scalar, mark: Mark) -> Value {
    if let Ok(small) = i32::try_from(number) {
        return Format::of(to).round(small.into(), mark);
    }
    // Going through `f64` would round twice.
    let nearest = if to == Scalar::F32 { f64::from(number as f32) } else { number as f64 };
    Format::of(to).round(nearest, mark).doubted_if(nearest as i128 != number)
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

/// Targets may flush a subnormal here, and need not keep the sign of a zero, which an integer would show.
pub fn reinterpret(from: Scalar, to: Scalar, value: Value) -> Value {
    let result = Value { bits: value.bits & to.mask(), mark: value.mark.join(Mark::EXACT) };
    let is_odd = |ty: Scalar, bits| ty.is_float() && !Format::of(ty).is_ordinary(ty.to_f64(bits));
    let shows_sign = from.is_float() && !to.is_float() && from.to_f64(value.bits) == 0.0;
    result.doubted_if(shows_sign || is_odd(from, value.bits) || is_odd(to, result.bits))
}
