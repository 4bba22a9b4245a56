//! A module as functions of blocks, read from text with one instruction a line and written as that again.

use super::instruction::{Instruction, Word};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;

#[derive(Clone, Default)]
pub struct Code {
    /// The comments that give the version and the generator.
    pub header: String,
    pub globals: Vec<Instruction>,
    pub functions: Vec<Function>,
    last_number: u32,
    /// Types and constants by their text. It is filled when it is first needed.
    declared: HashMap<String, Word>,
}

#[derive(Clone)]
pub struct Function {
    pub head: Instruction,
    pub parameters: Vec<Instruction>,
    pub blocks: Vec<Block>,
    pub place: Range<usize>,
}

#[derive(Clone)]
pub struct Block {
    pub label: Word,
    /// The last is its terminator.
    pub body: Vec<Instruction>,
}

impl Block {
    pub fn terminator(&self) -> &Instruction {
        self.body.last().expect("a block has a terminator")
    }

    pub fn terminator_mut(&mut self) -> &mut Instruction {
        self.body.last_mut().expect("a block has a terminator")
    }

    pub fn merge(&self) -> Option<&Instruction> {
        self.body.iter().rev().nth(1).filter(|it| it.is_merge())
    }

    pub fn take_merge(&mut self) -> Option<Instruction> {
        self.merge().is_some().then(|| self.body.remove(self.body.len() - 2))
    }

    /// The first place that is not among its phis or variables.
    pub fn start(&self) -> usize {
        self.body.iter().rposition(|it| it.is_any(&["OpPhi", "OpVariable"])).map_or(0, |at| at + 1)
    }
}

impl Function {
    pub fn id(&self) -> &str {
        self.head.id()
    }

    pub fn body(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.body)
    }

    pub fn body_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.body)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        std::iter::once(&self.head).chain(&self.parameters).chain(self.body())
    }

    /// The block that defines a value, and the place in it.
    pub fn locate(&self, id: &str) -> Option<(usize, usize)> {
        let within = |(index, block): (usize, &Block)| Some((index, block.body.iter().position(|it| it.id() == id)?));
        self.blocks.iter().enumerate().find_map(within)
    }
}

impl Code {
    /// `None` unless each block is in a function and ends in a terminator.
    pub fn read(text: &str) -> Option<Self> {
        let header: String = text.split_inclusive('\n').take_while(|line| line.starts_with(';')).collect();
        let (mut at, mut open) = (header.len(), None::<Function>);
        let mut code = Self { header, ..Self::default() };
        while at < text.len() {
            let line = Instruction::read(text, at);
            at = line.place.end;
            let number = line.id().get(1..).and_then(|it| it.parse().ok());
            code.last_number = code.last_number.max(number.unwrap_or(0));
            let is_closed = |block: &Block| block.body.last().is_some_and(Instruction::is_terminator);
            match (&*line.op, &mut open) {
                ("", _) => {}
                ("OpFunction", None) => {
                    let (parameters, blocks, place) = (Vec::new(), Vec::new(), line.place.clone());
                    open = Some(Function { head: line, parameters, blocks, place });
                }
                (_, None) => code.globals.push(line),
                ("OpFunctionEnd", Some(function)) => {
                    function.place.end = at;
                    code.functions.push(open.take().filter(|function| function.blocks.iter().all(is_closed))?);
                }
                ("OpLabel", Some(function)) => function.blocks.push(Block { label: line.result?, body: Vec::new() }),
                (_, Some(function)) => match function.blocks.last_mut() {
                    Some(block) if !is_closed(block) => block.body.push(line),
                    _ if line.is_line() => {}
                    Some(_) => return None,
                    None => function.parameters.push(line),
                },
            }
        }
        open.is_none().then_some(code)
    }

    /// All but labels and the ends of functions.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.globals.iter().chain(self.functions.iter().flat_map(Function::instructions))
    }

    pub fn all<'a>(&'a self, op: &'a str) -> impl Iterator<Item = &'a Instruction> {
        self.globals.iter().filter(move |it| it.is(op))
    }

    pub fn global(&self, id: &str) -> Option<&Instruction> {
        self.globals.iter().find(|it| it.id() == id)
    }

    pub fn is_opencl(&self) -> bool {
        self.all("OpMemoryModel").any(|it| it.operand(1) == "OpenCL")
    }

    pub fn minor_version(&self) -> u32 {
        self.header.lines().find_map(|line| line.strip_prefix("; Version: 1.")?.parse().ok()).unwrap_or(0)
    }

    /// The index of an entry point's function.
    pub fn entry(&self, name: &str) -> Option<usize> {
        let entry = self.all("OpEntryPoint").find(|it| it.operand(2).trim_matches('"') == name)?;
        self.functions.iter().position(|function| function.id() == entry.operand(1))
    }

    /// What is decorated as this built-in.
    pub fn built_in(&self, name: &str) -> Option<&Instruction> {
        let decoration = self.all("OpDecorate").find(|it| (it.operand(1), it.operand(2)) == ("BuiltIn", name))?;
        self.global(decoration.operand(0))
    }

    /// Changes every id, where it is defined and where it is used.
    pub fn rename(&mut self, mut new: impl FnMut(&Word) -> Option<Word>) {
        let mut change = |word: &mut Word| {
            if let Some(other) = word.starts_with('%').then(|| new(word)).flatten() {
                *word = other;
            }
        };
        fn words(it: &mut Instruction) -> impl Iterator<Item = &mut Word> {
            it.result.iter_mut().chain(&mut it.operands)
        }
        self.globals.iter_mut().flat_map(words).for_each(&mut change);
        for Function { head, parameters, blocks, .. } in &mut self.functions {
            std::iter::once(head).chain(parameters).flat_map(words).for_each(&mut change);
            for Block { label, body } in blocks {
                std::iter::once(label).chain(body.iter_mut().flat_map(words)).for_each(&mut change);
            }
        }
        self.declared.clear();
    }

    pub fn fresh_id(&mut self) -> Word {
        self.last_number += 1;
        format!("%{}", self.last_number).into()
    }

    /// Adds an instruction without a result to its section.
    pub fn add(&mut self, text: &str) {
        let instruction = Instruction::new(text);
        let after = self.globals.iter().rposition(|it| it.section() <= instruction.section());
        self.globals.insert(after.map_or(0, |at| at + 1), instruction);
    }

    /// A new type, constant or variable.
    pub fn define(&mut self, text: &str) -> Word {
        let id = self.fresh_id();
        self.globals.push(Instruction { result: Some(id.clone()), ..Instruction::new(text) });
        id
    }

    /// The type or constant with this text, which is added if the module has none that is undecorated.
    pub fn declare(&mut self, text: &str) -> Word {
        if self.declared.is_empty() {
            let decorated: HashSet<&str> = self.all("OpDecorate").map(|it| it.operand(0)).collect();
            let plain = self.globals.iter().rev().filter(|it| !decorated.contains(it.id()));
            let entry = |it: &Instruction| Some((it.to_string().split_once(" = ")?.1.to_owned(), it.result.clone()?));
            self.declared = plain.filter_map(entry).collect();
        }
        self.declared.get(text).cloned().unwrap_or_else(|| {
            let id = self.define(text);
            self.declared.insert(text.into(), id.clone());
            id
        })
    }

    pub fn retain_globals(&mut self, is_kept: impl FnMut(&mut Instruction) -> bool) {
        self.globals.retain_mut(is_kept);
        self.declared.clear();
    }

    pub fn word_type(&mut self) -> Word {
        self.declare("OpTypeInt 32 0")
    }

    pub fn word(&mut self, value: u64) -> Word {
        let ty = self.word_type();
        self.declare(&format!("OpConstant {ty} {value}"))
    }

    /// Gives a function the type that its parameters have come to need.
    pub fn retype(&mut self, function: usize) {
        let Function { head, parameters, .. } = &self.functions[function];
        let types: Vec<_> = std::iter::once(head).chain(parameters).map(|it| it.operand(0)).collect();
        let ty = self.declare(&format!("OpTypeFunction {}", types.join(" ")));
        let Some(old) = self.functions[function].head.operands.get_mut(2).map(|it| std::mem::replace(it, ty)) else {
            return;
        };
        if !self.instructions().flat_map(Instruction::ids).any(|id| *id == old) {
            self.retain_globals(|it| *it.id() != *old);
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.header)?;
        self.globals.iter().try_for_each(|it| writeln!(f, "{it}"))?;
        for Function { head, parameters, blocks, .. } in &self.functions {
            writeln!(f, "\n{head}")?;
            parameters.iter().try_for_each(|it| writeln!(f, "{it}"))?;
            for Block { label, body } in blocks {
                writeln!(f, "{label} = OpLabel")?;
                body.iter().try_for_each(|it| writeln!(f, "  {it}"))?;
            }
            writeln!(f, "OpFunctionEnd")?;
        }
        Ok(())
    }
}
