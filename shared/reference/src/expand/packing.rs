//! Several numbers in one word, the first in the lowest bits.

use super::{Formula, Scalars};
use crate::ir::Op;
use kerf_model::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Floats from 0 or -1 to 1, in this many bits each.
    Normalized {
        bits: u8,
        signed: bool,
    },
    Bytes {
        signed: bool,
        clamps: bool,
    },
    Halves,
}

fn largest(bits: u8, signed: bool) -> f64 {
    (u32::MAX >> (32 - bits + u8::from(signed))).into()
}

pub fn unsigned(ty: Scalar) -> Scalar {
    if ty.size() == 8 { Scalar::U64 } else { Scalar::U32 }
}

impl<S: Scalars> Formula<'_, S> {
    fn join(&mut self, fields: &[S::Number], bits: u8) -> S::Number {
        let place = |(index, &field)| {
            let field = self.by_number(Op::And, field, largest(bits, false));
            self.by_number(Op::ShiftLeft, field, index as f64 * f64::from(bits))
        };
        let placed: Vec<_> = fields.iter().enumerate().map(place).collect();
        self.reduce(Op::Or, &placed)
    }

    fn split(&mut self, word: S::Number, bits: u8) -> Vec<S::Number> {
        let (count, width) = (self.scalars.literal(bits.into()), 8 * self.ty.size() as u64);
        let field = |offset| {
            let offset = self.scalars.literal(offset);
            self.ternary(Op::ExtractBits, word, offset, count)
        };
        (0..width).step_by(bits.into()).map(field).collect()
    }

    pub(super) fn pack(&mut self, packing: Packing, numbers: &[S::Number]) -> S::Number {
        let field = |&number| match packing {
            Packing::Normalized { bits, signed } => {
                let clamped = self.clamp(number, if signed { -1.0 } else { 0.0 }, 1.0);
                self.by_number(Op::Quantize, clamped, largest(bits, signed))
            }
            Packing::Bytes { signed, clamps: true } => {
                self.clamp(number, if signed { -128.0 } else { 0.0 }, largest(8, signed))
            }
            Packing::Bytes { .. } => number,
            Packing::Halves => {
                let half = self.unary(Op::Convert(Scalar::F16), number);
                self.in_type(Scalar::F16).unary(Op::Reinterpret(Scalar::U32), half)
            }
        };
        let fields: Vec<_> = numbers.iter().map(field).collect();
        self.in_type(Scalar::U32).join(&fields, 32 / fields.len() as u8)
    }

    pub(super) fn unpack(&mut self, packing: Packing, word: S::Number) -> Vec<S::Number> {
        let integer = |signed| if signed { Scalar::I32 } else { Scalar::U32 };
        match packing {
            Packing::Normalized { bits, signed } => {
                let fields = self.in_type(integer(signed)).split(word, bits);
                let number = |field| {
                    let whole = self.in_type(Scalar::I32).unary(Op::Convert(Scalar::F32), field);
                    let ratio = self.in_type(Scalar::F32).by_number(Op::Divide, whole, largest(bits, signed));
                    self.in_type(Scalar::F32).by_number(Op::Max, ratio, -1.0)
                };
                fields.into_iter().map(number).collect()
            }
            Packing::Bytes { signed, .. } => self.in_type(integer(signed)).split(word, 8),
            Packing::Halves => {
                let halves = self.bitcast(&[word], Scalar::F16);
                halves.into_iter().map(|half| self.in_type(Scalar::F16).unary(Op::Convert(Scalar::F32), half)).collect()
            }
        }
    }

    pub(super) fn bitcast(&mut self, numbers: &[S::Number], to: Scalar) -> Vec<S::Number> {
        let (from_bits, to_bits) = (8 * self.ty.size() as u8, 8 * to.size() as u8);
        if from_bits == to_bits {
            return numbers.iter().map(|&number| self.unary(Op::Reinterpret(to), number)).collect();
        }
        let word = unsigned(if from_bits > to_bits { self.ty } else { to });
        let raw: Vec<_> = numbers.iter().map(|&number| self.unary(Op::Reinterpret(word), number)).collect();
        let mut words = self.in_type(word);
        let recut: Vec<_> = if from_bits > to_bits {
            raw.into_iter().flat_map(|wide| words.split(wide, to_bits)).collect()
        } else {
            raw.chunks((to_bits / from_bits).into()).map(|fields| words.join(fields, from_bits)).collect()
        };
        recut.into_iter().map(|bits| words.unary(Op::Reinterpret(to), bits)).collect()
    }
}
