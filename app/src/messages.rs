//! What the page and its workers say to each other.

use kerf_model::{Diagnostic, Job, Outcome, TargetInfo, TargetSpec};
use kerf_verdict::{Report, Row, RowQuery};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    CheckCase(String),
    CheckWithNaga(String),
    RunReference(Cow<'a, Job>),
    RunWebgpu(Cow<'a, Job>),
    ProbeWebgpu,
    /// Finds out what there is to run on.
    Survey(Option<RunnerAddress>),
    /// Without `chosen`, the case and what is there decide the targets.
    Examine {
        text: String,
        chosen: Option<Vec<TargetSpec>>,
    },
    /// Of the last examination.
    Rows(RowQuery),
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Case(CaseCheck),
    Naga(Option<Diagnostic>),
    /// Also the answer to any order on which the worker panicked.
    Outcome(Box<Outcome>),
    Webgpu(TargetInfo),
    Surroundings(Surroundings),
    Examined {
        result: Result<Box<Report>, Diagnostic>,
        surroundings: Surroundings,
    },
    Rows(Vec<Row>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct CaseCheck {
    pub diagnostics: Vec<Diagnostic>,
    pub is_kernel_invalid: bool,
    /// Whether the text is within the limits, so that naga may have it.
    pub is_within_limits: bool,
    /// `None` if the directives cannot be read.
    pub targets: Option<Vec<TargetSpec>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunnerAddress {
    pub url: String,
    pub token: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// `ref`, `webgpu`, and what the runner has.
    pub targets: Vec<TargetInfo>,
    /// The runner's name, or why there is none.
    pub runner: Result<String, String>,
}
