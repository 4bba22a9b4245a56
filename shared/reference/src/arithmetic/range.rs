//! The bounds of integers that are not exact. They tell that `slots[1 + ticket]` is never `slots[0]`,
//! and which values `u32(sin(x) * 1e9)` may have.

use super::integer::{compute, shape};
use super::{Mark, Value, is_decided};
use crate::ir::Op;
use kerf_model::{Doubt, Scalar};

/// The least and the greatest.
pub type Ends = (i128, i128);

fn whole(ty: Scalar) -> Ends {
    let (width, signed) = shape(ty);
    if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

/// As numbers of that type. `None` if it may be any, or the range wraps.
pub fn integer_bounds(ty: Scalar, value: Value) -> Option<Ends> {
    match value.mark {
        Mark::Exact | Mark::Terms(_) => Some((ty.integer(value.bits), ty.integer(value.bits))),
        Mark::Range { ty: own, low, high, .. } if own.size() == ty.size() => {
            Some((ty.integer(low), ty.integer(high))).filter(|(low, high)| low <= high)
        }
        _ => None,
    }
}

pub fn bounds_or_whole(ty: Scalar, value: Value) -> Ends {
    integer_bounds(ty, value).unwrap_or_else(|| whole(ty))
}

/// An integer that is one of these numbers, wrapped to its type.
pub fn between(ty: Scalar, bits: u64, (low, high): Ends, why: Doubt) -> Value {
    let (least, most) = whole(ty);
    match high.checked_sub(low) {
        Some(0) => Value::exact(low as u64 & ty.mask()),
        Some(span) if span < most - least => {
            Value { bits, mark: Mark::Range { ty, low: low as u64 & ty.mask(), high: high as u64 & ty.mask(), why } }
        }
        _ => Value::open(bits, why),
    }
}

pub fn either(ty: Scalar, chosen: Value, other: Value, condition: Mark) -> Value {
    let (a, b) = (bounds_or_whole(ty, chosen), bounds_or_whole(ty, other));
    match chosen.mark.join(other.mark).join(condition) {
        Mark::Open(why) => between(ty, chosen.bits, (a.0.min(b.0), a.1.max(b.1)), why),
        mark => Value { mark, ..chosen },
    }
}

fn corners(a: Ends, b: Ends, function: impl Fn(i128, i128) -> Option<i128>) -> Option<Ends> {
    let all = [function(a.0, b.0)?, function(a.0, b.1)?, function(a.1, b.0)?, function(a.1, b.1)?];
    Some((all.into_iter().min()?, all.into_iter().max()?))
}

/// The result of an operation on integers that are not all exact.
#[inline(never)]
pub fn uncertain(op: Op, ty: Scalar, bits: u64, [a, b, c]: [Value; 3]) -> Value {
    let width = shape(ty).0;
    let is_known_as = |bits| [a, b].iter().any(|value| value.mark.is_certain() && value.bits == bits);
    match op {
        // Kernels mask off what they read out of bounds in this way.
        Op::And | Op::Multiply if is_known_as(0) => return Value::exact(bits),
        Op::Or if is_known_as(u64::MAX >> (64 - width)) => return Value::exact(bits),
        _ => {}
    }
    let mark = a.mark.join(b.mark).join(c.mark);
    let (Mark::Open(why), true) = (mark, ty != Scalar::Bool) else { return Value { bits, mark } };
    let [x, y, z] = [a, b, c].map(|value| bounds_or_whole(ty, value));
    if op.compares() {
        return Value { bits, mark: if is_decided(op, x, y) { Mark::Exact } else { mark } };
    }
    let below_next_power = |most: i128| (1 << (128 - most.leading_zeros())) - 1;
    let (is_natural, is_count) = (x.0 >= 0 && y.0 >= 0, y.0 >= 0 && y.1 < width.into());
    let ends = match op {
        Op::Add => Some((x.0 + y.0, x.1 + y.1)),
        Op::Subtract => Some((x.0 - y.1, x.1 - y.0)),
        Op::Negate => Some((-x.1, -x.0)),
        Op::Multiply => corners(x, y, i128::checked_mul),
        Op::Divide if y.0 > 0 => corners(x, y, i128::checked_div),
        Op::Remainder if is_natural && y.0 == y.1 && y.0 > 0 && x.0 / y.0 == x.1 / y.0 => Some((x.0 % y.0, x.1 % y.0)),
        Op::Remainder if is_natural => Some((0, x.1.min((y.1 - 1).max(0)))),
        Op::ShiftLeft if is_count => corners(x, y, |a, b| a.checked_mul(1 << b)),
        Op::ShiftRight if is_count => corners(x, y, |a, b| Some(a >> b)),
        Op::Abs => Some((x.0.max(-x.1).max(0), x.1.max(-x.0))),
        Op::Min => Some((x.0.min(y.0), x.1.min(y.1))),
        Op::Max => Some((x.0.max(y.0), x.1.max(y.1))),
        Op::Clamp => Some((x.0.max(y.0).min(z.0), x.1.max(y.1).min(z.1))),
        // A mask of low bits keeps a range that does not carry out of them.
        Op::And if y.0 == y.1 && y.0 > 0 && y.0 == below_next_power(y.0) && x.0 & !y.0 == x.1 & !y.0 => {
            Some((x.0 & y.0, x.1 & y.0))
        }
        Op::And => [x, y].iter().filter(|ends| ends.0 >= 0).map(|ends| (0, ends.1)).min(),
        Op::Or if is_natural => Some((x.0.max(y.0), (x.1 + y.1).min(below_next_power(x.1 | y.1)))),
        Op::Xor if is_natural => Some((0, below_next_power(x.1 | y.1))),
        // Within one variable, both move every pointer by the same amount.
        Op::ShortenPointer | Op::WidenPointer => {
            let [low, high] = [x.0, x.1].map(|end| i128::from(compute(op, ty, end as u64, 0, 0)));
            (high - low == x.1 - x.0).then_some((low, high))
        }
        _ => None,
    };
    ends.map_or(Value { bits, mark }, |ends| between(ty, bits, ends, why))
}

#[cfg(test)]
mod tests {
    use super::super::integer::apply;
    use super::*;

    #[test]
    fn a_range_holds_the_result_for_all_operands_in_range() {
        use Op::*;
        let ranges = [(0, 0), (3, 3), (15, 15), (2, 6), (17, 21), (120, 130), (250, 259), (200, 200), (0, 255)];
        let ops = [
            Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, Abs, Negate, Min, Max, And, Or, Xor,
            Less, Equal,
        ];
        for (ty, op) in [Scalar::U8, Scalar::I8].into_iter().flat_map(|ty| ops.map(|op| (ty, op))) {
            for (x, y) in ranges.into_iter().flat_map(|x| ranges.map(|y| (x, y))) {
                let [a, b] = [x, y].map(|ends: Ends| between(ty, ends.0 as u64, ends, Doubt::Rounding));
                let result = apply(op, ty, a, b, a);
                for (i, j) in (x.0..=x.1).flat_map(|i| (y.0..=y.1).map(move |j| (i as u64 & 255, j as u64 & 255))) {
                    let actual = compute(op, ty, i, j, i);
                    let is_allowed = match result.mark {
                        Mark::Range { low, high, .. } => actual.wrapping_sub(low) & 255 <= high.wrapping_sub(low) & 255,
                        mark => !mark.is_certain() || actual == result.bits,
                    };
                    assert!(is_allowed, "{op:?} {ty} of {i} in {x:?} and {j} in {y:?} is outside {result:?}");
                }
            }
        }
    }
}
