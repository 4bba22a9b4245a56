//! The archive of a release: kerf with its page inside, shell completions, the page as a static site, and the manual.

use crate::{folders, page};
use anyhow::Result;
use std::env::consts::EXE_SUFFIX;
use xshell::{Shell, cmd};

/// Each shell, and the file name under which it looks for a command's completions.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "kerf.bash"),
    ("zsh", "_kerf"),
    ("fish", "kerf.fish"),
    ("powershell", "_kerf.ps1"),
    ("elvish", "kerf.elv"),
];

pub fn release(shell: &Shell) -> Result<()> {
    let _flags = shell.push_env("CARGO_ENCODED_RUSTFLAGS", folders::hiding_flags(shell));
    page::build(shell)?;
    pack(shell, "release", "", &["--release", "--features=prebuilt-page"])
}

/// For trying the archive out: it takes the page as it is, and the dependencies that `cargo test` has compiled.
pub fn debug(shell: &Shell) -> Result<()> {
    if !shell.path_exists("dist/index.html") {
        page::build(shell)?;
    }
    pack(shell, "debug", "-debug", &["--features=prebuilt-page,as-tested"])
}

fn pack(shell: &Shell, profile: &str, suffix: &str, build_options: &[&str]) -> Result<()> {
    let target = folders::target(shell);
    let (folder, linked) = (target.join("dist"), target.join("dist/build"));
    // Only the binary goes elsewhere, so that it does not replace the one that has no page inside.
    cmd!(shell, "cargo build --locked --package kerf --target-dir {linked} {build_options...}")
        .env("CARGO_BUILD_BUILD_DIR", &target)
        .run()?;

    let host = cmd!(shell, "rustc --print host-tuple").read()?;
    let name = format!("kerf-{}-{host}{suffix}", env!("CARGO_PKG_VERSION"));
    let (root, staged, program) = (shell.current_dir(), folder.join(&name), format!("kerf{EXE_SUFFIX}"));
    shell.remove_path(&staged)?;
    let kerf = staged.join(&program);
    folders::copy(&linked.join(profile).join(&program), &kerf)?;
    for (from, to) in
        [("dist", "site"), ("docs", "docs"), ("README.md", "README.md"), ("ARCHITECTURE.md", "ARCHITECTURE.md")]
    {
        folders::copy(&root.join(from), &staged.join(to))?;
    }
    for (for_shell, file) in COMPLETIONS {
        let script = cmd!(shell, "{kerf} completions {for_shell}").read()?;
        shell.write_file(staged.join("completions").join(file), script + "\n")?;
    }

    let (archive, partial) = (folder.join(format!("{name}.tar.gz")), folder.join(format!("{name}.partial")));
    let gzip = if profile == "release" { "gzip -9n" } else { "gzip -1n" };
    let anonymous = ["--owner=0", "--group=0", "--numeric-owner"];
    cmd!(
        shell,
        "tar --create --use-compress-program={gzip} {anonymous...} --file {partial} --directory {folder} {name}"
    )
    .run()?;
    std::fs::rename(partial, &archive)?;
    shell.remove_path(staged)?;
    println!("{}", archive.display());
    Ok(())
}
