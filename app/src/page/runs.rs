//! The page's hold on the coordinator: starting a run, stopping it, and what came of it.

use super::worker_script;
use crate::messages::{Order, RunnerAddress, Source, Surroundings, Work};
use crate::web_worker::WebWorker;
use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use kerf_model::{Diagnostic, TargetSpec};
use kerf_verdict::{Report, Row, RowQuery};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum RunState {
    Idle,
    Running,
    Stopped,
    /// `source` is what was run.
    Finished {
        source: Source,
        result: Result<Box<Report>, Diagnostic>,
    },
}

/// The coordinator, once it has found out what there is to run on.
type Ready = Shared<LocalBoxFuture<'static, Rc<WebWorker>>>;

#[derive(Clone, Copy)]
pub struct Runs {
    pub state: RwSignal<RunState>,
    pub surroundings: RwSignal<Option<Surroundings>>,
    address: StoredValue<Option<RunnerAddress>>,
    coordinator: StoredValue<Option<Ready>, LocalStorage>,
    current: StoredValue<Option<AbortHandle>>,
}

impl Runs {
    pub fn new(address: Option<RunnerAddress>) -> Self {
        let runs = Self {
            state: RwSignal::new(RunState::Idle),
            surroundings: RwSignal::new(None),
            address: StoredValue::new(address),
            coordinator: StoredValue::new_local(None),
            current: StoredValue::new(None),
        };
        runs.restart(RunState::Idle);
        runs
    }

    pub fn restart_with(self, address: Option<RunnerAddress>) {
        self.address.set_value(address);
        self.restart(RunState::Idle);
    }

    pub fn stop(self) {
        self.restart(RunState::Stopped);
    }

    fn restart(self, state: RunState) {
        self.current.with_value(|current| current.iter().for_each(AbortHandle::abort));
        let survey = async move {
            let worker = WebWorker::new(worker_script());
            self.surroundings.set(Some(match worker.ask(&Order::Survey(self.address.get_value()), None).await {
                Work::Surroundings(surroundings) => surroundings,
                failure => Surroundings { targets: Vec::new(), runner: Err(cause(failure)) },
            }));
            Rc::new(worker)
        };
        let ready = survey.boxed_local().shared();
        spawn_local(ready.clone().map(drop));
        self.coordinator.set_value(Some(ready));
        self.state.set(state);
    }

    async fn ask(self, order: Order<'_>) -> Work {
        self.coordinator.get_value().expect("`new` starts one").await.ask(&order, None).await
    }

    pub fn start(self, source: Source, chosen: Option<Vec<TargetSpec>>) {
        if *self.state.read_untracked() == RunState::Running {
            self.stop();
        }
        self.state.set(RunState::Running);
        let (run, handle) = abortable(async move {
            match self.ask(Order::Examine { source: source.clone(), chosen }).await {
                Work::Examined { result, surroundings } => {
                    self.surroundings.set(Some(surroundings));
                    self.state.set(RunState::Finished { source, result });
                }
                failure => {
                    let error = Diagnostic::error(format!("kerf itself failed: {}", cause(failure)));
                    self.restart(RunState::Finished { source, result: Err(error) });
                }
            }
        });
        self.current.set_value(Some(handle));
        spawn_local(run.map(drop));
    }

    /// The future must not be dropped, since that would end the coordinator and its results.
    pub async fn rows(self, query: RowQuery) -> Vec<Row> {
        if let Work::Rows(rows) = self.ask(Order::Rows(query)).await { rows } else { Vec::new() }
    }
}

fn cause(failure: Work) -> String {
    if let Work::Outcome(outcome) = failure { outcome.message.unwrap_or_default() } else { String::new() }
}
