//! Names the steps that the evidence leaves.
//!
//! Targets that share a step can be wrong together, so a majority proves nothing. A step is cleared
//! by a right answer that came through it, and suspected when it is all that equally wrong targets
//! have in common.

use crate::evidence::Evidence;
use crate::{Standing, Trial};
use kerf_model::{Outcome, Stage, Status};

const EXPECT: &str = "the expect";
const KERNEL: &str = "the kernel";

pub struct Suspects<'a> {
    pub trials: &'a [Trial],
    pub standings: &'a [Standing],
}

impl<'a> Suspects<'a> {
    fn with(&self, standing: Standing) -> impl Iterator<Item = usize> + Clone {
        (0..self.trials.len()).filter(move |&trial| self.standings[trial] == standing)
    }

    fn tools(&self, trial: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.trials[trial].outcome.route.steps.iter().map(|step| step.tool.as_str())
    }

    fn shared_by(&self, group: &[usize]) -> Vec<&'a str> {
        self.tools(group[0])
            .filter(|tool| group.iter().all(|&trial| self.tools(trial).any(|own| own == *tool)))
            .collect()
    }

    fn not_cleared(&self, tools: Vec<&'a str>) -> Vec<&'a str> {
        self.not_cleared_by(&self.with(Standing::Right).collect::<Vec<_>>(), tools)
    }

    /// If every one is cleared, as when only an option differs, they all stay.
    fn not_cleared_by(&self, witnesses: &[usize], tools: Vec<&'a str>) -> Vec<&'a str> {
        let is_cleared = |tool: &str| witnesses.iter().any(|&trial| self.tools(trial).any(|own| own == tool));
        let left: Vec<&str> = tools.iter().copied().filter(|tool| !is_cleared(tool)).collect();
        if left.is_empty() { tools } else { left }
    }

    /// The targets that got through `stage` unharmed.
    fn witnesses(&self, stage: Option<Stage>) -> Vec<usize> {
        let got_through = |trial: &usize| match self.trials[*trial].outcome.status {
            Status::Ran => self.standings[*trial] != Standing::Wrong || stage != Some(Stage::Run),
            status => status == Status::Compiled && stage != Some(Stage::Run),
        };
        (0..self.trials.len()).filter(got_through).collect()
    }

    /// kerf cannot judge a native kernel, so that stays a suspect until some target gets on with it.
    fn with_kernel(&self, trial: usize, witnesses: &[usize], mut tools: Vec<&'a str>) -> Vec<&'a str> {
        if self.trials[trial].outcome.route.language.is_native() && witnesses.is_empty() {
            tools.push(KERNEL);
        }
        tools
    }

    /// For targets that crashed, hung or refused the kernel.
    pub fn of_failures(&self, failed: &[usize]) -> Option<String> {
        let candidates = |&trial: &usize| {
            let Outcome { route, stage, status, .. } = &self.trials[trial].outcome;
            let steps = route.steps.iter().filter(|step| stage.is_some_and(|stage| step.stages.contains(&stage)));
            let witnesses = self.witnesses(*stage);
            let tools = self.not_cleared_by(&witnesses, steps.map(|step| step.tool.as_str()).collect());
            // No kernel excuses a compiler's death.
            if *status == Status::CompileError || *stage == Some(Stage::Run) {
                self.with_kernel(trial, &witnesses, tools)
            } else {
                tools
            }
        };
        list(failed.iter().flat_map(candidates))
    }

    pub fn of_overruns(&self, overran: &[usize]) -> Option<String> {
        let witnesses = self.witnesses(Some(Stage::Run));
        let candidates = |&trial: &usize| {
            self.with_kernel(trial, &witnesses, self.not_cleared_by(&witnesses, self.tools(trial).collect()))
        };
        list(overran.iter().flat_map(candidates))
    }

    pub fn of_mismatch(&self, evidence: &Evidence) -> Option<String> {
        let has_reference = self.with(Standing::Right).any(|trial| self.trials[trial].is_reference());
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for trial in self.with(Standing::Wrong) {
            let signature = |trial: usize| evidence.targets[trial].signature();
            match groups.iter_mut().find(|group| signature(group[0]) == signature(trial)) {
                Some(group) => group.push(trial),
                None => groups.push(vec![trial]),
            }
        }
        let mut suspects = Vec::new();
        for group in &groups {
            let shared = self.shared_by(group);
            let sides_with_expect =
                evidence.expect.wrong && evidence.expect.signature() == evidence.targets[group[0]].signature();
            // When results with nothing in common agree against the judge, the judge may be the wrong one.
            if has_reference && (shared.is_empty() || sides_with_expect) {
                suspects.push("ref");
            }
            if !shared.is_empty() {
                suspects.extend(self.not_cleared(shared));
            } else if !has_reference && self.with(Standing::Right).next().is_none() {
                suspects.push(EXPECT);
            } else {
                suspects.extend(group.iter().flat_map(|&trial| self.not_cleared(self.tools(trial).collect())));
            }
        }
        if evidence.expect.wrong {
            suspects.push(EXPECT);
        }
        let disputed: Vec<usize> = self.with(Standing::Disputed).collect();
        if !disputed.is_empty() {
            let (shared, all) = (self.shared_by(&disputed), disputed.iter().flat_map(|&trial| self.tools(trial)));
            let apart: Vec<&str> = all.filter(|tool| !shared.contains(tool)).collect();
            suspects.extend(if apart.is_empty() { shared } else { apart });
        }
        list(suspects.into_iter())
    }
}

fn list<'a>(suspects: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut distinct = Vec::new();
    for suspect in suspects {
        if !distinct.contains(&suspect) {
            distinct.push(suspect);
        }
    }
    (!distinct.is_empty()).then(|| distinct.join(" or "))
}
