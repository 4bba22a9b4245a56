//! The bar on top: examples, running, reducing, sharing and looks.

use super::preferences::Switches;
use super::runs::RunState;
use super::sharing::Sharing;
use super::words::counted;
use super::workspace::Workspace;
use super::{examples, storage};
use crate::messages::Source;
use leptos::prelude::*;

/// What the browser has kept for the user, each with its title.
fn own_texts() -> Vec<(String, Source)> {
    let storage::Reductions { originals, best, .. } = storage::saved_reductions();
    let titled = |title: &str, source: Source| {
        (format!("{title}: {}", counted(source.text.lines().count() as u64, "line")), source)
    };
    let original = |(age, source)| {
        titled(if age == 0 { "Before your last reduction" } else { "Before an earlier reduction" }, source)
    };
    let latest = [("Your last edit", storage::saved_work()), ("Your last reduction", best)];
    let latest = latest.into_iter().filter_map(|(title, source)| Some((title.to_owned(), source?)));
    let shelved = storage::shelved_work().into_iter().map(|source| titled("Your earlier work", source));
    latest.chain(originals.into_iter().enumerate().map(original)).chain(shelved).collect()
}

#[component]
fn Examples(workspace: Workspace) -> impl IntoView {
    let editor = workspace.editor;
    let own = RwSignal::new(Vec::new());
    // To read all that is kept takes too long for each keystroke.
    super::follow::follow(
        super::checker::PAUSE_IN_TYPING,
        move || Some(editor.source.get()),
        async move |_| own.set(own_texts()),
    );
    let own_options = move || {
        let option = |(index, (title, _)): (usize, &(String, Source))| view! { <option value=format!("own {index}")>{title.clone()}</option> };
        own.read().iter().enumerate().map(option).collect_view()
    };
    let pick = move |value: String| {
        let picked = match value.strip_prefix("own ") {
            Some(index) => index.parse().ok().and_then(|index: usize| Some(own.read_untracked().get(index)?.1.clone())),
            None => value.parse().ok().and_then(|index: usize| Some(examples::ALL.get(index)?.source())),
        };
        picked.inspect(|source| workspace.start_over(source));
    };
    let options =
        examples::ALL.iter().enumerate().map(|(index, example)| view! { <option value=index>{example.title}</option> });
    view! {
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
    }
}

#[component]
pub fn Header(workspace: Workspace) -> impl IntoView {
    let Workspace { runs, reducer, preferences, .. } = workspace;
    view! {
        <header>
            <h1>
                <img src="icon.svg" alt="" />
                "kerf"
            </h1>
            <Examples workspace />
            <span class="spacer"></span>
            <Show when=move || *runs.state.read() == RunState::Running>
                <button on:click=move |_| runs.stop()>"Stop"</button>
            </Show>
            <button class="primary" aria-keyshortcuts="Control+Enter" on:click=move |_| workspace.run()>
                "Run"
                <kbd aria-hidden="true">"Ctrl ↵"</kbd>
            </button>
            <div class="joined">
                <button
                    title="Cut the case down to the few lines that show its finding (Ctrl+Shift+Enter)"
                    aria-keyshortcuts="Control+Shift+Enter"
                    disabled=move || *runs.state.read() == RunState::Reducing
                    on:click=move |_| workspace.reduce()
                >
                    "Reduce"
                </button>
                <input
                    aria-label="Functions to keep"
                    placeholder="Functions to keep"
                    title="A reduction leaves these as they are. Separate them with spaces or commas"
                    spellcheck="false"
                    on:input:target=move |event| reducer.keep.set(event.target().value())
                />
            </div>
            <Sharing workspace />
            <Switches preferences />
        </header>
    }
}
