//! What is known of the result of an [`Ieee`] operation, and of the functions that PTX approximates.

use super::elementary::{evaluate, image};
use super::float::{Bounds, Floats, NO_ACCURACY, NOT_FINITE, both};
use super::interval::Interval;
use super::real::Real;
use super::{Mark, Value, integer_between, integer_bounds, softfloat};
use crate::ir::{Accuracy, Exact, FloatRules, Ieee, Op};
use kerf_model::{Doubt, Scalar};
use std::f64::consts::PI;

pub fn apply(rules: &FloatRules, op: Ieee, ty: Scalar, operands: [Value; 3]) -> Value {
    let (bits, to) = (softfloat::compute(op, ty, operands.map(|operand| operand.bits)), op.result(ty));
    let are_certain = operands.iter().all(|operand| operand.mark.is_certain());
    if rules.accuracy == Accuracy::OneTarget {
        return operands.iter().fold(Value::exact(bits), |value, operand| value.depending_on(operand.mark));
    }
    let floats = Floats::new(ty, rules);
    let is_unrounded = |value: &Value| matches!(value.mark, Mark::Bounded(real) if !real.terms.is_rounded());
    let is_nan = !matches!(op.function, Exact::ToInteger(_)) && softfloat::decode(to, bits).is_nan();
    let value = match op.function {
        _ if is_nan => Value { bits, mark: operands.iter().fold(NOT_FINITE, |mark, it| mark.join(it.mark)) },
        Exact::FusableMultiply => floats.product(op, operands, bits),
        _ if are_certain => Value::exact(bits),
        Exact::FusableAdd if operands.iter().any(is_unrounded) => floats.fused_or_not(op, operands, bits),
        Exact::Negate if is_unrounded(&operands[0]) => floats.apply(Op::Negate, operands[0], operands[0], operands[0]),
        _ => at_corners(rules, op, ty, operands, bits).unwrap_or_else(|mark| Value { bits, mark }),
    };
    Value { bits, ..value }
}

/// The bits of the least and the greatest that an operand may be.
fn ends(rules: &FloatRules, ty: Scalar, value: Value) -> Bounds<[u64; 2]> {
    match value.mark {
        Mark::Exact | Mark::Terms(_) => Ok([value.bits; 2]),
        _ if ty.is_float() => {
            let floats = Floats::new(ty, rules);
            floats.bounds(value).map(|it| {
                if it.is_point() { [value.bits; 2] } else { [it.low, it.high].map(|end| floats.format.encode(end)) }
            })
        }
        Mark::Range { why: Doubt::Rounding, .. } if let Some((low, high)) = integer_bounds(ty, value) => {
            Ok([low, high].map(|end| end as u64 & ty.mask()))
        }
        other => Err(other.join(Mark::Exact)),
    }
}

/// Each function is monotonic in each operand, but across zero.
fn at_corners(rules: &FloatRules, op: Ieee, ty: Scalar, operands: [Value; 3], bits: u64) -> Bounds<Value> {
    let (to, is_from_integer) = (op.result(ty), matches!(op.function, Exact::FromInteger(_)));
    let [a, b, c] = operands.map(|operand| ends(rules, ty, operand));
    let ((a, b), c) = both(both(a, b), c)?;
    let spans_zero = |[low, high]: [u64; 2]| low != high && ty.to_f64(low) <= 0.0 && ty.to_f64(high) >= 0.0;
    let is_unsteady = op.function == Exact::Divide && spans_zero(b);
    let mut results: Vec<u64> = (0..8usize)
        .map(|corner| softfloat::compute(op, ty, [a[corner & 1], b[corner >> 1 & 1], c[corner >> 2]]))
        .collect();
    results.extend((op.function == Exact::Abs && spans_zero(a)).then_some(0));
    if is_unsteady || !(ty.is_float() || is_from_integer) {
        return Err(Mark::Open(Doubt::Rounding));
    } else if results.iter().all(|&result| result == bits) {
        return Ok(Value::exact(bits));
    } else if let Exact::ToInteger(_) = op.function {
        let numbers = || results.iter().map(|&result| to.integer(result));
        let ends = numbers().min().zip(numbers().max()).unwrap_or_default();
        return Ok(integer_between(to, bits, ends, Doubt::Rounding));
    } else if !to.is_float() {
        return Err(Mark::Open(Doubt::Rounding));
    }
    let numbers = || results.iter().map(|&result| to.to_f64(result));
    let hull = numbers().map(Interval::point).reduce(Interval::hull).filter(|_| numbers().all(f64::is_finite));
    Ok(Floats::new(to, rules).result(to.to_f64(bits), hull.ok_or(NOT_FINITE)))
}

impl Floats {
    /// What an operand may be to an operation that flushes, or does not.
    fn flushed_by(&self, op: Ieee, bounds: Interval) -> Interval {
        let may_flush = op.flushes && bounds.abs().low < self.format.least_normal();
        if may_flush { bounds.hull(Interval::point(0.0)) } else { bounds }
    }

    /// It keeps its digits, for the sum that it may become part of.
    fn product(&self, op: Ieee, [a, b, _]: [Value; 3], bits: u64) -> Value {
        let is_infinite = |value: Value| value.mark.is_certain() && self.format.decode(value.bits).is_infinite();
        if a.mark.is_certain() && b.mark.is_certain() && (is_infinite(a) || is_infinite(b)) {
            return Value::exact(bits);
        }
        let precise = self.both(a, b).map(|(a, b)| self.flushed_by(op, a).times(self.flushed_by(op, b)));
        let mark = match precise.map(|precise| self.flushed_by(op, precise)) {
            Ok(precise) if precise.magnitude() > self.format.largest() => NOT_FINITE,
            Ok(precise) if precise == Interval::point(self.format.decode(bits)) => Mark::Exact,
            Ok(precise) => Mark::Bounded(Real::unrounded(self.format.ty, precise)),
            Err(mark) => mark,
        };
        Value { bits, mark }
    }

    fn fused_or_not(&self, op: Ieee, [a, b, _]: [Value; 3], bits: u64) -> Value {
        let term = |value: Value| {
            let rounded = self.flushed_by(op, self.bounds(value)?);
            Ok(if let Mark::Bounded(real) = value.mark { rounded.hull(real.precise) } else { rounded })
        };
        let sum = both(term(a), term(b)).map(|(a, b)| self.flushed_by(op, a.plus(b)));
        self.rounded(self.format.decode(bits), sum)
    }

    /// A function of PTX with `.approx`. One target is taken to round it correctly.
    pub(super) fn approximation(&self, op: Op, a: Value) -> Value {
        let x = self.format.decode(a.bits);
        let number = evaluate(op, x, x);
        let bits = if number.is_nan() { softfloat::nan(self.format.ty) } else { self.format.encode(number) };
        // The manual has a table of the results for zeros and infinities.
        let is_listed = a.mark.is_certain() && (x == 0.0 || x.is_infinite()) && !number.is_nan();
        if self.accuracy == Accuracy::OneTarget || (is_listed && (x != 0.0 || !matches!(op, Op::Cos))) {
            return Value::exact(bits).depending_on(a.mark);
        }
        let bounds = self.bounds(a).and_then(|x| self.approximate(op, x, image(op, x, x)?));
        let with_nearest = |bounds: Interval| bounds.hull(Interval::point(self.format.decode(bits)));
        Value { bits, ..self.result(number, bounds.map(with_nearest)) }
    }

    fn approximate(&self, op: Op, x: Interval, image: Interval) -> Bounds {
        let absolute = |power: f64| self.within(image, libm::exp2(power), libm::exp2(power));
        let relative = |power: f64| {
            let error = (libm::exp2(power) * image.magnitude()).max(self.format.ulp(image.magnitude()));
            self.within(image, error, error)
        };
        Ok(match (op, self.format.ty) {
            (Op::Widen(ulps), _) => self.within_ulps(x, ulps.into()),
            (Op::Exp2, Scalar::F16) => relative(-9.9),
            (Op::Tanh, Scalar::F16) => absolute(-10.987),
            (Op::Exp2, _) => self.within_ulps(image, 2.5),
            (Op::Tanh, _) => relative(-11.0),
            (Op::Sqrt, _) => relative(-23.0),
            (Op::InverseSqrt, _) => relative(-22.9),
            (Op::Log2, _) if x.high <= 0.5 || x.low >= 2.0 => relative(-22.0),
            (Op::Log2, _) => relative(-22.0).hull(absolute(-22.0)),
            (Op::Sin | Op::Cos, _) if x.magnitude() <= 2.0 * PI => absolute(-20.5),
            (Op::Sin | Op::Cos, _) if x.magnitude() <= 100.0 * PI => absolute(-14.7),
            _ => return Err(NO_ACCURACY),
        })
    }
}
