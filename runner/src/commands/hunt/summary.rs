//! What a hunt prints at its end.

use crate::hunt_folder::Folder;
use crate::output::inert;
use crate::output::json::VERSION;
use anyhow::Result;
use kerf_hunt::{Group, State};
use serde_json::{Value, json};
use std::io::Write;

pub fn write(state: &State, folder: &Folder, as_json: bool, is_finished: bool) -> Result<()> {
    let text = if as_json { format!("{}\n", to_json(state, folder, is_finished)) } else { to_text(state, folder) };
    Ok(anstream::stdout().write_all(inert(&text).as_bytes())?)
}

fn to_json(state: &State, folder: &Folder, is_finished: bool) -> Value {
    let group = |group: &Group| {
        let path = |path: std::path::PathBuf| path.exists().then(|| path.display().to_string());
        json!({
            "name": group.name, "verdict": group.verdict, "suspect": group.suspect, "reason": group.reason,
            "hits": group.hits, "muted": group.is_muted, "kernel": group.kernel, "reduced": group.likeness.is_reduced,
            "tokens": group.tokens, "constructs": group.likeness.constructs, "notes": group.notes,
            "case": path(folder.case(group)), "report": path(folder.report(group)),
        })
    };
    let unfinished = state.unfinished().map(|(kernel, it)| folder.unfinished(kernel, it).display().to_string());
    json!({
        "version": VERSION, "seed": state.seed, "targets": state.targets, "finished": is_finished,
        "kernels": state.kernels(), "verdicts": state.verdicts, "seconds": state.seconds, "own_seconds": state.times,
        "groups": Vec::from_iter(state.groups.iter().map(group)), "unfinished": Vec::from_iter(unfinished),
    })
}

fn to_text(state: &State, folder: &Folder) -> String {
    let mut text = String::new();
    for group in &state.groups {
        let hits = kerf_model::counted(group.hits, "kernel");
        if group.is_muted {
            text += &format!("{}: muted, in {hits}\n", group.name);
            continue;
        }
        let (path, verdict) = (folder.case(group), group.verdict.name());
        text += &format!("{}: {verdict} in {hits}, {} tokens\n  {}\n", path.display(), group.tokens, group.reason);
        text.extend(group.suspect.iter().map(|suspect| format!("  suspect: {suspect}\n")));
        text.extend(group.notes.iter().map(|note| format!("  note: {note}\n")));
    }
    for (kernel, finding) in state.unfinished() {
        let (path, verdict) = (folder.unfinished(kernel, finding), finding.verdict.name());
        text +=
            &format!("{}: {verdict}, reduced to {} tokens so far; --resume goes on\n", path.display(), finding.tokens);
    }
    text += &format!("{}; {:.0} s with seed {}\n", state.tally(), state.seconds, state.seed);
    text.extend(state.last_doubt.iter().map(|doubt| format!("  note: the last inconclusive one was {doubt}\n")));
    text
}
