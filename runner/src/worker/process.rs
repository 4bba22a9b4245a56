//! A worker process as its parent sees it: orders go in, and a result, a death or silence comes out.

use super::{Launcher, Order, Work};
use crate::backends::Driver;
use kerf_model::{Outcome, Route, Stage, Status};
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
/// How many workers in a row may be killed from outside before an order is given up.
pub(super) const MOST_KILLS: usize = 6;
const GARBLED: &str = "the worker garbled its answer";

/// Dropping it kills the process, which is how a run is cancelled.
pub struct Worker {
    process: Group,
    orders: BufWriter<ChildStdin>,
    events: BufReader<ChildStdout>,
    log: Arc<Mutex<Vec<u8>>>,
    log_reader: JoinHandle<()>,
    /// What starts another like it.
    origin: (Launcher, Driver),
    pub is_spent: bool,
    was_killed: bool,
    _scratch: Option<TempDir>,
}

/// A process together with the compilers that it has started.
struct Group {
    leader: Child,
    /// Until the group has been killed.
    id: Option<u32>,
}

impl Group {
    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(id) = self.id.take() {
            let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(id as i32), nix::sys::signal::SIGKILL);
        }
        let _ = self.leader.start_kill();
    }

    /// The rest are killed as soon as the leader is gone, before the group's number can pass to another.
    async fn end(&mut self) -> io::Result<ExitStatus> {
        let status = self.leader.wait().await;
        self.kill();
        status
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Worker {
    pub(super) fn spawn(
        mut command: Command,
        scratch: Option<TempDir>,
        origin: (Launcher, Driver),
    ) -> io::Result<Self> {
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
        let process = Group { id: child.id(), leader: child };
        Ok(Self {
            process,
            orders,
            events,
            log,
            log_reader,
            origin,
            is_spent: false,
            was_killed: false,
            _scratch: scratch,
        })
    }

    pub fn is_alive(&mut self) -> bool {
        let is_alive = matches!(self.process.leader.try_wait(), Ok(None));
        if !is_alive {
            self.process.kill();
        }
        is_alive
    }

    /// Carries out an order, with `timeout_seconds` for each stage. `route` stands until the worker tells its own.
    ///
    /// A worker that is killed from outside has found nothing, so a new one takes its place and the order.
    pub async fn ask(&mut self, order: &Order<'_>, route: Route, timeout_seconds: f64) -> Work {
        let mut stages = Vec::new();
        loop {
            let outcome = match self.ask_once(order, route.clone(), timeout_seconds).await {
                Work::Outcome(outcome) if self.was_killed => outcome,
                work => return work,
            };
            stages.push(outcome.stage);
            tracing::info!(stage = outcome.stage.map(Stage::name), "a worker was killed from outside");
            match (stages.len() < MOST_KILLS).then(|| self.origin.0.start(&self.origin.1)) {
                Some(Ok(next)) => *self = next,
                _ => return Work::Outcome(Box::new(given_up(*outcome, &stages))),
            }
        }
    }

    async fn ask_once(&mut self, order: &Order<'_>, route: Route, timeout_seconds: f64) -> Work {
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
        let mut event = std::pin::pin!(async {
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
        });
        tokio::select! {
            event = &mut event => event,
            // What a dead worker has started could otherwise hold the pipe open, which would look like a hang.
            _ = self.process.end() => event.await,
        }
    }

    async fn cause_of_death(&mut self) -> String {
        let Ok(Ok(status)) = timeout(LAST_WORDS, self.process.end()).await else { return GARBLED.into() };
        let status = if self.origin.0.sandbox.is_some() { through_sandbox(status) } else { status };
        self.was_killed = is_from_outside(status);
        format!("the worker died with {}", describe_exit(status))
    }

    /// What the worker has printed since the last call; of a spent one, all to its end.
    async fn take_log(&mut self) -> String {
        if self.is_spent {
            self.process.kill();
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
        if log.len() > LOG_BYTES {
            *log = kerf_bisect::limit::abridge(&log);
        }
        let excess = log.len().saturating_sub(LOG_BYTES);
        log.drain(..excess);
    }
}

/// Only a compiler that is killed every time is at fault: that is how one ends that takes all memory.
fn given_up(last: Outcome, stages: &[Option<Stage>]) -> Outcome {
    let how = last.message.unwrap_or_default();
    let message = Some(format!("{how}, {} times in a row; the system may have run out of memory", stages.len()));
    let is_repeatable = stages.len() == MOST_KILLS && stages.iter().all(|stage| *stage == last.stage);
    if is_repeatable && matches!(last.stage, Some(Stage::Translate | Stage::Compile)) {
        return Outcome { message, ..last };
    }
    Outcome { status: Status::Unavailable, stage: Some(Stage::Start), message, ..last }
}

/// Whether it is by a signal that people and the system send, and that no fault in a program raises.
pub fn is_from_outside(status: ExitStatus) -> bool {
    #[cfg(unix)]
    {
        use nix::libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
        use std::os::unix::process::ExitStatusExt;
        matches!(status.signal(), Some(SIGKILL | SIGTERM | SIGINT | SIGHUP | SIGQUIT))
    }
    #[cfg(not(unix))]
    false
}

/// Such as `signal 11 (SIGSEGV)` or `exit status 1`.
pub fn describe_exit(status: ExitStatus) -> String {
    status.to_string().replace(':', "")
}

/// bubblewrap passes a signal on as a shell does, in its exit status.
pub(super) fn through_sandbox(status: ExitStatus) -> ExitStatus {
    match status.code() {
        #[cfg(unix)]
        Some(code @ 129..=192) => std::os::unix::process::ExitStatusExt::from_raw(code - 128),
        _ => status,
    }
}
