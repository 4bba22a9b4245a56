//! Operators and built-in functions in terms of operations on scalars, written once for all readers,
//! for folding and for lowering. Formulas are those from which the specifications derive their accuracy.

mod geometry;
mod packing;

use crate::arithmetic::Format;
use crate::ir::Op;
use kerf_model::Scalar;
pub use packing::Packing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Component by component; a scalar operand stands for all components.
    Each(Op),
    /// Joins its operands, or repeats a lone scalar to fill a vector.
    Construct,
    Swizzle([u8; 4]),
    Bitcast,
    MatrixProduct,
    /// Folds the components with the operation.
    Reduce(Op),
    /// Multiplies by a constant.
    Times(f64),
    Cross,
    Determinant,
    Distance,
    Dot,
    PackedDot(Packing),
    FaceForward,
    Fma,
    Fract,
    Frexp,
    InsertBits,
    Length,
    Mix,
    Modf,
    Normalize,
    QuantizeToF16,
    Reflect,
    Refract,
    Saturate,
    Smoothstep,
    Step,
    Transpose,
    Pack(Packing),
    Unpack(Packing),
}

impl Operation {
    pub fn only_copies(self) -> bool {
        matches!(self, Self::Construct | Self::Swizzle(_) | Self::Transpose | Self::Each(Op::Select))
    }
}

/// What [`expand`] needs to know of a type.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// For a structure, that of its first member, but for `Frexp`'s result, where it is the exponent's.
    pub scalar: Scalar,
    /// 1 for all but a vector.
    pub width: usize,
    /// 1 for all but a matrix: a vector on the left of a product is one row.
    pub rows: usize,
}

/// Computes scalars, or writes the code that will.
pub trait Scalars {
    type Number: Copy;

    fn literal(&mut self, bits: u64) -> Self::Number;
    fn apply(&mut self, op: Op, ty: Scalar, operands: [Self::Number; 3]) -> Self::Number;
}

/// [`Scalars`] with the type that most steps of a formula have.
struct Formula<'a, S> {
    scalars: &'a mut S,
    ty: Scalar,
}

impl<S: Scalars> Formula<'_, S> {
    fn in_type(&mut self, ty: Scalar) -> Formula<'_, S> {
        Formula { scalars: self.scalars, ty }
    }

    fn number(&mut self, number: f64) -> S::Number {
        self.scalars.literal(if self.ty.is_float() {
            Format::of(self.ty).encode(number)
        } else {
            self.ty.nearest(number)
        })
    }

    fn unary(&mut self, op: Op, a: S::Number) -> S::Number {
        self.ternary(op, a, a, a)
    }

    fn binary(&mut self, op: Op, a: S::Number, b: S::Number) -> S::Number {
        self.ternary(op, a, b, a)
    }

    fn ternary(&mut self, op: Op, a: S::Number, b: S::Number, c: S::Number) -> S::Number {
        self.scalars.apply(op, self.ty, [a, b, c])
    }

    fn by_number(&mut self, op: Op, a: S::Number, number: f64) -> S::Number {
        let b = self.number(number);
        self.binary(op, a, b)
    }

    fn one_minus(&mut self, a: S::Number) -> S::Number {
        let one = self.number(1.0);
        self.binary(Op::Subtract, one, a)
    }

    fn clamp(&mut self, a: S::Number, low: f64, high: f64) -> S::Number {
        let (low, high) = (self.number(low), self.number(high));
        self.ternary(Op::Clamp, a, low, high)
    }

    fn reduce(&mut self, op: Op, terms: &[S::Number]) -> S::Number {
        terms[1..].iter().fold(terms[0], |sum, &term| self.binary(op, sum, term))
    }

    /// The operations that work on each component alone.
    fn component(&mut self, operation: Operation, [a, b, c, d]: [S::Number; 4]) -> S::Number {
        match operation {
            Operation::Each(op) => self.ternary(op, a, b, c),
            Operation::Times(factor) => {
                let product = self.by_number(Op::Multiply, a, factor);
                // The factor is rounded too.
                self.unary(Op::Widen(2), product)
            }
            Operation::Fma => {
                let product = self.binary(Op::Multiply, a, b);
                self.binary(Op::Add, product, c)
            }
            Operation::Fract => {
                let floor = self.unary(Op::Floor, a);
                self.binary(Op::Subtract, a, floor)
            }
            Operation::Mix => {
                // Targets also compute `a + (b - a) * c`. The bounds cover that once `a` is one factor and no sum.
                let (a, rest) = (self.unary(Op::Settle, a), self.one_minus(c));
                let (from_a, from_b) = (self.binary(Op::Multiply, a, rest), self.binary(Op::Multiply, b, c));
                self.binary(Op::Add, from_a, from_b)
            }
            Operation::Saturate => self.clamp(a, 0.0, 1.0),
            Operation::Smoothstep => {
                let (distance, span) = (self.binary(Op::Subtract, c, a), self.binary(Op::Subtract, b, a));
                let ratio = self.binary(Op::Divide, distance, span);
                let t = self.clamp(ratio, 0.0, 1.0);
                let falling = self.by_number(Op::Multiply, t, -2.0);
                let factor = self.by_number(Op::Add, falling, 3.0);
                self.reduce(Op::Multiply, &[t, t, factor])
            }
            Operation::Step => {
                let reached = self.binary(Op::LessEqual, a, b);
                self.scalars.apply(Op::Convert(self.ty), Scalar::Bool, [reached; 3])
            }
            Operation::QuantizeToF16 => {
                let half = self.unary(Op::Convert(Scalar::F16), a);
                self.in_type(Scalar::F16).unary(Op::Convert(Scalar::F32), half)
            }
            Operation::InsertBits => {
                let ones = self.number(-1.0);
                let unsigned = packing::unsigned(self.ty);
                let field = self.in_type(unsigned).ternary(Op::ExtractBits, ones, c, d);
                let (mask, new) = (self.binary(Op::ShiftLeft, field, c), self.binary(Op::ShiftLeft, b, c));
                let others = self.unary(Op::Not, mask);
                let (kept, inserted) = (self.binary(Op::And, a, others), self.binary(Op::And, new, mask));
                self.binary(Op::Or, kept, inserted)
            }
            _ => unreachable!("{operation:?} mixes components"),
        }
    }
}

/// The scalars of the result, given the type and the scalars of each operand.
pub fn expand<S: Scalars>(
    scalars: &mut S,
    operation: Operation,
    result: Shape,
    operands: &[(Shape, &[S::Number])],
) -> Vec<S::Number> {
    let (shape, a) = operands[0];
    let operand = |index: usize| operands.get(index).map_or(a, |operand| operand.1);
    let (b, c) = (operand(1), operand(2));
    let f = &mut Formula { scalars, ty: shape.scalar };
    match operation {
        Operation::Construct if operands.len() == 1 && a.len() == 1 => vec![a[0]; result.width],
        Operation::Construct => operands.iter().flat_map(|operand| operand.1).copied().collect(),
        Operation::Swizzle(picks) => picks[..result.width].iter().map(|&pick| a[usize::from(pick)]).collect(),
        Operation::Bitcast => f.bitcast(a, result.scalar),
        Operation::MatrixProduct => f.matrix_product(shape.rows, a, b),
        Operation::Reduce(op) => vec![f.reduce(op, a)],
        Operation::Cross => f.cross(a, b),
        Operation::Determinant => {
            let determinant = f.determinant(a);
            vec![f.unary(Op::Loosen, determinant)]
        }
        Operation::Distance => {
            let difference = f.pairwise(Op::Subtract, a, b);
            vec![f.length(&difference)]
        }
        Operation::Dot => vec![f.dot(a, b)],
        Operation::PackedDot(packing) => {
            let (a, b) = (f.unpack(packing, a[0]), f.unpack(packing, b[0]));
            vec![f.dot(&a, &b)]
        }
        Operation::FaceForward => f.face_forward(a, b, c),
        Operation::Frexp => {
            let mut parts: Vec<_> = a.iter().map(|&x| f.unary(Op::Significand, x)).collect();
            for &x in a {
                let exponent = f.unary(Op::Exponent, x);
                parts.push(f.in_type(Scalar::I32).unary(Op::Convert(result.scalar), exponent));
            }
            parts
        }
        Operation::Modf => {
            let whole: Vec<_> = a.iter().map(|&x| f.unary(Op::Trunc, x)).collect();
            [f.pairwise(Op::Subtract, a, &whole), whole].concat()
        }
        Operation::Length => vec![f.length(a)],
        Operation::Normalize => {
            let length = f.length(a);
            f.pairwise(Op::Divide, a, &[length])
        }
        Operation::Reflect => f.reflect(a, b),
        Operation::Refract => f.refract(a, b, c[0]),
        Operation::Transpose => geometry::transpose(a, shape.rows),
        Operation::Pack(packing) => vec![f.pack(packing, a)],
        Operation::Unpack(packing) => f.unpack(packing, a[0]),
        _ => {
            let count = a.len().max(b.len());
            (0..count)
                .map(|index| {
                    f.component(operation, [a, b, c, operand(3)].map(|numbers| numbers[index % numbers.len()]))
                })
                .collect()
        }
    }
}
