//! naga's view of a kernel: its diagnostics, and its output in other languages.
//!
//! naga panics on some valid input, so call this only in a worker that can be restarted.

pub mod c;
mod emit;
mod enable;
mod glsl;
mod ir;
mod list;
mod spans;
pub mod spirv;

pub use emit::{Emission, EmitError, Format, emit};
pub use enable::without_subgroups_extension;
pub use glsl::compile_glsl;
pub use list::{list, list_spirv};

use kerf_model::{Constant, Diagnostic, Span};
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use std::borrow::Cow;
use std::error::Error;

/// naga as a step of a route. A test holds the version to the lock file.
pub const NAGA: &str = "naga 31";

/// What naga has against a WGSL kernel, if anything.
pub fn check(source: &str) -> Result<(), Diagnostic> {
    read(source).map(drop)
}

fn read(source: &str) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    let mut module = naga::front::wgsl::parse_str(&without_subgroups_extension(source)).map_err(|error| {
        let labels = error
            .labels()
            .map(|(_, label)| label)
            .filter(|label| !label.is_empty() && !error.message().contains(label));
        let lines: Vec<&str> = [error.message()].into_iter().chain(labels).chain(error.notes()).collect();
        Diagnostic::error(lines.join("\n")).at(error.labels().find_map(|(span, _)| span.to_range()).map(Span::from))
    })?;
    let info = validate(&module)?;
    spans::mend(&mut module);
    Ok((module, info))
}

fn validate(module: &naga::Module) -> Result<ModuleInfo, Diagnostic> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).map_err(|error| {
        // The spans go from the whole function down to the expression at fault.
        let innermost = error.spans().filter_map(|(span, _)| span.to_range()).last();
        Diagnostic::error(with_causes(error.as_inner())).at(innermost.map(Span::from))
    })
}

/// The module with just this entry point, and its overrides filled in.
fn specialize<'a>(
    module: &'a naga::Module,
    info: &'a ModuleInfo,
    entry: &str,
    constants: &[Constant],
) -> Result<(Cow<'a, naga::Module>, Cow<'a, ModuleInfo>), PipelineConstantError> {
    let constants = constants.iter().map(|constant| (constant.key(), constant.value())).collect();
    process_overrides(module, info, Some((naga::ShaderStage::Compute, entry)), &constants)
}

fn with_causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_named_version_is_the_locked_one() {
        let locked = include_str!("../../../Cargo.lock").split("name = \"naga\"").nth(1).unwrap();
        let major = locked.split(['"', '.']).nth(1).unwrap();
        assert_eq!(NAGA, format!("naga {major}"));
    }

    #[test]
    fn a_diagnostic_points_at_the_fault() {
        for (source, fault) in
            [("fn f() { let a = nowhere; }", "nowhere"), ("fn f() -> u32 { let a = 1.5f; return a; }", "1.5f")]
        {
            let span = check(source).unwrap_err().span.unwrap();
            assert_eq!(&source[span.range()], fault);
        }
    }
}
