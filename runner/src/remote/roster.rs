//! Which runners there are, and which of them may be contacted.
//!
//! A runner names a command to start, or a place to send a token to. The `kerf.toml` of the current folder may
//! have come with someone else's cases, so its runners need the user's say, and never stand in for the user's own.

use super::definition::Runner;
use crate::config::Config;
use anyhow::Result;
use kerf_model::{TargetInfo, TargetSpec};

#[derive(Clone)]
pub struct Roster {
    /// From `KERF_CONFIG` or the user's configuration folder.
    own: Vec<Runner>,
    of_folder: Vec<Runner>,
}

impl Roster {
    pub fn load() -> Result<Self> {
        let (own, mut of_folder) = Config::runners()?;
        of_folder.retain(|runner| own.iter().all(|own| !own.name.eq_ignore_ascii_case(&runner.name)));
        Ok(Self { own, of_folder })
    }

    /// Takes those of the folder's runners that these targets of the command line name. A `*` names them only
    /// where it could mean nothing else.
    pub fn admit(&mut self, typed: &[TargetSpec]) -> Vec<Runner> {
        let names_all = self.own.is_empty() && typed.iter().any(TargetSpec::is_on_every_runner);
        let names = typed.iter().filter_map(|target| target.runner.as_ref());
        let is_named = |runner: &mut Runner| names.clone().any(|name| name.eq_ignore_ascii_case(&runner.name));
        let is_named = |runner: &mut Runner| names_all || is_named(runner);
        let admitted: Vec<Runner> = self.of_folder.extract_if(.., is_named).collect();
        self.own.extend(admitted.iter().cloned());
        admitted
    }

    /// The error is why there is none.
    pub fn named(&self, name: &str) -> Result<Vec<&Runner>, String> {
        let fits = |runner: &&Runner| name == "*" || runner.name.eq_ignore_ascii_case(name);
        let fitting: Vec<&Runner> = self.own.iter().filter(fits).collect();
        let known: Vec<&str> = self.own.iter().chain(&self.of_folder).map(|runner| runner.name.as_str()).collect();
        match self.of_folder.iter().find(fits) {
            _ if !fitting.is_empty() => Ok(fitting),
            Some(runner) => Err(needs_a_say(runner)),
            None if known.is_empty() && name == "*" => Err("kerf.toml defines no runner".into()),
            None if known.is_empty() => Err(format!("there is no runner `{name}`; kerf.toml defines none")),
            None => Err(format!("there is no runner `{name}`; kerf.toml defines {}", known.join(", "))),
        }
    }

    /// One `*@RUNNER` for each. None is contacted for it.
    pub fn rows(&self) -> Vec<TargetInfo> {
        let row = |runner: &Runner, detail| TargetInfo {
            only_if_named: true,
            ..TargetInfo::new(TargetSpec::all_of(&runner.name), detail)
        };
        let own = self.own.iter().map(|runner| row(runner, Ok(format!("every device behind `{}`", runner.way))));
        own.chain(self.of_folder.iter().map(|runner| row(runner, Err(needs_a_say(runner))))).collect()
    }
}

fn needs_a_say(Runner { name, way }: &Runner) -> String {
    format!(
        "the runner `{name}` (`{way}`) is from this folder's kerf.toml, which may be someone else's; \
         to use it, set KERF_CONFIG=kerf.toml or name it in a `--target`"
    )
}
