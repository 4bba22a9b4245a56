//! Reduces WGSL through its syntax tree, and never through naga, which would fold its own bugs in or out.
//!
//! A mismatch is first sliced, probed for its first wrong value and extracted, which takes a few runs
//! whatever the kernel's size. Delta debugging does the rest, and all of it for any other finding.

mod declarations;
mod expressions;
mod extract;
mod format;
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
use extract::Style;
use kerf_reference::trace::{Invocation, Window};
use outline::Outline;
use sweep::Sweep;
use values::Known;

/// What it is doing, whether it needs to know what ran, and its edits.
type Pass = (&'static str, bool, fn(&Known) -> Vec<Edit>);

const PASSES: [Pass; 13] = [
    ("dropping code that never ran", true, statements::unrun),
    ("emptying functions", false, statements::empty_bodies),
    ("dropping unused declarations", false, declarations::unused),
    ("removing statements", true, statements::removals),
    ("flattening blocks", true, statements::unwrappings),
    ("inlining functions", false, statements::inlined_functions),
    ("replacing expressions by their values", true, |known| expressions::frozen(known, true)),
    ("hoisting operands", false, expressions::hoisted),
    ("inlining variables", false, statements::inlined_locals),
    ("replacing expressions that vary", true, |known| expressions::frozen(known, false)),
    ("dropping arguments", false, expressions::fewer_arguments),
    ("dropping parentheses", false, expressions::without_parentheses),
    ("simplifying declarations", false, declarations::simpler),
];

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
    if search.signature.is_mismatch() && search.best.reference.is_some() {
        isolate(search).await;
    }
    let (roots, sweep) = (roots(search), choose_sweep(search).await);
    loop {
        let before = search.best.size();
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

/// Tries to get from a mismatch straight to the code that makes it.
async fn isolate(search: &mut Search<'_, impl Host>) {
    search.begin("slicing");
    let (settings, roots) = (search.settings(), roots(search));
    let (sliced, writer) = slice::slice(&search.best, &settings).unzip();
    let writer = writer.unwrap_or(Invocation { pass: search.best.parts.passes.len() - 1, workgroup: [0; 3], index: 0 });
    let sliced =
        sliced.and_then(|kernel| Sweep::Thorough.tidy(&kernel, &roots)).filter(|it| *it != search.best.parts.kernel);
    let kernels = sliced.iter().cloned().chain([search.best.parts.kernel.clone()]);
    for kernel in kernels.filter(|_| search.protected.is_empty()).collect::<Vec<_>>() {
        let mut parts = search.with_kernel(kernel);
        parts.passes.truncate(writer.pass + 1);
        let base = Candidate::read(parts, &settings, Some(&search.guard.operations)).map(|it| it.0);
        let Some(base) = base.filter(|base| base.reference.is_some() && base.may_mismatch(&search.guard)) else {
            continue;
        };
        match extract_first_wrong(search, &base, writer).await {
            Some(true) => return,
            Some(false) => break,
            None => {}
        }
    }
    search.first_of(sliced.map(|kernel| search.with_kernel(kernel))).await;
}

/// `None` if the target got no logged value wrong.
async fn extract_first_wrong(search: &mut Search<'_, impl Host>, base: &Candidate, writer: Invocation) -> Option<bool> {
    search.begin("finding the first wrong value");
    let (settings, mut known) = (search.settings(), Known::new(&base.parts, &base.plan)?);
    known.look_at_run(&base.plan, &settings, None);
    let wrong = probe::first_wrong(search, &known, base, writer).await?;
    if base.computes_nothing_new() {
        search.guard.learn(&wrong.differences);
    }
    search.begin("extracting the first wrong value");
    let until = known.span(&known.outline.expressions[known.bare(wrong.expression)].place);
    for window in extract::windows(&known, &wrong).into_iter().map(<[usize]>::to_vec).collect::<Vec<_>>() {
        let statement = known.span(&known.outline.statements[window[0]].place).start;
        known.look_at_run(
            &base.plan,
            &settings,
            Some(Window { invocation: wrong.invocation, statement, until, count: wrong.count }),
        );
        let styles = [(false, false), (false, true), (true, false), (true, true)];
        let styles = styles.map(|(loads_inputs, keeps_every_value)| Style { loads_inputs, keeps_every_value });
        if search
            .first_of(styles.into_iter().filter_map(|style| extract::extract(&known, base, &wrong, &window, style)))
            .await
            .is_some()
        {
            return Some(true);
        }
    }
    Some(false)
}
