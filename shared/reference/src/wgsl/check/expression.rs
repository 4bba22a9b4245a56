//! Walks an expression, and checks its literals and names.

use super::{Checker, Item};
use crate::arithmetic::{Floats, Format, Value};
use crate::error::{Result, reject};
use crate::wgsl::syntax::{self, span_of};
use crate::wgsl::tree::{ExprId, Kind, Time};
use crate::wgsl::types::{Prim, Ty};
use kerf_model::{Scalar, Span};
use wgsl_parse::syntax::{BinaryOperator, Expression, ExpressionNode, LiteralExpression, TypeExpression};

pub fn first_operand(expression: &Expression) -> Option<&ExpressionNode> {
    match expression {
        Expression::Parenthesized(inner) => Some(&inner.expression),
        Expression::NamedComponent(access) => Some(&access.base),
        Expression::Indexing(access) => Some(&access.base),
        Expression::Unary(unary) => Some(&unary.operand),
        Expression::Binary(binary) => Some(&binary.left),
        _ => None,
    }
}

impl Checker<'_> {
    /// May give a reference. Recurses only into operands other than the first, of which there are few
    /// between one pair of brackets and the next.
    pub(super) fn expression(&mut self, mut node: &ExpressionNode) -> Result<ExprId> {
        let (mut outer, mut span) = (Vec::new(), span_of(node));
        while let Some(first) = syntax::first_operand(self.source, node, span) {
            outer.push((node, span));
            (node, span) = first;
        }
        let mut done = match node.node() {
            Expression::FunctionCall(call) => self.call_expression(call, span)?,
            _ => self.leaf(node)?,
        };
        while let Some((node, span)) = outer.pop() {
            let unevaluated = self.unevaluated;
            let second = match node.node() {
                Expression::Indexing(access) => Some(&access.index),
                Expression::Binary(binary) => {
                    done = self.load(done)?;
                    self.unevaluated |= self.skips_right(binary.operator, done);
                    Some(&binary.right)
                }
                _ => None,
            };
            let second = match second {
                Some(second) => self.expression(second)?,
                None => done,
            };
            done = self.combine(node, span, done, second)?;
            self.unevaluated = unevaluated;
        }
        Ok(done)
    }

    fn skips_right(&self, operator: BinaryOperator, left: ExprId) -> bool {
        let known = self.module[left].constant().filter(|_| self.ty(left) == Ty::BOOL).map(|constant| constant[0].bits);
        matches!(
            (operator, known),
            (BinaryOperator::ShortCircuitAnd, Some(0)) | (BinaryOperator::ShortCircuitOr, Some(1))
        )
    }

    /// Kept out of line, like `leaf`, so that the frames of the recursion stay small.
    #[inline(never)]
    fn combine(&mut self, node: &ExpressionNode, span: Span, first: ExprId, second: ExprId) -> Result<ExprId> {
        match node.node() {
            Expression::NamedComponent(access) => self.component(first, &access.component.name(), span),
            Expression::Unary(unary) => self.unary(unary.operator, first, span),
            Expression::Indexing(_) => self.load(second).and_then(|index| self.element(first, index, span)),
            Expression::Binary(binary) => {
                self.load(second).and_then(|right| self.binary(binary.operator, first, right, span))
            }
            _ => Ok(first),
        }
    }

    #[inline(never)]
    fn leaf(&mut self, node: &ExpressionNode) -> Result<ExprId> {
        match node.node() {
            Expression::Literal(literal) => self.literal(literal, span_of(node)),
            Expression::TypeOrIdentifier(name) => self.identifier(name, node.span().start),
            _ => unreachable!("every other expression has an operand"),
        }
    }

    fn literal(&mut self, literal: &LiteralExpression, span: Span) -> Result<ExprId> {
        let (prim, bits) = match *literal {
            LiteralExpression::Bool(value) => (Prim::Bool, value.into()),
            LiteralExpression::AbstractInt(value) => (Prim::AbstractInt, value as u64),
            LiteralExpression::AbstractFloat(value) => (Prim::AbstractFloat, value.to_bits()),
            LiteralExpression::I32(value) => (Prim::I32, value as u64),
            LiteralExpression::U32(value) => (Prim::U32, value.into()),
            LiteralExpression::F32(value) => (Prim::F32, value.to_bits().into()),
            LiteralExpression::F16(value) => (Prim::F16, Format::of(Scalar::F16).encode(value.into())),
            LiteralExpression::I64(value) => (Prim::I64, value as u64),
            LiteralExpression::U64(value) => (Prim::U64, value),
            LiteralExpression::F64(value) => (Prim::F64, value.to_bits()),
        };
        self.usable(prim, span)?;
        // A compiler may round a decimal either way. A hexadecimal float is exact, and does not parse here.
        let written = self.source[span.range()].strip_suffix(['f', 'h']).and_then(|digits| digits.parse::<f64>().ok());
        self.check_in_range(written.unwrap_or(0.0), prim.scalar(), span);
        let value = match written {
            Some(written) if written != prim.scalar().to_f64(bits) => {
                Value { bits, ..Floats::literal(prim.scalar(), written) }
            }
            _ => Value::exact(bits),
        };
        Ok(self.number(prim, value, span))
    }

    fn identifier(&mut self, identifier: &TypeExpression, start: usize) -> Result<ExprId> {
        let name = identifier.ident.name();
        let span = Span::from(start..start + name.len());
        Ok(match self.lookup(&name, span)? {
            Some(Item::Function(_)) => reject!(span, "`{name}` is a function, not a value"),
            None if self.predeclared_type(identifier, span)?.is_none() => {
                return Err(self.unknown("value", &name, span));
            }
            Some(Item::Type(_)) | None => reject!(span, "`{name}` is a type, not a value"),
            _ if identifier.template_args.is_some() => {
                reject!(span, "`{name}` takes no template list; a comparison needs parentheses here")
            }
            Some(Item::Constant(ty, constant)) => self.push(Kind::Constant(constant), &[], ty, span, Time::Const),
            Some(Item::Override(index)) => {
                let declared = self.module.overrides[index].expr;
                self.push(Kind::Same, &[declared], self.ty(declared), span, Time::Override)
            }
            Some(Item::Local(local)) => {
                self.push(Kind::Local(local), &[], self.function.locals[local].ty, span, Time::Run)
            }
            Some(Item::Global(index)) => {
                let view = self.module.globals[index].view;
                let ty = if view.store.is_handle() {
                    if view.store.texture_type().is_none() {
                        self.cannot_run(&format!("`{}` (`{name}`)", self.name(view.store)), span);
                    }
                    view.store
                } else {
                    Ty::Reference(self.module.types.view(view))
                };
                self.push(Kind::Global(index), &[], ty, span, Time::Run)
            }
        })
    }
}
