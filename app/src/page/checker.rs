//! Checks the text in a worker as it is typed.

use super::editor::Editor;
use super::worker_script;
use crate::messages::{CaseCheck, Order, Work};
use crate::web_worker::WebWorker;
use futures::StreamExt;
use futures::channel::mpsc;
use kerf_model::{Diagnostic, Outcome, TargetSpec};
use kerf_translate::NAGA;
use leptos::prelude::*;
use std::time::Duration;

const PAUSE_IN_TYPING: Duration = Duration::from_millis(120);
const TIMEOUT_SECONDS: f64 = 10.0;
const MOST_PROBLEMS: usize = 50;

/// Returns the targets that the case names; `None` from loading a text until it has been read.
pub fn check_as_typed(editor: Editor) -> RwSignal<Option<Vec<TargetSpec>>> {
    let case_targets = RwSignal::new(None);
    let (notify, mut edits) = mpsc::unbounded();
    Effect::new(move || {
        editor.text.track();
        let _ = notify.unbounded_send(());
    });
    Effect::new(move || {
        editor.loaded.track();
        case_targets.set(None);
    });
    leptos::task::spawn_local(async move {
        let worker = WebWorker::new(worker_script());
        while edits.next().await.is_some() {
            gloo::timers::future::sleep(PAUSE_IN_TYPING).await;
            while edits.try_recv().is_ok() {}
            let text = editor.text.get_untracked();
            let (problems, targets) = check(&worker, &text).await;
            if *editor.text.read_untracked() == text {
                editor.show_problems(problems);
                case_targets.set(targets.or(case_targets.get_untracked()).or(Some(Vec::new())));
            }
        }
    });
    case_targets
}

async fn check(worker: &WebWorker, text: &str) -> (Vec<(&'static str, Diagnostic)>, Option<Vec<TargetSpec>>) {
    let mut case = match worker.ask(&Order::CheckCase(text.into()), Some(TIMEOUT_SECONDS)).await {
        Work::Case(case) => case,
        failure => CaseCheck { diagnostics: failure_in(failure).into_iter().collect(), ..CaseCheck::default() },
    };
    let from_naga = match case.is_within_limits {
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
    (from_naga.map(|diagnostic| (NAGA, diagnostic)).into_iter().chain(own).collect(), case.targets)
}

fn failure_in(work: Work) -> Option<Diagnostic> {
    let Work::Outcome(outcome) = work else { return None };
    let Outcome { status, message, .. } = *outcome;
    Some(Diagnostic::warning(format!("{}: {}", status.name(), message.unwrap_or_default())))
}
