//! HIP: hiprtc for C, clang for LLVM IR and for what hiprtc does not know, and the module API to launch.

mod clang;
mod code_object;
mod comgr;
mod emulation;
mod hiprtc;
mod symbolizer;

use super::vendor::guard::Guarded;
use super::vendor::library::{Library, call, text_in};
use super::vendor::module_api::{Flavour, Module, ModuleApi};
use super::vendor::{Built, Call, Failure, Unit, Vendor, VendorSession};
use super::{Backend, Class, Device, Driver, Level, Session, Task};
use clang::{Build, Clang, OWN_CLANG, clang_of, system_clang};
use hiprtc::{GET_HIPRTC, Hiprtc};
use kerf_amdgpu::Line;
use kerf_model::{AMDGPU_EMULATOR, Language, Outcome, Route, Stage, TargetKind};
use kerf_translate::c::Dialect;
use std::ffi::{OsString, c_int};
use std::path::{Path, PathBuf};
use symbolizer::Symbolizer;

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
        VendorSession::boxed(Rocm {
            driver: driver.clone(),
            hiprtc: None,
            clang: None,
            known_to_clang: String::new(),
            api: None,
        })
    }
}

fn rocm_library(driver: &Driver, name: &str) -> Option<PathBuf> {
    driver.find(&[&format!("lib*/lib{name}.so.*"), &format!("lib/*-linux-gnu/lib{name}.so.*")])
}

struct Rocm {
    driver: Driver,
    hiprtc: Option<Hiprtc>,
    clang: Option<Clang>,
    /// The last architecture that clang was found to know.
    known_to_clang: String,
    /// Once the device is selected.
    api: Option<ModuleApi>,
}

impl Rocm {
    fn hiprtc(&mut self) -> Result<Hiprtc, Failure> {
        let hiprtc = self.hiprtc.take().map_or_else(|| Hiprtc::of(&self.driver), Ok)?;
        Ok(self.hiprtc.insert(hiprtc).clone())
    }

    fn clang(&mut self) -> Result<Clang, Failure> {
        let clang = self.clang.take().map_or_else(|| Clang::of(&self.driver), Ok)?;
        Ok(self.clang.insert(clang).clone())
    }

    /// The compiler's name, for HIP C.
    fn compiler_of_c(&mut self, architecture: &str) -> Result<String, Failure> {
        let hiprtc = self.hiprtc()?;
        let name = format!("hiprtc {}", hiprtc.version);
        if hiprtc.knows(architecture) {
            return Ok(name);
        }
        let lack = format!("{name} has no {architecture}");
        if hiprtc.predecessor(architecture).is_none() {
            return Err(Failure::unsupported(format!("{lack}; it has {}", hiprtc.architectures.join(" "))));
        }
        let clang = self.clang().map_err(|why| Failure { message: format!("{lack}, so {}", why.message), ..why })?;
        if self.known_to_clang != architecture && !clang.knows(architecture)? {
            return Err(Failure::unsupported(format!("{lack}, nor has clang {}", clang.version)));
        }
        self.known_to_clang = architecture.into();
        Ok(format!("clang {} with {name}'s runtime", clang.version))
    }

    fn is_by_clang(&mut self, task: &Task) -> Result<bool, Failure> {
        Ok(task.job.language == Language::Llvm || !self.hiprtc()?.knows(&task.architecture()?))
    }

    fn build<'a>(&mut self, task: &Task, unit: &'a Unit, options: &'a [String]) -> Result<Build<'a>, Failure> {
        if unit.language == Language::Llvm {
            return Ok(Build { unit, options, runtime: None });
        }
        let (hiprtc, architecture) = (self.hiprtc()?, task.architecture()?);
        let predecessor = hiprtc.predecessor(&architecture).expect("`prepare` has found one");
        Ok(Build { unit, options, runtime: Some(hiprtc.runtime(&self.driver, predecessor, options)?) })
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
        if self.is_by_clang(task)? {
            return self.clang()?.lines(image);
        }
        let (comgr, architecture) = (self.hiprtc()?.comgr, task.architecture()?);
        let functions = code_object::functions(image).unwrap_or_default();
        let lines = functions.iter().map(|function| comgr.lines(&architecture, function));
        Ok(lines.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

impl Vendor for Rocm {
    type Program = Module;
    const DIALECT: Dialect = Dialect::Hip;
    const LINE_INFORMATION: Option<(&str, &str)> = Some((SOURCE, "-gline-tables-only"));
    const EMULATOR: Option<&str> = Some(AMDGPU_EMULATOR);

    fn devices(&mut self) -> Vec<Device> {
        let by_hiprtc = self.hiprtc().map(|hiprtc| ("AMD", "hiprtc", hiprtc.version, ""));
        // A toolchain that reads only LLVM IR sorts behind the others by this name.
        let Ok((driver, tool, version, limit)) =
            by_hiprtc.or_else(|_| self.clang().map(|clang| ("LLVM", "clang", clang.version, ", from LLVM IR only")))
        else {
            return Vec::new();
        };
        let compiler = Device {
            class: Class::Compiler,
            name: format!("any gfx architecture{limit}"),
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
            (format!("clang {}", self.clang()?.version), options.into())
        } else {
            let name = self.compiler_of_c(&architecture)?;
            let level = if self.is_by_clang(task)? { level.or(Some(3)) } else { level };
            let options = [format!("--offload-arch={architecture}"), "-std=c++17".into()]
                .into_iter()
                .chain(level.map(|level| format!("-O{level}")));
            (name, options.collect())
        };
        let route = task.compiled_by(route, &name, options, Some(&architecture));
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

    fn limit_passes(&self, _: &Task, _: Language, flag: &str) -> Option<Vec<String>> {
        Some(vec!["-mllvm".into(), flag.into()])
    }

    fn compile(&mut self, task: &Task, unit: &Unit, options: &[String]) -> Result<Built<Module>, Failure> {
        let (module, log) = if self.is_by_clang(task)? {
            self.clang()?.module(&self.build(task, unit, options)?)?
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

    fn assembly(&mut self, task: &Task, unit: &Unit, options: &[String], _: Level) -> Result<Built<String>, Failure> {
        if self.is_by_clang(task)? {
            return self.clang()?.assembly(&self.build(task, unit, options)?).map(Built::bare);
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
