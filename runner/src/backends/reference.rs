//! `ref`, in a worker like any other target, so that one watchdog serves for all.

use super::lli::Lli;
use super::{Backend, Device, Driver, Session, Task};
use kerf_model::{Outcome, Stage, TargetKind};
use kerf_protocol::worker::Progress;

pub struct Reference;

impl Backend for Reference {
    fn kind(&self) -> TargetKind {
        TargetKind::Ref
    }

    fn system_drivers(&self, _: &[Driver]) -> Vec<Driver> {
        vec![Driver::default()]
    }

    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)] {
        &[]
    }

    fn open(&self, driver: &Driver) -> Box<dyn Session> {
        Lli::of(driver).map_or(Box::new(Self), |lli| Box::new(lli))
    }
}

impl Session for Reference {
    fn devices(&mut self) -> Vec<Device> {
        let tools = format!("kerf {}", env!("CARGO_PKG_VERSION"));
        vec![Device {
            name: "reference interpreter".into(),
            tools,
            features: vec!["f16".into(), "subgroups".into()],
            ..Device::default()
        }]
    }

    fn run(&mut self, Task { job, progress, target, .. }: &Task) -> Outcome {
        progress(Progress { stage: Stage::Run, route: kerf_reference::route(job.language) });
        kerf_reference::run_with(job, &kerf_reference::Settings::for_target(target))
    }
}
