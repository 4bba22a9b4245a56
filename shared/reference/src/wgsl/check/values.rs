//! Adds expressions to the module: loading, converting and folding them on the way.

use super::Checker;
use crate::arithmetic::{Format, Value};
use crate::error::{Result, invalid, reject, within};
use crate::expand::{Operation, Packing};
use crate::ir::Op;
use crate::limits;
use crate::wgsl::fold;
use crate::wgsl::tree::{Constant, Expr, ExprId, Kind, Root, Time};
use crate::wgsl::types::{Count, Prim, Ty};
use kerf_model::{Scalar, Span};
use wgsl_parse::syntax::ExpressionNode;

impl Checker<'_> {
    pub(super) fn ty(&self, id: ExprId) -> Ty {
        self.module[id].ty
    }

    pub(super) fn push(&mut self, kind: Kind, args: &[ExprId], ty: Ty, span: Span, time: Time) -> ExprId {
        let root = match kind {
            _ if self.module.types.view_of(ty).is_none() => None,
            Kind::Global(index) => Some(Root::Global(index)),
            Kind::Local(local) => self.function.locals[local].root,
            _ => self.module[args[0]].root,
        };
        self.module.exprs.push(Expr { kind, args: args.into(), ty, span, time, root });
        ExprId(self.module.exprs.len() as u32 - 1)
    }

    pub(super) fn number(&mut self, prim: Prim, value: Value, span: Span) -> ExprId {
        self.push(Kind::Constant([value].into()), &[], Ty::Scalar(prim), span, Time::Const)
    }

    /// Makes sure of room for a constant before it is built.
    fn budget_constant(&mut self, ty: Ty, span: Span) -> Result<usize> {
        let numbers = self.module.types.facts(ty).numbers;
        self.folded_numbers += numbers;
        within(limits::CONSTANT_NUMBERS, numbers, span)?;
        within(limits::FOLDED_NUMBERS, self.folded_numbers, span)?;
        Ok(numbers as usize)
    }

    pub(super) fn zero(&mut self, ty: Ty, span: Span) -> Result<ExprId> {
        let numbers = self.budget_constant(ty, span)?;
        Ok(self.push(
            Kind::Constant(std::iter::repeat_n(Value::default(), numbers).collect()),
            &[],
            ty,
            span,
            Time::Const,
        ))
    }

    pub(super) fn time_of(&self, ids: &[ExprId]) -> Time {
        ids.iter().map(|&id| self.module[id].time).max().unwrap_or(Time::Const)
    }

    /// An expression that is known as soon as its operands are.
    pub(super) fn derive(&mut self, kind: Kind, args: &[ExprId], ty: Ty, span: Span) -> Result<ExprId> {
        let time = self.time_of(args);
        if time == Time::Const {
            self.budget_constant(ty, span)?;
        }
        let (module, types) = (&self.module, &self.module.types);
        let operands: Vec<_> = args.iter().map(|&arg| (module[arg].ty, module[arg].constant())).collect();
        let checked = fold::check_known(types, &kind, ty, &operands, Count::fixed);
        if time != Time::Const {
            checked.map_err(|why| invalid(span, why))?;
            let is_float = |ty: Ty| ty.prim().is_some_and(Prim::is_float);
            let computes = matches!(kind, Kind::Pure(operation) if !operation.only_copies());
            self.declaration.may_vary |= computes && (is_float(ty) || is_float(operands[0].0));
            return Ok(self.push(kind, args, ty, span, time));
        }
        let operands: Vec<_> = operands.into_iter().filter_map(|(ty, constant)| Some((ty, constant?))).collect();
        let mut digests = Vec::new();
        let folded = checked.and_then(|()| fold::evaluate(types, &kind, ty, &operands, &mut digests));
        let narrowed = match kind {
            Kind::Pure(Operation::Each(Op::Convert(to))) => Some(to),
            Kind::Pure(Operation::QuantizeToF16 | Operation::Pack(Packing::Halves)) => Some(Scalar::F16),
            _ => None,
        };
        if let Some(to) = narrowed {
            let from = operands[0].0.prim().map_or(to, Prim::scalar);
            let most = operands[0].1.iter().map(|value| from.to_f64(value.bits).abs()).fold(0.0, f64::max);
            self.check_in_range(most, to, span);
        }
        self.declaration.folded.append(&mut digests);
        self.folded(folded, ty, span)
    }

    pub(super) fn operate(&mut self, operation: Operation, args: &[ExprId], ty: Ty, span: Span) -> Result<ExprId> {
        self.derive(Kind::Pure(operation), args, ty, span)
    }

    fn folded(&mut self, folded: std::result::Result<Constant, String>, ty: Ty, span: Span) -> Result<ExprId> {
        match folded {
            Ok(constant) => {
                let is_integer = ty.prim().is_some_and(|prim| !prim.is_float());
                self.declaration.may_vary |= is_integer && constant.iter().any(|value| !value.mark.is_certain());
                Ok(self.push(Kind::Constant(constant), &[], ty, span, Time::Const))
            }
            Err(_) if self.unevaluated => self.zero(ty, span),
            Err(why) => Err(invalid(span, why)),
        }
    }

    /// Just beyond a float's range, a compiler may round to its largest number, or to infinity and refuse.
    pub(super) fn check_in_range(&mut self, number: f64, to: Scalar, span: Span) {
        if to.is_float() && number.abs() > Format::of(to).largest() && !self.unevaluated {
            self.breach(span, format!("this is beyond the largest `{to}`, and a compiler need not round it to that"));
        }
    }

    /// WGSL's load rule. Anything but a reference stays as it is.
    #[inline(never)]
    pub(super) fn load(&mut self, id: ExprId) -> Result<ExprId> {
        let (Ty::Reference(view), span) = (self.ty(id), self.module[id].span) else { return Ok(id) };
        match self.module.types[view].store {
            Ty::Atomic(_) => reject!(span, "an atomic can only be read by `atomicLoad`"),
            store if !self.module.types.facts(store).is_constructible() => {
                reject!(span, "cannot read a whole `{}`", self.name(store))
            }
            store => Ok(self.push(Kind::Load, &[id], store, span, Time::Run)),
        }
    }

    pub(super) fn value(&mut self, node: &ExpressionNode) -> Result<ExprId> {
        let id = self.expression(node)?;
        self.load(id)
    }

    pub(super) fn concrete_value(&mut self, node: &ExpressionNode) -> Result<ExprId> {
        let id = self.value(node)?;
        self.concretize(id)
    }

    pub(super) fn value_of_type(&mut self, node: &ExpressionNode, ty: Ty) -> Result<ExprId> {
        let id = self.value(node)?;
        self.convert(id, ty)
    }

    pub(super) fn concretize(&mut self, id: ExprId) -> Result<ExprId> {
        let ty = self.module.types.concrete(self.ty(id));
        self.convert(id, ty)
    }

    /// An automatic conversion.
    pub(super) fn convert(&mut self, id: ExprId, to: Ty) -> Result<ExprId> {
        let (from, span) = (self.ty(id), self.module[id].span);
        if from == to {
            return Ok(id);
        }
        if !self.module.types.converts(from, to) {
            reject!(span, "expected `{}`, but this is `{}`", self.name(to), self.name(from));
        }
        let constant = self.constant_of(id)?;
        let key = (constant.as_ptr(), to);
        if let Some(known) = self.conversions.get(&key) {
            return Ok(self.push(Kind::Constant(known.clone()), &[], to, span, Time::Const));
        }
        self.budget_constant(to, span)?;
        for ((value, from), to) in
            constant.iter().zip(self.module.types.numbers(from)).zip(self.module.types.numbers(to))
        {
            self.check_in_range(from.1.scalar().to_f64(value.bits), to.1.scalar(), span);
        }
        let converted = fold::convert(&self.module.types, &constant, from, to);
        if let (Ok(converted), Ty::Array(_)) = (&converted, to) {
            self.conversions.insert(key, converted.clone());
        }
        self.folded(converted, to, span)
    }

    /// The scalar type that all these scalars, vectors or matrices convert to.
    pub(super) fn common_prim(&self, ids: &[ExprId]) -> Option<Prim> {
        let mut prims = ids.iter().map(|&id| self.ty(id).prim());
        let first = prims.next()??;
        prims.try_fold(first, |common, prim| common.common(prim?))
    }

    pub(super) fn convert_prims(&mut self, ids: &[ExprId], prim: Prim) -> Result<Vec<ExprId>> {
        ids.iter().map(|&id| self.convert(id, self.ty(id).with(prim))).collect()
    }

    pub(super) fn constant_of(&self, id: ExprId) -> Result<Constant> {
        self.module[id]
            .constant()
            .cloned()
            .ok_or_else(|| invalid(self.module[id].span, "this must be a const-expression"))
    }

    pub(super) fn require_override_time(&self, id: ExprId) -> Result<()> {
        if self.module[id].time == Time::Run {
            reject!(self.module[id].span, "this must be a const-expression or an override-expression");
        }
        Ok(())
    }

    pub(super) fn require_integer(&self, id: ExprId) -> Result<()> {
        match self.ty(id) {
            Ty::Scalar(prim) if prim.is_integer() => Ok(()),
            other => reject!(self.module[id].span, "expected an integer, but this is `{}`", self.name(other)),
        }
    }

    /// The value of a const-expression of an integer type.
    pub(super) fn integer_of(&self, id: ExprId) -> Result<i128> {
        self.require_integer(id)?;
        let bits = self.constant_of(id)?[0].bits;
        Ok(self.ty(id).prim().map_or(0, |prim| prim.scalar().integer(bits)))
    }

    pub(super) fn constant_integer(&mut self, node: &ExpressionNode) -> Result<i128> {
        let id = self.concrete_value(node)?;
        self.integer_of(id)
    }

    /// The error for arguments that fit no overload.
    pub(super) fn mismatch<T>(&self, callee: &str, args: &[ExprId], span: Span) -> Result<T> {
        let types: Vec<_> = args.iter().take(20).map(|&arg| self.name(self.ty(arg))).collect();
        reject!(span, "`{callee}` cannot take ({})", types.join(", "))
    }
}
