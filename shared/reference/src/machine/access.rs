//! Instructions that go through pointers.

use super::findings::Use;
use super::marks::bounded_type;
use super::memory::{Kind, read_bits};
use super::pointers::Spot;
use super::races::Access;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value, reinterpret};
use crate::ir::{Address, Pointer, Register, VariableId};
use kerf_model::{Doubt, Scalar};
use std::ops::Range;

/// Steps that a lane pays for a load or store, beyond the one for any instruction.
const ACCESS_COST: usize = 4;

impl Machine<'_, '_> {
    #[inline(never)]
    pub(super) fn load(&mut self, pc: usize, ty: Scalar, to: Register, at: Address, lanes: &[Lane]) {
        self.charge(ACCESS_COST * lanes.len());
        let done = if ty.size() == 4 { self.load_exact_words(pc, to, at, lanes) } else { 0 };
        if done > 0 {
            self.registers.make_exact(to, &lanes[..done]);
        }
        for &lane in &lanes[done..] {
            let pointer = self.pointer(at, lane);
            let value = match self.resolve(pointer.bits, ty.size(), lane) {
                Some(spot) => self.read(Access::new(self.ledger.clock.now, pc, lane), spot, ty.size()),
                None => self.stray_read(pc, Pointer(pointer.bits), lane),
            };
            self.ledger.findings.used(&pointer.mark, Use::Address);
            let value = self.typed(pc, value, ty, pointer.bits, lane);
            self.registers.set(to, lane, value.depending_on(pointer.mark));
        }
    }

    /// The common case, for as many of the lanes as it holds. Returns their number.
    #[inline(always)]
    fn load_exact_words(&mut self, pc: usize, to: Register, at: Address, lanes: &[Lane]) -> usize {
        let variable = Pointer(self.registers.bits(at.pointer)[usize::from(lanes[0])]).variable();
        let Some(region) = self.regions.get_mut(variable).filter(|region| region.smears.is_empty()) else { return 0 };
        if !self.registers.is_plain(at.pointer) {
            return 0;
        }
        let (clock, start) = (&self.ledger.clock, Pointer::to(variable).0.wrapping_sub(at.offset.into()));
        let (horizon, read) = (clock.horizon(region.kind == Kind::Buffer), Access::new(clock.now, pc, 0));
        let [to, pointers] = self.registers.rows([to, at.pointer]);
        let (bytes, marks, shadow) = (&region.bytes[..], &region.marks, &mut region.shadow);
        let (last, lane_stride) = ((region.size as u64).checked_sub(4), region.lane_stride);
        let (Some(last), is_marked, is_watched) = (last, !marks.are_all_exact(), shadow.is_watched) else { return 0 };
        for (done, &lane) in lanes.iter().enumerate() {
            // A stray pointer, or one into another variable, is far outside.
            let offset = pointers[usize::from(lane)].get().wrapping_sub(start);
            let at = (offset as usize).wrapping_add(usize::from(lane).wrapping_mul(lane_stride));
            if offset > last || (is_marked && !marks.is_exact(at, 4)) {
                return done;
            }
            if is_watched && !shadow.try_read(marks.grains(at, 4), read.by(lane), &horizon) {
                return done;
            }
            to[usize::from(lane)].set(read_bits(bytes, at, 4));
        }
        lanes.len()
    }

    /// Likewise for a store of exact words to memory that holds nothing else.
    #[inline(always)]
    fn store_exact_words(&mut self, pc: usize, at: Address, value: Register, lanes: &[Lane]) -> usize {
        let (pointers, values) = (self.registers.bits(at.pointer), self.registers.bits(value));
        let variable = Pointer(pointers[usize::from(lanes[0])]).variable();
        let is_plain = self.registers.is_plain(at.pointer) && self.registers.is_plain(value) && self.grain == 4;
        let Some(region) = self.regions.get_mut(variable).filter(|region| is_plain && region.size >= 4) else {
            return 0;
        };
        let (clock, start) = (&self.ledger.clock, Pointer::to(variable).0.wrapping_sub(at.offset.into()));
        let (horizon, write) = (clock.horizon(region.kind == Kind::Buffer), Access::new(clock.now, pc, 0));
        let (bytes, last) = (region.bytes.to_mut(), region.size as u64 - 4);
        for (done, &lane) in lanes.iter().enumerate() {
            let (offset, bits) = (pointers[usize::from(lane)].wrapping_sub(start), values[usize::from(lane)]);
            let at = (offset as usize).wrapping_add(usize::from(lane).wrapping_mul(region.lane_stride));
            if offset > last || at % 4 != 0 || !region.marks.is_exact(at, 4) {
                return done;
            }
            let is_silent = read_bits(bytes, at, 4) == bits;
            if region.shadow.is_watched && !region.shadow.try_write(at / 4, write.by(lane), is_silent, &horizon) {
                return done;
            }
            bytes[at..at + 4].copy_from_slice(&(bits as u32).to_le_bytes());
            region.written = true;
        }
        lanes.len()
    }

    /// What a load of that type makes of what lay in memory.
    #[inline(always)]
    pub(super) fn typed(&mut self, pc: usize, value: Value, ty: Scalar, pointer: u64, lane: Lane) -> Value {
        match (value.mark, bounded_type(&value.mark)) {
            (Mark::Unwritten, _) => self.unwritten_read(pc, Pointer(pointer).variable(), lane),
            (Mark::Terms(_), _) if !ty.is_float() => Value::exact(value.bits),
            (_, Some(stored)) if stored.is_float() != ty.is_float() => {
                reinterpret(&self.program.floats, stored, ty, value)
            }
            _ => value,
        }
    }

    pub(super) fn recall(&mut self, pc: usize, to: Register, from: Register, variable: VariableId, lanes: &[Lane]) {
        self.registers.copy(to, from, lanes);
        if !self.registers.is_plain(to) {
            for &lane in lanes {
                if matches!(self.registers.get(to, lane).mark, Mark::Unwritten) {
                    let poison = self.unwritten_read(pc, variable, lane);
                    self.registers.set(to, lane, poison);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, access: Access, spot: Spot, size: usize) -> Value {
        let region = &self.regions[spot.variable];
        let value = region.read(spot.at, size);
        if !region.shadow.is_watched {
            return value;
        }
        match self.check_read(access, spot, size) {
            Mark::Exact => value,
            racy => Value { mark: racy.join(value.mark), ..value },
        }
    }

    #[inline(never)]
    pub(super) fn store(&mut self, pc: usize, ty: Scalar, at: Address, value: Register, lanes: &[Lane]) {
        self.charge(2 * ACCESS_COST * lanes.len());
        match ty.size() {
            4 => {
                let done = self.store_exact_words(pc, at, value, lanes);
                self.store_sized(pc, 4, at, value, &lanes[done..]);
            }
            size => self.store_sized(pc, size, at, value, lanes),
        }
    }

    #[inline(always)]
    fn store_sized(&mut self, pc: usize, size: usize, at: Address, value: Register, lanes: &[Lane]) {
        for &lane in lanes {
            let pointer = self.pointer(at, lane);
            match self.resolve(pointer.bits, size, lane) {
                Some(spot) => {
                    let access = Access::new(self.ledger.clock.now, pc, lane);
                    self.write(access, spot, size, self.registers.get(value, lane));
                }
                None => self.stray_write(pc, Pointer(pointer.bits), lane),
            }
            self.write_elsewhere(pointer, at.within, size, lane);
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, access: Access, spot: Spot, size: usize, mut value: Value) {
        let region = &self.regions[spot.variable];
        if region.is_shared() {
            value = value.settled(&self.program.floats);
            if region.kind == Kind::Buffer {
                self.ledger.findings.used(&value.mark, Use::Output);
            }
            if region.shadow.is_watched {
                value = self.check_write(access, spot, size, value);
            }
        }
        self.regions[spot.variable].write(spot.at, size, value);
    }

    /// Accounts for the places where a write through a doubtful pointer may land instead.
    #[inline(always)]
    pub(super) fn write_elsewhere(&mut self, pointer: Value, within: VariableId, size: usize, lane: Lane) {
        if let Some(why) = pointer.mark.doubt() {
            self.ledger.findings.used(&pointer.mark, Use::Address);
            self.may_write_through(pointer, within, size, why, lane);
        }
    }

    #[inline(never)]
    pub(super) fn may_write_through(
        &mut self,
        pointer: Value,
        within: VariableId,
        size: usize,
        why: Doubt,
        lane: Lane,
    ) {
        let variable = Pointer(pointer.bits).variable();
        let (start, end) = match (pointer.mark, Pointer(pointer.bits).offset()) {
            (Mark::Within { start, end, .. }, _) => (start, end),
            (Mark::Exact, Some(offset)) => (offset, offset),
            (Mark::Exact, None) => return,
            _ => {
                let variables = self.program.behind([within]);
                return variables.into_iter().for_each(|variable| self.may_write(variable, 0..usize::MAX, why, lane));
            }
        };
        if variable < self.regions.len() {
            let index = |offset: u64| usize::try_from(offset).unwrap_or(usize::MAX);
            self.may_write(variable, index(start)..index(end + size as u64), why, lane);
        }
    }

    /// On another target, the lane may write something else to these bytes.
    #[inline(never)]
    pub(super) fn may_write(&mut self, variable: VariableId, bytes: Range<usize>, why: Doubt, lane: Lane) {
        let region = &mut self.regions[variable];
        let (start, end) = (bytes.start.min(region.size), bytes.end.min(region.size));
        if region.is_shared() {
            region.smears.add(start..end, why);
            return self.charge(16);
        }
        let copy = usize::from(lane) * region.lane_stride;
        region.marks.doubt(copy + start..copy + end, why);
        self.charge((end - start) / 4);
    }

    #[inline(never)]
    pub(super) fn copy(&mut self, pc: usize, to: Address, from: Address, bytes: usize, lanes: &[Lane]) {
        for &lane in lanes {
            let (target, source) = (self.pointer(to, lane), self.pointer(from, lane));
            let access = Access::new(self.ledger.clock.now, pc, lane);
            let origin =
                self.resolve(source.bits, bytes, lane).ok_or_else(|| self.stray_read(pc, Pointer(source.bits), lane));
            self.write_elsewhere(target, to.within, bytes, lane);
            let Some(spot) = self.resolve(target.bits, bytes, lane) else {
                self.stray_write(pc, Pointer(target.bits), lane);
                continue;
            };
            let mut done = 0;
            while done < bytes {
                let whole =
                    origin.ok().and_then(|origin| self.regions[origin.variable].marks.size_at(origin.at + done));
                let size = whole.unwrap_or(self.grain).min(bytes - done);
                let value = match origin {
                    Ok(origin) => self.read(access, Spot { at: origin.at + done, ..origin }, size),
                    Err(poison) => poison,
                };
                self.write(access, Spot { at: spot.at + done, ..spot }, size, value.depending_on(source.mark));
                done += size;
            }
            self.charge(2 * ACCESS_COST * bytes / self.grain);
        }
    }
}
