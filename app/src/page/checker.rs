//! Checks the text in a worker as it is typed.

use super::editor::Editor;
use super::worker_script;
use crate::messages::{CaseCheck, Order, Source, Wishes, Work};
use crate::web_worker::WebWorker;
use futures::StreamExt;
use futures::channel::mpsc;
use kerf_model::{Diagnostic, Outcome};
use kerf_translate::NAGA;
use leptos::prelude::*;
use std::time::Duration;

const PAUSE_IN_TYPING: Duration = Duration::from_millis(120);
const TIMEOUT_SECONDS: f64 = 10.0;
const MOST_PROBLEMS: usize = 50;

/// Returns what the case says of its targets; `None` from loading a text until it has been read.
pub fn check_as_typed(editor: Editor) -> RwSignal<Option<Wishes>> {
    let wishes = RwSignal::new(None);
    let (notify, mut edits) = mpsc::unbounded();
    Effect::new(move || {
        editor.source.track();
        if !editor.is_shrinking.get() {
            let _ = notify.unbounded_send(());
        }
    });
    Effect::new(move || {
        editor.loaded.track();
        wishes.set(None);
    });
    leptos::task::spawn_local(async move {
        let worker = WebWorker::new(worker_script());
        while edits.next().await.is_some() {
            gloo::timers::future::sleep(PAUSE_IN_TYPING).await;
            while edits.try_recv().is_ok() {}
            let source = editor.source.get_untracked();
            let (problems, latest) = check(&worker, &source).await;
            if *editor.source.read_untracked() == source {
                editor.show_problems(problems);
                wishes.set(latest.or(wishes.get_untracked()).or(Some(Wishes::default())));
            }
        }
    });
    wishes
}

async fn check(worker: &WebWorker, source: &Source) -> (Vec<(&'static str, Diagnostic)>, Option<Wishes>) {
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
    let own = case.diagnostics.into_iter().take(MOST_PROBLEMS).map(|diagnostic| ("kerf", diagnostic));
    (from_naga.map(|diagnostic| (NAGA, diagnostic)).into_iter().chain(own).collect(), case.wishes)
}

fn failure_in(work: Work) -> Option<Diagnostic> {
    let Work::Outcome(outcome) = work else { return None };
    let Outcome { status, message, .. } = *outcome;
    Some(Diagnostic::warning(format!("{}: {}", status.name(), message.unwrap_or_default())))
}
