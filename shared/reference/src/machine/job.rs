//! Runs the passes of a job over its buffers, as often as hindsight asks.

use super::clock::Clock;
use super::findings::Findings;
use super::hindsight::Hindsight;
use super::memory::Region;
use super::{Ledger, Machine, Recorder, Watcher};
use crate::ir::{Home, Program};
use crate::limits;
use kerf_model::{Buffer, Contents, Diagnostic, Space, Span, Transfer};

#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    pub program: &'a Program,
    pub workgroups: [u32; 3],
    /// Done first.
    pub transfers: &'a [Transfer],
}

pub struct Run<'a> {
    pub dispatches: Vec<Dispatch<'a>>,
    pub buffers: Vec<&'a Buffer>,
    pub step_budget: u64,
    pub subgroup_size: u32,
}

pub enum Halt {
    OutOfSteps(Span),
    /// The job is past a limit, or does not fit the program.
    Refused(String),
    /// It came to an [`Instruction::Refuse`](crate::ir::Instruction::Refuse).
    Unsupported(Diagnostic),
}

pub struct Report {
    pub outputs: Result<Vec<Contents>, Halt>,
    pub findings: Findings,
    pub steps: u64,
}

impl<'job> Run<'job> {
    /// A recorder is left with the last run, whose marks are the right ones.
    pub fn execute(&self, mut recorder: Option<&mut Recorder>, mut watcher: Option<&mut Watcher<'job>>) -> Report {
        let mut hindsight = Hindsight::default();
        loop {
            recorder.iter_mut().for_each(|recorder| recorder.restart(&self.dispatches));
            watcher.iter_mut().for_each(|watcher| watcher.restart(&self.dispatches));
            let report = self.attempt(&mut hindsight, recorder.as_deref_mut(), watcher.as_deref_mut());
            if report.outputs.is_err() || !hindsight.asks_for_another_run() {
                return report;
            }
        }
    }

    pub fn grain(&self) -> usize {
        let transfers = self.dispatches.iter().flat_map(|dispatch| dispatch.transfers);
        let alignments = transfers.map(|it| 1 << (it.from_offset | it.to_offset | it.bytes | 4).trailing_zeros());
        self.dispatches.iter().map(|dispatch| dispatch.program.grain).chain(alignments).fold(4, usize::min)
    }

    fn attempt(
        &self,
        hindsight: &mut Hindsight,
        recorder: Option<&mut Recorder>,
        watcher: Option<&mut Watcher<'job>>,
    ) -> Report {
        let grain = self.grain();
        let mut memory: Vec<_> = self.buffers.iter().map(|buffer| Region::buffer(buffer, grain)).collect();
        let budget = self.step_budget.min(limits::STEPS.most) as i64;
        let (clock, findings) = (Clock::default(), Findings::default());
        let mut ledger = Ledger { budget, steps_left: budget, clock, findings, hindsight, recorder, watcher };
        let mut result = Ok(());
        for (pass, dispatch) in self.dispatches.iter().enumerate() {
            let bindings = match self.check_size(dispatch).and_then(|()| dispatch.bind(&self.buffers)) {
                Ok(bindings) => bindings,
                Err(why) => {
                    result = Err(Halt::Refused(why));
                    break;
                }
            };
            dispatch.transfers.iter().for_each(|it| transfer(&mut memory, it, grain));
            let mut machine = Machine::new(self, pass, ledger);
            for &(variable, buffer) in &bindings {
                std::mem::swap(&mut machine.regions[variable], &mut memory[buffer]);
            }
            result = machine.run_pass();
            for &(variable, buffer) in &bindings {
                std::mem::swap(&mut machine.regions[variable], &mut memory[buffer]);
            }
            ledger = machine.ledger;
            if result.is_err() {
                break;
            }
        }
        let outputs = self.buffers.iter().zip(memory).filter(|(buffer, _)| buffer.space == Space::ReadWrite);
        let outputs = result.map(|()| outputs.map(|(buffer, region)| region.into_contents(&buffer.name)).collect());
        Report { outputs, findings: ledger.findings, steps: (budget - ledger.steps_left) as u64 }
    }

    fn check_size(&self, Dispatch { program, workgroups, .. }: &Dispatch) -> Result<(), String> {
        let product = |sizes: &[u32; 3]| sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        let (width, grain) = (product(&program.workgroup_size), self.grain() as u64);
        if width == 0 {
            return Err("a workgroup must have an invocation".into());
        }
        limits::WORKGROUP_INVOCATIONS.check(width)?;
        kerf_model::limits::INVOCATIONS.check(product(workgroups).saturating_mul(width))?;
        let outputs = self.buffers.iter().filter(|buffer| buffer.space == Space::ReadWrite);
        limits::WATCHED_NUMBERS.check(outputs.map(|buffer| buffer.bytes.len() as u64).sum::<u64>() / grain)?;
        let copies = |home: &Home| match home {
            Home::Private => width,
            Home::Workgroup { .. } | Home::Table(_) => 1,
            Home::Buffer(_) | Home::AnyOf(_) => 0,
        };
        let numbers = program.variables.iter().map(|it| (it.size as u64).div_ceil(grain) * copies(&it.home));
        limits::WORKGROUP_NUMBERS.check(numbers.fold(program.registers as u64 * width, u64::saturating_add))
    }
}

impl Dispatch<'_> {
    /// Pairs each buffer variable with the job's buffer.
    pub fn bind(&self, buffers: &[&Buffer]) -> Result<Vec<(usize, usize)>, String> {
        let mut bindings = Vec::new();
        for (id, variable) in self.program.variables.iter().enumerate() {
            let Home::Buffer(name) = &variable.home else { continue };
            match buffers.iter().position(|buffer| buffer.name == *name) {
                Some(buffer) if buffers[buffer].bytes.len() >= variable.size => bindings.push((id, buffer)),
                Some(_) => return Err(format!("the buffer `{name}` must have at least {} bytes", variable.size)),
                None => return Err(format!("the job has no buffer `{name}`")),
            }
        }
        Ok(bindings)
    }
}

fn transfer(memory: &mut [Region], transfer: &Transfer, grain: usize) {
    let &Transfer { from, from_offset, to, to_offset, bytes } = transfer;
    // What the host writes does not count as the kernel's output.
    let written = memory[to].written || memory[from].written;
    let mut done = 0;
    while done < bytes {
        let size = memory[from].marks.size_at(from_offset + done).unwrap_or(grain).min(bytes - done);
        let value = memory[from].read(from_offset + done, size);
        memory[to].write(to_offset + done, size, value);
        done += size;
    }
    memory[to].written = written;
}
