//! The shape of a program's control flow.

use super::{Instruction, Program};
use std::collections::BTreeSet;

/// Stands for the address after a return.
pub const RETURN: usize = usize::MAX;

impl Program {
    /// The instructions from `start` to the end of its block.
    pub fn block(&self, start: usize) -> &[Instruction] {
        let rest = &self.code[start..];
        &rest[..=rest.iter().position(Instruction::ends_block).expect("every block has an end")]
    }

    /// The addresses that can come after the end of a block.
    pub fn after(&self, end: &Instruction) -> Vec<usize> {
        match end {
            Instruction::Return => vec![RETURN],
            _ => end.successors().into_iter().map(|label| self.address(label)).collect(),
        }
    }

    /// The first block that every path from a branch passes, and the blocks on the way.
    pub fn join_of(&self, branch: usize) -> (usize, BTreeSet<usize>) {
        // Once one block is the only way out of all that has been seen, every path passes it.
        let mut frontier: BTreeSet<usize> = self.after(&self.code[branch]).into_iter().collect();
        let mut seen = BTreeSet::new();
        while frontier.len() > 1 {
            let start = frontier.pop_first().unwrap_or(RETURN);
            seen.insert(start);
            let code = self.block(start);
            frontier.extend(self.after(&code[code.len() - 1]).into_iter().filter(|start| !seen.contains(start)));
        }
        (frontier.pop_first().unwrap_or(RETURN), seen)
    }
}
