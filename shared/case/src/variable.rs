//! One buffer variable of the kernel, with all the lines that name it.

use crate::contents::Contents;
use crate::directive::{Data, Directive, Origin, in_force, only};
use crate::error::{clip, suggestion};
use crate::launch::Dispatch;
use crate::{Case, Expect, Files, Output, Tolerance, defaults};
use kerf_model::{Buffer, Diagnostic, Resource, Space, Type};
use std::collections::HashMap;
use std::ops::ControlFlow;

type Lines<'a> = Vec<(&'a Data, &'a Origin)>;

pub struct Variable<'a> {
    /// In the interface's list of resources.
    pub index: usize,
    pub resource: &'a Resource,
    pub inputs: Lines<'a>,
    expects: Lines<'a>,
    tolerances: Vec<(Tolerance, &'a Origin)>,
}

impl Case {
    /// The variables that a dispatch uses or a directive names, in source order.
    pub(crate) fn variables(&self, dispatches: &[Dispatch]) -> Result<Vec<Variable<'_>>, Diagnostic> {
        let resources = &self.kernel.interface().resources;
        let mut used = vec![false; resources.len()];
        dispatches.iter().flat_map(|dispatch| &dispatch.entry.resources).for_each(|&index| used[index] = true);
        let mut variables: Vec<Variable> = (resources.iter().enumerate())
            .map(|(index, resource)| Variable {
                index,
                resource,
                inputs: Vec::new(),
                expects: Vec::new(),
                tolerances: Vec::new(),
            })
            .collect();
        // Entry points may give one slot different variables; the one in use comes last and wins.
        let mut by_use: Vec<usize> =
            (0..resources.len()).filter(|&index| resources[index].space != Space::Immediate).collect();
        by_use.sort_by_key(|&index| used[index]);
        let slots = by_use.into_iter().map(|index| (resources[index].slot.to_string(), index));
        let names: HashMap<String, usize> =
            resources.iter().map(|resource| resource.name.clone()).zip(0..).chain(slots).collect();

        for line in &self.lines {
            let find = |name: &str| {
                names.get(name).copied().ok_or_else(|| {
                    let hint = suggestion(name, resources.iter().map(|resource| resource.name.as_str()));
                    line.origin.error(format!("the kernel has no buffer `{}`{hint}", clip(name)))
                })
            };
            let find_output = |name: &str| match find(name)? {
                index if resources[index].space == Space::ReadWrite => Ok(index),
                _ => Err(line.origin.error(format!("the kernel cannot write `{name}`, so it is not compared"))),
            };
            match &line.directive {
                Directive::Buffer(data) => variables[find(&data.path.root)?].inputs.push((data, &line.origin)),
                Directive::Expect(data) => variables[find_output(&data.path.root)?].expects.push((data, &line.origin)),
                Directive::Tolerance { name, tolerance } => {
                    variables[find_output(name)?].tolerances.push((*tolerance, &line.origin))
                }
                _ => {}
            }
        }
        variables
            .retain(|variable| used[variable.index] || !variable.inputs.is_empty() || !variable.expects.is_empty());
        Ok(variables)
    }
}

/// `--set` replaces the file's lines for the same path, and a line for the whole buffer all of them.
fn without_replaced<'a>(lines: &Lines<'a>) -> Lines<'a> {
    let sets: Lines = lines.iter().copied().filter(|(_, origin)| matches!(origin, Origin::Set(_))).collect();
    if sets.iter().any(|(set, _)| set.path.parts.is_empty()) {
        return in_force(lines.iter().copied());
    }
    let is_replaced = |data: &Data| sets.iter().any(|(set, _)| set.path.parts == data.path.parts);
    lines.iter().copied().filter(|(data, origin)| matches!(origin, Origin::Set(_)) || !is_replaced(data)).collect()
}

/// A variable whose size is known, with nothing allocated yet.
pub struct Measured<'a> {
    resource: &'a Resource,
    pub size: u64,
    /// Where to point when the size is at fault.
    pub origin: Origin,
    inputs: Contents<'a>,
    /// The length of the runtime-sized array under default values, if the inputs leave room for any.
    pub defaults: Option<u64>,
    expects: Option<Contents<'a>>,
    tolerance: Option<Tolerance>,
}

impl<'a> Variable<'a> {
    pub fn measure(
        &self,
        default_length: u64,
        files: &dyn Files,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Measured<'a>, Diagnostic> {
        let Resource { name, ty, span, .. } = self.resource;
        let lines = without_replaced(&self.inputs);
        let origin = lines.last().map_or(Origin::File(*span), |(_, origin)| (*origin).clone());
        let inputs = Contents::measure(ty, &lines, files)?;
        let expect_lines = without_replaced(&self.expects);
        let expects = (!expect_lines.is_empty()).then(|| Contents::measure(ty, &expect_lines, files)).transpose()?;

        let (size, defaults) = if inputs.has_raw_lines() {
            (
                raw_size(self.resource, inputs.raw_size, &origin, warnings)?
                    .max(size_for(ty, inputs.runtime_length.unwrap_or(1))),
                None,
            )
        } else {
            let expected = expects.as_ref().map_or(0, |expects| length_for(ty, expects));
            let length = inputs.runtime_length.unwrap_or(default_length.max(expected));
            (size_for(ty, length), Some(length))
        };
        let size = size.checked_next_multiple_of(4).unwrap_or(u64::MAX);
        if let (Some(expects), Some((_, origin))) = (&expects, expect_lines.last()) {
            let needed = expects.raw_size.max(expects.runtime_length.map_or(0, |length| size_for(ty, length)));
            if needed > size {
                return Err(origin.error(format!("`expect` gives {needed} bytes, but the buffer `{name}` has {size}")));
            }
        }
        let tolerance = only(&format!("tolerance {name}"), self.tolerances.iter().copied())?.unzip().0;
        Ok(Measured { resource: self.resource, size, origin, inputs, defaults, expects, tolerance })
    }
}

/// The size of a buffer whose runtime-sized array, if it has one, has `length` elements.
fn size_for(ty: &Type, length: u64) -> u64 {
    let (offset, stride) = ty.runtime_array().unwrap_or((0, 0));
    length.saturating_mul(stride as u64).saturating_add(offset as u64).max(ty.min_size() as u64)
}

/// How many elements the runtime-sized array needs to hold `contents`.
fn length_for(ty: &Type, contents: &Contents) -> u64 {
    let raw = ty
        .runtime_array()
        .map(|(offset, stride)| contents.raw_size.saturating_sub(offset as u64).div_ceil(stride as u64));
    raw.max(contents.runtime_length).unwrap_or(0)
}

/// The size of a buffer given as raw bytes, which may leave out the padding at its very end.
fn raw_size(
    resource: &Resource,
    given: u64,
    origin: &Origin,
    warnings: &mut Vec<Diagnostic>,
) -> Result<u64, Diagnostic> {
    let Resource { name, ty, .. } = resource;
    let (padding, least) = (trailing_padding(ty), ty.min_size() as u64);
    let (offset, stride) = ty.runtime_array().map_or((0, least), |(offset, stride)| (offset as u64, stride as u64));
    let fewest = offset + stride - padding;
    if given < fewest {
        return Err(origin.error(format!("`{name}` is `{ty}` and needs at least {fewest} bytes, not {given}")));
    }
    if ty.runtime_array().is_none() {
        if given > least {
            warnings.push(origin.warning(format!("`{name}` is `{ty}` and uses only {least} of these {given} bytes")));
        }
        return Ok(given.max(least));
    }
    match (given - offset) % stride {
        0 => Ok(given),
        rest if rest >= stride - padding => Ok(given.saturating_add(stride - rest)),
        rest => {
            let advice = "leave out the type to have kerf put in the padding";
            warnings.push(origin.warning(format!(
                "the elements of `{name}` are {stride} bytes apart, so {rest} bytes are left over; {advice}"
            )));
            Ok(given)
        }
    }
}

/// The bytes after the last number of a value, or of an element of its runtime-sized array.
fn trailing_padding(ty: &Type) -> u64 {
    match ty {
        Type::Array { element, stride, .. } => (stride - element.min_size()) as u64 + trailing_padding(element),
        Type::Struct { members, size, .. } => members.last().map_or(0, |last| {
            let after = if ty.runtime_array().is_some() { 0 } else { size - last.offset - last.ty.min_size() };
            after as u64 + trailing_padding(&last.ty)
        }),
        _ => {
            let mut end = 0;
            let _ = ty.visit_leaves(0, 0, &mut |leaf| {
                end = leaf.offset + leaf.scalar.size();
                ControlFlow::Continue(())
            });
            (ty.min_size() - end) as u64
        }
    }
}

impl Measured<'_> {
    /// Makes the buffer, and for one that the kernel can write, the rule to compare it by.
    pub fn generate(self, index: usize, files: &dyn Files) -> Result<(Buffer, Option<Output>), Diagnostic> {
        let Resource { name, slot, space, ty, .. } = self.resource;
        let mut bytes = vec![0; self.size as usize];
        if let Some(length) = self.defaults {
            let defaults = defaults::lines(self.resource, length);
            let lines: Lines = defaults.iter().map(|data| (data, &self.origin)).collect();
            Contents::measure(ty, &lines, files)?.write(&mut bytes, files, |_| {})?;
        }
        self.inputs.write(&mut bytes, files, |_| {})?;
        let expect = self.expects.map(|expects| {
            let mut expect = Expect { bytes: vec![0; bytes.len()], known: vec![false; bytes.len()] };
            expects.write(&mut expect.bytes, files, |range| expect.known[range].fill(true)).map(|()| expect)
        });
        let output = Output { buffer: index, ty: ty.clone(), expect: expect.transpose()?, tolerance: self.tolerance };
        let buffer = Buffer { name: name.clone(), slot: *slot, space: *space, bytes };
        Ok((buffer, Some(output).filter(|_| *space == Space::ReadWrite)))
    }
}
