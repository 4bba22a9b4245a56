//! Gives each descriptor one buffer. Shaders often declare one under several types.

use crate::directive::{Directive, Line};
use crate::setup::Binding;
use kerf_model::{Diagnostic, Entry, Resource, Slot, Space, Type};
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub struct Bound {
    /// One for each resource.
    pub bindings: Vec<Binding>,
    /// For each resource, the binding that has its buffer.
    pub owners: Vec<usize>,
}

pub fn bind(resources: &[Resource], entries: &[&Entry], lines: &[Line]) -> Result<Bound, Diagnostic> {
    let mut bindings: Vec<Binding> = resources.iter().map(Binding::of_resource).collect();
    entries.iter().flat_map(|entry| &entry.resources).for_each(|&index| bindings[index].is_used = true);
    let mut descriptors: BTreeMap<(bool, Slot), Vec<usize>> = BTreeMap::new();
    for (index, resource) in resources.iter().enumerate() {
        descriptors.entry((resource.space == Space::Immediate, resource.slot)).or_default().push(index);
    }
    let mut owners: Vec<usize> = (0..resources.len()).collect();
    for ((is_pushed, slot), mut sharing) in descriptors {
        // Entry points may mean unrelated things by one slot. What the passes use decides.
        let model = &resources[*sharing.iter().find(|&&index| bindings[index].is_used).unwrap_or(&sharing[0])];
        let kind = |it: &Resource| (it.space == Space::Uniform, it.texture);
        if let Some(&other) = sharing.iter().find(|&&it| bindings[it].is_used && kind(&resources[it]) != kind(model)) {
            let Resource { name, span, .. } = &resources[other];
            let message = format!("the passes use both `{}` and `{name}` at {slot}, which differ in kind", model.name);
            return Err(Diagnostic::error(message).at(*span));
        }
        sharing.retain(|&index| kind(&resources[index]) == kind(model));
        let owner = owner(&sharing, &bindings, lines)?;
        let used: Vec<Space> =
            sharing.iter().filter(|&&it| bindings[it].is_used).map(|&it| bindings[it].space).collect();
        for &index in &sharing {
            (owners[index], bindings[index].is_used) = (owner, index == owner && !used.is_empty());
        }
        if used.contains(&Space::ReadWrite) {
            bindings[owner].space = Space::ReadWrite;
        }
        bindings[owner].alias = (!is_pushed).then(|| slot.to_string());
    }
    Ok(Bound { bindings, owners })
}

/// The one that the lines name. Without any, the one that makes the default buffer large enough for all.
fn owner(sharing: &[usize], bindings: &[Binding], lines: &[Line]) -> Result<usize, Diagnostic> {
    let mut named: Option<usize> = None;
    for Line { directive, origin } in lines.iter().filter(|_| sharing.len() > 1) {
        let name = match directive {
            Directive::Buffer(data) | Directive::Expect(data) => &data.path.root,
            Directive::Texture(texture) => &texture.name,
            Directive::Tolerance { name, .. } => name,
            _ => continue,
        };
        let Some(&index) = sharing.iter().find(|&&index| bindings[index].name == *name) else { continue };
        let first = &bindings[*named.get_or_insert(index)];
        if first.name != *name {
            return Err(origin.error(format!("`{name}` and `{}` are one buffer; use one name for it", first.name)));
        }
    }
    let reach = |&&index: &&usize| {
        let Binding { ty, is_used, .. } = &bindings[index];
        Reverse((*is_used, ty.runtime_array().map(|(_, stride)| stride), ty.min_size()))
    };
    Ok(named.unwrap_or_else(|| *sharing.iter().min_by_key(reach).expect("a descriptor has a variable")))
}

/// Values cannot be laid out in a block that is empty, or whose parts lie inside one another.
pub fn overlap(binding: &Binding) -> Option<Diagnostic> {
    fn is_apart(ty: &Type) -> bool {
        match ty {
            Type::Array { element, stride, .. } => (1..=*stride).contains(&element.min_size()) && is_apart(element),
            Type::Struct { members, .. } => {
                let fits = |pair: &[kerf_model::Member]| {
                    pair[0].ty.runtime_array().is_none() && pair[0].offset < pair[1].offset
                };
                members.windows(2).all(fits) && members.iter().all(|member| is_apart(&member.ty))
            }
            _ => true,
        }
    }
    let Binding { name, ty, span, is_used, .. } = binding;
    let is_sound = is_apart(ty) && (ty.min_size() > 0 || !is_used);
    let message = || format!("kerf cannot lay out `{name}`: it is empty, or its parts overlap");
    (!is_sound).then(|| Diagnostic::error(message()).at(*span))
}
