//! Sums and products, in whatever order and grouping a compiler computes them.
//!
//! `(1e20 - 1e20) + 1` needs no rounding as written, yet may come out as 0. So a float is kept as the
//! infinitely precise value of the sum or product that it ends, with enough about the terms to bound
//! the error of any order: each rounding changes a partial result by at most one ULP of the sum of
//! the terms' magnitudes. That bound is only applied when something else uses the float.

use super::format::{Format, highest_and_lowest_bit, power_of_two};
use super::interval::{Interval, greater};
use crate::ir::Rounding;
use kerf_model::Scalar;

/// A sum of more terms is taken to be reordered only within stretches of this many.
const MOST_ROUNDINGS: u16 = 1024;
/// Stands for the lowest bit of zero.
const NO_BIT: i16 = 4096;

const IS_SUM: u8 = 1;
/// The last operation was a product, perhaps of a sum.
const IS_PRODUCT: u8 = 1 << 1;
const HAS_PRODUCT: u8 = 1 << 2;
const HAS_POSITIVE: u8 = 1 << 3;
const HAS_NEGATIVE: u8 = 1 << 4;
const SIGNS: u8 = HAS_POSITIVE | HAS_NEGATIVE;

/// With products multiplied out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    /// The sum of their magnitudes.
    magnitude: f64,
    /// The largest partial product: that of the factors above 1.
    lift: f32,
    roundings: u16,
    /// While the value is exact, the exponent of the lowest bit that any term has.
    lowest_bit: i16,
    flags: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real {
    pub ty: Scalar,
    pub precise: Interval,
    pub terms: Terms,
}

#[inline(always)]
fn opposite_signs(flags: u8) -> u8 {
    flags & !SIGNS | (flags & HAS_POSITIVE) << 1 | (flags & HAS_NEGATIVE) >> 1
}

impl Terms {
    #[inline(always)]
    pub fn of(bounds: Interval) -> Self {
        let magnitude = bounds.magnitude();
        Self {
            magnitude,
            lift: greater(magnitude, 1.0) as f32,
            roundings: 0,
            lowest_bit: if magnitude == 0.0 { NO_BIT } else { highest_and_lowest_bit(magnitude).1 as i16 },
            flags: (u8::from(bounds.high > 0.0) * HAS_POSITIVE) | (u8::from(bounds.low < 0.0) * HAS_NEGATIVE),
        }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { flags: opposite_signs(self.flags), ..self }
    }

    /// Whether no rounding is still to come.
    #[inline(always)]
    pub fn is_rounded(&self) -> bool {
        self.roundings == 0
    }

    #[inline(always)]
    fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        // A product counts as one term, whose own error is in its bounds.
        let own = |terms: &Self| if terms.has(IS_PRODUCT) { 0 } else { terms.roundings };
        Self {
            magnitude: self.magnitude + other.magnitude,
            lift: if other.lift > self.lift { other.lift } else { self.lift },
            roundings: (own(&self) + own(&other) + 1).min(2 * MOST_ROUNDINGS),
            lowest_bit: self.lowest_bit.min(other.lowest_bit),
            flags: (self.flags | other.flags) & !IS_PRODUCT | IS_SUM,
        }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let signs = |sign, flags: u8| if other.has(sign) { flags & SIGNS } else { 0 };
        let signs = signs(HAS_POSITIVE, self.flags) | signs(HAS_NEGATIVE, opposite_signs(self.flags));
        Self {
            magnitude: self.magnitude * other.magnitude,
            lift: self.lift * other.lift,
            roundings: (self.roundings + other.roundings + 1).min(2 * MOST_ROUNDINGS),
            lowest_bit: (self.lowest_bit + other.lowest_bit).clamp(-NO_BIT, NO_BIT),
            flags: (self.flags | other.flags) & IS_SUM | IS_PRODUCT | HAS_PRODUCT | signs,
        }
    }

    /// How many roundings there may be before the last. Factoring `a * c + b * c` takes one more.
    #[inline(always)]
    fn inner_roundings(&self) -> u16 {
        let may_factor = self.flags & (HAS_PRODUCT | IS_PRODUCT) == HAS_PRODUCT;
        (self.roundings + u16::from(may_factor)).saturating_sub(1)
    }

    /// Whether no order overflows on the way.
    #[inline(always)]
    fn stay_finite(&self, format: Format) -> bool {
        let spread = if self.flags & (IS_SUM | HAS_PRODUCT) == IS_SUM | HAS_PRODUCT { 2.0 } else { 1.0 };
        let lift = if format.ty == Scalar::F64 || !self.has(HAS_PRODUCT) { 0.0 } else { f64::from(self.lift) };
        greater(self.magnitude, spread * lift) <= format.largest()
    }

    /// Whether an exact result is exact in every order: all terms fit one significand, and stay normal.
    #[inline(always)]
    pub fn are_exact(&self, format: Format) -> bool {
        if self.inner_roundings() == 0 {
            return true;
        }
        let lowest_bit = i32::from(self.lowest_bit).clamp(-1022, 970);
        let lift = if self.has(HAS_PRODUCT) { f64::from(self.lift) } else { 1.0 };
        self.stay_finite(format)
            && self.magnitude <= power_of_two(lowest_bit + format.precision)
            && (self.magnitude == 0.0 || power_of_two(lowest_bit) >= format.least_normal() * lift)
    }
}

/// The sum or product of two exact `f32`s, each with its terms if it has any, where that is exact in every
/// order. `sign` is flipped in the second. It is the common case of [`Floats::apply`](super::Floats::apply).
#[inline(always)]
pub fn exact_single(is_sum: bool, a: (u32, Option<Terms>), b: (u32, Option<Terms>), sign: u32) -> Option<(u32, Terms)> {
    let is_ordinary = |bits: u32| bits << 1 == 0 || (bits << 1).wrapping_sub(1 << 24) < 254 << 24;
    let (x, y) = (f64::from(f32::from_bits(a.0)), f64::from(f32::from_bits(b.0 ^ sign)));
    let number = if is_sum { x + y } else { x * y };
    let single = number as f32;
    let is_exact = f64::from(single) == number && (!is_sum || (number - x == y && number - y == x));
    if !(is_exact && is_ordinary(a.0) && is_ordinary(b.0) && is_ordinary(single.to_bits())) {
        return None;
    }
    let left = a.1.unwrap_or_else(|| Terms::of(Interval::point(x)));
    let right = b.1.map_or_else(|| Terms::of(Interval::point(y)), |it| if sign == 0 { it } else { it.negated() });
    let terms = if is_sum { left.plus(right) } else { left.times(right) };
    terms.are_exact(Format::of(Scalar::F32)).then_some((single.to_bits(), terms))
}

impl Real {
    /// One of the floats between the bounds, whose past does not matter.
    #[inline(always)]
    pub fn leaf(ty: Scalar, bounds: Interval) -> Self {
        Self { ty, precise: bounds, terms: Terms::of(bounds) }
    }

    /// A number that is yet to be rounded.
    pub fn unrounded(ty: Scalar, precise: Interval) -> Self {
        Self { ty, precise, terms: Terms { roundings: 1, ..Terms::of(precise) } }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { precise: self.precise.negated(), terms: self.terms.negated(), ..self }
    }

    /// The value before its last rounding. `None` if some order may overflow.
    #[inline(always)]
    fn before_last_rounding(&self, format: Format) -> Option<Interval> {
        let Self { precise, terms, .. } = self;
        let count = f64::from(terms.inner_roundings());
        if count == 0.0 || (terms.magnitude == 0.0 && terms.stay_finite(format)) {
            return Some(*precise);
        }
        // Later roundings also round the errors of earlier ones.
        let share = count * format.epsilon();
        let flushed = format.least_normal() * if terms.has(HAS_PRODUCT) { terms.lift.into() } else { 1.0 };
        let error = terms.magnitude * share * (1.0 + share) * (1.0 + share) + (count + 1.0) * flushed;
        let Interval { low, high } = precise.widened(error);
        let (low, high) = (
            if terms.has(HAS_NEGATIVE) { low } else { greater(low, 0.0) },
            if terms.has(HAS_POSITIVE) { high } else { -greater(-high, 0.0) },
        );
        (terms.stay_finite(format) && error <= format.largest()).then_some(Interval { low, high })
    }

    /// The floats that a target may have, but for a flushed result. `None` if it may have overflowed.
    #[inline(always)]
    pub fn bounds(&self, format: Format, rounding: Rounding) -> Option<Interval> {
        if self.terms.roundings == 0 {
            return Some(self.precise);
        }
        let Interval { low, high } = self.before_last_rounding(format)?;
        let rounded = Interval { low: format.round_low(low, rounding), high: format.round_high(high, rounding) };
        (rounded.magnitude() <= format.largest()).then_some(rounded)
    }

    /// Ends a product or a long sum, so that it is one term or factor from here on.
    #[inline(always)]
    fn closed(self, format: Format) -> Option<Self> {
        // These bounds hold the unrounded product too, which is what a fused operation takes.
        let mut precise = self.bounds(format, Rounding::Either)?;
        if precise.abs().low < format.least_normal() {
            precise = precise.hull(Interval::point(0.0));
        }
        Some(Self { precise, terms: Terms { roundings: 0, ..self.terms }, ..self })
    }

    #[inline(always)]
    pub fn plus(self, other: Self, format: Format) -> Option<Self> {
        let term = |real: Self| {
            let is_over = real.terms.has(IS_PRODUCT) || real.terms.roundings >= MOST_ROUNDINGS;
            if is_over { real.closed(format) } else { Some(real) }
        };
        let (a, b) = (term(self)?, term(other)?);
        Some(Self { precise: a.precise.plus(b.precise), terms: a.terms.plus(b.terms), ..self })
    }

    /// A factor may be multiplied into a sum. Two sums are not multiplied out.
    #[inline(always)]
    pub fn times(self, other: Self, format: Format) -> Option<Self> {
        let factor = |real: Self, beside: Self| match real.terms.roundings {
            0 => Some(real),
            count if count >= MOST_ROUNDINGS || beside.terms.has(IS_SUM) => {
                Some(Self::leaf(real.ty, real.closed(format)?.precise))
            }
            _ => Some(real),
        };
        let (a, b) = (factor(self, other)?, factor(other, self)?);
        Some(Self { precise: a.precise.times(b.precise), terms: a.terms.times(b.terms), ..self })
    }

    /// Never negative, which the product of two intervals does not show.
    pub fn squared(self, format: Format) -> Option<Self> {
        let root = Self::leaf(self.ty, self.closed(format)?.precise.abs());
        root.times(root, format)
    }

    /// A product with the reciprocal, whose error of 2.5 ULP counts as three roundings.
    pub fn over(self, divisor: Interval, format: Format) -> Option<Self> {
        let mut quotient = self.times(Self::leaf(self.ty, divisor.map(|number| 1.0 / number).nudged()), format)?;
        quotient.terms.roundings += 2;
        Some(quotient)
    }
}
