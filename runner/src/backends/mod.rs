//! The kinds of target that a runner has. Adding one takes a module here and a line in [`ALL`].

mod cuda;
mod hip;
pub mod lli;
mod ocloc;
mod opencl;
mod reference;
pub mod search;
pub mod spirv_val;
pub mod through_naga;
pub mod translation;
pub mod vendor;
mod vulkan;
mod wgpu_native;

pub use kerf_protocol::Level;

use kerf_model::{Job, Listing, Outcome, Route, Stage, Status, TargetKind, TargetSpec};
use kerf_protocol::worker::Progress;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub static ALL: [&dyn Backend; 8] = [
    &reference::Reference,
    &wgpu_native::VULKAN,
    &wgpu_native::METAL,
    &wgpu_native::DX12,
    &cuda::Cuda,
    &hip::Hip,
    &opencl::OpenCl,
    &ocloc::Ocloc,
];

pub fn find(kind: TargetKind) -> Option<&'static dyn Backend> {
    ALL.into_iter().find(|backend| backend.kind() == kind)
}

/// Methods other than `open` run in the main process, so they only look at files.
pub trait Backend: Sync {
    fn kind(&self) -> TargetKind;

    /// The drivers that are installed in one folder.
    fn drivers_in(&self, _root: &Path) -> Vec<Driver> {
        Vec::new()
    }

    /// The drivers that the system knows of. `found` are those of the folders.
    fn system_drivers(&self, _found: &[Driver]) -> Vec<Driver> {
        Vec::new()
    }

    /// Targets that people can be expected to want, by their device, and how to get each.
    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)];

    /// Whether a device's name is an architecture, which means "compile only".
    fn is_architecture(&self, _name: &str) -> bool {
        false
    }

    /// With the variables that stand for options of the target, where the driver takes those in no other way.
    fn driver_for(&self, driver: &Driver, _target: &TargetSpec) -> Driver {
        driver.clone()
    }

    /// The variables with which a reproducer finds this driver or toolchain.
    fn reproducer_environment(&self, driver: &Driver) -> Vec<(String, OsString)> {
        driver.environment.clone()
    }

    /// Runs in a worker that has the driver's environment.
    fn open(&self, driver: &Driver) -> Box<dyn Session>;
}

/// A loaded driver. It lives in a worker process, and may crash or hang.
pub trait Session {
    fn devices(&mut self) -> Vec<Device>;

    /// The device and the target's options are the same for every task of a session.
    fn run(&mut self, task: &Task) -> Outcome;

    /// The code that the target's compiler makes of the job. The error tells why there is none.
    fn assembly(&mut self, task: &Task, _view: View) -> Result<Listing, Box<Outcome>> {
        let message = "only cuda, hip and ocloc show their assembly";
        Err(Box::new(Outcome::failed(Route::new(task.job.language), Status::Unsupported, Stage::Start, message)))
    }

    /// Whether an error has left it unfit for another job.
    fn is_spent(&self) -> bool {
        false
    }
}

pub struct Task<'a> {
    pub device: &'a Device,
    pub target: &'a TargetSpec,
    pub job: &'a Job,
    pub progress: &'a dyn Fn(Progress),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub level: Level,
    /// Whether it is tidied and tied to the case's lines, or just as the compiler prints it.
    pub is_listing: bool,
}

/// What makes a worker load one driver or toolchain.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Driver {
    pub environment: Vec<(String, OsString)>,
    /// The folder that the toolchain is installed in.
    pub root: Option<PathBuf>,
    /// A library that takes the place of the vendor's GPU driver; for `ref`, the program `lli`.
    pub library: Option<PathBuf>,
    /// What else a confined worker must be able to read.
    pub needs: Vec<PathBuf>,
    /// From `kerf.toml`.
    pub name: Option<String>,
    pub is_default: bool,
}

impl Driver {
    pub fn at(root: &Path) -> Self {
        Self { root: Some(root.into()), ..Self::default() }
    }

    #[must_use]
    pub fn with(mut self, variable: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((variable.into(), value.into()));
        self
    }

    /// The same if there is a value.
    fn with_some(self, variable: &str, value: Option<impl Into<OsString>>) -> Self {
        value.into_iter().fold(self, |driver, value| driver.with(variable, value))
    }

    fn find(&self, patterns: &[&str]) -> Option<PathBuf> {
        search::first(self.root.as_deref()?, patterns)
    }
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Class {
    Gpu,
    #[default]
    Cpu,
    /// A target of `kerf.toml`.
    Simulator,
    /// No device: the toolchain by itself.
    Compiler,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// Its place in the driver's own list.
    pub ordinal: usize,
    pub class: Class,
    pub name: String,
    /// The driver's name as people know it, in one word.
    pub driver: String,
    /// What `toolchain=` picks by: the version of the driver, or for CUDA and HIP of the compiler.
    pub version: String,
    /// For lists: the tools and their versions.
    pub tools: String,
    /// The device's own; for a compiler, an example.
    pub architecture: Option<String>,
    pub features: Vec<String>,
}
