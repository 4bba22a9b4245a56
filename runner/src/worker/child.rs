//! The inside of a worker process.

use super::{Order, Work};
use crate::backends::{self, Session};
use anyhow::Result;
use kerf_model::{Language, Route, Stage, TargetKind};
use kerf_protocol::worker::{Event, Progress};
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, mpsc};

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
            end_at_once();
        }
    }
}

pub fn serve() -> Result<u8> {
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
    let mut session: Option<Box<dyn Session>> = None;
    for bytes in orders() {
        let order = kerf_protocol::from_bytes(&bytes)?;
        drop(bytes);
        let open = |kind: TargetKind| backends::find(kind).expect("the parent asks only for kinds that it has").open();
        let result = match order {
            Order::Devices(kind) => Work::Devices(session.get_or_insert_with(|| open(kind)).devices()),
            Order::Run { target, device, job } => {
                let session = session.get_or_insert_with(|| open(target.kind));
                Work::Outcome(Box::new(session.run(device, &target.options, &job, &progress)))
            }
            Order::Emit(emission) => {
                let route = Route::new(Language::Wgsl).through(kerf_translate::NAGA, &[Stage::Translate], None);
                progress(Progress { stage: Stage::Translate, route });
                kerf_translate::emit(&emission).map_or_else(Work::NotEmitted, Work::Emitted)
            }
        };
        let spent = session.as_ref().is_some_and(|session| session.is_spent());
        lock().send(&Event::Done { result, spent });
    }
    Ok(0)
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
        end_at_once()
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

/// `exit` would run the drivers' handlers, which wait for kernels that may never end.
fn end_at_once() -> ! {
    #[cfg(unix)]
    let _ = nix::sys::signal::raise(nix::sys::signal::SIGKILL);
    std::process::abort()
}
