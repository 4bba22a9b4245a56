//! The reducer's own worker. It has its parent run every job, and is stopped by being ended.

use super::{glsl, post, scope};
use crate::messages::{Aside, Post, ReductionEnd, ReductionOrder, Source, Surroundings, Wishes};
use crate::web_worker::WebWorker;
use futures::channel::oneshot;
use kerf_case::NoFiles;
use kerf_model::{Answer, Job, Language, TargetSpec};
use kerf_reduce::{Host, Input, Options, Progress, Refusal};
use kerf_verdict::{Bench, Selection, Verdict};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

thread_local! {
    static WAITING: RefCell<HashMap<u64, oneshot::Sender<Answer>>> = RefCell::default();
}

struct Parent {
    language: Language,
    next_id: Cell<u64>,
}

pub async fn run(ReductionOrder { source, chosen, keep }: ReductionOrder, surroundings: &Surroundings) -> ReductionEnd {
    let naga = WebWorker::new(scope().location().href());
    let Ok(input) = Input::new(glsl::read(&source, &naga).await, &NoFiles) else {
        return ReductionEnd::Refused { why: "the case cannot be read".into(), a_run_tells_more: true };
    };
    let selection = match chosen {
        Some(targets) => Selection { targets, named: true },
        None => surroundings.selection(&Wishes::of(&input.plan)),
    };
    let parent = Parent { language: input.language(), next_id: Cell::new(0) };
    match kerf_reduce::reduce(input, &selection, &Options { jobs: 1, keep, ..Options::default() }, &parent).await {
        Ok(reduction) => ReductionEnd::Reduced(Box::new(reduction)),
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
    fn report(&self, progress: &Progress, gain: Option<&str>) {
        let source =
            |text: &str| Source { text: text.into(), extension: kerf_case::text_extension(self.language).into() };
        post(&Post::Aside(Aside::Progress(progress.clone(), gain.map(source))));
    }
}
