//! The bar on top: examples, opening a file, running, reducing and stopping.

use super::editor::Editor;
use super::reduction::Reducer;
use super::runs::{RunState, Runs};
use super::{examples, storage};
use crate::messages::Source;
use kerf_case::language_of_extension;
use leptos::prelude::*;

/// What the browser has kept for the user, each with its title.
fn own_texts() -> Vec<(String, Source)> {
    let storage::Reductions { originals, best, .. } = storage::saved_reductions();
    let original = |(age, source): (usize, Source)| {
        let title = if age == 0 { "your last reduction" } else { "an earlier reduction" };
        (format!("Before {title}: {} lines", source.text.lines().count()), source)
    };
    let latest = [("Your last edit", storage::saved_work()), ("Your last reduction", best)];
    let latest = latest.into_iter().filter_map(|(title, source)| Some((title.to_owned(), source?)));
    latest.chain(originals.into_iter().enumerate().map(original)).collect()
}

/// Each with the extension of its files.
const LANGUAGES: [(&str, &str); 10] = [
    ("WGSL", ""),
    ("SPIR-V", "spvasm"),
    ("GLSL", "comp"),
    ("Amber", "amber"),
    ("VkScript", "vkscript"),
    ("CUDA", "cu"),
    ("HIP", "hip"),
    ("OpenCL C", "cl"),
    ("PTX", "ptx"),
    ("LLVM IR", "ll"),
];

#[component]
pub fn Header(editor: Editor, runs: Runs, reducer: Reducer, run: Callback<()>) -> impl IntoView {
    let own = Memo::new(move |_| {
        editor.source.track();
        own_texts()
    });
    let own_options = move || {
        let option = |(index, (title, _)): (usize, &(String, Source))| view! { <option value=format!("own {index}")>{title.clone()}</option> };
        own.read().iter().enumerate().map(option).collect_view()
    };
    let extension = move || {
        let own = language_of_extension(&editor.source.read().extension);
        LANGUAGES
            .map(|(_, known)| known)
            .into_iter()
            .find(|known| language_of_extension(known) == own)
            .unwrap_or_default()
    };
    let pick = move |value: String| match value.parse().ok().and_then(|index: usize| examples::ALL.get(index)) {
        Some(example) => editor.load(example.text, example.extension()),
        None => {
            let index = value.strip_prefix("own ").and_then(|index| index.parse().ok());
            if let Some((_, source)) = index.and_then(|index: usize| own.read_untracked().get(index).cloned()) {
                editor.load(&source.text, &source.extension);
            }
        }
    };
    let options =
        examples::ALL.iter().enumerate().map(|(index, example)| view! { <option value=index>{example.title}</option> });
    view! {
        <header>
            <h1>
                <img src="icon.svg" alt="" />
                "kerf"
            </h1>
            <select
                aria-label="Examples"
                on:change:target=move |event| {
                    pick(event.target().value());
                    event.target().set_value("");
                }
            >
                <option value="" selected hidden>"Examples"</option>
                {own_options}
                {options.collect_view()}
            </select>
            <label class="button" title="Or drop a file anywhere on the page">
                "Open…"
                <input
                    type="file"
                    class="unseen"
                    on:change:target=move |event| {
                        editor.open(event.target().files());
                        event.target().set_value("");
                    }
                />
            </label>
            <select
                aria-label="Language"
                prop:value=extension
                on:change:target=move |event| editor.edit(|source| source.extension = event.target().value())
            >
                {LANGUAGES.map(|(name, own)| view! { <option value=own selected=move || extension() == own>{name}</option> })}
            </select>
            <span class="spacer"></span>
            <Show when=move || *runs.state.read() == RunState::Running>
                <button on:click=move |_| runs.stop()>"Stop"</button>
            </Show>
            <div class="joined">
                <input
                    aria-label="Functions to keep"
                    placeholder="Functions to keep"
                    title="A reduction leaves these as they are. Separate them with spaces or commas"
                    spellcheck="false"
                    on:input:target=move |event| reducer.keep.set(event.target().value())
                />
                <button
                    title="Cut the case down to the few lines that show its finding"
                    disabled=move || *runs.state.read() == RunState::Reducing
                    on:click=move |_| reducer.start()
                >
                    "Reduce"
                </button>
            </div>
            <button class="primary" aria-keyshortcuts="Control+Enter" on:click=move |_| run.run(())>
                "Run"
                <kbd aria-hidden="true">"Ctrl ↵"</kbd>
            </button>
        </header>
    }
}
