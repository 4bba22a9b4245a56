//! `kerf report`

mod rate;
mod repro;
mod system;

use super::run::select;
use crate::case_file::{CaseFile, CaseOptions};
use crate::catalog::Catalog;
use crate::output::diagnostic;
use crate::pool::Pool;
use crate::worker::Launcher;
use crate::{EXIT_MALFORMED, EXIT_OWN_FAULT};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kerf_case::Plan;
use kerf_model::{Diagnostic, TargetKind, TargetSpec};
use kerf_report::{Finding, Form};
use kerf_verdict::{Examination, Verdict};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

const EXIT_NOTHING_TO_SHOW: u8 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, or - for standard input
    case: PathBuf,
    /// Where to run, beside ref [default: the case's targets, else every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    #[command(flatten)]
    case_options: CaseOptions,
    /// Write a self-checking reproducer that needs no kerf into this folder; no file there is replaced
    #[arg(long, value_name = "DIR")]
    repro: Option<PathBuf>,
    /// The reproducer's form [default: the suspect's own]
    #[arg(long = "as", value_name = "FORM", requires = "repro", ignore_case = true, value_parser = forms())]
    form: Option<Form>,
}

fn forms() -> impl TypedValueParser<Value = Form> {
    PossibleValuesParser::new(Form::ALL.map(Form::name)).map(|typed| {
        Form::ALL.into_iter().find(|form| form.name().eq_ignore_ascii_case(&typed)).expect("it is a possible value")
    })
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let file = CaseFile::open(&arguments.case)?;
    let pool = Pool::new(Arc::new(Catalog::load(Launcher::default())?));
    let (plan, mut examination) = match examine(&file, &arguments, &pool).await {
        Ok(examined) => examined,
        Err(error) => {
            diagnostic::print(&file, &error);
            return Ok(EXIT_MALFORMED);
        }
    };
    system::hide_home(&mut examination);
    let system = system::describe(&examination, &pool.catalog).await;
    let extension = kerf_case::text_extension(plan.front.as_ref().map_or(plan.job.language, |front| front.language));
    let finding =
        Finding { case: &file.source, extension, plan: &plan, examination: &examination, link: None, system: &system };
    let made = match &arguments.repro {
        Some(folder) => Some((folder, repro::make(&finding, arguments.form, &pool).await)),
        None => None,
    };
    let saved = match &made {
        Some((folder, Ok(reproducer))) => Some(repro::save(folder, reproducer).map(|()| (folder, reproducer))),
        _ => None,
    };
    // The runs may have been long, so the issue is printed even if the reproducer is not written.
    let written = saved.as_ref().and_then(|saved| saved.as_ref().ok()).map(|(_, reproducer)| *reproducer);
    std::io::stdout().write_all(kerf_report::issue_with_reproducer(&finding, written).markdown.as_bytes())?;
    if let Some((folder, reproducer)) = saved.transpose()? {
        repro::announce(folder, reproducer, &finding, &pool.catalog).await;
        return Ok(0);
    }
    if let Some((_, Err(why))) = &made {
        diagnostic::print_error(why);
    }
    Ok(match examination.report.verdict {
        Verdict::KerfFault => EXIT_OWN_FAULT,
        _ if made.is_some() || finding.culprits().is_empty() => EXIT_NOTHING_TO_SHOW,
        _ => 0,
    })
}

async fn examine(file: &CaseFile, arguments: &Arguments, pool: &Pool) -> Result<(Plan, Examination), Diagnostic> {
    match file.read(&arguments.case_options).and_then(|case| case.plan(file)) {
        Ok(plan) => {
            let mut selection = select(&arguments.targets, &plan, &pool.catalog).await?;
            // A maintainer's first question is whether the kernel is at fault.
            if plan.job.language.has_reference() && selection.targets.iter().all(|it| it.kind != TargetKind::Ref) {
                selection.targets.insert(0, TargetSpec::new(TargetKind::Ref, None));
            }
            let first = kerf_verdict::examine(&plan, &selection, pool).await;
            let examination = rate::measure(&plan, &selection, first, pool).await;
            Ok((plan, examination))
        }
        Err(error) => {
            let Some(remainder) = error.remainder.as_deref() else { return Err(error.diagnostic) };
            let mut selection = select(&arguments.targets, remainder, &pool.catalog).await?;
            let first = kerf_verdict::examine_remainder(&error, &selection, pool).await;
            let (first, plan) = (first.ok_or(error.diagnostic.clone())?, Plan { repeat: 1, ..remainder.clone() });
            selection.targets.retain(|target| target.kind != TargetKind::Ref);
            let examination = rate::measure(&plan, &selection, first, pool).await;
            Ok((plan, examination))
        }
    }
}
