//! What the user sees.

mod checker;
mod editor;
mod examples;
mod header;
mod picker;
mod plot;
mod reduction;
mod reduction_view;
mod results;
mod runs;
mod storage;
mod values;

use crate::messages::Source;
use editor::Editor;
use leptos::prelude::*;
use reduction::Reducer;
use runs::Runs;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// From `main.ts`. It changes with each build, so that no cache serves a stale worker.
    #[wasm_bindgen(js_namespace = kerf, js_name = workerScript)]
    fn worker_script() -> String;
}

pub fn mount() {
    leptos::mount::mount_to_body(Page);
}

#[component]
fn Page() -> impl IntoView {
    let storage::Reductions { originals, best, is_open } = storage::saved_reductions();
    let (original, best) = originals.into_iter().next().zip(best).filter(|_| is_open).unzip();
    let example = || Source { text: examples::ALL[0].text.into(), ..Source::default() };
    let editor = Editor::new(best.or_else(storage::saved_work).unwrap_or_else(example));
    editor.take_dropped_files();
    let runs = Runs::new(storage::runner_address());
    let wishes = checker::check_as_typed(editor);
    let choice = picker::Choice::new(editor, wishes);
    let reducer = Reducer::new(editor, runs, choice, original);
    let run = Callback::new(move |()| {
        reducer.make_way();
        runs.start(editor.source.get_untracked(), choice.chosen.get_untracked());
    });

    window_event_listener(leptos::ev::keydown, move |event| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            run.run(());
        }
    });
    // A new address for a page that is already open differs only in its fragment, and loads nothing.
    window_event_listener(leptos::ev::hashchange, move |_| runs.connect(storage::runner_address()));

    view! {
        <header::Header editor runs reducer run />
        <main>
            <section class="source" aria-label="Kernel">
                <editor::EditorView editor />
            </section>
            <section class="results" aria-label="Results">
                <picker::Picker choice surroundings=runs.surroundings />
                <reduction_view::ReductionView reducer />
                <results::Results editor runs />
            </section>
        </main>
    }
}
