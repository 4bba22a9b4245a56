//! Makes a module of a script's shader, with spans that point into the script.

use crate::spirv::{self, Shader};
use crate::{Case, CaseError, Options, kernel_source};
use kerf_model::{Diagnostic, Span};
use kerf_script::{Code, Place, Script};
use kerf_spirv::Module;
use rspirv::spirv::Op;

impl Case {
    pub(super) fn add_script_shader(
        &mut self,
        script: &Script,
        index: usize,
        options: &Options,
    ) -> Result<Shader, CaseError> {
        let (shader, least) = (&script.shaders[index], script.least_minor_version);
        let (text, place) = match &shader.code {
            Code::Glsl(text, place) | Code::Assembly(text, place) => (kernel_source(text), Some(place)),
            Code::Binary(_) => (String::new(), None),
        };
        let module = match &shader.code {
            Code::Glsl(..) => self.compile_embedded_glsl(&text, shader.minor_version, least, options),
            Code::Assembly(..) => assemble(&text, shader.minor_version, least).map_err(CaseError::from),
            Code::Binary(bytes) => Module::load(bytes).map_err(CaseError::from),
        };
        let in_script = |span: Option<Span>| match (span, place) {
            (Some(span), Some(Place::Script(start))) => (start + span.range().start..start + span.range().end).into(),
            _ => shader.span,
        };
        let mut module = module.map_err(|mut error| {
            if let Some(Place::File(path)) = place {
                error.diagnostic.message = format!("{path}: {}", error.diagnostic.with_line(&text));
            }
            error.diagnostic.span = Some(in_script(error.diagnostic.span));
            error
        })?;
        spirv::place(&mut module, in_script);
        if module.vulkan_evidence().is_none() {
            return Err(Diagnostic::error("this is no SPIR-V for Vulkan: it lacks `Shader`").at(shader.span).into());
        }
        // A job has no samplers of its own, so a driver would filter in another way than the script asks.
        if let Some(filtering) = module.instructions().iter().find(|it| it.op.is_some_and(filters)) {
            let message = "kerf does not support filtering: it only loads and stores texels";
            return Err(self.unsupported(Diagnostic::error(message).at(filtering.span)));
        }
        self.add_shader(&module)
    }
}

fn assemble(text: &str, stated_version: Option<u8>, least_version: u8) -> Result<Module, Diagnostic> {
    let mut module = Module::assemble(text)?;
    module.set_minor_version(stated_version.unwrap_or(module.version().1.max(least_version)));
    Ok(module)
}

/// These are all the instructions with which a compute shader can use a sampler.
fn filters(op: Op) -> bool {
    let number = op as u32;
    let is_among = |first: Op, last: Op| (first as u32..=last as u32).contains(&number);
    is_among(Op::ImageSampleImplicitLod, Op::ImageSampleProjDrefExplicitLod)
        || is_among(Op::ImageGather, Op::ImageDrefGather)
        || is_among(Op::ImageSparseSampleImplicitLod, Op::ImageSparseSampleProjDrefExplicitLod)
        || is_among(Op::ImageSparseGather, Op::ImageSparseDrefGather)
}
