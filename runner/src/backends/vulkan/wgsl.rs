//! A WGSL job as SPIR-V: for `subgroup=`, which wgpu has no way to ask for, and for reproducers.

use crate::backends::vendor::Failure;
use kerf_model::{Binding, Job, Language, Module, Pipeline, Status, TargetOptions};
use kerf_translate::{Emission, EmitError, Format};

/// One module for each entry point, with its overrides filled in.
pub fn translate(job: &Job, options: &TargetOptions, capabilities: Option<Vec<u32>>) -> Result<Job, Failure> {
    let refused = |error| match error {
        EmitError::Read(why) => Failure::new(Status::CompileError, why.with_line(&job.source)),
        EmitError::Write(why) if !why.contains("capabilities") => Failure::new(Status::CompileError, why),
        EmitError::Write(why) => Failure::unsupported(why),
        EmitError::Unsupported(why) => Failure::unsupported(why.with_line(&job.source)),
    };
    if job.passes.is_empty() {
        kerf_translate::check(&job.source).map_err(EmitError::Read).map_err(refused)?;
    }
    let mut made = Job { language: Language::VulkanSpirv, constants: Vec::new(), ..job.clone() };
    let mut entries: Vec<&str> = Vec::new();
    for (pass, original) in made.passes.iter_mut().zip(&job.passes) {
        let module = entries.iter().position(|entry| *entry == pass.entry).unwrap_or(entries.len());
        if module == entries.len() {
            let emission = Emission {
                source: job.source.clone(),
                format: Format::Spirv,
                entry: pass.entry.clone(),
                constants: job.constants.clone(),
                bounds_checks: !options.unchecked,
                zero_workgroup_memory: !options.nozero,
                capabilities: capabilities.clone(),
            };
            made.modules.push(Module { bytes: kerf_translate::emit(&emission).map_err(refused)?, spans: Vec::new() });
            entries.push(&original.entry);
        }
        let binding = |&buffer: &usize| Binding {
            buffer,
            slot: job.buffers[buffer].slot,
            element: 0,
            space: job.buffers[buffer].space,
        };
        pass.pipeline =
            Some(Pipeline { module, bindings: pass.buffers.iter().map(binding).collect(), ..Pipeline::default() });
    }
    Ok(made)
}
