//! Compares one output buffer across the `expect` and the targets that ran, number by number.
//!
//! Padding is never compared. The judge of a number is `ref` if it ran, else the `expect` where that
//! is known. With neither, a difference shows that something is wrong but not what.

use crate::{Cell, Mark, Row, Shade, Trial, rule};
use kerf_case::{Allowed, Expect, Output, Plan, Tolerance};
use kerf_model::{Certainty, Doubt, Leaf, Leeway, Scalar, Status};
use std::borrow::Cow;
use std::ops::ControlFlow;

/// Why a difference may be legal, where nothing says for sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    /// It is a float, and there is no judge.
    Floats,
    /// The kernel uses floats or atomics, and `ref` was not there to say what depends on them.
    MayVary,
    /// Sorting has taken the values from the places that the reference's bounds are about.
    Unordered,
    /// The `expect` rules out what the language allows.
    ExpectsTooMuch,
}

/// Over several columns, the latest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// There is only one value, or the buffer is ignored.
    NotCompared,
    Open(Doubt),
    Same,
    /// It lies in the reference's interval.
    Bounded,
    Undecided(Excuse),
    Differs,
}

pub struct Column<'a> {
    /// `None` for the `expect`.
    pub trial: Option<usize>,
    bytes: Cow<'a, [u8]>,
    /// With `nmse`: whether it is close enough as a whole.
    passes_as_whole: bool,
    /// The column of the `ref` that judges it, which may be itself.
    judge: Option<usize>,
    certainty: Option<&'a Certainty>,
}

pub struct Comparison<'a> {
    pub name: &'a str,
    pub output: &'a Output,
    pub columns: Vec<Column<'a>>,
    expect: Option<Cow<'a, Expect>>,
    may_vary: bool,
    /// Whether `ref` found the kernel undefined, so that no value is wrong.
    is_undefined: bool,
    /// Whether `unordered` has moved numbers that rounding can change.
    has_moved_floats: bool,
    size: usize,
}

/// What a script's "these two are equal" asks of the first: what `ref`, or else some target, has in the second.
fn expect_of_twin(trials: &[Trial], twin: usize, size: usize) -> Option<Expect> {
    let ran = trials.iter().filter(|trial| trial.outcome.status == Status::Ran);
    let mut bytes = ran.min_by_key(|trial| !trial.is_reference())?.outcome.buffers[twin].bytes.clone();
    let known = (0..size).map(|offset| offset < bytes.len()).collect();
    bytes.resize(size, 0);
    Some(Expect { bytes, known, allowed: Default::default() })
}

impl<'a> Comparison<'a> {
    pub fn new(plan: &'a Plan, trials: &'a [Trial], index: usize) -> Self {
        let output = &plan.outputs[index];
        let buffer = &plan.job.buffers[output.buffer];
        let size = buffer.bytes.len();
        let of_twin = || expect_of_twin(trials, output.same_as?, size).map(Cow::Owned);
        let expect = output.expect.as_ref().map(Cow::Borrowed).or_else(of_twin);
        let ran: Vec<_> = trials.iter().enumerate().filter(|(_, trial)| trial.outcome.status == Status::Ran).collect();
        let first_target = usize::from(expect.is_some());
        let reference = |fits: &dyn Fn(&Trial) -> bool| {
            ran.iter().position(|(_, trial)| trial.is_reference() && fits(trial)).map(|place| first_target + place)
        };
        let any_reference = reference(&|_| true);
        let mut columns = Vec::from_iter(expect.as_ref().map(|expect| Column {
            trial: None,
            bytes: match expect {
                Cow::Borrowed(expect) => Cow::Borrowed(&expect.bytes[..]),
                Cow::Owned(expect) => Cow::Owned(expect.bytes.clone()),
            },
            passes_as_whole: false,
            judge: any_reference,
            certainty: None,
        }));
        for &(at, Trial { outcome, .. }) in &ran {
            let has_same_subgroups = |it: &Trial| {
                !plan.uses_subgroups
                    || it.outcome.subgroup_sizes.iter().all(|size| outcome.subgroup_sizes.contains(size))
            };
            let judge = any_reference.map(|_| reference(&has_same_subgroups).unwrap_or(columns.len()));
            let (bytes, certainty) = (&outcome.buffers[index].bytes, outcome.buffers[index].certainty.as_ref());
            columns.push(Column { trial: Some(at), bytes: bytes.into(), passes_as_whole: false, judge, certainty });
        }
        let is_rounded = |it: &Certainty| !it.bounded.is_empty() || it.doubts.iter().any(|run| run.1.is_about_floats());
        let has_moved_floats = columns.iter().filter_map(|column| column.certainty).any(is_rounded);
        let is_undefined = ran.iter().any(|(_, trial)| !trial.outcome.undefined.is_empty());
        let mut comparison = Self {
            name: &buffer.name,
            output,
            columns,
            expect,
            may_vary: plan.may_vary,
            is_undefined,
            has_moved_floats,
            size,
        };
        match output.tolerance {
            Some(Tolerance::Unordered) => comparison.sort_columns(),
            Some(Tolerance::Nmse(most)) => comparison.measure_columns(most),
            _ => {}
        }
        comparison
    }

    fn is_expected(&self, offset: usize) -> bool {
        self.expect.as_ref().is_some_and(|expect| expect.known[offset])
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
        let first_target = usize::from(self.expect.is_some());
        for index in 0..self.columns.len() {
            let within = |base: usize| {
                let counts = |leaf: Leaf| base.min(index) >= first_target || self.is_expected(leaf.offset);
                let base = self.columns.get(base).map_or(&[][..], |base| &base.bytes);
                rule::nmse(&self.output.ty, &self.columns[index].bytes, base, counts) <= most
            };
            let is_all_expected = self.expect.as_ref().is_some_and(|expect| !expect.known.contains(&false));
            let passes = self.columns[index]
                .judge
                .map_or_else(|| within(0) && (is_all_expected || within(first_target)), within);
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
        if self.output.tolerance == Some(Tolerance::Ignore) {
            return Finding::NotCompared;
        }
        let expected = self.expect.as_ref().and_then(|_| self.value(0, leaf));
        let mut finding = Finding::NotCompared;
        for (index, column) in self.columns.iter().enumerate() {
            let Some(value) = self.value(index, leaf) else { continue };
            let own;
            (own, marks[index]) = match (column.judge, expected) {
                (Some(judge), _) if judge == index => continue,
                (Some(judge), _) => self.by_reference(leaf, index, value, judge, expected),
                (None, Some(_)) if column.trial.is_none() => continue,
                (None, Some(expected)) if self.meets_expect(leaf, index, value, expected) => {
                    (Finding::Same, Mark::Same)
                }
                (None, Some(_)) => (Finding::Differs, Mark::Wrong),
                (None, None) => return self.among_peers(leaf, marks),
            };
            finding = finding.max(own);
        }
        finding
    }

    fn matches(&self, leaf: Leaf, column: usize, value: u64, base: u64) -> bool {
        self.columns[column].passes_as_whole || rule::same(leaf.scalar, value, base, self.output.tolerance)
    }

    fn allowed(&self, leaf: Leaf) -> Option<&Allowed> {
        self.expect.as_ref()?.allowed.get(&leaf.offset)
    }

    fn meets_expect(&self, leaf: Leaf, column: usize, value: u64, expected: u64) -> bool {
        match self.allowed(leaf) {
            Some(allowed) => rule::admits(allowed, leaf.scalar.to_f64(value)),
            None => self.matches(leaf, column, value, expected),
        }
    }

    /// What is left of the reference's bounds and doubts once a tolerance has replaced the default rule.
    fn leeway(&self, judge: usize, leaf: Leaf) -> (Leeway, Scalar) {
        let exact = (Leeway::Exact, leaf.scalar);
        match (self.columns[judge].certainty.map_or(exact, |certainty| certainty.leeway(leaf)), self.output.tolerance) {
            (leeway, None) => leeway,
            (_, Some(Tolerance::Unordered)) => exact,
            (leeway @ (Leeway::Open(doubt), _), _) if !doubt.is_about_floats() => leeway,
            _ => exact,
        }
    }

    fn by_reference(
        &self,
        leaf: Leaf,
        column: usize,
        value: u64,
        judge: usize,
        expected: Option<u64>,
    ) -> (Finding, Mark) {
        let (base, (leeway, ty)) = (self.value(judge, leaf).unwrap_or_default(), self.leeway(judge, leaf));
        let is_expect = self.columns[column].trial.is_none();
        let is_legal = match leeway {
            Leeway::Exact => self.matches(leaf, column, value, base),
            Leeway::Bounded(low, high) => rule::is_between(ty, value, low, high),
            Leeway::Open(_) => true,
        };
        let right =
            |finding| (finding, if rule::same(leaf.scalar, value, base, None) { Mark::Same } else { Mark::Within });
        let passed = right(if leeway == Leeway::Exact { Finding::Same } else { Finding::Bounded });
        let too_much = (Finding::Undecided(Excuse::ExpectsTooMuch), Mark::Undecided);
        // The `expect` stands for the reference's own value, which it is held against.
        let is_met = expected.map(|it| self.meets_expect(leaf, column, if is_expect { base } else { value }, it));
        match (leeway, is_met, self.allowed(leaf)) {
            (Leeway::Open(_), Some(true), _) => (Finding::Same, Mark::Same),
            (Leeway::Open(_), Some(false), _) if !is_expect => too_much,
            (Leeway::Open(doubt), ..) => (Finding::Open(doubt), Mark::Open),
            // A script's tolerance replaces the rule for floats, like any other.
            (_, Some(true), Some(_)) if is_expect || leaf.scalar.is_float() => right(Finding::Same),
            (Leeway::Bounded(low, high), _, Some(allowed)) if is_expect && rule::may_admit(allowed, ty, low, high) => {
                passed
            }
            (_, _, Some(_)) if is_expect => (Finding::Differs, Mark::Wrong),
            (Leeway::Bounded(..), Some(false), Some(_)) if is_legal => too_much,
            _ if is_legal => passed,
            _ if self.output.tolerance == Some(Tolerance::Unordered) && self.has_moved_floats => {
                (Finding::Undecided(Excuse::Unordered), Mark::Undecided)
            }
            _ => (Finding::Differs, Mark::Wrong),
        }
    }

    fn among_peers(&self, leaf: Leaf, marks: &mut [Mark]) -> Finding {
        let mut values = (0..self.columns.len()).filter_map(|column| Some((column, self.value(column, leaf)?)));
        let (Some((first, base)), Some(_)) = (values.next(), values.clone().next()) else {
            return Finding::NotCompared;
        };
        if values.all(|(column, value)| self.matches(leaf, column, value, base)) {
            return Finding::Same;
        }
        let excuse = match self.output.tolerance {
            None | Some(Tolerance::Unordered) if leaf.scalar.is_float() => Some(Excuse::Floats),
            None if self.may_vary => Some(Excuse::MayVary),
            _ => None,
        };
        marks[first..].fill(if excuse.is_some() { Mark::Undecided } else { Mark::Disputed });
        excuse.map_or(Finding::Differs, Finding::Undecided)
    }

    pub fn row(&self, leaf: Leaf, marks: &[Mark]) -> Row {
        let Leaf { offset, scalar } = leaf;
        let cell = |(column, &mark)| {
            let (allowed, open) = match self.leeway(column, leaf) {
                _ if self.columns[column].trial.is_none() => (self.allowed(leaf).map(rule::describe), None),
                (Leeway::Exact, _) => (None, None),
                (Leeway::Bounded(low, high), ty) => (Some(rule::describe_bounds(scalar, ty, low, high)), None),
                (Leeway::Open(doubt), _) => (None, Some(doubt)),
            };
            let bits = self.value(column, leaf)?;
            let mark = if self.is_undefined && mark == Mark::Wrong { Mark::Undecided } else { mark };
            Some(Cell { value: scalar.decimal(bits), hex: scalar.hex(bits), mark, allowed, open })
        };
        Row {
            path: format!("{}{}", self.name, self.output.ty.path_to(offset)),
            offset: offset as u64,
            scalar,
            cells: marks.iter().enumerate().map(cell).collect(),
        }
    }

    /// `mark` is what [`Self::judge`] gave that column.
    pub fn shade(&self, column: usize, leaf: Leaf, mark: Mark) -> Shade {
        let leeway = || self.columns[column].judge.map_or(Leeway::Exact, |judge| self.leeway(judge, leaf).0);
        match mark {
            _ if self.value(column, leaf).is_none() => Shade::Blank,
            Mark::Wrong if !self.is_undefined => Shade::Wrong,
            Mark::Wrong | Mark::Undecided => Shade::Undecided,
            Mark::Disputed => Shade::Disputed,
            Mark::Same | Mark::Within | Mark::Open => match leeway() {
                Leeway::Open(_) => Shade::Open,
                Leeway::Exact if mark == Mark::Same => Shade::Exact,
                _ => Shade::Bounded,
            },
        }
    }
}
