//! The values that one number of a result may have, in the one form that every reproducer can check.

use kerf_case::{Allowed, Tolerance};
use kerf_model::Scalar;

/// Both ends are bit patterns, and belong to it. With `low` above `high` it wraps around, and a NaN stands for any NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub scalar: Scalar,
    pub low: u64,
    pub high: u64,
}

impl Range {
    pub fn exact(scalar: Scalar, bits: u64) -> Self {
        Self { scalar, low: bits, high: bits }
    }

    pub fn whole(scalar: Scalar) -> Self {
        let (least, most) = ranks(scalar);
        Self::of_ranks(scalar, least, most)
    }

    /// All that a tolerance for single numbers lets pass for `bits`.
    pub fn around(scalar: Scalar, bits: u64, tolerance: Option<Tolerance>) -> Self {
        let (value, place) = (scalar.to_f64(bits), rank(scalar, bits));
        let (least, most) = ranks(scalar);
        let infinities = i128::from(scalar.is_float());
        let within = |steps: i128| {
            Self::of_ranks(scalar, (place - steps).max(least + infinities), (place + steps).min(most - infinities))
        };
        match tolerance {
            _ if !value.is_finite() => Self::exact(scalar, bits),
            Some(Tolerance::Ulp(steps)) => within(steps.into()),
            Some(Tolerance::Absolute(reach)) if !scalar.is_float() => within((reach as u64).into()),
            Some(Tolerance::Absolute(reach)) => {
                let low = first_rank(scalar, |other| value - other <= reach);
                Self::of_ranks(scalar, low, first_rank(scalar, |other| other - value > reach) - 1)
            }
            _ => Self::exact(scalar, bits),
        }
    }

    /// A script's range, if the type has its ends.
    pub fn of_script(scalar: Scalar, &Allowed { low, high, outside }: &Allowed) -> Option<Self> {
        let (first, beyond) = (first_rank(scalar, |it| it >= low), first_rank(scalar, |it| it > high));
        let (least, most) = ranks(scalar);
        match outside {
            false => (first < beyond).then(|| Self::of_ranks(scalar, first, beyond - 1)),
            true => (!scalar.is_float() || (least < first && beyond <= most))
                .then(|| Self::of_ranks(scalar, beyond, first - 1)),
        }
    }

    fn of_ranks(scalar: Scalar, low: i128, high: i128) -> Self {
        Self { scalar, low: of_rank(scalar, low), high: of_rank(scalar, high) }
    }

    pub fn wraps(self) -> bool {
        rank(self.scalar, self.low) > rank(self.scalar, self.high)
    }

    /// The least range that has both, unless one of them is of another kind.
    pub fn hull(self, other: Self) -> Option<Self> {
        let is_plain = |it: Self| it.scalar == self.scalar && !it.wraps() && !it.scalar.to_f64(it.low).is_nan();
        let rank = |bits| rank(self.scalar, bits);
        let (low, high) = (rank(self.low).min(rank(other.low)), rank(self.high).max(rank(other.high)));
        (is_plain(self) && is_plain(other)).then(|| Self::of_ranks(self.scalar, low, high))
    }

    /// The templates do the same.
    pub fn admits(self, bits: u64) -> bool {
        let Self { scalar, low, high } = self;
        if !scalar.is_float() {
            return bits.wrapping_sub(low) & scalar.mask() <= high.wrapping_sub(low) & scalar.mask();
        }
        match [bits, low, high].map(|bits| scalar.to_f64(bits)) {
            [value, low, _] if low.is_nan() => value.is_nan(),
            [value, low, high] if low <= high => low <= value && value <= high,
            [value, low, high] => !(high < value && value < low),
        }
    }
}

/// A value's place among all values of its type.
pub fn rank(scalar: Scalar, bits: u64) -> i128 {
    let magnitude = bits & (scalar.mask() >> 1);
    if scalar.is_float() && magnitude != bits { -i128::from(magnitude) } else { scalar.integer(bits) }
}

fn of_rank(scalar: Scalar, rank: i128) -> u64 {
    let sign = scalar.mask() ^ (scalar.mask() >> 1);
    if scalar.is_float() && rank < 0 { sign | -rank as u64 } else { rank as u64 & scalar.mask() }
}

/// Of the least and the greatest value, which for floats are the infinities.
fn ranks(scalar: Scalar) -> (i128, i128) {
    match scalar {
        _ if scalar.is_float() => (-i128::from(scalar.nearest(f64::INFINITY)), scalar.nearest(f64::INFINITY).into()),
        _ if scalar.is_signed_integer() => (!i128::from(scalar.mask() >> 1), (scalar.mask() >> 1).into()),
        _ => (0, scalar.mask().into()),
    }
}

/// Of the least value from which on `holds`; one past the greatest if there is none.
fn first_rank(scalar: Scalar, holds: impl Fn(f64) -> bool) -> i128 {
    let (mut low, most) = ranks(scalar);
    let mut beyond = most + 1;
    while low < beyond {
        let middle = low + (beyond - low) / 2;
        if holds(scalar.to_f64(of_rank(scalar, middle))) { beyond = middle } else { low = middle + 1 }
    }
    low
}
