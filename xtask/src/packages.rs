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

/// What the tests build reproducers with.
pub const CPP: &[Package] = &[Package { name: "g++", programs: &["c++"] }];

/// What the benchmarks run beside kerf.
pub const PEERS: &[Package] =
    &[Package { name: "oclgrind", programs: &["oclgrind-kernel"] }, Package { name: "cvise", programs: &["cvise"] }];

/// What the tests start runners through.
const LAB: &[Package] = &[
    Package { name: "openssh-client", programs: &["ssh"] },
    Package { name: "openssh-server", programs: &["sshd", "/usr/sbin/sshd"] },
    Package { name: "munge", programs: &["munged", "/usr/sbin/munged"] },
    Package { name: "slurmctld", programs: &["slurmctld", "/usr/sbin/slurmctld"] },
    Package { name: "slurmd", programs: &["slurmd", "/usr/sbin/slurmd"] },
    Package { name: "slurm-client", programs: &["srun"] },
];

/// Runs its arguments, which install packages. `policy-rc.d` keeps their services from starting now, and those that
/// are new are then disabled, so that they do not start with the machine either.
const WITHOUT_SERVICES: &str = r#"
policy=/usr/sbin/policy-rc.d new=
for service in ssh munge slurmctld slurmd; do [ -e /etc/init.d/$service ] || new="$new $service"; done
[ ! -e $policy ] || mv $policy $policy.before-kerf
restore() {
  for service in $new; do
    [ ! -e /etc/init.d/$service ] || update-rc.d $service disable
    rm -f /etc/systemd/system/*.wants/$service.service /etc/systemd/system/*.wants/$service.socket
  done
  rm -f $policy
  [ ! -e $policy.before-kerf ] || mv $policy.before-kerf $policy
}
trap restore EXIT
trap exit HUP INT TERM
printf '#!/bin/sh\nexit 101\n' >$policy && chmod +x $policy && "$@"
"#;

pub const NODE: &[Package] = &[Package { name: "npm", programs: &["npm"] }];

pub fn has_program(name: &str) -> bool {
    which::which(name).is_ok()
}

pub fn install(shell: &Shell, packages: &[Package]) -> Result<()> {
    install_through(shell, packages, &[])
}

/// The tests start these servers themselves, so none is left to the system to start. Without apt-get, their tests
/// are skipped.
pub fn install_lab(shell: &Shell) -> Result<()> {
    if has_program("apt-get") { install_through(shell, LAB, &["sh", "-c", WITHOUT_SERVICES, "sh"]) } else { Ok(()) }
}

fn install_through(shell: &Shell, packages: &[Package], wrapper: &[&str]) -> Result<()> {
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
    let install = "env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends".split(' ');
    cmd!(shell, "env {prefix...} {wrapper...} {install...} {names...}").run()?;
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
