//! A decoded module.

use crate::literal::NumberType;
use kerf_model::Span;
use rspirv::grammar::OperandKind;
use rspirv::spirv::Op;
use std::collections::HashMap;

pub const HEADER_WORDS: usize = 5;

#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) words: Vec<u32>,
    pub(crate) instructions: Vec<Instruction>,
    /// What the text called each id that it did not number.
    pub(crate) id_names: HashMap<u32, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// `None` for a vendor's instruction that the grammar lacks. Its operands are all of its words, raw.
    pub op: Option<Op>,
    pub result_type: Option<u32>,
    pub result: Option<u32>,
    pub operands: Vec<Operand>,
    /// Where the text has it, if there was text.
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Id(u32),
    Integer(u32),
    /// A literal whose width and meaning come from a type.
    Number(NumberType, u64),
    String(String),
    /// An enumerant or a mask.
    Named(OperandKind, u32),
    /// The instruction inside an `OpExtInst` or an `OpSpecConstantOp`.
    Operation(&'static str, u32),
    /// A word that the grammar does not explain.
    Raw(u32),
}

impl Module {
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Little-endian, whatever the file was.
    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// What the text called an id, without the `%`, unless it gave a number.
    pub fn id_name(&self, id: u32) -> Option<&str> {
        self.id_names.get(&id).map(String::as_str)
    }

    /// Major and minor.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words[1].to_be_bytes();
        (major, minor)
    }

    pub fn set_minor_version(&mut self, minor: u8) {
        self.words[1] = u32::from_be_bytes([0, 1, minor, 0]);
    }

    /// Ties the instructions, in order, to another text: a script around them, or what they were compiled from.
    pub fn set_spans(&mut self, spans: impl IntoIterator<Item = Span>) {
        self.instructions.iter_mut().zip(spans).for_each(|(instruction, span)| instruction.span = Some(span));
    }

    pub(crate) fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |instruction| instruction.op == Some(op))
    }
}

impl Operand {
    /// Its value, if that is one word.
    pub fn word(&self) -> Option<u32> {
        match *self {
            Self::Id(word)
            | Self::Integer(word)
            | Self::Named(_, word)
            | Self::Operation(_, word)
            | Self::Raw(word) => Some(word),
            Self::Number(_, bits) => bits.try_into().ok(),
            Self::String(_) => None,
        }
    }
}

impl Instruction {
    /// The operand at `index`, after the result, if it is one word.
    pub fn word(&self, index: usize) -> Option<u32> {
        self.operands.get(index)?.word()
    }

    pub fn string(&self, index: usize) -> Option<&str> {
        if let Operand::String(text) = self.operands.get(index)? { Some(text) } else { None }
    }

    /// The ids that it uses.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        let operands = self.operands.iter();
        self.result_type
            .into_iter()
            .chain(operands.filter_map(|it| if let Operand::Id(id) = it { Some(*id) } else { None }))
    }
}
