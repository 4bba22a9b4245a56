//! What the reference knows of a result beyond its bytes: whether each number is exact, bounded or open.

use crate::{Leaf, Scalar};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Why a correct target may hold something other than the reference does. Later is less certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    Rounding,
    Accuracy,
    NotFinite,
    Unspecified,
    Subgroup,
    AtomicOrder,
}

impl Doubt {
    /// Completes "it depends on".
    pub fn source(self) -> &'static str {
        match self {
            Self::Rounding => "a branch, an index or a bit pattern that float rounding can turn either way",
            Self::Accuracy => "a float function outside the range in which its accuracy is defined, or fast math",
            Self::NotFinite => "an overflow, an infinity or a NaN, which the language does not define",
            Self::Unspecified => "a value that the language leaves to the target",
            Self::Subgroup => "which invocations take part in a subgroup operation",
            Self::AtomicOrder => "the order in which invocations reach an atomic",
        }
    }

    pub fn is_about_floats(self) -> bool {
        self <= Self::NotFinite
    }
}

/// What a correct target may hold for one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leeway {
    Exact,
    /// Anything between these bit patterns of the number's type, both included.
    Bounded(u64, u64),
    Open(Doubt),
}

/// For one output buffer. Outside its lists every correct target has the reference's bytes, but for
/// padding and the sign of a float zero. Each list is sorted, and no two ranges overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certainty {
    /// Whether the kernel stored anything in it.
    pub written: bool,
    pub doubts: Vec<(Range<usize>, Doubt)>,
    /// Runs of numbers of one type, whose bounds lie at their own offsets in `low` and `high`.
    #[serde(default)]
    pub bounded: Vec<(Range<usize>, Scalar)>,
    #[serde(default, with = "serde_bytes")]
    pub low: Vec<u8>,
    #[serde(default, with = "serde_bytes")]
    pub high: Vec<u8>,
}

fn overlapping<T>(runs: &[(Range<usize>, T)], bytes: Range<usize>) -> impl Iterator<Item = &(Range<usize>, T)> {
    let first = runs.partition_point(|(run, _)| run.end <= bytes.start);
    runs[first..].iter().take_while(move |(run, _)| run.start < bytes.end)
}

impl Certainty {
    pub fn doubt_at(&self, offset: usize) -> Option<Doubt> {
        overlapping(&self.doubts, offset..offset + 1).next().map(|(_, doubt)| *doubt)
    }

    /// The type in which the number was bounded comes with it. That is the leaf's, or another of its size.
    pub fn leeway(&self, Leaf { offset, scalar }: Leaf) -> (Leeway, Scalar) {
        let bytes = offset..offset + scalar.size();
        if let Some(doubt) = overlapping(&self.doubts, bytes.clone()).map(|(_, doubt)| *doubt).max() {
            return (Leeway::Open(doubt), scalar);
        }
        let Some(&(ref run, ty)) = overlapping(&self.bounded, bytes).next() else { return (Leeway::Exact, scalar) };
        let is_whole = ty.size() == scalar.size() && offset >= run.start && (offset - run.start) % ty.size() == 0;
        match ty.read(&self.low, offset).zip(ty.read(&self.high, offset)) {
            Some((low, high)) if is_whole => (Leeway::Bounded(low, high), ty),
            _ => (Leeway::Open(Doubt::Rounding), scalar),
        }
    }

    /// Whether a byte that is not open differs from what it was before the run.
    pub fn has_sure_change(&self, before: &[u8], after: &[u8]) -> bool {
        let starts = [0].into_iter().chain(self.doubts.iter().map(|(run, _)| run.end));
        let ends = self.doubts.iter().map(|(run, _)| run.start).chain([after.len()]);
        !self.bounded.is_empty() || starts.zip(ends).any(|(start, end)| before.get(start..end) != after.get(start..end))
    }
}
