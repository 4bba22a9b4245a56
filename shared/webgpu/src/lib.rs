//! Runs a job through wgpu: on the browser's WebGPU in the page, on native drivers in the runner.
//!
//! Nothing here keeps time. A hang or a crash is for whoever started this worker to see, and
//! `progress` tells them which stage to blame.

mod compile;
mod dispatch;

use kerf_model::{Contents, Job, Outcome, Route, Stage, Status, TargetOptions};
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

pub struct Gpu {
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
        let wanted = LANGUAGE_FEATURES.iter().fold(Features::empty(), |all, (feature, _)| all | *feature);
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
        Ok(Self { device, queue, lost })
    }

    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// A lost device runs nothing more.
    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    pub async fn run(&self, job: &Job, options: &TargetOptions, route: Route, progress: &dyn Fn(Stage)) -> Outcome {
        match self.try_run(job, options, progress).await {
            Ok(buffers) => Outcome::ran(route, buffers),
            Err(Failure { status, stage, message }) => Outcome::failed(route, status, stage, message),
        }
    }

    async fn try_run(
        &self,
        job: &Job,
        options: &TargetOptions,
        progress: &dyn Fn(Stage),
    ) -> Result<Vec<Contents>, Failure> {
        progress(Stage::Translate);
        let module = self.translate(&job.source, options).await?;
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
        self.dispatch(job, &pipelines).await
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
