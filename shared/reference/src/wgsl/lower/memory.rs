//! Moves values between registers and memory, and finds their parts.

use super::{Lowering, Operand, Place};
use crate::error::Result;
use crate::ir::{Address, Home, Index, Instruction, Op, Preset, Register};
use crate::wgsl::tree::Constant;
use crate::wgsl::types::Ty;
use kerf_model::Scalar;

fn past(at: Address, bytes: u32) -> Address {
    Address { offset: at.offset + bytes, ..at }
}

impl Lowering<'_> {
    pub(super) fn private(&mut self, name: String, ty: Ty) -> Address {
        let variable = self.code.variable(name, self.types.facts(ty).size as usize, Home::Private);
        self.code.start_of(variable)
    }

    fn describe(&self, ty: Ty) -> String {
        format!("a value of type `{}`", self.types.name(ty))
    }

    pub(super) fn scratch(&mut self, ty: Ty) -> Address {
        self.private(self.describe(ty), ty)
    }

    pub(super) fn constant(&mut self, constant: &Constant, ty: Ty) -> Operand {
        if self.fits_registers(ty) {
            return Operand::Registers(
                constant.iter().map(|&value| self.code.preset(Preset::Constant(value))).collect(),
            );
        }
        if let Some(&at) = self.tables.get(&(constant.as_ptr(), ty)) {
            return Operand::at(at);
        }
        let numbers = self.types.numbers(ty).into_iter().zip(constant.iter());
        let numbers = numbers.map(|((offset, prim), &value)| (offset as usize, prim.scalar(), value)).collect();
        let variable = self.code.variable(self.describe(ty), self.types.facts(ty).size as usize, Home::Table(numbers));
        let at = self.code.start_of(variable);
        self.tables.insert((constant.as_ptr(), ty), at);
        Operand::at(at)
    }

    /// The value that is in memory now, whatever is stored there later.
    pub(super) fn load(&mut self, from: Address, ty: Ty) -> Operand {
        if !self.fits_registers(ty) {
            let copy = self.scratch(ty);
            self.store(copy, ty, &Operand::at(from));
            return Operand::at(copy);
        }
        let load = |(offset, prim): (u32, crate::wgsl::types::Prim)| {
            let to = self.code.temporary();
            self.code.emit(Instruction::Load { ty: prim.scalar(), to, at: past(from, offset) });
            to
        };
        Operand::Registers(self.types.numbers(ty).into_iter().map(load).collect())
    }

    /// May overwrite padding.
    pub(super) fn store(&mut self, to: Address, ty: Ty, value: &Operand) {
        match value {
            Operand::Memory(from) => {
                self.code.emit(Instruction::Copy { to, from: from.at, bytes: self.types.facts(ty).size as u32 })
            }
            Operand::Registers(registers) => {
                for ((offset, prim), &value) in self.types.numbers(ty).into_iter().zip(registers) {
                    self.code.emit(Instruction::Store { ty: prim.scalar(), at: past(to, offset), value });
                }
            }
        }
    }

    /// Leaves the padding as it is, for memory in which that can be seen.
    pub(super) fn store_around_padding(&mut self, to: Address, ty: Ty, value: &Operand) -> Result<()> {
        if self.fits_registers(ty) || !self.types.facts(ty).has_padding {
            self.store(to, ty, value);
            return self.check_size();
        }
        let target = Place { at: to, length: None };
        let Some((element, ..)) = self.types.elements(ty) else {
            return (0..self.types.part_count(ty)).try_for_each(|index| {
                let (part, kept) = (self.types.part(ty, index), self.code.temporaries());
                let value = self.part_of_value(value, ty, index);
                self.store_around_padding(past(to, part.offset), part.ty, &value)?;
                self.code.release(kept);
                Ok(())
            });
        };
        let (zero, next, done) = (self.code.literal(0), self.code.label(), self.code.label());
        let index = self.code.copy(zero);
        self.code.place(next);
        let from = self.element(value.place(), ty, index, Scalar::U32);
        let (value, to) = (self.settled(from, element), self.element(target, ty, index, Scalar::U32));
        self.store_around_padding(to, element, &value)?;
        let following = self.integer_by(Op::Add, index, 1);
        self.code.emit(Instruction::Move { to: index, from: following });
        let condition = self.integer_by(Op::Less, index, self.types.part_count(ty) as u64);
        self.code.emit(Instruction::Branch { condition, then: next, otherwise: done });
        self.code.place(done);
        Ok(())
    }

    /// The value at an address that nothing writes while the value is in use.
    pub(super) fn settled(&mut self, at: Address, ty: Ty) -> Operand {
        if self.fits_registers(ty) { self.load(at, ty) } else { Operand::at(at) }
    }

    pub(super) fn part_of_place(&self, whole: &Operand, ty: Ty, index: usize) -> Operand {
        let part = self.types.part(ty, index);
        match whole {
            Operand::Memory(place) => Operand::Memory(Place {
                at: past(place.at, part.offset),
                length: place.length.filter(|_| self.has_length(part.ty)),
            }),
            Operand::Registers(all) => {
                Operand::Registers(all[part.first_number..][..self.types.facts(part.ty).numbers as usize].into())
            }
        }
    }

    pub(super) fn part_of_value(&mut self, whole: &Operand, ty: Ty, index: usize) -> Operand {
        match self.part_of_place(whole, ty, index) {
            Operand::Memory(place) => self.settled(place.at, self.types.part(ty, index).ty),
            registers => registers,
        }
    }

    pub(super) fn element(&mut self, whole: Place, ty: Ty, index: Register, index_type: Scalar) -> Address {
        let (_, count, stride) = self.types.elements(ty).expect("the checker lets only these be indexed");
        let length = whole.length.unwrap_or_else(|| self.code.literal(count.fixed().unwrap_or(0).into()));
        self.index(whole.at, index, index_type, stride, length)
    }

    fn index(&mut self, base: Address, index: Register, ty: Scalar, stride: u32, length: Register) -> Address {
        let to = self.code.temporary();
        self.code.emit(Instruction::Index(Index { to, base, index, ty, stride, length }));
        Address { pointer: to, offset: 0, within: base.within }
    }

    /// `bufferView`, or with a size `bufferArrayView`. A view that does not fit its buffer is a stray pointer.
    pub(super) fn view(&mut self, buffer: Place, store: Ty, offset: Register, size: Option<Register>) -> Place {
        let bytes = buffer.length.expect("a buffer has a length");
        let least = self.code.literal(self.types.least_size(store));
        let offset = self.integer_by(Op::And, offset, (!(self.types.facts(store).align - 1)).into());
        let needed = size.unwrap_or(least);
        let (fits_buffer, fits_type) =
            (self.integer(Op::LessEqual, needed, bytes), self.integer(Op::LessEqual, least, needed));
        let slack = self.integer(Op::Subtract, bytes, needed);
        let starts = self.integer_by(Op::Add, slack, 1);
        let starts =
            [fits_buffer, fits_type].into_iter().fold(starts, |starts, fits| self.integer(Op::Multiply, starts, fits));
        let at = self.index(buffer.at, offset, Scalar::U32, 1, starts);
        let length = self.types.runtime_tail(store).map(|(start, stride)| {
            let room = size.unwrap_or_else(|| self.integer(Op::Subtract, bytes, offset));
            let tail = self.integer_by(Op::Subtract, room, start.into());
            self.integer_by(Op::Divide, tail, stride.into())
        });
        Place { at, length }
    }
}
