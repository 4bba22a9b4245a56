//! The column of the source: its language, its file, its inputs and its editor.

use super::browser::download;
use super::editor::EditorView;
use super::inputs::Inputs;
use super::workspace::Workspace;
use kerf_case::language_of_extension;
use leptos::prelude::*;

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
pub fn SourceColumn(workspace: Workspace) -> impl IntoView {
    let Workspace { editor, checked, .. } = workspace;
    let has_form = RwSignal::new(false);
    let extension = Memo::new(move |_| {
        let own = language_of_extension(&editor.source.read().extension);
        let mut known = LANGUAGES.iter().map(|(_, known)| *known);
        known.find(|known| language_of_extension(known) == own).unwrap_or_default()
    });
    let save = move |_| {
        let source = editor.source.read_untracked();
        let read_as = checked.wishes.get_untracked().map(|wishes| kerf_case::text_extension(wishes.language));
        download(&format!("case.{}", read_as.unwrap_or(source.file_extension())), &source.text);
    };
    view! {
        <section class="source" aria-label="Kernel">
            <div class="toolbar">
                <select
                    aria-label="Language"
                    prop:value=extension
                    on:change:target=move |event| editor.edit(|source| source.extension = event.target().value())
                >
                    {LANGUAGES.map(|(name, own)| view! { <option value=own selected=move || extension.get() == own>{name}</option> })}
                </select>
                <button aria-expanded=move || has_form.get().to_string() on:click=move |_| *has_form.write() ^= true>"Inputs"</button>
                <span class="spacer"></span>
                <label class="button" title="Or drop a file, or paste a link, anywhere on the page">
                    "Open…"
                    <input
                        type="file"
                        class="unseen"
                        on:change:target=move |event| {
                            workspace.open_file(event.target().files());
                            event.target().set_value("");
                        }
                    />
                </label>
                <button on:click=save>"Download"</button>
            </div>
            <Show when=move || has_form.get()>
                <Inputs editor checked />
            </Show>
            <EditorView editor on_ready=move || workspace.take_cases() />
        </section>
    }
}
