//! Joins the variables that a pipeline or a launch fills to the job's buffers.

use super::{Global, Lowering, Place};
use crate::ir::{Home, VariableId};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, invalid, unsupported};
use crate::spirv::interface::slot;
use crate::spirv::outline::Id;
use crate::spirv::texture::dimension;
use crate::spirv::types::{Image, Kind, Sequence, Ty};
use kerf_model::{Job, Scalar, Space, Texture};
use rspirv::spirv::{Decoration, StorageClass};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Resources {
    /// By the index of the job's buffer. One that is bound twice is still one variable.
    buffers: BTreeMap<usize, VariableId>,
    pub textures: BTreeMap<VariableId, Texture>,
    /// Each texture with each type as which it is bound.
    pub images: Vec<(VariableId, Image)>,
    /// Uniform blocks, as far as a check can follow a pointer to them.
    pub read_only: HashSet<VariableId>,
    /// The memory that all blocks of the class `Workgroup` share.
    pub workgroup_blocks: Option<VariableId>,
}

impl Lowering<'_> {
    pub(super) fn buffer(&mut self, job: &Job, index: usize) -> Result<VariableId> {
        let Some(buffer) = job.buffers.get(index) else { invalid!("is given a buffer that the job lacks") };
        // A block may be larger than its buffer, as long as the rest is not touched.
        let new = || self.code.variable(format!("`{}`", buffer.name), 0, Home::Buffer(buffer.name.clone()));
        let variable = *self.resources.buffers.entry(index).or_insert_with(new);
        self.resources.textures.extend(buffer.texture.map(|texture| (variable, texture)));
        Ok(variable)
    }

    pub(super) fn resource(&mut self, id: Id, global: Global) -> Result<Place> {
        let (data, count) = match self.types[global.data].kind {
            Kind::Array(Sequence { element, count, .. }) => (element, count),
            _ => (global.data, Some(1)),
        };
        let elements = match self.supply {
            Some(_) => self.bound_buffers(id, global.class, data, count)?,
            None => {
                let variable = self.code.variable(String::new(), 0, Home::Private);
                let is_block = self.outline.annotations.has(self.types[data].id, Decoration::Block);
                self.resources
                    .read_only
                    .extend((global.class == StorageClass::Uniform && is_block).then_some(variable));
                vec![variable]
            }
        };
        Ok(match data == global.data {
            true => Place::Memory { at: self.code.start_of(elements[0]), pointee: data },
            false => Place::Descriptors { elements: elements.into(), pointee: global.data },
        })
    }

    /// At least one, and as many of an array's elements as are bound.
    fn bound_buffers(&mut self, id: Id, class: StorageClass, data: Ty, count: Option<u32>) -> Result<Vec<VariableId>> {
        let (title, slot) = (self.outline.title(id), slot(self.outline, id));
        let Some((job, pipeline)) = self.supply.and_then(|it| Some((it.job, it.pass.pipeline.as_ref()?))) else {
            unsupported!("{title} without a pipeline")
        };
        let mut elements = Vec::new();
        for element in 0..count.unwrap_or(u32::MAX) {
            let found = pipeline.bindings.iter().find(|binding| match class {
                StorageClass::PushConstant => binding.space == Space::Immediate && element == 0,
                _ => binding.space != Space::Immediate && binding.slot == slot && binding.element == element,
            });
            let Some(binding) = found else { break };
            let variable = self.buffer(job, binding.buffer)?;
            let fits = match (&self.types[data].kind, self.resources.textures.get(&variable)) {
                (Kind::Image(image), Some(texture)) => {
                    dimension(*image) == texture.dimension
                        && image.channel.is_float() == texture.format.channel().is_float()
                }
                (kind, texture) => matches!(kind, Kind::Struct(_)) && texture.is_none(),
            };
            if !fits {
                unsupported!("{title} with another kind of resource bound to it");
            }
            if let Kind::Image(image) = self.types[data].kind {
                self.resources.images.push((variable, image));
            }
            elements.push(variable);
        }
        if elements.is_empty() {
            unsupported!("{title} with nothing bound to it");
        }
        Ok(elements)
    }

    /// What `of` gives for the one of `candidates` at whose start the pointer is.
    pub(super) fn by_variable(
        &self,
        pointer: Number,
        candidates: &[VariableId],
        of: impl Fn(VariableId) -> Number,
    ) -> Number {
        let is_at = |it: VariableId| self.math(Scalar::U64).equal(pointer, Number::In(self.code.start_of(it).pointer));
        let Some((&first, rest)) = candidates.split_first() else { return Number::Unspecified };
        rest.iter().fold(of(first), |so_far, &it| self.math(Scalar::U32).select(is_at(it), of(it), so_far))
    }

    /// The buffers that a pointer into `within` may point to.
    pub(super) fn buffers_behind(&self, within: VariableId) -> Vec<VariableId> {
        let all = self.resources.buffers.values().copied();
        if all.clone().any(|buffer| buffer == within) { vec![within] } else { all.collect() }
    }
}
