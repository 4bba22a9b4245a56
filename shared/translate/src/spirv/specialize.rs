//! Puts the values of specialization constants into a module, as a driver does before it compiles.
//!
//! naga would keep them as overrides, which cannot size its arrays, and it takes the workgroup's
//! size from `LocalSize` even where a constant replaces that.

use super::Index;
use kerf_spirv::Instruction;
use rspirv::spirv::{Decoration, ExecutionMode, Op};

const HEADER_WORDS: usize = 5;

pub struct Specialized {
    pub words: Vec<u32>,
    /// For each instruction of the original, the byte at which its replacement starts.
    pub offsets: Vec<usize>,
}

pub fn specialize(index: &Index) -> Result<Specialized, String> {
    let size = index.workgroup_size().ok_or("kerf cannot work out the size of the workgroup")?;
    let (header, mut rest) = index.module.words().split_at(HEADER_WORDS);
    let (mut words, mut offsets) = (header.to_vec(), Vec::new());
    for instruction in index.module.instructions() {
        let own;
        (own, rest) = rest.split_at((rest[0] >> 16) as usize);
        offsets.push(4 * words.len());
        if instruction.op == Some(Op::Decorate) && instruction.word(1) == Some(Decoration::SpecId as u32) {
            continue;
        }
        match replacement(index, instruction, &own[1..], size) {
            Some((op, operands)) => {
                words.push((operands.len() as u32 + 1) << 16 | op as u32);
                words.extend(operands);
            }
            None => words.extend(own),
        }
    }
    Ok(Specialized { words, offsets })
}

fn replacement(index: &Index, instruction: &Instruction, operands: &[u32], size: [u32; 3]) -> Option<(Op, Vec<u32>)> {
    let constant = |bits: u64| {
        let is_wide = index.type_of(instruction)?.word(0)? > 32;
        let value = [bits as u32].into_iter().chain(is_wide.then_some((bits >> 32) as u32));
        Some((Op::Constant, operands[..2].iter().copied().chain(value).collect()))
    };
    match instruction.op? {
        Op::SpecConstant => match index.setting(instruction) {
            // A narrow signed literal is extended to its word.
            Some(set) if set.scalar.is_signed_integer() => constant(set.scalar.integer(set.bits) as u64),
            Some(set) => constant(set.bits),
            None => Some((Op::Constant, operands.into())),
        },
        op @ (Op::SpecConstantTrue | Op::SpecConstantFalse) => {
            let value = index.setting(instruction).map_or(op == Op::SpecConstantTrue, |set| set.bits != 0);
            Some((if value { Op::ConstantTrue } else { Op::ConstantFalse }, operands.into()))
        }
        Op::SpecConstantComposite => Some((Op::ConstantComposite, operands.into())),
        Op::SpecConstantOp => constant(index.value(instruction.result?)?),
        Op::ExecutionMode | Op::ExecutionModeId => {
            let mode = ExecutionMode::from_u32(instruction.word(1)?)?;
            // The other entry points are dropped, so their sizes do not matter.
            matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
                .then(|| (Op::ExecutionMode, [&[operands[0], ExecutionMode::LocalSize as u32], &size[..]].concat()))
        }
        _ => None,
    }
}
