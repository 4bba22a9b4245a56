//! Shared bytes that an invocation may write on another target, at a time that is not known.
//! Unlike a mark, a smear outlasts later stores.

use kerf_model::Doubt;
use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges that neither overlap nor touch, each by its start, with its end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Smears(BTreeMap<usize, (usize, Doubt)>);

impl Smears {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covering(&self, bytes: Range<usize>) -> Option<Doubt> {
        let (_, &(end, why)) = self.0.range(..=bytes.start).next_back()?;
        (bytes.end <= end).then_some(why)
    }

    /// Returns whether more is smeared than before.
    pub fn add(&mut self, mut bytes: Range<usize>, mut why: Doubt) -> bool {
        if bytes.is_empty() || self.covering(bytes.clone()).is_some() {
            return false;
        }
        while let Some((&start, &(end, other))) = self.0.range(..=bytes.end).next_back()
            && end >= bytes.start
        {
            self.0.remove(&start);
            (bytes, why) = (bytes.start.min(start)..bytes.end.max(end), why.max(other));
        }
        self.0.insert(bytes.start, (bytes.end, why));
        true
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, Doubt)> {
        self.0.iter().map(|(&start, &(end, why))| (start..end, why))
    }
}
