//! Which targets a case runs on.

use crate::catalog::Unresolved;
use crate::pool::{Pool, Purpose};
use crate::trust::Trust;
use kerf_case::Plan;
use kerf_model::{Diagnostic, TargetKind, TargetSpec, default_targets};
use kerf_verdict::Selection;

/// The command line's targets, else the case's, else all that are here.
pub async fn select(given: &[TargetSpec], plan: &Plan, pool: &Pool) -> Result<Selection, Diagnostic> {
    let (named, catalog) = (if given.is_empty() { &plan.targets } else { given }, &pool.catalog);
    if pool.trust == Trust::Withheld {
        // The pool turns the others away, so that the result shows what was not compared.
        let has_reference = named.iter().any(|target| target.kind == TargetKind::Ref && target.runner.is_none());
        let is_added = named.is_empty() || !has_reference && plan.job.language.has_reference();
        let reference = is_added.then(TargetSpec::reference);
        return Ok(Selection { targets: reference.into_iter().chain(named.iter().cloned()).collect(), named: true });
    }
    if named.is_empty() {
        return Ok(Selection { targets: default_targets(&catalog.list().await, plan.job.language), named: false });
    }
    if given.is_empty() {
        named.iter().try_for_each(|target| pool.trust.check_flags(target)).map_err(Diagnostic::error)?;
    }
    pool.remotes.admit(given).map_err(Diagnostic::error)?;
    let expanded = kerf_client::expand(named, plan.job.language, async |target| pool.find(target).await).await;
    let Selection { targets: expanded, named } = expanded.map_err(Diagnostic::error)?;
    let (mut targets, mut devices) = (Vec::new(), Vec::new());
    for target in &expanded {
        match catalog.resolve(target).await {
            Err(Unresolved::Ambiguous(message)) => return Err(Diagnostic::error(message)),
            // One device under two names would seem to confirm itself.
            Ok(found) if devices.contains(&Purpose::of(found, target)) => continue,
            Ok(found) => devices.push(Purpose::of(found, target)),
            Err(Unresolved::Unavailable(_)) => {}
        }
        targets.push(target.clone());
    }
    Ok(Selection { targets, named })
}
