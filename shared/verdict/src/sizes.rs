//! Gives each target a reference at its own subgroup size.

use crate::examine::run;
use crate::{Bench, Trial, Verdict, judge};
use kerf_case::Plan;
use kerf_model::{Stage, Status, TargetSpec};

/// Every size that WebGPU and Vulkan allow, the likeliest first.
const SIZES: [u32; 8] = [32, 64, 16, 8, 4, 128, 2, 1];

/// Puts `reference` among the trials at `place`, run at the first target's size, and after it one for each
/// other size. A device that chooses among several sizes is taken to have used the one that suits it best.
pub async fn add_references(
    plan: &Plan,
    trials: &mut Vec<Trial>,
    (place, reference): (usize, &TargetSpec),
    named: bool,
    bench: &impl Bench,
) {
    let run_at = async |size| {
        let mut target = reference.clone();
        target.options.subgroup = size;
        Trial { outcome: run(bench, &target, plan, false).await.outcome, target, named }
    };
    let mut known: Vec<Trial> = trials.iter().filter(|trial| trial.is_reference()).cloned().collect();
    let (given, mut added) = (known.len(), Vec::new());
    if reference.options.subgroup.is_some() {
        known.push(run_at(reference.options.subgroup).await);
        added.push(given);
    }
    for trial in trials.iter_mut().filter(|trial| !trial.is_reference()) {
        // A target that died while running has not told its size, and the kernel may be at fault at any.
        let has_died = trial.outcome.stage == Some(Stage::Run);
        let asked = Vec::from_iter(trial.target.options.subgroup);
        let sizes = if asked.is_empty() { &trial.outcome.subgroup_sizes } else { &asked };
        let is_possible = |size: &u32| sizes.contains(size) || (sizes.is_empty() && *size >= 4);
        if trial.outcome.status != Status::Ran && !has_died && sizes.is_empty() {
            continue;
        }
        let mut best = None;
        for size in SIZES.into_iter().filter(is_possible) {
            let found = known.iter().position(|it| it.target.options.subgroup == Some(size));
            if found.is_none() {
                known.push(run_at(Some(size)).await);
            }
            let index = found.unwrap_or(known.len() - 1);
            let misfit = misfit(plan, &known[index], trial, size);
            best = best.min(Some((misfit, index, size))).or(Some((misfit, index, size)));
            if misfit <= u64::from(has_died) {
                break;
            }
        }
        if let Some((_, index, size)) = best {
            trial.outcome.subgroup_sizes = vec![size];
            added.extend((index >= given && !added.contains(&index)).then_some(index));
        }
    }
    let mut references: Vec<Trial> = added.into_iter().map(|index| known[index].clone()).collect();
    match references.first_mut() {
        Some(first) => first.target = reference.clone(),
        None => references.push(run_at(None).await),
    }
    for trial in &mut references {
        trial.outcome.route.options =
            trial.outcome.subgroup_sizes.iter().map(|size| format!("subgroup={size}")).collect();
    }
    trials.splice(place..place, references);
}

/// Zero if nothing speaks against this size.
fn misfit(plan: &Plan, reference: &Trial, trial: &Trial, size: u32) -> u64 {
    let mut pair = [reference.clone(), trial.clone()];
    pair[1].outcome.subgroup_sizes = vec![size];
    let report = judge(plan, &pair);
    match report.verdict {
        verdict if verdict.is_finding() => 2 + report.buffers.iter().map(|buffer| buffer.differing).sum::<u64>(),
        Verdict::Agree => 0,
        _ => 1,
    }
}
