//! Programs that show a finding without kerf.
//!
//! Each exits with 0 on a correct target, 1 or a signal on the bug, and 2 where it cannot tell. One that would not
//! fail on the result that kerf saw is never written.

mod amber;
mod command;
mod expected;
mod form;
mod host;
mod html;
mod opencl;
mod range;
mod rtc;
mod spell;
mod subject;
mod template;
mod wgpu;

pub use form::Form;

use crate::Finding;
use kerf_model::Job;
use serde::{Deserialize, Serialize};
use subject::Subject;

#[derive(Clone, Debug)]
pub struct Reproducer {
    pub form: Form,
    /// The first is the one to read.
    pub files: Vec<File>,
    /// For a shell in the folder of the files.
    pub command: String,
}

#[derive(Clone, Debug)]
pub struct File {
    /// Relative, and never from the case.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// A case's job in the language that [`Form::translation`] names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Translation {
    pub job: Job,
    /// For each of its buffers, an index into those of the case's job.
    pub origins: Vec<usize>,
    /// For C, the translation units that take the place of the job's source, and each pass's index among them.
    pub units: Vec<String>,
    pub unit_of_pass: Vec<usize>,
}

impl File {
    fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into() }
    }
}

/// The error says why the finding cannot have that form.
pub fn reproducer(finding: &Finding, form: Form, translation: Option<&Translation>) -> Result<Reproducer, String> {
    let write = match form {
        Form::Html => html::write,
        Form::Wgpu => wgpu::write,
        Form::Amber => amber::write,
        Form::Cuda | Form::Hip => rtc::write,
        Form::Opencl => opencl::write,
        Form::Command => command::write,
    };
    let command = match form {
        Form::Html => "chromium repro.html    # or any browser with WebGPU",
        Form::Wgpu => "cargo run",
        _ => "sh run.sh",
    };
    let files = Subject::new(finding, form, translation).and_then(|subject| write(&subject));
    let files = files.map_err(|why| format!("no {} can be written: {why}", form.description()))?;
    Ok(Reproducer { form, files, command: command.into() })
}

/// One file, for a case in WGSL.
pub fn html_reproducer(finding: &Finding) -> Result<String, String> {
    reproducer(finding, Form::Html, None).map(|page| String::from_utf8_lossy(&page.files[0].bytes).into_owned())
}
