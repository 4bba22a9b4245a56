//! Why a kernel could not be read.

use kerf_model::limits::Limit;
use kerf_model::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The kernel breaks a rule of its language.
    #[error(transparent)]
    Invalid(Diagnostic),
    /// It may be valid, but is larger than kerf takes.
    #[error(transparent)]
    Limit(Diagnostic),
    /// It may be valid, but uses something that the reference does not know.
    #[error(transparent)]
    Unsupported(Diagnostic),
}

impl ReadError {
    pub fn diagnostic(&self) -> &Diagnostic {
        let (Self::Invalid(diagnostic) | Self::Limit(diagnostic) | Self::Unsupported(diagnostic)) = self;
        diagnostic
    }
}

pub(crate) type Result<T> = std::result::Result<T, ReadError>;

/// Returns [`ReadError::Invalid`] with a formatted message.
macro_rules! reject {
    ($span:expr, $($message:tt)+) => {
        return Err($crate::error::invalid($span, format!($($message)+)))
    };
}
pub(crate) use reject;

#[cold]
pub(crate) fn invalid(span: Span, message: impl Into<String>) -> ReadError {
    ReadError::Invalid(Diagnostic::error(message).at(span))
}

#[cold]
pub(crate) fn unsupported(span: Span, construct: &str) -> ReadError {
    ReadError::Unsupported(Diagnostic::error(format!("the reference does not support {construct}")).at(span))
}

pub(crate) fn within(limit: Limit, amount: u64, span: impl Into<Option<Span>>) -> Result<()> {
    limit.check(amount).map_err(|message| ReadError::Limit(Diagnostic::error(message).at(span)))
}
