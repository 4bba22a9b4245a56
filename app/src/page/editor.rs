//! The Rust side of `editor.ts`, which wraps CodeMirror.

use super::storage;
use super::words::with_code;
use crate::messages::{Seen, Source};
use kerf_model::{Diagnostic, Severity, Span};
use leptos::prelude::*;
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type CodeMirror;

    #[wasm_bindgen(js_namespace = kerf, js_name = createEditor)]
    fn create_editor(parent: &web_sys::Element, text: &str, on_edit: JsValue) -> CodeMirror;
    #[wasm_bindgen(method)]
    fn load(this: &CodeMirror, text: &str, old_extension: &str, extension: &str) -> String;
    #[wasm_bindgen(method)]
    fn shrink(this: &CodeMirror, text: &str, old_extension: &str, extension: &str, is_first: bool) -> String;
    #[wasm_bindgen(method)]
    fn rewrite(this: &CodeMirror, text: &str);
    #[wasm_bindgen(method, js_name = showValues)]
    fn show_values(this: &CodeMirror, seen: JsValue);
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
    /// The text as it was last loaded or saved here. Saved work that differs from it is another piece of work.
    superseded: StoredValue<Source>,
    view: StoredValue<Option<CodeMirror>, LocalStorage>,
}

impl Editor {
    pub fn new(source: Source) -> Self {
        Self {
            superseded: StoredValue::new(source.clone()),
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
        let old_extension = self.source.read_untracked().extension.clone();
        let text = self.with_view(|view| view.load(text, &old_extension, extension)).unwrap_or_default();
        let source = Source { text, extension: extension.into() };
        storage::save_open_text(&source);
        self.superseded.set_value(source.clone());
        self.source.set(source);
        self.trouble.set(None);
        self.loaded.notify();
    }

    /// Shows a reduction's gain. All from one that `is_first` on are undone in one step.
    pub fn shrink(self, Source { text, extension }: Source, is_first: bool) {
        let old_extension = self.source.read_untracked().extension.clone();
        let text = self.with_view(|view| view.shrink(&text, &old_extension, &extension, is_first)).unwrap_or_default();
        let source = Source { text, extension };
        storage::save_open_text(&source);
        self.source.set(source);
        self.problems.set(Vec::new());
    }

    pub fn edit(self, change: impl FnOnce(&mut Source)) {
        self.source.update(change);
        self.edited.notify();
        let unsaved = "This browser cannot save the text, so a reload would lose it.";
        let source = self.source.get_untracked();
        let is_saved = storage::save_work(&source, &self.superseded.read_value());
        if is_saved {
            self.superseded.set_value(source);
        }
        self.trouble.set((!is_saved).then(|| unsaved.into()));
    }

    /// Changes the text as if the user had typed it.
    pub fn rewrite(self, text: &str) {
        self.with_view(|view| view.rewrite(text));
    }

    pub fn show_values(self, seen: &[Seen]) {
        self.with_view(|view| {
            view.show_values(serde_wasm_bindgen::to_value(seen).expect_throw("values are plain data"))
        });
    }

    pub fn has_error_at(self, place: Span) -> bool {
        let is_there =
            |found: &Diagnostic| found.span.is_some_and(|span| place.range().contains(&(span.start as usize)));
        self.problems.read().iter().any(|(_, found, _)| found.severity == Severity::Error && is_there(found))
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
pub fn EditorView(editor: Editor, on_ready: impl FnOnce() + 'static) -> impl IntoView {
    let parent = NodeRef::<leptos::html::Div>::new();
    parent.on_load(move |parent| {
        let on_edit = Closure::<dyn Fn(String, Option<String>)>::new(move |text, extension: Option<String>| {
            editor.edit(|source| *source = Source { text, extension: extension.unwrap_or(source.extension.clone()) });
        });
        editor.view.set_value(Some(create_editor(
            &parent,
            &editor.source.read_untracked().text,
            on_edit.into_js_value(),
        )));
        // In a task of its own, once every effect is there to hear of it.
        set_timeout(on_ready, std::time::Duration::ZERO);
    });
    let problems = move || {
        let problem = move |(source, diagnostic, lines)| view! { <DiagnosticItem editor source diagnostic lines /> };
        editor.problems.get().into_iter().map(problem).collect_view()
    };
    view! {
        <div class="editor code" node_ref=parent></div>
        {move || editor.trouble.get().map(|trouble| view! { <p class="trouble" role="alert">{trouble}</p> })}
        <ul class="diagnostics problems" aria-label="Problems" tabindex="0">{problems}</ul>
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
            <span class="message">{with_code(&diagnostic.message)}</span>
            <span class="quiet">{source}</span>
        </li>
    }
}
