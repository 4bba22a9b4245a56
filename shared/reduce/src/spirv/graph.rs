//! The control flow of one function, with blocks as their indices.

use super::code::Function;
use super::instruction::Word;
use std::collections::{HashMap, VecDeque};

pub struct Graph {
    indices: HashMap<Word, usize>,
    pub successors: Vec<Vec<usize>>,
    /// Only those that can be reached.
    pub predecessors: Vec<Vec<usize>>,
    pub is_reachable: Vec<bool>,
}

/// For each node, the fewest edges that lead to it from any start.
fn distances(edges: &[Vec<usize>], starts: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
    let (mut found, mut waiting) = (vec![None; edges.len()], VecDeque::from_iter(starts.map(|it| (it, 0))));
    while let Some((node, distance)) = waiting.pop_front() {
        if found[node].is_none() {
            found[node] = Some(distance);
            waiting.extend(edges[node].iter().map(|&next| (next, distance + 1)));
        }
    }
    found
}

fn returns(function: &Function) -> impl Iterator<Item = usize> {
    (0..function.blocks.len()).filter(|&block| function.blocks[block].terminator().is_return())
}

impl Graph {
    pub fn new(function: &Function) -> Self {
        let blocks = &function.blocks;
        let indices: HashMap<_, _> = blocks.iter().enumerate().map(|(index, it)| (it.label.clone(), index)).collect();
        let mut successors = vec![Vec::new(); blocks.len()];
        for (block, own) in blocks.iter().zip(&mut successors) {
            own.extend(block.terminator().targets().filter_map(|label| indices.get(label)));
            own.sort_unstable();
            own.dedup();
        }
        let is_reachable: Vec<_> = distances(&successors, 0..blocks.len().min(1)).iter().map(Option::is_some).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for block in (0..blocks.len()).filter(|&block| is_reachable[block]) {
            successors[block].iter().for_each(|&next| predecessors[next].push(block));
        }
        Self { indices, successors, predecessors, is_reachable }
    }

    pub fn index(&self, label: &str) -> Option<usize> {
        self.indices.get(label).copied()
    }

    pub fn is_in_cycle(&self, block: usize) -> bool {
        distances(&self.successors, self.successors[block].iter().copied())[block].is_some()
    }

    /// For each block, whether it can be reached from `start` without passing `end`.
    pub fn between(&self, start: usize, end: usize) -> Vec<bool> {
        let mut edges = self.successors.clone();
        edges[end].clear();
        distances(&edges, [start].into_iter()).iter().enumerate().map(|(at, it)| it.is_some() && at != end).collect()
    }

    pub fn distances_to_return(&self, function: &Function) -> Vec<Option<usize>> {
        distances(&self.predecessors, returns(function))
    }

    /// The blocks that follow one another from here on, stepping over each construct.
    pub fn main_line(&self, function: &Function, start: usize) -> impl Iterator<Item = usize> {
        let next = |&block: &usize| {
            let (block, terminator) = (&function.blocks[block], function.blocks[block].terminator());
            match block.merge() {
                Some(merge) if merge.is("OpLoopMerge") || !terminator.is("OpBranch") => self.index(merge.operand(0)),
                _ => self.index(terminator.operand(0)).filter(|_| terminator.is("OpBranch")),
            }
        };
        std::iter::successors(Some(start), next).take(function.blocks.len())
    }

    /// For each block that leads to a return, the nearest one on every such way. One past the last is the exit.
    fn post_dominators(&self, function: &Function) -> Vec<Option<usize>> {
        let (exit, last): (_, Vec<_>) = (function.blocks.len(), returns(function).collect());
        let (mut order, mut is_seen, mut stack) = (Vec::new(), vec![false; exit], vec![(exit, 0)]);
        while let Some((node, done)) = stack.pop() {
            match self.predecessors.get(node).unwrap_or(&last).get(done) {
                Some(&next) if std::mem::replace(&mut is_seen[next], true) => stack.push((node, done + 1)),
                Some(&next) => stack.extend([(node, done + 1), (next, 0)]),
                None => order.push(node),
            }
        }
        let (mut rank, mut parents) = (vec![0; exit + 1], vec![None; exit + 1]);
        order.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
        last.iter().chain([&exit]).for_each(|&node| parents[node] = Some(exit));
        loop {
            let mut has_changed = false;
            for &node in order.iter().rev().skip(1) {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                        *lower = parents[*lower].unwrap_or(exit);
                    }
                    a
                };
                let known = self.successors[node].iter().copied().filter(|&next| parents[next].is_some());
                let parent = known.reduce(meet).or(parents[node]);
                has_changed |= std::mem::replace(&mut parents[node], parent) != parent;
            }
            if !has_changed {
                return parents;
            }
        }
    }

    /// For each block, those whose branches decide whether it runs.
    pub fn controllers(&self, function: &Function) -> Vec<Vec<usize>> {
        let (parents, exit) = (self.post_dominators(function), function.blocks.len());
        let mut controllers = vec![Vec::new(); exit];
        for (block, successors) in self.successors.iter().enumerate().filter(|(_, it)| it.len() > 1) {
            for &next in successors {
                let line = std::iter::successors(Some(next), |&it| parents[it]);
                line.take_while(|&it| it != exit && Some(it) != parents[block])
                    .for_each(|it| controllers[it].push(block));
            }
        }
        controllers
    }
}
