//! Compares one output buffer across the `expect` and the targets that ran, number by number.
//!
//! Padding is never compared. The judge of a number is `ref` if it ran, else the `expect` where that
//! is known. With neither, a difference shows that something is wrong but not what.

use crate::{Trial, rule};
use kerf_case::{Output, Plan, Tolerance};
use kerf_model::{Certainty, Doubt, Leaf, Scalar, Status};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::ControlFlow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    Same,
    Wrong,
    /// It differs from another, and nothing says which is right.
    Disputed,
    /// It differs, perhaps legally.
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    /// In the buffer's type.
    pub value: String,
    pub hex: String,
    pub mark: Mark,
}

/// One number of a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// Buffer, index and field, such as `cells[3].mass`.
    pub path: String,
    pub offset: u64,
    pub scalar: Scalar,
    /// `None` where the `expect` says nothing.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowQuery {
    /// An index into the report's buffers.
    pub buffer: usize,
    pub only_differences: bool,
    pub skip: u64,
    pub take: usize,
}

/// Why a difference may be legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    Doubt(Doubt),
    /// The kernel uses floats or atomics, and `ref` was not there to say what depends on them.
    MayVary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// There is only one value, or the buffer is ignored.
    NotCompared,
    Same,
    Undecided(Excuse),
    Differs,
}

pub struct Column<'a> {
    /// `None` for the `expect`.
    pub trial: Option<usize>,
    bytes: Cow<'a, [u8]>,
    /// With `nmse`: whether it is close enough as a whole.
    passes_as_whole: bool,
}

pub struct Comparison<'a> {
    pub name: &'a str,
    pub output: &'a Output,
    pub columns: Vec<Column<'a>>,
    /// The column of `ref`.
    reference: Option<usize>,
    pub certainty: Option<&'a Certainty>,
    may_vary: bool,
    size: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(plan: &'a Plan, trials: &'a [Trial], index: usize) -> Self {
        let output = &plan.outputs[index];
        let buffer = &plan.job.buffers[output.buffer];
        let ran = || trials.iter().enumerate().filter(|(_, trial)| trial.outcome.status == Status::Ran);
        let column = |trial, bytes: &'a Vec<u8>| Column { trial, bytes: Cow::Borrowed(bytes), passes_as_whole: false };
        let columns: Vec<Column> = (output.expect.iter().map(|expect| column(None, &expect.bytes)))
            .chain(ran().map(|(at, trial)| column(Some(at), &trial.outcome.buffers[index].bytes)))
            .collect();
        let reference = ran().find(|(_, trial)| trial.is_reference());
        let mut comparison = Self {
            name: &buffer.name,
            output,
            reference: reference.and_then(|(at, _)| columns.iter().position(|column| column.trial == Some(at))),
            certainty: reference.and_then(|(_, trial)| trial.outcome.buffers[index].certainty.as_ref()),
            columns,
            may_vary: plan.may_vary,
            size: buffer.bytes.len(),
        };
        match output.tolerance {
            Some(Tolerance::Unordered) => comparison.sort_columns(),
            Some(Tolerance::Nmse(most)) => comparison.measure_columns(most),
            _ => {}
        }
        comparison
    }

    fn is_expected(&self, offset: usize) -> bool {
        self.output.expect.as_ref().is_some_and(|expect| expect.known[offset])
    }

    /// An `expect` for part of the array speaks of those elements alone, so they are sorted apart.
    fn sort_columns(&mut self) {
        for index in 0..self.columns.len() {
            let expected = rule::sorted(&self.output.ty, &self.columns[index].bytes, |place| self.is_expected(place));
            self.columns[index].bytes =
                rule::sorted(&self.output.ty, &expected, |place| !self.is_expected(place)).into();
        }
    }

    fn measure_columns(&mut self, most: f64) {
        let first_target = usize::from(self.output.expect.is_some());
        for index in 0..self.columns.len() {
            let within = |base: usize| {
                let counts = |leaf: Leaf| base.min(index) >= first_target || self.is_expected(leaf.offset);
                let base = self.columns.get(base).map_or(&[][..], |base| &base.bytes);
                rule::nmse(&self.output.ty, &self.columns[index].bytes, base, counts) <= most
            };
            let is_all_expected = self.output.expect.as_ref().is_some_and(|expect| !expect.known.contains(&false));
            let passes = self.reference.map_or_else(|| within(0) && (is_all_expected || within(first_target)), within);
            self.columns[index].passes_as_whole = passes;
        }
    }

    pub fn visit(&self, mut visit: impl FnMut(Leaf) -> ControlFlow<()>) {
        let _ = self.output.ty.visit_leaves(0, self.size, &mut visit);
    }

    pub fn value(&self, column: usize, Leaf { offset, scalar }: Leaf) -> Option<u64> {
        let Column { trial, bytes, .. } = &self.columns[column];
        let is_known = trial.is_some() || (offset..offset + scalar.size()).all(|offset| self.is_expected(offset));
        is_known.then(|| scalar.read(bytes, offset)).flatten()
    }

    /// Judges one number, and sets the mark of each column.
    pub fn judge(&self, leaf: Leaf, marks: &mut [Mark]) -> Finding {
        marks.fill(Mark::Same);
        let mut values = (0..self.columns.len()).filter_map(|column| Some((column, self.value(column, leaf)?)));
        let (Some((first, first_value)), Some(_)) = (values.clone().next(), values.clone().nth(1)) else {
            return Finding::NotCompared;
        };
        if self.output.tolerance == Some(Tolerance::Ignore) {
            return Finding::NotCompared;
        }
        if values.clone().all(|(_, value)| value == first_value) {
            return Finding::Same;
        }
        let is_expected = self.columns[first].trial.is_none();
        let judge = self.reference.or(is_expected.then_some(first));
        let base = judge.and_then(|judge| self.value(judge, leaf)).unwrap_or(first_value);
        let differs = |&(column, value): &(usize, u64)| {
            !self.columns[column].passes_as_whole && !rule::same(leaf.scalar, value, base, self.output.tolerance)
        };
        if !values.any(|entry| differs(&entry)) {
            return Finding::Same;
        }
        let excuse = self.excuse(leaf, is_expected);
        let mark = match (excuse, judge) {
            (Some(_), _) => Mark::Undecided,
            (None, Some(_)) => Mark::Wrong,
            (None, None) => Mark::Disputed,
        };
        for (column, slot) in marks.iter_mut().enumerate() {
            if self.value(column, leaf).is_some_and(|value| judge.is_none() || differs(&(column, value))) {
                *slot = mark;
            }
        }
        excuse.map_or(Finding::Differs, Finding::Undecided)
    }

    fn excuse(&self, Leaf { offset, scalar }: Leaf, is_expected: bool) -> Option<Excuse> {
        let doubt = match (self.output.tolerance, self.certainty) {
            // A bound on the error says nothing of the order of atomics.
            (Some(Tolerance::Ulp(_) | Tolerance::Absolute(_) | Tolerance::Nmse(_)), certainty) => {
                certainty.and_then(|certainty| certainty.doubt_at(offset)).filter(|doubt| *doubt == Doubt::AtomicOrder)
            }
            // Sorting takes the values from the places that the doubts are about.
            (Some(Tolerance::Unordered), Some(certainty)) => {
                let mut doubts = certainty.doubts.iter().map(|(_, doubt)| *doubt);
                doubts.find(|doubt| *doubt == Doubt::Rounding || scalar.is_float()).map(|_| Doubt::Rounding)
            }
            (_, Some(certainty)) => {
                (offset..offset + scalar.size()).filter_map(|offset| certainty.doubt_at(offset)).max()
            }
            (_, None) if scalar.is_float() => Some(Doubt::Rounding),
            (Some(Tolerance::Unordered), None) => None,
            (_, None) => return (self.may_vary && !is_expected).then_some(Excuse::MayVary),
        };
        doubt.map(Excuse::Doubt)
    }

    pub fn row(&self, leaf: Leaf, marks: &[Mark]) -> Row {
        let Leaf { offset, scalar } = leaf;
        let cell = |(column, &mark)| {
            self.value(column, leaf).map(|bits| Cell { value: scalar.decimal(bits), hex: scalar.hex(bits), mark })
        };
        Row {
            path: format!("{}{}", self.name, self.output.ty.path_to(offset)),
            offset: offset as u64,
            scalar,
            cells: marks.iter().enumerate().map(cell).collect(),
        }
    }

    pub fn rows(&self, query: RowQuery) -> Vec<Row> {
        let (mut rows, mut skip, mut marks) = (Vec::new(), query.skip, vec![Mark::Same; self.columns.len()]);
        self.visit(|leaf| {
            if rows.len() >= query.take {
                return ControlFlow::Break(());
            }
            if !query.only_differences
                || matches!(self.judge(leaf, &mut marks), Finding::Differs | Finding::Undecided(_))
            {
                match skip.checked_sub(1) {
                    Some(fewer) => skip = fewer,
                    None => {
                        self.judge(leaf, &mut marks);
                        rows.push(self.row(leaf, &marks));
                    }
                }
            }
            ControlFlow::Continue(())
        });
        rows
    }
}
