//! The output file, which holds the best case so far and is all that `--resume` needs.
//!
//! Until the reduction ends, its last line is a comment that tells which case it came from.

use crate::case_file::CaseFile;
use crate::output::save;
use anyhow::{Result, bail, ensure};
use kerf_case::comment_marker;
use kerf_model::Language;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

const UNFINISHED: &str = "An unfinished reduction (version 1) of the case with the checksum ";

pub struct Checkpoint {
    path: PathBuf,
    checksum: String,
}

impl Checkpoint {
    pub fn new(case: &CaseFile, sets: &[String], path: PathBuf) -> Result<Self> {
        let real = |path: &PathBuf| path.canonicalize().ok();
        ensure!(
            real(&path).is_none_or(|it| Some(it) != case.path.as_ref().and_then(real)),
            "the output would replace the case; choose another file"
        );
        ensure!(
            path.as_os_str() != "-" && !path.is_dir(),
            "the output must be a file, which is rewritten at every gain"
        );
        let mut hasher = crc32fast::Hasher::new();
        [&case.bytes[..]].into_iter().chain(sets.iter().map(String::as_bytes)).for_each(|bytes| hasher.update(bytes));
        Ok(Self { path, checksum: format!("{:08x}", hasher.finalize()) })
    }

    /// What to go on from, if there is anything and that is wanted.
    pub fn earlier(&self, resumes: bool) -> Result<Option<CaseFile>> {
        if !resumes || !self.path.exists() {
            return Ok(None);
        }
        let file = CaseFile::open(&self.path)?;
        let checksum = file.source.lines().rev().find_map(|line| line.split_once(UNFINISHED)).map(|(_, it)| it.trim());
        ensure!(
            checksum.is_none_or(|it| it == self.checksum),
            "{} is from another case, or other `--set` lines",
            file.name
        );
        Ok(Some(file))
    }

    pub fn keep(&self, case: &str, language: Language) -> Result<()> {
        self.finish(&format!("{case}\n{} {UNFINISHED}{}\n", comment_marker(language), self.checksum))
    }

    /// Writes a second case into a new file beside the output, whose name gets a number if it is taken.
    pub fn add_beside(&self, case: &str, extension: &str) -> Result<PathBuf> {
        let mut path = self.path.with_extension(extension);
        for number in 2.. {
            match File::create_new(&path).and_then(|mut file| file.write_all(case.as_bytes())) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    bail!("cannot write {}: {error}", path.display())
                }
                Err(_) if std::fs::read(&path).is_ok_and(|there| there == case.as_bytes()) && path != self.path => {
                    break;
                }
                Err(_) => path = self.path.with_extension(format!("{number}.{extension}")),
                Ok(()) => break,
            }
        }
        Ok(path)
    }

    pub fn finish(&self, case: &str) -> Result<()> {
        save::write_atomically(&self.path, case.as_bytes())
    }
}
