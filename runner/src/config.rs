//! `kerf.toml`

use crate::backends;
use crate::remote::definition::{Entry, Runner};
use anyhow::{Context, Result, ensure};
use kerf_model::TargetKind;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default, rename = "version")]
    _version: u32,
    #[serde(default, rename = "toolchain")]
    pub toolchains: Vec<Toolchain>,
    #[serde(default, rename = "target")]
    pub targets: Vec<Target>,
    #[serde(default, rename = "runner")]
    entries: Vec<Entry>,
    #[serde(skip)]
    runners: Vec<Runner>,
    #[serde(default)]
    pub link: Link,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// The address of the page that links open.
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Toolchain {
    /// What `toolchain=` calls it.
    pub name: String,
    pub kind: TargetKind,
    /// The folder that it is installed in.
    pub path: PathBuf,
    #[serde(default)]
    pub default: bool,
    /// For CUDA and HIP: a library to launch through instead of the installed driver.
    pub driver: Option<PathBuf>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
}

/// A simulator that stands in for a vendor's driver. It is the target `KIND:NAME`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    pub kind: TargetKind,
    /// A library with the functions of CUDA's driver API or HIP's module API.
    pub driver: PathBuf,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// What to compile for, in place of what the library says.
    pub arch: Option<String>,
    /// As for `toolchain=`.
    pub toolchain: Option<String>,
    /// Whether it gets a cubin in place of PTX.
    #[serde(default)]
    pub cubin: bool,
    /// What else it must be able to read when it is confined.
    #[serde(default)]
    pub reads: Vec<PathBuf>,
}

impl Target {
    fn check(&self, earlier: &[Self]) -> Result<()> {
        let Self { name, kind, .. } = self;
        ensure!(matches!(kind, TargetKind::Cuda | TargetKind::Hip), "its kind must be cuda or hip");
        ensure!(!self.cubin || *kind == TargetKind::Cuda, "`cubin` is for cuda");
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        ensure!(is_plain, "its name must start with a letter, and have only letters, digits and `-_.`");
        let is_architecture = backends::find(*kind).is_some_and(|it| it.is_architecture(&name.to_lowercase()));
        ensure!(!is_architecture, "its name would be taken for an architecture");
        let is_taken = earlier.iter().any(|rival| rival.kind == *kind && rival.name.eq_ignore_ascii_case(name));
        ensure!(!is_taken, "there are two of that name");
        Ok(())
    }
}

impl Config {
    /// Reads `KERF_CONFIG`, else the first `kerf.toml` in this folder and the user's configuration folder.
    pub fn load() -> Result<Self> {
        let (own, of_folder) = Self::files();
        Self::read(of_folder.or(own))
    }

    /// The user's own, and those of this folder. The folder's file does not hide the user's runners.
    pub fn runners() -> Result<(Vec<Runner>, Vec<Runner>)> {
        let (own, of_folder) = Self::files();
        Ok((Self::read(own)?.runners, Self::read(of_folder)?.runners))
    }

    /// The user's own file, and this folder's.
    fn files() -> (Option<PathBuf>, Option<PathBuf>) {
        let within = |folder: PathBuf| Some(folder.join("kerf.toml")).filter(|path| path.is_file());
        match std::env::var_os("KERF_CONFIG") {
            Some(path) => (Some(path.into()), None),
            None => (dirs::config_dir().and_then(|folder| within(folder.join("kerf"))), within(PathBuf::new())),
        }
    }

    fn read(path: Option<PathBuf>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let read = || {
            Self::parse(
                &kerf_case::decode(&std::fs::read(&path)?),
                std::path::absolute(&path)?.parent().unwrap_or(&path),
            )
        };
        read().with_context(|| path.display().to_string())
    }

    /// Paths start from `folder`.
    fn parse(text: &str, folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let version = toml::from_str::<Versioned>(text)?.version.unwrap_or(1);
        ensure!(version <= VERSION, "it has format version {version}, and this kerf reads version {VERSION}");
        let mut config: Self = toml::from_str(text)?;
        let resolve = |path: &mut PathBuf| {
            *path = path
                .strip_prefix("~")
                .ok()
                .zip(dirs::home_dir())
                .map_or_else(|| folder.join(&path), |(rest, home)| home.join(rest));
        };
        for index in 0..config.toolchains.len() {
            let (earlier, [toolchain, ..]) = config.toolchains.split_at_mut(index) else { continue };
            let (name, kind) = (&toolchain.name, toolchain.kind.name());
            let mut rivals = earlier.iter().filter(|rival| rival.kind == toolchain.kind);
            ensure!(rivals.clone().all(|rival| rival.name != *name), "two {kind} toolchains are named `{name}`");
            ensure!(!toolchain.default || rivals.all(|rival| !rival.default), "two {kind} toolchains are the default");
            resolve(&mut toolchain.path);
            toolchain.driver.iter_mut().for_each(resolve);
        }
        for (index, target) in config.targets.iter().enumerate() {
            target.check(&config.targets[..index]).with_context(|| format!("target `{}`", target.name))?;
        }
        for Target { driver, reads, .. } in &mut config.targets {
            reads.iter_mut().chain([driver]).for_each(resolve);
        }
        for entry in std::mem::take(&mut config.entries) {
            let name = format!("runner `{}`", entry.name);
            config.runners.push(entry.check(&config.runners, resolve).context(name)?);
        }
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_golden_file_of_version_1_is_read() {
        let config = Config::parse(include_str!("../tests/golden/v1.kerf.toml"), Path::new("/lab")).unwrap();
        let [old, simulated] = &config.toolchains[..] else { panic!("{config:?}") };
        assert_eq!(
            (old.name.as_str(), old.kind, old.path.as_path(), old.default),
            ("old", TargetKind::Cuda, Path::new("/opt/cuda-12.1"), true)
        );
        assert_eq!(
            (simulated.path.as_path(), simulated.driver.as_deref()),
            (Path::new("/lab/rocm"), Some(Path::new("/lab/libsim.so")))
        );
        assert_eq!(simulated.environment["SIM_LOG"], "1");
    }

    #[test]
    fn the_golden_runners_of_version_1_are_read() {
        use crate::remote::definition::{Token, Way};
        let config = Config::parse(include_str!("../tests/golden/v1.runners.kerf.toml"), Path::new("/lab")).unwrap();
        let ways: Vec<String> = config.runners.iter().map(|it| format!("{} {}", it.name, it.way)).collect();
        let commands = ["gpu1 ssh gpu1 kerf serve --stdio", "cluster srun '--gres=gpu:1' kerf serve --stdio"];
        assert_eq!(ways[..3], [commands[0], commands[1], "room wss://room.lab:7373/ws"]);
        let secrets = config.runners.into_iter().filter_map(|runner| match runner.way {
            Way::Socket(address) => Some((address.token, address.ca)),
            Way::Command(_) => None,
        });
        assert!(secrets.eq([
            (Token::Text("0123".into()), Some("/lab/lab-ca.pem".into())),
            (Token::File("/lab/forwarded.token".into()), None),
            (Token::Variable("LAB_TOKEN".into()), None),
        ]));
    }

    #[test]
    fn a_bad_file_names_its_cause() {
        let entry = "[[toolchain]]\nname = 'a'\nkind = 'cuda'\npath = '.'\n";
        let target = "[[target]]\nname = 'sim'\nkind = 'cuda'\ndriver = 'libsim.so'\n";
        for (text, cause) in [
            ("version = 2\nnovelty = 1".into(), "format version 2"),
            (format!("{entry}defualt = true"), "line 5"),
            (entry.replace("cuda", "cdua"), "unknown variant `cdua`"),
            (entry.repeat(2), "two cuda toolchains are named `a`"),
            ("[[runner]]\nname = 'a'\ncommand = 'kerf serve --stdio'\n".repeat(2), "runner `a`: there are two"),
            (target.repeat(2), "target `sim`: there are two"),
            (target.replace("'sim'", "'sm_80'"), "taken for an architecture"),
            (target.replace("'sim'", "'a,b'"), "only letters"),
            (target.replace("cuda", "vulkan"), "cuda or hip"),
        ] {
            let message = format!("{:#}", Config::parse(&text, Path::new("")).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
