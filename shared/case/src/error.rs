//! Why a case cannot be run.

use crate::Plan;
use kerf_model::Diagnostic;
use kerf_reference::ReadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A bad directive, or input past a limit.
    Malformed,
    /// The kernel is not valid in its language. A compiler must still not die on it.
    InvalidKernel,
    /// The kernel needs something that kerf cannot give it.
    Unsupported,
}

#[derive(Clone, Debug)]
pub struct CaseError {
    pub fault: Fault,
    pub diagnostic: Diagnostic,
    /// Where the directives are sound and the kernel is the trouble: its source, with no passes.
    pub remainder: Option<Box<Plan>>,
}

impl CaseError {
    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    pub(crate) fn of_kernel(error: ReadError, remainder: Plan) -> Self {
        let (fault, diagnostic) = match error {
            ReadError::Invalid(diagnostic) => (Fault::InvalidKernel, diagnostic),
            ReadError::Unsupported(diagnostic) => (Fault::Unsupported, diagnostic),
            ReadError::Limit(diagnostic) => return diagnostic.into(),
        };
        Self { fault, diagnostic, remainder: Some(Box::new(remainder)) }
    }
}

impl From<Diagnostic> for CaseError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { fault: Fault::Malformed, diagnostic, remainder: None }
    }
}

/// "; did you mean ...?" if one of `known` is close to `word`, and else the list of them.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&clip(word).to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "; it has none".into(),
        Some(closest) if likeness(closest) > 0.85 => format!("; did you mean `{closest}`?"),
        Some(_) => format!("; there is `{}`", known[..known.len().min(16)].join("`, `")),
    }
}

/// The start of a piece of user's text, for quoting in a message.
pub(crate) fn clip(text: &str) -> String {
    match text.char_indices().nth(48) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
