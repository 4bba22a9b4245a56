//! An installed hiprtc, and the header and device libraries inside it, which it lends to clang.

use super::comgr::Comgr;
use super::rocm_library;
use crate::backends::vendor::Failure;
use crate::backends::vendor::library::{Library, c_string, call};
use crate::backends::vendor::rtc::Rtc;
use crate::backends::{Driver, search};
use std::ffi::{c_char, c_int};

pub const GET_HIPRTC: &str = "install ROCm, or hiprtc alone with `cargo xtask toolchain hip-6.3`";

#[derive(Clone)]
pub struct Hiprtc {
    pub rtc: Rtc,
    pub comgr: Comgr,
    pub version: String,
    /// Major, minor and patch.
    release: Vec<u64>,
    pub architectures: Vec<String>,
}

/// What hiprtc compiles every source with.
pub struct Runtime {
    pub header: &'static [u8],
    pub definitions: Vec<(&'static str, u64)>,
    /// As bitcode.
    pub libraries: Vec<Vec<u8>>,
}

/// The generation and the model, which is in hex: `gfx90a` is (9, 10).
fn number(architecture: &str) -> Option<(u8, u8)> {
    let digits = architecture.split(':').next()?.strip_prefix("gfx")?;
    let (generation, model) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    Some((generation.parse().ok()?, u8::from_str_radix(model, 16).ok()?))
}

impl Hiprtc {
    pub fn of(driver: &Driver) -> Result<Self, Failure> {
        let path = |name| rocm_library(driver, name).ok_or_else(|| Failure::unavailable(GET_HIPRTC));
        let (comgr, path) = (Comgr(Library::open(path("amd_comgr")?)?), path("hiprtc")?);
        // `hiprtcVersion` gives the version of the interface. The release's is in the file's name.
        let file = path.canonicalize().unwrap_or(path.clone());
        let release = search::version_numbers(&file.file_name().unwrap_or_default().to_string_lossy());
        Ok(Self {
            rtc: Rtc { library: Library::open(path)?, prefix: "hiprtc" },
            comgr,
            version: release.iter().take(2).map(u64::to_string).collect::<Vec<_>>().join("."),
            release,
            architectures: comgr.architectures()?,
        })
    }

    /// It dies on one that it does not know.
    pub fn knows(&self, architecture: &str) -> bool {
        self.architectures.iter().any(|known| architecture.split(':').next() == Some(known))
    }

    /// The latest that it knows of the same generation and no later, whose libraries then serve.
    pub fn predecessor(&self, architecture: &str) -> Option<&str> {
        let wanted = number(architecture)?;
        let is_earlier = |known: &&String| number(known).is_some_and(|known| known.0 == wanted.0 && known <= wanted);
        self.architectures.iter().filter(is_earlier).max_by_key(|known| number(known)).map(String::as_str)
    }

    pub fn runtime(&self, driver: &Driver, predecessor: &str, options: &[String]) -> Result<Runtime, Failure> {
        let lacking = |what| Failure::unavailable(format!("hiprtc {} does not hand out its {what}", self.version));
        let builtins = Library::open(rocm_library(driver, "hiprtc-builtins").ok_or_else(|| lacking("header"))?)?;
        // SAFETY: hiprtc declares them as an array of `char` and its `unsigned` size, and the library stays loaded.
        let header = unsafe {
            let size = *builtins.function::<*const u32>("__hipRTC_header_size")?;
            std::slice::from_raw_parts(builtins.function::<*const u8>("__hipRTC_header")?, size as usize)
        };
        let is_wide = number(predecessor) < Some((10, 0)) || options.iter().any(|it| it == "-mwavefrontsize64");
        // The header needs the size of a wave, which later versions of clang no longer define.
        let mut definitions = vec![("__AMDGCN_WAVEFRONT_SIZE", if is_wide { 64 } else { 32 })];
        definitions.extend(
            ["HIP_VERSION_MAJOR", "HIP_VERSION_MINOR", "HIP_VERSION_PATCH"].into_iter().zip(self.release.clone()),
        );
        let libraries = self.libraries(predecessor, is_wide)?;
        if libraries.is_empty() {
            Err(lacking("device libraries"))
        } else {
            Ok(Runtime { header, definitions, libraries })
        }
    }

    /// None if comgr refuses, as it does from version 3.
    fn libraries(&self, architecture: &str, has_wide_waves: bool) -> Result<Vec<Vec<u8>>, Failure> {
        const LANGUAGE_HIP: c_int = 4;
        const ADD_DEVICE_LIBRARIES: c_int = 3;
        const DATA_KIND_BITCODE: c_int = 6;
        let (comgr, isa) = (self.comgr.0, c_string(&format!("{}{architecture}", super::comgr::ISA_PREFIX))?);
        let mut options = vec![c"correctly_rounded_sqrt".as_ptr(), c"code_object_v5".as_ptr()];
        options.extend(has_wide_waves.then_some(c"wavefrontsize64".as_ptr()));
        let (mut action, mut input, mut output, mut count, mut libraries) = (0, 0, 0, 0, Vec::new());
        // SAFETY: the types are the header's, where each handle is a struct of one u64, and each buffer has the size
        // that comgr asks for. A call with a handle that could not be made only fails.
        unsafe {
            let mut version = [0; 2];
            let [major, minor] = &mut version;
            comgr.function::<unsafe extern "C" fn(*mut usize, *mut usize)>("amd_comgr_get_version")?(major, minor);
            // The number of the action then means another.
            if *major > 2 {
                return Ok(libraries);
            }
            call!(comgr, "amd_comgr_create_action_info", &raw mut action => *mut u64);
            call!(comgr, "amd_comgr_create_data_set", &raw mut input => *mut u64);
            call!(comgr, "amd_comgr_create_data_set", &raw mut output => *mut u64);
            call!(comgr, "amd_comgr_action_info_set_isa_name", action => u64, isa.as_ptr() => *const c_char);
            call!(comgr, "amd_comgr_action_info_set_language", action => u64, LANGUAGE_HIP => c_int);
            call!(comgr, "amd_comgr_action_info_set_option_list", action => u64, options.as_ptr() => *const *const c_char, options.len() => usize);
            if call!(comgr, "amd_comgr_do_action", ADD_DEVICE_LIBRARIES => c_int, action => u64, input => u64, output => u64)
                == 0
            {
                call!(comgr, "amd_comgr_action_data_count", output => u64, DATA_KIND_BITCODE => c_int, &raw mut count => *mut usize);
            }
            for index in 0..count {
                let (mut data, mut size) = (0, 0);
                call!(comgr, "amd_comgr_action_data_get_data", output => u64, DATA_KIND_BITCODE => c_int, index => usize, &raw mut data => *mut u64);
                call!(comgr, "amd_comgr_get_data", data => u64, &raw mut size => *mut usize, std::ptr::null_mut() => *mut u8);
                let mut bytes = vec![0; size];
                call!(comgr, "amd_comgr_get_data", data => u64, &raw mut size => *mut usize, bytes.as_mut_ptr() => *mut u8);
                call!(comgr, "amd_comgr_release_data", data => u64);
                libraries.push(bytes);
            }
            call!(comgr, "amd_comgr_destroy_data_set", input => u64);
            call!(comgr, "amd_comgr_destroy_data_set", output => u64);
            call!(comgr, "amd_comgr_destroy_action_info", action => u64);
        }
        Ok(libraries)
    }
}
