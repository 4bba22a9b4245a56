//! What `--mute` names.

use super::host::Terminal;
use crate::case_file::{CaseFile, CaseOptions};
use crate::hunt_folder::{STATE, read_state};
use crate::suite::folder;
use anyhow::{Result, anyhow, ensure};
use kerf_hunt::{Hunt, State};
use kerf_reduce::{Input, Tools};
use std::collections::HashMap;
use std::path::PathBuf;

pub struct Known {
    path: PathBuf,
    input: Input,
    /// As the hunt that found it has them.
    constructs: Option<Vec<String>>,
}

/// Mutes the groups that are named, and reads the cases, so that a typing error shows before any work.
pub fn gather(arguments: &[PathBuf], state: &mut State) -> Result<Vec<Known>> {
    let mut paths = Vec::new();
    for argument in arguments {
        match state.groups.iter_mut().find(|group| argument.as_os_str() == group.name.as_str()) {
            Some(group) => group.is_muted = true,
            // A hunt that has found nothing leaves a folder without a case.
            None if argument.join(STATE).exists() => paths.extend(folder::cases_in(argument)?),
            None => {
                ensure!(argument.exists(), "`{}` is no file, no folder and no group of this hunt", argument.display());
                paths.extend(folder::expand(std::slice::from_ref(argument))?);
            }
        }
    }
    let mut finders = HashMap::new();
    let read = |path: PathBuf| {
        let file = CaseFile::open(&path)?;
        ensure!(file.link.is_none(), "{} is a link, and a hunt does not run those; save its case as a file", file.name);
        let input = Input::new(file.read(&CaseOptions::default()), &file);
        let input = input.map_err(|error| anyhow!("{}: {}", file.name, error.diagnostic.with_line(&file.source)))?;
        let finder = finders.entry(path.with_file_name(STATE)).or_insert_with_key(|path| read_state(path).ok());
        let mut groups = finder.iter().flat_map(|state| &state.groups);
        let own = groups.find(|group| path.ends_with(group.file_name()) && group.likeness.is_reduced);
        Ok(Known { path, input, constructs: own.map(|group| group.likeness.constructs.clone()) })
    };
    paths.into_iter().map(read).collect()
}

/// A team's known bugs are for all of its targets, so one that does not show here is no error.
pub async fn apply(known: Vec<Known>, hunt: &Hunt<'_, Terminal>, host: &Terminal) {
    for Known { path, input, constructs } in known {
        host.tools.bar.set_message(format!("learning what {} shows", path.display()));
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if let Err(why) = hunt.mute(&name, input, constructs).await {
            host.tools.tell(&format!("{} mutes nothing: {why}", path.display()));
        }
    }
}
