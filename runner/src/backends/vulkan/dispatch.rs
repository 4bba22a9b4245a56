//! Uploads the buffers, runs the passes and reads the outputs back.
//!
//! All buffers lie in one Vulkan buffer, each between its guard bytes. A texture's texels lie there
//! too, and are copied to its image and back around each pass, so a transfer need not tell the two apart.

use super::device::{Held, failed};
use super::image::Image;
use super::pipeline::Compiled;
use crate::backends::vendor::Failure;
use crate::backends::vendor::guard::{GUARD_BYTES, Guarded};
use ash::vk::{self, DescriptorType as Kind};
use kerf_model::{Contents, Job, Outcome, Pass, Space, Transfer};
use std::collections::{BTreeMap, HashMap};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// Fills in the outcome's buffers and overruns.
pub fn run(held: &mut Held, job: &Job, passes: &[(&Pass, &Compiled)], outcome: &mut Outcome) -> Result<(), Failure> {
    let mut memory: Vec<Guarded> = job.buffers.iter().map(Guarded::new).collect();
    let mut recording = Recording::start(held, job, &memory)?;
    recording.make_images(passes)?;
    for (pass, compiled) in passes {
        pass.pipeline.iter().flat_map(|pipeline| &pipeline.transfers).for_each(|transfer| recording.transfer(transfer));
        recording.dispatch(compiled, pass.workgroups)?;
    }
    recording.finish()?;
    for (index, guarded) in memory.iter_mut().enumerate() {
        let length = guarded.bytes.len();
        guarded.bytes.copy_from_slice(recording.host_bytes(recording.starts[index], length));
    }
    outcome.overruns = memory.iter().flat_map(Guarded::overruns).collect();
    let outputs = memory.into_iter().zip(&job.buffers).filter(|(_, buffer)| buffer.space == Space::ReadWrite);
    let contents = outputs.map(|(guarded, buffer)| Contents {
        name: buffer.name.clone(),
        bytes: guarded.into_data(),
        certainty: None,
    });
    outcome.buffers = contents.collect();
    Ok(())
}

struct Recording<'a, 'b> {
    held: &'a mut Held<'b>,
    raw: &'b ash::Device,
    job: &'a Job,
    commands: vk::CommandBuffer,
    on_device: vk::Buffer,
    /// As large as the other, and mapped.
    on_host: vk::Buffer,
    mapped: *mut u8,
    size: usize,
    /// Where each buffer's first guard starts.
    starts: Vec<usize>,
    /// Which buffers the commands since the last submission may change.
    is_changed: Vec<bool>,
    images: HashMap<usize, Image>,
    sampler: vk::Sampler,
}

impl<'a, 'b> Recording<'a, 'b> {
    fn start(held: &'a mut Held<'b>, job: &'a Job, memory: &[Guarded]) -> Result<Self, Failure> {
        let (mut starts, mut size) = (Vec::new(), 0);
        for guarded in memory {
            starts.push(size);
            size += guarded.bytes.len().next_multiple_of(GUARD_BYTES);
        }
        let (size, device) = (size.max(GUARD_BYTES), held.device);
        let (raw, bound) = (&device.raw, vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER);
        let (on_device, _) = buffer(held, size, bound, false)?;
        let (on_host, host_memory) = buffer(held, size, vk::BufferUsageFlags::empty(), true)?;
        let pool = vk::CommandPoolCreateInfo::default()
            .queue_family_index(device.family)
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let sampler =
            vk::SamplerCreateInfo::default().address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp);
        // SAFETY: the memory is visible to the host, and has room for each buffer at its start.
        let mut recording = unsafe {
            let mapped = raw.map_memory(host_memory, 0, vk::WHOLE_SIZE, Default::default());
            let mapped: *mut u8 = mapped.map_err(failed("mapping memory"))?.cast();
            for (guarded, &start) in memory.iter().zip(&starts) {
                mapped.add(start).copy_from_nonoverlapping(guarded.bytes.as_ptr(), guarded.bytes.len());
            }
            let sampler = held.keep(raw.create_sampler(&sampler, None), ash::Device::destroy_sampler)?;
            let pool = held.keep(raw.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = raw.allocate_command_buffers(&one).map_err(failed("setting up"))?[0];
            let (is_changed, images) = (vec![false; memory.len()], HashMap::new());
            Self { held, raw, job, commands, on_device, on_host, mapped, size, starts, is_changed, images, sampler }
        };
        recording.begin()?;
        recording.copy((on_host, 0), (on_device, 0), size);
        Ok(recording)
    }

    fn begin(&mut self) -> Result<(), Failure> {
        self.is_changed.fill(false);
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: nothing of it is pending, and its pool lets it be reset.
        unsafe { self.raw.begin_command_buffer(self.commands, &info) }.map_err(failed("recording"))
    }

    /// Runs what is recorded, and brings the host's copy up to date.
    fn finish(&mut self) -> Result<(), Failure> {
        self.copy((self.on_device, 0), (self.on_host, 0), self.size);
        let (queue, commands) = (self.held.device.queue, [self.commands]);
        // SAFETY: only this thread uses the queue. A kernel may be endless, which the worker's parent sees.
        unsafe {
            self.raw.end_command_buffer(self.commands).map_err(failed("recording"))?;
            let submit = vk::SubmitInfo::default().command_buffers(&commands);
            self.raw.queue_submit(queue, &[submit], vk::Fence::null()).map_err(failed("running the kernel"))?;
            self.raw.queue_wait_idle(queue).map_err(failed("running the kernel"))
        }
    }

    fn host_bytes(&self, start: usize, length: usize) -> &[u8] {
        assert!(start + length <= self.size);
        // SAFETY: it lies in the mapping, and the device writes there only during `finish`.
        unsafe { std::slice::from_raw_parts(self.mapped.add(start), length) }
    }

    fn offset(&self, buffer: usize) -> usize {
        self.starts[buffer] + GUARD_BYTES
    }

    /// Everything after it sees everything before it, the host included.
    fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        // SAFETY: the commands are being recorded.
        unsafe {
            self.raw.cmd_pipeline_barrier(self.commands, before, after, Default::default(), &[memory], &[], images)
        };
    }

    fn copy(&self, (from, source): (vk::Buffer, usize), (to, target): (vk::Buffer, usize), size: usize) {
        let region = vk::BufferCopy { src_offset: source as u64, dst_offset: target as u64, size: size as u64 };
        // SAFETY: callers give ranges that are not empty, lie in their buffers and do not overlap.
        unsafe { self.raw.cmd_copy_buffer(self.commands, from, to, &[region]) };
        self.barrier(&[]);
    }

    fn transfer(&mut self, &Transfer { from, from_offset, to, to_offset, bytes }: &Transfer) {
        if bytes > 0 {
            self.is_changed[to] = true;
            self.copy(
                (self.on_device, self.offset(from) + from_offset),
                (self.on_device, self.offset(to) + to_offset),
                bytes,
            );
        }
    }

    fn make_images(&mut self, passes: &[(&Pass, &Compiled)]) -> Result<(), Failure> {
        let mut usages = BTreeMap::<usize, vk::ImageUsageFlags>::new();
        for (buffer, kind) in passes.iter().flat_map(|(_, compiled)| bound(compiled)) {
            *usages.entry(buffer).or_default() |=
                if kind == Kind::STORAGE_IMAGE { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::SAMPLED };
        }
        for (buffer, usage) in usages {
            let Some(texture) = &self.job.buffers[buffer].texture else { continue };
            let mut image = Image::new(self.held, texture, usage)?;
            image.copy.buffer_offset = self.offset(buffer) as u64;
            self.barrier(&[vk::ImageMemoryBarrier::default()
                .image(image.raw)
                .subresource_range(image.range)
                .dst_access_mask(vk::AccessFlags::MEMORY_WRITE)
                .new_layout(GENERAL)]);
            self.images.insert(buffer, image);
        }
        Ok(())
    }

    fn dispatch(&mut self, compiled: &Compiled, [x, y, z]: [u32; 3]) -> Result<(), Failure> {
        // Push constants are part of the commands, so the host must have seen what earlier passes made of them.
        if compiled.layout.push_constants.is_some_and(|(buffer, _)| self.is_changed[buffer]) {
            self.finish()?;
            self.begin()?;
        }
        let (sets, raw, commands) = (self.descriptor_sets(compiled)?, self.raw, self.commands);
        let used: BTreeMap<usize, bool> = bound(compiled).fold(BTreeMap::new(), |mut used, (buffer, kind)| {
            *used.entry(buffer).or_default() |= matches!(kind, Kind::STORAGE_BUFFER | Kind::STORAGE_IMAGE);
            used
        });
        let images = || used.iter().filter_map(|(buffer, &is_writable)| Some((self.images.get(buffer)?, is_writable)));
        let (point, layout) = (vk::PipelineBindPoint::COMPUTE, compiled.pipeline_layout);
        // SAFETY: the sets and the push constants are those of the layout, and the limits were checked.
        unsafe {
            for (image, _) in images() {
                raw.cmd_copy_buffer_to_image(commands, self.on_device, image.raw, GENERAL, &[image.copy]);
                self.barrier(&[]);
            }
            raw.cmd_bind_pipeline(commands, point, compiled.pipeline);
            if !sets.is_empty() {
                raw.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            }
            if let Some((buffer, size)) = compiled.layout.push_constants {
                let mut bytes = self.host_bytes(self.offset(buffer), self.job.buffers[buffer].bytes.len()).to_vec();
                bytes.resize(size as usize, 0);
                raw.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, &bytes);
            }
            raw.cmd_dispatch(commands, x, y, z);
            self.barrier(&[]);
            for (image, _) in images().filter(|(_, is_writable)| *is_writable) {
                raw.cmd_copy_image_to_buffer(commands, image.raw, GENERAL, self.on_device, &[image.copy]);
                self.barrier(&[]);
            }
        }
        used.into_iter().for_each(|(buffer, is_writable)| self.is_changed[buffer] |= is_writable);
        Ok(())
    }

    fn descriptor_sets(&mut self, compiled: &Compiled) -> Result<Vec<vk::DescriptorSet>, Failure> {
        let descriptors = &compiled.layout.descriptors;
        if descriptors.is_empty() {
            return Ok(Vec::new());
        }
        let sizes: Vec<_> = descriptors
            .values()
            .map(|it| vk::DescriptorPoolSize { ty: it.kind, descriptor_count: it.buffers.len() as u32 })
            .collect();
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(compiled.layout.sets()).pool_sizes(&sizes);
        // SAFETY: the pool has room for exactly these sets.
        let sets = unsafe {
            let pool =
                self.held.keep(self.raw.create_descriptor_pool(&pool, None), ash::Device::destroy_descriptor_pool)?;
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&compiled.set_layouts);
            self.raw.allocate_descriptor_sets(&info).map_err(failed("binding"))?
        };
        for (slot, descriptor) in descriptors {
            let of_buffer = |&buffer: &usize| vk::DescriptorBufferInfo {
                buffer: self.on_device,
                offset: self.offset(buffer) as u64,
                range: self.job.buffers[buffer].bytes.len() as u64,
            };
            let of_image = |buffer: &Option<usize>| vk::DescriptorImageInfo {
                sampler: self.sampler,
                image_view: buffer
                    .and_then(|buffer| self.images.get(&buffer))
                    .map(|image| image.view)
                    .unwrap_or_default(),
                image_layout: GENERAL,
            };
            let buffers: Vec<_> = descriptor.buffers.iter().flatten().map(of_buffer).collect();
            let images: Vec<_> = descriptor.buffers.iter().map(of_image).collect();
            let write = vk::WriteDescriptorSet::default()
                .dst_set(sets[slot.group as usize])
                .dst_binding(slot.binding)
                .descriptor_type(descriptor.kind);
            let is_buffer = matches!(descriptor.kind, Kind::STORAGE_BUFFER | Kind::UNIFORM_BUFFER);
            let write = if is_buffer { write.buffer_info(&buffers) } else { write.image_info(&images) };
            // SAFETY: the write has the kind and the count of its binding.
            unsafe { self.raw.update_descriptor_sets(&[write], &[]) };
        }
        Ok(sets)
    }
}

/// The job's buffers that a pipeline binds, and as what.
fn bound<'a>(compiled: &'a Compiled) -> impl Iterator<Item = (usize, Kind)> + 'a {
    let descriptors = compiled.layout.descriptors.values();
    descriptors.flat_map(|descriptor| descriptor.buffers.iter().flatten().map(|&buffer| (buffer, descriptor.kind)))
}

fn buffer(
    held: &mut Held,
    size: usize,
    usage: vk::BufferUsageFlags,
    is_mapped: bool,
) -> Result<(vk::Buffer, vk::DeviceMemory), Failure> {
    let (raw, transfers) = (&held.device.raw, vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST);
    let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage | transfers);
    // SAFETY: the size is not zero, and the memory is as the buffer asks.
    unsafe {
        let buffer = held.keep(raw.create_buffer(&info, None), ash::Device::destroy_buffer)?;
        let memory = held.allocate(raw.get_buffer_memory_requirements(buffer), is_mapped)?;
        raw.bind_buffer_memory(buffer, memory, 0).map_err(failed("allocating buffers"))?;
        Ok((buffer, memory))
    }
}
