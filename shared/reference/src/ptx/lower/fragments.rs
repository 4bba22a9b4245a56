//! Which elements of a matrix each lane of a warp holds, and the instructions that move them as they are.

use super::memory::further;
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Address, Instruction, Op, Register, SubgroupOp};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Space, Type};
use kerf_model::Scalar::{U16, U32, U64};

/// Places are a row and a column.
#[derive(Clone)]
pub struct Fragment {
    /// That of a lane's first element.
    pub origin: [Register; 2],
    /// For each of its elements, the distance from there.
    pub steps: Vec<[usize; 2]>,
}

impl Fragment {
    pub fn transposed(self) -> Self {
        let swap = |[row, column]: [usize; 2]| [column, row];
        Self { origin: [self.origin[1], self.origin[0]], steps: self.steps.into_iter().map(swap).collect() }
    }
}

impl<'m, 'a> Lowering<'m, 'a> {
    /// `(lane >> shift & mask) * factor`
    pub(super) fn lane_bits(&mut self, shift: u64, mask: u64, factor: u64) -> Register {
        let lane = self.lane();
        let shifted = self.by(Op::ShiftRight, U32, lane, shift);
        let masked = self.by(Op::And, U32, shifted, mask);
        self.by(Op::Multiply, U32, masked, factor)
    }

    /// A lane has two neighbours in each tile of 8 by 8, and the tiles go down before they go across. Once all
    /// are had, they repeat. So `mma` has it; `wmma` may have any layout.
    pub(super) fn tiled(&mut self, [rows, columns]: [usize; 2], count: usize) -> Fragment {
        let step = |index: usize| {
            let tile = index / 2 % (rows * columns / 64);
            [tile % (rows / 8) * 8, tile / (rows / 8) * 8 + index % 2]
        };
        Fragment { origin: [self.lane_bits(2, 7, 1), self.lane_bits(0, 3, 2)], steps: (0..count).map(step).collect() }
    }

    /// In `mma.m8n8k4`, a lane has a piece of a row of a matrix of 8 rows, or a piece of a column.
    pub(super) fn striped(&mut self, is_along_row: bool, count: usize) -> Fragment {
        let (half, place, zero) = (self.lane_bits(4, 1, 4), self.lane_bits(0, 3, 1), self.literal(0));
        match is_along_row {
            true => Fragment {
                origin: [self.binary(Op::Add, U32, half, place), zero],
                steps: (0..count).map(|it| [0, it]).collect(),
            },
            false => Fragment { origin: [half, place], steps: (0..count).map(|it| [it, 0]).collect() },
        }
    }

    /// Its sums in `f32` lie in squares of two by two.
    pub(super) fn squared(&mut self) -> Fragment {
        let (half, odd) = (self.lane_bits(4, 1, 4), self.lane_bits(0, 1, 1));
        let origin = [self.binary(Op::Add, U32, half, odd), self.lane_bits(0, 2, 1)];
        Fragment { origin, steps: (0..8).map(|index| [index & 2, index & 5]).collect() }
    }

    /// Takes the suffixes that say so, and returns the mask of the whole warp.
    pub(super) fn whole_warp(&mut self, form: &mut Form) -> Result<Register> {
        let (_, _, everyone) = (form.one_of(&["sync"])?, form.take("aligned"), self.literal(U32.mask()));
        let present = self.present(everyone);
        let condition = self.binary(Op::NotEqual, U32, present, everyone);
        self.builder.emit(Instruction::Forbid { condition, what: "a matrix instruction in less than a whole warp" });
        Ok(everyone)
    }

    pub(super) fn moved(&mut self, at: Address, bytes: Register) -> Address {
        let bytes = self.resize(U32, U64, bytes);
        Address { pointer: self.binary(Op::Add, U64, at.pointer, bytes), ..at }
    }

    /// `ldmatrix`, `stmatrix` and `movmatrix`.
    pub(super) fn move_matrices(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (everyone, _, _) = (self.whole_warp(form)?, form.one_of(&["m8n8"])?, form.one_of(&["b16"])?);
        let tile = self.tiled([8, 8], 2);
        let Fragment { origin: [row, column], steps } = if form.take("trans") { tile.transposed() } else { tile };
        let (count, operand, stored) = match (form.statement.opcode, form.sources()?) {
            ("movmatrix", [source]) => return self.transpose(source, everyone),
            ("ldmatrix", [operand]) => (form.one_of(&["x1", "x2", "x4"])?, operand, None),
            ("stmatrix", [operand, source]) => (form.one_of(&["x1", "x2", "x4"])?, operand, Some(source)),
            _ => return Err(form.wrong_count()),
        };
        let (count, space) = (count[1..].parse().unwrap_or(1), form.space());
        form.require(matches!(space, None | Some(Space::Shared)))?;
        let stored = stored.map(|source| self.read_vector(source, Type::WORD, count)).transpose()?;
        // Each lane names one row. Those beyond the last matrix may name anything.
        let own = self.address(operand, space, 1)?;
        let (pointer, inset) =
            (self.by(Op::Add, U64, own.pointer, own.offset.into()), self.by(Op::Multiply, U32, column, 2));
        let mut loaded = Vec::new();
        for matrix in 0..count {
            let mut halves = stored.as_ref().map(|words| self.unpack(U32, U16, words[matrix])).unwrap_or_default();
            for (index, [down, across]) in steps.iter().enumerate() {
                let namer = self.by(Op::Add, U32, row, (8 * matrix + down) as u64);
                let pointer = self.exchange(SubgroupOp::Shuffle, U64, [pointer, namer], everyone);
                let condition = self.by(Op::And, U64, pointer, 15);
                self.builder.emit(Instruction::Forbid { condition, what: "a misaligned row of a matrix" });
                let at = further(self.moved(Address { pointer, offset: 0, ..own }, inset), 2 * across);
                match stored {
                    Some(_) => self.store_to(U16, at, halves[index]),
                    None => halves.push(self.load_from(U16, at)),
                }
            }
            loaded.extend(stored.is_none().then(|| self.pack(U16, &halves)));
        }
        Ok(loaded)
    }

    fn transpose(&mut self, source: &Operand<'a>, everyone: Register) -> Result<Values> {
        let (word, shift) = (self.read(source, Type::WORD)?, self.lane_bits(2, 1, 16));
        let (rows, pair) = (self.lane_bits(0, 3, 8), self.lane_bits(3, 3, 1));
        let first = self.binary(Op::Add, U32, rows, pair);
        let halves = [0, 4].map(|down| {
            let holder = self.by(Op::Add, U32, first, down);
            let theirs = self.exchange(SubgroupOp::Shuffle, U32, [word, holder], everyone);
            let shifted = self.binary(Op::ShiftRight, U32, theirs, shift);
            self.resize(U32, U16, shifted)
        });
        Ok(vec![self.pack(U16, &halves)])
    }
}
