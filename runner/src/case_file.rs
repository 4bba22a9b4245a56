//! A case on this machine's disk, or on standard input.

use anyhow::{Context, Result, bail};
use kerf_case::{Case, CaseError, Files};
use kerf_model::limits::SOURCE_BYTES;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct CaseFile {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub name: String,
    pub bytes: Vec<u8>,
    /// What the spans of diagnostics point into.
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
        let source = kerf_case::kernel_source(&kerf_case::decode(&bytes));
        Ok(Self { path, name, bytes, source })
    }

    pub fn read(&self, sets: &[String]) -> Result<Case, CaseError> {
        Case::read(
            &self.source,
            self.path.as_deref().and_then(Path::extension).and_then(|extension| extension.to_str()),
            sets,
        )
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name)
    }
}

/// Names in `file("...")` start from the case's folder.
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
