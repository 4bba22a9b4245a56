//! The coordinator's side of a reduction. The reducer has a worker of its own, since `ref` keeps it from
//! hearing a stop. Its jobs come back here, where the targets are warm and are let go of safely.

use super::notices::Notices;
use super::post;
use crate::messages::{Aside, Order, Post, ReductionEnd, Work};
use crate::web_worker::WebWorker;
use futures::channel::mpsc;
use futures::future::{Either, select};
use futures::{StreamExt, TryStreamExt};
use kerf_model::{Job, Stage, Status, TargetKind, TargetSpec};
use kerf_verdict::Bench;
use std::cell::Cell;
use std::pin::pin;

const ENDLESS: &str =
    "`webgpu` ran out of time, and cannot stop a kernel, so each candidate would stay on the GPU for good";

pub async fn serve(reducer: &WebWorker, order: &Order<'_>, bench: &impl Bench, notices: &Notices) -> Work {
    let (queue, jobs) = mpsc::unbounded();
    let has_begun = Cell::new(false);
    let reduction = reducer.ask_and_listen(order, |aside| match aside {
        Aside::Job { id, target, job, fresh } => drop(queue.unbounded_send((id, target, job, fresh))),
        Aside::Notice(notice) => notices.set("reducer", Some(format!("{notice}."))),
        progress => {
            has_begun.set(true);
            post(&Post::Aside(progress));
        }
    });
    let run = async |(id, target, job, fresh): (u64, TargetSpec, Box<Job>, bool)| {
        let answer = bench.run(&target, &job, fresh).await;
        let hangs = (answer.outcome.status, answer.outcome.stage) == (Status::Timeout, Some(Stage::Run));
        if hangs && target.kind == TargetKind::Webgpu && !has_begun.get() {
            return Err(());
        }
        reducer.interrupt(&Order::TakeAnswer(id, Box::new(answer)));
        Ok(())
    };
    match select(pin!(reduction), pin!(jobs.map(Ok).try_for_each_concurrent(None, &run))).await {
        Either::Left((work, _)) => work,
        Either::Right(_) => Work::Reduced(ReductionEnd::Refused { why: ENDLESS.into(), a_run_tells_more: false }),
    }
}
