//! What tells one bug from another.
//!
//! A crash has a place. Wrong values look alike from outside, so they are told apart by the constructs that
//! their reduced kernels could not do without.

use kerf_generate::is_distinctive;
use kerf_model::{Language, Stage, Status};
use kerf_reduce::{Culprit, Failure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likeness {
    pub language: Language,
    /// None, if kerf itself is at fault.
    pub culprits: Vec<Culprit>,
    /// The rarest first.
    pub constructs: Vec<String>,
    /// Otherwise most of the constructs have no part in the finding.
    pub is_reduced: bool,
}

impl Likeness {
    pub(crate) fn new(language: Language, culprits: Vec<Culprit>, case: &str, is_reduced: bool) -> Self {
        Self { language, culprits, constructs: kerf_generate::constructs(case), is_reduced }
    }

    /// The construct that is most likely to be the cause.
    pub fn key(&self) -> Option<&str> {
        self.constructs.first().filter(|_| self.is_reduced).map(String::as_str)
    }

    /// naga fails before any driver has a part, so it is the same failure on any target.
    fn common_failures<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Failure> {
        let is_shared = |own: &&Culprit| {
            let is_early = matches!(own.failure, Failure::Stopped { stage: Some(Stage::Translate), .. });
            other.culprits.iter().any(|it| it.failure == own.failure && (is_early || it.target == own.target))
        };
        self.culprits.iter().filter(is_shared).map(|culprit| &culprit.failure)
    }

    /// Whether some target fails on both in the same way.
    pub(crate) fn fails_like(&self, other: &Self) -> bool {
        self.language == other.language && self.common_failures(other).next().is_some()
    }

    /// Whether a compiler dies on both at the same place. A place in a running kernel tells nothing.
    pub(crate) fn dies_like(&self, other: &Self) -> bool {
        self.common_failures(other).any(|failure| {
            matches!(failure, Failure::Stopped { status: Status::Crash, stage, .. } if *stage != Some(Stage::Run))
        })
    }

    /// Whether this one's constructs are all in the other, and are not just what any kernel has.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.is_reduced
            && self.constructs.iter().all(|construct| other.constructs.contains(construct))
            && (self.key().is_some_and(is_distinctive) || other.is_reduced && self.key() == other.key())
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let have_one_key = self.key() == other.key() && self.key().is_some_and(is_distinctive);
        let are_whole = !self.is_reduced && !other.is_reduced;
        let are_alike = have_one_key || are_whole || self.is_within(other) || other.is_reduced && other.is_within(self);
        self.dies_like(other) || self.fails_like(other) && are_alike || self.culprits.len() + other.culprits.len() == 0
    }
}
