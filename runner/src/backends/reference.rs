//! `ref`, in a worker like any other target, so that one watchdog serves for all.

use super::{Backend, Device, Driver, Session};
use kerf_model::{Job, Outcome, Stage, TargetKind, TargetOptions};
use kerf_protocol::worker::Progress;

pub struct Reference;

impl Backend for Reference {
    fn kind(&self) -> TargetKind {
        TargetKind::Ref
    }

    fn drivers(&self) -> Vec<Driver> {
        vec![Driver::default()]
    }

    fn advice(&self) -> Vec<(Option<&'static str>, &'static str)> {
        Vec::new()
    }

    fn open(&self) -> Box<dyn Session> {
        Box::new(Self)
    }
}

impl Session for Reference {
    fn devices(&self) -> Vec<Device> {
        vec![Device {
            name: "reference interpreter".into(),
            driver: "kerf".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            is_gpu: false,
            features: vec!["f16".into()],
        }]
    }

    fn run(&mut self, _: usize, _: &TargetOptions, job: &Job, progress: &dyn Fn(Progress)) -> Outcome {
        progress(Progress { stage: Stage::Run, route: kerf_reference::route(job.language) });
        kerf_reference::run(job, kerf_reference::STEP_BUDGET)
    }

    fn is_spent(&self) -> bool {
        false
    }
}
