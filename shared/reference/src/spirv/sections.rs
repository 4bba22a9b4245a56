//! The order of a module's parts, and the rules that need no types but for their names.

use super::fault::{Fault, Result, ensure};
use super::outline::{Id, Outline};
use crate::ReadError;
use kerf_spirv::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op as Spv};
use std::collections::HashSet;

/// The section of all that follows the annotations.
const DECLARATIONS: u8 = 10;

#[derive(Default)]
struct Seen {
    /// Each is an opcode and its operands.
    types: HashSet<Vec<u32>>,
    /// The functions of entry points of any model.
    entries: HashSet<Id>,
}

fn section(op: Spv) -> u8 {
    match op {
        Spv::Capability => 0,
        Spv::Extension => 1,
        Spv::ExtInstImport => 2,
        Spv::MemoryModel => 3,
        Spv::EntryPoint => 4,
        Spv::ExecutionMode | Spv::ExecutionModeId => 5,
        Spv::String | Spv::Source | Spv::SourceContinued | Spv::SourceExtension => 6,
        Spv::Name | Spv::MemberName => 7,
        Spv::ModuleProcessed => 8,
        Spv::Decorate
        | Spv::DecorateId
        | Spv::DecorateString
        | Spv::MemberDecorate
        | Spv::MemberDecorateString
        | Spv::DecorationGroup
        | Spv::GroupDecorate
        | Spv::GroupMemberDecorate => 9,
        _ => DECLARATIONS,
    }
}

/// Whether it may stand only before the functions, or start one.
pub fn is_outside_functions(op: Spv) -> bool {
    section(op) < DECLARATIONS || (Spv::TypeVoid as u32..=Spv::FunctionParameter as u32).contains(&(op as u32))
}

pub fn check(outline: &Outline) -> std::result::Result<(), ReadError> {
    if let Some((position, cause)) = outline.module.missing_capability() {
        return Err(outline.locate(Fault::Invalid(cause), position));
    }
    let (mut reached, mut seen) = (0, Seen::default());
    for (position, instruction) in outline.instructions.iter().enumerate() {
        // Vendors' instructions have sections of their own.
        let Some(op) = instruction.op.filter(|&op| (op as u32) < 4096 || section(op) < DECLARATIONS) else { continue };
        let mut check = || {
            ensure!(section(op) >= reached, "comes too late in the module");
            reached = section(op);
            check_instruction(outline, instruction, op, &mut seen)
        };
        check().map_err(|fault| outline.locate(fault, position))?;
    }
    Ok(())
}

fn check_instruction(outline: &Outline, it: &Instruction, op: Spv, seen: &mut Seen) -> Result<()> {
    let target = it.word(0).and_then(|id| outline.definition(id));
    match op {
        Spv::TypeVoid
        | Spv::TypeBool
        | Spv::TypeInt
        | Spv::TypeFloat
        | Spv::TypeVector
        | Spv::TypeMatrix
        | Spv::TypeFunction => {
            let words = [op as u32].into_iter().chain(it.operands.iter().filter_map(Operand::word));
            ensure!(seen.types.insert(words.collect()), "declares a type that the module already has");
        }
        Spv::MemberName | Spv::MemberDecorate => {
            let members = target.filter(|it| it.op == Some(Spv::TypeStruct)).map_or(0, |it| it.operands.len());
            ensure!(
                it.word(1).is_some_and(|member| (member as usize) < members),
                "names a member that no structure has"
            );
        }
        Spv::Decorate if it.word(1) == Some(Decoration::BuiltIn as u32) => {
            let is_value = target.is_none_or(|it| it.result_type.is_some() || it.op == Some(Spv::DecorationGroup));
            ensure!(is_value, "makes a built-in of what is no variable and no constant");
        }
        Spv::EntryPoint => seen.entries.extend(it.word(1)),
        Spv::ExecutionMode | Spv::ExecutionModeId => {
            ensure!(it.word(0).is_some_and(|id| seen.entries.contains(&id)), "names a function that is no entry point");
        }
        _ => {}
    }
    Ok(())
}
