//! `kerf run`

use crate::case_file::{CaseFile, CaseOptions};
use crate::catalog::Unresolved;
use crate::output::{diagnostic, json, save, terminal};
use crate::pool::{Pool, Purpose};
use crate::trust::{NOT_EVEN_REF, ONLY_REF, Trust};
use crate::{EXIT_MALFORMED, EXIT_OWN_FAULT};
use anyhow::{Result, anyhow};
use kerf_case::Plan;
use kerf_model::{Diagnostic, TargetKind, TargetSpec, default_targets};
use kerf_verdict::{Examination, Selection, Verdict};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Case files, links, or - for standard input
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
    let mut pools = vec![Pool::trusting(Trust::Own).await?];
    let mut codes = Vec::new();
    for path in &arguments.cases {
        codes.push(run_case(path, &arguments, &mut pools).await?);
    }
    let gravest_first = [EXIT_OWN_FAULT, EXIT_MALFORMED, 1, 3];
    Ok(gravest_first.into_iter().find(|code| codes.contains(code)).unwrap_or(0))
}

/// `pools` has one for each kind of trust so far.
async fn run_case(path: &Path, arguments: &Arguments, pools: &mut Vec<Pool>) -> Result<u8> {
    let mut stdout = anstream::stdout();
    let file = match CaseFile::open(path) {
        Ok(file) => file,
        Err(error) => {
            let message = format!("{error:#}");
            diagnostic::print_error(&message);
            return refuse(&CaseFile::name_of(path), &message, None, arguments);
        }
    };
    let trust = file.trust(&arguments.case_options);
    if pools.iter().all(|pool| pool.trust != trust) {
        pools.push(Pool::trusting(trust).await?);
    }
    let pool = pools.iter().find(|pool| pool.trust == trust).expect("it was just added");
    if let Some(reported) = file.link.as_ref().and_then(|link| link.reported.as_ref()).filter(|_| !arguments.json) {
        terminal::write_reported(&mut stdout, &file, reported)?;
    }
    let examination = match examine(&file, &arguments.case_options, &arguments.targets, pool).await {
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

/// `pool` must have the file's own trust.
pub async fn examine(
    file: &CaseFile,
    options: &CaseOptions,
    targets: &[TargetSpec],
    pool: &Pool,
) -> Result<Examination, Diagnostic> {
    let mut examination = match file.read(options).and_then(|case| case.plan(file)) {
        Ok(plan) => {
            let mut examination = kerf_verdict::examine(&plan, &select(targets, &plan, pool).await?, pool).await;
            kerf_verdict::add_lineages(&plan, &mut examination, pool).await;
            examination
        }
        Err(error) => {
            let Some(remainder) = &error.remainder else { return Err(error.diagnostic) };
            let selection = select(targets, remainder, pool).await?;
            kerf_verdict::examine_remainder(&error, &selection, pool).await.ok_or(error.diagnostic)?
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
    Ok(examination)
}

/// The command line's targets, else the case's, else all that are here.
pub async fn select(given: &[TargetSpec], plan: &Plan, pool: &Pool) -> Result<Selection, Diagnostic> {
    let (named, catalog) = (if given.is_empty() { &plan.targets } else { given }, &pool.catalog);
    if pool.trust == Trust::Withheld {
        // The pool turns the others away, so that the result shows what was not compared.
        let has_reference = named.iter().any(|target| target.kind == TargetKind::Ref && target.runner.is_none());
        let is_added = named.is_empty() || !has_reference && plan.job.language.has_reference();
        let reference = is_added.then(|| TargetSpec::new(TargetKind::Ref, None));
        return Ok(Selection { targets: reference.into_iter().chain(named.iter().cloned()).collect(), named: true });
    }
    if named.is_empty() {
        return Ok(Selection { targets: default_targets(&catalog.list().await, plan.job.language), named: false });
    }
    if given.is_empty() {
        named.iter().try_for_each(|target| pool.trust.check_flags(target)).map_err(Diagnostic::error)?;
    }
    pool.remotes.admit(given).map_err(Diagnostic::error)?;
    let expanded = kerf_client::expand(named, plan.job.language, async |target| pool.find(target).await).await;
    let Selection { targets: expanded, named } = expanded.map_err(Diagnostic::error)?;
    let (mut targets, mut devices) = (Vec::new(), Vec::new());
    for target in &expanded {
        match catalog.resolve(target).await {
            Err(Unresolved::Ambiguous(message)) => return Err(Diagnostic::error(message)),
            // One device under two names would seem to confirm itself.
            Ok(found) if devices.contains(&Purpose::of(found, target)) => continue,
            Ok(found) => devices.push(Purpose::of(found, target)),
            Err(Unresolved::Unavailable(_)) => {}
        }
        targets.push(target.clone());
    }
    Ok(Selection { targets, named })
}
