//! From WGSL text to a valid module with its overrides filled in.

use super::{Error, Request};
use crate::{read, with_causes};
use kerf_model::Diagnostic;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{Module, ShaderStage};

/// Calls `write` with the module and the index of the requested entry point.
pub fn with_module<T>(
    request: &Request,
    write: impl FnOnce(&Module, &ModuleInfo, usize) -> Result<T, Error>,
) -> Result<T, Error> {
    let refused = |message| Error::Read(Diagnostic::error(message));
    let find_entry = |module: &Module| {
        let mut entries = module.entry_points.iter();
        let found = entries.position(|entry| entry.stage == ShaderStage::Compute && entry.name == request.entry);
        found.ok_or_else(|| refused(format!("there is no compute entry point `{}`", request.entry)))
    };
    let (module, info) = read(request.source).map_err(Error::Read)?;
    find_entry(&module)?;
    let constants = request.constants.iter().map(|constant| (constant.key(), constant.value())).collect();
    let (module, info) = process_overrides(&module, &info, Some((ShaderStage::Compute, request.entry)), &constants)
        .map_err(|error| refused(with_causes(&error)))?;
    write(&module, &info, find_entry(&module)?)
}
