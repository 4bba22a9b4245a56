//! Gives each block a cell of its own, so that the graph reads like indented code.
//!
//! The arms of a branch stand side by side, and the block at which they meet is under the one at which they parted.
//! Every edge leads to a later row, but for those that close a loop.

use super::read::Block;

pub struct Grid {
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
}

impl Grid {
    pub fn new(blocks: &[Block]) -> Self {
        let followers = followers(blocks);
        let order = reverse_postorder(&followers);
        let mut places = vec![0; blocks.len()];
        order.iter().enumerate().for_each(|(place, &block)| places[block] = place);
        let mut leaders = vec![Vec::new(); blocks.len()];
        for &block in &order {
            followers[block].iter().filter(|&&it| places[it] > places[block]).for_each(|&it| leaders[it].push(block));
        }
        let columns = columns(blocks, &order, &leaders, &dominators(&order, &places, &leaders));
        let (mut rows, mut free_rows) = (vec![0; blocks.len()], vec![0; 2 * blocks.len()]);
        for &block in &order {
            let free = &mut free_rows[columns[block]];
            rows[block] = leaders[block].iter().map(|&leader| rows[leader] + 1).fold(*free, usize::max);
            *free = rows[block] + 1;
        }
        Self { rows, columns }
    }
}

/// For each block, those that belong under it, the last one first. A construct's end counts even if no edge leads there.
fn followers(blocks: &[Block]) -> Vec<Vec<usize>> {
    let of = |(at, block): (usize, &Block)| {
        let successors = block.successors.iter().rev().map(|&(successor, _)| successor);
        let closed_loops = successors.clone().filter(|&it| it <= at && blocks[it].continuing.is_some());
        let exits = closed_loops.filter_map(|header| blocks[header].merge);
        exits.chain(block.merge).chain(block.continuing).chain(successors).collect()
    };
    blocks.iter().enumerate().map(of).collect()
}

/// Blocks that nothing reaches come first, since they may lead to any other.
fn reverse_postorder(followers: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; followers.len()]);
    for root in 0..followers.len() {
        let mut stack = vec![];
        if !std::mem::replace(&mut is_seen[root], true) {
            stack.push((root, followers[root].iter()));
        }
        while let Some((block, rest)) = stack.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(&next) => stack.push((next, followers[next].iter())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

/// The immediate one of each block. Without the edges that close loops, one pass finds them all.
fn dominators(order: &[usize], places: &[usize], leaders: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut dominators: Vec<Option<usize>> = vec![None; order.len()];
    for &block in order {
        let common = |mut a: usize, mut b: usize| {
            while a != b {
                let later = if places[a] > places[b] { &mut a } else { &mut b };
                *later = dominators[*later]?;
            }
            Some(a)
        };
        // Of leaders with nothing in common, one cannot be reached.
        dominators[block] = leaders[block].iter().copied().rev().reduce(|a, b| common(a, b).unwrap_or(a));
    }
    dominators
}

fn columns(blocks: &[Block], order: &[usize], leaders: &[Vec<usize>], dominators: &[Option<usize>]) -> Vec<usize> {
    let is_arm = |block: usize| leaders[block].len() == 1;
    // An edge straight to the meeting point keeps the first column for itself.
    let indent = |block: usize| {
        let is_meeting = |&(successor, _): &(usize, _)| !is_arm(successor) && dominators[successor] == Some(block);
        usize::from(blocks[block].successors.iter().any(is_meeting))
    };
    let mut widths = vec![1; blocks.len()];
    let mut arm_widths: Vec<usize> = (0..blocks.len()).map(indent).collect();
    let mut next_arms = arm_widths.clone();
    for &block in order.iter().rev() {
        widths[block] = widths[block].max(arm_widths[block]);
        match dominators[block] {
            Some(above) if is_arm(block) => arm_widths[above] += widths[block],
            Some(above) => widths[above] = widths[above].max(widths[block]),
            None => {}
        }
    }
    let mut columns = vec![0; blocks.len()];
    let (mut roots, mut next_root): (Vec<usize>, _) =
        (order.iter().copied().filter(|&it| dominators[it].is_none()).collect(), 0);
    roots.sort_unstable();
    for root in roots {
        columns[root] = next_root;
        next_root += widths[root];
    }
    for (block, above) in order.iter().filter_map(|&block| Some((block, dominators[block]?))) {
        columns[block] = columns[above];
        if is_arm(block) {
            columns[block] += next_arms[above];
            next_arms[above] += widths[block];
        }
    }
    columns
}
