//! Declarations at module scope, and what `const`, `let`, `var` and `override` have in common.

use super::{Checker, Item, attributes};
use crate::error::{Result, reject};
use crate::wgsl::syntax::span_of;
use crate::wgsl::tree::{Declares, ExprId, Kind, Override, Time};
use crate::wgsl::types::{Field, Footprint, Ty};
use kerf_model::Span;
use std::collections::HashSet;
use wgsl_parse::syntax::{
    Declaration, DeclarationKind, ExpressionNode, GlobalDeclaration, GlobalDeclarationNode, Struct, StructMemberNode,
};

impl Checker<'_> {
    pub(super) fn declare(&mut self, node: &GlobalDeclarationNode) -> Result<Declares> {
        let span = span_of(node);
        let (name, item) = match node.node() {
            GlobalDeclaration::Void => return Ok(Declares::Other),
            GlobalDeclaration::ConstAssert(assertion) => {
                return self.const_assert(&assertion.expression).map(|()| Declares::Other);
            }
            GlobalDeclaration::TypeAlias(alias) => (&alias.ident, Item::Type(self.specifier(&alias.ty, span)?)),
            GlobalDeclaration::Struct(structure) => (&structure.ident, Item::Type(self.structure(structure, span)?)),
            GlobalDeclaration::Function(function) => (&function.ident, self.function(function, span)?),
            GlobalDeclaration::Declaration(declaration) => {
                let item = match declaration.kind {
                    DeclarationKind::Override => self.declare_override(declaration, span)?,
                    DeclarationKind::Var(_) => self.declare_global(declaration, span)?,
                    DeclarationKind::Const | DeclarationKind::Let => self.declare_const(declaration, span)?,
                };
                (&declaration.ident, item)
            }
        };
        self.items.insert(name.name().clone(), item.clone());
        Ok(match item {
            Item::Global(index) => Declares::Global(index),
            Item::Override(index) => Declares::Override(index),
            Item::Function(index) => Declares::Function(index),
            _ => Declares::Other,
        })
    }

    pub(super) fn const_assert(&mut self, node: &ExpressionNode) -> Result<()> {
        let condition = self.value_of_type(node, Ty::BOOL)?;
        if self.constant_of(condition)?[0].bits == 0 {
            reject!(span_of(node), "this `const_assert` fails");
        }
        Ok(())
    }

    /// The declared or inferred type, and the initializer in that type. Only a `const` stays abstract.
    pub(super) fn type_and_initializer(
        &mut self,
        declaration: &Declaration,
        span: Span,
    ) -> Result<(Ty, Option<ExprId>)> {
        if let DeclarationKind::Var(Some((space, access))) = declaration.kind {
            self.check_not_hidden(&space.to_string(), "an address space", span);
            if let Some(access) = access {
                self.check_not_hidden(&access.to_string(), "an access mode", span);
            }
        }
        let declared = declaration.ty.as_ref().map(|ty| self.specifier(ty, span)).transpose()?;
        let value = match (&declaration.initializer, declared) {
            (Some(node), Some(ty)) => self.value_of_type(node, ty)?,
            (Some(node), None) if declaration.kind == DeclarationKind::Const => self.value(node)?,
            (Some(node), None) => self.concrete_value(node)?,
            (None, Some(ty)) => return Ok((ty, None)),
            (None, None) => reject!(span, "`{}` needs a type or an initializer", declaration.ident),
        };
        Ok((self.ty(value), Some(value)))
    }

    pub(super) fn declare_const(&mut self, declaration: &Declaration, span: Span) -> Result<Item> {
        match self.type_and_initializer(declaration, span)? {
            (ty, Some(value)) => Ok(Item::Constant(ty, self.constant_of(value)?)),
            (_, None) => reject!(span, "a `const` needs an initializer"),
        }
    }

    fn declare_override(&mut self, declaration: &Declaration, span: Span) -> Result<Item> {
        self.allow_attributes(&declaration.attributes, &["id"], "an override")?;
        let id = match self.attribute_number(&declaration.attributes, "id")? {
            Some((id, span)) => match u16::try_from(id) {
                Ok(id) if self.override_ids.insert(id) => Some(id),
                Ok(id) => reject!(span, "another override has `@id({id})`"),
                Err(_) => reject!(span, "`@id` must be at most 65535"),
            },
            None => None,
        };
        let (ty, default) = self.type_and_initializer(declaration, span)?;
        if !matches!(ty, Ty::Scalar(_)) {
            reject!(span, "an override must be a scalar, not `{}`", self.name(ty));
        }
        default.into_iter().try_for_each(|default| self.require_override_time(default))?;
        let index = self.module.overrides.len();
        let expr = self.push(Kind::Override(index), default.as_slice(), ty, span, Time::Override);
        self.module.overrides.push(Override { name: declaration.ident.name().clone(), span, id, expr });
        Ok(Item::Override(index))
    }

    fn structure(&mut self, structure: &Struct, span: Span) -> Result<Ty> {
        let mut names = HashSet::new();
        let mut fields = Vec::new();
        for (index, member) in structure.members.iter().enumerate() {
            if !names.insert(member.ident.name().clone()) {
                reject!(span_of(member), "`{}` has two members `{}`", structure.ident, member.ident);
            }
            fields.push(self.field(member, index + 1 == structure.members.len())?);
        }
        let mut locations = HashSet::new();
        if let Some(field) = fields
            .iter()
            .find(|field| field.io.location.is_some() && !locations.insert((field.io.location, field.io.blend_source)))
        {
            reject!(field.span, "another member has this `@location`");
        }
        let ty = self.module.types.structure(structure.ident.name().clone(), fields);
        self.within_type_limits(ty, span)
    }

    fn field(&mut self, member: &StructMemberNode, is_last: bool) -> Result<Field> {
        let span = span_of(member);
        self.allow_attributes(&member.attributes, &[&attributes::IO[..], &["align", "size"]].concat(), "a member")?;
        let ty = self.specifier(&member.ty, span)?;
        let facts = self.module.types.facts(ty);
        match facts.footprint {
            Footprint::Fixed if facts.plain => {}
            Footprint::Runtime if matches!(ty, Ty::Array(_)) && is_last => {}
            Footprint::Runtime if matches!(ty, Ty::Array(_)) => {
                reject!(span, "only the last member can be a runtime-sized array")
            }
            _ => reject!(span, "a member cannot have the type `{}`", self.name(ty)),
        }
        let (align, size) =
            (self.attribute_number(&member.attributes, "align")?, self.attribute_number(&member.attributes, "size")?);
        if let Some((_, span)) = align.filter(|&(align, _)| !align.is_power_of_two() || align < facts.align) {
            reject!(span, "`@align` must be a power of two, and at least {} for `{}`", facts.align, self.name(ty));
        }
        match size {
            Some((_, span)) if facts.footprint != Footprint::Fixed => {
                reject!(span, "a runtime-sized array cannot have `@size`")
            }
            Some((size, span)) if u64::from(size) < facts.size => {
                reject!(span, "`@size` must be at least {} for `{}`", facts.size, self.name(ty))
            }
            _ => {}
        }
        let io = self.io(&member.attributes, ty)?;
        Ok(Field {
            name: member.ident.name().clone(),
            span,
            ty,
            align: align.map(|given| given.0),
            size: size.map(|given| given.0),
            io,
        })
    }
}
