//! The address space. Allocations lie far apart, so that a stray address is in none.

use crate::Error;

/// Where the flat address space shows a workgroup's LDS and a lane's scratch.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;
/// What gfx90a's scratch resource and `FLAT_SCRATCH` point to. It stands for the scratch of the wave that uses it.
pub const SCRATCH_BASE: u64 = 1 << 32;
/// Given for the buffers through which a kernel calls the host.
pub const HOST_SERVICES: u64 = 2 << 32;
/// What registers, scratch and LDS hold at first: not zero, which would hide a use of them.
pub const JUNK: u8 = 0xcd;

const ILLEGAL: &str = "an illegal address";
const SLOT_BITS: u32 = 34;
/// With bit 31 set, an address whose low half is taken as signed goes astray, as it may on a device.
const START_IN_SLOT: u64 = 1 << 31;

#[derive(Default)]
pub struct Memory {
    allocations: Vec<Vec<u8>>,
}

impl Memory {
    pub fn next_address(&self) -> u64 {
        ((self.allocations.len() as u64 + 1) << SLOT_BITS) + START_IN_SLOT
    }

    pub fn allocate(&mut self, bytes: Vec<u8>) -> Result<u64, Error> {
        let address = self.next_address();
        if address >= SHARED_APERTURE {
            return Err(Error::Unsupported("the emulator has no room for so many buffers".into()));
        }
        self.allocations.push(bytes);
        Ok(address)
    }

    pub fn free_last(&mut self) {
        self.allocations.pop();
    }

    pub fn at(&mut self, address: u64, size: usize) -> Result<&mut [u8], Error> {
        let slot = (address >> SLOT_BITS).wrapping_sub(1) as usize;
        let offset = usize::try_from((address % (1 << SLOT_BITS)).wrapping_sub(START_IN_SLOT)).unwrap_or(usize::MAX);
        let bytes = self.allocations.get_mut(slot).and_then(|bytes| bytes.get_mut(offset..)?.get_mut(..size));
        bytes.ok_or_else(|| match address >> 32 == HOST_SERVICES >> 32 {
            true => Error::Unsupported("the emulator has no host for printf, assert or malloc to call".into()),
            false => Error::fault(ILLEGAL, format!("{address:#x} is outside every allocation")),
        })
    }
}

/// A part of LDS or of one lane's scratch.
#[inline]
pub fn within<'a>(bytes: &'a mut [u8], name: &str, offset: u32, size: usize) -> Result<&'a mut [u8], Error> {
    let length = bytes.len();
    let part = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size));
    part.ok_or_else(|| Error::fault(ILLEGAL, format!("{offset:#x} is outside {name}, which has {length} bytes")))
}

/// Of at most 8 bytes.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    match bytes.try_into() {
        Ok(word) => u32::from_le_bytes(word).into(),
        Err(_) => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}
