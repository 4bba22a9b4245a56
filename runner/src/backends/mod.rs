//! The kinds of target that a runner has. Adding one takes a module here and a line in [`ALL`].

mod reference;
mod vulkan_drivers;
mod wgpu_native;

use kerf_model::{Job, Outcome, TargetKind, TargetOptions};
use kerf_protocol::worker::Progress;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

pub static ALL: [&dyn Backend; 4] =
    [&reference::Reference, &wgpu_native::VULKAN, &wgpu_native::METAL, &wgpu_native::DX12];

pub fn find(kind: TargetKind) -> Option<&'static dyn Backend> {
    ALL.into_iter().find(|backend| backend.kind() == kind)
}

pub trait Backend: Sync {
    fn kind(&self) -> TargetKind;

    /// The drivers that may be installed. This runs in the main process, so it only looks at files.
    fn drivers(&self) -> Vec<Driver>;

    /// Devices that people can be expected to want, and how to get each. `None` stands for any.
    fn advice(&self) -> Vec<(Option<&'static str>, &'static str)>;

    /// Loads the driver that this worker's environment selects.
    fn open(&self) -> Box<dyn Session>;
}

/// A loaded driver. It lives in a worker process, and may crash or hang.
pub trait Session {
    fn devices(&self) -> Vec<Device>;

    /// `device` is an index into [`Self::devices`], and the same for every job of a session.
    fn run(&mut self, device: usize, options: &TargetOptions, job: &Job, progress: &dyn Fn(Progress)) -> Outcome;

    /// Whether an error has left it unfit for another job.
    fn is_spent(&self) -> bool;
}

/// The environment that makes a worker load one driver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Driver {
    pub environment: Vec<(&'static str, OsString)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    /// The driver's name as people know it, in one word.
    pub driver: String,
    pub version: String,
    pub is_gpu: bool,
    pub features: Vec<String>,
}

impl Device {
    /// The driver as a step of a route.
    pub fn tool(&self) -> String {
        format!("{} {}", self.driver, self.version).trim_end().into()
    }
}
