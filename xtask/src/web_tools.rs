//! What building the page takes: Rust for wasm32, Trunk, wasm-bindgen and the npm packages.
//!
//! Whatever is not on PATH already goes into the user's cache folder, which all checkouts share.

use crate::packages::{self, conda, has_program};
use anyhow::{Context, Result};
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

impl WebTools {
    pub fn install(shell: &Shell) -> Result<Self> {
        let cache = dirs::cache_dir().context("there is no home folder to keep tools in")?.join("kerf");
        let folders = [wasm_rust(shell, &cache)?, trunk(shell, &cache)?, wasm_bindgen(shell, &cache)?];
        npm_packages(shell)?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(
            folders.into_iter().flatten().map(|folder| folder.join("bin")).chain(env::split_paths(&inherited)),
        )?;
        Ok(Self { path })
    }

    /// Only PATH changes: to activate a conda environment would swap the linker.
    pub fn apply<'a>(&self, command: Cmd<'a>) -> Cmd<'a> {
        command.env("PATH", &self.path).env_remove("CARGO")
    }
}

/// Each of these returns the folder that it installed into, or nothing if PATH has the tool.
fn wasm_rust(shell: &Shell, cache: &Path) -> Result<Option<PathBuf>> {
    let folder = cache.join(format!("rust-{CONDA_RUST}"));
    if shell.path_exists(cmd!(shell, "rustc --print target-libdir --target {WASM}").read()?) {
        return Ok(None);
    }
    if !folder.join("lib/rustlib").join(WASM).exists() {
        if cmd!(shell, "rustup target add {WASM}").run().is_ok() {
            return Ok(None);
        }
        conda(shell, &folder, &[&format!("rust={CONDA_RUST}"), &format!("rust-std-{WASM}={CONDA_RUST}")])?;
    }
    Ok(Some(folder))
}

fn trunk(shell: &Shell, cache: &Path) -> Result<Option<PathBuf>> {
    tool(shell, cache, "trunk", TRUNK, |folder| match has_program("micromamba") {
        true => conda(shell, folder, &[&format!("trunk={TRUNK}")]),
        false => Ok(cmd!(shell, "cargo install trunk --version {TRUNK} --locked --debug --root {folder}").run()?),
    })
}

/// The command must be of the library's version.
fn wasm_bindgen(shell: &Shell, cache: &Path) -> Result<Option<PathBuf>> {
    let id = cmd!(shell, "cargo pkgid --locked wasm-bindgen").read()?;
    let (_, version) = id.rsplit_once('@').context("cargo gave no version for wasm-bindgen")?;
    tool(shell, cache, "wasm-bindgen", version, |folder| {
        Ok(cmd!(shell, "cargo install wasm-bindgen-cli --version {version} --bin wasm-bindgen --debug --root {folder}")
            .run()?)
    })
}

fn tool(
    shell: &Shell,
    cache: &Path,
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
    let folder = cache.join(format!("{name}-{version}"));
    if !is_right(&folder.join("bin").join(name)) {
        install(&folder)?;
    }
    Ok(Some(folder))
}

fn npm_packages(shell: &Shell) -> Result<()> {
    packages::install(shell, packages::NODE)?;
    let modified = |name: &str| shell.current_dir().join(name).metadata().and_then(|metadata| metadata.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        cmd!(shell, "npm ci --no-audit --no-fund").run()?;
    }
    Ok(())
}
