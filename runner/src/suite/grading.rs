//! From a case's examination to a grade for each of its targets.
//!
//! A verdict tells only of the gravest thing that happened. So the targets that failed or did not run are graded by
//! themselves, and the rest are judged again without them: an expected failure hides nothing.

use super::matching::Identity;
use super::{Cell, Grade};
use crate::pool::Pool;
use kerf_case::{ExpectedFailure, Failure, Plan};
use kerf_model::{Status, TargetKind, TargetSpec};
use kerf_verdict::{Examination, Report, Selection, Standing, TargetReport, Trial, Verdict};

/// One target of the case.
struct Entrant<'a> {
    name: String,
    trial: &'a Trial,
    result: &'a TargetReport,
    /// The `xfail` lines that are about it.
    lines: Vec<&'a ExpectedFailure>,
    /// Where it has one without a look at the other targets.
    own_grade: Option<(Grade, String)>,
}

/// `given` are the command line's targets.
pub async fn grade(
    plan: &Plan,
    Examination { report, trials }: &Examination,
    given: &[TargetSpec],
    pool: &Pool,
) -> Vec<Cell> {
    let mut entrants = Vec::new();
    for (trial, result) in trials.iter().zip(&report.targets) {
        let identity = Identity::of(trial, pool).await;
        let lines = identity.lines(&plan.expected_failures).await;
        let mut entrant = Entrant { name: identity.id.to_string(), trial, result, lines, own_grade: None };
        entrant.own_grade = entrant.grade_alone(plan, report);
        entrants.push(entrant);
    }
    let again = judge_rest(plan, report, &entrants, pool).await;
    let rest = again.as_ref().unwrap_or(report);
    let fault = fault_of_case(report, rest);
    let is_excused = fault.is_some() || is_nothing_left_to_compare(plan, &entrants);
    let cell = |entrant: &Entrant| {
        let (grade, reason) =
            entrant.own_grade.clone().unwrap_or_else(|| entrant.grade_among(plan, rest, report, is_excused));
        Cell { target: Some(entrant.name.clone()), grade, reason }
    };
    // kerf adds a `ref` for each target's subgroup size, and the first speaks for all that have nothing to report.
    let is_added = |Trial { target, .. }: &Trial| {
        let is_named = given.contains(target) || plan.targets.contains(target);
        target.kind == TargetKind::Ref && target.options.subgroup.is_some() && !is_named
    };
    let graded = entrants.iter().map(|entrant| (entrant.trial, cell(entrant)));
    let shown = graded.filter(|(trial, cell)| cell.grade.exit_code() != 0 || !is_added(trial));
    shown.map(|(_, cell)| cell).chain(fault).collect()
}

/// `None` where the first verdict is already about just the rest.
async fn judge_rest(plan: &Plan, report: &Report, entrants: &[Entrant<'_>], pool: &Pool) -> Option<Report> {
    let has_shaped_verdict = |it: &Entrant| it.own_grade.is_some() && (it.trial.named || !it.is_absent());
    if report.verdict == Verdict::KerfFault || !entrants.iter().any(has_shaped_verdict) {
        return None;
    }
    let rest = entrants.iter().filter(|it| it.own_grade.is_none() || it.trial.is_reference()).map(|it| it.trial);
    // Of several rounds only one is kept, and an expected failure makes them all look alike.
    if plan.repeat > 1 && entrants.iter().any(Entrant::has_expected_bug) {
        let selection = Selection { targets: rest.map(|trial| trial.target.clone()).collect(), named: false };
        return Some(kerf_verdict::examine(plan, &selection, pool).await.report);
    }
    Some(kerf_verdict::judge(plan, &Vec::from_iter(rest.map(|trial| Trial { named: false, ..trial.clone() }))))
}

/// What is wrong that no target answers for.
fn fault_of_case(report: &Report, rest: &Report) -> Option<Cell> {
    let is_anyone_accused = rest.targets.iter().any(|it| it.id.kind != TargetKind::Ref && bug_of(it).is_some());
    let grade = match rest.verdict {
        Verdict::KerfFault => Grade::KerfFault,
        Verdict::Undefined => Grade::Undefined,
        Verdict::Mismatch if !is_anyone_accused => Grade::Fail(Failure::Mismatch),
        _ if report.targets.is_empty() => Grade::Inconclusive,
        _ => return None,
    };
    Some(Cell::of_case(grade, &rest.reason))
}

/// A reduced crash often writes nothing, and a case with one device has only `ref` beside it.
fn is_nothing_left_to_compare(plan: &Plan, entrants: &[Entrant]) -> bool {
    let has_bug = |it: &Entrant| it.own_grade.is_some() && bug_of(it.result).is_some();
    let is_left_out = |it: &Entrant| {
        matches!(it.own_grade, Some((Grade::ExpectedFailure, _))) || !it.trial.target.kind.reads(plan.job.language)
    };
    let ran = entrants.iter().filter(|it| it.result.status == Status::Ran).count();
    entrants.iter().any(has_bug) || ran <= 1 && entrants.iter().any(is_left_out)
}

fn bug_of(result: &TargetReport) -> Option<Failure> {
    match (result.standing, result.status) {
        (Standing::Wrong | Standing::Disputed, _) => Some(Failure::Mismatch),
        (Standing::Failed, Status::Timeout) => Some(Failure::Timeout),
        (Standing::Failed, Status::CompileError) => Some(Failure::CompileError),
        (Standing::Failed, _) => Some(Failure::Crash),
        (Standing::Right | Standing::Unjudged, _) => None,
    }
}

impl Entrant<'_> {
    fn is_absent(&self) -> bool {
        matches!(self.result.status, Status::Unavailable | Status::Unsupported)
    }

    fn has_expected_bug(&self) -> bool {
        matches!(self.own_grade, Some((Grade::ExpectedFailure, _))) && !self.is_absent()
    }

    fn grade_alone(&self, plan: &Plan, report: &Report) -> Option<(Grade, String)> {
        let TargetReport { status, standing, .. } = self.result;
        let why = || self.trial.outcome.headline().unwrap_or(status.name()).to_owned();
        let expected = |failure| {
            let line = self.lines.iter().find(|line| line.allows(failure))?;
            let reason = line.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            Some((Grade::ExpectedFailure, format!("{}, as expected{reason}", failure.name())))
        };
        let if_named = |grade| if self.trial.named { grade } else { Grade::Skip };
        match (bug_of(self.result), status) {
            (Some(_), _) if report.verdict == Verdict::KerfFault => Some((Grade::Skip, report.reason.clone())),
            // Who differs from whom may change once the others are set aside.
            (Some(bug), _) if *standing == Standing::Disputed => expected(bug),
            (Some(bug), _) => expected(bug).or_else(|| Some(self.failed(bug, plan, report))),
            (None, Status::Ran | Status::Compiled) => None,
            (None, _) if !self.trial.target.kind.reads(plan.job.language) => Some((Grade::Skip, why())),
            (None, Status::Unavailable) => Some((if_named(Grade::Missing), why())),
            (None, Status::Timeout) => Some((Grade::Inconclusive, why())),
            // What is left is a refusal for which nobody is blamed, or the end of a kernel that is itself at fault.
            (None, Status::Crash) => Some((if_named(Grade::Inconclusive), why())),
            (None, Status::Unsupported | Status::CompileError) => {
                expected(Failure::Unsupported).or_else(|| Some((if_named(Grade::Inconclusive), why())))
            }
        }
    }

    fn failed(&self, bug: Failure, plan: &Plan, report: &Report) -> (Grade, String) {
        let mut reason = match (self.trial.outcome.headline(), self.result.overruns.first()) {
            (Some(headline), _) => headline.to_owned(),
            (_, Some(overrun)) => format!("wrote {overrun}"),
            _ if report.verdict == Verdict::Mismatch => report.reason.clone(),
            _ => "it gave a wrong value".into(),
        };
        reason.extend(match (self.lines.first(), plan.expected_failures.first()) {
            (Some(line), _) => Some(format!("; the case expects another failure, in `{line}`")),
            // A misspelt device is no error, since another machine may have one of that name.
            (None, other) => other.map(|line| format!("; `{line}` is not about this target")),
        });
        (Grade::Fail(bug), reason)
    }

    /// With `is_excused`, to have compared nothing is no further fault.
    fn grade_among(&self, plan: &Plan, rest: &Report, report: &Report, is_excused: bool) -> (Grade, String) {
        let result = rest.targets.iter().find(|it| it.id == self.result.id).unwrap_or(self.result);
        if let Some(bug) = bug_of(result).filter(|_| rest.verdict != Verdict::KerfFault) {
            return self.failed(bug, plan, rest);
        }
        let is_right = |report: &Report, result: &TargetReport| {
            result.standing == Standing::Right && matches!(report.verdict.exit_code(), 0 | 1)
        };
        let has_judged = self.trial.is_reference() && report.verdict == Verdict::Mismatch;
        let is_right = is_right(rest, result) || has_judged && is_right(report, self.result);
        // A failure has gone only if this run could have shown it.
        let has_gone = |line: &ExpectedFailure| match result.status {
            _ if is_right => true,
            Status::Ran => !line.allows(Failure::Mismatch),
            Status::Compiled => line.kinds != [Failure::Mismatch],
            _ => false,
        };
        match self.lines.iter().find(|line| has_gone(line)) {
            Some(line) => (Grade::UnexpectedPass, format!("it did not fail; remove or narrow `{line}`")),
            None if is_right => (Grade::Pass, String::new()),
            None if result.status == Status::Compiled => {
                (Grade::Compiled, "it built the kernel and did not run it, so nothing was compared".into())
            }
            // That is all that a case which was reduced from a crash asks for.
            None if result.status == Status::Ran && plan.outputs.is_empty() && rest.verdict != Verdict::Undefined => {
                (Grade::Compiled, "it built and ran the kernel, which has no output to compare".into())
            }
            None if rest.verdict == Verdict::Inconclusive && !is_excused => (Grade::Inconclusive, rest.reason.clone()),
            None if rest.verdict == Verdict::Undefined => (Grade::Skip, "the kernel itself is at fault".into()),
            None => (Grade::Skip, "no other result was there to compare it with".into()),
        }
    }
}
