//! The directives as a form. It holds nothing: each field reads the text and rewrites it.

use super::checker::Checked;
use super::editor::Editor;
use kerf_case::{Field, Form};
use kerf_model::Language;
use leptos::prelude::*;

const MOST_FIELDS: usize = 100;

#[derive(Clone, Copy)]
struct Directives {
    editor: Editor,
    checked: Checked,
}

impl Directives {
    fn read<T>(self, look: impl FnOnce(Form) -> T) -> T {
        let language = self.checked.wishes.read().as_ref().map_or(Language::Wgsl, |wishes| wishes.language);
        look(Form { text: &self.editor.source.read().text, language, defaults: &self.checked.defaults.read() })
    }

    fn change(self, rewrite: impl FnOnce(Form) -> String) {
        self.editor.rewrite(&untrack(|| self.read(rewrite)));
    }
}

#[component]
pub fn Inputs(editor: Editor, checked: Checked) -> impl IntoView {
    let directives = Directives { editor, checked };
    let fields = Memo::new(move |_| directives.read(|form| form.fields()));
    let keys = move || -> Vec<_> {
        fields.read().iter().take(MOST_FIELDS).map(|field| (field.subject.clone(), field.repetition)).collect()
    };
    let rest = move || {
        let count = fields.read().len().checked_sub(MOST_FIELDS).filter(|&count| count > 0)?;
        Some(view! { <p class="quiet">{format!("The text has {count} more.")}</p> })
    };
    let add = move |input: web_sys::HtmlInputElement| {
        if !input.value().trim().is_empty() {
            directives.change(|form| form.add(&input.value()));
            input.set_value("");
        }
    };
    view! {
        <div class="inputs" role="group" aria-label="Inputs">
            <For each=keys key=Clone::clone let(key)>
                <Entry directives fields subject=key.0 repetition=key.1 />
            </For>
            {rest}
            <input
                class="another"
                aria-label="Add a directive"
                placeholder="+ another directive, such as repeat 10"
                spellcheck="false"
                on:change:target=move |event| add(event.target())
            />
            <p class="quiet">"Values: " <code>"1 2.5 0xff  7*16  iota(N)  random(N, SEED, LO..HI)  edges(N)"</code></p>
        </div>
    }
}

#[component]
fn Entry(directives: Directives, fields: Memo<Vec<Field>>, subject: String, repetition: usize) -> impl IntoView {
    let label = subject.trim_end_matches('=').trim_end().to_owned();
    let subject = StoredValue::new(subject);
    let field = Memo::new(move |_| {
        fields.read().iter().find(|it| it.subject == *subject.read_value() && it.repetition == repetition).cloned()
    });
    let span = move || field.read().as_ref()?.span;
    let input = NodeRef::<leptos::html::Input>::new();
    Effect::new(move || {
        // The text has no space at the end of a line, but the user may be about to type the next value.
        if let Some((input, field)) =
            input.get().zip(field.get()).filter(|(input, it)| input.value().trim() != it.value)
        {
            input.set_value(&field.value);
        }
    });
    let set = move |value: String| directives.change(|form| form.set(&subject.read_value(), repetition, &value));
    let remove = move |_| span().into_iter().for_each(|span| directives.change(|form| form.remove(span)));
    view! {
        <label>
            <span>{label.clone()}</span>
            <input
                node_ref=input
                spellcheck="false"
                aria-invalid=move || span().is_some_and(|span| directives.editor.has_error_at(span)).to_string()
                on:input:target=move |event| set(event.target().value())
            />
        </label>
        {move || match span() {
            None => view! { <span class="quiet" title="The text does not set it">"default"</span> }.into_any(),
            Some(_) => view! { <button class="close" aria-label=format!("Remove {label}") on:click=remove>"×"</button> }.into_any(),
        }}
    }
}
