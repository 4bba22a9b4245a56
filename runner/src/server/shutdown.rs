//! Stops the runner so that every request under way gets a reply.

use super::Server;
use crate::signals::Signals;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

pub const STOPPING: &str = "the runner is shutting down";
/// How long the last frames of a connection may take to be sent.
pub const LAST_WORDS: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Phase {
    #[default]
    Open,
    /// Running jobs go on, and nothing else starts.
    Draining,
    Closing,
}

#[derive(Default)]
pub struct Shutdown(watch::Sender<Phase>);

impl Shutdown {
    pub fn has_begun(&self) -> bool {
        *self.0.borrow() > Phase::Open
    }

    pub async fn reaches(&self, phase: Phase) {
        let _ = self.0.subscribe().wait_for(|now| *now >= phase).await;
    }

    /// The runner waits for a session for as long as that keeps this.
    pub fn hold(&self) -> watch::Receiver<Phase> {
        self.0.subscribe()
    }
}

impl Signals {
    /// Ends after a signal, once the sessions have. A second signal cuts the grace short.
    pub async fn stop(mut self, server: &Server) {
        self.next().await;
        tracing::info!(grace_seconds = server.limits.grace.as_secs(), "shutting down");
        let phase = &server.shutdown.0;
        phase.send_replace(Phase::Draining);
        tokio::select! {
            () = phase.closed() => {}
            () = sleep(server.limits.grace) => {}
            () = self.next() => {}
        }
        phase.send_replace(Phase::Closing);
        let _ = timeout(LAST_WORDS, phase.closed()).await;
    }
}
