//! Plans a case, has its targets run it, and keeps the findings.

use super::findings::Findings;
use super::runner::Runner;
use super::{glsl, relay, scope};
use crate::choice::{is_in_page, naga_target};
use crate::messages::{AssemblyOrder, Order, ReductionOrder, RunnerAddress, Source, Surroundings, Wishes, Work};
use crate::web_worker::WebWorker;
use futures::future::{AbortHandle, abortable};
use kerf_case::{NoFiles, Plan};
use kerf_model::{Answer, Job, Language, Listing, Outcome, Status, TargetInfo, TargetKind, TargetSpec};
use kerf_translate::NAGA;
use kerf_verdict::{Bench, Examination, Selection};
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
    address: RefCell<Option<RunnerAddress>>,
    runner: RefCell<Result<Rc<Runner>, String>>,
    last: RefCell<Option<Rc<Findings>>>,
    current: RefCell<Option<AbortHandle>>,
}

pub fn get() -> Rc<Coordinator> {
    thread_local! {
        static COORDINATOR: Rc<Coordinator> = Rc::new(Coordinator {
            reference: WebWorker::new(scope().location().href()),
            webgpu: WebWorker::new(scope().location().href()),
            naga: WebWorker::new(scope().location().href()),
            reducer: WebWorker::new(scope().location().href()),
            webgpu_info: OnceCell::new(),
            address: RefCell::new(None),
            runner: RefCell::new(Err(NO_RUNNER.into())),
            last: RefCell::new(None),
            current: RefCell::new(None),
        });
    }
    COORDINATOR.with(Rc::clone)
}

impl Coordinator {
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
        let is_open = self.runner.borrow().as_ref().is_ok_and(|runner| runner.is_open());
        let address = self.address.borrow().clone();
        if let Some(address) = address.filter(|_| !is_open) {
            let runner = Runner::connect(&address).await.map(Rc::new);
            *self.runner.borrow_mut() = runner;
        }
    }

    fn surroundings(&self) -> Surroundings {
        let id = TargetSpec::new(TargetKind::Ref, None);
        let reference = TargetInfo::new(id, Ok("kerf's reference interpreter".into()));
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
            runner: runner.as_ref().map(|runner| runner.name.clone()).map_err(Clone::clone),
        }
    }

    pub async fn examine(&self, source: &Source, chosen: Option<Vec<TargetSpec>>) -> Work {
        self.until_stopped(self.examine_to_end(source, chosen)).await
    }

    pub async fn reduce(&self, order: ReductionOrder) -> Work {
        let reduction = async {
            self.last.take();
            self.connect().await;
            relay::serve(&self.reducer, &Order::RunReducer(order, self.surroundings()), self).await
        };
        self.until_stopped(reduction).await
    }

    async fn until_stopped(&self, work: impl Future<Output = Work>) -> Work {
        let (work, handle) = abortable(work);
        self.current.replace(Some(handle));
        if let Ok(work) = work.await {
            return work;
        }
        let runner = self.runner.borrow().clone();
        if let Ok(runner) = runner {
            runner.close().await;
        }
        Work::Stopped
    }

    pub fn stop(&self) {
        self.current.take().iter().for_each(AbortHandle::abort);
    }

    async fn examine_to_end(&self, source: &Source, chosen: Option<Vec<TargetSpec>>) -> Work {
        self.last.take();
        self.connect().await;
        let select = |plan: &Plan| match chosen {
            Some(targets) => Selection { targets, named: true },
            None => self.surroundings().selection(&Wishes::of(plan)),
        };
        let keep = |plan, examination: Examination| {
            let report = Box::new(examination.report.clone());
            self.last.replace(Some(Rc::new(Findings::new(source.clone(), plan, examination))));
            report
        };
        let result = match glsl::read(source, &self.naga).await.and_then(|case| case.plan(&NoFiles)) {
            Ok(plan) => {
                let mut examination = kerf_verdict::examine(&plan, &select(&plan), self).await;
                kerf_verdict::add_lineages(&plan, &mut examination, self).await;
                Ok(keep(plan, examination))
            }
            Err(error) => {
                let examination = match error.remainder.as_deref().map(select) {
                    Some(selection) => kerf_verdict::examine_remainder(&error, &selection, self).await,
                    None => None,
                };
                let found = error.remainder.zip(examination).ok_or(error.diagnostic);
                found.map(|(plan, examination)| keep(Plan { repeat: 1, ..*plan }, examination))
            }
        };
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
        let runner = self.runner.borrow().clone().map_err(|why| format!("This pane needs a runner: {why}."))?;
        let plan = glsl::read(&source, &self.naga).await.and_then(|case| case.plan(&NoFiles));
        let job = plan.map_err(|error| error.diagnostic.with_line(&source.text))?.job;
        runner.list(target, job, level).await?.map_err(|outcome| {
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
        let runner = self.runner.borrow().clone();
        let answer = async { runner.map_err(|why| format!("it needs a runner: {why}"))?.run(target, job, fresh).await };
        answer.await.unwrap_or_else(|message| Outcome::unavailable(job.language, message).into())
    }
}
