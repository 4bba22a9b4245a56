//! Tells whether an exact sum or product stays exact in whatever order a compiler computes it.
//!
//! `(1e20 - 1e20) + 1` needs no rounding as written, yet may come out as 0. So a certain float notes
//! two things about the terms that it is a sum of, with products multiplied out: the lowest bit that
//! any of them has, and the sum of their magnitudes. While the two are no further apart than the
//! significand is long, every partial sum is exact.

use super::float::{Format, power_of_two};
use super::{Mark, Value};

// The note is 16 bits of magnitude, 8 of lowest bit, and these flags.
const IS_SUM: u32 = 1 << 24;
const IS_PRODUCT: u32 = 1 << 25;
/// Some factor is so large or small that its product with one like it would leave the normal range.
const HAS_EXTREME_FACTOR: u32 = 1 << 26;
const LOWEST_BIT_BIAS: i32 = 128;
/// Stands for the lowest bit of zero.
const NO_BIT: i32 = 1 << 16;

struct Terms {
    lowest_bit: i32,
    magnitude: f64,
}

impl Terms {
    #[inline(always)]
    fn of((number, mark): (f64, Mark)) -> Self {
        let note = mark.note();
        if note & IS_SUM == 0 {
            let bits = number.to_bits();
            let lowest_bit = (bits >> 52 & 0x7ff) as i32 - 1075 + (bits | 1 << 52).trailing_zeros() as i32;
            return Self { lowest_bit: if number == 0.0 { NO_BIT } else { lowest_bit }, magnitude: number.abs() };
        }
        // Terms of one sign add up to the number itself, which spares them the rounding in `note`.
        let magnitude = if note & 0xffff == 0 { number.abs() } else { f32::from_bits((note & 0xffff) << 15).into() };
        Self { lowest_bit: (note >> 16 & 0xff) as i32 - LOWEST_BIT_BIAS, magnitude }
    }

    #[inline(always)]
    fn fit(&self, format: Format) -> bool {
        let span = power_of_two((self.lowest_bit + format.precision).clamp(-1022, 1023));
        self.magnitude == 0.0 || (self.lowest_bit > -format.bias && self.magnitude <= span.min(format.largest()))
    }

    #[inline(always)]
    fn note(&self, number: f64) -> u32 {
        if self.magnitude == 0.0 {
            return 0;
        }
        let lowest_bit = (self.lowest_bit + LOWEST_BIT_BIAS).min(0xff);
        let infinite = f32::INFINITY.to_bits() >> 15;
        let magnitude = match lowest_bit {
            ..0 => infinite,
            _ if self.magnitude == number.abs() => 0,
            _ => (((self.magnitude as f32).to_bits() >> 15) + 1).min(infinite),
        };
        IS_SUM | (lowest_bit.max(0) as u32) << 16 | magnitude
    }
}

#[inline(always)]
pub fn sum(format: Format, result: Value, a: (f64, Mark), b: (f64, Mark)) -> Value {
    if !result.mark.is_certain() {
        return result;
    }
    let (left, right) = (Terms::of(a), Terms::of(b));
    let terms =
        Terms { lowest_bit: left.lowest_bit.min(right.lowest_bit), magnitude: left.magnitude + right.magnitude };
    let notes = a.1.note() | b.1.note();
    let note = terms.note(a.0 + b.0) | notes & (IS_PRODUCT | HAS_EXTREME_FACTOR);
    // `a * c + b * c` may become `(a + b) * c`, whose sum can leave the normal range whatever `c` is.
    let factors_badly = a.1.note() & b.1.note() & IS_PRODUCT != 0 && notes & HAS_EXTREME_FACTOR != 0;
    let reorders = factors_badly || (notes & IS_SUM != 0 && !terms.fit(format));
    Value { mark: result.mark.noting(note), ..result }.doubted_if(reorders)
}

#[inline(always)]
pub fn product(format: Format, result: Value, a: (f64, Mark), b: (f64, Mark)) -> Value {
    if !result.mark.is_certain() {
        return result;
    }
    let is_extreme =
        |x: f64| x != 0.0 && !(power_of_two(-format.bias / 2)..power_of_two(format.bias / 2 + 1)).contains(&x.abs());
    let notes = a.1.note() | b.1.note();
    let extreme = notes & HAS_EXTREME_FACTOR != 0 || is_extreme(a.0) || is_extreme(b.0);
    let mut note = IS_PRODUCT | if extreme { HAS_EXTREME_FACTOR } else { 0 };
    let mut reorders = extreme && notes & IS_PRODUCT != 0;
    if notes & IS_SUM != 0 {
        let (left, right) = (Terms::of(a), Terms::of(b));
        let terms =
            Terms { lowest_bit: left.lowest_bit + right.lowest_bit, magnitude: left.magnitude * right.magnitude };
        note |= terms.note(a.0 * b.0);
        reorders |= !terms.fit(format);
    }
    Value { mark: result.mark.noting(note), ..result }.doubted_if(reorders)
}
