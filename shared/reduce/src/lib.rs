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
mod wgsl;

pub use edit::count_tokens;
pub use signature::{Culprit, Failure, Signature};
pub use start::{Input, Refusal, reduce};

use kerf_model::Job;
use kerf_verdict::{Bench, Report};
use serde::{Deserialize, Serialize};

pub const USUAL_WAIT_SECONDS: u64 = 600;

/// What a reduction runs in.
pub trait Host: Bench {
    /// Called whenever a figure has changed. `gain` is the whole case, if it has just become smaller.
    fn report(&self, progress: &Progress, gain: Option<&str>);

    /// For the user: a device is lost, or back.
    fn tell(&self, _notice: &str) {}

    /// Since any fixed time. It and [`Self::pause`] serve only to wait for a runner that is lost.
    fn seconds(&self) -> f64 {
        0.0
    }

    fn pause(&self, _seconds: f64) -> impl Future<Output = ()> {
        async {}
    }

    /// The user's own predicate, for [`Options::has_own_test`].
    fn test(&self, _case: &str) -> impl Future<Output = bool> {
        async { false }
    }

    /// What naga makes of the first pass of a job for Vulkan: its WGSL and the name of its entry point, as
    /// `kerf_translate::spirv::to_wgsl` gives them. naga can panic, so this is work for a worker.
    fn to_wgsl(&self, _job: &Job) -> impl Future<Output = Option<(String, String)>> {
        async { None }
    }

    /// Why `spirv-val` refuses a SPIR-V job, if the host has it and it does.
    fn objection(&self, _job: &Job) -> impl Future<Output = Option<String>> {
        async { None }
    }

    fn has_llvm_reduce(&self) -> bool {
        false
    }

    /// Runs `llvm-reduce` on a module, with `is_interesting` as its test. The error is for the user.
    fn run_llvm_reduce(
        &self,
        _module: &str,
        _is_interesting: impl AsyncFnMut(&str) -> bool,
    ) -> impl Future<Output = Result<(), String>> {
        async { Err("LLVM IR is reduced with llvm-reduce, so it needs `kerf reduce` at the command line".into()) }
    }
}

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
    /// Of SPIR-V for Vulkan, the same finding as a WGSL case, if it survives [`Host::to_wgsl`].
    #[serde(default)]
    pub wgsl: Option<Box<Reduction>>,
}
