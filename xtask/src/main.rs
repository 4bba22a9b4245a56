//! Every chore, as `cargo xtask NAME`. Each installs what it needs first.

mod dist;
mod folders;
mod gpu_check;
mod node;
mod packages;
mod page;
mod toolchains;
mod web_tools;

use anyhow::{Context, Result, bail};
use std::path::Path;
use std::process::ExitCode;
use web_tools::WebTools;
use xshell::{Shell, cmd};

const USAGE: &str = "usage: cargo xtask NAME
  serve [ARGUMENT]...   build kerf and its page, and serve it; arguments go to `kerf serve`
  page                  build the page into dist/
  dist [--debug]        make the archive of a release in target/dist/
  test                  run every test, native and in Chromium
  lint                  rustfmt, clippy for native and wasm32, Biome and tsc
  bench [NAME]...       run the benchmarks, or those whose names start so, such as `reduce` or `page`
  toolchain [NAME]...   install optional compilers and runtimes; without a name, list them
  gpu-check [--bare]    make a folder that runs every case on a machine with a GPU and no network";

fn main() -> ExitCode {
    forget_own_package();
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// `cargo run` describes xtask in variables that ring's build script watches. With them, ring and all that uses it
/// would be compiled again at each change between xtask's Cargo and the user's own.
fn forget_own_package() {
    let is_about_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_about_xtask)) {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::remove_var(name) };
    }
}

fn run() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is in no workspace")?);
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(name, rest)| (name.as_str(), rest)) {
        Some(("serve", rest)) => serve(&shell, rest),
        Some(("page", [])) => page::build(&shell),
        Some(("page-for-cargo", [out, target])) => page::build_for_cargo(&shell, Path::new(out), Path::new(target)),
        Some(("dist", [])) => dist::release(&shell),
        Some(("dist", [flag])) if flag == "--debug" => dist::debug(&shell),
        Some(("test", [])) => test(&shell),
        Some(("lint", [])) => lint(&shell),
        Some(("bench", names)) => bench(&shell, names),
        Some(("toolchain", names)) => toolchains::install_named(&shell, names),
        Some(("gpu-check", [])) => gpu_check::build(&shell, true),
        Some(("gpu-check", [flag])) if flag == "--bare" => gpu_check::build(&shell, false),
        _ => bail!(USAGE),
    }
}

fn serve(shell: &Shell, arguments: &[String]) -> Result<()> {
    if let Err(error) = packages::install(shell, packages::DRIVERS_AND_BROWSER) {
        eprintln!("warning: {error}; kerf will serve the targets that are here");
    }
    page::build(shell)?;
    Ok(cmd!(shell, "cargo run --locked --bin kerf -- serve {arguments...}").run()?)
}

/// There, a tool that cannot be had is an error. Elsewhere its tests are skipped.
fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some()
}

fn test(shell: &Shell) -> Result<()> {
    packages::install(shell, packages::DRIVERS_AND_BROWSER)?;
    packages::install(shell, packages::CPP)?;
    packages::install_lab(shell)?;
    toolchains::install_all(shell)?;
    cmd!(shell, "cargo test --locked").run()?;
    page::build(shell)?;
    match node::path_for_playwright(shell) {
        Err(error) if !is_in_ci() => eprintln!("skipped: every test of the page, since {error:#}"),
        path => cmd!(shell, "npm test").env("PATH", path?).run()?,
    }
    Ok(())
}

fn lint(shell: &Shell) -> Result<()> {
    let tools = WebTools::install(shell)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --all-targets -- -D warnings").run()?;
    // The page's profile has its macros built already.
    let portable = "--profile page --workspace --exclude kerf --exclude xtask".split(' ');
    tools
        .apply(cmd!(shell, "cargo clippy --locked {portable...} --target wasm32-unknown-unknown -- -D warnings"))
        .run()?;
    Ok(cmd!(shell, "npm run lint").run()?)
}

/// The dev profile optimises the dependencies, where the time goes, and saves a second build of them.
fn bench(shell: &Shell, names: &[String]) -> Result<()> {
    packages::install(shell, packages::DRIVERS_AND_BROWSER)?;
    toolchains::install_all(shell)?;
    packages::install(shell, packages::PEERS)?;
    let (page, native): (Vec<_>, Vec<_>) = names.iter().partition(|name| *name == "page");
    if names.is_empty() || !native.is_empty() {
        cmd!(shell, "cargo bench --locked --profile dev --bench ratios -- {native...}").run()?;
    }
    if !names.is_empty() && page.is_empty() {
        return Ok(());
    }
    page::build(shell)?;
    let path = node::path_for_playwright(shell)?;
    cmd!(shell, "node app/bench/reference.js").env("PATH", &path).run()?;
    Ok(cmd!(shell, "node app/bench/explorer.js").env("PATH", &path).run()?)
}
