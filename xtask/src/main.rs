//! Every chore, as `cargo xtask NAME`. Each installs what it needs first.

mod gpu_check;
mod packages;
mod toolchains;
mod web_tools;

use anyhow::{Result, bail};
use std::path::Path;
use std::process::ExitCode;
use web_tools::WebTools;
use xshell::{Shell, cmd};

const USAGE: &str = "usage: cargo xtask NAME
  serve [ARGUMENT]...   build kerf and its page, and serve it; arguments go to `kerf serve`
  page                  build the page into dist/
  test                  run every test, native and in Chromium
  lint                  rustfmt, clippy for native and wasm32, Biome and tsc
  bench [NAME]...       run the benchmarks, or those whose names start so, such as `reduce` or `page`
  toolchain [NAME]...   install optional compilers and runtimes; without a name, list them
  gpu-check [--bare]    make a folder that runs every case on a machine with a GPU and no network";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(name, rest)| (name.as_str(), rest)) {
        Some(("serve", rest)) => serve(&shell, rest),
        Some(("page", [])) => build_page(&shell),
        Some(("test", [])) => test(&shell),
        Some(("lint", [])) => lint(&shell),
        Some(("bench", names)) => bench(&shell, names),
        Some(("toolchain", names)) => toolchains::install_named(&shell, names),
        Some(("gpu-check", [])) => gpu_check::build(&shell, true),
        Some(("gpu-check", [flag])) if flag == "--bare" => gpu_check::build(&shell, false),
        _ => bail!(USAGE),
    }
}

fn build_page(shell: &Shell) -> Result<()> {
    let tools = WebTools::install(shell)?;
    // Trunk refuses the usual `NO_COLOR=1`.
    Ok(tools.apply(cmd!(shell, "trunk build")).env_remove("NO_COLOR").run()?)
}

fn serve(shell: &Shell, arguments: &[String]) -> Result<()> {
    if let Err(error) = packages::install(shell, packages::DRIVERS_AND_BROWSER) {
        eprintln!("warning: {error}; kerf will serve the targets that are here");
    }
    build_page(shell)?;
    Ok(cmd!(shell, "cargo run --locked --bin kerf -- serve {arguments...}").run()?)
}

fn test(shell: &Shell) -> Result<()> {
    packages::install(shell, packages::DRIVERS_AND_BROWSER)?;
    packages::install_lab(shell)?;
    toolchains::install_all(shell)?;
    cmd!(shell, "cargo test --locked").run()?;
    build_page(shell)?;
    Ok(cmd!(shell, "npm test").run()?)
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
    build_page(shell)?;
    cmd!(shell, "node app/bench/reference.js").run()?;
    Ok(cmd!(shell, "node app/bench/explorer.js").run()?)
}
