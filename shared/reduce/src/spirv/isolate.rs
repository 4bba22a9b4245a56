//! Gets from a mismatch straight to the code that makes it, in a few runs whatever the module's size.

use super::extract::{self, Style};
use super::flat::Flat;
use super::known::Known;
use super::probe;
use super::tidy::Tidy;
use crate::Host;
use crate::candidate::Candidate;
use crate::search::Search;
use kerf_case::Parts;
use kerf_reference::trace::{Focus, Trace};
use kerf_reference::{Settings, limits};
use std::collections::HashSet;

const DEPTHS: [usize; 4] = [1, 2, 4, 16];

/// Without the stores and the passes that had no part in the first wrong output.
fn sliced(best: &Candidate, settings: &Settings, tidy: &Tidy) -> Option<Parts> {
    let (wrong, job) = (best.differences.first().filter(|_| best.steps <= limits::TRACED_STEPS.most)?, &best.plan.job);
    let buffer = &job.buffers[best.plan.outputs[wrong.output].buffer].name;
    let focus = Focus::Writer { buffer: buffer.clone(), offset: wrong.leaf.offset as u64 };
    let slice = Trace::for_slices(job, settings, focus).ok()?.slice(buffer, wrong.leaf.offset);
    let (known, passes) = (Known::new(best, tidy)?, best.parts.passes[..=slice.writer?.pass].to_vec());
    let needed: HashSet<usize> = slice.spans.iter().map(|&span| known.end(span)).collect();
    let mut code = known.code;
    for block in code.functions.iter_mut().filter(|it| !tidy.is_kept(it)).flat_map(|it| &mut it.blocks) {
        block.body.retain(|it| !it.is("OpStore") || needed.contains(&it.place.end));
    }
    Some(Parts { kernel: tidy.code(code).to_string(), passes, ..best.parts.clone() })
}

pub async fn isolate(search: &mut Search<'_, impl Host>, tidy: &Tidy) -> Option<()> {
    search.begin("slicing");
    search.first_of(sliced(&search.best, &search.settings(), tidy)).await;
    search.begin("finding the first wrong value");
    let flat = tidy.kept.is_empty().then(|| Flat::new(&search.best.parts, tidy, search.settings())).flatten()?;
    let mut code = flat.as_run();
    let mut wrong = probe::first_wrong(search, &flat, &code).await;
    if wrong.is_none() {
        code = flat.known.code.clone();
        wrong = probe::first_wrong(search, &flat, &code).await;
    }
    let wrong = wrong?;
    search.guard.learn(&wrong.differences);
    search.begin("extracting the first wrong value");
    let styles =
        || DEPTHS.into_iter().flat_map(|depth| [false, true].map(|loads_inputs| Style { depth, loads_inputs }));
    let moment = extract::moment(&flat, &wrong);
    let straight = styles().filter_map(|style| extract::straight(&flat, &wrong, moment.as_ref()?, style));
    let whole = Style { depth: usize::MAX, loads_inputs: false };
    let in_place = styles().chain([whole]).filter_map(|style| extract::in_place(&flat, &code, &wrong, style));
    search.first_of(straight.chain(in_place)).await.map(|_| ())
}
