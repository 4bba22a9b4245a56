//! `kerf emit`

use crate::backends::Driver;
use crate::case_file::CaseFile;
use crate::output::diagnostic;
use crate::worker::{Lost, Order, Work, Worker};
use crate::{EXIT_MALFORMED, EXIT_OWN_FAULT};
use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kerf_case::{CaseError, Fault};
use kerf_model::{Language, Route, Stage, TargetSpec};
use kerf_translate::{Emission, EmitError, Format, NAGA};
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

const TIMEOUT_SECONDS: f64 = 30.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, or - for standard input
    case: PathBuf,
    /// The language to print
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = formats())]
    to: Format,
    /// A target whose options apply, such as vulkan,unchecked
    #[arg(short, long)]
    target: Option<TargetSpec>,
    /// A directive that replaces the case's own, such as 'entry main'
    #[arg(long = "set", value_name = "DIRECTIVE")]
    sets: Vec<String>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    let named = |name: String| Format::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(Format::ALL.map(Format::name))
        .map(move |name| named(name).expect("it is a possible value"))
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let is_binary_to_terminal =
        arguments.to == Format::Spirv && arguments.output.is_none() && std::io::stdout().is_terminal();
    ensure!(!is_binary_to_terminal, "SPIR-V is binary: add `-o FILE`, or use `--to spvasm`");
    let file = CaseFile::open(&arguments.case)?;
    let case = file.read(&arguments.sets);
    let is_valid = case.is_ok();
    let (entry, constants) = match case
        .and_then(|case| if arguments.to.is_of_one_entry() { case.pipeline() } else { Ok(Default::default()) })
    {
        Ok(pipeline) => pipeline,
        // naga may know what kerf's reader does not, and these formats need nothing of that reader.
        Err(CaseError { fault: Fault::Unsupported, .. }) if !arguments.to.is_of_one_entry() => Default::default(),
        Err(error) => {
            diagnostic::print(&file, &error.diagnostic);
            return Ok(EXIT_MALFORMED);
        }
    };
    let options = arguments.target.map(|target| target.options).unwrap_or_default();
    let order = Order::Emit(Emission {
        source: file.source.clone(),
        format: arguments.to,
        entry,
        constants,
        bounds_checks: !options.unchecked,
        zero_workgroup_memory: !options.nozero,
    });
    match Worker::start(&Driver::default())?.ask(&order, Route::new(Language::Wgsl), TIMEOUT_SECONDS).await {
        Ok(Work::Emitted(bytes)) => {
            match arguments.output {
                Some(path) => crate::output::save::write_atomically(&path, &bytes)?,
                None => std::io::stdout().write_all(&bytes)?,
            }
            return Ok(0);
        }
        Ok(Work::NotEmitted(EmitError::Read(mut error))) => {
            error.message = format!("{NAGA} refuses the kernel: {}", error.message);
            diagnostic::print(&file, &error);
            if !is_valid {
                return Ok(EXIT_MALFORMED);
            }
        }
        Ok(Work::NotEmitted(EmitError::Write(cause))) => {
            diagnostic::print_error(&format!("{NAGA} cannot write {}: {cause}", arguments.to.name()))
        }
        Ok(Work::Outcome(outcome)) | Err(Lost(outcome)) => {
            let (is_nagas, message) = (outcome.stage == Some(Stage::Translate), outcome.message.unwrap_or_default());
            let culprit = if is_nagas { NAGA } else { "kerf" };
            diagnostic::print_error(
                format!("{}: {} in {culprit}: {message}\n{}", file.name, outcome.status.name(), outcome.log).trim_end(),
            );
            if !is_nagas {
                return Ok(EXIT_OWN_FAULT);
            }
        }
        Ok(Work::Devices(_)) => unreachable!("no devices were asked for"),
    }
    Ok(1)
}
