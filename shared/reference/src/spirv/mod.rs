//! The SPIR-V reader, for Vulkan's Shader model and OpenCL's Kernel model.
//!
//! `outline` finds the parts of a module, and `flow` the shape of a function. `lower` checks each instruction as it writes its IR, so
//! there is one set of type rules: reading a module is lowering all of it with nothing bound.
//!
//! Nothing recurses but along a type, whose depth is limited.

mod code;
mod fault;
mod flow;
mod interface;
mod lower;
mod math;
mod outline;
mod reach;
mod sections;
mod texture;
mod types;
mod vulkan;

use crate::ReadError;
use crate::ir::Program;
use fault::Effort;
use kerf_model::{Constant, Diagnostic, Interface, Job, Pass, Resource, Space};
use kerf_spirv::Module;
use lower::{Lowering, Supply};
use outline::{Origin, Outline};
use reach::Reach;
use std::collections::{BTreeMap, HashMap};

/// A module in which the reference found nothing invalid.
#[derive(Debug)]
pub struct SpirvKernel {
    module: Module,
    interface: Interface,
}

/// What the reference does not support is no error here. It is refused when an entry point that reaches it runs.
pub fn read_spirv(module: &Module) -> Result<SpirvKernel, ReadError> {
    let outline = Outline::new(module, Origin::default())?;
    sections::check(&outline)?;
    let mut lowering = Lowering::new(&outline, &[], None)?;
    if !outline.is_kernel {
        vulkan::check(&outline, &lowering)?;
    }
    let interface = interface::describe(&outline, &lowering)?;
    lowering.check_functions()?;
    Ok(SpirvKernel { module: module.clone(), interface })
}

/// What one pass of a SPIR-V job runs.
///
/// A module for OpenCL goes to the compilers unchecked, and a pipeline's constants can spoil any module.
/// So an invalid one is no contradiction within kerf here, only something that the reference cannot judge.
pub(crate) fn program(job: &Job, pass: &Pass, is_observed: bool) -> Result<Program, ReadError> {
    lower_pass(job, pass, is_observed).map_err(|error| match error {
        ReadError::Invalid(why) => {
            ReadError::Unsupported(Diagnostic { message: format!("the module is invalid: {}", why.message), ..why })
        }
        other => other,
    })
}

fn lower_pass(job: &Job, pass: &Pass, is_observed: bool) -> Result<Program, ReadError> {
    let (index, constants) = pass.pipeline.as_ref().map_or((0, &job.constants), |it| (it.module, &it.constants));
    let absent = || ReadError::Invalid(Diagnostic::error("the job lacks the module of a pass"));
    let binary = job.modules.get(index).ok_or_else(absent)?;
    let module = Module::load(&binary.bytes).map_err(ReadError::Invalid)?;
    let outline = Outline::new(&module, Origin { source: &job.source, spans: &binary.spans })?;
    let entry = outline.entry(&pass.entry)?;
    let reach =
        Reach::new(&outline, entry, &Effort::default()).map_err(|fault| outline.locate(fault, entry.position))?;
    let supply = Supply::new(job, pass, entry, reach);
    Lowering::new(&outline, constants, Some(&supply))?.program(&supply, is_observed)
}

/// The blocks and images that the passes of a job bind, each under the name of its buffer.
pub(crate) fn resources(job: &Job) -> Vec<Resource> {
    let declared = |binary: &kerf_model::Module| {
        let module = Module::load(&binary.bytes).ok()?;
        let outline = Outline::new(&module, Origin::default()).ok()?;
        Some(interface::describe(&outline, &Lowering::new(&outline, &[], None).ok()?).ok()?.resources)
    };
    let (mut of_module, mut named) = (HashMap::new(), BTreeMap::new());
    for pipeline in job.passes.iter().filter_map(|pass| pass.pipeline.as_ref()) {
        let all = of_module.entry(pipeline.module).or_insert_with(|| declared(job.modules.get(pipeline.module)?));
        for binding in &pipeline.bindings {
            let place = |slot, space| (space != Space::Immediate).then_some(slot);
            let found = all.iter().flatten().find(|it| place(it.slot, it.space) == place(binding.slot, binding.space));
            if let Some((resource, buffer)) = found.zip(job.buffers.get(binding.buffer)) {
                named
                    .entry(binding.buffer)
                    .or_insert_with(|| Resource { name: buffer.name.clone(), ..resource.clone() });
            }
        }
    }
    named.into_values().collect()
}

impl SpirvKernel {
    /// An array of descriptors is one resource with the type of its elements, and also an entry's
    /// `other_resource`. A module for OpenCL has no resources: see [`Module::exports`].
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// `constants` are matched by their ids.
    pub fn workgroup_size(&self, entry: &str, constants: &[Constant]) -> Result<[u32; 3], Diagnostic> {
        let size = || {
            let outline = Outline::new(&self.module, Origin::default())?;
            let entry = outline.entry(entry)?;
            let size = Lowering::new(&outline, constants, None)?.declared_workgroup_size(entry);
            let unsaid = || fault::Fault::Invalid("leaves its workgroup size to the launch".into());
            size.and_then(|size| size.ok_or_else(unsaid)).map_err(|fault| outline.locate(fault, entry.position))
        };
        size().map_err(|error: ReadError| error.diagnostic().clone())
    }
}
