//! Members, components and elements, of values and through references and pointers.

use super::Checker;
use crate::error::{Result, reject};
use crate::expand::Operation;
use crate::wgsl::tree::{ExprId, Foreign, Kind, Root, Time};
use crate::wgsl::types::{Ty, View};
use kerf_model::Span;

fn swizzle(name: &str, width: u8) -> Option<Vec<u8>> {
    let picks = |letters: &str| {
        name.chars()
            .map(|letter| letters[..width.into()].find(letter).map(|pick| pick as u8))
            .collect::<Option<Vec<_>>>()
    };
    picks("xyzw").or_else(|| picks("rgba")).filter(|picks| picks.len() <= 4)
}

impl Checker<'_> {
    /// A pointer is followed as if it had a `*` before it.
    fn composite(&mut self, base: ExprId) -> ExprId {
        let Ty::Pointer(view) = self.ty(base) else { return base };
        self.uses_extension("pointer_composite_access");
        self.push(Kind::Same, &[base], Ty::Reference(view), self.module[base].span, Time::Run)
    }

    /// A part of a reference is a reference.
    fn part_type(&mut self, base: ExprId, store: Ty) -> Ty {
        self.module
            .types
            .view_of(self.ty(base))
            .map_or(store, |view| Ty::Reference(self.module.types.view(View { store, ..view })))
    }

    fn part(&mut self, base: ExprId, index: usize, span: Span) -> Result<ExprId> {
        let part = self.module.types.part(self.module.types.value_type(self.ty(base)), index);
        let ty = self.part_type(base, part.ty);
        self.derive(Kind::Part(index), &[base], ty, span)
    }

    pub(super) fn component(&mut self, base: ExprId, name: &str, span: Span) -> Result<ExprId> {
        let base = self.composite(base);
        match self.module.types.value_type(self.ty(base)) {
            Ty::Struct(id) if let Some(index) = self.module.types[id].find(name) => self.part(base, index, span),
            Ty::Vector(prim, width) if let Some(picks) = swizzle(name, width) => {
                if let [only] = picks[..] {
                    return self.part(base, only.into(), span);
                }
                let vector = self.load(base)?;
                let operation = Operation::Swizzle([0, 1, 2, 3].map(|at| picks.get(at).copied().unwrap_or(0)));
                self.operate(operation, &[vector], Ty::Vector(prim, picks.len() as u8), span)
            }
            whole => reject!(span, "`{}` has no member `{name}`", self.name(whole)),
        }
    }

    pub(super) fn element(&mut self, base: ExprId, index: ExprId, span: Span) -> Result<ExprId> {
        self.require_integer(index)?;
        let (mut base, index) = (self.composite(base), self.concretize(index)?);
        if self.module[index].time != Time::Const {
            base = self.concretize(base)?;
        }
        let whole = self.module.types.value_type(self.ty(base));
        if let Ty::Bindings(id) = whole {
            let kind = Kind::Foreign {
                meaning: Foreign::Unsupported,
                uniform_control: false,
                uniform_result: true,
                uniform_last_argument: false,
            };
            return Ok(self.push(kind, &[base, index], self.module.types[id].element, span, Time::Run));
        }
        let Some((element, ..)) = self.module.types.elements(whole) else {
            reject!(span, "`{}` cannot be indexed", self.name(whole))
        };
        let known = self.module[index].constant().map(|constant| constant[0]).filter(|value| value.mark.is_certain());
        if let Some(known) = known.filter(|known| known.bits < self.module.types.part_count(whole) as u64) {
            return self.part(base, known.bits as usize, span);
        }
        self.take_address(base);
        let ty = self.part_type(base, element);
        self.derive(Kind::Index, &[base, index], ty, span)
    }

    /// Keeps the variable behind a pointer or reference out of registers.
    pub(super) fn take_address(&mut self, view: ExprId) {
        if let Some(Root::Local(local)) = self.module[view].root {
            self.function.locals[local].needs_address = true;
        }
    }

    pub(super) fn address_of(&mut self, operand: ExprId, span: Span) -> Result<ExprId> {
        let Ty::Reference(view) = self.ty(operand) else {
            reject!(span, "`&` needs a variable or a part of one, but this is a value")
        };
        let expr = &self.module[operand];
        if matches!(expr.kind, Kind::Part(_) | Kind::Index)
            && matches!(self.module.types.value_type(self.ty(expr.args[0])), Ty::Vector(..))
        {
            reject!(span, "a component of a vector has no address");
        }
        Ok(self.push(Kind::Same, &[operand], Ty::Pointer(view), span, Time::Run))
    }
}
