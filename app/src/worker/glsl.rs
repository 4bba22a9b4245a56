//! GLSL in the page, which naga compiles. It may panic, so the coordinator has another worker do it.

use super::report_progress;
use crate::messages::{Order, Source, Work};
use crate::web_worker::WebWorker;
use kerf_case::{Case, CaseError, CompiledGlsl, GlslCompiler, GlslError, GlslRequest};
use kerf_model::{Diagnostic, Language, Route, Stage};
use kerf_translate::NAGA;
use std::cell::RefCell;
use std::collections::HashMap;

pub fn compile(source: &str, spirv_minor_version: u8) -> Result<Vec<u8>, Diagnostic> {
    report_progress(Stage::Translate, Route::new(Language::Glsl).through(NAGA, &[Stage::Translate], None));
    let compiled = kerf_translate::compile_glsl(source, spirv_minor_version);
    report_progress(Stage::Kerf, Route::new(Language::Glsl));
    compiled
}

fn from_naga(compiled: Result<Vec<u8>, Diagnostic>) -> Result<CompiledGlsl, GlslError> {
    compiled.map(|spirv| CompiledGlsl { spirv, compiler: NAGA.into() }).map_err(GlslError::Rejected)
}

/// For a worker that may die.
pub struct InThisWorker;

impl GlslCompiler for InThisWorker {
    fn compile(&self, request: &GlslRequest) -> Result<CompiledGlsl, GlslError> {
        from_naga(compile(request.source, request.spirv_minor_version))
    }
}

type Shader = (String, u8);

/// A case cannot wait for a worker. So this notes the shader that it lacks, and the case is read again.
#[derive(Default)]
struct Fetched {
    done: HashMap<Shader, Result<CompiledGlsl, GlslError>>,
    /// With its time limit.
    lacking: RefCell<Option<(Shader, f64)>>,
}

impl GlslCompiler for Fetched {
    fn compile(&self, request: &GlslRequest) -> Result<CompiledGlsl, GlslError> {
        let shader = (request.source.to_owned(), request.spirv_minor_version);
        self.done.get(&shader).cloned().unwrap_or_else(|| {
            self.lacking.replace(Some((shader, request.timeout_seconds)));
            Err(GlslError::Unavailable("it is not compiled yet".into()))
        })
    }
}

/// Reads a case, with `compiler` for its GLSL.
pub async fn read(source: &Source, compiler: &WebWorker) -> Result<Case, CaseError> {
    let mut fetched = Fetched::default();
    loop {
        let case = source.read(&fetched);
        let Some((shader, timeout_seconds)) = fetched.lacking.take() else { return case };
        let order = Order::CompileGlsl { source: shader.0.clone(), spirv_minor_version: shader.1 };
        let compiled = match compiler.ask(&order, Some(timeout_seconds)).await {
            Work::Glsl(compiled) => from_naga(compiled),
            failure => Err(GlslError::Unavailable(format!("{NAGA} failed on this GLSL: {}", failure.cause()))),
        };
        fetched.done.insert(shader, compiled);
    }
}
