//! Loads, stores and atomics. The lanes take their turns in order, and each access is complete at once.

mod address;
mod atomics;
mod decode;
mod scalar;

pub use scalar::ScalarLoad;

use crate::Error;
use crate::lineage::{Flow, Place};
use crate::memory::{Memory, little_endian};
use crate::number::{field, signed_field};
use crate::wave::{Operand, Wave, lanes};
use address::{Address, Location};
use atomics::{Atomic, Operands};

/// What one register takes from memory or gives to it.
#[derive(Clone, Copy)]
struct Width {
    bytes: usize,
    is_signed: bool,
    /// The first bit of the half that it uses, if it leaves the other alone.
    half: Option<u32>,
}

#[derive(Clone, Copy)]
struct Piece {
    register: usize,
    offset: i64,
}

enum Action {
    Load(Width, Vec<Piece>),
    Store(Width, Vec<Piece>),
    Atomic { atomic: Atomic, offset: i64, operands: Vec<usize>, result: Option<usize> },
}

pub struct Access {
    action: Action,
    address: Address,
}

const MOST_PIECES: usize = 4;

impl Width {
    fn loaded(self, bytes: &[u8], old: u32) -> u32 {
        let value = little_endian(bytes);
        let value = if self.is_signed { signed_field(value, 0, 8 * self.bytes as u32) as u32 } else { value as u32 };
        self.half.map_or(value, |first| old & !(0xffff << first) | (value & 0xffff) << first)
    }

    fn stored(self, register: u32) -> u64 {
        field(register.into(), self.half.unwrap_or(0), 8 * self.bytes as u32)
    }
}

impl Access {
    pub fn execute(&self, wave: &mut Wave, shared: &mut [u8], memory: &mut Memory) -> Result<(), Error> {
        for lane in lanes(wave.exec()) {
            self.execute_in(wave, lane, shared, memory).map_err(|error| match error {
                Error::Fault { what, detail } => Error::Fault { what, detail: format!("{detail}, for lane {lane}") },
                unsupported => unsupported,
            })?;
        }
        Ok(())
    }

    fn execute_in(&self, wave: &mut Wave, lane: usize, shared: &mut [u8], memory: &mut Memory) -> Result<(), Error> {
        match self.action {
            Action::Load(width, ref pieces) => {
                // The address may be in the registers that are loaded.
                let mut values = [0; MOST_PIECES];
                for (piece, value) in pieces.iter().zip(&mut values) {
                    let (old, location) =
                        (wave.vectors[piece.register][lane], self.address.locate(wave, lane, piece.offset)?);
                    let bytes = location.bytes(width.bytes, wave.scratch(lane), shared, memory)?;
                    *value = width.loaded(bytes.as_deref().unwrap_or_default(), old);
                }
                pieces.iter().zip(values).for_each(|(piece, value)| wave.vectors[piece.register][lane] = value);
            }
            Action::Store(width, ref pieces) => {
                for piece in pieces {
                    let value = width.stored(wave.vectors[piece.register][lane]);
                    let location = self.address.locate(wave, lane, piece.offset)?;
                    put(location.bytes(width.bytes, wave.scratch(lane), shared, memory)?, value);
                }
            }
            Action::Atomic { atomic: Atomic { of, compute, .. }, offset, ref operands, result } => {
                let operand = |first: &usize| of.integer(wave.read(Operand::Vector(*first), lane));
                let [a, b] = [0, 1].map(|index| operands.get(index).map_or(0, operand));
                let location = self.address.locate(wave, lane, offset)?;
                let bytes = location.bytes(of.bits() as usize / 8, wave.scratch(lane), shared, memory)?;
                let old = little_endian(bytes.as_deref().unwrap_or_default());
                put(bytes, compute(&Operands { old: of.integer(old), a, b, of }) as u64);
                if let Some(first) = result {
                    wave.set_vector(first, of.is_wide(), lane, old);
                }
            }
        }
        Ok(())
    }

    /// The last lane that is about to write the byte at this address, and the register that it writes there.
    pub fn writer_of(&self, wave: &Wave, address: u64) -> Option<(usize, usize)> {
        let (size, pieces) = match self.action {
            Action::Load(..) => return None,
            Action::Store(width, ref pieces) => (width.bytes, pieces.clone()),
            Action::Atomic { atomic, offset, ref operands, .. } => {
                (4 * atomic.registers(), vec![Piece { register: operands[0], offset }])
            }
        };
        let covers = |&(lane, piece): &(usize, &Piece)| {
            let location = self.address.locate(wave, lane, piece.offset);
            matches!(location, Ok(Location::Global(start)) if address.wrapping_sub(start) < size as u64)
        };
        let all = lanes(wave.exec()).flat_map(|lane| pieces.iter().map(move |piece| (lane, piece)));
        all.filter(covers).last().map(|(lane, piece)| (lane, piece.register))
    }

    /// What a store or an atomic takes from a register that holds this.
    pub fn stored(&self, register: u32) -> u64 {
        if let Action::Store(width, _) = self.action { width.stored(register) } else { register.into() }
    }

    /// Values are followed through scratch. Other memory may have been written by anyone, so a lineage starts there.
    pub fn flows(&self, wave: &Wave) -> Vec<Flow> {
        let in_scratch = |lane: usize, width: Width, piece: &Piece| match self.address.locate(wave, lane, piece.offset)
        {
            Ok(Location::Scratch(first)) => {
                Some((0..width.bytes as u32).map(|byte| Place::Scratch(lane, first.wrapping_add(byte))).collect())
            }
            _ => None,
        };
        let mut flows = Vec::new();
        for lane in lanes(wave.exec()) {
            let register = |piece: &Piece| vec![Place::Vector(piece.register, lane)];
            match self.action {
                Action::Load(width, ref pieces) => flows.extend(pieces.iter().map(|piece| {
                    let bytes: Option<Vec<Place>> = in_scratch(lane, width, piece);
                    let is_copy = bytes.is_some() && width.bytes == 4;
                    let kept = if width.half.is_some() { register(piece) } else { Vec::new() };
                    let from = [bytes.unwrap_or_default(), kept].concat();
                    Flow { is_copy, ..Flow::computed(Some(lane), from, register(piece)) }
                })),
                Action::Store(width, ref pieces) => flows.extend(pieces.iter().filter_map(|piece| {
                    let to = in_scratch(lane, width, piece)?;
                    Some(Flow { is_copy: true, ..Flow::computed(Some(lane), register(piece), to) })
                })),
                Action::Atomic { atomic, result, .. } => flows.extend(result.map(|first| {
                    Flow::computed(
                        Some(lane),
                        Vec::new(),
                        Place::all(Operand::Vector(first), atomic.of.is_wide(), lane),
                    )
                })),
            }
        }
        flows
    }
}

fn put(bytes: Option<&mut [u8]>, value: u64) {
    match bytes {
        Some(word @ [_, _, _, _]) => word.copy_from_slice(&value.to_le_bytes()[..4]),
        Some(bytes) => bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]),
        None => {}
    }
}
