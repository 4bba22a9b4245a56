//! WGSL's scalar types.

use kerf_model::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    Bool,
    AbstractInt,
    AbstractFloat,
    I32,
    U32,
    F16,
    F32,
    I64,
    U64,
    F64,
}

impl Prim {
    /// Those that a source can name.
    pub const NAMED: [Self; 8] =
        [Self::Bool, Self::I32, Self::U32, Self::F32, Self::F16, Self::I64, Self::U64, Self::F64];

    /// What it is computed in.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool,
            Self::I32 => Scalar::I32,
            Self::U32 => Scalar::U32,
            Self::F16 => Scalar::F16,
            Self::F32 => Scalar::F32,
            Self::I64 | Self::AbstractInt => Scalar::I64,
            Self::U64 => Scalar::U64,
            Self::F64 | Self::AbstractFloat => Scalar::F64,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::AbstractInt => "AbstractInt",
            Self::AbstractFloat => "AbstractFloat",
            _ => self.scalar().name(),
        }
    }

    pub fn is_abstract(self) -> bool {
        matches!(self, Self::AbstractInt | Self::AbstractFloat)
    }

    pub fn is_float(self) -> bool {
        self.scalar().is_float()
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    pub fn is_signed(self) -> bool {
        self.is_float() || self.scalar().is_signed_integer()
    }

    pub fn concrete(self) -> Self {
        match self {
            Self::AbstractInt => Self::I32,
            Self::AbstractFloat => Self::F32,
            _ => self,
        }
    }

    /// An abstract integer where only floats will do.
    pub fn as_float(self) -> Self {
        if self == Self::AbstractInt { Self::AbstractFloat } else { self }
    }

    pub fn converts_to(self, other: Self) -> bool {
        self == other
            || (self == Self::AbstractInt && other != Self::Bool)
            || (self == Self::AbstractFloat && other.is_float())
    }

    /// The type that both convert to at the lowest rank.
    pub fn common(self, other: Self) -> Option<Self> {
        if self.converts_to(other) { Some(other) } else { other.converts_to(self).then_some(self) }
    }
}
