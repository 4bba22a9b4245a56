//! The browser's WebGPU. It gets the user's own WGSL, and SPIR-V as naga's WGSL.

use super::{report_progress, scope};
use kerf_model::{Job, Language, Outcome, Route, Stage, TargetInfo, TargetKind, TargetOptions, TargetSpec};
use kerf_translate::spirv::{Relay, behind_naga};
use kerf_webgpu::Gpu;
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::JsValue;

struct Device {
    gpu: Gpu,
    browser: String,
    adapter: String,
    features: Vec<String>,
}

thread_local! {
    static DEVICE: RefCell<Option<Rc<Device>>> = const { RefCell::new(None) };
}

pub async fn probe() -> TargetInfo {
    let id = TargetSpec::new(TargetKind::Webgpu, None);
    match device().await {
        Ok(device) => {
            let detail = format!("{}, {}", device.browser, device.adapter);
            TargetInfo { features: device.features.clone(), ..TargetInfo::new(id, Ok(detail)) }
        }
        Err(cause) => TargetInfo::new(id, Err(cause)),
    }
}

pub async fn run(job: &Job) -> Outcome {
    let device = match device().await {
        Ok(device) => device,
        Err(cause) => return Outcome::unavailable(job.language, cause),
    };
    if job.language == Language::Wgsl {
        return device.run(job, |route| route).await;
    }
    match Relay::new(job, |route| report_progress(Stage::Translate, route)) {
        Ok(relay) => relay.run(async |job| device.run(job, behind_naga).await).await,
        Err(refusal) => *refusal,
    }
}

impl Device {
    /// `whole` adds to the route what came before the WGSL.
    async fn run(&self, job: &Job, whole: fn(Route) -> Route) -> Outcome {
        let route = Route::new(job.language)
            .through(&self.browser, &[Stage::Translate, Stage::Compile, Stage::Run], None)
            .through(&self.adapter, &[Stage::Compile, Stage::Run], None);
        let progress = |stage| report_progress(stage, whole(route.clone()));
        self.gpu.run(job, &job.source, &TargetOptions::default(), route.clone(), &progress).await
    }
}

pub fn is_lost() -> bool {
    DEVICE.with_borrow(|device| device.as_ref().is_some_and(|device| device.gpu.is_lost()))
}

/// A device can be lost while idle, as when the browser restarts its GPU process. That is no fault
/// of the next kernel's.
async fn device() -> Result<Rc<Device>, String> {
    if let Some(device) = DEVICE.with_borrow(Clone::clone).filter(|device| !device.gpu.is_lost()) {
        return Ok(device);
    }
    let device = Rc::new(open().await?);
    DEVICE.set(Some(Rc::clone(&device)));
    Ok(device)
}

async fn open() -> Result<Device, String> {
    let navigator = scope().navigator();
    if property(&navigator, "gpu").is_undefined() {
        return Err(match scope().is_secure_context() {
            true => "this browser has no WebGPU".into(),
            false => "browsers give WebGPU only to pages on localhost or HTTPS".into(),
        });
    }
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let adapter = instance.request_adapter(&options).await.map_err(|_| "this browser offers no WebGPU adapter")?;
    let gpu = Gpu::open(&adapter).await?;
    // wgpu passes on only the description, which Chromium leaves empty.
    let info = gpu.device().as_webgpu().map(|device| property(device, "adapterInfo")).unwrap_or_default();
    let names: Vec<String> =
        ["vendor", "architecture"].iter().filter_map(|key| property(&info, key).as_string()).collect();
    let adapter_name = format!("{} adapter", names.join(" ")).trim_start().into();
    let browser = browser_name(&navigator.user_agent().unwrap_or_default());
    Ok(Device { gpu, browser, adapter: adapter_name, features: kerf_webgpu::feature_names(&adapter) })
}

fn property(object: &JsValue, key: &str) -> JsValue {
    js_sys::Reflect::get(object, &key.into()).unwrap_or_default()
}

/// The engine and its major version. Every Chromium also claims to be Safari, so the order matters.
fn browser_name(user_agent: &str) -> String {
    let engines = [("Firefox/", "Firefox"), ("Chrome/", "Chromium"), ("Version/", "Safari")];
    let named = engines
        .iter()
        .find_map(|(marker, name)| Some(format!("{name} {}", user_agent.split_once(marker)?.1.split('.').next()?)));
    named.unwrap_or_else(|| "the browser".into())
}
