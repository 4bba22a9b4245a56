//! glslang, which makes SPIR-V of a GLSL case. No other compiler stands in for it.

use crate::backends::search;
use crate::worker::describe_exit;
use kerf_case::{CompiledGlsl, GlslCompiler, GlslError, GlslRequest};
use kerf_model::{Diagnostic, Span};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

const MISSING: &str = "GLSL needs glslang, which is not on the PATH (Debian: glslang-tools; conda-forge: glslang)";
const SOURCE: &str = "kernel.comp";
const OUTPUT: &str = "kernel.spv";
const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Glslang;

impl GlslCompiler for Glslang {
    fn compile(&self, request: &GlslRequest) -> Result<CompiledGlsl, GlslError> {
        // It had the second name alone until version 12.3.
        let program = ["glslang", "glslangValidator"].into_iter().find_map(|name| which::which(name).ok());
        let program = program.ok_or_else(|| GlslError::Unavailable(MISSING.into()))?;
        let unavailable = |error: io::Error| GlslError::Unavailable(format!("{}: {error}", program.display()));
        let folder = tempfile::tempdir().map_err(unavailable)?;
        let folder = folder.path();
        fs::write(folder.join(SOURCE), request.source).map_err(unavailable)?;

        let version = format!("spirv1.{}", request.spirv_minor_version);
        let arguments = ["-V", "--target-env", &version, "-g", SOURCE, "-o", OUTPUT];
        let limit = Duration::from_secs_f64(request.timeout_seconds);
        let (status, log) = run(&program, &arguments, folder, limit).map_err(unavailable)?;
        match first_error(&log, request.source) {
            _ if status.success() => {
                let spirv = fs::read(folder.join(OUTPUT)).map_err(unavailable)?;
                Ok(CompiledGlsl { spirv, compiler: name(&program, folder).into() })
            }
            Some(error) if status.code().is_some() => Err(GlslError::Rejected(error)),
            _ => {
                let (name, how) = (name(&program, folder), describe_exit(status));
                Err(GlslError::Unavailable(format!("{name} ended with {how}\n{log}").trim_end().into()))
            }
        }
    }
}

fn name(program: &Path, folder: &Path) -> &'static str {
    static NAME: OnceLock<String> = OnceLock::new();
    NAME.get_or_init(|| {
        // Such as `Glslang Version: 11:12.0.0`, where 11 is the number of its SPIR-V generator.
        let (_, text) = run(program, &["--version"], folder, VERSION_TIMEOUT).unwrap_or_default();
        let version = text.lines().next().and_then(|line| search::version_in(line.rsplit(':').next()?));
        format!("glslang {}", version.unwrap_or_default()).trim_end().into()
    })
}

/// How it ended, and what it printed. That goes to a file, which cannot fill up and stall it as a pipe can.
fn run(program: &Path, arguments: &[&str], folder: &Path, limit: Duration) -> io::Result<(ExitStatus, String)> {
    let path = folder.join("log");
    let log = File::create(&path)?;
    let mut command = Command::new(program);
    let mut child = command
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok((status, String::from_utf8_lossy(&fs::read(path)?).into()));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait())?;
    Err(io::Error::other(format!("it did not finish within {} s; `timeout` gives it more", limit.as_secs_f64())))
}

/// From a line such as `ERROR: kernel.comp:4: 'x' : undeclared identifier`.
fn first_error(log: &str, source: &str) -> Option<Diagnostic> {
    let error = log.lines().find_map(|line| line.strip_prefix("ERROR: "))?.trim();
    let located = error.strip_prefix(SOURCE).and_then(|rest| rest.strip_prefix(':')?.split_once(": "));
    Some(match located.and_then(|(line, cause)| Some((span_of_line(source, line.parse().ok()?)?, cause))) {
        Some((span, cause)) => Diagnostic::error(cause.trim_start_matches("'' :").trim()).at(span),
        None => Diagnostic::error(error),
    })
}

/// The end of the text is told as the line after the last.
fn span_of_line(source: &str, number: usize) -> Option<Span> {
    let lines = source.split_inclusive('\n').take(number).scan(0, |start, line| {
        let (indent, from) = (line.len() - line.trim_start().len(), std::mem::replace(start, *start + line.len()));
        Some(from + indent.min(line.trim_end().len())..from + line.trim_end().len())
    });
    lines.last().map(Span::from)
}
