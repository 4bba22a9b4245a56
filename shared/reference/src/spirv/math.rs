//! Short names for operations on one type, in which formulas are written.

use super::code::{Code, Number};
use crate::arithmetic::{Format, Value};
use crate::expand::{Operation, Shape, expand};
use crate::ir::{Op, Preset};
use kerf_model::{Doubt, Scalar};

/// How an instruction sees its operands. It, and not their type, says whether an integer has a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// Any of them, as declared.
    Any,
}

impl Class {
    pub fn view(self, scalar: Scalar) -> Option<Scalar> {
        let is_integer = scalar != Scalar::Bool && !scalar.is_float();
        match self {
            Self::Any => Some(scalar),
            Self::Bool => (scalar == Scalar::Bool).then_some(scalar),
            Self::Float => scalar.is_float().then_some(scalar),
            Self::Signed | Self::Unsigned => is_integer.then(|| integer(scalar.size(), self == Self::Signed)),
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Bool => "Booleans",
            Self::Signed | Self::Unsigned => "integers",
            Self::Float => "floats",
            Self::Any => "numbers",
        }
    }
}

pub fn integer(bytes: usize, is_signed: bool) -> Scalar {
    use Scalar::*;
    [[U8, I8], [U16, I16], [U32, I32], [U64, I64]][bytes.ilog2() as usize][usize::from(is_signed)]
}

/// The least and the greatest value of an integer type.
pub fn range(ty: Scalar) -> (i128, i128) {
    let most = i128::from(ty.mask());
    if ty.is_signed_integer() { (-(most >> 1) - 1, most >> 1) } else { (0, most) }
}

#[derive(Clone, Copy)]
pub struct Math<'a> {
    pub code: &'a Code,
    pub ty: Scalar,
}

impl Math<'_> {
    pub fn of(self, ty: Scalar) -> Self {
        Self { ty, ..self }
    }

    pub fn signed(self) -> Self {
        self.of(integer(self.ty.size(), true))
    }

    pub fn unsigned(self) -> Self {
        self.of(integer(self.ty.size(), false))
    }

    pub fn width(self) -> u32 {
        8 * self.ty.size() as u32
    }

    pub fn number(self, number: impl Into<f64>) -> Number {
        Number::Known(self.ty.nearest(number.into()))
    }

    /// An integer, wrapped.
    pub fn whole(self, number: i128) -> Number {
        Number::Known(number as u64 & self.ty.mask())
    }

    pub fn unary(self, op: Op, a: Number) -> Number {
        self.ternary(op, a, a, a)
    }

    pub fn binary(self, op: Op, a: Number, b: Number) -> Number {
        self.ternary(op, a, b, a)
    }

    pub fn ternary(self, op: Op, a: Number, b: Number, c: Number) -> Number {
        self.code.compute(op, self.ty, [a, b, c])
    }

    pub fn by(self, op: Op, a: Number, number: impl Into<f64>) -> Number {
        self.binary(op, a, self.number(number))
    }

    pub fn add(self, a: Number, b: Number) -> Number {
        self.binary(Op::Add, a, b)
    }

    pub fn subtract(self, a: Number, b: Number) -> Number {
        self.binary(Op::Subtract, a, b)
    }

    pub fn multiply(self, a: Number, b: Number) -> Number {
        self.binary(Op::Multiply, a, b)
    }

    pub fn less(self, a: Number, b: Number) -> Number {
        self.binary(Op::Less, a, b)
    }

    pub fn equal(self, a: Number, b: Number) -> Number {
        self.binary(Op::Equal, a, b)
    }

    pub fn abs(self, a: Number) -> Number {
        self.unary(Op::Abs, a)
    }

    pub fn is_nan(self, a: Number) -> Number {
        self.unary(Op::IsNan, a)
    }

    pub fn convert(self, a: Number, to: Scalar) -> Number {
        self.unary(Op::Convert(to), a)
    }

    pub fn select(self, condition: Number, then: Number, otherwise: Number) -> Number {
        self.ternary(Op::Select, otherwise, then, condition)
    }

    pub fn unspecified_if(self, condition: Number, a: Number) -> Number {
        self.ternary(Op::UnspecifiedIf, a, a, condition)
    }

    pub fn is_finite(self, a: Number) -> Number {
        self.untrue(self.either(self.is_nan(a), self.unary(Op::IsInfinite, a)))
    }

    pub fn bits(self, a: Number) -> Number {
        self.unary(Op::Reinterpret(self.unsigned().ty), a)
    }

    pub fn has_sign_bit(self, a: Number) -> Number {
        self.signed().by(Op::Less, self.bits(a), 0)
    }

    /// A float that may be either of these, or anything between them.
    pub fn between(self, a: Number, b: Number) -> Number {
        self.select(self.code.preset(Preset::Constant(Value::open(0, Doubt::Rounding))), b, a)
    }

    /// A float with an absolute error.
    pub fn give_or_take(self, a: Number, error: Number) -> Number {
        self.between(self.between(a, self.subtract(a, error)), self.add(a, error))
    }

    /// The distance from 1 to the next float.
    pub fn epsilon(self) -> f64 {
        Format::of(self.ty).epsilon()
    }

    // These three are on conditions, whatever the type.

    pub fn both(self, a: Number, b: Number) -> Number {
        self.of(Scalar::Bool).binary(Op::And, a, b)
    }

    pub fn either(self, a: Number, b: Number) -> Number {
        self.of(Scalar::Bool).binary(Op::Or, a, b)
    }

    pub fn untrue(self, a: Number) -> Number {
        self.of(Scalar::Bool).unary(Op::Not, a)
    }

    /// A formula that all readers share, on scalars or vectors of this type.
    pub fn expand(self, operation: Operation, result: Scalar, operands: &[&[Number]]) -> Vec<Number> {
        self.expand_matrix(operation, result, 1, operands)
    }

    /// `rows` is that of the first operand.
    pub fn expand_matrix(
        self,
        operation: Operation,
        result: Scalar,
        rows: usize,
        operands: &[&[Number]],
    ) -> Vec<Number> {
        let shape = |scalar| Shape { scalar, width: 1, rows };
        let operands: Vec<_> = operands.iter().map(|&numbers| (shape(self.ty), numbers)).collect();
        expand(&mut { self.code }, operation, shape(result), &operands)
    }

    /// [`Self::expand`] from scalars to a scalar.
    pub fn formula(self, operation: Operation, operands: &[Number]) -> Number {
        self.expand(operation, self.ty, &operands.chunks(1).collect::<Vec<_>>())[0]
    }
}
