//! Which version a module from text gets. OpenCL runtimes refuse any that is newer than they know.

use crate::{Instruction, Module, Operand};
use kerf_model::{Diagnostic, Span};
use rspirv::grammar::OperandKind;
use rspirv::spirv::{Op, StorageClass};
use std::collections::HashSet;

/// The minor version; the major is always 1.
pub const LATEST: u8 = 6;

pub fn unknown(version: &str) -> String {
    format!("the module has version {version}, and kerf knows SPIR-V 1.0 to 1.{LATEST}")
}

/// What a `; Version: 1.N` among the comments on top says, as `spirv-dis` writes it.
pub fn stated(source: &str) -> Result<Option<u8>, Diagnostic> {
    let mut start = 0;
    for line in source.split_inclusive('\n').take_while(|line| line.trim().is_empty() || line.trim().starts_with(';')) {
        let version = line.trim().trim_start_matches(';').trim_start().strip_prefix("Version:").map(str::trim);
        if let Some((version, Ok(minor))) = version.and_then(|it| Some((it, it.strip_prefix("1.")?.parse()))) {
            let span = Span::from(start..start + line.trim_end().len());
            return if minor <= LATEST { Ok(Some(minor)) } else { Err(Diagnostic::error(unknown(version)).at(span)) };
        }
        start += line.len();
    }
    Ok(None)
}

/// The lowest version that has all that the module uses. rspirv's tables leave versions out, but
/// each one took its numbers in a block.
pub fn needed(module: &Module) -> u8 {
    let extensions: HashSet<&str> = module.all(Op::Extension).filter_map(|it| it.string(0)).collect();
    let unless = |extension: &str, minor: u8| if extensions.contains(extension) { 0 } else { minor };
    let of_operand = |operand: &Operand| match *operand {
        Operand::Named(OperandKind::Capability, 58..=60)
        | Operand::Named(OperandKind::ExecutionMode, 33..=36)
        | Operand::Named(OperandKind::Decoration, 45) => 1,
        Operand::Named(OperandKind::Capability, 61..=68) => 3,
        Operand::Named(OperandKind::StorageClass, 12) => {
            unless("SPV_KHR_storage_buffer_storage_class", 3).min(unless("SPV_KHR_variable_pointers", 3))
        }
        Operand::Named(OperandKind::Capability, 4433..=4436) => unless("SPV_KHR_16bit_storage", 3),
        Operand::Named(OperandKind::Capability, 4441..=4442) => unless("SPV_KHR_variable_pointers", 3),
        Operand::Named(OperandKind::Capability, 4464..=4468) => unless("SPV_KHR_float_controls", 4),
        Operand::Named(OperandKind::Decoration, 4469..=4470) => unless("SPV_KHR_no_integer_wrap_decoration", 4),
        Operand::Named(OperandKind::LoopControl, mask) if mask & 0x1f0 != 0 => 4,
        Operand::Named(OperandKind::LoopControl, mask) if mask & 0xc != 0 => 1,
        Operand::Named(OperandKind::Capability, 4448..=4450) => unless("SPV_KHR_8bit_storage", 5),
        Operand::Named(OperandKind::Capability, 5345) => unless("SPV_KHR_vulkan_memory_model", 5),
        Operand::Named(OperandKind::Capability, 6016..=6019) => unless("SPV_KHR_integer_dot_product", 6),
        _ => 0,
    };
    let is_interface = |variable: &Instruction| {
        [StorageClass::Input, StorageClass::Output].iter().any(|&class| variable.word(0) == Some(class as u32))
    };
    let other_variables: HashSet<u32> =
        module.all(Op::Variable).filter(|it| !is_interface(it)).filter_map(|it| it.result).collect();
    let of_instruction = |instruction: &Instruction| match instruction.op.map_or(0, |op| op as u32) {
        321..=330 => 1,
        331..=332 => 2,
        333..=366 => 3,
        400..=403 => 4,
        op if op == Op::EntryPoint as u32 && instruction.ids().any(|id| other_variables.contains(&id)) => 4,
        _ => 0,
    };
    let instructions = module.instructions.iter();
    instructions.flat_map(|it| it.operands.iter().map(of_operand).chain([of_instruction(it)])).max().unwrap_or(0)
}
