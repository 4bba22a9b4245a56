//! An examined case, and which of its targets a report is about.

use kerf_case::Plan;
use kerf_model::Stage;
use kerf_verdict::{Examination, Repeats, Report, Trial};

#[derive(Clone, Copy)]
pub struct Finding<'a> {
    /// The case as text that needs no other file.
    pub case: &'a str,
    /// Of a file that holds it, without the dot.
    pub extension: &'a str,
    pub plan: &'a Plan,
    pub examination: &'a Examination,
    pub link: Option<&'a str>,
    /// The operating system and the CPU, or the browser.
    pub system: &'a str,
}

impl<'a> Finding<'a> {
    pub(crate) fn report(&self) -> &'a Report {
        &self.examination.report
    }

    /// The targets that the verdict is about, the gravest first. A mismatch has none if only the `expect` is wrong.
    pub fn culprits(&self) -> Vec<&'a Trial> {
        let mut culprits: Vec<&Trial> =
            self.examination.trials.iter().filter(|trial| self.report().accuses(&trial.target)).collect();
        culprits.sort_by_key(|Trial { outcome, .. }| (outcome.stage == Some(Stage::Run), outcome.overruns.is_empty()));
        culprits
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &'a Trial> + Clone {
        self.examination.trials.iter().filter(|trial| trial.is_reference())
    }

    /// How many runs show an intermittent finding 99 times in 100.
    pub fn runs_needed(&self) -> u32 {
        self.report().repeats.map_or(1, Repeats::runs_needed)
    }
}

/// What the compiler was told, without the folders of headers on the reporter's machine that kerf adds.
pub(crate) fn compiler_options(Trial { target, outcome, .. }: &Trial) -> Vec<&str> {
    let all = outcome.route.compiler.iter().flat_map(|compiler| &compiler.options);
    let is_portable = |option: &&String| {
        !option.starts_with("-I") || target.options.flags.iter().any(|flag| option.contains(flag.as_str()))
    };
    all.filter(is_portable).map(String::as_str).collect()
}
