//! One number of a script.

use kerf_model::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Hex(u64),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(digits) = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
            return u64::from_str_radix(digits, 16).ok().map(Self::Hex);
        }
        let integer = text.parse().ok().filter(|integer: &i128| integer.unsigned_abs() <= u64::MAX.into());
        integer.map(Self::Integer).or_else(|| text.parse().ok().map(Self::Float))
    }

    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Hex(bits) => Some(bits.into()),
            Self::Float(float) => (float.fract() == 0.0 && float.abs() < 2f64.powi(53)).then_some(float as i128),
        }
    }

    /// In Amber hex is a value for floats too, and no bit pattern.
    pub fn float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Hex(bits) => bits as f64,
            Self::Float(float) => float,
        }
    }

    /// What a buffer holds for it, or `None` for a fraction in an integer. Integers wrap.
    pub fn bits(self, scalar: Scalar) -> Option<u64> {
        if !scalar.is_float() {
            return self.integer().map(|integer| integer as u64 & scalar.mask());
        }
        let (value, nearest) = (self.float(), scalar.nearest(self.float()));
        // Amber cuts an f32 down to a half, and the results that scripts expect start from that.
        let is_rounded_up = scalar == Scalar::F16 && scalar.to_f64(nearest).abs() > f64::from(value as f32).abs();
        Some(nearest - u64::from(is_rounded_up && value.abs() < 65536.0))
    }
}
