//! Which store has each byte of a buffer.

use std::collections::BTreeMap;
use std::ops::Range;

/// By its first byte, the store of each run of bytes. A run ends where the next one starts.
#[derive(Clone)]
pub struct Segments(BTreeMap<usize, usize>);

impl Segments {
    pub fn new(store: usize) -> Self {
        Self(BTreeMap::from([(0, store)]))
    }

    pub fn at(&self, offset: usize) -> usize {
        *self.0.range(..=offset).next_back().expect("the first run starts at 0").1
    }

    pub fn set(&mut self, range: Range<usize>, store: usize) {
        let after = self.at(range.end);
        let covered: Vec<usize> = self.0.range(range.clone()).map(|(&start, _)| start).collect();
        covered.iter().for_each(|start| _ = self.0.remove(start));
        self.0.extend([(range.start, store), (range.end, after)]);
    }

    /// The runs that make up `range`, which must not be empty.
    pub fn within(&self, range: Range<usize>) -> Vec<(Range<usize>, usize)> {
        let mut runs = vec![(range.clone(), self.at(range.start))];
        for (&start, &store) in self.0.range(range.start + 1..range.end) {
            let last = runs.last_mut().expect("there is a first run");
            if last.1 != store {
                last.0.end = start;
                runs.push((start..range.end, store));
            }
        }
        runs
    }
}
