//! The math and common functions.

use super::Cl;
use crate::arithmetic::Format;
use crate::expand::Operation;
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure};
use crate::spirv::lower::glsl::{clamped, is_tie};
use crate::spirv::lower::{Form, Lowering, Step};
use crate::spirv::math::Class::{Float, Signed, Unsigned};
use crate::spirv::math::Math;
use kerf_model::Scalar;
use std::f64::consts::FRAC_1_PI;

/// The error of the `half_` functions.
pub const HALF_ULPS: u16 = 8192;

impl Lowering<'_> {
    pub(super) fn opencl_float(&self, op: Cl, step: Step) -> Option<Result<Form>> {
        let one = |formula: fn(Math, Number) -> Number| self.each(step, Float, |m, [a]| formula(m, a));
        let two = |formula: fn(Math, Number, Number) -> Number| self.each(step, Float, |m, [a, b]| formula(m, a, b));
        let three = |formula: fn(Math, [Number; 3]) -> Number| self.each(step, Float, formula);
        let binary = |op| self.each(step, Float, |m, [a, b]| m.binary(op, a, b));
        if let Some(op) = elementary(op) {
            return Some(self.each(step, Float, |m, [a]| m.unary(op, a)));
        }
        if let Some((exact, is_native)) = approximated(op) {
            return Some(self.approximation(step, exact, is_native));
        }
        Some(match op {
            Cl::atan2 => binary(Op::Atan2),
            Cl::fmax => binary(Op::Max),
            Cl::fmin => binary(Op::Min),
            Cl::fmod => binary(Op::ExactRemainder),
            Cl::remainder => binary(Op::NearestRemainder),
            Cl::hypot => binary(Op::Hypot),
            Cl::pow => binary(Op::Pow),
            Cl::powr => two(positive_power),
            Cl::acospi => one(|m, a| in_half_turns(m, m.unary(Op::Acos, a))),
            Cl::asinpi => one(|m, a| in_half_turns(m, m.unary(Op::Asin, a))),
            Cl::atanpi => one(|m, a| in_half_turns(m, m.unary(Op::Atan, a))),
            Cl::atan2pi => two(|m, a, b| in_half_turns(m, m.binary(Op::Atan2, a, b))),
            Cl::degrees => one(|m, a| m.formula(Operation::Times(1f64.to_degrees()), &[a])),
            Cl::radians => one(|m, a| m.formula(Operation::Times(1f64.to_radians()), &[a])),
            Cl::copysign => two(with_sign_of),
            Cl::fdim => two(|m, a, b| m.select(m.binary(Op::LessEqual, a, b), m.number(0), m.subtract(a, b))),
            Cl::maxmag => two(|m, a, b| by_magnitude(m, [Op::Greater, Op::Max], a, b)),
            Cl::minmag => two(|m, a, b| by_magnitude(m, [Op::Less, Op::Min], a, b)),
            Cl::fmax_common => two(|m, a, b| if_finite(m, &[a, b], m.binary(Op::Max, a, b))),
            Cl::fmin_common => two(|m, a, b| if_finite(m, &[a, b], m.binary(Op::Min, a, b))),
            Cl::nextafter => two(next_after),
            Cl::round => one(round_away),
            Cl::sign => one(|m, a| m.select(m.by(Op::Equal, a, 0), a, m.unary(Op::Sign, a))),
            Cl::step => two(|m, edge, x| m.select(m.less(x, edge), m.number(0), m.number(1))),
            Cl::logb => one(|m, a| m.of(Scalar::I32).convert(binary_exponent(m, a), m.ty)),
            Cl::fma => three(|m, [a, b, c]| m.ternary(Op::FusedMultiplyAdd, a, b, c)),
            Cl::mad => {
                three(|m, [a, b, c]| m.between(m.add(m.multiply(a, b), c), m.ternary(Op::FusedMultiplyAdd, a, b, c)))
            }
            Cl::fclamp => three(|m, [x, low, high]| clamped(m, x, low, high)),
            Cl::mix => three(mix),
            Cl::smoothstep => three(|m, operands @ [low, high, _]| {
                let smooth = m.give_or_take(m.formula(Operation::Smoothstep, &operands), m.number(1e-5));
                if_finite(m, &operands, m.unspecified_if(m.binary(Op::GreaterEqual, low, high), smooth))
            }),
            Cl::ldexp => self.scale(step),
            Cl::pown => self.each_with_integer(step, [Float, Signed], |m, a, n, power| {
                m.binary(Op::Pow, a, n.convert(power, m.ty))
            }),
            Cl::rootn => self.each_with_integer(step, [Float, Signed], root),
            Cl::ilogb => {
                self.each_to(step, [Float, Signed], |m, [a], to| m.of(Scalar::I32).convert(binary_exponent(m, a), to))
            }
            Cl::nan => self.each_to(step, [Unsigned, Float], |m, [_], to| m.of(to).number(f64::NAN)),
            Cl::frexp => self.split(step, Operation::Frexp, true),
            Cl::modf => self.with_second(step, None, |m, [a]| {
                let whole = m.unary(Op::Trunc, a);
                [if_finite(m, &[a], m.subtract(a, whole)), whole]
            }),
            Cl::fract => self.with_second(step, None, |m, [a]| {
                let floor = m.unary(Op::Floor, a);
                [if_finite(m, &[a], m.by(Op::Min, m.subtract(a, floor), 1.0 - m.epsilon() / 2.0)), floor]
            }),
            Cl::sincos => self.with_second(step, None, |m, [a]| [m.unary(Op::Sin, a), m.unary(Op::Cos, a)]),
            Cl::lgamma_r => {
                self.with_second(step, Some(Scalar::I32), |m, [a]| [m.unary(Op::LogGamma, a), gamma_sign(m, a)])
            }
            // Only the low bits of the quotient are specified, and a case has no way to compare just those.
            Cl::remquo => self.with_second(step, Some(Scalar::I32), |m, [a, b]| {
                [m.binary(Op::NearestRemainder, a, b), Number::Unspecified]
            }),
            _ => return None,
        })
    }

    /// A function that gives a second result, of floats or of the type given, through its last operand.
    fn with_second<const N: usize>(
        &self,
        step: Step,
        second: Option<Scalar>,
        formula: impl Fn(Math, [Number; N]) -> [Number; 2],
    ) -> Result<Form> {
        let shape = self.shape(step.ty, Float)?;
        let operands = (0..N).map(|at| self.shaped(step, at, Float, shape)).collect::<Result<Vec<_>>>()?;
        let results =
            (0..shape.1).map(|lane| formula(self.math(shape.0), std::array::from_fn(|at| operands[at][lane])));
        let (first, others): (Vec<_>, Vec<_>) = results.map(|[first, other]| (first, other)).unzip();
        self.store_beside(step, N, (second.unwrap_or(shape.0), shape.1), &others)?;
        Ok(first.into())
    }

    /// A `half_` or `native_` function. A division with one operand is a reciprocal.
    fn approximation(&self, step: Step, op: Op, is_native: bool) -> Result<Form> {
        ensure!(self.shape(step.ty, Float)?.0 == Scalar::F32 || is_native, "needs floats of 32 bits");
        let loosen = |m: Math, result| m.unary(if is_native { Op::Loosen } else { Op::Widen(HALF_ULPS) }, result);
        match (op, step.operands.len()) {
            (Op::Pow, _) => self.each(step, Float, |m, [a, b]| loosen(m, positive_power(m, a, b))),
            (Op::Divide, 1) => self.each(step, Float, |m, [a]| loosen(m, m.binary(op, m.number(1), a))),
            (Op::Divide, _) => self.each(step, Float, |m, [a, b]| loosen(m, m.binary(op, a, b))),
            (Op::Sin | Op::Cos | Op::Tan, _) => self.each(step, Float, |m, [a]| {
                m.unspecified_if(m.by(Op::Greater, m.abs(a), 1 << 16), loosen(m, m.unary(op, a)))
            }),
            _ => self.each(step, Float, |m, [a]| loosen(m, m.unary(op, a))),
        }
    }
}

fn elementary(op: Cl) -> Option<Op> {
    Some(match op {
        Cl::acos => Op::Acos,
        Cl::acosh => Op::Acosh,
        Cl::asin => Op::Asin,
        Cl::asinh => Op::Asinh,
        Cl::atan => Op::Atan,
        Cl::atanh => Op::Atanh,
        Cl::cbrt => Op::Cbrt,
        Cl::ceil => Op::Ceil,
        Cl::cos => Op::Cos,
        Cl::cosh => Op::Cosh,
        Cl::cospi => Op::CosPi,
        Cl::erfc => Op::Erfc,
        Cl::erf => Op::Erf,
        Cl::exp => Op::Exp,
        Cl::exp2 => Op::Exp2,
        Cl::exp10 => Op::Exp10,
        Cl::expm1 => Op::Expm1,
        Cl::fabs => Op::Abs,
        Cl::floor => Op::Floor,
        Cl::lgamma => Op::LogGamma,
        Cl::log => Op::Log,
        Cl::log2 => Op::Log2,
        Cl::log10 => Op::Log10,
        Cl::log1p => Op::Log1p,
        Cl::rint => Op::Round,
        Cl::rsqrt => Op::InverseSqrt,
        Cl::sin => Op::Sin,
        Cl::sinh => Op::Sinh,
        Cl::sinpi => Op::SinPi,
        Cl::sqrt => Op::Sqrt,
        Cl::tan => Op::Tan,
        Cl::tanh => Op::Tanh,
        Cl::tanpi => Op::TanPi,
        Cl::tgamma => Op::Gamma,
        Cl::trunc => Op::Trunc,
        _ => return None,
    })
}

/// What a `half_` or `native_` function stands for, and whether it is the latter.
fn approximated(op: Cl) -> Option<(Op, bool)> {
    let exact = match op {
        Cl::half_cos | Cl::native_cos => Op::Cos,
        Cl::half_divide | Cl::native_divide | Cl::half_recip | Cl::native_recip => Op::Divide,
        Cl::half_exp | Cl::native_exp => Op::Exp,
        Cl::half_exp2 | Cl::native_exp2 => Op::Exp2,
        Cl::half_exp10 | Cl::native_exp10 => Op::Exp10,
        Cl::half_log | Cl::native_log => Op::Log,
        Cl::half_log2 | Cl::native_log2 => Op::Log2,
        Cl::half_log10 | Cl::native_log10 => Op::Log10,
        Cl::half_powr | Cl::native_powr => Op::Pow,
        Cl::half_rsqrt | Cl::native_rsqrt => Op::InverseSqrt,
        Cl::half_sin | Cl::native_sin => Op::Sin,
        Cl::half_sqrt | Cl::native_sqrt => Op::Sqrt,
        Cl::half_tan | Cl::native_tan => Op::Tan,
        _ => return None,
    };
    Some((exact, op as u32 >= Cl::native_cos as u32))
}

/// For a formula that need not give what the function does for an infinity or a NaN.
pub fn if_finite(m: Math, operands: &[Number], result: Number) -> Number {
    let all = operands.iter().fold(Number::TRUE, |all, &number| m.both(all, m.is_finite(number)));
    m.unspecified_if(m.untrue(all), result)
}

/// These functions may be one step further off than those in radians, and a step can double on the way.
fn in_half_turns(m: Math, radians: Number) -> Number {
    m.unary(Op::Widen(4), m.formula(Operation::Times(FRAC_1_PI), &[radians]))
}

fn with_sign_of(m: Math, a: Number, b: Number) -> Number {
    let magnitude = m.abs(a);
    m.select(m.has_sign_bit(b), m.unary(Op::Negate, magnitude), magnitude)
}

fn by_magnitude(m: Math, [beats, at_tie]: [Op; 2], a: Number, b: Number) -> Number {
    let (left, right) = (m.abs(a), m.abs(b));
    m.select(m.binary(beats, left, right), a, m.select(m.binary(beats, right, left), b, m.binary(at_tie, a, b)))
}

fn positive_power(m: Math, a: Number, b: Number) -> Number {
    let is_odd_case = m.either(m.by(Op::Less, a, 0), m.both(m.by(Op::Equal, a, 0), m.by(Op::LessEqual, b, 0)));
    if_finite(m, &[a, b], m.unspecified_if(is_odd_case, m.binary(Op::Pow, a, b)))
}

fn root(m: Math, a: Number, n: Math, degree: Number) -> Number {
    let power = m.binary(Op::Pow, m.abs(a), m.binary(Op::Divide, m.number(1), n.convert(degree, m.ty)));
    let has_none = m.both(m.by(Op::LessEqual, a, 0), n.by(Op::Equal, n.by(Op::And, degree, 1), 0));
    m.unspecified_if(m.either(has_none, n.by(Op::Equal, degree, 0)), with_sign_of(m, power, a))
}

fn round_away(m: Math, a: Number) -> Number {
    let away = m.select(m.by(Op::Less, a, 0), m.unary(Op::Floor, a), m.unary(Op::Ceil, a));
    m.select(is_tie(m, a), away, m.unary(Op::Round, a))
}

fn mix(m: Math, operands @ [from, to, share]: [Number; 3]) -> Number {
    let mixed = m.give_or_take(m.add(from, m.multiply(m.subtract(to, from), share)), m.number(1e-3));
    let is_outside = m.either(m.by(Op::Less, share, 0), m.by(Op::Greater, share, 1));
    if_finite(m, &operands, m.unspecified_if(is_outside, m.between(mixed, m.formula(Operation::Mix, &operands))))
}

/// As an `i32`. The target chooses it for a zero or a NaN.
fn binary_exponent(m: Math, a: Number) -> Number {
    let n = m.of(Scalar::I32);
    n.unspecified_if(m.by(Op::Equal, a, 0), n.by(Op::Subtract, m.unary(Op::Exponent, a), 1))
}

fn gamma_sign(m: Math, a: Number) -> Number {
    let (n, floor) = (m.of(Scalar::I32), m.unary(Op::Floor, a));
    let is_negative = m.by(Op::Less, m.binary(Op::ExactRemainder, floor, m.number(2)), 0);
    n.unspecified_if(
        m.both(m.by(Op::LessEqual, a, 0), m.equal(a, floor)),
        n.select(is_negative, n.whole(-1), n.whole(1)),
    )
}

fn next_after(m: Math, a: Number, b: Number) -> Number {
    let (n, grows) = (m.unsigned(), m.of(Scalar::Bool).equal(m.less(a, b), m.by(Op::Greater, a, 0)));
    let next = n.unary(Op::Reinterpret(m.ty), n.add(m.bits(a), n.select(grows, n.whole(1), n.whole(-1))));
    // Around zero the result depends on whether the target flushes.
    let is_tiny = m.by(Op::LessEqual, m.abs(a), Format::of(m.ty).least_normal());
    m.unspecified_if(m.either(is_tiny, m.either(m.is_nan(a), m.is_nan(b))), m.select(m.equal(a, b), b, next))
}
