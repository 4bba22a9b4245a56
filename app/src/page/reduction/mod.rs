//! A reduction as the page follows it: starting, stopping, going on and undoing.

mod panel;
mod plot;

pub use panel::ReductionView;

use super::editor::Editor;
use super::picker::Choice;
use super::runs::{RunState, Runs};
use super::storage;
use crate::messages::{Reduced, ReductionEnd, ReductionOrder, Source};
use gloo::timers::callback::Interval;
use kerf_reduce::{Options, Progress, USUAL_WAIT_SECONDS};
use kerf_verdict::{Report, Verdict};
use leptos::prelude::*;
use plot::Point;

const TICK_MILLISECONDS: u32 = 100;

#[derive(Clone, PartialEq)]
pub enum Phase {
    Working,
    Stopped,
    /// The page was opened with what an earlier visit had reached.
    Reopened,
    /// With an index into [`Reducer::results`].
    Done(usize),
    Refused(String),
    /// A runner has stayed away.
    Lost(String),
}

/// Since the original, across stops.
#[derive(Clone, Default)]
pub struct Figures {
    pub step: String,
    /// One for each change of size.
    pub points: Vec<Point>,
    pub seconds: f64,
    pub candidates: u64,
    pub target_runs: u64,
}

#[derive(Clone, Copy)]
pub struct Reducer {
    pub phase: RwSignal<Option<Phase>>,
    pub figures: RwSignal<Figures>,
    /// The user's own text, once a gain has taken its place.
    pub original: RwSignal<Option<Source>>,
    /// The names of the functions to keep, as typed.
    pub keep: RwSignal<String>,
    pub results: StoredValue<Vec<Reduced>>,
    /// The last gain. To reduce that again is to go on.
    best: StoredValue<Option<Source>>,
    clock: StoredValue<Option<Interval>, LocalStorage>,
    editor: Editor,
    runs: Runs,
    choice: Choice,
}

impl Reducer {
    /// With an `original`, the editor has the best case of its reduction.
    pub fn new(editor: Editor, runs: Runs, choice: Choice, original: Option<Source>) -> Self {
        let reducer = Self {
            phase: RwSignal::new(original.is_some().then_some(Phase::Reopened)),
            figures: RwSignal::default(),
            best: StoredValue::new(original.is_some().then(|| editor.source.get_untracked())),
            original: RwSignal::new(original),
            keep: RwSignal::default(),
            results: StoredValue::default(),
            clock: StoredValue::new_local(None),
            editor,
            runs,
            choice,
        };
        // Whatever the user puts into the editor wins over the next gain.
        let on_edit = move |_: &(), _: Option<&()>, _| {
            reducer.make_way();
            storage::close_reduction();
        };
        Effect::watch(move || editor.edited.track(), on_edit, false);
        Effect::watch(move || editor.loaded.track(), move |_, _, _| reducer.forget(), false);
        reducer
    }

    fn enter(self, phase: Phase) {
        let is_working = phase == Phase::Working;
        if !is_working {
            self.clock.set_value(None);
        }
        self.editor.is_shrinking.set(is_working);
        self.phase.set(Some(phase));
    }

    /// Whether the editor has the last gain, and no edit of the user's.
    pub fn is_unedited(self) -> bool {
        let source = self.editor.source.read();
        self.best.read_value().as_ref() == Some(&*source)
    }

    pub fn start(self) {
        self.start_with(Options::default());
    }

    pub fn start_loosely(self) {
        self.start_with(Options { is_loose: true, ..Options::default() });
    }

    fn start_with(self, options: Options) {
        let source = self.editor.source.get_untracked();
        if !untrack(|| self.is_unedited()) {
            self.best.set_value(None);
            self.original.set(None);
            self.figures.set(Figures::default());
        }
        self.figures.write().step = "running the case as it is".into();
        self.enter(Phase::Working);
        let (before, start) = (self.figures.get_untracked(), js_sys::Date::now());
        let seconds = move || before.seconds + (js_sys::Date::now() - start) / 1000.0;
        self.clock.set_value(Some(Interval::new(TICK_MILLISECONDS, move || self.figures.write().seconds = seconds())));

        let advance = move |Progress { step, tokens, candidates, target_runs, .. }, gain: Option<Source>| {
            gain.into_iter().for_each(|gain| self.show(gain));
            let mut figures = self.figures.write();
            (figures.step, figures.seconds) = (step, seconds());
            figures.candidates = before.candidates + candidates;
            figures.target_runs = before.target_runs + target_runs;
            if figures.points.last().is_none_or(|last| last.tokens != tokens) {
                figures.points.push(Point { seconds: seconds(), tokens });
            }
        };
        let names = self.keep.get_untracked().replace(',', " ");
        let keep = names.split_whitespace().map(Into::into).collect();
        let order = ReductionOrder {
            source,
            chosen: self.choice.chosen.get_untracked(),
            options: Options { keep, wait_seconds: USUAL_WAIT_SECONDS, ..options },
        };
        self.runs.reduce(order, advance, move |end| self.finish(end));
    }

    /// It is saved before it is shown, so that the original is never only in memory.
    fn show(self, gain: Source) {
        let known = self.original.get_untracked();
        let is_first = known.is_none();
        let original = known.unwrap_or_else(|| self.editor.source.get_untracked());
        if !storage::save_reduction(&original, &gain) {
            let unsaved = "This browser cannot save the reduction, so a reload would lose it. Undo still works.";
            self.editor.trouble.set(Some(unsaved.into()));
        }
        if is_first {
            self.original.set(Some(original));
        }
        self.editor.shrink(gain, is_first);
        self.best.set_value(Some(self.editor.source.get_untracked()));
    }

    fn finish(self, end: ReductionEnd) {
        match end {
            ReductionEnd::Reduced(results) => {
                self.results.set_value(results);
                self.present(0);
            }
            ReductionEnd::Lost(why) => self.enter(Phase::Lost(why)),
            ReductionEnd::Refused { why, a_run_tells_more } => {
                self.enter(Phase::Refused(why));
                if a_run_tells_more {
                    self.runs.start(self.editor.source.get_untracked(), self.choice.chosen.get_untracked());
                }
            }
        }
    }

    /// An ordinary run follows, for the values side by side and for lines as the editor counts them.
    pub fn present(self, index: usize) {
        let Reduced { source, report, .. } = self.results.read_value()[index].clone();
        self.show(source);
        self.enter(Phase::Done(index));
        let source = self.editor.source.get_untracked();
        match report.filter(|report| report.verdict == Verdict::Timeout) {
            // A hang has no values, and would take its whole time again.
            Some(report) => {
                let report = Report { buffers: Vec::new(), diagnostics: Vec::new(), ..report };
                self.runs.state.set(RunState::Finished { source, result: Ok(Box::new(report)) });
            }
            None => self.runs.start(source, None),
        }
    }

    /// Stops, with the best so far in the editor. A refusal goes, since what comes next may not deserve it.
    pub fn make_way(self) {
        let has_gained = self.original.read_untracked().is_some();
        match self.phase.get_untracked() {
            Some(Phase::Working) => {
                self.runs.stop();
                self.runs.state.set(RunState::Idle);
            }
            Some(Phase::Refused(_) | Phase::Lost(_)) => {}
            _ => return,
        }
        self.enter(Phase::Stopped);
        if !has_gained {
            self.phase.set(None);
        }
    }

    pub fn undo(self) {
        if let Some(Source { text, extension }) = self.original.get_untracked() {
            self.forget();
            self.runs.stop();
            self.runs.state.set(RunState::Idle);
            self.editor.load(&text, &extension);
        }
    }

    /// The browser keeps the original and the best case, and the examples' menu offers them.
    fn forget(self) {
        self.make_way();
        self.phase.set(None);
        self.original.set(None);
        self.best.set_value(None);
        storage::close_reduction();
    }
}
