//! A worker process as its parent sees it: orders go in, and a result, a death or silence comes out.

use super::{Order, Work};
use kerf_model::Route;
use kerf_protocol::worker::{Event, Progress};
use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

/// Of a worker's output, this much is kept: the end, where the cause of a crash is.
const LOG_BYTES: usize = 16 << 10;
/// How long a worker that has closed its pipe gets to finish dying.
const LAST_WORDS: Duration = Duration::from_secs(5);
const GARBLED: &str = "the worker garbled its answer";

/// Dropping it kills the process, which is how a run is cancelled.
pub struct Worker {
    child: Child,
    orders: BufWriter<ChildStdin>,
    events: BufReader<ChildStdout>,
    log: Arc<Mutex<Vec<u8>>>,
    log_reader: JoinHandle<()>,
    is_confined: bool,
    pub is_spent: bool,
    _scratch: Option<TempDir>,
}

impl Worker {
    pub(super) fn spawn(mut command: Command, scratch: Option<TempDir>, is_confined: bool) -> io::Result<Self> {
        // In a group of its own, it can be ended together with the compilers that it has started.
        #[cfg(unix)]
        command.process_group(0);
        let mut child =
            command.kill_on_drop(true).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(orders), Some(events), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };
        let (log, orders, events) = (Arc::default(), BufWriter::new(orders), BufReader::new(events));
        let log_reader = tokio::spawn(keep_tail(stderr, Arc::clone(&log)));
        Ok(Self { child, orders, events, log, log_reader, is_confined, is_spent: false, _scratch: scratch })
    }

    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(id) = self.child.id() {
            let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(id as i32), nix::sys::signal::SIGKILL);
        }
        let _ = self.child.start_kill();
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Carries out an order, with `timeout_seconds` for each stage. `route` stands until the worker tells its own.
    pub async fn ask(&mut self, order: &Order<'_>, route: Route, timeout_seconds: f64) -> Work {
        self.is_spent = true;
        let mut progress = Progress::start(route);
        let mut unsent = Some(order);
        // Native code in the worker could otherwise buy itself time without end. Through naga, each pass may have all three stages.
        let mut stages_left = if let Order::Job(order) = order { 3 * order.job.passes.len() + 3 } else { 1 };
        let mut outcome = loop {
            match timeout(progress.time_limit(timeout_seconds), self.next_event(unsent.take())).await {
                Ok(Ok(Event::Progress(_))) if stages_left == 0 => break progress.died(GARBLED),
                Ok(Ok(Event::Progress(latest))) => (progress, stages_left) = (latest, stages_left - 1),
                Ok(Ok(Event::Done { mut result, spent })) => {
                    self.is_spent = spent;
                    if let Work::Outcome(outcome) = &mut result {
                        outcome.log += &self.take_log().await;
                    }
                    return result;
                }
                Ok(Err(_)) => break progress.died(self.cause_of_death().await),
                Err(_) => break progress.timed_out(timeout_seconds),
            }
        };
        outcome.log = self.take_log().await;
        Work::Outcome(Box::new(outcome))
    }

    async fn next_event(&mut self, order: Option<&Order<'_>>) -> io::Result<Event<Work>> {
        if let Some(order) = order {
            let bytes = kerf_protocol::to_bytes(order);
            self.orders.write_u32_le(bytes.len() as u32).await?;
            self.orders.write_all(&bytes).await?;
            self.orders.flush().await?;
        }
        let length = self.events.read_u32_le().await? as usize;
        if length > kerf_protocol::MOST_FRAME_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; length];
        self.events.read_exact(&mut bytes).await?;
        kerf_protocol::from_bytes(&bytes).map_err(io::Error::other)
    }

    async fn cause_of_death(&mut self) -> String {
        match timeout(LAST_WORDS, self.child.wait()).await {
            Ok(Ok(status)) => format!(
                "the worker died with {}",
                describe_exit(if self.is_confined { through_sandbox(status) } else { status })
            ),
            _ => GARBLED.into(),
        }
    }

    /// What the worker has printed since the last call; of a spent one, all to its end.
    async fn take_log(&mut self) -> String {
        if self.is_spent {
            self.kill();
            let _ = timeout(LAST_WORDS, &mut self.log_reader).await;
        }
        let bytes = std::mem::take(&mut *self.log.lock().expect("nothing panics with the log locked"));
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

async fn keep_tail(mut stderr: ChildStderr, log: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let mut log = log.lock().expect("nothing panics with the log locked");
        log.extend_from_slice(&chunk[..length]);
        let excess = log.len().saturating_sub(LOG_BYTES);
        log.drain(..excess);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Such as `signal 11 (SIGSEGV)` or `exit status 1`.
pub fn describe_exit(status: ExitStatus) -> String {
    status.to_string().replace(':', "")
}

/// bubblewrap passes a signal on as a shell does, in its exit status.
fn through_sandbox(status: ExitStatus) -> ExitStatus {
    match status.code() {
        #[cfg(unix)]
        Some(code @ 129..=192) => std::os::unix::process::ExitStatusExt::from_raw(code - 128),
        _ => status,
    }
}
