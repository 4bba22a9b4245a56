//! Puts the values of specialization constants into a module, as a driver does before it compiles.
//!
//! naga would keep them as overrides, which cannot size its arrays, and it takes the workgroup's
//! size from `LocalSize` even where a constant replaces that. Hints that naga stumbles on are left out.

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
    let [x, y, z] = index.workgroup_size().ok_or("kerf cannot work out the size of the workgroup")?;
    let (header, mut rest) = index.module.words().split_at(HEADER_WORDS);
    let (mut words, mut offsets) = (header.to_vec(), Vec::new());
    let mut instructions = index.module.instructions().iter().peekable();
    while let Some(instruction) = instructions.next() {
        let own;
        (own, rest) = rest.split_at((rest[0] >> 16) as usize);
        offsets.push(4 * words.len());
        if is_dropped(instruction) {
            continue;
        }
        match replacement(index, instruction, &own[1..]) {
            Some((op, operands)) => push(&mut words, op, &operands),
            None => words.extend(own),
        }
        // The other entry points are dropped later, so they need no size.
        if instruction.op == Some(Op::EntryPoint) && instructions.peek().is_none_or(|next| next.op != instruction.op) {
            push(&mut words, Op::ExecutionMode, &[index.function, ExecutionMode::LocalSize as u32, x, y, z]);
        }
    }
    Ok(Specialized { words, offsets })
}

fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

fn is_dropped(instruction: &Instruction) -> bool {
    let second = instruction.word(1);
    match instruction.op {
        Some(Op::Line | Op::NoLine | Op::Source | Op::SourceContinued | Op::ModuleProcessed) => true,
        Some(Op::Decorate | Op::DecorateId) => {
            matches!(second.and_then(Decoration::from_u32), Some(Decoration::SpecId | Decoration::UniformId))
        }
        Some(Op::ExecutionMode | Op::ExecutionModeId) => matches!(
            second.and_then(ExecutionMode::from_u32),
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
        ),
        _ => false,
    }
}

fn replacement(index: &Index, instruction: &Instruction, operands: &[u32]) -> Option<(Op, Vec<u32>)> {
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
        _ => None,
    }
}
