//! What tells one bug from another.
//!
//! A crash has a place, and a refusal a message. Wrong values look alike from outside, so they are told apart by the
//! constructs that their reduced kernels could not do without.

use kerf_generate::is_distinctive;
use kerf_model::{Language, Stage, Status, TargetSpec};
use kerf_reduce::{Culprit, Failure, Signature};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likeness {
    pub language: Language,
    /// None, if kerf itself is at fault.
    pub culprits: Vec<Culprit>,
    /// The targets that got it right.
    pub witnesses: Vec<TargetSpec>,
    /// The rarest first.
    pub constructs: Vec<String>,
    /// Otherwise most of the constructs have no part in the finding.
    pub is_reduced: bool,
}

/// naga fails before any driver has a part, so that is the same failure on any target.
fn is_in_naga(failure: &Failure) -> bool {
    matches!(failure, Failure::Stopped { stage: Some(Stage::Translate), .. })
}

/// A bare signal of a running kernel does not, nor does a driver's error code or a label such as `Validation Error`.
fn names_its_cause(failure: &Failure) -> bool {
    match failure {
        Failure::Stopped { status: Status::Crash, stage, place } => *stage != Some(Stage::Run) || place.contains("; "),
        Failure::Stopped { status: Status::CompileError, place, .. } => place.split_whitespace().count() > 2,
        _ => false,
    }
}

impl Likeness {
    pub(crate) fn new(language: Language, signature: Signature, case: &str, is_reduced: bool) -> Self {
        // Most kernels show nothing, and are compared with nothing.
        let constructs = if signature.culprits.is_empty() { Vec::new() } else { kerf_generate::constructs(case) };
        let witnesses = signature.witnesses.into_iter().map(|(target, _)| target).collect();
        Self { language, culprits: signature.culprits, witnesses, constructs, is_reduced }
    }

    /// The construct that is most likely to be the cause.
    pub fn key(&self) -> Option<&str> {
        self.constructs.first().filter(|_| self.is_reduced).map(String::as_str)
    }

    pub(crate) fn has(&self, construct: &str) -> bool {
        self.constructs.iter().any(|it| it == construct)
    }

    fn common_failures<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Failure> {
        let is_shared = |own: &&Culprit| {
            other
                .culprits
                .iter()
                .any(|it| it.failure == own.failure && (is_in_naga(&it.failure) || it.target == own.target))
        };
        self.culprits.iter().filter(is_shared).map(|culprit| &culprit.failure)
    }

    /// Whether some target fails on both in the same way.
    pub(crate) fn fails_like(&self, other: &Self) -> bool {
        self.language == other.language && self.common_failures(other).next().is_some()
    }

    /// Whether a compiler stops on both for the same cause.
    pub(crate) fn stops_like(&self, other: &Self) -> bool {
        self.common_failures(other).any(names_its_cause)
    }

    /// Whether the finding is on a target that gets this group's case right.
    pub(crate) fn is_exceeded_by(&self, finding: &Self) -> bool {
        finding.culprits.iter().any(|it| self.witnesses.contains(&it.target) && !is_in_naga(&it.failure))
    }

    /// Whether the other needs this one's key too, and that is more than any kernel has.
    pub(crate) fn has_key_in(&self, other: &Self) -> bool {
        self.key().is_some_and(|key| is_distinctive(key) && other.has(key))
    }

    /// Whether a finding belongs to this group.
    pub(crate) fn covers(&self, finding: &Self) -> bool {
        let is_within = |a: &Self, b: &Self| a.constructs.iter().all(|construct| b.has(construct));
        let are_alike = match (self.is_reduced, finding.is_reduced) {
            (true, true) => {
                let is_part = self.key() == finding.key() && (is_within(self, finding) || is_within(finding, self));
                is_part || self.has_key_in(finding) || finding.has_key_in(self)
            }
            // Nothing tells these apart, and nothing says that they have a reduced one's cause.
            (own, other) => !own && !other,
        };
        let are_kerfs = self.culprits.is_empty() && finding.culprits.is_empty();
        are_kerfs || self.stops_like(finding) || self.fails_like(finding) && are_alike && !self.is_exceeded_by(finding)
    }
}
