//! The table of verdicts, of which the first row that applies wins.

use super::{Judge, join};
use crate::suspect::Suspects;
use crate::{Standing, Trial, Verdict};
use kerf_model::{AMDGPU_EMULATOR, C_WRITER, Outcome, PTX_EMULATOR, Stage, Status, counted};

pub struct Ruling {
    pub verdict: Verdict,
    pub suspect: Option<String>,
    pub reason: String,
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

impl Judge<'_> {
    pub fn rule(&self) -> Ruling {
        (self.own_fault())
            .or_else(|| self.failure(&[Stage::Translate, Stage::Compile]))
            .or_else(|| self.undefined())
            .or_else(|| self.overrun())
            .or_else(|| self.mismatch())
            .or_else(|| self.failure(&[Stage::Run]))
            .or_else(|| self.why_inconclusive().map(|reason| Ruling::new(Verdict::Inconclusive, reason)))
            .map_or_else(|| self.success(), Ruling::owning_up)
    }

    fn names(&self, trials: impl IntoIterator<Item = usize>) -> String {
        join(trials.into_iter().map(|trial| self.trials[trial].target.to_string()).collect())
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
        let share = format!(
            "{differing} of {}",
            counted(self.evidence.buffers.iter().map(|buffer| buffer.values).sum(), "value")
        );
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
}
