//! Vulkan, Metal and Direct3D 12, by the path that any wgpu program takes.

use super::search::version_in;
use super::{Backend, Class, Device, Driver, Session, Task, vulkan_drivers};
use kerf_model::{Outcome, Route, Stage, Status, TargetKind};
use kerf_protocol::worker::Progress;
use kerf_webgpu::Gpu;
use pollster::block_on;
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
        if self.kind == TargetKind::Vulkan { vulkan_drivers::in_folder(root) } else { Vec::new() }
    }

    fn system_drivers(&self, _: &[Driver]) -> Vec<Driver> {
        match self.kind {
            _ if !wgpu::Instance::enabled_backend_features().contains(self.backends) => Vec::new(),
            TargetKind::Vulkan => vulkan_drivers::of_system(),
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
        Box::new(WgpuSession { language: self.language, adapters, gpu: None })
    }
}

struct WgpuSession {
    language: &'static str,
    adapters: Vec<wgpu::Adapter>,
    gpu: Option<Gpu>,
}

impl WgpuSession {
    fn gpu(&mut self, device: &Device) -> Result<&Gpu, String> {
        let open = || block_on(Gpu::open(self.adapters.get(device.ordinal).ok_or("the device has gone")?));
        let gpu = self.gpu.take().map_or_else(open, Ok)?;
        Ok(self.gpu.insert(gpu))
    }
}

impl Session for WgpuSession {
    fn devices(&mut self) -> Vec<Device> {
        self.adapters.iter().enumerate().map(|(ordinal, adapter)| describe(ordinal, adapter)).collect()
    }

    fn run(&mut self, Task { device, target, job, progress }: &Task) -> Outcome {
        // Bad code from naga can bring a driver down at any later stage.
        let route = Route { options: target.options.words(), ..Route::new(job.language) }
            .through(kerf_translate::NAGA, &[Stage::Translate, Stage::Compile, Stage::Run], Some(self.language))
            .through(&device.tools, &[Stage::Compile, Stage::Run], None);
        match self.gpu(device) {
            Ok(gpu) => {
                block_on(gpu.run(job, &target.options, route.clone(), &|stage| {
                    progress(Progress { stage, route: route.clone() })
                }))
            }
            Err(cause) => Outcome::failed(route, Status::Unavailable, Stage::Start, cause),
        }
    }

    fn is_spent(&self) -> bool {
        self.gpu.as_ref().is_none_or(Gpu::is_lost)
    }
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
