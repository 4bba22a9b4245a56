//! A pipeline: what it binds, whether the device's limits allow it, and its compile.

use super::device::Held;
use super::image;
use super::offer::Offer;
use crate::backends::vendor::Failure;
use crate::backends::vendor::library::c_string;
use ash::vk::{self, DescriptorType as Kind};
use kerf_model::{Job, Pass, Pipeline, Scalar, Slot, Space, Status};
use kerf_spirv::Instruction;
use kerf_translate::spirv::Index;
use rspirv::spirv::{Decoration, Dim, Op, StorageClass};
use std::collections::BTreeMap;

/// Far more than a case binds, and a bound on what a module can make kerf allocate.
const MOST_ARRAY_ELEMENTS: u64 = 1 << 16;

pub struct Descriptor {
    pub kind: Kind,
    /// For each element, an index into the job's buffers. A sampler has none.
    pub buffers: Vec<Option<usize>>,
}

/// The module says what kind each descriptor is, and the job what is bound to it.
pub struct Layout<'a> {
    pub descriptors: BTreeMap<Slot, Descriptor>,
    /// An index into the job's buffers, and its size in whole words.
    pub push_constants: Option<(usize, u32)>,
    words: &'a [u32],
    entry: &'a str,
    pipeline: &'a Pipeline,
}

impl<'a> Layout<'a> {
    /// The error tells why the device cannot take it.
    pub fn of(
        index: &Index<'a>,
        pass: &'a Pass,
        pipeline: &'a Pipeline,
        job: &Job,
        offer: &Offer,
    ) -> Result<Self, String> {
        let (words, entry) = (index.module.words(), &pass.entry);
        let mut layout = Self { descriptors: BTreeMap::new(), push_constants: None, words, entry, pipeline };
        for variable in index.variables() {
            if variable.word(0) == Some(StorageClass::PushConstant as u32) {
                let pushed = pipeline.bindings.iter().find(|binding| binding.space == Space::Immediate);
                let buffer = pushed.ok_or("the job has no push constants")?.buffer;
                layout.push_constants = Some((buffer, job.buffers[buffer].bytes.len().next_multiple_of(4) as u32));
            } else if let Some(slot) = index.slot(variable) {
                let descriptor = descriptor(index, variable, pipeline, job, offer)
                    .map_err(|why| format!("binding {slot} cannot be made: {why}"))?;
                layout.descriptors.insert(slot, descriptor);
            }
        }
        layout.check_limits(index, job, &offer.limits)?;
        Ok(layout)
    }

    pub fn sets(&self) -> u32 {
        self.descriptors.keys().last().map_or(0, |slot| slot.group.saturating_add(1))
    }

    /// Vulkan leaves it to the caller to stay within them.
    fn check_limits(&self, index: &Index, job: &Job, limits: &vk::PhysicalDeviceLimits) -> Result<(), String> {
        let of_kinds = |kinds: &[Kind]| -> Vec<Option<usize>> {
            self.descriptors.values().filter(|it| kinds.contains(&it.kind)).flat_map(|it| it.buffers.clone()).collect()
        };
        let count = |kinds: &[Kind]| of_kinds(kinds).len() as u64;
        let largest = |kind| {
            of_kinds(&[kind])
                .into_iter()
                .flatten()
                .map(|buffer| job.buffers[buffer].bytes.len() as u64)
                .max()
                .unwrap_or(0)
        };
        let size = index.workgroup_size().unwrap_or_default().map(u64::from);
        let combined = Kind::COMBINED_IMAGE_SAMPLER;
        let amounts = [
            (
                size.into_iter().fold(1, u64::saturating_mul),
                limits.max_compute_work_group_invocations,
                "invocations in a workgroup",
            ),
            (size[0], limits.max_compute_work_group_size[0], "invocations along x"),
            (size[1], limits.max_compute_work_group_size[1], "invocations along y"),
            (size[2], limits.max_compute_work_group_size[2], "invocations along z"),
            (index.workgroup_bytes(), limits.max_compute_shared_memory_size, "bytes of workgroup memory"),
            (self.sets().into(), limits.max_bound_descriptor_sets, "descriptor sets"),
            (
                self.push_constants.map_or(0, |(_, bytes)| bytes.into()),
                limits.max_push_constants_size,
                "bytes of push constants",
            ),
            (largest(Kind::UNIFORM_BUFFER), limits.max_uniform_buffer_range, "bytes in a uniform buffer"),
            (largest(Kind::STORAGE_BUFFER), limits.max_storage_buffer_range, "bytes in a storage buffer"),
            (count(&[Kind::UNIFORM_BUFFER]), limits.max_per_stage_descriptor_uniform_buffers, "uniform buffers"),
            (count(&[Kind::STORAGE_BUFFER]), limits.max_per_stage_descriptor_storage_buffers, "storage buffers"),
            (count(&[Kind::STORAGE_IMAGE]), limits.max_per_stage_descriptor_storage_images, "storage images"),
            (count(&[Kind::SAMPLED_IMAGE, combined]), limits.max_per_stage_descriptor_sampled_images, "sampled images"),
            (count(&[Kind::SAMPLER, combined]), limits.max_per_stage_descriptor_samplers, "samplers"),
        ];
        match amounts.into_iter().find(|&(amount, most, _)| amount > most.into()) {
            Some((amount, most, unit)) => Err(format!("the kernel has {amount} {unit}, and the device allows {most}")),
            None => Ok(()),
        }
    }
}

fn descriptor(
    index: &Index,
    variable: &Instruction,
    pipeline: &Pipeline,
    job: &Job,
    offer: &Offer,
) -> Result<Descriptor, String> {
    let unknown = || "it is no buffer, image or sampler".to_owned();
    let mut ty = index.pointee(variable).ok_or_else(unknown)?;
    let mut declared = 1;
    if matches!(ty.op, Some(Op::TypeArray | Op::TypeRuntimeArray)) {
        declared = ty.word(1).and_then(|length| index.value(length)).unwrap_or(1);
        ty = index.operand(ty, 0).ok_or_else(unknown)?;
    }
    let image = if ty.op == Some(Op::TypeSampledImage) { index.operand(ty, 0).ok_or_else(unknown)? } else { ty };
    let is_uniform = variable.word(0) == Some(StorageClass::Uniform as u32);
    let kind = match ty.op {
        Some(Op::TypeStruct) if is_uniform && index.decoration(ty, Decoration::BufferBlock).is_none() => {
            Kind::UNIFORM_BUFFER
        }
        Some(Op::TypeStruct) => Kind::STORAGE_BUFFER,
        Some(Op::TypeSampler) => Kind::SAMPLER,
        _ if image.op == Some(Op::TypeImage) && image.word(1) == Some(Dim::DimBuffer as u32) => {
            return Err("kerf has no texel buffers".into());
        }
        Some(Op::TypeSampledImage) => Kind::COMBINED_IMAGE_SAMPLER,
        Some(Op::TypeImage) if ty.word(5) == Some(2) => Kind::STORAGE_IMAGE,
        Some(Op::TypeImage) => Kind::SAMPLED_IMAGE,
        _ => return Err(unknown()),
    };
    let slot = index.slot(variable);
    let bound: Vec<_> =
        pipeline.bindings.iter().filter(|it| it.space != Space::Immediate && Some(it.slot) == slot).collect();
    let count = bound.iter().map(|binding| u64::from(binding.element) + 1).fold(declared, u64::max);
    if count > MOST_ARRAY_ELEMENTS {
        return Err(format!("it is an array of {count} descriptors"));
    }
    if kind == Kind::SAMPLER {
        return Ok(Descriptor { kind, buffers: vec![None; count as usize] });
    }
    for buffer in bound.iter().map(|binding| &job.buffers[binding.buffer]) {
        match (&buffer.texture, image.op == Some(Op::TypeImage)) {
            (Some(texture), true) => image::check(texture, image, index, offer)?,
            (None, false) => {}
            _ => return Err(format!("only one of it and `{}` is an image", buffer.name)),
        }
    }
    // Every element must be valid, even one that the kernel never picks.
    let first = bound.first().ok_or("nothing is bound to it")?;
    let element = |element| Some(bound.iter().rfind(|it| u64::from(it.element) == element).unwrap_or(first).buffer);
    Ok(Descriptor { kind, buffers: (0..count).map(element).collect() })
}

pub struct Compiled<'a> {
    pub layout: Layout<'a>,
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    pub pipeline_layout: vk::PipelineLayout,
    pub pipeline: vk::Pipeline,
}

impl<'a> Compiled<'a> {
    pub fn new(held: &mut Held, layout: Layout<'a>, subgroup_size: Option<u32>) -> Result<Self, Failure> {
        let (raw, compute) = (&held.device.raw, vk::ShaderStageFlags::COMPUTE);
        let mut set_layouts = Vec::new();
        for set in 0..layout.sets() {
            let bindings = layout.descriptors.iter().filter(|(slot, _)| slot.group == set).map(|(slot, descriptor)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(slot.binding)
                    .descriptor_type(descriptor.kind)
                    .descriptor_count(descriptor.buffers.len() as u32)
                    .stage_flags(compute)
            });
            let bindings: Vec<_> = bindings.collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the bindings are distinct, and within the limits.
            let made = unsafe { raw.create_descriptor_set_layout(&info, None) };
            set_layouts.push(held.keep(made, ash::Device::destroy_descriptor_set_layout)?);
        }
        let pushed =
            layout.push_constants.map(|(_, size)| vk::PushConstantRange { stage_flags: compute, offset: 0, size });
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(pushed.as_slice());
        // SAFETY: the sets and the range are within the limits.
        let pipeline_layout =
            held.keep(unsafe { raw.create_pipeline_layout(&info, None) }, ash::Device::destroy_pipeline_layout)?;

        let info = vk::ShaderModuleCreateInfo::default().code(layout.words);
        // SAFETY: here and below, a bad module can bring the driver down. This process is a worker, and that is a result.
        let module = unsafe { raw.create_shader_module(&info, None) }.map_err(refused)?;
        let module = held.keep(Ok(module), ash::Device::destroy_shader_module)?;
        let ((entries, data), name) = (specialization(layout.pipeline), c_string(layout.entry)?);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(compute).module(module).name(&name);
        if !entries.is_empty() {
            stage = stage.specialization_info(&specialization);
        }
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = subgroup_size.filter(|_| held.offer.can_set_subgroup_size()) {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(pipeline_layout);
        // SAFETY: as above.
        let made = unsafe { raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        let pipeline = held.keep(Ok(made.map_err(|(_, error)| refused(error))?[0]), ash::Device::destroy_pipeline)?;
        Ok(Self { layout, set_layouts, pipeline_layout, pipeline })
    }
}

/// Drivers tell of a failed compile with whatever error they like, lack of memory included.
fn refused(error: vk::Result) -> Failure {
    let status = if error == vk::Result::ERROR_DEVICE_LOST { Status::Crash } else { Status::CompileError };
    Failure::new(status, format!("{error:?} while creating the pipeline"))
}

fn specialization(pipeline: &Pipeline) -> (Vec<vk::SpecializationMapEntry>, Vec<u8>) {
    let by_id: BTreeMap<_, _> =
        pipeline.constants.iter().filter_map(|constant| Some((constant.id?, constant))).collect();
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for (constant_id, constant) in by_id {
        let size = if constant.scalar == Scalar::Bool { size_of::<vk::Bool32>() } else { constant.scalar.size() };
        entries.push(vk::SpecializationMapEntry { constant_id, offset: data.len() as u32, size });
        data.extend(constant.bits.to_le_bytes());
    }
    (entries, data)
}
