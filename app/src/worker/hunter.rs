//! A hunt, on a coordinator that does nothing else, so that the user can run what it finds meanwhile.

use super::coordinator::Coordinator;
use super::post;
use crate::messages::{Aside, Post};
use kerf_hunt::{Hunt, Limits, State};
use kerf_model::{Answer, Job, TargetSpec};
use kerf_verdict::Bench;
use std::cell::Cell;
use std::time::Duration;

/// The page saves and draws each state that it is shown.
const SECONDS_BETWEEN_POSTS: f64 = 0.25;

struct Hunter<'a> {
    coordinator: &'a Coordinator,
    /// When, and with how many groups.
    posted: Cell<(f64, usize)>,
}

/// It ends only if it cannot go on, and gives the cause.
pub async fn run(state: State, coordinator: &Coordinator) -> String {
    let hunter = Hunter { coordinator, posted: Cell::default() };
    let hunt = async { Hunt::new(state, Limits::default(), &hunter).await?.run().await };
    hunt.await.err().unwrap_or_default()
}

impl Bench for Hunter<'_> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.coordinator.run(target, job, fresh).await
    }
}

impl kerf_reduce::Host for Hunter<'_> {
    fn report(&self, _: &kerf_reduce::Progress, _: Option<&str>) {}

    fn tell(&self, notice: &str) {
        post(&Post::Aside(Aside::Notice(notice.into())));
    }

    fn seconds(&self) -> f64 {
        js_sys::Date::now() / 1000.0
    }

    async fn pause(&self, seconds: f64) {
        gloo::timers::future::sleep(Duration::from_secs_f64(seconds)).await;
    }
}

impl kerf_hunt::Host for Hunter<'_> {
    fn show(&self, state: &State) {
        let now = kerf_reduce::Host::seconds(self);
        let (then, groups) = self.posted.get();
        if now >= then + SECONDS_BETWEEN_POSTS || groups != state.groups.len() {
            self.posted.set((now, state.groups.len()));
            post(&Post::Aside(Aside::Hunt(Box::new(state.clone()))));
        }
    }
}
