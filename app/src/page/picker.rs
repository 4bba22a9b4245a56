//! The target picker, and word of what is missing.

use super::editor::Editor;
use crate::messages::Surroundings;
use kerf_model::{TargetKind, TargetSpec};
use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Choice {
    /// `None` until the user picks, and again when the case names other targets.
    pub chosen: RwSignal<Option<Vec<TargetSpec>>>,
    of_case: Memo<Option<Vec<TargetSpec>>>,
}

impl Choice {
    pub fn new(editor: Editor, case_targets: RwSignal<Option<Vec<TargetSpec>>>) -> Self {
        let choice = Self { chosen: RwSignal::new(None), of_case: Memo::new(move |_| case_targets.get()) };
        Effect::new(move || {
            editor.loaded.track();
            choice.of_case.track();
            choice.chosen.set(None);
        });
        choice
    }

    fn current(self, surroundings: &Surroundings) -> Vec<TargetSpec> {
        self.chosen.get().unwrap_or_else(|| surroundings.selection(&self.of_case.get().unwrap_or_default()).targets)
    }
}

#[component]
pub fn Picker(choice: Choice, surroundings: RwSignal<Option<Surroundings>>) -> impl IntoView {
    let surroundings = Memo::new(move |_| surroundings.get());
    let chips = move || {
        let Some(here) = surroundings.get() else {
            return view! { <span class="quiet">"Looking for targets…"</span> }.into_any();
        };
        let listed = here.targets.iter().filter(|known| known.available || known.id.kind == TargetKind::Webgpu);
        let mut offered: Vec<TargetSpec> = listed.map(|known| known.id.clone()).collect();
        for named in choice.of_case.get().unwrap_or_default() {
            if !offered.contains(&named) {
                offered.push(named);
            }
        }
        let here = StoredValue::new(here);
        offered.into_iter().map(|target| view! { <Chip choice here target /> }).collect_view().into_any()
    };
    let notices = move || {
        let here = surroundings.get()?;
        let webgpu = here
            .obstacle(&TargetSpec::new(TargetKind::Webgpu, None))
            .map(|why| notice("off", format!("No WebGPU: {why}.")));
        let runner = match &here.runner {
            Ok(name) => notice("on", format!("Connected to a runner, {name}.")),
            Err(why) => notice("off", format!("No runner: {why}")),
        };
        Some((runner, webgpu))
    };
    view! {
        <fieldset class="picker" disabled=move || choice.of_case.read().is_none()>
            <legend>"Targets"</legend>
            {chips}
        </fieldset>
        <ul class="notices">{notices}</ul>
    }
}

fn notice(state: &'static str, text: String) -> impl IntoView {
    view! { <li class=state>{super::results::with_code(&text)}</li> }
}

#[component]
fn Chip(choice: Choice, here: StoredValue<Surroundings>, target: TargetSpec) -> impl IntoView {
    let obstacle = here.read_value().obstacle(&target).map(str::to_owned);
    let detail = here.read_value().targets.iter().find(|known| known.id == target).map(|known| known.detail.clone());
    let name = target.to_string();
    let target = StoredValue::new(target);
    let is_chosen = move || choice.current(&here.read_value()).contains(&target.read_value());
    let toggle = move |_| {
        let (mut targets, target) = (untrack(|| choice.current(&here.read_value())), target.get_value());
        match targets.iter().position(|chosen| *chosen == target) {
            Some(index) => drop(targets.remove(index)),
            None if target.kind == TargetKind::Ref => targets.insert(0, target),
            None => targets.push(target),
        }
        choice.chosen.set(Some(targets));
    };
    view! {
        <label class="chip" class:missing=obstacle.is_some() title=obstacle.clone().or(detail)>
            <input type="checkbox" prop:checked=is_chosen on:change=toggle />
            {name}
        </label>
    }
}
