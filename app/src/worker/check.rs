//! What the editor underlines.

use super::{glsl, report_progress};
use crate::messages::{CaseCheck, Source, Wishes};
use kerf_case::{Fault, NoFiles};
use kerf_model::{Diagnostic, Language, Route, Stage};

pub fn case(source: &Source) -> CaseCheck {
    report_progress(Stage::Kerf, Route::new(Language::Wgsl));
    let case = source.read(&glsl::InThisWorker);
    let wishes = match &case {
        Ok(case) => Some(Wishes { language: case.language(), targets: case.targets().to_vec() }),
        Err(error) => error.remainder.as_deref().map(Wishes::of),
    };
    // A case whose language is known has passed the limits on its size and nesting.
    let is_for_naga = wishes.as_ref().is_some_and(|wishes| wishes.language == Language::Wgsl);
    let (diagnostics, is_kernel_invalid) = match case.and_then(|case| case.check(&NoFiles)) {
        Ok(warnings) => (warnings, false),
        Err(error) => (vec![error.diagnostic], error.fault == Fault::InvalidKernel),
    };
    CaseCheck { diagnostics, is_kernel_invalid, is_for_naga, wishes }
}

pub fn with_naga(text: &str) -> Option<Diagnostic> {
    report_progress(
        Stage::Translate,
        Route::new(Language::Wgsl).through(kerf_translate::NAGA, &[Stage::Translate], None),
    );
    kerf_translate::check(&kerf_case::kernel_source(text)).err()
}
