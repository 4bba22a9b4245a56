//! A new buffer of words, through which an entry point shows values and is given others.

use super::code::Code;
use super::definitions::Definitions;
use super::graph::Graph;
use super::instruction::{Instruction, Word};
use super::tidy::Tidy;
use crate::candidate::Candidate;
use kerf_case::{Parts, spell};
use kerf_model::Scalar;

/// A scalar or vector type.
#[derive(Clone)]
pub struct Shape {
    ty: Word,
    scalar: Instruction,
    count: usize,
}

impl Shape {
    pub fn of(definitions: &Definitions, id: &str) -> Option<Self> {
        let ty = definitions.get(id)?.operands.first()?.clone();
        definitions.components(&ty).map(|(scalar, count)| Self { ty, scalar: scalar.clone(), count })
    }

    pub fn words(&self) -> u64 {
        self.count as u64 * if self.scalar.operand(0) == "64" { 2 } else { 1 }
    }
}

pub struct Scratch {
    pub code: Code,
    /// As a directive has it.
    pub name: String,
    entry: usize,
    buffer: Word,
    word: Word,
    pointer: Word,
    /// The invocations along each axis. Each has words of its own.
    grid: [u64; 3],
    /// The number of the invocation, unless there is only one.
    invocation: Option<Word>,
    contents: Vec<u32>,
    /// What has yet to be put into a block.
    pending: Vec<Instruction>,
}

impl Scratch {
    pub fn new(mut code: Code, base: &Candidate, entry: usize, grid: [u64; 3]) -> Self {
        let word = code.word_type();
        let (buffer, pointer, name) = match code.is_opencl() {
            true => add_parameter(&mut code, entry, &word),
            false => add_block(&mut code, base, entry, &word),
        };
        let (invocation, contents, pending) = Default::default();
        let mut scratch = Self { code, name, entry, buffer, word, pointer, grid, invocation, contents, pending };
        if grid != [1; 3] {
            scratch.invocation = Some(scratch.number_invocation());
            scratch.place(0, 0);
        }
        scratch
    }

    fn emit(&mut self, op: &str, ty: &str, operands: &[&str]) -> Word {
        let id = self.code.fresh_id();
        self.pending.push(Instruction::new(&format!("{id} = {op} {ty} {}", operands.join(" "))));
        id
    }

    fn with_constant(&mut self, op: &str, value: &str, constant: u64) -> Word {
        let (word, constant) = (self.word.clone(), self.code.word(constant));
        self.emit(op, &word, &[value, &constant])
    }

    /// Puts the pending instructions here, or else after the block's phis and variables.
    fn place(&mut self, block: usize, at: usize) {
        let block = &mut self.code.functions[self.entry].blocks[block];
        let at = at.max(block.start());
        block.body.splice(at..at, self.pending.drain(..));
    }

    fn number_invocation(&mut self) -> Word {
        let code = &mut self.code;
        let declared = code.built_in("GlobalInvocationId").and_then(|variable| {
            let vector = code.global(code.global(variable.operand(0))?.operand(1))?;
            Some((variable.result.clone()?, vector.result.clone()?, vector.operands.first()?.clone()))
        });
        let (variable, vector, scalar) = declared.unwrap_or_else(|| {
            let is_wide = code.all("OpMemoryModel").any(|it| it.operand(0) == "Physical64");
            if is_wide && !code.all("OpCapability").any(|it| it.operand(0) == "Int64") {
                code.add("OpCapability Int64");
            }
            let scalar = code.declare(if is_wide { "OpTypeInt 64 0" } else { "OpTypeInt 32 0" });
            let vector = code.declare(&format!("OpTypeVector {scalar} 3"));
            let pointer = code.declare(&format!("OpTypePointer Input {vector}"));
            let variable = code.define(&format!("OpVariable {pointer} Input"));
            code.add(&format!("OpDecorate {variable} BuiltIn GlobalInvocationId"));
            (variable, vector, scalar)
        });
        list_in_interface(code, self.entry, &variable);
        let is_wide = code.global(&scalar).is_some_and(|it| it.operand(0) == "64");
        let (word, ids, mut number) = (self.word.clone(), self.emit("OpLoad", &vector, &[&variable]), None::<Word>);
        for (axis, count) in self.grid.into_iter().enumerate().rev().filter(|(_, count)| *count > 1) {
            let mut id = self.emit("OpCompositeExtract", &scalar, &[&ids, &axis.to_string()]);
            if scalar != word {
                id = self.emit(if is_wide { "OpUConvert" } else { "OpBitcast" }, &word, &[&id]);
            }
            let rows = number.map(|outer| self.with_constant("OpIMul", &outer, count));
            number = Some(rows.map_or(id.clone(), |rows| self.emit("OpIAdd", &word, &[&rows, &id])));
        }
        number.unwrap_or(ids)
    }

    fn element(&mut self, index: &str) -> Word {
        let (pointer, buffer, zero) = (self.pointer.clone(), self.buffer.clone(), self.code.word(0));
        match self.code.is_opencl() {
            true if *index == *zero => buffer,
            true => self.emit("OpInBoundsPtrAccessChain", &pointer, &[&buffer, index]),
            false => self.emit("OpAccessChain", &pointer, &[&buffer, &zero, index]),
        }
    }

    /// The words of a value. A half is widened, so that its bounds stay those of a number.
    fn words(&mut self, id: &Word, Shape { scalar, count, .. }: &Shape) -> Vec<Word> {
        let (word, mut words) = (self.word.clone(), Vec::new());
        for index in 0..*count {
            let part = if *count == 1 {
                id.clone()
            } else {
                self.emit("OpCompositeExtract", scalar.id(), &[id, &index.to_string()])
            };
            match (&*scalar.op, scalar.operand(0)) {
                _ if *scalar.id() == *word => words.push(part),
                ("OpTypeBool", _) => {
                    let [one, zero] = [1, 0].map(|it| self.code.word(it));
                    words.push(self.emit("OpSelect", &word, &[&part, &one, &zero]));
                }
                (_, "32") => words.push(self.emit("OpBitcast", &word, &[&part])),
                (_, "64") => {
                    let pair = self.code.declare(&format!("OpTypeVector {word} 2"));
                    let halves = self.emit("OpBitcast", &pair, &[&part]);
                    words.extend(["0", "1"].map(|half| self.emit("OpCompositeExtract", &word, &[&halves, half])));
                }
                ("OpTypeInt", _) => words.push(self.emit("OpUConvert", &word, &[&part])),
                _ => {
                    let float = self.code.declare("OpTypeFloat 32");
                    let wide = self.emit("OpFConvert", &float, &[&part]);
                    words.push(self.emit("OpBitcast", &word, &[&wide]));
                }
            }
        }
        words
    }

    /// How often this place has been passed before, up to `most`.
    fn count_rounds(&mut self, most: u64) -> (Word, Instruction) {
        let (word, counter, zero, most) =
            (self.word.clone(), self.code.fresh_id(), self.code.word(0), self.code.word(most));
        let (pointer, bool) =
            (self.code.declare(&format!("OpTypePointer Function {word}")), self.code.declare("OpTypeBool"));
        let round = self.emit("OpLoad", &word, &[&counter]);
        let (is_last, next) = (self.emit("OpIEqual", &bool, &[&round, &most]), self.with_constant("OpIAdd", &round, 1));
        let next = self.emit("OpSelect", &word, &[&is_last, &round, &next]);
        self.pending.push(Instruction::new(&format!("OpStore {counter} {next}")));
        (round, Instruction::new(&format!("{counter} = OpVariable {pointer} Function {zero}")))
    }

    /// Stores a value for each of its first `rounds` evaluations, and tells at which word that starts.
    /// The words go by component, then by round, then by invocation. With `stops`, an invocation ends there.
    pub fn show(&mut self, id: &Word, shape: &Shape, rounds: u64, stops: bool) -> Option<u64> {
        let (block, at) = self.code.functions[self.entry].locate(id)?;
        let (start, invocations, word) =
            (self.contents.len() as u64, self.grid.iter().product::<u64>(), self.word.clone());
        let (round, counter) = (rounds > 1).then(|| self.count_rounds(rounds - 1)).unzip();
        let offset = match (round, self.invocation.clone()) {
            (Some(round), Some(invocation)) => {
                let earlier = self.with_constant("OpIMul", &round, invocations);
                Some(self.emit("OpIAdd", &word, &[&earlier, &invocation]))
            }
            (round, invocation) => round.or(invocation),
        };
        for value in self.words(id, shape) {
            let first = self.contents.len() as u64;
            self.contents.resize((first + rounds * invocations) as usize, 0);
            let index = match &offset {
                Some(offset) if first == 0 => offset.clone(),
                Some(offset) => self.with_constant("OpIAdd", offset, first),
                None => self.code.word(first),
            };
            let pointer = self.element(&index);
            self.pending.push(Instruction::new(&format!("OpStore {pointer} {value}")));
        }
        let function = &mut self.code.functions[self.entry];
        let at = (at + 1).max(function.blocks[block].start());
        if stops && !Graph::new(function).is_in_cycle(block) {
            function.blocks[block].body.truncate(at);
            self.pending.push(Instruction::new("OpReturn"));
        }
        self.place(block, at);
        self.code.functions[self.entry].blocks[0].body.splice(0..0, counter);
        Some(start)
    }

    /// Loads a value with these scalars from the buffer, where no compiler can see them. Gives its id.
    pub fn supply(&mut self, Shape { ty, scalar, count }: &Shape, scalars: &[u64]) -> Option<Word> {
        let (word, width) = (self.word.clone(), scalar.operand(0));
        if scalars.len() != *count || (scalar.is("OpTypeFloat") && width == "16") {
            return None;
        }
        let mut parts = Vec::new();
        for &bits in scalars {
            let low = self.load(bits as u32);
            parts.push(match width {
                _ if *scalar.id() == *word => low,
                "" => {
                    let zero = self.code.word(0);
                    self.emit("OpINotEqual", scalar.id(), &[&low, &zero])
                }
                "32" => self.emit("OpBitcast", scalar.id(), &[&low]),
                "64" => {
                    let (pair, high) =
                        (self.code.declare(&format!("OpTypeVector {word} 2")), self.load((bits >> 32) as u32));
                    let halves = self.emit("OpCompositeConstruct", &pair, &[&low, &high]);
                    self.emit("OpBitcast", scalar.id(), &[&halves])
                }
                _ => self.emit("OpSConvert", scalar.id(), &[&low]),
            });
        }
        let value = if *count == 1 { parts.pop()? } else { self.emit("OpCompositeConstruct", ty, &[&parts.join(" ")]) };
        self.place(0, 0);
        Some(value)
    }

    fn load(&mut self, value: u32) -> Word {
        let (word, index) = (self.word.clone(), self.code.word(self.contents.len() as u64));
        self.contents.push(value);
        let pointer = self.element(&index);
        self.emit("OpLoad", &word, &[&pointer])
    }

    /// The case, with nothing left but what the buffer depends on.
    pub fn finish(self, mut parts: Parts, tidy: &Tidy) -> Parts {
        let bytes: Vec<u8> = self.contents.iter().flat_map(|word| word.to_le_bytes()).collect();
        let entries = parts.passes.iter().map(|pass| pass.0.clone()).collect();
        parts.kernel = Tidy { only_output: Some(self.buffer), entries, ..tidy.clone() }.code(self.code).to_string();
        parts.directives.push(format!("buffer {} u32 = {}", self.name, spell(&bytes, Scalar::U32)));
        parts
    }
}

fn list_in_interface(code: &mut Code, entry: usize, variable: &Word) {
    let function = code.functions[entry].id();
    let entries = code.globals.iter_mut().filter(|it| it.is("OpEntryPoint") && it.operand(1) == function);
    entries.filter(|it| !it.operands.contains(variable)).for_each(|it| it.operands.push(variable.clone()));
}

/// Gives the buffer, the type of a pointer to a word of it, and its name.
fn add_parameter(code: &mut Code, entry: usize, word: &str) -> (Word, Word, String) {
    let (pointer, buffer) = (code.declare(&format!("OpTypePointer CrossWorkgroup {word}")), code.fresh_id());
    let parameters = &mut code.functions[entry].parameters;
    let position = parameters.len();
    parameters.push(Instruction::new(&format!("{buffer} = OpFunctionParameter {pointer}")));
    code.retype(entry);
    (buffer, pointer, position.to_string())
}

/// The same for Vulkan.
fn add_block(code: &mut Code, base: &Candidate, entry: usize, word: &str) -> (Word, Word, String) {
    let (class, kind) = if code.minor_version() < 3 { ("Uniform", "BufferBlock") } else { ("StorageBuffer", "Block") };
    let is_free = |binding: &u32| !base.parts.kernel.contains(&format!(" Binding {binding}\n"));
    let binding = (0..).find(is_free).unwrap_or_default();
    let mut name = "result".to_owned();
    while [format!("\"{name}\""), format!("%{name} ")].iter().any(|it| base.parts.kernel.contains(it)) {
        name += "_";
    }
    let array = code.define(&format!("OpTypeRuntimeArray {word}"));
    let block = code.define(&format!("OpTypeStruct {array}"));
    let pointer = code.define(&format!("OpTypePointer {class} {block}"));
    let buffer = code.define(&format!("OpVariable {pointer} {class}"));
    let annotations = format!(
        "OpName {buffer} \"{name}\"
        OpDecorate {array} ArrayStride 4
        OpDecorate {block} {kind}
        OpMemberDecorate {block} 0 Offset 0
        OpDecorate {buffer} DescriptorSet 0
        OpDecorate {buffer} Binding {binding}"
    );
    annotations.lines().for_each(|line| code.add(line));
    if code.minor_version() >= 4 {
        list_in_interface(code, entry, &buffer);
    }
    (buffer, code.declare(&format!("OpTypePointer {class} {word}")), name)
}
