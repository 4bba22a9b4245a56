//! Whose a header is, by its name.

use super::Dialect;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The toolkit's, for device code. The compiler finds it.
    Toolkit,
    /// For host code, or built into the run-time compiler, which refuses to include it.
    Host,
    /// Probably the user's.
    Unknown,
}

// A name that ends in `*` stands for all that start with it.
const CUDA_DEVICE: &str = "cuda_fp* cuda_bf16.h cuda_awbarrier* cuda_pipeline* cooperative_groups* mma.h cuComplex.h \
    math_constants.h curand_kernel.h cuda/* nv/* cub/*";
const HIP_DEVICE: &str = "hip/hip_bf16.h hip/hip_fp8.h hip/hip_complex.h rocwmma/* hipcub/* rocprim/*";
const TOOLKIT_HOST: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_profiler_api.h cuda_device_runtime_api.h \
    cuda_occupancy.h cuda_gl_interop.h device_launch_parameters.h device_functions.h device_atomic_functions.h \
    math_functions.h builtin_types.h driver_types.h vector_types.h vector_functions.h sm_20_* sm_3* sm_6* cublas* \
    cudnn.h cufft.h curand.h cusparse.h cusolver* nvrtc.h nvml.h nccl.h nvToolsExt.h nvtx3/* thrust/* hip/* \
    hipblas/* rocblas/* rccl/*";
const C_LIBRARY: &str = "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h math.h \
    setjmp.h signal.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h wchar.h";
const OTHER_HOST: &str = "dirent.h dlfcn.h err.h fcntl.h getopt.h immintrin.h malloc.h memory.h mpi.h omp.h pthread.h \
    strings.h unistd.h windows.h conio.h sys/* bits/* boost/* gtest/* torch/* ATen/* c10/* pybind11/* opencv2/*";

pub fn owner(name: &str, dialect: Dialect) -> Owner {
    let is_in = |list: &str| {
        list.split_whitespace()
            .any(|known| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start)))
    };
    let is_standard_cpp = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    match dialect {
        Dialect::Opencl => Owner::Unknown,
        Dialect::Cuda if is_in(CUDA_DEVICE) => Owner::Toolkit,
        Dialect::Hip if is_in(HIP_DEVICE) => Owner::Toolkit,
        _ if is_standard_cpp || is_in(TOOLKIT_HOST) || is_in(C_LIBRARY) || is_in(OTHER_HOST) => Owner::Host,
        _ => Owner::Unknown,
    }
}

/// `name` as seen from `folder`, with `.` and `..` worked out so that one file has one path.
pub fn join(folder: &str, name: &str) -> String {
    let whole = if folder.is_empty() || name.starts_with('/') { name.into() } else { format!("{folder}/{name}") };
    let mut parts: Vec<&str> = Vec::new();
    for (at, part) in whole.split('/').enumerate() {
        match part {
            "." => {}
            "" if at > 0 => {}
            ".." if parts.last().is_some_and(|last| !["..", ""].contains(last)) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
