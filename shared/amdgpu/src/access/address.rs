//! Where each lane of a memory instruction points.

use crate::Error;
use crate::memory::{Memory, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE, within};
use crate::number::{Type, field};
use crate::syntax::{Decoded, Statement};
use crate::wave::{LANES, Operand, Wave};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Global(u64),
    Shared(u32),
    /// In the lane's own.
    Scratch(u32),
    /// Past the end of a buffer resource, which reads as zero and takes no writes.
    Nowhere,
}

impl Location {
    #[inline]
    pub fn bytes<'a>(
        self,
        size: usize,
        scratch: &'a mut [u8],
        shared: &'a mut [u8],
        memory: &'a mut Memory,
    ) -> Result<Option<&'a mut [u8]>, Error> {
        Ok(match self {
            Self::Global(address) => Some(memory.at(address, size)?),
            Self::Shared(offset) => Some(within(shared, "shared memory", offset, size)?),
            Self::Scratch(offset) => Some(within(scratch, "scratch", offset, size)?),
            Self::Nowhere => None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Any of the next three, by the address.
    Flat,
    Global,
    Shared,
    Scratch,
    /// Through the resource in these four scalar registers.
    Buffer {
        resource: usize,
        has_index: bool,
        has_offset: bool,
    },
}

/// Either part may be `off`, and comes with whether it has 64 bits.
pub struct Address {
    pub space: Space,
    pub vector: Option<(Operand, bool)>,
    pub scalar: Option<(Operand, bool)>,
}

impl Address {
    /// Takes the operands that follow the data.
    pub fn complete(space: Space, vector: Option<(Operand, bool)>, statement: &mut Statement) -> Decoded<Self> {
        let (space, scalar) = match space {
            Space::Flat | Space::Shared => (space, None),
            Space::Global | Space::Scratch => (space, statement.optional()?),
            Space::Buffer { .. } => {
                let (resource, offset) = (statement.scalars(4)?, statement.source(Type::U32)?);
                let (has_index, has_offset) = (statement.flag("idxen"), statement.flag("offen"));
                (Space::Buffer { resource, has_index, has_offset }, Some((offset, false)))
            }
        };
        Ok(Self { space, vector, scalar })
    }

    /// `offset` is the instruction's own.
    #[inline(always)]
    pub fn locate(&self, wave: &Wave, lane: usize, offset: i64) -> Result<Location, Error> {
        let (vector, scalar) = (value_of(self.vector, wave, lane), value_of(self.scalar, wave, lane));
        let sum = vector.wrapping_add(scalar).wrapping_add_signed(offset);
        Ok(match self.space {
            Space::Flat if sum >> 32 == SHARED_APERTURE >> 32 => Location::Shared(sum as u32),
            Space::Flat if sum >> 32 == PRIVATE_APERTURE >> 32 => Location::Scratch(sum as u32),
            Space::Flat | Space::Global => Location::Global(sum),
            Space::Shared => Location::Shared(sum as u32),
            Space::Scratch => Location::Scratch(sum as u32),
            Space::Buffer { resource, has_index, has_offset } => {
                let (index, rest) = if has_index { (Some(vector as u32), vector >> 32) } else { (None, vector) };
                let offset = if has_offset { rest as u32 } else { 0 }.wrapping_add(offset as u32);
                in_buffer([wave.pair(resource), wave.pair(resource + 2)], scalar, index, offset)?
            }
        })
    }
}

#[inline(always)]
fn value_of(part: Option<(Operand, bool)>, wave: &Wave, lane: usize) -> u64 {
    part.map_or(0, |(operand, is_wide)| field(wave.read(operand, lane), 0, if is_wide { 64 } else { 32 }))
}

fn in_buffer([low, high]: [u64; 2], start: u64, index: Option<u32>, offset: u32) -> Result<Location, Error> {
    let (base, stride, records) = (field(low, 0, 48) + start, field(low, 48, 14), field(high, 0, 32));
    let (is_swizzled, adds_lane) = (field(low, 63, 1) == 1, field(high, 55, 1) == 1);
    if is_swizzled || adds_lane {
        // gfx90a's scratch. The lanes' words are interleaved, so its base moves by 64 bytes for each of a lane's.
        let moved = base.wrapping_sub(SCRATCH_BASE);
        return match is_swizzled && adds_lane && index.is_none() && moved >> 32 == 0 && moved % (4 * LANES as u64) == 0
        {
            true => Ok(Location::Scratch(offset.wrapping_add(moved as u32 / LANES as u32))),
            false => Err(Error::Unsupported("the emulator knows no swizzled buffer but scratch".into())),
        };
    }
    let is_inside = match index.filter(|_| stride > 0) {
        Some(index) => u64::from(index) < records,
        None => u64::from(offset) < records,
    };
    let address = base + stride * u64::from(index.unwrap_or(0)) + u64::from(offset);
    Ok(if is_inside { Location::Global(address) } else { Location::Nowhere })
}
