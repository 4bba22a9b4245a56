//! From words to instructions.

use crate::grammar::{self, Context, FIRST_VENDOR_NUMBER, Pending, Syntax};
use crate::literal::{self, NumberType};
use crate::module::HEADER_WORDS;
use crate::{Instruction, Module, Operand, version};
use kerf_model::{Diagnostic, Span};
use rspirv::grammar::OperandKind;
use rspirv::spirv::{MAGIC_NUMBER, Op};
use std::collections::{HashMap, HashSet};

impl Module {
    /// Reads a binary module of either byte order.
    pub fn load(bytes: &[u8]) -> Result<Self, Diagnostic> {
        if !crate::is_binary(bytes) {
            return Err(Diagnostic::error("this is not binary SPIR-V: it does not start with the number 0x07230203"));
        }
        let (chunks, odd) = bytes.as_chunks();
        let read = if bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) { u32::from_le_bytes } else { u32::from_be_bytes };
        if chunks.len() < HEADER_WORDS {
            return Err(Diagnostic::error("the module is cut short inside its header"));
        }
        let module = words(chunks.iter().map(|&chunk| read(chunk)).collect(), &HashMap::new(), HashMap::new())?;
        match module.version() {
            _ if !odd.is_empty() => Err(Diagnostic::error("the module is cut short: it ends inside a word")),
            (1, ..=version::LATEST) => Ok(module),
            (major, minor) => Err(Diagnostic::error(version::unknown(&format!("{major}.{minor}")))),
        }
    }
}

/// `spans` has the text of the instruction at each offset, where there was text.
pub fn words(
    words: Vec<u32>,
    spans: &HashMap<usize, Span>,
    id_names: HashMap<u32, String>,
) -> Result<Module, Diagnostic> {
    let refuse = |index: usize, offset: usize, cause: String| {
        let opcode = words[offset] & 0xffff;
        let name = grammar::by_opcode(opcode).map_or(format!("opcode {opcode}"), |it| format!("`Op{}`", it.opname));
        match spans.get(&offset) {
            Some(span) => Diagnostic::error(format!("{name} {cause}")).at(*span),
            None => Diagnostic::error(format!("instruction {} at byte {}: {name} {cause}", index + 1, 4 * offset)),
        }
    };
    let (mut context, mut instructions, mut offsets) = (Context::default(), Vec::new(), Vec::new());
    let mut offset = HEADER_WORDS;
    while offset < words.len() {
        let (instruction, count) =
            instruction(&words[offset..], &mut context).map_err(|cause| refuse(offsets.len(), offset, cause))?;
        instructions.push(Instruction { span: spans.get(&offset).copied(), ..instruction });
        offsets.push(offset);
        offset += count;
    }
    let spell = |id: u32| id_names.get(&id).map_or(format!("`%{id}`"), |name| format!("`%{name}`"));
    check_structure(&instructions, words[3], spell).map_err(|(index, cause)| refuse(index, offsets[index], cause))?;
    Ok(Module { words, instructions, id_names })
}

/// The instruction that `words` start with, and its length.
fn instruction(words: &[u32], context: &mut Context) -> Result<(Instruction, usize), String> {
    let (count, opcode) = ((words[0] >> 16) as usize, words[0] & 0xffff);
    if count == 0 {
        return Err("has a word count of 0".into());
    }
    let own = words.get(..count).ok_or_else(|| format!("is cut short: it has {} of its {count} words", words.len()))?;
    let instruction = match grammar::by_opcode(opcode) {
        Some(syntax) => {
            let instruction = operands(syntax, &own[1..], context)?;
            context.learn(syntax, &own[1..]);
            instruction
        }
        None if opcode < FIRST_VENDOR_NUMBER => return Err("is not an instruction of SPIR-V".into()),
        None => Instruction { operands: own.iter().copied().map(Operand::Raw).collect(), ..Instruction::default() },
    };
    Ok((instruction, count))
}

fn operands(syntax: Syntax, words: &[u32], context: &Context) -> Result<Instruction, String> {
    let mut instruction = Instruction { op: Some(syntax.opcode), ..Instruction::default() };
    let (mut pending, mut at) = (Pending::new(syntax.operands), 0);
    while let Some(kind) = pending.next(at < words.len()) {
        let &word = words.get(at).ok_or_else(|| format!("lacks an operand: {}", grammar::describe(kind)))?;
        match kind {
            OperandKind::IdResultType => instruction.result_type = Some(word),
            OperandKind::IdResult => instruction.result = Some(word),
            _ => {
                let Some((operand, count)) = operand(kind, words, at, context, &mut pending)? else {
                    instruction.operands.extend(words[at..].iter().copied().map(Operand::Raw));
                    return Ok(instruction);
                };
                instruction.operands.push(operand);
                at += count - 1;
            }
        }
        at += 1;
    }
    // rspirv's tables give a repeated parameter of a decoration only once, and extensions add operands.
    instruction.operands.extend(words[at..].iter().copied().map(Operand::Raw));
    Ok(instruction)
}

/// The operand at `at` and its length, or `None` where the grammar cannot tell what follows.
fn operand(
    kind: OperandKind,
    words: &[u32],
    at: usize,
    context: &Context,
    pending: &mut Pending,
) -> Result<Option<(Operand, usize)>, String> {
    let word = words[at];
    let operand = match kind {
        OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => Operand::Id(word),
        OperandKind::LiteralString => {
            let (bytes, count) = literal::string_of(&words[at..]).ok_or("has a string that does not end")?;
            let is_exact = |text: &String| literal::words_of(text) == words[at..at + count];
            return Ok(String::from_utf8(bytes).ok().filter(is_exact).map(|text| (Operand::String(text), count)));
        }
        OperandKind::LiteralFloat => Operand::Number(NumberType::F32, word.into()),
        OperandKind::LiteralContextDependentNumber => {
            let Some(ty) = context.number_type(words) else { return Ok(None) };
            let own = words.get(at..at + ty.words()).ok_or("has a number that is narrower than its type")?;
            let bits = own.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
            return Ok(Some((Operand::Number(ty, bits), own.len())));
        }
        OperandKind::LiteralExtInstInteger => {
            match context.set(words[at - 1]).and_then(|set| set.lookup_opcode(word)) {
                Some(syntax) => {
                    pending.continue_as(syntax.operands);
                    Operand::Operation(syntax.opname, word)
                }
                None => return Ok(None),
            }
        }
        OperandKind::LiteralSpecConstantOpInteger => {
            let syntax = grammar::by_opcode(word).ok_or_else(|| format!("wraps the unknown opcode {word}"))?;
            pending.continue_as(syntax.operands);
            Operand::Operation(syntax.opname, word)
        }
        _ => match grammar::enumeration(kind).map(|enumeration| enumeration.parameters(word)) {
            Some(Some(parameters)) => {
                pending.insert(&parameters);
                Operand::Named(kind, word)
            }
            Some(None) if word < FIRST_VENDOR_NUMBER => {
                return Err(format!("has {word}, which is not {}", grammar::describe(kind)));
            }
            Some(None) => return Ok(None),
            None => Operand::Integer(word),
        },
    };
    Ok(Some((operand, 1)))
}

/// Finds what a slip of the keyboard or a cut leaves behind, so that no compiler is blamed for it.
fn check_structure(
    instructions: &[Instruction],
    bound: u32,
    spell: impl Fn(u32) -> String,
) -> Result<(), (usize, String)> {
    let (mut defined, mut open_function) = (HashSet::new(), None);
    for (index, instruction) in instructions.iter().enumerate() {
        match instruction.result {
            Some(id) if id == 0 || id >= bound => {
                return Err((index, format!("defines {}, outside the module's bound of {bound}", spell(id))));
            }
            Some(id) if !defined.insert(id) => return Err((index, format!("defines {} again", spell(id)))),
            _ => {}
        }
        match instruction.op {
            Some(Op::Function) if open_function.is_none() => open_function = Some(index),
            Some(Op::Function) => break,
            Some(Op::FunctionEnd) => open_function = None,
            _ => {}
        }
    }
    if let Some(index) = open_function {
        return Err((index, "has no `OpFunctionEnd`".into()));
    }
    // An unknown instruction may define any id within the bound.
    let has_unknown = instructions.iter().any(|instruction| instruction.op.is_none());
    let is_defined = |id: &u32| defined.contains(id) || has_unknown && (1..bound).contains(id);
    let undefined = instructions.iter().enumerate().find_map(|(index, instruction)| {
        let id = instruction.ids().find(|id| !is_defined(id))?;
        Some((index, format!("uses {}, which nothing defines", spell(id))))
    });
    undefined.map_or(Ok(()), Err)
}
