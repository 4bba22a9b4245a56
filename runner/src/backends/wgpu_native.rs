//! Vulkan, Metal and Direct3D 12, by the path that any wgpu program takes.

use super::{Backend, Device, Driver, Session, vulkan_drivers};
use kerf_model::{Job, Outcome, Route, Stage, Status, TargetKind, TargetOptions};
use kerf_protocol::worker::Progress;
use kerf_webgpu::Gpu;
use pollster::block_on;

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

    fn drivers(&self) -> Vec<Driver> {
        match self.kind {
            _ if !wgpu::Instance::enabled_backend_features().contains(self.backends) => Vec::new(),
            TargetKind::Vulkan => vulkan_drivers::find(),
            _ => vec![Driver::default()],
        }
    }

    fn advice(&self) -> Vec<(Option<&'static str>, &'static str)> {
        self.advice.to_vec()
    }

    fn open(&self) -> Box<dyn Session> {
        // Debug flags would change the code that the driver gets. Experimental drivers are worth testing too.
        let flags = wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER;
        let descriptor = wgpu::InstanceDescriptor {
            backends: self.backends,
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        let adapters = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(self.backends));
        Box::new(WgpuSession { language: self.language, adapters, open: None })
    }
}

struct WgpuSession {
    language: &'static str,
    adapters: Vec<wgpu::Adapter>,
    /// The device, and its driver as a step of a route.
    open: Option<(Gpu, String)>,
}

impl WgpuSession {
    fn gpu(&mut self, device: usize) -> Result<&(Gpu, String), String> {
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                let adapter = self.adapters.get(device).ok_or("the device has gone")?;
                (block_on(Gpu::open(adapter))?, describe(adapter).tool())
            }
        };
        Ok(self.open.insert(open))
    }
}

impl Session for WgpuSession {
    fn devices(&self) -> Vec<Device> {
        self.adapters.iter().map(describe).collect()
    }

    fn run(&mut self, device: usize, options: &TargetOptions, job: &Job, progress: &dyn Fn(Progress)) -> Outcome {
        let route = Route { options: options.words(), ..Route::new(job.language) };
        let language = self.language;
        let (gpu, driver) = match self.gpu(device) {
            Ok(open) => open,
            Err(cause) => return Outcome::failed(route, Status::Unavailable, Stage::Start, cause),
        };
        // Bad code from naga can bring a driver down at any later stage.
        let route = route
            .through(kerf_translate::NAGA, &[Stage::Translate, Stage::Compile, Stage::Run], Some(language))
            .through(driver, &[Stage::Compile, Stage::Run], None);
        block_on(gpu.run(job, options, route.clone(), &|stage| progress(Progress { stage, route: route.clone() })))
    }

    fn is_spent(&self) -> bool {
        self.open.as_ref().is_none_or(|(gpu, _)| gpu.is_lost())
    }
}

fn describe(adapter: &wgpu::Adapter) -> Device {
    let info = adapter.get_info();
    let driver = match info.driver.split_whitespace().next() {
        // Mesa's software Vulkan driver reports the name of the rasteriser that it is built on.
        Some("llvmpipe") => "lavapipe".into(),
        Some(word) if info.backend == wgpu::Backend::Vulkan => word.into(),
        _ => info.backend.to_string(),
    };
    Device {
        driver,
        version: version_in(&info.driver_info).or(version_in(&info.driver)).unwrap_or_default().into(),
        is_gpu: info.device_type != wgpu::DeviceType::Cpu,
        features: kerf_webgpu::feature_names(adapter),
        name: info.name,
    }
}

/// The first word that looks like a version, as in `Mesa 22.3.6 (LLVM 15.0.6)`.
fn version_in(text: &str) -> Option<&str> {
    text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}
