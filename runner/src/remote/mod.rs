//! The runners of `kerf.toml`, as one client of theirs sees them. Each is contacted when a target first needs it.

pub mod definition;
mod line;
mod pipe;
mod process;
mod roster;
mod socket;

pub use process::wait_for_commands;
pub use roster::Roster;

use crate::backends::View;
use crate::output::diagnostic::print_notice;
use crate::worker::Work;
use definition::Runner;
use futures::future::join_all;
use kerf_client::{Client, Failure};
use kerf_model::{Job, Outcome, TargetInfo, TargetKind, TargetSpec};
use line::Line;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

/// A page may stay open for days, and must not hold a cluster's GPU all that time.
const GATEWAY_IDLE_LIMIT: Duration = Duration::from_secs(300);

pub fn no_gateway(name: &str) -> String {
    format!("there is no runner `{name}` here; this one offers only its own devices")
}

pub struct Remotes {
    is_for_command_line: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    roster: Option<Roster>,
    clients: HashMap<String, Arc<Client>>,
    /// A command with many cases tries a runner once, not once for each.
    unreachable: HashMap<String, String>,
}

impl Remotes {
    /// The files are read when a target first names a runner.
    pub fn for_command_line() -> Self {
        Self { is_for_command_line: true, state: Mutex::default() }
    }

    /// For one client of a gateway. It gets connections of its own, and with them workers of its own.
    pub fn for_gateway(roster: Option<Roster>) -> Self {
        let state = Mutex::new(State { roster, ..State::default() });
        Self { is_for_command_line: false, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics with the runners locked")
    }

    fn with_roster<T>(&self, work: impl FnOnce(&mut Roster) -> T) -> Result<Option<T>, String> {
        let roster = &mut self.state().roster;
        if roster.is_none() && self.is_for_command_line {
            *roster = Some(Roster::load().map_err(|error| format!("{error:#}"))?);
        }
        Ok(roster.as_mut().map(work))
    }

    /// Takes these targets of the command line as the user's say. The error is a fault in `kerf.toml`.
    pub fn admit(&self, typed: &[TargetSpec]) -> Result<(), String> {
        if typed.iter().any(|target| target.runner.is_some()) {
            for Runner { name, way } in self.with_roster(|roster| roster.admit(typed))?.unwrap_or_default() {
                print_notice(&format!("{name} is `{way}`, by this folder's kerf.toml"));
            }
        }
        Ok(())
    }

    fn named(&self, name: &str) -> Result<Vec<Runner>, String> {
        self.with_roster(|roster| Ok(roster.named(name)?.into_iter().cloned().collect()))?
            .ok_or_else(|| no_gateway(name))?
    }

    fn client(&self, runner: &Runner) -> Arc<Client> {
        let start = || {
            let idle_limit = (!self.is_for_command_line).then_some(GATEWAY_IDLE_LIMIT);
            let (client, driver) = Client::new(Line { runner: runner.clone(), idle_limit });
            tokio::spawn(driver);
            Arc::new(client)
        };
        Arc::clone(self.state().clients.entry(runner.name.clone()).or_insert_with(start))
    }

    /// What the target stands for on each runner that it names. The error is a name that fits several devices.
    pub async fn find(&self, target: &TargetSpec, name: &str) -> Result<Vec<TargetInfo>, String> {
        let runners = match self.named(name) {
            Ok(runners) => runners,
            Err(why) => return Ok(vec![TargetInfo::new(TargetSpec::all_of(name), Err(why))]),
        };
        let found = join_all(runners.iter().map(|runner| self.find_on(runner, target))).await;
        Ok(found.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    async fn find_on(&self, runner: &Runner, target: &TargetSpec) -> Result<Vec<TargetInfo>, String> {
        let name = &runner.name;
        let known = self.state().unreachable.get(name).cloned();
        let found = match known {
            Some(why) => Err(Failure::Lost(why)),
            None => self.client(runner).find(&target.on(None)).await,
        };
        match found {
            // The runners of a runner are out of reach, and so is the browser's WebGPU.
            Ok(rows) => Ok(rows
                .into_iter()
                .filter(|row| row.id.runner.is_none() && !matches!(row.id.kind, TargetKind::Every | TargetKind::Webgpu))
                .map(|row| TargetInfo { id: row.id.on(Some(name)), ..row })
                .collect()),
            Err(Failure::Rejected(why)) => Err(format!("on {name}, {why}")),
            Err(Failure::Lost(why)) => {
                self.state().unreachable.extend(self.is_for_command_line.then(|| (name.clone(), why.clone())));
                Ok(vec![TargetInfo::new(TargetSpec::all_of(name), Err(why))])
            }
        }
    }

    /// As a pool's own workers answer: with a `view` the assembly, and whether the worker was fresh.
    pub async fn ask(
        &self,
        (target, name): (&TargetSpec, &str),
        job: &Job,
        view: Option<View>,
        fresh: bool,
        waits: impl Fn(Option<u32>),
    ) -> (Work, bool) {
        let told = |outcome: Outcome| Work::Outcome(Box::new(outcome));
        let runner = match self.named(name) {
            Ok(_) if name == "*" => Err(format!("no runner has a `{}` that takes this kernel", target.on(None))),
            named => named.map(|mut runners| runners.remove(0)),
        };
        let runner = match runner {
            Ok(runner) => runner,
            Err(why) => return (told(Outcome::unavailable(job.language, why)), true),
        };
        let (client, there) = (self.client(&runner), target.on(None));
        let answer = match view {
            None => client.run(&there, job, fresh, waits).await.map(|answer| (told(answer.outcome), answer.fresh)),
            Some(view) => (client.list(&there, job, view.level, !view.is_listing).await)
                .map(|listing| (listing.map_or_else(Work::Outcome, Work::Listed), true)),
        };
        let (mut work, fresh) = answer.unwrap_or_else(|failure| (told(failure.into_outcome(job.language)), true));
        if let Work::Outcome(outcome) = &mut work {
            outcome.route.runner = Some(runner.name);
        }
        (work, fresh)
    }
}
