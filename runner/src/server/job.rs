//! One run or listing: it is vetted, waits for its device, and goes to a worker of its client.

use super::queue::ClientId;
use super::shutdown::{Phase, STOPPING};
use super::turns::Turn;
use super::{Policy, Server};
use crate::backends::{Class, View};
use crate::catalog::Found;
use crate::flags;
use crate::pool::Pool;
use crate::remote;
use kerf_model::{Job, Language, TargetKind, TargetSpec};
use kerf_protocol::{Reply, Request};
use std::sync::Arc;
use std::time::Instant;

pub struct Client<'a> {
    pub id: ClientId,
    pub server: &'a Server,
    pub pool: Arc<Pool>,
}

pub enum Declined {
    Faulty(String),
    /// With a word for the metrics.
    Busy(&'static str, &'static str),
}

const STOPPED: Declined = Declined::Busy("stopping", STOPPING);

/// `tell` gets the news of the queue.
pub async fn answer(client: &Client<'_>, id: u64, request: Request, tell: impl Fn(Reply)) -> Result<Reply, Declined> {
    let Client { server, pool, .. } = client;
    let (target, job, view, fresh) = match request {
        Request::Run { target, job, fresh, .. } => (target, job, None, fresh),
        Request::List { target, job, level, whole, .. } => {
            (target, job, Some(View { level, is_listing: !whole }), false)
        }
        Request::Find { target, .. } => {
            let found = tokio::select! {
                found = pool.find(&target) => found,
                () = server.shutdown.reaches(Phase::Draining) => return Err(STOPPED),
            };
            return found.map(|targets| Reply::Found { id, targets }).map_err(Declined::Faulty);
        }
        Request::Cancel { .. } | Request::Ping { .. } => unreachable!("it has no job"),
    };
    let job = server.policy.vetted(&target, *job).map_err(Declined::Faulty)?;
    if server.shutdown.has_begun() {
        return Err(STOPPED);
    }
    let arrival = Instant::now();
    let device = local_device(server, &target, job.language).await;
    let _turn = match &device {
        Some(device) => Some(wait_for(client, device, id, &tell).await?),
        None => None,
    };
    let device = device.as_deref().unwrap_or(if target.runner.is_some() { "forwarded" } else { "none" });
    let (start, _running) = (Instant::now(), server.metrics.running(device));
    let work = async {
        let waits =
            |place: Option<u32>| tell(place.map_or(Reply::Started { id }, |position| Reply::Queued { id, position }));
        Ok(match view {
            None => Reply::Done { id, answer: Box::new(pool.try_run(&target, &job, fresh, waits).await?) },
            Some(view) => Reply::Listed { id, listing: pool.assembly(&target, &job, view).await? },
        })
    };
    let reply = tokio::select! {
        reply = work => reply.map_err(Declined::Faulty)?,
        () = server.shutdown.reaches(Phase::Closing) => return Err(STOPPED),
    };
    server.warm.trim_after_use(pool, server.limits.idle_workers);
    let status = match &reply {
        Reply::Done { answer, .. } => answer.outcome.status.name(),
        Reply::Listed { listing: Err(outcome), .. } => outcome.status.name(),
        _ => "listed",
    };
    let (waited, took) = (start - arrival, start.elapsed());
    server.metrics.job_ended(device, status, waited, took);
    tracing::info!(device, status, waited_ms = waited.as_millis() as u64, took_ms = took.as_millis() as u64, "job");
    Ok(reply)
}

/// The name of the queue, which every name and toolchain of one device lead to. It is fit for a metric's label.
async fn local_device(server: &Server, target: &TargetSpec, language: Language) -> Option<String> {
    if target.runner.is_some() {
        return None;
    }
    let (Found { device, .. }, _) = server.catalog.place(target, language).await.ok()?;
    let name = match target.kind {
        TargetKind::Ref => "ref".into(),
        kind if device.class == Class::Compiler => format!("{}:compiler", kind.name()),
        kind => format!("{}:{}:{}", kind.name(), device.driver, device.ordinal),
    };
    Some(name.to_lowercase().replace(|c: char| c != ':' && !c.is_ascii_alphanumeric(), "-"))
}

async fn wait_for<'a>(client: &Client<'a>, device: &str, id: u64, tell: impl Fn(Reply)) -> Result<Turn<'a>, Declined> {
    let server = client.server;
    let (mut turn, _waiting) = (server.turns.join(client.id, device), server.metrics.waiting(device));
    let mut has_waited = false;
    let coming = turn.comes(|position| {
        has_waited = true;
        tell(Reply::Queued { id, position });
    });
    tokio::select! {
        biased;
        () = server.shutdown.reaches(Phase::Draining) => return Err(STOPPED),
        has_come = coming => has_come.then_some(()).ok_or(Declined::Busy("queue", "the device's queue is full"))?,
    }
    if has_waited {
        tell(Reply::Started { id });
    }
    Ok(turn)
}

impl Policy {
    /// What the runner says of itself, if its workers are not confined.
    pub fn native_refusal(&self) -> Option<String> {
        let only = if self.is_room { "WGSL with bounds checks" } else { "WGSL" };
        self.unconfined
            .as_ref()
            .map(|why| format!("this runner takes only {only}, since it cannot confine its workers: {why}"))
    }

    fn vetted(&self, target: &TargetSpec, job: Job) -> Result<Job, String> {
        job.check()?;
        target.options.flags.iter().try_for_each(|flag| flags::check(flag))?;
        if let Some(runner) = &target.runner {
            self.runners.as_ref().ok_or_else(|| remote::no_gateway(runner))?.named(runner)?;
        }
        // On a CPU, a driver runs SPIR-V as native code without bounds checks, and `unchecked` WGSL too.
        let is_native = job.language.is_native()
            || job.language == Language::VulkanSpirv
            || (self.is_room && target.options.unchecked);
        // A forwarded job is for the runner at the other end to judge.
        if let Some(refusal) = self.native_refusal().filter(|_| is_native && target.runner.is_none()) {
            return Err(refusal);
        }
        Ok(Job { timeout_seconds: job.timeout_seconds.min(self.most_timeout_seconds), ..job })
    }
}
