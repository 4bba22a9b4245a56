//! Vulkan, Metal and Direct3D 12, by the path that any wgpu program takes. What that path cannot do on
//! Vulkan is left to [`vulkan`].

use super::search::version_in;
use super::vendor::Failure;
use super::{Backend, Class, Device, Driver, Session, Task, spirv_val, vulkan};
use kerf_model::{Diagnostic, Language, Outcome, Route, Stage, Status, TargetKind};
use kerf_protocol::worker::Progress;
use kerf_webgpu::Gpu;
use pollster::block_on;
use std::cell::OnceCell;
use std::path::Path;

pub struct Wgpu {
    kind: TargetKind,
    backends: wgpu::Backends,
    /// What naga hands to the driver.
    language: &'static str,
    advice: &'static [(Option<&'static str>, &'static str)],
}

pub static VULKAN: Wgpu = Wgpu {
    kind: TargetKind::Vulkan,
    backends: wgpu::Backends::VULKAN,
    language: "spirv",
    advice: &[
        (Some("lavapipe"), "install Mesa's Vulkan drivers and the loader (Debian: mesa-vulkan-drivers libvulkan1)"),
        (
            Some("swiftshader"),
            "install Chromium or Chrome, which ship it, and the loader (Debian: chromium-common libvulkan1)",
        ),
    ],
};
pub static METAL: Wgpu = Wgpu {
    kind: TargetKind::Metal,
    backends: wgpu::Backends::METAL,
    language: "msl",
    advice: &[(None, "needs macOS")],
};
pub static DX12: Wgpu = Wgpu {
    kind: TargetKind::Dx12,
    backends: wgpu::Backends::DX12,
    language: "hlsl",
    advice: &[(None, "needs Windows")],
};

impl Backend for Wgpu {
    fn kind(&self) -> TargetKind {
        self.kind
    }

    fn drivers_in(&self, root: &Path) -> Vec<Driver> {
        if self.kind == TargetKind::Vulkan { vulkan::drivers::in_folder(root) } else { Vec::new() }
    }

    fn system_drivers(&self, _: &[Driver]) -> Vec<Driver> {
        match self.kind {
            _ if !wgpu::Instance::enabled_backend_features().contains(self.backends) => Vec::new(),
            TargetKind::Vulkan => vulkan::drivers::of_system(),
            _ => vec![Driver::default()],
        }
    }

    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)] {
        self.advice
    }

    fn open(&self, _: &Driver) -> Box<dyn Session> {
        // Debug flags would change the code that the driver gets. Experimental drivers are worth testing too.
        let flags = wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER;
        let descriptor = wgpu::InstanceDescriptor {
            backends: self.backends,
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        let adapters = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(self.backends));
        Box::new(WgpuSession {
            language: self.language,
            adapters,
            gpu: None,
            direct: None,
            has_failed_to_open: false,
            is_fresh: true,
        })
    }
}

struct WgpuSession {
    language: &'static str,
    adapters: Vec<wgpu::Adapter>,
    gpu: Option<Gpu>,
    direct: Option<vulkan::Direct>,
    has_failed_to_open: bool,
    is_fresh: bool,
}

impl WgpuSession {
    fn gpu(&mut self, device: &Device) -> Result<&Gpu, String> {
        let open = || block_on(Gpu::open(self.adapters.get(device.ordinal).ok_or("the device has gone")?));
        let gpu = self.gpu.take().map_or_else(open, Ok)?;
        Ok(self.gpu.insert(gpu))
    }

    fn direct(&mut self, device: &Device) -> Result<&mut vulkan::Direct, Failure> {
        let adapter = self.adapters.get(device.ordinal).ok_or_else(|| Failure::unavailable("the device has gone"))?;
        let direct = self.direct.take().map_or_else(|| vulkan::Direct::new(adapter), Ok)?;
        Ok(self.direct.insert(direct))
    }
}

impl Session for WgpuSession {
    fn devices(&mut self) -> Vec<Device> {
        self.adapters.iter().enumerate().map(|(ordinal, adapter)| describe(ordinal, adapter)).collect()
    }

    fn run(&mut self, task @ Task { device, target, job, progress }: &Task) -> Outcome {
        if job.language == Language::VulkanSpirv || target.options.subgroup.is_some() {
            return match self.direct(device) {
                Ok(direct) => direct.run(task),
                Err(Failure { status, message, .. }) => {
                    Outcome::failed(Route::new(job.language), status, Stage::Start, message)
                }
            };
        }
        // Bad code from naga can bring a driver down at any later stage.
        let through = |output, stages: &[Stage]| {
            Route { options: target.options.words(), ..Route::new(job.language) }
                .through(kerf_translate::NAGA, &[Stage::Translate, Stage::Compile, Stage::Run], Some(output))
                .through(&device.tools, stages, None)
        };
        let route = through(self.language, &[Stage::Compile, Stage::Run]);
        // The check takes as long as a small run, and each finding is confirmed by a worker's first job.
        let is_checked = std::mem::take(&mut self.is_fresh) && target.kind == TargetKind::Vulkan;
        let flaw = OnceCell::new();
        let excused = || flaw.get().is_some_and(Option::is_some).then(|| through("invalid spirv", &[]));
        let enter = |stage| {
            if is_checked && stage == Stage::Compile {
                progress(Progress { stage, route: route.clone() });
                flaw.get_or_init(|| flaw_in_spirv(task));
            }
            progress(Progress { stage, route: excused().unwrap_or_else(|| route.clone()) });
        };
        match self.gpu(device) {
            Ok(gpu) => {
                let source = kerf_translate::without_subgroups_extension(&job.source);
                let mut outcome = block_on(gpu.run(job, &source, &target.options, route.clone(), &enter));
                outcome.route = excused().unwrap_or(outcome.route);
                outcome.warnings.extend(flaw.into_inner().flatten().map(Diagnostic::warning));
                outcome
            }
            Err(cause) => {
                self.has_failed_to_open = true;
                Outcome::failed(route, Status::Unavailable, Stage::Start, cause)
            }
        }
    }

    fn is_spent(&self) -> bool {
        self.has_failed_to_open
            || self.gpu.as_ref().is_some_and(Gpu::is_lost)
            || self.direct.as_ref().is_some_and(|direct| direct.is_spent)
    }
}

/// A driver may do anything with an invalid module, so it is no suspect then.
fn flaw_in_spirv(Task { job, target, .. }: &Task) -> Option<String> {
    let made = vulkan::wgsl::translate(job, &target.options, None).ok()?;
    let refusal = spirv_val::check(&made, &spirv_val::ANY_DEVICE).err()?.message;
    let cause = refusal.strip_prefix(spirv_val::REFUSES)?.lines().next()?;
    Some(format!("spirv-val refuses what {} makes of this kernel: {cause}", kerf_translate::NAGA))
}

fn describe(ordinal: usize, adapter: &wgpu::Adapter) -> Device {
    let info = adapter.get_info();
    let driver = match info.driver.split_whitespace().next() {
        // Mesa's software Vulkan driver reports the name of the rasteriser that it is built on.
        Some("llvmpipe") => "lavapipe".into(),
        Some(word) if info.backend == wgpu::Backend::Vulkan => word.into(),
        _ => info.backend.to_string(),
    };
    let version = version_in(&info.driver_info).or(version_in(&info.driver)).unwrap_or_default();
    Device {
        ordinal,
        class: if info.device_type == wgpu::DeviceType::Cpu { Class::Cpu } else { Class::Gpu },
        tools: format!("{driver} {version}").trim_end().into(),
        driver,
        version: version.into(),
        architecture: None,
        features: kerf_webgpu::feature_names(adapter),
        name: info.name,
    }
}
