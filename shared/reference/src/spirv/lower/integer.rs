//! Instructions on integers and Booleans.

use super::convert::saturate;
use super::{Form, Lowering, Step};
use crate::expand::Operation;
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure};
use crate::spirv::math::Class::{self, Bool, Signed, Unsigned};
use crate::spirv::math::{Math, integer, range};
use kerf_model::Scalar;
use rspirv::spirv::{Decoration, Op as Spv};

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn integer(&self, step: Step) -> Option<Result<Form>> {
        let unary = |class, op| self.each(step, class, |m, [a]| m.unary(op, a));
        let binary = |class, op| self.each(step, class, |m, [a, b]| m.binary(op, a, b));
        let compare = |class, op| self.test(step, class, |m, [a, b]| m.binary(op, a, b));
        let wrapping = |op| self.each(step, Unsigned, |m, [a, b]| self.wrapping(step, m, op, a, b));
        let divide = |class| self.each(step, class, |m, [a, b]| self.divide(step.op, m, a, b));
        let shift = |class, op| {
            self.each_with_integer(step, [class, Unsigned], |m, a, n, count| self.shift(step, m, op, a, n, count))
        };
        Some(match step.op {
            Spv::IAdd => wrapping(Op::Add),
            Spv::ISub => wrapping(Op::Subtract),
            Spv::IMul => wrapping(Op::Multiply),
            Spv::SNegate => self.each(step, Unsigned, |m, [a]| self.wrapping(step, m, Op::Subtract, m.whole(0), a)),
            Spv::UDiv | Spv::UMod => divide(Unsigned),
            Spv::SDiv | Spv::SRem | Spv::SMod => divide(Signed),
            Spv::ShiftLeftLogical => shift(Unsigned, Op::ShiftLeft),
            Spv::ShiftRightLogical => shift(Unsigned, Op::ShiftRight),
            Spv::ShiftRightArithmetic => shift(Signed, Op::ShiftRight),
            Spv::BitwiseAnd => binary(Unsigned, Op::And),
            Spv::BitwiseOr => binary(Unsigned, Op::Or),
            Spv::BitwiseXor => binary(Unsigned, Op::Xor),
            Spv::Not => unary(Unsigned, Op::Not),
            Spv::BitReverse => unary(Unsigned, Op::ReverseBits),
            Spv::BitCount => self.each_to(step, [Unsigned; 2], |m, [a], to| m.convert(m.unary(Op::CountOnes, a), to)),
            Spv::BitFieldInsert | Spv::BitFieldSExtract | Spv::BitFieldUExtract => self.bit_field(step),
            Spv::IAddCarry | Spv::ISubBorrow | Spv::UMulExtended | Spv::SMulExtended => self.extended(step),
            Spv::SDot | Spv::SDotAccSat => self.integer_dot(step, [Signed, Signed]),
            Spv::UDot | Spv::UDotAccSat => self.integer_dot(step, [Unsigned, Unsigned]),
            Spv::SUDot | Spv::SUDotAccSat => self.integer_dot(step, [Signed, Unsigned]),
            Spv::IEqual => compare(Unsigned, Op::Equal),
            Spv::INotEqual => compare(Unsigned, Op::NotEqual),
            Spv::ULessThan => compare(Unsigned, Op::Less),
            Spv::ULessThanEqual => compare(Unsigned, Op::LessEqual),
            Spv::UGreaterThan => compare(Unsigned, Op::Greater),
            Spv::UGreaterThanEqual => compare(Unsigned, Op::GreaterEqual),
            Spv::SLessThan => compare(Signed, Op::Less),
            Spv::SLessThanEqual => compare(Signed, Op::LessEqual),
            Spv::SGreaterThan => compare(Signed, Op::Greater),
            Spv::SGreaterThanEqual => compare(Signed, Op::GreaterEqual),
            Spv::LogicalEqual => binary(Bool, Op::Equal),
            Spv::LogicalNotEqual => binary(Bool, Op::NotEqual),
            Spv::LogicalAnd => binary(Bool, Op::And),
            Spv::LogicalOr => binary(Bool, Op::Or),
            Spv::LogicalNot => unary(Bool, Op::Not),
            Spv::Any => self.reduce_conditions(step, Op::Or),
            Spv::All => self.reduce_conditions(step, Op::And),
            _ => return None,
        })
    }

    /// A constant that nothing uses does no harm, so a fault in one only leaves its value open.
    fn forbidding(&self, m: Math, condition: Number, what: &'static str, result: Number) -> Number {
        if self.frame.is_none() {
            return m.unspecified_if(condition, result);
        }
        self.code.forbid(condition, what);
        result
    }

    /// Holds `result` to the decorations that promise that it does not wrap.
    pub(super) fn promised(&self, step: Step, m: Math, result: Number, wraps: impl Fn(Math) -> Number) -> Number {
        let promises = [
            (Decoration::NoSignedWrap, m.signed(), "an overflow in spite of `NoSignedWrap`"),
            (Decoration::NoUnsignedWrap, m.unsigned(), "an overflow in spite of `NoUnsignedWrap`"),
        ];
        let made = promises.into_iter().filter(|promise| self.outline.annotations.has(step.id, promise.0));
        made.fold(result, |result, (_, m, what)| self.forbidding(m, wraps(m), what, result))
    }

    fn wrapping(&self, step: Step, m: Math, op: Op, a: Number, b: Number) -> Number {
        let result = m.binary(op, a, b);
        self.promised(step, m, result, |m| overflows(m, op, a, b, result))
    }

    fn divide(&self, op: Spv, m: Math, a: Number, b: Number) -> Number {
        let mut result = m.binary(if matches!(op, Spv::UDiv | Spv::SDiv) { Op::Divide } else { Op::Remainder }, a, b);
        result = self.forbidding(m, m.by(Op::Equal, b, 0), "a division by zero", result);
        if matches!(op, Spv::UDiv | Spv::UMod) {
            return result;
        }
        let negates = m.by(Op::Equal, b, -1);
        if negates != Number::FALSE {
            let overflows = m.both(negates, m.equal(a, m.whole(range(m.ty).0)));
            result = self.forbidding(m, overflows, "a division of the least integer by -1", result);
        }
        if op == Spv::SMod {
            let signs_differ = m.by(Op::Less, m.binary(Op::Xor, result, b), 0);
            result = m.select(m.both(signs_differ, m.by(Op::NotEqual, result, 0)), m.add(result, b), result);
        }
        if op == Spv::SDiv || self.outline.is_kernel || self.frame.is_none() {
            return result;
        }
        // Vulkan defines these for negative operands only on a device with `maintenance8` turned on.
        m.unspecified_if(m.by(Op::Less, m.binary(Op::Or, a, b), 0), result)
    }

    fn shift(&self, step: Step, m: Math, op: Op, a: Number, counter: Math, count: Number) -> Number {
        let (is_too_far, count) = (counter.by(Op::GreaterEqual, count, m.width()), counter.convert(count, m.ty));
        let result = m.binary(op, a, count);
        let loses_bits = |m: Math| m.binary(Op::NotEqual, m.binary(Op::ShiftRight, result, count), a);
        let result = if op == Op::ShiftLeft { self.promised(step, m, result, loses_bits) } else { result };
        m.unspecified_if(is_too_far, result)
    }

    fn bit_field(&self, step: Step) -> Result<Form> {
        let first = if step.op == Spv::BitFieldInsert { 2 } else { 1 };
        let (ty, _) = self.shape(step.ty, Unsigned)?;
        let (words, width) = (self.math(Scalar::U32), self.math(ty).width());
        let [offset, count] = [self.word(step, first)?, self.word(step, first + 1)?].map(|n| words.by(Op::Min, n, 65));
        let is_too_far = words.by(Op::Greater, words.add(offset, count), width);
        let (offset, count) = (words.convert(offset, ty), words.convert(count, ty));
        if step.op != Spv::BitFieldInsert {
            let class = if step.op == Spv::BitFieldSExtract { Signed } else { Unsigned };
            return self.each(step, class, |m, [a]| {
                m.unspecified_if(is_too_far, m.ternary(Op::ExtractBits, a, offset, count))
            });
        }
        self.each(step, Unsigned, |m, [base, insert]| {
            let mask = m.binary(Op::ShiftLeft, m.ternary(Op::ExtractBits, m.whole(-1), offset, count), offset);
            m.unspecified_if(is_too_far, blend(m, base, m.binary(Op::ShiftLeft, insert, offset), mask))
        })
    }

    /// The result is a structure of the low and the high part.
    fn extended(&self, step: Step) -> Result<Form> {
        let [low, high] = self.pair(step.ty)?;
        ensure!(self.types.same(low, high), "needs a result with two members of one type");
        let class = if step.op == Spv::SMulExtended { Signed } else { Unsigned };
        let shape = self.shape(low, class)?;
        let (a, b, m) = (self.shaped(step, 0, class, shape)?, self.shaped(step, 1, class, shape)?, self.math(shape.0));
        let parts = |(&a, &b)| {
            let op = match step.op {
                Spv::IAddCarry => Op::Add,
                Spv::ISubBorrow => Op::Subtract,
                _ => return (m.multiply(a, b), m.binary(Op::MultiplyHigh, a, b)),
            };
            let low = m.binary(op, a, b);
            (low, m.of(Scalar::Bool).convert(overflows(m, op, a, b, low), m.ty))
        };
        let (low, high): (Vec<_>, Vec<_>) = a.iter().zip(&*b).map(parts).unzip();
        Ok(low.into_iter().chain(high).collect())
    }

    fn integer_dot(&self, step: Step, classes: [Class; 2]) -> Result<Form> {
        let m = self.math(self.scalar_result(step, classes[0])?);
        let widened = |at: usize| -> Result<Vec<Number>> {
            let lanes = self.lanes(step, at, classes[at])?;
            let from = self.math(lanes.scalar);
            let (numbers, from) = if lanes.numbers.len() == 1 {
                ensure!(from.width() == 32, "needs vectors, or four bytes in 32 bits");
                let byte = integer(1, classes[at] == Signed);
                (from.expand(Operation::Bitcast, byte, &[&lanes.numbers]), from.of(byte))
            } else {
                (lanes.numbers.to_vec(), from)
            };
            ensure!(from.width() <= m.width(), "has a result that is narrower than its operands");
            Ok(numbers.into_iter().map(|number| from.convert(number, m.ty)).collect())
        };
        let (a, b) = (widened(0)?, widened(1)?);
        ensure!(a.len() == b.len(), "needs two vectors of one length");
        if matches!(step.op, Spv::SDot | Spv::UDot | Spv::SUDot) {
            return Ok(m.expand(Operation::Dot, m.ty, &[&a, &b]).into());
        }
        // Only the last addition saturates. An overflow before it leaves the result undefined.
        let (mut sum, mut wrapped) = (m.whole(0), Number::FALSE);
        for (a, b) in a.into_iter().zip(b) {
            let product = m.multiply(a, b);
            let next = m.add(sum, product);
            let wraps = m.either(overflows(m, Op::Multiply, a, b, product), overflows(m, Op::Add, sum, product, next));
            (sum, wrapped) = (next, m.either(wrapped, wraps));
        }
        let accumulator = self.shaped(step, 2, classes[0], (m.ty, 1))?[0];
        Ok(m.unspecified_if(wrapped, saturating(m, Op::Add, sum, accumulator)).into())
    }

    fn reduce_conditions(&self, step: Step, op: Op) -> Result<Form> {
        let m = self.math(self.scalar_result(step, Bool)?);
        Ok(m.expand(Operation::Reduce(op), m.ty, &[&self.lanes(step, 0, Bool)?.numbers]).into())
    }
}

/// The bits of `b` where `mask` has ones, and of `a` elsewhere.
pub fn blend(m: Math, a: Number, b: Number, mask: Number) -> Number {
    m.binary(Op::Or, m.binary(Op::And, a, m.unary(Op::Not, mask)), m.binary(Op::And, b, mask))
}

/// Whether a sum, difference or product wrapped on its way to `result`.
pub fn overflows(m: Math, op: Op, a: Number, b: Number, result: Number) -> Number {
    let differ = |a, b| m.binary(Op::Xor, a, b);
    match (op, m.ty.is_signed_integer()) {
        (Op::Add, false) => m.less(result, a),
        (Op::Subtract, false) => m.less(a, b),
        (Op::Add, true) => m.by(Op::Less, m.binary(Op::And, differ(a, result), differ(b, result)), 0),
        (Op::Subtract, true) => m.by(Op::Less, m.binary(Op::And, differ(a, b), differ(a, result)), 0),
        (_, is_signed) => {
            let extension = if is_signed { m.by(Op::ShiftRight, result, m.width() - 1) } else { m.whole(0) };
            m.binary(Op::NotEqual, m.binary(Op::MultiplyHigh, a, b), extension)
        }
    }
}

/// A sum or difference that stops at the ends of the type.
pub fn saturating(m: Math, op: Op, a: Number, b: Number) -> Number {
    let (result, (least, most)) = (m.binary(op, a, b), range(m.ty));
    let end = match op {
        _ if m.ty.is_signed_integer() => m.select(m.by(Op::Less, a, 0), m.whole(least), m.whole(most)),
        Op::Add => m.whole(most),
        _ => m.whole(least),
    };
    m.select(overflows(m, op, a, b, result), end, result)
}

/// `a * b + c`, worked out in twice the width and then saturated.
pub fn saturating_multiply_add(m: Math, a: Number, b: Number, c: Number) -> Number {
    if m.width() < 64 {
        let wide = m.of(integer(8, m.ty.is_signed_integer()));
        let [a, b, c] = [a, b, c].map(|number| m.convert(number, wide.ty));
        return saturate(wide, wide.add(wide.multiply(a, b), c), m.ty);
    }
    let extension = |number| if m.ty.is_signed_integer() { m.by(Op::ShiftRight, number, 63) } else { m.whole(0) };
    let low = m.add(m.multiply(a, b), c);
    let carry = m.of(Scalar::Bool).convert(m.unsigned().less(low, c), m.ty);
    let high = m.add(m.add(m.binary(Op::MultiplyHigh, a, b), extension(c)), carry);
    let (least, most) = range(m.ty);
    m.select(m.equal(high, extension(low)), low, m.select(m.by(Op::Less, high, 0), m.whole(least), m.whole(most)))
}
