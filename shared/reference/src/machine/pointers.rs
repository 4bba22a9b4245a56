//! Instructions that make pointers, and where a pointer leads.

use super::findings::Use;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value, integer_bounds};
use crate::ir::{Address, Index, Pointer, Register, VariableId};
use kerf_model::Scalar;

const DOUBT_COST: usize = 16;

/// Where an access lands.
#[derive(Clone, Copy)]
pub struct Spot {
    pub variable: VariableId,
    pub at: usize,
}

pub fn advanced(pointer: Value, bytes: u32) -> Value {
    let mark = match pointer.mark {
        Mark::Within { start, end, why } => {
            Mark::Within { start: start + u64::from(bytes), end: end + u64::from(bytes), why }
        }
        // PTX computes its pointers as integers.
        Mark::Range { ty: Scalar::U64 | Scalar::I64, low, high, why }
            if low <= high && Pointer(low).variable() == Pointer(high).variable() =>
        {
            let [start, end] = [low, high].map(|end| (Pointer(end).position() + i64::from(bytes)).max(0) as u64);
            Mark::Within { start, end, why }
        }
        mark => mark,
    };
    Value { bits: Pointer(pointer.bits).advanced(bytes.into()).0, mark }
}

#[inline(always)]
fn sign_bit(ty: Scalar) -> u64 {
    if ty.is_signed_integer() { ty.mask() / 2 + 1 } else { 0 }
}

#[inline(always)]
fn element_bits(base: u64, index: u64, length: u64, step: Index, sign: u64) -> u64 {
    let base = Pointer(base).advanced(step.base.offset.into());
    if index < length && index & sign == 0 {
        base.advanced(index.wrapping_mul(step.stride.into())).0
    } else {
        base.strayed(step.ty.integer(index)).0
    }
}

/// The mark of `base` moved by some number of bytes between the bounds.
fn moved(base: Value, index: Mark, bytes: Option<(i128, i128)>) -> Mark {
    let offsets = match base.mark {
        Mark::Within { start, end, .. } => Some((start, end)),
        Mark::Exact => Pointer(base.bits).offset().map(|offset| (offset, offset)),
        _ => None,
    };
    match (base.mark.join(index), offsets.zip(bytes)) {
        (Mark::Open(why), Some(((start, end), (least, most)))) => {
            let offset = |from: u64, by: i128| (i128::from(from) + by).clamp(0, u32::MAX.into()) as u64;
            Mark::Within { start: offset(start, least), end: offset(end, most), why }
        }
        (mark, _) => mark,
    }
}

pub fn element(step: &Index, base: Value, index: Value, length: Value) -> Value {
    let last = i128::from(length.bits) - 1;
    let (least, most) = integer_bounds(step.ty, index).unwrap_or((0, last));
    let bytes = [least, most].map(|index| index.min(last).max(0) * i128::from(step.stride));
    let mark = moved(advanced(base, step.base.offset), index.mark.join(length.mark), Some(bytes.into()));
    Value { bits: element_bits(base.bits, index.bits, length.bits, *step, sign_bit(step.ty)), mark }
}

pub fn offset(base: Value, index: Value, ty: Scalar, stride: u32) -> Value {
    let signed = [Scalar::I8, Scalar::I16, Scalar::I32].into_iter().find(|signed| signed.size() == ty.size());
    let ty = signed.unwrap_or(Scalar::I64);
    let bytes = |index: i128| index * i128::from(stride);
    let anywhere = (-i128::from(u32::MAX), u32::MAX.into());
    let bounds = integer_bounds(ty, index).map_or(anywhere, |(least, most)| (bytes(least), bytes(most)));
    Value {
        bits: Pointer(base.bits).moved(bytes(ty.integer(index.bits))).0,
        mark: moved(base, index.mark, Some(bounds)),
    }
}

impl Machine<'_, '_> {
    #[inline(always)]
    pub(super) fn pointer(&self, address: Address, lane: Lane) -> Value {
        advanced(self.registers.get(address.pointer, lane), address.offset)
    }

    /// `None` if it is out of bounds, or no pointer at all.
    #[inline(always)]
    pub(super) fn resolve(&self, pointer: u64, size: usize, lane: Lane) -> Option<Spot> {
        let (variable, offset) = (Pointer(pointer).variable(), Pointer(pointer).offset()?);
        Some(Spot { variable, at: self.regions.get(variable)?.locate(lane, offset, size)? })
    }

    pub(super) fn point(&mut self, to: Register, at: Address, lanes: &[Lane]) {
        lanes.iter().for_each(|&lane| self.registers.set(to, lane, self.pointer(at, lane)));
    }

    #[inline(never)]
    pub(super) fn index(&mut self, step: &Index, lanes: &[Lane]) {
        self.charge(lanes.len());
        let operands = [step.base.pointer, step.index, step.length];
        if operands.iter().all(|&operand| self.registers.is_plain(operand)) {
            let [to, base, index, length] = self.registers.rows([step.to, step.base.pointer, step.index, step.length]);
            let (step, sign) = (*step, sign_bit(step.ty));
            for lane in lanes.iter().map(|&lane| usize::from(lane)) {
                to[lane].set(element_bits(base[lane].get(), index[lane].get(), length[lane].get(), step, sign));
            }
            return self.registers.make_exact(step.to, lanes);
        }
        self.charge(DOUBT_COST * lanes.len());
        for &lane in lanes {
            let [base, index, length] = operands.map(|operand| self.registers.get(operand, lane));
            self.ledger.findings.used(&index.mark, Use::Address);
            self.registers.set(step.to, lane, element(step, base, index, length));
        }
    }

    #[inline(never)]
    pub(super) fn offset(
        &mut self,
        to: Register,
        base: Address,
        index: Register,
        ty: Scalar,
        stride: u32,
        lanes: &[Lane],
    ) {
        self.charge(4 * lanes.len());
        for &lane in lanes {
            let index = self.registers.get(index, lane);
            self.ledger.findings.used(&index.mark, Use::Address);
            self.registers.set(to, lane, offset(self.pointer(base, lane), index, ty, stride));
        }
    }
}
