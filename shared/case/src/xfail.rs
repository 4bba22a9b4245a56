//! The failures that a suite expects of a target.

use crate::error::{clip, suggestion};
use kerf_model::{TargetKind, TargetSpec};
use std::fmt;

/// How a target can fall short on a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Mismatch,
    Crash,
    Timeout,
    CompileError,
    Unsupported,
}

impl Failure {
    const ALL: [Self; 5] = [Self::Mismatch, Self::Crash, Self::Timeout, Self::CompileError, Self::Unsupported];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mismatch => "mismatch",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::CompileError => "compile-error",
            Self::Unsupported => "unsupported",
        }
    }
}

/// An `xfail` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpectedFailure {
    /// What one of these leaves out may be anything: the device, an option, the toolchain or the runner.
    pub targets: Vec<TargetSpec>,
    pub kinds: Vec<Failure>,
    pub reason: Option<String>,
}

impl ExpectedFailure {
    /// A line without a kind expects a bug, which a missing feature is not.
    pub fn allows(&self, failure: Failure) -> bool {
        if self.kinds.is_empty() { failure != Failure::Unsupported } else { self.kinds.contains(&failure) }
    }

    pub(crate) fn parse(text: &str, remark: &str) -> Result<Self, String> {
        const FORM: &str = "write `xfail TARGET... [KIND]... [// REASON]`";
        let mut line =
            Self { targets: Vec::new(), kinds: Vec::new(), reason: Some(remark.into()).filter(|_| !remark.is_empty()) };
        for word in TargetSpec::split_list(text) {
            let bare = word.trim_end_matches(',');
            if let Some(kind) = Failure::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(bare)) {
                line.kinds.push(kind);
                continue;
            }
            let head = word.split([':', ',', '@']).next().unwrap_or_default();
            match word.parse::<TargetSpec>() {
                Ok(target) if target.kind == TargetKind::Ref => {
                    return Err("`ref` is the judge, so it cannot be expected to fail".into());
                }
                Ok(target) => line.targets.push(target),
                Err(error) if line.targets.is_empty() || head.parse::<TargetSpec>().is_ok() => {
                    return Err(error.to_string());
                }
                Err(_) => {
                    let known = suggestion(word, Failure::ALL.map(Failure::name));
                    return Err(format!("{FORM}: `{}` is no target and no kind of failure{known}", clip(word)));
                }
            }
        }
        if line.targets.is_empty() { Err(FORM.into()) } else { Ok(line) }
    }
}

/// As a directive.
impl fmt::Display for ExpectedFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("xfail")?;
        self.targets.iter().try_for_each(|target| write!(f, " {target}"))?;
        self.kinds.iter().try_for_each(|kind| write!(f, " {}", kind.name()))?;
        self.reason.iter().try_for_each(|reason| write!(f, " // {}", reason.replace(['\r', '\n'], " ")))
    }
}
