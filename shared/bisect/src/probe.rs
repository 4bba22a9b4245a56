//! Runs one variant of the target, and tells whether it has the same finding.

use crate::Host;
use kerf_case::Plan;
use kerf_model::{Contents, Outcome, Status, TargetSpec};
use kerf_reduce::Failure;
use kerf_verdict::{Again, Examination, Selection, Standing, Trial, Verdict, examine};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Good,
    /// It has the same finding.
    Bad,
    /// It cannot take the kernel, fails in another way, or cannot be judged.
    Skipped,
}

/// The finding that is looked for.
pub struct Fault {
    pub trial: Trial,
    pub verdict: Verdict,
    pub reason: String,
    pub suspect: Option<String>,
    /// Whether it only differs from another target.
    pub is_disputed: bool,
}

impl Fault {
    fn of(Examination { report, trials }: &Examination, target: &TargetSpec) -> Option<Self> {
        let trial = trials.iter().find(|trial| trial.target == *target && report.accuses(target))?.clone();
        let is_disputed = report.targets.iter().any(|it| it.id == *target && it.standing == Standing::Disputed);
        Some(Self {
            trial,
            is_disputed,
            verdict: report.verdict,
            reason: report.reason.clone(),
            suspect: report.suspect.clone(),
        })
    }
}

pub struct Probe {
    pub state: State,
    /// Why it is skipped, or how a bad one differs from the finding.
    pub remark: Option<String>,
    pub outcome: Outcome,
}

pub struct Prober<'a, H> {
    pub host: &'a H,
    /// The subject's own, or else the first that a probe meets.
    pub fault: Option<Fault>,
    /// How many runs it takes to be good.
    pub runs: u32,
    plan: Plan,
    /// They are not run again.
    judges: Vec<&'a Trial>,
}

impl<'a, H: Host> Prober<'a, H> {
    pub fn new(plan: &Plan, examination: &'a Examination, subject: &Trial, host: &'a H) -> Self {
        let fault = Fault::of(examination, &subject.target);
        let rate = examination.report.repeats.filter(|_| fault.is_some());
        let runs = rate.map_or(plan.repeat, |rate| rate.runs_needed());
        Self { host, fault, runs, plan: Plan { repeat: 1, ..plan.clone() }, judges: judges(examination, subject) }
    }

    pub fn judge(&self) -> Option<&TargetSpec> {
        self.judges.last().map(|judge| &judge.target)
    }

    /// Takes the target's finding for the one to look for, if there is none yet.
    pub fn learn(&mut self, examination: &Examination, target: &TargetSpec) {
        self.fault = self.fault.take().or_else(|| Fault::of(examination, target));
    }

    pub async fn probe(&self, target: &TargetSpec) -> Probe {
        self.classify(self.examine(target).await, target)
    }

    /// The first run in which the target is at fault, or else the last.
    pub async fn examine(&self, target: &TargetSpec) -> Examination {
        let targets = self.judges.iter().map(|judge| &judge.target).chain([target]).cloned().collect();
        let selection = Selection { targets, named: false };
        let bench = Again { bench: self.host, settled: self.judges.clone() };
        let mut runs_left = self.runs;
        loop {
            let examination = examine(&self.plan, &selection, &bench).await;
            runs_left = runs_left.saturating_sub(1);
            let has_got_through = |trial: &Trial| matches!(trial.outcome.status, Status::Ran | Status::Compiled);
            let may_change = examination.trials.last().is_some_and(has_got_through);
            if runs_left == 0 || !may_change || examination.report.accuses(target) {
                return examination;
            }
        }
    }

    pub fn classify(&self, Examination { report, mut trials }: Examination, target: &TargetSpec) -> Probe {
        let place = trials.iter().position(|trial| trial.target == *target).expect("it was among the targets");
        let (outcome, standing) = (trials.swap_remove(place).outcome, report.targets[place].standing);
        let sought = self.fault.as_ref().map(|fault| &fault.trial.outcome);
        let why = outcome.headline().unwrap_or(&report.reason);
        let is_judge = self.judges.iter().any(|judge| judge.target == *target);
        let (state, remark) = match (sought, outcome.status) {
            _ if is_judge => (State::Good, Some("it is the judge".into())),
            (Some(sought), _) if report.accuses(target) => match is_same_failure(sought, &outcome) {
                true => (State::Bad, other_values(sought, &outcome)),
                false => (State::Skipped, Some(format!("it fails in another way: {why}"))),
            },
            (_, Status::Compiled) => (State::Good, None),
            (_, Status::Ran) if standing == Standing::Right && report.verdict != Verdict::Inconclusive => {
                (State::Good, None)
            }
            // It takes no judge to see that a target has not died, or has kept inside its buffers.
            (Some(sought), Status::Ran) if failure(sought) != Failure::Wrong && standing != Standing::Wrong => {
                (State::Good, None)
            }
            // An invalid kernel has no passes, and to refuse it is right.
            (_, Status::CompileError) if self.plan.job.passes.is_empty() => (State::Good, None),
            _ => (State::Skipped, Some(why.into())),
        };
        Probe { state, remark, outcome }
    }
}

/// `ref` if it has run. Otherwise one target that is right, or that the subject differs from.
fn judges<'a>(Examination { report, trials }: &'a Examination, subject: &Trial) -> Vec<&'a Trial> {
    let has = |trial: &Trial, status| trial.outcome.status == status;
    // A kernel that `ref` does not finish excuses a target that hangs.
    let is_informed = |trial: &&Trial| trial.is_reference() && (has(trial, Status::Ran) || has(trial, Status::Timeout));
    let mut judges: Vec<&Trial> = trials.iter().filter(is_informed).collect();
    if !judges.iter().any(|judge| has(judge, Status::Ran)) {
        let can_judge = |trial: &Trial, standing| match standing {
            Standing::Right | Standing::Unjudged => has(trial, Status::Ran),
            Standing::Disputed => !have_same_values(&trial.outcome, &subject.outcome),
            Standing::Wrong | Standing::Failed => false,
        };
        let mut others = trials.iter().zip(&report.targets).filter(|(trial, _)| trial.target != subject.target);
        judges.extend(others.find(|(trial, shown)| can_judge(trial, shown.standing)).map(|(trial, _)| trial));
    }
    judges
}

/// Of a target that is at fault.
fn failure(outcome: &Outcome) -> Failure {
    match outcome.status {
        Status::Ran if outcome.overruns.is_empty() => Failure::Wrong,
        Status::Ran => Failure::Overrun,
        _ => Failure::of_stopped(outcome),
    }
}

/// Only within one build of a compiler does the frame of a crash stay the same.
fn is_same_failure(a: &Outcome, b: &Outcome) -> bool {
    let without_stack = |outcome: &Outcome| {
        let is_frame = |line: &&str| line.contains("0x") || line.trim_start().starts_with('#');
        let log = outcome.log.split_inclusive('\n').filter(|line| !is_frame(line)).collect();
        failure(&Outcome { log, ..outcome.clone() })
    };
    let is_one_build = a.device == b.device && a.route.steps == b.route.steps;
    if is_one_build { failure(a) == failure(b) } else { without_stack(a) == without_stack(b) }
}

fn have_same_values(a: &Outcome, b: &Outcome) -> bool {
    a.buffers.iter().map(|Contents { bytes, .. }| bytes).eq(b.buffers.iter().map(|Contents { bytes, .. }| bytes))
}

fn other_values(sought: &Outcome, outcome: &Outcome) -> Option<String> {
    (!have_same_values(sought, outcome)).then(|| "its values are not the finding's, so it may have another bug".into())
}
