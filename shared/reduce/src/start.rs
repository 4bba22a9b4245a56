//! From a case to its finding, through its language's passes, to a result that fresh workers bear out.

use crate::candidate::Candidate;
use crate::guard::Guard;
use crate::search::Search;
use crate::signature::{Signature, differences};
use crate::spread::Spread;
use crate::translation::{Aside, as_wgsl};
use crate::{Host, Input, Options, Progress, Reduction, Refusal, launch, llvm, result, spirv, tokens, wgsl};
use futures::future::{Either, select};
use kerf_case::{Case, NoFiles, Parts, Plan};
use kerf_model::{Answer, Job, Language, Status, TargetKind, TargetSpec};
use kerf_reference::Settings;
use kerf_verdict::{Bench, Examination, Report, Selection, Trial, examine};
use std::pin::pin;

/// A result of more tokens gets advice.
const LARGE_TOKENS: usize = 150;

/// The kernel as the passes keep it, and the text of each function that must stay.
fn normalize(parts: &Parts, is_valid: bool, keep: &[String]) -> Result<(String, Vec<String>), String> {
    match parts.language {
        Language::Wgsl if is_valid => wgsl::normalize(&parts.kernel, keep),
        Language::Spirv | Language::VulkanSpirv => spirv::normalize(&parts.kernel, keep),
        Language::Wgsl | Language::Cuda | Language::Hip | Language::Opencl | Language::Ptx => {
            tokens::normalize(&parts.kernel, parts.language, keep)
        }
        Language::Llvm => llvm::normalize(&parts.kernel, keep),
        other => Err(format!("kerf does not reduce {}", other.name())),
    }
}

/// Gives notes for the user.
async fn run_passes(search: &mut Search<'_, impl Host>) -> Result<Vec<String>, String> {
    let mut notes = Vec::new();
    launch::shrink_passes(search).await;
    match search.best.parts.language {
        Language::Spirv | Language::VulkanSpirv => spirv::reduce(search).await,
        Language::Wgsl if search.best.is_valid => wgsl::reduce(search).await,
        Language::Llvm => notes.extend(llvm::reduce(search).await?),
        _ => tokens::reduce(search).await,
    }
    launch::shrink_passes(search).await;
    launch::shrink_buffers(search).await;
    if search.signature.lacks_witness() && !search.best.parts.language.is_interpreted() {
        notes.push("no target accepts the kernel, so the result may be rightly refused; add one that does".into());
    }
    Ok(notes)
}

/// `selection` need not have `ref`, which is always asked.
pub async fn reduce(
    input: Input,
    selection: &Selection,
    options: &Options,
    host: &impl Host,
) -> Result<Reduction, Refusal> {
    let (spread, given_up) = Spread::new(host, options.wait_seconds as f64);
    let work = async {
        let (selection, equals) = spread.fold(&input.plan, selection).await;
        let options = Options { jobs: if options.jobs == 0 { equals } else { options.jobs }, ..options.clone() };
        let mut reduction = reduce_on(input, &selection, &options, &spread).await?;
        reduction.notes.extend(spread.notes());
        Ok(reduction)
    };
    match select(pin!(work), given_up).await {
        Either::Left((result, _)) => result,
        Either::Right((why, _)) => Err(Refusal::Lost(why.unwrap_or_default())),
    }
}

async fn reduce_on(
    input: Input,
    selection: &Selection,
    options: &Options,
    host: &impl Host,
) -> Result<Reduction, Refusal> {
    let mut search = begin(input, selection, options, host).await?;
    let notes = run_passes(&mut search).await.map_err(Refusal::Unfit)?;
    let mut reduction = finish(&mut search).await;
    reduction.notes.extend(notes);
    if let Some((second, total)) = reduce_as_wgsl(&search).await {
        (reduction.wgsl, reduction.progress) = (Some(second.into()), total);
        host.report(&reduction.progress, None);
    }
    Ok(reduction)
}

/// Only if the same targets fail on it in the same way. Gives the work on both cases too.
async fn reduce_as_wgsl(first: &Search<'_, impl Host>) -> Option<(Reduction, Progress)> {
    if first.options.has_own_test || !first.protected.is_empty() {
        return None;
    }
    let input = as_wgsl(&first.best.parts, &first.best.plan.job, first.host).await?;
    let selection = Selection { targets: first.signature.targets().cloned().collect(), named: true };
    let host = Aside { host: first.host, first: &first.progress };
    let mut search = begin(input, &selection, first.options, &host).await.ok()?;
    let is_same_value = search.best.differences.is_empty() || first.guard.has_known_pair(&search.best.differences);
    if search.signature.culprits != first.signature.culprits || !is_same_value {
        return None;
    }
    run_passes(&mut search).await.ok()?;
    Some((finish(&mut search).await, host.total(&search.progress)))
}

/// Runs the case as it is, to learn its finding.
async fn begin<'a, H: Host>(
    input: Input,
    selection: &Selection,
    options: &'a Options,
    host: &'a H,
) -> Result<Search<'a, H>, Refusal> {
    let Input { plan, mut parts } = input;
    let (kernel, protected) = normalize(&parts, !plan.job.passes.is_empty(), &options.keep).map_err(Refusal::Unfit)?;
    parts.kernel = kernel;
    let unreadable = || Refusal::Unfit("the case cannot be written as one kernel with directives".into());
    let (mut first, operations) = Candidate::read(parts, &Settings::default(), None).ok_or_else(unreadable)?;
    let (mut guard, mut signature) = (Guard::default(), Signature::default());
    (guard.operations, guard.is_off) = (operations, options.is_loose);
    if options.has_own_test && !host.test(&result::case_text(&first, &signature)).await {
        return Err(Refusal::TestFails);
    } else if !options.has_own_test {
        let selection = selection_for(&first, &selection.targets, selection.named);
        let examination = examine(&first.plan, &selection, &Knowing { host, candidate: &first, fresh: false }).await;
        if !examination.report.verdict.is_finding() {
            return Err(why_not(&plan, examination.report, &selection, host).await);
        }
        signature = Signature::of(&first.plan, &examination);
        adopt(&mut first, &mut guard, &signature, examination);
    }
    let mut search = Search::new(host, options, first, signature, guard);
    search.protected = protected;
    search.publish();
    Ok(search)
}

/// With `ref` only where it can say something.
fn selection_for(candidate: &Candidate, targets: &[TargetSpec], named: bool) -> Selection {
    let mut selection = Selection::with_reference(targets.iter().cloned(), named);
    let has_reference = candidate.is_valid && candidate.plan.job.language.has_reference();
    selection.targets.retain(|target| has_reference || target.kind != TargetKind::Ref);
    selection
}

/// A bench that does not ask for what `ref` has said already.
struct Knowing<'a, H> {
    host: &'a H,
    candidate: &'a Candidate,
    fresh: bool,
}

impl<H: Host> Bench for Knowing<'_, H> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        match &self.candidate.reference {
            Some(known) if known.target == *target => known.outcome.clone().into(),
            _ => self.host.run(target, job, fresh || self.fresh).await,
        }
    }
}

async fn why_not(plan: &Plan, report: Report, selection: &Selection, host: &impl Host) -> Refusal {
    let has_expect = plan.outputs.iter().any(|output| output.expect.is_some() || output.same_as.is_some());
    let report = if has_expect || plan.front.is_some() { examine(plan, selection, host).await.report } else { report };
    match report.verdict {
        kerf_verdict::Verdict::Mismatch if has_expect => Refusal::OnlyExpect(report.into()),
        verdict if verdict.is_finding() => Refusal::Fragile(report.into()),
        _ => Refusal::NoFinding(report.into()),
    }
}

/// Takes the first culprit's wrong values, and the reference at its subgroup size.
fn adopt(first: &mut Candidate, guard: &mut Guard, signature: &Signature, Examination { trials, .. }: Examination) {
    let Some(culprit) = trials.iter().find(|trial| signature.targets().next() == Some(&trial.target)) else { return };
    let fits = |trial: &&Trial| trial.is_reference() && trial.outcome.subgroup_sizes == culprit.outcome.subgroup_sizes;
    if !first.plan.job.language.is_interpreted() {
        // What a compiler dies on need not be defined.
        let own = trials.iter().find(fits).or(trials.iter().find(|trial| trial.is_reference()));
        own.filter(|_| !signature.is_in_compiler()).inspect(|own| first.take_reference(own.outcome.clone()));
    } else if first.plan.uses_subgroups
        && let Some(own) = trials.iter().find(fits)
    {
        let settings = Settings { subgroup_size: own.outcome.subgroup_sizes[0], ..Settings::default() };
        if let Some(again) = Candidate::read(first.parts.clone(), &settings, None) {
            (*first, guard.operations) = again;
        }
    }
    let judge = first.reference.as_ref().or(trials.iter().find(|trial| trial.outcome.status == Status::Ran));
    first.differences = judge.map(|judge| differences(&first.plan, judge, culprit)).unwrap_or_default();
    guard.learn(&first.differences);
}

/// Goes back through the earlier gains until one shows the finding in fresh workers, with the case's own time limit.
async fn finish(search: &mut Search<'_, impl Host>) -> Reduction {
    search.begin("confirming");
    let mut notes = Vec::from_iter(spirv::validate(search).await);
    let settings = Settings { subgroup_size: search.subgroup_size, ..Settings::default() };
    let mut report = None;
    let mut parts = Some(search.best.parts.clone()).filter(|_| !search.options.has_own_test);
    while let Some((mut candidate, _)) = parts.and_then(|it| Candidate::read(written_out(it), &settings, None)) {
        let selection = selection_for(&candidate, &Vec::from_iter(search.signature.targets().cloned()), true);
        let bench = Knowing { host: search.host, candidate: &candidate, fresh: true };
        let examination = examine(&candidate.plan, &selection, &bench).await;
        search.progress.target_runs += 1;
        let holds = examination.report.verdict.is_finding()
            && Signature::of(&candidate.plan, &examination).culprits.len() == search.signature.culprits.len();
        report = Some(examination.report.clone());
        adopt(&mut candidate, &mut search.guard, &search.signature, examination);
        (search.progress.tokens, search.best) = (candidate.size().tokens, candidate);
        if holds {
            break;
        }
        let note =
            "a smaller case did not show the finding in a fresh worker; `repeat` helps with a bug that comes and goes";
        notes.retain(|it| it != note);
        notes.push(note.into());
        parts = search.history.pop();
    }
    if search.best.reference.is_none() {
        notes.push(match search.best.plan.job.language.has_reference() {
            true => "ref cannot vouch for this kernel, so the result may have undefined behaviour".into(),
            false => "this language has no reference, so the result was not checked for undefined behaviour".into(),
        });
    }
    if search.signature.is_mismatch()
        && search.best.reference.is_some()
        && !search.options.is_loose
        && search.progress.tokens > LARGE_TOKENS
    {
        notes.push(
            "only edits that keep the values were made; a loose reduction may get further, or end at another bug"
                .into(),
        );
    }
    search.publish();
    Reduction {
        case: result::case_text(&search.best, &search.signature),
        progress: search.progress.clone(),
        report,
        notes,
        wgsl: None,
    }
}

/// With a line for each input that has come to take its default values.
fn written_out(parts: Parts) -> Parts {
    let again = Case::read(&parts.text(&[], &[]), None, &[]).and_then(|case| case.into_parts(&NoFiles));
    Parts { directives: again.map_or(parts.directives.clone(), |again| again.directives), ..parts }
}
