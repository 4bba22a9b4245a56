//! Plans a case, has its targets run it, and keeps the findings.

use super::findings::Findings;
use super::notices::Notices;
use super::runner::Socket;
use super::{glsl, hunter, reducer, relay, scope};
use crate::choice::{is_in_page, naga_target};
use crate::messages::{
    AssemblyOrder, Order, ReductionEnd, ReductionOrder, RunnerAddress, Source, Surroundings, Wishes, Work,
};
use crate::web_worker::WebWorker;
use futures::future::{AbortHandle, abortable};
use kerf_case::{NoFiles, Plan};
use kerf_client::{Client, Failure, News, Welcome};
use kerf_model::{Answer, Diagnostic, Job, Language, Listing, Outcome, Status, TargetInfo, TargetKind, TargetSpec};
use kerf_translate::NAGA;
use kerf_verdict::{Bench, Selection};
use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

const NO_RUNNER: &str = "start `kerf serve` and open the address that it prints, to add this machine's drivers";

pub struct Coordinator {
    reference: WebWorker,
    webgpu: WebWorker,
    naga: WebWorker,
    reducer: WebWorker,
    webgpu_info: OnceCell<TargetInfo>,
    address: Rc<RefCell<Option<RunnerAddress>>>,
    client: Client,
    /// As it was when last asked.
    runner: RefCell<Result<Welcome, String>>,
    notices: Notices,
    last: RefCell<Option<Rc<Findings>>>,
    current: RefCell<Option<AbortHandle>>,
}

pub fn get() -> Rc<Coordinator> {
    thread_local! {
        static COORDINATOR: Rc<Coordinator> = Rc::new(Coordinator::new());
    }
    COORDINATOR.with(Rc::clone)
}

fn hear(news: News) {
    let text = match news {
        News::Lost(why) => Some(format!("The connection to the runner was lost ({why}). Reconnecting…")),
        News::Back => None,
    };
    get().notices.set("connection", text);
}

impl Coordinator {
    fn new() -> Self {
        let worker = || WebWorker::new(scope().location().href());
        let address = Rc::default();
        let (client, driver) = Client::new(Socket { address: Rc::clone(&address), hear });
        wasm_bindgen_futures::spawn_local(driver);
        Self {
            reference: worker(),
            webgpu: worker(),
            naga: worker(),
            reducer: worker(),
            webgpu_info: OnceCell::new(),
            address,
            client,
            runner: RefCell::new(Err(NO_RUNNER.into())),
            notices: Notices::default(),
            last: RefCell::new(None),
            current: RefCell::new(None),
        }
    }

    pub async fn survey(&self, address: Option<RunnerAddress>) -> Surroundings {
        self.address.replace(address);
        let (probed, ()) = futures::future::join(self.webgpu.ask(&Order::ProbeWebgpu, Some(0.0)), self.connect()).await;
        self.webgpu_info.get_or_init(|| match probed {
            Work::Webgpu(info) => info,
            failure => TargetInfo::new(TargetSpec::new(TargetKind::Webgpu, None), Err(failure.cause())),
        });
        self.surroundings()
    }

    async fn connect(&self) {
        if self.address.borrow().is_some() {
            let runner = self.client.connect().await;
            *self.runner.borrow_mut() = runner;
        }
    }

    /// The error is why there is no runner.
    fn client(&self) -> Result<&Client, String> {
        self.runner.borrow().as_ref().map(|_| &self.client).map_err(Clone::clone)
    }

    /// Only the gateway knows what a pattern stands for, and only now does it contact the runners.
    async fn select(&self, chosen: Option<Vec<TargetSpec>>, plan: &Plan) -> Result<Selection, Diagnostic> {
        let Selection { targets, named } = match chosen {
            Some(targets) => Selection { targets, named: true },
            None => self.surroundings().selection(&Wishes::of(plan)),
        };
        let find = async |target: &TargetSpec| {
            let Ok(client) = self.client() else { return Ok(Vec::new()) };
            let subject = target.to_string();
            self.notices.set(&subject, Some(format!("Looking for {target}…")));
            let found = client.find(target).await;
            self.notices.set(&subject, None);
            // The run then tells of the loss.
            found.or_else(|failure| if let Failure::Rejected(why) = failure { Err(why) } else { Ok(Vec::new()) })
        };
        let expanded = kerf_client::expand(&targets, plan.job.language, find).await.map_err(Diagnostic::error)?;
        Ok(Selection { named: named && expanded.named, ..expanded })
    }

    fn surroundings(&self) -> Surroundings {
        let reference = TargetInfo::new(TargetSpec::reference(), Ok("kerf's reference interpreter".into()));
        let detail = format!("{NAGA} in this page: it writes SPIR-V, and nothing runs");
        let naga = TargetInfo { compile_only: true, ..TargetInfo::new(naga_target(), Ok(detail)) };
        let runner = self.runner.borrow();
        let remote = runner.iter().flat_map(|runner| &runner.targets).filter(|target| !is_in_page(&target.id));
        Surroundings {
            targets: [&reference]
                .into_iter()
                .chain(self.webgpu_info.get())
                .chain(remote)
                .chain([&naga])
                .cloned()
                .collect(),
            runner: runner.as_ref().map(|runner| runner.runner.clone()).map_err(Clone::clone),
        }
    }

    pub async fn examine(&self, source: &Source, chosen: Option<Vec<TargetSpec>>) -> Work {
        self.until_stopped(self.examine_to_end(source, chosen)).await
    }

    pub async fn reduce(&self, order: ReductionOrder) -> Work {
        let reduction = async {
            self.last.take();
            self.connect().await;
            let plan = glsl::read(&order.source, &self.naga).await.and_then(|case| case.plan(&NoFiles));
            let Some(plan) = plan.map_or_else(|error| error.remainder.map(|plan| *plan), Some) else {
                return Work::Reduced(reducer::unreadable());
            };
            match self.select(order.chosen.clone(), &plan).await {
                Ok(Selection { targets, named }) => {
                    let order = Order::RunReducer { order, targets, named };
                    relay::serve(&self.reducer, &order, self, &self.notices).await
                }
                Err(error) => Work::Reduced(ReductionEnd::Refused { why: error.message, a_run_tells_more: false }),
            }
        };
        self.until_stopped(reduction).await
    }

    pub async fn hunt(&self, state: kerf_hunt::State, address: Option<RunnerAddress>) -> Work {
        self.address.replace(address);
        let hunt = async {
            self.connect().await;
            Work::HuntEnded(hunter::run(state, self).await)
        };
        self.until_stopped(hunt).await
    }

    /// What the runner has of stopped work is cancelled there.
    async fn until_stopped(&self, work: impl Future<Output = Work>) -> Work {
        let (work, handle) = abortable(work);
        self.current.replace(Some(handle));
        self.notices.during(work).await.unwrap_or(Work::Stopped)
    }

    pub fn stop(&self) {
        self.current.take().iter().for_each(AbortHandle::abort);
    }

    async fn examine_to_end(&self, source: &Source, chosen: Option<Vec<TargetSpec>>) -> Work {
        self.last.take();
        self.connect().await;
        let result = async {
            let planned = glsl::read(source, &self.naga).await.and_then(|case| case.plan(&NoFiles));
            let select = async move |plan: &Plan| self.select(chosen, plan).await;
            let (plan, _, mut examination) = kerf_verdict::examine_case(planned, select, self).await?;
            kerf_verdict::add_lineages(&plan, &mut examination, self).await;
            let report = Box::new(examination.report.clone());
            self.last.replace(Some(Rc::new(Findings::new(source.clone(), plan, examination))));
            Ok(report)
        };
        let result = result.await;
        self.connect().await;
        Work::Examined { result, surroundings: self.surroundings() }
    }

    pub fn findings(&self) -> Option<Rc<Findings>> {
        self.last.borrow().clone()
    }

    pub async fn write_up(&self, link: Option<&str>, system: &str) -> Work {
        let Some(findings) = self.findings() else { return Work::WriteUp(None) };
        self.until_stopped(async { Work::WriteUp(Some(findings.write_up(link, system, self).await)) }).await
    }

    pub async fn assemble(&self, order: AssemblyOrder) -> Result<Listing, String> {
        let AssemblyOrder { source, target, level, address } = order;
        self.address.replace(address);
        self.connect().await;
        let client = self.client().map_err(|why| format!("This pane needs a runner: {why}."))?;
        let plan = glsl::read(&source, &self.naga).await.and_then(|case| case.plan(&NoFiles));
        let job = plan.map_err(|error| error.diagnostic.with_line(&source.text))?.job;
        client.list(&target, &job, level, false).await.map_err(Failure::message)?.map_err(|outcome| {
            format!("{}: {}\n{}", outcome.status.name(), outcome.message.unwrap_or_default(), outcome.log)
        })
    }
}

impl Bench for Coordinator {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        // For LLVM IR, `ref` is native code.
        if is_in_page(target) && job.language != Language::Llvm {
            let (worker, order) = match target.kind {
                TargetKind::Ref => (&self.reference, Order::RunReference(target.clone(), Cow::Borrowed(job))),
                TargetKind::Webgpu => (&self.webgpu, Order::RunWebgpu(Cow::Borrowed(job))),
                _ => (&self.naga, Order::RunNaga(target.clone(), Cow::Borrowed(job))),
            };
            let answer = worker.run(&order, job.timeout_seconds, fresh).await;
            // To confirm a hang would leave a second endless kernel on the GPU for good.
            return Answer { fresh: answer.fresh || answer.outcome.status == Status::Timeout, ..answer };
        }
        let client = match self.client() {
            Ok(client) => client,
            Err(why) => return Outcome::unavailable(job.language, format!("it needs a runner: {why}")).into(),
        };
        let waits = |place: Option<u32>| {
            let text = place.map(|place| format!("{target} is number {place} in the runner's queue."));
            self.notices.set(&target.to_string(), text);
        };
        let answer = client.run(target, job, fresh, waits).await;
        waits(None);
        answer.unwrap_or_else(|failure| failure.into_outcome(job.language).into())
    }
}
