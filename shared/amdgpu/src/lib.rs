//! Runs AMDGPU code objects on the CPU, after AMD's CDNA 2, 3 and 4 instruction set manuals and LLVM's "User Guide
//! for AMDGPU Backend".
//!
//! LLVM's disassembler decodes: a [`Module`] comes with its text, and a line is looked up in the tables of `scalar`,
//! `vector` and `access` when a wave first reaches it. What those lack is [`Error::Unsupported`], never a guess.

mod access;
mod control;
mod cross_lane;
mod dispatch;
mod float;
mod instruction;
mod kernel;
mod lineage;
mod loader;
mod memory;
pub mod metadata;
mod number;
mod scalar;
mod schedule;
mod syntax;
mod vector;
mod wave;

use kerf_model::{Executed, Launch, Question};
use lineage::{LastStore, Tracer};
use loader::Loaded;
use memory::Memory;
use schedule::Observer;

pub const ARCHITECTURES: [&str; 3] = kerf_model::EMULATED_AMDGPUS;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The emulator lacks something, or no device would take the launch.
    #[error("{0}")]
    Unsupported(String),
    /// The kernel did what ends it on a device. `what` stays the same while a kernel is reduced, and `detail` does not.
    #[error("{what}\n{detail}")]
    Fault { what: String, detail: String },
}

impl Error {
    fn fault(what: &str, detail: String) -> Self {
        Self::Fault { what: what.into(), detail }
    }
}

/// One instruction, as LLVM's disassembler prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub address: u64,
    pub text: String,
}

impl Line {
    /// The instructions in what `llvm-objdump -d` prints.
    pub fn all_in(dump: &str) -> Vec<Self> {
        let line = |line: &str| {
            let (text, comment) = line.split_once("//")?;
            let address = u64::from_str_radix(comment.split_once(':')?.0.trim(), 16).ok()?;
            Some(Self { address, text: text.trim().into() })
        };
        dump.lines().filter_map(line).collect()
    }
}

pub struct Module<'a> {
    /// A linked code object.
    pub image: &'a [u8],
    pub lines: Vec<Line>,
    /// The buffers that are its variables, each with its symbol.
    pub variables: &'a [(usize, String)],
}

pub struct Dispatch<'a> {
    pub module: usize,
    pub kernel: &'a str,
    pub workgroups: [u32; 3],
    pub launch: &'a Launch,
}

pub struct Work<'a> {
    pub modules: Vec<Module<'a>>,
    pub dispatches: Vec<Dispatch<'a>>,
    /// How many bytes at each end of a buffer are not its data. A kernel's pointer is to the data.
    pub guard_bytes: usize,
}

impl Work<'_> {
    /// Does the dispatches in order. It does not return if a kernel does not end.
    pub fn run(&self, buffers: &mut [&mut [u8]]) -> Result<(), Error> {
        self.observe(buffers, |_| ())
    }

    /// As [`Self::run`], and tells which instructions made the number in question; none if nothing stored it.
    pub fn explain(&self, buffers: &mut [&mut [u8]], question: Question) -> Result<Vec<Executed>, Error> {
        // Runs are deterministic, so a rehearsal tells which one wave is worth tracing.
        let mut copies: Vec<Vec<u8>> = buffers.iter().map(|buffer| buffer.to_vec()).collect();
        let mut copies: Vec<&mut [u8]> = copies.iter_mut().map(Vec::as_mut_slice).collect();
        let address = |starts: &[u64]| Some(starts.get(question.buffer)?.wrapping_add(question.offset as u64));
        match self.observe(&mut copies, |starts| LastStore::to(address(starts)))?.found {
            Some(store) => Ok(self.observe(buffers, |_| Tracer::of(store))?.lineage),
            None => self.run(buffers).map(|()| Vec::new()),
        }
    }

    /// `observer` is told where each buffer's data starts.
    fn observe<O: Observer>(&self, buffers: &mut [&mut [u8]], observer: impl FnOnce(&[u64]) -> O) -> Result<O, Error> {
        let mut memory = Memory::default();
        let modules: Vec<Loaded> =
            self.modules.iter().map(|module| Loaded::new(module, &mut memory)).collect::<Result<_, _>>()?;
        // For each buffer, where the bytes that are copied start, and how many at each end are not copied.
        let mut homes = Vec::new();
        for (index, buffer) in buffers.iter().enumerate() {
            let data = buffer.len().checked_sub(2 * self.guard_bytes).ok_or_else(|| lacks("a buffer's guards"))?;
            let variable = self.modules.iter().zip(&modules).find_map(|(module, loaded)| {
                let (_, symbol) = module.variables.iter().find(|(buffer, _)| *buffer == index)?;
                Some(loaded.variable(symbol, data))
            });
            homes.push(match variable.transpose()? {
                Some(address) => {
                    memory.at(address, data)?.copy_from_slice(&buffer[self.guard_bytes..][..data]);
                    (address, self.guard_bytes)
                }
                None => (memory.allocate(buffer.to_vec())?, 0),
            });
        }
        let starts: Vec<u64> = homes.iter().map(|&(home, left)| home + (self.guard_bytes - left) as u64).collect();
        let mut observer = observer(&starts);
        let mut waves = 0;
        for dispatch in &self.dispatches {
            let module = modules.get(dispatch.module).ok_or_else(|| lacks("a module"))?;
            let grid = dispatch::Grid::new(module, dispatch, &starts, &mut memory)?;
            schedule::run(&grid, &module.program, &mut memory, &mut waves, &mut observer)?;
            memory.free_last();
        }
        for (buffer, (home, left)) in buffers.iter_mut().zip(homes) {
            let size = buffer.len() - 2 * left;
            buffer[left..][..size].copy_from_slice(memory.at(home, size)?);
        }
        Ok(observer)
    }
}

fn lacks(what: &str) -> Error {
    Error::Unsupported(format!("the launch lacks {what}"))
}
