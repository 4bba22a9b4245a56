//! The line of GLSL that each instruction came from.

use kerf_spirv::{Instruction, Module};
use rspirv::spirv::Op;
use std::collections::HashMap;

/// Counted from 0. Compilers mark only the code of functions, so a declaration is found by its name.
pub fn of_instructions<'a>(module: &'a Module, source: &'a str) -> impl Iterator<Item = usize> + 'a {
    let mut first_lines = HashMap::new();
    for (number, line) in source.lines().enumerate() {
        let code = line.split("//").next().unwrap_or_default();
        for word in code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|it| !it.is_empty()) {
            first_lines.entry(word).or_insert(number);
        }
    }
    let (mut declared, mut marked) = (HashMap::<u32, usize>::new(), None);
    module.instructions().iter().map(move |instruction: &Instruction| {
        let line_of = |index| first_lines.get(instruction.string(index)?).copied();
        match instruction.op {
            Some(Op::Line) => marked = instruction.word(1).map(|line| line.saturating_sub(1) as usize),
            Some(Op::Name) => declared.extend(instruction.word(0).zip(line_of(1))),
            Some(Op::EntryPoint) => return line_of(2).unwrap_or(0),
            // A block with no name of its own is found by that of its type.
            Some(Op::TypePointer) => {
                let pointee = instruction.word(1).and_then(|ty| declared.get(&ty).copied());
                declared.extend(instruction.result.zip(pointee));
            }
            _ => {}
        }
        let own = || instruction.result.iter().chain(&instruction.result_type).find_map(|id| declared.get(id).copied());
        marked.or_else(own).unwrap_or(0)
    })
}
