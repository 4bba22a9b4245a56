//! WGSL's operators on scalars and vectors, defined for every operand.

use super::{Library, Numeric, Value};
use crate::c::code::Code;
use naga::{BinaryOperator as Op, Scalar, ScalarKind, UnaryOperator};

fn name_and_symbol(op: Op) -> (&'static str, &'static str) {
    match op {
        Op::Add => ("add", "+"),
        Op::Subtract => ("sub", "-"),
        Op::Multiply => ("mul", "*"),
        Op::Divide => ("div", "/"),
        Op::Modulo => ("rem", "%"),
        Op::Equal => ("eq", "=="),
        Op::NotEqual => ("ne", "!="),
        Op::Less => ("lt", "<"),
        Op::LessEqual => ("le", "<="),
        Op::Greater => ("gt", ">"),
        Op::GreaterEqual => ("ge", ">="),
        Op::And => ("and", "&"),
        Op::ExclusiveOr => ("xor", "^"),
        Op::InclusiveOr => ("or", "|"),
        Op::LogicalAnd => ("and", "&&"),
        Op::LogicalOr => ("or", "||"),
        Op::ShiftLeft => ("shl", "<<"),
        Op::ShiftRight => ("shr", ">>"),
    }
}

fn is_comparison(op: Op) -> bool {
    matches!(op, Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual)
}

/// C's arithmetic or bitwise operator, where it means what WGSL's does.
pub fn native_operator(op: Op, scalar: Scalar) -> Option<&'static str> {
    let is_native = match (scalar.kind, op) {
        (ScalarKind::Float, Op::Add | Op::Subtract | Op::Multiply | Op::Divide) => true,
        (ScalarKind::Uint, Op::Add | Op::Subtract | Op::Multiply)
        | (ScalarKind::Uint | ScalarKind::Sint, Op::And | Op::InclusiveOr | Op::ExclusiveOr) => scalar.width >= 4,
        _ => false,
    };
    is_native.then(|| name_and_symbol(op).1)
}

impl Library<'_> {
    pub fn unary(&mut self, op: UnaryOperator, operand: Value) -> Value {
        let scalar = operand.ty.scalar;
        let stem = if op == UnaryOperator::Negate { "neg" } else { "not" };
        self.each(stem, scalar, &[operand], |this, it| {
            let Value { ty, code } = &it[0];
            match op {
                UnaryOperator::LogicalNot => ty.of(code.negated()),
                UnaryOperator::Negate if scalar.kind == ScalarKind::Float => ty.of(code.prefix("-")),
                UnaryOperator::Negate => this.formula(stem, *ty, it, "return ($T)(0u - ($W)a);"),
                UnaryOperator::BitwiseNot if scalar.width < 4 => ty.of(code.prefix("~").cast(&this.scalar(scalar))),
                UnaryOperator::BitwiseNot => ty.of(code.prefix("~")),
            }
        })
    }

    pub fn binary(&mut self, op: Op, left: &Value, right: &Value) -> Value {
        let result = if is_comparison(op) { Scalar::BOOL } else { left.ty.scalar };
        self.each(name_and_symbol(op).0, result, &[left.clone(), right.clone()], |this, it| this.scalar_binary(op, it))
    }

    fn scalar_binary(&mut self, op: Op, operands: &[Value]) -> Value {
        let (stem, symbol) = name_and_symbol(op);
        let (ty, left, right) = (operands[0].ty, &operands[0].code, &operands[1].code);
        let Scalar { kind, width } = ty.scalar;
        let template = match (kind, op) {
            _ if is_comparison(op) => return Numeric::BOOL.of(left.infix(symbol, right)),
            _ if native_operator(op, ty.scalar).is_some() => return ty.of(left.infix(symbol, right)),
            // Operands have no side effects, so skipping one changes nothing.
            (ScalarKind::Bool, _) => return ty.of(left.infix(if stem == "and" { "&&" } else { "||" }, right)),
            (ScalarKind::Float, _) => return self.in_f32(operands, |this, it| this.libm("fmod", it)),
            (_, Op::ShiftLeft | Op::ShiftRight) => {
                let bits = 8 * u64::from(width);
                let count = match right.natural_number() {
                    Some(count) if count < bits => right.clone(),
                    _ => right.infix("&", &Code::atom(format!("{}u", bits - 1))),
                };
                if width >= 4 && (kind == ScalarKind::Uint || op == Op::ShiftRight) {
                    return ty.of(left.infix(symbol, &count));
                }
                let operand = if op == Op::ShiftLeft { "($W)a" } else { "a" };
                format!("return ($T)({operand} {symbol} (b & {}u));", bits - 1)
            }
            (_, Op::Divide | Op::Modulo) => {
                if width >= 4 && right.natural_number().is_some_and(|divisor| divisor > 0) {
                    return ty.of(left.infix(symbol, right));
                }
                // Dividing by one gives what WGSL asks for: the dividend, and no remainder.
                let overflows =
                    if kind == ScalarKind::Sint { " || (b == -1 && ($U)a == ($W)1 << ($N - 1))" } else { "" };
                format!("return ($T)(a {symbol} (b == 0{overflows} ? 1 : b));")
            }
            _ => format!("return ($T)(($W)a {symbol} ($W)b);"),
        };
        self.formula(stem, ty, operands, &template)
    }

    pub fn select(&mut self, reject: Value, accept: Value, condition: Value) -> Value {
        let choose = |_: &mut Self, it: &[Value]| it[0].ty.of(it[2].code.choose(&it[1].code, &it[0].code));
        let scalar = reject.ty.scalar;
        let arguments = [reject, accept, condition];
        if arguments[2].ty.size == 1 {
            choose(self, &arguments)
        } else {
            self.each("select", scalar, &arguments, choose)
        }
    }
}
