//! A hunt as the page follows it: starting, stopping, going on and muting.

mod panel;

pub use panel::HuntView;

use super::coordinator::{Coordinator, own_fault};
use super::runs::Runs;
use super::storage;
use crate::messages::{Aside, Order, Work};
use kerf_hunt::State;
use kerf_model::{Language, TargetKind, TargetSpec};
use leptos::prelude::*;

const UNSAVED: &str = "this browser cannot save the hunt, so download what you want to keep";

#[derive(Clone, Copy)]
pub struct Hunter {
    pub state: RwSignal<Option<State>>,
    pub is_working: RwSignal<bool>,
    pub target: RwSignal<TargetSpec>,
    /// Why it has ended, or what it is waiting for.
    pub notice: RwSignal<Option<String>>,
    coordinator: Coordinator,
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
            coordinator: Coordinator::new(),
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
        let hear = move |aside| match aside {
            Aside::Hunt(state) => self.keep(*state),
            Aside::Notice(notice) => self.notice.set(Some(notice)),
            _ => {}
        };
        let order = Order::Hunt(Box::new(state), self.runs.address.get_untracked());
        self.coordinator.begin(order, hear, move |work, is_wanted| {
            if is_wanted {
                self.stop();
                self.notice.set(Some(if let Work::HuntEnded(why) = work { why } else { own_fault(work) }));
            }
        });
    }

    pub fn stop(self) {
        self.coordinator.stop();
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
