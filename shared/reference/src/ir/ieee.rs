//! Operations on floats that carry their own rules, as the instructions of a processor do.

use super::{Op, Rounding};
use kerf_model::Scalar;

/// Its result is the one that IEEE 754 asks for, but that a NaN may be any.
///
/// Where it takes or gives a float, a `u16` is a bfloat16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ieee {
    pub function: Exact,
    pub rounding: Rounding,
    /// Whether subnormal operands and results become a zero of their sign. A conversion does so only to an `f32`.
    pub flushes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exact {
    Add,
    Multiply,
    /// A target may fuse a product of this kind into a sum of this kind.
    FusableAdd,
    FusableMultiply,
    MultiplyAdd,
    Divide,
    Sqrt,
    Negate,
    Abs,
    /// Of a number and a NaN, both give the number. The negative zero is the lesser.
    Min,
    Max,
    /// To a whole number of the same type.
    Round,
    ToFloat(Scalar),
    FromInteger(Scalar),
    /// It saturates. A NaN gives zero, or only the highest bit if either type has 64.
    ToInteger(Scalar),
}

impl Ieee {
    pub const fn nearest(function: Exact) -> Self {
        Self { function, rounding: Rounding::Nearest, flushes: false }
    }

    pub fn result(self, operand: Scalar) -> Scalar {
        match self.function {
            Exact::ToFloat(to) | Exact::FromInteger(to) | Exact::ToInteger(to) => to,
            _ => operand,
        }
    }
}

/// An operation under the rules that promise least, whatever the program's own are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loose {
    Add,
    Multiply,
    Convert(Scalar),
    Settle,
}

impl Loose {
    pub fn op(self) -> Op {
        match self {
            Self::Add => Op::Add,
            Self::Multiply => Op::Multiply,
            Self::Convert(to) => Op::Convert(to),
            Self::Settle => Op::Settle,
        }
    }
}
