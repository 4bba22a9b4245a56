//! An installed NVRTC with its headers, and the options that it gets for a task.

use crate::backends::vendor::Failure;
use crate::backends::vendor::library::{Library, call};
use crate::backends::vendor::rtc::Rtc;
use crate::backends::{Driver, Task, search};
use kerf_model::Route;
use std::ffi::c_int;

/// In a toolkit, in Debian's packages and in NVIDIA's wheels.
pub const NVRTC: [&str; 4] =
    ["lib*/libnvrtc.so.*", "lib/*-linux-gnu/libnvrtc.so.*", "nvidia/*/lib/libnvrtc.so.*", "bin/nvrtc64_*.dll"];
const HEADERS: [&str; 6] = [
    "include/cuda_fp16.h",
    "targets/*/include/cuda_fp16.h",
    "nvidia/*/include/cuda_fp16.h",
    "nvidia/*/include/crt",
    "nvidia/*/include/nv",
    "include/cccl/cuda",
];
pub const GET_NVRTC: &str = "install the CUDA toolkit, or NVRTC alone with `cargo xtask toolchain cuda-12.9`";

#[derive(Clone)]
pub struct Nvrtc {
    pub rtc: Rtc,
    pub version: String,
    architectures: Vec<c_int>,
    includes: Vec<String>,
}

impl Nvrtc {
    pub fn of(driver: &Driver) -> Result<Self, Failure> {
        let path = driver.find(&NVRTC).ok_or_else(|| Failure::unavailable(GET_NVRTC))?;
        // NVRTC opens this by name, and only some builds of it look beside themselves.
        if let Some(builtins) = path.parent().and_then(|folder| search::first(folder, &["libnvrtc-builtins.so.*"])) {
            Library::open(builtins)?;
        }
        let library = Library::open(path)?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the types are those of nvrtc.h, and the list has the length that the library asks for.
        let architectures = unsafe {
            call!(library, "nvrtcVersion", &raw mut major => *mut c_int, &raw mut minor => *mut c_int);
            call!(library, "nvrtcGetNumSupportedArchs", &raw mut count => *mut c_int);
            let mut architectures = vec![0; count as usize];
            call!(library, "nvrtcGetSupportedArchs", architectures.as_mut_ptr() => *mut c_int);
            architectures
        };
        let headers = driver.root.iter().flat_map(|root| search::all(root, &HEADERS));
        let mut includes: Vec<String> =
            headers.filter_map(|header| Some(format!("-I{}", header.parent()?.display()))).collect();
        includes.dedup();
        Ok(Self { rtc: Rtc { library, prefix: "nvrtc" }, version: format!("{major}.{minor}"), architectures, includes })
    }

    pub fn add_to(self, task: &Task, route: Route) -> Result<Route, Failure> {
        let (Self { version, architectures, includes, .. }, mut architecture) = (self, task.architecture()?);
        let number = search::version_numbers(&architecture).first().map_or(0, |&number| number as c_int);
        if !architectures.contains(&number) {
            // The driver compiles PTX for a GPU that is newer than the toolkit.
            let older = architectures.iter().filter(|&&known| known < number).max().filter(|_| is_for_this_gpu(task));
            let known = || architectures.iter().map(|known| format!("sm_{known}")).collect::<Vec<_>>().join(" ");
            let older = older.ok_or_else(|| {
                Failure::unsupported(format!("NVRTC {version} has no {architecture}; it has {}", known()))
            })?;
            architecture = format!("sm_{older}");
        }
        let mut options = vec![format!("--gpu-architecture={architecture}"), "--ptxas-options=-v".into()];
        // Only a debug build turns the optimiser off in front of ptxas too.
        options.extend(
            task.target
                .options
                .optimisation
                .map(|level| if level == 0 { "--device-debug".into() } else { format!("--ptxas-options=-O{level}") }),
        );
        options.extend(includes);
        let is_final = task.has_no_device() || task.device.architecture.as_ref() == Some(&architecture);
        let output = if is_final && !task.is_emulated() { &architecture } else { "ptx" };
        Ok(task.compiled_by(route, &format!("NVRTC {version}"), options, Some(output)))
    }
}

fn is_for_this_gpu(task: &Task) -> bool {
    !task.has_no_device() && task.target.options.arch.is_none()
}
