//! All that the page holds, and the actions that reach across it.

use super::checker::{self, Checked};
use super::editor::Editor;
use super::explorer::Explorer;
use super::hunting::Hunter;
use super::picker::Choice;
use super::preferences::{Preferences, preferences};
use super::reduction::Reducer;
use super::results::Tracer;
use super::runs::{RunState, Runs};
use super::{examples, storage};
use crate::messages::Source;
use kerf_link::Shared;
use leptos::prelude::*;

/// What is beside the source.
#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Results,
    Code,
    Hunt,
    Gallery,
}

#[derive(Clone, Copy)]
pub struct Workspace {
    pub editor: Editor,
    pub checked: Checked,
    pub runs: Runs,
    pub choice: Choice,
    pub reducer: Reducer,
    pub hunter: Hunter,
    pub tracer: Tracer,
    pub explorer: Explorer,
    pub preferences: RwSignal<Preferences>,
    pub tab: RwSignal<Tab>,
    /// The gallery's story that is being told, and the step in it.
    pub story: RwSignal<Option<(usize, usize)>>,
}

impl Workspace {
    /// As the last visit left it.
    pub fn restore() -> Self {
        let storage::Reductions { originals, best, is_open } = storage::saved_reductions();
        // The reduction may be another tab's.
        let source = storage::open_text().or(best.clone().filter(|_| is_open)).or_else(storage::saved_work);
        let original = originals.into_iter().next().filter(|_| is_open && best == source);
        let editor = Editor::new(source.unwrap_or_else(|| examples::ALL[0].source()));
        let (runs, checked) = (Runs::new(storage::runner_address()), checker::check_as_typed(editor));
        let choice = Choice::new(editor, checked.wishes);
        let (preferences, tab) = (preferences(), RwSignal::new(Tab::Results));
        let explorer = Explorer::new(editor, runs, Signal::derive(move || tab.get() == Tab::Code));
        preferences.read_untracked().panes.as_ref().inspect(|panes| explorer.restore(panes));
        Effect::watch(
            move || explorer.names(),
            move |panes, _, _| preferences.write().panes = Some(panes.clone()),
            false,
        );
        let (reducer, tracer) = (Reducer::new(editor, runs, choice, original), Tracer::new(editor, runs));
        let (hunter, story) = (Hunter::restore(runs), RwSignal::default());
        Self { editor, checked, runs, choice, reducer, hunter, tracer, explorer, preferences, tab, story }
    }

    pub fn run(self) {
        self.reducer.make_way();
        self.explorer.may_compile.set(true);
        self.tab.set(Tab::Results);
        self.runs.start(self.editor.source.get_untracked(), self.choice.chosen.get_untracked());
    }

    pub fn reduce(self) {
        self.tab.set(Tab::Results);
        self.reducer.start();
    }

    /// Replaces the text, and clears the results and the story of the last.
    pub fn start_over(self, source: &Source) {
        self.story.set(None);
        self.reducer.make_way();
        self.runs.stop();
        self.runs.state.set(RunState::Idle);
        self.editor.load(&source.text, &source.extension);
    }

    /// Whether the text is a link. Its case is someone else's program, so no target gets it before a click.
    pub fn open_link(self, text: &str) -> bool {
        if !kerf_link::is_link(text) {
            return false;
        }
        match kerf_link::decode(text) {
            Err(error) => self.editor.trouble.set(Some(error.to_string())),
            Ok(Shared { case, extension, reported, panes }) => {
                self.explorer.may_compile.set(false);
                self.start_over(&Source { text: case, extension });
                if !panes.is_empty() {
                    self.explorer.restore(&panes);
                }
                self.tab.set(if reported.is_none() && !panes.is_empty() { Tab::Code } else { Tab::Results });
                if let Some(reported) = reported.map(Box::new) {
                    self.runs.state.set(RunState::Reported { source: self.editor.source.get_untracked(), reported });
                }
            }
        }
        true
    }
}
