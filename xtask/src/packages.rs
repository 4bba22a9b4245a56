//! Packages of the operating system, and of conda-forge.

use anyhow::{Result, bail, ensure};
use std::path::Path;
use xshell::{Shell, cmd};

pub struct Package {
    /// Debian's name for it.
    pub name: &'static str,
    /// Programs on PATH, any of which shows that it is there already, however it was installed.
    pub programs: &'static [&'static str],
}

pub const DRIVERS_AND_BROWSER: &[Package] = &[
    Package { name: "libvulkan1", programs: &[] },
    Package { name: "mesa-vulkan-drivers", programs: &[] },
    Package { name: "bubblewrap", programs: &["bwrap"] },
    Package { name: "glslang-tools", programs: &["glslang", "glslangValidator"] },
    Package { name: "spirv-tools", programs: &["spirv-val"] },
    // It brings SwiftShader too.
    Package { name: "chromium", programs: &["chromium", "chromium-browser", "google-chrome"] },
];

/// What the benchmarks run beside kerf.
pub const PEERS: &[Package] =
    &[Package { name: "oclgrind", programs: &["oclgrind-kernel"] }, Package { name: "cvise", programs: &["cvise"] }];

pub const NODE: &[Package] = &[Package { name: "npm", programs: &["npm"] }];

pub fn has_program(name: &str) -> bool {
    which::which(name).is_ok()
}

pub fn install(shell: &Shell, packages: &[Package]) -> Result<()> {
    let is_installed = |Package { name, programs }: &&Package| {
        let status = || cmd!(shell, "dpkg-query --show --showformat='${Status}' {name}").ignore_stderr().read();
        programs.iter().any(|program| has_program(program))
            || status().is_ok_and(|status| status.ends_with(" installed"))
    };
    let missing: Vec<&Package> = packages.iter().filter(|package| !is_installed(package)).collect();
    let names: Vec<&str> = missing.iter().map(|package| package.name).collect();
    if names.is_empty() {
        return Ok(());
    }
    if !has_program("apt-get") {
        let advice = format!("without apt-get, install this system's equivalents of Debian's {}", names.join(", "));
        // Only a missing program is known to be missing.
        if missing.iter().any(|package| !package.programs.is_empty()) {
            bail!(advice);
        }
        eprintln!("note: {advice}");
        return Ok(());
    }
    let is_root = cmd!(shell, "id -u").read()? == "0";
    let prefix: &[&str] = if is_root { &[] } else { &["sudo"] };
    cmd!(shell, "env {prefix...} apt-get update").run()?;
    cmd!(
        shell,
        "env {prefix...} env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends {names...}"
    )
    .run()?;
    Ok(())
}

pub fn conda(shell: &Shell, folder: &Path, packages: &[&str]) -> Result<()> {
    ensure!(has_program("micromamba"), "{} comes from conda-forge, so it needs micromamba", packages.join(" "));
    // micromamba refuses a folder that a broken attempt has left.
    shell.remove_path(folder)?;
    Ok(cmd!(
        shell,
        "micromamba create --yes --quiet --prefix {folder} --override-channels --channel conda-forge {packages...}"
    )
    .run()?)
}
