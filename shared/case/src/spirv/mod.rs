//! SPIR-V, and how a case applies to a module for Vulkan.

mod bind;
mod names;
mod read;
mod specialize;

pub use read::{Shader, place};

use crate::directive::Directive;
use crate::setup::{self, Setup};
use crate::{Case, CaseError, texture};
use kerf_model::{Binding, Entry, Language, Pass, Pipeline};

impl Case {
    pub(crate) fn vulkan_setup(&self, shader: &Shader) -> Result<Setup<'_>, CaseError> {
        let (language, size, memory) = match self.language() {
            Language::Glsl => ("GLSL", "`local_size_x`", "`shared` variables declare"),
            _ => ("SPIR-V for Vulkan", "`LocalSize`", "`Workgroup` variables declare"),
        };
        for line in &self.lines {
            let message = match line.directive {
                Directive::Workgroup(_) => format!(
                    "`workgroup` does not apply to {language}, where {size} gives the size; \
                     set a specialization constant with `scalar`"
                ),
                Directive::Shared(_) => format!("`shared` does not apply to {language}, where {memory} the memory"),
                _ => continue,
            };
            return Err(line.origin.error(message).into());
        }
        let (interface, dispatches) = (&shader.interface, self.dispatches()?);
        let entries: Vec<&Entry> = dispatches.iter().map(|dispatch| &interface.entries[dispatch.entry]).collect();
        self.refuse_other_resources(&entries)?;
        let constants = self.constants(interface)?;
        let resources = shader.resources(&constants)?;
        let sizes: Result<Vec<_>, _> =
            entries.iter().map(|entry| shader.kernel.workgroup_size(&entry.name, &constants)).collect();
        let (sizes, lines) = (sizes?, names::resolve(&resources, &self.lines));
        let bind::Bound { mut bindings, owners } = bind::bind(&resources, &entries, &lines)?;
        if let Some(cause) = bindings.iter().find_map(bind::overlap) {
            return Err(self.unsupported(cause));
        }
        let lines = texture::resolve(&resources, &mut bindings, &lines, setup::grid(&dispatches, &sizes))?;
        let passes = dispatches.iter().zip(&entries).map(|(dispatch, entry)| {
            let mut buffers: Vec<usize> = entry.resources.iter().map(|&resource| owners[resource]).collect();
            buffers.sort_unstable();
            buffers.dedup();
            let bound = |&buffer: &usize| {
                let setup::Binding { slot, space, .. } = bindings[buffer];
                Binding { buffer, slot, element: 0, space }
            };
            let (bindings, constants) = (buffers.iter().map(bound).collect(), constants.clone());
            let pipeline = Some(Pipeline { module: 0, bindings, constants, transfers: Vec::new() });
            Pass { entry: entry.name.clone(), workgroups: dispatch.workgroups, buffers, launch: None, pipeline }
        });
        Ok(Setup {
            default_length: setup::default_length(&dispatches, &sizes)?,
            passes: passes.collect(),
            bindings,
            lines: lines.into(),
            constants: Vec::new(),
            may_be_refused: false,
            may_vary: entries.iter().any(|entry| entry.may_vary),
            uses_subgroups: entries.iter().any(|entry| entry.uses_subgroups),
            warnings: Vec::new(),
        })
    }
}
