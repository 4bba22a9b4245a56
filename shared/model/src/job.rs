//! Everything that a target needs to run a kernel once.

use crate::{Scalar, Slot, Space, limits};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Wgsl,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wgsl => "wgsl",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub language: Language,
    pub source: String,
    pub passes: Vec<Pass>,
    pub buffers: Vec<Buffer>,
    pub constants: Vec<Constant>,
    /// For each compile and for each run.
    pub timeout_seconds: f64,
}

/// One dispatch. Passes run in order, over the same buffers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    pub entry: String,
    pub workgroups: [u32; 3],
    /// Indices into [`Job::buffers`] of what the entry uses.
    pub buffers: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    /// The kernel's variable.
    pub name: String,
    pub slot: Slot,
    pub space: Space,
    /// A multiple of 4 bytes, and at least the smallest size of the variable's type.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// The value of an override.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constant {
    pub name: String,
    pub id: Option<u16>,
    pub scalar: Scalar,
    pub bits: u64,
}

impl Constant {
    /// The name by which WebGPU knows it.
    pub fn key(&self) -> String {
        self.id.map_or_else(|| self.name.clone(), |id| id.to_string())
    }

    pub fn value(&self) -> f64 {
        self.scalar.to_f64(self.bits)
    }
}

impl Job {
    /// The buffers that a target hands back.
    pub fn outputs(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter().filter(|buffer| buffer.space == Space::ReadWrite)
    }

    /// Checks a job that someone else's program made. One made from a case always passes.
    pub fn check(&self) -> Result<(), String> {
        limits::SOURCE_BYTES.check(self.source.len() as u64)?;
        limits::BUFFER_BYTES.check(self.buffers.iter().map(|buffer| buffer.bytes.len() as u64).sum())?;
        limits::PASSES.check(self.passes.len() as u64)?;
        if !(self.timeout_seconds > 0.0 && self.timeout_seconds.is_finite()) {
            return Err("the timeout must be a positive number of seconds".into());
        }
        if let Some(odd) = self.buffers.iter().find(|buffer| buffer.bytes.is_empty() || buffer.bytes.len() % 4 != 0) {
            return Err(format!("the size of buffer `{}` must be a positive multiple of 4 bytes", odd.name));
        }
        for pass in &self.passes {
            pass.workgroups.iter().try_for_each(|&count| limits::WORKGROUPS_PER_AXIS.check(count.into()))?;
            if pass.buffers.iter().any(|&index| index >= self.buffers.len()) {
                return Err(format!("pass `{}` uses a buffer that the job lacks", pass.entry));
            }
        }
        Ok(())
    }
}
