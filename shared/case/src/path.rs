//! Field paths such as `cells[0..64].mass`, and the numbers of a buffer that they select.

use crate::error::{clip, suggestion};
use crate::number;
use kerf_model::{Leaf, Type};
use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// A variable's name, or `group:binding`.
    pub root: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Field(String),
    /// Without an `end`, to the end of the array.
    Elements {
        start: u64,
        end: Option<u64>,
    },
}

impl FromStr for Path {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = |text: &'_ str| text.find(['.', '[']).unwrap_or(text.len());
        let malformed = || format!("`{}` is not a name or a path such as `cells[0..64].mass`", clip(text));
        let (root, mut rest) = text.split_at(split(text));
        let mut parts = Vec::new();
        while !rest.is_empty() {
            if let Some(field) = rest.strip_prefix('.') {
                let name;
                (name, rest) = field.split_at(split(field));
                parts.push(Part::Field(name.into()));
                continue;
            }
            let inside;
            (inside, rest) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).ok_or_else(malformed)?;
            let bound = |text: &str| Some(text).filter(|text| !text.trim().is_empty()).map(number::count).transpose();
            parts.push(match inside.split_once("..") {
                Some((start, end)) => Part::Elements { start: bound(start)?.unwrap_or(0), end: bound(end)? },
                None => {
                    number::count(inside).map(|start| Part::Elements { start, end: Some(start.saturating_add(1)) })?
                }
            });
        }
        if root.is_empty() || root.contains(char::is_whitespace) {
            return Err(malformed());
        }
        Ok(Self { root: root.into(), parts })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.parts.iter().try_for_each(|part| match *part {
            Part::Field(ref name) => write!(f, ".{name}"),
            Part::Elements { start, end: None } => write!(f, "[{start}..]"),
            Part::Elements { start, end: Some(end) } if end.checked_sub(start) == Some(1) => write!(f, "[{start}]"),
            Part::Elements { start, end: Some(end) } => write!(f, "[{start}..{end}]"),
        })
    }
}

/// Values of one type at regular places in a buffer.
pub struct Selection {
    pub ty: Type,
    offset: u64,
    /// One for each array on the way, the outermost first.
    axes: Vec<Axis>,
    /// The first element selected of the runtime-sized array, which is then the first axis.
    runtime_start: Option<u64>,
}

struct Axis {
    stride: u64,
    /// `None` until the number of values tells it.
    count: Option<u64>,
}

impl Selection {
    pub fn new(ty: &Type, parts: &[Part]) -> Result<Self, String> {
        let mut selection = Self { ty: ty.clone(), offset: 0, axes: Vec::new(), runtime_start: None };
        for part in parts {
            match part {
                Part::Field(name) => selection.field(name)?,
                &Part::Elements { start, end } => selection.elements(start, end)?,
            }
        }
        if matches!(selection.ty, Type::Array { length: None, .. }) {
            selection.elements(0, None)?;
        }
        Ok(selection)
    }

    fn field(&mut self, name: &str) -> Result<(), String> {
        while matches!(self.ty, Type::Array { .. }) {
            self.elements(0, None)?;
        }
        let component = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|known| *known == name);
        match (&self.ty, component.map(|index| index as u64 % 4)) {
            (Type::Struct { members, name: owner, .. }, _) => {
                let names = members.iter().map(|member| member.name.as_str());
                let missing = || format!("`{owner}` has no member `{}`{}", clip(name), suggestion(name, names));
                let member = members.iter().find(|member| member.name == name).ok_or_else(missing)?;
                self.offset = self.offset.saturating_add(member.offset as u64);
                self.ty = member.ty.clone();
                Ok(())
            }
            (Type::Vector { .. }, Some(index)) => self.elements(index, Some(index + 1)),
            (ty, _) => Err(format!("`{ty}` has no member `{}`", clip(name))),
        }
    }

    fn elements(&mut self, start: u64, end: Option<u64>) -> Result<(), String> {
        let (element, length, stride) = match self.ty {
            Type::Array { ref element, length, stride } => ((**element).clone(), length, stride),
            Type::Matrix { scalar, columns, rows, column_stride } => {
                (Type::Vector { scalar, width: rows }, Some(columns), column_stride)
            }
            Type::Vector { scalar, width } => (Type::Scalar(scalar), Some(width), scalar.size()),
            ref ty => return Err(format!("`{ty}` has no elements")),
        };
        let length = length.map(|length| length as u64);
        let end = end.or(length);
        if length.is_some_and(|length| start >= length || end > Some(length)) {
            return Err(format!("the index is past the end of `{}`", self.ty));
        }
        if end.is_some_and(|end| end <= start) {
            return Err("the range of elements is empty".into());
        }
        self.runtime_start = self.runtime_start.or(length.is_none().then_some(start));
        self.offset = self.offset.saturating_add(start.saturating_mul(stride as u64));
        self.axes.push(Axis { stride: stride as u64, count: end.map(|end| end - start) });
        self.ty = element;
        Ok(())
    }

    /// Checks that `values` fill the selection, and lets them decide what is still open about it.
    /// Returns the length that the buffer's runtime-sized array needs, if it is selected from.
    pub fn fit(&mut self, values: u64) -> Result<Option<u64>, String> {
        let (fixed, each) = leaf_counts(&self.ty);
        let wanted = self.axes.iter().filter_map(|axis| axis.count).fold(fixed, u64::saturating_mul);
        if each > 0 {
            let length = values.checked_sub(fixed).filter(|rest| *rest > 0 && rest % each == 0).map(|rest| rest / each);
            return length
                .map(Some)
                .ok_or_else(|| format!("takes {fixed} values and {each} for each element, not {values}"));
        }
        match self.axes.first_mut() {
            Some(Axis { count: open @ None, .. }) if values > 0 && values.is_multiple_of(wanted) => {
                *open = Some(values / wanted)
            }
            Some(Axis { count: None, .. }) => {
                return Err(format!("takes {wanted} values for each element, not {values} in all"));
            }
            _ if values != wanted => {
                return Err(format!("takes {}, not {values}", kerf_model::counted(wanted, "value")));
            }
            _ => {}
        }
        Ok(self.runtime_start.map(|start| start.saturating_add(self.axes[0].count.unwrap_or(0))))
    }

    /// Visits the selected numbers of a buffer of `size` bytes, in order. [`Self::fit`] comes first.
    pub fn visit(&self, size: usize, visit: &mut impl FnMut(Leaf) -> ControlFlow<()>) -> ControlFlow<()> {
        self.visit_from(0, self.offset as usize, size, visit)
    }

    fn visit_from(
        &self,
        depth: usize,
        base: usize,
        size: usize,
        visit: &mut impl FnMut(Leaf) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match self.axes.get(depth) {
            None => self.ty.visit_leaves(base, size, visit),
            Some(axis) => (0..axis.count.unwrap_or(0))
                .try_for_each(|index| self.visit_from(depth + 1, base + (index * axis.stride) as usize, size, visit)),
        }
    }
}

/// How many numbers a type holds outside its runtime-sized array, and in each element of that.
pub fn leaf_counts(ty: &Type) -> (u64, u64) {
    match ty {
        Type::Scalar(_) => (1, 0),
        Type::Vector { width, .. } => (*width as u64, 0),
        Type::Matrix { columns, rows, .. } => ((columns * rows) as u64, 0),
        Type::Array { element, length: None, .. } => (0, leaf_counts(element).0),
        Type::Array { element, length: Some(length), .. } => (leaf_counts(element).0.saturating_mul(*length as u64), 0),
        Type::Struct { members, .. } => {
            let counts = members.iter().map(|member| leaf_counts(&member.ty));
            counts.fold((0, 0), |(fixed, _), (more, each)| (fixed.saturating_add(more), each))
        }
    }
}
