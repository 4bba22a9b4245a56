//! The folders of the machine that builds.

use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use xshell::Shell;

/// Cargo's, as an absolute path.
pub fn target(shell: &Shell) -> PathBuf {
    shell.current_dir().join(shell.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The user's `RUSTFLAGS`, and those that keep this machine's folders out of the places that panics name.
/// They are in the form of `CARGO_ENCODED_RUSTFLAGS`.
pub fn hiding_flags(shell: &Shell) -> String {
    let cargo_home = shell.var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    // The last that fits counts. The workspace's own files have relative paths already.
    let folders = [(dirs::home_dir(), "home"), (cargo_home, "cargo"), (Some(target(shell)), "target")];
    let hide = |(folder, name): (Option<PathBuf>, &str)| {
        Some(format!("--remap-path-prefix={}={name}", folder.filter(|it| it.parent().is_some())?.display()))
    };
    let own = shell.var("RUSTFLAGS").unwrap_or_default();
    let flags = own.split_whitespace().map(String::from).chain(folders.into_iter().filter_map(hide));
    flags.collect::<Vec<_>>().join("\x1f")
}

/// A file, or a folder with all that is in it. Files keep their times, by which Cargo knows what it has compiled.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    // A file that cannot be written keeps the time of its copying, which only costs a compile.
    let _ = fs::File::options().write(true).open(to).and_then(|copy| copy.set_modified(from.metadata()?.modified()?));
    Ok(())
}
