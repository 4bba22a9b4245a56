//! From WGSL text to pipelines, telling a refused kernel from a missing feature.

use crate::{Failure, Gpu, texture};
use kerf_model::{Buffer, Job, Pass, Space, Stage, Status, TargetOptions};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    /// By group number.
    pub layouts: BTreeMap<u32, wgpu::BindGroupLayout>,
}

/// The buffers that a pass binds in each group, with their indices in the job.
pub fn groups<'a>(job: &'a Job, pass: &Pass) -> BTreeMap<u32, Vec<(usize, &'a Buffer)>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, buffer) in pass.buffers.iter().map(|&index| (index, &job.buffers[index])) {
        if buffer.space != Space::Immediate {
            groups.entry(buffer.slot.group).or_default().push((index, buffer));
        }
    }
    groups
}

pub fn immediates<'a>(job: &'a Job, pass: &Pass) -> Option<&'a [u8]> {
    let mut buffers = pass.buffers.iter().map(|&index| &job.buffers[index]);
    buffers.find(|buffer| buffer.space == Space::Immediate).map(|buffer| &buffer.bytes[..])
}

impl Gpu {
    pub(crate) async fn translate(&self, source: &str, options: &TargetOptions) -> Result<wgpu::ShaderModule, Failure> {
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        let checks =
            wgpu::ShaderRuntimeChecks { bounds_checks: !options.unchecked, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: without bounds checks a kernel can corrupt this process. That is what the user asked
        // to see, and the process is a worker that holds nothing else and is replaced when it dies.
        let (module, error) =
            self.watch(|| unsafe { self.device.create_shader_module_trusted(descriptor, checks) }).await;
        let Some(error) = error else { return Ok(module) };

        let info = module.get_compilation_info().await;
        let first = info.messages.iter().find(|message| message.message_type == wgpu::CompilationMessageType::Error);
        let line = first.and_then(|first| first.location).map(|location| location.line_number as usize);
        let message = match (first, line) {
            (Some(first), Some(line)) if !first.message.trim().contains('\n') => {
                format!("line {line}: {}", first.message)
            }
            (Some(first), _) => first.message.clone(),
            (None, _) => error.to_string(),
        };
        // To refuse an `enable` or a `requires` is how a compiler says that it lacks a feature.
        let first_word = line.and_then(|line| source.lines().nth(line.checked_sub(1)?)?.split_whitespace().next());
        let lacks_feature = matches!(first_word, Some("enable" | "requires")) || blames_device(&error, &message);
        Err(Failure::new(
            if lacks_feature { Status::Unsupported } else { Status::CompileError },
            Stage::Translate,
            message,
        ))
    }

    pub(crate) async fn compile(
        &self,
        module: &wgpu::ShaderModule,
        job: &Job,
        pass: &Pass,
        options: &TargetOptions,
    ) -> Result<Pipeline, Failure> {
        let groups = groups(job, pass);
        let (last_group, most_groups) = (groups.keys().last().copied(), self.device.limits().max_bind_groups);
        if let Some(group) = last_group.filter(|&group| group >= most_groups) {
            let message = format!("the kernel uses group {group}, and the device has {most_groups} groups");
            return Err(Failure::new(Status::Unsupported, Stage::Compile, message));
        }
        // An `auto` layout would leave out what the compiler finds unused, and then refuse to bind it.
        let (layouts, layout) = self
            .within_limits(Stage::Compile, || {
                let layouts: BTreeMap<_, _> =
                    groups.iter().map(|(&group, buffers)| (group, self.group_layout(buffers))).collect();
                let listed: Vec<_> =
                    (0..last_group.map_or(0, |last| last + 1)).map(|group| layouts.get(&group)).collect();
                let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label: None,
                    bind_group_layouts: &listed,
                    immediate_size: immediates(job, pass).map_or(0, |bytes| bytes.len() as u32),
                });
                (layouts, layout)
            })
            .await?;

        let keys: Vec<String> = job.constants.iter().map(|constant| constant.key()).collect();
        let constants: Vec<_> =
            keys.iter().zip(&job.constants).map(|(key, constant)| (key.as_str(), constant.value())).collect();
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module,
            entry_point: Some(&pass.entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                zero_initialize_workgroup_memory: !options.nozero,
            },
            cache: None,
        };
        let (pipeline, error) = self.watch(|| self.device.create_compute_pipeline(&descriptor)).await;
        if let Some(error) = error {
            let status =
                if blames_device(&error, &error.to_string()) { Status::Unsupported } else { Status::CompileError };
            // wgpu has naga fill in the overrides only now, and no driver has seen the kernel yet.
            let is_in_naga = error.to_string().contains("Pipeline constant error");
            return Err(Failure::new(status, if is_in_naga { Stage::Translate } else { Stage::Compile }, error));
        }
        // When a Vulkan driver refuses a pipeline, wgpu raises no error and gives the device up.
        self.check_not_lost(Status::CompileError, Stage::Compile)?;
        Ok(Pipeline { pipeline, layouts })
    }

    fn group_layout(&self, buffers: &[(usize, &Buffer)]) -> wgpu::BindGroupLayout {
        let entry = |(_, buffer): &(usize, &Buffer)| {
            let ty = match buffer.space {
                Space::Uniform => wgpu::BufferBindingType::Uniform,
                space => wgpu::BufferBindingType::Storage { read_only: space == Space::ReadOnly },
            };
            let of_buffer = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry {
                binding: buffer.slot.binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: buffer.texture.as_ref().map_or(of_buffer, texture::binding_type),
                count: None,
            }
        };
        let entries: Vec<_> = buffers.iter().map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }
}

/// Whether the kernel was refused for a limit or capability of the device. WebGPU has no error kind
/// for that, so it is told from the wording of wgpu, naga and Dawn.
fn blames_device(error: &wgpu::Error, message: &str) -> bool {
    const PHRASES: [&str; 7] = [
        "Limits::",
        "max_bind_groups",
        "Capabilities::",
        "Capability Capabilities",
        "requires capability",
        "the maximum allowed",
        "in the current environment",
    ];
    matches!(error, wgpu::Error::OutOfMemory { .. }) || PHRASES.iter().any(|phrase| message.contains(phrase))
}
