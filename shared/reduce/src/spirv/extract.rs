//! Makes a module of just the first wrong value and a few instructions before it.
//!
//! What those take from further back gets the value that `ref` saw: as a constant, or else loaded from a buffer,
//! so that a compiler cannot fold the bug away.

use super::code::{Block, Code, Function};
use super::definitions::Definitions;
use super::flat::Flat;
use super::instruction::{Instruction, Word};
use super::launch::set_workgroup_size;
use super::probe::FirstWrong;
use super::scratch::{Scratch, Shape};
use super::tidy::marks::{self, ALIAS};
use kerf_case::Parts;
use kerf_reference::limits;
use std::collections::{HashMap, HashSet, VecDeque};

/// The scalars of values, by id.
pub type Values = HashMap<Word, Vec<u64>>;

#[derive(Clone, Copy)]
pub struct Style {
    /// How many instructions back from the wrong value are kept.
    pub depth: usize,
    pub loads_inputs: bool,
}

/// What each value last was in the invocation, when the wrong one had just been computed. Of a run that is too
/// long to trace, only the first values are known.
pub fn moment(flat: &Flat, wrong: &FirstWrong) -> Option<Values> {
    if flat.grid() == [1; 3] && wrong.round == 0 && flat.base.steps > limits::TRACED_STEPS.most {
        let firsts = flat.known.sites.iter();
        return Some(firsts.map(|(id, site)| (id.clone(), site.first.iter().map(|it| it.bits).collect())).collect());
    }
    let history = flat.history(wrong.invocation);
    let end = history.iter().position(|step| step.id == wrong.value.id && step.round == wrong.round)?;
    Some(history[..=end].iter().map(|step| (step.id.clone(), step.scalars.clone())).collect())
}

/// Walks back from a value. `edges` gives what a value needs, or `None` if it cannot be kept. Only a value that
/// could be replaced adds to the depth. Gives what is kept, and the replaceable values that this needs.
fn cone(
    start: &Word,
    depth: usize,
    values: &Values,
    edges: impl Fn(&str) -> Option<Vec<Word>>,
) -> (HashSet<Word>, Vec<Word>) {
    let (mut kept, mut inputs, mut waiting) = (HashSet::new(), Vec::new(), VecDeque::from([(start.clone(), 0)]));
    while let Some((id, distance)) = waiting.pop_front() {
        if kept.contains(&id) || inputs.contains(&id) {
            continue;
        }
        match edges(&id).filter(|_| distance < depth) {
            Some(needs) => {
                for next in needs {
                    match values.contains_key(&next) {
                        true => waiting.push_back((next, distance + 1)),
                        false => waiting.push_front((next, distance)),
                    }
                }
                kept.insert(id);
            }
            None => inputs.extend(values.contains_key(&id).then_some(id)),
        }
    }
    (kept, inputs)
}

/// Shows the wrong value, and gives the inputs their values.
fn assemble(flat: &Flat, mut scratch: Scratch, inputs: &[Word], values: &Values, parts: Parts) -> Option<Parts> {
    let (definitions, entry) = (Definitions::new(&flat.known.code), flat.entry(&scratch.code)?);
    for id in inputs {
        let Some(loaded) = Shape::of(&definitions, id).and_then(|shape| scratch.supply(&shape, &values[id])) else {
            continue;
        };
        let function = &mut scratch.code.functions[entry];
        function.body_mut().filter(|it| it.id() == &**id).for_each(|it| it.rewrite(&format!("{ALIAS} {loaded}")));
    }
    Some(scratch.finish(parts, &flat.known.tidy))
}

fn freeze(instruction: &mut Instruction, values: &Values) {
    if let Some(scalars) = values.get(instruction.id()) {
        instruction.rewrite(&marks::constant(instruction.operand(0), scalars.iter().copied()));
    }
}

/// One block for one invocation, with the arithmetic that led to the wrong value at that moment.
pub fn straight(flat: &Flat, wrong: &FirstWrong, values: &Values, style: Style) -> Option<Parts> {
    let (mut code, definitions) = (flat.known.code.clone(), Definitions::new(&flat.known.code));
    let is_plain = |id: &Word| values.contains_key(id) || code.global(id).is_some_and(|it| !it.is("OpVariable"));
    let (kept, inputs) = cone(&wrong.value.id, style.depth, values, |id| {
        let own = definitions.get(id).filter(|it| values.contains_key(id) && !it.needs_context())?;
        own.inputs().all(is_plain).then(|| own.inputs().cloned().collect())
    });
    let entry = flat.entry(&code).filter(|_| !kept.is_empty())?;
    let function = &mut code.functions[entry];
    let is_wanted = |it: &&Instruction| it.result.as_ref().is_some_and(|id| kept.contains(id) || inputs.contains(id));
    let mut body: Vec<_> = function.body().filter(is_wanted).cloned().chain([Instruction::new("OpReturn")]).collect();
    body.iter_mut().filter(|it| !kept.contains(it.id())).for_each(|it| freeze(it, values));
    function.blocks = vec![Block { label: function.blocks[0].label.clone(), body }];
    let mut parts = flat.base.parts.clone();
    parts.passes = vec![(parts.passes[flat.pass()].0.clone(), [1; 3])];
    set_workgroup_size(&mut code, &mut parts.directives, [1; 3]);
    let mut scratch = Scratch::new(code, &flat.base, entry, [1; 3]);
    scratch.show(&wrong.value.id, &wrong.value.shape, 1, false)?;
    assemble(flat, scratch, if style.loads_inputs { &inputs } else { &[] }, values, parts)
}

/// The loops, memory and invocations that the wrong value needs. Only what never changed is replaced.
pub fn in_place(flat: &Flat, code: &Code, wrong: &FirstWrong, style: Style) -> Option<Parts> {
    let (definitions, entry) = (Definitions::new(code), flat.entry(code)?);
    let can_go = |it: &&Instruction| !definitions.has_effect(it);
    let steady = |it: &Instruction| it.result.clone().zip(flat.known.steady(it.id()));
    let values: Values = code.functions[entry].body().filter(can_go).filter_map(steady).collect();
    let mut stored = HashMap::<&str, Vec<Word>>::new();
    for store in code.functions.iter().flat_map(Function::body) {
        let root = store.written().and_then(|pointer| definitions.root(pointer));
        root.into_iter().for_each(|root| stored.entry(root.id()).or_default().extend(store.ids().cloned()));
    }
    let (kept, inputs) = cone(&wrong.value.id, style.depth, &values, |id| {
        Some(definitions.get(id)?.inputs().chain(stored.get(id).into_iter().flatten()).cloned().collect())
    });
    let mut code = code.clone();
    if style.depth < usize::MAX {
        code.functions[entry].body_mut().filter(|it| !kept.contains(it.id())).for_each(|it| freeze(it, &values));
    }
    let mut scratch = Scratch::new(code, &flat.base, entry, flat.grid());
    let rounds = wrong.value.rounds.min(wrong.round + 2);
    scratch.show(&wrong.value.id, &wrong.value.shape, rounds, flat.grid() == [1; 3])?;
    assemble(flat, scratch, if style.loads_inputs { &inputs } else { &[] }, &values, flat.base.parts.clone())
}
