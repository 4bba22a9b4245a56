//! A case on this machine's disk, or on standard input.

use crate::glslang::Glslang;
use anyhow::{Context, Result, bail};
use kerf_case::{Case, CaseError, Files, Options};
use kerf_model::limits::SOURCE_BYTES;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// What the command line adds to a case.
#[derive(clap::Args, Default)]
pub struct CaseOptions {
    /// A directive that replaces the case's own, such as 'dispatch 4'
    #[arg(long = "set", value_name = "DIRECTIVE")]
    pub sets: Vec<String>,
    #[command(flatten)]
    pub preprocessor: PreprocessorOptions,
}

#[derive(clap::Args, Default)]
pub struct PreprocessorOptions {
    /// Define a macro in a CUDA, HIP or OpenCL C source
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR", value_parser = include_folder)]
    include_folders: Vec<String>,
}

impl CaseOptions {
    /// All that was given.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.sets.iter().chain(&self.preprocessor.defines).chain(&self.preprocessor.include_folders)
    }
}

/// A case's paths start from its own folder, and the command line's do not.
fn include_folder(argument: &str) -> Result<String, String> {
    let path = std::path::absolute(argument).map_err(|error| error.to_string())?;
    if path.is_dir() { Ok(path.display().to_string()) } else { Err("there is no such folder".into()) }
}

pub struct CaseFile {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub name: String,
    pub bytes: Vec<u8>,
    /// What the spans of diagnostics point into: for binary SPIR-V, its disassembly.
    pub source: String,
}

impl CaseFile {
    pub fn open(argument: &Path) -> Result<Self> {
        let path = Some(argument.to_owned()).filter(|path| path.as_os_str() != "-");
        let name = path.as_ref().map_or("<stdin>".into(), |path| path.display().to_string());
        let mut bytes = Vec::new();
        let most = SOURCE_BYTES.most + 1;
        match &path {
            Some(path) => File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)),
            None => std::io::stdin().take(most).read_to_end(&mut bytes),
        }
        .with_context(|| format!("cannot read {name}"))?;
        if bytes.len() as u64 == most {
            bail!("{name} is over kerf's limit of {} {}", SOURCE_BYTES.most, SOURCE_BYTES.unit);
        }
        let source = match kerf_spirv::is_binary(&bytes) {
            // Reading the case reports a damaged module.
            true => kerf_spirv::disassemble(&bytes).unwrap_or_default(),
            false => kerf_case::kernel_source(&kerf_case::decode(&bytes)),
        };
        Ok(Self { path, name, bytes, source })
    }

    pub fn read(&self, options: &CaseOptions) -> Result<Case, CaseError> {
        let CaseOptions { sets, preprocessor: PreprocessorOptions { defines, include_folders } } = options;
        let extension = self.path.as_deref().and_then(Path::extension).and_then(|extension| extension.to_str());
        Case::open(&self.bytes, &Options { extension, sets, defines, include_folders, files: self, glsl: &Glslang })
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name)
    }
}

/// Names in `file("...")` and `#include` start from the case's folder.
impl Files for CaseFile {
    fn size(&self, name: &str) -> Result<u64, String> {
        let path = self.beside(name);
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => Ok(metadata.len()),
            Ok(_) => Err(format!("{} is not a plain file", path.display())),
            Err(error) => Err(format!("cannot read {}: {error}", path.display())),
        }
    }

    fn read(&self, name: &str, length: u64) -> Result<Vec<u8>, String> {
        let (path, mut bytes) = (self.beside(name), Vec::with_capacity(length as usize));
        let read = File::open(&path).and_then(|file| file.take(length).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|error| format!("cannot read {}: {error}", path.display()))
    }
}
