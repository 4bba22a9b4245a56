//! clang: for LLVM IR, and for HIP C on an architecture that hiprtc does not know.

use super::hiprtc::Runtime;
use super::{SOURCE, code_object};
use crate::backends::vendor::library::text_in;
use crate::backends::vendor::listing::PLACE;
use crate::backends::vendor::module_api::Module;
use crate::backends::vendor::tool::{Tool, Workshop};
use crate::backends::vendor::{Failure, Unit};
use crate::backends::{Driver, search};
use kerf_amdgpu::Line;
use std::path::{Path, PathBuf};

pub const OWN_CLANG: [&str; 3] = ["llvm/bin/clang", "lib/llvm/bin/clang", "bin/clang"];
const GET_CLANG: &str = "it needs clang, lld and llvm-objdump: `cargo xtask toolchain clang`";
const OUTPUT: &str = "kernel.out";
const HEADER: &str = "hiprtc_runtime.h";
/// A variable that kerf adds, with the addresses of the entries and variables. Its relocations tell their symbols.
const ADDRESSES: &str = "kerf_addresses";

/// They make clang do what hiprtc does. The device libraries are for that version of code objects.
const LIKE_HIPRTC: [&str; 11] = [
    "-xhip",
    "--offload-device-only",
    "--no-gpu-bundle-output",
    "-nogpuinc",
    "-nogpulib",
    "-mcode-object-version=5",
    "-D__HIPCC_RTC__",
    "-Wno-gnu-line-marker",
    "-Wno-missing-prototypes",
    "-include",
    HEADER,
];

pub fn clang_of(driver: &Driver) -> Option<PathBuf> {
    driver.find(&OWN_CLANG).filter(|path| !path.starts_with("/usr/bin")).or_else(system_clang)
}

/// The newest, where several are installed side by side as Debian does it.
pub fn system_clang() -> Option<PathBuf> {
    let versioned = search::all(Path::new("/usr/lib"), &["llvm-*/bin/clang"]).into_iter();
    versioned.max_by_key(|path| search::version_numbers(&path.to_string_lossy())).or_else(|| which::which("clang").ok())
}

#[derive(Clone)]
pub struct Clang {
    path: PathBuf,
    pub version: String,
}

/// One compile. HIP C comes with hiprtc's runtime, and LLVM IR with none.
pub struct Build<'a> {
    pub unit: &'a Unit<'a>,
    pub options: &'a [String],
    pub runtime: Option<Runtime>,
}

impl Clang {
    pub fn of(driver: &Driver) -> Result<Self, Failure> {
        let path = clang_of(driver).ok_or_else(|| Failure::unavailable(GET_CLANG))?;
        let version = search::version_in(&Tool::new(path.clone()).version_text()?).unwrap_or_default().into();
        Ok(Self { path, version })
    }

    /// With the log.
    pub fn module(&self, build: &Build) -> Result<(Module, String), Failure> {
        let (unit, (image, log)) = (build.unit, self.run(build, &[])?);
        let (mut entries, mut variables) = (unit.entries.clone(), unit.variables.clone());
        if build.runtime.is_some() && unit.are_expressions {
            let names = entries.iter_mut().chain(variables.iter_mut().map(|(_, name)| name));
            for (index, name) in names.enumerate() {
                let symbol = code_object::pointee(&image, ADDRESSES, index);
                *name = symbol.ok_or_else(|| Failure::unsupported(format!("the module has no symbol for `{name}`")))?;
            }
        }
        Ok((Module { image, entries, variables }, log))
    }

    pub fn assembly(&self, build: &Build) -> Result<String, Failure> {
        let text = text_in(&self.run(build, &["-S"])?.0);
        Ok(if build.runtime.is_some() { text.lines().map(with_places).collect() } else { text })
    }

    pub fn lines(&self, image: &[u8]) -> Result<Vec<Line>, Failure> {
        let beside = self.path.canonicalize().ok().map(|clang| clang.with_file_name("llvm-objdump"));
        let objdump = beside.filter(|path| path.exists()).ok_or_else(|| Failure::unavailable(GET_CLANG))?;
        let printed = Tool::new(objdump).run(&Workshop::with_file(OUTPUT, image)?, ["-d", "-z", OUTPUT]);
        // That is no fault of the compiler.
        let printed = printed.map_err(|why| Failure::unsupported(format!("llvm-objdump failed: {}", why.message)))?;
        Ok(Line::all_in(&printed.stdout))
    }

    /// `arguments` say what to make.
    fn run(&self, build: &Build, arguments: &[&str]) -> Result<(Vec<u8>, String), Failure> {
        let (workshop, mut all, source) = match &build.runtime {
            None => (Workshop::with_file("kernel.ll", build.unit.source.as_bytes())?, Vec::new(), "kernel.ll"),
            Some(runtime) => {
                let workshop = Workshop::with_file(SOURCE, with_addresses(build.unit).as_bytes())?;
                let arguments = furnish(&workshop, runtime)?;
                (workshop, arguments, SOURCE)
            }
        };
        all.extend_from_slice(build.options);
        // Else a clang that has crashed runs again, to write files for a report.
        all.extend(arguments.iter().chain(&["-fno-crash-diagnostics", source, "-o", OUTPUT]).map(|it| it.to_string()));
        let log = Tool::new(self.path.clone()).run(&workshop, all).map_err(|failure| match &failure.message {
            message if ["invalid target ID", "unknown argument"].iter().any(|it| message.contains(it)) => {
                Failure::unsupported(message)
            }
            // LLVM IR is linked without the device libraries.
            message if build.runtime.is_none() && message.contains("lld: error: undefined") => {
                Failure::unsupported(message)
            }
            message if message.contains("unable to execute command") && failure.log.contains("lld") => {
                Failure::unavailable(GET_CLANG)
            }
            _ => failure,
        })?;
        Ok((workshop.read(&[OUTPUT])?, log.log()))
    }

    /// Whether it can compile for that architecture, which may have features after a colon.
    pub fn knows(&self, architecture: &str) -> Result<bool, Failure> {
        let arguments = ["--target=amdgcn-amd-amdhsa", "--print-supported-cpus"];
        let list = Tool::new(self.path.clone()).run(&Workshop::with_file("empty", b"")?, arguments)?.log();
        Ok(list.split_whitespace().any(|known| architecture.split(':').next() == Some(known)))
    }
}

/// Writes the runtime's files, and returns the arguments that use them.
fn furnish(workshop: &Workshop, runtime: &Runtime) -> Result<Vec<String>, Failure> {
    let write = |name: &str, bytes: &[u8]| {
        let written = std::fs::write(workshop.path().join(name), bytes);
        written.map_err(|error| Failure::unavailable(format!("cannot write a temporary file: {error}")))
    };
    write(HEADER, runtime.header)?;
    let mut arguments: Vec<String> = LIKE_HIPRTC.map(String::from).into();
    arguments.extend(runtime.definitions.iter().map(|(name, value)| format!("-D{name}={value}")));
    for (index, library) in runtime.libraries.iter().enumerate() {
        let name = format!("library{index}.bc");
        write(&name, library)?;
        arguments.extend(["-Xclang", "-mlink-builtin-bitcode", "-Xclang", &name].map(String::from));
    }
    Ok(arguments)
}

/// That also instantiates the entries that are templates.
fn with_addresses(unit: &Unit) -> String {
    let variables = unit.variables.iter().map(|(_, name)| format!("&{name}"));
    let addresses: Vec<String> =
        unit.entries.iter().cloned().chain(variables).map(|it| format!("(const void*)({it})")).collect();
    if !unit.are_expressions || addresses.is_empty() {
        return unit.source.to_string();
    }
    let declaration = format!("extern \"C\" __attribute__((used)) __device__ const void* {ADDRESSES}[]");
    format!("{}\n\n{declaration} = {{{}}};\n", unit.source, addresses.join(", "))
}

/// A `.loc` has its places in a comment, from the inside out: `a.h:3:1 @[ kernel.hip:9:5 ]`.
fn with_places(line: &str) -> String {
    let comment = line.trim_start().strip_prefix(".loc").and_then(|rest| rest.split_once(';'));
    let Some((_, places)) = comment else { return format!("{line}\n") };
    let place = |place: &str| {
        let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        Some(format!("{PLACE}\"{file}\", line {line}\n"))
    };
    places.split_whitespace().filter_map(place).collect()
}
