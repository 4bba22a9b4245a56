//! Which registers hold an address. Its number is kerf's own, so as an output it is open.
//!
//! They are followed within a function, in the order of its blocks, and not through memory.

use super::Lowering;
use super::operands::known;
use crate::ir::Register;
use crate::ptx::syntax::{Operand, Statement};
use kerf_model::{Argument, Scalar};

/// An allocation on a GPU is aligned to this many bytes, so the bits below are the same everywhere.
const ALIGNMENT: u64 = 256;

impl Lowering<'_, '_> {
    pub(super) fn is_address(&self, operand: &Operand) -> bool {
        match operand {
            Operand::Register(register) => self.frame.is_address[*register],
            Operand::Symbol(_) | Operand::Name(_) => true,
            Operand::Sum(inner, _) => self.is_address(inner),
            Operand::Vector(parts) => parts.iter().any(|part| self.is_address(part)),
            _ => false,
        }
    }

    /// Returns whether the statement gives one.
    pub(super) fn follow_addresses(&mut self, statement: &Statement) -> bool {
        let Some(destination) = statement.destination() else { return false };
        let is_address = match (statement.opcode, &statement.all_operands()[1..]) {
            ("cvta", _) => true,
            ("ld", [Operand::Address(parameter)]) if self.frame.function.is_entry => {
                let mut pairs = self.frame.function.parameters.iter().zip(&self.launch.arguments);
                pairs.any(|(own, argument)| *own == **parameter && matches!(argument, Argument::Buffer(_)))
            }
            ("sub", [a, b]) => self.is_address(a) != self.is_address(b),
            ("and", [_, mask]) if known(mask).is_some_and(|mask| mask < ALIGNMENT) => false,
            ("ld" | "ldu" | "atom" | "call" | "set" | "setp" | "isspacep", _) => false,
            (_, sources) => sources.iter().any(|source| self.is_address(source)),
        };
        for part in destination.parts() {
            if let Operand::Register(register) = *part {
                self.frame.is_address[register] =
                    is_address || (self.frame.is_address[register] && statement.guard.is_some());
            }
        }
        is_address
    }

    pub(super) fn as_open(&mut self, (value, ty): (Register, Scalar)) -> (Register, Scalar) {
        let yes = self.literal(1);
        (self.unspecified_if(ty, value, yes), ty)
    }
}
