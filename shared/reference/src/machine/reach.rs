//! Which shared bytes a lane could write, whichever way a doubtful branch goes.
//!
//! All paths to the join are followed with the lane's own values. What differs between two paths or two
//! rounds of a loop is open, so `if x < 0.5 { out[id] = 1; }` smears one element and not the buffer.

use super::memory::Kind;
use super::pointers::{advanced, element, offset};
use super::sway::Sway;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value, apply};
use crate::ir::{Address, Instruction, Label, Register, VariableId};
use kerf_model::Doubt;
use std::collections::BTreeMap;

/// Past this much work, the lane may write anywhere in the variables that the code names.
const MOST_WORK: usize = 1 << 16;

/// The registers that are no longer as they are in the machine.
type State = BTreeMap<Register, Value>;
/// An address, and the return addresses since the branch.
type Point = (usize, Vec<usize>);

pub struct Write {
    pub pointer: Value,
    pub within: VariableId,
    pub size: usize,
}

struct Explorer<'a, 'run, 'job> {
    machine: &'a Machine<'run, 'job>,
    sway: &'a Sway,
    lane: Lane,
    unknown: Value,
    states: BTreeMap<Point, State>,
    waiting: std::collections::BTreeSet<Point>,
    writes: Vec<Write>,
    work: usize,
}

/// `None` if that takes too long. Also gives the work done.
pub fn possible_writes(
    machine: &Machine,
    branch: usize,
    sway: &Sway,
    why: Doubt,
    lane: Lane,
) -> (Option<Vec<Write>>, usize) {
    let (states, waiting, writes) = Default::default();
    let mut explorer = Explorer { machine, sway, lane, unknown: Value::open(0, why), states, waiting, writes, work: 0 };
    for label in machine.program.code[branch].successors() {
        explorer.arrive((machine.program.address(label), Vec::new()), &State::new());
    }
    while let Some(point) = explorer.waiting.pop_first() {
        if explorer.work > MOST_WORK {
            return (None, explorer.work);
        }
        explorer.follow(point);
    }
    (Some(explorer.writes), explorer.work)
}

impl Explorer<'_, '_, '_> {
    fn get(&self, state: &State, register: Register) -> Value {
        state.get(&register).copied().unwrap_or_else(|| self.machine.registers.get(register, self.lane))
    }

    fn pointer(&self, state: &State, address: Address) -> Value {
        advanced(self.get(state, address.pointer), address.offset)
    }

    fn arrive(&mut self, point: Point, state: &State) {
        if point.1.is_empty() && point.0 == self.sway.join {
            return;
        }
        self.work += state.len();
        let mut merged = state.clone();
        if let Some(known) = self.states.get(&point) {
            for &register in known.keys().chain(state.keys()) {
                let (old, new) = (self.get(known, register), self.get(state, register));
                merged.insert(register, if old == new { old } else { self.unknown });
            }
            if merged == *known {
                return;
            }
        }
        self.states.insert(point.clone(), merged);
        self.waiting.insert(point);
    }

    /// Memory that this code cannot change still holds what it does now.
    fn load(&self, pointer: Value, size: usize) -> Value {
        let spot = self.machine.resolve(pointer.bits, size, self.lane).filter(|_| pointer.mark.is_certain());
        let steady = spot.filter(|spot| match self.machine.regions[spot.variable].kind {
            Kind::Private => !self.sway.private.contains(&spot.variable),
            _ => !self.machine.is_written[spot.variable],
        });
        let value = steady.map(|spot| self.machine.regions[spot.variable].read(spot.at, size));
        value.filter(|value| value.mark.is_exact()).unwrap_or(self.unknown)
    }

    /// Runs to the next change of course.
    fn follow(&mut self, point: Point) {
        let (program, mut state) = (self.machine.program, self.states[&point].clone());
        let (start, mut callers) = point;
        for (pc, instruction) in program.code.iter().enumerate().skip(start) {
            self.work += 1;
            let get = |register| self.get(&state, register);
            let result = match *instruction {
                Instruction::Compute { op, ty, operands: [a, b, c], .. } => {
                    apply(&program.floats, op, ty, get(a), get(b), get(c))
                }
                Instruction::Move { from, .. } | Instruction::Recall { from, .. } => get(from),
                Instruction::Point { at, .. } => self.pointer(&state, at),
                Instruction::Index(ref step) => {
                    element(step, get(step.base.pointer), get(step.index), get(step.length))
                }
                Instruction::Offset { base, index, ty, stride, .. } => {
                    offset(self.pointer(&state, base), get(index), ty, stride)
                }
                Instruction::Load { ty, at, .. } => self.load(self.pointer(&state, at), ty.size()),
                _ => self.unknown,
            };
            let known = |register| Some(get(register)).filter(|value| matches!(value.mark, Mark::Exact));
            let next: Option<Vec<Label>> = match instruction {
                Instruction::Branch { condition, then, otherwise } if let Some(value) = known(*condition) => {
                    Some(vec![if value.bits != 0 { *then } else { *otherwise }])
                }
                Instruction::Call(function) => {
                    callers.push(pc + 1);
                    Some(vec![*function])
                }
                Instruction::Return => {
                    return callers.pop().into_iter().for_each(|to| self.arrive((to, callers.clone()), &state));
                }
                _ => instruction.ends_block().then(|| instruction.successors()),
            };
            if let Some(labels) = next {
                return labels.into_iter().for_each(|to| self.arrive((program.address(to), callers.clone()), &state));
            }
            if let Some((at, size)) = instruction.written_memory() {
                self.writes.push(Write { pointer: self.pointer(&state, at), within: at.within, size });
            }
            state.extend(instruction.written_register().map(|register| (register, result)));
        }
    }
}
