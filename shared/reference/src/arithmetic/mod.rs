//! The one implementation of every [`Op`], for the machine and for constant folding alike.
//!
//! A value's bits above its type's width are zero, and a `bool` is 0 or 1. A result carries the
//! doubts of the operands that it depends on, and a doubt of its own if a correct target may
//! compute something else from the same operands.

mod convert;
mod float;
mod integer;
mod mark;
mod reassociation;

pub use float::Format;
pub use mark::{Bound, Mark};

use crate::ir::Op;
use kerf_model::Scalar;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value {
    pub bits: u64,
    pub mark: Mark,
}

impl Value {
    pub const fn exact(bits: u64) -> Self {
        Self { bits, mark: Mark::EXACT }
    }

    /// What `OpUndef` gives.
    pub const UNSPECIFIED: Self = Self { bits: 0, mark: Mark::ROUNDING };

    fn doubted_if(self, rounded: bool) -> Self {
        if rounded { Self { mark: self.mark.join(Mark::ROUNDING), ..self } } else { self }
    }
}

/// Always inlined, so that a caller who names `op` and `ty` is left with just that case.
#[inline(always)]
pub fn apply(op: Op, ty: Scalar, a: Value, b: Value, c: Value) -> Value {
    match op {
        Op::Select => {
            let chosen = if c.bits == 0 { a } else { b };
            if c.mark.is_certain() { chosen } else { Value { mark: a.mark.join(b.mark).join(c.mark), ..chosen } }
        }
        Op::UnspecifiedIf | Op::Settle => a,
        Op::Convert(to) => convert::convert(ty, to, a),
        Op::Reinterpret(to) => convert::reinterpret(ty, to, a),
        _ if matches!(ty, Scalar::F16 | Scalar::F32 | Scalar::F64) => float::apply(op, ty, a, b, c),
        _ => integer::apply(op, ty, a, b, c),
    }
}

/// [`apply`] for callers that learn `op` and `ty` only when they run.
#[inline(never)]
pub fn apply_any(op: Op, ty: Scalar, a: Value, b: Value, c: Value) -> Value {
    apply(op, ty, a, b, c)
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
