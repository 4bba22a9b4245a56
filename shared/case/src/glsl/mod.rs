//! GLSL compute shaders, which become SPIR-V before any target sees them.

mod compiler;

pub use compiler::{CompiledGlsl, GlslCompiler, GlslError, GlslRequest, NoGlslCompiler};
