//! Which files of a folder are cases.

use crate::hunt_folder::is_sideline;
use anyhow::{Result, bail, ensure};
use kerf_model::limits::SOURCE_BYTES;
use std::io::Read;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The arguments, with the cases of each folder in its place, by name.
pub fn expand(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut cases = Vec::new();
    for argument in arguments {
        let own = if is_folder(argument) { cases_in(argument)? } else { vec![argument.clone()] };
        let folder = argument.display();
        ensure!(!own.is_empty(), "{folder} has no case: no file in it is a kernel, such as a .wgsl or .cu");
        cases.extend(own);
    }
    Ok(cases)
}

pub fn is_folder(argument: &Path) -> bool {
    argument != "-" && argument.is_dir()
}

pub fn cases_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_walked = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path()) && !is_sideline(entry.path());
    let mut cases = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_walked) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_case(entry.path()) => cases.push(entry.into_path()),
            Ok(_) => {}
            // The walk is inside that folder already.
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path() {
                Some(path) if error.depth() > 0 && is_hidden(path) => {}
                // A link to nothing is a case that cannot be read, or none.
                Some(path) if !path.exists() => cases.extend(is_case(path).then(|| path.to_owned())),
                _ => bail!("cannot read all of {}: {error}", folder.display()),
            },
        }
    }
    Ok(cases)
}

pub fn is_case(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match extension.as_str() {
        "cuh" => false,
        "glsl" => !is_glsl_header(path),
        extension => kerf_case::language_of_extension(extension).is_some(),
    }
}

/// Shaders and their headers share an extension. A file that cannot be read counts as a shader, so that it is reported.
fn is_glsl_header(path: &Path) -> bool {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(SOURCE_BYTES.most).read_to_end(&mut bytes));
    let starts_shader = |line: &str| {
        let command = line.trim_start().strip_prefix('#');
        command.is_some_and(|it| it.trim_start().starts_with("version")) || line.contains("kerf:")
    };
    read.is_ok() && !kerf_case::kernel_source(&kerf_case::decode(&bytes)).lines().any(starts_shader)
}
