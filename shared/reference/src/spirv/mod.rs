//! The SPIR-V reader, for Vulkan's Shader model and OpenCL's Kernel model.
//!
//! `outline` finds the parts of a module. `lower` checks each instruction as it writes its IR, so
//! there is one set of type rules: reading a module is lowering all of it with nothing bound.
//!
//! Nothing recurses but along a type, whose depth is limited.

mod code;
mod fault;
mod interface;
mod lower;
mod math;
mod outline;
mod reach;
mod texture;
mod types;

use crate::ReadError;
use kerf_model::{Constant, Diagnostic, Interface};
use kerf_spirv::Module;
use lower::Lowering;
use outline::{Origin, Outline};

/// A module in which the reference found nothing invalid.
#[derive(Debug)]
pub struct SpirvKernel {
    module: Module,
    interface: Interface,
}

/// What the reference does not support is no error here. It is refused when an entry point that reaches it runs.
pub fn read_spirv(module: &Module) -> Result<SpirvKernel, ReadError> {
    let outline = Outline::new(module, Origin::default())?;
    let mut lowering = Lowering::new(&outline, &[], None)?;
    let interface = interface::describe(&outline, &lowering)?;
    lowering.check_functions()?;
    Ok(SpirvKernel { module: module.clone(), interface })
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
