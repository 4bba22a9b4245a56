//! Optional compilers and runtimes, none of which needs a GPU. Each goes into a folder that kerf searches.

use crate::packages::{self, Package, conda};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

enum Source {
    /// NVIDIA's own wheels.
    Pypi(&'static [&'static str]),
    Conda(&'static [&'static str]),
    /// Installed into the system.
    Debian(&'static [Package]),
    /// Unpacked with all that they need, since they do not fit a stable system.
    DebianUnstable(&'static [&'static str]),
}

struct Toolchain {
    name: &'static str,
    about: &'static str,
    source: Source,
}

const ALL: [Toolchain; 9] = [
    Toolchain {
        name: "cuda-12.9",
        about: "NVRTC, its headers, ptxas and nvdisasm",
        source: Source::Pypi(&[
            "nvidia-cuda-nvrtc-cu12==12.9.86",
            "nvidia-cuda-runtime-cu12==12.9.79",
            "nvidia-cuda-nvcc-cu12==12.9.86",
            "nvidia-cuda-cccl-cu12==12.9.27",
            "nvidia-cuda-nvdisasm==13.*",
        ]),
    },
    Toolchain {
        name: "cuda-12.1",
        about: "an older NVRTC and its headers",
        source: Source::Pypi(&["nvidia-cuda-nvrtc-cu12==12.1.105", "nvidia-cuda-runtime-cu12==12.1.105"]),
    },
    Toolchain {
        name: "cuda-12.2",
        about: "the NVRTC after that, to bisect over",
        source: Source::Pypi(&["nvidia-cuda-nvrtc-cu12==12.2.140", "nvidia-cuda-runtime-cu12==12.2.140"]),
    },
    Toolchain {
        name: "hip-6.3",
        about: "hiprtc and the HIP runtime",
        source: Source::Conda(&["hip-runtime-amd=6.3.3"]),
    },
    Toolchain {
        name: "clang",
        about: "clang 22, lld and llvm-reduce, for AMDGPU LLVM IR",
        source: Source::Debian(&[
            Package { name: "clang-22", programs: &["clang-22"] },
            Package { name: "lld-22", programs: &["ld.lld-22"] },
            Package { name: "llvm-22", programs: &["llvm-reduce-22", "lli-22"] },
        ]),
    },
    Toolchain { name: "pocl-7", about: "PoCL, an OpenCL runtime for CPUs", source: Source::Conda(&["pocl-cpu=7"]) },
    Toolchain {
        name: "intel-opencl",
        about: "Intel's OpenCL runtime for CPUs, with f16",
        source: Source::Conda(&["intel-opencl-rt"]),
    },
    Toolchain {
        name: "ocloc",
        about: "Intel's compiler for its GPUs",
        source: Source::Debian(&[Package { name: "intel-opencl-icd", programs: &["ocloc"] }]),
    },
    Toolchain {
        name: "ocloc-unstable",
        about: "the newest ocloc that Debian has",
        source: Source::DebianUnstable(&["intel-ocloc", "libigc2", "libigdfcl2"]),
    },
];

/// The same folder that the runner searches.
pub fn folder() -> Result<PathBuf> {
    let usual = || Some(dirs::data_dir()?.join("kerf/toolchains"));
    std::env::var_os("KERF_TOOLCHAINS")
        .map(PathBuf::from)
        .or_else(usual)
        .context("there is no home folder; set KERF_TOOLCHAINS")
}

pub fn install_named(shell: &Shell, names: &[String]) -> Result<()> {
    if names.is_empty() {
        ALL.iter().for_each(|toolchain| println!("{:<16}{}", toolchain.name, toolchain.about));
    }
    names.iter().try_for_each(|name| {
        let toolchain = ALL.iter().find(|toolchain| toolchain.name == name);
        toolchain
            .with_context(|| format!("there is no toolchain `{name}`; `cargo xtask toolchain` lists them"))?
            .install(shell)
    })
}

/// Even CI may go without those from Debian unstable, which moves.
pub fn install_all(shell: &Shell) -> Result<()> {
    for toolchain in &ALL {
        let is_required = crate::is_in_ci() && !matches!(toolchain.source, Source::DebianUnstable(_));
        match toolchain.install(shell) {
            Err(error) if !is_required => eprintln!("warning: {} is not installed: {error}", toolchain.name),
            result => result?,
        }
    }
    Ok(())
}

impl Toolchain {
    fn install(&self, shell: &Shell) -> Result<()> {
        let folder = folder()?.join(self.name);
        let finished = folder.join(".installed");
        match self.source {
            Source::Debian(packages) => return packages::install(shell, packages),
            _ if finished.exists() => return Ok(()),
            Source::Conda(packages) => conda(shell, &folder, packages)?,
            Source::Pypi(wheels) => {
                packages::install(shell, &[Package { name: "python3-pip", programs: &["pip3"] }])?;
                shell.remove_path(&folder)?;
                cmd!(shell, "pip3 install --quiet --no-deps --only-binary :all: --target {folder} {wheels...}")
                    .run()?;
            }
            Source::DebianUnstable(packages) => unpack_from_unstable(shell, &folder, packages)?,
        }
        Ok(shell.write_file(finished, "")?)
    }
}

/// apt works in a private folder with an empty list of installed packages, so the system is left alone.
fn unpack_from_unstable(shell: &Shell, folder: &Path, packages: &[&str]) -> Result<()> {
    let mirrors = cmd!(shell, "apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'").read()?;
    let mirror = mirrors.lines().next().context("apt knows no Debian mirror; run `apt-get update`")?;
    let private = shell.create_temp_dir()?;
    let private = private.path();
    shell.write_file(
        private.join("sources.list"),
        format!("deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} unstable main\n"),
    )?;
    shell.write_file(private.join("status"), "")?;
    for partial in ["lists/partial", "archives/partial", "none"] {
        shell.create_dir(private.join(partial))?;
    }
    let places = [
        ("Etc::SourceList", "sources.list"),
        ("Etc::SourceParts", "none"),
        ("State::Lists", "lists"),
        ("State::status", "status"),
        ("Cache", ""),
    ];
    let options = &places.map(|(key, name)| format!("-oDir::{key}={}", private.join(name).display()));
    cmd!(shell, "apt-get {options...} -qq update").run()?;
    cmd!(shell, "apt-get {options...} -qq install --download-only --no-install-recommends {packages...}").run()?;
    shell.remove_path(folder)?;
    shell.create_dir(folder)?;
    let mut archives = shell.read_dir(private.join("archives"))?;
    archives.retain(|file| file.extension().is_some_and(|extension| extension == "deb"));
    Ok(archives.iter().try_for_each(|archive| cmd!(shell, "dpkg --extract {archive} {folder}").quiet().run())?)
}
