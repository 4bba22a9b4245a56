//! Edits to effects, branches and calls.

use super::code::Function;
use super::definitions::Definitions;
use super::graph::Graph;
use super::inline;
use super::instruction::{Instruction, Word};
use super::known::Known;
use super::tidy::marks::{CONSTANT, INLINE};
use super::values::rewritten;
use crate::edit::Edit;
use std::collections::HashSet;

fn jump(branch: &Instruction, label: &str) -> Edit {
    rewritten(branch, &format!("OpBranch {label}"))
}

/// Branches that only went one way.
pub fn untaken(known: &Known) -> Vec<Edit> {
    known.body().filter_map(|branch| Some(jump(branch, known.taken(branch)?))).collect()
}

pub fn empty_bodies(known: &Known) -> Vec<Edit> {
    let definitions = Definitions::new(&known.code);
    let emptied = |function: &Function| {
        let (ty, first) = (function.head.operand(0), function.body().next()?);
        let place = first.place.start..function.blocks.last()?.terminator().place.end;
        let body = match definitions.is_void(ty) {
            true => "OpReturn\n".into(),
            false => format!("%nothing' = {CONSTANT} {ty}\nOpReturnValue %nothing'\n"),
        };
        (!first.is_return()).then(|| Edit::replace(place, body))
    };
    known.functions().filter_map(emptied).collect()
}

/// Instructions whose result, if they have one, is not used. The last come first, since they change the least.
pub fn removals(known: &Known) -> Vec<Edit> {
    let used: HashSet<&Word> =
        known.code.functions.iter().flat_map(Function::body).flat_map(Instruction::ids).collect();
    let is_free = |it: &&Instruction| {
        !it.is_terminator() && !it.is_merge() && it.result.as_ref().is_none_or(|id| !used.contains(id))
    };
    let mut edits: Vec<_> = known.body().filter(is_free).map(|it| Edit::remove(it.place.clone())).collect();
    edits.reverse();
    edits
}

/// A loop's back edge becomes its only way out.
fn one_round(function: &Function, graph: &Graph, header: usize, merge: &str) -> Option<Edit> {
    let latch = *graph.predecessors[header].iter().find(|&&from| from >= header)?;
    let mut edit = jump(function.blocks[latch].terminator(), merge);
    let is_break = |label: &str| {
        let body = graph.index(label).map(|block| &function.blocks[block].body[..]);
        label == merge || matches!(body, Some([onward]) if onward.is("OpBranch") && onward.operand(0) == merge)
    };
    for (block, is_inside) in graph.between(header, graph.index(merge)?).into_iter().enumerate() {
        let branch = function.blocks[block].terminator();
        if is_inside && block != latch && branch.is("OpBranchConditional") && branch.targets().any(|it| is_break(it)) {
            edit.0.extend(jump(branch, branch.targets().find(|it| !is_break(it))?).0);
        }
    }
    Some(edit)
}

/// A branch goes to one of its targets, a switch loses a case, or a loop is skipped or left after one round.
pub fn arms(known: &Known) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in known.functions() {
        let graph = Graph::new(function);
        for (index, block) in function.blocks.iter().enumerate() {
            let branch = block.terminator();
            if let Some(merge) = block.merge().filter(|it| it.is("OpLoopMerge")) {
                edits.push(jump(branch, merge.operand(0)));
                edits.extend(one_round(function, &graph, index, merge.operand(0)));
            }
            if !branch.is("OpBranch") {
                edits.extend(
                    graph.successors[index].iter().rev().map(|&next| jump(branch, &function.blocks[next].label)),
                );
            }
            for case in
                (2..branch.operands.len() - branch.operands.len().min(1)).step_by(2).filter(|_| branch.is("OpSwitch"))
            {
                let rest = [&branch.operands[..case], &branch.operands[case + 2..]].concat();
                edits.push(rewritten(branch, &format!("OpSwitch {}", rest.join(" "))));
            }
        }
    }
    edits
}

/// Fewer blocks for the same control flow: none that only branches on, no selection around a `break`, and a
/// continue target that starts earlier.
pub fn shortcuts(known: &Known) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in known.functions() {
        let (graph, blocks) = (Graph::new(function), &function.blocks);
        let loops = || function.body().filter(|it| it.is("OpLoopMerge"));
        let named: HashSet<&Word> = function.body().filter(|it| it.is_merge()).flat_map(Instruction::ids).collect();
        let exits: HashSet<&Word> = loops().flat_map(Instruction::ids).collect();
        for block in blocks.iter().filter(|block| !block.terminator().is("OpBranch")) {
            let branch = block.terminator();
            for (at, label) in branch.operands.iter().enumerate().filter(|(_, label)| !named.contains(label)) {
                let Some([onward]) = graph.index(label).map(|next| &blocks[next].body[..]) else { continue };
                if onward.is("OpBranch") {
                    let mut operands = branch.operands.clone();
                    operands[at] = onward.operand(0).into();
                    edits.push(rewritten(branch, &format!("{} {}", branch.op, operands.join(" "))));
                }
            }
            let leaves = branch.is("OpBranchConditional") && branch.targets().any(|label| exits.contains(label));
            let selection = block.merge().filter(|merge| leaves && merge.is("OpSelectionMerge"));
            edits.extend(selection.map(|merge| Edit::remove(merge.place.clone())));
        }
        for merge in loops() {
            if let Some(&[from]) = graph.index(merge.operand(1)).map(|it| &graph.predecessors[it][..]) {
                let text = format!("OpLoopMerge {} {} None", merge.operand(0), blocks[from].label);
                edits.extend(blocks[from].terminator().is("OpBranch").then(|| rewritten(merge, &text)));
            }
        }
    }
    edits
}

/// All calls of a function give way to its body, which pays if it has one call or is tiny.
pub fn inlined(known: &Known) -> Vec<Edit> {
    const TINY: usize = 8;
    let mut edits = Vec::new();
    for callee in known.functions() {
        let calls: Vec<_> = known.body().filter(|it| it.is("OpFunctionCall") && it.operand(1) == callee.id()).collect();
        let pays = calls.len() == 1 || (!calls.is_empty() && callee.body().count() <= TINY);
        if pays && inline::is_possible(&known.code, callee) {
            let marks =
                calls.iter().flat_map(|call| rewritten(call, &format!("{INLINE} {}", call.operands.join(" "))).0);
            edits.push(Edit(marks.collect()));
        }
    }
    edits
}
