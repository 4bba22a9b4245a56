//! The number types that a buffer can hold.

use half::f16;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    /// Only an override can be a `bool`; buffers never hold one.
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub const NUMBERS: [Self; 11] = {
        use Scalar::*;
        [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::I8 => "i8",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::U64 => "u64",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::Bool | Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn unsigned_of_bits(bits: u64) -> Option<Self> {
        [Self::U8, Self::U16, Self::U32, Self::U64].into_iter().find(|scalar| 8 * scalar.size() as u64 == bits)
    }

    pub fn float_of_bits(bits: u64) -> Option<Self> {
        [Self::F16, Self::F32, Self::F64].into_iter().find(|scalar| 8 * scalar.size() as u64 == bits)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Every bit of the type, set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }

    /// The bit pattern at `offset`, or `None` if the buffer ends before it does.
    #[inline]
    pub fn read(self, bytes: &[u8], offset: usize) -> Option<u64> {
        let mut word = [0; 8];
        word[..self.size()].copy_from_slice(bytes.get(offset..offset + self.size())?);
        Some(u64::from_le_bytes(word))
    }

    #[inline]
    pub fn write(self, bytes: &mut [u8], offset: usize, bits: u64) {
        bytes[offset..offset + self.size()].copy_from_slice(&bits.to_le_bytes()[..self.size()]);
    }

    /// The integer that a bit pattern stands for.
    #[inline]
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        if self.is_signed_integer() { i128::from((bits << unused) as i64 >> unused) } else { i128::from(bits) }
    }

    /// The number that a bit pattern stands for; 64-bit integers are rounded.
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    /// The bit pattern of the nearest float. Integers are truncated and wrap.
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            // `from_f64` rounds twice on processors with F16C; the const version rounds once.
            Self::F16 => f16::from_f64_const(value).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ => value as i128 as u64 & self.mask(),
        }
    }

    /// The shortest decimal text that reads back as the same value.
    pub fn decimal(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::F16 | Self::F32 => format!("{:?}", self.to_f64(bits) as f32),
            Self::F64 => format!("{:?}", self.to_f64(bits)),
            _ => self.integer(bits).to_string(),
        }
    }

    pub fn hex(self, bits: u64) -> String {
        format!("0x{bits:0width$x}", width = 2 * self.size())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
