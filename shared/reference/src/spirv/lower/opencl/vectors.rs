//! Loads and stores of vectors, shuffles and selections.

use super::Cl;
use crate::ir::{Address, Op};
use crate::spirv::fault::{Result, ensure, invalid};
use crate::spirv::lower::convert::rounding_mode;
use crate::spirv::lower::integer::blend;
use crate::spirv::lower::{Form, Lowering, NOTHING, Step};
use crate::spirv::math::Class::{Any, Float, Signed, Unsigned};
use crate::spirv::types::Types;
use kerf_model::Scalar;

/// How a vector lies in memory.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Plain,
    Halves,
    /// Likewise, but that three take the room of four.
    AlignedHalves,
}

impl Lowering<'_> {
    pub(super) fn opencl_vector(&self, op: Cl, step: Step) -> Option<Result<Form>> {
        Some(match op {
            Cl::vloadn => self.load_vector(step, Storage::Plain),
            Cl::vload_half | Cl::vload_halfn => self.load_vector(step, Storage::Halves),
            Cl::vloada_halfn => self.load_vector(step, Storage::AlignedHalves),
            Cl::vstoren => self.store_vector(step, Storage::Plain),
            Cl::vstore_half | Cl::vstore_half_r | Cl::vstore_halfn | Cl::vstore_halfn_r => {
                self.store_vector(step, Storage::Halves)
            }
            Cl::vstorea_halfn | Cl::vstorea_halfn_r => self.store_vector(step, Storage::AlignedHalves),
            Cl::shuffle => self.shuffle_by_mask(step, 1),
            Cl::shuffle2 => self.shuffle_by_mask(step, 2),
            Cl::select => self.select_by_integer(step),
            Cl::bitselect => self.each(step, Any, |m, operands| {
                let [a, b, mask] = operands.map(|number| m.bits(number));
                m.unsigned().unary(Op::Reinterpret(m.ty), blend(m.unsigned(), a, b, mask))
            }),
            Cl::prefetch => Ok(NOTHING),
            _ => return None,
        })
    }

    /// The stored type and the address of each component, given operands that start with the offset and the pointer.
    fn components(&self, step: Step, (ty, count): (Scalar, usize), storage: Storage) -> Result<(Scalar, Vec<Address>)> {
        let (base, pointee) = self.address(step.operand(1)?)?;
        let stored = if storage == Storage::Plain { ty } else { Scalar::F16 };
        ensure!(pointee == Types::NONE || self.shape(pointee, Any)? == (stored, 1), "needs a pointer to `{stored}`");
        let room = if storage == Storage::AlignedHalves { count.next_power_of_two() } else { count };
        let first = self.code.offset(base, self.scalar(step, 0, Unsigned)?, (room * stored.size()) as u32);
        Ok((
            stored,
            (0..count).map(|at| Address { offset: first.offset + (at * stored.size()) as u32, ..first }).collect(),
        ))
    }

    fn load_vector(&self, step: Step, storage: Storage) -> Result<Form> {
        let shape = self.shape(step.ty, if storage == Storage::Plain { Any } else { Float })?;
        let (stored, places) = self.components(step, shape, storage)?;
        Ok(places.into_iter().map(|at| self.math(stored).convert(self.code.load(stored, at), shape.0)).collect())
    }

    fn store_vector(&self, step: Step, storage: Storage) -> Result<Form> {
        let data = self.lanes(step, 0, if storage == Storage::Plain { Any } else { Float })?;
        self.writable(step.operand(2)?)?;
        let (stored, places) = self.components(step.after(1), (data.scalar, data.numbers.len()), storage)?;
        let Some(rounding) = rounding_mode(step.operand(3).unwrap_or(0)) else {
            invalid!("has an unknown rounding mode")
        };
        let op = if stored == data.scalar { Op::Convert(stored) } else { Op::ConvertRounding(stored, rounding) };
        for (at, &number) in places.into_iter().zip(&*data.numbers) {
            self.code.store(stored, at, self.math(data.scalar).unary(op, number));
        }
        Ok(NOTHING)
    }

    fn shuffle_by_mask(&self, step: Step, vectors: usize) -> Result<Form> {
        let ((ty, count), mut all) = (self.shape(step.ty, Any)?, Vec::new());
        let length = self.lanes(step, 0, Any)?.numbers.len();
        ensure!(length.is_power_of_two(), "needs vectors of 2, 4, 8 or 16 components");
        for at in 0..vectors {
            all.extend(&*self.shaped(step, at, Any, (ty, length))?);
        }
        let mask = self.counted(step, vectors, Unsigned, count)?;
        let m = self.math(mask.scalar);
        let index = |number| m.convert(m.by(Op::And, number, all.len() as u32 - 1), Scalar::U32);
        Ok(mask.numbers.iter().map(|&number| self.pick(ty, &all, index(number))).collect())
    }

    /// A vector's components go by their highest bit, and a scalar by being other than zero.
    fn select_by_integer(&self, step: Step) -> Result<Form> {
        let shape = self.shape(step.ty, Any)?;
        let (a, b) = (self.shaped(step, 0, Any, shape)?, self.shaped(step, 1, Any, shape)?);
        let (choices, test) =
            (self.counted(step, 2, Signed, shape.1)?, if shape.1 == 1 { Op::NotEqual } else { Op::Less });
        let chooses = |lane: usize| self.math(choices.scalar).by(test, choices.numbers[lane], 0);
        Ok((0..shape.1).map(|lane| self.math(shape.0).select(chooses(lane), b[lane], a[lane])).collect())
    }
}
