//! `kerf run`

use crate::EXIT_MALFORMED;
use crate::case_file::{CaseFile, CaseOptions};
use crate::output::{diagnostic, json, save, terminal};
use crate::pool::Pool;
use crate::selection::select;
use crate::suite::{folder, gravest};
use crate::trust::{NOT_EVEN_REF, ONLY_REF, Trust};
use anyhow::{Result, anyhow};
use kerf_case::Plan;
use kerf_model::{Diagnostic, TargetSpec};
use kerf_verdict::{Examination, Verdict};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Case files, links, - for standard input, or folders, which run as a suite
    #[arg(required = true, value_name = "CASE")]
    pub(super) cases: Vec<PathBuf>,
    /// Where to run, such as ref or vulkan:lavapipe [default: the case's targets, else ref and every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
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
            Err(refusal) => refusal.show(&arguments).map(|()| EXIT_MALFORMED)?,
        });
    }
    Ok(gravest(codes))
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

    pub async fn examine(&mut self, path: &Path, arguments: &Arguments) -> Result<Result<Examined<'_>, Refusal>> {
        let file = match CaseFile::open(path) {
            Ok(file) => file,
            Err(error) => {
                let (case, message) = (CaseFile::name_of(path), format!("{error:#}"));
                return Ok(Err(Refusal { case, rendered: diagnostic::render_error(&message), message, line: None }));
            }
        };
        let trust = file.trust(&arguments.case_options);
        if self.0.iter().all(|pool| pool.trust != trust) {
            self.0.push(Pool::trusting(trust).await?);
        }
        let pool = self.0.iter().find(|pool| pool.trust == trust).expect("it was just added");
        if let Some(reported) = file.link.as_ref().and_then(|link| link.reported.as_ref()).filter(|_| !arguments.json) {
            terminal::write_reported(&mut anstream::stdout(), &file, reported)?;
        }
        Ok(match plan_and_examine(&file, &arguments.case_options, &arguments.targets, pool).await {
            Ok((plan, examination)) => Ok(Examined { file, plan, examination, pool }),
            Err(error) => Err(Refusal {
                rendered: diagnostic::render(&file, &error),
                line: error.span.map(|span| span.line(&file.source)),
                message: error.message,
                case: file.name,
            }),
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

/// Why a case is malformed.
pub(super) struct Refusal {
    pub case: String,
    pub message: String,
    pub line: Option<usize>,
    /// For a terminal.
    pub rendered: String,
}

impl Refusal {
    pub fn show(&self, arguments: &Arguments) -> Result<()> {
        anstream::eprint!("{}", self.rendered);
        if arguments.json {
            json::write_error(&mut std::io::stdout(), &self.case, &self.message, self.line)?;
        }
        Ok(())
    }
}

/// `pool` must have the file's own trust.
pub async fn examine(
    file: &CaseFile,
    options: &CaseOptions,
    targets: &[TargetSpec],
    pool: &Pool,
) -> Result<Examination, Diagnostic> {
    plan_and_examine(file, options, targets, pool).await.map(|(_, examination)| examination)
}

async fn plan_and_examine(
    file: &CaseFile,
    options: &CaseOptions,
    targets: &[TargetSpec],
    pool: &Pool,
) -> Result<(Plan, Examination), Diagnostic> {
    let (plan, mut examination) = match file.read(options).and_then(|case| case.plan(file)) {
        Ok(plan) => {
            let mut examination = kerf_verdict::examine(&plan, &select(targets, &plan, pool).await?, pool).await;
            kerf_verdict::add_lineages(&plan, &mut examination, pool).await;
            (plan, examination)
        }
        Err(error) => {
            let Some(remainder) = &error.remainder else { return Err(error.diagnostic) };
            let selection = select(targets, remainder, pool).await?;
            let examination = kerf_verdict::examine_remainder(&error, &selection, pool).await;
            (Plan { repeat: 1, ..Plan::clone(remainder) }, examination.ok_or(error.diagnostic)?)
        }
    };
    let report = &mut examination.report;
    let turned_away =
        report.targets.iter().find(|target| matches!(target.message.as_deref(), Some(ONLY_REF | NOT_EVEN_REF)));
    match turned_away {
        Some(target) if report.verdict == Verdict::Inconclusive => {
            report.reason = format!("{} was not run, since the link is not trusted", target.id);
        }
        None if pool.trust == Trust::Withheld && targets.is_empty() => report.notes.push(ONLY_REF.into()),
        _ => {}
    }
    Ok((plan, examination))
}
