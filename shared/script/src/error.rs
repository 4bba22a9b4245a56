//! Why a script cannot be read.

use kerf_model::limits::Limit;
use kerf_model::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScriptError {
    /// It breaks a rule of its language, or is past a limit.
    Malformed(Diagnostic),
    /// It may be right, and needs something that kerf lacks.
    Unsupported(Diagnostic),
}

pub type Result<T> = std::result::Result<T, ScriptError>;

impl ScriptError {
    pub fn malformed(span: Span, message: impl Into<String>) -> Self {
        Self::Malformed(Diagnostic::error(message).at(span))
    }

    /// `what` reads after "kerf does not support".
    pub fn unsupported(span: Span, what: &str) -> Self {
        Self::Unsupported(Diagnostic::error(format!("kerf does not support {what}")).at(span))
    }

    pub(crate) fn not_compute(span: Span, kind: &str) -> Self {
        let message = format!("this script has a {kind} pipeline, and kerf runs only compute pipelines");
        Self::Unsupported(Diagnostic::error(message).at(span))
    }
}

pub fn within(limit: Limit, amount: u64, span: Span) -> Result<()> {
    limit.check(amount).map_err(|cause| ScriptError::malformed(span, cause))
}
