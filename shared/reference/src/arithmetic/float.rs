//! The operations on floats that languages ask to be correctly rounded, and division.

use super::convert::floats_with_bits;
use super::interval::{Interval, greater, lesser};
use super::real::{Real, Terms};
use super::{Format, Mark, Value, compare, integer_bounds, is_decided, range};
use crate::ir::{Accuracy, FloatRules, Op, Rounding, WidthRules};
use kerf_model::{Doubt, Scalar};

/// The floats of one type, under one language's rules.
#[derive(Clone, Copy)]
pub struct Floats {
    pub(super) format: Format,
    pub(super) width: WidthRules,
    pub(super) accuracy: Accuracy,
    keeps_order: bool,
    never_fuses: bool,
}

/// The error is the mark of a result that has no bounds.
pub(super) type Bounds<T = Interval> = Result<T, Mark>;

pub(super) const NOT_FINITE: Mark = Mark::Open(Doubt::NotFinite);
pub(super) const NO_ACCURACY: Mark = Mark::Open(Doubt::Accuracy);

impl Floats {
    #[inline(always)]
    pub fn new(ty: Scalar, rules: &FloatRules) -> Self {
        let FloatRules { accuracy, keeps_order, never_fuses, .. } = *rules;
        Self { format: Format::of(ty), width: rules.of(ty), accuracy, keeps_order, never_fuses }
    }

    #[inline(always)]
    fn flushed(&self, bounds: Interval) -> Interval {
        let may_flush = bounds.abs().low < self.format.least_normal() && !self.width.keeps_subnormals;
        if may_flush { bounds.hull(Interval::point(0.0)) } else { bounds }
    }

    #[inline(always)]
    fn real(&self, value: Value) -> Bounds<Real> {
        let (ty, number) = (self.format.ty, self.format.decode(value.bits));
        match value.mark {
            Mark::Bounded(real) if real.terms.is_rounded() => Ok(Real::leaf(ty, self.flushed(real.precise))),
            Mark::Bounded(real) => Ok(real),
            Mark::Terms(terms) => Ok(Real { ty, precise: Interval::point(number), terms }),
            Mark::Exact if number.is_finite() => Ok(Real::leaf(ty, self.flushed(Interval::point(number)))),
            Mark::Exact => Err(NOT_FINITE),
            // PTX uses bits as a float with no cast.
            Mark::Range { ty: word, .. } if word.size() == ty.size() => {
                floats_with_bits(self.format, word, value).map(|bounds| Real::leaf(ty, self.flushed(bounds)))
            }
            other => Err(other.join(Mark::Exact)),
        }
    }

    /// The floats that an operation may take `value` for.
    #[inline(always)]
    pub(super) fn bounds(&self, value: Value) -> Bounds {
        if matches!(value.mark, Mark::Terms(_)) {
            return Ok(Interval::point(self.format.decode(value.bits)));
        }
        Ok(self.flushed(self.real(value)?.bounds(self.format, self.width.rounding).ok_or(NOT_FINITE)?))
    }

    /// A result that is one of the floats between the bounds. `number` is what it would be at best.
    pub(super) fn result(&self, number: f64, bounds: Bounds) -> Value {
        let bits = self.format.encode(number);
        match bounds.map(|bounds| self.flushed(bounds)) {
            Err(mark) => Value { bits, mark },
            Ok(bounds) if bounds.magnitude() > self.format.largest() => Value { bits, mark: NOT_FINITE },
            Ok(bounds) => {
                let nearest = self.format.decode(bits);
                let inside =
                    if nearest.is_nan() { bounds.low } else { lesser(greater(nearest, bounds.low), bounds.high) };
                let mark =
                    if bounds.is_point() { Mark::Exact } else { Mark::Bounded(Real::leaf(self.format.ty, bounds)) };
                Value { bits: self.format.encode(inside), mark }
            }
        }
    }

    /// A correctly rounded result.
    pub(super) fn rounded(&self, number: f64, precise: Bounds) -> Value {
        let round = |precise| Real::unrounded(self.format.ty, precise).bounds(self.format, self.width.rounding);
        self.result(number, precise.and_then(|precise| round(precise).ok_or(NOT_FINITE)))
    }

    /// A constant that the compiler rounds, either way.
    pub fn literal(ty: Scalar, number: f64) -> Value {
        Self::new(ty, &FloatRules::default()).rounded(number, Ok(Interval::point(number)))
    }

    pub fn between(ty: Scalar, low: f64, high: f64) -> Mark {
        Mark::Bounded(Real::leaf(ty, Interval { low, high }))
    }

    pub(super) fn settle(&self, value: Value) -> Value {
        self.result(self.format.decode(value.bits), self.bounds(value))
    }

    pub(super) fn either(&self, chosen: Value, other: Value) -> Value {
        let bounds = self.both(chosen, other).map(|(a, b)| a.hull(b));
        self.result(self.format.decode(chosen.bits), bounds)
    }

    pub(super) fn both(&self, a: Value, b: Value) -> Bounds<(Interval, Interval)> {
        both(self.bounds(a), self.bounds(b))
    }

    /// Whether the rules pin down the infinity or NaN among these numbers.
    pub(super) fn is_special(&self, operands: [Value; 3], numbers: [f64; 3]) -> bool {
        let is_sure = |value: &Value| value.mark.is_certain() && self.bounds(*value).is_ok_and(Interval::is_point);
        let is_infinite = |value: &Value| value.mark.is_certain() && !self.format.decode(value.bits).is_finite();
        self.width.keeps_specials
            && numbers.iter().any(|number| !number.is_finite() || number.abs() > 2.0 * self.format.largest())
            && operands.iter().all(|value| is_sure(value) || is_infinite(value))
    }

    #[inline(always)]
    pub fn apply(&self, op: Op, a: Value, b: Value, c: Value) -> Value {
        match op {
            Op::Add | Op::Subtract | Op::Multiply => self.arithmetic(op, a, b),
            Op::Square => self.arithmetic(op, a, a),
            _ if op.compares() => self.comparison(op, a, b),
            _ => self.less_common(op, a, b, c),
        }
    }

    /// Tries the quick way: both operands are exact, and so is the result in every order.
    #[inline(always)]
    fn arithmetic(&self, op: Op, a: Value, b: Value) -> Value {
        let format = self.format;
        let (x, y) = (format.decode(a.bits), format.decode(b.bits));
        let (y, is_sum) = (if op == Op::Subtract { -y } else { y }, matches!(op, Op::Add | Op::Subtract));
        let number = if is_sum { x + y } else { x * y };
        let bits = format.encode(number);
        if a.mark.is_certain() && b.mark.is_certain() && format.decode(bits) == number {
            let (left, right) = (Interval::point(x), Interval::point(y));
            let is_exact = if is_sum { left.plus(right) } else { left.times(right) }.is_point();
            let terms = |mark| if let Mark::Terms(terms) = mark { Some(terms) } else { None };
            let right =
                terms(b.mark).map_or_else(|| Terms::of(right), |it| if op == Op::Subtract { it.negated() } else { it });
            let left = terms(a.mark).unwrap_or_else(|| Terms::of(left));
            let terms = if is_sum { left.plus(right) } else { left.times(right) };
            if is_exact && format.is_ordinary(x) && format.is_ordinary(y) && format.is_ordinary(number) {
                if self.keeps_order {
                    return Value::exact(bits);
                } else if terms.are_exact(format) {
                    return Value { bits, mark: Mark::Terms(terms) };
                }
            }
        }
        self.inexact(op, a, b, [x, y, number])
    }

    #[inline(always)]
    fn inexact(&self, op: Op, a: Value, b: Value, numbers @ [_, _, number]: [f64; 3]) -> Value {
        let (format, is_sum) = (self.format, matches!(op, Op::Add | Op::Subtract));
        let real = both(self.real(a), self.real(b)).and_then(|(a, b)| {
            match op {
                Op::Add => a.plus(b, format),
                Op::Subtract => a.plus(b.negated(), format),
                Op::Square => a.squared(format),
                _ => a.times(b, format),
            }
            .filter(|real| real.precise.magnitude() <= format.largest())
            .ok_or(NOT_FINITE)
        });
        let value = Value { bits: format.encode(number), mark: real.map_or_else(|open| open, Mark::Bounded) };
        if self.keeps_order || self.width.keeps_specials {
            return self.strictly(value, [a, b, a], numbers, is_sum || self.never_fuses);
        }
        value
    }

    /// Applies the rules that promise more than WGSL's.
    #[inline(never)]
    fn strictly(&self, value: Value, operands: [Value; 3], numbers: [f64; 3], is_final: bool) -> Value {
        // `f64` has no room for the unrounded result, but the host has rounded it rightly.
        let is_hosts = self.width.rounding == Rounding::Nearest
            && operands.iter().all(|operand| operand.mark.is_certain())
            && (self.width.keeps_subnormals || numbers.iter().all(|&number| self.format.is_ordinary(number)))
            && matches!(value.mark, Mark::Bounded(_));
        match self.keeps_order && is_final {
            _ if self.is_special(operands, numbers) => Value::exact(value.bits),
            true if is_hosts => Value::exact(value.bits),
            true => self.settle(value),
            false => value,
        }
    }

    #[inline(always)]
    fn comparison(&self, op: Op, a: Value, b: Value) -> Value {
        let (x, y) = (self.format.decode(a.bits), self.format.decode(b.bits));
        let is_plain = |value: Value, number| value.mark.is_certain() && self.format.is_ordinary(number);
        let mark = if is_plain(a, x) && is_plain(b, y) { Mark::Exact } else { self.decision(op, a, b) };
        Value { bits: compare(op, x, y), mark }
    }

    /// Like [`Self::bounds`], but an infinity or NaN is itself where the rules keep it.
    fn extended_bounds(&self, value: Value) -> Bounds {
        let number = self.format.decode(value.bits);
        let is_kept = self.width.keeps_specials && value.mark.is_certain() && !number.is_finite();
        if is_kept { Ok(Interval::point(number)) } else { self.bounds(value) }
    }

    #[inline(never)]
    fn decision(&self, op: Op, a: Value, b: Value) -> Mark {
        match both(self.extended_bounds(a), self.extended_bounds(b)) {
            Ok((a, b)) if a.low.is_nan() || b.low.is_nan() || is_decided(op, (a.low, a.high), (b.low, b.high)) => {
                Mark::Exact
            }
            Ok(_) => Mark::Open(Doubt::Rounding),
            Err(mark) => mark,
        }
    }

    #[inline(never)]
    fn less_common(&self, op: Op, a: Value, b: Value, c: Value) -> Value {
        let format = self.format;
        let (x, y) = (format.decode(a.bits), format.decode(b.bits));
        let exactly = |function: fn(f64) -> f64| match self.is_special([a; 3], [x; 3]) {
            true => Value::exact(format.encode(function(x))),
            false => self.result(function(x), self.bounds(a).map(|bounds| bounds.map(function))),
        };
        match op {
            Op::Negate => match a.mark {
                Mark::Terms(terms) => Value { bits: format.encode(-x), mark: Mark::Terms(terms.negated()) },
                Mark::Bounded(real) if !real.terms.is_rounded() => {
                    Value { bits: format.encode(-x), mark: Mark::Bounded(real.negated()) }
                }
                _ => exactly(|x| -x),
            },
            Op::Abs if self.is_special([a; 3], [x; 3]) => exactly(f64::abs),
            Op::Abs => self.result(x.abs(), self.bounds(a).map(Interval::abs)),
            Op::Sign => exactly(|x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))),
            Op::Floor => exactly(libm::floor),
            Op::Ceil => exactly(libm::ceil),
            Op::Trunc => exactly(libm::trunc),
            Op::Round => exactly(libm::rint),
            Op::Settle if a.mark.is_certain() => Value::exact(a.bits),
            Op::Settle => self.settle(a),
            Op::Loosen => a.depending_on(NO_ACCURACY),
            Op::Min | Op::Max => self.extreme(op, a, b),
            Op::Clamp => {
                // With its bounds crossed, a target may give the median instead.
                let clamped = self.extreme(Op::Min, self.extreme(Op::Max, a, b), c);
                let lower = self.extreme(Op::Min, a, b);
                let may_cross = self.both(b, c).is_ok_and(|(low, high)| low.high > high.low);
                let median = self.extreme(Op::Max, lower, clamped);
                if may_cross { self.either(clamped, median) } else { clamped }
            }
            Op::IsNan | Op::IsInfinite => {
                let bits = u64::from(if op == Op::IsNan { x.is_nan() } else { x.is_infinite() });
                Value { bits, mark: self.extended_bounds(a).err().unwrap_or_default() }
            }
            Op::Significand | Op::Exponent => self.split(op, a),
            Op::Scale => self.scale(a, b),
            Op::Quantize | Op::QuantizeLoosely => self.quantize(op, a, y),
            Op::FusedMultiplyAdd => {
                let (z, operands) = (format.decode(c.bits), [a, b, c]);
                let number = libm::fma(x, y, z);
                let precise = both(self.both(a, b), self.bounds(c)).map(|((a, b), c)| a.times(b).plus(c));
                match self.is_special(operands, [x + y, z, number]) {
                    true => Value::exact(format.encode(number)),
                    false => self.rounded(number, precise),
                }
            }
            Op::Divide => self.divide(a, b),
            _ if matches!(self.accuracy, Accuracy::Ptx | Accuracy::OneTarget) => self.approximation(op, a),
            _ => self.elementary(op, a, b),
        }
    }

    fn extreme(&self, op: Op, a: Value, b: Value) -> Value {
        let (x, y) = (self.format.decode(a.bits), self.format.decode(b.bits));
        let pick = if op == Op::Min { lesser } else { greater };
        let number = if x.is_nan() { y } else { pick(x, y) };
        match both(self.extended_bounds(a), self.extended_bounds(b)) {
            Ok((a, b)) if a.low.is_nan() || b.low.is_nan() => {
                let known = self.accuracy == Accuracy::Opencl && !(a.low < a.high || b.low < b.high);
                Value { bits: self.format.encode(number), mark: if known { Mark::Exact } else { NOT_FINITE } }
            }
            Ok(_) if number.is_infinite() => Value::exact(self.format.encode(number)),
            bounds => self.result(number, bounds.map(|(a, b)| a.corners(b, pick))),
        }
    }

    /// `frexp` is only known where it does not jump.
    fn split(&self, op: Op, a: Value) -> Value {
        let (significand, exponent) = libm::frexp(self.format.decode(a.bits));
        let bounds = self.bounds(a).and_then(|bounds| {
            let is_steady =
                bounds.is_point() || (!bounds.contains(0.0) && libm::frexp(bounds.low).1 == libm::frexp(bounds.high).1);
            if is_steady { Ok(bounds.map(|number| libm::frexp(number).0)) } else { Err(Mark::Open(Doubt::Rounding)) }
        });
        match op {
            Op::Exponent => Value { bits: (exponent as u32).into(), mark: bounds.err().unwrap_or_default() },
            _ => self.result(significand, bounds),
        }
    }

    /// Shaders may multiply by `2^exponent`, which may itself be flushed or overflow.
    fn scale(&self, a: Value, exponent: Value) -> Value {
        let number = libm::scalbn(self.format.decode(a.bits), exponent.bits as i32);
        let powers = integer_bounds(Scalar::I32, exponent).ok_or_else(|| exponent.mark.join(Mark::Exact));
        let precise = both(self.bounds(a), powers).and_then(|(bounds, (least, most))| {
            let scaled = |power| bounds.map(|number| libm::scalbn(number, power as i32));
            let (mut scaled, bias) = (scaled(least).hull(scaled(most)), i128::from(self.format.bias));
            if bounds.magnitude() != 0.0 && scaled.abs().low < f64::MIN_POSITIVE {
                scaled = scaled.nudged();
            }
            match self.accuracy {
                Accuracy::Opencl => Ok(scaled),
                _ if most > bias => Err(NOT_FINITE),
                _ if least <= -bias => Ok(scaled.hull(Interval::point(0.0))),
                _ => Ok(scaled),
            }
        });
        self.rounded(number, precise)
    }

    fn quantize(&self, op: Op, a: Value, scale: f64) -> Value {
        let bits = u64::from(libm::floor(self.format.decode(a.bits) * scale + 0.5) as i32 as u32);
        let scaled = match self.bounds(a) {
            Ok(bounds) => bounds.times(Interval::point(scale)),
            Err(mark) => return Value { bits, mark },
        };
        let (low, high) = match op {
            Op::QuantizeLoosely => (libm::floor(scaled.low), libm::ceil(scaled.high)),
            _ => {
                let Interval { low, high } = scaled.widened(2.0 * scaled.magnitude() * self.format.epsilon());
                (libm::ceil(low - 0.5), libm::floor(high + 0.5))
            }
        };
        range::between(Scalar::I32, bits, (low as i128, high as i128), Doubt::Rounding)
    }

    pub(super) fn divide(&self, a: Value, b: Value) -> Value {
        let format = self.format;
        let (x, y) = (format.decode(a.bits), format.decode(b.bits));
        let bits = format.encode(x / y);
        let is_opencl = self.accuracy == Accuracy::Opencl;
        let is_rounded_once = is_opencl && format.ty == Scalar::F64 && a.mark.is_certain() && b.mark.is_certain();
        if self.is_special([a, b, a], [x, y, x / y]) || (is_rounded_once && format.is_ordinary(x / y)) {
            return Value::exact(bits);
        }
        let quotient = both(self.real(a), self.bounds(b)).and_then(|(dividend, divisor)| {
            let is_in_range = divisor.abs().is_inside(format.least_normal(), 1.0 / format.least_normal());
            match divisor.contains(0.0) {
                true => Err(NOT_FINITE),
                false if !is_in_range && !is_opencl => Err(NO_ACCURACY),
                false => {
                    dividend.over(divisor, format).filter(|it| it.precise.magnitude().is_finite()).ok_or(NOT_FINITE)
                }
            }
        });
        let value = Value { bits, mark: quotient.map_or_else(|open| open, Mark::Bounded) };
        match format.ty {
            _ if self.keeps_order => self.settle(value),
            Scalar::F64 => self.result(x / y, self.bounds(value).map(|bounds| self.within_ulps(bounds, 2.5))),
            _ => value,
        }
    }
}

/// Poison wins over a doubt, on whichever side it is.
#[inline(always)]
pub(super) fn both<A, B>(a: Bounds<A>, b: Bounds<B>) -> Bounds<(A, B)> {
    match (a, b) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (a, b) => Err(a.err().unwrap_or_default().join(b.err().unwrap_or_default())),
    }
}
