//! A Node.js that Playwright runs on. Debian 12's builds the page, but is too old to drive Chromium.

use crate::packages::conda;
use crate::web_tools::WebTools;
use anyhow::{Context, Result};
use std::env;
use std::ffi::OsString;
use std::path::Path;
use xshell::{Shell, cmd};

const OLDEST: u32 = 20;
const FROM_CONDA: u32 = 22;

/// A PATH that has it first. Building the page has installed the system's.
pub fn path_for_playwright(shell: &Shell) -> Result<OsString> {
    let is_new_enough = |node: &Path| {
        let major = cmd!(shell, "{node} --print 'parseInt(process.versions.node)'").ignore_stderr().read();
        major.is_ok_and(|major| major.parse().is_ok_and(|major: u32| major >= OLDEST))
    };
    let inherited = env::var_os("PATH").unwrap_or_default();
    if is_new_enough(Path::new("node")) {
        return Ok(inherited);
    }
    let folder = WebTools::cache_folder()?.join(format!("node-{FROM_CONDA}"));
    if !is_new_enough(&folder.join("bin/node")) {
        conda(shell, &folder, &[&format!("nodejs={FROM_CONDA}")])
            .with_context(|| format!("Playwright needs Node.js {OLDEST} or later, which is not on PATH"))?;
    }
    Ok(env::join_paths([folder.join("bin")].into_iter().chain(env::split_paths(&inherited)))?)
}
