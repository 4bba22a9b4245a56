//! Products of matrices: `mma` and `wmma`.
//!
//! The lanes lay their fragments out in memory of the warp's own, and each then computes its part of the result.

use super::float::Manner;
use super::fragments::Fragment;
use super::memory::further;
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Address, Exact, Loose, Op, Preset, Register};
use crate::ptx::WARP_SIZE;
use crate::ptx::syntax::Operand;
use crate::ptx::types::Type;
use kerf_model::Scalar::{self, F16, F32, U32};

/// Every matrix is laid out as a square of this side, with 4 bytes for an element.
const SIDE: usize = 32;
const ROW_BYTES: usize = 4 * SIDE;
const MATRIX_BYTES: usize = SIDE * ROW_BYTES;

/// `D = A * B + C`, where `B` is given transposed.
struct Product {
    depth: usize,
    /// Each of `A`, `B`, `C` and `D`.
    parts: [(Fragment, Scalar); 4],
    /// Where a warp does four products at once, the rows before those of a lane's own.
    first_row: Register,
}

/// The rows, columns and depth in a suffix such as `m16n8k16`.
fn shape(suffix: &str) -> Option<[usize; 3]> {
    let (rows, rest) = suffix.strip_prefix('m')?.split_once('n')?;
    let (columns, depth) = rest.split_once('k')?;
    Some([rows.parse().ok()?, columns.parse().ok()?, depth.parse().ok()?])
}

/// How many elements a register has.
fn packing(ty: Scalar) -> usize {
    4 / ty.size()
}

fn sum_type(form: &mut Form) -> Result<Scalar> {
    form.meaning(&[("f16", F16), ("f32", F32)]).ok_or_else(|| form.refusal())
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn multiply_matrices(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (everyone, shape) = (self.whole_warp(form)?, form.find(shape));
        let by_rows = [form.one_of(&["row", "col"])? == "row", form.one_of(&["row", "col"])? == "col"];
        let (d, a, b, c) = (sum_type(form)?, form.ty()?, form.ty()?, sum_type(form)?);
        form.require(a == b && a.is_float && a.size() == 2)?;
        let (depth, fragments, first_row) = match (shape, by_rows) {
            (Some([16, 8, depth @ (8 | 16)]), [true, true]) => {
                let shapes = [[16, depth], [8, depth], [16, 8], [16, 8]];
                (depth, shapes.map(|it| self.tiled(it, it[0] * it[1] / WARP_SIZE as usize)), self.literal(0))
            }
            (Some([8, 8, 4]), _) => {
                let [a, b] = by_rows.map(|is_along_row| self.striped(is_along_row, 4));
                let [c, d] = [c, d].map(|ty| if ty == F16 { self.striped(true, 8) } else { self.squared() });
                (4, [a, b, c, d], self.lane_bits(2, 3, 8))
            }
            _ => return Err(form.refusal()),
        };
        let [left, right, addend, result] = fragments;
        let parts = [(left, a.scalar), (right, a.scalar), (addend, c), (result, d)];
        self.matrix_product(&Product { depth, parts, first_row }, form.exactly()?, everyone)
    }

    pub(super) fn warp_matrix(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (everyone, action) = (self.whole_warp(form)?, form.one_of(&["load", "store", "mma"])?);
        let Some([rows, columns, depth]) =
            form.find(shape).filter(|it| matches!(it, [16, 16, 16] | [8, 32, 16] | [32, 8, 16]))
        else {
            return Err(form.refusal());
        };
        let [a, b, c] = [([rows, depth], 16), ([columns, depth], 16), ([rows, columns], 8)]
            .map(|(it, count)| self.tiled(it, count));
        let is_by_rows = form.one_of(&["row", "col"])? == "row";
        if action == "mma" {
            // The layouts are those of memory, which the loads have heeded.
            let (_, result, addend) = (form.one_of(&["row", "col"])?, sum_type(form)?, sum_type(form)?);
            let parts = [(a, F16), (b, F16), (c.clone(), addend), (c, result)];
            let product = Product { depth, parts, first_row: self.literal(0) };
            return self.matrix_product(&product, form.exactly()?, everyone);
        }
        let (matrix, ty, space) =
            (form.one_of(if action == "load" { &["a", "b", "c"] } else { &["d"] })?, sum_type(form)?, form.space());
        let (fragment, [height, width]) = match matrix {
            "a" if ty == F16 => (a, [rows, depth]),
            "b" if ty == F16 => (b.transposed(), [depth, columns]),
            "c" | "d" => (c, [rows, columns]),
            _ => return Err(form.refusal()),
        };
        let (fragment, length) = if is_by_rows { (fragment, width) } else { (fragment.transposed(), height) };
        let (operand, stored, stride) = match (action, form.sources()?) {
            ("load", [operand, stride @ ..]) => (operand, None, stride),
            ("store", [operand, stored, stride @ ..]) => (operand, Some(self.elements(stored, ty, &fragment)?), stride),
            _ => return Err(form.wrong_count()),
        };
        let stride = match stride {
            [] => self.literal(length as u64),
            [stride] => self.read(stride, Type::WORD)?,
            _ => return Err(form.wrong_count()),
        };
        // Which lane touches which element is not fixed, so within a warp none of it counts as a race.
        let (start, mut loaded) = (self.address(operand, space, ty.size())?, Vec::new());
        self.sync_warp(everyone);
        for (index, &[down, across]) in fragment.steps.iter().enumerate() {
            let row = self.by(Op::Add, U32, fragment.origin[0], down as u64);
            let at = self.element(start, [row, fragment.origin[1]], stride, ty.size());
            match &stored {
                Some(stored) => self.store_to(ty, further(at, across * ty.size()), stored[index]),
                None => loaded.push(self.load_from(ty, further(at, across * ty.size()))),
            }
        }
        self.sync_warp(everyone);
        Ok(loaded.chunks(packing(ty)).map(|elements| self.pack(ty, elements)).collect())
    }

    fn element(&mut self, start: Address, [row, column]: [Register; 2], stride: Register, size: usize) -> Address {
        let before = self.binary(Op::Multiply, U32, row, stride);
        let index = self.binary(Op::Add, U32, before, column);
        let bytes = self.by(Op::Multiply, U32, index, size as u64);
        self.moved(start, bytes)
    }

    fn elements(&mut self, operand: &Operand<'a>, ty: Scalar, fragment: &Fragment) -> Result<Vec<Register>> {
        let whole = if ty == F32 { F32 } else { U32 };
        let words = self.read_vector(operand, Type::of(whole), fragment.steps.len() / packing(ty))?;
        Ok(words.into_iter().flat_map(|word| self.unpack(whole, ty, word)).collect())
    }

    /// A GPU may add in any order and round either way. The emulator adds in order, in `f32`.
    fn in_sum_type(&mut self, from: Scalar, to: Scalar, value: Register) -> Register {
        let (value, from) = self.native(from, value);
        match self.is_judging() {
            true => self.unary(Op::Loose(Loose::Convert(to)), from, value),
            false => self.ieee(Exact::ToFloat(to), Manner::plain(from), &[value]),
        }
    }

    fn matrix_product(&mut self, product: &Product, sources: &[Operand<'a>; 3], everyone: Register) -> Result<Values> {
        let Product { depth, parts: [.., (_, addend), (fragment, result)], first_row, .. } = product;
        let sum_ty = if self.is_judging() && [*addend, *result] == [F16; 2] { F16 } else { F32 };
        let warps = self.launch.workgroup_size.iter().product::<u32>().div_ceil(WARP_SIZE) as usize;
        let (all, warp) = (
            self.hidden_variable("a warp's matrices", warps * 3 * MATRIX_BYTES),
            self.builder.preset(Preset::SubgroupId),
        );
        let (start, rows, side, zero) =
            (self.builder.start_of(all), self.literal(3 * SIDE as u64), self.literal(SIDE as u64), self.literal(0));
        let before = self.binary(Op::Multiply, U32, warp, rows);
        let first_row = self.binary(Op::Add, U32, before, *first_row);
        let start = self.element(start, [first_row, zero], side, 4);
        let offset = |matrix: usize, [down, across]: [usize; 2]| matrix * MATRIX_BYTES + down * ROW_BYTES + 4 * across;
        for (matrix, ((fragment, ty), source)) in product.parts.iter().zip(sources).enumerate() {
            let at = self.element(start, fragment.origin, side, 4);
            for (index, value) in self.elements(source, *ty, fragment)?.into_iter().enumerate() {
                if !fragment.steps[..index].contains(&fragment.steps[index]) {
                    let value = self.in_sum_type(*ty, sum_ty, value);
                    self.store_to(sum_ty, further(at, offset(matrix, fragment.steps[index])), value);
                }
            }
        }
        self.sync_warp(everyone);
        let [row, column] = fragment.origin;
        let [left, right, own] =
            [[row, zero], [column, zero], [row, column]].map(|place| self.element(start, place, side, 4));
        let mut sums = Vec::new();
        for &[down, across] in &fragment.steps {
            let (sum, kept) =
                (self.load_from(sum_ty, further(own, offset(2, [down, across]))), self.builder.temporaries());
            for index in 0..*depth {
                let a = self.load_from(sum_ty, further(left, offset(0, [down, index])));
                let b = self.load_from(sum_ty, further(right, offset(1, [across, index])));
                let next = if self.is_judging() {
                    let term = self.binary(Op::Loose(Loose::Multiply), sum_ty, a, b);
                    self.binary(Op::Loose(Loose::Add), sum_ty, sum, term)
                } else {
                    self.ieee(Exact::MultiplyAdd, Manner::plain(F32), &[a, b, sum])
                };
                self.builder.assign(&[sum], &[next], kept);
                self.builder.release(kept);
            }
            let sum = if self.is_judging() { self.unary(Op::Loose(Loose::Settle), sum_ty, sum) } else { sum };
            sums.push(self.in_sum_type(sum_ty, *result, sum));
        }
        self.sync_warp(everyone);
        Ok(sums.chunks(packing(*result)).map(|elements| self.pack(*result, elements)).collect())
    }
}
