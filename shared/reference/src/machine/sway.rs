//! Branches that may go the other way on another target.
//!
//! Such a branch *sways* all code from it to the first block that every path from it passes. Whatever
//! that code can write is doubtful, whether or not it ran: shared memory at once, and the lane's own
//! registers and variables when the lane gets to the join.

use super::findings::Use;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value};
use crate::ir::{Home, Instruction, Program, Register, VariableId};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// The join of code that can return.
const RETURN: usize = usize::MAX;

#[derive(Default)]
struct Sway {
    join: usize,
    registers: BTreeSet<Register>,
    private: Vec<VariableId>,
    shared: Vec<VariableId>,
}

#[derive(Clone)]
struct Pending {
    sway: Rc<Sway>,
    call_depth: usize,
    mark: Mark,
}

pub struct Sways {
    by_branch: HashMap<usize, Rc<Sway>>,
    /// The outermost sway that each lane is in. It covers any that starts inside it.
    pending: Vec<Option<Pending>>,
    lanes_pending: usize,
}

impl Sways {
    pub fn new(width: usize) -> Self {
        Self { by_branch: HashMap::new(), pending: vec![None; width], lanes_pending: 0 }
    }

    pub fn any_pending(&self) -> bool {
        self.lanes_pending != 0
    }
}

/// The instructions from `start` to the end of its block.
fn block(program: &Program, start: usize) -> &[Instruction] {
    let rest = &program.code[start..];
    &rest[..=rest.iter().position(Instruction::ends_block).expect("every block has an end")]
}

/// Also returns how many instructions it looked at.
fn survey(program: &Program, branch: usize) -> (Sway, usize) {
    let next = |end: &Instruction| match end {
        Instruction::Return => vec![RETURN],
        _ => end.successors().into_iter().map(|label| program.address(label)).collect(),
    };
    // Once one block is the only way out of all that has been seen, every path passes it.
    let mut frontier: BTreeSet<usize> = next(&program.code[branch]).into_iter().collect();
    let mut seen = HashSet::new();
    let mut own = Vec::new();
    while frontier.len() > 1 {
        let start = frontier.pop_first().unwrap_or(RETURN);
        seen.insert(start);
        let code = block(program, start);
        frontier.extend(next(&code[code.len() - 1]).into_iter().filter(|start| !seen.contains(start)));
        own.extend(code);
    }
    let mut sway = Sway { join: frontier.pop_first().unwrap_or(RETURN), ..Sway::default() };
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
            let code = block(program, start);
            work += code.len();
            written.extend(code.iter().filter_map(Instruction::written_variable));
            called.extend(code.iter().filter_map(callee).chain(next(&code[code.len() - 1])));
        }
    }
    let mut listed = HashSet::new();
    while let Some(variable) = written.pop() {
        match &program.variables[variable].home {
            _ if !listed.insert(variable) => {}
            Home::AnyOf(variables) => written.extend(variables),
            Home::Private => sway.private.push(variable),
            _ => sway.shared.push(variable),
        }
    }
    (sway, work)
}

impl Machine<'_, '_> {
    /// Called for a lane whose condition at the branch `pc` is not certain.
    #[inline(never)]
    pub(super) fn sway(&mut self, pc: usize, condition: Mark, call_depth: usize, lane: Lane) {
        self.ledger.findings.used(condition, Use::Branch);
        let mark = Mark::from_byte(condition.to_byte());
        if mark.is_certain() || self.sways.pending[usize::from(lane)].is_some() {
            return;
        }
        let mut work = 0;
        let sway = Rc::clone(self.sways.by_branch.entry(pc).or_insert_with(|| {
            let (sway, instructions) = survey(self.program, pc);
            work = instructions;
            Rc::new(sway)
        }));
        self.charge(16 + 64 * work);
        sway.shared.iter().for_each(|&variable| self.may_write(variable, 0..usize::MAX, mark, lane));
        self.sways.pending[usize::from(lane)] = Some(Pending { sway, call_depth, mark });
        self.sways.lanes_pending += 1;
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
            let Some(Pending { sway, mark, .. }) = self.sways.pending[usize::from(lane)].take_if(is_over) else {
                continue;
            };
            self.sways.lanes_pending -= 1;
            if call_depth.is_none() {
                continue;
            }
            self.charge(2 * sway.registers.len());
            for &register in &sway.registers {
                let value = self.get(register, lane);
                self.set(register, lane, Value { mark: value.mark.join(mark), ..value });
            }
            sway.private.iter().for_each(|&variable| self.may_write(variable, 0..usize::MAX, mark, lane));
        }
    }
}
