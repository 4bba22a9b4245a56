//! Finds the first value that a target gets wrong, by showing a sample of the values in each run.

use super::code::Code;
use super::definitions::Definitions;
use super::graph::Graph;
use super::instruction::Word;
use super::known::Known;
use super::scratch::{Scratch, Shape};
use crate::Host;
use crate::candidate::Candidate;
use crate::search::Search;
use kerf_verdict::Difference;

/// A run shows this many of the last values, and as many of the earlier ones. A driver is slow to compile a store.
const SAMPLE: usize = 16;
const MOST_RUNS: usize = 8;
/// What an invocation evaluates more often than this is not shown. Its effect is seen in what follows.
const MOST_ROUNDS: u64 = 64;
const MOST_WORDS: u64 = 1 << 20;

/// An entry point with its calls inlined, and a run of it. Its pass is the last.
pub struct Flat {
    pub base: Candidate,
    pub known: Known,
    pub workgroup_size: [u32; 3],
}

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

impl Flat {
    pub fn pass(&self) -> usize {
        self.base.parts.passes.len() - 1
    }

    pub fn entry(&self, code: &Code) -> Option<usize> {
        code.entry(&self.base.parts.passes[self.pass()].0)
    }

    pub fn grid(&self) -> [u64; 3] {
        let workgroups = self.base.parts.passes[self.pass()].1;
        std::array::from_fn(|axis| u64::from(workgroups[axis]) * u64::from(self.workgroup_size[axis]))
    }

    /// Those of `code`, which is the known module or a part of it, in the order of their first evaluations.
    fn values(&self, code: &Code) -> Option<Vec<Value>> {
        let (definitions, function) = (Definitions::new(code), &code.functions[self.entry(code)?]);
        let (graph, invocations, mut values) = (Graph::new(function), self.grid().iter().product::<u64>(), Vec::new());
        for (index, block) in function.blocks.iter().enumerate() {
            let most_rounds = if graph.is_in_cycle(index) { MOST_ROUNDS } else { 1 };
            for id in block.body.iter().filter_map(|it| it.result.clone()) {
                let Some((site, shape)) = self.known.sites.get(&id).zip(Shape::of(&definitions, &id)) else { continue };
                let rounds = site.count.min(most_rounds);
                let fits = 2 * SAMPLE as u64 * shape.words() * rounds * invocations <= MOST_WORDS;
                values.extend((fits && site.count <= MOST_ROUNDS * invocations).then_some(Value { id, shape, rounds }));
            }
        }
        values.sort_by_key(|value| self.known.sites[&value.id].time);
        Some(values)
    }
}

/// The last ones, and an even spread of those after `settled`.
fn sample(values: &[Value], settled: usize) -> Vec<Value> {
    let (earlier, last) = values.split_at(values.len().saturating_sub(SAMPLE));
    let earlier = earlier.get(settled..).filter(|it| !it.is_empty()).unwrap_or(earlier);
    earlier.iter().step_by(earlier.len().div_ceil(SAMPLE).max(1)).chain(last).cloned().collect()
}

/// One run, which gives the first of these values that is wrong.
async fn run(search: &mut Search<'_, impl Host>, flat: &Flat, code: &Code, values: &[Value]) -> Option<FirstWrong> {
    let mut scratch = Scratch::new(code.clone(), &flat.base, flat.entry(code)?, flat.grid());
    let (invocations, name) = (flat.grid().iter().product::<u64>(), scratch.name.clone());
    let show = |(at, it): (usize, &Value)| {
        scratch.show(&it.id, &it.shape, it.rounds, invocations == 1 && at + 1 == values.len())
    };
    let starts: Vec<u64> = values.iter().enumerate().map(show).collect::<Option<_>>()?;
    let parts = scratch.finish(flat.base.parts.clone(), &flat.known.tidy);
    let (mut shown, _) = Candidate::read(parts, &search.settings(), Some(&Default::default()))?;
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
    // In a loop, what is wrong in a later round may only be so because of a later value of an earlier round.
    let (first, ..) = differences.iter().map(place).min()?;
    let is_rival = |index: usize| index == first || (values[first].rounds > 1 && values[index].rounds > 1);
    let found = differences.iter().map(place).filter(|it| is_rival(it.0)).min_by_key(|it| (it.1, it.0))?;
    let differences = differences.into_iter().filter(|it| place(it) == found).collect();
    Some(FirstWrong { value: values[found.0].clone(), round: found.1, invocation: found.2, differences })
}

/// `code` is the known module, or a part of it. Each run looks closer at what the last one's find depends on.
pub async fn first_wrong(search: &mut Search<'_, impl Host>, flat: &Flat, code: &Code) -> Option<FirstWrong> {
    let time = |value: &Value| flat.known.sites[&value.id].time;
    let (mut values, mut settled, mut found) = (flat.values(code)?, 0, None::<FirstWrong>);
    for _ in 0..MOST_RUNS {
        let shown = sample(&values, settled);
        let Some(wrong) = run(search, flat, code, &shown).await else { break };
        let is_final = shown.len() == values.len() || found.as_ref().is_some_and(|it| it.value.id == wrong.value.id);
        let Value { id, shape, rounds } = &found.insert(wrong).value.clone();
        if is_final {
            break;
        }
        let mut scratch = Scratch::new(code.clone(), &flat.base, flat.entry(code)?, [1; 3]);
        scratch.show(id, shape, 1, true)?;
        let needed = Code::read(&scratch.finish(flat.base.parts.clone(), &flat.known.tidy).kernel)?;
        let (needed, own_time) = (Definitions::new(&needed), flat.known.sites[id].time);
        values.retain(|it| needed.get(&it.id).is_some() && (time(it) <= own_time || (*rounds > 1 && it.rounds > 1)));
        let last_right = shown.iter().map(time).rfind(|&it| it < own_time);
        settled = values.partition_point(|it| Some(time(it)) <= last_right);
    }
    found
}
