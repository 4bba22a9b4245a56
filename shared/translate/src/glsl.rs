//! naga as a GLSL compiler, for the page, which has no glslang.

use crate::{NAGA, validate, with_causes};
use kerf_model::{Diagnostic, Span};
use naga::ShaderStage;
use naga::back::spv;
use naga::front::glsl;

/// SPIR-V with names and lines. It has none of the checks that WGSL needs, so that `ref` still finds what is undefined.
pub fn compile_glsl(source: &str, spirv_minor_version: u8) -> Result<Vec<u8>, Diagnostic> {
    compile(source, spirv_minor_version).map_err(|error| Diagnostic {
        message: format!("{}\n{NAGA} reads only part of GLSL; `kerf run` compiles with glslang", error.message),
        ..error
    })
}

fn compile(source: &str, minor: u8) -> Result<Vec<u8>, Diagnostic> {
    let module = glsl::Frontend::default().parse(&ShaderStage::Compute.into(), source).map_err(|refusal| {
        let first = refusal.errors.first();
        let span = first.and_then(|error| error.meta.to_range()).map(Span::from);
        Diagnostic::error(first.map(|error| error.kind.to_string()).unwrap_or_default()).at(span)
    })?;
    // naga would put in the default, and a case's own value would go unheeded.
    if let Some(span) = module.overrides.iter().next().map(|(handle, _)| module.overrides.get_span(handle)) {
        let message = "a specialization constant cannot be kept in the SPIR-V";
        return Err(Diagnostic::error(message).at(span.to_range().map(Span::from)));
    }
    let info = validate(&module)?;
    let options = spv::Options {
        lang_version: (1, minor),
        flags: spv::WriterFlags::DEBUG,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        debug_info: Some(spv::DebugInfo {
            source_code: source,
            file_name: "kernel.comp",
            language: spv::SourceLanguage::GLSL,
        }),
        ..Default::default()
    };
    let words =
        spv::write_vec(&module, &info, &options, None).map_err(|error| Diagnostic::error(with_causes(&error)))?;
    Ok(words.iter().flat_map(|word| word.to_le_bytes()).collect())
}
