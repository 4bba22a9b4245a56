//! The one implementation of every [`Op`], for the machine and for constant folding alike.
//!
//! A value's bits are what one correct target computes: above its type's width they are zero, and a
//! `bool` is 0 or 1. Its [`Mark`] says what any other correct target may compute in their place.

mod convert;
mod elementary;
mod float;
mod format;
mod ieee;
mod integer;
mod interval;
mod mark;
mod range;
mod real;
mod softfloat;

pub use convert::reinterpret;
pub use float::Floats;
pub use format::Format;
pub use integer::compute as compute_integer;
pub use mark::Mark;
pub use range::{between as integer_between, integer_bounds};
pub use real::exact_single;
pub use softfloat::compute as compute_ieee;

use crate::ir::{FloatRules, Op};
use kerf_model::{Doubt, Scalar};
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Value {
    pub bits: u64,
    pub mark: Mark,
}

// No mark holds a NaN.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits.hash(state);
    }
}

impl Value {
    /// What `OpUndef` gives.
    pub const UNSPECIFIED: Self = Self::open(0, Doubt::Unspecified);

    pub const fn exact(bits: u64) -> Self {
        Self { bits, mark: Mark::Exact }
    }

    pub const fn open(bits: u64, why: Doubt) -> Self {
        Self { bits, mark: Mark::Open(why) }
    }

    /// The value where it also depends on something that has this mark.
    #[inline(always)]
    pub fn depending_on(self, other: Mark) -> Self {
        if other.is_certain() { self } else { Self { mark: self.mark.join(other), ..self } }
    }

    /// The value as it lies in memory that others can see, where it can no longer be fused or reordered.
    #[inline(always)]
    pub fn settled(self, rules: &FloatRules) -> Self {
        match self.mark {
            Mark::Terms(_) => Self::exact(self.bits),
            Mark::Bounded(real) => Floats::new(real.ty, rules).settle(self),
            _ => self,
        }
    }
}

pub fn apply(rules: &FloatRules, op: Op, ty: Scalar, a: Value, b: Value, c: Value) -> Value {
    match op {
        Op::Select => select(rules, ty, a, b, c),
        Op::UnspecifiedIf if c.bits == 0 => a.depending_on(c.mark),
        Op::UnspecifiedIf => a.depending_on(c.mark).depending_on(Mark::Open(Doubt::Unspecified)),
        Op::Ieee(ieee) => ieee::apply(rules, ieee, ty, [a, b, c]),
        Op::Loose(loose) => apply_any(loose.op(), ty, a, b, c),
        _ if !ty.is_float() && [a, b, c].iter().any(|value| matches!(value.mark, Mark::Bounded(_))) => {
            let [a, b, c] = [a, b, c].map(|value| convert::as_bits(rules, value));
            apply(rules, op, ty, a, b, c)
        }
        Op::Convert(to) => convert::convert(rules, ty, to, a),
        Op::ConvertRounding(to, rounding) => convert::convert(&rules.rounding(to, rounding), ty, to, a),
        Op::Reinterpret(to) => reinterpret(rules, ty, to, a),
        _ if ty.is_float() => Floats::new(ty, rules).apply(op, a, b, c),
        _ => integer::apply(op, ty, a, b, c),
    }
}

/// [`apply`] under the rules that promise least, for folding.
pub fn apply_any(op: Op, ty: Scalar, a: Value, b: Value, c: Value) -> Value {
    apply(&FloatRules::default(), op, ty, a, b, c)
}

fn select(rules: &FloatRules, ty: Scalar, a: Value, b: Value, condition: Value) -> Value {
    let (chosen, other) = if condition.bits == 0 { (a, b) } else { (b, a) };
    match condition.mark {
        Mark::Exact => chosen,
        Mark::Poison(_) => chosen.depending_on(condition.mark),
        _ if chosen.bits == other.bits && chosen.mark.is_certain() && other.mark.is_certain() => chosen,
        // This run does not use the other value, so an undefined read behind it is only a doubt.
        _ if matches!(other.mark, Mark::Poison(_)) => chosen.depending_on(condition.mark),
        Mark::Open(Doubt::Rounding) if ty.is_float() => Floats::new(ty, rules).either(chosen, other),
        _ if ty.is_float() || ty == Scalar::Bool => chosen.depending_on(other.mark).depending_on(condition.mark),
        _ => range::either(ty, chosen, other, condition.mark),
    }
}

#[inline(always)]
fn compare<T: PartialOrd>(op: Op, a: T, b: T) -> u64 {
    u64::from(match op {
        Op::Equal => a == b,
        Op::NotEqual => a != b,
        Op::Less => a < b,
        Op::LessEqual => a <= b,
        Op::Greater => a > b,
        _ => a >= b,
    })
}

/// Whether a comparison comes out the same for all numbers between the bounds.
fn is_decided<T: PartialOrd + Copy>(op: Op, (a_low, a_high): (T, T), (b_low, b_high): (T, T)) -> bool {
    match op {
        Op::Equal | Op::NotEqual => a_high < b_low || b_high < a_low || (a_low == b_high && a_high == b_low),
        _ => compare(op, a_low, b_high) == compare(op, a_high, b_low),
    }
}
