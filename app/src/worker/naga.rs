//! Work on which naga may panic.

use super::report_progress;
use kerf_model::{Job, Language, Outcome, Route, Stage, Status, TargetSpec};
use kerf_translate::{Emission, EmitError, Format, NAGA, spirv};

pub fn to_wgsl(job: &Job) -> Result<(String, String), String> {
    report_progress(Stage::Translate, spirv::behind_naga(Route::new(Language::Wgsl)));
    spirv::to_wgsl(job, job.passes.first().ok_or("there is no entry point")?)
}

/// `vulkan:naga`, the target that only compiles. With it, naga can be at fault where there is no runner.
pub fn compile(target: &TargetSpec, job: &Job) -> Outcome {
    let route = Route { options: target.options.words(), ..Route::new(job.language) };
    let route = route.through(NAGA, &[Stage::Translate], Some("spirv"));
    if job.language != Language::Wgsl {
        return Outcome::failed(route, Status::Unsupported, Stage::Start, "it takes only WGSL");
    }
    report_progress(Stage::Translate, route.clone());
    match write_spirv(target, job) {
        Ok(()) => Outcome { status: Status::Compiled, ..Outcome::ran(route, Vec::new()) },
        Err(message) => Outcome::failed(route, Status::CompileError, Stage::Translate, message),
    }
}

fn write_spirv(target: &TargetSpec, job: &Job) -> Result<(), String> {
    let mut entries: Vec<&String> = job.passes.iter().map(|pass| &pass.entry).collect();
    entries.sort();
    entries.dedup();
    // A kernel that kerf cannot read has no passes, and naga may still die on it.
    if entries.is_empty() {
        return kerf_translate::check(&job.source).map_err(|error| error.message);
    }
    entries.into_iter().try_for_each(|entry| {
        let emission = Emission {
            source: job.source.clone(),
            format: Format::Spirv,
            entry: entry.clone(),
            constants: job.constants.clone(),
            bounds_checks: !target.options.unchecked,
            zero_workgroup_memory: !target.options.nozero,
            capabilities: None,
        };
        kerf_translate::emit(&emission).map(drop).map_err(|error| match error {
            EmitError::Read(error) | EmitError::Unsupported(error) => error.message,
            EmitError::Write(message) => message,
        })
    })
}
