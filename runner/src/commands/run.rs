//! `kerf run`

use crate::case_file::{CaseFile, CaseOptions};
use crate::catalog::{Catalog, Unresolved};
use crate::output::{diagnostic, json, save, terminal};
use crate::pool::{Pool, Purpose};
use crate::worker::Launcher;
use crate::{EXIT_MALFORMED, EXIT_OWN_FAULT};
use anyhow::{Result, anyhow};
use kerf_case::Plan;
use kerf_model::{Diagnostic, TargetSpec, default_targets};
use kerf_verdict::{Examination, Selection};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    /// Case files, or - for standard input
    #[arg(required = true, value_name = "CASE")]
    cases: Vec<PathBuf>,
    /// Where to run, such as ref or vulkan:lavapipe [default: the case's targets, else ref and every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    #[command(flatten)]
    case_options: CaseOptions,
    /// Print one JSON object a line, one for each case
    #[arg(long)]
    json: bool,
    /// Write each case's result, and each target's buffers and log, into this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let pool = Pool::new(Arc::new(Catalog::load(Launcher::default())?));
    let mut codes = Vec::new();
    for path in &arguments.cases {
        codes.push(run_case(path, &arguments, &pool).await?);
    }
    let gravest_first = [EXIT_OWN_FAULT, EXIT_MALFORMED, 1, 3];
    Ok(gravest_first.into_iter().find(|code| codes.contains(code)).unwrap_or(0))
}

async fn run_case(path: &Path, arguments: &Arguments, pool: &Pool) -> Result<u8> {
    let mut stdout = anstream::stdout();
    let file = match CaseFile::open(path) {
        Ok(file) => file,
        Err(error) => {
            let message = format!("{error:#}");
            diagnostic::print_error(&message);
            return refuse(&path.display().to_string(), &message, None, arguments);
        }
    };
    let examination = match examine(&file, arguments, pool).await {
        Ok(examination) => examination,
        Err(error) => {
            diagnostic::print(&file, &error);
            return refuse(&file.name, &error.message, error.span.map(|span| span.line(&file.source)), arguments);
        }
    };
    if arguments.json {
        json::write_result(&mut stdout, &file, &examination)?;
    } else {
        terminal::write_report(&mut stdout, &file, &examination.report)?;
        if arguments.cases.len() > 1 {
            writeln!(stdout)?;
        }
    }
    if let Some(folder) = &arguments.save {
        let saved = save::save(folder, &file, &examination)
            .map_err(|error| anyhow!("cannot save into {}: {error}", folder.display()))?;
        anstream::eprintln!("saved in {}", saved.display());
    }
    Ok(examination.report.verdict.exit_code())
}

fn refuse(case: &str, message: &str, line: Option<usize>, arguments: &Arguments) -> Result<u8> {
    if arguments.json {
        json::write_error(&mut std::io::stdout(), case, message, line)?;
    }
    Ok(EXIT_MALFORMED)
}

async fn examine(file: &CaseFile, arguments: &Arguments, pool: &Pool) -> Result<Examination, Diagnostic> {
    match file.read(&arguments.case_options).and_then(|case| case.plan(file)) {
        Ok(plan) => {
            Ok(kerf_verdict::examine(&plan, &select(&arguments.targets, &plan, &pool.catalog).await?, pool).await)
        }
        Err(error) => {
            let Some(remainder) = &error.remainder else { return Err(error.diagnostic) };
            let selection = select(&arguments.targets, remainder, &pool.catalog).await?;
            kerf_verdict::examine_remainder(&error, &selection, pool).await.ok_or(error.diagnostic)
        }
    }
}

/// The command line's targets, else the case's, else all that are here.
pub async fn select(given: &[TargetSpec], plan: &Plan, catalog: &Catalog) -> Result<Selection, Diagnostic> {
    let named = if given.is_empty() { &plan.targets } else { given };
    if named.is_empty() {
        return Ok(Selection { targets: default_targets(&catalog.list().await, plan.job.language), named: false });
    }
    let (mut targets, mut devices) = (Vec::new(), Vec::new());
    for target in named {
        match catalog.resolve(target).await {
            Err(Unresolved::Ambiguous(message)) => return Err(Diagnostic::error(message)),
            // One device under two names would seem to confirm itself.
            Ok(found) if devices.contains(&Purpose::of(found, target)) => continue,
            Ok(found) => devices.push(Purpose::of(found, target)),
            Err(Unresolved::Unavailable(_)) => {}
        }
        targets.push(target.clone());
    }
    Ok(Selection { targets, named: true })
}
