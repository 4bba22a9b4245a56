//! A record of a run that can be asked which code ran, what values an expression had, and what an
//! output depends on.
//!
//! Coverage is of the whole run. Values and dependences are kept for the workgroups from the first on,
//! as far as [`limits::TRACED_STEPS`](crate::limits::TRACED_STEPS) allows, and for the one in focus.

mod control;
mod lineage;
mod slice;
mod survey;

pub use crate::machine::{Keep as Focus, Operations};
pub use slice::Slice;
pub use survey::{Audit, Site, Survey, Window};

use crate::arithmetic::{Mark, Value};
use crate::compile::{Compiled, compile};
use crate::ir::Instruction;
use crate::machine::{Recorder, Segment, coordinates};
use crate::{ReadError, Settings, run};
use kerf_model::{Job, Leeway, Outcome, Resource, Scalar, Span, Transfer};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub pass: usize,
    pub workgroup: [u32; 3],
    /// Its `local_invocation_index`.
    pub index: u32,
}

/// One scalar of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
    pub leeway: Leeway,
}

/// One evaluation of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evaluation {
    pub span: Span,
    pub invocation: Invocation,
    pub value: Vec<Number>,
}

/// What a slice needs to know of a pass.
struct Pass {
    workgroups: [u32; 3],
    transfers: Vec<Transfer>,
    /// The index in the job of each variable that is a buffer.
    buffers: HashMap<usize, usize>,
}

pub struct Trace {
    /// The same as a run without a trace gives.
    pub outcome: Outcome,
    /// What the run took of its budget.
    pub steps: u64,
    compiled: Compiled,
    recorder: Recorder,
    passes: Vec<Pass>,
    /// The name and size of each.
    buffers: Vec<(String, usize)>,
    grain: usize,
    subgroup_size: usize,
}

impl Trace {
    pub fn new(job: &Job, settings: &Settings, focus: Focus) -> Result<Self, ReadError> {
        Ok(Self::record(job, compile(job, true)?, settings, focus))
    }

    /// It has no values, and so room for a run several times as long.
    pub fn for_slices(job: &Job, settings: &Settings, focus: Focus) -> Result<Self, ReadError> {
        Ok(Self::record(job, compile(job, false)?, settings, focus))
    }

    pub(crate) fn record(job: &Job, compiled: Compiled, settings: &Settings, focus: Focus) -> Self {
        let (run, mut recorder) = (compiled.run(job, settings), Recorder::new(focus));
        let report = run.execute(Some(&mut recorder), None);
        let passes = run.dispatches.iter().map(|dispatch| Pass {
            workgroups: dispatch.workgroups,
            transfers: dispatch.transfers.into(),
            buffers: dispatch.bind(&run.buffers).unwrap_or_default().into_iter().collect(),
        });
        Self {
            steps: report.steps,
            outcome: run::outcome(job, settings, report),
            passes: passes.collect(),
            buffers: run.buffers.iter().map(|buffer| (buffer.name.clone(), buffer.bytes.len())).collect(),
            grain: run.grain(),
            subgroup_size: run.subgroup_size as usize,
            recorder,
            compiled,
        }
    }

    pub(crate) fn resources(&self) -> &[Resource] {
        &self.compiled.resources
    }

    /// Whether the values and dependences of every workgroup were kept.
    pub fn is_whole(&self) -> bool {
        !self.recorder.has_gaps && !self.recorder.segments.iter().any(|segment| segment.is_cut)
    }

    /// Each piece of source that the passes have code for, in order, and how often an invocation ran it.
    pub fn coverage(&self) -> Vec<(Span, u64)> {
        let mut all = HashMap::<Span, u64>::new();
        for (pass, counts) in self.recorder.counts.iter().enumerate() {
            let (program, mut own) = (self.compiled.program(pass), HashMap::<Span, u64>::new());
            // A jump that closes a block has whatever span came last, so it tells nothing of that span.
            let is_telling = |pc: &usize| !matches!(program.code[*pc], Instruction::Jump(_) | Instruction::Return);
            for pc in (0..counts.len()).filter(is_telling) {
                let most = own.entry(program.spans[pc]).or_default();
                *most = counts[pc].max(*most);
            }
            own.into_iter().for_each(|(span, count)| *all.entry(span).or_default() += count);
        }
        let mut coverage: Vec<_> = all.into_iter().collect();
        coverage.sort_unstable_by_key(|(span, _)| (span.start, span.end));
        coverage
    }

    /// The values that the expression at `span` had in one invocation, in order.
    pub fn values(&self, span: Span, invocation: Invocation) -> Vec<Vec<Number>> {
        self.evaluations(|at, by| (at, by) == (span, invocation)).map(|evaluation| evaluation.value).collect()
    }

    /// The evaluations that are wanted, in the order in which they were made.
    pub fn evaluations<'a>(
        &'a self,
        is_wanted: impl Fn(Span, Invocation) -> bool + Copy + 'a,
    ) -> impl Iterator<Item = Evaluation> + 'a {
        self.recorder.segments.iter().flat_map(move |segment| {
            let (program, first) = (self.compiled.program(segment.pass), self.invocation(segment, 0));
            segment.steps.iter().filter_map(move |step| {
                let Instruction::Observe(parts) = &program.code[step.pc as usize] else { return None };
                let (span, invocation) =
                    (program.spans[step.pc as usize], Invocation { index: step.lane.into(), ..first });
                let numbers = parts.iter().zip(&segment.values[step.data as usize..]);
                let value = numbers.map(|(&(_, scalar), &value)| number(scalar, value));
                (!parts.is_empty() && is_wanted(span, invocation)).then(|| Evaluation {
                    span,
                    invocation,
                    value: value.collect(),
                })
            })
        })
    }

    fn invocation(&self, segment: &Segment, index: u32) -> Invocation {
        let workgroup = coordinates(segment.workgroup, self.passes[segment.pass].workgroups);
        Invocation { pass: segment.pass, workgroup, index }
    }
}

fn number(scalar: Scalar, Value { bits, mark }: Value) -> Number {
    let leeway = match mark {
        Mark::Bounded(real) => Leeway::Bounded(scalar.nearest(real.precise.low), scalar.nearest(real.precise.high)),
        Mark::Range { low, high, .. } => Leeway::Bounded(low, high),
        _ => mark.doubt().map_or(Leeway::Exact, Leeway::Open),
    };
    Number { scalar, bits, leeway }
}
