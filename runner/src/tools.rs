//! What a reduction or a hunt has at the command line, beside its targets.

use crate::backends::spirv_val;
use crate::llvm_reduce;
use crate::output::diagnostic::print_note;
use crate::worker::{Order, Work, ask_naga};
use indicatif::ProgressBar;
use kerf_model::{Job, Language};
use kerf_reduce::Tools;
use std::borrow::Cow;
use std::time::{Duration, Instant};

pub struct TerminalTools {
    pub bar: ProgressBar,
    start: Instant,
}

impl TerminalTools {
    pub fn new(bar: ProgressBar) -> Self {
        Self { bar, start: Instant::now() }
    }
}

impl Tools for TerminalTools {
    fn tell(&self, notice: &str) {
        self.bar.suspend(|| print_note(notice));
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    async fn pause(&self, seconds: f64) {
        tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
    }

    async fn to_wgsl(&self, job: &Job) -> Option<(String, String)> {
        match ask_naga(&Order::Import { job: Cow::Borrowed(job), pass: 0 }).await {
            Ok(Work::Imported { source, entry }) => Some((source, entry)),
            _ => None,
        }
    }

    async fn objection(&self, job: &Job) -> Option<String> {
        let rules: &[&str] = if job.language == Language::VulkanSpirv { &spirv_val::ANY_DEVICE } else { &[] };
        spirv_val::check(job, rules).err().map(|failure| failure.message)
    }

    fn has_llvm_reduce(&self) -> bool {
        true
    }

    async fn run_llvm_reduce(&self, module: &str, test: impl AsyncFnMut(&str) -> bool) -> Result<(), String> {
        llvm_reduce::run(module, test).await.map_err(|error| format!("{error:#}"))
    }
}
