//! `GLSL.std.450`.

use super::convert::saturate;
use super::{Form, Lowering, Step};
use crate::expand::{Operation, Packing};
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure};
use crate::spirv::math::Class::{self, Float, Signed, Unsigned};
use crate::spirv::math::Math;
use kerf_model::Scalar;
use rspirv::spirv::GlslStd450Op as Glsl;

impl Lowering<'_> {
    /// `None` for what only a fragment shader has.
    pub(super) fn glsl(&self, op: Glsl, step: Step) -> Option<Result<Form>> {
        let unary = |class, op| self.each(step, class, |m, [a]| m.unary(op, a));
        let binary = |class, op| self.each(step, class, |m, [a, b]| m.binary(op, a, b));
        let formula = |operation| self.each(step, Float, |m, [a]| m.formula(operation, &[a]));
        let of_three = |operation| self.each(step, Float, |m, operands: [_; 3]| m.formula(operation, &operands));
        let clamp = |class| self.each(step, class, |m, [x, low, high]| clamped(m, x, low, high));
        let normalized = |bits, signed| Packing::Normalized { bits, signed };
        if let Some(op) = elementary(op) {
            return Some(unary(Float, op));
        }
        Some(match op {
            Glsl::Round => self.each(step, Float, |m, [a]| round_either_way(m, a)),
            Glsl::SAbs => unary(Signed, Op::Abs),
            Glsl::SSign => unary(Signed, Op::Sign),
            Glsl::FindILsb => unary(Unsigned, Op::FirstTrailingBit),
            Glsl::FindSMsb => unary(Signed, Op::FirstLeadingBit),
            Glsl::FindUMsb => unary(Unsigned, Op::FirstLeadingBit),
            Glsl::Fract => formula(Operation::Fract),
            Glsl::Radians => formula(Operation::Times(1f64.to_radians())),
            Glsl::Degrees => formula(Operation::Times(1f64.to_degrees())),
            Glsl::Atan2 => binary(Float, Op::Atan2),
            Glsl::Pow => binary(Float, Op::Pow),
            Glsl::FMin => binary(Float, Op::Min),
            Glsl::UMin => binary(Unsigned, Op::Min),
            Glsl::SMin => binary(Signed, Op::Min),
            Glsl::FMax => binary(Float, Op::Max),
            Glsl::UMax => binary(Unsigned, Op::Max),
            Glsl::SMax => binary(Signed, Op::Max),
            Glsl::NMin => self.each(step, Float, |m, [a, b]| past_nan(m, Op::Min, a, b)),
            Glsl::NMax => self.each(step, Float, |m, [a, b]| past_nan(m, Op::Max, a, b)),
            Glsl::FClamp => clamp(Float),
            Glsl::UClamp => clamp(Unsigned),
            Glsl::SClamp => clamp(Signed),
            Glsl::NClamp => self.each(step, Float, |m, [x, low, high]| {
                m.unspecified_if(m.less(high, low), past_nan(m, Op::Min, past_nan(m, Op::Max, x, low), high))
            }),
            Glsl::FMix => of_three(Operation::Mix),
            Glsl::Fma => of_three(Operation::Fma),
            Glsl::Step => self.each(step, Float, |m, operands: [_; 2]| m.formula(Operation::Step, &operands)),
            Glsl::SmoothStep => self.each(step, Float, |m, operands @ [low, high, _]| {
                m.unspecified_if(m.binary(Op::GreaterEqual, low, high), m.formula(Operation::Smoothstep, &operands))
            }),
            Glsl::Ldexp => self.scale(step),
            Glsl::Modf | Glsl::ModfStruct => self.split(step, Operation::Modf, op == Glsl::Modf),
            Glsl::Frexp | Glsl::FrexpStruct => self.split(step, Operation::Frexp, op == Glsl::Frexp),
            Glsl::Determinant | Glsl::MatrixInverse => self.square_matrix(step, op == Glsl::MatrixInverse),
            Glsl::PackSnorm4x8 => self.pack(step, normalized(8, true), 4),
            Glsl::PackUnorm4x8 => self.pack(step, normalized(8, false), 4),
            Glsl::PackSnorm2x16 => self.pack(step, normalized(16, true), 2),
            Glsl::PackUnorm2x16 => self.pack(step, normalized(16, false), 2),
            Glsl::PackHalf2x16 => self.pack(step, Packing::Halves, 2),
            Glsl::UnpackSnorm4x8 => self.unpack(step, normalized(8, true), 4),
            Glsl::UnpackUnorm4x8 => self.unpack(step, normalized(8, false), 4),
            Glsl::UnpackSnorm2x16 => self.unpack(step, normalized(16, true), 2),
            Glsl::UnpackUnorm2x16 => self.unpack(step, normalized(16, false), 2),
            Glsl::UnpackHalf2x16 => self.unpack(step, Packing::Halves, 2),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.bitcast_numbers(step),
            Glsl::Length => self.geometry(step, Operation::Length, 1),
            Glsl::Distance => self.geometry(step, Operation::Distance, 2),
            Glsl::Cross => self.geometry(step, Operation::Cross, 2),
            Glsl::Normalize => self.geometry(step, Operation::Normalize, 1),
            Glsl::FaceForward => self.geometry(step, Operation::FaceForward, 3),
            Glsl::Reflect => self.geometry(step, Operation::Reflect, 2),
            Glsl::Refract => self.geometry(step, Operation::Refract, 2),
            _ => return None,
        })
    }

    pub(super) fn scale(&self, step: Step) -> Result<Form> {
        self.each_with_integer(step, [Float, Signed], |m, a, n, power| {
            m.binary(Op::Scale, a, saturate(n, power, Scalar::I32))
        })
    }

    /// The second part goes through a pointer, or else both are members of the result.
    pub(super) fn split(&self, step: Step, operation: Operation, has_pointer: bool) -> Result<Form> {
        let (ty, count) = self.shape(if has_pointer { step.ty } else { self.pair(step.ty)?[0] }, Float)?;
        let (class, mut second) = if operation == Operation::Frexp { (Signed, Scalar::I32) } else { (Float, ty) };
        if !has_pointer {
            let shape = self.shape(self.pair(step.ty)?[1], class)?;
            ensure!(shape.1 == count && (class == Signed || shape.0 == ty), "has a second member of the wrong type");
            second = shape.0;
        }
        let mut parts = self.math(ty).expand(operation, second, &[&self.shaped(step, 0, Float, (ty, count))?]);
        if has_pointer {
            self.store_beside(step, 1, (second, count), &parts.split_off(count))?;
        }
        Ok(parts.into())
    }

    fn square_matrix(&self, step: Step, inverts: bool) -> Result<Form> {
        let (grid, numbers) = self.grid_operand(step, 0)?;
        let (size, m) = (grid.rows, self.math(grid.scalar));
        ensure!(size > 1 && grid.columns == size, "needs a square matrix");
        let determinant = |numbers: &[Number]| m.expand(Operation::Determinant, m.ty, &[numbers])[0];
        if !inverts {
            ensure!(self.scalar_result(step, Float)? == m.ty, "needs a result of `{}`", m.ty);
            return Ok(determinant(&numbers).into());
        }
        ensure!(self.grid(step.ty)? == grid, "needs a result of its operand's type");
        let whole = determinant(&numbers);
        let entry = |at: usize| {
            let (column, row) = (at / size, at % size);
            let others = (0..numbers.len()).filter(|other| other / size != row && other % size != column);
            let minor = determinant(&others.map(|other| numbers[other]).collect::<Vec<_>>());
            m.binary(Op::Divide, if (row + column) % 2 == 0 { minor } else { m.unary(Op::Negate, minor) }, whole)
        };
        Ok((0..numbers.len()).map(entry).collect())
    }

    fn converting(&self, step: Step, operation: Operation, [from, to]: [(Class, (Scalar, usize)); 2]) -> Result<Form> {
        let (scalar, count) = to.1;
        ensure!(self.shape(step.ty, to.0)? == to.1, "needs a result of {count} `{scalar}`");
        Ok(self.math(from.1.0).expand(operation, scalar, &[&self.shaped(step, 0, from.0, from.1)?]).into())
    }

    fn pack(&self, step: Step, packing: Packing, count: usize) -> Result<Form> {
        self.converting(step, Operation::Pack(packing), [(Float, (Scalar::F32, count)), (Unsigned, (Scalar::U32, 1))])
    }

    fn unpack(&self, step: Step, packing: Packing, count: usize) -> Result<Form> {
        self.converting(step, Operation::Unpack(packing), [(Unsigned, (Scalar::U32, 1)), (Float, (Scalar::F32, count))])
    }

    fn geometry(&self, step: Step, operation: Operation, vectors: usize) -> Result<Form> {
        let (shape, result) = (self.shape(self.item(step.operand(0)?)?.ty, Float)?, self.shape(step.ty, Float)?);
        let count = if matches!(operation, Operation::Length | Operation::Distance) { 1 } else { shape.1 };
        ensure!(result == (shape.0, count), "needs a result of {count} `{}`", shape.0);
        ensure!(operation != Operation::Cross || count == 3, "needs vectors of three components");
        let mut operands = (0..vectors).map(|at| self.shaped(step, at, Float, shape)).collect::<Result<Vec<_>>>()?;
        if operation == Operation::Refract {
            let (ty, ratio) = self.scalar(step, 2, Float)?;
            operands.push([self.math(ty).convert(ratio, shape.0)].into());
        }
        let operands: Vec<&[Number]> = operands.iter().map(|numbers| &**numbers).collect();
        Ok(self.math(shape.0).expand(operation, shape.0, &operands).into())
    }
}

fn elementary(op: Glsl) -> Option<Op> {
    Some(match op {
        Glsl::RoundEven => Op::Round,
        Glsl::Trunc => Op::Trunc,
        Glsl::FAbs => Op::Abs,
        Glsl::FSign => Op::Sign,
        Glsl::Floor => Op::Floor,
        Glsl::Ceil => Op::Ceil,
        Glsl::Sin => Op::Sin,
        Glsl::Cos => Op::Cos,
        Glsl::Tan => Op::Tan,
        Glsl::Asin => Op::Asin,
        Glsl::Acos => Op::Acos,
        Glsl::Atan => Op::Atan,
        Glsl::Sinh => Op::Sinh,
        Glsl::Cosh => Op::Cosh,
        Glsl::Tanh => Op::Tanh,
        Glsl::Asinh => Op::Asinh,
        Glsl::Acosh => Op::Acosh,
        Glsl::Atanh => Op::Atanh,
        Glsl::Exp => Op::Exp,
        Glsl::Log => Op::Log,
        Glsl::Exp2 => Op::Exp2,
        Glsl::Log2 => Op::Log2,
        Glsl::Sqrt => Op::Sqrt,
        Glsl::InverseSqrt => Op::InverseSqrt,
        _ => return None,
    })
}

/// Both sets leave the result open if the bounds are crossed.
pub fn clamped(m: Math, x: Number, low: Number, high: Number) -> Number {
    m.unspecified_if(m.less(high, low), m.ternary(Op::Clamp, x, low, high))
}

fn past_nan(m: Math, op: Op, a: Number, b: Number) -> Number {
    m.select(m.is_nan(a), b, m.select(m.is_nan(b), a, m.binary(op, a, b)))
}

/// Whether `a` lies halfway between two whole numbers.
pub fn is_tie(m: Math, a: Number) -> Number {
    m.by(Op::Equal, m.abs(m.binary(Op::ExactRemainder, a, m.number(1))), 0.5)
}

fn round_either_way(m: Math, a: Number) -> Number {
    let (even, floor, ceil) = (m.unary(Op::Round, a), m.unary(Op::Floor, a), m.unary(Op::Ceil, a));
    m.select(is_tie(m, a), m.between(m.between(even, floor), ceil), even)
}
