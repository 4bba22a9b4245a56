//! Unary and binary operators.

use super::Checker;
use crate::error::{Result, reject};
use crate::expand::Operation;
use crate::ir::Op;
use crate::wgsl::tree::{ExprId, Kind, Time};
use crate::wgsl::types::{Prim, Ty};
use kerf_model::Span;
use wgsl_parse::syntax::{BinaryOperator, UnaryOperator};

fn scalar_op(operator: BinaryOperator) -> Op {
    match operator {
        BinaryOperator::Addition => Op::Add,
        BinaryOperator::Subtraction => Op::Subtract,
        BinaryOperator::Multiplication => Op::Multiply,
        BinaryOperator::Division => Op::Divide,
        BinaryOperator::Remainder => Op::Remainder,
        BinaryOperator::Equality => Op::Equal,
        BinaryOperator::Inequality => Op::NotEqual,
        BinaryOperator::LessThan => Op::Less,
        BinaryOperator::LessThanEqual => Op::LessEqual,
        BinaryOperator::GreaterThan => Op::Greater,
        BinaryOperator::GreaterThanEqual => Op::GreaterEqual,
        BinaryOperator::BitwiseOr | BinaryOperator::ShortCircuitOr => Op::Or,
        BinaryOperator::BitwiseAnd | BinaryOperator::ShortCircuitAnd => Op::And,
        BinaryOperator::BitwiseXor => Op::Xor,
        BinaryOperator::ShiftLeft => Op::ShiftLeft,
        BinaryOperator::ShiftRight => Op::ShiftRight,
    }
}

/// The overload for operands that both have the scalar type `prim`.
fn overload(op: Op, prim: Prim, left: Ty, right: Ty) -> Option<(Operation, Ty)> {
    let takes_prim = match op {
        Op::Equal | Op::NotEqual => true,
        Op::And | Op::Or => !prim.is_float(),
        Op::Xor => prim.is_integer(),
        _ => prim != Prim::Bool,
    };
    let is_arithmetic = matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Remainder);
    let product = |fits: bool, result| fits.then_some((Operation::MatrixProduct, result));
    let result = match (op, left, right) {
        _ if !takes_prim => return None,
        (Op::Multiply, Ty::Matrix(_, inner, rows), Ty::Vector(_, width)) => {
            return product(inner == width, Ty::Vector(prim, rows));
        }
        (Op::Multiply, Ty::Vector(_, width), Ty::Matrix(_, columns, inner)) => {
            return product(inner == width, Ty::Vector(prim, columns));
        }
        (Op::Multiply, Ty::Matrix(_, inner, rows), Ty::Matrix(_, columns, other)) => {
            return product(inner == other, Ty::Matrix(prim, columns, rows));
        }
        (Op::Multiply, matrix @ Ty::Matrix(..), Ty::Scalar(_))
        | (Op::Multiply, Ty::Scalar(_), matrix @ Ty::Matrix(..)) => matrix,
        (_, vector @ Ty::Vector(..), Ty::Scalar(_)) | (_, Ty::Scalar(_), vector @ Ty::Vector(..)) if is_arithmetic => {
            vector
        }
        _ if left != right => return None,
        (Op::Add | Op::Subtract, ..) => left,
        (_, Ty::Matrix(..), _) => return None,
        _ if op.compares() => left.with(Prim::Bool),
        _ => left,
    };
    Some((Operation::Each(op), result))
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: ExprId, span: Span) -> Result<ExprId> {
        if operator == UnaryOperator::AddressOf {
            return self.address_of(operand, span);
        }
        let operand = self.load(operand)?;
        let ty = self.ty(operand);
        let op = match (operator, ty, ty.width().and(ty.prim())) {
            (UnaryOperator::Indirection, Ty::Pointer(view), _) => {
                return Ok(self.push(Kind::Same, &[operand], Ty::Reference(view), span, Time::Run));
            }
            (UnaryOperator::Negation, _, Some(prim)) if prim.is_signed() => Op::Negate,
            (UnaryOperator::LogicalNegation, _, Some(Prim::Bool)) => Op::Not,
            (UnaryOperator::BitwiseComplement, _, Some(prim)) if prim.is_integer() => Op::Not,
            _ => reject!(span, "`{operator}` cannot take `{}`", self.name(ty)),
        };
        self.operate(Operation::Each(op), &[operand], ty, span)
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Result<ExprId> {
        let (op, operands) = (scalar_op(operator), [left, right]);
        let (left_type, right_type) = (self.ty(left), self.ty(right));
        match operator {
            BinaryOperator::ShortCircuitAnd | BinaryOperator::ShortCircuitOr => {
                if left_type == Ty::BOOL && right_type == Ty::BOOL {
                    return self.derive(Kind::ShortCircuit { decisive: op == Op::Or }, &operands, Ty::BOOL, span);
                }
            }
            BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight => {
                let counts = left_type.with(Prim::U32);
                if left_type.prim().is_some_and(Prim::is_integer) && self.module.types.converts(right_type, counts) {
                    let left = if self.module[right].time == Time::Const { left } else { self.concretize(left)? };
                    let right = self.convert(right, counts)?;
                    return self.operate(Operation::Each(op), &[left, right], self.ty(left), span);
                }
            }
            _ => {
                if let Some(prim) = self.common_prim(&operands)
                    && let Some((operation, result)) = overload(op, prim, left_type.with(prim), right_type.with(prim))
                {
                    let operands = self.convert_prims(&operands, prim)?;
                    return self.operate(operation, &operands, result, span);
                }
            }
        }
        self.mismatch(&operator.to_string(), &operands, span)
    }
}
