//! Writes results to the disk without losing what was there.

use super::json;
use crate::case_file::CaseFile;
use anyhow::Context;
use kerf_verdict::Examination;
use std::fs;
use std::io::{ErrorKind, Result, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Saves into a new folder inside `root`, named after the case, and returns it.
pub fn save(root: &Path, file: &CaseFile, examination: &Examination) -> Result<PathBuf> {
    fs::create_dir_all(root)?;
    let unnamed = if file.link.is_some() { "link" } else { "stdin" };
    let stem = file.path.as_deref().and_then(Path::file_stem).map_or(unnamed.into(), |stem| stem.to_string_lossy());
    let folder = new_folder(root, &stem)?;
    json::write_result(&mut fs::File::create(folder.join("result.json"))?, file, examination)?;
    for trial in &examination.trials {
        let of_target = new_folder(&folder, &trial.target.to_string())?;
        fs::write(of_target.join("log.txt"), &trial.outcome.log)?;
        trial
            .outcome
            .buffers
            .iter()
            .try_for_each(|buffer| fs::write(of_target.join(format!("{}.bin", buffer.name)), &buffer.bytes))?;
    }
    Ok(folder)
}

/// A number is added to the name if it is taken.
fn new_folder(parent: &Path, name: &str) -> Result<PathBuf> {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "-");
    let mut folder = parent.join(&name);
    for number in 2.. {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => folder = parent.join(format!("{name}-{number}")),
            created => return created.map(|()| folder),
        }
    }
    unreachable!("some number is free")
}

/// An empty file beside `path`, with the permissions that any new file gets.
pub fn temporary_beside(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))
}

/// The file has its old contents or its new ones, whatever happens, and keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || {
        let existing = path.canonicalize().ok().filter(|existing| existing.is_file());
        // A device, a pipe or a link to nothing must not be replaced.
        if existing.is_none() && path.symlink_metadata().is_ok() {
            return fs::write(path, bytes);
        }
        let destination = existing.as_deref().unwrap_or(path);
        let mut replacement = temporary_beside(destination)?;
        if let Some(existing) = &existing {
            replacement.as_file().set_permissions(existing.metadata()?.permissions())?;
        }
        replacement.write_all(bytes)?;
        replacement.persist(destination).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
