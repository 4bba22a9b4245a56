//! What a reduction or a hunt has in a worker.

use super::{post, scope};
use crate::messages::{Aside, Order, Post, Work};
use crate::web_worker::WebWorker;
use kerf_model::Job;
use kerf_reduce::Tools;
use std::borrow::Cow;
use std::time::Duration;

pub struct WorkerTools {
    /// It starts when it is first asked.
    pub naga: WebWorker,
}

impl WorkerTools {
    pub fn new() -> Self {
        Self { naga: WebWorker::new(scope().location().href()) }
    }
}

pub fn seconds() -> f64 {
    js_sys::Date::now() / 1000.0
}

impl Tools for WorkerTools {
    fn tell(&self, notice: &str) {
        post(&Post::Aside(Aside::Notice(notice.into())));
    }

    fn seconds(&self) -> f64 {
        seconds()
    }

    async fn pause(&self, seconds: f64) {
        gloo::timers::future::sleep(Duration::from_secs_f64(seconds)).await;
    }

    async fn to_wgsl(&self, job: &Job) -> Option<(String, String)> {
        match self.naga.ask(&Order::TranslateToWgsl(Cow::Borrowed(job)), Some(job.timeout_seconds)).await {
            Work::Wgsl(translated) => translated.ok(),
            _ => None,
        }
    }
}
