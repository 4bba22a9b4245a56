//! The answers as sentences, for the terminal and for an issue. Names are between backticks.

use crate::{Bisection, Boundary, Change, History, Pass, PassSearch, Passes, State};

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Skipped => "skipped",
        }
    }
}

impl Bisection {
    pub fn sentences(&self) -> Vec<String> {
        [self.history.sentences(), self.passes.sentences(), self.premises()].concat()
    }

    /// What the answers rest on, where that is not plain.
    pub fn premises(&self) -> Vec<String> {
        let judge =
            self.taken_as_right.iter().map(|it| format!("Nothing says which is right, so `{it}` is taken to be."));
        let runs = Some(self.runs_for_good).filter(|&runs| runs > 1);
        judge
            .chain(runs.map(|runs| format!("The finding may come and go, so good means {runs} runs in a row.")))
            .collect()
    }
}

impl History {
    pub fn sentences(&self) -> Vec<String> {
        let bad: Vec<&str> = self.toolchains.iter().filter(|it| it.state == State::Bad).map(|it| &*it.name).collect();
        let which = if bad.len() == self.toolchains.len() { "toolchain" } else { "toolchain that could be judged" };
        match (&self.boundaries[..], &bad[..]) {
            ([], []) => vec!["No toolchain has shown the finding again.".into()],
            ([], [only]) if self.toolchains.len() == 1 => {
                vec![format!("{only} is the only toolchain of this target, so there is none to compare it with.")]
            }
            ([], [only]) => vec![format!("{only} is bad, and no other toolchain could be judged.")],
            ([], [oldest, .., newest]) => vec![format!("Every {which} is bad, from {oldest} to {newest}.")],
            (boundaries, _) => boundaries.iter().map(Boundary::sentence).collect(),
        }
    }
}

impl Boundary {
    fn sentence(&self) -> String {
        let Self { older, newer, skipped, .. } = self;
        let (change, was, is) = match self.change {
            Change::Regression => ("A regression", "good", "bad"),
            Change::Fix => ("A fix", "bad", "good"),
        };
        let mut text = match skipped.is_empty() {
            true => format!("{change} between {older} and {newer}: {older} is the last {was}, {newer} the first {is}."),
            false => format!(
                "{change} in the range from {older} ({was}) to {newer} ({is}); {} could not be judged.",
                skipped.join(", ")
            ),
        };
        if !self.is_confirmed {
            text += " A second run did not confirm that; `repeat` helps if the bug comes and goes.";
        }
        text
    }
}

impl Pass {
    fn phrase(&self) -> String {
        match &self.function {
            Some(function) => format!("`{}` on the function `{function}`", self.name),
            None if self.unit.contains("module") => format!("`{}` on the module", self.name),
            None => format!("`{}` on `{}`", self.name, self.unit),
        }
    }
}

impl PassSearch {
    pub fn sentences(&self) -> Vec<String> {
        let compiler = self.compiler.as_deref().unwrap_or("the compiler");
        let at =
            |limit: u32, remark: &Option<String>| remark.as_ref().map(|it| format!("With the limit {limit}, {it}."));
        match &self.answer {
            Passes::Found { number, candidates, remark, .. } => {
                let phrases: Vec<String> = candidates.iter().map(Pass::phrase).collect();
                let named = if phrases.is_empty() { String::new() } else { format!(": {}", phrases.join(", or ")) };
                let found = format!("The first bad pass of {compiler} is number {number}{named}.");
                let evidence = format!("It is good with `-opt-bisect-limit={}`, and bad with {number}.", number - 1);
                [found, evidence].into_iter().chain(at(*number, remark)).collect()
            }
            Passes::Range { last_good, first_bad, why } => {
                let range = match last_good {
                    Some(good) => format!("{} to {first_bad}", good + 1),
                    None => format!("1 to {first_bad}, or one that cannot be skipped"),
                };
                vec![format!("The first bad pass of {compiler} is among the numbers {range}: {why}.")]
            }
            Passes::Unskippable { other_steps, remark, .. } => {
                let others: String = other_steps.iter().map(|step| format!(", or in {step}")).collect();
                let found = format!("The fault lies in a pass of {compiler} that cannot be skipped{others}.");
                [found, "It is bad even with `-opt-bisect-limit=0`.".into()].into_iter().chain(at(0, remark)).collect()
            }
            Passes::BeforePasses => {
                vec![format!("{compiler} fails before it reaches a pass that can be skipped.")]
            }
            Passes::Unknown { why } => vec![format!("No bad pass was found: {why}.")],
            Passes::Unsupported { why } => vec![format!("The passes cannot be bisected: {why}.")],
        }
    }
}
