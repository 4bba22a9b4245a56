//! The table of verdicts, of which the first row that applies wins.

use crate::evidence::Evidence;
use crate::suspect::Suspects;
use crate::{Report, Standing, TargetReport, Verdict, notes};
use kerf_case::Plan;
use kerf_model::{
    AMDGPU_EMULATOR, C_WRITER, Diagnostic, Language, Outcome, PTX_EMULATOR, Route, Stage, Status, TargetKind,
    TargetSpec,
};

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
        self.target.options.emulated && (self.outcome.status == Status::Ran || self.outcome.stage == Some(Stage::Run))
    }

    pub(crate) fn passes_through(&self, tool: &str) -> bool {
        self.outcome.route.steps.iter().any(|step| step.tool == tool)
    }

    /// Whether it is `ref`, as kerf's own interpreter.
    fn is_interpreter(&self) -> bool {
        self.is_reference() && self.outcome.route.language != Language::Llvm
    }
}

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

struct Ruling {
    verdict: Verdict,
    suspect: Option<String>,
    reason: String,
}

impl Ruling {
    fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, suspect: None, reason: reason.into() }
    }

    /// When the evidence leaves only kerf's own step, no vendor's finding is reported.
    fn owning_up(self) -> Self {
        let is_ours = matches!(self.suspect.as_deref(), Some(C_WRITER | AMDGPU_EMULATOR | PTX_EMULATOR));
        if is_ours { Self { verdict: Verdict::KerfFault, ..self } } else { self }
    }
}

struct Judge<'a> {
    plan: &'a Plan,
    trials: &'a [Trial],
    evidence: Evidence,
    standings: Vec<Standing>,
}

impl Judge<'_> {
    fn rule(&self) -> Ruling {
        (self.own_fault())
            .or_else(|| self.failure(&[Stage::Translate, Stage::Compile]))
            .or_else(|| self.undefined())
            .or_else(|| self.overrun())
            .or_else(|| self.mismatch())
            .or_else(|| self.failure(&[Stage::Run]))
            .or_else(|| self.why_inconclusive().map(|reason| Ruling::new(Verdict::Inconclusive, reason)))
            .map_or_else(|| self.success(), Ruling::owning_up)
    }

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

    fn names(&self, trials: impl IntoIterator<Item = usize>) -> String {
        join(trials.into_iter().map(|trial| self.trials[trial].target.to_string()).collect())
    }

    fn with(&self, standing: Standing) -> impl Iterator<Item = usize> {
        (0..self.trials.len()).filter(move |&trial| self.standings[trial] == standing)
    }

    fn suspects(&self) -> Suspects<'_> {
        Suspects { trials: self.trials, standings: &self.standings }
    }

    fn own_fault(&self) -> Option<Ruling> {
        let is_ours = |Trial { outcome, .. }: &&Trial| outcome.stage == Some(Stage::Kerf);
        let reference_broke = |trial: &&Trial| {
            trial.is_interpreter() && matches!(trial.outcome.status, Status::Crash | Status::CompileError)
        };
        let trial = self.trials.iter().find(|trial| is_ours(trial) || reference_broke(trial))?;
        Some(Ruling::new(
            Verdict::KerfFault,
            format!("kerf itself failed on {}; please report this case", trial.target),
        ))
    }

    fn failure(&self, stages: &[Stage]) -> Option<Ruling> {
        let refused = if self.plan.job.language.is_native() { "refused the kernel" } else { "refused a valid kernel" };
        let rows = [
            (Status::Crash, Verdict::Crash, "crashed"),
            (Status::Timeout, Verdict::Timeout, "ran out of time"),
            (Status::CompileError, Verdict::CompileError, refused),
        ];
        rows.into_iter().find_map(|(status, verdict, did)| {
            let applies = |outcome: &Outcome| {
                outcome.status == status && outcome.stage.is_some_and(|stage| stages.contains(&stage))
            };
            let failed: Vec<usize> =
                self.with(Standing::Failed).filter(|&trial| applies(&self.trials[trial].outcome)).collect();
            let when = match (status, stages) {
                (Status::CompileError, _) => "",
                (_, [Stage::Run]) => " while running",
                _ => " while compiling",
            };
            let reason = format!("{} {did}{when}", self.names(failed.clone()));
            (!failed.is_empty()).then(|| Ruling { verdict, suspect: self.suspects().of_failures(&failed), reason })
        })
    }

    fn undefined(&self) -> Option<Ruling> {
        let Outcome { undefined, subgroup_sizes, .. } = self.reference()?;
        let first = undefined.first()?;
        let size = subgroup_sizes.first().filter(|_| self.plan.uses_subgroups);
        let when = size.map(|size| format!(" with subgroups of {size}")).unwrap_or_default();
        Some(Ruling::new(
            Verdict::Undefined,
            format!("the kernel itself is at fault{when}: {}", first.with_line(&self.plan.job.source)),
        ))
    }

    fn overrun(&self) -> Option<Ruling> {
        let overran: Vec<usize> =
            self.with(Standing::Wrong).filter(|&trial| !self.trials[trial].outcome.overruns.is_empty()).collect();
        let reason =
            format!("{} wrote {}", self.names([*overran.first()?]), self.trials[overran[0]].outcome.overruns[0]);
        Some(Ruling { verdict: Verdict::Mismatch, suspect: self.suspects().of_overruns(&overran), reason })
    }

    fn mismatch(&self) -> Option<Ruling> {
        let differing = Some(self.evidence.differing()).filter(|&count| count > 0)?;
        let share =
            format!("{differing} of {}", values(self.evidence.buffers.iter().map(|buffer| buffer.values).sum()));
        let has_reference = self.reference().is_some_and(|reference| reference.status == Status::Ran);
        let mut wrong: Vec<String> =
            self.with(Standing::Wrong).map(|trial| self.trials[trial].target.to_string()).collect();
        wrong.extend(self.evidence.expect.wrong.then(|| "the expect".into()));
        let reason = match wrong.len() {
            0 => {
                let judges = if self.plan.job.language.has_reference() { "ref or an expect" } else { "an expect" };
                format!(
                    "{} differ in {share}; add {judges} to see which is right",
                    self.names(self.with(Standing::Disputed))
                )
            }
            count => {
                let (differ, judge) =
                    (if count == 1 { "differs" } else { "differ" }, if has_reference { "ref" } else { "the expect" });
                format!("{} {differ} from {judge} in {share}", join(wrong))
            }
        };
        Some(Ruling { verdict: Verdict::Mismatch, suspect: self.suspects().of_mismatch(&self.evidence), reason })
    }

    fn why_inconclusive(&self) -> Option<String> {
        let mut absent = self.trials.iter().filter(|trial| trial.named || trial.outcome.status == Status::Timeout);
        if let Some(reason) = absent.find_map(why_absent) {
            return Some(reason);
        }
        let (ran, compiled) = (self.count(Status::Ran), self.count(Status::Compiled));
        if compiled > 0 && ran <= 1 && self.evidence.compared_bytes == 0 && self.evidence.undecided_bytes.is_empty() {
            return None;
        }
        let undecided: u64 = self.evidence.buffers.iter().map(|buffer| buffer.undecided).sum();
        Some(match self.evidence.compared_bytes {
            _ if ran == 0 => "no target ran the kernel".into(),
            _ if !self.is_anything_written() => "the kernel wrote nothing, so there is nothing to compare".into(),
            _ if self.is_all_open() => "all that the kernel changed is open, so there is nothing to compare".into(),
            _ if undecided > 0 => {
                format!("the results differ in {}, and the difference may be legal", values(undecided))
            }
            0 if self.evidence.ignored_bytes == 0 => "one result stands alone; add a target or an expect".into(),
            0 => "every output is ignored".into(),
            _ => return None,
        })
    }

    /// Without `ref` a store cannot be seen, only a change; an `expect` vouches for the rest.
    fn is_anything_written(&self) -> bool {
        let ran = || self.trials.iter().filter(|trial| trial.outcome.status == Status::Ran);
        let results = || ran().flat_map(|trial| trial.outcome.buffers.iter().zip(self.plan.job.outputs()));
        let mut certainties = results().filter_map(|(contents, _)| contents.certainty.as_ref()).peekable();
        match certainties.peek() {
            Some(_) => certainties.any(|certainty| certainty.written),
            None => self.evidence.expect.compared || results().any(|(contents, input)| contents.bytes != input.bytes),
        }
    }

    /// Bytes that the kernel never touched are compared too, but agreeing on those alone says nothing.
    fn is_all_open(&self) -> bool {
        let results = self.reference().into_iter().flat_map(|it| it.buffers.iter().zip(self.plan.job.outputs()));
        let mut compared = results.zip(&self.evidence.buffers).filter_map(|((after, before), report)| {
            let is_sure = after.certainty.as_ref()?.has_sure_change(&before.bytes, &after.bytes);
            // A tolerance may have decided all that was open.
            Some(is_sure || (report.open == 0 && before.bytes != after.bytes))
        });
        !self.evidence.open_bytes.is_empty() && !self.evidence.expect.compared && !compared.any(|is_sure| is_sure)
    }

    fn success(&self) -> Ruling {
        if self.count(Status::Compiled) > 0 && self.count(Status::Ran) <= 1 {
            let built = self
                .names((0..self.trials.len()).filter(|&trial| self.trials[trial].outcome.status == Status::Compiled));
            return Ruling::new(
                Verdict::Compiled,
                format!("{built} built the kernel and did not run it, so nothing of that was compared"),
            );
        }
        let mut names: Vec<String> =
            self.with(Standing::Right).map(|trial| self.trials[trial].target.to_string()).collect();
        names.extend(self.evidence.expect.compared.then(|| "the expect".into()));
        Ruling::new(Verdict::Agree, format!("{} match in {} bytes", join(names), self.evidence.compared_bytes))
    }

    fn notes(&self, verdict: Verdict) -> Vec<String> {
        let mut notes = if verdict == Verdict::Undefined { Vec::new() } else { notes::left_out(&self.evidence) };
        if matches!(verdict, Verdict::Undefined | Verdict::Inconclusive) {
            notes.extend(self.reference().and_then(|reference| notes::inputs_to_set(&reference.causes)));
        }
        let is_judged = self.reference().is_some_and(|reference| reference.status == Status::Ran);
        let failed_running =
            self.with(Standing::Failed).any(|trial| self.trials[trial].outcome.stage == Some(Stage::Run));
        if !is_judged && (self.evidence.differing() > 0 || failed_running) {
            notes.push(match !self.plan.job.language.has_reference() {
                true => "this language has no reference, so the kernel was not checked for undefined behaviour".into(),
                false => "ref did not run the kernel, so the kernel itself may be at fault".into(),
            });
        }
        if is_judged && verdict.is_finding() && self.plan.job.language == Language::Llvm {
            notes.push(notes::UNCHECKED_BY_LLI.into());
        }
        notes.extend(notes::emulation(self.trials));
        let mut rows = self.evidence.buffers.iter().flat_map(|buffer| &buffer.first_differences);
        if !is_judged && verdict == Verdict::Mismatch && rows.any(|row| row.scalar.is_float()) {
            notes.push("floats must equal the `expect` exactly, unless a `tolerance` allows for rounding".into());
        }
        if !self.plan.defaulted.is_empty() {
            notes
                .push(format!("default inputs for {}; `kerf init` writes them out", join(self.plan.defaulted.clone())));
        }
        notes
    }
}

fn why_absent(Trial { target, outcome, .. }: &Trial) -> Option<String> {
    Some(match outcome.status {
        Status::Ran | Status::Compiled => return None,
        Status::Unavailable => format!("{target} is not available"),
        Status::Unsupported => format!("{target} cannot take this kernel"),
        Status::CompileError => {
            format!("{target} refused the kernel, which breaks a rule of its language or uses an optional part")
        }
        Status::Timeout if target.options.emulated => format!("{target} did not finish, and emulation is slow"),
        Status::Timeout | Status::Crash => "ref did not finish, so the kernel may be endless".into(),
    })
}

fn values(count: u64) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn join(mut names: Vec<String>) -> String {
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
