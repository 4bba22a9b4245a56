//! How instructions take the bits of their operands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U16,
    I16,
    U24,
    I24,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    /// Two of f16 as the bits of a u32. Only its constants differ from that.
    Halves,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "b16" | "u16" => Self::U16,
            "i16" => Self::I16,
            "b32" | "u32" => Self::U32,
            "i32" => Self::I32,
            "b64" | "u64" => Self::U64,
            "i64" => Self::I64,
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => return None,
        })
    }

    /// Splits `add_u32` into its operation and its type.
    pub fn ending(name: &str) -> Option<(&str, Self)> {
        let (operation, end) = name.rsplit_once('_')?;
        Some((operation, Self::named(end)?))
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 16,
            Self::U24 | Self::I24 => 24,
            Self::U32 | Self::I32 | Self::F32 | Self::Halves => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
        }
    }

    pub fn is_wide(self) -> bool {
        self.bits() == 64
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I24 | Self::I32 | Self::I64)
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The integer in the low bits. It is so wide that no instruction's arithmetic overflows.
    pub fn integer(self, bits: u64) -> i128 {
        if self.is_signed() { signed_field(bits, 0, self.bits()).into() } else { field(bits, 0, self.bits()).into() }
    }

    pub fn saturate(self, value: i128) -> i128 {
        let half = i128::from(self.sign_bit());
        if self.is_signed() { value.clamp(-half, half - 1) } else { value.clamp(0, 2 * half - 1) }
    }
}

/// That many low bits, up to 64.
pub fn ones(count: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - count)
}

pub fn field(bits: u64, first: u32, count: u32) -> u64 {
    bits >> first & ones(count)
}

pub fn signed_field(bits: u64, first: u32, count: u32) -> i64 {
    ((bits >> first).unbounded_shl(64 - count) as i64).unbounded_shr(64 - count)
}

/// The bit field instructions: a field that reaches past the top is filled as a shift would fill it.
pub fn extract(value: i128, first: i128, count: i128, is_signed: bool) -> i128 {
    let (rest, count) = ((value >> first) as u64, count.min(64) as u32);
    if is_signed { signed_field(rest, 0, count).into() } else { field(rest, 0, count).into() }
}

/// How many bits from the top are like the sign, which is 0 for an unsigned value; -1 if all are.
pub fn leading(value: i128, bits: u32) -> i128 {
    let unlike = if value < 0 { !value } else { value };
    if unlike == 0 { -1 } else { (unlike.leading_zeros() - (128 - bits)).into() }
}

/// The place of the lowest bit that is set; -1 if none is.
pub fn trailing(value: u64) -> i128 {
    if value == 0 { -1 } else { value.trailing_zeros().into() }
}
