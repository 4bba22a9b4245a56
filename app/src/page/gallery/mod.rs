//! The gallery, and the bar that leads through one of its stories.

mod stories;

use super::examples;
use super::results::tone;
use super::runs::RunState;
use super::words::with_code;
use super::workspace::{Tab, Workspace};
use crate::messages::Element;
use leptos::prelude::*;
use stories::{Action, Step, Story};

impl Workspace {
    fn act(self, action: Action) {
        match action {
            Action::Run => self.run(),
            Action::Reduce => self.reduce(),
            Action::Trace => {
                let element = self.runs.state.read_untracked().report().and_then(|(_, report)| {
                    let buffer = report.buffers.first()?;
                    let offset = buffer.first_differences.first().map_or(0, |row| row.offset);
                    Some(Element { buffer: buffer.name.clone(), offset })
                });
                element.into_iter().for_each(|element| self.tracer.pick(element));
            }
            Action::ShowPanes(names) => {
                self.explorer.restore(&names.iter().map(ToString::to_string).collect::<Vec<_>>());
                self.tab.set(Tab::Code);
            }
            Action::Replace(old, new) => {
                let source = self.editor.source.get_untracked();
                self.editor.load(&source.text.replacen(old, new, 1), &source.extension);
                self.run();
            }
        }
    }
}

#[component]
pub fn Gallery(workspace: Workspace) -> impl IntoView {
    let card = move |(index, Story { kind, title, teaser, verdict, file, .. }): (usize, &'static Story)| {
        let start = move |_| {
            workspace.start_over(&examples::named(file).source());
            workspace.tab.set(Tab::Results);
            workspace.story.set(Some((index, 0)));
        };
        view! {
            <button class=format!("card {}", tone(*verdict)) on:click=start>
                <span class="kind">{*kind}</span>
                <strong>{*title}</strong>
                <span>{*teaser}</span>
                <span class="badge">{verdict.name()}</span>
            </button>
        }
    };
    view! {
        <div class="gallery" role="tabpanel" aria-labelledby="Gallery">
            <h2>"Is it my kernel, or the compiler?"</h2>
            <p class="quiet">"Four short stories, each run live in this browser. Your own text is kept under Examples."</p>
            <div class="cards">{stories::ALL.iter().enumerate().map(card).collect_view()}</div>
        </div>
    }
}

#[component]
pub fn StoryBar(workspace: Workspace) -> impl IntoView {
    let (story, state) = (workspace.story, workspace.runs.state);
    let place = move || story.get().unwrap_or_default();
    let own = move || &stories::ALL[place().0];
    let step = move || &own().steps[place().1];
    let is_busy = move || matches!(*state.read(), RunState::Running | RunState::Reducing);
    let text = move || {
        let verdict = state.read().report().map(|(_, report)| report.verdict);
        match *step() {
            _ if is_busy() => "Working…",
            Step { counts_on: Some((expected, otherwise)), .. } if verdict != Some(expected) => otherwise,
            Step { text, .. } => text,
        }
    };
    let go_on = move |_| match step().action {
        _ if is_busy() => {}
        Some((_, action)) => {
            story.set(Some((place().0, place().1 + 1)));
            workspace.act(action);
        }
        None => {
            story.set(None);
            workspace.tab.set(Tab::Gallery);
        }
    };
    let next = NodeRef::<leptos::html::Button>::new();
    Effect::new(move || story.get().and(next.get()).into_iter().for_each(|button| drop(button.focus())));
    view! {
        <Show when=move || story.read().is_some()>
            <section class="story" aria-label="Story">
                <div class="bar">
                    <h2>{move || own().title}</h2>
                    <span class="quiet">{move || format!("{} of {}", place().1 + 1, own().steps.len())}</span>
                    <button class="close" aria-label="Leave the story" on:click=move |_| story.set(None)>"×"</button>
                </div>
                <p role="status">{move || with_code(text())}</p>
                <button class="primary" node_ref=next aria-disabled=move || is_busy().to_string() on:click=go_on>
                    {move || step().action.map_or("Back to the gallery", |(label, _)| label)}
                </button>
            </section>
        </Show>
    }
}
