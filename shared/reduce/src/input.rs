//! What a reduction takes, and why it may not.

use kerf_case::{Case, CaseError, Files, Parts, Plan};
use kerf_model::Language;
use kerf_verdict::Report;

/// A case that has been read.
pub struct Input {
    /// As the user has it, `expect` and all.
    pub plan: Plan,
    pub(crate) parts: Parts,
}

impl Input {
    /// A kernel that kerf cannot run is taken too, since a compiler may die on it.
    pub fn new(case: Result<Case, CaseError>, files: &dyn Files) -> Result<Self, CaseError> {
        match case.and_then(|case| Ok(Self { plan: case.plan(files)?, parts: case.into_parts(files)? })) {
            Err(CaseError { remainder: Some(plan), .. }) => Ok(Self { parts: Parts::bare(&plan.job), plan: *plan }),
            result => result,
        }
    }

    /// That of the result.
    pub fn language(&self) -> Language {
        self.parts.language
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is nothing to reduce: the verdict is `{}`, since {}", .0.verdict.name(), .0.reason)]
    NoFinding(Box<Report>),
    #[error(
        "only the `expect` shows this mismatch, and it goes stale at the first edit; \
         add a target that is right, such as another optimisation level"
    )]
    OnlyExpect(Box<Report>),
    #[error("the finding is lost when the case is written as one kernel with directives, so it cannot be reduced")]
    Fragile(Box<Report>),
    #[error("the test does not hold for the case as it is")]
    TestFails,
    #[error("{0}")]
    Unfit(String),
    /// The host has been shown every gain up to then.
    #[error("{0}")]
    Lost(String),
}

impl Refusal {
    /// What running the case showed, if it got that far.
    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::NoFinding(report) | Self::OnlyExpect(report) | Self::Fragile(report) => Some(report),
            Self::TestFails | Self::Unfit(_) | Self::Lost(_) => None,
        }
    }
}
