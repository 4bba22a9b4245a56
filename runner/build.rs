//! Finds or builds the page that goes into the binary. Without one, `kerf serve` says how to get it.

use std::env::{var, var_os, vars_os};
use std::path::{Path, PathBuf};
use std::process::Command;

/// `1` or `0`. By default only a release build, such as that of `cargo install`, tries.
const SWITCH: &str = "KERF_BUILD_PAGE";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_page)");
    println!("cargo::rerun-if-env-changed={SWITCH}");
    let manifest_folder = PathBuf::from(var_os("CARGO_MANIFEST_DIR").unwrap());
    let root = manifest_folder.parent().unwrap();
    let page = if var_os("CARGO_FEATURE_PREBUILT_PAGE").is_some() {
        let page = root.join("dist");
        assert!(page.join("index.html").is_file(), "`prebuilt-page` needs the dist/ of `cargo xtask page`");
        println!("cargo::rerun-if-changed={}", page.display());
        page
    } else if var(SWITCH).map_or(var("PROFILE").unwrap() == "release", |switch| switch != "0") {
        match build_page(root) {
            Ok(page) => page,
            Err(why) => {
                println!("cargo::warning=kerf is built without its page, and `kerf serve` says how to get it: {why}");
                println!("cargo::rustc-env=KERF_WHY_NO_PAGE={why}");
                return;
            }
        }
    } else {
        return;
    };
    println!("cargo::rustc-cfg=has_page");
    println!("cargo::rustc-env=KERF_PAGE_INSIDE={}", page.display());
}

/// Through xtask, which names the sources to watch. The error is one line.
fn build_page(root: &Path) -> Result<PathBuf, String> {
    let out = PathBuf::from(var_os("OUT_DIR").unwrap());
    let mut xtask = Command::new(var_os("CARGO").unwrap());
    xtask.args(["run", "--locked", "--quiet", "--package", "xtask", "--"]).arg("page-for-cargo").arg(&out);
    // The build that runs this script has its own folders locked, and its flags are not for wasm32.
    xtask.env("CARGO_BUILD_BUILD_DIR", out.join("xtask")).env("CARGO_TARGET_DIR", out.join("xtask"));
    let is_for_this_build = |name: &str| {
        ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_TARGET", "RUSTC_WORKSPACE_WRAPPER"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for (name, _) in vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_this_build)) {
        xtask.env_remove(name);
    }
    xtask.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    // A target folder that lasts has the page's dependencies already, or keeps them for the next time.
    let lasting = var_os("CARGO_TARGET_DIR").map(PathBuf::from).unwrap_or(root.join("target"));
    xtask.arg(if out.starts_with(&lasting) { lasting } else { out.join("target") });
    let output = xtask.current_dir(root).output().map_err(|error| format!("cargo does not start: {error}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    stdout.lines().filter(|line| line.starts_with("cargo::")).for_each(|line| println!("{line}"));
    eprint!("{stderr}");
    if output.status.success() {
        return Ok(out.join("source/dist"));
    }
    let last_error = stderr.lines().rev().find_map(|line| line.strip_prefix("error: "));
    Err(last_error.unwrap_or("its build failed").into())
}
