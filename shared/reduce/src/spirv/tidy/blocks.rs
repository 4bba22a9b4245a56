//! Brings blocks, merge instructions and phis in line with the branches that are left.

use super::Sweep;
use super::marks::ALIAS;
use crate::spirv::code::{Block, Code, Function};
use crate::spirv::graph::Graph;
use crate::spirv::instruction::{Instruction, Word};
use std::collections::{HashMap, HashSet};

pub fn tidy(code: &mut Code, index: usize, sweep: Sweep) {
    let mut function = code.functions.remove(index);
    if sweep == Sweep::Thorough {
        function.blocks.iter_mut().for_each(|block| fold_branch(code, block.terminator_mut()));
    }
    let graph = Graph::new(&function);
    for block in (0..function.blocks.len()).rev().filter(|&block| graph.is_reachable[block]) {
        dissolve_construct(code, &mut function, &graph, block);
    }
    drop_unreachable(&mut function, &graph);
    if sweep > Sweep::Nothing {
        join(&mut function);
    }
    code.functions.insert(index, function);
}

/// A branch that can only go one way becomes an `OpBranch`.
fn fold_branch(code: &Code, branch: &mut Instruction) {
    if !branch.is_any(&["OpBranchConditional", "OpSwitch"]) {
        return;
    }
    let bits = code.global(branch.operand(0)).and_then(|constant| match &*constant.op {
        "OpConstantTrue" => Some(1),
        "OpConstantFalse" | "OpConstantNull" => Some(0),
        "OpConstant" => constant.operand(1).parse::<i128>().ok().map(|it| it as u64),
        _ => None,
    });
    let has_one_target = branch.targets().all(|label| **label == *branch.operand(1));
    if let Some(bits) = bits.or(has_one_target.then_some(0)) {
        branch.rewrite(&format!("OpBranch {}", branch.target_for(bits, u64::MAX)));
    }
}

/// Drops the merge instruction of a header that no longer branches or loops, unless something breaks out of it.
fn dissolve_construct(code: &mut Code, function: &mut Function, graph: &Graph, header: usize) {
    let (blocks, terminator) = (&function.blocks, function.blocks[header].terminator());
    let Some(merge) = blocks[header].merge() else { return };
    let is_loop = merge.is("OpLoopMerge");
    let is_repeated = is_loop && graph.predecessors[header].iter().any(|&from| from >= header);
    if is_repeated || terminator.is_any(&["OpBranchConditional", "OpSwitch"]) {
        return;
    }
    let is_never_jumped_to = |label: &Word| {
        let (Some(end), Some(&start)) = (graph.index(label), graph.successors[header].first()) else { return true };
        match graph.predecessors[end][..] {
            [] => true,
            [from] => {
                let is_plain = blocks[from].terminator().is("OpBranch");
                is_plain && graph.main_line(function, start).any(|block| block == end)
            }
            _ => false,
        }
    };
    if merge.ids().all(is_never_jumped_to) {
        function.blocks[header].take_merge();
    } else if !is_loop {
        let switch = format!("OpSwitch {} {}", code.word(0), terminator.operand(0));
        function.blocks[header].terminator_mut().rewrite(&switch);
    }
}

/// A merge block or continue target must be there even if nothing reaches it, so it is only emptied.
fn drop_unreachable(function: &mut Function, graph: &Graph) {
    let mut stubs = HashMap::new();
    let mut sources: Vec<HashSet<Word>> = (graph.predecessors.iter())
        .map(|all| all.iter().map(|&from| function.blocks[from].label.clone()).collect())
        .collect();
    let mut idle_back_edges = HashMap::new();
    for (header, block) in function.blocks.iter().enumerate().filter(|(at, _)| graph.is_reachable[*at]) {
        for (nth, label) in block.merge().into_iter().flat_map(Instruction::ids).enumerate() {
            let Some(stub) = graph.index(label).filter(|&it| !graph.is_reachable[it]) else { continue };
            stubs.insert(stub, if nth == 0 { "OpUnreachable".into() } else { format!("OpBranch {}", block.label) });
            idle_back_edges.extend((nth == 1).then(|| (header, label.clone())));
        }
    }
    for (index, mut block) in std::mem::take(&mut function.blocks).into_iter().enumerate() {
        if let Some(terminator) = stubs.get(&index) {
            block.body = vec![Instruction::new(terminator)];
        } else if !graph.is_reachable[index] {
            continue;
        }
        let sources = std::mem::take(&mut sources[index]);
        for phi in block.body.iter_mut().filter(|it| it.is("OpPhi")) {
            prune_phi(phi, &sources, idle_back_edges.get(&index));
        }
        function.blocks.push(block);
    }
}

fn prune_phi(phi: &mut Instruction, sources: &HashSet<Word>, idle_back_edge: Option<&Word>) {
    let old = phi.operands.split_off(1);
    let pairs: Vec<_> = old.as_chunks().0.iter().filter(|[_, from]: &&[Word; 2]| sources.contains(from)).collect();
    let values: HashSet<&Word> = pairs.iter().map(|[value, _]| value).filter(|it| ***it != *phi.id()).collect();
    match (&Vec::from_iter(values)[..], old.first()) {
        // With no value left, the block is reached by a new way.
        (&[only], _) | ([], Some(only)) => phi.rewrite(&format!("{ALIAS} {only}")),
        _ => {
            phi.operands.extend(pairs.iter().copied().flatten().cloned());
            let idle = pairs.first().zip(idle_back_edge);
            phi.operands.extend(idle.into_iter().flat_map(|([value, _], from)| [value.clone(), from.clone()]));
        }
    }
}

/// Joins each block to the only one that leads to it, if that leads nowhere else.
fn join(function: &mut Function) {
    let graph = Graph::new(function);
    let named: HashSet<Word> =
        function.blocks.iter().filter_map(Block::merge).flat_map(Instruction::ids).cloned().collect();
    let mut blocks: Vec<_> = std::mem::take(&mut function.blocks).into_iter().map(Some).collect();
    for index in 0..blocks.len() {
        let Some(mut block) = blocks[index].take() else { continue };
        while graph.is_reachable[index]
            && block.terminator().is("OpBranch")
            && let Some(next) = graph.index(block.terminator().operand(0))
            && graph.predecessors[next].len() == 1
            && let Some(next) = blocks[next].take_if(|next| {
                let can_end_header = next.merge().is_none() && next.terminator().op.starts_with("OpBranch");
                !named.contains(&next.label) && (block.merge().is_none() || can_end_header)
            })
        {
            let merge = block.take_merge();
            *block.terminator_mut() = Instruction::new(&format!("{} = {ALIAS} {}", next.label, block.label));
            block.body.extend(next.body);
            let end = block.body.len() - 1;
            block.body.splice(end..end, merge);
        }
        function.blocks.push(block);
    }
}
