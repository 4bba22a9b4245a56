//! `kerf run`

use crate::case_file::{CaseFile, CaseOptions};
use crate::examining::{Depth, Malformed, examine};
use crate::exit;
use crate::output::{diagnostic, json, save, terminal};
use crate::pool::Pool;
use crate::suite::folder;
use crate::trust::Trust;
use anyhow::{Result, anyhow};
use kerf_case::Plan;
use kerf_model::TargetSpec;
use kerf_verdict::Examination;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Case files, links, - for standard input, or folders, which run as a suite
    #[arg(required = true, value_name = "CASE")]
    pub(super) cases: Vec<PathBuf>,
    /// Where to run, such as ref or vulkan:lavapipe [default: the case's targets, else ref and every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    pub(super) targets: Vec<TargetSpec>,
    #[command(flatten)]
    case_options: CaseOptions,
    /// Print one JSON object a line, one for each case
    #[arg(long)]
    pub(super) json: bool,
    /// Write each case's result, and each target's buffers and log, into this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Run the cases as a suite, and write its results into this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    if arguments.junit.is_some() || arguments.cases.iter().any(|case| folder::is_folder(case)) {
        return super::suite::execute(&arguments).await;
    }
    let mut pools = Pools::new().await?;
    let mut codes = Vec::new();
    for path in &arguments.cases {
        codes.push(match pools.examine(path, &arguments).await? {
            Ok(examined) => show(&examined, &arguments)?,
            Err(malformed) => malformed.show(arguments.json)?,
        });
    }
    Ok(exit::gravest(codes))
}

fn show(examined: &Examined, arguments: &Arguments) -> Result<u8> {
    let (Examined { file, plan, examination, .. }, mut stdout) = (examined, anstream::stdout());
    if arguments.json {
        json::write_result(&mut stdout, file, examination)?;
    } else {
        terminal::write_report(&mut stdout, file, &examination.report)?;
        if arguments.cases.len() > 1 {
            writeln!(stdout)?;
        }
    }
    if !plan.expected_failures.is_empty() {
        diagnostic::print_note("`xfail` counts only in a suite: run the case's folder, or add `--junit FILE`");
    }
    examined.save(arguments)?;
    Ok(examination.report.verdict.exit_code())
}

/// One for each kind of trust so far.
pub(super) struct Pools(Vec<Pool>);

impl Pools {
    pub async fn new() -> Result<Self> {
        Ok(Self(vec![Pool::trusting(Trust::Own).await?]))
    }

    pub async fn examine(&mut self, path: &Path, arguments: &Arguments) -> Result<Result<Examined<'_>, Malformed>> {
        let file = match CaseFile::open(path) {
            Ok(file) => file,
            Err(error) => return Ok(Err(Malformed::unreadable(path, &error))),
        };
        let trust = file.trust(&arguments.case_options);
        if self.0.iter().all(|pool| pool.trust != trust) {
            self.0.push(Pool::trusting(trust).await?);
        }
        let pool = self.0.iter().find(|pool| pool.trust == trust).expect("it was just added");
        if let Some(reported) = file.link.as_ref().and_then(|link| link.reported.as_ref()).filter(|_| !arguments.json) {
            terminal::write_reported(&mut anstream::stdout(), &file, reported)?;
        }
        Ok(match examine(&file, &arguments.case_options, &arguments.targets, pool, Depth::Verdict).await {
            Ok((plan, examination)) => Ok(Examined { file, plan, examination, pool }),
            Err(error) => Err(Malformed::of(&file, error)),
        })
    }
}

pub(super) struct Examined<'a> {
    pub file: CaseFile,
    pub plan: Plan,
    pub examination: Examination,
    pub pool: &'a Pool,
}

impl Examined<'_> {
    pub fn save(&self, arguments: &Arguments) -> Result<()> {
        let Some(folder) = &arguments.save else { return Ok(()) };
        let saved = save::save(folder, &self.file, &self.examination)
            .map_err(|error| anyhow!("cannot save into {}: {error}", folder.display()))?;
        anstream::eprintln!("saved in {}", saved.display());
        Ok(())
    }
}
