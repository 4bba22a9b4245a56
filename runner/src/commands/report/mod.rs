//! `kerf report`

mod dossier;
mod repro;
mod system;

pub use dossier::Bisect;

use super::choice::one_of;
use crate::case_file::{CaseFile, CaseOptions};
use crate::exit;
use crate::output::diagnostic;
use crate::pool::Pool;
use crate::sharing::BaseOption;
use anyhow::{Result, anyhow};
use dossier::Dossier;
use kerf_model::TargetSpec;
use kerf_report::{Form, Reproducer};
use kerf_verdict::Verdict;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, a link, or - for standard input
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
    #[arg(long = "as", value_name = "FORM", requires = "repro", ignore_case = true)]
    #[arg(value_parser = one_of(Form::ALL.map(|it| (it.name(), it))))]
    form: Option<Form>,
    /// Bisect toolchains and passes however long it takes, a hang too [default: for up to a minute]
    #[arg(long, conflicts_with = "no_bisect")]
    bisect: bool,
    /// Leave the bisection out
    #[arg(long)]
    no_bisect: bool,
    #[command(flatten)]
    base: BaseOption,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let (base, file) = (arguments.base.resolve()?, CaseFile::open(&arguments.case)?);
    let pool = Pool::trusting(file.trust(&arguments.case_options)).await?;
    let bisect = match (arguments.bisect, arguments.no_bisect) {
        (true, _) => Bisect::Always,
        (_, true) => Bisect::Never,
        _ => Bisect::IfQuick,
    };
    match Dossier::gather(&file, &arguments.case_options, &arguments.targets, &base, bisect, &pool).await {
        Ok(dossier) => {
            dossier.notes.iter().for_each(|note| diagnostic::print_note(note));
            write(&dossier, &arguments, &pool).await
        }
        Err(malformed) => malformed.show(false),
    }
}

/// Runs the case, and gives its issue as `kerf report` prints it. `pool` must have the file's own trust.
pub async fn issue_markdown(file: &CaseFile, targets: &[TargetSpec], pool: &Pool, bisect: Bisect) -> Result<String> {
    let (base, options) = (BaseOption::default().resolve()?, CaseOptions::default());
    match Dossier::gather(file, &options, targets, &base, bisect, pool).await {
        Ok(dossier) => Ok(dossier.markdown(None)),
        Err(malformed) => Err(anyhow!("{}: {}", file.name, malformed.message)),
    }
}

async fn write(dossier: &Dossier, arguments: &Arguments, pool: &Pool) -> Result<u8> {
    let finding = &dossier.finding();
    let print = |reproducer: Option<&Reproducer>| std::io::stdout().write_all(dossier.markdown(reproducer).as_bytes());
    let unless_own_fault =
        |code| if finding.examination.report.verdict == Verdict::KerfFault { exit::OWN_FAULT } else { code };
    let Some(folder) = &arguments.repro else {
        print(None)?;
        return Ok(unless_own_fault(if finding.culprits().is_empty() { exit::INCONCLUSIVE } else { 0 }));
    };
    // The runs may have been long, so the issue is printed even if the reproducer is not written.
    match repro::make(finding, arguments.form, pool).await {
        Ok(reproducer) => {
            let saved = repro::save(folder, &reproducer);
            print(saved.is_ok().then_some(&reproducer))?;
            saved?;
            repro::announce(folder, &reproducer, finding, &pool.catalog).await;
            Ok(0)
        }
        Err(why) => {
            print(None)?;
            diagnostic::print_error(&why);
            Ok(unless_own_fault(exit::INCONCLUSIVE))
        }
    }
}
