//! Starting a run or a reduction, stopping it, and what came of it.

use super::coordinator::{Coordinator, own_fault};
use super::words::with_code;
use crate::messages::{Aside, Order, ReductionEnd, ReductionOrder, RunnerAddress, Source, Surroundings, Work};
use kerf_link::Reported;
use kerf_model::{Diagnostic, TargetSpec};
use kerf_reduce::Progress;
use kerf_verdict::Report;
use leptos::prelude::*;
use leptos::task::spawn_local;

#[derive(Clone, PartialEq)]
pub enum RunState {
    Idle,
    Running,
    /// The coordinator is busy with a reduction, which has its own view.
    Reducing,
    Stopped,
    /// `source` is what was run.
    Finished {
        source: Source,
        result: Result<Box<Report>, Diagnostic>,
    },
    /// What the sender of a link saw.
    Reported {
        source: Source,
        reported: Box<Reported>,
    },
}

impl RunState {
    /// With the text that it is about.
    pub fn report(&self) -> Option<(&Source, &Report)> {
        match self {
            Self::Finished { source, result: Ok(report) } => Some((source, report)),
            Self::Reported { source, reported } => Some((source, &reported.report)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Runs {
    pub state: RwSignal<RunState>,
    /// What the work under way is waiting for.
    pub waiting: RwSignal<Vec<String>>,
    pub surroundings: RwSignal<Option<Surroundings>>,
    pub address: RwSignal<Option<RunnerAddress>>,
    coordinator: Coordinator,
}

impl Runs {
    pub fn new(address: Option<RunnerAddress>) -> Self {
        let runs = Self {
            state: RwSignal::new(RunState::Idle),
            waiting: RwSignal::default(),
            surroundings: RwSignal::new(None),
            address: RwSignal::new(None),
            coordinator: Coordinator::new(),
        };
        runs.connect(address);
        runs
    }

    /// The coordinator takes orders in turn, so a run that starts meanwhile waits for this.
    pub fn connect(self, address: Option<RunnerAddress>) {
        self.address.set(address.clone());
        spawn_local(async move {
            self.surroundings.set(Some(match self.ask(Order::Survey(address)).await {
                Work::Surroundings(surroundings) => surroundings,
                failure => Surroundings { targets: Vec::new(), runner: Err(failure.cause()) },
            }));
        });
    }

    pub fn stop(self) {
        self.coordinator.stop();
        self.waiting.set(Vec::new());
        self.state.set(RunState::Stopped);
    }

    /// As [`Coordinator::ask`].
    pub async fn ask(self, order: Order<'_>) -> Work {
        self.coordinator.ask(order).await
    }

    /// Stops what is under way, and gives the coordinator an order. Once that is no longer wanted, nothing
    /// more is heard of it.
    fn replace_work(
        self,
        state: RunState,
        order: Order<'static>,
        hear: impl Fn(Aside) + 'static,
        finish: impl FnOnce(Work) + 'static,
    ) {
        self.stop();
        self.state.set(state);
        let hear = move |aside| match aside {
            Aside::Waiting(all) => self.waiting.set(all),
            aside => hear(aside),
        };
        self.coordinator.begin(order, hear, move |work, is_wanted| {
            match &work {
                Work::Examined { surroundings, .. } => self.surroundings.set(Some(surroundings.clone())),
                Work::Outcome(_) => self.connect(self.address.get_untracked()),
                _ => {}
            }
            if is_wanted {
                finish(work);
            }
        });
    }

    pub fn start(self, source: Source, chosen: Option<Vec<TargetSpec>>) {
        let order = Order::Examine { source: source.clone(), chosen };
        self.replace_work(RunState::Running, order, drop, move |work| {
            let result = match work {
                Work::Examined { result, .. } => result,
                failure => Err(Diagnostic::error(own_fault(failure))),
            };
            self.state.set(RunState::Finished { source, result });
        });
    }

    pub fn reduce(
        self,
        order: ReductionOrder,
        advance: impl Fn(Progress, Option<Source>) + 'static,
        finish: impl FnOnce(ReductionEnd) + 'static,
    ) {
        let hear = move |aside| {
            if let Aside::Progress(progress, gain) = aside {
                advance(progress, gain);
            }
        };
        self.replace_work(RunState::Reducing, Order::Reduce(order), hear, move |work| {
            self.state.set(RunState::Idle);
            finish(match work {
                Work::Reduced(end) => end,
                failure => ReductionEnd::Refused { why: own_fault(failure), a_run_tells_more: false },
            });
        });
    }
}

#[component]
pub fn Waiting(runs: Runs) -> impl IntoView {
    let items = move || runs.waiting.read().iter().map(|text| view! { <li>{with_code(text)}</li> }).collect_view();
    view! { <ul class="notes waiting-for" role="status">{items}</ul> }
}
