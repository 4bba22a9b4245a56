//! Checks the text in a worker as it is typed.

use super::browser::worker_script;
use super::editor::Editor;
use super::follow::follow;
use crate::messages::{CaseCheck, Order, Source, Wishes, Work};
use crate::web_worker::WebWorker;
use kerf_model::{Diagnostic, Outcome};
use kerf_translate::NAGA;
use leptos::prelude::*;
use std::time::Duration;

pub const PAUSE_IN_TYPING: Duration = Duration::from_millis(120);
const TIMEOUT_SECONDS: f64 = 10.0;
const MOST_PROBLEMS: usize = 50;

/// What was last learnt from the text.
#[derive(Clone, Copy)]
pub struct Checked {
    /// `None` from loading a text until it has been read.
    pub wishes: RwSignal<Option<Wishes>>,
    /// The directives that it leaves to the defaults.
    pub defaults: RwSignal<Vec<String>>,
}

pub fn check_as_typed(editor: Editor) -> Checked {
    let (wishes, defaults) = (RwSignal::new(None), RwSignal::new(Vec::new()));
    Effect::new(move || {
        editor.loaded.track();
        wishes.set(None);
        defaults.set(Vec::new());
    });
    let worker = WebWorker::new(worker_script());
    let wanted = move || Some(editor.source.get()).filter(|_| !editor.is_shrinking.get());
    follow(PAUSE_IN_TYPING, wanted, async move |source: Source| {
        let (problems, case) = check(&worker, &source).await;
        if *editor.source.read_untracked() == source {
            editor.show_problems(problems);
            wishes.set(case.wishes.or(wishes.get_untracked()).or(Some(Wishes::default())));
            case.defaults.into_iter().for_each(|latest| defaults.set(latest));
        }
    });
    Checked { wishes, defaults }
}

async fn check(worker: &WebWorker, source: &Source) -> (Vec<(&'static str, Diagnostic)>, CaseCheck) {
    let mut case = match worker.ask(&Order::CheckCase(source.clone()), Some(TIMEOUT_SECONDS)).await {
        Work::Case(case) => case,
        failure => CaseCheck { diagnostics: failure_in(failure).into_iter().collect(), ..CaseCheck::default() },
    };
    let text = &source.text;
    let from_naga = match case.is_for_naga {
        false => None,
        true => match worker.ask(&Order::CheckWithNaga(text.into()), Some(TIMEOUT_SECONDS)).await {
            // Both readers refuse the kernel, and one underline is enough.
            Work::Naga(Some(error)) if case.is_kernel_invalid => {
                case.diagnostics
                    .retain(|own| own.span.map(|span| span.line(text)) != error.span.map(|span| span.line(text)));
                Some(error)
            }
            Work::Naga(error) => error,
            failure => failure_in(failure),
        },
    };
    let own =
        std::mem::take(&mut case.diagnostics).into_iter().take(MOST_PROBLEMS).map(|diagnostic| ("kerf", diagnostic));
    (from_naga.map(|diagnostic| (NAGA, diagnostic)).into_iter().chain(own).collect(), case)
}

fn failure_in(work: Work) -> Option<Diagnostic> {
    let Work::Outcome(outcome) = work else { return None };
    let Outcome { status, message, .. } = *outcome;
    Some(Diagnostic::warning(format!("{}: {}", status.name(), message.unwrap_or_default())))
}
