//! HIP: hiprtc for C, clang for LLVM IR, and the module API to launch.

mod code_object;
mod comgr;
mod emulation;
mod symbolizer;

use super::vendor::guard::Guarded;
use super::vendor::library::{Library, call, text_in};
use super::vendor::module_api::{Flavour, Module, ModuleApi};
use super::vendor::rtc::Rtc;
use super::vendor::tool::{Tool, Workshop};
use super::vendor::{Built, Call, Failure, Unit, Vendor, VendorSession};
use super::{Backend, Class, Device, Driver, Level, Session, Task, search};
use comgr::Comgr;
use kerf_amdgpu::Line;
use kerf_model::{AMDGPU_EMULATOR, Language, Outcome, Route, Stage, TargetKind};
use kerf_translate::c::Dialect;
use std::ffi::{OsString, c_int};
use std::path::{Path, PathBuf};
use symbolizer::Symbolizer;

const OWN_CLANG: [&str; 3] = ["llvm/bin/clang", "lib/llvm/bin/clang", "bin/clang"];
const GET_HIPRTC: &str = "install ROCm, or hiprtc alone with `cargo xtask toolchain hip-6.3`";
const GET_CLANG: &str = "LLVM IR needs clang and lld: `cargo xtask toolchain clang`";
const SOURCE: &str = "kernel.hip";

pub struct Hip;

impl Backend for Hip {
    fn kind(&self) -> TargetKind {
        TargetKind::Hip
    }

    fn drivers_in(&self, root: &Path) -> Vec<Driver> {
        let driver = Driver::at(root);
        let is_llvm_alone = root != Path::new("/usr") && driver.find(&OWN_CLANG).is_some();
        (rocm_library(&driver, "hiprtc").is_some() || is_llvm_alone).then_some(driver).into_iter().collect()
    }

    fn system_drivers(&self, found: &[Driver]) -> Vec<Driver> {
        (found.is_empty() && system_clang().is_some()).then(Driver::default).into_iter().collect()
    }

    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)] {
        &[(None, "needs an AMD GPU and ROCm; `hip:gfx942` compiles without one"), (Some("gfx942"), GET_HIPRTC)]
    }

    fn is_architecture(&self, name: &str) -> bool {
        name.starts_with("gfx")
    }

    fn reproducer_environment(&self, driver: &Driver) -> Vec<(String, OsString)> {
        (driver.clone())
            .with_some("ROCM_PATH", driver.root.as_ref())
            .with_some("DRIVER_LIBRARY", driver.library.as_ref())
            .with_some("CLANG", clang_of(driver))
            .with_some("HIPCC", driver.find(&["bin/hipcc"]))
            .environment
    }

    fn open(&self, driver: &Driver) -> Box<dyn Session> {
        VendorSession::boxed(Rocm { driver: driver.clone(), hiprtc: None, clang: None, api: None })
    }
}

fn rocm_library(driver: &Driver, name: &str) -> Option<PathBuf> {
    driver.find(&[&format!("lib*/lib{name}.so.*"), &format!("lib/*-linux-gnu/lib{name}.so.*")])
}

fn clang_of(driver: &Driver) -> Option<PathBuf> {
    driver.find(&OWN_CLANG).filter(|path| !path.starts_with("/usr/bin")).or_else(system_clang)
}

/// The newest, where several are installed side by side as Debian does it.
fn system_clang() -> Option<PathBuf> {
    let versioned = search::all(Path::new("/usr/lib"), &["llvm-*/bin/clang"]).into_iter();
    versioned.max_by_key(|path| search::version_numbers(&path.to_string_lossy())).or_else(|| which::which("clang").ok())
}

#[derive(Clone)]
struct Hiprtc {
    rtc: Rtc,
    comgr: Comgr,
    version: String,
    architectures: Vec<String>,
}

struct Rocm {
    driver: Driver,
    hiprtc: Option<Hiprtc>,
    /// With its version.
    clang: Option<(Tool, String)>,
    /// Once the device is selected.
    api: Option<ModuleApi>,
}

impl Rocm {
    fn hiprtc(&mut self) -> Result<Hiprtc, Failure> {
        if let Some(hiprtc) = &self.hiprtc {
            return Ok(hiprtc.clone());
        }
        let path = |name| rocm_library(&self.driver, name).ok_or_else(|| Failure::unavailable(GET_HIPRTC));
        let (comgr, path) = (Comgr(Library::open(path("amd_comgr")?)?), path("hiprtc")?);
        // `hiprtcVersion` gives the version of the interface. The release's is in the file's name.
        let file = path.canonicalize().unwrap_or(path.clone());
        let numbers = search::version_numbers(&file.file_name().unwrap_or_default().to_string_lossy());
        let version = numbers.iter().take(2).map(u64::to_string).collect::<Vec<_>>().join(".");
        let hiprtc = Hiprtc {
            rtc: Rtc { library: Library::open(path)?, prefix: "hiprtc" },
            comgr,
            version,
            architectures: comgr.architectures()?,
        };
        Ok(self.hiprtc.insert(hiprtc).clone())
    }

    fn clang(&mut self) -> Result<(Tool, String), Failure> {
        if let Some(clang) = &self.clang {
            return Ok(clang.clone());
        }
        let clang = Tool::new(clang_of(&self.driver).ok_or_else(|| Failure::unavailable(GET_CLANG))?);
        let version = search::version_in(&clang.version_text()?).unwrap_or_default().into();
        Ok(self.clang.insert((clang, version)).clone())
    }

    fn start_driver(&self) -> Result<ModuleApi, Failure> {
        let path = self.driver.library.clone().or_else(|| rocm_library(&self.driver, "amdhip64"));
        ModuleApi::start(Library::open(path.ok_or_else(|| Failure::unavailable(GET_HIPRTC))?)?, Flavour::Hip)
    }

    fn gpus(&self, compiler: &Device) -> Result<Vec<Device>, Failure> {
        // In `hipDeviceProp_tR0600`, a layout that the function's name freezes.
        const PROPERTIES_BYTES: usize = 1472;
        const GCN_ARCH_NAME: usize = 1160;
        let api = self.start_driver()?;
        let describe = |(ordinal, (device, name))| {
            #[repr(align(8))]
            struct Properties([u8; PROPERTIES_BYTES]);
            let mut properties = Properties([0; PROPERTIES_BYTES]);
            // SAFETY: the types and the size are those of hip_runtime_api.h.
            let code = unsafe {
                call!(api.library, "hipGetDevicePropertiesR0600", &raw mut properties => *mut Properties, device => c_int)
            };
            api.check("listing devices", code)?;
            Ok(Device {
                ordinal,
                class: Class::Gpu,
                name,
                architecture: Some(text_in(&properties.0[GCN_ARCH_NAME..])),
                ..compiler.clone()
            })
        };
        api.devices()?.into_iter().enumerate().map(describe).collect()
    }

    /// By the disassembler of the LLVM that made the code, which knows all that it emits.
    fn lines(&mut self, task: &Task, image: &[u8]) -> Result<Vec<Line>, Failure> {
        if task.job.language == Language::Llvm {
            let objdump = clang_of(&self.driver).and_then(|clang| clang.canonicalize().ok());
            let objdump = objdump.map(|clang| clang.with_file_name("llvm-objdump")).filter(|path| path.exists());
            let objdump = objdump.ok_or_else(|| Failure::unavailable("`emu` needs llvm-objdump beside clang"))?;
            let workshop = Workshop::with_file("kernel.out", image)?;
            return Ok(Line::all_in(&Tool::new(objdump).run(&workshop, ["-d", "-z", "kernel.out"])?.stdout));
        }
        let (comgr, architecture) = (self.hiprtc()?.comgr, task.architecture()?);
        let functions = code_object::functions(image).unwrap_or_default();
        let lines = functions.iter().map(|function| comgr.lines(&architecture, function));
        Ok(lines.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// `arguments` say what to make of the IR, into `kernel.out`.
    fn run_clang(&mut self, unit: &Unit, options: &[String], arguments: &[&str]) -> Result<(Vec<u8>, String), Failure> {
        let workshop = Workshop::with_file("kernel.ll", unit.source.as_bytes())?;
        let arguments = options.iter().map(String::as_str).chain(arguments.iter().copied()).chain([
            // Else a clang that has crashed runs again, to write files for a report.
            "-fno-crash-diagnostics",
            "kernel.ll",
            "-o",
            "kernel.out",
        ]);
        let log = self.clang()?.0.run(&workshop, arguments).map_err(|failure| match &failure.message {
            message if message.contains("invalid target ID") || message.contains("unknown argument") => {
                Failure::unsupported(message)
            }
            message if message.contains("unable to execute command") && failure.log.contains("lld") => {
                Failure::unavailable(GET_CLANG)
            }
            _ => failure,
        })?;
        Ok((workshop.read(&["kernel.out"])?, log.log()))
    }
}

impl Vendor for Rocm {
    type Program = Module;
    const DIALECT: Dialect = Dialect::Hip;
    const LINE_INFORMATION: Option<(&str, &str)> = Some((SOURCE, "-gline-tables-only"));

    fn devices(&mut self) -> Vec<Device> {
        let by_hiprtc = self.hiprtc().map(|hiprtc| ("AMD", "hiprtc", hiprtc.version));
        // A toolchain that reads only LLVM IR sorts behind the others by this name.
        let Ok((driver, tool, version)) =
            by_hiprtc.or_else(|_| self.clang().map(|(_, version)| ("LLVM", "clang", version)))
        else {
            return Vec::new();
        };
        let compiler = Device {
            class: Class::Compiler,
            name: "any gfx architecture".into(),
            driver: driver.into(),
            tools: format!("{tool} {version}"),
            version,
            architecture: Some("gfx942".into()),
            ..Device::default()
        };
        self.gpus(&compiler).unwrap_or_default().into_iter().chain([compiler]).collect()
    }

    fn prepare(&mut self, task: &Task, language: Language, route: Route) -> Result<Route, Failure> {
        let (architecture, level) = (task.architecture()?, task.target.options.optimisation);
        if task.is_emulated() {
            emulation::check_architecture(&architecture)?;
        }
        let (name, options) = if language == Language::Llvm {
            // hiprtc optimises by default, and clang does not.
            let options = [
                "--target=amdgcn-amd-amdhsa".into(),
                format!("-mcpu={architecture}"),
                "-nogpulib".into(),
                format!("-O{}", level.unwrap_or(3)),
            ];
            (format!("clang {}", self.clang()?.1), options.into())
        } else {
            let Hiprtc { version, architectures, .. } = self.hiprtc()?;
            // hiprtc dies on one that it does not know.
            if !architectures.iter().any(|known| architecture.split(':').next() == Some(known)) {
                return Err(Failure::unsupported(format!(
                    "hiprtc {version} has no {architecture}; it has {}",
                    architectures.join(" ")
                )));
            }
            let options = [format!("--offload-arch={architecture}"), "-std=c++17".into()]
                .into_iter()
                .chain(level.map(|level| format!("-O{level}")));
            (format!("hiprtc {version}"), options.collect())
        };
        let route = task.compiled_by(route, &name, options, Some(&architecture));
        if task.is_emulated() {
            return Ok(route.through(AMDGPU_EMULATOR, &[Stage::Run], None));
        }
        if task.has_no_device() {
            return Ok(route);
        }
        let api = match self.api {
            Some(api) => api,
            None => {
                self.start_driver().and_then(|api| api.select(task.device.ordinal).map(|()| *self.api.insert(api)))?
            }
        };
        let version = api.number("hipRuntimeGetVersion")?;
        Ok(route.through(
            format!("HIP {}.{} on {}", version / 10_000_000, version / 100_000 % 100, task.device.name),
            &[Stage::Run],
            None,
        ))
    }

    fn compile(&mut self, _: &Task, unit: &Unit, options: &[String]) -> Result<Built<Module>, Failure> {
        let (module, log) = if unit.language == Language::Llvm {
            let (image, log) = self.run_clang(unit, options, &[])?;
            (Module { image, entries: unit.entries.clone(), variables: unit.variables.clone() }, log)
        } else {
            let compiled = self.hiprtc()?.rtc.compile(unit, SOURCE, options)?;
            (
                Module {
                    image: compiled.output("Code")?,
                    entries: compiled.entries.clone(),
                    variables: compiled.variables.clone(),
                },
                compiled.log.clone(),
            )
        };
        Ok(Built {
            resources: code_object::resources(&module.image, &module.entries).unwrap_or_default(),
            program: module,
            log,
        })
    }

    fn subgroup_size(&self, module: &Module, call: &Call) -> Option<u32> {
        code_object::wavefront_size(&module.image, &module.entries[call.entry])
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
        let lines = modules.iter().map(|module| self.lines(task, &module.image)).collect::<Result<_, _>>()?;
        outcome.lineage = emulation::run(modules, lines, calls, memory, task.job.question)?;
        Ok(())
    }

    fn assembly(
        &mut self,
        task: &Task,
        unit: &Unit,
        options: &[String],
        level: Level,
    ) -> Result<Built<String>, Failure> {
        if level == Level::Ptx {
            return Err(Failure::unsupported("only cuda makes PTX"));
        }
        if unit.language == Language::Llvm {
            return Ok(Built::bare(text_in(&self.run_clang(unit, options, &["-S"])?.0)));
        }
        let (built, comgr) = (self.compile(task, unit, options)?, self.hiprtc()?.comgr);
        let image = &built.program.image;
        let functions =
            code_object::functions(image).ok_or_else(|| Failure::unsupported("hiprtc's output is not an ELF file"))?;
        let symbolizer = code_object::has_lines(image).then(|| Symbolizer::new(comgr.0, image).ok()).flatten();
        let text =
            functions.iter().map(|function| comgr.disassemble(&task.architecture()?, function, symbolizer.as_ref()));
        let text = text.collect::<Result<_, _>>()?;
        Ok(built.with(text))
    }
}
