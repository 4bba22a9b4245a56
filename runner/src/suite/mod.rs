//! Cases as tests: a grade for each case on each target, with the failures that the case expects.

pub mod folder;
mod grading;
mod matching;

pub use grading::grade;

use crate::exit;
use kerf_case::Failure;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    Pass,
    /// A compile-only target built it.
    Compiled,
    ExpectedFailure,
    /// Nothing was compared, and nothing was meant to be.
    Skip,
    Fail(Failure),
    UnexpectedPass,
    /// Nothing was compared, though something was meant to be.
    Inconclusive,
    /// A named target is not there, or the suite as a whole has no result.
    Missing,
    Undefined,
    Malformed,
    KerfFault,
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Compiled => "compiled",
            Self::ExpectedFailure => "xfail",
            Self::Skip => "skip",
            Self::Fail(failure) => failure.name(),
            Self::UnexpectedPass => "xpass",
            Self::Inconclusive => "inconclusive",
            Self::Missing => "missing",
            Self::Undefined => "undefined",
            Self::Malformed => "malformed",
            Self::KerfFault => "kerf-fault",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass | Self::Compiled | Self::ExpectedFailure | Self::Skip => 0,
            Self::Fail(_) | Self::UnexpectedPass => exit::FINDING,
            Self::Malformed => exit::MALFORMED,
            Self::Inconclusive | Self::Missing | Self::Undefined => exit::INCONCLUSIVE,
            Self::KerfFault => exit::OWN_FAULT,
        }
    }
}

/// One case on one target.
pub struct Cell {
    /// Its plainest name, so that each device has one column. `None` for a fault of the case itself.
    pub target: Option<String>,
    pub grade: Grade,
    /// Empty for a pass.
    pub reason: String,
}

impl Cell {
    pub fn of_case(grade: Grade, reason: &str) -> Self {
        Self { target: None, grade, reason: reason.into() }
    }

    pub fn column(&self) -> &str {
        self.target.as_deref().unwrap_or("(the case)")
    }
}

pub struct Row {
    pub case: String,
    pub cells: Vec<Cell>,
    /// What `kerf run` prints for that file alone, without colour.
    pub details: String,
    pub time: Duration,
}

impl Row {
    /// What keeps the suite from being run, or from meaning anything.
    pub fn of_suite(grade: Grade, reason: &str) -> Self {
        let cells = vec![Cell { target: Some("(the suite)".into()), grade, reason: reason.into() }];
        Self { case: "kerf run".into(), cells, details: String::new(), time: Duration::ZERO }
    }

    pub fn exit_code(&self) -> u8 {
        exit::gravest(self.cells.iter().map(|cell| cell.grade.exit_code()))
    }
}

/// Skips alone must not make a suite green.
pub fn objection(rows: &[Row]) -> Option<Row> {
    let is_skipped = |cell: &Cell| matches!(cell.grade, Grade::Skip | Grade::Inconclusive);
    let is_all_skipped = rows.iter().flat_map(|row| &row.cells).all(is_skipped);
    is_all_skipped.then(|| Row::of_suite(Grade::Missing, "nothing was compared in any case"))
}
