//! A hunt as the page follows it: starting, stopping, going on and muting.

mod panel;

pub use panel::HuntView;

use super::browser::worker_script;
use super::runs::Runs;
use super::storage;
use crate::messages::{Aside, Order, Work};
use crate::web_worker::WebWorker;
use kerf_hunt::State;
use kerf_model::{Language, TargetKind, TargetSpec};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

const UNSAVED: &str = "this browser cannot save the hunt, so download what you want to keep";

#[derive(Clone, Copy)]
pub struct Hunter {
    pub state: RwSignal<Option<State>>,
    pub is_working: RwSignal<bool>,
    pub target: RwSignal<TargetSpec>,
    /// Why it has ended, or what it is waiting for.
    pub notice: RwSignal<Option<String>>,
    coordinator: StoredValue<Rc<WebWorker>, LocalStorage>,
    /// Goes up with each start and stop, so that a hunt can tell that it is no longer wanted.
    turn: StoredValue<u64>,
    runs: Runs,
}

impl Hunter {
    pub fn restore(runs: Runs) -> Self {
        let state = storage::saved_hunt();
        let target = state.as_ref().and_then(|state| state.targets.first().cloned());
        Self {
            state: RwSignal::new(state),
            is_working: RwSignal::new(false),
            target: RwSignal::new(target.unwrap_or(TargetSpec::new(TargetKind::Webgpu, None))),
            notice: RwSignal::default(),
            coordinator: StoredValue::new_local(Rc::new(WebWorker::new(worker_script()))),
            turn: StoredValue::new(0),
            runs,
        }
    }

    /// Another tab may have got further, and its findings must not be overwritten.
    fn latest(self) -> Option<State> {
        [storage::saved_hunt(), self.state.get_untracked()].into_iter().flatten().max_by_key(State::kernels)
    }

    pub fn start(self) {
        self.stop();
        let seed = (js_sys::Math::random() * f64::from(u32::MAX)) as u64;
        let mut state = self.latest().unwrap_or_else(|| State::new(seed, Vec::new()));
        // LLVM IR is reduced by a program that only the command line has.
        (state.targets, state.languages) = (vec![self.target.get_untracked()], vec![Language::Wgsl]);
        self.is_working.set(true);
        let (turn, order) = (self.turn.get_value(), Order::Hunt(Box::new(state), self.runs.address.get_untracked()));
        let is_wanted = move || self.turn.get_value() == turn;
        spawn_local(async move {
            let coordinator = self.coordinator.get_value();
            coordinator.wait_until_idle().await;
            if !is_wanted() {
                return;
            }
            let hear = |aside| match aside {
                _ if !is_wanted() => {}
                Aside::Hunt(state) => self.keep(*state),
                Aside::Notice(notice) => self.notice.set(Some(notice)),
                _ => {}
            };
            let why = match coordinator.ask_and_listen(&order, hear).await {
                Work::HuntEnded(why) => why,
                failure => format!("kerf itself failed: {}", failure.cause()),
            };
            if is_wanted() {
                self.stop();
                self.notice.set(Some(why));
            }
        });
    }

    pub fn stop(self) {
        *self.turn.write_value() += 1;
        self.coordinator.read_value().interrupt(&Order::Stop);
        self.is_working.set(false);
        self.notice.set(None);
    }

    /// With what a hunt in another tab has found meanwhile.
    fn keep(self, mut state: State) {
        let mut others = storage::saved_hunt().map(|saved| saved.groups).unwrap_or_default();
        others.retain(|other| state.groups.iter().all(|own| own.name != other.name));
        state.groups.extend(others);
        self.notice.set((!storage::save_hunt(Some(&state))).then(|| UNSAVED.into()));
        self.state.set(Some(state));
    }

    /// The worker has a state of its own, so it starts again with this one.
    pub fn set_muted(self, name: &str, is_muted: bool) {
        let Some(mut state) = self.latest() else { return };
        state.groups.iter_mut().filter(|group| group.name == name).for_each(|group| group.is_muted = is_muted);
        self.keep(state);
        if self.is_working.get_untracked() {
            self.start();
        }
    }

    pub fn forget(self) {
        let has_findings = self.state.read_untracked().as_ref().is_some_and(|state| !state.groups.is_empty());
        if !has_findings || window().confirm_with_message("Forget this hunt and what it has found?") == Ok(true) {
            self.stop();
            storage::save_hunt(None);
            self.state.set(None);
        }
    }
}
