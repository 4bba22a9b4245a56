//! Starts workers: freely for the user's own cases, and in bubblewrap for those of a socket.

use super::process::{MOST_KILLS, Worker, is_from_outside, through_sandbox};
use crate::backends::{Driver, search};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tempfile::TempDir;
use tokio::process::Command;

pub const SCRATCH_PREFIX: &str = "kerf-worker-";
/// In memory, so that it goes with the sandbox however that ends.
const CONFINED_SCRATCH: &str = "/scratch";

/// Programs, libraries and what drivers read of the machine. Nothing here is a user's.
const SYSTEM: [&str; 13] = [
    "usr",
    "bin",
    "lib",
    "lib32",
    "lib64",
    "sys",
    "etc/ld.so.*",
    "etc/alternatives",
    "etc/OpenCL",
    "etc/vulkan",
    "etc/glvnd",
    "etc/drirc",
    "opt/amdgpu*",
];
const GPU_DEVICES: [&str; 4] = ["dev/nvidia*", "dev/dri", "dev/kfd", "dev/dxg"];
/// The only variables that a confined worker inherits.
const INHERITED: [&str; 5] = [
    "LD_LIBRARY_PATH",
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
];

#[derive(Clone, Default)]
pub struct Launcher {
    pub sandbox: Option<Sandbox>,
}

/// Its own namespaces: no network, no other processes, and of the disk only the system, the
/// worker's toolchain and its scratch folder.
#[derive(Clone)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    kerf: PathBuf,
    memory_bytes: u64,
    /// From 0.8 on, bubblewrap can bound a folder's size and forbid further user namespaces.
    is_recent: bool,
}

impl Launcher {
    pub fn start(&self, driver: &Driver) -> io::Result<Worker> {
        let on_disk =
            self.sandbox.is_none().then(|| tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir()).transpose()?;
        let scratch = on_disk.as_ref().map_or(Path::new(CONFINED_SCRATCH), TempDir::path);
        let mut command = match &self.sandbox {
            Some(sandbox) => {
                let mut command = sandbox.command(driver);
                command.args(["worker", "--memory-bytes", &sandbox.memory_bytes.to_string()]);
                command
            }
            None => {
                // On Linux this names the running binary even after a new build has replaced its file.
                let mut command = Command::new(if cfg!(target_os = "linux") {
                    "/proc/self/exe".into()
                } else {
                    std::env::current_exe()?
                });
                #[cfg(unix)]
                command.arg0("kerf");
                command.arg("worker");
                command
            }
        };
        // A driver's cache on the disk would let an earlier compile stand in for this one.
        command.arg(scratch).env("TMPDIR", scratch).env("XDG_CACHE_HOME", scratch);
        command.envs(driver.environment.iter().cloned());
        Worker::spawn(command, on_disk, (self.clone(), driver.clone()))
    }
}

impl Sandbox {
    /// Tries it out. The error says why workers cannot be confined here.
    pub async fn find(memory_bytes: u64) -> Result<Self, String> {
        let bubblewrap =
            which::which("bwrap").map_err(|_| "bubblewrap is not installed (Linux only; Debian: bubblewrap)")?;
        let try_out = async {
            let mut sandbox = Self { bubblewrap, kerf: std::env::current_exe()?, memory_bytes, is_recent: true };
            let mut kills = 0..MOST_KILLS;
            loop {
                let output = sandbox.command(&Driver::default()).arg("--version").stdin(Stdio::null()).output().await?;
                if output.status.success() {
                    return Ok(sandbox);
                }
                let is_tried_again = is_from_outside(through_sandbox(output.status)) && kills.next().is_some();
                if !is_tried_again && !std::mem::take(&mut sandbox.is_recent) {
                    return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
                }
            }
        };
        try_out.await.map_err(|error| format!("bubblewrap does not work here: {error}"))
    }

    fn command(&self, driver: &Driver) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", CONFINED_SCRATCH).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command.args([
            "--unshare-all",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL",
            "--proc",
            "/proc",
            "--dev",
            "/dev",
        ]);
        // Without this, a worker of a runner that root started could still set the kernel's parameters.
        command.args(["--ro-bind", "/proc/sys", "/proc/sys"]);

        let libraries = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let own = driver
            .root
            .iter()
            .chain(&driver.library)
            .chain(&driver.needs)
            .cloned()
            .chain(std::env::split_paths(&libraries));
        let home = dirs::home_dir().unwrap_or_default();
        let own = own.filter(|path| path.is_absolute() && !home.starts_with(path) && !path.starts_with("/usr"));
        for path in search::all(Path::new("/"), &SYSTEM).into_iter().chain(own).chain([self.kerf.clone()]) {
            command.arg("--ro-bind-try").args([&path, &path]);
        }
        for path in search::all(Path::new("/"), &GPU_DEVICES) {
            command.arg("--dev-bind").args([&path, &path]);
        }
        if self.is_recent {
            command.args(["--unshare-user", "--disable-userns"]);
        }
        let size = ["--size".into(), self.memory_bytes.to_string()];
        for folder in [CONFINED_SCRATCH, "/dev/shm"] {
            command.args(size.iter().filter(|_| self.is_recent)).args(["--tmpfs", folder]);
        }
        command.args(["--chdir", CONFINED_SCRATCH, "--remount-ro", "/dev", "--remount-ro", "/", "--"]).arg(&self.kerf);
        command
    }
}
