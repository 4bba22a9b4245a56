//! The page's hold on the coordinator: starting a run, stopping it, and what came of it.

use super::worker_script;
use crate::messages::{Order, RunnerAddress, Source, Surroundings, Work};
use crate::web_worker::WebWorker;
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

#[derive(Clone, Copy)]
pub struct Runs {
    pub state: RwSignal<RunState>,
    pub surroundings: RwSignal<Option<Surroundings>>,
    address: StoredValue<Option<RunnerAddress>>,
    coordinator: StoredValue<Rc<WebWorker>, LocalStorage>,
    /// Goes up with each start and stop, so that a run can tell that it is no longer wanted.
    turn: StoredValue<u64>,
}

impl Runs {
    pub fn new(address: Option<RunnerAddress>) -> Self {
        let runs = Self {
            state: RwSignal::new(RunState::Idle),
            surroundings: RwSignal::new(None),
            address: StoredValue::new(None),
            coordinator: StoredValue::new_local(Rc::new(WebWorker::new(worker_script()))),
            turn: StoredValue::new(0),
        };
        runs.connect(address);
        runs
    }

    /// The coordinator takes orders in turn, so a run that starts meanwhile waits for this.
    pub fn connect(self, address: Option<RunnerAddress>) {
        self.address.set_value(address.clone());
        spawn_local(async move {
            self.surroundings.set(Some(match self.ask(Order::Survey(address)).await {
                Work::Surroundings(surroundings) => surroundings,
                failure => Surroundings { targets: Vec::new(), runner: Err(cause(failure)) },
            }));
        });
    }

    pub fn stop(self) {
        *self.turn.write_value() += 1;
        self.coordinator.read_value().interrupt(&Order::Stop);
        self.state.set(RunState::Stopped);
    }

    async fn ask(self, order: Order<'_>) -> Work {
        self.coordinator.get_value().ask(&order, None).await
    }

    pub fn start(self, source: Source, chosen: Option<Vec<TargetSpec>>) {
        self.stop();
        self.state.set(RunState::Running);
        let turn = self.turn.get_value();
        spawn_local(async move {
            // A stop reaches only the run under way, so this one queues up when the coordinator is free.
            self.coordinator.get_value().wait_until_idle().await;
            if self.turn.get_value() != turn {
                return;
            }
            let result = match self.ask(Order::Examine { source: source.clone(), chosen }).await {
                Work::Stopped => return,
                Work::Examined { result, surroundings } => {
                    self.surroundings.set(Some(surroundings));
                    result
                }
                failure => {
                    self.connect(self.address.get_value());
                    Err(Diagnostic::error(format!("kerf itself failed: {}", cause(failure))))
                }
            };
            if self.turn.get_value() == turn {
                self.state.set(RunState::Finished { source, result });
            }
        });
    }

    /// The future must not be dropped, since that would end the coordinator and its results.
    pub async fn rows(self, query: RowQuery) -> Vec<Row> {
        if let Work::Rows(rows) = self.ask(Order::Rows(query)).await { rows } else { Vec::new() }
    }
}

fn cause(failure: Work) -> String {
    if let Work::Outcome(outcome) = failure { outcome.message.unwrap_or_default() } else { String::new() }
}
