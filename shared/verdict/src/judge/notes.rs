//! What a report says beside its verdict: what was left out, and what the user can do about it.

use super::{Judge, join};
use crate::compare::Excuse;
use crate::evidence::Evidence;
use crate::{Standing, Trial, Verdict};
use kerf_model::{Cause, Doubt, EMULATED_AMDGPUS, Language, PTX_EMULATOR, Pass, Stage, Status, TargetKind};

const UNCHECKED_BY_LLI: &str = "ref found no undefined behaviour, but does not check what the IR promises of \
    pointers and functions, such as `noalias`, `readonly`, `memory(...)` and TBAA";

impl Judge<'_> {
    pub fn notes(&self, verdict: Verdict) -> Vec<String> {
        let mut notes = if verdict == Verdict::Undefined { Vec::new() } else { left_out(&self.evidence) };
        if matches!(verdict, Verdict::Undefined | Verdict::Inconclusive) {
            notes.extend(self.reference().and_then(|reference| inputs_to_set(&reference.causes)));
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
            notes.push(UNCHECKED_BY_LLI.into());
        }
        notes.extend(emulation(self.trials));
        notes.extend(self.way_to_a_comparison(verdict));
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

    fn way_to_a_comparison(&self, verdict: Verdict) -> Option<String> {
        let has_emulator = |Trial { target, outcome, .. }: &&Trial| {
            let is_emulated = |named: &String| EMULATED_AMDGPUS.iter().any(|known| named.starts_with(known));
            outcome.status == Status::Compiled
                && (target.kind == TargetKind::Cuda || target.device.iter().any(is_emulated))
        };
        let is_one_thread = |pass: &Pass| pass.launch.as_ref().is_some_and(|launch| launch.workgroup_size == [1; 3]);
        match verdict {
            Verdict::Compiled if !self.plan.job.passes.is_empty() => {
                let mut target = self.trials.iter().find(has_emulator)?.target.clone();
                target.options.emulated = true;
                Some(format!("`{target}` runs its code on the CPU"))
            }
            Verdict::Inconclusive if self.count(Status::Ran) > 0 && !self.is_anything_written() => {
                let has_one_thread = self.plan.job.passes.iter().any(is_one_thread);
                has_one_thread.then(|| "a workgroup had one thread; a line such as `workgroup 64` gives it more".into())
            }
            _ => None,
        }
    }
}

/// What an emulated result is worth.
fn emulation(trials: &[Trial]) -> Option<String> {
    let emulated: Vec<&Trial> = trials.iter().filter(|trial| trial.is_emulated()).collect();
    let is_ptx = emulated.first()?.outcome.route.language == Language::Ptx;
    let unseen = match emulated.iter().any(|trial| trial.passes_through(PTX_EMULATOR)) {
        true if is_ptx => "ptxas, timing or hardware hazards; for PTX it is the same machine as ref",
        true => "ptxas, timing or hardware hazards",
        false => "timing or hardware hazards",
    };
    let names = join(emulated.iter().map(|trial| trial.target.to_string()).collect());
    Some(format!("{names} ran on the CPU and on no GPU; emulation does not show {unseen}"))
}

fn left_out(evidence: &Evidence) -> Vec<String> {
    let mut notes = Vec::new();
    if evidence.bounded_bytes > 0 {
        notes.push(format!(
            "{} of the compared bytes may lie anywhere in an interval that ref gives",
            evidence.bounded_bytes
        ));
    }
    for (doubt, bytes) in &evidence.open_bytes {
        let remedy = match doubt {
            Doubt::AtomicOrder => "; `tolerance NAME unordered` compares them in any order",
            _ if doubt.is_about_floats() => "; a `tolerance` compares them all the same",
            _ => "",
        };
        notes.push(format!("{bytes} bytes are open and left out: they depend on {}{remedy}", doubt.source()));
    }
    for (excuse, bytes) in &evidence.undecided_bytes {
        let why = match excuse {
            Excuse::Floats => "float rounding may explain them; ref, an `expect` or a `tolerance` decides",
            Excuse::MayVary => "the kernel uses floats or atomics; an `expect` or ref decides",
            Excuse::Unordered => "float rounding may explain them, and `unordered` hides where it applies",
            Excuse::ExpectsTooMuch => "they are not as expected, but the language allows them",
        };
        notes.push(format!("{bytes} differing bytes are left open: {why}"));
    }
    if evidence.ignored_bytes > 0 {
        notes.push(format!("{} bytes are ignored, as the case asks", evidence.ignored_bytes));
    }
    notes
}

/// The inputs behind an undefined or empty result, and the directives that set them.
fn inputs_to_set(causes: &[Cause]) -> Option<String> {
    let describe = |cause: &Cause| match cause {
        Cause::Value(name) => (format!("`{name}`"), "`buffer`"),
        Cause::Size(name) => (format!("the length of `{name}`"), "`buffer`"),
        Cause::Texture(name) => (format!("`{name}`"), "`texture`"),
        Cause::Dispatch => ("the number of workgroups".into(), "`dispatch`"),
    };
    let (parts, mut directives): (Vec<String>, Vec<&str>) = causes.iter().map(describe).unzip();
    directives.sort_unstable();
    directives.dedup();
    let directives = join(directives.into_iter().map(Into::into).collect());
    (!parts.is_empty()).then(|| format!("this follows from {}; set other inputs with {directives}", join(parts)))
}
