//! `enable`, `requires` and diagnostic filters.

use super::Checker;
use crate::error::{Result, reject, unsupported};
use crate::wgsl::syntax::span_of;
use kerf_model::Span;
use std::collections::{HashMap, HashSet};
use wgsl_parse::syntax::{Attribute, AttributeNode, DiagnosticSeverity, GlobalDirective};

const ENABLE_EXTENSIONS: &[&str] =
    &["f16", "clip_distances", "dual_source_blending", "subgroups", "primitive_index", "subgroup_size_control"];

const LANGUAGE_EXTENSIONS: &[&str] = &[
    "readonly_and_readwrite_storage_textures",
    "packed_4x8_integer_dot_product",
    "unrestricted_pointer_parameters",
    "pointer_composite_access",
    "uniform_buffer_standard_layout",
    "subgroup_id",
    "subgroup_uniformity",
    "texture_and_sampler_let",
    "texture_formats_tier1",
    "linear_indexing",
    "immediate_address_space",
    "fragment_depth",
    "buffer_view",
];

/// The uniformity rules that a filter has made less than errors.
#[derive(Clone, Copy, Default)]
pub struct Filters {
    pub excuses_derivatives: bool,
    pub excuses_subgroups: bool,
}

impl Checker<'_> {
    pub(super) fn directives(&mut self, directives: &[GlobalDirective]) -> Result<()> {
        let mut filters = HashMap::new();
        for directive in directives {
            match directive {
                GlobalDirective::Enable(enable) => enable.extensions.iter().try_for_each(|name| self.enable(name))?,
                GlobalDirective::Requires(requires) => {
                    for name in &requires.extensions {
                        match LANGUAGE_EXTENSIONS.iter().find(|known| *known == name) {
                            Some(known) => self.uses_extension(known),
                            None => reject!(self.find_word(name), "there is no language extension `{name}`"),
                        }
                    }
                }
                GlobalDirective::Diagnostic(filter) => {
                    let rule = &filter.rule_name;
                    if filters.insert(rule, &filter.severity).is_some_and(|earlier| *earlier != filter.severity) {
                        reject!(self.find_word(rule), "`{rule}` is given two severities");
                    }
                    self.filter(rule, &filter.severity);
                }
            }
        }
        self.required.clone_from(&self.module.language_extensions);
        Ok(())
    }

    /// Directives have no spans in the tree, but they come first in the source.
    fn find_word(&self, word: &str) -> Span {
        self.source.find(word).map_or_else(Span::default, |start| (start..start + word.len()).into())
    }

    fn enable(&mut self, name: &str) -> Result<()> {
        match ENABLE_EXTENSIONS.iter().find(|known| **known == name) {
            Some(known) if self.enabled.contains(known) => {}
            Some(&"subgroup_size_control") => self.enabled.extend(["subgroup_size_control", "subgroups"]),
            Some(known) => self.enabled.push(known),
            // The types that these bring are breaches, or unsupported, where they are used.
            None if name.starts_with("wgpu_") || name == "draw_index" => {
                if !std::mem::replace(&mut self.has_naga_extension, true) {
                    self.breach(self.find_word(name), format!("`{name}` is an extension of naga, not of WGSL"));
                }
            }
            None if name.starts_with("chromium_") => {
                return Err(unsupported(self.find_word(name), &format!("`enable {name}`")));
            }
            None => reject!(self.find_word(name), "there is no extension `{name}`"),
        }
        self.module.has_f16 |= name == "f16";
        Ok(())
    }

    pub(super) fn require_enabled(&mut self, extension: &str, construct: &str, span: Span) -> Result<()> {
        match extension {
            _ if self.enabled.contains(&extension) => {}
            "subgroups" | "primitive_index" => {
                self.breach(span, format!("`enable {extension};` is missing, which only naga lets pass"))
            }
            _ => reject!(span, "{construct} needs `enable {extension};`"),
        }
        Ok(())
    }

    fn filter(&mut self, rule: &str, severity: &DiagnosticSeverity) {
        let excuses = *severity != DiagnosticSeverity::Error;
        match rule {
            "derivative_uniformity" => self.filters.excuses_derivatives = excuses,
            "subgroup_uniformity" => self.filters.excuses_subgroups = excuses,
            _ => {}
        }
    }

    /// Applies the `@diagnostic` attributes among these. The caller restores the filters at the end of their range.
    pub(super) fn apply_filters(&mut self, attributes: &[AttributeNode]) -> Result<()> {
        let mut rules = HashSet::new();
        for attribute in attributes {
            let Attribute::Diagnostic(filter) = attribute.node() else { continue };
            if !rules.insert(&filter.rule) {
                reject!(span_of(attribute), "`{}` is filtered twice here", filter.rule);
            }
            self.filter(&filter.rule, &filter.severity);
        }
        Ok(())
    }
}
