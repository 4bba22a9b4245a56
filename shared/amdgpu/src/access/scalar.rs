//! `s_load`: words from memory into scalar registers.

use crate::Error;
use crate::lineage::{Flow, Place};
use crate::memory::{Memory, little_endian};
use crate::number::Type;
use crate::syntax::{Decoded, Statement};
use crate::wave::{Operand, Wave};

pub struct ScalarLoad {
    first: usize,
    words: usize,
    base: usize,
    /// A register, which is unsigned, or a constant, which is signed.
    offset: Operand,
    added: i64,
}

impl ScalarLoad {
    pub fn decode(statement: &mut Statement) -> Decoded<Self> {
        let words = match statement.mnemonic {
            "s_load_dword" => 1,
            "s_load_dwordx2" => 2,
            "s_load_dwordx4" => 4,
            "s_load_dwordx8" => 8,
            "s_load_dwordx16" => 16,
            _ => return Err(statement.unknown()),
        };
        statement.flag("glc");
        let (first, base, offset) = (statement.scalars(words)?, statement.scalars(2)?, statement.source(Type::I64)?);
        Ok(Self { first, words, base, offset, added: statement.number("offset")?.unwrap_or(0) })
    }

    pub fn execute(&self, wave: &mut Wave, memory: &mut Memory) -> Result<(), Error> {
        let offset = match self.offset {
            Operand::Constant(offset) => offset,
            register => (wave.read(register, 0) as u32).into(),
        };
        // The hardware ignores the two lowest bits.
        let address = wave.pair(self.base).wrapping_add(offset).wrapping_add_signed(self.added) & !3;
        for (word, register) in memory.at(address, 4 * self.words)?.chunks(4).zip(self.first..) {
            wave.set_scalar(register, false, little_endian(word));
        }
        Ok(())
    }

    pub fn flows(&self) -> Vec<Flow> {
        let word = |index| Flow::computed(None, Vec::new(), vec![Place::Scalar(self.first + index)]);
        (0..self.words).map(word).collect()
    }
}
