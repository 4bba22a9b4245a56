//! Edits that put something simpler in place of a value.

use super::definitions::Definitions;
use super::instruction::Instruction;
use super::known::Known;
use super::tidy::marks::{self, ALIAS};
use crate::edit::Edit;
use std::collections::HashMap;

pub fn rewritten(instruction: &Instruction, text: &str) -> Edit {
    let result = instruction.result.as_ref().map(|id| format!("{id} = ")).unwrap_or_default();
    Edit::replace(instruction.place.clone(), format!("{result}{text}\n"))
}

fn aliased(instruction: &Instruction, other: &str) -> Edit {
    rewritten(instruction, &format!("{ALIAS} {other}"))
}

/// Values that were always the same become constants, which changes nothing that follows.
pub fn steady(known: &Known) -> Vec<Edit> {
    let frozen = |it: &Instruction| Some(rewritten(it, &marks::constant(it.operand(0), known.steady(it.id())?)));
    known.body().filter_map(frozen).collect()
}

/// The other values become their first one, or else zero.
pub fn varying(known: &Known) -> Vec<Edit> {
    let definitions = Definitions::new(&known.code);
    let aggregates = ["OpTypeMatrix", "OpTypeArray", "OpTypeStruct"];
    let frozen = |it: &Instruction| {
        let ty = definitions.type_of(it.id()).filter(|_| known.steady(it.id()).is_none())?;
        let scalars = match (known.sites.get(it.id()), definitions.components(ty.id())) {
            (Some(site), _) => site.first.iter().map(|number| number.bits).collect(),
            (None, Some((_, count))) => vec![0; count],
            (None, None) => ty.is_any(&aggregates).then(Vec::new)?,
        };
        Some(rewritten(it, &marks::constant(ty.id(), scalars)))
    };
    known.body().filter_map(frozen).collect()
}

/// A value gives way to an operand of its own type. The last come first, since they change the least.
pub fn hoisted(known: &Known) -> Vec<Edit> {
    let (definitions, mut edits) = (Definitions::new(&known.code), Vec::new());
    for instruction in known.body().filter(|it| it.result.is_some()) {
        let fits = |it: &&Instruction| {
            !it.is("OpFunction") && !it.op.starts_with("OpConstant") && it.operand(0) == instruction.operand(0)
        };
        let operands = instruction.inputs().filter_map(|id| definitions.get(id)).filter(fits);
        edits.extend(operands.map(|operand| aliased(instruction, operand.id())));
    }
    edits.reverse();
    edits
}

/// A value that its block has already: what was just stored or loaded, or the same computation.
pub fn repeated(known: &Known) -> Vec<Edit> {
    let (definitions, mut edits) = (Definitions::new(&known.code), Vec::new());
    let root = |pointer: &str| definitions.root(pointer).map(Instruction::id);
    for block in known.functions().flat_map(|function| &function.blocks) {
        let (mut memory, mut computed) = (HashMap::<&str, &str>::new(), HashMap::new());
        for it in &block.body {
            let earlier = match &*it.op {
                "OpStore" => {
                    memory.retain(|pointer, _| root(pointer) != root(it.operand(0)));
                    memory.insert(it.operand(0), it.operand(1));
                    continue;
                }
                "OpVariable" => {
                    memory.extend(it.operands.get(2).map(|initial| (it.id(), &**initial)));
                    continue;
                }
                "OpLoad" => *memory.entry(it.operand(1)).or_insert(it.id()),
                _ if definitions.has_effect(it) => {
                    memory.clear();
                    continue;
                }
                _ => *computed.entry((&it.op, &it.operands)).or_insert(it.id()),
            };
            edits.extend((earlier != it.id()).then(|| aliased(it, earlier)));
        }
    }
    edits
}

/// A load becomes the only value that is stored through its pointer, and a first store becomes an initializer.
pub fn forwarded(known: &Known) -> Vec<Edit> {
    let (definitions, mut edits) = (Definitions::new(&known.code), Vec::new());
    let mut stores = HashMap::<&str, Vec<&Instruction>>::new();
    known.body().filter(|it| it.is("OpStore")).for_each(|it| stores.entry(it.operand(0)).or_default().push(it));
    for load in known.body().filter(|it| it.is("OpLoad")) {
        if let Some([store]) = stores.get(load.operand(1)).map(Vec::as_slice) {
            edits.extend((store.place.start < load.place.start).then(|| aliased(load, store.operand(1))));
        }
    }
    for function in known.functions() {
        for variable in function.body().filter(|it| it.is("OpVariable")) {
            let Some(store) = stores.get(variable.id()).map(|all| all[0]) else { continue };
            let is_constant = definitions.get(store.operand(1)).is_some_and(|it| it.op.starts_with("OpConstant"));
            if is_constant && function.blocks[0].terminator().place.start > store.place.start {
                let declaration = format!("OpVariable {} Function {}", variable.operand(0), store.operand(1));
                edits.push(rewritten(variable, &declaration).and(store.place.clone(), ""));
            }
        }
    }
    edits
}
