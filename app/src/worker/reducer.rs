//! The reducer's own worker. It has its parent run every job, and is stopped by being ended.

use super::tools::WorkerTools;
use super::{glsl, post};
use crate::messages::{Aside, Post, Reduced, ReductionEnd, ReductionOrder, Source};
use futures::channel::oneshot;
use kerf_case::NoFiles;
use kerf_model::{Answer, Job, Language, TargetSpec};
use kerf_reduce::{Host, Input, Progress, Reduction, Refusal, Tools};
use kerf_verdict::{Bench, Selection, Verdict};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

thread_local! {
    static WAITING: RefCell<HashMap<u64, oneshot::Sender<Answer>>> = RefCell::default();
}

struct Parent {
    language: Language,
    next_id: Cell<u64>,
    tools: WorkerTools,
}

pub async fn run(ReductionOrder { source, options, .. }: ReductionOrder, selection: Selection) -> ReductionEnd {
    let tools = WorkerTools::new();
    let Ok(input) = Input::new(glsl::read(&source, &tools.naga).await, &NoFiles) else { return unreadable() };
    let parent = Parent { language: input.language(), next_id: Cell::new(0), tools };
    match kerf_reduce::reduce(input, &selection, &options, &parent).await {
        Ok(mut reduction) => {
            let as_wgsl = reduction.wgsl.take().map(|it| reduced(*it, Language::Wgsl));
            ReductionEnd::Reduced([reduced(reduction, parent.language)].into_iter().chain(as_wgsl).collect())
        }
        Err(Refusal::Lost(why)) => ReductionEnd::Lost(why),
        Err(refusal) => ReductionEnd::Refused {
            a_run_tells_more: refusal.report().is_some_and(|report| report.verdict != Verdict::Timeout),
            why: match refusal {
                // Its reason may count the lines of the reducer's text. The run's counts the user's.
                Refusal::NoFinding(report) => {
                    format!("there is nothing to reduce, since the verdict is `{}`", report.verdict.name())
                }
                other => other.to_string(),
            },
        },
    }
}

pub fn unreadable() -> ReductionEnd {
    ReductionEnd::Refused { why: "the case cannot be read".into(), a_run_tells_more: true }
}

fn source_of(case: &str, language: Language) -> Source {
    Source { text: case.into(), extension: kerf_case::text_extension(language).into() }
}

fn reduced(Reduction { case, progress, report, notes, .. }: Reduction, language: Language) -> Reduced {
    Reduced { source: source_of(&case, language), language, tokens: progress.tokens, report, notes }
}

pub fn take_answer(id: u64, answer: Answer) {
    if let Some(waiter) = WAITING.with_borrow_mut(|waiting| waiting.remove(&id)) {
        let _ = waiter.send(answer);
    }
}

impl Bench for Parent {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        let id = self.next_id.replace(self.next_id.get() + 1);
        let (waiter, answer) = oneshot::channel();
        WAITING.with_borrow_mut(|waiting| waiting.insert(id, waiter));
        post(&Post::Aside(Aside::Job { id, target: target.clone(), job: Box::new(job.clone()), fresh }));
        answer.await.expect("a waiter is dropped only when it is answered")
    }
}

impl Host for Parent {
    fn tools(&self) -> &impl Tools {
        &self.tools
    }

    fn report(&self, progress: &Progress, gain: Option<&str>) {
        post(&Post::Aside(Aside::Progress(progress.clone(), gain.map(|case| source_of(case, self.language)))));
    }
}
