//! Finds the first value that a target gets wrong, in one run: every statement logs what it computes.

use super::log::{Injection, LOG, Log, Logged};
use super::outline::{Action, Form};
use super::values::{Known, is_composite};
use crate::Host;
use crate::candidate::Candidate;
use crate::search::Search;
use kerf_case::Parts;
use kerf_reference::Settings;
use kerf_reference::trace::Invocation;
use kerf_verdict::{Difference, Trial};
use std::ops::ControlFlow;

/// What one invocation evaluates more often than this is not logged. Its effect shows in what follows.
const MOST_EVALUATIONS: u64 = 512;
const MOST_MASKED: usize = 8;
const QUICK_SITES: usize = 200;
const MOST_WORDS: u64 = 1 << 20;

pub struct FirstWrong {
    pub expression: usize,
    pub invocation: Invocation,
    /// Which evaluation in that invocation it is, from 1.
    pub count: u64,
    pub differences: Vec<Difference>,
}

/// Which sites are logged. Fewer disturb an optimiser less, and are quicker to compile.
#[derive(Clone, Copy)]
pub enum Share {
    /// All of a kernel of common size, and of a larger one as many, with every function's result.
    Quick,
    /// Only where that is more.
    All,
    Third(usize),
}

impl Share {
    fn of(self, known: &Known, sites: Vec<usize>) -> Vec<usize> {
        let outline = &known.outline;
        let is_result = |id: usize| {
            outline.expressions[id].statement.is_some_and(|it| outline.statements[it].action == Action::Return)
        };
        let stride = (sites.len() / QUICK_SITES).max(1);
        let is_chosen = |&(index, id): &(usize, usize)| match self {
            Self::Quick => index % stride == 0 || is_result(id),
            Self::All => stride > 1,
            Self::Third(which) => index % 3 == which,
        };
        sites.into_iter().enumerate().filter(is_chosen).map(|(_, id)| id).collect()
    }
}

/// The values that statements store, test, return or pass on.
pub fn sites(known: &Known, invocations: u64) -> Vec<usize> {
    let outline = &known.outline;
    let is_wanted = |&id: &usize| {
        let Some(statement) = outline.expressions[id].statement.filter(|&it| !outline.is_header(it)) else {
            return false;
        };
        let statement = &outline.statements[statement];
        let root = std::iter::successors(Some(id), |&it| outline.expressions[it].parent).last();
        let is_plain = match statement.action {
            Action::Assign { .. } => root == statement.expressions.get(1).copied(),
            Action::Loop => false,
            _ => root == statement.expressions.first().copied(),
        };
        let is_passed =
            |parent: usize| matches!(&outline.expressions[parent].form, Form::Call(name) if outline.is_function(name));
        is_plain && outline.expressions[id].parent.is_none_or(is_passed)
    };
    let can_log = |&id: &usize| {
        known.fact(id).zip(known.site(id)).is_some_and(|(fact, site)| {
            let is_narrow = site.first.iter().all(|number| number.scalar.size() <= 4);
            let is_simple = is_composite(&fact.ty) || fact.ty == site.first[0].scalar.name();
            !fact.is_constant && is_narrow && is_simple && site.count <= MOST_EVALUATIONS * invocations
        })
    };
    (0..outline.expressions.len()).filter(is_wanted).filter(can_log).collect()
}

/// Gives each invocation's first wrong word, with its place in the log.
fn first_differences(logging: &Candidate, log: usize, words: u64, pair: [Trial; 2]) -> Vec<(u64, Difference)> {
    let mut found: Vec<(u64, Difference)> = Vec::new();
    kerf_verdict::differences(&logging.plan, &pair, |difference| {
        let place = difference.leaf.offset as u64 / 4;
        let is_first = found.last().is_none_or(|last| last.0 / words != place / words);
        // The last word of each invocation takes whatever has no room.
        found.extend(
            (difference.output == log && is_first && !(place + 1).is_multiple_of(words)).then_some((place, difference)),
        );
        ControlFlow::Continue(())
    });
    found
}

/// `known` has the survey of `base`, whose passes end with the writer's.
///
/// A wrong value that never reaches an output is another bug than the case's own. So `ref` is made to
/// go wrong in the same way, and if its outputs stay as they were, the next difference is looked for.
pub async fn first_wrong(
    search: &mut Search<'_, impl Host>,
    known: &Known<'_>,
    base: &Candidate,
    writer: Invocation,
    share: Share,
) -> Option<FirstWrong> {
    let (job, pass) = (&base.plan.job, &base.plan.job.passes[writer.pass]);
    let product = |sizes: [u32; 3]| sizes.map(u64::from).iter().product::<u64>();
    let width =
        product(kerf_reference::read_wgsl(&base.parts.kernel).ok()?.workgroup_size(&pass.entry, &job.constants).ok()?);
    let invocations = width * product(pass.workgroups);
    let sites = Some(share.of(known, sites(known, invocations))).filter(|sites| !sites.is_empty())?;
    let total: u64 =
        sites.iter().filter_map(|&id| known.site(id)).map(|site| site.count * site.first.len() as u64).sum();
    let words = (total.min(4 * total.div_ceil(invocations) + 256) + 2).min(MOST_WORDS / width);
    let settings = Settings { step_budget: 32 * search.settings().step_budget, ..search.settings() };
    let read = |logged, injections: &[Injection]| {
        let kernel = Log { known, sites: &sites, writer, words, logged, injections }.instrument(&base.parts)?;
        let mut parts = Parts { kernel, ..base.parts.clone() };
        parts.directives.push(format!("buffer {LOG} u32 = 0*{}", words * width));
        Candidate::read(parts, &settings, Some(&Default::default())).map(|it| it.0)
    };
    let mut logging = read(Logged::Value, &[])?;
    let log = logging.plan.outputs.iter().position(|it| logging.plan.job.buffers[it.buffer].name == LOG)?;
    let others = logging.plan.outputs.iter_mut().enumerate().filter(|(index, _)| *index != log);
    others.for_each(|(_, output)| output.tolerance = Some(kerf_case::Tolerance::Ignore));
    let honest = logging.reference.clone()?;
    search.progress.candidates += 1;
    search.progress.target_runs += 1;
    let (mut trial, _) =
        logging.provoke_trial(search.host, &search.signature.culprits[0], Some(&honest), false).await?;
    trial.outcome.subgroup_sizes.clone_from(&honest.outcome.subgroup_sizes);
    let (mut injections, mut judge) = (Vec::new(), honest.clone());
    while injections.len() < MOST_MASKED {
        let column = |logged| {
            let bytes = read(logged, &injections)?.reference?.outcome.buffers.swap_remove(log).bytes;
            Some(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect::<Vec<_>>())
        };
        let (tags, mut found) =
            (column(Logged::Site)?, first_differences(&logging, log, words, [judge, trial.clone()]));
        found.retain(|(place, _)| tags[*place as usize] != 0);
        // One invocation's wrong value may come from another's. `ref` runs them in an order that keeps to the barriers.
        let times = if found.len() > 1 { column(Logged::Time)? } else { Vec::new() };
        let (place, difference) = found.into_iter().min_by_key(|(place, _)| times.get(*place as usize))?;
        injections.push((place, difference.wrong as u32));
        let outputs = |trial: &Trial| {
            let others = trial.outcome.buffers.iter().enumerate().filter(|(index, _)| *index != log);
            others.map(|(_, contents)| contents.bytes.clone()).collect::<Vec<_>>()
        };
        if let Some(misled) = read(Logged::Value, &injections)?.reference.filter(|it| outputs(it) == outputs(&honest)) {
            judge = misled;
            continue;
        }
        let tags = &tags[(place - place % words) as usize..=place as usize];
        let tag = tags.last()? & !1;
        return Some(FirstWrong {
            expression: *sites.get((tag / 2).checked_sub(1)? as usize)?,
            invocation: Invocation { index: (place / words) as u32, ..writer },
            count: tags.iter().filter(|&&it| it == tag).count() as u64,
            differences: vec![difference],
        });
    }
    None
}
