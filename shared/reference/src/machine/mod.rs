//! Runs programs: one workgroup after another, and the invocations of a workgroup in lockstep.
//!
//! An instruction is decoded once for all invocations (*lanes*) that are at it. Every value and every
//! word of memory has a [`Mark`](crate::arithmetic::Mark). Marks never change what is computed, so a
//! job can be run again, step for step the same, knowing what only showed later in the first run.

mod access;
mod atomics;
mod compute;
mod findings;
mod hindsight;
mod memory;
mod schedule;
mod sway;

use crate::arithmetic::Value;
use crate::ir::{Home, Preset, Program, Register};
use crate::limits;
use atomics::Clock;
use findings::Findings;
use hindsight::Hindsight;
use kerf_model::{Buffer, Contents, Diagnostic, Space, Span};
use memory::Region;

pub struct Dispatch<'a> {
    pub program: &'a Program,
    pub workgroups: [u32; 3],
}

pub enum Halt {
    OutOfSteps(Span),
    /// The job is past a limit, or does not fit the program.
    Refused(String),
}

pub struct Report {
    pub outputs: Result<Vec<Contents>, Halt>,
    pub undefined: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// An invocation's index in its workgroup.
type Lane = u16;

/// What lasts from one pass to the next.
struct Ledger<'a> {
    steps_left: i64,
    clock: Clock,
    findings: Findings,
    hindsight: &'a mut Hindsight,
}

/// The state of one pass.
struct Machine<'a, 'job> {
    program: &'a Program,
    workgroups: [u32; 3],
    workgroup: [u32; 3],
    /// The number of lanes.
    width: usize,
    /// All lanes of register 0, then all lanes of register 1, and so on.
    registers: Vec<Value>,
    /// One for each variable.
    regions: Vec<Region<'job>>,
    extents: access::Extents,
    sways: sway::Sways,
    queue: schedule::Queue,
    ledger: Ledger<'a>,
}

pub fn execute(dispatches: &[Dispatch], buffers: &[Buffer], step_budget: u64) -> Report {
    let mut hindsight = Hindsight::default();
    loop {
        let report = attempt(dispatches, buffers, step_budget, &mut hindsight);
        if report.outputs.is_err() || !hindsight.asks_for_another_run() {
            return report;
        }
    }
}

fn attempt(dispatches: &[Dispatch], buffers: &[Buffer], step_budget: u64, hindsight: &mut Hindsight) -> Report {
    let grain = dispatches.first().map_or(1, |dispatch| dispatch.program.grain);
    let mut memory: Vec<_> = buffers.iter().map(|buffer| Region::buffer(&buffer.bytes, grain)).collect();
    let steps_left = step_budget.try_into().unwrap_or(i64::MAX);
    let mut ledger = Ledger { steps_left, clock: Clock::default(), findings: Findings::default(), hindsight };
    let mut result = Ok(());
    for dispatch in dispatches {
        let bindings = match check_size(dispatch).and_then(|()| bind(dispatch.program, buffers)) {
            Ok(bindings) => bindings,
            Err(why) => {
                result = Err(Halt::Refused(why));
                break;
            }
        };
        let mut machine = Machine::new(dispatch, ledger);
        bindings
            .iter()
            .for_each(|&(variable, buffer)| std::mem::swap(&mut machine.regions[variable], &mut memory[buffer]));
        result = machine.run_pass();
        bindings
            .iter()
            .for_each(|&(variable, buffer)| std::mem::swap(&mut machine.regions[variable], &mut memory[buffer]));
        ledger = machine.ledger;
        if result.is_err() {
            break;
        }
    }
    let outputs = buffers.iter().zip(memory).filter(|(buffer, _)| buffer.space == Space::ReadWrite);
    let outputs = result.map(|()| outputs.map(|(buffer, region)| region.into_contents(&buffer.name)).collect());
    let (undefined, warnings) = ledger.findings.into_diagnostics();
    Report { outputs, undefined, warnings }
}

fn check_size(Dispatch { program, workgroups }: &Dispatch) -> Result<(), String> {
    let product = |sizes: &[u32; 3]| sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
    let width = product(&program.workgroup_size);
    limits::WORKGROUP_INVOCATIONS.check(width)?;
    kerf_model::limits::INVOCATIONS.check(product(workgroups).saturating_mul(width))?;
    let copies = |home: &Home| match home {
        Home::Private => width,
        Home::Workgroup { .. } | Home::Table(_) => 1,
        Home::Buffer(_) | Home::AnyOf(_) => 0,
    };
    let bytes: u64 = program.variables.iter().map(|variable| variable.size as u64 * copies(&variable.home)).sum();
    let marks = bytes / program.grain as u64 * size_of::<crate::arithmetic::Mark>() as u64;
    limits::WORKGROUP_STATE.check(bytes + marks + program.registers as u64 * width * size_of::<Value>() as u64)
}

/// Pairs each buffer variable with the job's buffer.
fn bind(program: &Program, buffers: &[Buffer]) -> Result<Vec<(usize, usize)>, String> {
    let mut bindings = Vec::new();
    for (id, variable) in program.variables.iter().enumerate() {
        let Home::Buffer(name) = &variable.home else { continue };
        match buffers.iter().position(|buffer| buffer.name == *name) {
            Some(buffer) if buffers[buffer].bytes.len() >= variable.size => bindings.push((id, buffer)),
            Some(_) => return Err(format!("the buffer `{name}` must have at least {} bytes", variable.size)),
            None => return Err(format!("the job has no buffer `{name}`")),
        }
    }
    Ok(bindings)
}

impl<'a> Machine<'a, '_> {
    fn new(&Dispatch { program, workgroups }: &Dispatch<'a>, ledger: Ledger<'a>) -> Self {
        let width = program.workgroup_size.iter().product::<u32>() as usize;
        Self {
            program,
            workgroups,
            workgroup: [0; 3],
            width,
            registers: vec![Value::default(); program.registers * width],
            regions: program.variables.iter().map(|variable| Region::new(variable, width, program.grain)).collect(),
            extents: access::Extents::default(),
            sways: sway::Sways::new(width),
            queue: schedule::Queue::default(),
            ledger,
        }
    }

    fn run_pass(&mut self) -> Result<(), Halt> {
        let program = self.program;
        self.charge(self.registers.len() + self.regions.iter().map(Region::upkeep).sum::<usize>());
        program.presets.iter().for_each(|&(register, preset)| self.fill(register, preset));
        let moving: Vec<_> =
            program.presets.iter().filter(|(_, preset)| matches!(preset, Preset::WorkgroupId(_))).collect();
        let shared: Vec<_> = (0..self.regions.len())
            .filter(|&id| matches!(program.variables[id].home, Home::Workgroup { .. }))
            .collect();
        self.ledger.clock.start_pass();
        let [columns, rows, layers] = self.workgroups.map(u64::from);
        for index in 0..(columns * rows).saturating_mul(layers) {
            self.workgroup = [index % columns, index / columns % rows, index / columns / rows].map(|id| id as u32);
            moving.iter().for_each(|&&(register, preset)| self.fill(register, preset));
            for &variable in &shared {
                self.regions[variable].clear(0);
                self.charge_bytes(program.variables[variable].size);
            }
            self.ledger.clock.start_workgroup();
            self.run_workgroup()?;
        }
        self.regions.iter_mut().for_each(Region::end_pass);
        Ok(())
    }

    fn fill(&mut self, register: Register, preset: Preset) {
        let lanes = 0..self.width as Lane;
        let value = match preset {
            Preset::LocalId(axis) => {
                return lanes.for_each(|lane| self.set(register, lane, Value::exact(self.local_id(lane)[axis].into())));
            }
            Preset::LocalIndex => return lanes.for_each(|lane| self.set(register, lane, Value::exact(lane.into()))),
            Preset::Constant(value) => value,
            Preset::Unwritten
            | Preset::SubgroupSize
            | Preset::SubgroupLane
            | Preset::SubgroupId
            | Preset::SubgroupCount => Value::exact(0),
            Preset::Length { buffer, offset, stride } => {
                Value::exact((self.regions[buffer].size() as u64).saturating_sub(offset.into()) / u64::from(stride))
            }
            Preset::WorkgroupId(axis) => Value::exact(self.workgroup[axis].into()),
            Preset::WorkgroupCount(axis) => Value::exact(self.workgroups[axis].into()),
        };
        self.registers[register.0 as usize * self.width..][..self.width].fill(value);
    }

    fn local_id(&self, lane: Lane) -> [u32; 3] {
        let ([columns, rows, _], index) = (self.program.workgroup_size, u32::from(lane));
        [index % columns, index / columns % rows, index / columns / rows]
    }

    #[inline(always)]
    fn get(&self, register: Register, lane: Lane) -> Value {
        self.registers[register.0 as usize * self.width + usize::from(lane)]
    }

    #[inline(always)]
    fn set(&mut self, register: Register, lane: Lane, value: Value) {
        self.registers[register.0 as usize * self.width + usize::from(lane)] = value;
    }

    /// Work is charged roughly by the time that it takes, so that the budget bounds the wait.
    #[inline(always)]
    fn charge(&mut self, steps: usize) {
        self.ledger.steps_left -= steps as i64;
    }

    fn charge_bytes(&mut self, bytes: usize) {
        self.charge(4 + bytes / 8);
    }
}
