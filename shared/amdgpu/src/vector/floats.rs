//! The vector instructions on floats. Those that the hardware approximates are rounded correctly here.

use super::definition::{Definition, Lane, MaskIn, Shape, real};
use super::division;
use crate::float::{Rounding, extreme};
use crate::number::Type::{self, Bf16, F16, F32, F64, Halves, I16, I32, U16, U32};
use crate::number::signed_field;
use std::f64::consts::TAU;

/// `name` is without `v_`, `pk_` and its encoding.
pub fn look_up(name: &str) -> Option<Definition> {
    by_whole_name(name)
        .or_else(|| conversion(name))
        .or_else(|| Type::ending(name).and_then(|(operation, t)| of_type(operation, t)))
}

fn of_type(operation: &str, t: Type) -> Option<Definition> {
    if !matches!(t, F16 | F32 | F64) {
        return None;
    }
    let unary = |compute| real(t, &[t], compute);
    let binary = |compute| real(t, &[t, t], compute);
    let ternary = |compute| real(t, &[t, t, t], compute);
    let approximate = |compute| Definition { always_flushes: t == F32, ..unary(compute) };
    let exponent = if t == F16 { I16 } else { I32 };
    Some(match operation {
        "add" => binary(|x| x.sum(x.a, x.b)),
        "sub" => binary(|x| x.sum(x.a, -x.b)),
        "subrev" => binary(|x| x.sum(x.b, -x.a)),
        "mul" => binary(|x| x.a * x.b),
        "mul_legacy" => binary(|x| x.legacy_product()),
        // A constant among the operands stands where it is used.
        "fma" | "fmaak" | "fmamk" => ternary(fused),
        "fma_legacy" if t == F16 => ternary(fused).shaped(Shape::Plain),
        "fmac" => ternary(fused).accumulating(),
        "mad" => ternary(unfused).flushing(),
        "mad_legacy" if t == F32 => ternary(|x| x.add_rounded(x.legacy_product())).flushing(),
        "mad_legacy" | "madak" | "madmk" => ternary(unfused).flushing().shaped(Shape::Plain),
        "mac" => ternary(unfused).flushing().accumulating().shaped(Shape::Plain),

        "min" => binary(|x| x.least(x.a, x.b)),
        "max" => binary(|x| x.greatest(x.a, x.b)),
        "min3" => ternary(|x| x.least(quiet(x.least(x.a, x.b)), x.c)),
        "max3" => ternary(|x| x.greatest(quiet(x.greatest(x.a, x.b)), x.c)),
        "minimum3" => ternary(|x| x.nan().unwrap_or(x.least(x.least(x.a, x.b), x.c))),
        "maximum3" => ternary(|x| x.nan().unwrap_or(x.greatest(x.greatest(x.a, x.b), x.c))),
        "med3" => ternary(|x| match x.nan() {
            Some(_) => x.least(quiet(x.least(x.a, x.b)), x.c),
            None => x.greatest(x.least(x.a, x.b), x.least(x.greatest(x.a, x.b), x.c)),
        }),

        "floor" => unary(|x| x.a.floor()),
        "ceil" => unary(|x| x.a.ceil()),
        "trunc" => unary(|x| x.a.trunc()),
        "rndne" => unary(|x| x.a.round_ties_even()),
        "fract" => unary(fraction),
        "frexp_mant" => unary(|x| libm::frexp(x.a).0),
        "frexp_exp_i16" | "frexp_exp_i32" => {
            real(exponent, &[t], |x| if x.a.is_finite() { libm::frexp(x.a).1.into() } else { 0.0 })
        }
        "ldexp" if t == F64 => real(t, &[t, exponent], |x| libm::scalbn(x.a, x.b as i32)),
        // Far enough to leave the type's range, and not that of f64.
        "ldexp" => real(t, &[t, exponent], |x| libm::scalbn(x.a, x.b.clamp(-400.0, 400.0) as i32)),

        "rcp" | "rcp_iflag" => approximate(|x| 1.0 / x.a),
        "sqrt" => approximate(|x| x.a.sqrt()),
        "rsq" => approximate(|x| 1.0 / x.a.sqrt()),
        "exp" => approximate(|x| libm::exp2(x.a)),
        "log" => approximate(|x| libm::log2(x.a)),
        "sin" => unary(|x| if x.a == 0.0 { x.a } else { sine_of_turns(x.a - x.a.round()) }),
        "cos" => unary(|x| sine_of_turns(0.25 - (x.a - x.a.round()).abs())),
        "trig_preop" => real(t, &[t, U32], division::bits_of_two_over_pi),

        "div_scale" => Definition { never_flushes_inputs: true, ..ternary(division::scale).with_mask_out() },
        "div_fmas" => {
            Definition { never_flushes_inputs: true, ..ternary(division::fuse_and_unscale) }.reading(MaskIn::Vcc)
        }
        "div_fixup" => ternary(division::fix_up),
        "div_fixup_legacy" => ternary(division::fix_up).shaped(Shape::Plain),
        _ => return None,
    })
}

/// Of the form `cvt_TO_FROM`.
fn conversion(name: &str) -> Option<Definition> {
    let (to, from) = Type::ending(name.strip_prefix("cvt_")?)?;
    Some(real(Type::named(to)?, &[from], |x| x.a))
}

fn by_whole_name(name: &str) -> Option<Definition> {
    let pair = |to, from, compute| real(to, &[from], compute).shaped(Shape::Pair);
    let mixed = |to, half| real(to, &[F32, F32, F32], fused_as_f32).shaped(Shape::Mixed(half));
    Some(match name {
        "fma_mix_f32" => mixed(F32, 0),
        "fma_mixlo_f16" => mixed(F16, 0),
        "fma_mixhi_f16" => mixed(F16, 16),
        "dot2_f32_f16" => real(F32, &[Halves, Halves, F32], dot_of_halves),
        "dot2c_f32_f16" => real(F32, &[Halves, Halves, F32], dot_of_halves).accumulating(),

        "cvt_f32_ubyte0" => real(F32, &[U32], byte::<0>),
        "cvt_f32_ubyte1" => real(F32, &[U32], byte::<1>),
        "cvt_f32_ubyte2" => real(F32, &[U32], byte::<2>),
        "cvt_f32_ubyte3" => real(F32, &[U32], byte::<3>),
        "cvt_off_f32_i4" => real(F32, &[U32], |x| signed_field(x.a as u64, 0, 4) as f64 / 16.0),
        "cvt_flr_i32_f32" => real(I32, &[F32], |x| x.a.floor()),
        "cvt_rpi_i32_f32" => real(I32, &[F32], |x| (x.a + 0.5).floor()),
        "cvt_norm_i16_f16" => real(I16, &[F16], normalized),
        "cvt_norm_u16_f16" => real(U16, &[F16], normalized),

        "pack_b32_f16" => pair(F16, F16, |x| x.a),
        "cvt_pk_f16_f32" => pair(F16, F32, |x| x.a).rounded(Rounding::Nearest),
        "cvt_pk_bf16_f32" => pair(Bf16, F32, |x| x.a).rounded(Rounding::Nearest),
        "cvt_pkrtz_f16_f32" => pair(F16, F32, |x| x.a).rounded(Rounding::TowardZero),
        "cvt_pknorm_i16_f32" => pair(I16, F32, normalized),
        "cvt_pknorm_u16_f32" => pair(U16, F32, normalized),
        "cvt_pknorm_i16_f16" => pair(I16, F16, normalized),
        "cvt_pknorm_u16_f16" => pair(U16, F16, normalized),
        _ => return None,
    })
}

impl Lane<f64> {
    pub fn rounding(&self) -> Rounding {
        self.mode.rounding(self.to)
    }

    /// The first source that is one.
    pub fn nan(&self) -> Option<f64> {
        [self.a, self.b, self.c].into_iter().find(|value| value.is_nan())
    }

    fn sum(&self, a: f64, b: f64) -> f64 {
        self.to.sum(a, b, self.rounding())
    }

    fn least(&self, a: f64, b: f64) -> f64 {
        extreme(a, b, false, self.mode)
    }

    fn greatest(&self, a: f64, b: f64) -> f64 {
        extreme(a, b, true, self.mode)
    }

    /// Zero times anything is zero.
    fn legacy_product(&self) -> f64 {
        if self.a == 0.0 || self.b == 0.0 { 0.0 } else { self.a * self.b }
    }

    fn add_rounded(&self, product: f64) -> f64 {
        self.sum(self.to.widen(self.to.flush(self.to.narrow(product, self.rounding()))), self.c)
    }
}

fn quiet(value: f64) -> f64 {
    F64.widen(F64.narrow(value, Rounding::Nearest))
}

fn fused(x: &mut Lane<f64>) -> f64 {
    x.to.fused(x.a, x.b, x.c, x.rounding())
}

/// A result of f16 is then rounded a second time.
fn fused_as_f32(x: &mut Lane<f64>) -> f64 {
    let rounding = x.mode.rounding(F32);
    F32.widen(F32.narrow(F32.fused(x.a, x.b, x.c, rounding), rounding))
}

fn unfused(x: &mut Lane<f64>) -> f64 {
    x.add_rounded(x.a * x.b)
}

/// It stays below 1.
fn fraction(x: &mut Lane<f64>) -> f64 {
    let below_one = x.to.widen(x.to.narrow(1.0, Rounding::Nearest) - 1);
    x.sum(x.a, -x.a.floor()).clamp(0.0, below_one)
}

/// For at most half a turn. It is folded into a quarter, so that the zeros are exact.
fn sine_of_turns(turns: f64) -> f64 {
    libm::sin(TAU * if turns.abs() > 0.25 { 0.5_f64.copysign(turns) - turns } else { turns })
}

fn byte<const INDEX: usize>(x: &mut Lane<f64>) -> f64 {
    (x.a as u32).to_le_bytes()[INDEX].into()
}

fn normalized(x: &mut Lane<f64>) -> f64 {
    (x.a.clamp(-1.0, 1.0) * x.to.saturate(i128::MAX) as f64).round_ties_even()
}

fn dot_of_halves(x: &mut Lane<f64>) -> f64 {
    let product = |shift: u32| F16.widen(x.a as u64 >> shift) * F16.widen(x.b as u64 >> shift);
    x.sum(product(0) + product(16), x.c)
}
