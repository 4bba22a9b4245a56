//! From the way a type is written to the type.

use super::{Checker, Item, attributes};
use crate::error::{Result, reject, unsupported, within};
use crate::wgsl::syntax::span_of;
use crate::wgsl::tree::{Kind, Time};
use crate::wgsl::types::{Access, Count, Footprint, Prim, Space, TEXEL_FORMATS, Texels, Texture, Ty};
use crate::{ReadError, limits};
use kerf_model::Span;
use wgsl_parse::syntax::{Expression, ExpressionNode, TypeExpression};

/// The vector or matrix that a name starts with, as one of abstract integers, and the rest of the name.
pub fn shape_named(name: &str) -> Option<(Ty, &str)> {
    match *name.as_bytes() {
        [b'v', b'e', b'c', width @ b'2'..=b'4', ..] => Some((Ty::Vector(Prim::AbstractInt, width - b'0'), &name[4..])),
        [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4', ..] => {
            Some((Ty::Matrix(Prim::AbstractInt, columns - b'0', rows - b'0'), &name[6..]))
        }
        _ => None,
    }
}

impl Checker<'_> {
    /// `span` is that of whatever holds the specifier, which has none of its own.
    pub(super) fn specifier(&mut self, specifier: &TypeExpression, span: Span) -> Result<Ty> {
        let name = specifier.ident.name();
        match self.lookup(&name, span)? {
            Some(Item::Type(ty)) if specifier.template_args.is_none() => Ok(ty),
            Some(Item::Type(_)) => reject!(span, "`{name}` takes no template list"),
            Some(_) => reject!(span, "`{name}` is not a type"),
            None => self.predeclared_type(specifier, span)?.ok_or_else(|| self.unknown("type", &name, span)),
        }
    }

    pub(super) fn unknown(&self, what: &str, name: &str, span: Span) -> ReadError {
        if self.has_naga_extension || matches!(name, "acceleration_structure" | "ray_query") {
            return unsupported(span, &format!("`{name}`, if an extension of naga has it"));
        }
        crate::error::invalid(span, format!("there is no {what} `{name}`"))
    }

    pub(super) fn type_argument(&mut self, node: &ExpressionNode) -> Result<Ty> {
        match node.node() {
            Expression::TypeOrIdentifier(specifier) => self.specifier(specifier, span_of(node)),
            Expression::Parenthesized(inner) => self.type_argument(&inner.expression),
            _ => reject!(span_of(node), "expected a type"),
        }
    }

    /// `None` if WGSL has no type of that name.
    pub(super) fn predeclared_type(&mut self, specifier: &TypeExpression, span: Span) -> Result<Option<Ty>> {
        let name = specifier.ident.name();
        let arguments: Vec<_> = specifier.template_args.iter().flatten().map(|argument| &argument.expression).collect();
        let ty = match (name.as_str(), &arguments[..]) {
            ("array", [element, count @ ..]) if count.len() < 2 => {
                let element = self.type_argument(element)?;
                let count = self.count(count.first().copied(), 1)?;
                self.array_of(element, count, span)?
            }
            ("ptr", [space, store, access @ ..]) if access.len() < 2 => {
                let store = self.type_argument(store)?;
                self.pointer_to(store, space, access.first().copied(), span)?
            }
            (_, [first]) if *name != "buffer" => {
                let first = self.type_argument(first)?;
                return self.type_of(&name, first, span);
            }
            _ => return self.other_type(&name, &arguments, span),
        };
        Ok(Some(ty))
    }

    /// The types whose template list is one type.
    #[inline(never)]
    fn type_of(&mut self, name: &str, argument: Ty, span: Span) -> Result<Option<Ty>> {
        let prim = if let Ty::Scalar(prim) = argument { Some(prim) } else { None };
        let ty = match (name, shape_named(name), Texture::named(name)) {
            (_, Some((shape, "")), _) => {
                prim.filter(|prim| prim.is_float() || shape.width().is_some()).map(|prim| shape.with(prim))
            }
            (_, _, Some(texture @ Texture { texels: Texels::Sampled(_), .. })) => {
                let prim = prim.filter(|prim| matches!(prim, Prim::F32 | Prim::I32 | Prim::U32));
                prim.map(|prim| Ty::Texture(Texture { texels: Texels::Sampled(prim), ..texture }))
            }
            ("atomic", ..) => {
                if prim == Some(Prim::F32) {
                    self.breach(span, "`atomic<f32>` is an extension of naga, not of WGSL".into());
                }
                prim.filter(|&prim| prim.is_integer() || prim == Prim::F32).map(Ty::Atomic)
            }
            ("binding_array", ..) => Some(self.bindings(argument, Count::Runtime, span)?),
            _ if self.other_type(name, &[], span)?.is_some() => reject!(span, "`{name}` takes no template list"),
            _ => return Ok(None),
        };
        if ty.is_none() {
            reject!(span, "there is no `{name}` of `{}`", self.name(argument));
        }
        Ok(ty)
    }

    #[inline(never)]
    fn other_type(&mut self, name: &str, arguments: &[&ExpressionNode], span: Span) -> Result<Option<Ty>> {
        let ty = match (name, arguments, shape_named(name), Texture::named(name)) {
            ("sampler" | "sampler_comparison", [], ..) => Ty::Sampler { compares: name != "sampler" },
            ("buffer", [] | [_], ..) => {
                self.uses_extension("buffer_view");
                Ty::Buffer(self.count(arguments.first().copied(), if self.module.has_f16 { 2 } else { 4 })?)
            }
            ("binding_array", [element, count], ..) => {
                let (element, count) = (self.type_argument(element)?, self.count(Some(count), 1)?);
                self.bindings(element, count, span)?
            }
            (_, [], Some((shape, "f")), _) => shape.with(Prim::F32),
            (_, [], Some((shape, "h")), _) => shape.with(self.usable(Prim::F16, span)?),
            (_, [], Some((shape @ Ty::Vector(..), "i")), _) => shape.with(Prim::I32),
            (_, [], Some((shape @ Ty::Vector(..), "u")), _) => shape.with(Prim::U32),
            (_, [], _, Some(texture @ Texture { texels: Texels::Depth | Texels::External, .. })) => {
                Ty::Texture(texture)
            }
            (_, [format, access], _, Some(texture @ Texture { texels: Texels::Storage { .. }, .. })) => {
                Ty::Texture(Texture { texels: self.storage_texels(format, access)?, ..texture })
            }
            (_, [], ..) if let Some(prim) = Prim::NAMED.into_iter().find(|prim| prim.name() == name) => {
                Ty::Scalar(self.usable(prim, span)?)
            }
            ("array" | "ptr" | "atomic" | "buffer", ..) | (_, _, Some((_, "")), _) | (.., Some(_)) => {
                reject!(span, "`{name}` cannot have {} template arguments", arguments.len())
            }
            _ => return Ok(None),
        };
        self.within_type_limits(ty, span).map(Some)
    }

    /// Checks that the module may have numbers of this type.
    pub(super) fn usable(&mut self, prim: Prim, span: Span) -> Result<Prim> {
        match prim {
            Prim::F16 => self.require_enabled("f16", "`f16`", span)?,
            Prim::I64 | Prim::U64 | Prim::F64 => {
                self.breach(span, format!("`{}` is an extension of naga, not of WGSL", prim.name()))
            }
            _ => {}
        }
        Ok(prim)
    }

    pub(super) fn within_type_limits(&self, ty: Ty, span: Span) -> Result<Ty> {
        let facts = self.module.types.facts(ty);
        within(kerf_model::limits::NESTING, facts.depth.into(), span)?;
        within(limits::TYPE_BYTES, facts.size, span)?;
        Ok(ty)
    }

    pub(super) fn array_of(&mut self, element: Ty, count: Count, span: Span) -> Result<Ty> {
        let facts = self.module.types.facts(element);
        if !facts.plain || facts.footprint != Footprint::Fixed {
            reject!(span, "there is no array of `{}`", self.name(element));
        }
        let ty = Ty::Array(self.module.types.array(element, count));
        self.within_type_limits(ty, span)
    }

    fn bindings(&mut self, element: Ty, count: Count, span: Span) -> Result<Ty> {
        if !matches!(element, Ty::Texture(_) | Ty::Sampler { .. }) {
            return Err(unsupported(span, "a `binding_array` of buffers"));
        }
        self.breach(span, "`binding_array` is an extension of naga, not of WGSL".into());
        Ok(Ty::Bindings(self.module.types.array(element, count)))
    }

    /// The length of an array or buffer, which must be a positive multiple of `multiple`.
    fn count(&mut self, node: Option<&ExpressionNode>, multiple: u32) -> Result<Count> {
        let Some(node) = node else { return Ok(Count::Runtime) };
        let unevaluated = std::mem::take(&mut self.unevaluated);
        let count = self.concrete_value(node)?;
        self.unevaluated = unevaluated;
        self.require_integer(count)?;
        self.require_override_time(count)?;
        if self.module[count].time == Time::Override {
            self.declaration.sizes.push((count, multiple));
            let expr = &self.module[count];
            return Ok(Count::Override(if matches!(expr.kind, Kind::Same) { expr.args[0] } else { count }));
        }
        match u32::try_from(self.integer_of(count)?) {
            Ok(count) if count > 0 && count % multiple == 0 => Ok(Count::Fixed(count)),
            Ok(1..) => reject!(span_of(node), "this size must be a multiple of {multiple}"),
            _ => reject!(span_of(node), "this size must be positive"),
        }
    }

    fn enumerant<T>(&mut self, node: &ExpressionNode, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let (word, span) = (attributes::word(node).unwrap_or_default(), span_of(node));
        let Some(enumerant) = parse(&word) else { reject!(span, "expected {what}") };
        self.check_not_hidden(&word, what, span);
        Ok(enumerant)
    }

    pub(super) fn check_not_hidden(&mut self, word: &str, what: &str, span: Span) {
        if self.global_names.contains(word) || self.scopes.find(word).is_some() {
            self.breach(span, format!("`{word}` is hidden by a declaration, and is no longer {what} here"));
        }
    }

    #[inline(never)]
    fn pointer_to(
        &mut self,
        store: Ty,
        space: &ExpressionNode,
        access: Option<&ExpressionNode>,
        span: Span,
    ) -> Result<Ty> {
        let space = self.enumerant(space, "an address space", |word| {
            word.parse::<Space>().ok().filter(|&space| space != Space::Handle)
        })?;
        let access = access
            .map(|access| self.enumerant(access, "an access mode", |word| word.parse::<Access>().ok()))
            .transpose()?;
        let view = self.view(space, store, access, span)?;
        Ok(Ty::Pointer(self.module.types.view(view)))
    }

    fn storage_texels(&mut self, format: &ExpressionNode, access: &ExpressionNode) -> Result<Texels> {
        let index_of = |word: &str| TEXEL_FORMATS.iter().position(|known| *known == word);
        let index = self.enumerant(format, "a texel format", index_of)?;
        let mode = self.enumerant(access, "an access mode", |word| word.parse::<Access>().ok())?;
        if Some(index) >= index_of("rg11b10float") || mode == Access::Atomic {
            self.breach(span_of(format), "this storage texture is an extension of naga, not of WGSL".into());
        } else if Some(index) >= index_of("rgba16unorm") {
            self.uses_extension("texture_formats_tier1");
        }
        if mode != Access::Write {
            self.uses_extension("readonly_and_readwrite_storage_textures");
        }
        Ok(Texels::Storage { format: index as u8, readable: mode != Access::Write, writable: mode != Access::Read })
    }
}
