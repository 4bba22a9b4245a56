//! Worker processes. Every driver, and naga too, runs in one, because they crash and hang.
//!
//! The parent writes an [`Order`] to the worker's standard input and reads events from its standard
//! output, each behind its length in four bytes.

pub mod child;
mod process;

pub use process::{Lost, Worker};

use crate::backends::Device;
use kerf_model::{Job, Outcome, TargetKind, TargetSpec};
use kerf_translate::{Emission, EmitError};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    Devices(TargetKind),
    Run { target: TargetSpec, device: usize, job: Cow<'a, Job> },
    Emit(Emission),
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Devices(Vec<Device>),
    /// Also the answer to any order on which the worker panicked.
    Outcome(Box<Outcome>),
    Emitted(#[serde(with = "serde_bytes")] Vec<u8>),
    NotEmitted(EmitError),
}
