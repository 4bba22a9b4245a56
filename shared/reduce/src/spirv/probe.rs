//! Finds the first value that a target gets wrong, by showing a sample of the values in each run.

use super::code::Code;
use super::definitions::Definitions;
use super::flat::Flat;
use super::graph::Graph;
use super::instruction::Word;
use super::scratch::{Scratch, Shape};
use crate::Host;
use crate::candidate::Candidate;
use crate::search::Search;
use kerf_reference::Settings;
use kerf_verdict::Difference;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A run shows this many of the last values, and as many of the earlier ones. A driver is slow to compile a store.
const SAMPLE: usize = 16;
const MOST_RUNS: usize = 10;
/// What an invocation evaluates more often than this is not shown. Its effect is seen in what follows.
const MOST_ROUNDS: u64 = 1024;
const MOST_WORDS: u64 = 1 << 20;

#[derive(Clone)]
pub struct Value {
    pub id: Word,
    pub shape: Shape,
    /// How many evaluations of each invocation are shown.
    pub rounds: u64,
}

pub struct FirstWrong {
    pub value: Value,
    /// Its number in the grid.
    pub invocation: u64,
    /// Which of its evaluations it is, from 0.
    pub round: u64,
    pub differences: Vec<Difference>,
}

/// Those of `code`, which is the known module or a part of it, in the order of their first evaluations.
fn values(flat: &Flat, code: &Code) -> Option<Vec<Value>> {
    let (definitions, function) = (Definitions::new(code), &code.functions[flat.entry(code)?]);
    let (graph, invocations, mut values) = (Graph::new(function), flat.grid().iter().product::<u64>(), Vec::new());
    for (index, block) in function.blocks.iter().enumerate() {
        let most_rounds = if graph.is_in_cycle(index) { MOST_ROUNDS } else { 1 };
        for id in block.body.iter().filter_map(|it| it.result.clone()) {
            let Some((site, shape)) = flat.known.sites.get(&id).zip(Shape::of(&definitions, &id)) else { continue };
            // Some invocations go round more often than the average.
            let rounds = site.count.min(4 * site.count / invocations + 8).min(most_rounds);
            let fits = 2 * SAMPLE as u64 * shape.words() * rounds * invocations <= MOST_WORDS;
            values.extend((fits && site.count <= MOST_ROUNDS * invocations).then_some(Value { id, shape, rounds }));
        }
    }
    values.sort_by_key(|value| flat.known.sites[&value.id].time);
    Some(values)
}

/// The last ones, and an even spread of the others.
fn sample(values: &[Value]) -> Vec<Value> {
    let (earlier, last) = values.split_at(values.len().saturating_sub(SAMPLE));
    earlier.iter().step_by(earlier.len().div_ceil(SAMPLE).max(1)).chain(last).cloned().collect()
}

/// Of these places, each an index into `values`, a round and an invocation.
fn earliest(flat: &Flat, values: &[Value], places: &HashSet<(usize, u64, u64)>) -> Option<(usize, u64, u64)> {
    let first @ (_, round, invocation) = *places.iter().min()?;
    if round == 0 {
        return Some(first);
    }
    // What is wrong in a later round of a loop may only be so because of a later value of an earlier round.
    let indices: HashMap<&Word, usize> = values.iter().enumerate().map(|(index, it)| (&it.id, index)).collect();
    let history = flat.history(invocation);
    let mut steps = history.iter().filter_map(|step| Some((*indices.get(&step.id)?, step.round, invocation)));
    steps.find(|place| places.contains(place)).or(Some(first))
}

/// One run, which gives the first of these values that is wrong, and those that are right.
async fn run(
    search: &mut Search<'_, impl Host>,
    flat: &Flat,
    code: &Code,
    values: &[Value],
) -> Option<(FirstWrong, Vec<Word>)> {
    let mut scratch = Scratch::new(code.clone(), &flat.base, flat.entry(code)?, flat.grid());
    let (invocations, name) = (flat.grid().iter().product::<u64>(), scratch.name.clone());
    let show = |(at, it): (usize, &Value)| {
        scratch.show(&it.id, &it.shape, it.rounds, invocations == 1 && at + 1 == values.len())
    };
    let starts: Vec<u64> = values.iter().enumerate().map(show).collect::<Option<_>>()?;
    let parts = scratch.finish(flat.base.parts.clone(), &flat.known.tidy);
    let settings = Settings { step_budget: 16 * search.settings().step_budget, ..search.settings() };
    let (mut shown, _) = Candidate::read(parts, &settings, Some(&Default::default()))?;
    let buffers = &shown.plan.job.buffers;
    let is_scratch = |buffer: usize| buffers[buffer].name == name || (code.is_opencl() && buffer + 1 == buffers.len());
    let others = shown.plan.outputs.iter_mut().filter(|output| !is_scratch(output.buffer));
    others.for_each(|output| output.tolerance = Some(kerf_case::Tolerance::Ignore));
    let reference = shown.reference.as_ref()?;
    search.progress.candidates += 1;
    search.progress.target_runs += 1;
    let differences = shown.provoke(search.host, &search.signature.culprits[0], Some(reference), false).await?;
    let place = |difference: &Difference| {
        let word = difference.leaf.offset as u64 / 4;
        let index = starts.partition_point(|&start| start <= word) - 1;
        let within = word - starts[index];
        (index, within / invocations % values[index].rounds, within % invocations)
    };
    let places: HashSet<_> = differences.iter().map(place).collect();
    let found = earliest(flat, values, &places)?;
    let wrong: HashSet<usize> = places.iter().map(|it| it.0).collect();
    // A long list of differences is cut short, so it vouches for nothing past its end.
    let right = (0..*wrong.iter().max()?).filter(|index| !wrong.contains(index)).map(|index| values[index].id.clone());
    let differences = differences.into_iter().filter(|it| place(it) == found).collect();
    Some((
        FirstWrong { value: values[found.0].clone(), round: found.1, invocation: found.2, differences },
        right.collect(),
    ))
}

/// The ids that a value depends on, other than through values that are right.
fn suspects(flat: &Flat, code: &Code, value: &Value, right: &HashSet<Word>) -> Option<HashSet<Word>> {
    let (mut code, entry) = (code.clone(), flat.entry(code)?);
    // This module is only looked at, so a value can do without its operands.
    let settled = code.functions[entry].body_mut().filter(|it| right.contains(it.id()));
    settled.for_each(|it| it.rewrite(&format!("Right {}", it.operand(0))));
    let mut scratch = Scratch::new(code, &flat.base, entry, [1; 3]);
    scratch.show(&value.id, &value.shape, 1, true)?;
    let needed = Code::read(&scratch.finish(flat.base.parts.clone(), &flat.known.tidy).kernel)?;
    Some(needed.instructions().filter_map(|it| it.result.clone()).collect())
}

/// For each value that was computed before the wrong one, when that last was.
fn times_before(flat: &Flat, wrong: &FirstWrong) -> HashMap<Word, u64> {
    let history = if wrong.round == 0 { Rc::default() } else { flat.history(wrong.invocation) };
    if let Some(end) = history.iter().position(|step| step.id == wrong.value.id && step.round == wrong.round) {
        return history[..end].iter().map(|step| step.id.clone()).zip(0..).collect();
    }
    let (sites, end) = (&flat.known.sites, flat.known.sites[&wrong.value.id].time);
    sites.iter().filter(|(_, site)| site.time < end).map(|(id, site)| (id.clone(), site.time)).collect()
}

/// Whether it was computed, from nothing but constants and values that are right. One that was skipped shows as zero.
fn is_origin(code: &Code, wrong: &FirstWrong, right: &HashSet<Word>) -> bool {
    let is_sound = |id: &Word| right.contains(id) || code.global(id).is_some_and(|it| !it.is("OpVariable"));
    let own = code.instructions().find(|it| it.id() == &*wrong.value.id);
    own.is_some_and(|it| !it.needs_context() && it.inputs().all(is_sound))
        && wrong.differences.iter().any(|it| it.wrong != 0)
}

/// `code` is the known module, or a part of it. Each run looks closer at what the last one's find depends on.
pub async fn first_wrong(search: &mut Search<'_, impl Host>, flat: &Flat, code: &Code) -> Option<FirstWrong> {
    let (mut unseen, mut right, mut found) = (values(flat, code)?, HashSet::new(), None::<FirstWrong>);
    for _ in 0..MOST_RUNS {
        let mut shown = sample(&unseen);
        unseen.retain(|value| shown.iter().all(|it| it.id != value.id));
        shown.extend(found.as_ref().map(|it| it.value.clone()));
        shown.sort_by_key(|value| flat.known.sites[&value.id].time);
        let Some((wrong, settled)) = run(search, flat, code, &shown).await else { break };
        right.extend(settled);
        let wrong = found.insert(wrong);
        if is_origin(code, wrong, &right) {
            break;
        }
        let (suspects, times) =
            (suspects(flat, code, &wrong.value, &right).unwrap_or_default(), times_before(flat, wrong));
        unseen.retain(|value| suspects.contains(&value.id) && times.contains_key(&value.id));
        unseen.sort_by_key(|value| times[&value.id]);
        if unseen.is_empty() {
            break;
        }
    }
    found
}
