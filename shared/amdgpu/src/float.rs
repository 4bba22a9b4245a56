//! Floats of every width as f64, which holds each exactly, and the one rounding back.

use crate::number::{Type, field, ones};

/// The low bits of the `MODE` register.
#[derive(Clone, Copy)]
pub struct Mode(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

impl Mode {
    pub const BITS: u32 = 10;

    /// f16 and f64 share their settings.
    fn setting(self, first: u32, of: Type) -> u32 {
        self.0 >> (first + if matches!(of, Type::F16 | Type::F64) { 2 } else { 0 }) & 3
    }

    pub fn rounding(self, of: Type) -> Rounding {
        [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::TowardZero][self.setting(0, of) as usize]
    }

    pub fn flushes_inputs(self, of: Type) -> bool {
        self.setting(4, of) & 1 == 0
    }

    pub fn flushes_results(self, of: Type) -> bool {
        self.setting(4, of) & 2 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 >> 8 & 1 == 1
    }

    pub fn is_ieee(self) -> bool {
        self.0 >> 9 & 1 == 1
    }
}

const QUIET: u64 = 1 << 51;
/// What an invalid operation gives.
pub const DEFAULT_NAN: f64 = f64::from_bits(0xfff8 << 48);

impl Type {
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Bf16 => 7,
            Self::F16 => 10,
            Self::F32 => 23,
            _ => 52,
        }
    }

    /// Its bits, which are also the mask of the exponent.
    pub fn infinity(self) -> u64 {
        ones(self.bits() - 1) & !ones(self.fraction_bits())
    }

    pub fn bias(self) -> i32 {
        (self.infinity() >> (self.fraction_bits() + 1)) as i32
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// The exponent field that the value has in this type.
    pub fn exponent_of(self, value: f64) -> i32 {
        (field(value.to_bits(), 52, 11) as i32 - 1023 + self.bias()).clamp(0, 2 * self.bias() + 1)
    }

    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// A NaN keeps its payload, and signals if it did.
    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        let value = match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            _ => return f64::from_bits(bits),
        };
        if !value.is_nan() {
            return value;
        }
        let payload = field(bits, 0, self.fraction_bits()) << (52 - self.fraction_bits());
        f64::from_bits(field(bits, self.bits() - 1, 1) << 63 | Self::F64.infinity() | payload)
    }

    /// A NaN becomes quiet.
    #[inline]
    pub fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        let sign = || if value.is_sign_negative() { self.sign_bit() } else { 0 };
        if value.is_nan() {
            return sign() | self.infinity() | field(value.to_bits() | QUIET, 0, 52) >> (52 - self.fraction_bits());
        }
        match (self, rounding) {
            (Self::F64, _) => value.to_bits(),
            (Self::F32, Rounding::Nearest) => (value as f32).to_bits().into(),
            _ if value.is_infinite() => sign() | self.infinity(),
            _ => sign() | self.round(value, rounding),
        }
    }

    /// The bits of the magnitude.
    fn round(self, value: f64, rounding: Rounding) -> u64 {
        let exponent = self.exponent_of(value).max(1);
        let steps = value.abs() * power_of_two(self.fraction_bits() as i32 + self.bias() - exponent);
        let (steps, most) = match (rounding, value < 0.0) {
            (Rounding::Nearest, _) => (steps.round_ties_even(), self.infinity()),
            (Rounding::Up, false) | (Rounding::Down, true) => (steps.ceil(), self.infinity()),
            _ => (steps.floor(), self.infinity() - 1),
        };
        // The leading bit of a normal number adds the last 1 to the exponent.
        ((exponent as u64 - 1) << self.fraction_bits()).saturating_add(steps as u64).min(most)
    }

    /// `a + b`, such that narrowing it to this type rounds only once.
    pub fn sum(self, a: f64, b: f64, rounding: Rounding) -> f64 {
        let sum = if rounding == Rounding::Down { -(-a - b) } else { a + b };
        if self == Self::F64 || !sum.is_finite() {
            return sum;
        }
        let from_b = sum - a;
        let lost = (a - (sum - from_b)) + (b - from_b);
        // Rounding to odd leaves a trace of what was lost in the last bit.
        match lost == 0.0 || sum.to_bits() & 1 == 1 {
            true => sum,
            false if lost > 0.0 => sum.next_up(),
            false => sum.next_down(),
        }
    }

    /// `a * b + c`, likewise. The product of narrower floats is exact.
    pub fn fused(self, a: f64, b: f64, c: f64, rounding: Rounding) -> f64 {
        if self == Self::F64 { libm::fma(a, b, c) } else { self.sum(a * b, c, rounding) }
    }
}

/// For an exponent of a normal f64.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub fn signals(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

/// The lesser or the greater, of which -0 is less than 0. A quiet NaN loses to a number.
pub fn extreme(a: f64, b: f64, wants_greater: bool, mode: Mode) -> f64 {
    match () {
        () if mode.is_ieee() && signals(b) => b,
        () if mode.is_ieee() && signals(a) || b.is_nan() => a,
        () if !a.is_nan() && a.total_cmp(&b).is_gt() == wants_greater => a,
        () => b,
    }
}
