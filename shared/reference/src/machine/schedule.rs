//! Runs one workgroup.
//!
//! Lanes at the same instruction, with the same callers, form a *crew*. A branch may split a crew. The
//! crew with the lowest address runs first, so one that is ahead waits, and the two merge when they meet.

use super::{Halt, Lane, Machine};
use crate::ir::{Instruction, Label, Register, Scope};
use kerf_model::Diagnostic;

/// Steps for decoding an instruction, however many lanes run it.
const DECODE_COST: usize = 4;
/// After this many atomic instructions a crew lets the others run, in case it is waiting for them.
const PATIENCE: u32 = 256;

#[derive(Default)]
struct Crew {
    pc: usize,
    /// Return addresses.
    callers: Vec<usize>,
    lanes: Vec<Lane>,
}

#[derive(Default)]
pub struct Queue {
    /// By falling address.
    ready: Vec<Crew>,
    /// Run when nothing else can.
    yielded: Vec<Crew>,
    /// Each just past its barrier.
    at_barrier: Vec<Crew>,
    /// Each at its rendezvous, which some of its members have yet to reach.
    at_rendezvous: Vec<Crew>,
    /// Kept for their allocations.
    spare: Vec<Crew>,
    atomics_run: u32,
    /// For each lane.
    pub has_finished: Vec<bool>,
}

impl Queue {
    /// A crew with no lanes yet.
    fn recruit(&mut self, pc: usize, callers: &[usize]) -> Crew {
        let mut crew = self.spare.pop().unwrap_or_default();
        crew.pc = pc;
        callers.clone_into(&mut crew.callers);
        crew.lanes.clear();
        crew
    }

    /// That of a lane at a rendezvous.
    pub fn call_depth(&self, lane: Lane) -> usize {
        self.at_rendezvous.iter().rfind(|crew| crew.lanes.contains(&lane)).map_or(0, |crew| crew.callers.len())
    }

    fn enqueue(&mut self, crew: Crew) {
        let at = self.ready.partition_point(|other| other.pc > crew.pc);
        let mut level = self.ready[at..].iter_mut().take_while(|other| other.pc == crew.pc);
        match level.find(|other| other.callers == crew.callers) {
            Some(other) => {
                other.lanes.extend(&crew.lanes);
                self.spare.push(crew);
            }
            None => self.ready.insert(at, crew),
        }
    }
}

impl Machine<'_, '_> {
    pub(super) fn run_workgroup(&mut self) -> Result<(), Halt> {
        let mut crew = self.queue.recruit(self.program.start, &[]);
        crew.lanes.extend(0..self.width as Lane);
        self.queue.enqueue(crew);
        self.queue.has_finished.clear();
        self.queue.has_finished.resize(self.width, false);
        self.sways.start_workgroup();
        loop {
            if let Some(crew) = self.queue.ready.pop() {
                self.charge(4 * DECODE_COST + crew.callers.len());
                self.run_crew(crew)?;
            } else if !self.queue.at_rendezvous.is_empty() && self.open_rendezvous(self.queue.yielded.is_empty()) {
                continue;
            } else if !self.queue.yielded.is_empty() {
                std::mem::take(&mut self.queue.yielded).into_iter().for_each(|crew| self.queue.enqueue(crew));
            } else if !self.queue.at_barrier.is_empty() {
                self.open_barrier();
            } else {
                return Ok(());
            }
        }
    }

    /// Lets the complete parties go on, and returns whether there were any. If there are none and nothing else
    /// can come, all go on.
    fn open_rendezvous(&mut self, is_last_chance: bool) -> bool {
        let crews = self.queue.at_rendezvous.iter();
        let arrivals: Vec<_> = crews.flat_map(|crew| crew.lanes.iter().map(|&lane| (lane, crew.pc))).collect();
        let mut parties = self.parties(arrivals.into_iter());
        if !is_last_chance || parties.iter().any(|party| party.is_complete) {
            parties.retain(|party| party.is_complete);
        }
        let mut may_go = vec![false; self.width];
        for party in &parties {
            self.meet(party);
            party.arrivals.iter().for_each(|&(lane, _)| may_go[usize::from(lane)] = true);
        }
        for mut crew in std::mem::take(&mut self.queue.at_rendezvous) {
            let mut going = self.queue.recruit(crew.pc + 1, &crew.callers);
            going.lanes.extend(crew.lanes.extract_if(.., |lane| may_go[usize::from(*lane)]));
            if !going.lanes.is_empty() {
                self.queue.enqueue(going);
            }
            self.queue.at_rendezvous.extend((!crew.lanes.is_empty()).then_some(crew));
        }
        !parties.is_empty()
    }

    /// Every lane has finished or is at a barrier. All go on, even if that is undefined, to find what else is.
    fn open_barrier(&mut self) {
        while let Some(crew) = self.queue.at_barrier.pop() {
            self.queue.enqueue(crew);
        }
        let crews = std::mem::take(&mut self.queue.ready);
        for crew in crews.iter().rev() {
            let Instruction::Barrier(scope, memories) = self.program.code[crew.pc - 1] else { continue };
            let is_divergent = match scope {
                Scope::Unfinished { is_aligned } => {
                    let others = crews.iter().filter(|other| other.pc != crew.pc).flat_map(|other| &other.lanes);
                    is_aligned && self.shares_subgroup(others, &crew.lanes)
                }
                _ => crew.lanes.len() != self.width,
            };
            if is_divergent {
                self.divergent_barrier(crew.pc - 1, &crew.lanes);
            }
            self.ledger.clock.barrier(memories);
        }
        self.queue.ready = crews;
    }

    /// Runs until the crew finishes or has to wait.
    fn run_crew(&mut self, mut crew: Crew) -> Result<(), Halt> {
        let program = self.program;
        loop {
            let (pc, lanes) = (crew.pc, &crew.lanes[..]);
            self.charge(DECODE_COST + lanes.len());
            if self.ledger.steps_left < 0 {
                return Err(Halt::OutOfSteps(program.spans[pc]));
            }
            let instruction = &program.code[pc];
            if matches!(instruction, Instruction::Subgroup(_) | Instruction::Barrier(Scope::Subgroup, _))
                && self.waits_for_subgroup(lanes)
            {
                self.queue.yielded.push(crew);
                return Ok(());
            }
            if let Instruction::Rendezvous(_) = instruction {
                let parties = self.parties(lanes.iter().map(|&lane| (lane, pc)));
                self.queue.at_rendezvous.push(crew);
                if !parties.iter().all(|party| party.is_complete) {
                    return Ok(());
                }
                parties.iter().for_each(|party| self.meet(party));
                crew = Crew { pc: pc + 1, ..self.queue.at_rendezvous.pop().unwrap_or_default() };
                continue;
            }
            if self.ledger.recorder.is_some() {
                self.record(pc, crew.callers.len(), lanes);
            }
            if self.ledger.watcher.is_some() {
                self.watch(pc, lanes);
            }
            crew.pc += 1;
            match *instruction {
                Instruction::Compute { op, ty, to, operands } => self.compute(op, ty, to, operands, lanes),
                Instruction::Move { to, from } => self.registers.copy(to, from, lanes),
                Instruction::Recall { to, from, variable } => self.recall(pc, to, from, variable, lanes),
                Instruction::Offset { to, base, index, ty, stride } => self.offset(to, base, index, ty, stride, lanes),
                Instruction::Point { to, at } => self.point(to, at, lanes),
                Instruction::Index(ref step) => self.index(step, lanes),
                Instruction::Load { ty, to, at } => self.load(pc, ty, to, at, lanes),
                Instruction::Store { ty, at, value } => self.store(pc, ty, at, value, lanes),
                Instruction::Copy { to, from, bytes } => self.copy(pc, to, from, bytes as usize, lanes),
                Instruction::Zero(variable) | Instruction::Forget(variable) => lanes.iter().for_each(|&lane| {
                    self.regions[variable].clear(lane, matches!(instruction, Instruction::Zero(_)));
                    self.charge_bytes(program.variables[variable].size);
                }),
                Instruction::Atomic(ref atomic) => {
                    self.atomic(pc, atomic, lanes);
                    self.queue.atomics_run += 1;
                }
                Instruction::Fence(memories) => {
                    self.charge(4 * DECODE_COST);
                    self.ledger.clock.fence(memories);
                }
                Instruction::Subgroup(ref subgroup) => self.subgroup(subgroup, lanes),
                Instruction::Forbid { condition, what } => self.forbid(pc, condition, what, lanes),
                Instruction::Refuse(ref why) => {
                    return Err(Halt::Unsupported(Diagnostic::error(&**why).at(program.spans[pc])));
                }
                Instruction::Observe(_) | Instruction::Rendezvous(_) => {}
                Instruction::Barrier(Scope::Subgroup, _) => self.subgroup_barrier(lanes),
                Instruction::Barrier(Scope::Workgroup | Scope::Unfinished { .. }, _) => {
                    self.queue.at_barrier.push(crew);
                    return Ok(());
                }
                Instruction::Call(function) => {
                    crew.callers.push(crew.pc);
                    crew.pc = program.address(function);
                }
                Instruction::Jump(target) => crew.pc = program.address(target),
                Instruction::Branch { condition, then, otherwise } => {
                    let targets = [otherwise, then];
                    self.branch(&mut crew, condition, move |bits| targets[usize::from(bits != 0)]);
                }
                Instruction::Switch { selector, ref cases, default } => self.branch(&mut crew, selector, |bits| {
                    cases.binary_search_by_key(&bits, |case| case.0).map_or(default, |found| cases[found].1)
                }),
                Instruction::Return => match crew.callers.pop() {
                    Some(caller) => crew.pc = caller,
                    None => {
                        if self.sways.any_pending() {
                            self.settle(pc, None, &crew.lanes);
                        }
                        crew.lanes.iter().for_each(|&lane| self.queue.has_finished[usize::from(lane)] = true);
                        self.queue.spare.push(crew);
                        return Ok(());
                    }
                },
            }
            if !instruction.ends_block() {
                continue;
            }
            if self.sways.any_pending() {
                self.settle(crew.pc, Some(crew.callers.len()), &crew.lanes);
            }
            if self.queue.atomics_run >= PATIENCE && crew.pc <= pc {
                self.queue.atomics_run = 0;
                self.queue.yielded.push(crew);
                return Ok(());
            }
            if self.queue.ready.last().is_some_and(|next| next.pc <= crew.pc) {
                self.queue.enqueue(crew);
                return Ok(());
            }
        }
    }

    /// Whether lanes of the same subgroups have only stepped aside, and may yet come here too.
    fn waits_for_subgroup(&self, lanes: &[Lane]) -> bool {
        self.shares_subgroup(self.queue.yielded.iter().flat_map(|crew| &crew.lanes), lanes)
    }

    fn shares_subgroup<'l>(&self, others: impl Iterator<Item = &'l Lane>, lanes: &[Lane]) -> bool {
        let mut subgroups = others.map(|&lane| self.subgroup_of(lane));
        subgroups.any(|subgroup| lanes.iter().any(|&lane| self.subgroup_of(lane) == subgroup))
    }

    /// Sends each lane to the target for its value. `crew` keeps those that go where its first lane goes.
    #[inline(always)]
    fn branch(&mut self, crew: &mut Crew, selector: Register, target: impl Fn(u64) -> Label) {
        let (pc, depth) = (crew.pc - 1, crew.callers.len());
        if !self.registers.is_plain(selector) {
            crew.lanes.iter().for_each(|&lane| self.sway(pc, self.registers.get(selector, lane).mark, depth, lane));
        }
        let bits = self.registers.bits(selector);
        let first = bits[usize::from(crew.lanes[0])];
        let unanimous = match crew.lanes.len() == bits.len() {
            true => bits.iter().fold(0, |differences, bits| differences | (bits ^ first)) == 0,
            false => crew.lanes.iter().all(|&lane| bits[usize::from(lane)] == first),
        };
        crew.pc = self.program.address(target(first));
        if unanimous {
            return;
        }
        // Each round takes out the lanes that share a target, without a branch on the host for each lane.
        let mut leaving = self.queue.recruit(0, &crew.callers);
        self.split(&mut crew.lanes, &mut leaving.lanes, selector, &target);
        while let Some(&lane) = leaving.lanes.first() {
            let mut rest = self.queue.recruit(0, &crew.callers);
            leaving.pc = self.program.address(target(self.registers.bits(selector)[usize::from(lane)]));
            self.split(&mut leaving.lanes, &mut rest.lanes, selector, &target);
            if self.sways.any_pending() {
                self.settle(leaving.pc, Some(depth), &leaving.lanes);
            }
            self.queue.enqueue(std::mem::replace(&mut leaving, rest));
        }
        self.queue.spare.push(leaving);
    }

    /// Moves to `others` the lanes whose target is not that of the first.
    #[inline(always)]
    fn split(
        &mut self,
        lanes: &mut Vec<Lane>,
        others: &mut Vec<Lane>,
        selector: Register,
        target: &impl Fn(u64) -> Label,
    ) {
        self.charge(DECODE_COST + lanes.len());
        let (bits, count) = (self.registers.bits(selector), lanes.len());
        others.resize(count, 0);
        let kept = partition(lanes, others, |lane| target(bits[usize::from(lane)]));
        others.truncate(count - kept);
        lanes.truncate(kept);
    }
}

/// Out of line, so that its few variables stay in registers. Returns how many lanes are kept.
#[inline(never)]
fn partition(lanes: &mut [Lane], others: &mut [Lane], target: impl Fn(Lane) -> Label) -> usize {
    let (own, mut kept) = (target(lanes[0]), 0usize);
    for index in 0..lanes.len() {
        let lane = lanes[index];
        (lanes[kept], others[index.wrapping_sub(kept)]) = (lane, lane);
        kept = kept.wrapping_add(usize::from(target(lane) == own));
    }
    kept
}
