//! Worker processes. Every driver and compiler, and naga too, runs in one, because they crash and hang.
//!
//! The parent writes an [`Order`] to the worker's standard input and reads events from its standard
//! output, each behind its length in four bytes.

pub mod child;
mod launcher;
mod naga;
mod process;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod stack;

pub use launcher::{Launcher, Sandbox};
pub use naga::ask_naga;
pub use process::{Worker, describe_exit, is_from_outside};

use crate::backends::{Device, Driver, View, translation};
use kerf_model::{Job, Listing, Outcome, TargetKind, TargetSpec};
use kerf_report::Translation;
use kerf_translate::{Emission, EmitError};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    Devices {
        kind: TargetKind,
        driver: Driver,
    },
    /// Asks the driver's library for [`Work::Architecture`].
    Simulator {
        kind: TargetKind,
        driver: Driver,
    },
    Job(Box<JobOrder<'a>>),
    Emit(Emission),
    CompileGlsl {
        source: String,
        spirv_minor_version: u8,
    },
    /// Makes WGSL of one pass of a SPIR-V job.
    Import {
        job: Cow<'a, Job>,
        pass: usize,
    },
    Translate(Box<translation::Request<'a>>),
}

/// Runs the job, or with a `view` shows its assembly.
#[derive(Serialize, Deserialize)]
pub struct JobOrder<'a> {
    pub target: TargetSpec,
    pub driver: Driver,
    pub device: Device,
    pub job: Cow<'a, Job>,
    pub view: Option<View>,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Devices(Vec<Device>),
    Architecture(Result<Option<String>, String>),
    /// Also the answer to any order on which the worker failed, died or hung.
    Outcome(Box<Outcome>),
    Emitted(#[serde(with = "serde_bytes")] Vec<u8>),
    Listed(Listing),
    Imported {
        source: String,
        entry: String,
    },
    NotEmitted(EmitError),
    Translated(Result<Box<Translation>, String>),
}
