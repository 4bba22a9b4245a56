//! The warm workers of one client.

use crate::backends::{self, Class, View};
use crate::catalog::{Catalog, Found, Unresolved};
use crate::remote::Remotes;
use crate::trust::Trust;
use crate::worker::{JobOrder, Order, Work, Worker};
use kerf_model::{Answer, Job, Listing, Outcome, Route, Stage, Status, TargetInfo, TargetOptions, TargetSpec};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard};

/// Beyond this many, the worker that has been idle longest is ended.
pub const MOST_IDLE_WORKERS: usize = 16;

/// What one worker serves: a device with a set of options, since compilers keep state.
#[derive(PartialEq)]
pub struct Purpose {
    found: Found,
    options: TargetOptions,
    /// A listing compiles with other options too.
    lists: bool,
}

impl Purpose {
    pub fn of(found: &Found, target: &TargetSpec) -> Self {
        let named = target.device.clone().filter(|_| found.device.class == Class::Compiler);
        let arch = target.options.arch.clone().or(named);
        Self {
            found: found.clone(),
            options: TargetOptions { arch, toolchain: None, ..target.options.clone() },
            lists: false,
        }
    }
}

pub struct Pool {
    pub catalog: Arc<Catalog>,
    pub trust: Trust,
    pub remotes: Remotes,
    idle: Mutex<Vec<(Purpose, Worker)>>,
}

impl Pool {
    pub fn new(catalog: Arc<Catalog>, remotes: Remotes) -> Self {
        Self { catalog, trust: Trust::Own, remotes, idle: Mutex::default() }
    }

    /// For a case of the command line.
    pub async fn trusting(trust: Trust) -> anyhow::Result<Self> {
        let catalog = Arc::new(Catalog::load(trust.launcher().await)?);
        Ok(Self { trust, ..Self::new(catalog, Remotes::for_command_line()) })
    }

    /// The error is a target's name that fits several devices. `waits` is told the place in another runner's queue.
    pub async fn try_run(
        &self,
        target: &TargetSpec,
        job: &Job,
        fresh: bool,
        waits: impl Fn(Option<u32>),
    ) -> Result<Answer, String> {
        match self.ask(target, job, None, fresh, waits).await? {
            (Work::Outcome(mut outcome), fresh) => {
                if outcome.status != Status::Unavailable && target.runner.is_none() {
                    outcome.device = self.catalog.resolve(target).await.ok().map(Found::detail);
                }
                Ok(Answer { outcome: *outcome, fresh })
            }
            _ => Err("the worker's answer is not an outcome".into()),
        }
    }

    /// What a name or a pattern stands for. The error is a name that fits several devices.
    pub async fn find(&self, target: &TargetSpec) -> Result<Vec<TargetInfo>, String> {
        match &target.runner {
            Some(runner) => self.remotes.find(target, runner).await,
            None => self.catalog.find(target).await,
        }
    }

    /// The outcome tells why there is none.
    pub async fn assembly(
        &self,
        target: &TargetSpec,
        job: &Job,
        view: View,
    ) -> Result<Result<Listing, Box<Outcome>>, String> {
        match self.ask(target, job, Some(view), false, drop).await?.0 {
            Work::Listed(listing) => Ok(Ok(listing)),
            Work::Outcome(outcome) => Ok(Err(outcome)),
            _ => Err("the worker's answer is not a listing".into()),
        }
    }

    /// Runs the job, or with a `view` gets its assembly. It also tells whether the worker was fresh.
    async fn ask(
        &self,
        target: &TargetSpec,
        job: &Job,
        view: Option<View>,
        fresh: bool,
        waits: impl Fn(Option<u32>),
    ) -> Result<(Work, bool), String> {
        let not_run = |status, message| {
            Ok((
                Work::Outcome(Box::new(Outcome::failed(Route::new(job.language), status, Stage::Start, message))),
                true,
            ))
        };
        if let Some(why) = self.trust.objection(target, job.language) {
            return not_run(Status::Unavailable, why.into());
        }
        if !target.kind.reads(job.language) {
            return not_run(
                Status::Unsupported,
                format!("{} does not read {}", target.kind.name(), job.language.name()),
            );
        }
        if let Some(runner) = &target.runner {
            return Ok(self.remotes.ask((target, runner), job, view, fresh, waits).await);
        }
        let (found @ Found { driver, device }, launcher) = match self.catalog.place(target, job.language).await {
            Ok(place) => place,
            Err(Unresolved::Unavailable(advice)) => return not_run(Status::Unavailable, advice),
            Err(Unresolved::Ambiguous(message)) => return Err(message),
        };
        let purpose = Purpose { lists: view.is_some_and(|view| view.is_listing), ..Purpose::of(found, target) };
        let warm = self.take_idle(&purpose).filter(|_| !fresh);
        let fresh = warm.is_none();
        let driver = backends::find(target.kind).map_or(driver.clone(), |it| it.driver_for(driver, target));
        let mut worker = match warm.map_or_else(|| launcher.start(&driver), Ok) {
            Ok(worker) => worker,
            Err(error) => return not_run(Status::Unavailable, format!("cannot start a worker: {error}")),
        };
        let (target, device) = (target.clone(), device.clone());
        let order = Order::Job(Box::new(JobOrder { target, driver, device, job: Cow::Borrowed(job), view }));
        let work = worker.ask(&order, Route::new(job.language), job.timeout_seconds).await;
        if !worker.is_spent {
            let mut idle = self.idle();
            idle.insert(0, (purpose, worker));
            idle.truncate(MOST_IDLE_WORKERS);
        }
        Ok((work, fresh))
    }

    pub fn idle_workers(&self) -> usize {
        self.idle().len()
    }

    pub fn end_idlest_worker(&self) {
        self.idle().pop();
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
        self.try_run(target, job, fresh, drop)
            .await
            .unwrap_or_else(|message| Outcome::unavailable(job.language, message).into())
    }
}
