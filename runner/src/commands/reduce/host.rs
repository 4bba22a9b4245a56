//! What a reduction has at the command line: the workers, a progress bar, the output file and the user's test.

use super::checkpoint::Checkpoint;
use crate::output::progress;
use crate::pool::Pool;
use crate::tools::TerminalTools;
use crate::trouble::Trouble;
use anyhow::{Context, Error, Result};
use kerf_model::{Answer, Job, Language, TargetSpec};
use kerf_reduce::{Host, Progress, Tools};
use kerf_verdict::Bench;
use std::cell::{Cell, RefCell};
use std::process::Stdio;

const BAR_STEPS: u64 = 1000;

pub struct Terminal {
    pub checkpoint: Checkpoint,
    pool: Pool,
    language: Language,
    test: Option<String>,
    tools: TerminalTools,
    progress: RefCell<Progress>,
    first_run_seconds: Cell<Option<f64>>,
    trouble: Trouble,
}

impl Terminal {
    pub fn new(pool: Pool, checkpoint: Checkpoint, language: Language, test: Option<String>) -> Self {
        let tools = TerminalTools::new(progress::start("{bar:24} ", "running the case as it is"));
        tools.bar.set_length(BAR_STEPS);
        let (progress, first_run_seconds, trouble) = Default::default();
        Self { checkpoint, pool, language, test, tools, progress, first_run_seconds, trouble }
    }

    /// With the seconds so far, and those of the first run.
    pub fn figures(&self) -> (Progress, f64, Option<f64>) {
        (self.progress.borrow().clone(), self.tools.seconds(), self.first_run_seconds.get())
    }

    pub fn clear(&self) {
        self.tools.bar.finish_and_clear();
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
    fn tools(&self) -> &impl Tools {
        &self.tools
    }

    fn report(&self, progress: &Progress, gain: Option<&str>) {
        let Progress { step, first_tokens, tokens, target_runs, .. } = progress;
        self.first_run_seconds.set(self.first_run_seconds.get().or(Some(self.tools.seconds())));
        // Each halving takes about as long as the last, and a result has a few dozen tokens.
        let halvings = |tokens: usize| (tokens.max(33) as f64 / 32.0).log2();
        self.tools.bar.set_position(((1.0 - halvings(*tokens) / halvings(*first_tokens)) * BAR_STEPS as f64) as u64);
        self.tools.bar.set_message(format!("{tokens} of {first_tokens} tokens, {target_runs} runs: {step}"));
        self.progress.replace(progress.clone());
        gain.into_iter().for_each(|case| self.trouble.check(self.checkpoint.keep(case, self.language)));
    }

    async fn test(&self, case: &str) -> bool {
        let command = self.test.as_deref().unwrap_or_default();
        self.run_test(command, case).await.map_err(|error| self.trouble.check(Err(error))).unwrap_or(false)
    }
}
