//! What is alike for WGSL and SPIR-V for Vulkan, whose kernels have an [`Interface`].

use crate::directive::{Directive, only};
use crate::error::{clip, suggestion};
use crate::setup::{Binding, Role};
use crate::{Case, CaseError, number};
use kerf_model::{Constant, Diagnostic, Entry, Interface, Language, Override, Resource};

impl Binding {
    pub fn of_resource(resource: &Resource) -> Self {
        Self {
            name: resource.name.clone(),
            alias: None,
            span: Some(resource.span),
            slot: resource.slot,
            space: resource.space,
            ty: resource.ty.clone(),
            role: Role::Resource,
            encodings: Vec::new(),
            is_used: false,
        }
    }
}

pub fn answers_to(known: &Override, name: &str) -> bool {
    known.name == name || known.id.is_some_and(|id| name.parse() == Ok(id))
}

impl Case {
    pub(crate) fn refuse_other_resources(&self, entries: &[&Entry]) -> Result<(), CaseError> {
        let Some((name, span)) = entries.iter().find_map(|entry| entry.other_resource.as_ref()) else { return Ok(()) };
        let arrays = if self.language() == Language::Wgsl { "" } else { "; only a script can bind an array of them" };
        let message = format!(
            "kerf cannot supply `{name}`: it binds buffers, and plain textures to load from and store to, \
             but no samplers, as filtering is unsupported{arrays}"
        );
        Err(self.unsupported(Diagnostic::error(message).at(*span)))
    }

    /// The overrides or specialization constants that `scalar` lines set.
    pub(crate) fn constants(&self, interface: &Interface) -> Result<Vec<Constant>, Diagnostic> {
        let (overrides, is_wgsl) = (&interface.overrides, self.language() == Language::Wgsl);
        let kind = if is_wgsl { "override" } else { "specialization constant" };
        let mut lines = vec![Vec::new(); overrides.len()];
        for line in &self.lines {
            let Directive::Scalar { name, scalar, value } = &line.directive else { continue };
            let index = overrides.iter().position(|known| answers_to(known, name)).ok_or_else(|| {
                let hint = suggestion(name, overrides.iter().map(|known| known.name.as_str()));
                line.origin.error(format!("the kernel has no {kind} `{}`{hint}", clip(name)))
            })?;
            lines[index].push(((*scalar, value), &line.origin));
        }
        let mut constants = Vec::new();
        for (Override { name, id, scalar, .. }, lines) in overrides.iter().zip(lines) {
            let Some(((named, value), origin)) = only(&format!("scalar {name}"), lines)? else { continue };
            if let Some(named) = named.filter(|named| named != scalar) {
                return Err(origin.error(format!("the {kind} `{name}` is {scalar}, not {named}")));
            }
            let bits = number::bits(value, *scalar).map_err(|cause| origin.error(cause))?;
            if is_wgsl && !scalar.to_f64(bits).is_finite() {
                return Err(origin.error("an override must be finite"));
            }
            constants.push(Constant { name: name.clone(), id: *id, scalar: *scalar, bits });
        }
        Ok(constants)
    }
}
