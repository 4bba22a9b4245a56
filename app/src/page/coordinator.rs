//! The page's hold on a coordinator, whose long work can be stopped or replaced.

use super::browser::worker_script;
use crate::messages::{Aside, Order, Work};
use crate::web_worker::WebWorker;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Coordinator {
    worker: StoredValue<Rc<WebWorker>, LocalStorage>,
    /// Goes up with each stop, so that work can tell that it is no longer wanted.
    turn: StoredValue<u64>,
}

impl Coordinator {
    pub fn new() -> Self {
        Self { worker: StoredValue::new_local(Rc::new(WebWorker::new(worker_script()))), turn: StoredValue::new(0) }
    }

    /// The future must not be dropped, since that would end the coordinator and its results.
    pub async fn ask(self, order: Order<'_>) -> Work {
        self.worker.get_value().ask(&order, None).await
    }

    pub fn stop(self) {
        *self.turn.write_value() += 1;
        self.worker.read_value().interrupt(&Order::Stop);
    }

    /// After a stop, nothing more is heard of the order, and `finish` is told that its work is not wanted.
    pub fn begin(
        self,
        order: Order<'static>,
        hear: impl Fn(Aside) + 'static,
        finish: impl FnOnce(Work, bool) + 'static,
    ) {
        let turn = self.turn.get_value();
        let is_wanted = move || self.turn.get_value() == turn;
        spawn_local(async move {
            // A stop reaches only the work under way, so this one queues up when the coordinator is free.
            let worker = self.worker.get_value();
            worker.wait_until_idle().await;
            if is_wanted() {
                let hear_if_wanted = |aside| {
                    if is_wanted() {
                        hear(aside);
                    }
                };
                let work = worker.ask_and_listen(&order, hear_if_wanted).await;
                finish(work, is_wanted());
            }
        });
    }
}

pub fn own_fault(failure: Work) -> String {
    format!("kerf itself failed: {}", failure.cause())
}
