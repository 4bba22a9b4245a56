//! SIGTERM and Ctrl-C.

use crate::exit;
use crate::output::diagnostic::print_notice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// They are caught from the moment that this is made.
pub struct Signals(#[cfg(unix)] [tokio::signal::unix::Signal; 2]);

impl Signals {
    #[cfg(unix)]
    pub fn catch() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    #[cfg(not(unix))]
    pub fn catch() -> std::io::Result<Self> {
        Ok(Self())
    }

    pub async fn next(&mut self) {
        #[cfg(unix)]
        futures::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
        #[cfg(not(unix))]
        let _ = tokio::signal::ctrl_c().await;
    }
}

/// The signals of a command that runs `ref` on its own thread, which an endless kernel keeps busy for a minute.
/// A second one ends the process, so the command must have saved its work as it went.
pub struct Interruption {
    signals: Signals,
    is_heard: Arc<AtomicBool>,
}

impl Interruption {
    pub fn catch() -> std::io::Result<Self> {
        let (runtime, is_heard) = (crate::runtime()?, Arc::new(AtomicBool::new(false)));
        let mut watched = {
            let _entered = runtime.enter();
            Signals::catch()?
        };
        let has_answered = Arc::clone(&is_heard);
        let watch = async move {
            watched.next().await;
            tokio::time::sleep(Duration::from_secs(1)).await;
            if !has_answered.load(Ordering::Relaxed) {
                print_notice("waiting for a run of ref to end; Ctrl-C again stops at once, and --resume goes on");
            }
            watched.next().await;
            std::process::exit(exit::INTERRUPTED.into())
        };
        std::thread::Builder::new().spawn(move || runtime.block_on(watch))?;
        Ok(Self { signals: Signals::catch()?, is_heard })
    }

    pub async fn wait(&mut self) {
        self.signals.next().await;
        self.is_heard.store(true, Ordering::Relaxed);
    }
}
