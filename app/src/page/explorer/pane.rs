//! One pane: its controls, its text or graph, and what its compiler said.

use super::graph::Graph;
use super::subject::{self, Subject};
use super::{Explorer, Pane};
use crate::page::words::{counted, with_code};
use kerf_model::Listing;
use leptos::prelude::*;
use std::sync::Arc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type ListingView;

    #[wasm_bindgen(js_namespace = kerf, js_name = createListing)]
    fn create_listing(parent: &web_sys::Element, label: &str) -> ListingView;
    #[wasm_bindgen(method)]
    fn show(this: &ListingView, text: &str, origins: &[u32]);
    #[wasm_bindgen(method)]
    fn destroy(this: &ListingView);
}

/// A view that is not destroyed would keep its colours in the source.
struct Mounted(ListingView);

impl Drop for Mounted {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

impl Explorer {
    /// Such as `2: AMDGPU`.
    fn title(self, slot: usize) -> String {
        let place = self.open.read().iter().position(|&open| open == slot).unwrap_or(0);
        format!("{}: {}", place + 1, self.slots[slot].subject.read().title())
    }
}

#[component]
pub fn PaneView(explorer: Explorer, slot_index: usize) -> impl IntoView {
    let (slot, pane) = (slot_index, explorer.slots[slot_index]);
    let is_graph = Memo::new(move |_| *pane.subject.read() == Subject::Graph);
    let is_compared = Memo::new(move |_| !is_graph.get() && pane.against.get().is_some());
    let shown = Signal::derive(move || if is_compared.get() { pane.diff.get() } else { pane.listing.get() });
    let needs_click = move || pane.subject.read().target().is_some() && !explorer.may_compile.get();
    view! {
        <section
            class="pane"
            class:outdated=move || pane.trouble.read().is_some()
            aria-label=move || format!("Pane {}", explorer.title(slot))
            data-subject=move || pane.subject.read().name()
        >
            <Controls explorer slot_index />
            <Show when=needs_click>
                <div class="waiting">
                    <p>"This pane hands the kernel to a compiler on the runner."</p>
                    <button on:click=move |_| explorer.may_compile.set(true)>"Compile"</button>
                </div>
            </Show>
            <Text shown is_hidden=Signal::derive(move || is_graph.get() || needs_click()) />
            <Show when=move || is_graph.get()>
                <Graph pane pointed=explorer.pointed />
            </Show>
            {move || pane.trouble.get().map(|why| view! { <p class="trouble" tabindex="0">{with_code(&why)}</p> })}
            <p class="status" title=move || command(pane)>{move || status(pane, is_compared.get())}</p>
        </section>
    }
}

/// It is there behind a graph too, so that the source keeps its colours.
#[component]
fn Text(shown: Signal<Option<Arc<Listing>>>, is_hidden: Signal<bool>) -> impl IntoView {
    let (parent, view) = (NodeRef::<leptos::html::Div>::new(), StoredValue::new_local(None));
    Effect::new(move || {
        let Some(parent) = parent.get() else { return };
        let listing = shown.get().unwrap_or_default();
        let mut view = view.write_value();
        let Mounted(view) = view.get_or_insert_with(|| Mounted(create_listing(&parent, "Generated code")));
        view.show(listing.text.trim_end(), &listing.lines);
    });
    view! { <div class="code" node_ref=parent hidden=is_hidden></div> }
}

fn command(pane: Pane) -> Option<String> {
    let compiler = pane.listing.get()?.compiler.clone()?;
    Some(format!("{} {}", compiler.name, compiler.options.join(" ")))
}

fn status(pane: Pane, is_compared: bool) -> String {
    if pane.is_compiling.get() {
        return "Compiling…".into();
    }
    let Some(listing) = pane.listing.get() else { return String::new() };
    let size = match pane.diff.get().filter(|_| is_compared) {
        None => counted(listing.text.lines().count() as u64, "line"),
        Some(diff) => match ['+', '−'].map(|sign| diff.text.lines().filter(|line| line.starts_with(sign)).count()) {
            [0, 0] => "No difference".into(),
            [added, removed] => format!("{added} added, {removed} removed"),
        },
    };
    let resources = listing.resources.iter().map(ToString::to_string);
    let parts: Vec<_> =
        [size].into_iter().chain(resources).chain(listing.compiler.iter().map(|it| it.name.clone())).collect();
    parts.join(" · ")
}

#[component]
fn Controls(explorer: Explorer, slot_index: usize) -> impl IntoView {
    let (slot, pane) = (slot_index, explorer.slots[slot_index]);
    let choose = move |subject: Subject| {
        if subject.target().is_some() {
            explorer.may_compile.set(true);
        }
        pane.turn_to(subject);
    };
    let options = move |from_runner: bool| {
        let listed = subject::all().into_iter().filter(|(.., subject)| subject.target().is_some() == from_runner);
        let option = |(name, title, _): (&'static str, &'static str, _)| view! { <option value=name prop:selected=move || pane.subject.read().name() == name>{title}</option> };
        listed.map(option).collect_view()
    };
    let retarget = move |input: web_sys::HtmlInputElement| match pane.subject.get().with_target(&input.value()) {
        Ok(subject) => choose(subject),
        Err(why) => {
            input.set_custom_validity(&why);
            input.report_validity();
        }
    };
    let others = move || {
        let option = |&other: &usize| {
            view! { <option value=other prop:selected=pane.against.get() == Some(other)>"Diff with " {explorer.title(other)}</option> }
        };
        explorer.open.read().iter().filter(|&&other| other != slot).map(option).collect_view()
    };
    let compare = move |value: String| {
        pane.diff.set(None);
        pane.against.set(value.parse().ok());
    };
    view! {
        <div class="controls">
            <select aria-label="What it shows" on:change:target=move |event| Subject::named(&event.target().value()).into_iter().for_each(choose)>
                <optgroup label="In the browser">{options(false)}</optgroup>
                <optgroup label="From a runner">{options(true)}</optgroup>
            </select>
            <Show when=move || pane.subject.read().target().is_some()>
                <input
                    aria-label="Compiler and options"
                    title="A target with its options, such as hip:gfx1100,O0"
                    spellcheck="false"
                    prop:value=move || pane.subject.read().target().map(ToString::to_string).unwrap_or_default()
                    on:input:target=|event| event.target().set_custom_validity("")
                    on:change:target=move |event| retarget(event.target())
                />
            </Show>
            <Show when=move || { explorer.open.read().len() > 1 && *pane.subject.read() != Subject::Graph }>
                <select aria-label="Diff" on:change:target=move |event| compare(event.target().value())>
                    <option value="" prop:selected=move || pane.against.get().is_none()>"No diff"</option>
                    {others}
                </select>
            </Show>
            <button class="close" aria-label="Close the pane" on:click=move |_| explorer.close(slot)>"×"</button>
        </div>
    }
}
