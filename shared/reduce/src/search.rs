//! The one driver of every language's passes. It owns the best case so far, and takes only smaller ones.

use crate::candidate::Candidate;
use crate::edit::{self, Edit};
use crate::guard::Guard;
use crate::signature::Signature;
use crate::{Host, Options, Progress, count_tokens, result};
use futures::future::join_all;
use kerf_case::Parts;
use kerf_model::{Job, TargetSpec};
use kerf_reference::Settings;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// While searching for a hang, a candidate that takes this long counts as one. The result gets the case's own time.
const HANG_SECONDS: f64 = 3.0;
/// Up to this many edits are tried one by one as soon as all together have failed.
const FEW_EDITS: usize = 6;

pub struct Search<'a, H> {
    pub host: &'a H,
    pub options: &'a Options,
    pub signature: Signature,
    pub guard: Guard,
    pub best: Candidate,
    /// Each earlier best, in case a fresh worker does not bear the last out.
    pub history: Vec<Parts>,
    /// Pieces of text that every candidate must have.
    pub protected: Vec<String>,
    pub subgroup_size: u32,
    pub progress: Progress,
    /// Candidates that have failed.
    refused: HashSet<u64>,
    /// Single edits that have lost the finding. They are not tried again until much else has changed.
    futile: HashSet<u64>,
    tokens_when_cleared: usize,
}

pub fn digest(parts: &Parts) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&parts.kernel, &parts.passes, &parts.directives).hash(&mut hasher);
    hasher.finish()
}

impl<'a, H: Host> Search<'a, H> {
    pub fn new(host: &'a H, options: &'a Options, best: Candidate, signature: Signature, guard: Guard) -> Self {
        let tokens = best.size().tokens;
        let sizes = best.reference.iter().flat_map(|reference| &reference.outcome.subgroup_sizes);
        Self {
            host,
            options,
            signature,
            guard,
            history: Vec::new(),
            protected: Vec::new(),
            subgroup_size: sizes.copied().next().unwrap_or(Settings::default().subgroup_size),
            progress: Progress { step: String::new(), first_tokens: tokens, tokens, candidates: 1, target_runs: 1 },
            refused: HashSet::new(),
            futile: HashSet::new(),
            tokens_when_cleared: tokens,
            best,
        }
    }

    /// For `ref`, with steps enough for anything that is not much longer than the best case.
    pub fn settings(&self) -> Settings {
        let step_budget = if self.best.reference.is_some() { 2 * self.best.steps + (1 << 18) } else { 1 << 24 };
        Settings { step_budget, subgroup_size: self.subgroup_size, explains: false }
    }

    pub fn begin(&mut self, step: &str) {
        self.progress.step = step.into();
        self.host.report(&self.progress, None);
    }

    pub fn with_kernel(&self, kernel: String) -> Parts {
        Parts { kernel, ..self.best.parts.clone() }
    }

    /// Whether it is as sound as the best. Where `ref` is no interpreter, this is when the host runs it.
    async fn is_sound(&self, candidate: &mut Candidate) -> bool {
        let job = &candidate.plan.job;
        if !job.language.is_interpreted() && self.best.reference.is_some() && candidate.is_valid {
            let mut target = TargetSpec::reference();
            target.options.subgroup = Some(self.subgroup_size);
            // Many edits make a loop endless.
            let timeout_seconds = (job.timeout_seconds / 6.0).max(HANG_SECONDS).min(job.timeout_seconds);
            let answer = self.host.run(&target, &Job { timeout_seconds, ..job.clone() }, false).await;
            candidate.take_reference(answer.outcome);
        }
        candidate.is_as_sound_as(&self.best) && (!self.signature.is_mismatch() || candidate.may_mismatch(&self.guard))
    }

    /// All that can be known without a target but `ref`.
    async fn screen(&mut self, parts: Parts) -> Option<Candidate> {
        let is_hopeless = count_tokens(&parts.kernel) > self.progress.tokens
            || parts == self.best.parts
            || !self.protected.iter().all(|text| parts.kernel.contains(text));
        if is_hopeless || self.refused.contains(&digest(&parts)) {
            return None;
        }
        self.progress.candidates += 1;
        let (mut candidate, _) = Candidate::read(parts, &self.settings(), Some(&self.guard.operations))?;
        if self.signature.is_hang() {
            candidate.plan.job.timeout_seconds = candidate.plan.job.timeout_seconds.min(HANG_SECONDS);
        }
        (candidate.size() < self.best.size() && self.is_sound(&mut candidate).await).then_some(candidate)
    }

    pub async fn passes(&self, candidate: &mut Candidate, fresh: bool) -> bool {
        match self.options.has_own_test {
            true => self.host.test(&result::case_text(candidate, &self.signature)).await,
            false => candidate.shows(self.host, &self.signature, &self.guard, fresh).await,
        }
    }

    /// Takes the first of these that keeps the finding, and tells which that was.
    pub async fn first_of(&mut self, candidates: impl IntoIterator<Item = Parts>) -> Option<usize> {
        self.first_noting_losses(candidates, &mut Vec::new()).await
    }

    /// `losses` gets those before it that reached a target and failed there.
    async fn first_noting_losses(
        &mut self,
        candidates: impl IntoIterator<Item = Parts>,
        losses: &mut Vec<usize>,
    ) -> Option<usize> {
        let mut candidates = candidates.into_iter().enumerate().fuse();
        loop {
            let mut batch = Vec::new();
            while batch.len() < self.options.jobs.max(1)
                && let Some((index, parts)) = candidates.next()
            {
                let key = digest(&parts);
                if batch.iter().all(|(_, other, _)| *other != key) {
                    batch.extend(self.screen(parts).await.map(|candidate| (index, key, candidate)));
                }
            }
            if batch.is_empty() {
                return None;
            }
            self.progress.target_runs += batch.len() as u64;
            let results = join_all(batch.iter_mut().map(|(.., candidate)| self.passes(candidate, false))).await;
            for ((index, key, candidate), has_passed) in batch.into_iter().zip(results) {
                if has_passed {
                    self.accept(candidate);
                    return Some(index);
                }
                self.refused.insert(key);
                losses.push(index);
            }
            self.host.report(&self.progress, None);
        }
    }

    /// For another reducer, whose way may lead through larger candidates. One that is smaller is taken.
    pub async fn judge(&mut self, parts: Parts) -> bool {
        let key = digest(&parts);
        if self.refused.contains(&key) {
            return false;
        }
        self.progress.candidates += 1;
        let Some((mut candidate, _)) = Candidate::read(parts, &self.settings(), None) else { return false };
        if !self.is_sound(&mut candidate).await {
            self.refused.insert(key);
            return false;
        }
        if self.signature.is_hang() {
            candidate.plan.job.timeout_seconds = candidate.plan.job.timeout_seconds.min(HANG_SECONDS);
        }
        self.progress.target_runs += 1;
        let has_passed = self.passes(&mut candidate, false).await;
        if !has_passed {
            self.refused.insert(key);
        } else if candidate.size() < self.best.size() {
            self.accept(candidate);
        }
        self.host.report(&self.progress, None);
        has_passed
    }

    fn accept(&mut self, candidate: Candidate) {
        if candidate.computes_nothing_new() {
            self.guard.learn(&candidate.differences);
        }
        self.progress.tokens = candidate.size().tokens;
        if 2 * self.progress.tokens < self.tokens_when_cleared {
            self.forget_losses();
        }
        self.history.push(std::mem::replace(&mut self.best, candidate).parts);
        self.publish();
    }

    /// For a language in which an edit that failed may well work once its neighbours have gone.
    pub fn forget_losses(&mut self) {
        self.futile.clear();
        self.tokens_when_cleared = self.progress.tokens;
    }

    pub fn publish(&self) {
        self.host.report(&self.progress, Some(&result::case_text(&self.best, &self.signature)));
    }

    /// Delta debugging over the edits that `find` sees in the best case: all at once, then in ever smaller
    /// groups. `tidy` cleans up after them, or gives up on a text. Tells whether anything was gained.
    pub async fn pass(
        &mut self,
        step: &str,
        find: impl Fn(&Self) -> Vec<Edit>,
        tidy: impl Fn(String) -> Option<String>,
    ) -> bool {
        self.pass_in_groups(step, usize::MAX, find, tidy).await
    }

    /// The same, with at most `largest` edits at once.
    pub async fn pass_in_groups(
        &mut self,
        step: &str,
        largest: usize,
        find: impl Fn(&Self) -> Vec<Edit>,
        tidy: impl Fn(String) -> Option<String>,
    ) -> bool {
        self.begin(step);
        let (mut group, mut start, mut has_gained) = (largest, 0, false);
        let mut edits = self.allowed(find(self));
        while !edits.is_empty() {
            group = group.min(edits.len());
            let (base, mut losses) = (self.best.parts.clone(), Vec::new());
            let groups = edits[start.min(edits.len())..].chunks(group);
            let edited = |edits| tidy(edit::apply(&base.kernel, edits)).unwrap_or_else(|| base.kernel.clone());
            let candidates = groups.clone().map(|edits| Parts { kernel: edited(edits), ..base.clone() });
            let found = self.first_noting_losses(candidates, &mut losses).await;
            let groups: Vec<_> = groups.collect();
            let singles: Vec<_> = losses.iter().filter(|&&index| groups[index].len() == 1).collect();
            self.futile.extend(singles.iter().map(|&&index| groups[index][0].identity(&base.kernel)));
            match found {
                Some(index) => {
                    (start, has_gained) = (start + index * group - singles.len(), true);
                    edits = self.allowed(find(self));
                }
                None if group == 1 => break,
                None => {
                    edits = self.allowed(edits);
                    (group, start) = (if edits.len() <= FEW_EDITS { 1 } else { group.div_ceil(2) }, 0);
                }
            }
        }
        has_gained
    }

    fn allowed(&self, mut edits: Vec<Edit>) -> Vec<Edit> {
        let kernel = &self.best.parts.kernel;
        let place = |text: &String| kernel.find(text).map(|start| start..start + text.len());
        let protected: Vec<Range<usize>> = self.protected.iter().filter_map(place).collect();
        edits.retain(|edit| {
            !protected.iter().any(|range| edit.touches(range)) && !self.futile.contains(&edit.identity(kernel))
        });
        edits
    }
}
