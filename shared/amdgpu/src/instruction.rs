//! A module's instructions, each decoded when a wave first reaches it.

use crate::access::{Access, ScalarLoad};
use crate::control::{Control, Next};
use crate::cross_lane::CrossLane;
use crate::lineage::Flow;
use crate::memory::{Memory, little_endian};
use crate::scalar::Scalar;
use crate::syntax::{Decoded, Statement, Unknown};
use crate::vector::Vector;
use crate::wave::Wave;
use crate::{Error, Line};
use std::cell::OnceCell;

pub enum Instruction {
    Control(Control),
    Scalar(Scalar),
    ScalarLoad(ScalarLoad),
    Vector(Vector),
    CrossLane(CrossLane),
    Access(Access),
}

impl Instruction {
    fn decode(mut statement: Statement, address: u64) -> Decoded<Self> {
        let instruction = if let Some(control) = Control::decode(&mut statement, address)? {
            Self::Control(control)
        } else if let Some(cross_lane) = CrossLane::decode(&mut statement)? {
            Self::CrossLane(cross_lane)
        } else if statement.mnemonic.starts_with("s_load_") {
            Self::ScalarLoad(ScalarLoad::decode(&mut statement)?)
        } else if statement.mnemonic.starts_with("s_") {
            Self::Scalar(Scalar::decode(&mut statement)?)
        } else if statement.mnemonic.starts_with("v_") {
            Self::Vector(Vector::decode(&mut statement)?)
        } else {
            Self::Access(Access::decode(&mut statement)?)
        };
        statement.finish().map(|()| instruction)
    }

    pub fn execute(&self, wave: &mut Wave, shared: &mut [u8], memory: &mut Memory) -> Result<Next, Error> {
        match self {
            Self::Control(control) => return control.execute(wave),
            Self::Scalar(scalar) => scalar.execute(wave),
            Self::ScalarLoad(load) => load.execute(wave, memory)?,
            Self::Vector(vector) => vector.execute(wave)?,
            Self::CrossLane(cross_lane) => cross_lane.execute(wave),
            Self::Access(access) => access.execute(wave, shared, memory)?,
        }
        Ok(Next::Following)
    }

    /// Where it is about to move values.
    pub fn flows(&self, wave: &Wave) -> Vec<Flow> {
        match self {
            Self::Control(control) => control.flows(),
            Self::Scalar(scalar) => scalar.flows(wave),
            Self::ScalarLoad(load) => load.flows(),
            Self::Vector(vector) => vector.flows(wave),
            Self::CrossLane(cross_lane) => cross_lane.flows(wave),
            Self::Access(access) => access.flows(wave),
        }
    }
}

struct Entry<'a> {
    line: &'a Line,
    word: u32,
    decoded: OnceCell<Box<Instruction>>,
}

pub struct Program<'a> {
    base: u64,
    /// By address.
    entries: Vec<Entry<'a>>,
}

impl<'a> Program<'a> {
    /// `image` is what lies in memory at `base`.
    pub fn new(lines: &'a [Line], base: u64, image: &[u8]) -> Self {
        let entry = |line: &'a Line| {
            let word = little_endian(image.get(usize::try_from(line.address).ok()?..)?.get(..4)?) as u32;
            Some(Entry { line, word, decoded: OnceCell::new() })
        };
        let mut entries: Vec<Entry> = lines.iter().filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.line.address);
        // An alias has its function listed twice.
        entries.dedup_by_key(|entry| entry.line.address);
        Self { base, entries }
    }

    pub fn index_of(&self, address: u64) -> Result<usize, Error> {
        let found = self.entries.binary_search_by_key(&address.wrapping_sub(self.base), |entry| entry.line.address);
        found.map_err(|_| Error::fault("a stray jump", format!("no instruction starts at {address:#x}")))
    }

    pub fn instruction(&self, index: usize) -> Result<&Instruction, Error> {
        let entry = self
            .entries
            .get(index)
            .ok_or_else(|| Error::fault("a stray wave", "it ran past the end of the code".into()))?;
        if let Some(instruction) = entry.decoded.get() {
            return Ok(instruction);
        }
        let Line { address, text } = entry.line;
        match Instruction::decode(Statement::parse(text, entry.word), self.base + address) {
            Ok(instruction) => Ok(entry.decoded.get_or_init(|| Box::new(instruction))),
            Err(Unknown(part)) => Err(Error::Unsupported(format!("the emulator does not know `{part}`, in `{text}`"))),
        }
    }

    pub fn text(&self, index: usize) -> &str {
        &self.entries[index].line.text
    }

    /// Adds to an error where it happened.
    pub fn blame(&self, index: usize, [x, y, z]: [u32; 3], error: Error) -> Error {
        let Line { address, text } = self.entries[index].line;
        match error {
            Error::Fault { what, detail } => Error::Fault {
                what: format!("{what} in `{}`", text.split_whitespace().next().unwrap_or_default()),
                detail: format!("{detail}: `{text}` at {address:#x}, in workgroup {x},{y},{z}"),
            },
            Error::Unsupported(what) => Error::Unsupported(format!("{what}, in `{text}`")),
        }
    }
}
