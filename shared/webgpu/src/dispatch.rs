//! Uploads the buffers, runs the passes and reads the outputs back.

use crate::compile::{self, Pipeline};
use crate::{Failure, Gpu};
use futures::channel::oneshot;
use kerf_model::{Buffer, Contents, Job, Space, Stage, Status};
use wgpu::BufferUsages;

impl Gpu {
    pub(crate) async fn dispatch(&self, job: &Job, pipelines: &[Pipeline]) -> Result<Vec<Contents>, Failure> {
        let mut allocated = Allocated(Vec::new());
        let readbacks = self
            .within_limits(Stage::Run, || {
                allocated.0.extend(job.buffers.iter().map(|buffer| self.upload(buffer)));
                let mut encoder = self.device.create_command_encoder(&Default::default());
                self.encode_passes(&mut encoder, job, pipelines, &allocated.0);
                let outputs =
                    job.buffers.iter().zip(&allocated.0).filter(|(buffer, _)| buffer.space == Space::ReadWrite);
                let readbacks = outputs.map(|(buffer, source)| {
                    let readback = self.allocate(buffer, BufferUsages::MAP_READ);
                    encoder.copy_buffer_to_buffer(source, 0, &readback, 0, buffer.bytes.len() as u64);
                    readback
                });
                let readbacks = Allocated(readbacks.collect());
                self.queue.submit([encoder.finish()]);
                readbacks
            })
            .await?;

        let crashed = |cause: &dyn ToString| Failure::new(Status::Crash, Stage::Run, cause.to_string());
        let mappings: Vec<_> = readbacks.0.iter().map(map).collect();
        // A browser cannot wait, and finishes the mappings by itself.
        let waited = self.device.poll(if cfg!(target_arch = "wasm32") {
            wgpu::PollType::Poll
        } else {
            wgpu::PollType::wait_indefinitely()
        });
        let mapped = futures::future::join_all(mappings).await;
        self.check_not_lost(Status::Crash, Stage::Run)?;
        waited.map_err(|error| crashed(&error))?;
        let read = |((buffer, readback), mapped): (
            (&Buffer, &wgpu::Buffer),
            Result<Result<(), wgpu::BufferAsyncError>, _>,
        )| {
            mapped.map_err(|error| crashed(&error))?.map_err(|error| crashed(&error))?;
            let bytes = readback.get_mapped_range(..).map_err(|error| crashed(&error))?.to_vec();
            Ok(Contents { name: buffer.name.clone(), bytes, certainty: None })
        };
        job.outputs().zip(&readbacks.0).zip(mapped).map(read).collect()
    }

    fn allocate(&self, buffer: &Buffer, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(&buffer.name),
            size: buffer.bytes.len() as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    fn upload(&self, buffer: &Buffer) -> wgpu::Buffer {
        let usage = if buffer.space == Space::Uniform {
            BufferUsages::UNIFORM
        } else {
            BufferUsages::STORAGE | BufferUsages::COPY_SRC
        };
        let uploaded = self.allocate(buffer, usage);
        self.queue.write_buffer(&uploaded, 0, &buffer.bytes);
        uploaded
    }

    fn encode_passes(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        job: &Job,
        pipelines: &[Pipeline],
        buffers: &[wgpu::Buffer],
    ) {
        for (pass, Pipeline { pipeline, layouts }) in job.passes.iter().zip(pipelines) {
            let mut compute = encoder.begin_compute_pass(&Default::default());
            compute.set_pipeline(pipeline);
            for (group, bound) in compile::groups(job, pass) {
                let entry = |&(index, buffer): &(usize, &Buffer)| wgpu::BindGroupEntry {
                    binding: buffer.slot.binding,
                    resource: buffers[index].as_entire_binding(),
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

fn map(buffer: &wgpu::Buffer) -> oneshot::Receiver<Result<(), wgpu::BufferAsyncError>> {
    let (sender, receiver) = oneshot::channel();
    buffer.map_async(wgpu::MapMode::Read, .., |result| drop(sender.send(result)));
    receiver
}

/// A browser would keep dropped buffers until it next collects garbage.
struct Allocated(Vec<wgpu::Buffer>);

impl Drop for Allocated {
    fn drop(&mut self) {
        self.0.iter().for_each(wgpu::Buffer::destroy);
    }
}
