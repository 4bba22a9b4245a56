//! What makes a finding the same finding: who fails, how, and who does not.

use crate::place::place;
use kerf_case::Plan;
use kerf_model::{Outcome, Stage, Status, TargetSpec};
use kerf_verdict::{Difference, Examination, Standing, Trial, Verdict};
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;

/// Of each output.
const MOST_DIFFERENCES: usize = 1 << 12;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    Wrong,
    Overrun,
    /// With the place of a crash, or an error's text without its numbers.
    Stopped {
        status: Status,
        stage: Option<Stage>,
        place: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Culprit {
    pub target: TargetSpec,
    pub failure: Failure,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub culprits: Vec<Culprit>,
    /// The targets that got on with the kernel, but for `ref`. Without `ref`, the first is the judge.
    pub witnesses: Vec<(TargetSpec, Status)>,
}

/// Where the target is wrong, by the judge.
pub fn differences(plan: &Plan, judge: &Trial, trial: &Trial) -> Vec<Difference> {
    let mut found = Vec::new();
    let has_run = |trial: &Trial| {
        let sizes = trial.outcome.buffers.iter().map(|contents| contents.bytes.len());
        trial.outcome.status == Status::Ran && sizes.eq(plan.job.outputs().map(|buffer| buffer.bytes.len()))
    };
    if has_run(judge) && has_run(trial) {
        let mut pair = [judge.clone(), trial.clone()];
        pair[1].outcome.subgroup_sizes.clone_from(&judge.outcome.subgroup_sizes);
        kerf_verdict::differences(plan, &pair, |difference| {
            found.push(difference);
            if found.len() % MOST_DIFFERENCES == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    found
}

impl Failure {
    pub fn of_stopped(outcome: &Outcome) -> Self {
        Self::Stopped { status: outcome.status, stage: outcome.stage, place: place(outcome) }
    }

    pub fn is_shown_by(&self, outcome: &Outcome, differences: &[Difference]) -> bool {
        match self {
            Self::Wrong => !differences.is_empty() && outcome.overruns.is_empty(),
            Self::Overrun => !outcome.overruns.is_empty(),
            Self::Stopped { .. } => *self == Self::of_stopped(outcome),
        }
    }
}

impl Signature {
    /// The plan has no `expect`, and the verdict is a finding.
    pub fn of(plan: &Plan, Examination { report, trials }: &Examination) -> Self {
        let has_reference = trials.iter().any(|trial| trial.is_reference() && trial.outcome.status == Status::Ran);
        let first = trials.iter().find(|trial| trial.outcome.status == Status::Ran);
        let mut signature = Self::default();
        for (trial, shown) in trials.iter().zip(&report.targets).filter(|(trial, _)| !trial.is_reference()) {
            let (target, outcome) = (trial.target.clone(), &trial.outcome);
            let is_odd = !has_reference && first.is_some_and(|first| !differences(plan, first, trial).is_empty());
            let failure = match (shown.standing, report.verdict) {
                (_, Verdict::Mismatch) if !outcome.overruns.is_empty() => Failure::Overrun,
                (Standing::Wrong, Verdict::Mismatch) => Failure::Wrong,
                (Standing::Disputed, Verdict::Mismatch) if is_odd => Failure::Wrong,
                (Standing::Failed, verdict) if verdict.name() == outcome.status.name() => Failure::of_stopped(outcome),
                // It has a finding of another kind, which may come or go.
                (Standing::Wrong | Standing::Failed, _) => continue,
                _ if is_odd || !matches!(outcome.status, Status::Ran | Status::Compiled) => continue,
                _ => {
                    signature.witnesses.push((target, outcome.status));
                    continue;
                }
            };
            signature.culprits.push(Culprit { target, failure });
        }
        signature
    }

    pub fn is_mismatch(&self) -> bool {
        self.culprits.iter().any(|culprit| culprit.failure == Failure::Wrong)
    }

    /// Whether it shows before the kernel runs, so that code which never runs can have a part in it.
    pub fn is_in_compiler(&self) -> bool {
        let is_early = |it: &Culprit| matches!(it.failure, Failure::Stopped { stage, .. } if stage != Some(Stage::Run));
        self.culprits.iter().all(is_early)
    }

    /// Whether it is a compile error on a kernel that no compiler is known to accept.
    pub fn lacks_witness(&self) -> bool {
        let is_refusal = |it: &Culprit| matches!(it.failure, Failure::Stopped { status: Status::CompileError, .. });
        self.witnesses.is_empty() && self.culprits.iter().any(is_refusal)
    }

    pub fn is_hang(&self) -> bool {
        self.culprits.iter().any(|it| matches!(it.failure, Failure::Stopped { status: Status::Timeout, .. }))
    }

    pub fn targets(&self) -> impl Iterator<Item = &TargetSpec> {
        self.culprits.iter().map(|culprit| &culprit.target).chain(self.witnesses.iter().map(|witness| &witness.0))
    }
}
