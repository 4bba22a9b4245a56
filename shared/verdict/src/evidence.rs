//! Sums the comparison of every output up.

use crate::compare::{Comparison, Excuse, Finding};
use crate::{BufferReport, Mark, Trial};
use kerf_case::{Plan, Tolerance};
use kerf_model::{Doubt, Leaf};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

const FIRST_DIFFERENCES: usize = 8;

/// A number in which a target is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    /// An index into the plan's outputs.
    pub output: usize,
    pub leaf: Leaf,
    pub right: u64,
    pub wrong: u64,
}

/// Where the second trial differs from the first, as it must not. Both have run, and the plan has no `expect`.
pub fn differences(plan: &Plan, pair: &[Trial; 2], mut visit: impl FnMut(Difference) -> ControlFlow<()>) {
    for output in 0..plan.outputs.len() {
        let comparison = Comparison::new(plan, pair, output);
        let mut marks = vec![Mark::Same; comparison.columns.len()];
        comparison.visit(|leaf| {
            match (comparison.judge(leaf, &mut marks), comparison.value(0, leaf), comparison.value(1, leaf)) {
                (Finding::Differs, Some(right), Some(wrong)) => visit(Difference { output, leaf, right, wrong }),
                _ => ControlFlow::Continue(()),
            }
        });
    }
}

/// What the comparison showed of one target, or of the `expect`.
#[derive(Clone, Default)]
pub struct Record {
    pub compared: bool,
    pub wrong: bool,
    pub disputed: bool,
    /// Of the places and values at which it is wrong or disputed.
    errors: DefaultHasher,
}

impl Record {
    /// Equal for targets that went wrong in the same way.
    pub fn signature(&self) -> u64 {
        self.errors.finish()
    }
}

#[derive(Default)]
pub struct Evidence {
    pub compared_bytes: u64,
    /// Those of them that were held against an interval.
    pub bounded_bytes: u64,
    pub open_bytes: BTreeMap<Doubt, u64>,
    pub ignored_bytes: u64,
    pub undecided_bytes: BTreeMap<Excuse, u64>,
    /// One for each trial.
    pub targets: Vec<Record>,
    pub expect: Record,
    pub buffers: Vec<BufferReport>,
}

impl Evidence {
    pub fn gather(plan: &Plan, trials: &[Trial]) -> Self {
        let mut evidence = Self { targets: vec![Record::default(); trials.len()], ..Self::default() };
        for index in 0..plan.outputs.len() {
            let report = evidence.add(&Comparison::new(plan, trials, index), trials);
            evidence.buffers.push(report);
        }
        evidence
    }

    pub fn differing(&self) -> u64 {
        self.buffers.iter().map(|buffer| buffer.differing).sum()
    }

    fn add(&mut self, comparison: &Comparison, trials: &[Trial]) -> BufferReport {
        let name = |trial: Option<usize>| trial.map_or("expect".into(), |trial| trials[trial].target.to_string());
        let mut report = BufferReport {
            name: comparison.name.into(),
            ty: comparison.output.ty.to_string(),
            columns: comparison.columns.iter().map(|column| name(column.trial)).collect(),
            values: 0,
            differing: 0,
            undecided: 0,
            bounded: 0,
            open: 0,
            first_differences: Vec::new(),
        };
        let (mut marks, mut undecided_rows) = (vec![Mark::Same; comparison.columns.len()], Vec::new());
        let compared_before = self.compared_bytes;
        comparison.visit(|leaf| {
            let size = leaf.scalar.size() as u64;
            report.values += 1;
            match comparison.judge(leaf, &mut marks) {
                Finding::NotCompared if comparison.output.tolerance == Some(Tolerance::Ignore) => {
                    self.ignored_bytes += size
                }
                Finding::NotCompared => {}
                Finding::Same => self.compared_bytes += size,
                Finding::Bounded => {
                    self.compared_bytes += size;
                    self.bounded_bytes += size;
                    report.bounded += 1;
                }
                Finding::Open(doubt) => {
                    *self.open_bytes.entry(doubt).or_default() += size;
                    report.open += 1;
                }
                Finding::Undecided(excuse) => {
                    *self.undecided_bytes.entry(excuse).or_default() += size;
                    report.undecided += 1;
                    if undecided_rows.len() < FIRST_DIFFERENCES {
                        undecided_rows.push(comparison.row(leaf, &marks));
                    }
                }
                Finding::Differs => {
                    self.compared_bytes += size;
                    report.differing += 1;
                    if report.first_differences.len() < FIRST_DIFFERENCES {
                        report.first_differences.push(comparison.row(leaf, &marks));
                    }
                    for (column, &mark) in
                        marks.iter().enumerate().filter(|(_, mark)| matches!(mark, Mark::Wrong | Mark::Disputed))
                    {
                        let record = self.record(comparison.columns[column].trial);
                        *(if mark == Mark::Wrong { &mut record.wrong } else { &mut record.disputed }) = true;
                        (comparison.output.buffer, leaf.offset, comparison.value(column, leaf))
                            .hash(&mut record.errors);
                    }
                }
            }
            ControlFlow::Continue(())
        });
        if self.compared_bytes > compared_before {
            comparison.columns.iter().for_each(|column| self.record(column.trial).compared = true);
        }
        if report.differing == 0 {
            report.first_differences = undecided_rows;
        }
        report
    }

    fn record(&mut self, trial: Option<usize>) -> &mut Record {
        match trial {
            Some(trial) => &mut self.targets[trial],
            None => &mut self.expect,
        }
    }
}
