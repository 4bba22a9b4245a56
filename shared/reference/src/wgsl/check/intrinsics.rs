//! The built-in functions that work on memory: atomics, barriers, lengths and buffer views.

use super::Checker;
use crate::error::{Result, reject};
use crate::ir::{AtomicOp, Op};
use crate::wgsl::tree::{ExprId, Kind, Stage, Time, Write};
use crate::wgsl::types::{Count, Footprint, Prim, Returned, Space, Ty, View};
use kerf_model::Span;

/// With the number of arguments after the pointer.
fn atomic_op(name: &str) -> Option<(AtomicOp, usize)> {
    let update = |op| (AtomicOp::Update(op), 1);
    Some(match name.strip_prefix("atomic")? {
        "Load" => (AtomicOp::Load, 0),
        "Store" | "Exchange" => (AtomicOp::Exchange, 1),
        "CompareExchangeWeak" => (AtomicOp::CompareExchange, 2),
        "Add" => update(Op::Add),
        "Sub" => update(Op::Subtract),
        "Min" => update(Op::Min),
        "Max" => update(Op::Max),
        "And" => update(Op::And),
        "Or" => update(Op::Or),
        "Xor" => update(Op::Xor),
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn memory_builtin(&mut self, name: &str, args: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        if let Some((op, operands)) = atomic_op(name) {
            return self.atomic(name, op, operands, args, span).map(Some);
        }
        let types = &self.module.types;
        let view = if let [only] = *args { types.view_of(self.ty(only)) } else { None };
        let checked = match name {
            "workgroupBarrier" | "storageBarrier" | "textureBarrier" => args.is_empty().then(|| {
                (Kind::Barrier { workgroup: name == "workgroupBarrier", buffers: name != "workgroupBarrier" }, Ty::Void)
            }),
            "workgroupUniformLoad" => {
                view.filter(|view| view.space == Space::Workgroup).and_then(|view| match view.store {
                    Ty::Atomic(prim) => Some((Kind::UniformLoad, Ty::Scalar(prim))),
                    store => types.facts(store).is_constructible().then_some((Kind::UniformLoad, store)),
                })
            }
            "arrayLength" => view
                .filter(|view| matches!(view.store, Ty::Array(id) if types[id].count == Count::Runtime))
                .map(|_| (Kind::Length, Ty::U32)),
            "bufferLength" => view.filter(|view| matches!(view.store, Ty::Buffer(_))).map(|_| (Kind::Length, Ty::U32)),
            _ => return Ok(None),
        };
        let Some((kind, ty)) = checked else { return self.mismatch(name, args, span) };
        if !matches!(kind, Kind::Length) {
            self.only_in(&[Stage::Compute], &format!("`{name}`"), span);
        }
        Ok(Some(self.push(kind, args, ty, span, Time::Run)))
    }

    fn atomic(&mut self, name: &str, op: AtomicOp, operands: usize, args: &[ExprId], span: Span) -> Result<ExprId> {
        let store =
            args.first().and_then(|&pointer| self.module.types.view_of(self.ty(pointer))).map(|view| view.store);
        let takes_floats = matches!(op, AtomicOp::Load | AtomicOp::Exchange | AtomicOp::Update(Op::Add | Op::Subtract));
        let number = match store {
            Some(Ty::Atomic(prim)) if args.len() == 1 + operands && (prim != Prim::F32 || takes_floats) => {
                Ty::Scalar(prim)
            }
            _ => return self.mismatch(name, args, span),
        };
        let mut converted = vec![args[0]];
        for &operand in &args[1..] {
            converted.push(self.convert(operand, number)?);
        }
        if op != AtomicOp::Load {
            self.function.writes.extend(self.module[args[0]].root.map(Write::Assigned));
        }
        self.declaration.may_vary |= number == Ty::F32 || matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange);
        self.only_in(&[Stage::Compute, Stage::Fragment], &format!("`{name}`"), span);
        let result = match op {
            _ if name == "atomicStore" => Ty::Void,
            AtomicOp::CompareExchange => self.module.types.returned(Returned::CompareExchange, number),
            _ => number,
        };
        Ok(self.push(Kind::Atomic(op), &converted, result, span, Time::Run))
    }

    pub(super) fn buffer_view(&mut self, name: &str, store: Ty, args: &[ExprId], span: Span) -> Result<ExprId> {
        let is_sized = name == "bufferArrayView";
        let buffer = args.first().and_then(|&pointer| self.module.types.view_of(self.ty(pointer)));
        let Some(buffer) =
            buffer.filter(|view| matches!(view.store, Ty::Buffer(_)) && args.len() == 2 + usize::from(is_sized))
        else {
            return self.mismatch(name, args, span);
        };
        let facts = self.module.types.facts(store);
        let has_right_footprint =
            facts.footprint == Footprint::Runtime || (facts.footprint == Footprint::Fixed && !is_sized);
        if !facts.plain || !facts.host_shareable || facts.has_atomic || !has_right_footprint {
            reject!(span, "`{name}` cannot give a view of `{}`", self.name(store));
        }
        self.view(buffer.space, store, None, span)?;
        let mut converted = vec![args[0]];
        for &number in &args[1..] {
            converted.push(self.convert(number, if self.ty(number) == Ty::U32 { Ty::U32 } else { Ty::I32 })?);
        }
        let ty = Ty::Pointer(self.module.types.view(View { store, ..buffer }));
        self.derive(Kind::BufferView, &converted, ty, span)
    }
}
