//! Hands code objects to kerf's emulator in place of a driver.

use crate::backends::vendor::guard::{GUARD_BYTES, Guarded};
use crate::backends::vendor::module_api::Module;
use crate::backends::vendor::{Call, Failure};
use kerf_amdgpu::{ARCHITECTURES, Dispatch, Error, Line, Work};
use kerf_model::{Executed, Question, Status};

pub fn check_architecture(architecture: &str) -> Result<(), Failure> {
    if ARCHITECTURES.iter().any(|known| architecture.split(':').next() == Some(known)) {
        return Ok(());
    }
    Err(Failure::unsupported(format!("the emulator has no {architecture}; it has {}", ARCHITECTURES.join(" "))))
}

/// `lines` has each module's disassembly. It returns the answer to the question.
pub fn run(
    modules: &[Module],
    lines: Vec<Vec<Line>>,
    calls: &[Call],
    memory: &mut [Guarded],
    question: Option<Question>,
) -> Result<Vec<Executed>, Failure> {
    let work = Work {
        modules: (modules.iter().zip(lines))
            .map(|(Module { image, variables, .. }, lines)| kerf_amdgpu::Module { image, lines, variables })
            .collect(),
        dispatches: (calls.iter())
            .map(|&Call { unit, entry, workgroups, ref launch }| Dispatch {
                module: unit,
                kernel: &modules[unit].entries[entry],
                workgroups,
                launch,
            })
            .collect(),
        guard_bytes: GUARD_BYTES,
    };
    let mut buffers: Vec<&mut [u8]> = memory.iter_mut().map(|guarded| &mut guarded.bytes[..]).collect();
    let ran = match question {
        Some(question) => work.explain(&mut buffers, question),
        None => work.run(&mut buffers).map(|()| Vec::new()),
    };
    ran.map_err(|error| match error {
        Error::Unsupported(why) => Failure::unsupported(why),
        Error::Fault { .. } => Failure::new(Status::Crash, error),
    })
}
