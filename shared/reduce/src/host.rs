//! What a reduction asks of the world.

use crate::Progress;
use kerf_model::Job;
use kerf_verdict::Bench;

/// What one reduction runs in.
pub trait Host: Bench {
    fn tools(&self) -> &impl Tools;

    /// Called whenever a figure has changed. `gain` is the whole case, if it has just become smaller.
    fn report(&self, progress: &Progress, gain: Option<&str>);

    /// The user's own predicate, for [`Options::has_own_test`](crate::Options::has_own_test).
    fn test(&self, _case: &str) -> impl Future<Output = bool> {
        async { false }
    }
}

/// What a terminal or a browser has for any reduction. A host that wraps another hands them on as a whole, so that
/// none can fall back to its default on the way.
pub trait Tools {
    /// For the user: a device is lost, or back.
    fn tell(&self, _notice: &str) {}

    /// Since any fixed time.
    fn seconds(&self) -> f64;

    fn pause(&self, seconds: f64) -> impl Future<Output = ()>;

    /// What naga makes of the first pass of a job for Vulkan: its WGSL and the name of its entry point, as
    /// `kerf_translate::spirv::to_wgsl` gives them. naga can panic, so this is work for a worker.
    fn to_wgsl(&self, _job: &Job) -> impl Future<Output = Option<(String, String)>> {
        async { None }
    }

    /// Why `spirv-val` refuses a SPIR-V job, if it is there and does.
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
