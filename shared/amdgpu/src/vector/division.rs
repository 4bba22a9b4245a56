//! The steps that compilers build division and the reduction of large angles from.
//!
//! The manuals' pseudocode for division would not divide as printed. It is followed here but for the directions and
//! sizes of the scalings, which are those that make the compilers' sequence give IEEE 754's quotient.

use super::definition::Lane;
use crate::float::{DEFAULT_NAN, power_of_two};
use crate::number::Type::{self, F32, F64};

fn scaling(of: Type) -> i32 {
    if of == F64 { 128 } else { 64 }
}

/// Scales `a`, which is the denominator `b` or the numerator `c`, so that no step of the division is subnormal. The
/// flag tells that only one of the two is scaled, so that the quotient must be scaled back.
pub fn scale(x: &mut Lane<f64>) -> f64 {
    let (t, denominator, numerator) = (x.to, x.b, x.c);
    let (huge_gap, tiny_exponent) = if t == F32 { (96, 23) } else { (768, 53) };
    let has_tiny_reciprocal = denominator.abs() > 1.0 / t.least_normal();
    let has_tiny_quotient = numerator.abs() / t.least_normal() < denominator.abs();
    if numerator == 0.0 || denominator == 0.0 {
        return DEFAULT_NAN;
    }
    let (of_denominator, of_numerator) = match () {
        () if t.exponent_of(numerator) - t.exponent_of(denominator) >= huge_gap => (1, 0),
        () if denominator.abs() < t.least_normal() => (1, 1),
        () if has_tiny_reciprocal && has_tiny_quotient => (-1, 0),
        () if has_tiny_reciprocal => (-1, -1),
        () if has_tiny_quotient => (0, 1),
        () if t.exponent_of(numerator) <= tiny_exponent => (1, 1),
        () => (0, 0),
    };
    x.flag = of_denominator != of_numerator;
    x.a * power_of_two(scaling(t) * if x.a == denominator { of_denominator } else { of_numerator })
}

/// `a * b + c`, where `c` is nearly the quotient, scaled back if the flag says so, and rounded once.
pub fn fuse_and_unscale(x: &mut Lane<f64>) -> f64 {
    let fused = x.to.fused(x.a, x.b, x.c, x.rounding());
    if !x.flag {
        return fused;
    }
    let factor = power_of_two(if x.c.abs() >= 2.0 { scaling(x.to) } else { -scaling(x.to) });
    let scaled = fused * factor;
    // A subnormal f64 has now been rounded twice, which goes wrong only where the first rounding made a tie.
    let (dropped, lost_before) = (fused - scaled / factor, libm::fma(x.a, x.b, x.c - fused));
    let is_tie = x.to == F64 && factor < 1.0 && 2.0 * dropped.abs() == f64::from_bits(1) / factor;
    match () {
        () if is_tie && dropped > 0.0 && lost_before > 0.0 => scaled.next_up(),
        () if is_tie && dropped < 0.0 && lost_before < 0.0 => scaled.next_down(),
        () => scaled,
    }
}

/// Gives the quotient `a` of `c` by `b` its sign, and replaces it in the special cases.
pub fn fix_up(x: &mut Lane<f64>) -> f64 {
    let (t, denominator, numerator) = (x.to, x.b, x.c);
    if [denominator, numerator].iter().any(|value| *value == 0.0 || !value.is_finite()) {
        // So that a NaN comes from the operands of the division.
        (x.a, x.b) = (numerator, denominator);
        return numerator / denominator;
    }
    let vanishes = t.exponent_of(numerator) - t.exponent_of(denominator) < -(t.bias() + t.fraction_bits() as i32);
    let magnitude = match () {
        () if t.bits() == 16 => x.a,
        () if vanishes => f64::from_bits(u64::from(t != F64)),
        () if !x.a.is_finite() => f64::INFINITY,
        () => x.a,
    };
    magnitude.copysign(numerator.signum() * denominator.signum())
}

/// The first 1,216 bits after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// The 53 bits of 2/π that are piece `b` of those that matter for the angle `a`.
pub fn bits_of_two_over_pi(x: &mut Lane<f64>) -> f64 {
    const KNOWN_BITS: i32 = 1201;
    let exponent = F64.exponent_of(x.a);
    let skipped = 53 * (x.b as u32 & 31) as i32 + (exponent - 1077).max(0);
    let bit =
        |place: i32| if place < KNOWN_BITS { TWO_OVER_PI[place as usize / 64] >> (63 - place % 64) & 1 } else { 0 };
    let piece = (skipped..skipped + 53).fold(0, |piece, place| piece << 1 | bit(place));
    libm::scalbn(piece as f64, -53 - skipped + if exponent >= 1968 { 128 } else { 0 })
}
