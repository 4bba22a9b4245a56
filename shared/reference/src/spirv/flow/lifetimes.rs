//! How long each value of a function is needed.

use super::Flow;
use crate::spirv::outline::{Function, Id, Outline};
use std::collections::HashMap;

#[derive(Default)]
pub struct Lifetimes(HashMap<Id, usize>);

impl Lifetimes {
    /// The end of a value that another block uses.
    pub const FOREVER: usize = usize::MAX;

    pub fn new(outline: &Outline, function: &Function, flow: &Flow) -> Self {
        let mut ends = HashMap::new();
        let mut note = |id: Id, block: usize, position: usize| {
            let block = &function.blocks[block];
            let is_local = outline.position(id).is_some_and(|at| (block.start..block.terminator()).contains(&at));
            let end = ends.entry(id).or_insert(0);
            *end = if is_local { position.max(*end) } else { Self::FOREVER };
        };
        for (place, block) in function.blocks.iter().enumerate() {
            for &position in &block.body {
                outline.instructions[position].ids().for_each(|id| note(id, place, position));
            }
            // A phi takes its operand at the end of the block that it comes from.
            for (value, label) in block.phis.iter().flat_map(|&position| outline.phi_sources(position)) {
                if let Some(source) = flow.place(label) {
                    note(value, source, function.blocks[source].terminator());
                }
            }
        }
        Self(ends)
    }

    /// The position of its last use, if it has any.
    pub fn end(&self, id: Id) -> Option<usize> {
        self.0.get(&id).copied()
    }
}
