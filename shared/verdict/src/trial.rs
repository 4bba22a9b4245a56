//! The unit of evidence.

use kerf_model::{Language, Outcome, Stage, Status, TargetKind, TargetSpec};

/// One target and what it did.
#[derive(Clone, Debug)]
pub struct Trial {
    pub target: TargetSpec,
    /// Whether the user asked for it. One that kerf picked may drop out without spoiling the verdict.
    pub named: bool,
    pub outcome: Outcome,
}

impl Trial {
    pub fn is_reference(&self) -> bool {
        self.target.kind == TargetKind::Ref
    }

    /// Whether what it says of a run comes from kerf's emulator, and not from a device.
    pub fn is_emulated(&self) -> bool {
        is_emulated(&self.target, self.outcome.status, self.outcome.stage)
    }

    pub(crate) fn passes_through(&self, tool: &str) -> bool {
        self.outcome.route.steps.iter().any(|step| step.tool == tool)
    }

    /// Whether it is `ref`, as kerf's own interpreter.
    pub(crate) fn is_interpreter(&self) -> bool {
        self.is_reference() && self.outcome.route.language != Language::Llvm
    }
}

/// What such a target does before the run is the real compiler's doing.
pub(crate) fn is_emulated(target: &TargetSpec, status: Status, stage: Option<Stage>) -> bool {
    target.options.emulated && (status == Status::Ran || stage == Some(Stage::Run))
}
