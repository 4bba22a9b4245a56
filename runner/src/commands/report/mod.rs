//! `kerf report`

mod repro;
mod system;

use super::run::select;
use crate::case_file::{CaseFile, CaseOptions};
use crate::output::diagnostic;
use crate::pool::Pool;
use crate::sharing::{self, BaseOption};
use crate::trust::{NOT_EVEN_REF, ONLY_REF, Trust};
use crate::{EXIT_MALFORMED, EXIT_OWN_FAULT};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kerf_case::Plan;
use kerf_model::{Diagnostic, Language, TargetKind, TargetSpec};
use kerf_report::{Finding, Form, Reproducer, measure_rate};
use kerf_verdict::{Examination, Verdict};
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

const EXIT_NOTHING_TO_SHOW: u8 = 3;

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
    #[arg(long = "as", value_name = "FORM", requires = "repro", ignore_case = true, value_parser = forms())]
    form: Option<Form>,
    #[command(flatten)]
    base: BaseOption,
}

fn forms() -> impl TypedValueParser<Value = Form> {
    PossibleValuesParser::new(Form::ALL.map(Form::name)).map(|typed| {
        Form::ALL.into_iter().find(|form| form.name().eq_ignore_ascii_case(&typed)).expect("it is a possible value")
    })
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let (base, given) = (arguments.base.resolve()?, CaseFile::open(&arguments.case)?);
    // What runs is the very text that the issue shows. A case that cannot be made one is reported without a link.
    let frozen = given.freeze(&arguments.case_options, &arguments.targets);
    let (file, options) = frozen.as_ref().map_or((&given, &arguments.case_options), |(file, options)| (file, options));
    let pool = Pool::trusting(file.trust(options)).await?;
    let (plan, mut examination) = match examine(file, options, &arguments.targets, &pool).await {
        Ok(examined) => examined,
        Err(error) => {
            diagnostic::print(file, &error);
            return Ok(EXIT_MALFORMED);
        }
    };
    system::hide_home(&mut examination);
    let link = frozen.as_ref().map(|(file, _)| sharing::link(&base, file, Some(&examination.report)));
    let mut notes = match &link {
        Ok(link) => kerf_link::cautions(link),
        Err(error) => vec![format!("The issue lacks a link, and the case's files and options: {}.", error.diagnostic)],
    };
    let withheld = if plan.job.language == Language::Llvm { NOT_EVEN_REF } else { ONLY_REF };
    notes.extend((pool.trust == Trust::Withheld).then(|| withheld.into()));
    notes.iter().for_each(|note| diagnostic::print_note(note));
    let finding = Finding {
        case: &file.source,
        extension: file.extension.as_deref().unwrap_or_default(),
        plan: &plan,
        examination: &examination,
        link: link.as_deref().ok(),
        system: &system::describe(&examination, &pool.catalog).await,
    };
    write(&finding, &arguments, &pool).await
}

async fn write(finding: &Finding<'_>, arguments: &Arguments, pool: &Pool) -> Result<u8> {
    let print = |reproducer: Option<&Reproducer>| {
        std::io::stdout().write_all(kerf_report::issue_with_reproducer(finding, reproducer).markdown.as_bytes())
    };
    let unless_own_fault =
        |code| if finding.examination.report.verdict == Verdict::KerfFault { EXIT_OWN_FAULT } else { code };
    let Some(folder) = &arguments.repro else {
        print(None)?;
        return Ok(unless_own_fault(if finding.culprits().is_empty() { EXIT_NOTHING_TO_SHOW } else { 0 }));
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
            Ok(unless_own_fault(EXIT_NOTHING_TO_SHOW))
        }
    }
}

async fn examine(
    file: &CaseFile,
    options: &CaseOptions,
    targets: &[TargetSpec],
    pool: &Pool,
) -> Result<(Plan, Examination), Diagnostic> {
    let start = Instant::now();
    let seconds = || start.elapsed().as_secs_f64();
    match file.read(options).and_then(|case| case.plan(file)) {
        Ok(plan) => {
            let mut selection = select(targets, &plan, pool).await?;
            // A maintainer's first question is whether the kernel is at fault.
            if plan.job.language.has_reference() && selection.targets.iter().all(|it| it.kind != TargetKind::Ref) {
                selection.targets.insert(0, TargetSpec::new(TargetKind::Ref, None));
            }
            let first = kerf_verdict::examine(&plan, &selection, pool).await;
            let mut examination = measure_rate(&plan, &selection, first, pool, seconds).await;
            kerf_verdict::add_lineages(&plan, &mut examination, pool).await;
            Ok((plan, examination))
        }
        Err(error) => {
            let Some(remainder) = error.remainder.as_deref() else { return Err(error.diagnostic) };
            let mut selection = select(targets, remainder, pool).await?;
            let first = kerf_verdict::examine_remainder(&error, &selection, pool).await;
            let (first, plan) = (first.ok_or(error.diagnostic.clone())?, Plan { repeat: 1, ..remainder.clone() });
            selection.targets.retain(|target| target.kind != TargetKind::Ref);
            let examination = measure_rate(&plan, &selection, first, pool, seconds).await;
            Ok((plan, examination))
        }
    }
}
