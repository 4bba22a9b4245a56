//! `kerf init`

use crate::case_file::{CaseFile, CaseOptions, PreprocessorOptions};
use crate::exit;
use crate::output::{diagnostic, save};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel, a link, or - for standard input
    case: PathBuf,
    /// Write the case to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Put the directives into the kernel's own file
    #[arg(short, long, conflicts_with = "output")]
    write: bool,
    #[command(flatten)]
    preprocessor: PreprocessorOptions,
    /// Let glslang compile a link's GLSL
    #[arg(long)]
    trust: bool,
}

pub fn execute(arguments: Arguments) -> Result<u8> {
    let file = CaseFile::open(&arguments.case)?;
    let options = CaseOptions { sets: Vec::new(), preprocessor: arguments.preprocessor, trust: arguments.trust };
    let text = match file.read(&options).and_then(|case| case.with_directives(&file)) {
        Ok(text) => text,
        Err(error) => {
            diagnostic::print(&file, &error.diagnostic);
            return Ok(exit::MALFORMED);
        }
    };
    let destination = if arguments.write {
        ensure!(file.link.is_none(), "`--write` needs a kernel's own file, not a link; use `-o FILE`");
        Some(file.path.context("`--write` needs a file, not standard input")?)
    } else {
        arguments.output
    };
    match destination {
        Some(path) => {
            let is_binary = kerf_spirv::is_binary(&file.bytes);
            ensure!(!(is_binary && arguments.write), "{} is binary; use `-o FILE.spvasm` to get it as text", file.name);
            // Bytes that could not be decoded would not be written back.
            ensure!(
                is_binary || str::from_utf8(&file.bytes).is_ok(),
                "{} is not UTF-8; save it as UTF-8 first",
                file.name
            );
            save::write_atomically(&path, text.as_bytes())?;
        }
        None => std::io::stdout().write_all(text.as_bytes())?,
    }
    Ok(0)
}
