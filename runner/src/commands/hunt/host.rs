//! What a hunt has at the command line: the workers, a line of live counts, and its folder.

use crate::case_file::CaseFile;
use crate::commands::report::{Bisect, issue_markdown};
use crate::hunt_folder::{self, Folder};
use crate::output::progress;
use crate::pool::Pool;
use crate::tools::TerminalTools;
use crate::trouble::Trouble;
use anyhow::{Error, Result};
use kerf_hunt::{Group, Host, State};
use kerf_model::{Answer, Job, TargetSpec};
use kerf_reduce::Tools;
use kerf_verdict::Bench;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

/// What a killed hunt repeats at most, but for the kernels under way.
const BETWEEN_SAVES: Duration = Duration::from_secs(2);
/// Where there is no terminal to redraw.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Terminal {
    pub pool: Pool,
    pub folder: Folder,
    pub tools: TerminalTools,
    latest: RefCell<Option<State>>,
    saved_at: Cell<Option<Instant>>,
    printed_at: Cell<Instant>,
    trouble: Trouble,
}

impl Terminal {
    pub fn new(pool: Pool, folder: Folder, earlier: Option<State>) -> Self {
        let tools = TerminalTools::new(progress::start("", "trying the targets"));
        let (saved_at, trouble) = Default::default();
        Self { pool, folder, tools, latest: earlier.into(), saved_at, printed_at: Instant::now().into(), trouble }
    }

    /// Ends when the folder cannot be written.
    pub async fn trouble(&self) -> Error {
        self.trouble.wait().await
    }

    /// Saves the last state, if the hunt got far enough to have one.
    pub fn finish(&self) -> Result<Option<State>> {
        self.tools.bar.finish_and_clear();
        self.latest.take().map(|state| self.folder.save(&state).map(|()| state)).transpose()
    }

    /// Also for a hunt that was stopped between a case and its report. A case that the user took away gets none.
    pub async fn add_missing_report(&self, group: &Group) {
        let (case, report) = (self.folder.case(group), self.folder.report(group));
        if !case.exists() || report.exists() {
            return;
        }
        let targets = self.latest.borrow().as_ref().map(|state| state.targets.clone()).unwrap_or_default();
        let targets: Vec<_> = targets.into_iter().filter(|it| it.kind.reads(group.likeness.language)).collect();
        let markdown = async { issue_markdown(&CaseFile::open(&case)?, &targets, &self.pool, Bisect::IfQuick).await };
        match markdown.await {
            Ok(markdown) => self.trouble.check(hunt_folder::write(&report, &markdown)),
            Err(error) => self.tools.tell(&format!("there is no report: {error:#}")),
        }
    }
}

impl Bench for Terminal {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.pool.run(target, job, fresh).await
    }
}

impl Host for Terminal {
    fn tools(&self) -> &impl Tools {
        &self.tools
    }

    fn show(&self, state: &State) {
        let reducing =
            state.unfinished().map(|(_, it)| format!("; reducing a {} ({} tokens)", it.verdict.name(), it.tokens));
        let line = state.tally() + &reducing.collect::<String>();
        if self.tools.bar.is_hidden() && self.printed_at.get().elapsed() >= BETWEEN_LINES {
            self.printed_at.set(Instant::now());
            anstream::eprintln!("{:.0} s: {line}", state.seconds);
        }
        self.tools.bar.set_message(line);
        let earlier = self.latest.replace(Some(state.clone()));
        let has_new_finding = earlier.as_ref().is_some_and(|it| it.unfinished().count() < state.unfinished().count());
        let has_new_group = earlier.is_none_or(|earlier| earlier.groups.len() != state.groups.len());
        if has_new_group
            || has_new_finding
            || self.saved_at.get().is_none_or(|saved_at| saved_at.elapsed() >= BETWEEN_SAVES)
        {
            self.saved_at.set(Some(Instant::now()));
            self.trouble.check(self.folder.save(state));
        }
    }

    fn is_taken(&self, name: &str) -> bool {
        self.folder.is_taken(name)
    }

    async fn found(&self, group: &Group) {
        let path = self.folder.case(group);
        self.trouble.check(hunt_folder::write(&path, &group.case));
        self.tools.tell(&format!("found {}: {}", path.display(), group.reason));
        self.add_missing_report(group).await;
    }

    fn found_again(&self, group: &Group, kernel: u64, case: &str) {
        self.trouble.check(hunt_folder::write(&self.folder.duplicate(group, kernel), case));
    }
}
