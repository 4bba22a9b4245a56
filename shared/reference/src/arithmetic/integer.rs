//! Operations on integers of any width, and on `bool` as an integer of one bit.

use super::{Value, compare, range};
use crate::ir::{Op, Pointer};
use kerf_model::Scalar;

pub fn apply(op: Op, ty: Scalar, a: Value, b: Value, c: Value) -> Value {
    let bits = compute(op, ty, a.bits, b.bits, c.bits);
    let is_certain = a.mark.is_certain() & b.mark.is_certain() & c.mark.is_certain();
    if is_certain { Value::exact(bits) } else { range::uncertain(op, ty, bits, [a, b, c]) }
}

/// The width in bits, and whether the highest is a sign.
#[inline(always)]
pub fn shape(ty: Scalar) -> (u32, bool) {
    match ty {
        Scalar::Bool => (1, false),
        Scalar::U8 => (8, false),
        Scalar::I8 => (8, true),
        Scalar::U16 | Scalar::F16 => (16, false),
        Scalar::I16 => (16, true),
        Scalar::U32 | Scalar::F32 => (32, false),
        Scalar::I32 => (32, true),
        Scalar::U64 | Scalar::F64 => (64, false),
        Scalar::I64 => (64, true),
    }
}

/// Always inlined, so that a caller who names `op` and `ty` is left with just that case.
#[inline(always)]
pub fn compute(op: Op, ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    let (width, signed) = shape(ty);
    let unused = 64 - width;
    let extend = |bits: u64| (bits << unused) as i64 >> unused;
    // Flipping the sign bit makes unsigned order agree with signed order.
    let rank = |bits: u64| bits ^ u64::from(signed) << (width - 1);
    let min = |a, b| if rank(b) < rank(a) { b } else { a };
    let max = |a, b| if rank(b) > rank(a) { b } else { a };
    let count = b as u32 & (width - 1);
    let result = match op {
        Op::Add => a.wrapping_add(b),
        Op::Subtract => a.wrapping_sub(b),
        Op::Multiply => a.wrapping_mul(b),
        Op::MultiplyHigh if signed => ((i128::from(extend(a)) * i128::from(extend(b))) >> width) as u64,
        Op::MultiplyHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::Divide if b == 0 => a,
        Op::Divide if signed => extend(a).wrapping_div(extend(b)) as u64,
        Op::Divide if width <= 32 => (a as u32 / b as u32).into(),
        Op::Divide => a / b,
        Op::Remainder if b == 0 => 0,
        Op::Remainder if signed => extend(a).wrapping_rem(extend(b)) as u64,
        Op::Remainder if width <= 32 => (a as u32 % b as u32).into(),
        Op::Remainder => a % b,
        Op::Negate => a.wrapping_neg(),
        Op::Abs if signed => extend(a).unsigned_abs(),
        Op::Abs => a,
        Op::Sign if signed => extend(a).signum() as u64,
        Op::Sign => a.min(1),
        Op::Min => min(a, b),
        Op::Max => max(a, b),
        Op::Clamp => min(max(a, b), c),
        Op::Not => !a,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ShiftLeft => a << count,
        Op::ShiftRight if signed => (extend(a) >> count) as u64,
        Op::ShiftRight => a >> count,
        Op::CountOnes => a.count_ones().into(),
        Op::LeadingZeros => (a.leading_zeros() - unused).into(),
        Op::TrailingZeros => a.trailing_zeros().min(width).into(),
        Op::FirstLeadingBit => {
            let digits = if signed && extend(a) < 0 { !extend(a) as u64 } else { a };
            digits.checked_ilog2().map_or(u64::MAX, u64::from)
        }
        Op::FirstTrailingBit if a == 0 => u64::MAX,
        Op::FirstTrailingBit => a.trailing_zeros().into(),
        Op::ReverseBits => a.reverse_bits() >> unused,
        Op::ExtractBits => extract_bits(a, b, c, width.into(), signed),
        Op::Increment if a >= b => 0,
        Op::Increment => a + 1,
        Op::Decrement if a == 0 || a > b => b,
        Op::Decrement => a - 1,
        Op::ShortenPointer => Pointer(a).shortened(),
        Op::WidenPointer => Pointer::widened(a).0,
        _ if op.compares() => compare(op, rank(a), rank(b)),
        _ => unreachable!("{op:?} is not an operation on integers"),
    };
    result & u64::MAX >> unused
}

fn extract_bits(bits: u64, offset: u64, count: u64, width: u64, signed: bool) -> u64 {
    let offset = offset.min(width);
    let count = count.min(width - offset);
    if count == 0 {
        return 0;
    }
    let at_top = bits << (64 - offset - count);
    if signed { (at_top as i64 >> (64 - count)) as u64 } else { at_top >> (64 - count) }
}
