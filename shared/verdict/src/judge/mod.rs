//! Gives each target its standing, and puts the report together.

mod inconclusive;
mod notes;
mod ruling;

use crate::evidence::Evidence;
use crate::{Report, Standing, TargetReport, Trial};
use kerf_case::Plan;
use kerf_model::{Diagnostic, Outcome, Route, Stage, Status};
use ruling::Ruling;

/// Each outcome that `ran` must have one buffer of the right size for each of the plan's outputs.
pub fn judge(plan: &Plan, trials: &[Trial]) -> Report {
    let evidence = Evidence::gather(plan, trials);
    let mut judge = Judge { plan, trials, evidence, standings: Vec::new() };
    judge.standings = (0..trials.len()).map(|trial| judge.standing(trial)).collect();
    let Ruling { verdict, suspect, reason } = judge.rule();
    let notes = judge.notes(verdict);
    let Judge { evidence, standings, .. } = judge;

    let target = |(Trial { target, outcome, .. }, standing): (&Trial, Standing)| TargetReport {
        id: target.clone(),
        status: outcome.status,
        standing,
        route: whole_route(plan.front.as_ref(), &outcome.route),
        stage: outcome.stage,
        message: outcome.message.clone(),
        log: outcome.log.clone(),
        compiler: outcome.route.compiler.clone(),
        resources: outcome.resources.clone(),
        overruns: outcome.overruns.clone(),
        lineage: None,
    };
    let outcomes = || trials.iter().map(|trial| &trial.outcome);
    let warnings = plan.warnings.iter().chain(outcomes().flat_map(|outcome| &outcome.warnings));
    let mut diagnostics = Vec::<Diagnostic>::new();
    for diagnostic in outcomes().flat_map(|outcome| &outcome.undefined).chain(warnings) {
        // A reference for each subgroup size mostly finds the same.
        if !diagnostics.contains(diagnostic) {
            diagnostics.push(diagnostic.clone());
        }
    }
    Report {
        verdict,
        suspect,
        reason,
        repeats: None,
        compared_bytes: evidence.compared_bytes,
        bounded_bytes: evidence.bounded_bytes,
        open_bytes: evidence.ignored_bytes
            + evidence.open_bytes.values().chain(evidence.undecided_bytes.values()).sum::<u64>(),
        targets: trials.iter().zip(standings).map(target).collect(),
        buffers: evidence.buffers,
        diagnostics,
        notes,
    }
}

/// With what made the job of the case, where that is in another language.
fn whole_route(front: Option<&Route>, route: &Route) -> String {
    let Some(front) = front else { return route.to_string() };
    let tools = front.steps.iter().map(|step| step.tool.as_str());
    [front.language.name()].into_iter().chain(tools).chain([route.to_string().as_str()]).collect::<Vec<_>>().join(" > ")
}

struct Judge<'a> {
    plan: &'a Plan,
    trials: &'a [Trial],
    evidence: Evidence,
    standings: Vec<Standing>,
}

impl Judge<'_> {
    /// Of several, one that has met undefined behaviour.
    fn reference(&self) -> Option<&Outcome> {
        let references = self.trials.iter().filter(|trial| trial.is_reference()).map(|trial| &trial.outcome);
        references.min_by_key(|outcome| outcome.undefined.is_empty())
    }

    fn is_undefined(&self) -> bool {
        self.reference().is_some_and(|reference| !reference.undefined.is_empty())
    }

    fn count(&self, status: Status) -> usize {
        self.trials.iter().filter(|trial| trial.outcome.status == status).count()
    }

    fn standing(&self, index: usize) -> Standing {
        let (trial, record) = (&self.trials[index], &self.evidence.targets[index]);
        let while_running = trial.outcome.stage == Some(Stage::Run);
        let is_endless = self.reference().is_some_and(|reference| reference.status == Status::Timeout);
        match trial.outcome.status {
            _ if trial.outcome.stage == Some(Stage::Kerf) => Standing::Unjudged,
            Status::Ran if self.is_undefined() => Standing::Unjudged,
            Status::Ran if record.wrong || !trial.outcome.overruns.is_empty() => Standing::Wrong,
            Status::Ran if record.disputed => Standing::Disputed,
            Status::Ran if record.compared => Standing::Right,
            _ if trial.is_reference() || while_running && self.is_undefined() => Standing::Unjudged,
            // An emulator may just be slow.
            Status::Timeout if while_running && (is_endless || trial.target.options.emulated) => Standing::Unjudged,
            Status::CompileError if self.plan.may_be_refused => Standing::Unjudged,
            Status::Crash | Status::Timeout | Status::CompileError => Standing::Failed,
            _ => Standing::Unjudged,
        }
    }

    fn with(&self, standing: Standing) -> impl Iterator<Item = usize> {
        (0..self.trials.len()).filter(move |&trial| self.standings[trial] == standing)
    }
}

fn join(mut names: Vec<String>) -> String {
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
