//! Names the steps that the evidence leaves.
//!
//! Targets that share a step can be wrong together, so a majority proves nothing. A step is cleared
//! by a right answer that came through it, and suspected when it is all that equally wrong targets
//! have in common.

use crate::evidence::Evidence;
use crate::{Standing, Trial};
use kerf_model::{AMDGPU_EMULATOR, Language, Outcome, PTX_EMULATOR, Stage, Status, TargetOptions};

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
        let steps = self.trials[trial].outcome.route.steps.iter();
        steps.filter(|step| !step.stages.is_empty()).map(|step| step.tool.as_str())
    }

    fn shared_by(&self, group: &[usize]) -> Vec<&'a str> {
        self.tools(group[0])
            .filter(|tool| group.iter().all(|&trial| self.tools(trial).any(|own| own == *tool)))
            .collect()
    }

    /// Whether the two differ in nothing but the level of optimisation.
    fn are_builds_of_one(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|trial| &self.trials[trial]);
        let rest =
            |it: &Trial| TargetOptions { optimisation: None, toolchain: None, arch: None, ..it.target.options.clone() };
        a.target.options.optimisation != b.target.options.optimisation
            && a.outcome.route.steps == b.outcome.route.steps
            && a.target.runner == b.target.runner
            && rest(a) == rest(b)
    }

    fn is_compiler_of(&self, trial: usize, tool: &str) -> bool {
        self.trials[trial].outcome.route.compiler.as_ref().is_some_and(|compiler| compiler.name == tool)
    }

    /// Whether the witness shows that `tool` is not why the trial went wrong.
    fn clears(&self, witness: usize, trial: usize, tool: &str) -> bool {
        let [theirs, own] = [witness, trial].map(|it| &self.trials[it]);
        let steps = |it: &'a Trial| it.outcome.route.steps.iter().filter(|step| step.tool == tool);
        let code = |it: &'a Trial| (&it.outcome.route.compiler, steps(it).next());
        let outputs = |it: &'a Trial| steps(it).filter_map(|step| step.output.as_ref());
        match tool {
            _ if !theirs.passes_through(tool) => false,
            AMDGPU_EMULATOR | PTX_EMULATOR => self.are_builds_of_one(witness, trial),
            // A translator has one reader, and a writer for each language.
            _ if !self.is_compiler_of(trial, tool) => outputs(own).all(|own| outputs(theirs).any(|it| it == own)),
            // An emulator speaks only for the very code that it ran, and PTX has not been through ptxas.
            _ if theirs.target.options.emulated || own.target.options.emulated => code(theirs) == code(own),
            _ => !self.are_builds_of_one(witness, trial),
        }
    }

    fn not_cleared(&self, group: &[usize], tools: Vec<&'a str>) -> Vec<String> {
        self.not_cleared_by(&self.with(Standing::Right).collect::<Vec<_>>(), group, tools)
    }

    /// If every one is cleared, as when only a flag differs, they all stay. A compiler that got another level
    /// right is named with the level at which it went wrong.
    fn not_cleared_by(&self, witnesses: &[usize], group: &[usize], tools: Vec<&'a str>) -> Vec<String> {
        let for_all = |holds: &dyn Fn(usize, usize) -> bool| {
            group.iter().all(|&trial| witnesses.iter().any(|&witness| holds(witness, trial)))
        };
        let left: Vec<&str> = tools.iter().copied().filter(|tool| !for_all(&|a, b| self.clears(a, b, tool))).collect();
        let has_run = |trial: usize| self.trials[trial].outcome.stage.is_none_or(|stage| stage == Stage::Run);
        let is_one_build = for_all(&|witness, trial| has_run(trial) && self.are_builds_of_one(witness, trial));
        let names = |tool: &str| match is_one_build && self.is_compiler_of(group[0], tool) {
            true => group.iter().map(|&trial| build(tool, self.trials[trial].target.options.optimisation)).collect(),
            false => vec![tool.to_owned()],
        };
        (if left.is_empty() { tools } else { left }).into_iter().flat_map(names).collect()
    }

    /// The targets that got through `stage` unharmed.
    fn witnesses(&self, stage: Option<Stage>) -> Vec<usize> {
        let is_lli = |trial: &Trial| trial.is_reference() && trial.outcome.route.language == Language::Llvm;
        let got_through = |trial: &usize| match self.trials[*trial].outcome.status {
            // lli gets a rewritten module, so it does not vouch that the case's own is valid.
            Status::Ran if stage != Some(Stage::Run) && is_lli(&self.trials[*trial]) => false,
            Status::Ran => self.standings[*trial] != Standing::Wrong || stage != Some(Stage::Run),
            status => status == Status::Compiled && stage != Some(Stage::Run),
        };
        (0..self.trials.len()).filter(got_through).collect()
    }

    /// kerf cannot judge a native kernel, so that stays a suspect until some target gets on with it.
    fn with_kernel(&self, trial: usize, witnesses: &[usize], mut tools: Vec<String>) -> Vec<String> {
        if self.trials[trial].outcome.route.language.is_native() && witnesses.is_empty() {
            tools.push(KERNEL.into());
        }
        tools
    }

    /// For targets that crashed, hung or refused the kernel.
    pub fn of_failures(&self, failed: &[usize]) -> Option<String> {
        let candidates = |&trial: &usize| {
            let Outcome { route, stage, status, .. } = &self.trials[trial].outcome;
            let steps = route.steps.iter().filter(|step| stage.is_some_and(|stage| step.stages.contains(&stage)));
            let witnesses = self.witnesses(*stage);
            let tools = self.not_cleared_by(&witnesses, &[trial], steps.map(|step| step.tool.as_str()).collect());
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
            self.with_kernel(trial, &witnesses, self.not_cleared_by(&witnesses, &[trial], self.tools(trial).collect()))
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
                suspects.push("ref".into());
            }
            if !shared.is_empty() {
                suspects.extend(self.not_cleared(group, shared));
            } else if !has_reference && self.with(Standing::Right).next().is_none() {
                suspects.push(EXPECT.into());
            } else {
                suspects
                    .extend(group.iter().flat_map(|&trial| self.not_cleared(&[trial], self.tools(trial).collect())));
            }
        }
        if evidence.expect.wrong {
            suspects.push(EXPECT.into());
            // The PTX emulator is no second opinion on what ref's machine computes.
            let others = || self.with(Standing::Right).map(|trial| &self.trials[trial]).filter(|it| !it.is_reference());
            if others().next().is_some() && others().all(|trial| trial.passes_through(PTX_EMULATOR)) {
                suspects.push(PTX_EMULATOR.into());
            }
        }
        let disputed: Vec<usize> = self.with(Standing::Disputed).collect();
        if !disputed.is_empty() {
            let (shared, all) = (self.shared_by(&disputed), disputed.iter().flat_map(|&trial| self.tools(trial)));
            let apart: Vec<&str> = all.filter(|tool| !shared.contains(tool)).collect();
            // Emulated code may differ though one compiler made it all, and the emulator may be wrong on any.
            let is_emulated = disputed.iter().any(|&trial| self.trials[trial].target.options.emulated);
            let stays = |tool: &&str| {
                apart.is_empty()
                    || is_emulated
                        && (self.is_compiler_of(disputed[0], tool) || [AMDGPU_EMULATOR, PTX_EMULATOR].contains(tool))
            };
            suspects.extend(apart.iter().copied().chain(shared.into_iter().filter(stays)).map(String::from));
        }
        list(suspects.into_iter())
    }
}

fn build(compiler: &str, level: Option<u8>) -> String {
    level.map_or_else(|| format!("{compiler} at its default level"), |level| format!("{compiler} at O{level}"))
}

fn list(suspects: impl Iterator<Item = String>) -> Option<String> {
    let mut distinct = Vec::new();
    for suspect in suspects {
        if !distinct.contains(&suspect) {
            distinct.push(suspect);
        }
    }
    (!distinct.is_empty()).then(|| distinct.join(" or "))
}
