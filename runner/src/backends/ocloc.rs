//! ocloc, Intel's offline compiler for its GPUs. It compiles for any device name, and runs nothing.

use super::vendor::guard::Guarded;
use super::vendor::tool::{Tool, Workshop};
use super::vendor::{Built, Call, Failure, Unit, Vendor, VendorSession};
use super::{Backend, Class, Device, Driver, Level, Session, Task, search};
use kerf_model::{Language, Resources, Route, TargetKind};
use kerf_translate::c::Dialect;
use object::{Object, ObjectSection};
use std::ffi::OsString;
use std::path::Path;

const PROGRAM: [&str; 2] = ["bin/ocloc*", "usr/bin/ocloc*"];
const GET_OCLOC: &str = "install Intel's compute runtime: `cargo xtask toolchain ocloc` (Debian: intel-opencl-icd)";
/// Old versions leave the extension out.
const BINARY: [&str; 2] = ["kernel.bin", "kernel"];

pub struct Ocloc;

impl Backend for Ocloc {
    fn kind(&self) -> TargetKind {
        TargetKind::Ocloc
    }

    fn drivers_in(&self, root: &Path) -> Vec<Driver> {
        search::first(root, &PROGRAM).map(|_| Driver::at(root)).into_iter().collect()
    }

    fn advice(&self) -> &'static [(Option<&'static str>, &'static str)] {
        &[(Some("dg2"), GET_OCLOC)]
    }

    fn is_architecture(&self, _: &str) -> bool {
        true
    }

    fn reproducer_environment(&self, driver: &Driver) -> Vec<(String, OsString)> {
        let tool = Compiler { driver: driver.clone() }.tool().ok();
        driver.clone().with_some("OCLOC", tool.map(|tool| tool.command_line())).environment
    }

    fn open(&self, driver: &Driver) -> Box<dyn Session> {
        VendorSession::boxed(Compiler { driver: driver.clone() })
    }
}

struct Compiler {
    driver: Driver,
}

impl Compiler {
    /// Packages of a newer system, unpacked into a folder, start through their own loader and C library.
    fn tool(&self) -> Result<Tool, Failure> {
        let program = self.driver.find(&PROGRAM).ok_or_else(|| Failure::unavailable(GET_OCLOC))?;
        let Some(loader) = self.driver.find(&["usr/lib/*-linux-gnu/ld-linux*.so.*"]) else {
            return Ok(Tool::new(program));
        };
        let libraries = loader.parent().unwrap_or(&loader).to_owned();
        let mut tool = Tool::new(loader);
        tool.prefix = vec!["--library-path".into(), libraries.into(), program.into()];
        Ok(tool)
    }

    fn version(&self) -> Result<String, Failure> {
        let workshop = Workshop::with_file("empty", b"")?;
        self.tool()?.run(&workshop, ["query", "OCL_DRIVER_VERSION"])?;
        let numbers = search::version_numbers(&String::from_utf8_lossy(&workshop.read(&["OCL_DRIVER_VERSION"])?));
        Ok(numbers.iter().map(u64::to_string).collect::<Vec<_>>().join("."))
    }

    fn build(&self, unit: &Unit, options: &[String]) -> Result<(Workshop, String), Failure> {
        let (file, contents) = if unit.language == Language::Spirv {
            ("input.spv", unit.binary)
        } else {
            ("input.cl", unit.source.as_bytes())
        };
        let workshop = Workshop::with_file(file, contents)?;
        let arguments = ["compile", "-file", file, "-output", "kernel", "-output_no_suffix"]
            .into_iter()
            .chain(options.iter().map(String::as_str));
        let printed = self.tool()?.run(&workshop, arguments).map_err(|failure| {
            let is_not_the_kernel = |line: &&str| {
                ["Cannot get HW Info", "Unrecognized build options"].iter().any(|phrase| line.contains(phrase))
            };
            failure.log.lines().find(is_not_the_kernel).map(Failure::unsupported).unwrap_or(failure)
        })?;
        Ok((workshop, printed.log()))
    }
}

impl Vendor for Compiler {
    type Program = ();
    const DIALECT: Dialect = Dialect::OpenCl;

    fn devices(&mut self) -> Vec<Device> {
        let describe = |version| Device {
            class: Class::Compiler,
            name: "any Intel GPU that it knows".into(),
            tools: format!("ocloc {version}"),
            version,
            architecture: Some("dg2".into()),
            ..Device::default()
        };
        self.version().map(describe).into_iter().collect()
    }

    fn prepare(&mut self, task: &Task, language: Language, route: Route) -> Result<Route, Failure> {
        let architecture = task.architecture()?;
        // Only this format says what a kernel takes.
        let mut options = ["-device", &architecture, "--format", "zebin"].map(String::from).to_vec();
        options.extend((language == Language::Spirv).then(|| "-spirv_input".into()));
        let own = [
            (task.job.language == Language::Wgsl, "-cl-std=CL3.0"),
            (task.target.options.optimisation == Some(0), "-cl-opt-disable"),
        ];
        let flags = task.target.options.flags.iter().map(String::as_str);
        let build_options: Vec<&str> =
            own.iter().filter(|(applies, _)| *applies).map(|(_, option)| *option).chain(flags).collect();
        if !build_options.is_empty() {
            options.extend(["-options".into(), build_options.join(" ")]);
        }
        // The user's flags are for the OpenCL compiler, and have gone inside `-options`.
        let mut route = task.compiled_by(route, &task.device.tools, Vec::new(), Some(&architecture));
        route.compiler.iter_mut().for_each(|compiler| compiler.options.clone_from(&options));
        Ok(route)
    }

    fn compile(&mut self, _: &Task, unit: &Unit, options: &[String]) -> Result<Built<()>, Failure> {
        let (workshop, log) = self.build(unit, options)?;
        let binary = workshop.read(&BINARY)?;
        let section = || {
            Some(
                String::from_utf8_lossy(
                    object::File::parse(&binary[..]).ok()?.section_by_name(".ze_info")?.data().ok()?,
                )
                .into_owned(),
            )
        };
        let info = section().unwrap_or_default();
        Ok(Built {
            program: (),
            log,
            resources: unit.entries.iter().filter_map(|entry| resources_in(&info, entry)).collect(),
        })
    }

    fn launch(&mut self, _: &[()], _: &[Call], _: &mut [Guarded]) -> Result<(), Failure> {
        unreachable!("ocloc has no device")
    }

    fn assembly(&mut self, task: &Task, unit: &Unit, options: &[String], _: Level) -> Result<Built<String>, Failure> {
        // Each version can take apart only the format that is its default.
        let options: Vec<String> =
            options.iter().filter(|option| !matches!(option.as_str(), "--format" | "zebin")).cloned().collect();
        let (workshop, _) = self.build(unit, &options)?;
        let (mut tool, binary) = (self.tool()?, search::first(workshop.path(), &BINARY).unwrap_or_default());
        // Old versions open the disassembler by a name that only its development package has.
        #[cfg(unix)]
        if let Some(library) = self.driver.find(&["lib/*-linux-gnu/libiga64.so.*"]) {
            std::os::unix::fs::symlink(library, workshop.path().join("libiga64.so")).map_err(Failure::unavailable)?;
            tool.environment.push(("LD_LIBRARY_PATH", workshop.path().into()));
        }
        tool.run(
            &workshop,
            ["disasm", "-file", &binary.to_string_lossy(), "-device", &task.architecture()?, "-dump", "dump"],
        )?;
        let listing = |entry: &String| {
            let bytes =
                workshop.read(&[&format!("dump/.text.{entry}.asm"), &format!("dump/{entry}_KernelHeap.asm")])?;
            Ok(format!("{entry}:\n{}", String::from_utf8_lossy(&bytes)))
        };
        unit.entries.iter().map(listing).collect::<Result<_, _>>().map(Built::bare)
    }
}

/// From the `.ze_info` section, which is YAML in block style with one key on a line.
fn resources_in(info: &str, entry: &str) -> Option<Resources> {
    let pairs = info
        .lines()
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key.trim(), value.trim().trim_matches('\'')));
    let own: Vec<_> =
        pairs.skip_while(|&pair| pair != ("- name", entry)).skip(1).take_while(|(key, _)| *key != "- name").collect();
    let number =
        |wanted: &str| own.iter().find(|(key, _)| *key == wanted).and_then(|(_, value)| value.parse::<u64>().ok());
    // Scratch is for a hardware thread, which has `simd_size` lanes; a global private buffer is for one lane.
    let buffers = own.windows(3).filter_map(|lines| match lines {
        [("- type", "scratch"), _, ("size", size)] => Some(size.parse::<u64>().ok()? / number("simd_size")?.max(1)),
        [("- type", "global"), _, ("size", size)] => size.parse().ok(),
        _ => None,
    });
    Some(Resources {
        entry: entry.into(),
        registers: Some(number("grf_count")?),
        scratch_bytes: Some(buffers.sum()),
        shared_bytes: number("slm_size").or(Some(0)),
    })
}
