//! Which blocks every path from the first one passes.

use crate::spirv::fault::{Effort, Result};

const UNREACHED: usize = usize::MAX;

pub struct Dominators {
    /// The blocks that can be reached, in reverse postorder. An earlier successor comes later in it.
    pub order: Vec<usize>,
    /// For each block, its place in `order`.
    pub rank: Vec<usize>,
    /// For each block, the nearest other one that dominates it. The first block is its own.
    pub parent: Vec<usize>,
    /// The blocks that one dominates have the numbers from its own on, and there are `size` of them.
    number: Vec<usize>,
    size: Vec<usize>,
}

pub fn predecessors(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new(); successors.len()];
    for (block, targets) in successors.iter().enumerate() {
        for &target in targets {
            if all[target].last() != Some(&block) {
                all[target].push(block);
            }
        }
    }
    all
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen, mut path) = (Vec::new(), vec![false; successors.len()], vec![(0, successors[0].iter())]);
    seen[0] = true;
    while let Some((block, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, successors[next].iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

impl Dominators {
    /// By the iteration of Cooper, Harvey and Kennedy.
    pub fn new(successors: &[Vec<usize>], effort: &Effort) -> Result<Self> {
        let (count, order, sources) = (successors.len(), reverse_postorder(successors), predecessors(successors));
        let (mut rank, mut parent, mut has_changed) = (vec![UNREACHED; count], vec![UNREACHED; count], true);
        order.iter().enumerate().for_each(|(place, &block)| rank[block] = place);
        parent[0] = 0;
        while std::mem::take(&mut has_changed) {
            for &block in &order[1..] {
                let mut steps = sources[block].len() as u64;
                let common = |mut a: usize, mut b: usize| {
                    while a != b {
                        (a, b) = if rank[a] > rank[b] { (parent[a], b) } else { (a, parent[b]) };
                        steps += 1;
                    }
                    a
                };
                let known = sources[block].iter().copied().filter(|&source| parent[source] != UNREACHED);
                let nearest = known.reduce(common).expect("a block comes after one of its predecessors");
                has_changed |= std::mem::replace(&mut parent[block], nearest) != nearest;
                effort.spend(steps)?;
            }
        }
        let (mut size, mut number, mut taken) = (vec![1; count], vec![UNREACHED; count], vec![1; count]);
        order[1..].iter().rev().for_each(|&block| size[parent[block]] += size[block]);
        number[0] = 0;
        for &block in &order[1..] {
            number[block] = number[parent[block]] + taken[parent[block]];
            taken[parent[block]] += size[block];
        }
        Ok(Self { order, rank, parent, number, size })
    }

    pub fn reaches(&self, block: usize) -> bool {
        self.rank[block] != UNREACHED
    }

    /// False if either cannot be reached.
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.reaches(a) && (self.number[a]..self.number[a] + self.size[a]).contains(&self.number[b])
    }
}
