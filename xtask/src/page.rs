//! Builds the page into `dist/`.

use crate::folders;
use crate::web_tools::WebTools;
use anyhow::Result;
use std::fs;
use std::path::Path;
use xshell::{Shell, cmd};

/// All that the build reads. Cargo wants to see each member of the workspace.
const SOURCES: [&str; 12] = [
    "app",
    "public",
    "runner",
    "shared",
    "xtask",
    "Cargo.lock",
    "Cargo.toml",
    "Trunk.toml",
    "index.html",
    "package-lock.json",
    "package.json",
    "tsconfig.json",
];

pub fn build(shell: &Shell) -> Result<()> {
    trunk_build(shell, &WebTools::install(shell)?)
}

/// For kerf's build script, which may install no tool and must leave the sources as they are. The page ends up in
/// `out/source/dist`.
pub fn build_for_cargo(shell: &Shell, out: &Path, target: &Path) -> Result<()> {
    shell.set_var("CARGO_TARGET_DIR", target);
    shell.set_var("CARGO_BUILD_BUILD_DIR", target);
    // Cargo tries again once tools have come. A folder that is not there would have it compile kerf every time.
    let tools = WebTools::find(shell).inspect_err(|_| {
        if let Ok(cache) = WebTools::cache_folder().and_then(|folder| Ok(shell.create_dir(folder)?)) {
            println!("cargo::rerun-if-changed={}", cache.display());
        }
    })?;
    let (root, source) = (shell.current_dir(), out.join("source"));
    shell.remove_path(&source)?;
    for name in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(name).display());
        folders::copy(&root.join(name), &source.join(name))?;
    }
    shell.change_dir(&source);
    WebTools::npm_packages(shell)?;
    trunk_build(shell, &tools)?;
    Ok(fs::remove_dir_all(source.join("node_modules"))?)
}

fn trunk_build(shell: &Shell, tools: &WebTools) -> Result<()> {
    // Trunk refuses the usual `NO_COLOR=1`.
    Ok(tools.apply(cmd!(shell, "trunk build")).env_remove("NO_COLOR").run()?)
}
