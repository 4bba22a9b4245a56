//! The types and state spaces that PTX names in its suffixes.

use kerf_model::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// Of one half, if it is a pair. Plain bits are unsigned, and so is a bfloat16.
    pub scalar: Scalar,
    pub is_float: bool,
    /// Whether it is two numbers in one register, the first in the low half.
    pub is_pair: bool,
}

impl Type {
    pub const PREDICATE: Self = Self::of(Scalar::Bool);
    pub const WORD: Self = Self::of(Scalar::U32);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, is_float: matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64), is_pair: false }
    }

    pub fn named(name: &str) -> Option<Self> {
        let single = name.strip_suffix("x2");
        let ty = match single.unwrap_or(name) {
            "pred" => Self::PREDICATE,
            "bf16" => Self { is_float: true, ..Self::of(Scalar::U16) },
            other => {
                let (kind, bits) = other.split_at_checked(1)?;
                let unsigned = Scalar::unsigned_of_bits(bits.parse().ok()?)?;
                Self::of(match kind {
                    "b" | "u" => unsigned,
                    "s" => signed(unsigned),
                    "f" => Scalar::float_of_bits(8 * unsigned.size() as u64)?,
                    _ => return None,
                })
            }
        };
        let may_pair = ty.scalar.size() == 2 || ty.scalar == Scalar::F32;
        (single.is_none() || may_pair).then_some(Self { is_pair: single.is_some(), ..ty })
    }

    pub fn is_bfloat(self) -> bool {
        self.is_float && !self.scalar.is_float()
    }

    pub fn size(self) -> usize {
        self.scalar.size() << usize::from(self.is_pair)
    }

    /// What a register or memory holds of it.
    pub fn whole(self) -> Scalar {
        if self.is_pair { unsigned_of_size(self.size()) } else { self.scalar }
    }
}

pub fn unsigned_of_size(bytes: usize) -> Scalar {
    Scalar::unsigned_of_bits(8 * bytes as u64).unwrap_or(Scalar::U64)
}

pub fn unsigned(scalar: Scalar) -> Scalar {
    unsigned_of_size(scalar.size())
}

pub fn signed(scalar: Scalar) -> Scalar {
    [Scalar::I8, Scalar::I16, Scalar::I32].into_iter().find(|it| it.size() == scalar.size()).unwrap_or(Scalar::I64)
}

pub fn bits_of(scalar: Scalar) -> u64 {
    8 * scalar.size() as u64
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    pub const ALL: [Self; 5] = [Self::Global, Self::Const, Self::Shared, Self::Local, Self::Param];

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }
}
