//! The buffers that targets hand back once a script is played, and the types to compare them by.

use super::expectation::Expectation;
use super::memory::{JobBuffer, Memory, Result};
use crate::{Output, Tolerance};
use kerf_model::{Buffer, Member, Scalar, Space, Type};
use kerf_script::Format;
use std::collections::{BTreeMap, HashMap};

impl Memory<'_> {
    /// `tolerances` are the case's own, one for each buffer of the script.
    pub fn finish(mut self, tolerances: &[Option<Tolerance>]) -> Result<(Vec<Buffer>, Vec<Output>)> {
        let mut expected = HashMap::new();
        for store in 0..self.stores.len() {
            // What the script gave is judged already, and is handed back only to show where it fails.
            let is_given = self.stores[store].is_given;
            if let Some(expectation) = self.stores[store].expectation.take().filter(|it| !is_given || it.is_unmet) {
                let place = self.place(store)?;
                self.buffers[place].buffer.space = Space::ReadWrite;
                expected.insert(place, expectation);
            }
        }
        let places: Vec<usize> =
            (0..self.buffers.len()).filter(|&place| self.buffers[place].buffer.space == Space::ReadWrite).collect();
        let output = |&place: &usize| {
            let (buffer, expectation) = (&self.buffers[place], expected.remove(&place));
            let format = self.script.buffers[buffer.view.buffer].format.as_deref();
            let same_as = expectation.as_ref().and_then(|it| self.stores[it.same_as?].place);
            Output {
                buffer: place,
                ty: compared_type(buffer, format, expectation.as_ref()),
                same_as: same_as.and_then(|other| places.binary_search(&other).ok()),
                tolerance: tolerances[buffer.view.buffer].or(expectation.as_ref().and_then(|it| it.tolerance)),
                expect: expectation.map(|it| it.expect).filter(|expect| expect.known.contains(&true)),
            }
        };
        let outputs = places.iter().map(output).collect();
        Ok((self.buffers.into_iter().map(|made| made.buffer).collect(), outputs))
    }
}

/// The script's own type, since its expectations are in those terms.
fn compared_type(buffer: &JobBuffer, format: Option<&Format>, expectation: Option<&Expectation>) -> Type {
    let (size, start) = (buffer.buffer.bytes.len(), buffer.view.range.start);
    let (no_numbers, is_bytewise) = (BTreeMap::new(), expectation.is_some_and(|it| it.is_bytewise));
    let retyped = expectation.map_or(&no_numbers, |it| &it.retyped);
    match (format, buffer.view.texture) {
        (_, Some(texture)) if retyped.is_empty() => texture.layout(),
        (Some(format), _)
            if retyped.is_empty() && start.is_multiple_of(format.stride) && size.is_multiple_of(format.stride) =>
        {
            let element = if is_bytewise { format.without_padding().element } else { format.element.clone() };
            Type::Array { element: Box::new(element), length: None, stride: format.stride }
        }
        (Some(format), _) => {
            let mut numbers = retyped.clone();
            // These are the other numbers that are checked.
            if let Some(expectation) = expectation.filter(|_| start.is_multiple_of(format.stride)) {
                let known = (0..size).filter(|&offset| expectation.expect.known[offset]);
                for (offset, scalar) in known.filter_map(|offset| Some((offset, format.scalar_at(offset)?))) {
                    numbers.entry(offset).or_insert(scalar);
                }
            }
            patchwork(&numbers, format.leaves[0].scalar, size)
        }
        (None, _) => patchwork(retyped, buffer.scalar.unwrap_or(Scalar::U32), size),
    }
}

/// These numbers at these offsets, and `filler` between them where it fits. Each part is named by its offset.
fn patchwork(numbers: &BTreeMap<usize, Scalar>, filler: Scalar, size: usize) -> Type {
    let array = |scalar: Scalar, bytes: usize| Type::Array {
        element: Box::new(Type::Scalar(scalar)),
        length: Some(bytes / scalar.size()),
        stride: scalar.size(),
    };
    let (mut members, mut end) = (Vec::new(), 0);
    let mut add = |offset: usize, ty: Type| members.push(Member { name: format!("at{offset}"), offset, ty });
    for (start, scalar) in numbers.iter().map(|(&offset, &scalar)| (offset, Some(scalar))).chain([(size, None)]) {
        if start < end || start + scalar.map_or(0, Scalar::size) > size {
            continue;
        }
        if start > end {
            let fits = [start, end].iter().all(|offset| offset.is_multiple_of(filler.size()));
            add(end, array(if fits { filler } else { Scalar::U8 }, start - end));
        }
        if let Some(scalar) = scalar {
            add(start, Type::Scalar(scalar));
            end = start + scalar.size();
        }
    }
    match members.len() {
        1 => members.remove(0).ty,
        _ => Type::Struct { name: "bytes".into(), members, size },
    }
}
