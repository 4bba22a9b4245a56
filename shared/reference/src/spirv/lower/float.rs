//! The core instructions on floats, their vectors and their matrices.

use super::{Form, Lowering, Step};
use crate::arithmetic::Format;
use crate::expand::Operation;
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid};
use crate::spirv::math::Class::Float;
use crate::spirv::math::Math;
use crate::spirv::types::{Kind, Ty};
use kerf_model::Scalar;
use rspirv::spirv::Op as Spv;
use std::rc::Rc;

/// The shape of a matrix, a vector as one column, or a scalar.
#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub scalar: Scalar,
    pub rows: usize,
    pub columns: usize,
}

impl Grid {
    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    /// 0 for a scalar, 1 for a vector and 2 for a matrix.
    fn rank(self) -> u8 {
        u8::from(self.rows > 1) + u8::from(self.columns > 1)
    }
}

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn float(&self, step: Step) -> Option<Result<Form>> {
        let binary = |op| self.each(step, Float, |m, [a, b]| m.binary(op, a, b));
        let ordered = |op| self.test(step, Float, |m, [a, b]| m.binary(op, a, b));
        let unless = |op| self.test(step, Float, |m, [a, b]| m.untrue(m.binary(op, a, b)));
        let differ = |m: Math, a, b| m.either(m.less(a, b), m.less(b, a));
        let unordered = |m: Math, a, b| m.either(m.is_nan(a), m.is_nan(b));
        Some(match step.op {
            Spv::FNegate => self.each(step, Float, |m, [a]| m.unary(Op::Negate, a)),
            Spv::FAdd => binary(Op::Add),
            Spv::FSub => binary(Op::Subtract),
            Spv::FMul => binary(Op::Multiply),
            Spv::FDiv => binary(Op::Divide),
            Spv::FRem => binary(if self.outline.is_kernel { Op::ExactRemainder } else { Op::Remainder }),
            Spv::FMod => self.each(step, Float, |m, [a, b]| self.modulo(m, a, b)),
            Spv::FmaKHR => self.each(step, Float, |m, [a, b, c]| m.ternary(Op::FusedMultiplyAdd, a, b, c)),
            Spv::FOrdEqual => ordered(Op::Equal),
            Spv::FOrdLessThan => ordered(Op::Less),
            Spv::FOrdLessThanEqual => ordered(Op::LessEqual),
            Spv::FOrdGreaterThan => ordered(Op::Greater),
            Spv::FOrdGreaterThanEqual => ordered(Op::GreaterEqual),
            Spv::FUnordNotEqual => unless(Op::Equal),
            Spv::FUnordLessThan => unless(Op::GreaterEqual),
            Spv::FUnordLessThanEqual => unless(Op::Greater),
            Spv::FUnordGreaterThan => unless(Op::LessEqual),
            Spv::FUnordGreaterThanEqual => unless(Op::Less),
            Spv::FOrdNotEqual | Spv::LessOrGreater => self.test(step, Float, |m, [a, b]| differ(m, a, b)),
            Spv::FUnordEqual => self.test(step, Float, |m, [a, b]| m.untrue(differ(m, a, b))),
            Spv::Unordered => self.test(step, Float, |m, [a, b]| unordered(m, a, b)),
            Spv::Ordered => self.test(step, Float, |m, [a, b]| m.untrue(unordered(m, a, b))),
            Spv::IsNan => self.test(step, Float, |m, [a]| m.is_nan(a)),
            Spv::IsInf => self.test(step, Float, |m, [a]| m.unary(Op::IsInfinite, a)),
            Spv::IsFinite => self.test(step, Float, |m, [a]| m.is_finite(a)),
            Spv::IsNormal => self.test(step, Float, |m, [a]| {
                m.both(m.is_finite(a), m.by(Op::GreaterEqual, m.abs(a), Format::of(m.ty).least_normal()))
            }),
            Spv::SignBitSet => self.test(step, Float, |m, [a]| m.has_sign_bit(a)),
            Spv::Dot => self.dot(step),
            Spv::Transpose => self.transpose(step),
            Spv::VectorTimesScalar => self.product(step, [1, 0]),
            Spv::MatrixTimesScalar => self.product(step, [2, 0]),
            Spv::VectorTimesMatrix => self.product(step, [1, 2]),
            Spv::MatrixTimesVector => self.product(step, [2, 1]),
            Spv::MatrixTimesMatrix => self.product(step, [2, 2]),
            Spv::OuterProduct => self.product(step, [1, 1]),
            _ => return None,
        })
    }

    /// Has the sign of the divisor.
    fn modulo(&self, m: Math, a: Number, b: Number) -> Number {
        if !self.outline.is_kernel {
            return m.subtract(a, m.multiply(b, m.unary(Op::Floor, m.binary(Op::Divide, a, b))));
        }
        let rest = m.binary(Op::ExactRemainder, a, b);
        let is_opposed = m.by(Op::Less, m.multiply(m.unary(Op::Sign, rest), b), 0);
        m.select(is_opposed, m.add(rest, b), rest)
    }

    pub(super) fn grid(&self, ty: Ty) -> Result<Grid> {
        let (column, columns) = match self.types[ty].kind {
            Kind::Matrix(matrix) => (matrix.element, matrix.count.unwrap_or(1) as usize),
            _ => (ty, 1),
        };
        self.shape(column, Float).map(|(scalar, rows)| Grid { scalar, rows, columns })
    }

    pub(super) fn grid_operand(&self, step: Step, at: usize) -> Result<(Grid, Rc<[Number]>)> {
        let id = step.operand(at)?;
        let grid = self.grid(self.item(id)?.ty)?;
        Ok((grid, self.relaxed_operand(step, grid.scalar, self.numbers(id)?)))
    }

    fn transpose(&self, step: Step) -> Result<Form> {
        let (grid, numbers) = self.grid_operand(step, 0)?;
        ensure!(grid.rank() == 2 && self.grid(step.ty)? == grid.transposed(), "needs matrices of opposite shapes");
        Ok(self.math(grid.scalar).expand_matrix(Operation::Transpose, grid.scalar, grid.rows, &[&numbers]).into())
    }

    fn product(&self, step: Step, ranks: [u8; 2]) -> Result<Form> {
        let ((left, a), (right, b)) = (self.grid_operand(step, 0)?, self.grid_operand(step, 1)?);
        let (result, m) = (self.grid(step.ty)?, self.math(left.scalar));
        ensure!([left.rank(), right.rank()] == ranks && left.scalar == right.scalar, "has operands of the wrong types");
        let (left, right, result) = match ranks {
            [_, 0] if result == left => return Ok(a.iter().map(|&a| m.multiply(a, b[0])).collect()),
            [_, 0] => invalid!("needs a result of its first operand's type"),
            [1, 1] => (left, right.transposed(), result),
            [1, _] => (left.transposed(), right, result.transposed()),
            _ => (left, right, result),
        };
        let fits = left.columns == right.rows && result == Grid { columns: right.columns, ..left };
        ensure!(fits, "has operands and a result whose sizes do not match");
        Ok(m.expand_matrix(Operation::MatrixProduct, m.ty, left.rows, &[&a, &b]).into())
    }

    fn dot(&self, step: Step) -> Result<Form> {
        let (m, a) = (self.math(self.scalar_result(step, Float)?), self.lanes(step, 0, Float)?);
        let count = a.numbers.len();
        ensure!(a.scalar == m.ty && count > 1, "needs vectors of its result's type");
        let b = self.shaped(step, 1, Float, (m.ty, count))?;
        let sum = m.expand(Operation::Dot, m.ty, &[&a.numbers, &b])[0];
        if !self.outline.is_kernel {
            return Ok(sum.into());
        }
        Ok(m.give_or_take(sum, product_error(m, &[&*a.numbers, &*b].concat(), 2 * count as u32 - 1)).into())
    }
}

/// OpenCL's error for a sum of products: some roundings of the square of the largest operand.
pub fn product_error(m: Math, operands: &[Number], roundings: u32) -> Number {
    let magnitudes: Vec<_> = operands.iter().map(|&number| m.abs(number)).collect();
    let largest = m.expand(Operation::Reduce(Op::Max), m.ty, &[&magnitudes])[0];
    m.multiply(m.by(Op::Multiply, largest, f64::from(roundings) * m.epsilon()), largest)
}
