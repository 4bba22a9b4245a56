//! The GLSL compiler that whoever opens a case lends it.

use kerf_model::Diagnostic;

pub trait GlslCompiler {
    /// Compiles a compute shader for Vulkan, with `main` as its entry point.
    fn compile(&self, request: &GlslRequest) -> Result<CompiledGlsl, GlslError>;
}

#[derive(Clone, Copy, Debug)]
pub struct GlslRequest<'a> {
    /// Complete in itself: headers and definitions are part of it.
    pub source: &'a str,
    /// The N of the SPIR-V 1.N to make.
    pub spirv_minor_version: u8,
    pub timeout_seconds: f64,
}

#[derive(Clone, Debug)]
pub struct CompiledGlsl {
    /// With names, and with `OpLine`s that count the lines of the request's source.
    pub spirv: Vec<u8>,
    /// Name and version, such as `glslang 12.0`.
    pub compiler: String,
}

#[derive(Clone, Debug)]
pub enum GlslError {
    /// The compiler's first error. Its span is in the request's source.
    Rejected(Diagnostic),
    /// There is no compiler, or it did not finish. The text says what to do about it.
    Unavailable(String),
}

pub struct NoGlslCompiler;

impl GlslCompiler for NoGlslCompiler {
    fn compile(&self, _: &GlslRequest) -> Result<CompiledGlsl, GlslError> {
        Err(GlslError::Unavailable("GLSL needs a compiler, and there is none here".into()))
    }
}
