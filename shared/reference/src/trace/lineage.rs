//! The arithmetic behind one stored number, within the invocation that stored it.
//!
//! Unlike a slice, it leaves out addresses, branches and mere copies, and keeps each step in its order.

use super::{Number, Trace, number};
use crate::ir::{Home, Instruction, Pointer, Program};
use crate::machine::{Segment, Step};
use kerf_model::Span;
use std::collections::HashSet;
use std::ops::Range;

/// A variable and some of its bytes.
fn place(segment: &Segment, step: &Step, nth: usize, size: usize) -> Option<(usize, Range<usize>)> {
    let pointer = Pointer(segment.pointers[step.data as usize + nth]);
    let start = usize::try_from(pointer.offset()?).ok()?;
    Some((pointer.variable(), start..start.checked_add(size)?))
}

fn is_private(program: &Program, variable: usize) -> bool {
    program.variables.get(variable).is_some_and(|variable| matches!(variable.home, Home::Private))
}

impl Trace {
    /// The last `most` pieces of source that had a part, in order, each with the value that it showed.
    pub(crate) fn lineage(&self, buffer: usize, offset: usize, most: usize) -> Vec<(Span, Vec<Number>)> {
        let last_store = self.recorder.segments.iter().rev().find_map(|segment| {
            let program = self.compiled.program(segment.pass);
            let stores = |step: &Step| {
                let written = program.code[step.pc as usize].written_memory();
                written.and_then(|(_, size)| place(segment, step, 0, size)).is_some_and(|(variable, bytes)| {
                    self.passes[segment.pass].buffers.get(&variable) == Some(&buffer) && bytes.contains(&offset)
                })
            };
            Some((program, segment, segment.steps.iter().rposition(stores)?))
        });
        let Some((program, segment, store)) = last_store.filter(|(_, segment, _)| !segment.is_cut) else {
            return Vec::new();
        };
        let own = |index: &usize| segment.steps[*index].lane == segment.steps[store].lane;
        let is_shown =
            |index: &usize| matches!(program.code[segment.steps[*index].pc as usize], Instruction::Observe(_));
        let (mut registers, mut bytes, mut found) = (HashSet::new(), HashSet::new(), Vec::new());
        for index in (0..=store).rev().filter(own) {
            let step = &segment.steps[index];
            let instruction = &program.code[step.pc as usize];
            let written = instruction.written_memory().and_then(|(_, size)| place(segment, step, 0, size));
            let taken: Vec<usize> = written.as_ref().map_or(Vec::new(), |(variable, range)| {
                range.clone().filter(|&at| bytes.remove(&(*variable, at))).map(|at| at - range.start).collect()
            });
            let has_result = instruction.written_register().is_some_and(|to| registers.remove(&to));
            if index != store && !has_result && taken.is_empty() {
                continue;
            }
            registers.extend(instruction.read_registers());
            let nth = usize::from(instruction.written_memory().is_some());
            let read = instruction.read_memory().and_then(|(_, size)| place(segment, step, nth, size));
            let is_copy = match (instruction, read) {
                (Instruction::Copy { .. }, Some((variable, range))) => {
                    bytes.extend(taken.iter().map(|at| (variable, range.start + at)));
                    true
                }
                (_, Some((variable, range))) if is_private(program, variable) => {
                    bytes.extend(range.map(|at| (variable, at)));
                    true
                }
                _ => matches!(instruction, Instruction::Move { .. } | Instruction::Store { .. }),
            };
            if index == store || !is_copy {
                let shown = (index..segment.steps.len()).filter(own).find(is_shown);
                found.extend(shown.filter(|shown| found.last() != Some(shown)));
            }
            if found.len() == most {
                break;
            }
        }
        let describe = |index: usize| {
            let Step { pc, data, .. } = segment.steps[index];
            let Instruction::Observe(parts) = &program.code[pc as usize] else { return None };
            let values = parts.iter().zip(&segment.values[data as usize..]).map(|(part, &value)| number(part.1, value));
            Some((program.spans[pc as usize], values.collect()))
        };
        found.into_iter().rev().filter_map(describe).collect()
    }
}
