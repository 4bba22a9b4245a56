//! The graph of a function's blocks, which are known by their places in the function.

mod constructs;
mod dominators;
mod lifetimes;

pub use lifetimes::Lifetimes;

use super::fault::{Effort, Fault, Result, ensure, invalid};
use super::outline::{Block, Function, Id, Outline};
use crate::ReadError;
use dominators::{Dominators, predecessors};
use rspirv::spirv::Op as Spv;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

pub struct Flow {
    places: HashMap<Id, usize>,
    /// In the terminator's order, with repeats.
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    pub dominators: Dominators,
    /// The blocks that can be reached: a join after its arms, and what follows a loop after the loop.
    pub order: Vec<usize>,
}

/// What a merge instruction says.
#[derive(Clone, Copy)]
struct Header {
    merge: usize,
    /// Only a loop has one.
    continuing: Option<usize>,
}

impl Flow {
    pub fn new(outline: &Outline, function: &Function, effort: &Effort) -> std::result::Result<Self, ReadError> {
        let blocks = &function.blocks;
        let places: HashMap<Id, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
        let labels = |position: usize, skipped: usize| {
            let place = |id: Id| match places.get(&id) {
                Some(&place) => Ok(place),
                None => invalid!("names {}, which is not a block of its function", outline.spell(id)),
            };
            let found: Result<Vec<_>> = outline.instructions[position].ids().skip(skipped).map(place).collect();
            found.map_err(|fault| outline.locate(fault, position))
        };
        let (mut successors, mut headers) = (Vec::new(), Vec::new());
        for block in blocks {
            let end = block.terminator();
            successors.push(match outline.instructions[end].op {
                Some(Spv::Branch) => labels(end, 0)?,
                Some(Spv::BranchConditional | Spv::Switch) => labels(end, 1)?,
                _ => Vec::new(),
            });
            let named = block.merge.map(|position| labels(position, 0)).transpose()?.unwrap_or_default();
            headers.push(named.first().map(|&merge| Header { merge, continuing: named.get(1).copied() }));
        }
        let whole = |fault: Fault| outline.locate(fault, function.start);
        let dominators = Dominators::new(&successors, effort).map_err(whole)?;
        let mut flow = Self { predecessors: predecessors(&successors), places, successors, dominators, order: vec![] };
        for (place, block) in blocks.iter().enumerate() {
            flow.check_block(outline, blocks, place).map_err(|fault| outline.locate(fault, block.start))?;
        }
        flow.order = match outline.is_kernel {
            true => flow.loops_first(effort).map_err(whole)?,
            false => constructs::check(outline, function, &flow.successors, &headers, effort)?,
        };
        flow.order.retain(|&block| flow.dominators.reaches(block));
        Ok(flow)
    }

    pub fn place(&self, label: Id) -> Option<usize> {
        self.places.get(&label).copied()
    }

    fn check_block(&self, outline: &Outline, blocks: &[Block], place: usize) -> Result<()> {
        ensure!(place > 0 || self.predecessors[0].is_empty(), "starts a function, so nothing may branch to it");
        let parent = self.dominators.parent[place];
        let is_in_order = !self.dominators.reaches(place) || parent <= place;
        ensure!(is_in_order, "comes before {}, which dominates it", outline.spell(blocks[parent].label));
        Ok(())
    }

    /// For a graph without merge instructions. Of the blocks whose predecessors are done, the one in the
    /// most loops comes next.
    fn loops_first(&self, effort: &Effort) -> Result<Vec<usize>> {
        let (Dominators { order, rank, .. }, count) = (&self.dominators, self.successors.len());
        let (mut depth, mut last_loop) = (vec![0u32; count], vec![usize::MAX; count]);
        for &header in order {
            let mut waiting = self.predecessors[header].clone();
            while let Some(block) = waiting.pop() {
                effort.spend(1)?;
                if self.dominators.dominates(header, block) && last_loop[block] != header {
                    (depth[block], last_loop[block]) = (depth[block] + 1, header);
                    waiting.extend(&self.predecessors[block]);
                }
            }
        }
        let mut missing = vec![0; count];
        let onward = |block: usize| self.successors[block].iter().copied().filter(move |&to| rank[to] > rank[block]);
        order.iter().flat_map(|&block| onward(block)).for_each(|target| missing[target] += 1);
        let (mut ready, mut sorted) = (BinaryHeap::from([(0, Reverse(0))]), Vec::new());
        while let Some((_, Reverse(block))) = ready.pop() {
            sorted.push(block);
            for target in onward(block) {
                missing[target] -= 1;
                if missing[target] == 0 {
                    ready.push((depth[target], Reverse(target)));
                }
            }
        }
        Ok(sorted)
    }
}
