//! OpenCL, on any installed runtime, from C or SPIR-V.

use super::vendor::guard::{GUARD_BYTES, Guarded};
use super::vendor::library::c_string;
use super::vendor::{Built, Call, Failure, Unit, Vendor, VendorSession};
use super::{Backend, Class, Device, Driver, Level, Session, Task, search};
use kerf_model::{Argument, Language, Resources, Route, Status, TargetKind, TargetSpec};
use kerf_translate::c::{Dialect, Feature};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device as ClDevice};
use opencl3::error_codes::{self as codes, ClError};
use opencl3::kernel::{CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, Kernel, get_kernel_sub_group_info, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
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

struct Open {
    device: ClDevice,
    extensions: String,
    queue: CommandQueue,
    context: Context,
}

struct Runtime {
    open: Option<Open>,
}

impl Runtime {
    fn device(&self) -> &Open {
        self.open.as_ref().expect("`prepare` opens the device")
    }
}

fn open(ordinal: usize) -> Result<Open, Failure> {
    let (device, ..) =
        all_devices().into_iter().nth(ordinal).ok_or_else(|| Failure::unavailable("the device has gone"))?;
    let context = Context::from_device(&device).map_err(Failure::unavailable)?;
    // Its successor is missing from OpenCL 1.2.
    #[allow(deprecated)]
    let queue = CommandQueue::create_default(&context, 0).map_err(Failure::unavailable)?;
    Ok(Open { extensions: device.extensions().unwrap_or_default(), device, queue, context })
}

fn has_feature(extensions: &str, feature: Feature) -> bool {
    feature.opencl_extensions().iter().all(|wanted| extensions.split_whitespace().any(|extension| extension == *wanted))
}

fn reads_spirv(device: &ClDevice) -> bool {
    device.il_version().is_ok_and(|languages| languages.contains("SPIR-V"))
}

/// An error while the kernel is set up is a limit of the device's, or a case that does not fit the kernel.
fn setting_up(doing: impl AsRef<str>) -> impl Fn(ClError) -> Failure {
    move |error| Failure::unsupported(format!("{error} while {}", doing.as_ref()))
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
            self.open = Some(open(task.device.ordinal)?);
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
        let open = self.device();
        let upload = |guarded: &mut Guarded| {
            // SAFETY: the runtime copies that many bytes from the pointer, and the part lies inside the whole.
            unsafe {
                let whole = Buffer::<u8>::create(
                    &open.context,
                    CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                    guarded.bytes.len(),
                    guarded.bytes.as_mut_ptr().cast(),
                )?;
                Ok((whole.create_sub_buffer(CL_MEM_READ_WRITE, GUARD_BYTES, guarded.data().len())?, whole))
            }
        };
        let (parts, wholes): (Vec<_>, Vec<_>) =
            memory.iter_mut().map(upload).collect::<Result<_, _>>().map_err(setting_up("allocating buffers"))?;
        calls.iter().try_for_each(|call| open.run(&programs[call.unit][call.entry], call, &parts))?;
        for (whole, guarded) in wholes.iter().zip(memory) {
            // SAFETY: the read is blocking, and both sides have that many bytes.
            unsafe { open.queue.enqueue_read_buffer(whole, CL_BLOCKING, 0, &mut guarded.bytes, &[]) }
                .map_err(crashed)?;
        }
        Ok(())
    }

    fn assembly(&mut self, _: &Task, _: &Unit, _: &[String], _: Level) -> Result<Built<String>, Failure> {
        Err(Failure::unsupported("OpenCL runtimes do not show their assembly; `ocloc` shows Intel's"))
    }
}

fn crashed(error: ClError) -> Failure {
    Failure::new(Status::Crash, format!("{error} while running the kernel"))
}

impl Open {
    /// Lines that give every kernel after them subgroups of that size, where the runtime has Intel's extension.
    fn subgroup_prelude(&self, size: u32) -> Result<String, Failure> {
        const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
        if !self.extensions.contains("cl_intel_required_subgroup_size") {
            return Ok(String::new());
        }
        let listed = self.device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
        let sizes: Vec<String> =
            listed.as_chunks().0.iter().map(|&bytes| usize::from_ne_bytes(bytes).to_string()).collect();
        // PoCL lists none, and takes any that divides the workgroup.
        if !sizes.is_empty() && !sizes.contains(&size.to_string()) {
            return Err(Failure::unsupported(format!(
                "the device has subgroups of {}, and not of {size}",
                sizes.join(" or ")
            )));
        }
        let attribute = format!("__attribute__((intel_reqd_sub_group_size({size})))");
        Ok(format!("#define __kernel __kernel {attribute}\n#define kernel __kernel\n#line 1\n"))
    }

    fn run(&self, kernel: &Kernel, call: &Call, buffers: &[Buffer<u8>]) -> Result<(), Failure> {
        for (index, argument) in (0..).zip(&call.launch.arguments) {
            // SAFETY: each size is that of the value behind the pointer, and the runtime checks it against the kernel's.
            let set = unsafe {
                match argument {
                    Argument::Buffer(buffer) => kernel.set_arg(index, &buffers[*buffer].get()),
                    Argument::Value(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()).map_err(ClError)
                    }
                    Argument::Local => kernel.set_arg_local_buffer(index, call.launch.shared_bytes as usize),
                }
            };
            set.map_err(setting_up(format!("setting argument {index}")))?;
        }
        // Some runtimes abort where they should refuse.
        let (needed, present) = (
            kernel.get_local_mem_size(self.device.id()).unwrap_or(0),
            self.device.local_mem_size().unwrap_or(u64::MAX),
        );
        if needed > present {
            return Err(Failure::unsupported(format!(
                "the kernel needs {needed} bytes of local memory, and the device has {present}"
            )));
        }
        let local = call.launch.workgroup_size.map(|size| size as usize);
        let global: [usize; 3] = std::array::from_fn(|axis| local[axis] * call.workgroups[axis] as usize);
        // SAFETY: both sizes have three dimensions, and the arguments are set.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), 3, std::ptr::null(), global.as_ptr(), local.as_ptr(), &[])
        };
        event.map_err(setting_up(format!("launching workgroups of {local:?}")))?.wait().map_err(crashed)
    }
}
