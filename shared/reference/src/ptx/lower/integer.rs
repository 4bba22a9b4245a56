//! Arithmetic on integers.

use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Instruction, Op, Register};
use crate::ptx::types::{Type, signed, unsigned, unsigned_of_size};
use kerf_model::Scalar::{self, Bool, I32, I64, U32};

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn sum(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (ty, op) = (form.ty()?, if form.statement.opcode.starts_with("add") { Op::Add } else { Op::Subtract });
        form.require(!ty.is_float && ty != Type::PREDICATE)?;
        if ty.is_pair {
            return self.each_half(form, ty, |this, halves| {
                Some(this.binary(op, ty.scalar, *halves.first()?, *halves.get(1)?))
            });
        }
        let [a, b] = self.read_all(form, [ty.scalar; 2])?;
        Ok(vec![(self.add(form, op, ty.scalar, a, b), ty.scalar)])
    }

    /// Heeds saturation, and the carry in and out.
    fn add(&mut self, form: &mut Form, op: Op, ty: Scalar, a: Register, b: Register) -> Register {
        if ty == I32 && form.take("sat") {
            let [a, b] = [a, b].map(|value| self.resize(I32, I64, value));
            let precise = self.binary(op, I64, a, b);
            return self.saturate(I64, I32, precise);
        }
        let (mut result, word) = (self.binary(op, ty, a, b), unsigned(ty));
        let wrapped = |this: &mut Self, before, after| {
            this.binary(if op == Op::Add { Op::Less } else { Op::Greater }, word, after, before)
        };
        let mut carry = form.take("cc").then(|| wrapped(self, a, result));
        if form.statement.opcode.ends_with('c') {
            let (before, one) = (result, self.resize(Bool, word, self.carry));
            result = self.binary(op, ty, before, one);
            carry = carry.map(|first| {
                let second = wrapped(self, before, result);
                self.binary(Op::Or, Bool, first, second)
            });
        }
        carry.into_iter().for_each(|from| self.builder.emit(Instruction::Move { to: self.carry, from }));
        result
    }

    pub(super) fn product(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (ty, part, opcode) = (form.integer()?, form.one_of(&["lo", "hi", "wide"])?, form.statement.opcode);
        form.require(if opcode.ends_with("24") {
            ty.size() == 4 && part != "wide"
        } else {
            part != "wide" || ty.size() < 8
        })?;
        let wide = unsigned_of_size(2 * ty.size());
        let wide = if ty.is_signed_integer() { signed(wide) } else { wide };
        let result = if part == "wide" { wide } else { ty };
        let ([a, b], addend) = match opcode.starts_with("mad") {
            true => self.read_all(form, [ty, ty, result]).map(|[a, b, c]| ([a, b], Some(c)))?,
            false => (self.read_all(form, [ty; 2])?, None),
        };
        let product = match part {
            _ if opcode.ends_with("24") => {
                let [zero, width] = [0, 24].map(|bits| self.literal(bits));
                let narrow = [a, b].map(|value| self.ternary(Op::ExtractBits, ty, [value, zero, width]));
                let [a, b] = narrow.map(|value| self.resize(ty, wide, value));
                let whole = self.binary(Op::Multiply, wide, a, b);
                let shifted = self.by(Op::ShiftRight, wide, whole, if part == "hi" { 16 } else { 0 });
                self.resize(wide, ty, shifted)
            }
            "hi" => self.binary(Op::MultiplyHigh, ty, a, b),
            _ => {
                let [a, b] = [a, b].map(|value| self.resize(ty, result, value));
                self.binary(Op::Multiply, result, a, b)
            }
        };
        Ok(vec![(addend.map_or(product, |addend| self.add(form, Op::Add, result, product, addend)), result)])
    }

    pub(super) fn simple_integer(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (whole, opcode) = (form.ty()?, form.statement.opcode);
        let (ty, is_rectified) = (whole.scalar, opcode.starts_with('m') && form.take("relu"));
        form.require(!whole.is_float && ty != Bool)?;
        self.each_half(form, whole, |this, operands| {
            let result = match (opcode, operands) {
                ("abs", &[a]) => this.unary(Op::Abs, ty, a),
                ("neg", &[a]) => this.unary(Op::Negate, ty, a),
                ("min", &[a, b]) => this.binary(Op::Min, ty, a, b),
                ("max", &[a, b]) => this.binary(Op::Max, ty, a, b),
                ("div", &[a, b]) => this.divide(Op::Divide, ty, a, b),
                ("rem", &[a, b]) => this.divide(Op::Remainder, ty, a, b),
                ("sad", &[a, b, c]) => {
                    let [most, least] = [Op::Max, Op::Min].map(|op| this.binary(op, ty, a, b));
                    let distance = this.binary(Op::Subtract, ty, most, least);
                    this.binary(Op::Add, ty, distance, c)
                }
                _ => return None,
            };
            Some(if is_rectified { this.by(Op::Max, ty, result, 0) } else { result })
        })
    }

    /// By zero it gives any value. The emulator takes all ones, so that a guard that was lost shows.
    fn divide(&mut self, op: Op, ty: Scalar, a: Register, b: Register) -> Register {
        let (result, is_zero, ones) =
            (self.binary(op, ty, a, b), self.by(Op::Equal, ty, b, 0), self.literal(ty.mask()));
        if self.is_judging() {
            self.unspecified_if(ty, result, is_zero)
        } else {
            self.select(ty, is_zero, ones, result)
        }
    }

    pub(super) fn dot_product(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (left, right, [a, b, mut sum]) = (form.word()?, form.word()?, self.read_all(form, [U32; 3])?);
        let (count, first) = match form.statement.opcode {
            "dp4a" => (4, 0),
            _ => (2, if form.one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
        };
        for index in 0..count {
            let [a, b] = [(left, a, index * 32 / count, 32 / count), (right, b, 8 * (first + index), 8)].map(
                |(ty, value, at, width)| {
                    let [at, width] = [at, width].map(|bits| self.literal(bits));
                    self.ternary(Op::ExtractBits, ty, [value, at, width])
                },
            );
            let product = self.binary(Op::Multiply, I32, a, b);
            sum = self.binary(Op::Add, I32, sum, product);
        }
        Ok(vec![(sum, if (left, right) == (U32, U32) { U32 } else { I32 })])
    }
}
