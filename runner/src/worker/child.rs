//! The inside of a worker process.

use super::launcher::SCRATCH_PREFIX;
use super::{JobOrder, Order, Work};
use crate::backends::vendor::simulator;
use crate::backends::{self, Driver, Session, Task, View, through_naga, translation};
use anyhow::Result;
use kerf_model::{Diagnostic, Language, Route, Stage, TargetKind};
use kerf_protocol::worker::{Event, Progress};
use kerf_translate::EmitError;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, mpsc};

/// Set in a worker, with its folder if that is on the disk.
static SCRATCH: OnceLock<Option<PathBuf>> = OnceLock::new();

/// What the panic hook needs to report a panic as the outcome.
struct Parent {
    events: Box<dyn Write + Send>,
    progress: Progress,
}

impl Parent {
    fn send(&mut self, event: &Event<Work>) {
        let bytes = kerf_protocol::to_bytes(event);
        let mut write = || {
            self.events.write_all(&(bytes.len() as u32).to_le_bytes())?;
            self.events.write_all(&bytes)?;
            self.events.flush()
        };
        if write().is_err() {
            end_as_orphan();
        }
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The worker's own temporary folder
    scratch: PathBuf,
    #[arg(long)]
    memory_bytes: Option<u64>,
}

pub fn serve(arguments: Arguments) -> Result<u8> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    super::stack::install();
    #[cfg(unix)]
    limit_resources(arguments.memory_bytes)?;
    // The name guards against a worker started by hand.
    let is_own = arguments.scratch.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SCRATCH_PREFIX));
    SCRATCH.get_or_init(|| is_own.then_some(arguments.scratch));
    let events = Box::new(io::BufWriter::new(private_stdout()?));
    let parent = Arc::new(Mutex::new(Parent { events, progress: Progress::start(Route::new(Language::Wgsl)) }));
    report_panics(Arc::clone(&parent));
    log::set_logger(&StderrLog).map(|()| log::set_max_level(log::LevelFilter::Error)).ok();

    let lock = || parent.lock().expect("a panic ends the process");
    let progress = |progress: Progress| {
        let mut parent = lock();
        parent.progress = progress.clone();
        parent.send(&Event::Progress(progress));
    };
    let enter_naga = || {
        let route = Route::new(Language::Wgsl).through(kerf_translate::NAGA, &[Stage::Translate], None);
        progress(Progress { stage: Stage::Translate, route });
    };
    let mut session: Option<Box<dyn Session>> = None;
    for bytes in orders() {
        let order = kerf_protocol::from_bytes(&bytes)?;
        drop(bytes);
        let open = |kind: TargetKind, driver: &Driver| {
            backends::find(kind).expect("the parent asks only for kinds that it has").open(driver)
        };
        let result = match order {
            Order::Devices { kind, driver } => {
                Work::Devices(session.get_or_insert_with(|| open(kind, &driver)).devices())
            }
            Order::Simulator { kind, driver } => {
                Work::Architecture(simulator::probe(kind, &driver).map_err(|failure| failure.message))
            }
            Order::Job(order) => {
                let JobOrder { target, driver, device, job, view } = *order;
                let session = session.get_or_insert_with(|| open(target.kind, &driver));
                let task = Task { device: &device, target: &target, job: &job, progress: &progress };
                carry_out(&mut **session, &task, view)
            }
            Order::Import { job, pass } => {
                enter_naga();
                let imported = kerf_translate::spirv::to_wgsl(&job, &job.passes[pass]);
                imported.map_or_else(
                    |why| Work::NotEmitted(EmitError::Unsupported(Diagnostic::error(why))),
                    |(source, entry)| Work::Imported { source, entry },
                )
            }
            Order::CompileGlsl { source, spirv_minor_version } => {
                enter_naga();
                let compiled = kerf_translate::compile_glsl(&source, spirv_minor_version);
                compiled.map_err(EmitError::Read).map_or_else(Work::NotEmitted, Work::Emitted)
            }
            Order::Translate(request) => {
                enter_naga();
                Work::Translated(translation::translate(&request).map(Box::new))
            }
            Order::Emit(emission) => {
                enter_naga();
                kerf_translate::emit(&emission).map_or_else(Work::NotEmitted, Work::Emitted)
            }
        };
        let spent = session.as_ref().is_some_and(|session| session.is_spent());
        lock().send(&Event::Done { result, spent });
    }
    Ok(0)
}

fn carry_out(session: &mut dyn Session, task: &Task, view: Option<View>) -> Work {
    let assembly = match (view, through_naga::is_needed(task)) {
        (None, true) => return Work::Outcome(Box::new(through_naga::run(session, task))),
        (None, false) => return Work::Outcome(Box::new(session.run(task))),
        (Some(view), true) => through_naga::assembly(session, task, view),
        (Some(view), false) => session.assembly(task, view),
    };
    assembly.map_or_else(Work::Outcome, Work::Listed)
}

/// Reads on a thread of its own, so that a worker stuck in a driver still ends with its parent.
fn orders() -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let read = || -> io::Result<Vec<u8>> {
            let mut length = [0; 4];
            io::stdin().read_exact(&mut length)?;
            let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
            io::stdin().read_exact(&mut bytes).map(|()| bytes)
        };
        while read().is_ok_and(|bytes| sender.send(bytes).is_ok()) {}
        end_as_orphan()
    });
    receiver
}

/// Reports from the hook, since unwinding through wgpu can panic again or hang in a driver.
fn report_panics(parent: Arc<Mutex<Parent>>) {
    std::panic::set_hook(Box::new(move |panic| {
        if let Ok(mut parent) = parent.try_lock() {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            let outcome = parent.progress.clone().panicked(&place, panic.payload_as_str().unwrap_or_default());
            parent.send(&Event::Done { result: Work::Outcome(Box::new(outcome)), spent: true });
        }
        end_at_once()
    }));
}

/// wgpu tells why a Vulkan driver refused a pipeline only in its log.
struct StderrLog;

impl log::Log for StderrLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let _ = writeln!(io::stderr(), "{}", record.args());
    }

    fn flush(&self) {}
}

/// Crashes are routine here, so they leave no core files. The bound on memory is on what is
/// writable, since GPU drivers reserve far more address space than they use.
#[cfg(unix)]
fn limit_resources(memory_bytes: Option<u64>) -> nix::Result<()> {
    use nix::sys::resource::{Resource, getrlimit, setrlimit};
    let bounds =
        memory_bytes.into_iter().flat_map(|bytes| [(Resource::RLIMIT_DATA, bytes), (Resource::RLIMIT_FSIZE, bytes)]);
    let tasks = memory_bytes.and_then(|_| most_tasks()).map(|most| (Resource::RLIMIT_NPROC, most));
    bounds.chain(tasks).chain([(Resource::RLIMIT_CORE, 0)]).try_for_each(|(resource, most)| {
        let most = most.min(getrlimit(resource)?.1);
        setrlimit(resource, most, most)
    })
}

/// Processes and threads. Only in a user namespace, and from Linux 5.14 on, are they counted apart from the user's others.
#[cfg(unix)]
fn most_tasks() -> Option<u64> {
    let read = |path| std::fs::read_to_string(path).ok();
    let has_namespace = read("/proc/self/uid_map")?.split_whitespace().nth(2) == Some("1");
    let is_counted_apart = backends::search::version_numbers(&read("/proc/sys/kernel/osrelease")?)[..] >= [5, 14][..];
    // A CPU runtime starts a few threads for each core.
    let cores = std::thread::available_parallelism().ok()?.get() as u64;
    (has_namespace && is_counted_apart).then_some(256 + 4 * cores)
}

/// Takes standard output for the events, and sends what drivers print there to the log.
#[cfg(unix)]
fn private_stdout() -> io::Result<std::fs::File> {
    use std::os::fd::AsFd;
    let events = io::stdout().as_fd().try_clone_to_owned()?;
    nix::unistd::dup2_stdout(io::stderr())?;
    Ok(events.into())
}

#[cfg(not(unix))]
fn private_stdout() -> io::Result<io::Stdout> {
    Ok(io::stdout())
}

/// For a worker whose compiler was killed from outside.
pub fn end_if_worker() {
    if SCRATCH.get().is_some() {
        end_at_once();
    }
}

/// A parent that was killed has left the scratch folder behind.
fn end_as_orphan() -> ! {
    if let Some(Some(scratch)) = SCRATCH.get() {
        // Drivers and compilers write there until they are dead, so the folder is removed from outside their group.
        #[cfg(unix)]
        {
            use std::os::unix::process::CommandExt;
            let mut sweeper = std::process::Command::new("/bin/sh");
            let script = r#"kill -s KILL -- "-$1"; PATH=/usr/bin:/bin; rm -rf -- "$0" || rm -rf -- "$0""#;
            let _ =
                sweeper.args(["-c", script]).arg(scratch).arg(std::process::id().to_string()).process_group(0).status();
        }
        let _ = std::fs::remove_dir_all(scratch);
    }
    end_at_once()
}

/// `exit` would run the drivers' handlers, which wait for kernels that may never end.
fn end_at_once() -> ! {
    #[cfg(unix)]
    {
        use nix::sys::signal::{SIGKILL, killpg, raise};
        // The group of this number, if there is one, is the worker and the compilers that it started.
        let _ = killpg(nix::unistd::getpid(), SIGKILL).or_else(|_| raise(SIGKILL));
    }
    std::process::abort()
}
