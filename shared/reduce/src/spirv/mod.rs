//! Reduces SPIR-V, for Vulkan and for OpenCL, as text with one instruction a line.
//!
//! A mismatch is first sliced, probed for its first wrong value and extracted. Delta debugging does the rest, and
//! all of it for any other finding. No edit makes an `OpUndef`: what loses its definition becomes a constant.

mod code;
mod control;
mod declarations;
mod definitions;
mod extract;
mod flat;
mod graph;
mod inline;
mod instruction;
mod isolate;
mod known;
mod launch;
mod probe;
mod scratch;
mod tidy;
mod values;

use crate::Host;
use crate::Tools;
use crate::candidate::Candidate;
use crate::edit::Edit;
use crate::search::Search;
use code::{Code, Function};
use instruction::Word;
use kerf_spirv::Module;
use known::Known;
use tidy::{Sweep, Tidy};

/// What it is doing, whether it needs to know what ran, and its edits.
type Pass = (&'static str, bool, fn(&Known) -> Vec<Edit>);

const DEBUG_INFORMATION: Pass = ("dropping debug information", false, declarations::debug_information);

const PASSES: [Pass; 13] = [
    ("dropping code that never ran", true, control::untaken),
    ("emptying functions", false, control::empty_bodies),
    ("dropping unused declarations", false, declarations::unused),
    ("removing instructions", false, control::removals),
    ("removing branches", false, control::arms),
    ("inlining functions", false, control::inlined),
    ("replacing instructions by their values", true, values::steady),
    ("hoisting operands", false, values::hoisted),
    ("merging blocks", false, control::shortcuts),
    ("reusing values", false, values::repeated),
    ("forwarding stores", false, values::forwarded),
    ("replacing values that vary", true, values::varying),
    ("dropping decorations and capabilities", false, declarations::optional),
];

/// By its `OpName`, its id or the name of its entry point.
fn function<'a>(code: &'a Code, name: &str) -> Option<&'a Function> {
    let is_called = |function: &&Function| {
        let mut names = code.all("OpName").filter(|it| it.operand(0) == function.id());
        // glslang adds the parameters' types.
        function.id()[1..] == *name.trim_start_matches('%')
            || names.any(|it| it.operand(1).trim_matches('"').split('(').next() == Some(name))
    };
    code.functions.iter().find(is_called).or_else(|| Some(&code.functions[code.entry(name)?]))
}

/// The module with one instruction a line, and the text of each function to keep.
pub fn normalize(kernel: &str, keep: &[String]) -> Result<(String, Vec<String>), String> {
    let module = Module::assemble(kernel).map_err(|error| error.message)?;
    let malformed = "the module has a block without a terminator, or outside any function";
    let mut code = Code::read(&module.to_string()).ok_or(malformed)?;
    code.rename(|id| Some(format!("%{}", module.id_name(id[1..].parse().ok()?)?).into()));
    let has_generator = module.words()[2] != 0;
    code.header = code.header.split_inclusive('\n').skip(usize::from(!has_generator)).collect();
    let kernel = code.to_string();
    let code = Code::read(&kernel).ok_or(malformed)?;
    let text = |name: &String| match function(&code, name) {
        Some(function) => Ok(kernel[function.place.clone()].into()),
        None => Err(format!("the module has no function `{name}` to keep")),
    };
    let protected = keep.iter().map(text).collect::<Result<_, _>>()?;
    Ok((kernel, protected))
}

fn tidy_for(search: &Search<impl Host>, sweep: Sweep) -> Tidy {
    let id = |text: &String| text.split(' ').next().map(Word::from);
    let entries = search.best.parts.passes.iter().map(|pass| pass.0.clone()).collect();
    Tidy { sweep, entries, kept: search.protected.iter().filter_map(id).collect(), only_output: None }
}

fn is_valid(kernel: &str) -> bool {
    let is_invalid = |module| matches!(kerf_reference::read_spirv(&module), Err(kerf_reference::ReadError::Invalid(_)));
    Module::assemble(kernel).is_ok_and(|module| !is_invalid(module))
}

async fn run(search: &mut Search<'_, impl Host>, (step, needs_run, find): Pass, tidy: &Tidy) {
    // A case for OpenCL is read without a check of its module, and one that `ref` cannot run gets no other.
    let needs_check = search.best.reference.is_none() && is_valid(&search.best.parts.kernel);
    let find = |search: &Search<_>| {
        let Some(mut known) = Known::new(&search.best, tidy) else { return Vec::new() };
        if needs_run {
            known.look_at_run(&search.best, &search.settings());
        }
        find(&known)
    };
    search.pass(step, find, |text| tidy.text(&text).filter(|text| !needs_check || is_valid(text))).await;
}

/// The most thorough way that keeps the finding.
async fn choose_sweep(search: &mut Search<'_, impl Host>, most: Sweep) -> Tidy {
    search.begin("dropping unused code");
    for sweep in [Sweep::Thorough, Sweep::Gentle].into_iter().filter(|&sweep| sweep <= most) {
        let tidy = tidy_for(search, sweep);
        let Some(swept) = tidy.text(&search.best.parts.kernel) else { continue };
        if swept == search.best.parts.kernel || search.first_of([search.with_kernel(swept)]).await.is_some() {
            return tidy;
        }
    }
    tidy_for(search, Sweep::Nothing)
}

pub async fn reduce(search: &mut Search<'_, impl Host>) {
    run(search, DEBUG_INFORMATION, &tidy_for(search, Sweep::Nothing)).await;
    if search.signature.is_mismatch() && search.best.reference.is_some() {
        isolate::isolate(search, &tidy_for(search, Sweep::Thorough)).await;
    }
    let (mut sweep, mut most) = (Sweep::Thorough, Sweep::Thorough);
    loop {
        let (before, tidy) = (search.best.size(), choose_sweep(search, most).await);
        // An edit may have lost the finding only through what was swept up after it.
        if std::mem::replace(&mut sweep, tidy.sweep) != tidy.sweep {
            search.forget_losses();
        }
        launch::shrink_workgroup(search, &tidy).await;
        for pass in PASSES {
            run(search, pass, &tidy).await;
        }
        launch::drop_parameters(search, &tidy).await;
        if search.best.size() < before {
            continue;
        }
        // A compiler may die on code that no output needs, and then the outputs can go.
        if sweep < Sweep::Thorough || !search.signature.is_in_compiler() {
            break;
        }
        most = Sweep::Gentle;
    }
    search.begin("renumbering");
    let renumbered = Code::read(&search.best.parts.kernel).and_then(declarations::renumbered);
    search.first_of(renumbered.map(|code| search.with_kernel(code.to_string()))).await;
}

/// Goes back to the last gain that the host's validator takes, if there is one. Gives a note if it refuses the best.
pub async fn validate(search: &mut Search<'_, impl Host>) -> Option<String> {
    let job = Some(&search.best.plan.job).filter(|job| !job.modules.is_empty())?;
    let objection = search.host.tools().objection(job).await?;
    for earlier in (0..search.history.len()).rev() {
        let Some((candidate, _)) = Candidate::read(search.history[earlier].clone(), &search.settings(), None) else {
            continue;
        };
        if search.host.tools().objection(&candidate.plan.job).await.is_none() {
            search.history.truncate(earlier);
            (search.progress.tokens, search.best) = (candidate.size().tokens, candidate);
            return Some(format!("a smaller case was given up, since {objection}"));
        }
    }
    Some(format!("{objection}; it refuses the first case too"))
}
