//! Spreads candidates over equal devices, and sees a reduction through the loss of a runner.
//!
//! The search knows one device of each set of equal ones, so its result is the same as on that one alone. It never
//! sees a lost answer, which it would take for a candidate that has lost the finding.

use crate::signature::{Signature, differences};
use crate::{Host, Progress, Tools, Wait};
use futures::channel::oneshot;
use kerf_case::Plan;
use kerf_model::{Answer, Job, Language, Outcome, Status, TargetKind, TargetSpec};
use kerf_verdict::{Bench, Selection, Trial, examine};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// How long a lost device is passed over while an equal one works.
const REST_SECONDS: f64 = 2.0;

#[derive(Default)]
struct Device {
    /// Of its first answer. After a loss, a cluster may hand out another kind of node.
    first: Option<(Language, Option<String>)>,
    /// Why a runner's device has given no first answer.
    excuse: Option<String>,
    runs_under_way: usize,
    lost_at: Option<f64>,
}

pub struct Spread<'a, H> {
    host: &'a H,
    wait_seconds: f64,
    /// For the first of each set of equal devices, the others.
    equals: RefCell<HashMap<TargetSpec, Vec<TargetSpec>>>,
    devices: RefCell<HashMap<TargetSpec, Device>>,
    last_notice: RefCell<Option<String>>,
    give_up: Cell<Option<oneshot::Sender<String>>>,
}

impl<'a, H: Host> Spread<'a, H> {
    /// The receiver gets the cause if a device stays lost, and the run that needs it never ends.
    pub fn new(host: &'a H, wait_seconds: f64) -> (Self, oneshot::Receiver<String>) {
        let (give_up, given_up) = oneshot::channel();
        let (equals, devices, last_notice) = Default::default();
        (Self { host, wait_seconds, equals, devices, last_notice, give_up: Cell::new(Some(give_up)) }, given_up)
    }

    /// Leaves one of each set of equal devices in the selection, and tells the size of the largest set.
    ///
    /// They must also do the same with the case, or the one GPU of eight that is broken would go unnoticed.
    pub async fn fold(&self, plan: &Plan, selection: &Selection) -> (Selection, usize) {
        let is_remote = |target: &TargetSpec| target.runner.is_some() && target.kind != TargetKind::Ref;
        let (mut targets, named) = (selection.targets.clone(), selection.named);
        let remote: Vec<TargetSpec> = targets.iter().filter(|target| is_remote(target)).cloned().collect();
        if remote.iter().any(|a| remote.iter().any(|b| a != b && a.kind == b.kind)) {
            let reference = plan.job.language.has_reference().then(TargetSpec::reference);
            let tried = Selection { targets: reference.into_iter().chain(remote).collect(), named };
            let examination = examine(plan, &tried, self).await;
            let signature = Signature::of(plan, &examination);
            let judge = examination.trials.iter().find(|it| it.is_reference() && it.outcome.status == Status::Ran);
            let failure =
                |trial: &Trial| signature.culprits.iter().find(|it| it.target == trial.target).map(|it| &it.failure);
            let do_the_same = |a: &Trial, b: &Trial| {
                let have_same_values = match judge {
                    Some(judge) => differences(plan, judge, a) == differences(plan, judge, b),
                    None => differences(plan, a, b).is_empty(),
                };
                have_same_values && failure(a) == failure(b)
            };
            let mut firsts: Vec<&Trial> = Vec::new();
            for trial in examination.trials.iter().filter(|trial| is_remote(&trial.target)) {
                match firsts.iter().find(|first| are_equal(first, trial) && do_the_same(first, trial)) {
                    Some(first) => {
                        self.equals.borrow_mut().entry(first.target.clone()).or_default().push(trial.target.clone());
                        targets.retain(|target| *target != trial.target);
                    }
                    None => firsts.push(trial),
                }
            }
        }
        (Selection { targets, named }, 1 + self.equals.borrow().values().map(Vec::len).max().unwrap_or(0))
    }

    /// For the result.
    pub fn notes(&self) -> Vec<String> {
        let note = |(first, others): (&TargetSpec, &Vec<TargetSpec>)| {
            let others: Vec<String> = others.iter().map(ToString::to_string).collect();
            format!("{first} shared its candidates with its equals: {}", others.join(", "))
        };
        let mut notes: Vec<String> = self.equals.borrow().iter().map(note).collect();
        for (target, device) in self.devices.borrow().iter() {
            notes.extend(device.excuse.as_ref().map(|why| format!("{target} had no part in it: {why}")));
        }
        notes.sort();
        notes
    }

    /// The least busy first, and those that have just been lost last.
    fn in_order(&self, target: &TargetSpec) -> Vec<TargetSpec> {
        let mut all = [std::slice::from_ref(target), self.equals.borrow().get(target).map_or(&[], |it| it)].concat();
        let devices = self.devices.borrow();
        let is_resting =
            |device: &Device| device.lost_at.is_some_and(|at| self.host.tools().seconds() < at + REST_SECONDS);
        all.sort_by_key(|target| devices.get(target).map(|device| (is_resting(device), device.runs_under_way)));
        all
    }

    /// The error is why the answer is not that device's word on the job.
    async fn try_on(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Result<Answer, String> {
        self.devices.borrow_mut().entry(target.clone()).or_default().runs_under_way += 1;
        let answer = self.host.run(target, job, fresh).await;
        let mut devices = self.devices.borrow_mut();
        let device = devices.entry(target.clone()).or_default();
        device.runs_under_way -= 1;
        let Outcome { status, is_lost, message, device: detail, .. } = &answer.outcome;
        let is_unavailable = *status == Status::Unavailable;
        let loss = match &device.first {
            // One that has never answered is as any target that is missing.
            None => None,
            Some((language, _))
                if *is_lost || is_unavailable && target.runner.is_some() && *language == job.language =>
            {
                Some(message.clone().unwrap_or_default())
            }
            Some((_, first)) => (first.as_ref().zip(detail.as_ref()))
                .filter(|(first, now)| first != now)
                .map(|(first, now)| format!("it has become `{now}`, and was `{first}`")),
        };
        if device.first.is_none() && !is_unavailable {
            device.first = Some((job.language, detail.clone()));
        }
        device.excuse = message.clone().filter(|_| device.first.is_none() && (*is_lost || target.runner.is_some()));
        let was_lost =
            std::mem::replace(&mut device.lost_at, loss.as_ref().map(|_| self.host.tools().seconds())).is_some();
        if was_lost && loss.is_none() {
            self.tell(format!("{target} takes candidates again"));
        }
        loss.map_or(Ok(answer), Err)
    }

    fn tell(&self, notice: String) {
        if self.last_notice.replace(Some(notice.clone())).as_ref() != Some(&notice) {
            self.host.tools().tell(&notice);
        }
    }

    fn is_lost(&self, target: &TargetSpec) -> bool {
        self.devices.borrow().get(target).is_some_and(|device| device.lost_at.is_some())
    }
}

/// The route has the options, the architecture and every tool's version.
fn are_equal(a: &Trial, b: &Trial) -> bool {
    fn facts(Trial { target, outcome, .. }: &Trial) -> impl PartialEq {
        let Outcome { device, status, stage, route, subgroup_sizes, .. } = outcome;
        let options = kerf_model::TargetOptions { toolchain: None, ..target.options.clone() };
        (target.kind, options, device, status, stage, &route.steps, &route.compiler, subgroup_sizes)
    }
    a.outcome.device.is_some() && facts(a) == facts(b)
}

impl<H: Host> Bench for Spread<'_, H> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        let mut wait = Wait::up_to(self.wait_seconds);
        loop {
            let (devices, mut cause) = (self.in_order(target), String::new());
            for device in &devices {
                let was_lost = self.is_lost(device);
                match self.try_on(device, job, fresh).await {
                    Ok(answer) => return answer,
                    Err(why) => cause = format!("{device} is lost ({why})"),
                }
                if let Some(other) = devices.iter().find(|other| !self.is_lost(other)).filter(|_| !was_lost) {
                    self.tell(format!("{cause}; going on with {other}"));
                }
            }
            if let Err(why) = wait.after_loss(&cause, self.host.tools(), |notice| self.tell(notice)).await {
                self.give_up.take().into_iter().for_each(|give_up| drop(give_up.send(why.clone())));
                return std::future::pending().await;
            }
        }
    }
}

impl<H: Host> Host for Spread<'_, H> {
    fn tools(&self) -> &impl Tools {
        self.host.tools()
    }

    fn report(&self, progress: &Progress, gain: Option<&str>) {
        self.host.report(progress, gain);
    }

    async fn test(&self, case: &str) -> bool {
        self.host.test(case).await
    }
}
