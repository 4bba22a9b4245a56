//! GLSL compute shaders, which become SPIR-V before any target sees them.

mod compiler;
mod expand;
mod lines;

pub use compiler::{CompiledGlsl, GlslCompiler, GlslError, GlslRequest, NoGlslCompiler};

use crate::{Case, CaseError, Fault, Kernel, Options};
use expand::Expanded;
use kerf_model::{Diagnostic, Span, Stage};
use kerf_spirv::Module;

/// The extensions that need a later SPIR-V than 1.0, by the start of their names.
const VERSIONS: [(&str, u8); 6] = [
    ("GL_KHR_shader_subgroup", 3),
    ("GL_EXT_shader_subgroup", 3),
    ("GL_KHR_memory_scope_semantics", 3),
    ("GL_EXT_subgroup_uniform_control_flow", 3),
    ("GL_KHR_cooperative_matrix", 3),
    ("GL_EXT_shared_memory_block", 4),
];

impl Case {
    pub(crate) fn read_glsl(&mut self, options: &Options) -> Result<(), CaseError> {
        let source = self.outline.job.source.clone();
        let expanded = Expanded::new(&source, options)?;
        let module = self.compile_glsl(&expanded, needed_version(&expanded.text), options)?;
        self.kernel = Kernel::Vulkan(Box::new(self.add_shader(&module)?));
        if options.preprocesses() {
            self.text = expanded.text;
        }
        Ok(())
    }

    /// A script's shader. Spans point into `source`.
    pub(crate) fn compile_embedded_glsl(
        &mut self,
        source: &str,
        stated_version: Option<u8>,
        least_version: u8,
        options: &Options,
    ) -> Result<Module, CaseError> {
        let expanded = Expanded::new(source, options)?;
        let version = stated_version.unwrap_or_else(|| needed_version(&expanded.text).max(least_version));
        self.compile_glsl(&expanded, version, options)
    }

    fn compile_glsl(&mut self, expanded: &Expanded, version: u8, options: &Options) -> Result<Module, CaseError> {
        let timeout_seconds = self.outline.job.timeout_seconds;
        let request = GlslRequest { source: &expanded.text, spirv_minor_version: version, timeout_seconds };
        let CompiledGlsl { spirv, compiler } = options.glsl.compile(&request).map_err(|error| match error {
            GlslError::Rejected(cause) => {
                CaseError { fault: Fault::InvalidKernel, diagnostic: expanded.locate(cause), remainder: None }
            }
            GlslError::Unavailable(cause) => self.unsupported(Diagnostic::error(cause)),
        })?;
        let mut module = Module::load(&spirv)
            .map_err(|cause| self.unsupported(Diagnostic::error(format!("{compiler} made faulty SPIR-V: {cause}"))))?;
        let spans: Vec<Span> =
            lines::of_instructions(&module, &expanded.text).map(|line| expanded.span(line)).collect();
        module.set_spans(spans);
        // Every target gets its output, so it can be to blame only for what all of them compute.
        self.outline.front = self.outline.front.take().map(|front| match front.steps.is_empty() {
            true => front.through(compiler, &[Stage::Run], Some("spirv")),
            false => front,
        });
        Ok(module)
    }
}

/// The source with its headers and definitions in it.
pub fn with_headers(source: String, options: &Options) -> Result<String, Diagnostic> {
    if options.defines.is_empty() && !source.contains("include") {
        return Ok(source);
    }
    Expanded::new(&source, options).map(|expanded| expanded.text)
}

/// The lowest that will do, since that reaches the most drivers.
fn needed_version(source: &str) -> u8 {
    VERSIONS.iter().filter(|(extension, _)| source.contains(extension)).map(|(_, minor)| *minor).max().unwrap_or(0)
}
