//! The functions that a target may approximate, and how closely.
//!
//! WGSL's and Vulkan's tables give the same errors, but that WGSL allows an absolute error as well for
//! three functions; both are held to the wider. Their `f64` has to be only as accurate as `f32`.

use super::float::{Bounds, Floats, NO_ACCURACY, NOT_FINITE};
use super::format::power_of_two;
use super::interval::Interval;
use super::{Format, Mark, Value};
use crate::ir::{Accuracy, Op};
use kerf_model::{Doubt, Scalar};
use std::f64::consts::PI;

pub(super) fn evaluate(op: Op, x: f64, y: f64) -> f64 {
    // The reduction is exact, and leaves an angle near zero wherever the result is near zero.
    let sin_pi = |x: f64| {
        let whole = libm::rint(x);
        libm::sin(PI * (x - whole)) * if libm::fmod(whole, 2.0) == 0.0 { 1.0 } else { -1.0 }
    };
    let cos_pi = |x: f64| sin_pi(0.5 - libm::remainder(x, 2.0).abs());
    match op {
        Op::Widen(_) => x,
        Op::Remainder | Op::ExactRemainder => libm::fmod(x, y),
        Op::NearestRemainder => libm::remainder(x, y),
        Op::Sqrt => libm::sqrt(x),
        Op::InverseSqrt => 1.0 / libm::sqrt(x),
        Op::Cbrt => libm::cbrt(x),
        Op::Hypot => libm::hypot(x, y),
        Op::Exp => libm::exp(x),
        Op::Exp2 => libm::exp2(x),
        Op::Exp10 => libm::exp10(x),
        Op::Expm1 => libm::expm1(x),
        Op::Log => libm::log(x),
        Op::Log2 => libm::log2(x),
        Op::Log10 => libm::log10(x),
        Op::Log1p => libm::log1p(x),
        Op::Pow => libm::pow(x, y),
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::Tan => libm::tan(x),
        Op::SinPi => sin_pi(x),
        Op::CosPi => cos_pi(x),
        Op::TanPi => sin_pi(x) / cos_pi(x),
        Op::Asin => libm::asin(x),
        Op::Acos => libm::acos(x),
        Op::Atan => libm::atan(x),
        Op::Atan2 => libm::atan2(x, y),
        Op::Sinh => libm::sinh(x),
        Op::Cosh => libm::cosh(x),
        Op::Tanh => libm::tanh(x),
        Op::Asinh => libm::asinh(x),
        Op::Acosh => libm::acosh(x),
        Op::Atanh => libm::atanh(x),
        Op::Erf => libm::erf(x),
        Op::Erfc => libm::erfc(x),
        Op::Gamma => libm::tgamma(x),
        Op::LogGamma => libm::lgamma(x),
        _ => unreachable!("{op:?} is not an operation on floats"),
    }
}

/// The true results for all operands between the bounds.
pub(super) fn image(op: Op, x: Interval, y: Interval) -> Bounds {
    let takes_two = matches!(op, Op::Pow | Op::Atan2 | Op::Hypot);
    let (x, y) = if matches!(op, Op::Cosh | Op::Hypot) { (x.abs(), y.abs()) } else { (x, y) };
    let ends = [(x.low, y.low), (x.high, y.high), (x.low, y.high), (x.high, y.low)];
    let is_point = x.is_point() && y.is_point();
    let mut image = Interval { low: f64::INFINITY, high: f64::NEG_INFINITY };
    for &(x, y) in &ends[..if is_point { 1 } else { 2 + 2 * usize::from(takes_two) }] {
        let number = evaluate(op, x, y);
        if !number.is_finite() {
            return Err(NOT_FINITE);
        }
        image = image.hull(Interval::point(number));
    }
    // Whether `x / unit` passes `phase` and some whole number of periods.
    let passes = |unit: f64, phase: f64, period: f64| {
        let turns = x.map(|x| (x / unit - phase) / period);
        let turns = turns.widened(1e-15 * (1.0 + turns.magnitude()));
        libm::ceil(turns.low) <= turns.high
    };
    let unit = if matches!(op, Op::Sin | Op::Cos | Op::Tan) { PI } else { 1.0 };
    let is_unsteady = match op {
        _ if is_point => false,
        Op::Sin | Op::Cos | Op::SinPi | Op::CosPi => {
            let peak = if matches!(op, Op::Sin | Op::SinPi) { 0.5 } else { 0.0 };
            let (low, high) = (passes(unit, peak + 1.0, 2.0), passes(unit, peak, 2.0));
            image = Interval { low: if low { -1.0 } else { image.low }, high: if high { 1.0 } else { image.high } };
            false
        }
        Op::Tan | Op::TanPi => passes(unit, 0.5, 1.0),
        Op::Atan2 => x.contains(0.0) && y.low <= 0.0,
        Op::Pow => x.contains(0.0) || (x.low < 0.0 && !y.is_point()),
        Op::Gamma => x.low < 1.5,
        _ => false,
    };
    // `libm` is itself a few `f64` steps off.
    if is_unsteady {
        Err(Mark::Open(Doubt::Rounding))
    } else {
        Ok(image.widened(4.0 * f64::EPSILON * image.magnitude()))
    }
}

fn opencl_ulps(op: Op) -> Bounds<f64> {
    Ok(match op {
        Op::InverseSqrt | Op::Cbrt | Op::Log1p => 2.0,
        Op::Sqrt | Op::Exp | Op::Exp2 | Op::Exp10 | Op::Expm1 | Op::Log | Op::Log2 | Op::Log10 => 3.0,
        Op::Atan | Op::Atanh | Op::Tan | Op::Tanh => 5.0,
        Op::Atan2 | Op::TanPi => 6.0,
        Op::Pow | Op::Erf | Op::Erfc | Op::Gamma => 16.0,
        Op::LogGamma => return Err(NO_ACCURACY),
        _ => 4.0,
    })
}

impl Floats {
    /// The format in whose steps errors are counted.
    fn measure(&self) -> Format {
        if self.format.ty == Scalar::F64 && self.accuracy != Accuracy::Opencl {
            Format { precision: 24, ..self.format }
        } else {
            self.format
        }
    }

    /// The floats whose distance from `image` is at most `below` under it, or `above` over it.
    pub(super) fn within(&self, image: Interval, below: f64, above: f64) -> Interval {
        let (low, high) = ((image.low - below).next_down(), (image.high + above).next_up());
        // An error of less than one step still allows the nearest float.
        let (ceil, floor) = (|number| self.format.ceil(number), |number| self.format.floor(number));
        Interval::between(ceil(low), floor(high))
    }

    pub(super) fn within_ulps(&self, image: Interval, ulps: f64) -> Interval {
        let error = ulps * self.measure().ulp(image.magnitude());
        // A positive result's lower bound has smaller steps than its upper, but for just below a power of two.
        let near_zero = (2.0 * ulps * self.measure().ulp(image.abs().low)).min(error);
        let is_small = ulps * self.measure().epsilon() < 0.25;
        let below = if image.low > 0.0 && is_small { near_zero } else { error };
        self.within(image, below, if image.high < 0.0 && is_small { near_zero } else { error })
    }

    pub(super) fn elementary(&self, op: Op, a: Value, b: Value) -> Value {
        let (x, y) = (self.format.decode(a.bits), self.format.decode(b.bits));
        let number = evaluate(op, x, y);
        if self.accuracy == Accuracy::Opencl && self.is_special([a, b, a], [x, y, number]) {
            let is_pinned = !self.format.decode(self.format.encode(number)).is_finite() || number == libm::rint(number);
            return Value { bits: self.format.encode(number), mark: if is_pinned { Mark::Exact } else { NOT_FINITE } };
        }
        let bounds = self.both(a, b).and_then(|(x, y)| match op {
            Op::Widen(ulps) => Ok(self.within_ulps(x, ulps.into())),
            Op::Remainder => self.inherited(op, a, b),
            Op::ExactRemainder | Op::NearestRemainder if number.is_nan() => Err(NOT_FINITE),
            Op::ExactRemainder | Op::NearestRemainder if x.is_point() && y.is_point() => Ok(Interval::point(number)),
            Op::ExactRemainder | Op::NearestRemainder => Err(Mark::Open(Doubt::Rounding)),
            _ if self.accuracy == Accuracy::Opencl => Ok(self.within_ulps(image(op, x, y)?, opencl_ulps(op)?)),
            _ => self.in_shaders(op, (a, x), (b, y)),
        });
        let nearest = self.format.decode(self.format.encode(number));
        let with_nearest =
            |bounds: Interval| if nearest.is_finite() { bounds.hull(Interval::point(nearest)) } else { bounds };
        self.result(number, bounds.map(with_nearest))
    }

    fn in_shaders(&self, op: Op, (a, x): (Value, Interval), (b, y): (Value, Interval)) -> Bounds {
        let by_width = |half: f64, single: f64| if self.format.ty == Scalar::F16 { half } else { single };
        let ulps = |ulps| Ok(self.within_ulps(image(op, x, y)?, ulps));
        let absolute = |x, error| Ok(self.within(image(op, x, x)?, error, error));
        let is_normal = |it: Interval| it.abs().is_inside(self.format.least_normal(), 1.0 / self.format.least_normal());
        let rounded_pi = self.format.ceil(PI);
        match op {
            Op::Sin | Op::Cos if x.is_inside(-rounded_pi, rounded_pi) => {
                absolute(x, by_width(power_of_two(-7), power_of_two(-11)))
            }
            Op::Exp | Op::Exp2 => ulps(by_width(1.0, 3.0) + 2.0 * x.magnitude()),
            Op::InverseSqrt => ulps(2.0),
            Op::Log | Op::Log2 if x.high < 0.5 || x.low > 2.0 => ulps(3.0),
            Op::Log | Op::Log2 => Ok(ulps(3.0)?.hull(absolute(x, by_width(power_of_two(-7), power_of_two(-21)))?)),
            Op::Atan => ulps(by_width(5.0, 4096.0)),
            Op::Atan2 if is_normal(y) && x.abs().low >= self.format.least_normal() => ulps(by_width(5.0, 4096.0)),
            // Every implementation gives zero for zero, though the formula would divide by infinity.
            Op::Sqrt if x.low == 0.0 && x.high == 0.0 => Ok(x),
            Op::Sqrt if x.low == 0.0 => {
                let most = Value::exact(self.format.encode(x.high.max(self.format.least_normal())));
                Ok(self.inherited(op, most, most)?.hull(Interval::point(0.0)))
            }
            Op::Asin | Op::Acos => {
                let error = by_width(3.91e-3, if op == Op::Asin { 6.81e-5 } else { 6.77e-5 });
                Ok(self.inherited(op, a, b)?.hull(absolute(x, error)?))
            }
            Op::Tanh => Ok(self.inherited(op, a, b)?.hull(absolute(x, 1e-5)?)),
            _ => self.inherited(op, a, b),
        }
    }

    /// The bounds of the formula from which the specification takes a function's accuracy.
    fn inherited(&self, op: Op, x: Value, y: Value) -> Bounds {
        let two = |op, a, b| self.apply_out_of_line(op, a, b);
        let one = |op, a| two(op, a, a);
        let [unit, half] = [1.0, 0.5].map(|number| Value::exact(self.format.encode(number)));
        let cosine_of_sine = || one(Op::Sqrt, two(Op::Subtract, unit, one(Op::Square, x)));
        let hyperbolic = |op| two(Op::Multiply, two(op, one(Op::Exp, x), one(Op::Exp, one(Op::Negate, x))), half);
        let area = |op| one(Op::Log, two(Op::Add, x, one(Op::Sqrt, two(op, one(Op::Square, x), unit))));
        self.bounds(match op {
            Op::Remainder => two(Op::Subtract, x, two(Op::Multiply, y, one(Op::Trunc, two(Op::Divide, x, y)))),
            Op::Sqrt => two(Op::Divide, unit, one(Op::InverseSqrt, x)),
            Op::Pow => one(Op::Exp2, two(Op::Multiply, y, one(Op::Log2, x))),
            Op::Tan => two(Op::Divide, one(Op::Sin, x), one(Op::Cos, x)),
            Op::Asin => two(Op::Atan2, x, cosine_of_sine()),
            Op::Acos => two(Op::Atan2, cosine_of_sine(), x),
            Op::Sinh => hyperbolic(Op::Subtract),
            Op::Cosh => hyperbolic(Op::Add),
            Op::Tanh => two(Op::Divide, one(Op::Sinh, x), one(Op::Cosh, x)),
            Op::Asinh => area(Op::Add),
            Op::Acosh => area(Op::Subtract),
            Op::Atanh => {
                let ratio = two(Op::Divide, two(Op::Add, unit, x), two(Op::Subtract, unit, x));
                two(Op::Multiply, one(Op::Log, ratio), half)
            }
            _ => return Err(NO_ACCURACY),
        })
    }

    #[inline(never)]
    fn apply_out_of_line(&self, op: Op, a: Value, b: Value) -> Value {
        self.apply(op, a, b, a)
    }
}
