//! The entry point of the last pass with its calls inlined, and a run of it. Most of its values are computed once.

use super::code::Code;
use super::instruction::Word;
use super::known::Known;
use super::tidy::Tidy;
use super::{inline, launch};
use crate::candidate::Candidate;
use kerf_case::Parts;
use kerf_reference::Settings;
use kerf_reference::trace::{Focus, Invocation, Trace};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// One evaluation of a value.
pub struct Step {
    pub id: Word,
    /// How many there were before it in the invocation.
    pub round: u64,
    pub scalars: Vec<u64>,
}

pub struct Flat {
    pub base: Candidate,
    pub known: Known,
    workgroup_size: [u64; 3],
    settings: Settings,
    /// Of the invocation that was last asked for.
    history: RefCell<Option<(u64, Rc<[Step]>)>>,
}

impl Flat {
    pub fn new(parts: &Parts, tidy: &Tidy, settings: Settings) -> Option<Self> {
        let mut code = Code::read(&parts.kernel)?;
        let entry = code.entry(&parts.passes.last()?.0)?;
        inline::flatten(&mut code, entry, tidy);
        let flattened = Parts { kernel: tidy.code(code).to_string(), ..parts.clone() };
        let (base, _) = Candidate::read(flattened, &settings, Some(&Default::default()))?;
        let mut known = Known::new(&base, tidy)?;
        known.look_at_run(&base, &settings);
        let workgroup_size = launch::workgroup_size(&base, parts.passes.len() - 1)?.map(u64::from);
        Some(Self { base, known, workgroup_size, settings, history: RefCell::default() })
    }

    pub fn pass(&self) -> usize {
        self.base.parts.passes.len() - 1
    }

    pub fn entry(&self, code: &Code) -> Option<usize> {
        code.entry(&self.base.parts.passes[self.pass()].0)
    }

    /// The invocations along each axis. They are numbered along the first, then the second, then the third.
    pub fn grid(&self) -> [u64; 3] {
        let workgroups = self.base.parts.passes[self.pass()].1;
        std::array::from_fn(|axis| u64::from(workgroups[axis]) * self.workgroup_size[axis])
    }

    /// Without the code that never ran, which is quicker to compile but hides a branch that goes the wrong way.
    pub fn as_run(&self) -> Code {
        let mut code = self.known.code.clone();
        for block in code.functions.iter_mut().flat_map(|function| &mut function.blocks) {
            if let Some(jump) = self.known.taken(block.terminator()).map(|label| format!("OpBranch {label}")) {
                block.terminator_mut().rewrite(&jump);
            }
        }
        self.known.tidy.code(code)
    }

    /// What one invocation computed, in order, as far as a trace has room.
    pub fn history(&self, invocation: u64) -> Rc<[Step]> {
        let known = self.history.take().filter(|(of, _)| *of == invocation);
        let steps = known.map_or_else(|| self.record(invocation).unwrap_or_default().into(), |(_, steps)| steps);
        self.history.replace(Some((invocation, Rc::clone(&steps))));
        steps
    }

    fn record(&self, number: u64) -> Option<Vec<Step>> {
        let (grid, size, pass) = (self.grid(), self.workgroup_size, self.pass());
        let place = [number % grid[0], number / grid[0] % grid[1], number / grid[0] / grid[1]];
        let [group, local] =
            [u64::div_euclid, u64::rem_euclid].map(|part| [0, 1, 2].map(|it| part(place[it], size[it])));
        let index = ((local[2] * size[1] + local[1]) * size[0] + local[0]) as u32;
        let invocation = Invocation { pass, workgroup: group.map(|it| it as u32), index };
        let workgroup = (group[2] * (grid[1] / size[1]) + group[1]) * (grid[0] / size[0]) + group[0];
        let trace = Trace::new(&self.base.plan.job, &self.settings, Focus::Workgroup { pass, workgroup }).ok()?;
        let results = self.known.body().filter_map(|it| Some((it.place.end, (it.result.as_ref()?, 0))));
        let mut rounds: HashMap<usize, (&Word, u64)> = results.collect();
        let steps = trace.evaluations(|_, by| by == invocation).filter_map(|evaluation| {
            let (id, count) = rounds.get_mut(&self.known.end(evaluation.span))?;
            *count += 1;
            Some(Step {
                id: Word::clone(id),
                round: *count - 1,
                scalars: evaluation.value.iter().map(|it| it.bits).collect(),
            })
        });
        Some(steps.collect())
    }
}
