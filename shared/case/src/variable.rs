//! One binding of the kernel, with all the lines that name it.

use crate::contents::Contents;
use crate::directive::{Data, Directive, Origin, in_force, only};
use crate::error::{clip, suggestion};
use crate::setup::{Binding, Role, Setup};
use crate::{Expect, Files, Output, Tolerance, defaults, size};
use kerf_model::{Buffer, Diagnostic, Space, Type};
use std::collections::HashMap;

type Lines<'a> = Vec<(&'a Data, &'a Origin)>;

pub struct Variable<'a> {
    /// In the setup's list of bindings.
    pub index: usize,
    pub binding: &'a Binding,
    pub inputs: Lines<'a>,
    expects: Lines<'a>,
    tolerances: Vec<(Tolerance, &'a Origin)>,
}

impl Setup<'_> {
    /// The bindings that a pass uses or a directive names, in order.
    pub fn variables(&self) -> Result<Vec<Variable<'_>>, Diagnostic> {
        let mut variables: Vec<Variable> = (self.bindings.iter().enumerate())
            .map(|(index, binding)| Variable {
                index,
                binding,
                inputs: Vec::new(),
                expects: Vec::new(),
                tolerances: Vec::new(),
            })
            .collect();
        // Passes may take one value by one name in different types.
        let mut names: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, binding) in self.bindings.iter().enumerate() {
            let alias = binding.alias.iter().filter(|alias| **alias != binding.name);
            alias.chain([&binding.name]).for_each(|name| names.entry(name).or_default().push(index));
        }
        for line in self.lines.iter() {
            let find = |name: &str| {
                names.get(name).ok_or_else(|| {
                    let hint = suggestion(name, self.bindings.iter().map(|binding| binding.name.as_str()));
                    line.origin.error(format!("the kernel has no buffer `{}`{hint}", clip(name)))
                })
            };
            let find_output = |name: &str| match find(name)?[0] {
                index if self.bindings[index].space == Space::ReadWrite => Ok(index),
                _ => Err(line.origin.error(format!("the kernel cannot write `{name}`, so it is not compared"))),
            };
            match &line.directive {
                Directive::Buffer(data) => {
                    find(&data.path.root)?.iter().for_each(|&index| variables[index].inputs.push((data, &line.origin)))
                }
                Directive::Expect(data) => variables[find_output(&data.path.root)?].expects.push((data, &line.origin)),
                Directive::Tolerance { name, tolerance } => {
                    variables[find_output(name)?].tolerances.push((*tolerance, &line.origin))
                }
                _ => {}
            }
        }
        variables.retain(|it| it.binding.is_used || !it.inputs.is_empty() || !it.expects.is_empty());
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
    binding: &'a Binding,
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
    /// Its `buffer` and `expect` lines.
    pub fn data_lines(&self) -> impl Iterator<Item = (&'a Data, &'a Origin)> {
        self.inputs.iter().chain(&self.expects).copied()
    }

    /// Whether this is one of its lines, and a `--set` takes its place.
    pub fn overrules(&self, origin: &Origin) -> bool {
        fn has<T>(lines: &[(T, &Origin)], origin: &Origin) -> bool {
            lines.iter().any(|(_, own)| *own == origin)
        }
        [&self.inputs, &self.expects].iter().any(|it| has(it, origin) && !has(&without_replaced(it), origin))
            || has(&self.tolerances, origin) && !has(&in_force(self.tolerances.iter().copied()), origin)
    }

    pub fn measure(
        &self,
        default_length: u64,
        files: &dyn Files,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Measured<'a>, Diagnostic> {
        let Binding { name, ty, span, role, space, .. } = self.binding;
        let lines = without_replaced(&self.inputs);
        let origin = lines.last().map_or(Origin::Kernel(*span), |(_, origin)| (*origin).clone());
        let inputs = Contents::measure(ty, &lines, files)?;
        let expect_lines = without_replaced(&self.expects);
        let expects = (!expect_lines.is_empty()).then(|| Contents::measure(ty, &expect_lines, files)).transpose()?;

        let (size, defaults) = if inputs.has_raw_lines() {
            let by_path = inputs.runtime_length.map_or(0, |length| size::for_length(ty, length));
            (size::for_raw(self.binding, inputs.raw_size, &origin, warnings)?.max(by_path), None)
        } else {
            let expected = expects.as_ref().map_or(0, |expects| length_for(ty, expects));
            let length = inputs.runtime_length.unwrap_or(default_length.max(expected));
            let starts_as_zeros = matches!(role, Role::Variable { .. }) && *space == Space::ReadWrite;
            (size::for_length(ty, length), Some(length).filter(|_| !starts_as_zeros))
        };
        let size = size::padded(self.binding, size);
        if let (Some(expects), Some((_, origin))) = (&expects, expect_lines.last()) {
            let needed = expects.raw_size.max(expects.runtime_length.map_or(0, |length| size::for_length(ty, length)));
            if needed > size {
                return Err(origin.error(format!("`expect` gives {needed} bytes, but the buffer `{name}` has {size}")));
            }
        }
        let tolerance = only(&format!("tolerance {name}"), self.tolerances.iter().copied())?.unzip().0;
        Ok(Measured { binding: self.binding, size, origin, inputs, defaults, expects, tolerance })
    }
}

/// How many elements the runtime-sized array needs to hold `contents`.
fn length_for(ty: &Type, contents: &Contents) -> u64 {
    let raw = ty
        .runtime_array()
        .map(|(offset, stride)| contents.raw_size.saturating_sub(offset as u64).div_ceil(stride as u64));
    raw.max(contents.runtime_length).unwrap_or(0)
}

impl Measured<'_> {
    /// Makes the buffer, and for one that the kernel can write, the rule to compare it by.
    pub fn generate(self, index: usize, files: &dyn Files) -> Result<(Buffer, Option<Output>), Diagnostic> {
        let Binding { name, slot, space, ty, .. } = self.binding;
        let mut bytes = vec![0; self.size as usize];
        if let Some(length) = self.defaults {
            let defaults = defaults::lines(self.binding, length);
            let lines: Lines = defaults.iter().map(|data| (data, &self.origin)).collect();
            Contents::measure(ty, &lines, files)?.write(&mut bytes, files, |_| {})?;
        }
        self.inputs.write(&mut bytes, files, |_| {})?;
        let expect = self.expects.map(|expects| {
            let mut expect =
                Expect { bytes: vec![0; bytes.len()], known: vec![false; bytes.len()], allowed: Default::default() };
            expects.write(&mut expect.bytes, files, |range| expect.known[range].fill(true)).map(|()| expect)
        });
        let ty = size::compared_type(self.binding, bytes.len());
        let expect = expect.transpose()?;
        if let Some(offset) = expect.as_ref().and_then(|expect| expect.partly_known_number(&ty)) {
            return Err(self
                .origin
                .error(format!("the `expect` ends inside `{name}{}`; give all of its bytes", ty.path_to(offset))));
        }
        let output = Output { buffer: index, ty, expect, tolerance: self.tolerance, same_as: None };
        let buffer = Buffer { name: name.clone(), slot: *slot, space: *space, bytes, texture: self.binding.texture() };
        Ok((buffer, Some(output).filter(|_| *space == Space::ReadWrite)))
    }
}
