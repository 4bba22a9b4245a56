//! A module as text for reading: ids have names, and what only tells where code came from is left out.

use crate::{Instruction, Module, Operand, disassemble, grammar};
use kerf_model::{LineIndex, Listing};
use rspirv::spirv::Op;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

/// A type or constant whose name would be longer keeps its number.
const LONGEST_MADE_NAME: usize = 48;

impl Module {
    /// One line for each instruction. Their spans point into `source`, and an empty one means no place.
    pub fn listing(&self, source: &str) -> Listing {
        let (names, index) = (Names::new(self, source), LineIndex::new(source));
        let shown = || self.instructions.iter().filter(|instruction| !is_about_source(instruction));
        let mut unused_strings: HashSet<u32> = self.all(Op::String).filter_map(|string| string.result).collect();
        for id in shown().filter(|it| it.op == Some(Op::ExtInst)).flat_map(Instruction::ids) {
            unused_strings.remove(&id);
        }
        let (mut listing, mut line, mut is_in_function) = (Listing::default(), String::new(), false);
        for instruction in shown() {
            line.clear();
            match instruction.op {
                Some(Op::String) if instruction.result.is_some_and(|id| unused_strings.contains(&id)) => continue,
                Some(Op::Function) => {
                    listing.push_gap();
                    is_in_function = true;
                }
                Some(Op::FunctionEnd) => is_in_function = false,
                Some(Op::Label) => {}
                _ if is_in_function => line += "  ",
                _ => {}
            }
            names.write(&mut line, instruction);
            let span = instruction.span.filter(|span| span.start < span.end);
            listing.push(&line, span.map_or(0, |span| index.line(span.start as usize)));
        }
        listing
    }
}

fn is_about_source(instruction: &Instruction) -> bool {
    use Op::*;
    matches!(instruction.op, Some(Line | NoLine | Source | SourceContinued | SourceExtension | ModuleProcessed))
}

#[derive(Default)]
struct Names {
    by_id: HashMap<u32, String>,
    taken: HashSet<String>,
}

impl Names {
    /// What the text calls an id comes first, then its `OpName`, then what it is.
    fn new(module: &Module, source: &str) -> Self {
        let mut names = Self::default();
        for instruction in &module.instructions {
            let written = || source.get(instruction.span?.range())?.strip_prefix('%')?.split_once('=');
            if let Some((id, (name, _))) = instruction.result.zip(written()) {
                names.give(id, name.trim_end());
            }
        }
        for (id, name) in module.all(Op::Name).filter_map(|it| it.word(0).zip(it.string(1))) {
            names.give(id, name);
        }
        for instruction in module.instructions.iter().take_while(|it| it.op != Some(Op::Function)) {
            let name = names.describe(instruction).filter(|name| name.len() <= LONGEST_MADE_NAME);
            if let Some((id, name)) = instruction.result.zip(name) {
                names.give(id, &name);
            }
        }
        names
    }

    fn give(&mut self, id: u32, wanted: &str) {
        if self.by_id.contains_key(&id) || !wanted.starts_with(|first: char| !first.is_ascii_digit()) {
            return;
        }
        // glslang puts a function's parameters behind its name.
        let stem = wanted.split_once('(').map_or(wanted, |(stem, _)| stem);
        let mut name = stem.replace(|letter: char| !letter.is_alphanumeric(), "_");
        while name.is_empty() || self.taken.contains(&name) {
            name = format!("{name}_{id}");
        }
        self.taken.insert(name.clone());
        self.by_id.insert(id, name);
    }

    /// A name for a type or a constant, much as `spirv-dis` makes them.
    fn describe(&self, instruction: &Instruction) -> Option<String> {
        let of = |index| self.by_id.get(&instruction.word(index)?);
        let ty = || self.by_id.get(&instruction.result_type?);
        let text = |index: usize| disassemble::text(instruction.operands.get(index)?);
        Some(match instruction.op? {
            Op::ExtInstImport => instruction.string(0)?.into(),
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => format!("{}{}", if instruction.word(1)? == 0 { 'u' } else { 'i' }, instruction.word(0)?),
            Op::TypeFloat => format!("f{}", instruction.word(0)?),
            Op::TypeVector => format!("v{}{}", instruction.word(1)?, of(0)?),
            Op::TypeMatrix => format!("mat{}{}", instruction.word(1)?, of(0)?),
            Op::TypeArray => format!("array_{}_{}", of(0)?, of(1)?.rsplit('_').next()?),
            Op::TypeRuntimeArray => format!("array_{}", of(0)?),
            Op::TypeStruct => format!("struct_{}", instruction.result?),
            Op::TypeImage => "image".into(),
            Op::TypePointer => format!("ptr_{}_{}", text(0)?, of(1)?),
            Op::TypeFunction => format!("fn_{}", of(0)?),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => format!("{}_{}", ty()?, text(0)?.replace('-', "n")),
            Op::ConstantNull => format!("{}_null", ty()?),
            _ => return None,
        })
    }

    fn write_id(&self, line: &mut String, id: u32) {
        line.push('%');
        match self.by_id.get(&id) {
            Some(name) => line.push_str(name),
            None => _ = write!(line, "{id}"),
        }
    }

    fn write(&self, line: &mut String, instruction: &Instruction) {
        if let Some(id) = instruction.result {
            self.write_id(line, id);
            line.push_str(" = ");
        }
        if let Some(syntax) = instruction.op.and_then(|op| grammar::by_opcode(op as u32)) {
            line.extend(["Op", syntax.opname]);
        }
        for operand in instruction.result_type.map(Operand::Id).iter().chain(&instruction.operands) {
            line.push(' ');
            if let Operand::Id(id) = operand {
                self.write_id(line, *id);
            } else if let Some(text) = disassemble::text(operand) {
                line.push_str(&text.replace('\n', "\\n"));
            } else {
                let words: Vec<String> = disassemble::words(operand).iter().map(|word| format!("!{word:#x}")).collect();
                line.push_str(&words.join(" "));
            }
        }
    }
}
