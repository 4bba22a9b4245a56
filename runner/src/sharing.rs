//! Makes a link of a case on this machine.

use crate::case_file::CaseFile;
use crate::commands::serve::DEFAULT_ADDRESS;
use crate::config::Config;
use anyhow::{Result, anyhow};
use kerf_link::{Reported, Shared};
use kerf_verdict::Report;

#[derive(clap::Args, Default)]
pub struct BaseOption {
    /// The address of the page that the link opens [default: the one in kerf.toml, else that of `kerf serve`]
    #[arg(long, value_name = "URL", value_parser = kerf_link::check_base)]
    base: Option<String>,
}

impl BaseOption {
    pub fn resolve(&self) -> Result<String> {
        if let Some(base) = &self.base {
            return Ok(base.clone());
        }
        let base = Config::load()?.link.base.unwrap_or(format!("http://{DEFAULT_ADDRESS}/"));
        kerf_link::check_base(&base).map_err(|cause| anyhow!("kerf.toml: {cause}"))
    }
}

/// `frozen` is from [`CaseFile::freeze`], and `report` must be of that very text, into which its spans point.
/// Without a report, a case that came in a link keeps the one that came with it.
pub fn link(base: &str, frozen: &CaseFile, report: Option<&Report>) -> String {
    let arrived = frozen.link.clone().unwrap_or_default();
    let own = report.map(|report| Reported {
        report: report.clone(),
        system: system(),
        kerf_version: env!("CARGO_PKG_VERSION").into(),
    });
    let reported = own.or(arrived.reported.filter(|_| arrived.case == frozen.source));
    let (case, extension) = (frozen.source.clone(), frozen.extension.clone().unwrap_or_default());
    kerf_link::encode(base, &Shared { case, extension, reported, panes: arrived.panes })
}

/// Such as `Debian GNU/Linux 12 (bookworm), x86_64`.
pub fn system() -> String {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="));
    format!("{}, {}", name.map_or(std::env::consts::OS, |name| name.trim_matches(['"', '\''])), std::env::consts::ARCH)
}
