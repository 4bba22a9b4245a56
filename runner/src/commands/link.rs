//! `kerf link`

use crate::case_file::{CaseFile, CaseOptions};
use crate::examining::{Depth, Malformed, examine};
use crate::flags;
use crate::output::{diagnostic, save, terminal};
use crate::pool::Pool;
use crate::sharing::{self, BaseOption};
use anyhow::Result;
use kerf_model::TargetSpec;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, a link, or - for standard input
    case: PathBuf,
    /// Where to run; they become the case's targets [default: the case's targets, else ref and every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    #[command(flatten)]
    case_options: CaseOptions,
    #[command(flatten)]
    base: BaseOption,
    /// Carry the case alone, without running it
    #[arg(long)]
    no_run: bool,
    /// Write the link to this file, which every command opens, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let (base, file) = (arguments.base.resolve()?, CaseFile::open(&arguments.case)?);
    file.guard_against(arguments.output.as_deref())?;
    let (frozen, options) = match file.freeze(&arguments.case_options, &arguments.targets) {
        Ok(frozen) => frozen,
        Err(error) => return Malformed::of(&file, error.diagnostic).show(false),
    };
    let mut report = None;
    if !arguments.no_run {
        let pool = Pool::trusting(frozen.trust(&options)).await?;
        match examine(&frozen, &options, &arguments.targets, &pool, Depth::Verdict).await {
            Ok((_, examination)) => {
                terminal::write_verdict(&mut anstream::stderr(), &file.name, report.insert(examination.report))?
            }
            Err(error) => return Malformed::of(&frozen, error).show(false),
        }
    }
    let link = sharing::link(&base, &frozen, report.as_ref());
    let mut cautions = kerf_link::cautions(&link);
    let targets = report.iter().flat_map(|report| &report.targets).map(|target| &target.id).chain(&arguments.targets);
    let unlisted = targets.flat_map(|target| &target.options.flags).find(|flag| flags::check(flag).is_err());
    cautions.extend(
        unlisted.map(|flag| format!("A link cannot ask for `{flag}`, so its reader must give that `--target`.")),
    );
    match &arguments.output {
        Some(path) => save::write_atomically(path, format!("{link}\n").as_bytes())?,
        None => {
            writeln!(std::io::stdout(), "{link}")?;
            cautions.extend(kerf_link::needs_file(&link).then(|| "`-o FILE` writes it to a file.".into()));
        }
    }
    cautions.iter().for_each(|caution| diagnostic::print_note(caution));
    Ok(0)
}
