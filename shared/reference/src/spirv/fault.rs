//! What is wrong with an instruction, before it is known which one.

use crate::ReadError;
use kerf_model::limits::Limit;
use kerf_model::{Diagnostic, Span};
use kerf_spirv::Instruction;
use std::cell::Cell;

#[derive(Clone, Debug)]
pub enum Fault {
    /// Reads after the instruction's name: "needs a pointer".
    Invalid(String),
    /// Reads after "does not support". Empty for the instruction itself.
    Unsupported(String),
    Limit(String),
}

pub type Result<T> = std::result::Result<T, Fault>;

macro_rules! invalid {
    ($($message:tt)+) => {
        return Err($crate::spirv::fault::Fault::Invalid(format!($($message)+)))
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::spirv::fault::invalid!($($message)+)
        }
    }};
}

macro_rules! unsupported {
    () => {
        return Err($crate::spirv::fault::Fault::Unsupported(String::new()))
    };
    ($($message:tt)+) => {
        return Err($crate::spirv::fault::Fault::Unsupported(format!($($message)+)))
    };
}
pub(super) use {ensure, invalid, unsupported};

pub fn within(limit: Limit, amount: u64) -> Result<()> {
    limit.check(amount).map_err(Fault::Limit)
}

pub fn name_of(instruction: &Instruction) -> String {
    match instruction.op {
        Some(op) => format!("`Op{op:?}`"),
        None => format!("opcode {}", instruction.word(0).unwrap_or(0) & 0xffff),
    }
}

impl Fault {
    /// Without a span, the message says where the instruction is.
    pub fn locate(self, instruction: &Instruction, position: usize, span: Option<Span>) -> ReadError {
        let name = name_of(instruction);
        let place = if span.is_some() { String::new() } else { format!("instruction {}: ", position + 1) };
        let say = |message: String| Diagnostic::error(place + &message).at(span);
        match self {
            Self::Invalid(cause) => ReadError::Invalid(say(format!("{name} {cause}"))),
            Self::Limit(cause) => ReadError::Limit(say(format!("{name}: {cause}"))),
            Self::Unsupported(what) => {
                let what = if what.is_empty() { name } else { format!("{what}, which {name} needs") };
                ReadError::Unsupported(say(format!("the reference does not support {what}")))
            }
        }
    }
}

/// Counts work that a small module could make huge, such as copies of a large array.
#[derive(Default)]
pub struct Effort(Cell<u64>);

impl Effort {
    const LIMIT: Limit = Limit { most: 1 << 24, unit: "steps of reading SPIR-V" };

    pub fn spend(&self, steps: u64) -> Result<()> {
        self.0.set(self.0.get().saturating_add(steps));
        within(Self::LIMIT, self.0.get())
    }
}
