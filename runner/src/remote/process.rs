//! The process of a runner's command. However kerf ends, it ends too, and in a way that lets it give its job back.

use crate::worker::describe_exit;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tokio::process::{ChildStdin, ChildStdout};

/// For the command to end when its input has, and again after it was asked to.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);
const LINES_KEPT: usize = 4;
const LINE_BYTES: u64 = 400;
/// A shell's, for a program that it has not found.
const NOT_FOUND: i32 = 127;

static ENDING: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// The last lines of standard error, each with whether it has been shown.
type Words = Arc<Mutex<VecDeque<(String, bool)>>>;

pub struct Process {
    program: String,
    child: Option<Child>,
    words: Words,
    listener: JoinHandle<()>,
}

impl Process {
    /// It stays in kerf's process group, so that `ssh` can ask for a password.
    pub fn start(words: &[String]) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let mut command = Command::new(&words[0]);
        // Otherwise `srun` passes on only whole lines.
        command.args(&words[1..]).env("SLURM_UNBUFFEREDIO", "1");
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call, which allocates nothing and takes no lock.
        unsafe {
            use nix::sys::{prctl::set_pdeathsig, signal::SIGTERM};
            std::os::unix::process::CommandExt::pre_exec(&mut command, || Ok(set_pdeathsig(SIGTERM)?));
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };
        let heard = Words::default();
        let kept = Arc::clone(&heard);
        let listener = std::thread::spawn(move || keep_last_lines(BufReader::new(errors), &kept));
        let process = Self { program: words[0].clone(), child: Some(child), words: heard, listener };
        Ok((process, ChildStdin::from_std(input)?, ChildStdout::from_std(output)?))
    }

    pub fn new_words(&self) -> Vec<String> {
        let unshown =
            |(line, is_shown): &mut (String, bool)| (!std::mem::replace(is_shown, true)).then(|| line.clone());
        locked(&self.words).iter_mut().filter_map(unshown).collect()
    }

    /// For when its output has ended.
    pub async fn cause_of_end(&mut self) -> String {
        let (start, child) = (Instant::now(), self.child.as_mut().expect("only dropping takes it"));
        while start.elapsed() < GRACE && !(self.listener.is_finished() && has_ended(child)) {
            tokio::time::sleep(POLL).await;
        }
        let status = child.try_wait().ok().flatten();
        let how = status.map_or("closed its output".into(), |status| format!("ended with {}", describe_exit(status)));
        let lines: Vec<String> = locked(&self.words).iter().map(|(line, _)| line.clone()).collect();
        let words = if lines.is_empty() { String::new() } else { format!(": {}", lines.join("; ")) };
        let advice = if status.and_then(|status| status.code()) == Some(NOT_FOUND) || words.contains("execve()") {
            "; install kerf there, or give its whole path in kerf.toml"
        } else if words.contains("unexpected argument '--stdio'") {
            "; update kerf on the runner's machine"
        } else {
            ""
        };
        format!("{} {how}{words}{advice}", self.program)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut ending = locked(&ENDING);
        ending.retain(|thread| !thread.is_finished());
        ending.extend(self.child.take().map(|child| std::thread::spawn(|| end(child))));
    }
}

/// Waits for the commands whose connections have been dropped.
pub fn wait_for_commands() {
    std::mem::take(&mut *locked(&ENDING)).into_iter().for_each(|thread| drop(thread.join()));
}

/// A killed `srun` would leave its job behind, so killing comes last.
fn end(mut child: Child) {
    let ends_in_time = |child: &mut Child| {
        let start = Instant::now();
        while !has_ended(child) && start.elapsed() < GRACE {
            std::thread::sleep(POLL);
        }
        has_ended(child)
    };
    if ends_in_time(&mut child) {
        return;
    }
    #[cfg(unix)]
    let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id() as i32), nix::sys::signal::SIGTERM);
    if !(0..3).any(|_| ends_in_time(&mut child)) {
        let _ = child.kill();
        let _ = child.wait();
    }
}

fn has_ended(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

fn keep_last_lines(mut errors: impl BufRead, words: &Words) {
    let mut bytes = Vec::new();
    while errors.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|length| length > 0) {
        let line = String::from_utf8_lossy(&std::mem::take(&mut bytes)).trim().to_owned();
        let mut words = locked(words);
        words.extend((!line.is_empty()).then_some((line, false)));
        if words.len() > LINES_KEPT {
            words.pop_front();
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
