//! OpenCL, on any installed runtime, from C or SPIR-V.

mod device;

use super::vendor::guard::Guarded;
use super::vendor::library::c_string;
use super::vendor::{Built, Call, Failure, Unit, Vendor, VendorSession};
use super::{Backend, Class, Device, Driver, Level, Session, Task, search};
use device::{Open, setting_up};
use kerf_model::{Language, Resources, Route, Status, TargetKind, TargetSpec};
use kerf_translate::c::{Dialect, Feature};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device as ClDevice};
use opencl3::error_codes::{self as codes, ClError};
use opencl3::kernel::{CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, Kernel, get_kernel_sub_group_info};
use opencl3::program::Program;
use std::path::{Path, PathBuf};

pub struct OpenCl;

impl Backend for OpenCl {
    fn kind(&self) -> TargetKind {
        TargetKind::Opencl
    }

    fn drivers_in(&self, root: &Path) -> Vec<Driver> {
        let loader = search::first(root, &["lib/libOpenCL.so.1"]).unwrap_or_default();
        let runtimes = search::all(root, &["*.icd", "etc/OpenCL/vendors/*.icd"]).into_iter().filter_map(runtime);
        runtimes.map(|driver| Driver { root: Some(root.into()), ..driver }.with("OPENCL_DYLIB_PATH", &loader)).collect()
    }

    fn system_drivers(&self, _: &[Driver]) -> Vec<Driver> {
        // Elsewhere there are no files to find, and the loader offers every runtime.
        if !cfg!(target_os = "linux") {
            return vec![Driver::default()];
        }
        let places =
            std::env::var_os("OCL_ICD_VENDORS").map(PathBuf::from).into_iter().chain(["/etc/OpenCL/vendors".into()]);
        places
            .flat_map(|place| if place.is_dir() { search::all(&place, &["*.icd"]) } else { vec![place] })
            .filter_map(runtime)
            .collect()
    }

    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)] {
        &[
            (Some("pocl"), "install PoCL: `cargo xtask toolchain pocl-7` (Debian: pocl-opencl-icd)"),
            (Some("intel"), "install Intel's CPU runtime: `cargo xtask toolchain intel-opencl`"),
        ]
    }

    fn driver_for(&self, driver: &Driver, target: &TargetSpec) -> Driver {
        driver.clone().with_some("CL_CONFIG_LLVM_OPTIONS", kerf_bisect::limit::split(&target.options.flags).0)
    }

    fn open(&self, _: &Driver) -> Box<dyn Session> {
        VendorSession::boxed(Runtime { open: None })
    }
}

/// Makes a worker load only the runtime that an ICD file names. ocl-icd takes the file, and the
/// Khronos loader its contents.
fn runtime(icd: PathBuf) -> Option<Driver> {
    let (icd, library) = (icd.canonicalize().ok()?, PathBuf::from(std::fs::read_to_string(&icd).ok()?.trim()));
    let needs = [Some(icd.clone()), library.parent().filter(|folder| folder.is_absolute()).map(Into::into)]
        .into_iter()
        .flatten()
        .collect();
    Some(Driver { needs, ..Driver::default() }.with("OCL_ICD_VENDORS", icd).with("OCL_ICD_FILENAMES", library))
}

/// Each with its platform's name and version.
fn all_devices() -> Vec<(ClDevice, String, String)> {
    let mut devices = Vec::new();
    let mut platforms = opencl3::platform::get_platforms().unwrap_or_default();
    platforms.dedup_by_key(|platform| platform.id());
    for platform in platforms {
        let (name, version) = (platform.name().unwrap_or_default(), platform.version().unwrap_or_default());
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        devices.extend(ids.into_iter().map(|id| (ClDevice::new(id), name.clone(), version.clone())));
    }
    devices
}

struct Runtime {
    open: Option<Open>,
}

impl Runtime {
    fn device(&self) -> &Open {
        self.open.as_ref().expect("`prepare` opens the device")
    }
}

fn has_feature(extensions: &str, feature: Feature) -> bool {
    feature.opencl_extensions().iter().all(|wanted| extensions.split_whitespace().any(|extension| extension == *wanted))
}

fn reads_spirv(device: &ClDevice) -> bool {
    device.il_version().is_ok_and(|languages| languages.contains("SPIR-V"))
}

impl Vendor for Runtime {
    /// The unit's entries.
    type Program = Vec<Kernel>;
    const DIALECT: Dialect = Dialect::OpenCl;

    fn devices(&mut self) -> Vec<Device> {
        let describe = |(ordinal, (device, platform, platform_version)): (usize, (ClDevice, String, String))| {
            let is_gpu = device.dev_type().is_ok_and(|kind| kind == CL_DEVICE_TYPE_GPU);
            let driver = match platform.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default() {
                _ if platform_version.contains("PoCL") => "PoCL",
                "Intel" if is_gpu => "Intel-GPU",
                word => word,
            };
            let reported = device.driver_version().unwrap_or_default();
            let version = search::version_in(&reported)
                .and_then(|version| version.split(['+', '_', '-']).next())
                .unwrap_or_default();
            let extensions = device.extensions().unwrap_or_default();
            let features = [Feature::F16, Feature::F64, Feature::Subgroups]
                .into_iter()
                .filter(|&feature| has_feature(&extensions, feature));
            Device {
                ordinal,
                class: if is_gpu { Class::Gpu } else { Class::Cpu },
                name: device.name().unwrap_or_default().trim().into(),
                driver: driver.into(),
                version: version.into(),
                tools: if driver == "PoCL" { format!("PoCL {version}") } else { format!("{driver} OpenCL {version}") },
                architecture: None,
                features: features
                    .map(Feature::name)
                    .chain(reads_spirv(&device).then_some("spirv"))
                    .map(Into::into)
                    .collect(),
            }
        };
        all_devices().into_iter().enumerate().map(describe).collect()
    }

    fn prepare(&mut self, task: &Task, language: Language, route: Route) -> Result<Route, Failure> {
        if self.open.is_none() {
            let found = all_devices().into_iter().nth(task.device.ordinal);
            self.open = Some(Open::new(found.ok_or_else(|| Failure::unavailable("the device has gone"))?.0)?);
        }
        let device = &self.device().device;
        if language == Language::Spirv && !reads_spirv(device) {
            return Err(Failure::unsupported(format!("{} does not read SPIR-V", task.device.tools)));
        }
        if task.target.options.arch.is_some() {
            return Err(Failure::unsupported(
                "an OpenCL runtime compiles for its own device; `ocloc` takes an architecture",
            ));
        }
        let major = search::version_numbers(&device.version().unwrap_or_default()).first().copied().unwrap_or(1);
        let standard = (task.job.language == Language::Wgsl && major >= 2).then(|| format!("-cl-std=CL{major}.0"));
        // OpenCL has no levels but on and off.
        let unoptimised = (task.target.options.optimisation == Some(0)).then(|| "-cl-opt-disable".into());
        Ok(task.compiled_by(route, &task.device.tools, standard.into_iter().chain(unoptimised).collect(), None))
    }

    /// Intel's CPU runtime has it from [`OpenCl::driver_for`].
    fn limit_passes(&self, task: &Task, _: Language, _: &str) -> Option<Vec<String>> {
        (task.device.driver == "Intel").then(Vec::new)
    }

    fn has(&self, feature: Feature) -> bool {
        has_feature(&self.device().extensions, feature)
    }

    fn compile(&mut self, task: &Task, unit: &Unit, options: &[String]) -> Result<Built<Vec<Kernel>>, Failure> {
        let (Open { device, context, .. }, options) = (self.device(), options.join(" "));
        [&options].into_iter().chain(&unit.entries).try_for_each(|text| c_string(text).map(drop))?;
        if let Some((_, name)) = unit.variables.first() {
            return Err(Failure::unsupported(format!("OpenCL cannot set the variable `{name}` from outside")));
        }
        let program = match (unit.language, task.target.options.subgroup) {
            (Language::Spirv, _) => Program::create_from_il(context, unit.binary),
            (_, Some(size)) => {
                Program::create_from_source(context, &(self.device().subgroup_prelude(size)? + &unit.source))
            }
            _ => Program::create_from_source(context, &unit.source),
        };
        let mut program = program.map_err(|error| Failure::new(Status::CompileError, error))?;
        let built = program.build(&[device.id()], &options);
        let log = program.get_build_log(device.id()).unwrap_or_default();
        match built {
            Err(error @ ClError(codes::CL_INVALID_BUILD_OPTIONS)) => {
                return Err(Failure { log, ..Failure::unsupported(error) });
            }
            Err(error) => return Err(Failure::refused(log, &error.to_string())),
            Ok(()) => {}
        }
        let kernel =
            |name: &String| Kernel::create(&program, name).map_err(setting_up(format!("looking for `{name}`")));
        let kernels: Vec<Kernel> = unit.entries.iter().map(kernel).collect::<Result<_, _>>()?;
        let resources = kernels.iter().map(|kernel| Resources {
            scratch_bytes: kernel.get_private_mem_size(device.id()).ok(),
            shared_bytes: kernel.get_local_mem_size(device.id()).ok(),
            ..Resources::default()
        });
        Ok(Built { resources: resources.collect(), program: kernels, log })
    }

    fn subgroup_size(&self, kernels: &Vec<Kernel>, call: &Call) -> Option<u32> {
        let Open { device, extensions, .. } = self.device();
        // A runtime without subgroups may abort on the question.
        if !extensions.contains("_subgroup") {
            return None;
        }
        let local = call.launch.workgroup_size.map(|size| size as usize);
        let (kernel, query) = (kernels[call.entry].get(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
        let size =
            get_kernel_sub_group_info(kernel, device.id(), query, size_of_val(&local), local.as_ptr().cast()).ok()?;
        u32::try_from(usize::from(size)).ok().filter(|&size| size > 0)
    }

    fn launch(&mut self, programs: &[Vec<Kernel>], calls: &[Call], memory: &mut [Guarded]) -> Result<(), Failure> {
        self.device().launch(programs, calls, memory)
    }

    fn assembly(&mut self, _: &Task, _: &Unit, _: &[String], _: Level) -> Result<Built<String>, Failure> {
        Err(Failure::unsupported("OpenCL runtimes do not show their assembly; `ocloc` shows Intel's"))
    }
}
