//! Puts the bodies of functions in place of their calls.

use super::code::{Block, Code, Function};
use super::graph::Graph;
use super::instruction::{Instruction, Word};
use super::tidy::Tidy;
use super::tidy::marks::{ALIAS, INLINE};
use std::collections::HashMap;

/// An entry point is not made longer than this.
const MOST_INSTRUCTIONS: usize = 30_000;
const MOST_DEPTH: usize = 64;

/// In structured control flow, a return that has become a branch can leave no loop or switch.
pub fn is_possible(code: &Code, callee: &Function) -> bool {
    let graph = Graph::new(callee);
    let holds_return = |(header, block): (usize, &Block)| {
        let merge = block.merge().filter(|merge| merge.is("OpLoopMerge") || block.terminator().is("OpSwitch"));
        merge.and_then(|merge| graph.index(merge.operand(0))).is_some_and(|end| {
            graph
                .between(header, end)
                .iter()
                .zip(&callee.blocks)
                .any(|(&is_in, it)| is_in && it.terminator().is_return())
        })
    };
    !callee.blocks.is_empty() && (code.is_opencl() || !callee.blocks.iter().enumerate().any(holds_return))
}

/// Inlines all that can be into one function.
pub fn flatten(code: &mut Code, function: usize, tidy: &Tidy) {
    let callees = code.functions.iter().filter(|it| !tidy.is_kept(it) && is_possible(code, it));
    let sizes: HashMap<String, usize> = callees.map(|it| (it.id().into(), it.body().count())).collect();
    for _ in 0..MOST_DEPTH {
        let mut size = code.functions[function].body().count();
        let before = size;
        for call in code.functions[function].body_mut().filter(|it| it.is("OpFunctionCall")) {
            if let Some(more) = sizes.get(call.operand(1)).filter(|&more| size + more <= MOST_INSTRUCTIONS) {
                (size, call.op) = (size + more, INLINE.into());
            }
        }
        if size == before {
            return;
        }
        marked_calls(code);
    }
}

pub fn marked_calls(code: &mut Code) {
    for index in 0..code.functions.len() {
        let mut block = 0;
        while let Some(own) = code.functions[index].blocks.get(block) {
            match own.body.iter().position(|it| it.is(INLINE)) {
                Some(_) if own.merge().is_some_and(|it| it.is("OpLoopMerge")) => split_loop_header(code, index, block),
                Some(at) => inline(code, index, block, at),
                None => block += 1,
            }
        }
    }
}

/// Moves the end of a block into a new one after it, and leaves the old one without a terminator.
fn split(code: &mut Code, function: usize, block: usize, at: usize) -> Word {
    let label = code.fresh_id();
    let blocks = &mut code.functions[function].blocks;
    let (old, body) = (blocks[block].label.clone(), blocks[block].body.split_off(at));
    let tail = Block { label: label.clone(), body };
    let targets: Vec<Word> = tail.terminator().targets().cloned().collect();
    for next in blocks.iter_mut().filter(|it| targets.contains(&it.label)) {
        let words = next.body.iter_mut().filter(|it| it.is("OpPhi")).flat_map(|phi| &mut phi.operands);
        words.filter(|word| **word == old).for_each(|word| *word = label.clone());
    }
    blocks.insert(block + 1, tail);
    label
}

/// The merge instruction has to stay in the block that the back edge goes to.
fn split_loop_header(code: &mut Code, function: usize, block: usize) {
    let header = &mut code.functions[function].blocks[block];
    let (mut merge, start) = (header.take_merge(), header.start());
    let start = start.min(header.body.iter().position(|it| it.is(INLINE)).unwrap_or(start));
    let rest = split(code, function, block, start);
    let header = &mut code.functions[function].blocks[block];
    merge
        .iter_mut()
        .flat_map(|it| &mut it.operands)
        .filter(|it| **it == header.label)
        .for_each(|it| *it = rest.clone());
    header.body.extend(merge.into_iter().chain([Instruction::new(&format!("OpBranch {rest}"))]));
}

/// The callee with ids of its own, each with the name and the decorations of the old one.
fn copy(code: &mut Code, mut callee: Function) -> Function {
    let labels = callee.blocks.iter().map(|block| &block.label);
    let ids = callee.instructions().skip(1).filter_map(|it| it.result.as_ref()).chain(labels);
    let mut fresh = |id: &Word| match code.fresh_id() {
        number if id[1..].parse::<u32>().is_ok() => number,
        number => format!("{id}_{}", &number[1..]).into(),
    };
    let new: HashMap<Word, Word> = ids.map(|id| (id.clone(), fresh(id))).collect();
    let change = |word: &mut Word| *word = new.get(word).unwrap_or(word).clone();
    callee.blocks.iter_mut().for_each(|block| change(&mut block.label));
    callee.parameters.iter_mut().flat_map(|it| &mut it.result).for_each(change);
    for instruction in callee.body_mut() {
        instruction.result.iter_mut().chain(&mut instruction.operands).for_each(change);
    }
    let is_parameter = |id: &Word| callee.parameters.iter().any(|it| it.id() == &**id);
    for at in (0..code.globals.len()).rev() {
        let global = &code.globals[at];
        if let Some(id) = new.get(global.operand(0)).filter(|id| global.is_annotation() && !is_parameter(id)) {
            let mut again = global.clone();
            again.operands[0] = id.clone();
            code.globals.insert(at + 1, again);
        }
    }
    callee
}

fn inline(code: &mut Code, caller: usize, block: usize, at: usize) {
    let call = code.functions[caller].blocks[block].body[at].clone();
    let Some(index) = code.functions.iter().position(|it| it.id() == call.operand(1) && !it.blocks.is_empty()) else {
        code.functions[caller].blocks[block].body[at].op = "OpFunctionCall".into();
        return;
    };
    let callee = &code.functions[index];
    let (graph, is_return) = (Graph::new(callee), |block: &Block| block.terminator().is_return());
    let returns_at_end = callee.blocks.iter().filter(|it| is_return(it)).count() == 1
        && graph.main_line(callee, 0).any(|block| is_return(&callee.blocks[block]));
    let has_names = callee.body().filter_map(|it| it.result.as_ref()).any(|id| id[1..].parse::<u32>().is_err());
    let uses = || code.functions.iter().flat_map(Function::body).filter(|it| it.operand(1) == callee.id()).count();
    let is_last_call = has_names && index != caller && uses() == 1;
    let mut callee = copy(code, callee.clone());
    // The user's names go where they will stay.
    if is_last_call {
        std::mem::swap(&mut callee, &mut code.functions[index]);
    }
    callee.body_mut().filter(|it| it.is(INLINE)).for_each(|it| it.op = "OpFunctionCall".into());
    let tail = split(code, caller, block, at + 1);

    let arguments = callee.parameters.iter().zip(call.operands.iter().skip(2));
    let mut before: Vec<_> = arguments.map(|(it, value)| format!("{} = {ALIAS} {value}", it.id())).collect();
    let mut variables: Vec<_> = callee.blocks[0].body.extract_if(.., |it| it.is("OpVariable")).collect();
    for variable in variables.iter_mut().filter(|it| it.operands.len() > 2) {
        before.push(format!("OpStore {} {}", variable.id(), variable.operand(2)));
        variable.operands.truncate(2);
    }
    let first = &callee.blocks[0].label;
    before.extend(match returns_at_end || code.is_opencl() {
        true => vec![format!("OpBranch {first}")],
        false => vec![format!("OpSelectionMerge {tail} None"), format!("OpSwitch {} {first}", code.word(0))],
    });
    let mut values = String::new();
    for block in callee.blocks.iter_mut().filter(|it| is_return(it)) {
        if block.terminator().is("OpReturnValue") {
            values += &format!(" {} {}", block.terminator().operand(0), block.label);
        }
        block.terminator_mut().rewrite(&format!("OpBranch {tail}"));
    }
    let blocks = &mut code.functions[caller].blocks;
    blocks[block].body.splice(at.., before.iter().map(|text| Instruction::new(text)));
    if !values.is_empty() {
        blocks[block + 1]
            .body
            .insert(0, Instruction::new(&format!("{} = OpPhi {}{values}", call.id(), call.operand(0))));
    }
    blocks.splice(block + 1..block + 1, callee.blocks);
    blocks[0].body.splice(0..0, variables);
}
