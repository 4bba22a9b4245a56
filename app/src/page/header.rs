//! The bar on top: examples, opening a file, running and stopping.

use super::editor::Editor;
use super::runs::{RunState, Runs};
use super::{examples, storage};
use kerf_case::language_of_extension;
use leptos::prelude::*;

const OWN_WORK: &str = "own";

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
pub fn Header(editor: Editor, runs: Runs, run: Callback<()>) -> impl IntoView {
    let has_own_work = move || {
        editor.source.track();
        storage::saved_work().is_some()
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
        None => storage::saved_work().iter().for_each(|work| editor.load(&work.text, &work.extension)),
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
                <Show when=has_own_work>
                    <option value=OWN_WORK>"Your last edit"</option>
                </Show>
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
            <button class="primary" aria-keyshortcuts="Control+Enter" on:click=move |_| run.run(())>
                "Run"
                <kbd aria-hidden="true">"Ctrl ↵"</kbd>
            </button>
        </header>
    }
}
