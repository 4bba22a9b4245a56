//! Branches that may go the other way on another target.
//!
//! Such a branch *sways* all code from it to the first block that every path from it passes. Whatever
//! that code can write is doubtful, whether or not it ran: shared memory at once, and the lane's own
//! registers and variables when the lane gets to the join.

use super::findings::Use;
use super::reach::{Write, possible_writes};
use super::{Lane, Machine};
use crate::arithmetic::Mark;
use crate::ir::{Home, Instruction, Program, RETURN, Register, VariableId};
use kerf_model::Doubt;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

#[derive(Default)]
pub struct Sway {
    pub join: usize,
    registers: BTreeSet<Register>,
    pub private: Vec<VariableId>,
    shared: Vec<VariableId>,
}

#[derive(Clone)]
struct Pending {
    sway: Rc<Sway>,
    call_depth: usize,
    why: Doubt,
}

pub struct Sways {
    by_branch: HashMap<usize, Rc<Sway>>,
    /// The outermost sway that each lane is in. It covers any that starts inside it.
    pending: Vec<Option<Pending>>,
    lanes_pending: usize,
    /// For each lane that has finished in a sway, and so may not have on another target.
    departures: Vec<Option<Doubt>>,
}

impl Sways {
    pub fn new(width: usize) -> Self {
        Self { by_branch: HashMap::new(), pending: vec![None; width], lanes_pending: 0, departures: vec![None; width] }
    }

    pub fn start_workgroup(&mut self) {
        self.departures.fill(None);
    }

    /// How sure it is that the lane is where it is.
    pub fn presence(&self, lane: usize) -> Mark {
        let why = self.pending[lane].as_ref().map(|pending| pending.why);
        why.or(self.departures[lane]).map_or(Mark::Exact, Mark::Open)
    }

    pub fn any_pending(&self) -> bool {
        self.lanes_pending != 0
    }
}

/// Also returns how many instructions it looked at.
fn survey(program: &Program, branch: usize) -> (Sway, usize) {
    let (join, mut seen) = program.join_of(branch);
    let own: Vec<_> = seen.iter().flat_map(|&start| program.block(start)).collect();
    let mut sway = Sway { join, ..Sway::default() };
    sway.registers = own.iter().filter_map(|instruction| instruction.written_register()).collect();

    let callee = |instruction: &Instruction| match instruction {
        Instruction::Call(label) => Some(program.address(*label)),
        _ => None,
    };
    let mut work = own.len();
    let mut written: Vec<_> = own.iter().filter_map(|instruction| instruction.written_variable()).collect();
    let mut called: Vec<_> = own.into_iter().filter_map(callee).collect();
    while let Some(start) = called.pop() {
        if start != RETURN && seen.insert(start) {
            let code = program.block(start);
            work += code.len();
            written.extend(code.iter().filter_map(Instruction::written_variable));
            sway.registers.extend(code.iter().filter_map(Instruction::written_register));
            called.extend(code.iter().filter_map(callee).chain(program.after(&code[code.len() - 1])));
        }
    }
    let is_private = |&variable: &VariableId| matches!(program.variables[variable].home, Home::Private);
    (sway.private, sway.shared) = program.behind(written).into_iter().partition(is_private);
    (sway, work)
}

impl Machine<'_, '_> {
    /// Starts a sway if the lane's condition at the branch `pc` is not certain.
    #[inline(never)]
    pub(super) fn sway(&mut self, pc: usize, condition: Mark, call_depth: usize, lane: Lane) {
        self.ledger.findings.used(&condition, Use::Branch);
        let (Some(why), None) = (condition.doubt(), &self.sways.pending[usize::from(lane)]) else { return };
        let mut work = 0;
        let sway = Rc::clone(self.sways.by_branch.entry(pc).or_insert_with(|| {
            let (sway, instructions) = survey(self.program, pc);
            work = instructions;
            Rc::new(sway)
        }));
        self.charge(16 + 64 * work);
        self.smear(pc, &sway, why, lane);
        self.sways.pending[usize::from(lane)] = Some(Pending { sway, call_depth, why });
        self.sways.lanes_pending += 1;
    }

    fn smear(&mut self, branch: usize, sway: &Sway, why: Doubt, lane: Lane) {
        let is_lost = |&variable: &VariableId| {
            let region = &self.regions[variable];
            region.smears.covering(0..region.size).is_some()
        };
        if sway.shared.iter().all(is_lost) {
            return;
        }
        let (writes, work) = possible_writes(self, branch, sway, why, lane);
        self.charge(16 * work);
        let Some(writes) = writes else {
            return sway.shared.iter().for_each(|&variable| self.may_write(variable, 0..usize::MAX, why, lane));
        };
        for Write { pointer, within, size } in writes {
            if !matches!(self.program.variables[within].home, Home::Private) {
                self.may_write_through(pointer, within, size, why, lane);
            }
        }
    }

    /// Ends the sways that these lanes leave by going to `pc`. A lane that has finished has no call depth.
    #[inline(never)]
    pub(super) fn settle(&mut self, pc: usize, call_depth: Option<usize>, lanes: &[Lane]) {
        self.charge(lanes.len());
        let is_over = |pending: &mut Pending| {
            call_depth.is_none_or(|depth| {
                depth < pending.call_depth || (depth == pending.call_depth && pc == pending.sway.join)
            })
        };
        for &lane in lanes {
            let Some(Pending { sway, why, .. }) = self.sways.pending[usize::from(lane)].take_if(is_over) else {
                continue;
            };
            self.sways.lanes_pending -= 1;
            if call_depth.is_none() {
                self.sways.departures[usize::from(lane)] = Some(why);
                continue;
            }
            self.charge(2 * sway.registers.len());
            for &register in &sway.registers {
                self.registers.set(register, lane, self.registers.get(register, lane).depending_on(Mark::Open(why)));
            }
            sway.private.iter().for_each(|&variable| self.may_write(variable, 0..usize::MAX, why, lane));
        }
    }
}
