//! The target picker, and word of what is missing.

use super::editor::Editor;
use crate::choice::is_naga;
use crate::messages::{Surroundings, Wishes};
use kerf_model::{Language, TargetInfo, TargetKind, TargetSpec};
use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Choice {
    /// `None` until the user picks, and again when the case names other targets.
    pub chosen: RwSignal<Option<Vec<TargetSpec>>>,
    of_case: Memo<Option<Wishes>>,
    /// Targets that the user has typed in.
    added: RwSignal<Vec<TargetSpec>>,
}

impl Choice {
    pub fn new(editor: Editor, wishes: RwSignal<Option<Wishes>>) -> Self {
        let choice =
            Self { chosen: RwSignal::new(None), of_case: Memo::new(move |_| wishes.get()), added: RwSignal::default() };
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
        let Wishes { language, targets: of_case } = choice.of_case.get().unwrap_or_default();
        // Other toolchains and architectures can be typed in.
        let is_usual = |known: &&TargetInfo| {
            known.id.options.toolchain.is_none()
                && (known.available || matches!(known.id.kind, TargetKind::Webgpu | TargetKind::Every))
        };
        let reads = |id: &TargetSpec| id.kind.reads(language) && (language == Language::Wgsl || !is_naga(id));
        let listed = here.targets.iter().filter(is_usual).filter(|known| reads(&known.id));
        let mut offered: Vec<TargetSpec> = listed.map(|known| known.id.clone()).collect();
        for named in of_case.into_iter().chain(choice.added.get()) {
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
            {move || surroundings.get().filter(|here| here.runner.is_ok()).map(|here| view! { <Adder choice here /> })}
        </fieldset>
        <ul class="notices">{notices}</ul>
    }
}

#[component]
fn Adder(choice: Choice, here: Surroundings) -> impl IntoView {
    let available = here.targets.iter().filter(|known| known.available);
    let suggestions = available
        .map(|known| view! { <option value=known.id.to_string() label=known.detail.clone() /> })
        .collect_view();
    let add = move |input: web_sys::HtmlInputElement| match TargetSpec::parse_list(&input.value()) {
        Ok(typed) => {
            let mut targets = untrack(|| choice.current(&here));
            targets.retain(|target| !typed.contains(target));
            choice.chosen.set(Some([targets, typed.clone()].concat()));
            choice.added.write().extend(typed);
            input.set_value("");
        }
        Err(error) => {
            input.set_custom_validity(&error.to_string());
            input.report_validity();
        }
    };
    view! {
        <input
            class="adder"
            aria-label="Add a target"
            placeholder="+ hip:gfx1100,O0"
            list="listed-targets"
            on:input:target=|event| event.target().set_custom_validity("")
            on:change:target=move |event| add(event.target())
        />
        <datalist id="listed-targets">{suggestions}</datalist>
    }
}

fn notice(state: &'static str, text: String) -> impl IntoView {
    view! { <li class=state>{super::words::with_code(&text)}</li> }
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
