//! A hunt, on a coordinator that does nothing else, so that the user can run what it finds meanwhile.

use super::coordinator::Coordinator;
use super::post;
use super::tools::WorkerTools;
use crate::messages::{Aside, Post};
use kerf_hunt::{Host, Hunt, Limits, State};
use kerf_model::{Answer, Job, TargetSpec};
use kerf_reduce::Tools;
use kerf_verdict::Bench;
use std::cell::Cell;

/// The page saves and draws each state that it is shown.
const SECONDS_BETWEEN_POSTS: f64 = 0.25;

struct Hunter<'a> {
    coordinator: &'a Coordinator,
    tools: WorkerTools,
    /// When, and with how many groups.
    posted: Cell<(f64, usize)>,
}

/// It ends only if it cannot go on, and gives the cause.
pub async fn run(state: State, coordinator: &Coordinator) -> String {
    let hunter = Hunter { coordinator, tools: WorkerTools::new(), posted: Cell::default() };
    let hunt = async { Hunt::new(state, Limits::default(), &hunter).await?.run().await };
    hunt.await.err().unwrap_or_default()
}

impl Bench for Hunter<'_> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.coordinator.run(target, job, fresh).await
    }
}

impl Host for Hunter<'_> {
    fn tools(&self) -> &impl Tools {
        &self.tools
    }

    fn show(&self, state: &State) {
        let now = self.tools.seconds();
        let (then, groups) = self.posted.get();
        if now >= then + SECONDS_BETWEEN_POSTS || groups != state.groups.len() {
            self.posted.set((now, state.groups.len()));
            post(&Post::Aside(Aside::Hunt(Box::new(state.clone()))));
        }
    }
}
