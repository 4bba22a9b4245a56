//! Calls: finds what is called, and checks the arguments of the module's own functions.

use super::{Checker, Item};
use crate::error::{Result, reject};
use crate::wgsl::tree::{ExprId, Kind, Time, Write};
use crate::wgsl::types::{Count, Ty, View};
use kerf_model::Span;
use wgsl_parse::syntax::{FunctionCall, TypeExpression};

impl Checker<'_> {
    pub(super) fn call_expression(&mut self, call: &FunctionCall, span: Span) -> Result<ExprId> {
        let result = self.call(call, span)?;
        self.require_result(result, &call.ty)
    }

    #[inline(never)]
    fn require_result(&mut self, result: ExprId, callee: &TypeExpression) -> Result<ExprId> {
        match self.module[result].kind {
            _ if self.ty(result) == Ty::Void => reject!(self.module[result].span, "`{}` returns nothing", callee.ident),
            Kind::Atomic(_) => self.declaration.may_vary = true,
            _ => {}
        }
        Ok(result)
    }

    pub(super) fn call_statement(&mut self, call: &FunctionCall, span: Span) -> Result<ExprId> {
        let result = self.call(call, span)?;
        let may_drop = match self.module[result].kind {
            Kind::Call(function) => !self.module.functions[function].must_use,
            Kind::Atomic(_) => true,
            _ => self.ty(result) == Ty::Void,
        };
        if !may_drop {
            reject!(span, "the result of `{}` must be used", call.ty.ident);
        }
        Ok(result)
    }

    fn call(&mut self, call: &FunctionCall, span: Span) -> Result<ExprId> {
        let mut args = Vec::with_capacity(call.arguments.len());
        for node in &call.arguments {
            args.push(self.value(node)?);
        }
        self.resolve_call(&call.ty, &args, span)
    }

    #[inline(never)]
    fn resolve_call(&mut self, callee: &TypeExpression, args: &[ExprId], span: Span) -> Result<ExprId> {
        let name = callee.ident.name();
        let template = callee.template_args.as_deref();
        let builtin = match (self.lookup(&name, span)?, template) {
            (Some(Item::Function(function)), None) => return self.call_function(function, args, span),
            (Some(Item::Type(ty)), None) => return self.construct(ty, args, span),
            (Some(Item::Function(_) | Item::Type(_)), Some(_)) => reject!(span, "`{name}` takes no template list"),
            (Some(_), _) => reject!(span, "`{name}` is not a function or a type"),
            (None, None) => self.builtin(&name, args, span)?,
            (None, Some([argument])) if matches!(name.as_str(), "bitcast" | "bufferView" | "bufferArrayView") => {
                let ty = self.type_argument(&argument.expression)?;
                return if *name == "bitcast" {
                    self.bitcast(ty, args, span)
                } else {
                    self.buffer_view(&name, ty, args, span)
                };
            }
            (None, Some(_)) => None,
        };
        if let Some(result) = builtin {
            return Ok(result);
        }
        match self.predeclared_type(callee, span)? {
            Some(ty) => self.construct(ty, args, span),
            None if template.is_some() => Err(self.unknown("template", &name, span)),
            None => Err(self.unknown("function", &name, span)),
        }
    }

    /// `None` if WGSL has no function of that name.
    fn builtin(&mut self, name: &str, args: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        if matches!(name, "bitcast" | "bufferView" | "bufferArrayView") {
            reject!(span, "`{name}` needs a type, as in `{name}<u32>`");
        }
        for family in [
            Self::numeric_builtin,
            Self::inferred_constructor,
            Self::memory_builtin,
            Self::collective_builtin,
            Self::texture_builtin,
        ] {
            if let Some(result) = family(self, name, args, span)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn call_function(&mut self, index: usize, args: &[ExprId], span: Span) -> Result<ExprId> {
        let function = &self.module.functions[index];
        if function.is_entry {
            reject!(span, "the entry point `{}` cannot be called", function.name);
        }
        if args.len() != function.parameters {
            reject!(span, "`{}` takes {} arguments, not {}", function.name, function.parameters, args.len());
        }
        let result = function.result.unwrap_or(Ty::Void);
        let mut converted = Vec::new();
        for (position, &arg) in args.iter().enumerate() {
            let wanted = self.module.functions[index].locals[position].ty;
            converted.push(if self.narrows_buffer(self.ty(arg), wanted) { arg } else { self.convert(arg, wanted)? });
            if let Some(root) = self.module[arg].root {
                self.take_address(arg);
                self.function.writes.push(Write::PassedOn(root));
                if self
                    .module
                    .spine(arg)
                    .into_iter()
                    .any(|step| matches!(self.module[step].kind, Kind::Part(_) | Kind::Index))
                {
                    self.uses_extension("unrestricted_pointer_parameters");
                }
            }
        }
        Ok(self.push(Kind::Call(index), &converted, result, span, Time::Run))
    }

    /// A pointer to a `buffer` converts to one to a smaller or an unsized `buffer`.
    fn narrows_buffer(&self, from: Ty, to: Ty) -> bool {
        let Some((from, to)) = self.module.types.view_of(from).zip(self.module.types.view_of(to)) else { return false };
        View { store: to.store, ..from } == to
            && match (from.store, to.store) {
                (Ty::Buffer(Count::Fixed(from)), Ty::Buffer(Count::Fixed(to))) => to <= from,
                (Ty::Buffer(_), Ty::Buffer(Count::Runtime)) => true,
                _ => false,
            }
    }
}
