//! What building the page takes: Rust for wasm32, Trunk, wasm-bindgen and the npm packages.
//!
//! Whatever is not on PATH already goes into the user's cache folder, which all checkouts share.

use crate::packages::{self, conda, has_program};
use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

const WASM: &str = "wasm32-unknown-unknown";
const TRUNK: &str = "0.21.14";
/// For where rustup cannot add a target.
const CONDA_RUST: &str = "1.96.0";

pub struct WebTools {
    path: OsString,
}

/// Where tools are kept, and whether one that is missing may be put there.
struct Cache {
    folder: PathBuf,
    may_install: bool,
}

impl WebTools {
    pub fn install(shell: &Shell) -> Result<Self> {
        let tools = Self::gather(shell, true)?;
        packages::install(shell, packages::NODE)?;
        Self::npm_packages(shell).map(|()| tools)
    }

    /// Those that are installed already. The error names the first that is not.
    pub fn find(shell: &Shell) -> Result<Self> {
        ensure!(has_program("npm"), "npm was not installed");
        Self::gather(shell, false)
    }

    pub fn cache_folder() -> Result<PathBuf> {
        Ok(dirs::cache_dir().context("there is no home folder to keep tools in")?.join("kerf"))
    }

    fn gather(shell: &Shell, may_install: bool) -> Result<Self> {
        let cache = Cache { folder: Self::cache_folder()?, may_install };
        let folders = [wasm_rust(shell, &cache)?, trunk(shell, &cache)?, wasm_bindgen(shell, &cache)?];
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(
            folders.into_iter().flatten().map(|folder| folder.join("bin")).chain(env::split_paths(&inherited)),
        )?;
        Ok(Self { path })
    }

    pub fn npm_packages(shell: &Shell) -> Result<()> {
        let modified =
            |name: &str| shell.current_dir().join(name).metadata().and_then(|metadata| metadata.modified()).ok();
        if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
            cmd!(shell, "npm ci --no-audit --no-fund").run()?;
        }
        Ok(())
    }

    /// Only PATH changes: to activate a conda environment would swap the linker. Cargo's own variables would
    /// lead back to a Rust without wasm32.
    pub fn apply<'a>(&self, command: Cmd<'a>) -> Cmd<'a> {
        command.env("PATH", &self.path).env_remove("CARGO").env_remove("RUSTC")
    }
}

/// Each of these returns the folder that it installed into, or nothing if PATH has the tool.
fn wasm_rust(shell: &Shell, cache: &Cache) -> Result<Option<PathBuf>> {
    let folder = cache.folder.join(format!("rust-{CONDA_RUST}"));
    if shell.path_exists(cmd!(shell, "rustc --print target-libdir --target {WASM}").read()?) {
        return Ok(None);
    }
    if !folder.join("lib/rustlib").join(WASM).exists() {
        ensure!(cache.may_install, "Rust's {WASM} target was not installed");
        if cmd!(shell, "rustup target add {WASM}").run().is_ok() {
            return Ok(None);
        }
        conda(shell, &folder, &[&format!("rust={CONDA_RUST}"), &format!("rust-std-{WASM}={CONDA_RUST}")])?;
    }
    Ok(Some(folder))
}

fn trunk(shell: &Shell, cache: &Cache) -> Result<Option<PathBuf>> {
    tool(shell, cache, "trunk", TRUNK, |folder| match has_program("micromamba") {
        true => conda(shell, folder, &[&format!("trunk={TRUNK}")]),
        false => Ok(cmd!(shell, "cargo install trunk --version {TRUNK} --locked --debug --root {folder}").run()?),
    })
}

/// The command must be of the library's version.
fn wasm_bindgen(shell: &Shell, cache: &Cache) -> Result<Option<PathBuf>> {
    let id = cmd!(shell, "cargo pkgid --locked wasm-bindgen").read()?;
    let (_, version) = id.rsplit_once('@').context("cargo gave no version for wasm-bindgen")?;
    tool(shell, cache, "wasm-bindgen", version, |folder| {
        Ok(cmd!(shell, "cargo install wasm-bindgen-cli --version {version} --bin wasm-bindgen --debug --root {folder}")
            .run()?)
    })
}

fn tool(
    shell: &Shell,
    cache: &Cache,
    name: &str,
    version: &str,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<Option<PathBuf>> {
    let is_right = |program: &Path| {
        let printed = cmd!(shell, "{program} --version").env_remove("NO_COLOR").ignore_stderr().read();
        printed.is_ok_and(|printed| printed.split_whitespace().any(|word| word == version))
    };
    if is_right(Path::new(name)) {
        return Ok(None);
    }
    let folder = cache.folder.join(format!("{name}-{version}"));
    if !is_right(&folder.join("bin").join(name)) {
        ensure!(cache.may_install, "{name} {version} was not installed");
        install(&folder)?;
    }
    Ok(Some(folder))
}
