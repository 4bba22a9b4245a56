//! A case on this machine's disk, on standard input, or in a link.

use crate::glslang::Glslang;
use crate::trust::{NagaGlsl, Trust};
use anyhow::{Context, Result, bail, ensure};
use kerf_case::{Case, CaseError, Files, Frozen, GlslCompiler, Options};
use kerf_link::Shared;
use kerf_model::TargetSpec;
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
    /// Let a link's case run on every target and compiler, and not only on ref
    #[arg(long)]
    pub trust: bool,
}

#[derive(clap::Args, Default)]
pub struct PreprocessorOptions {
    /// Define a macro in a CUDA, HIP, OpenCL C or GLSL source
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
    /// `None` for standard input, and for a link that is in no file.
    pub path: Option<PathBuf>,
    pub name: String,
    pub extension: Option<String>,
    pub bytes: Vec<u8>,
    /// What the spans of diagnostics point into: for binary SPIR-V, its disassembly.
    pub source: String,
    /// The one that it came in.
    pub link: Option<Shared>,
}

impl CaseFile {
    /// What messages call a CASE of the command line.
    pub fn name_of(argument: &Path) -> String {
        match argument.to_str() {
            Some("-") => "<stdin>".into(),
            _ if typed_link(argument).is_some() => "<link>".into(),
            _ => argument.display().to_string(),
        }
    }

    pub fn open(argument: &Path) -> Result<Self> {
        let name = Self::name_of(argument);
        if let Some(link) = typed_link(argument) {
            return Ok(Self::of_link(name, kerf_link::decode(link)?));
        }
        let path = Some(argument.to_owned()).filter(|path| path.as_os_str() != "-");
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
        if kerf_link::is_link(&source) {
            let shared = kerf_link::decode(&source).with_context(|| name.clone())?;
            return Ok(Self { path, ..Self::of_link(name, shared) });
        }
        let extension = argument.extension().and_then(|extension| extension.to_str()).map(String::from);
        Ok(Self { path, name, extension, bytes, source, link: None })
    }

    pub fn of_text(name: String, text: &str) -> Self {
        let source = kerf_case::kernel_source(text);
        Self { path: None, name, extension: None, bytes: text.into(), source, link: None }
    }

    fn of_link(name: String, shared: Shared) -> Self {
        let file = Self::of_text(name, &shared.case);
        Self { extension: Some(shared.extension.clone()), link: Some(shared), ..file }
    }

    /// Refuses an output that is the case's own file.
    pub fn guard_against(&self, output: Option<&Path>) -> Result<()> {
        // Standard input may be a file too.
        let own = self.path.as_deref().unwrap_or(Path::new("/dev/stdin")).canonicalize().ok();
        let existing = output.and_then(|output| output.canonicalize().ok()).filter(|existing| existing.is_file());
        ensure!(existing.is_none() || existing != own, "the output would replace the case; choose another file");
        Ok(())
    }

    pub fn trust(&self, options: &CaseOptions) -> Trust {
        match (&self.link, options.trust) {
            (None, _) => Trust::Own,
            (Some(_), true) => Trust::Granted,
            (Some(_), false) => Trust::Withheld,
        }
    }

    pub fn read(&self, options: &CaseOptions) -> Result<Case, CaseError> {
        Case::open(&self.bytes, &self.options(options))
    }

    /// The case with `options`, `targets` and all its files written into it, and the options to read that with.
    pub fn freeze(&self, options: &CaseOptions, targets: &[TargetSpec]) -> Result<(Self, CaseOptions), CaseError> {
        let Frozen { text, extension } = kerf_case::freeze(&self.bytes, &self.options(options), targets)?;
        let frozen =
            Self { extension: Some(extension), link: self.link.clone(), ..Self::of_text(self.name.clone(), &text) };
        Ok((frozen, CaseOptions { trust: options.trust, ..CaseOptions::default() }))
    }

    fn options<'a>(&'a self, options: &'a CaseOptions) -> Options<'a> {
        let CaseOptions { sets, preprocessor: PreprocessorOptions { defines, include_folders }, .. } = options;
        let glsl: &dyn GlslCompiler = if self.trust(options) == Trust::Withheld { &NagaGlsl } else { &Glslang };
        Options { extension: self.extension.as_deref(), sets, defines, include_folders, files: self, glsl }
    }

    fn beside(&self, name: &str) -> Result<PathBuf, String> {
        if self.are_withheld() {
            return Err("a link cannot read a file of this machine".into());
        }
        Ok(self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name))
    }
}

fn typed_link(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|text| kerf_link::is_link(text) && !argument.exists())
}

/// Names in `file("...")` and `#include` start from the case's folder.
impl Files for CaseFile {
    fn size(&self, name: &str) -> Result<u64, String> {
        let path = self.beside(name)?;
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => Ok(metadata.len()),
            Ok(_) => Err(format!("{} is not a plain file", path.display())),
            Err(error) => Err(format!("cannot read {}: {error}", path.display())),
        }
    }

    fn read(&self, name: &str, length: u64) -> Result<Vec<u8>, String> {
        let (path, mut bytes) = (self.beside(name)?, Vec::with_capacity(length as usize));
        let read = File::open(&path).and_then(|file| file.take(length).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|error| format!("cannot read {}: {error}", path.display()))
    }

    fn are_withheld(&self) -> bool {
        self.link.is_some()
    }
}
