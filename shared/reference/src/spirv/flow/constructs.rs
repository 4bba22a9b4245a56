//! The rules of structured control flow, which a module for Vulkan must keep.
//!
//! They are stated on a graph in which a header also has edges to its merge block and its continue
//! target. The dominator tree of that graph gives each block the construct that it lies in.

use super::Header;
use super::dominators::Dominators;
use crate::ReadError;
use crate::spirv::fault::{Effort, Result, ensure, invalid};
use crate::spirv::outline::{Block, Function, Outline};
use rspirv::spirv::Op as Spv;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Function,
    Selection,
    /// With the block that it starts at. A switch's header is in the case that starts at the header.
    Case(usize),
    Loop,
    Continuing,
}

/// A block's place among the constructs.
#[derive(Clone, Copy, Default, PartialEq)]
struct Nest {
    part: Part,
    header: usize,
    /// The headers of the nearest switch, if no loop is nearer, and of the nearest loop, if this is its body.
    switch: Option<usize>,
    body_of: Option<usize>,
    is_continuing: bool,
}

struct Checker<'a> {
    outline: &'a Outline<'a>,
    blocks: &'a [Block],
    successors: &'a [Vec<usize>],
    headers: &'a [Option<Header>],
    dominators: Dominators,
    /// For each block, before and after its own merge instruction.
    outer: Vec<Nest>,
    inner: Vec<Nest>,
    /// From a loop's header to the block that branches back to it.
    back_edges: HashMap<usize, usize>,
    /// From a case to the one that it falls into, and the other way.
    falls: [HashMap<usize, usize>; 2],
    /// Blocks that an earlier merge instruction or conditional branch names.
    named: HashSet<usize>,
}

/// Returns the blocks, with each construct in one piece and before its merge block.
pub(super) fn check(
    outline: &Outline,
    function: &Function,
    successors: &[Vec<usize>],
    headers: &[Option<Header>],
    effort: &Effort,
) -> std::result::Result<Vec<usize>, ReadError> {
    let edges = |(targets, header): (&Vec<usize>, &Option<Header>)| {
        let declared = header.iter().flat_map(|header| [header.merge].into_iter().chain(header.continuing));
        declared.chain(targets.iter().rev().copied()).collect()
    };
    let graph: Vec<Vec<usize>> = successors.iter().zip(headers).map(edges).collect();
    let dominators = Dominators::new(&graph, effort).map_err(|fault| outline.locate(fault, function.start))?;
    let (order, blocks, nests) = (dominators.order.clone(), &function.blocks[..], vec![Nest::default(); graph.len()]);
    let mut checker = Checker {
        outline,
        blocks,
        successors,
        headers,
        dominators,
        outer: nests.clone(),
        inner: nests,
        back_edges: HashMap::new(),
        falls: Default::default(),
        named: HashSet::new(),
    };
    let at_header = |fault, block: usize| outline.locate(fault, blocks[block].merge.unwrap_or(blocks[block].start));
    for &block in &order {
        checker.nest(block).map_err(|fault| at_header(fault, block))?;
    }
    for &block in &order {
        checker.terminator(block).map_err(|fault| outline.locate(fault, blocks[block].terminator()))?;
    }
    for &block in &order {
        checker.completeness(block).map_err(|fault| at_header(fault, block))?;
    }
    for block in (0..blocks.len()).filter(|&block| !checker.dominators.reaches(block)) {
        checker.dead_block(block).map_err(|fault| outline.locate(fault, blocks[block].terminator()))?;
    }
    Ok(order)
}

impl Checker<'_> {
    fn spell(&self, block: usize) -> String {
        self.outline.spell(self.blocks[block].label)
    }

    fn ends_with(&self, block: usize, op: Spv) -> bool {
        self.outline.instructions[self.blocks[block].terminator()].op == Some(op)
    }

    /// The header whose merge block or continue target this is.
    fn declarer(&self, block: usize) -> Option<(usize, Header)> {
        let parent = self.dominators.parent[block];
        let header = self.headers[parent].filter(|it| it.merge == block || it.continuing == Some(block))?;
        (parent != block).then_some((parent, header))
    }

    fn nest(&mut self, block: usize) -> Result<()> {
        let parent = self.dominators.parent[block];
        let around = self.inner[parent];
        let outer = match self.declarer(block) {
            Some((_, header)) if header.merge == block => self.outer[parent],
            Some(_) => Nest { part: Part::Continuing, body_of: None, is_continuing: true, ..around },
            None if around.part == Part::Case(parent) && around.header == parent => {
                Nest { part: Part::Case(block), ..around }
            }
            None => around,
        };
        (self.outer[block], self.inner[block]) = (outer, outer);
        let Some(Header { merge, continuing }) = self.headers[block] else { return Ok(()) };
        let owns = |other: usize| other != block && self.dominators.parent[other] == block;
        ensure!(owns(merge), "has the merge block {}, which can be reached without it", self.spell(merge));
        self.inner[block] = match continuing {
            Some(target) => {
                ensure!(target != merge, "has one block as its merge block and its continue target");
                let is_own = target == block || owns(target);
                ensure!(is_own, "has the continue target {}, which can be reached without it", self.spell(target));
                Nest { part: Part::Loop, header: block, switch: None, body_of: Some(block), ..outer }
            }
            None if self.ends_with(block, Spv::Switch) => {
                Nest { part: Part::Case(block), header: block, switch: Some(block), ..outer }
            }
            None => Nest { part: Part::Selection, header: block, ..outer },
        };
        Ok(())
    }

    fn terminator(&mut self, block: usize) -> Result<()> {
        let (targets, header) = (&self.successors[block], self.headers[block]);
        self.named.extend(header.iter().flat_map(|it| [it.merge].into_iter().chain(it.continuing)));
        if !self.ends_with(block, Spv::Branch) {
            let new = targets.iter().filter(|&&target| self.named.insert(target)).count();
            let needs_merge = new > 1 || self.ends_with(block, Spv::Switch);
            ensure!(!needs_merge || header.is_some_and(|it| it.continuing.is_none()), "needs an `OpSelectionMerge`");
        }
        ensure!(!targets.is_empty() || !self.inner[block].is_continuing, "leaves a function from a continue construct");
        targets.iter().try_for_each(|&target| self.edge(block, target))
    }

    fn edge(&mut self, block: usize, target: usize) -> Result<()> {
        let (from, to) = (self.inner[block], self.outer[target]);
        if self.dominators.rank[target] <= self.dominators.rank[block] {
            return self.back_edge(block, target);
        }
        let is_allowed = match (self.declarer(target), from.part, to.part) {
            // A switch's own targets are its cases and its merge block.
            _ if from.switch == Some(block) => self.dominators.parent[target] == block,
            (Some((header, it)), Part::Continuing, _) if it.merge == target => {
                from.header == header && self.successors[block].contains(&header)
            }
            (Some((header, it)), part, _) if it.merge == target => {
                part != Part::Function && from.header == header || [from.switch, from.body_of].contains(&Some(header))
            }
            (Some((header, _)), ..) => from.body_of == Some(header),
            (None, Part::Case(own), Part::Case(other)) if from.header == to.header && own != other => {
                other == target && self.successors[from.header].contains(&target) && self.falls_once(own, other)
            }
            (None, ..) => from == to,
        };
        ensure!(is_allowed, "goes to {}, which is no structured way out of its construct", self.spell(target));
        Ok(())
    }

    fn falls_once(&mut self, from: usize, to: usize) -> bool {
        *self.falls[0].entry(from).or_insert(to) == to && *self.falls[1].entry(to).or_insert(from) == from
    }

    fn back_edge(&mut self, block: usize, header: usize) -> Result<()> {
        let Some(target) = self.headers[header].and_then(|it| it.continuing) else {
            invalid!("goes back to {}, which has no `OpLoopMerge`", self.spell(header))
        };
        let part = if target == header { Part::Loop } else { Part::Continuing };
        let is_continuing =
            [self.inner[block], self.outer[block]].iter().any(|it| it.part == part && it.header == header);
        ensure!(is_continuing, "goes back to {} from outside its continue construct", self.spell(header));
        let is_only = *self.back_edges.entry(header).or_insert(block) == block;
        ensure!(is_only, "is the second branch back to {}", self.spell(header));
        Ok(())
    }

    /// A block in no construct is not in a loop either.
    fn dead_block(&self, block: usize) -> Result<()> {
        for &target in self.successors[block].iter().filter(|&&target| self.dominators.reaches(target)) {
            let continues = self.declarer(target).is_some_and(|(_, header)| header.continuing == Some(target));
            ensure!(!continues, "goes to the continue target {} from outside its loop", self.spell(target));
        }
        Ok(())
    }

    /// What shows only when all edges are known.
    fn completeness(&self, block: usize) -> Result<()> {
        let is_loop = self.headers[block].is_some_and(|header| header.continuing.is_some());
        ensure!(!is_loop || self.back_edges.contains_key(&block), "starts a loop to which nothing branches back");
        let Some((&default, cases)) =
            self.successors[block].split_first().filter(|_| self.ends_with(block, Spv::Switch))
        else {
            return Ok(());
        };
        let falls_into = |case: usize| self.falls[0].get(&case).copied();
        let is_default_alone = !cases.contains(&default);
        let mut cases = cases.to_vec();
        cases.dedup();
        for (place, &case) in cases.iter().enumerate() {
            let next = falls_into(case)
                .and_then(|it| if it == default && is_default_alone { falls_into(it) } else { Some(it) });
            let is_next = next.is_none() || next.as_ref() == cases.get(place + 1);
            ensure!(is_next, "has the case {}, which falls into one that does not follow it", self.spell(case));
        }
        Ok(())
    }
}
