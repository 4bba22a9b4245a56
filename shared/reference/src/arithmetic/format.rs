//! The binary formats of floats.

use crate::ir::Rounding;
use kerf_model::Scalar;

#[derive(Clone, Copy)]
pub struct Format {
    pub ty: Scalar,
    /// Bits of the significand, the hidden one included.
    pub precision: i32,
    /// Also the largest exponent.
    pub bias: i32,
}

/// For exponents of normal `f64`s.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The exponents of a normal number's highest and lowest bits.
#[inline(always)]
pub fn highest_and_lowest_bit(number: f64) -> (i32, i32) {
    let bits = number.to_bits();
    let highest = (bits >> 52 & 0x7ff) as i32 - 1023;
    (highest, highest - 52 + (bits | 1 << 52).trailing_zeros() as i32)
}

impl Format {
    #[inline(always)]
    pub fn of(ty: Scalar) -> Self {
        match ty {
            Scalar::F16 => Self { ty, precision: 11, bias: 15 },
            Scalar::F32 => Self { ty, precision: 24, bias: 127 },
            _ => Self { ty, precision: 53, bias: 1023 },
        }
    }

    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        if matches!(self.ty, Scalar::F32) { f32::from_bits(bits as u32).into() } else { self.ty.to_f64(bits) }
    }

    /// Rounds to nearest. Hosts differ in the NaNs that they make, so there is only one.
    #[inline(always)]
    pub fn encode(self, number: f64) -> u64 {
        match self.ty {
            Scalar::F32 if number.is_nan() => 0x7fc0_0000,
            Scalar::F32 => (number as f32).to_bits().into(),
            Scalar::F16 if number.is_nan() => 0x7e00,
            Scalar::F16 => self.ty.nearest(self.round_significand(number)),
            _ if number.is_nan() => 0x7ff8 << 48,
            _ => number.to_bits(),
        }
    }

    /// `half` ignores the low word of an `f64`, and so breaks some near ties the wrong way.
    fn round_significand(self, number: f64) -> f64 {
        let last_place = libm::frexp(number).1.max(2 - self.bias) - self.precision;
        libm::scalbn(libm::rint(libm::scalbn(number, -last_place)), last_place)
    }

    #[inline(always)]
    pub fn largest(self) -> f64 {
        power_of_two(self.bias) * (2.0 - self.epsilon())
    }

    #[inline(always)]
    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias)
    }

    /// No rounding of a normal number changes it by more than this share.
    #[inline(always)]
    pub fn epsilon(self) -> f64 {
        power_of_two(1 - self.precision)
    }

    /// Zero or normal: a number that every target takes for what it is.
    #[inline(always)]
    pub fn is_ordinary(self, number: f64) -> bool {
        number == 0.0 || (number.abs() >= self.least_normal() && number.abs() <= self.largest())
    }

    /// At a power of two, the wider of the two gaps.
    pub fn ulp(self, number: f64) -> f64 {
        power_of_two(highest_and_lowest_bit(number).0.clamp(1 - self.bias, self.bias)) * self.epsilon()
    }

    /// The largest float that is not above `number`.
    #[inline(always)]
    pub fn floor(self, number: f64) -> f64 {
        if number.abs() >= self.least_normal() {
            let dropped = (1u64 << (53 - self.precision)) - 1;
            let carry = if number < 0.0 { dropped } else { 0 };
            return f64::from_bits((number.to_bits() + carry) & !dropped);
        }
        let gap = self.least_normal() * self.epsilon();
        libm::floor(number / gap) * gap
    }

    #[inline(always)]
    pub fn ceil(self, number: f64) -> f64 {
        -self.floor(-number)
    }

    /// The least result of rounding `number` that way.
    #[inline(always)]
    pub fn round_low(self, number: f64, rounding: Rounding) -> f64 {
        match rounding {
            Rounding::Either | Rounding::Down => self.floor(number),
            Rounding::TowardZero if number >= 0.0 => self.floor(number),
            Rounding::TowardZero | Rounding::Up => self.ceil(number),
            Rounding::Nearest => self.decode(self.encode(number)),
        }
    }

    #[inline(always)]
    pub fn round_high(self, number: f64, rounding: Rounding) -> f64 {
        if rounding == Rounding::Either { self.ceil(number) } else { self.round_low(number, rounding) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_is_rounded_once() {
        let tie = 1.0 + power_of_two(-11);
        for (number, bits) in
            [(tie, 0x3c00), (tie + power_of_two(-40), 0x3c01), (65519.9, 0x7bff), (65520.0, 0x7c00), (6e-8, 1)]
        {
            assert_eq!(Format::of(Scalar::F16).encode(number), bits, "{number}");
        }
    }

    #[test]
    fn floor_and_ceil_are_the_neighbouring_floats() {
        let format = Format::of(Scalar::F32);
        for number in [0.1, -0.1, 1.999_999_99, -1e-42, 3e-46, 1e30] {
            let (below, above) = (format.floor(number), format.ceil(number));
            assert!(below < number && number < above, "{number}");
            assert_eq!(f64::from((below as f32).next_up()), above, "{number}");
            assert_eq!((format.floor(below), format.ceil(below)), (below, below));
        }
    }
}
