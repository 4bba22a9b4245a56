//! Runs a plan on its targets side by side, repeats it, and confirms what it finds.

use crate::{Repeats, Report, Standing, Trial, Verdict, judge, sizes};
use futures::future::join_all;
use kerf_case::{CaseError, Fault, Plan};
use kerf_model::{Answer, Diagnostic, Job, Outcome, Route, Stage, Status, TargetKind, TargetSpec};

/// Whatever can run a job on a target.
pub trait Bench {
    /// With `fresh`, a worker that has run nothing must take the job.
    fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> impl Future<Output = Answer>;
}

/// Runs the targets in question anew, and answers for the others as they did before.
pub struct Again<'a, B> {
    pub bench: &'a B,
    pub settled: Vec<&'a Trial>,
}

impl<B: Bench> Bench for Again<'_, B> {
    async fn run(&self, target: &TargetSpec, job: &Job, _: bool) -> Answer {
        match self.settled.iter().find(|trial| trial.target == *target) {
            Some(trial) => trial.outcome.clone().into(),
            None => self.bench.run(target, job, true).await,
        }
    }
}

pub struct Selection {
    pub targets: Vec<TargetSpec>,
    /// Whether the user asked for these, or kerf took what is there.
    pub named: bool,
}

impl Selection {
    /// `ref`, and then the targets that are no `ref`.
    pub fn with_reference(targets: impl IntoIterator<Item = TargetSpec>, named: bool) -> Self {
        let others = targets.into_iter().filter(|target| target.kind != TargetKind::Ref);
        Self { targets: [TargetSpec::reference()].into_iter().chain(others).collect(), named }
    }
}

pub struct Examination {
    pub report: Report,
    pub trials: Vec<Trial>,
}

impl Examination {
    fn of(plan: &Plan, trials: Vec<Trial>) -> Self {
        Self { report: judge(plan, &trials), trials }
    }
}

pub async fn examine(plan: &Plan, selection: &Selection, bench: &impl Bench) -> Examination {
    let mut targets: Vec<&TargetSpec> = Vec::new();
    for target in &selection.targets {
        // A target named twice would seem to confirm itself.
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    // It has to wait for the others, to learn their subgroup sizes.
    let waiting = targets.iter().position(|target| plan.uses_subgroups && target.kind == TargetKind::Ref);
    let waiting = waiting.map(|place| (place, targets.remove(place)));
    // Repeats start afresh, so that nothing but this case has shaped the worker.
    let is_repeated = plan.repeat > 1 && targets.iter().any(|target| target.kind != TargetKind::Ref);
    let first = |target| run(bench, target, plan, is_repeated && target.kind != TargetKind::Ref);
    let answers = join_all(targets.iter().map(|&target| first(target))).await;
    let warm: Vec<_> = targets.iter().zip(&answers).filter(|(_, answer)| !answer.fresh).map(|(it, _)| *it).collect();
    let trial = |(target, answer): (&TargetSpec, Answer)| Trial {
        target: target.clone(),
        // A device that a pattern took from a runner must not drop out unnoticed.
        named: selection.named || answer.outcome.is_lost && target.runner.is_some(),
        outcome: answer.outcome,
    };
    let mut trials = targets.into_iter().zip(answers).map(trial).collect();
    if let Some(waiting) = waiting {
        sizes::add_references(plan, &mut trials, waiting, selection.named, bench).await;
    }
    let examination = Examination::of(plan, trials);
    if is_repeated { repeat(plan, examination, bench).await } else { confirm(plan, examination, &warm, bench).await }
}

/// [`examine`], or for a case that has no plan [`examine_remainder`]. It also gives what ran, and where.
pub async fn examine_case(
    planned: Result<Plan, CaseError>,
    select: impl AsyncFnOnce(&Plan) -> Result<Selection, Diagnostic>,
    bench: &impl Bench,
) -> Result<(Plan, Selection, Examination), Diagnostic> {
    let error = match planned {
        Ok(plan) => {
            let selection = select(&plan).await?;
            let examination = examine(&plan, &selection, bench).await;
            return Ok((plan, selection, examination));
        }
        Err(error) => error,
    };
    let Some(remainder) = error.remainder.as_deref() else { return Err(error.diagnostic) };
    let (plan, mut selection) = (Plan { repeat: 1, ..remainder.clone() }, select(remainder).await?);
    let examination = examine_remainder(&error, &selection, bench).await.ok_or(error.diagnostic)?;
    selection.targets.retain(|target| target.kind != TargetKind::Ref);
    Ok((plan, selection, examination))
}

/// The report on a kernel that kerf cannot run, where there is more to say than the error: no target
/// can take it, or it is invalid and a compiler dies on it all the same.
pub async fn examine_remainder(error: &CaseError, selection: &Selection, bench: &impl Bench) -> Option<Examination> {
    let plan = error.remainder.as_deref()?;
    let mut examination = if error.fault == Fault::Unsupported {
        let outcome = Outcome::failed(
            Route::new(plan.job.language),
            Status::Unsupported,
            Stage::Start,
            &error.diagnostic.message,
        );
        let trial = |target: &TargetSpec| Trial { target: target.clone(), named: false, outcome: outcome.clone() };
        let mut examination = Examination::of(plan, selection.targets.iter().map(trial).collect());
        examination.report.reason = error.diagnostic.with_line(&plan.job.source);
        examination
    } else {
        let targets = selection.targets.iter().filter(|target| target.kind != TargetKind::Ref).cloned().collect();
        let plan = Plan { repeat: 1, ..plan.clone() };
        Some(examine(&plan, &Selection { targets, named: false }, bench).await)
            .filter(|found| found.report.verdict.is_finding())?
    };
    examination.report.diagnostics.push(error.diagnostic.clone());
    Some(examination)
}

/// Runs one target, and makes sure that its answer has the shape that the comparison counts on.
pub(crate) async fn run(bench: &impl Bench, target: &TargetSpec, plan: &Plan, fresh: bool) -> Answer {
    let mut answer = bench.run(target, &plan.job, fresh).await;
    let sizes = answer.outcome.buffers.iter().map(|contents| contents.bytes.len());
    if answer.outcome.status == Status::Ran && !sizes.eq(plan.job.outputs().map(|buffer| buffer.bytes.len())) {
        answer.outcome = Outcome::failed(
            answer.outcome.route,
            Status::Crash,
            Stage::Kerf,
            "the result does not have the job's buffers",
        );
    }
    answer
}

async fn rerun(plan: &Plan, trials: &mut [Trial], bench: &impl Bench, fresh: bool, which: impl Fn(usize) -> bool) {
    let chosen = trials.iter_mut().enumerate().filter(|(index, trial)| which(*index) && !trial.is_reference());
    let again = async |(_, trial): (usize, &mut Trial)| {
        let subgroup_sizes = std::mem::take(&mut trial.outcome.subgroup_sizes);
        trial.outcome = Outcome { subgroup_sizes, ..run(bench, &trial.target, plan, fresh).await.outcome };
    };
    join_all(chosen.map(again)).await;
}

/// An earlier job may have damaged a warm worker, so what one finds must show again in a fresh one.
async fn confirm(plan: &Plan, first: Examination, warm: &[&TargetSpec], bench: &impl Bench) -> Examination {
    let Examination { report, mut trials } = first;
    let is_accused = |index: usize| {
        matches!(report.targets[index].standing, Standing::Wrong | Standing::Disputed | Standing::Failed)
    };
    let needs_confirming = |index: usize| warm.contains(&&report.targets[index].id) && is_accused(index);
    if !report.verdict.is_finding() || !(0..trials.len()).any(needs_confirming) {
        return Examination { report, trials };
    }
    rerun(plan, &mut trials, bench, true, needs_confirming).await;
    let mut second = Examination::of(plan, trials);
    if second.report.verdict.exit_code() == 0 {
        second.report.verdict = Verdict::Inconclusive;
        second.report.reason = format!("{}, but not again in a fresh worker; `repeat` counts how often", report.reason);
    }
    second
}

/// Keeps the first round with the gravest verdict, and counts the rounds like it.
async fn repeat(plan: &Plan, first: Examination, bench: &impl Bench) -> Examination {
    let gravity = |examination: &Examination| match examination.report.verdict {
        Verdict::KerfFault => 3,
        verdict if verdict.is_finding() => 2,
        Verdict::Inconclusive | Verdict::Undefined => 1,
        _ => 0,
    };
    let can_change: Vec<bool> = first
        .trials
        .iter()
        .map(|trial| !matches!(trial.outcome.status, Status::Unavailable | Status::Unsupported))
        .collect();
    let (mut trials, mut kept, mut seen) = (first.trials.clone(), first, 1);
    for _ in 1..plan.repeat {
        rerun(plan, &mut trials, bench, false, |index| can_change[index]).await;
        let round = Examination::of(plan, trials);
        if gravity(&round) > gravity(&kept) {
            (trials, kept, seen) = (round.trials.clone(), round, 1);
        } else {
            seen += u32::from(gravity(&round) == gravity(&kept));
            trials = round.trials;
        }
    }
    kept.report.repeats = Some(Repeats { seen, of: plan.repeat });
    kept
}
