//! Answers a job with an outcome.

use crate::compile::compile;
use crate::machine::{Halt, Report};
use crate::{ReadError, causes};
use kerf_model::{Diagnostic, Job, Language, Outcome, Route, Stage, Status, TargetSpec};

/// A step is about one simple instruction of one invocation.
pub const STEP_BUDGET: u64 = 1 << 32;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub step_budget: u64,
    pub subgroup_size: u32,
    /// Whether to find [`Outcome::causes`], which takes a second run where there are any.
    pub explains: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { step_budget: STEP_BUDGET, subgroup_size: 32, explains: false }
    }
}

impl Settings {
    /// For a result that a person will read.
    pub fn for_target(target: &TargetSpec) -> Self {
        let usual = Self::default();
        Self { subgroup_size: target.options.subgroup.unwrap_or(usual.subgroup_size), explains: true, ..usual }
    }
}

pub fn route(language: Language) -> Route {
    Route::new(language).through("ref", &[Stage::Compile, Stage::Run], None)
}

/// Reads the job's kernel and runs all its passes.
pub fn run(job: &Job, step_budget: u64) -> Outcome {
    run_with(job, &Settings { step_budget, ..Settings::default() })
}

pub fn run_with(job: &Job, settings: &Settings) -> Outcome {
    let compiled = match compile(job, false) {
        Ok(compiled) => compiled,
        Err(ReadError::Invalid(why)) => return failed(job, Status::CompileError, Stage::Compile, &why),
        Err(error) => return failed(job, Status::Unsupported, Stage::Compile, error.diagnostic()),
    };
    let settings = &Settings { subgroup_size: compiled.subgroup_size(settings), ..*settings };
    let report = compiled.run(job, settings).execute(None, None);
    let causes = if settings.explains { causes::find(job, compiled, settings, &report) } else { Vec::new() };
    Outcome { causes, ..outcome(job, settings, report) }
}

fn failed(job: &Job, status: Status, stage: Stage, why: &Diagnostic) -> Outcome {
    Outcome::failed(route(job.language), status, stage, why.with_line(&job.source))
}

pub(crate) fn outcome(job: &Job, settings: &Settings, report: Report) -> Outcome {
    let outcome = match report.outputs {
        Ok(buffers) => Outcome::ran(route(job.language), buffers),
        Err(Halt::OutOfSteps(span)) => {
            let why = format!("the reference ran out of steps here; its limit is {}", settings.step_budget);
            failed(job, Status::Timeout, Stage::Run, &Diagnostic::error(why).at(span))
        }
        Err(Halt::Unsupported(why)) => failed(job, Status::Unsupported, Stage::Run, &why),
        Err(Halt::Refused(why)) => failed(job, Status::Unsupported, Stage::Run, &Diagnostic::error(why)),
    };
    Outcome {
        undefined: report.findings.diagnostics(true, &job.source),
        warnings: report.findings.diagnostics(false, &job.source),
        subgroup_sizes: vec![settings.subgroup_size],
        ..outcome
    }
}
