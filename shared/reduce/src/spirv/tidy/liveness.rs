//! Drops the instructions and branches on which nothing depends that can be seen from outside.

use super::{Sweep, Tidy};
use crate::spirv::code::Code;
use crate::spirv::definitions::Definitions;
use crate::spirv::graph::Graph;
use crate::spirv::instruction::Instruction;
use std::collections::{HashMap, HashSet};

/// A function, a block in it, and an instruction in that.
type Position = (usize, usize, usize);

struct Marking<'a> {
    code: &'a Code,
    tidy: &'a Tidy,
    definitions: Definitions<'a>,
    graphs: &'a [Graph],
    controllers: Vec<Vec<Vec<usize>>>,
    /// What an id needs: its definition, and for a variable what writes to it.
    makers: HashMap<&'a str, Vec<Position>>,
    calls: HashMap<&'a str, Vec<Position>>,
    waiting: Vec<Position>,
    live: HashSet<Position>,
}

impl<'a> Marking<'a> {
    fn terminator(&self, function: usize, block: usize) -> Position {
        (function, block, self.code.functions[function].blocks[block].body.len() - 1)
    }

    /// The memory that an instruction writes, if only the module's own loads can tell.
    fn hidden_target(&self, instruction: &Instruction) -> Option<&'a Instruction> {
        let root = self.definitions.root(instruction.written()?)?;
        let is_own = root.is("OpVariable") && ["Function", "Private", "Workgroup"].contains(&root.operand(1));
        let is_argument = || {
            let mut entries = self.tidy.entries.iter().filter_map(|name| self.code.entry(name));
            entries.any(|entry| self.code.functions[entry].parameters.iter().any(|it| it.id() == root.id()))
        };
        let is_ignored = |output: &str| output != root.id() && (root.is("OpVariable") || is_argument());
        (is_own || self.tidy.only_output.as_deref().is_some_and(is_ignored)).then_some(root)
    }

    fn start(&mut self, index: usize) {
        let (function, graph) = (&self.code.functions[index], &self.graphs[index]);
        let (distances, is_kept) = (graph.distances_to_return(function), self.tidy.is_kept(function));
        for (block, own) in function.blocks.iter().enumerate() {
            let never_returns = graph.is_reachable[block] && distances[block].is_none();
            for (at, instruction) in own.body.iter().enumerate() {
                let position = (index, block, at);
                self.makers.entry(instruction.id()).or_default().push(position);
                let is_call = instruction.is("OpFunctionCall");
                if is_call {
                    self.calls.entry(instruction.operand(1)).or_default().push(position);
                }
                let is_root = match self.hidden_target(instruction) {
                    _ if is_kept => true,
                    _ if self.tidy.sweep < Sweep::Thorough => self.definitions.has_effect(instruction),
                    Some(variable) => {
                        self.makers.entry(variable.id()).or_default().push(position);
                        false
                    }
                    None if instruction.is_terminator() => never_returns || instruction.is("OpReturnValue"),
                    None if is_call => self.is_opaque(instruction.operand(1)),
                    None => {
                        !instruction.is_merge() && !instruction.is_line() && self.definitions.has_effect(instruction)
                    }
                };
                self.waiting.extend(is_root.then_some(position));
            }
        }
    }

    fn is_opaque(&self, callee: &str) -> bool {
        self.code.functions.iter().find(|it| it.id() == callee).is_none_or(|it| it.blocks.is_empty())
    }

    fn spread(&mut self, (index, block, at): Position) {
        let function = &self.code.functions[index];
        let instruction = &function.blocks[block].body[at];
        for id in instruction.ids().cloned().chain(instruction.hidden_ids()) {
            self.waiting.extend(self.makers.remove(&*id).unwrap_or_default());
        }
        let sources =
            instruction.ids().filter(|_| instruction.is("OpPhi")).filter_map(|id| self.graphs[index].index(id));
        for from in std::mem::take(&mut self.controllers[index][block]).into_iter().chain(sources) {
            self.waiting.push(self.terminator(index, from));
        }
        let is_local = self.hidden_target(instruction).is_some_and(|it| it.operand(1) == "Function");
        let is_plain_call = instruction.is("OpFunctionCall") && !self.is_opaque(instruction.operand(1));
        if !is_local && !is_plain_call && !instruction.is_terminator() && self.definitions.has_effect(instruction) {
            self.keep_calls(index);
        }
    }

    /// Of a function that has an effect, which its callers then have too.
    fn keep_calls(&mut self, function: usize) {
        let mut functions = vec![function];
        while let Some(function) = functions.pop() {
            let calls = self.calls.remove(self.code.functions[function].id()).unwrap_or_default();
            functions.extend(calls.iter().map(|call| call.0));
            self.waiting.extend(calls);
        }
    }
}

/// Tells whether anything went.
pub fn sweep(code: &mut Code, tidy: &Tidy) -> bool {
    let graphs: Vec<_> = code.functions.iter().map(Graph::new).collect();
    let controllers = graphs.iter().zip(&code.functions).map(|(graph, it)| graph.controllers(it)).collect();
    let (definitions, (makers, calls, waiting, live)) = (Definitions::new(code), Default::default());
    let mut marking = Marking { code, tidy, definitions, graphs: &graphs, controllers, makers, calls, waiting, live };
    (0..graphs.len()).for_each(|function| marking.start(function));
    while let Some(position) = marking.waiting.pop() {
        if marking.live.insert(position) {
            marking.spread(position);
        }
    }
    let (live, mut has_changed) = (marking.live, false);
    for (index, (function, graph)) in code.functions.iter_mut().zip(&graphs).enumerate() {
        let distances = graph.distances_to_return(function);
        let labels: Vec<_> = function.blocks.iter().map(|block| block.label.clone()).collect();
        for (block, own) in function.blocks.iter_mut().enumerate() {
            // Any way will do, and the shortest to a return cannot close a loop.
            let way_out = graph.successors[block].iter().min_by_key(|&&next| distances[next].unwrap_or(usize::MAX));
            let mut positions = (0..).map(|at| (index, block, at));
            own.body.retain_mut(|instruction| {
                let is_live = positions.next().is_some_and(|it| live.contains(&it));
                if let Some(&next) = way_out
                    && !is_live
                    && instruction.is_any(&["OpBranchConditional", "OpSwitch"])
                    && graph.successors[block].len() > 1
                {
                    instruction.rewrite(&format!("OpBranch {}", labels[next]));
                    has_changed = true;
                }
                let is_frame = instruction.is_terminator() || instruction.is_merge() || instruction.is_line();
                has_changed |= !is_live && !is_frame;
                is_live || is_frame
            });
        }
    }
    has_changed
}
