//! Reduces WGSL through its syntax tree, and never through naga, which would fold its own bugs in or out.
//!
//! A mismatch is first sliced, probed for its first wrong value and extracted, which takes a few runs
//! whatever the kernel's size. Delta debugging does the rest, and all of it for any other finding.

mod declarations;
mod expressions;
mod extract;
mod format;
mod isolate;
mod log;
mod outline;
mod probe;
mod query;
mod slice;
mod statements;
mod sweep;
mod values;

use crate::Host;
use crate::candidate::Candidate;
use crate::edit::Edit;
use crate::search::Search;
use outline::Outline;
use sweep::Sweep;
use values::Known;

/// What it is doing, whether it needs to know what ran, and its edits.
type Pass = (&'static str, bool, fn(&Known) -> Vec<Edit>);

const PASSES: [Pass; 16] = [
    ("dropping code that never ran", true, statements::unrun),
    ("emptying functions", false, statements::empty_bodies),
    ("dropping unused declarations", false, declarations::unused),
    ("removing statements", true, statements::removals),
    ("removing branches", false, statements::fewer_arms),
    ("flattening blocks", false, statements::unwrappings),
    ("inlining functions", false, statements::inlined_functions),
    ("replacing expressions by their values", true, |known| expressions::frozen(known, true)),
    ("hoisting operands", false, expressions::hoisted),
    ("inlining variables", false, statements::inlined_locals),
    ("replacing expressions that vary", true, |known| expressions::frozen(known, false)),
    ("fixing parameters", true, expressions::fixed_parameters),
    ("dropping results", false, statements::discarded_results),
    ("dropping arguments", false, expressions::fewer_arguments),
    ("dropping parentheses", false, expressions::without_parentheses),
    ("simplifying declarations", false, declarations::simpler),
];

/// Delta debugging needs fewer runs for a smaller kernel.
const FEWEST_TOKENS_TO_ISOLATE: usize = 70;

/// The formatted kernel, and the text of each function to keep.
pub fn normalize(kernel: &str, keep: &[String]) -> Result<(String, Vec<String>), String> {
    let kernel = format::format(kernel);
    let outline = Outline::new(&kernel).ok_or("the kernel is not WGSL")?;
    let text = |name: &String| match outline.item(name).filter(|_| outline.is_function(name)) {
        Some(function) => Ok(outline.text(&function.place).into()),
        None => Err(format!("the kernel has no function `{name}` to keep")),
    };
    let protected = keep.iter().map(text).collect::<Result<_, _>>()?;
    Ok((kernel, protected))
}

fn roots(search: &Search<impl Host>) -> Vec<String> {
    search.best.parts.passes.iter().map(|pass| &pass.0).chain(&search.options.keep).cloned().collect()
}

pub async fn reduce(search: &mut Search<'_, impl Host>) {
    let (mut sweep, mut isolated_at) = (choose_sweep(search).await, usize::MAX);
    loop {
        // What has not worked may, once much else has gone.
        while search.signature.is_mismatch()
            && search.best.reference.is_some()
            && search.progress.tokens <= isolated_at / 3 * 2
        {
            isolated_at = search.progress.tokens;
            if isolated_at > FEWEST_TOKENS_TO_ISOLATE && isolate::isolate(search, sweep).await {
                sweep = choose_sweep(search).await;
            }
        }
        let (roots, before) = (roots(search), search.best.size());
        for (step, needs_run, find) in PASSES {
            let find = |search: &Search<_>| {
                let Candidate { parts, plan, reference, .. } = &search.best;
                let Some(mut known) = Known::new(parts, plan) else { return Vec::new() };
                if needs_run && reference.is_some() {
                    known.look_at_run(plan, &search.settings(), None);
                }
                find(&known)
            };
            search.pass(step, find, |text| sweep.tidy(&text, &roots)).await;
        }
        crate::launch::shrink_passes(search).await;
        if search.best.size() == before {
            return;
        }
    }
}

/// The most thorough way that keeps the finding.
async fn choose_sweep(search: &mut Search<'_, impl Host>) -> Sweep {
    search.begin("dropping unused code");
    for sweep in [Sweep::Thorough, Sweep::Gentle].into_iter().skip(usize::from(search.signature.is_in_compiler())) {
        let Some(swept) = sweep.tidy(&search.best.parts.kernel, &roots(search)) else { continue };
        if swept == search.best.parts.kernel || search.first_of([search.with_kernel(swept)]).await.is_some() {
            return sweep;
        }
    }
    Sweep::Nothing
}
