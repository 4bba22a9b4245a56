//! The bytes of one variable, and all that is known about them.

use super::Lane;
use super::atomics::Cells;
use super::marks::Marks;
use super::races::Shadow;
use super::smears::Smears;
use crate::arithmetic::{Mark, Value};
use crate::ir::{Home, Variable};
use kerf_model::{Buffer, Contents};
use std::borrow::Cow;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    Buffer,
    Workgroup,
    Private,
    #[default]
    Constant,
}

#[derive(Default)]
pub struct Region<'job> {
    pub kind: Kind,
    /// A buffer is copied when it is first written.
    pub bytes: Cow<'job, [u8]>,
    pub marks: Marks,
    /// Of one lane's copy.
    pub size: usize,
    /// The size if each lane has its own copy, else zero.
    pub lane_stride: usize,
    pub written: bool,
    pub is_texture: bool,
    pub smears: Smears,
    pub cells: Cells,
    pub shadow: Shadow,
}

#[inline(always)]
pub fn read_bits(bytes: &[u8], at: usize, size: usize) -> u64 {
    let mut word = [0; 8];
    word[..size].copy_from_slice(&bytes[at..at + size]);
    u64::from_le_bytes(word)
}

impl<'job> Region<'job> {
    pub fn buffer(Buffer { bytes, texture, .. }: &'job Buffer, grain: usize) -> Self {
        let (size, marks) = (bytes.len(), Marks::new(bytes.len(), grain, true));
        Self {
            kind: Kind::Buffer,
            bytes: Cow::Borrowed(bytes),
            marks,
            size,
            is_texture: texture.is_some(),
            ..Self::default()
        }
    }

    pub fn new(variable: &Variable, width: usize, grain: usize) -> Self {
        let stride = variable.size.next_multiple_of(grain);
        let (kind, copies, lane_stride) = match variable.home {
            Home::Buffer(_) | Home::AnyOf(_) => return Self::default(),
            Home::Private => (Kind::Private, width, stride),
            Home::Workgroup { .. } => (Kind::Workgroup, 1, 0),
            Home::Table(_) => (Kind::Constant, 1, 0),
        };
        let (bytes, marks) = (vec![0; stride * copies].into(), Marks::new(stride * copies, grain, false));
        let mut region = Self { kind, bytes, marks, size: variable.size, lane_stride, ..Self::default() };
        if let Home::Table(numbers) = &variable.home {
            numbers.iter().for_each(|&(offset, ty, value)| region.write(offset, ty.size(), value));
        }
        region
    }

    /// Whether other invocations can see it.
    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Buffer | Kind::Workgroup)
    }

    /// The steps that it costs to have it for a pass.
    pub fn upkeep(&self) -> usize {
        1 + if self.kind == Kind::Buffer { 0 } else { self.bytes.len() / 8 }
    }

    /// Where a lane finds `size` bytes at `offset`, if they are all inside.
    #[inline(always)]
    pub fn locate(&self, lane: Lane, offset: u64, size: usize) -> Option<usize> {
        let is_inside = offset.wrapping_add(size as u64) <= self.size as u64;
        is_inside.then(|| (offset as usize).wrapping_add(usize::from(lane).wrapping_mul(self.lane_stride)))
    }

    #[inline(always)]
    pub fn read(&self, at: usize, size: usize) -> Value {
        let value = Value { bits: read_bits(&self.bytes, at, size), mark: self.marks.get(at, size) };
        if self.smears.is_empty() {
            return value;
        }
        let smeared = self.smears.covering(at..at + 1).or_else(|| self.smears.covering(at + size - 1..at + size));
        value.depending_on(smeared.map_or(Mark::Exact, Mark::Open))
    }

    #[inline(always)]
    pub fn write(&mut self, at: usize, size: usize, value: Value) {
        self.bytes.to_mut()[at..at + size].copy_from_slice(&value.bits.to_le_bytes()[..size]);
        self.marks.set(at, size, value);
        self.written = true;
    }

    /// Zeroes a lane's copy, which is then exact or unwritten.
    pub fn clear(&mut self, lane: Lane, is_written: bool) {
        let at = usize::from(lane) * self.lane_stride;
        self.bytes.to_mut()[at..at + self.size].fill(0);
        if self.size > 0 {
            self.marks.set(
                at,
                self.size,
                Value { bits: 0, mark: if is_written { Mark::Exact } else { Mark::Unwritten } },
            );
        }
    }

    /// For a time that comes after every write so far, from which stores make things certain again.
    pub fn dry_smears(&mut self) {
        std::mem::take(&mut self.smears).iter().for_each(|(bytes, why)| self.marks.doubt(bytes, why));
    }

    pub fn into_contents(self, name: &str) -> Contents {
        let certainty = Some(self.marks.into_certainty(self.written));
        Contents { name: name.into(), bytes: self.bytes.into_owned(), certainty }
    }
}
