//! What is known of a value beyond its bits.

use super::real::{Real, Terms};
use kerf_model::{Doubt, Scalar};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mark {
    #[default]
    Exact,
    /// An exact float, and the terms that a compiler may yet regroup with others.
    Terms(Terms),
    Bounded(Real),
    /// An integer that is reached by counting up from `low` to `high`, wrapping if need be. So it has no sign.
    Range {
        ty: Scalar,
        low: u64,
        high: u64,
        why: Doubt,
    },
    /// A pointer whose offset in its variable is one from `start` to `end`.
    Within {
        start: u64,
        end: u64,
        why: Doubt,
    },
    Open(Doubt),
    /// It comes from the undefined read that has this number, which matters only if it is used.
    Poison(u32),
    /// Only in a variable; reading it gives poison.
    Unwritten,
}

impl Mark {
    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Exact)
    }

    #[inline(always)]
    pub fn is_certain(&self) -> bool {
        matches!(self, Self::Exact | Self::Terms(_))
    }

    pub fn doubt(&self) -> Option<Doubt> {
        match *self {
            Self::Exact | Self::Terms(_) => None,
            Self::Bounded(_) => Some(Doubt::Rounding),
            Self::Range { why, .. } | Self::Within { why, .. } | Self::Open(why) => Some(why),
            Self::Poison(_) | Self::Unwritten => Some(Doubt::Unspecified),
        }
    }

    /// The mark of a value that depends on both in a way that nothing more is known of.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Poison(_) | Self::Unwritten, _) => self,
            (_, Self::Poison(_)) => other,
            _ => self.doubt().max(other.doubt()).map_or(Self::Exact, Self::Open),
        }
    }
}
