//! Gets from a mismatch straight to the code that makes it: slice, find the first wrong value, extract it.

use super::extract::{self, Inputs, Style};
use super::probe::{self, FirstWrong, Share};
use super::sweep::Sweep;
use super::values::Known;
use super::{roots, slice};
use crate::Host;
use crate::candidate::Candidate;
use crate::search::Search;
use kerf_reference::trace::{Invocation, Window};

/// For a bug that the quick log hides, or does not lead to.
const SHARES: [Share; 4] = [Share::All, Share::Third(0), Share::Third(1), Share::Third(2)];
/// How many expressions are shown one at a time, if no log has led to the bug.
const MOST_GUESSES: usize = 12;

/// Tells whether anything was gained.
pub async fn isolate(search: &mut Search<'_, impl Host>, sweep: Sweep) -> bool {
    search.begin("slicing");
    let (settings, before) = (search.settings(), search.best.size());
    let (sliced, writer) = slice::slice(&search.best, &settings).unzip();
    let writer = writer.unwrap_or(Invocation { pass: search.best.parts.passes.len() - 1, workgroup: [0; 3], index: 0 });
    let sliced =
        sliced.and_then(|kernel| sweep.tidy(&kernel, &roots(search))).filter(|it| *it != search.best.parts.kernel);
    let read = |kernel: &String| {
        let mut parts = search.with_kernel(kernel.clone());
        parts.passes.truncate(writer.pass + 1);
        let (base, _) = Candidate::read(parts, &settings, Some(&search.guard.operations))?;
        (base.reference.is_some() && base.may_mismatch(&search.guard) && search.protected.is_empty()).then_some(base)
    };
    let (part, whole) = (sliced.as_ref().and_then(read), read(&search.best.parts.kernel));
    let attempts = part.iter().chain(&whole).map(|base| (base, Share::Quick));
    let mut tried = Vec::new();
    for (base, share) in attempts.chain(whole.iter().flat_map(|base| SHARES.map(|share| (base, share)))) {
        search.begin("finding the first wrong value");
        let Some(mut known) = Known::new(&base.parts, &base.plan) else { continue };
        known.look_at_run(&base.plan, &settings, None);
        let Some(wrong) = probe::first_wrong(search, &known, base, writer, share).await else { continue };
        if base.computes_nothing_new() {
            search.guard.learn(&wrong.differences);
        }
        let found = (&base.parts.kernel, wrong.expression);
        if tried.contains(&found) {
            break;
        }
        tried.push(found);
        if extract(search, &mut known, base, &wrong, sweep, false).await {
            return true;
        }
    }
    if let Some(base) = part.as_ref().or(whole.as_ref())
        && guess(search, base, writer, sweep).await
    {
        return true;
    }
    search.first_of(sliced.map(|kernel| search.with_kernel(kernel))).await;
    search.best.size() < before
}

/// Tries ever larger windows before the wrong value, or with `is_guess` only the largest.
async fn extract(
    search: &mut Search<'_, impl Host>,
    known: &mut Known<'_>,
    base: &Candidate,
    wrong: &FirstWrong,
    sweep: Sweep,
    is_guess: bool,
) -> bool {
    search.begin("extracting the first wrong value");
    let until = known.span(&known.outline.expressions[known.bare(wrong.expression)].place);
    let mut windows: Vec<_> = extract::windows(known, wrong).into_iter().map(<[usize]>::to_vec).collect();
    windows.drain(..if is_guess { windows.len().saturating_sub(1) } else { 0 });
    for window in windows {
        let statement = known.span(&known.outline.statements[window[0]].place).start;
        let stretch = Window { invocation: wrong.invocation, statement, until, count: wrong.count };
        known.look_at_run(&base.plan, &search.settings(), Some(stretch));
        let styles = [Inputs::Variables, Inputs::Buffer, Inputs::OwnBuffers].into_iter();
        let styles =
            styles.flat_map(|inputs| [false, true].map(|keeps_every_value| Style { inputs, sweep, keeps_every_value }));
        let styles = styles.filter(|style| !is_guess || style.inputs == Inputs::Buffer);
        if search
            .first_of(styles.filter_map(|style| extract::extract(known, base, wrong, &window, style)))
            .await
            .is_some()
        {
            return true;
        }
    }
    false
}

/// Shows values of the writer one at a time, each with all of its function that comes before it. They are
/// spread over the run, and the earliest comes first.
async fn guess(search: &mut Search<'_, impl Host>, base: &Candidate, invocation: Invocation, sweep: Sweep) -> bool {
    let Some(mut known) = Known::new(&base.parts, &base.plan) else { return false };
    known.look_at_run(&base.plan, &search.settings(), None);
    let mut sites = probe::sites(&known, u32::MAX.into());
    sites.sort_by_key(|&id| std::cmp::Reverse(known.site(id).map(|site| site.time)));
    for &expression in sites.iter().step_by(sites.len().div_ceil(MOST_GUESSES).max(1)).rev() {
        let wrong = FirstWrong { expression, invocation, count: 1, differences: Vec::new() };
        if extract(search, &mut known, base, &wrong, sweep, true).await {
            return true;
        }
    }
    false
}
