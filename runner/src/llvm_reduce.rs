//! Runs `llvm-reduce`, whose test asks this process.
//!
//! So the workers stay warm from one candidate to the next, and the best case so far has one owner.

use crate::backends::search;
use crate::worker::describe_exit;
use anyhow::{Context, Error, Result, ensure};
use std::path::PathBuf;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

/// llvm-reduce gives its test no standard streams, so the pipes are handed down as descriptors 3 and 4.
const START: &str = r#"exec "$@" 3>&1 4<&0 </dev/null >log 2>&1"#;
const TEST: &str = r#"printf '%s\n' "$0" >&3 && read -r answer <&4 && [ "$answer" = yes ]"#;

pub fn find() -> Result<PathBuf, String> {
    search::llvm_program("llvm-reduce", "KERF_LLVM_REDUCE")
}

pub async fn run(module: &str, mut is_interesting: impl AsyncFnMut(&str) -> bool) -> Result<()> {
    let (program, folder) = (find().map_err(Error::msg)?, tempfile::tempdir()?);
    std::fs::write(folder.path().join("kernel.ll"), module)?;
    let mut command = tokio::process::Command::new("sh");
    command.args(["-c", START, "sh"]).arg(&program);
    command.args(["--test=/bin/sh", "--test-arg=-c", &format!("--test-arg={TEST}"), "kernel.ll"]);
    command.current_dir(&folder).env("TMPDIR", folder.path());
    // Ctrl-C is for kerf, which must not take it for the end of the work.
    #[cfg(unix)]
    command.process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().context("cannot start llvm-reduce")?;
    let (mut answers, questions) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let mut questions = BufReader::new(questions).lines();
    while let Some(file) = questions.next_line().await? {
        let proposal = std::fs::read_to_string(folder.path().join(file)).context("cannot read llvm-reduce's module")?;
        answers.write_all(if is_interesting(&proposal).await { b"yes\n" } else { b"no\n" }).await?;
    }
    let status = child.wait().await?;
    let log = std::fs::read_to_string(folder.path().join("log")).unwrap_or_default();
    let cause = log.lines().find(|line| line.to_lowercase().contains("error")).or(log.lines().last());
    ensure!(
        status.success(),
        "{} ended with {}: {}",
        program.display(),
        describe_exit(status),
        cause.unwrap_or_default()
    );
    Ok(())
}
