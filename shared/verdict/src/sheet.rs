//! One compared buffer, indexed so that any part of millions of numbers can be shown at once.

use crate::compare::{Comparison, Finding};
use crate::{Examination, Mark, Row, Shade};
use kerf_case::Plan;
use kerf_model::{Leaf, Type};
use serde::{Deserialize, Serialize};
use std::ops::{ControlFlow, Range};

/// One column's numbers in a stretch of a buffer, told by the gravest of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tile {
    pub shade: Shade,
    /// The place of that number between the buffer's least and greatest.
    pub heat: u8,
    /// Which number that is, counted through the buffer.
    pub element: u64,
    pub offset: u64,
}

/// A heat map of some elements, with a line of tiles for each column.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strip {
    pub elements: Range<u64>,
    pub lines: Vec<Vec<Tile>>,
}

pub struct Sheet {
    output: usize,
    count: usize,
    /// The elements that differ, or perhaps do, in order.
    differences: Vec<u32>,
    /// The least and greatest finite number of the first target, so that a wild value does not flatten the rest.
    extremes: (f64, f64),
}

/// A sheet with what it is about.
pub struct OpenSheet<'a> {
    sheet: &'a Sheet,
    comparison: Comparison<'a>,
}

impl Sheet {
    /// `output` is an index into the report's buffers, and `plan` the one that was examined.
    pub fn new(plan: &Plan, examination: &Examination, output: usize) -> Self {
        let comparison = Comparison::new(plan, &examination.trials, output);
        let first_target = comparison.columns.iter().position(|column| column.trial.is_some());
        let mut sheet = Self { output, count: 0, differences: Vec::new(), extremes: (f64::MAX, f64::MIN) };
        let mut marks = vec![Mark::Same; comparison.columns.len()];
        comparison.visit(|leaf| {
            if matches!(comparison.judge(leaf, &mut marks), Finding::Differs | Finding::Undecided(_)) {
                sheet.differences.push(sheet.count as u32);
            }
            let number = first_target.and_then(|it| comparison.value(it, leaf)).map(|bits| leaf.scalar.to_f64(bits));
            if let Some(number) = number.filter(|number| number.is_finite()) {
                sheet.extremes = (sheet.extremes.0.min(number), sheet.extremes.1.max(number));
            }
            sheet.count += 1;
            ControlFlow::Continue(())
        });
        sheet
    }

    pub fn open<'a>(&'a self, plan: &'a Plan, examination: &'a Examination) -> OpenSheet<'a> {
        OpenSheet { sheet: self, comparison: Comparison::new(plan, &examination.trials, self.output) }
    }

    /// The element in that place among those that differ.
    pub fn difference(&self, place: u64) -> Option<u64> {
        self.differences.get(place as usize).map(|&element| element.into())
    }
}

impl OpenSheet<'_> {
    fn leaf(&self, element: u64) -> Option<Leaf> {
        (element < self.sheet.count as u64).then(|| nth_leaf(&self.comparison.output.ty, element as usize, 0))
    }

    pub fn row(&self, element: u64) -> Option<Row> {
        let (leaf, mut marks) = (self.leaf(element)?, vec![Mark::Same; self.comparison.columns.len()]);
        self.comparison.judge(leaf, &mut marks);
        Some(self.comparison.row(leaf, &marks))
    }

    /// Elements share a tile where there are more than `most_tiles`.
    pub fn strip(&self, wanted: Range<u64>, most_tiles: u64) -> Strip {
        let end = wanted.end.min(self.sheet.count as u64);
        let elements = wanted.start.min(end)..end;
        let (count, columns) = (elements.end - elements.start, self.comparison.columns.len());
        let (mut lines, mut marks) = (vec![Vec::<Tile>::new(); columns], vec![Mark::Same; columns]);
        let mut add = |element: u64, leaf: Leaf| {
            self.comparison.judge(leaf, &mut marks);
            let place = ((element - elements.start) * most_tiles.min(count) / count) as usize;
            for (column, line) in lines.iter_mut().enumerate() {
                let shade = self.comparison.shade(column, leaf, marks[column]);
                if line.get(place).is_none_or(|tile| tile.shade < shade) {
                    line.truncate(place);
                    line.push(Tile { shade, heat: self.heat(column, leaf), element, offset: leaf.offset as u64 });
                }
            }
        };
        elements.clone().for_each(|element| self.leaf(element).into_iter().for_each(|leaf| add(element, leaf)));
        Strip { elements, lines }
    }

    fn heat(&self, column: usize, leaf: Leaf) -> u8 {
        let (least, greatest) = self.sheet.extremes;
        let number = self.comparison.value(column, leaf).map_or(least, |bits| leaf.scalar.to_f64(bits));
        let place = if number == least && least == greatest { 0.5 } else { (number - least) / (greatest - least) };
        (place * 255.0) as u8
    }
}

/// A runtime-sized array counts as endless. Nothing can follow one.
fn leaf_count(ty: &Type) -> usize {
    match ty {
        Type::Scalar(_) => 1,
        Type::Vector { width, .. } => *width,
        Type::Matrix { columns, rows, .. } => columns * rows,
        Type::Array { element, length, .. } => length.unwrap_or(usize::MAX).saturating_mul(leaf_count(element)),
        Type::Struct { members, .. } => {
            members.iter().map(|member| leaf_count(&member.ty)).fold(0, usize::saturating_add)
        }
    }
}

/// The number that [`Type::visit_leaves`] comes to after `n` others.
fn nth_leaf(ty: &Type, mut n: usize, base: usize) -> Leaf {
    match *ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } => Leaf { offset: base + n * scalar.size(), scalar },
        Type::Matrix { scalar, rows, column_stride, .. } => {
            Leaf { offset: base + n / rows * column_stride + n % rows * scalar.size(), scalar }
        }
        Type::Array { ref element, stride, .. } => {
            let each = leaf_count(element);
            nth_leaf(element, n % each, base + n / each * stride)
        }
        Type::Struct { ref members, .. } => {
            let mut holds = |ty: &Type| n.checked_sub(leaf_count(ty)).map(|rest| n = rest).is_none();
            let member = members.iter().find(|member| holds(&member.ty)).expect("the sheet has counted this number");
            nth_leaf(&member.ty, n, base + member.offset)
        }
    }
}
