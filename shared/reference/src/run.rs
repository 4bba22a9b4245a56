//! Answers a job with an outcome.

use crate::machine::{self, Dispatch, Halt};
use crate::{ReadError, read_wgsl};
use kerf_model::{Diagnostic, Job, Language, Outcome, Route, Stage, Status};
use std::collections::HashMap;

/// A step is about one simple instruction of one invocation.
pub const STEP_BUDGET: u64 = 1 << 32;

pub fn route(language: Language) -> Route {
    Route::new(language).through("ref", &[Stage::Compile, Stage::Run], None)
}

/// Reads the job's kernel and runs all its passes.
pub fn run(job: &Job, step_budget: u64) -> Outcome {
    let failed = |status, stage, why: &Diagnostic| {
        Outcome::failed(route(job.language), status, stage, why.with_line(&job.source))
    };
    let programs = match compile(job) {
        Ok(programs) => programs,
        Err(ReadError::Invalid(why)) => return failed(Status::CompileError, Stage::Compile, &why),
        Err(error) => return failed(Status::Unsupported, Stage::Compile, error.diagnostic()),
    };
    let dispatches: Vec<_> = job
        .passes
        .iter()
        .map(|pass| Dispatch { program: &programs[pass.entry.as_str()], workgroups: pass.workgroups })
        .collect();
    let report = machine::execute(&dispatches, &job.buffers, step_budget);
    let outcome = match report.outputs {
        Ok(buffers) => Outcome::ran(route(job.language), buffers),
        Err(Halt::OutOfSteps(span)) => {
            let why = Diagnostic::error(format!("the reference ran out of steps here; its limit is {step_budget}"));
            failed(Status::Timeout, Stage::Run, &why.at(span))
        }
        Err(Halt::Refused(why)) => failed(Status::Unsupported, Stage::Run, &Diagnostic::error(why)),
    };
    Outcome { undefined: report.undefined, warnings: report.warnings, ..outcome }
}

/// One program for each entry point that a pass names.
fn compile(job: &Job) -> Result<HashMap<&str, crate::ir::Program>, ReadError> {
    let kernel = match job.language {
        Language::Wgsl => read_wgsl(&job.source)?,
        other => return Err(ReadError::Unsupported(Diagnostic::error(format!("ref does not read {}", other.name())))),
    };
    let mut programs = HashMap::new();
    let mut instructions = 0;
    for pass in &job.passes {
        if !programs.contains_key(pass.entry.as_str()) {
            let program = kernel.program(&pass.entry, &job.constants)?;
            instructions += program.code.len() as u64;
            crate::error::within(crate::limits::INSTRUCTIONS, instructions, None)?;
            programs.insert(pass.entry.as_str(), program);
        }
    }
    Ok(programs)
}
