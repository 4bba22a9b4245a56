//! The warm workers of one client.

use crate::catalog::{Catalog, Found, Unresolved};
use crate::worker::{Lost, Order, Work, Worker};
use kerf_model::{Answer, Job, Outcome, Route, TargetOptions, TargetSpec};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard};

/// Beyond this many, the worker that has been idle longest is ended.
const MOST_IDLE_WORKERS: usize = 16;

/// A worker serves one device with one set of options.
type Purpose = (Found, TargetOptions);

pub struct Pool {
    pub catalog: Arc<Catalog>,
    idle: Mutex<Vec<(Purpose, Worker)>>,
}

impl Pool {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, idle: Mutex::default() }
    }

    /// The error is a target's name that fits several devices.
    pub async fn try_run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Result<Answer, String> {
        let found = match self.catalog.resolve(target).await {
            Ok(found) => found,
            Err(Unresolved::Unavailable(advice)) => return Ok(Outcome::unavailable(job.language, advice).into()),
            Err(Unresolved::Ambiguous(message)) => return Err(message),
        };
        let purpose = (found.clone(), target.options.clone());
        let warm = self.take_idle(&purpose).filter(|_| !fresh);
        let fresh = warm.is_none();
        let mut worker = match warm.map_or_else(|| Worker::start(&found.driver), Ok) {
            Ok(worker) => worker,
            Err(error) => {
                return Ok(Outcome::unavailable(job.language, format!("cannot start a worker: {error}")).into());
            }
        };
        let order = Order::Run { target: target.clone(), device: found.index, job: Cow::Borrowed(job) };
        let outcome = match worker.ask(&order, Route::new(job.language), job.timeout_seconds).await {
            Ok(Work::Outcome(outcome)) | Err(Lost(outcome)) => *outcome,
            Ok(_) => unreachable!("a worker answers a job with an outcome"),
        };
        if !worker.is_spent {
            let mut idle = self.idle();
            idle.insert(0, (purpose, worker));
            idle.truncate(MOST_IDLE_WORKERS);
        }
        Ok(Answer { outcome, fresh })
    }

    fn take_idle(&self, purpose: &Purpose) -> Option<Worker> {
        let mut idle = self.idle();
        idle.retain_mut(|(_, worker)| worker.is_alive());
        let index = idle.iter().position(|(own, _)| own == purpose)?;
        Some(idle.remove(index).1)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Purpose, Worker)>> {
        self.idle.lock().expect("nothing panics with the pool locked")
    }
}

impl kerf_verdict::Bench for Pool {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.try_run(target, job, fresh)
            .await
            .unwrap_or_else(|message| Outcome::unavailable(job.language, message).into())
    }
}
