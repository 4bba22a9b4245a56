//! Instructions that make pointers and go through them.

use super::findings::Use;
use super::memory::Smear;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value};
use crate::ir::{Address, Index, Pointer, Register, VariableId};
use kerf_model::Scalar;
use std::collections::HashMap;
use std::ops::Range;

/// The ranges of bytes that doubtful pointers may point into. A pointer's note is an index, from 1.
#[derive(Default)]
pub struct Extents {
    ranges: Vec<Range<usize>>,
    notes: HashMap<Range<usize>, u32>,
}

impl Extents {
    /// Past this many, a pointer may point anywhere in its variable.
    const MOST: usize = 1 << 16;

    fn note(&mut self, range: Range<usize>) -> u32 {
        if self.ranges.len() == Self::MOST {
            return self.notes.get(&range).copied().unwrap_or(0);
        }
        *self.notes.entry(range.clone()).or_insert_with(|| {
            self.ranges.push(range);
            self.ranges.len() as u32
        })
    }

    fn of(&self, pointer: Mark) -> Range<usize> {
        let known = pointer.note().checked_sub(1).and_then(|index| self.ranges.get(index as usize));
        known.cloned().unwrap_or(0..usize::MAX)
    }
}

/// Where an access lands.
#[derive(Clone, Copy)]
pub struct Spot {
    pub variable: VariableId,
    pub at: usize,
    /// That of the pointer.
    pub mark: Mark,
}

/// Steps that a lane pays for a load or store, beyond the one for any instruction.
const ACCESS_COST: usize = 3;
const DOUBT_COST: usize = 16;

impl Machine<'_, '_> {
    #[inline(always)]
    fn pointer(&self, address: Address, lane: Lane) -> (Pointer, Mark) {
        let Value { bits, mark } = self.get(address.pointer, lane);
        (Pointer(bits).advanced(address.offset.into()), mark)
    }

    pub(super) fn point(&mut self, to: Register, at: Address, lanes: &[Lane]) {
        for &lane in lanes {
            let (pointer, mark) = self.pointer(at, lane);
            self.set(to, lane, Value { bits: pointer.0, mark });
        }
    }

    #[inline(never)]
    pub(super) fn index(&mut self, step: &Index, lanes: &[Lane]) {
        self.charge(lanes.len());
        let sign = if step.ty.is_signed_integer() { step.ty.mask() / 2 + 1 } else { 0 };
        for &lane in lanes {
            let (base, mut mark) = self.pointer(step.base, lane);
            let (index, length) = (self.get(step.index, lane), self.get(step.length, lane));
            let element = if index.bits < length.bits && index.bits & sign == 0 {
                base.advanced(index.bits * u64::from(step.stride))
            } else {
                base.strayed(step.ty.integer(index.bits))
            };
            if !index.mark.is_certain() {
                mark = self.doubtful_element((base, mark), index.mark, length.bits, step.stride.into());
            }
            self.set(step.to, lane, Value { bits: element.0, mark });
        }
    }

    /// The mark of a pointer whose index may be another on another target.
    #[inline(never)]
    fn doubtful_element(&mut self, (base, base_mark): (Pointer, Mark), index: Mark, length: u64, stride: u64) -> Mark {
        self.charge(DOUBT_COST);
        self.ledger.findings.used(index, Use::Address);
        let mark = Mark::from_byte(base_mark.join(index).to_byte());
        let Some(start) = base.offset().filter(|_| base_mark.is_certain() && !mark.is_certain()) else {
            return mark.noting(base_mark.note());
        };
        let (first, end) =
            index.bound().map_or((0, length), |bound| (bound.least.min(length), length.min(1 << bound.bits)));
        mark.noting(self.extents.note(start + (first * stride) as usize..start + (end * stride) as usize))
    }

    /// `Err` holds the pointer that is out of bounds.
    #[inline(always)]
    pub(super) fn resolve(&self, address: Address, size: usize, lane: Lane) -> Result<Spot, Pointer> {
        let (pointer, mark) = self.pointer(address, lane);
        let variable = pointer.variable();
        let at = pointer.offset().and_then(|offset| self.regions[variable].locate(lane, offset, size));
        at.map(|at| Spot { variable, at, mark }).ok_or(pointer)
    }

    #[inline(never)]
    pub(super) fn load(&mut self, pc: usize, ty: Scalar, to: Register, at: Address, lanes: &[Lane]) {
        self.charge(ACCESS_COST * lanes.len());
        match ty.size() {
            4 => self.load_sized(pc, 4, to, at, lanes),
            size => self.load_sized(pc, size, to, at, lanes),
        }
    }

    #[inline(always)]
    fn load_sized(&mut self, pc: usize, size: usize, to: Register, at: Address, lanes: &[Lane]) {
        for &lane in lanes {
            let value = match self.resolve(at, size, lane) {
                Ok(spot) => self.read(spot, size),
                Err(pointer) => self.stray_read(pc, pointer, lane),
            };
            self.set(to, lane, value);
        }
    }

    #[inline(always)]
    pub(super) fn read(&self, spot: Spot, size: usize) -> Value {
        let value = self.regions[spot.variable].read(spot.at, size);
        if spot.mark.is_certain() { value } else { Value { mark: value.mark.join(spot.mark), ..value } }
    }

    #[inline(never)]
    pub(super) fn store(&mut self, pc: usize, ty: Scalar, at: Address, value: Register, lanes: &[Lane]) {
        self.charge(ACCESS_COST * lanes.len());
        match ty.size() {
            4 => self.store_sized(pc, 4, at, value, lanes),
            size => self.store_sized(pc, size, at, value, lanes),
        }
    }

    #[inline(always)]
    fn store_sized(&mut self, pc: usize, size: usize, at: Address, value: Register, lanes: &[Lane]) {
        for &lane in lanes {
            match self.resolve(at, size, lane) {
                Ok(spot) => {
                    self.write(spot, size, self.get(value, lane));
                    self.write_elsewhere(spot, lane);
                }
                Err(pointer) => self.stray_write(pc, pointer, lane),
            }
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, spot: Spot, size: usize, value: Value) {
        let region = &mut self.regions[spot.variable];
        if value.mark.poisoned_by().is_some() && region.is_buffer() {
            self.ledger.findings.used(value.mark, Use::Output);
        }
        region.write(spot.at, size, value);
    }

    /// Accounts for the places where a write through a doubtful pointer may land instead.
    #[inline(always)]
    pub(super) fn write_elsewhere(&mut self, spot: Spot, lane: Lane) {
        if !spot.mark.is_certain() {
            self.may_write(spot.variable, self.extents.of(spot.mark), spot.mark, lane);
        }
    }

    /// On another target, the lane may write something else to these bytes.
    #[inline(never)]
    pub(super) fn may_write(&mut self, variable: VariableId, bytes: Range<usize>, why: Mark, lane: Lane) {
        let region = &mut self.regions[variable];
        let bytes = bytes.start.min(region.size())..bytes.end.min(region.size());
        if region.is_private() {
            region.doubt(lane, bytes.clone(), why);
            return self.charge(bytes.len() / 4);
        }
        if region.smear.widen(&Smear::over(bytes, why)) && region.cells.observed {
            self.ledger.hindsight.learn_smear(self.ledger.clock.pass(), variable, &region.smear);
        }
        self.charge(4);
    }

    #[inline(never)]
    pub(super) fn copy(&mut self, pc: usize, to: Address, from: Address, bytes: usize, lanes: &[Lane]) {
        let grain = self.program.grain;
        for &lane in lanes {
            let source = self.resolve(from, bytes, lane).map_err(|pointer| self.stray_read(pc, pointer, lane));
            let target = match self.resolve(to, bytes, lane) {
                Ok(target) => target,
                Err(pointer) => {
                    self.stray_write(pc, pointer, lane);
                    continue;
                }
            };
            for offset in (0..bytes).step_by(grain) {
                let value =
                    source.map_or_else(|poison| poison, |spot| self.read(Spot { at: spot.at + offset, ..spot }, grain));
                self.write(Spot { at: target.at + offset, ..target }, grain, value);
            }
            self.write_elsewhere(target, lane);
            self.charge(8 * bytes / grain);
        }
    }
}
