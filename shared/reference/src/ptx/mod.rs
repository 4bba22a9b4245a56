//! Reads PTX, both to judge by it and to run what NVRTC has made.
//!
//! ```text
//! syntax > calls (with each function's flow) > lower
//! ```
//!
//! Only what a kernel can reach is lowered. No instruction or suffix is skipped: one that is unknown is refused.

mod calls;
mod emulate;
mod flow;
mod lower;
mod memory;
mod syntax;
mod types;

pub use emulate::{Emulation, emulate_ptx};

use crate::compile::{Compiled, each_pass};
use crate::error::Result;
use kerf_model::Job;

const WARP_SIZE: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To know all that any correct GPU may compute.
    Judge,
    /// To compute what one does.
    Emulate,
}

pub fn compile(job: &Job, purpose: Purpose, is_observed: bool) -> Result<Compiled> {
    let module = syntax::Module::parse(&job.source)?;
    let (calls, lasting) = (calls::Calls::new(&module), memory::Lasting::new(&module, job)?);
    let context = lower::Context { module: &module, calls: &calls, lasting: &lasting, job, purpose, is_observed };
    let mut compiled = each_pass(job, Vec::new(), |pass| lower::program(context, pass))?;
    compiled.own_buffers = lasting.own_buffers;
    Ok(compiled)
}
