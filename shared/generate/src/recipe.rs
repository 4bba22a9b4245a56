//! All that decides a kernel.

use crate::dice::Dice;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What a kernel may have beside 32-bit integers. LLVM IR knows only branches and loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Feature {
    Branches,
    Loops,
    Vectors,
    Floats,
    F16,
    I64,
    Matrices,
    /// With arrays, and their layout in buffers.
    Structs,
    Functions,
    Pointers,
    Constants,
    Barriers,
    Atomics,
    Subgroups,
}

impl Feature {
    pub const ALL: [Self; 14] = {
        use Feature::*;
        [
            Branches, Loops, Vectors, Floats, F16, I64, Matrices, Structs, Functions, Pointers, Constants, Barriers,
            Atomics, Subgroups,
        ]
    };
    /// A correct target may lack these.
    pub const OPTIONAL: [Self; 3] = [Self::F16, Self::I64, Self::Subgroups];

    /// Itself, and those that it brings into a kernel.
    pub fn with_its_needs(self) -> impl Iterator<Item = Self> {
        let needs: &[Self] = match self {
            Self::F16 => &[Self::Floats],
            Self::Matrices => &[Self::Floats, Self::Vectors],
            Self::Pointers => &[Self::Functions],
            _ => &[],
        };
        needs.iter().copied().chain([self])
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub seed: u64,
    pub features: BTreeSet<Feature>,
    /// [Constructs](crate::constructs) to leave out. The seed makes the same choices, so the rest stays as it is.
    pub without: BTreeSet<String>,
}

impl Recipe {
    pub fn new(seed: u64, features: impl IntoIterator<Item = Feature>) -> Self {
        Self { seed, features: features.into_iter().collect(), without: BTreeSet::new() }
    }

    /// One of a hunt's. Each has only some of the features, since those then meet more often, and a bug in one
    /// does not spoil every kernel.
    pub fn nth(hunt_seed: u64, number: u64, allowed: &BTreeSet<Feature>) -> Self {
        let mut dice = Dice::new(Dice::new(hunt_seed).word().wrapping_add(number));
        let seed = dice.word();
        let is_taken = |feature: &Feature| match feature {
            Feature::Vectors => !dice.one_in(3),
            optional if Feature::OPTIONAL.contains(optional) => dice.one_in(6),
            _ => dice.below(5) < 2,
        };
        Self::new(seed, Feature::ALL.into_iter().filter(is_taken).filter(|feature| allowed.contains(feature)))
    }

    #[must_use]
    pub fn straight(mut self) -> Self {
        self.features.retain(|feature| ![Feature::Branches, Feature::Loops].contains(feature));
        self
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub(crate) fn allows(&self, code: &str) -> bool {
        self.without.is_empty() || crate::constructs(code).iter().all(|construct| !self.without.contains(construct))
    }
}
