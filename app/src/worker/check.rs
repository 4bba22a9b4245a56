//! What the editor underlines.

use super::report_progress;
use crate::messages::CaseCheck;
use kerf_case::{Case, Fault, NoFiles};
use kerf_model::{Diagnostic, Language, Route, Stage, limits};

pub fn case(text: &str) -> CaseCheck {
    report_progress(Stage::Kerf, Route::new(Language::Wgsl));
    let case = Case::read(text, None, &[]);
    let targets = match &case {
        Ok(case) => Some(case.targets().to_vec()),
        Err(error) => error.remainder.as_ref().map(|plan| plan.targets.clone()),
    };
    let is_within_limits =
        limits::SOURCE_BYTES.check(text.len() as u64).is_ok() && kerf_reference::check_nesting(text).is_ok();
    let (diagnostics, is_kernel_invalid) = match case.and_then(|case| case.check(&NoFiles)) {
        Ok(warnings) => (warnings, false),
        Err(error) => (vec![error.diagnostic], error.fault == Fault::InvalidKernel),
    };
    CaseCheck { diagnostics, is_kernel_invalid, is_within_limits, targets }
}

pub fn with_naga(text: &str) -> Option<Diagnostic> {
    report_progress(
        Stage::Translate,
        Route::new(Language::Wgsl).through(kerf_translate::NAGA, &[Stage::Translate], None),
    );
    kerf_translate::check(&kerf_case::kernel_source(text)).err()
}
