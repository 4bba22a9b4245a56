//! Closed intervals of real numbers. Each operation encloses the infinitely precise results.

use super::format::highest_and_lowest_bit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// Unlike `f64::min` these compile to one instruction. No bound is ever NaN.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// A rounded sum, and the sign of what the rounding lost.
#[inline(always)]
fn sum_and_error(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

#[inline(always)]
fn is_exact_product(a: f64, b: f64) -> bool {
    let digits = |number| {
        let (highest, lowest) = highest_and_lowest_bit(number);
        highest - lowest
    };
    let product = a * b;
    a == 0.0 || b == 0.0 || (product.abs() > 1e-290 && (digits(a) + digits(b) < 52 || a.abs() == 1.0 || b.abs() == 1.0))
}

impl Interval {
    #[inline(always)]
    pub fn point(number: f64) -> Self {
        Self { low: number, high: number }
    }

    #[inline(always)]
    pub fn between(a: f64, b: f64) -> Self {
        Self { low: lesser(a, b), high: greater(a, b) }
    }

    #[inline(always)]
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    pub fn contains(self, number: f64) -> bool {
        self.low <= number && number <= self.high
    }

    pub fn is_inside(self, low: f64, high: f64) -> bool {
        low <= self.low && self.high <= high
    }

    #[inline(always)]
    pub fn magnitude(self) -> f64 {
        greater(-self.low, self.high)
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self { low: lesser(self.low, other.low), high: greater(self.high, other.high) }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    pub fn abs(self) -> Self {
        Self { low: greater(greater(self.low, -self.high), 0.0), high: self.magnitude() }
    }

    /// For a function that never falls, or never rises.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let low = function(self.low);
        Self::between(low, if self.is_point() { low } else { function(self.high) })
    }

    /// For a function that is monotonic in each argument.
    #[inline(always)]
    pub fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let side = |a| Self::between(function(a, other.low), function(a, other.high));
        side(self.low).hull(side(self.high))
    }

    /// Makes up for one rounding of each bound in `f64`.
    #[inline(always)]
    pub fn nudged(self) -> Self {
        Self { low: self.low.next_down(), high: self.high.next_up() }
    }

    #[inline(always)]
    pub fn widened(self, by: f64) -> Self {
        Self { low: self.low - by, high: self.high + by }.nudged()
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let ((low, low_error), (high, high_error)) =
            (sum_and_error(self.low, other.low), sum_and_error(self.high, other.high));
        Self {
            low: if low_error < 0.0 { low.next_down() } else { low },
            high: if high_error > 0.0 { high.next_up() } else { high },
        }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        if self.is_point() && other.is_point() {
            return Self::product(self.low, other.low);
        }
        let product = self.corners(other, |a, b| a * b);
        // A bound of zero stays, so that a product of positive numbers is not negative.
        let Self { low, high } = product.nudged();
        Self { low: if product.low == 0.0 { 0.0 } else { low }, high: if product.high == 0.0 { 0.0 } else { high } }
    }

    #[inline(always)]
    fn product(a: f64, b: f64) -> Self {
        if is_exact_product(a, b) { Self::point(a * b) } else { Self::long_product(a, b) }
    }

    #[cold]
    fn long_product(a: f64, b: f64) -> Self {
        let product = a * b;
        match libm::fma(a, b, -product) {
            _ if product.abs() <= 1e-290 || !product.is_finite() => Self::point(product).nudged(),
            error if error < 0.0 => Self { low: product.next_down(), high: product },
            error if error > 0.0 => Self { low: product, high: product.next_up() },
            _ => Self::point(product),
        }
    }
}
