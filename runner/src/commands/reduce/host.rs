//! What a reduction has at the command line: the workers, a progress bar, the output file and the user's test.

use super::checkpoint::Checkpoint;
use crate::backends::spirv_val;
use crate::output::diagnostic::print_note;
use crate::pool::Pool;
use crate::trouble::Trouble;
use crate::worker::ask_naga;
use crate::worker::{Order, Work};
use anyhow::{Context, Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use kerf_model::{Answer, Job, Language, TargetSpec};
use kerf_reduce::{Host, Progress};
use kerf_verdict::Bench;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::process::Stdio;
use std::time::{Duration, Instant};

const BAR_STEPS: u64 = 1000;

pub struct Terminal {
    pub checkpoint: Checkpoint,
    pool: Pool,
    language: Language,
    test: Option<String>,
    bar: ProgressBar,
    start: Instant,
    progress: RefCell<Progress>,
    first_run_seconds: Cell<Option<f64>>,
    trouble: Trouble,
}

impl Terminal {
    pub fn new(pool: Pool, checkpoint: Checkpoint, language: Language, test: Option<String>) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed:>3} {bar:24} {wide_msg}").expect("the template is sound");
        let bar = ProgressBar::new(BAR_STEPS).with_style(style).with_message("running the case as it is");
        bar.enable_steady_tick(Duration::from_millis(100));
        let (progress, first_run_seconds, trouble) = Default::default();
        Self { checkpoint, pool, language, test, bar, start: Instant::now(), progress, first_run_seconds, trouble }
    }

    /// With the seconds so far, and those of the first run.
    pub fn figures(&self) -> (Progress, f64, Option<f64>) {
        (self.progress.borrow().clone(), self.start.elapsed().as_secs_f64(), self.first_run_seconds.get())
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Ends when the output cannot be written, or the user's test cannot be started.
    pub async fn trouble(&self) -> Error {
        let error = self.trouble.wait().await;
        self.clear();
        error
    }

    async fn run_test(&self, command: &str, case: &str) -> Result<bool> {
        let suffix = format!(".{}", kerf_case::text_extension(self.language));
        let file = tempfile::Builder::new().prefix("kerf-candidate-").suffix(&suffix).tempfile()?;
        std::fs::write(&file, case)?;
        // A bare program gets the file as its argument.
        let names_file = ["$1", "${1", "$@", "$*", "KERF_CASE"].iter().any(|it| command.contains(it));
        let script = if names_file { command.into() } else { format!("{} \"$1\"", command.trim_end()) };
        let mut shell = tokio::process::Command::new("sh");
        shell.args(["-c", &script, "kerf"]).arg(file.path()).env("KERF_CASE", file.path());
        shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
        Ok(shell.status().await.context("cannot start the test")?.success())
    }
}

impl Bench for Terminal {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.pool.run(target, job, fresh).await
    }
}

impl Host for Terminal {
    fn report(&self, progress: &Progress, gain: Option<&str>) {
        let Progress { step, first_tokens, tokens, target_runs, .. } = progress;
        self.first_run_seconds.set(self.first_run_seconds.get().or(Some(self.start.elapsed().as_secs_f64())));
        // Each halving takes about as long as the last, and a result has a few dozen tokens.
        let halvings = |tokens: usize| (tokens.max(33) as f64 / 32.0).log2();
        self.bar.set_position(((1.0 - halvings(*tokens) / halvings(*first_tokens)) * BAR_STEPS as f64) as u64);
        self.bar.set_message(format!("{tokens} of {first_tokens} tokens, {target_runs} runs: {step}"));
        self.progress.replace(progress.clone());
        gain.into_iter().for_each(|case| self.trouble.check(self.checkpoint.keep(case, self.language)));
    }

    fn tell(&self, notice: &str) {
        self.bar.suspend(|| print_note(notice));
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    async fn pause(&self, seconds: f64) {
        tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
    }

    async fn test(&self, case: &str) -> bool {
        let command = self.test.as_deref().unwrap_or_default();
        self.run_test(command, case).await.map_err(|error| self.trouble.check(Err(error))).unwrap_or(false)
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
        super::llvm_reduce::run(module, test).await.map_err(|error| format!("{error:#}"))
    }
}
