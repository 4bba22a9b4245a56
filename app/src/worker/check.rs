//! What the editor underlines.

use super::{glsl, report_progress};
use crate::messages::{CaseCheck, Source, Wishes};
use kerf_case::{Fault, NoFiles};
use kerf_model::{Diagnostic, Language, Route, Stage};

pub fn case(source: &Source) -> CaseCheck {
    let case = source.read(&glsl::InThisWorker);
    let wishes = match &case {
        Ok(case) => Some(Wishes { language: case.language(), targets: case.targets().to_vec() }),
        Err(error) => error.remainder.as_deref().map(Wishes::of),
    };
    // A case whose language is known has passed the limits on its size and nesting.
    let is_for_naga = wishes.as_ref().is_some_and(|wishes| wishes.language == Language::Wgsl);
    let (diagnostics, is_kernel_invalid, defaults) = match case.map(|case| (case.check(&NoFiles), case)) {
        Ok((Ok(warnings), case)) => (warnings, false, case.defaults(&NoFiles).ok()),
        Ok((Err(error), case)) => {
            (vec![error.diagnostic], error.fault == Fault::InvalidKernel, case.defaults(&NoFiles).ok())
        }
        Err(error) => (vec![error.diagnostic], error.fault == Fault::InvalidKernel, None),
    };
    CaseCheck { diagnostics, is_kernel_invalid, is_for_naga, wishes, defaults }
}

pub fn with_naga(text: &str) -> Option<Diagnostic> {
    report_progress(
        Stage::Translate,
        Route::new(Language::Wgsl).through(kerf_translate::NAGA, &[Stage::Translate], None),
    );
    kerf_translate::check(&kerf_case::kernel_source(text)).err()
}
