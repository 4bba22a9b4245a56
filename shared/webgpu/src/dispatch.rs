//! Uploads the buffers, runs the passes and reads the outputs back.

use crate::compile::{self, Pipeline};
use crate::{Failure, Gpu, texture};
use futures::channel::oneshot;
use kerf_model::{Buffer, Contents, Job, Space, Stage, Status, Texture};
use wgpu::BufferUsages;

impl Gpu {
    pub(crate) async fn dispatch(&self, job: &Job, pipelines: &[Pipeline]) -> Result<Vec<Contents>, Failure> {
        let (_uploaded, readbacks) = self
            .within_limits(Stage::Run, || {
                let uploaded: Vec<Resource> = job.buffers.iter().map(|buffer| self.upload(buffer)).collect();
                let mut encoder = self.device.create_command_encoder(&Default::default());
                self.encode_passes(&mut encoder, job, pipelines, &uploaded);
                let outputs = job.buffers.iter().zip(&uploaded).filter(|(buffer, _)| buffer.space == Space::ReadWrite);
                let readbacks: Vec<Allocated> =
                    outputs.map(|(buffer, source)| self.read_back(&mut encoder, buffer, source)).collect();
                self.queue.submit([encoder.finish()]);
                (uploaded, readbacks)
            })
            .await?;

        let crashed = |cause: &dyn ToString| Failure::new(Status::Crash, Stage::Run, cause.to_string());
        let mappings: Vec<_> = readbacks.iter().map(map).collect();
        // A browser cannot wait, and finishes the mappings by itself.
        let waited = self.device.poll(if cfg!(target_arch = "wasm32") {
            wgpu::PollType::Poll
        } else {
            wgpu::PollType::wait_indefinitely()
        });
        let mapped = futures::future::join_all(mappings).await;
        self.check_not_lost(Status::Crash, Stage::Run)?;
        waited.map_err(|error| crashed(&error))?;
        let read =
            |((buffer, readback), mapped): ((&Buffer, &Allocated), Result<Result<(), wgpu::BufferAsyncError>, _>)| {
                mapped.map_err(|error| crashed(&error))?.map_err(|error| crashed(&error))?;
                let read = readback.0.get_mapped_range(..).map_err(|error| crashed(&error))?;
                let bytes =
                    buffer.texture.map_or_else(|| read.to_vec(), |texture| texture::without_padding(&texture, &read));
                Ok(Contents { name: buffer.name.clone(), bytes, certainty: None })
            };
        job.outputs().zip(&readbacks).zip(mapped).map(read).collect()
    }

    fn allocate(&self, name: &str, size: u64, usage: BufferUsages) -> Allocated {
        let usage = usage | BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation: false };
        Allocated(self.device.create_buffer(&descriptor))
    }

    fn upload(&self, buffer: &Buffer) -> Resource {
        if let Some(texture) = buffer.texture {
            let (uploaded, view) = self.upload_texture(buffer, &texture);
            return Resource::Texture(texture, uploaded, view);
        }
        let usage = if buffer.space == Space::Uniform {
            BufferUsages::UNIFORM
        } else {
            BufferUsages::STORAGE | BufferUsages::COPY_SRC
        };
        let uploaded = self.allocate(&buffer.name, buffer.bytes.len() as u64, usage);
        self.queue.write_buffer(&uploaded.0, 0, &buffer.bytes);
        Resource::Buffer(uploaded)
    }

    fn read_back(&self, encoder: &mut wgpu::CommandEncoder, buffer: &Buffer, source: &Resource) -> Allocated {
        let size = buffer.texture.as_ref().map_or(buffer.bytes.len() as u64, texture::readback_bytes);
        let readback = self.allocate(&buffer.name, size, BufferUsages::MAP_READ);
        match source {
            Resource::Buffer(source) => encoder.copy_buffer_to_buffer(&source.0, 0, &readback.0, 0, size),
            Resource::Texture(texture, source, _) => texture::read_back(encoder, texture, source, &readback.0),
        }
        readback
    }

    fn encode_passes(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        job: &Job,
        pipelines: &[Pipeline],
        resources: &[Resource],
    ) {
        for (pass, Pipeline { pipeline, layouts }) in job.passes.iter().zip(pipelines) {
            let mut compute = encoder.begin_compute_pass(&Default::default());
            compute.set_pipeline(pipeline);
            for (group, bound) in compile::groups(job, pass) {
                let entry = |&(index, buffer): &(usize, &Buffer)| wgpu::BindGroupEntry {
                    binding: buffer.slot.binding,
                    resource: resources[index].binding(),
                };
                let entries: Vec<_> = bound.iter().map(entry).collect();
                let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &layouts[&group], entries: &entries };
                compute.set_bind_group(group, &self.device.create_bind_group(&descriptor), &[]);
            }
            if let Some(bytes) = compile::immediates(job, pass) {
                compute.set_immediates(0, bytes);
            }
            let [x, y, z] = pass.workgroups;
            compute.dispatch_workgroups(x, y, z);
        }
    }
}

fn map(buffer: &Allocated) -> oneshot::Receiver<Result<(), wgpu::BufferAsyncError>> {
    let (sender, receiver) = oneshot::channel();
    buffer.0.map_async(wgpu::MapMode::Read, .., |result| drop(sender.send(result)));
    receiver
}

/// A browser would keep dropped buffers and textures until it next collects garbage.
struct Allocated(wgpu::Buffer);

impl Drop for Allocated {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

enum Resource {
    Buffer(Allocated),
    Texture(Texture, wgpu::Texture, wgpu::TextureView),
}

impl Resource {
    fn binding(&self) -> wgpu::BindingResource<'_> {
        match self {
            Self::Buffer(buffer) => buffer.0.as_entire_binding(),
            Self::Texture(.., view) => wgpu::BindingResource::TextureView(view),
        }
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        if let Self::Texture(_, texture, _) = self {
            texture.destroy();
        }
    }
}
