//! Value constructors and `bitcast`.

use super::Checker;
use super::specifier::shape_named;
use crate::error::{Result, reject};
use crate::expand::Operation;
use crate::ir::Op;
use crate::wgsl::tree::{ExprId, Kind};
use crate::wgsl::types::{Count, Prim, Ty};
use kerf_model::Span;

impl Checker<'_> {
    pub(super) fn construct(&mut self, ty: Ty, args: &[ExprId], span: Span) -> Result<ExprId> {
        if !self.module.types.facts(ty).is_constructible() {
            reject!(span, "a `{}` cannot be constructed", self.name(ty));
        }
        if args.is_empty() {
            return self.zero(ty, span);
        }
        let Some(prim) = ty.prim() else {
            let count = self.module.types.part_count(ty);
            if args.len() != count {
                reject!(span, "`{}` takes {count} arguments, not {}", self.name(ty), args.len());
            }
            let parts =
                args.iter().enumerate().map(|(index, &arg)| self.convert(arg, self.module.types.part(ty, index).ty));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            return self.operate(Operation::Construct, &parts, ty, span);
        };
        if let [arg] = *args
            && self.ty(arg).with(prim) == ty
        {
            let operation =
                if self.ty(arg) == ty { Operation::Construct } else { Operation::Each(Op::Convert(prim.scalar())) };
            return self.operate(operation, args, ty, span);
        }
        let shapes: Vec<_> = args.iter().map(|&arg| self.ty(arg).width()).collect();
        let fills = match ty {
            Ty::Vector(_, width) => {
                shapes == [Some(1)]
                    || shapes.iter().map(|width| width.map(usize::from)).sum::<Option<usize>>() == Some(width.into())
            }
            Ty::Matrix(_, columns, rows) => {
                shapes == vec![Some(rows); columns.into()] || shapes == vec![Some(1); (columns * rows).into()]
            }
            _ => false,
        };
        if !fills {
            return self.mismatch(&self.name(ty), args, span);
        }
        let parts = self.convert_prims(args, prim)?;
        self.operate(Operation::Construct, &parts, ty, span)
    }

    /// `vec3(...)`, `mat2x2(...)` and `array(...)`, whose arguments give their type.
    pub(super) fn inferred_constructor(&mut self, name: &str, args: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        let ty = match (shape_named(name), args) {
            (Some((shape @ Ty::Vector(..), "")), []) => Some(shape),
            (Some((shape @ Ty::Vector(..), "")), _) => self.common_prim(args).map(|prim| shape.with(prim)),
            (Some((shape, "")), _) => {
                self.common_prim(args).map(Prim::as_float).filter(|prim| prim.is_float()).map(|prim| shape.with(prim))
            }
            (_, [first, ..]) if name == "array" => {
                let mut element = self.ty(*first);
                for &arg in args {
                    if self.module.types.converts(element, self.ty(arg)) {
                        element = self.ty(arg);
                    }
                }
                Some(self.array_of(element, Count::Fixed(args.len() as u32), span)?)
            }
            _ => return Ok(None),
        };
        ty.map_or_else(|| self.mismatch(name, args, span), Ok).and_then(|ty| self.construct(ty, args, span)).map(Some)
    }

    pub(super) fn bitcast(&mut self, to: Ty, args: &[ExprId], span: Span) -> Result<ExprId> {
        let bytes =
            |ty: Ty| Some(ty.prim().filter(|&prim| prim != Prim::Bool)?.scalar().size() * usize::from(ty.width()?));
        if let [arg] = *args {
            let from = self.ty(arg);
            // An abstract integer need not fit an `i32` to become a `u32`.
            let keeps_value = from.prim() == Some(Prim::AbstractInt) && from.with(Prim::U32) == to;
            let arg = if keeps_value { self.convert(arg, to)? } else { self.concretize(arg)? };
            if bytes(to).is_some() && bytes(self.ty(arg)) == bytes(to) {
                let kind = Kind::Pure(if self.ty(arg) == to { Operation::Construct } else { Operation::Bitcast });
                return self.derive(kind, &[arg], to, span);
            }
        }
        self.mismatch(&format!("bitcast<{}>", self.name(to)), args, span)
    }
}
