//! From WGSL text to a valid module with its overrides filled in.

use super::{Error, Request};
use crate::{read, specialize, with_causes};
use kerf_model::Diagnostic;
use naga::valid::ModuleInfo;
use naga::{Module, ShaderStage};

pub fn with_module<T>(
    request: &Request,
    write: impl FnOnce(&Module, &ModuleInfo) -> Result<T, Error>,
) -> Result<T, Error> {
    let (module, info) = read(request.source).map_err(Error::Read)?;
    find_entry(&module, request.entry)?;
    let (module, info) = specialize(&module, &info, request.entry, request.constants)
        .map_err(|error| Error::Read(Diagnostic::error(with_causes(&error))))?;
    write(&module, &info)
}

pub fn find_entry(module: &Module, name: &str) -> Result<usize, Error> {
    let found = module.entry_points.iter().position(|entry| entry.stage == ShaderStage::Compute && entry.name == name);
    found.ok_or_else(|| Error::Read(Diagnostic::error(format!("there is no compute entry point `{name}`"))))
}
