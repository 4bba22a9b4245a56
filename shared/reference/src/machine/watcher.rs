//! Sums a run up as it goes, so that its length does not matter.

use super::{Dispatch, Lane, Machine};
use crate::arithmetic::Value;
use crate::ir::Instruction;
use rustc_hash::FxHasher;
use std::collections::HashSet;
use std::hash::BuildHasherDefault;

/// Past this many, every operation counts as known.
const MOST_OPERATIONS: usize = 1 << 22;

/// The operations of a run, each with its type and the bits of its operands.
#[derive(Clone, Debug, Default)]
pub struct Operations(HashSet<u64, BuildHasherDefault<FxHasher>>);

/// What one [`Instruction::Observe`] has seen.
#[derive(Clone, Default)]
pub struct Sighting {
    pub count: u64,
    /// When it was first seen.
    pub time: u64,
    pub first: Vec<Value>,
    pub has_varied: bool,
}

/// The one run of some code during which an instruction is seen for the `count`th time.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub pass: usize,
    pub workgroup: u64,
    pub lane: Lane,
    pub start: usize,
    pub until: usize,
    pub count: u64,
}

#[derive(Default)]
pub struct Watcher<'a> {
    pub stretch: Option<Stretch>,
    /// With this, `operations` stays empty and only `has_novelty` is found.
    pub known: Option<&'a Operations>,
    pub wants_operations: bool,
    pub operations: Operations,
    pub has_novelty: bool,
    /// For each pass and instruction. Those from before `since` do not count.
    pub sightings: Vec<Vec<Sighting>>,
    pub since: u64,
    time: u64,
    reached: u64,
}

impl Watcher<'_> {
    pub(super) fn restart(&mut self, dispatches: &[Dispatch]) {
        let empty = |dispatch: &Dispatch| vec![Sighting::default(); dispatch.program.code.len()];
        (self.sightings, self.reached) = (dispatches.iter().map(empty).collect(), 0);
        if self.wants_operations {
            dispatches.iter().flat_map(|dispatch| &dispatch.program.folded).for_each(|&digest| self.note(digest));
        }
    }

    fn note(&mut self, operation: u64) {
        match self.known {
            Some(Operations(known)) => self.has_novelty |= known.len() < MOST_OPERATIONS && !known.contains(&operation),
            None if self.operations.0.len() < MOST_OPERATIONS => _ = self.operations.0.insert(operation),
            None => {}
        }
    }
}

impl Machine<'_, '_> {
    /// Called before the instruction runs.
    #[inline(never)]
    pub(super) fn watch(&mut self, pc: usize, lanes: &[Lane]) {
        let Some(watcher) = &mut self.ledger.watcher else { return };
        match self.program.code[pc] {
            Instruction::Compute { op, ty, operands, .. } if watcher.wants_operations && !watcher.has_novelty => {
                for &lane in lanes {
                    let bits = operands.map(|operand| self.registers.bits(operand)[usize::from(lane)]);
                    op.digest(ty, bits).into_iter().for_each(|digest| watcher.note(digest));
                }
            }
            Instruction::Observe(ref parts) => {
                for &lane in lanes {
                    watcher.time += 1;
                    match watcher.stretch {
                        Some(it) if (it.pass, it.workgroup, it.lane) != (self.pass, self.workgroup, lane) => continue,
                        Some(it) if pc == it.start && watcher.reached >= it.count => {
                            return self.ledger.steps_left = -1;
                        }
                        Some(it) if pc == it.start => watcher.since = watcher.time,
                        _ => {}
                    }
                    watcher.reached += u64::from(watcher.stretch.is_some_and(|it| pc == it.until));
                    let sighting = &mut watcher.sightings[self.pass][pc];
                    let values = parts.iter().map(|&(register, _)| self.registers.get(register, lane));
                    if sighting.count == 0 || sighting.time < watcher.since {
                        let first = values.map(|value| value.settled(&self.program.floats)).collect();
                        *sighting = Sighting { count: 1, time: watcher.time, first, has_varied: false };
                    } else {
                        sighting.count += 1;
                        sighting.has_varied =
                            sighting.has_varied || values.zip(&sighting.first).any(|(a, b)| a.bits != b.bits);
                    }
                }
            }
            _ => {}
        }
    }
}
