//! Operations on scalars. Each has a result for all operands; a reader whose language leaves some
//! undefined must add that itself.

use super::{Ieee, Loose, Rounding};
use kerf_model::Scalar;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    /// An integer divided by zero is itself.
    Divide,
    /// Has the sign of the dividend. An integer modulo zero is zero.
    Remainder,
    Negate,
    Abs,
    Sign,
    Min,
    Max,
    /// `min(max(a, b), c)`
    Clamp,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// `if c { b } else { a }`
    Select,
    /// Keeps the number as far as the type can. Integers wrap; floats saturate and round towards zero.
    Convert(Scalar),
    /// A conversion to a float that must round this way.
    ConvertRounding(Scalar, Rounding),
    /// `a`, but if `c` holds the language leaves the value to the target.
    UnspecifiedIf,
    /// Keeps the bits, dropping or adding high ones.
    Reinterpret(Scalar),

    /// The upper half of the product in twice the width.
    MultiplyHigh,
    Not,
    And,
    Or,
    Xor,
    /// Counts are taken modulo the width.
    ShiftLeft,
    ShiftRight,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// The highest bit that differs from the sign, or all ones.
    FirstLeadingBit,
    FirstTrailingBit,
    ReverseBits,
    /// `c` bits from bit `b` on, both cut down to fit the width.
    ExtractBits,
    /// One up or down, in the ring from zero to `b`.
    Increment,
    Decrement,
    /// From a pointer to its [32 bits](super::Pointer::shortened), and back. Both are held in a `u64`.
    ShortenPointer,
    WidenPointer,

    Ieee(Ieee),
    Loose(Loose),
    /// `a * a`, which is known not to be negative.
    Square,
    IsNan,
    IsInfinite,
    /// `a`, rounded here and now: neither fused with what uses it nor reordered.
    Settle,
    /// `a * b + c`, rounded once.
    FusedMultiplyAdd,
    /// C's `fmod`, which is exact. [`Op::Remainder`] may be computed through a division.
    ExactRemainder,
    /// C's `remainder`, likewise.
    NearestRemainder,
    Floor,
    Ceil,
    Trunc,
    /// Ties go to even.
    Round,
    /// The two results of C's `frexp`. The exponent is an `i32`.
    Significand,
    Exponent,
    /// `a * 2^b`, for an `i32` `b`.
    Scale,
    /// The `i32` nearest to `a * b`.
    Quantize,
    /// Either of the two `i32`s nearest to `a * b`.
    QuantizeLoosely,
    /// `a`, for a result whose accuracy the language leaves open.
    Loosen,
    Sqrt,
    InverseSqrt,
    Exp,
    Exp2,
    Log,
    Log2,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    // Only OpenCL has the rest.
    Cbrt,
    Erf,
    Erfc,
    Exp10,
    Expm1,
    Log10,
    Log1p,
    Hypot,
    Gamma,
    LogGamma,
    /// `sin(pi * a)`, and so on.
    SinPi,
    CosPi,
    TanPi,
    /// `a`, give or take this many ULP.
    Widen(u16),
}

impl Op {
    pub const fn compares(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual | Self::Less | Self::LessEqual | Self::Greater | Self::GreaterEqual)
    }

    /// Stands for this operation on these bits. One that only moves or writes down a value has none.
    #[inline]
    pub fn digest(self, ty: Scalar, operands: [u64; 3]) -> Option<u64> {
        match self {
            Self::Reinterpret(_) | Self::Select | Self::UnspecifiedIf | Self::Settle | Self::Negate => return None,
            Self::ShortenPointer | Self::WidenPointer => return None,
            Self::Convert(to) if !to.is_float() && !ty.is_float() && to.size() == ty.size() => return None,
            _ => {}
        }
        let mut hasher = rustc_hash::FxHasher::default();
        (std::mem::discriminant(&if self == Self::Square { Self::Multiply } else { self }), ty).hash(&mut hasher);
        if let Self::Ieee(ieee) = self {
            ieee.function.hash(&mut hasher);
        }
        operands.into_iter().for_each(|bits| hasher.write_u64(bits));
        // A table looks at the low bits, and this hasher's high ones are better.
        Some(hasher.finish().rotate_left(26))
    }

    /// The type of the result, given that of the first operand.
    pub fn result(self, operand: Scalar) -> Scalar {
        match self {
            Self::Convert(to) | Self::ConvertRounding(to, _) | Self::Reinterpret(to) => to,
            Self::Ieee(ieee) => ieee.result(operand),
            Self::Loose(loose) => loose.op().result(operand),
            Self::IsNan | Self::IsInfinite => Scalar::Bool,
            Self::Exponent | Self::Quantize | Self::QuantizeLoosely => Scalar::I32,
            _ if self.compares() => Scalar::Bool,
            _ => operand,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Load,
    Exchange,
    /// Never fails spuriously.
    CompareExchange,
    /// Add, subtract, increment, decrement, min, max, and, or or xor.
    Update(Op),
}

/// Each is over the invocations of a subgroup that run the instruction together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupOp {
    /// By add, multiply, min, max, and, or or xor. A `cluster` of zero is the whole subgroup.
    Fold {
        op: Op,
        scan: Scan,
        cluster: u32,
    },
    AllEqual,
    /// A bit for each of the first 32 lanes that has the same value.
    Peers,
    Elect,
    /// This one of the ballot's four words.
    Ballot(u32),
    BroadcastFirst,
    /// From the lane that the argument names.
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    /// From the lane of its own quad that the argument names.
    QuadBroadcast,
}

/// Which lanes a lane's result takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    All,
    Inclusive,
    Exclusive,
}
