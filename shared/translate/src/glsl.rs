//! naga as a GLSL compiler, for the page, which has no glslang.

use crate::{NAGA, validate, with_causes};
use kerf_model::{Diagnostic, Span};
use naga::back::spv;
use naga::front::glsl;
use naga::{Barrier, Block, ShaderStage, Statement, TypeInner};

/// SPIR-V with names and lines. It has none of the checks that WGSL needs, so that `ref` still finds what is undefined.
pub fn compile_glsl(source: &str, spirv_minor_version: u8) -> Result<Vec<u8>, Diagnostic> {
    compile(source, spirv_minor_version).map_err(|error| Diagnostic {
        message: format!("{}\n{NAGA} reads only part of GLSL; `kerf run` compiles with glslang", error.message),
        ..error
    })
}

fn compile(source: &str, minor: u8) -> Result<Vec<u8>, Diagnostic> {
    let readable = without_shared_fences(&as_version_450(source));
    let mut module = glsl::Frontend::default().parse(&ShaderStage::Compute.into(), &readable).map_err(|refusal| {
        let first = refusal.errors.first();
        let span = first.and_then(|error| error.meta.to_range()).map(Span::from);
        Diagnostic::error(first.map(|error| error.kind.to_string()).unwrap_or_default()).at(span)
    })?;
    // naga would put in the default, and a case's own value would go unheeded.
    if let Some(span) = module.overrides.iter().next().map(|(handle, _)| module.overrides.get_span(handle)) {
        let message = "a specialization constant cannot be kept in the SPIR-V";
        return Err(Diagnostic::error(message).at(span.to_range().map(Span::from)));
    }
    // naga would make one buffer of them all.
    let is_array = |ty| matches!(module.types[ty].inner, TypeInner::Array { .. });
    if let Some((handle, _)) = module.global_variables.iter().find(|(_, it)| it.binding.is_some() && is_array(it.ty)) {
        let span = module.global_variables.get_span(handle).to_range().map(Span::from);
        return Err(Diagnostic::error("an array of blocks cannot be kept in the SPIR-V").at(span));
    }
    module.functions.iter_mut().for_each(|(_, function)| mend_barriers(&mut function.body));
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

/// naga reads only versions 440 to 460. Compute shaders began in 430 and 310 es, and mean the same in 450.
/// Every offset stays as it was.
fn as_version_450(source: &str) -> String {
    let renumber = |line: &str| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("version")?.trim_start();
        let (old, start) =
            (["430", "310 es", "320 es"].into_iter().find(|old| rest.starts_with(old))?, line.len() - rest.len());
        Some(format!("{}{:width$}{}", &line[..start], "450", &rest[old.len()..], width = old.len()))
    };
    source.split_inclusive('\n').map(|line| renumber(line).unwrap_or_else(|| line.into())).collect()
}

/// naga lacks this function. It also lacks atomics, and without them only `barrier()` orders shared memory.
fn without_shared_fences(source: &str) -> String {
    const CALL: &str = "memoryBarrierShared()";
    source.replace(CALL, &" ".repeat(CALL.len()))
}

/// naga reads `barrier()` as every kind of barrier at once, and writes that as one for the subgroup alone.
/// In GLSL it is for the workgroup, and orders only shared memory.
fn mend_barriers(block: &mut Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::ControlBarrier(kinds) => *kinds = Barrier::WORK_GROUP,
            Statement::Block(inner) => mend_barriers(inner),
            Statement::If { accept: one, reject: other, .. } | Statement::Loop { body: one, continuing: other, .. } => {
                [one, other].into_iter().for_each(mend_barriers)
            }
            Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| mend_barriers(&mut case.body)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shader(version: &str, body: &str) -> String {
        format!("#version {version}\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer B {{ uint o; }};\n{body}")
    }

    #[test]
    fn every_version_with_compute_shaders_is_read_and_faults_keep_their_place() {
        for version in ["310 es", "320 es", "430", "430 core", "450", "460"] {
            let binary = compile_glsl(&shader(version, "void main() { o = 7u; }"), 3).unwrap();
            assert_eq!(kerf_spirv::Module::load(&binary).unwrap().version(), (1, 3));
            let faulty = shader(version, "void main() { o = nowhere; }");
            assert_eq!(&faulty[compile_glsl(&faulty, 3).unwrap_err().span.unwrap().range()], "nowhere");
        }
    }

    #[test]
    fn a_barrier_is_for_the_whole_workgroup() {
        use rspirv::spirv::{Op, Scope};
        let text = shader("450", "void main() { for (int i = 0; i < 2; i++) { memoryBarrierShared(); barrier(); } }");
        let module = kerf_spirv::Module::load(&compile_glsl(&text, 0).unwrap()).unwrap();
        let index = crate::spirv::Index::new(&module, "main", &[]).unwrap();
        let scopes: Vec<_> = index.all(Op::ControlBarrier).map(|it| index.value(it.word(0).unwrap())).collect();
        assert_eq!(scopes, [Some(Scope::Workgroup as u64)]);
    }

    #[test]
    fn an_array_of_blocks_is_refused_rather_than_joined() {
        let text = shader("450", "layout(binding = 1) buffer T { uint v; } t[2]; void main() { o = t[1].v; }");
        assert!(compile_glsl(&text, 0).unwrap_err().message.contains("array of blocks"));
    }

    #[test]
    fn a_specialization_constant_is_refused_rather_than_fixed() {
        let text = shader("450", "layout(constant_id = 0) const uint n = 1u; void main() { o = n; }");
        assert!(compile_glsl(&text, 0).unwrap_err().message.contains("specialization constant"));
    }
}
