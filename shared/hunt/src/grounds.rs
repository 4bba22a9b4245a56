//! Finds out which languages and which optional features the targets take, by trying them.

use crate::{Feature, Host, State};
use futures::future::join_all;
use kerf_case::{Case, CaseError, NoFiles, Plan};
use kerf_generate::Recipe;
use kerf_model::{Language, Outcome, Status, TargetKind, TargetSpec};
use kerf_reduce::Tools;
use kerf_verdict::Selection;
use std::collections::BTreeSet;

/// One language, and what kernels in it may use and run on.
pub struct Ground {
    pub language: Language,
    pub selection: Selection,
    features: BTreeSet<Feature>,
}

impl Ground {
    /// `without` names constructs to leave out of a kernel that is otherwise the same.
    pub fn kernel(&self, seed: u64, number: u64, without: &BTreeSet<String>) -> String {
        let recipe = Recipe { without: without.clone(), ..Recipe::nth(seed, number, &self.features) };
        match self.language {
            Language::Llvm => kerf_generate::llvm(&recipe.straight()),
            _ => kerf_generate::wgsl(&recipe),
        }
    }
}

/// Of two languages, LLVM IR gets three kernels in four, since each takes a fraction of the time.
pub fn of_kernel(grounds: &[Ground], number: u64) -> &Ground {
    let turns = |ground: &Ground| if ground.language == Language::Llvm { 3 } else { 1 };
    let round: Vec<&Ground> = grounds.iter().flat_map(|ground| vec![ground; turns(ground)]).collect();
    round[(number % round.len() as u64) as usize]
}

pub fn read(case: &str, language: Language) -> Result<Case, CaseError> {
    Case::read(case, Some(kerf_case::text_extension(language)), &[])
}

/// The least kernel in one of the [`LANGUAGES`](crate::LANGUAGES). It also serves to choose targets.
pub fn probe(language: Language, feature: Option<Feature>) -> Plan {
    let kernel =
        if language == Language::Llvm { kerf_generate::LLVM_PROBE.into() } else { kerf_generate::probe(feature) };
    read(&kernel, language).and_then(|case| case.plan(&NoFiles)).expect("a probe is valid")
}

fn has_worked(outcome: &Outcome) -> bool {
    matches!(outcome.status, Status::Ran | Status::Compiled)
}

pub async fn survey(state: &State, host: &impl Host) -> Result<Vec<Ground>, String> {
    let targets: Vec<&TargetSpec> = state.targets.iter().filter(|target| target.kind != TargetKind::Ref).collect();
    if targets.is_empty() {
        return Err("a hunt needs a target beside ref; `kerf targets` says what would make one available".into());
    }
    let (mut grounds, mut excuses) = (Vec::new(), Vec::new());
    for &language in &state.languages {
        let readers = targets.iter().copied().filter(|target| target.kind.reads(language));
        let job = probe(language, None).job;
        let mut takers = Vec::new();
        for (target, answer) in readers.clone().zip(join_all(readers.map(|it| host.run(it, &job, false))).await) {
            match has_worked(&answer.outcome) {
                true => takers.push(target),
                false => excuses.push((target, language, answer.outcome.message.unwrap_or_default())),
            }
        }
        if takers.is_empty() {
            continue;
        }
        // Not named, so that a target which lacks a kernel's features is no obstacle to judging the others.
        let selection = Selection::with_reference(takers.iter().copied().cloned(), false);
        if language == Language::Llvm {
            let lli = host.run(&selection.targets[0], &job, false).await.outcome;
            if !has_worked(&lli) {
                let why = format!("ref cannot judge it: {}", lli.message.unwrap_or_default());
                excuses.extend(takers.into_iter().map(|target| (target, language, why.clone())));
                continue;
            }
        }
        grounds.push(Ground { language, features: features(state, language, &selection, host).await, selection });
    }
    let is_idle = |target: &&TargetSpec| grounds.iter().all(|ground| !ground.selection.targets.contains(target));
    if let Some(idle) = targets.into_iter().find(is_idle) {
        let excuse = excuses.iter().find(|(target, ..)| *target == idle);
        let why = excuse.map_or("it reads none of the hunt's languages", |(.., why)| why);
        return Err(format!("{idle} cannot take part: {why}"));
    }
    for (target, language, why) in excuses {
        host.tools().tell(&format!("{target} gets no kernels in {}: {why}", language.name()));
    }
    Ok(grounds)
}

async fn features(state: &State, language: Language, selection: &Selection, host: &impl Host) -> BTreeSet<Feature> {
    let is_wanted = |feature: &Feature| !feature.with_its_needs().any(|it| state.without.contains(&it));
    let mut features: BTreeSet<_> = Feature::ALL.into_iter().filter(is_wanted).collect();
    for feature in Feature::OPTIONAL.into_iter().filter(|it| language == Language::Wgsl && is_wanted(it)) {
        let job = probe(language, Some(feature)).job;
        let answers = join_all(selection.targets[1..].iter().map(|target| host.run(target, &job, false))).await;
        if !answers.iter().any(|answer| has_worked(&answer.outcome)) {
            let Outcome { status, message, .. } = &answers[0].outcome;
            let why = kerf_model::gist(message.as_deref().unwrap_or_default());
            host.tools().tell(&format!(
                "no target takes {}, so it is left out ({}: {why})",
                feature.name(),
                status.name()
            ));
            features.remove(&feature);
        }
    }
    features
}
