//! Which attributes may stand where, and their values.

use super::Checker;
use super::entry::BUILTINS;
use crate::error::{Result, reject, unsupported};
use crate::wgsl::syntax::{BUILTIN_ATTRIBUTE, span_of};
use crate::wgsl::tree::Io;
use crate::wgsl::types::{ArrayId, Prim, Ty};
use kerf_model::Span;
use wgsl_parse::syntax::{
    Attribute, AttributeNode, CustomAttribute, Expression, ExpressionNode, InterpolationSampling, InterpolationType,
};

pub const IO: [&str; 5] = ["builtin", "location", "interpolate", "invariant", "blend_src"];
/// They change nothing that the reference models.
const NAGA_HINTS: [&str; 3] = ["early_depth_test", "coherent", "volatile"];

pub fn name(attribute: &Attribute) -> &str {
    match attribute {
        Attribute::Align(_) => "align",
        Attribute::Binding(_) => "binding",
        Attribute::BlendSrc(_) => "blend_src",
        Attribute::Builtin(_) => "builtin",
        Attribute::Const => "const",
        Attribute::Diagnostic(_) => "diagnostic",
        Attribute::Group(_) => "group",
        Attribute::Id(_) => "id",
        Attribute::Interpolate(_) => "interpolate",
        Attribute::Invariant => "invariant",
        Attribute::Location(_) => "location",
        Attribute::MustUse => "must_use",
        Attribute::Size(_) => "size",
        Attribute::WorkgroupSize(_) => "workgroup_size",
        Attribute::Vertex => "vertex",
        Attribute::Fragment => "fragment",
        Attribute::Compute => "compute",
        Attribute::EarlyDepthTest(_) => "early_depth_test",
        Attribute::Custom(custom) if custom.name == BUILTIN_ATTRIBUTE => "builtin",
        Attribute::Custom(custom) => &custom.name,
    }
}

/// Those that are expressions.
pub fn arguments(attribute: &Attribute) -> Vec<&ExpressionNode> {
    use Attribute::*;
    match attribute {
        Align(value) | Binding(value) | BlendSrc(value) | Group(value) | Id(value) | Location(value) | Size(value) => {
            vec![value]
        }
        WorkgroupSize(size) => [Some(&size.x), size.y.as_ref(), size.z.as_ref()].into_iter().flatten().collect(),
        Custom(custom) if custom.name != BUILTIN_ATTRIBUTE => custom.arguments.iter().flatten().collect(),
        _ => Vec::new(),
    }
}

pub fn find<'a>(attributes: &'a [AttributeNode], wanted: &str) -> Option<&'a AttributeNode> {
    attributes.iter().find(|attribute| name(attribute) == wanted)
}

/// The word that an expression is, if it is just one.
pub fn word(node: &ExpressionNode) -> Option<String> {
    match node.node() {
        Expression::TypeOrIdentifier(name) if name.template_args.is_none() => Some(name.ident.name().clone()),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn allow_attributes(
        &mut self,
        attributes: &[AttributeNode],
        allowed: &[&str],
        place: &str,
    ) -> Result<()> {
        let mut seen = Vec::new();
        for attribute in attributes {
            let (name, span) = (name(attribute), span_of(attribute));
            if NAGA_HINTS.contains(&name) {
                self.breach(span, format!("`@{name}` is an extension of naga, not of WGSL"));
            } else if !allowed.contains(&name) && self.has_naga_extension && attribute.is_custom() {
                return Err(unsupported(span, &format!("`@{name}`")));
            } else if !allowed.contains(&name) {
                reject!(span, "{place} cannot have `@{name}`");
            } else if seen.contains(&name) {
                reject!(span, "`@{name}` is given twice");
            } else if name != "diagnostic" {
                seen.push(name);
            }
        }
        Ok(())
    }

    /// The value of the attribute of this name, which must not be negative.
    pub(super) fn attribute_number(&mut self, attributes: &[AttributeNode], name: &str) -> Result<Option<(u32, Span)>> {
        let Some(attribute) = find(attributes, name) else { return Ok(None) };
        let [argument] = arguments(attribute)[..] else { reject!(span_of(attribute), "`@{name}` takes one argument") };
        let number = self.constant_integer(argument)?;
        match u32::try_from(number) {
            Ok(number) => Ok(Some((number, span_of(attribute)))),
            Err(_) => reject!(span_of(argument), "`@{name}` cannot be {number}"),
        }
    }

    /// Reads and checks the attributes of [`IO`].
    pub(super) fn io(&mut self, attributes: &[AttributeNode], ty: Ty) -> Result<Io> {
        let mut io = Io::default();
        if let Some(attribute) = find(attributes, "builtin")
            && let Attribute::Custom(custom) = attribute.node()
        {
            io.builtin = Some(self.builtin_value(custom, ty, span_of(attribute))?);
        }
        if let Some((location, span)) = self.attribute_number(attributes, "location")? {
            if io.builtin.is_some() || ty.width().is_none() || ty.prim() == Some(Prim::Bool) {
                reject!(span, "`@location` needs a numeric scalar or vector that is not a built-in value");
            }
            io.location = Some(location);
        }
        if let Some((source, span)) = self.attribute_number(attributes, "blend_src")? {
            self.require_enabled("dual_source_blending", "`@blend_src`", span)?;
            if source > 1 || io.location != Some(0) {
                reject!(span, "`@blend_src` must be 0 or 1, and needs `@location(0)`");
            }
            io.blend_source = Some(source);
        }
        for attribute in attributes {
            match attribute.node() {
                Attribute::Invariant if io.builtin != Some("position") => {
                    reject!(span_of(attribute), "`@invariant` needs `@builtin(position)`")
                }
                Attribute::Interpolate(_) if io.location.is_none() => {
                    reject!(span_of(attribute), "`@interpolate` needs `@location`")
                }
                Attribute::Interpolate(how) => {
                    io.flat = how.ty == InterpolationType::Flat;
                    let picks_vertex =
                        |sampling| matches!(sampling, InterpolationSampling::First | InterpolationSampling::Either);
                    if how.sampling.is_some_and(|sampling| picks_vertex(sampling) != io.flat) {
                        reject!(span_of(attribute), "this sampling does not go with this type of interpolation");
                    }
                }
                _ => {}
            }
        }
        Ok(io)
    }

    fn builtin_value(&mut self, attribute: &CustomAttribute, ty: Ty, span: Span) -> Result<&'static str> {
        let words: Option<Vec<_>> = attribute.arguments.iter().flatten().map(word).collect();
        let name = match words.as_deref() {
            Some([name]) => name,
            Some([name, mode]) if name == "frag_depth" && (mode == "less" || mode == "greater") => {
                self.uses_extension("fragment_depth");
                name
            }
            _ => reject!(span, "`@builtin` takes the name of a built-in value"),
        };
        let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.name == name) else {
            if self.has_naga_extension {
                return Err(unsupported(span, &format!("`@builtin({name})`")));
            }
            reject!(span, "there is no built-in value `{name}`");
        };
        let is_distances = |id: ArrayId| {
            self.module.types[id].element == Ty::F32
                && self.module.types[id].count.fixed().is_some_and(|count| count <= 8)
        };
        match builtin.ty {
            Some(wanted) if wanted != ty => {
                reject!(span, "`{name}` has the type `{}`, not `{}`", self.name(wanted), self.name(ty))
            }
            None if !matches!(ty, Ty::Array(id) if is_distances(id)) => {
                reject!(span, "`{name}` is an array of at most 8 `f32`")
            }
            _ => {}
        }
        match builtin.name {
            "clip_distances" | "primitive_index" => self.require_enabled(builtin.name, "this built-in value", span)?,
            "subgroup_size" | "subgroup_invocation_id" => {
                self.require_enabled("subgroups", "this built-in value", span)?
            }
            "subgroup_id" | "num_subgroups" => {
                self.require_enabled("subgroups", "this built-in value", span)?;
                self.uses_extension("subgroup_id");
            }
            "global_invocation_index" | "workgroup_index" => self.uses_extension("linear_indexing"),
            "view_index" | "barycentric" | "barycentric_no_perspective" | "draw_index" => {
                self.breach(span, format!("`{name}` is an extension of naga, not of WGSL"));
            }
            _ => {}
        }
        Ok(builtin.name)
    }
}
