//! A host whose targets do what a test says.

use kerf_case::{Case, NoFiles};
use kerf_model::{Answer, Job, Outcome, Route, Stage, Status, TargetKind, TargetSpec};
use kerf_reduce::{Host, Input, Options, Progress, Reduction, Refusal, Tools, reduce};
use kerf_verdict::{Bench, Selection, Verdict, examine};
use std::cell::{Cell, RefCell};
use std::task::Poll;

pub const FAULTY: &str = "vulkan:faulty";

type Behaviour<'a> = Box<dyn Fn(&TargetSpec, &Job) -> Outcome + 'a>;

pub struct Planted<'a> {
    /// Of every target but `ref`.
    behaviour: Behaviour<'a>,
    /// Each case that the reducer has reported, in order.
    pub gains: RefCell<Vec<String>>,
    /// Only pauses take time.
    seconds: Cell<f64>,
}

/// What a correct device gives.
pub fn honest(job: &Job) -> Outcome {
    let outcome = kerf_reference::run(job, 1 << 26);
    let mut buffers = outcome.buffers;
    buffers.iter_mut().for_each(|contents| contents.certainty = None);
    if outcome.status == Status::Ran {
        Outcome::ran(route(job), buffers)
    } else {
        failed(job, Status::CompileError, Stage::Compile, "error: refused")
    }
}

/// What a device gives whose compiler changes the source so.
pub fn rewritten(job: &Job, rewrite: impl Fn(&str) -> String) -> Outcome {
    honest(&Job { source: rewrite(&job.source), ..job.clone() })
}

pub fn failed(job: &Job, status: Status, stage: Stage, message: &str) -> Outcome {
    Outcome::failed(route(job), status, stage, message)
}

fn route(job: &Job) -> Route {
    Route::new(job.language).through("planted", &[Stage::Translate, Stage::Compile, Stage::Run], None)
}

fn selection(targets: &str) -> Selection {
    Selection { targets: TargetSpec::parse_list(targets).unwrap(), named: true }
}

impl<'a> Planted<'a> {
    pub fn new(behaviour: impl Fn(&TargetSpec, &Job) -> Outcome + 'a) -> Self {
        Self { behaviour: Box::new(behaviour), gains: RefCell::default(), seconds: Cell::default() }
    }

    pub fn try_reduce(&self, text: &str, targets: &str, options: &Options) -> Result<Reduction, Refusal> {
        let input =
            Input::new(Case::read(text, None, &[]), &NoFiles).unwrap_or_else(|error| panic!("{error:?}\n{text}"));
        pollster::block_on(reduce(input, &selection(targets), options, self))
    }

    pub fn reduce(&self, text: &str) -> Reduction {
        self.try_reduce(text, FAULTY, &Options::default()).unwrap_or_else(|refusal| panic!("{refusal}\n{text}"))
    }

    /// On `ref` and the faulty target.
    pub fn verdict(&self, text: &str) -> Verdict {
        let plan = Case::read(text, None, &[]).and_then(|case| case.plan(&NoFiles)).unwrap();
        pollster::block_on(examine(&plan, &selection(&format!("ref {FAULTY}")), self)).report.verdict
    }
}

impl Bench for Planted<'_> {
    async fn run(&self, target: &TargetSpec, job: &Job, _: bool) -> Answer {
        // No answer comes at once, so that several jobs are under way together.
        let mut has_waited = false;
        let wait = |context: &mut std::task::Context| {
            context.waker().wake_by_ref();
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        };
        std::future::poll_fn(wait).await;
        if target.kind == TargetKind::Ref { kerf_reference::run(job, 1 << 26) } else { (self.behaviour)(target, job) }
            .into()
    }
}

impl Host for Planted<'_> {
    fn tools(&self) -> &impl Tools {
        self
    }

    fn report(&self, _: &Progress, gain: Option<&str>) {
        self.gains.borrow_mut().extend(gain.map(Into::into));
    }
}

impl Tools for Planted<'_> {
    fn seconds(&self) -> f64 {
        self.seconds.get()
    }

    async fn pause(&self, seconds: f64) {
        self.seconds.set(self.seconds.get() + seconds);
    }
}
