//! Cuts a case down to the few lines that show its finding.
//!
//! It does no I/O: [`reduce`] hands candidates to a [`Host`] and is told what the targets did with them.
//! To stop, drop the future; the host has been shown every gain. `ref` runs in here, so a candidate that is
//! invalid or undefined costs no target anything.
//!
//! ```text
//! a language's passes --Edits--> search --Parts--> candidate (ref, guard) --Job--> signature (targets)
//! ```

mod candidate;
mod edit;
mod guard;
mod host;
mod input;
mod launch;
mod llvm;
mod place;
mod result;
mod search;
mod signature;
mod spirv;
mod spread;
mod start;
mod tokens;
mod translation;
mod wait;
mod wgsl;

pub use edit::count_tokens;
pub use host::{Host, Tools};
pub use input::{Input, Refusal};
pub use signature::{Culprit, Failure, Signature};
pub use start::reduce;
pub use wait::Wait;

use kerf_verdict::Report;
use serde::{Deserialize, Serialize};

pub const USUAL_WAIT_SECONDS: u64 = 600;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// How many candidates are with the targets at once. The result is the same for any number.
    /// With 0, one for each of the equal devices that they are spread over.
    pub jobs: usize,
    /// Functions that stay as they are.
    pub keep: Vec<String>,
    /// Whether [`Host::test`] decides in place of the targets.
    pub has_own_test: bool,
    /// Whether any wrong value of the same target will do, though it may come from another bug.
    #[serde(default)]
    pub is_loose: bool,
    /// How long to wait for a runner that is lost, where no equal device is left.
    #[serde(default)]
    pub wait_seconds: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// What it is trying, such as "removing statements".
    pub step: String,
    pub first_tokens: usize,
    pub tokens: usize,
    pub candidates: u64,
    /// The candidates that were sent to any target but `ref`.
    pub target_runs: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub case: String,
    pub progress: Progress,
    /// Of the result, from fresh workers. There is none with the user's own test.
    pub report: Option<Report>,
    pub notes: Vec<String>,
    /// Of SPIR-V for Vulkan, the same finding as a WGSL case, if it survives [`Tools::to_wgsl`].
    #[serde(default)]
    pub wgsl: Option<Box<Reduction>>,
}
