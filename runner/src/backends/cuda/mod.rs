//! CUDA: NVRTC for C, ptxas for PTX, nvdisasm for SASS, and the driver API to launch.

mod emulation;
mod nvrtc;
mod ptxas;

use super::vendor::guard::Guarded;
use super::vendor::library::{Library, call, text_in};
use super::vendor::module_api::{Flavour, Module, ModuleApi};
use super::vendor::tool::{Tool, Workshop};
use super::vendor::{Built, Call, Failure, Unit, Vendor, VendorSession};
use super::{Backend, Class, Device, Driver, Level, Session, Task, search};
use kerf_model::{Language, Outcome, PTX_EMULATOR, Route, Stage, TargetKind};
use kerf_translate::c::Dialect;
use nvrtc::{GET_NVRTC, NVRTC, Nvrtc};
use ptxas::{Ptxas, resources_in};
use std::ffi::{OsString, c_int};
use std::path::Path;

const SOURCE: &str = "kernel.cu";

/// On every architecture.
const WARP_SIZE: u32 = 32;

pub struct Cuda;

impl Backend for Cuda {
    fn kind(&self) -> TargetKind {
        TargetKind::Cuda
    }

    fn drivers_in(&self, root: &Path) -> Vec<Driver> {
        search::first(root, &NVRTC).map(|_| without_cache(Driver::at(root))).into_iter().collect()
    }

    /// With no toolkit, the GPU's driver still compiles and runs PTX.
    fn system_drivers(&self, found: &[Driver]) -> Vec<Driver> {
        found.is_empty().then(|| without_cache(Driver::default())).into_iter().collect()
    }

    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)] {
        &[(None, "needs an NVIDIA GPU and its driver; `cuda:sm_80` compiles without one"), (Some("sm_80"), GET_NVRTC)]
    }

    fn is_architecture(&self, name: &str) -> bool {
        name.starts_with("sm_")
    }

    fn reproducer_environment(&self, driver: &Driver) -> Vec<(String, OsString)> {
        let folders = ["include", "targets/*/include", "nvidia/*/include", "include/cccl"];
        let headers = driver.root.iter().flat_map(|root| search::all(root, &folders));
        let nvrtc = driver.find(&NVRTC);
        (driver.clone())
            .with_some("CPATH", std::env::join_paths(headers).ok().filter(|paths| !paths.is_empty()))
            .with_some("LIBRARY_PATH", nvrtc.as_deref().and_then(Path::parent))
            .with_some("COMPILER_LIBRARY", nvrtc.as_ref())
            .with_some("DRIVER_LIBRARY", driver.library.as_ref())
            .with_some("PTXAS", driver.find(&["bin/ptxas", "nvidia/*/bin/ptxas"]))
            .with_some("NVCC", driver.find(&["bin/nvcc"]))
            .environment
    }

    fn open(&self, driver: &Driver) -> Box<dyn Session> {
        VendorSession::boxed(Toolkit { driver: driver.clone(), nvrtc: None, ptxas: None, api: None })
    }
}

/// A hit in the cache would skip the compile, and its log.
fn without_cache(driver: Driver) -> Driver {
    driver.with("CUDA_CACHE_DISABLE", "1")
}

struct Toolkit {
    driver: Driver,
    nvrtc: Option<Nvrtc>,
    ptxas: Option<Ptxas>,
    /// Once the device is selected.
    api: Option<ModuleApi>,
}

impl Toolkit {
    fn nvrtc(&mut self) -> Result<Nvrtc, Failure> {
        let nvrtc = self.nvrtc.take().map_or_else(|| Nvrtc::of(&self.driver), Ok)?;
        Ok(self.nvrtc.insert(nvrtc).clone())
    }

    fn tool(&self, name: &str) -> Option<Tool> {
        let own = self.driver.find(&[&format!("bin/{name}"), &format!("nvidia/*/bin/{name}")]);
        own.or_else(|| which::which(name).ok()).map(Tool::new)
    }

    fn start_driver(&self) -> Result<ModuleApi, Failure> {
        let installed = Path::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" });
        ModuleApi::start(Library::open(self.driver.library.as_deref().unwrap_or(installed))?, Flavour::Cuda)
    }

    fn gpus(&self, compiler: &Device) -> Result<Vec<Device>, Failure> {
        const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
        let api = self.start_driver()?;
        let tools = format!("{}, {}", compiler.tools, driver_name(api)?);
        let describe = |(ordinal, (device, name))| {
            let mut capability = [0; 2];
            for (number, attribute) in capability.iter_mut().zip(COMPUTE_CAPABILITY) {
                // SAFETY: the types are those of cuda.h.
                let code = unsafe {
                    call!(api.library, "cuDeviceGetAttribute", number => *mut c_int, attribute => c_int, device => c_int)
                };
                api.check("listing devices", code)?;
            }
            let architecture = Some(format!("sm_{}{}", capability[0], capability[1]));
            Ok(Device { ordinal, class: Class::Gpu, name, tools: tools.clone(), architecture, ..compiler.clone() })
        };
        api.devices()?.into_iter().enumerate().map(describe).collect()
    }

    fn with_ptxas(&mut self, task: &Task, route: Route) -> Result<Route, Failure> {
        if let (None, Some(tool)) = (&self.ptxas, self.tool("ptxas")) {
            self.ptxas = Some(Ptxas::new(tool)?);
        }
        match &self.ptxas {
            Some(ptxas) => ptxas.add_to(task, route),
            None if task.has_no_device() => Err(Failure::unavailable(format!("there is no ptxas; {GET_NVRTC}"))),
            None => Ok(route),
        }
    }

    /// The unit as PTX, and as a cubin if there is a tool to make one.
    fn build(&mut self, unit: &Unit, options: &[String]) -> Result<(String, Built<Module>), Failure> {
        let (ptx, module, log) = if unit.language == Language::Ptx {
            let assembled = self.ptxas.as_ref().map(|ptxas| ptxas.assemble(&unit.source, options));
            let (image, log) = assembled.transpose()?.unwrap_or_default();
            (
                unit.source.to_string(),
                Module { image, entries: unit.entries.clone(), variables: unit.variables.clone() },
                log,
            )
        } else {
            let compiled = self.nvrtc()?.rtc.compile(unit, SOURCE, options)?;
            let module = Module {
                image: compiled.output("CUBIN")?,
                entries: compiled.entries.clone(),
                variables: compiled.variables.clone(),
            };
            (text_in(&compiled.output("PTX")?), module, compiled.log.clone())
        };
        let resources = module.entries.iter().filter_map(|symbol| resources_in(&log, symbol)).collect();
        Ok((ptx, Built { program: module, log, resources }))
    }
}

fn driver_name(api: ModuleApi) -> Result<String, Failure> {
    let version = api.number("cuDriverGetVersion")?;
    Ok(format!("CUDA driver {}.{}", version / 1000, version % 1000 / 10))
}

impl Vendor for Toolkit {
    type Program = Module;
    const DIALECT: Dialect = Dialect::Cuda;
    const LINE_INFORMATION: Option<(&str, &str)> = Some((SOURCE, "--generate-line-info"));
    const EMULATOR: Option<&str> = Some(PTX_EMULATOR);

    fn devices(&mut self) -> Vec<Device> {
        let version = self.nvrtc().ok().map(|nvrtc| nvrtc.version);
        let compiler = Device {
            class: Class::Compiler,
            name: "any sm_ architecture".into(),
            driver: "NVIDIA".into(),
            tools: version.as_ref().map_or("no NVRTC".into(), |version| format!("NVRTC {version}")),
            version: version.clone().unwrap_or_default(),
            architecture: Some("sm_80".into()),
            ..Device::default()
        };
        self.gpus(&compiler).unwrap_or_default().into_iter().chain(version.map(|_| compiler)).collect()
    }

    fn prepare(&mut self, task: &Task, language: Language, route: Route) -> Result<Route, Failure> {
        let route = match language {
            Language::Ptx if task.is_emulated() => route,
            Language::Ptx => self.with_ptxas(task, route)?,
            _ => self.nvrtc()?.add_to(task, route)?,
        };
        if task.has_no_device() {
            return Ok(route);
        }
        let api = match self.api {
            Some(api) => api,
            None => {
                self.start_driver().and_then(|api| api.select(task.device.ordinal).map(|()| *self.api.insert(api)))?
            }
        };
        let compiles_ptx = route.steps.last().is_none_or(|step| step.output != task.device.architecture);
        let stages: &[Stage] = if compiles_ptx { &[Stage::Compile, Stage::Run] } else { &[Stage::Run] };
        Ok(route.through(format!("{} on {}", driver_name(api)?, task.device.name), stages, None))
    }

    /// NVRTC does not document these options. They reach NVVM, and ptxas has no LLVM in it.
    fn limit_passes(&self, _: &Task, language: Language, flag: &str) -> Option<Vec<String>> {
        (language != Language::Ptx).then(|| vec!["-Xnvvm=-Xopt".into(), format!("-Xnvvm={flag}")])
    }

    fn compile(&mut self, task: &Task, unit: &Unit, options: &[String]) -> Result<Built<Module>, Failure> {
        let (ptx, mut built) = self.build(unit, options)?;
        if task.is_emulated() {
            built.program.image = ptx.into_bytes();
            return Ok(built);
        }
        let Some(api) = self.api else { return Ok(built) };
        // A cubin runs only on the architecture that it was made for.
        let own = task.device.architecture.as_deref().unwrap_or_default();
        if built.program.image.is_empty()
            || !options.iter().any(|option| option.trim_end_matches(['a', 'f']).ends_with(own))
        {
            built.program.image = (ptx + "\0").into_bytes();
            api.try_load(&built.program)?;
        }
        Ok(built)
    }

    fn subgroup_size(&self, _: &Module, _: &Call) -> Option<u32> {
        Some(WARP_SIZE)
    }

    fn launch(&mut self, modules: &[Module], calls: &[Call], memory: &mut [Guarded]) -> Result<(), Failure> {
        self.api.expect("`prepare` selects the device").launch(modules, calls, memory)
    }

    fn emulate(
        &mut self,
        task: &Task,
        modules: &[Module],
        calls: &[Call],
        memory: &mut [Guarded],
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        emulation::run(task, modules, calls, memory, outcome)
    }

    fn assembly(&mut self, _: &Task, unit: &Unit, options: &[String], level: Level) -> Result<Built<String>, Failure> {
        let (ptx, built) = self.build(unit, options)?;
        if level == Level::Ptx {
            return Ok(built.with(ptx));
        }
        let nvdisasm =
            self.tool("nvdisasm").ok_or_else(|| Failure::unavailable(format!("there is no nvdisasm; {GET_NVRTC}")))?;
        let workshop = Workshop::with_file("kernel.cubin", &built.program.image)?;
        Ok(built.with(nvdisasm.run(&workshop, ["--print-code", "--print-line-info-inline", "kernel.cubin"])?.stdout))
    }
}
