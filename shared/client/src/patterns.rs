//! From `*@*`, `*@RUNNER` and `T@*` to targets.

use futures::future::join_all;
use kerf_model::{Language, TargetInfo, TargetKind, TargetSpec, default_targets};
use kerf_verdict::Selection;

/// Puts targets in place of the patterns, and leaves out a second name of a runner's device.
///
/// `find` gives the rows that a name stands for, and for a runner that cannot be reached an unavailable
/// `*@RUNNER`. What is out of reach or finds nothing stays, so that the result tells of it.
pub async fn expand(
    named: &[TargetSpec],
    language: Language,
    find: impl AsyncFn(&TargetSpec) -> Result<Vec<TargetInfo>, String>,
) -> Result<Selection, String> {
    let look_up = async |target: &TargetSpec| match target.is_pattern() || target.runner.is_some() {
        true => find(target).await,
        false => Ok(Vec::new()),
    };
    let (mut targets, mut devices) = (Vec::new(), Vec::new());
    // As with the devices of this machine, one that cannot take the kernel is no obstacle unless it was named.
    let mut is_named = !named.iter().any(TargetSpec::is_pattern);
    for (target, rows) in named.iter().zip(join_all(named.iter().map(look_up)).await) {
        let mut meant = meanings(target, &rows?, language);
        is_named |= target.kind != TargetKind::Ref && (meant.is_empty() || target.kind != TargetKind::Every);
        if meant.is_empty() {
            meant.push((target.clone(), target.clone()));
        }
        for (name, device) in meant {
            // One device under two names would seem to confirm itself.
            if !devices.contains(&device) {
                devices.push(device);
                targets.push(name);
            }
        }
    }
    Ok(Selection { targets, named: is_named })
}

/// Each as the user should see it, and under its plainest name.
fn meanings(target: &TargetSpec, rows: &[TargetInfo], language: Language) -> Vec<(TargetSpec, TargetSpec)> {
    let mut meant = Vec::new();
    for rows in rows.chunk_by(|a, b| a.id.runner == b.id.runner) {
        let as_typed = target.on(rows[0].id.runner.as_deref());
        if rows[0].id.kind == TargetKind::Every {
            meant.push((as_typed.clone(), as_typed));
        } else if target.kind == TargetKind::Every {
            let is_device = |row: &&TargetInfo| row.available && row.id.kind != TargetKind::Ref;
            let devices: Vec<TargetInfo> = rows.iter().filter(is_device).cloned().collect();
            meant.extend(default_targets(&devices, language).into_iter().map(|id| (id.clone(), id)));
        } else if rows[0].available {
            meant.push((as_typed, rows[0].id.clone()));
        }
    }
    meant
}
