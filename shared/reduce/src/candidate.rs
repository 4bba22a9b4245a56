//! One candidate: what `ref` says of it, and whether the targets show the signature on it.

use crate::guard::Guard;
use crate::signature::{Culprit, Failure, Signature, differences};
use crate::{Host, count_tokens};
use kerf_case::{Parts, Plan};
use kerf_model::{Outcome, Status, TargetSpec};
use kerf_reference::trace::{Audit, Operations};
use kerf_reference::{Settings, run_with};
use kerf_verdict::{Difference, Trial};

/// Smaller is better, and the first that differs counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub tokens: usize,
    workgroups: u64,
    /// Of a workgroup, where the case and not the kernel says how many.
    threads: u64,
    buffer_bytes: usize,
    text_bytes: usize,
    steps: u64,
}

#[derive(Clone)]
pub struct Candidate {
    pub parts: Parts,
    pub plan: Plan,
    /// Whether kerf's reader takes the kernel. A compiler's crash on one that it does not can be reduced too.
    pub is_valid: bool,
    /// Only if `ref` ran it to its end and found nothing undefined.
    pub reference: Option<Trial>,
    pub steps: u64,
    has_novelty: bool,
    /// Of the first culprit, once it has run.
    pub differences: Vec<Difference>,
}

impl Candidate {
    /// Without `known` operations, it gives its own.
    pub fn read(mut parts: Parts, settings: &Settings, known: Option<&Operations>) -> Option<(Self, Operations)> {
        let (plan, is_valid) = match parts.plan() {
            Ok(plan) => (plan, true),
            Err(error) => (*error.remainder?, false),
        };
        let (reference, steps, has_novelty, differences) = Default::default();
        let mut candidate = Self { parts, plan, is_valid, reference, steps, has_novelty, differences };
        let job = &candidate.plan.job;
        let audit =
            (is_valid && job.language.is_interpreted()).then(|| Audit::new(job, settings, known).ok()).flatten();
        let Some(Audit { outcome, steps, operations, has_novelty }) = audit else {
            return Some((candidate, Operations::default()));
        };
        candidate.take_reference(outcome);
        if candidate.reference.is_some() {
            (candidate.steps, candidate.has_novelty) = (steps, has_novelty);
        }
        Some((candidate, operations))
    }

    pub fn take_reference(&mut self, outcome: Outcome) {
        let is_sound = outcome.status == Status::Ran && outcome.undefined.is_empty();
        self.reference = is_sound.then(|| Trial { target: TargetSpec::reference(), named: true, outcome });
    }

    pub fn size(&self) -> Size {
        let volume = |counts: &[u32; 3]| counts.iter().map(|&it| u64::from(it)).product::<u64>();
        let launches = self.plan.job.passes.iter().filter_map(|pass| pass.launch.as_ref());
        Size {
            tokens: count_tokens(&self.parts.kernel),
            workgroups: self.parts.passes.iter().map(|(_, counts)| volume(counts)).sum(),
            threads: launches.map(|launch| volume(&launch.workgroup_size)).sum(),
            buffer_bytes: self.plan.job.buffers.iter().map(|buffer| buffer.bytes.len()).sum(),
            text_bytes: self.parts.kernel.len() + self.parts.directives.iter().map(String::len).sum::<usize>(),
            steps: self.steps,
        }
    }

    /// Whether it is as valid and as well defined as the other. A dropped read past the end is only a warning,
    /// but a maintainer would stop reading at it.
    pub fn is_as_sound_as(&self, other: &Self) -> bool {
        let has_warnings = |it: &Self| it.reference.iter().any(|trial| !trial.outcome.warnings.is_empty());
        self.is_valid >= other.is_valid
            && has_warnings(self) <= has_warnings(other)
            && self.reference.is_some() >= other.reference.is_some()
            && (self.plan.may_be_refused <= other.plan.may_be_refused || !other.is_valid)
    }

    /// Whether a target could show the guarded mismatch on it, as far as `ref` can tell.
    pub fn may_mismatch(&self, guard: &Guard) -> bool {
        self.reference.as_ref().is_none_or(|Trial { outcome, .. }| {
            outcome.buffers.iter().filter_map(|contents| contents.certainty.as_ref()).any(|certainty| certainty.written)
                && (!self.has_novelty || guard.has_known_right(&self.plan, outcome))
        })
    }

    /// Whether what it computes vouches for its differences.
    pub fn computes_nothing_new(&self) -> bool {
        !self.has_novelty
    }

    async fn trial(&self, host: &impl Host, target: &TargetSpec, fresh: bool) -> Trial {
        Trial { target: target.clone(), named: true, outcome: host.run(target, &self.plan.job, fresh).await.outcome }
    }

    /// A target that may have used several subgroup sizes is wrong only if it is wrong at each.
    fn wrong_values(&self, judge: Option<&Trial>, trial: &Trial) -> Vec<Difference> {
        let Some(judge) = judge else { return Vec::new() };
        let sizes = &trial.outcome.subgroup_sizes;
        if !(self.plan.uses_subgroups
            && judge.is_reference()
            && self.plan.job.language.is_interpreted()
            && *sizes != judge.outcome.subgroup_sizes
            && !sizes.is_empty())
        {
            return differences(&self.plan, judge, trial);
        }
        let at_size = |&subgroup_size: &u32| {
            let outcome =
                run_with(&self.plan.job, &Settings { subgroup_size, step_budget: 4 * self.steps, explains: false });
            let own = Trial { outcome, ..judge.clone() };
            if own.outcome.undefined.is_empty() { differences(&self.plan, &own, trial) } else { Vec::new() }
        };
        sizes.iter().map(at_size).min_by_key(Vec::len).unwrap_or_default()
    }

    /// Runs a culprit until it fails, as often as the case's `repeat` allows, and gives its wrong values.
    pub async fn provoke(
        &self,
        host: &impl Host,
        culprit: &Culprit,
        judge: Option<&Trial>,
        fresh: bool,
    ) -> Option<Vec<Difference>> {
        Some(self.provoke_trial(host, culprit, judge, fresh).await?.1)
    }

    /// With the run that had them.
    pub async fn provoke_trial(
        &self,
        host: &impl Host,
        culprit: &Culprit,
        judge: Option<&Trial>,
        fresh: bool,
    ) -> Option<(Trial, Vec<Difference>)> {
        // An emulator does the same each time.
        for round in 0..if culprit.target.options.emulated { 1 } else { self.plan.repeat } {
            let trial = self.trial(host, &culprit.target, fresh && round == 0).await;
            let differences = self.wrong_values(judge.filter(|_| culprit.failure == Failure::Wrong), &trial);
            if culprit.failure.is_shown_by(&trial.outcome, &differences) {
                return Some((trial, differences));
            }
        }
        None
    }

    /// The culprits go first, since most candidates have lost the finding.
    pub async fn shows(&mut self, host: &impl Host, signature: &Signature, guard: &Guard, fresh: bool) -> bool {
        let mut witnesses = signature.witnesses.iter();
        let mut judge = self.reference.clone();
        if judge.is_none()
            && signature.is_mismatch()
            && let Some((first, _)) = witnesses.next()
        {
            judge = Some(self.trial(host, first, fresh).await);
        }
        for (index, culprit) in signature.culprits.iter().enumerate() {
            let Some(differences) = self.provoke(host, culprit, judge.as_ref(), fresh).await else { return false };
            if index == 0 {
                if culprit.failure == Failure::Wrong && self.has_novelty && !guard.has_known_pair(&differences) {
                    return false;
                }
                self.differences = differences;
            }
        }
        for (target, status) in witnesses {
            let trial = self.trial(host, target, fresh).await;
            let is_right = trial.outcome.overruns.is_empty() && self.wrong_values(judge.as_ref(), &trial).is_empty();
            if trial.outcome.status != *status || !is_right {
                return false;
            }
        }
        true
    }
}
