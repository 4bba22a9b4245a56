//! The element that the user has picked, and how `ref` came by it.

use crate::messages::{Element, Order, TraceOrder, Traced, Work};
use crate::page::browser::{show_trace, worker_script};
use crate::page::editor::Editor;
use crate::page::runs::Runs;
use crate::page::words::{counted, with_code};
use crate::web_worker::WebWorker;
use futures::future::{AbortHandle, abortable};
use kerf_model::TargetKind;
use kerf_verdict::Report;
use leptos::prelude::*;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Tracer {
    pub picked: RwSignal<Option<Element>>,
    /// `None` while it is worked out.
    traced: RwSignal<Option<Result<Traced, String>>>,
    worker: StoredValue<Rc<WebWorker>, LocalStorage>,
    current: StoredValue<Option<AbortHandle>>,
    editor: Editor,
    runs: Runs,
}

/// That at which the first `ref` ran, which only its route tells.
fn subgroup_size(report: &Report) -> Option<u32> {
    let reference = report.targets.iter().find(|target| target.id.kind == TargetKind::Ref)?;
    reference
        .route
        .split_once("subgroup=")?
        .1
        .trim_end_matches(')')
        .parse()
        .ok()
        .filter(|size: &u32| size.is_power_of_two() && *size <= 128)
}

impl Tracer {
    pub fn new(editor: Editor, runs: Runs) -> Self {
        let tracer = Self {
            picked: RwSignal::default(),
            traced: RwSignal::default(),
            worker: StoredValue::new_local(Rc::new(WebWorker::new(worker_script()))),
            current: StoredValue::new(None),
            editor,
            runs,
        };
        let clear = move |_: &((), ()), _: Option<&((), ())>, _| {
            if tracer.picked.read_untracked().is_some() {
                tracer.clear();
            }
        };
        Effect::watch(move || (editor.source.track(), runs.state.track()), clear, false);
        tracer
    }

    fn clear(self) {
        self.current.read_value().iter().for_each(AbortHandle::abort);
        self.picked.set(None);
        self.show(None);
    }

    fn show(self, traced: Option<Result<Traced, String>>) {
        let found = traced.as_ref().and_then(|traced| traced.as_ref().ok());
        show_trace(found.map_or(&[], |found| &found.lines));
        self.editor.show_values(found.map_or(&[], |found| &found.seen));
        self.traced.set(traced);
    }

    pub fn pick(self, element: Element) {
        self.clear();
        self.picked.set(Some(element.clone()));
        let (source, state) = (self.editor.source.get_untracked(), self.runs.state.read_untracked());
        let Some((_, report)) = state.report().filter(|(examined, _)| **examined == source) else {
            return self.show(Some(Err("The text has changed, so run it again to trace a value.".into())));
        };
        let order = Order::Trace(TraceOrder { source, element, subgroup_size: subgroup_size(report) });
        let worker = self.worker.get_value();
        let (work, handle) = abortable(async move {
            self.show(Some(match worker.ask(&order, None).await {
                Work::Traced(traced) => traced,
                failure => Err(failure.cause()),
            }));
        });
        self.current.set_value(Some(handle));
        leptos::task::spawn_local(async move { work.await.unwrap_or_default() });
    }
}

#[component]
pub fn TraceBar(tracer: Tracer) -> impl IntoView {
    let sentence = move || match tracer.traced.get() {
        None => "Tracing…".to_owned(),
        Some(Err(why)) => why,
        Some(Ok(Traced { summary, lines, .. })) if lines.is_empty() => summary,
        Some(Ok(Traced { summary, lines, .. })) => {
            let lines = counted(lines.len() as u64, "marked line");
            format!("{summary} It comes from the {lines}. Point at an expression to see its values on `ref`.")
        }
    };
    view! {
        <Show when=move || tracer.picked.read().is_some()>
            <div class="trace">
                <p role="status">{move || with_code(&sentence())}</p>
                <button class="close" aria-label="Clear the trace" on:click=move |_| tracer.clear()>"×"</button>
            </div>
        </Show>
    }
}
