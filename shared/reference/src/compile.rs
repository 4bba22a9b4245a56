//! From a job, in any language that has a reader, to what the machine runs.

use crate::error::within;
use crate::ir::Program;
use crate::machine::{Dispatch, Run};
use crate::{ReadError, Settings, limits, ptx, read_wgsl, spirv};
use kerf_model::{Buffer, Diagnostic, Job, Language, Pass, Resource};

pub struct Compiled {
    programs: Vec<Program>,
    /// For each pass, an index into `programs`.
    of_pass: Vec<usize>,
    /// The types of the job's buffers, as far as the kernel declares them.
    pub resources: Vec<Resource>,
    /// Memory of the kernel's own that lasts from pass to pass. It follows the job's buffers.
    pub own_buffers: Vec<Buffer>,
}

/// With `is_observed`, the programs also show the value of each expression to a trace.
pub fn compile(job: &Job, is_observed: bool) -> Result<Compiled, ReadError> {
    match job.language {
        Language::Wgsl => {
            let kernel = read_wgsl(&job.source)?;
            each_pass(job, kernel.interface().resources.clone(), |pass| kernel.program(&pass.entry, job, is_observed))
        }
        Language::Spirv | Language::VulkanSpirv => {
            each_pass(job, spirv::resources(job), |pass| spirv::program(job, pass, is_observed))
        }
        Language::Ptx => ptx::compile(job, ptx::Purpose::Judge, is_observed),
        other => Err(ReadError::Unsupported(Diagnostic::error(format!("ref does not read {}", other.name())))),
    }
}

pub fn each_pass(
    job: &Job,
    resources: Vec<Resource>,
    lower: impl Fn(&Pass) -> Result<Program, ReadError>,
) -> Result<Compiled, ReadError> {
    let mut compiled = Compiled { programs: Vec::new(), of_pass: Vec::new(), resources, own_buffers: Vec::new() };
    let (mut firsts, mut instructions) = (Vec::<&Pass>::new(), 0);
    for pass in &job.passes {
        let known = firsts.iter().position(|first| has_same_code(first, pass));
        compiled.of_pass.push(known.unwrap_or(firsts.len()));
        if known.is_none() {
            let program = lower(pass)?;
            instructions += program.code.len() as u64;
            within(limits::INSTRUCTIONS, instructions, None)?;
            compiled.programs.push(program);
            firsts.push(pass);
        }
    }
    Ok(compiled)
}

fn has_same_code(a: &Pass, b: &Pass) -> bool {
    let [a, b] = [a, b].map(|Pass { entry, launch, pipeline, .. }| {
        (entry, launch, pipeline.as_ref().map(|it| (it.module, &it.bindings, &it.constants)))
    });
    a == b
}

impl Compiled {
    pub fn program(&self, pass: usize) -> &Program {
        &self.programs[self.of_pass[pass]]
    }

    pub fn subgroup_size(&self, settings: &Settings) -> u32 {
        self.programs.first().and_then(|program| program.subgroup_size).unwrap_or(settings.subgroup_size.clamp(1, 128))
    }

    pub fn run<'a>(&'a self, job: &'a Job, settings: &Settings) -> Run<'a> {
        let dispatch = |(index, pass): (usize, &'a Pass)| Dispatch {
            program: self.program(index),
            workgroups: pass.workgroups,
            transfers: pass.pipeline.as_ref().map_or(&[], |pipeline| &pipeline.transfers),
        };
        Run {
            dispatches: job.passes.iter().enumerate().map(dispatch).collect(),
            buffers: job.buffers.iter().chain(&self.own_buffers).collect(),
            step_budget: settings.step_budget,
            subgroup_size: self.subgroup_size(settings),
        }
    }
}
