//! Where a hunt's own time goes.

use crate::{Host, Hunt};
use kerf_model::{Answer, Job, TargetKind, TargetSpec};
use kerf_reduce::Tools;
use kerf_reference::Settings;
use kerf_verdict::Bench;
use serde::{Deserialize, Serialize};
use std::pin::pin;

/// In seconds. The rest of a hunt is spent waiting for targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    pub generating: f64,
    /// Reading a kernel, and running it on `ref`.
    pub checking: f64,
    /// With all else: sending jobs, taking answers, grouping and reporting.
    pub comparing: f64,
    /// Making candidates, checking them on `ref`, and comparing.
    pub reducing: f64,
}

impl Times {
    pub fn total(&self) -> f64 {
        self.generating + self.checking + self.comparing + self.reducing
    }
}

pub type Account = fn(&mut Times) -> &mut f64;

impl<H: Host> Hunt<'_, H> {
    /// What `work` books itself is not booked again.
    pub(crate) fn timed<T>(&self, account: Account, work: impl FnOnce() -> T) -> T {
        let unbooked = || self.host.tools().seconds() - self.state().times.total();
        let (before, result) = (unbooked(), work());
        let spent = unbooked() - before;
        *account(&mut self.state.borrow_mut().times) += spent.max(0.0);
        result
    }

    /// Books the time in which `work` computes, and not that in which it waits.
    pub(crate) async fn timed_while_busy<T>(&self, account: Account, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        std::future::poll_fn(|context| self.timed(account, || work.as_mut().poll(context))).await
    }
}

/// A generated kernel is short and ends, so the interpreter needs no worker.
impl<H: Host> Bench for Hunt<'_, H> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        if target.kind != TargetKind::Ref {
            return self.host.run(target, job, fresh).await;
        }
        if job.language.is_interpreted() {
            let run = || kerf_reference::run_with(job, &Settings::for_target(target));
            return self.timed(|times| &mut times.checking, run).into();
        }
        let start = self.host.tools().seconds();
        let answer = self.host.run(target, job, fresh).await;
        self.state.borrow_mut().times.checking += self.host.tools().seconds() - start;
        answer
    }
}
