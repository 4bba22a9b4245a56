//! The Rust side of `editor.ts`, which wraps CodeMirror.

use super::{storage, worker_script};
use crate::messages::{Order, Source, Work};
use crate::web_worker::WebWorker;
use gloo::events::{EventListener, EventListenerOptions, EventListenerPhase};
use kerf_model::{Diagnostic, Severity, limits};
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type CodeMirror;

    #[wasm_bindgen(js_namespace = kerf, js_name = createEditor)]
    fn create_editor(parent: &web_sys::Element, text: &str, on_edit: JsValue) -> CodeMirror;
    #[wasm_bindgen(method)]
    fn load(this: &CodeMirror, text: &str) -> String;
    #[wasm_bindgen(method)]
    fn shrink(this: &CodeMirror, text: &str, is_first: bool) -> String;
    #[wasm_bindgen(method, js_name = markLines)]
    fn mark_lines(this: &CodeMirror, lines: &[u32]);
    #[wasm_bindgen(method)]
    fn underline(this: &CodeMirror, problems: JsValue);
    #[wasm_bindgen(method, js_name = goToLine)]
    fn go_to_line(this: &CodeMirror, line: usize);
}

/// A diagnostic as CodeMirror takes it, with offsets in UTF-16 units.
#[derive(Serialize)]
struct Problem<'a> {
    from: usize,
    to: usize,
    severity: Severity,
    source: &'a str,
    message: &'a str,
}

#[derive(Clone, Copy)]
pub struct Editor {
    pub source: RwSignal<Source>,
    /// Fires when the text is replaced as a whole.
    pub loaded: Trigger,
    /// Fires when the user changes the text or its language.
    pub edited: Trigger,
    /// Whether a reduction keeps replacing the text, so that to check it would only take its time.
    pub is_shrinking: RwSignal<bool>,
    /// What is underlined, each with the name of whoever found it.
    problems: RwSignal<Vec<(&'static str, Diagnostic, Vec<usize>)>>,
    /// A trouble with opening or saving.
    pub trouble: RwSignal<Option<String>>,
    view: StoredValue<Option<CodeMirror>, LocalStorage>,
}

impl Editor {
    pub fn new(source: Source) -> Self {
        Self {
            source: RwSignal::new(source),
            loaded: Trigger::new(),
            edited: Trigger::new(),
            is_shrinking: RwSignal::new(false),
            problems: RwSignal::default(),
            trouble: RwSignal::default(),
            view: StoredValue::new_local(None),
        }
    }

    fn with_view<T>(self, act: impl FnOnce(&CodeMirror) -> T) -> Option<T> {
        self.view.with_value(|view| view.as_ref().map(act))
    }

    /// Replaces the text in one step that can be undone. The saved work stays until the next edit.
    pub fn load(self, text: &str, extension: &str) {
        let text = self.with_view(|view| view.load(text)).unwrap_or_default();
        self.source.set(Source { text, extension: extension.into() });
        self.trouble.set(None);
        self.loaded.notify();
    }

    /// Shows a reduction's gain. All from one that `is_first` on are undone in one step.
    pub fn shrink(self, Source { text, extension }: Source, is_first: bool) {
        let text = self.with_view(|view| view.shrink(&text, is_first)).unwrap_or_default();
        self.source.set(Source { text, extension });
        self.problems.set(Vec::new());
    }

    pub fn edit(self, change: impl FnOnce(&mut Source)) {
        self.source.update(change);
        self.edited.notify();
        let unsaved = "This browser cannot save the text, so a reload would lose it.";
        self.trouble.set((!storage::save_work(&self.source.read_untracked())).then(|| unsaved.into()));
    }

    pub fn open(self, files: Option<web_sys::FileList>) {
        let Some(file) = files.and_then(|files| files.get(0)) else { return };
        spawn_local(async move {
            let extension =
                file.name().rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
            let read = async {
                limits::SOURCE_BYTES.check(file.size() as u64)?;
                let bytes =
                    wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await.map_err(|_| "it cannot be read")?;
                let bytes = js_sys::Uint8Array::new(&bytes).to_vec();
                if extension != "spv" && !kerf_spirv::is_binary(&bytes) {
                    return Ok((kerf_case::decode(&bytes), extension.as_str()));
                }
                match WebWorker::new(worker_script()).ask(&Order::Disassemble(bytes), None).await {
                    Work::Disassembled(text) => text.map(|text| (text, "spvasm")),
                    _ => Err("it cannot be disassembled".to_owned()),
                }
            };
            match read.await {
                Ok((text, extension)) => self.load(&text, extension),
                Err(cause) => self.trouble.set(Some(format!("{}: {cause}", file.name()))),
            }
        });
    }

    /// Opens a file that is dropped anywhere on the page, before CodeMirror can paste its bytes as text.
    pub fn take_dropped_files(self) {
        for name in ["dragover", "drop"] {
            let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
            let take = move |event: &web_sys::Event| {
                let carried = event.unchecked_ref::<web_sys::DragEvent>().data_transfer();
                let Some(carried) = carried.filter(|carried| carried.types().includes(&"Files".into(), 0)) else {
                    return;
                };
                event.prevent_default();
                event.stop_propagation();
                if name == "drop" {
                    self.open(carried.files());
                }
            };
            EventListener::new_with_options(&window(), name, options, take).forget();
        }
    }

    pub fn go_to_line(self, line: usize) {
        self.with_view(|view| view.go_to_line(line));
    }

    /// Tints the lines at which a run found the kernel at fault, until the text changes.
    pub fn mark_lines(self, lines: &[u32]) {
        self.with_view(|view| view.mark_lines(lines));
    }

    /// `found` must be about the present text.
    pub fn show_problems(self, found: Vec<(&'static str, Diagnostic)>) {
        let text = &self.source.read_untracked().text;
        let units = |offset: u32| text[..text.floor_char_boundary(offset as usize)].encode_utf16().count();
        let problems = found.iter().map(|(source, Diagnostic { severity, message, span, .. })| {
            let span = span.unwrap_or_default();
            Problem { from: units(span.start), to: units(span.end), severity: *severity, source, message }
        });
        let problems =
            serde_wasm_bindgen::to_value(&problems.collect::<Vec<_>>()).expect_throw("problems are plain data");
        self.with_view(|view| view.underline(problems));
        let with_line = |(source, found): (_, Diagnostic)| (source, found.clone(), lines_of(&found, text));
        self.problems.set(found.into_iter().map(with_line).collect());
    }
}

#[component]
pub fn EditorView(editor: Editor) -> impl IntoView {
    let parent = NodeRef::<leptos::html::Div>::new();
    parent.on_load(move |parent| {
        let on_edit = Closure::<dyn Fn(String)>::new(move |text| editor.edit(|source| source.text = text));
        editor.view.set_value(Some(create_editor(
            &parent,
            &editor.source.read_untracked().text,
            on_edit.into_js_value(),
        )));
    });
    let problems = move || {
        let problem = move |(source, diagnostic, lines)| view! { <DiagnosticItem editor source diagnostic lines /> };
        editor.problems.get().into_iter().map(problem).collect_view()
    };
    view! {
        <div class="editor" node_ref=parent></div>
        {move || editor.trouble.get().map(|trouble| view! { <p class="trouble" role="alert">{trouble}</p> })}
        <ul class="diagnostics problems" aria-label="Problems">{problems}</ul>
    }
}

/// Its own line, and that of the other place if it has one.
pub fn lines_of(diagnostic: &Diagnostic, text: &str) -> Vec<usize> {
    let mut lines: Vec<usize> = diagnostic.span.iter().chain(&diagnostic.other).map(|span| span.line(text)).collect();
    lines.dedup();
    lines
}

#[component]
pub fn DiagnosticItem(
    editor: Editor,
    source: &'static str,
    diagnostic: Diagnostic,
    lines: Vec<usize>,
) -> impl IntoView {
    let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let link = |line| view! { <button class="link" on:click=move |_| editor.go_to_line(line)>"line " {line}</button> };
    view! {
        <li>
            <span class=severity>{severity}</span>
            {lines.into_iter().map(link).collect_view()}
            <span class="message">{super::results::with_code(&diagnostic.message)}</span>
            <span class="quiet">{source}</span>
        </li>
    }
}
