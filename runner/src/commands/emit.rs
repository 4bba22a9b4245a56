//! `kerf emit`

use super::choice::one_of;
use crate::backends::{Level, View};
use crate::case_file::{CaseFile, CaseOptions};
use crate::exit;
use crate::output::diagnostic;
use crate::pool::Pool;
use crate::trust::Trust;
use crate::worker::{Order, Work, ask_naga};
use anyhow::{Context, Result, anyhow, ensure};
use kerf_case::{Case, CaseError};
use kerf_model::{Job, Language, Outcome, Stage, Status, TargetKind, TargetSpec};
use kerf_translate::{Emission, EmitError, Format, NAGA};
use std::borrow::Cow;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, a link, or - for standard input
    case: PathBuf,
    /// The language to print; isa is SASS, AMDGPU or Intel assembly, by the target
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = one_of(outputs()))]
    to: Output,
    /// The compiler for ptx and isa, such as hip:gfx942,O2; else a target whose options apply
    #[arg(short, long)]
    target: Option<TargetSpec>,
    #[command(flatten)]
    case_options: CaseOptions,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Translation(Format),
    Assembly(Level),
}

fn outputs() -> impl Iterator<Item = (&'static str, Output)> {
    let translations = Format::ALL.map(|format| (format.name(), Output::Translation(format)));
    translations.into_iter().chain([("ptx", Output::Assembly(Level::Ptx)), ("isa", Output::Assembly(Level::Isa))])
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let is_binary = arguments.to == Output::Translation(Format::Spirv);
    ensure!(
        !is_binary || arguments.output.is_some() || !std::io::stdout().is_terminal(),
        "SPIR-V is binary: add `-o FILE`, or use `--to spvasm`"
    );
    let file = CaseFile::open(&arguments.case)?;
    file.guard_against(arguments.output.as_deref())?;
    let work = match (file.read(&arguments.case_options), arguments.to) {
        (Ok(case), Output::Translation(format)) => translate(&case, &file, format, arguments.target).await?,
        (Ok(case), Output::Assembly(level)) => {
            assemble(&case, &file, level, arguments.target, file.trust(&arguments.case_options)).await?
        }
        (Err(error), _) => Err(error),
    };
    match work {
        Ok(Work::Emitted(bytes)) => {
            match arguments.output {
                Some(path) => crate::output::save::write_atomically(&path, &bytes)?,
                None => std::io::stdout().write_all(&bytes)?,
            }
            Ok(0)
        }
        Ok(Work::NotEmitted(EmitError::Read(mut error))) => {
            error.message = format!("{NAGA} refuses the kernel: {}", error.message);
            diagnostic::print(&file, &error);
            Ok(exit::FINDING)
        }
        Ok(Work::NotEmitted(EmitError::Write(cause))) => {
            diagnostic::print_error(&format!("{NAGA} cannot write it: {cause}"));
            Ok(exit::FINDING)
        }
        Ok(Work::NotEmitted(EmitError::Unsupported(error))) => {
            diagnostic::print(&file, &error);
            Ok(exit::INCONCLUSIVE)
        }
        Ok(Work::Outcome(outcome)) => Ok(report_failure(&file, *outcome)),
        Ok(
            Work::Devices(_) | Work::Architecture(_) | Work::Imported { .. } | Work::Listed(_) | Work::Translated(_),
        ) => {
            unreachable!("that answers another order")
        }
        Err(error) => {
            diagnostic::print(&file, &error.diagnostic);
            Ok(exit::MALFORMED)
        }
    }
}

async fn translate(
    case: &Case,
    file: &CaseFile,
    format: Format,
    target: Option<TargetSpec>,
) -> Result<Result<Work, CaseError>> {
    if case.language().is_native() {
        // In its own language, a native kernel is shown as the compiler gets it.
        let is_own = |name| name == case.language().name();
        ensure!(
            is_own(format.name()) || is_own(&format.name().replace("spvasm", "spirv")),
            "kerf translates only WGSL and SPIR-V for Vulkan; {} goes to its compiler as it is",
            case.language().name()
        );
        return Ok(case.plan(file).map(|plan| {
            Work::Emitted(if format == Format::Spirv { plan.job.binary().to_vec() } else { plan.job.source.into() })
        }));
    }
    let options = target.map(|target| target.options).unwrap_or_default();
    let emission = |source, entry, constants| {
        let (bounds_checks, zero_workgroup_memory) = (!options.unchecked, !options.nozero);
        Order::Emit(Emission {
            source,
            format,
            entry,
            constants,
            bounds_checks,
            zero_workgroup_memory,
            capabilities: None,
        })
    };
    if case.language() != Language::Wgsl {
        return match case.plan(file) {
            Ok(plan) => {
                from_spirv(&plan.job, format, |source, entry| emission(source, entry, Vec::new())).await.map(Ok)
            }
            Err(error) => Ok(Err(error)),
        };
    }
    match if format.is_of_one_entry() { case.pipeline() } else { Ok(Default::default()) } {
        Ok((entry, constants)) => ask_naga(&emission(file.source.clone(), entry, constants)).await.map(Ok),
        Err(error) => Ok(Err(error)),
    }
}

/// The case's own module, or what naga makes of it. A script's pipelines come one after another.
async fn from_spirv(job: &Job, format: Format, emission: impl Fn(String, String) -> Order<'static>) -> Result<Work> {
    let mut parts: Vec<Vec<u8>> = Vec::new();
    match format {
        Format::Spirv => {
            let count = job.modules.len();
            ensure!(count == 1, "the script has {count} shaders, and a binary holds one; use `--to spvasm`");
            parts.push(job.binary().into());
        }
        Format::Spvasm => {
            for module in &job.modules {
                parts.push(kerf_spirv::disassemble(&module.bytes)?.into());
            }
        }
        _ => {
            for pass in kerf_translate::spirv::distinct_passes(job) {
                let work = match ask_naga(&Order::Import { job: Cow::Borrowed(job), pass }).await? {
                    Work::Imported { source, .. } if format == Format::Wgsl => Work::Emitted(source.into()),
                    Work::Imported { source, entry } => ask_naga(&emission(source, entry)).await?,
                    failure => failure,
                };
                match work {
                    Work::Emitted(text) => parts.push(text),
                    Work::NotEmitted(error) => return Ok(Work::NotEmitted(error.behind_import())),
                    failure => return Ok(failure),
                }
            }
        }
    }
    Ok(Work::Emitted(parts.join(&b'\n')))
}

async fn assemble(
    case: &Case,
    file: &CaseFile,
    level: Level,
    target: Option<TargetSpec>,
    trust: Trust,
) -> Result<Result<Work, CaseError>> {
    let has_level =
        |kind| kind == TargetKind::Cuda || level == Level::Isa && matches!(kind, TargetKind::Hip | TargetKind::Ocloc);
    let usual = [(TargetKind::Cuda, "sm_80"), (TargetKind::Hip, "gfx942"), (TargetKind::Ocloc, "dg2")];
    let usual: Vec<_> = usual.into_iter().filter(|(kind, _)| has_level(*kind) && kind.reads(case.language())).collect();
    let own = case.targets().iter().find(|own| target.is_none() && has_level(own.kind));
    own.map_or(Ok(()), |own| trust.check_flags(own)).map_err(|message| anyhow!(message))?;
    let pool = Pool::trusting(trust).await?;
    pool.remotes.admit(target.as_slice()).map_err(|message| anyhow!(message))?;
    let target = target
        .or(own.cloned())
        .or_else(|| {
            if let [(kind, architecture)] = usual[..] { Some(TargetSpec::new(kind, Some(architecture))) } else { None }
        })
        .context("name the compiler with `--target`, such as cuda:sm_80, hip:gfx942 or ocloc:dg2")?;
    let plan = match case.plan(file) {
        Ok(plan) => plan,
        Err(error) => return Ok(Err(error)),
    };
    let target = first_meant(target, has_level, plan.job.language, &pool).await.map_err(|message| anyhow!(message))?;
    let view = View { level, is_listing: false };
    Ok(Ok(match pool.assembly(&target, &plan.job, view).await.map_err(|message| anyhow!(message))? {
        Ok(listing) => Work::Emitted(listing.text.into()),
        Err(outcome) => Work::Outcome(outcome),
    }))
}

/// Of a pattern, the first target that has such an assembly.
async fn first_meant(
    target: TargetSpec,
    has_level: impl Fn(TargetKind) -> bool,
    language: Language,
    pool: &Pool,
) -> Result<TargetSpec, String> {
    if !target.is_pattern() || pool.trust == Trust::Withheld {
        return Ok(target);
    }
    let find = async |target: &TargetSpec| {
        let mut rows = pool.find(target).await?;
        rows.retain(|row| row.id.is_pattern() || has_level(row.id.kind));
        Ok(rows)
    };
    Ok(kerf_client::expand(&[target], language, find).await?.targets.remove(0))
}

fn report_failure(file: &CaseFile, Outcome { status, route, stage, message, log, .. }: Outcome) -> u8 {
    let culprit = route.steps.iter().find(|step| stage.is_some_and(|stage| step.stages.contains(&stage)));
    let place = if stage == Some(Stage::Kerf) {
        " in kerf".into()
    } else {
        culprit.map(|step| format!(" in {}", step.tool)).unwrap_or_default()
    };
    diagnostic::print_error(
        format!("{}: {}{place}: {}\n{log}", file.name, status.name(), message.unwrap_or_default()).trim_end(),
    );
    match status {
        _ if stage == Some(Stage::Kerf) => exit::OWN_FAULT,
        Status::Unavailable | Status::Unsupported => exit::INCONCLUSIVE,
        _ => exit::FINDING,
    }
}
