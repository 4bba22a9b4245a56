//! Whether a module declares the capabilities that its instructions need.

use crate::{Instruction, Module, Operand, grammar};
use rspirv::dr;
use rspirv::grammar::OperandKind;
use rspirv::spirv::{Capability, Op};
use std::collections::HashSet;

impl Module {
    /// The position of the first instruction that needs a capability which the module lacks, and the
    /// cause as it reads after the instruction's name.
    pub fn missing_capability(&self) -> Option<(usize, String)> {
        let named: Option<Vec<_>> = self.all(Op::Capability).map(|it| Capability::from_u32(it.word(0)?)).collect();
        // One that the grammar lacks may enable anything.
        let (mut waiting, mut declared) = (named?, HashSet::new());
        while let Some(capability) = waiting.pop() {
            if declared.insert(capability) {
                waiting.extend(dr::Operand::Capability(capability).required_capabilities());
            }
        }
        self.instructions.iter().enumerate().find_map(|(position, instruction)| {
            let is_unmet =
                |choice: &Vec<Capability>| !choice.is_empty() && !choice.iter().any(|it| declared.contains(it));
            let unmet = needs(instruction).into_iter().find(is_unmet)?;
            Some((position, format!("needs the capability `{:?}`", unmet[0])))
        })
    }
}

/// Each need is met by any one of its capabilities.
fn needs(instruction: &Instruction) -> Vec<Vec<Capability>> {
    use Capability::*;
    let Some(syntax) = instruction.op.and_then(|op| grammar::by_opcode(op as u32)) else { return Vec::new() };
    let own = match (syntax.opcode, instruction.word(0)) {
        (Op::TypeInt, Some(8)) => {
            vec![Int8, StorageBuffer8BitAccess, StoragePushConstant8, WorkgroupMemoryExplicitLayout8BitAccessKHR]
        }
        (Op::TypeInt, Some(16)) => vec![
            Int16,
            StorageBuffer16BitAccess,
            StoragePushConstant16,
            StorageInputOutput16,
            WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ],
        (Op::TypeFloat, Some(16)) if instruction.operands.len() == 1 => {
            vec![
                Float16,
                Float16Buffer,
                StorageBuffer16BitAccess,
                StoragePushConstant16,
                StorageInputOutput16,
                WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ]
        }
        (Op::TypeInt, Some(64)) => vec![Int64],
        (Op::TypeFloat, Some(64)) => vec![Float64],
        _ => syntax.capabilities.to_vec(),
    };
    // The tables give other kinds capabilities that extensions and environments waive.
    let of_operand = |operand: &Operand| match *operand {
        Operand::Named(
            kind @ (OperandKind::ExecutionModel | OperandKind::AddressingModel | OperandKind::MemoryModel),
            word,
        )
        | Operand::Named(
            kind @ (OperandKind::ExecutionMode | OperandKind::StorageClass | OperandKind::ImageFormat),
            word,
        ) => Some(grammar::enumeration(kind)?.capabilities(word)),
        _ => None,
    };
    [own].into_iter().chain(instruction.operands.iter().filter_map(of_operand)).collect()
}
