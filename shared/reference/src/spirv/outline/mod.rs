//! What can be said of a module without its types: where things are, and what is said about them.

mod annotations;
mod escapes;
mod functions;

pub use annotations::Annotations;
pub use functions::{Block, Function};

use super::fault::{Fault, Result, ensure, invalid, within};
use crate::{ReadError, limits};
use kerf_model::{Diagnostic, Span};
use kerf_spirv::{Instruction, Module};
use rspirv::spirv::{ExecutionMode, ExecutionModel, Op as Spv};
use std::collections::HashMap;

pub type Id = u32;

/// The text that a binary module came from, and the part of it for each instruction.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub source: &'a str,
    pub spans: &'a [Span],
}

pub struct EntryPoint<'a> {
    pub name: &'a str,
    pub position: usize,
    pub function: Id,
}

pub struct Outline<'a> {
    pub module: &'a Module,
    origin: Origin<'a>,
    pub instructions: &'a [Instruction],
    pub annotations: Annotations<'a>,
    positions: HashMap<Id, usize>,
    /// The positions of types, constants and variables outside functions.
    pub declarations: Vec<usize>,
    pub functions: HashMap<Id, Function>,
    /// Those for compute.
    pub entries: Vec<EntryPoint<'a>>,
    modes: HashMap<Id, Vec<usize>>,
    /// Whether the rules are OpenCL's, and not Vulkan's.
    pub is_kernel: bool,
    pub memory_model: u32,
    /// An instruction that is in no grammar, and so may define any id.
    pub unknown: Option<&'a Instruction>,
}

impl<'a> Outline<'a> {
    pub fn new(module: &'a Module, origin: Origin<'a>) -> std::result::Result<Self, ReadError> {
        let instructions = module.instructions();
        let mut outline = Self {
            module,
            origin,
            instructions,
            annotations: Annotations::default(),
            positions: instructions.iter().enumerate().filter_map(|(at, it)| Some((it.result?, at))).collect(),
            declarations: Vec::new(),
            functions: HashMap::new(),
            entries: Vec::new(),
            modes: HashMap::new(),
            is_kernel: module.vulkan_evidence().is_none(),
            memory_model: 0,
            unknown: instructions.iter().find(|it| it.op.is_none()),
        };
        let mut at = 0;
        while at < instructions.len() {
            let taken = match instructions[at].op {
                Some(Spv::Function) => outline.take_function(&mut at),
                _ => outline.take(at),
            };
            taken.map_err(|fault| outline.locate(fault, at))?;
            at += 1;
        }
        if instructions.iter().filter(|it| it.op == Some(Spv::MemoryModel)).count() != 1 {
            return Err(ReadError::Invalid(Diagnostic::error("a module needs exactly one `OpMemoryModel`")));
        }
        for entry in &outline.entries {
            if outline.functions.get(&entry.function).is_none_or(|function| function.blocks.is_empty()) {
                let cause = format!("names {}, which is not a function with a body", outline.spell(entry.function));
                return Err(outline.locate(Fault::Invalid(cause), entry.position));
            }
        }
        Ok(outline)
    }

    /// Takes an instruction that is outside all functions.
    fn take(&mut self, at: usize) -> Result<()> {
        let instruction = &self.instructions[at];
        let Some(op) = instruction.op else { return Ok(()) };
        if self.is_remark(instruction) || self.annotations.take(instruction)? {
            return Ok(());
        }
        match op {
            Spv::MemoryModel => self.memory_model = instruction.word(1).unwrap_or(0),
            Spv::EntryPoint => self.take_entry(at)?,
            Spv::ExecutionMode | Spv::ExecutionModeId => {
                self.modes.entry(instruction.word(0).unwrap_or(0)).or_default().push(at)
            }
            Spv::Capability
            | Spv::Extension
            | Spv::ExtInstImport
            | Spv::String
            | Spv::Source
            | Spv::SourceContinued
            | Spv::SourceExtension
            | Spv::ModuleProcessed => {}
            _ => {
                ensure!(self.functions.is_empty(), "stands outside a function, after the first one");
                self.declarations.push(at);
            }
        }
        Ok(())
    }

    fn take_entry(&mut self, position: usize) -> Result<()> {
        let instruction = &self.instructions[position];
        let model = if self.is_kernel { ExecutionModel::Kernel } else { ExecutionModel::GLCompute };
        if instruction.word(0) != Some(model as u32) {
            return Ok(());
        }
        let (Some(function), Some(name)) = (instruction.word(1), instruction.string(2)) else {
            invalid!("has a name that is not UTF-8")
        };
        ensure!(self.entries.iter().all(|entry| entry.name != name), "repeats the name `{name}`");
        self.entries.push(EntryPoint { name, position, function });
        within(limits::ENTRY_POINTS, self.entries.len() as u64)
    }

    /// Whether it only informs a debugger or the console.
    pub fn is_remark(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Some(Spv::Nop | Spv::Line | Spv::NoLine) => true,
            Some(Spv::ExtInst | Spv::ExtInstWithForwardRefsKHR) => {
                let set = instruction.word(0).and_then(|id| self.instruction_set(id));
                set.is_some_and(|set| set.starts_with("NonSemantic.") || set.contains("Debug") || set == "SPIRV.debug")
            }
            _ => false,
        }
    }

    pub fn instruction_set(&self, id: Id) -> Option<&'a str> {
        self.definition(id).filter(|it| it.op == Some(Spv::ExtInstImport))?.string(0)
    }

    pub fn position(&self, id: Id) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn definition(&self, id: Id) -> Option<&'a Instruction> {
        Some(&self.instructions[self.position(id)?])
    }

    pub fn entry(&self, name: &str) -> std::result::Result<&EntryPoint<'a>, ReadError> {
        let missing = || ReadError::Invalid(Diagnostic::error(format!("there is no compute entry point `{name}`")));
        self.entries.iter().find(|entry| entry.name == name).ok_or_else(missing)
    }

    /// The instructions that give an entry point's function its execution modes.
    pub fn modes(&self, function: Id) -> impl Iterator<Item = (ExecutionMode, &'a Instruction)> {
        let instructions = self.modes.get(&function).into_iter().flatten().map(|&at| &self.instructions[at]);
        instructions.filter_map(|it| Some((ExecutionMode::from_u32(it.word(1)?)?, it)))
    }

    fn known_span(&self, position: usize) -> Option<Span> {
        self.origin.spans.get(position).copied().or(self.instructions[position].span)
    }

    pub fn span(&self, position: usize) -> Span {
        self.known_span(position).unwrap_or_default()
    }

    pub fn locate(&self, fault: Fault, position: usize) -> ReadError {
        fault.locate(&self.instructions[position], position, self.known_span(position))
    }

    /// An id as the text has it, quotes included.
    pub fn spell(&self, id: Id) -> String {
        let written = || {
            let text = self.origin.source.get(self.known_span(self.position(id)?)?.range())?;
            text.strip_prefix('%')?.split([' ', '\t', '=']).next()
        };
        self.module.id_name(id).or_else(written).map_or_else(|| format!("`%{id}`"), |name| format!("`%{name}`"))
    }

    /// What the programmer called it, quotes included.
    pub fn title(&self, id: Id) -> String {
        self.annotations.name(id).map_or_else(|| self.spell(id), |name| format!("`{name}`"))
    }
}
