//! Runs a job through wgpu: on the browser's WebGPU in the page, on native drivers in the runner.
//!
//! Nothing here keeps time. A hang or a crash is for whoever started this worker to see, and
//! `progress` tells them which stage to blame.

mod compile;
mod dispatch;
mod texture;

pub use texture::texture_format;

use kerf_model::{Job, Outcome, Route, Stage, Status, TargetOptions};
use std::sync::{Arc, OnceLock};
use wgpu::Features;

/// The optional parts of WGSL that kerf asks a device for.
const LANGUAGE_FEATURES: [(Features, &str); 9] = [
    (Features::SHADER_F16, "f16"),
    (Features::SHADER_F64, "f64"),
    (Features::SHADER_I16, "i16"),
    (Features::SHADER_INT64, "i64"),
    (Features::SHADER_INT64_ATOMIC_ALL_OPS, "i64-atomics"),
    (Features::SHADER_FLOAT32_ATOMIC, "f32-atomics"),
    (Features::IMMEDIATES, "immediates"),
    (Features::SUBGROUP, "subgroups"),
    (Features::SUBGROUP_BARRIER, "subgroup-barrier"),
];

pub fn feature_names(adapter: &wgpu::Adapter) -> Vec<String> {
    let present = LANGUAGE_FEATURES.iter().filter(|(feature, _)| adapter.features().contains(*feature));
    present.map(|(_, name)| name.to_string()).collect()
}

/// The powers of two between both ends.
pub fn subgroup_sizes_between(least: u32, most: u32) -> Vec<u32> {
    (0..u32::BITS).map(|shift| 1 << shift).filter(|size| (least..=most).contains(size)).collect()
}

pub struct Gpu {
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    lost: Arc<OnceLock<String>>,
}

struct Failure {
    status: Status,
    stage: Stage,
    message: String,
}

impl Failure {
    fn new(status: Status, stage: Stage, message: impl ToString) -> Self {
        Self { status, stage, message: message.to_string().trim().into() }
    }
}

impl Gpu {
    /// Opens the adapter with all the language features and the highest limits that it has.
    pub async fn open(adapter: &wgpu::Adapter) -> Result<Self, String> {
        let wanted = LANGUAGE_FEATURES
            .iter()
            .fold(texture::FEATURES | Features::COMPUTE_PIPELINE_SUBGROUP_SIZE, |all, (feature, _)| all | *feature);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| error.to_string())?;
        let lost = Arc::new(OnceLock::new());
        let reason = Arc::clone(&lost);
        device.set_device_lost_callback(move |_, message| drop(reason.set(message)));
        Ok(Self { adapter: adapter.clone(), device, queue, lost })
    }

    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// A lost device runs nothing more.
    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    /// `source` is the job's, as this compiler must be given it.
    pub async fn run(
        &self,
        job: &Job,
        source: &str,
        options: &TargetOptions,
        route: Route,
        progress: &dyn Fn(Stage),
    ) -> Outcome {
        self.try_run(job, source, options, route.clone(), progress)
            .await
            .unwrap_or_else(|Failure { status, stage, message }| Outcome::failed(route, status, stage, message))
    }

    async fn try_run(
        &self,
        job: &Job,
        source: &str,
        options: &TargetOptions,
        route: Route,
        progress: &dyn Fn(Stage),
    ) -> Result<Outcome, Failure> {
        for buffer in &job.buffers {
            buffer.texture.iter().try_for_each(|texture| self.check_texture(&buffer.name, texture))?;
        }
        // A browser's compiler may take immediates that wgpu then cannot set.
        let has_immediates = job.passes.iter().any(|pass| compile::immediates(job, pass).is_some());
        if has_immediates && !self.device.features().contains(Features::IMMEDIATES) {
            return Err(Failure::new(Status::Unsupported, Stage::Start, "the device has no immediates"));
        }
        progress(Stage::Translate);
        let module = match self.translate(source, options).await {
            // naga asks for no such directive, so kernels that were written for wgpu lack it.
            Err(Failure { status: Status::CompileError, message, .. }) if asks_for_subgroups(&message) => {
                self.translate(&format!("enable subgroups; {source}"), options).await?
            }
            translated => translated?,
        };
        let mut pipelines: Vec<compile::Pipeline> = Vec::new();
        for (index, pass) in job.passes.iter().enumerate() {
            let pipeline = match job.passes[..index].iter().position(|earlier| earlier.entry == pass.entry) {
                Some(earlier) => pipelines[earlier].clone(),
                None => {
                    progress(Stage::Compile);
                    self.compile(&module, job, pass, options).await?
                }
            };
            pipelines.push(pipeline);
        }
        progress(Stage::Run);
        let buffers = self.dispatch(job, &pipelines).await?;
        Ok(Outcome { subgroup_sizes: self.subgroup_sizes(&pipelines), ..Outcome::ran(route, buffers) })
    }

    /// WebGPU and wgpu let the driver pick any size of the adapter's. Only Metal tells which it took.
    fn subgroup_sizes(&self, pipelines: &[compile::Pipeline]) -> Vec<u32> {
        if !self.device.features().contains(Features::SUBGROUP) {
            return Vec::new();
        }
        let info = self.adapter.get_info();
        let mut sizes = subgroup_sizes_between(info.subgroup_min_size, info.subgroup_max_size);
        sizes.retain(|&size| {
            pipelines.iter().any(|compiled| compiled.pipeline.get_subgroup_size().is_none_or(|told| told == size))
        });
        sizes
    }

    /// Does `work`, and returns the error that the device raised meanwhile, if any.
    async fn watch<T>(&self, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let pending: Vec<_> = scopes.into_iter().rev().map(|scope| scope.pop()).collect();
        (result, futures::future::join_all(pending).await.into_iter().flatten().next())
    }

    /// Does `work` in which the kernel's code has no part, so that an error means a device limit.
    async fn within_limits<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> Result<T, Failure> {
        match self.watch(work).await {
            (result, None) => Ok(result),
            (_, Some(error)) => Err(Failure::new(Status::Unsupported, stage, error)),
        }
    }

    fn check_not_lost(&self, status: Status, stage: Stage) -> Result<(), Failure> {
        self.lost
            .get()
            .map_or(Ok(()), |reason| Err(Failure::new(status, stage, format!("the device was lost: {reason}"))))
    }
}

/// Whether a browser refused a kernel for want of `enable subgroups;`.
fn asks_for_subgroups(message: &str) -> bool {
    cfg!(target_arch = "wasm32") && message.contains("subgroups")
}
