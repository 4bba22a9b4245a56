//! An examined case, and which of its targets a report is about.

use kerf_case::Plan;
use kerf_model::{Stage, Status};
use kerf_verdict::{Examination, Repeats, Report, Standing, Trial, Verdict};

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
        let (report, trials) = (self.report(), &self.examination.trials);
        let fits = |trial: &Trial, standing| match (report.verdict, trial.outcome.status) {
            (Verdict::Mismatch, _) => matches!(standing, Standing::Wrong | Standing::Disputed),
            (Verdict::Crash, Status::Crash)
            | (Verdict::Timeout, Status::Timeout)
            | (Verdict::CompileError, Status::CompileError) => standing == Standing::Failed,
            _ => false,
        };
        let accused = trials.iter().zip(&report.targets).filter(|(trial, target)| fits(trial, target.standing));
        let mut culprits: Vec<&Trial> = accused.map(|(trial, _)| trial).collect();
        culprits.sort_by_key(|Trial { outcome, .. }| (outcome.stage == Some(Stage::Run), outcome.overruns.is_empty()));
        culprits
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &'a Trial> + Clone {
        self.examination.trials.iter().filter(|trial| trial.is_reference())
    }

    /// How many runs show an intermittent finding 99 times in 100.
    pub fn runs_needed(&self) -> u32 {
        match self.report().repeats {
            Some(Repeats { seen, of }) if 0 < seen && seen < of => {
                let runs = 0.01f64.ln() / (1.0 - f64::from(seen) / f64::from(of)).ln();
                (runs.ceil() as u32).clamp(2, kerf_model::limits::REPEATS.most as u32)
            }
            _ => 1,
        }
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
