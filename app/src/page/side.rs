//! The column beside the source, and its tabs.

use super::explorer::Panes;
use super::gallery::{Gallery, StoryBar};
use super::hunting::HuntView;
use super::picker::Picker;
use super::reduction::ReductionView;
use super::results::{Results, TraceBar, tone};
use super::workspace::{Tab, Workspace};
use leptos::prelude::*;
use wasm_bindgen::JsCast;

const TABS: [(Tab, &str); 4] =
    [(Tab::Results, "Results"), (Tab::Code, "Code"), (Tab::Hunt, "Hunt"), (Tab::Gallery, "Gallery")];

#[component]
pub fn Side(workspace: Workspace) -> impl IntoView {
    let Workspace { tab, runs, choice, reducer, explorer, tracer, .. } = workspace;
    let on_key = move |event: web_sys::KeyboardEvent| {
        let place = TABS.iter().position(|(it, _)| *it == tab.get()).unwrap_or(0);
        let (next, name) = match event.key().as_str() {
            "ArrowRight" => TABS[(place + 1) % TABS.len()],
            "ArrowLeft" => TABS[(place + TABS.len() - 1) % TABS.len()],
            _ => return,
        };
        tab.set(next);
        let _ = document().get_element_by_id(name).map(|button| button.unchecked_ref::<web_sys::HtmlElement>().focus());
    };
    let badge = move || {
        let verdict = runs.state.read().report()?.1.verdict;
        Some(view! { <span class=format!("badge {}", tone(verdict))>{verdict.name()}</span> })
    };
    let button = move |(own, name): (Tab, &'static str)| {
        view! {
            <button
                role="tab"
                id=name
                aria-selected=move || (tab.get() == own).to_string()
                tabindex=move || if tab.get() == own { "0" } else { "-1" }
                on:click=move |_| tab.set(own)
            >
                {name}
                {(own == Tab::Results).then_some(badge)}
            </button>
        }
    };
    view! {
        <div class="side">
            <StoryBar workspace />
            <div class="toolbar">
                <div role="tablist" aria-label="Beside the kernel" on:keydown=on_key>{TABS.map(button)}</div>
                <Show when=move || tab.get() == Tab::Code>
                    <button disabled=move || explorer.is_full() on:click=move |_| explorer.add()>"Add a pane"</button>
                </Show>
            </div>
            <div class="results" role="tabpanel" aria-labelledby="Results" hidden=move || tab.get() != Tab::Results>
                <Picker choice surroundings=runs.surroundings />
                <ReductionView reducer />
                <Results workspace />
            </div>
            {move || match tab.get() {
                Tab::Results => ().into_any(),
                Tab::Code => view! { <Panes explorer /> }.into_any(),
                Tab::Gallery => view! { <Gallery workspace /> }.into_any(),
                Tab::Hunt => view! { <HuntView workspace /> }.into_any(),
            }}
            <TraceBar tracer />
        </div>
    }
}
