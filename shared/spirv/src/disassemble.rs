//! From instructions to text. What has no name is written as a raw `!word`, so nothing is lost.

use crate::origin::Origin;
use crate::{Instruction, Module, Operand, grammar, literal};
use std::fmt;

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.version();
        writeln!(f, "{}\n; Version: {major}.{minor}", Origin::of(self))?;
        self.instructions.iter().try_for_each(|instruction| writeln!(f, "{instruction}"))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.result.iter().map(|id| format!("%{id} =")).collect();
        parts.extend(self.op.and_then(|op| grammar::by_opcode(op as u32)).map(|syntax| format!("Op{}", syntax.opname)));
        parts.extend(self.result_type.map(|id| format!("%{id}")));
        // The assembler takes all that follows a raw word as raw.
        let named: Vec<String> = self.operands.iter().map_while(text).collect();
        let raw = self.operands[named.len()..].iter().flat_map(words).map(|word| format!("!{word:#x}"));
        parts.extend(named.into_iter().chain(raw));
        f.write_str(&parts.join(" "))
    }
}

pub fn text(operand: &Operand) -> Option<String> {
    match operand {
        Operand::Id(id) => Some(format!("%{id}")),
        Operand::Integer(word) => Some(word.to_string()),
        Operand::Number(ty, bits) => ty.text(*bits),
        // Editors rewrite line ends.
        Operand::String(text) if text.contains('\r') => None,
        Operand::String(text) => Some(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))),
        Operand::Named(kind, word) => grammar::enumeration(*kind)?.name(*word),
        Operand::Operation(name, _) => Some((*name).into()),
        Operand::Raw(_) => None,
    }
}

pub fn words(operand: &Operand) -> Vec<u32> {
    match *operand {
        Operand::Number(ty, bits) => [bits as u32, (bits >> 32) as u32][..ty.words()].to_vec(),
        Operand::String(ref text) => literal::words_of(text),
        Operand::Id(word)
        | Operand::Integer(word)
        | Operand::Named(_, word)
        | Operand::Operation(_, word)
        | Operand::Raw(word) => vec![word],
    }
}
