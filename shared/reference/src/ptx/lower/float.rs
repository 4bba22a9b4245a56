//! Arithmetic on floats.

use super::{Form, Lowering, Values};
use crate::arithmetic::compute_ieee;
use crate::error::Result;
use crate::ir::{Exact, Ieee, Op, Register, Rounding};
use crate::ptx::types::unsigned;
use kerf_model::Scalar::{self, Bool, F32, F64};

/// What the suffixes of an instruction ask for.
#[derive(Clone, Copy)]
pub struct Manner {
    /// A `u16` is a bfloat16.
    pub ty: Scalar,
    pub rounding: Option<Rounding>,
    pub flushes: bool,
}

/// What is done to a result last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clamp {
    None,
    /// To the range from 0 to 1. A NaN becomes 0.
    Unit,
    /// To 0 from below. A NaN stays.
    Rectify,
}

impl Form<'_, '_> {
    pub(super) fn clamp(&mut self) -> Clamp {
        self.meaning(&[("sat", Clamp::Unit), ("relu", Clamp::Rectify)]).unwrap_or(Clamp::None)
    }
}

impl Manner {
    pub fn plain(ty: Scalar) -> Self {
        Self { ty, rounding: None, flushes: false }
    }
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn ieee(&mut self, function: Exact, manner: Manner, operands: &[Register]) -> Register {
        let op = Ieee { function, rounding: manner.rounding.unwrap_or(Rounding::Nearest), flushes: manner.flushes };
        self.ternary(Op::Ieee(op), manner.ty, [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0])))
    }

    pub(super) fn number(&mut self, ty: Scalar, number: f64) -> Register {
        self.literal(compute_ieee(Ieee::nearest(Exact::ToFloat(ty)), F64, [number.to_bits(); 3]))
    }

    pub(super) fn flush(&mut self, manner: Manner, value: Register) -> Register {
        if manner.flushes { self.ieee(Exact::ToFloat(manner.ty), manner, &[value]) } else { value }
    }

    /// In a type that the machine can compare and approximate in.
    pub(super) fn native(&mut self, ty: Scalar, value: Register) -> (Register, Scalar) {
        if ty.is_float() {
            return (value, ty);
        }
        let zero = self.literal(0);
        (self.pack(ty, &[zero, value]).0, F32)
    }

    fn is_nan(&mut self, ty: Scalar, value: Register) -> Register {
        let (value, ty) = self.native(ty, value);
        self.unary(Op::IsNan, ty, value)
    }

    /// `result`, or a NaN if `operand` is one.
    pub(super) fn keeping_nan(&mut self, ty: Scalar, operand: Register, result: Register) -> Register {
        let (is_nan, nan) = (self.is_nan(ty, operand), self.ieee(Exact::Abs, Manner::plain(ty), &[operand]));
        self.select(ty, is_nan, nan, result)
    }

    pub(super) fn clamp(&mut self, clamp: Clamp, ty: Scalar, value: Register) -> Register {
        if clamp == Clamp::None {
            return value;
        }
        let (zero, one) = (self.literal(0), self.number(ty, 1.0));
        let positive = self.ieee(Exact::Max, Manner::plain(ty), &[value, zero]);
        match clamp {
            Clamp::Unit => self.ieee(Exact::Min, Manner::plain(ty), &[positive, one]),
            _ => self.keeping_nan(ty, value, positive),
        }
    }

    pub(super) fn float(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (ty, opcode) = (form.ty()?, form.statement.opcode);
        let manner = Manner { ty: ty.scalar, rounding: form.rounding(""), flushes: form.take("ftz") };
        let (clamp, accuracy) = (form.clamp(), form.any_of(&["approx", "full"]));
        let options = ["NaN", "xorsign", "abs"].map(|suffix| matches!(opcode, "min" | "max") && form.take(suffix));
        form.require(ty.is_float && !(ty.is_bfloat() && accuracy.is_some()))?;
        self.each_half(form, ty, |this, operands| {
            let result = match (opcode, accuracy) {
                ("min" | "max", None) => this.extreme(opcode, manner, options, operands),
                (_, None) => this.correctly_rounded(opcode, manner, operands),
                (_, Some(accuracy)) => this.approximate(opcode, accuracy == "full", manner, operands),
            };
            result.map(|result| this.clamp(clamp, manner.ty, result))
        })
    }

    fn correctly_rounded(&mut self, opcode: &str, manner: Manner, operands: &[Register]) -> Option<Register> {
        let (ty, may_fuse) = (manner.ty, manner.rounding.is_none() && self.is_judging());
        let add = if may_fuse { Exact::FusableAdd } else { Exact::Add };
        Some(match (opcode, operands) {
            ("add", [_, _]) => self.ieee(add, manner, operands),
            ("sub", &[a, b]) => {
                let negated = self.ieee(Exact::Negate, Manner::plain(ty), &[b]);
                self.ieee(add, manner, &[a, negated])
            }
            ("mul", [_, _]) if may_fuse && ty.is_float() => self.ieee(Exact::FusableMultiply, manner, operands),
            // A bfloat16 has no bounds in which to keep the digits of a product.
            ("mul", [_, _]) if may_fuse => {
                let (product, yes) = (self.ieee(Exact::Multiply, manner, operands), self.literal(1));
                self.unspecified_if(ty, product, yes)
            }
            ("mul", [_, _]) => self.ieee(Exact::Multiply, manner, operands),
            ("abs", [_]) => self.ieee(Exact::Abs, manner, operands),
            ("neg", [_]) => self.ieee(Exact::Negate, manner, operands),
            ("copysign", &[sign, magnitude]) => {
                let word = unsigned(ty);
                let (sign, rest) = (
                    self.by(Op::And, word, sign, !(word.mask() / 2)),
                    self.by(Op::And, word, magnitude, word.mask() / 2),
                );
                self.binary(Op::Or, word, sign, rest)
            }
            _ if manner.rounding.is_none() => return None,
            ("fma" | "mad", [_, _, _]) => self.ieee(Exact::MultiplyAdd, manner, operands),
            ("div", [_, _]) => self.ieee(Exact::Divide, manner, operands),
            ("sqrt", [_]) => self.ieee(Exact::Sqrt, manner, operands),
            ("rcp", &[a]) => {
                let one = self.number(ty, 1.0);
                self.ieee(Exact::Divide, manner, &[one, a])
            }
            _ => return None,
        })
    }

    fn extreme(
        &mut self,
        opcode: &str,
        manner: Manner,
        [keeps_nan, mixes_signs, drops_signs]: [bool; 3],
        operands: &[Register],
    ) -> Option<Register> {
        let (ty, word, function) =
            (manner.ty, unsigned(manner.ty), if opcode == "min" { Exact::Min } else { Exact::Max });
        let &[a, b, ..] = operands.get(..3).or(Some(operands)).filter(|it| it.len() == operands.len())? else {
            return None;
        };
        let sizes: Vec<_> = operands
            .iter()
            .map(|&it| if drops_signs { self.by(Op::And, word, it, word.mask() / 2) } else { it })
            .collect();
        let mut result = sizes.into_iter().reduce(|best, next| self.ieee(function, manner, &[best, next]))?;
        if mixes_signs {
            let signs = self.binary(Op::Xor, word, a, b);
            let sign = self.by(Op::And, word, signs, !(word.mask() / 2));
            let signed = self.binary(Op::Or, word, result, sign);
            result = self.keeping_nan(ty, result, signed);
        }
        Some(
            operands
                .iter()
                .filter(|_| keeps_nan)
                .fold(result, |result, &operand| self.keeping_nan(ty, operand, result)),
        )
    }

    fn within_ulps(&mut self, ty: Scalar, ulps: u16, value: Register) -> Register {
        if self.is_judging() { self.unary(Op::Widen(ulps), ty, value) } else { value }
    }

    fn approximate(&mut self, opcode: &str, is_full: bool, manner: Manner, operands: &[Register]) -> Option<Register> {
        let (ty, one) = (manner.ty, self.number(manner.ty, 1.0));
        // These work on the high word alone.
        let is_gross = ty == F64 && manner.flushes;
        let coarse = |this: &mut Self, value| {
            if is_gross { this.by(Op::And, Scalar::U64, value, !Scalar::U32.mask()) } else { value }
        };
        let a = coarse(self, *operands.first()?);
        let a = self.flush(manner, a);
        let result = match (opcode, &operands[1..]) {
            ("div", &[b]) => {
                let b = if is_full { b } else { self.as_fast_divisor(b) };
                let quotient = self.ieee(Exact::Divide, manner, &[a, b]);
                self.within_ulps(ty, 3, quotient)
            }
            ("rcp", []) => {
                let quotient = self.ieee(Exact::Divide, manner, &[one, a]);
                self.within_ulps(ty, 2, quotient)
            }
            ("sqrt", []) => self.unary(Op::Sqrt, ty, a),
            ("rsqrt", []) => self.unary(Op::InverseSqrt, ty, a),
            ("sin", []) => self.unary(Op::Sin, ty, a),
            ("cos", []) => self.unary(Op::Cos, ty, a),
            ("lg2", []) => self.unary(Op::Log2, ty, a),
            ("ex2", []) => self.unary(Op::Exp2, ty, a),
            ("tanh", []) => self.unary(Op::Tanh, ty, a),
            _ => return None,
        };
        let result = self.flush(manner, result);
        let result = coarse(self, result);
        // The manual gives no error for an `f64`.
        Some(if ty == F64 && self.is_judging() { self.unary(Op::Loosen, ty, result) } else { result })
    }

    /// `div.approx` multiplies by a reciprocal, which is zero where it would be subnormal.
    fn as_fast_divisor(&mut self, divisor: Register) -> Register {
        let size = self.ieee(Exact::Abs, Manner::plain(F32), &[divisor]);
        let [least, most, infinity] = [2f64.powi(-126), 2f64.powi(126), f64::INFINITY].map(|it| self.number(F32, it));
        let [is_tiny, is_huge] = [(size, least), (most, size)].map(|(a, b)| self.binary(Op::Less, F32, a, b));
        let infinite = self.ieee(Exact::Multiply, Manner::plain(F32), &[divisor, infinity]);
        let (divisor, is_outside) =
            (self.select(F32, is_huge, infinite, divisor), self.binary(Op::Or, Bool, is_tiny, is_huge));
        self.unspecified_if(F32, divisor, is_outside)
    }
}
