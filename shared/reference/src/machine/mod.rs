//! Runs programs: one workgroup after another, and the invocations of a workgroup in lockstep.
//!
//! An instruction is decoded once for all invocations (*lanes*) that are at it. Every value and every
//! word of memory has a [`Mark`]. Marks never change which way the run goes, so a job can be run again,
//! step for step the same, knowing what only showed later in the first run.

mod access;
mod atomics;
mod clock;
mod findings;
mod hindsight;
mod job;
mod marks;
mod memory;
mod pointers;
mod races;
mod reach;
mod recorder;
mod registers;
mod rendezvous;
mod schedule;
mod smears;
mod subgroups;
mod sway;
mod watcher;

pub use findings::{Moment, Symptom};
pub use job::{Dispatch, Halt, Report, Run};
pub use recorder::{Keep, Recorder, Segment, Step};
pub use watcher::{Operations, Stretch, Watcher};

use crate::arithmetic::{Mark, Value};
use crate::ir::{Home, Instruction, Preset, Program, Register};
use clock::Clock;
use findings::Findings;
use hindsight::Hindsight;
use memory::{Kind, Region};

/// An invocation's index in its workgroup.
pub type Lane = u16;

/// What lasts from one pass to the next.
struct Ledger<'a, 'job> {
    budget: i64,
    steps_left: i64,
    clock: Clock,
    findings: Findings,
    hindsight: &'a mut Hindsight,
    recorder: Option<&'a mut Recorder>,
    watcher: Option<&'a mut Watcher<'job>>,
}

/// The state of one pass.
struct Machine<'a, 'job> {
    program: &'a Program,
    pass: usize,
    workgroups: [u32; 3],
    /// The current one's place in the order in which they run.
    workgroup: u64,
    /// The number of lanes.
    width: usize,
    subgroup_size: u32,
    grain: usize,
    registers: registers::Registers,
    /// One for each variable, as is `is_written`, which tells whether any instruction can write it.
    regions: Vec<Region<'job>>,
    is_written: Vec<bool>,
    sways: sway::Sways,
    queue: schedule::Queue,
    ledger: Ledger<'a, 'job>,
}

/// The id that has this index in a grid, with x running fastest.
pub fn coordinates(index: u64, [columns, rows, _]: [u32; 3]) -> [u32; 3] {
    let (columns, rows) = (u64::from(columns), u64::from(rows));
    [index % columns, index / columns % rows, index / columns / rows].map(|id| id as u32)
}

impl<'a, 'job> Machine<'a, 'job> {
    fn new(run: &Run<'a>, pass: usize, ledger: Ledger<'a, 'job>) -> Self {
        let Dispatch { program, workgroups, .. } = run.dispatches[pass];
        let (width, grain) = (program.workgroup_size.iter().product::<u32>() as usize, run.grain());
        let mut is_written = vec![false; program.variables.len()];
        let written = program.behind(program.code.iter().filter_map(Instruction::written_variable));
        written.into_iter().for_each(|variable| is_written[variable] = true);
        Self {
            program,
            pass,
            workgroups,
            workgroup: 0,
            width,
            subgroup_size: run.subgroup_size,
            grain,
            registers: registers::Registers::new(program.registers, width),
            regions: program.variables.iter().map(|variable| Region::new(variable, width, grain)).collect(),
            is_written,
            sways: sway::Sways::new(width),
            queue: schedule::Queue::default(),
            ledger,
        }
    }

    fn run_pass(&mut self) -> Result<(), Halt> {
        let program = self.program;
        let upkeep: usize = self.regions.iter().map(Region::upkeep).sum();
        self.charge(program.registers * self.width + program.code.len() + upkeep);
        program.presets.iter().for_each(|&(register, preset)| self.fill(register, preset));
        let moving: Vec<_> =
            program.presets.iter().filter(|(_, preset)| matches!(preset, Preset::WorkgroupId(_))).collect();
        let of_kind = |kind| (0..self.regions.len()).filter(|&id| self.regions[id].kind == kind).collect::<Vec<_>>();
        let (buffers, own) = (of_kind(Kind::Buffer), of_kind(Kind::Workgroup));
        let count = self.workgroups.iter().map(|&count| u64::from(count)).product::<u64>();
        self.ledger.clock.start_pass();
        buffers.iter().for_each(|&variable| self.start_sharing(variable, count > 1 || self.width > 1));
        for workgroup in 0..count {
            self.workgroup = workgroup;
            moving.iter().for_each(|&&(register, preset)| self.fill(register, preset));
            self.ledger.clock.start_workgroup();
            for &variable in &own {
                self.regions[variable]
                    .clear(0, matches!(program.variables[variable].home, Home::Workgroup { zeroed: true }));
                self.charge_bytes(program.variables[variable].size);
                self.start_sharing(variable, self.width > 1);
            }
            buffers.iter().chain(&own).for_each(|&variable| self.regions[variable].shadow.start_workgroup());
            self.charge(buffers.len());
            let result = self.run_workgroup();
            self.end_recording();
            result?;
            own.iter().for_each(|&variable| self.end_sharing(variable));
        }
        buffers.iter().for_each(|&variable| self.end_sharing(variable));
        Ok(())
    }

    fn start_sharing(&mut self, variable: usize, has_several_users: bool) {
        let region = &mut self.regions[variable];
        let birth = self.ledger.clock.horizon(region.kind == Kind::Buffer).birth;
        region.shadow.watch(has_several_users && self.is_written[variable], region.size.div_ceil(self.grain));
        (region.smears, region.shadow.has_foreseen) = self.ledger.hindsight.foresee(variable, birth);
    }

    fn end_sharing(&mut self, variable: usize) {
        let region = &mut self.regions[variable];
        // Only an atomic may read what another invocation is yet to write.
        if std::mem::take(&mut region.cells.observed) {
            let birth = self.ledger.clock.horizon(region.kind == Kind::Buffer).birth;
            self.ledger.hindsight.learn_smears(variable, birth, &region.smears);
        }
        region.dry_smears();
    }

    fn fill(&mut self, register: Register, preset: Preset) {
        let (size, layout) = (self.subgroup_size, self.subgroup_layout());
        let workgroup = coordinates(self.workgroup, self.workgroups);
        for lane in 0..self.width as u32 {
            let exact = |number: u32| Value::exact(number.into());
            let value = match preset {
                Preset::Constant(value) => value,
                Preset::Unwritten => Value { bits: 0, mark: Mark::Unwritten },
                Preset::Length { buffer, offset, stride } => {
                    Value::exact((self.regions[buffer].size as u64).saturating_sub(offset.into()) / u64::from(stride))
                }
                Preset::LocalId(axis) => exact(coordinates(lane.into(), self.program.workgroup_size)[axis]),
                Preset::LocalIndex => exact(lane),
                Preset::WorkgroupId(axis) => exact(workgroup[axis]),
                Preset::WorkgroupCount(axis) => exact(self.workgroups[axis]),
                Preset::SubgroupSize => exact(size),
                Preset::SubgroupLane => exact(lane % size).depending_on(layout),
                Preset::SubgroupId => exact(lane / size).depending_on(layout),
                Preset::SubgroupCount => exact((self.width as u32).div_ceil(size)).depending_on(layout),
            };
            self.registers.set(register, lane as Lane, value);
        }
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
