//! The panes that show the kernel in other languages.

mod graph;
mod listings;
mod pane;
mod subject;

use super::browser::on_pointing;
use super::editor::Editor;
use super::runs::Runs;
use kerf_model::Listing;
use kerf_spirv::FlowGraph;
use kerf_translate::Format;
use leptos::prelude::*;
use std::sync::Arc;
use subject::Subject;
use wasm_bindgen::closure::Closure;

const MOST_PANES: usize = 4;
/// What "Add a pane" shows, if no other pane does.
const USUAL: [&str; MOST_PANES] = ["spirv", "cuda", "flow", "ir"];

#[derive(Clone, Copy)]
struct Pane {
    subject: RwSignal<Subject>,
    /// The slot of the pane that it is compared with.
    against: RwSignal<Option<usize>>,
    /// The last that could be made. It stays while the text is broken, as it mostly is between keystrokes.
    listing: RwSignal<Option<Arc<Listing>>>,
    trouble: RwSignal<Option<String>>,
    is_compiling: RwSignal<bool>,
    diff: RwSignal<Option<Arc<Listing>>>,
    graphs: RwSignal<Vec<FlowGraph>>,
}

#[derive(Clone, Copy)]
pub struct Explorer {
    /// The slots in use, from left to right.
    pub open: RwSignal<Vec<usize>>,
    /// Whether a runner's compilers may have the text. It may be a stranger's, so that takes a click.
    pub may_compile: RwSignal<bool>,
    /// The source lines that the user points at.
    pointed: RwSignal<Vec<u32>>,
    slots: [Pane; MOST_PANES],
    runs: Runs,
}

impl Pane {
    fn new() -> Self {
        Self {
            subject: RwSignal::new(Subject::Text(Format::Spvasm)),
            against: RwSignal::default(),
            listing: RwSignal::default(),
            trouble: RwSignal::default(),
            is_compiling: RwSignal::default(),
            diff: RwSignal::default(),
            graphs: RwSignal::default(),
        }
    }

    fn turn_to(self, subject: Subject) {
        self.subject.set(subject);
        self.listing.set(None);
        self.trouble.set(None);
        self.diff.set(None);
        self.graphs.set(Vec::new());
    }
}

impl Explorer {
    /// The panes follow the text only while they are `in_sight`.
    pub fn new(editor: Editor, runs: Runs, in_sight: Signal<bool>) -> Self {
        let explorer = Self {
            open: RwSignal::new(vec![0]),
            may_compile: RwSignal::new(false),
            pointed: RwSignal::default(),
            slots: std::array::from_fn(|_| Pane::new()),
            runs,
        };
        on_pointing(Closure::<dyn Fn(Vec<u32>)>::new(move |lines| explorer.pointed.set(lines)).into_js_value());
        // What another kernel came to is no help with this one.
        let forget = move |_: &(), _: Option<&()>, _| {
            explorer.slots.iter().for_each(|pane| pane.turn_to(pane.subject.get_untracked()));
        };
        Effect::watch(move || editor.loaded.track(), forget, false);
        listings::keep_up(explorer, editor, in_sight);
        explorer
    }

    pub fn names(self) -> Vec<String> {
        let open = self.open.get();
        let name = |&slot: &usize| {
            let against = self.slots[slot].against.get().and_then(|other| open.iter().position(|&it| it == other));
            self.slots[slot].subject.read().spell(against)
        };
        open.iter().map(name).collect()
    }

    /// A pane that this release does not know is left out.
    pub fn restore(self, names: &[String]) {
        let known =
            names.iter().take(MOST_PANES).enumerate().filter_map(|(slot, it)| Some((slot, Subject::parse(it)?)));
        let known: Vec<_> = known.collect();
        let open: Vec<usize> = known.iter().map(|(slot, _)| *slot).collect();
        for (slot, (subject, against)) in known {
            self.slots[slot].turn_to(subject);
            self.slots[slot].against.set(against.filter(|other| *other != slot && open.contains(other)));
        }
        self.open.set(open);
    }

    pub fn is_full(self) -> bool {
        self.open.read().len() == MOST_PANES
    }

    /// After assembly comes the same again, since that is mostly wanted for another set of options.
    pub fn add(self) {
        let open = self.open.get_untracked();
        let Some(slot) = (0..MOST_PANES).find(|slot| !open.contains(slot)) else { return };
        let shown: Vec<Subject> = open.iter().map(|&slot| self.slots[slot].subject.get_untracked()).collect();
        let again = shown.last().filter(|last| last.target().is_some()).cloned();
        let usual = || USUAL.into_iter().filter_map(Subject::named).find(|subject| !shown.contains(subject));
        self.slots[slot].turn_to(again.or_else(usual).expect("there are as many usual subjects as panes"));
        self.slots[slot].against.set(None);
        self.open.write().push(slot);
    }

    fn close(self, slot: usize) {
        self.open.write().retain(|&open| open != slot);
        let compared = self.slots.iter().filter(|pane| pane.against.get_untracked() == Some(slot));
        compared.for_each(|pane| pane.against.set(None));
    }
}

#[component]
pub fn Panes(explorer: Explorer) -> impl IntoView {
    view! {
        <div class="panes" role="tabpanel" aria-labelledby="Code">
            <For each=move || explorer.open.get() key=|slot| *slot let(slot)>
                <pane::PaneView explorer slot_index=slot />
            </For>
            <Show when=move || explorer.open.read().is_empty()>
                <p class="waiting">"Add a pane to see the kernel as SPIR-V, in another language, or as assembly."</p>
            </Show>
        </div>
    }
}
