//! Function declarations.

use super::{Checker, Item, attributes};
use crate::error::{Result, reject};
use crate::wgsl::tree::{Behavior, Function, Io, Local, LocalId, Root};
use crate::wgsl::types::{Space, Ty};
use kerf_model::Span;
use wgsl_parse::syntax::{self, AttributeNode};

const ATTRIBUTES: &[&str] =
    &["compute", "vertex", "fragment", "workgroup_size", "subgroup_size", "must_use", "diagnostic"];

impl Checker<'_> {
    pub(super) fn function(&mut self, declared: &syntax::Function, whole: Span) -> Result<Item> {
        let name = declared.ident.name().clone();
        let span = self.heading(&name, &declared.attributes, whole);
        self.allow_attributes(&declared.attributes, ATTRIBUTES, "a function")?;
        let stage = super::entry::stage(&declared.attributes, span)?;
        let mut parameters = Vec::new();
        for parameter in &declared.parameters {
            let ty = self.specifier(&parameter.ty, span)?;
            match ty {
                Ty::Pointer(id) if matches!(self.module.types[id].space, Space::Function | Space::Private) => {}
                Ty::Pointer(_) => self.uses_extension("unrestricted_pointer_parameters"),
                _ if ty.is_handle() || self.module.types.facts(ty).is_constructible() => {}
                _ => reject!(span, "the parameter `{}` cannot have the type `{}`", parameter.ident, self.name(ty)),
            }
            parameters.push((ty, self.signature_io(&parameter.attributes, ty, stage.is_some())?));
        }
        let result = match &declared.return_type {
            Some(specifier) => {
                let ty = self.specifier(specifier, span)?;
                if !self.module.types.facts(ty).is_constructible() {
                    reject!(span, "a function cannot return `{}`", self.name(ty));
                }
                Some((ty, self.signature_io(&declared.return_attributes, ty, stage.is_some())?))
            }
            None => None,
        };
        let must_use = attributes::find(&declared.attributes, "must_use").is_some();
        if must_use && result.is_none() {
            reject!(span, "`@must_use` needs a function that returns a value");
        }
        if let Some(stage) = stage {
            self.entry_point(stage, &declared.attributes, &parameters, result, span)?;
        }

        let result = result.map(|(ty, _)| ty);
        self.function = Function {
            name,
            parameters: parameters.len(),
            result,
            must_use,
            is_entry: stage.is_some(),
            ..Function::default()
        };
        let filters = self.filters;
        self.apply_filters(&declared.attributes)?;
        self.scopes.enter();
        for (parameter, (ty, _)) in declared.parameters.iter().zip(parameters) {
            let root = matches!(ty, Ty::Pointer(_)).then_some(Root::Local(self.function.locals.len()));
            let local = self.local(&parameter.ident.name(), ty, root);
            self.bind(&parameter.ident.name(), Item::Local(local), span)?;
        }
        self.function.body = self.statements(&declared.body)?;
        self.scopes.leave();
        self.filters = filters;
        if result.is_some() && Behavior::of(&self.function.body).has(Behavior::NEXT) {
            reject!(span, "`{}` can reach its end without returning a value", self.function.name);
        }
        self.module.functions.push(std::mem::take(&mut self.function));
        Ok(Item::Function(self.module.functions.len() - 1))
    }

    /// The function's name in the source, which is a better place for a message than all of its text.
    fn heading(&self, name: &str, attributes: &[AttributeNode], whole: Span) -> Span {
        let from = attributes.last().map_or(whole.start as usize, |last| last.span().end);
        let text = &self.source[from..whole.end as usize];
        let start = text.find("fn").and_then(|keyword| Some(from + keyword + 2 + text[keyword + 2..].find(name)?));
        start.map_or(whole, |start| (start..start + name.len()).into())
    }

    fn signature_io(&mut self, attributes: &[AttributeNode], ty: Ty, is_entry: bool) -> Result<Io> {
        if is_entry {
            self.allow_attributes(attributes, &attributes::IO[..4], "a parameter or result")?;
        } else {
            self.allow_attributes(attributes, &[], "a parameter or result of an ordinary function")?;
        }
        self.io(attributes, ty)
    }

    pub(super) fn local(&mut self, name: &str, ty: Ty, root: Option<Root>) -> LocalId {
        self.function.locals.push(Local { name: name.into(), ty, root, needs_address: false });
        self.function.locals.len() - 1
    }

    pub(super) fn bind(&mut self, name: &str, item: Item, span: Span) -> Result<()> {
        if !self.scopes.declare(name, item) {
            reject!(span, "`{name}` is declared twice in one scope");
        }
        Ok(())
    }
}
