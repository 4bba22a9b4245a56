//! How a case applies to a WGSL kernel: its variables, its overrides and its workgroup size.

use crate::directive::Directive;
use crate::launch::Dispatch;
use crate::setup::{self, Binding, Setup};
use crate::{Case, CaseError, texture};
use kerf_model::{Constant, Diagnostic, Entry, Interface, Override, Pass, Space};
use kerf_reference::Kernel;
use std::collections::HashMap;

impl Case {
    pub(crate) fn read_wgsl(&mut self) -> Result<(), CaseError> {
        let kernel = kerf_reference::read_wgsl(&self.outline.job.source);
        self.kernel =
            crate::Kernel::Wgsl(Box::new(kernel.map_err(|it| CaseError::of_kernel(it, self.outline.clone()))?));
        Ok(())
    }

    pub(crate) fn wgsl_setup(&self, kernel: &Kernel) -> Result<Setup<'_>, CaseError> {
        for line in &self.lines {
            let message = match line.directive {
                Directive::Workgroup(_) => "`workgroup` does not apply to WGSL, where `@workgroup_size` gives the size",
                Directive::Shared(_) => "`shared` does not apply to WGSL, where `var<workgroup>` declares the memory",
                _ => continue,
            };
            return Err(line.origin.error(message).into());
        }
        let (interface, dispatches) = (kernel.interface(), self.dispatches()?);
        let entries: Vec<&Entry> = dispatches.iter().map(|dispatch| &interface.entries[dispatch.entry]).collect();
        self.refuse_other_resources(&entries)?;
        let constants = self.constants(interface)?;
        if let Some(Override { name, scalar, span, .. }) = missing_overrides(interface, &dispatches, &constants).first()
        {
            let example = self.example(&format!("scalar {name} {scalar} = VALUE"));
            return Err(Diagnostic::error(format!("the override `{name}` has no default; add {example}"))
                .at(*span)
                .into());
        }
        let sizes: Result<Vec<_>, _> =
            entries.iter().map(|entry| kernel.workgroup_size(&entry.name, &constants)).collect();
        let passes = dispatches.iter().zip(&entries).map(|(dispatch, entry)| Pass {
            entry: entry.name.clone(),
            workgroups: dispatch.workgroups,
            buffers: entry.resources.clone(),
            launch: None,
            pipeline: None,
        });
        let (sizes, mut bindings) = (sizes?, bindings(interface, &entries)?);
        let lines =
            texture::resolve(&interface.resources, &mut bindings, &self.lines, setup::grid(&dispatches, &sizes))?;
        Ok(Setup {
            default_length: setup::default_length(&dispatches, &sizes)?,
            passes: passes.collect(),
            bindings,
            lines: lines.into(),
            constants,
            may_be_refused: !kernel.breaches().is_empty() || !kernel.language_extensions().is_empty(),
            may_vary: entries.iter().any(|entry| entry.may_vary),
            uses_subgroups: entries.iter().any(|entry| entry.uses_subgroups),
            warnings: kernel
                .breaches()
                .iter()
                .map(|breach| Diagnostic::warning(&breach.message).at(breach.span))
                .collect(),
        })
    }
}

/// The overrides that the dispatches need and that have no value.
pub fn missing_overrides<'a>(
    interface: &'a Interface,
    dispatches: &[Dispatch],
    constants: &[Constant],
) -> Vec<&'a Override> {
    let overrides = interface.overrides.iter().enumerate();
    let used = overrides.filter(|(index, _)| {
        dispatches.iter().any(|dispatch| interface.entries[dispatch.entry].overrides.contains(index))
    });
    let is_set = |known: &Override| known.has_default || constants.iter().any(|constant| constant.name == known.name);
    used.map(|(_, known)| known).filter(|known| !is_set(known)).collect()
}

fn bindings(interface: &Interface, entries: &[&Entry]) -> Result<Vec<Binding>, Diagnostic> {
    let mut bindings: Vec<Binding> = interface.resources.iter().map(Binding::of_resource).collect();
    entries.iter().flat_map(|entry| &entry.resources).for_each(|&index| bindings[index].is_used = true);
    // Entry points may give one slot different variables; the one in use has the slot's name.
    let mut owners = HashMap::new();
    for (index, binding) in bindings.iter().enumerate().filter(|(_, binding)| binding.space != Space::Immediate) {
        match owners.get(&binding.slot).map(|&owner: &usize| &bindings[owner]).filter(|owner| owner.is_used) {
            // Each variable is a buffer of its own. Passes that mean one buffer by two names would not get it.
            Some(first) if binding.is_used => {
                let message = format!(
                    "the passes use both `{}` and `{}` at {}; give each buffer one variable",
                    first.name, binding.name, first.slot
                );
                return Err(Diagnostic::error(message).at(binding.span));
            }
            Some(_) => {}
            None => _ = owners.insert(binding.slot, index),
        }
    }
    owners.into_iter().for_each(|(slot, index)| bindings[index].alias = Some(slot.to_string()));
    Ok(bindings)
}
