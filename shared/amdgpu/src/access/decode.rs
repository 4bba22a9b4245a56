//! The names and operands of the flat, global, scratch, buffer and LDS instructions.

use super::address::{Address, Space};
use super::atomics::{self, Atomic};
use super::{Access, Action, Piece, Width};
use crate::number::Type;
use crate::syntax::{Decoded, Statement};

/// They choose among caches, and ask an atomic for the old value, which its operands tell too.
const CACHE_POLICIES: [&str; 6] = ["glc", "slc", "scc", "sc0", "sc1", "nt"];

/// What one register takes or gives, and how many registers there are.
fn width(name: &str) -> Option<(Width, usize)> {
    let (name, half) = match name.split_once("_d16") {
        Some((name, "")) => (name, Some(0)),
        Some((name, "_hi")) => (name, Some(16)),
        _ => (name, None),
    };
    let (bytes, is_signed, registers) = match name {
        "byte" | "ubyte" | "b8" | "u8" => (1, false, 1),
        "sbyte" | "i8" => (1, true, 1),
        "short" | "ushort" | "b16" | "u16" => (2, false, 1),
        "sshort" | "i16" => (2, true, 1),
        "dword" | "b32" => (4, false, 1),
        "dwordx2" | "b64" => (4, false, 2),
        "dwordx3" | "b96" => (4, false, 3),
        "dwordx4" | "b128" => (4, false, 4),
        _ => return None,
    };
    Some((Width { bytes, is_signed, half }, registers))
}

fn pieces(first: usize, registers: usize, offset: i64) -> impl Iterator<Item = Piece> {
    (0..registers).map(move |index| Piece { register: first + index, offset: offset.wrapping_add(4 * index as i64) })
}

impl Atomic {
    pub(super) fn registers(self) -> usize {
        1 + usize::from(self.of.is_wide())
    }
}

impl Access {
    pub fn decode(statement: &mut Statement) -> Decoded<Self> {
        let (family, name) = statement.mnemonic.split_once('_').ok_or_else(|| statement.unknown())?;
        let space = match family {
            "ds" => return in_shared(statement, name),
            "flat" => Space::Flat,
            "global" => Space::Global,
            "scratch" => Space::Scratch,
            "buffer" => Space::Buffer { resource: 0, has_index: false, has_offset: false },
            _ => return Err(statement.unknown()),
        };
        let policies: Vec<&str> = CACHE_POLICIES.into_iter().filter(|policy| statement.flag(policy)).collect();
        let offset = statement.number("offset")?.unwrap_or(0);
        let (verb, name) = name.split_once('_').ok_or_else(|| statement.unknown())?;
        // A buffer instruction has its data first, and the others have only their results first.
        let is_buffer = family == "buffer";
        let data_and_address = |statement: &mut Statement, registers, is_data_first: bool| match is_data_first {
            true => Ok((statement.vectors(registers)?, statement.optional()?)),
            false => statement.optional().and_then(|address| Ok((statement.vectors(registers)?, address))),
        };
        let (action, vector) = match (verb, width(name), atomics::in_memory(name)) {
            ("load", Some((width, registers)), _) => {
                let (first, vector) = data_and_address(statement, registers, true)?;
                (Action::Load(width, pieces(first, registers, offset).collect()), vector)
            }
            ("store", Some((width, registers)), _) => {
                let (first, vector) = data_and_address(statement, registers, is_buffer)?;
                (Action::Store(width, pieces(first, registers, offset).collect()), vector)
            }
            ("atomic", _, Some(atomic)) => {
                let returns = policies.contains(&"glc") || policies.contains(&"sc0");
                let own_result = (returns && !is_buffer).then(|| statement.vectors(atomic.registers())).transpose()?;
                let (first, vector) = data_and_address(statement, atomic.operands * atomic.registers(), is_buffer)?;
                let operands = (0..atomic.operands).map(|index| first + index * atomic.registers()).collect();
                (Action::Atomic { atomic, offset, operands, result: own_result.or(returns.then_some(first)) }, vector)
            }
            _ => return Err(statement.unknown()),
        };
        Ok(Self { action, address: Address::complete(space, vector, statement)? })
    }
}

fn in_shared(statement: &mut Statement, name: &str) -> Decoded<Access> {
    let (verb, rest) = name.split_once('_').ok_or_else(|| statement.unknown())?;
    // Those with two addresses count their offsets in elements, or in 64 elements.
    let offsets = |statement: &mut Statement, registers: usize| -> Decoded<Vec<i64>> {
        let unit = match verb.trim_start_matches(char::is_alphabetic) {
            "" => return Ok(vec![statement.number("offset")?.unwrap_or(0)]),
            "2" => 4 * registers as i64,
            _ => 256 * registers as i64,
        };
        ["offset0", "offset1"].iter().map(|name| Ok(statement.number(name)?.unwrap_or(0).wrapping_mul(unit))).collect()
    };
    let (action, vector) = match (verb, width(rest)) {
        ("read" | "read2" | "read2st64", Some((width, registers))) => {
            let offsets = offsets(statement, registers)?;
            let first = statement.vectors(registers * offsets.len())?;
            let each = |(index, offset)| pieces(first + index * registers, registers, offset);
            (Action::Load(width, offsets.into_iter().enumerate().flat_map(each).collect()), statement.optional()?)
        }
        ("write" | "write2" | "write2st64", Some((width, registers))) => {
            let (vector, mut all) = (statement.optional()?, Vec::new());
            for offset in offsets(statement, registers)? {
                all.extend(pieces(statement.vectors(registers)?, registers, offset));
            }
            (Action::Store(width, all), vector)
        }
        _ => {
            let (operation, of) = Type::ending(name).ok_or_else(|| statement.unknown())?;
            let atomic = atomics::look_up(operation.trim_end_matches("_rtn"), of).ok_or_else(|| statement.unknown())?;
            let result = operation.ends_with("_rtn").then(|| statement.vectors(atomic.registers())).transpose()?;
            let vector = statement.optional()?;
            let operands =
                (0..atomic.operands).map(|_| statement.vectors(atomic.registers())).collect::<Decoded<_>>()?;
            (Action::Atomic { atomic, offset: statement.number("offset")?.unwrap_or(0), operands, result }, vector)
        }
    };
    Ok(Access { action, address: Address::complete(Space::Shared, vector, statement)? })
}
