//! Which branch or call each step of a run owes its running to.

use crate::ir::{Instruction, Program, RETURN};
use crate::machine::Step;
use std::collections::HashMap;

pub const NONE: u32 = u32::MAX;

/// A branch or call whose join an invocation has not reached yet.
#[derive(Clone, Copy)]
struct Open {
    step: u32,
    join: usize,
    call_depth: u16,
}

/// For each step, the index of the step that governs it, or [`NONE`].
pub fn governors(program: &Program, steps: &[Step]) -> Vec<u32> {
    let mut stacks = vec![Vec::<Open>::new(); program.workgroup_size.iter().product::<u32>() as usize];
    let mut joins = HashMap::new();
    let govern = |(index, &Step { pc, call_depth, lane, .. }): (usize, &Step)| {
        let (stack, pc, step) = (&mut stacks[usize::from(lane)], pc as usize, index as u32);
        while stack
            .pop_if(|open| open.call_depth > call_depth || (open.call_depth, open.join) == (call_depth, pc))
            .is_some()
        {}
        let governor = stack.last().map_or(NONE, |open| open.step);
        match program.code[pc] {
            Instruction::Call(_) => stack.push(Open { step, join: RETURN, call_depth: call_depth + 1 }),
            Instruction::Branch { .. } | Instruction::Switch { .. } => {
                let join = *joins.entry(pc).or_insert_with(|| program.join_of(pc).0);
                // Each round of a loop takes over from the one before.
                stack.pop_if(|open| (open.call_depth, open.join) == (call_depth, join));
                stack.push(Open { step, join, call_depth });
            }
            _ => {}
        }
        governor
    };
    steps.iter().enumerate().map(govern).collect()
}
