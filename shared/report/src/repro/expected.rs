//! What a correct target leaves in one buffer. It admits all that `kerf_verdict` does not call wrong.

use super::range::{Range, rank};
use kerf_case::{Output, Tolerance};
use kerf_model::{Certainty, Contents, Leaf, Leeway, Type};
use std::ops::ControlFlow;

#[derive(Clone, Default)]
pub struct Expected {
    /// By offset. Padding and open values are missing.
    pub numbers: Vec<(usize, Range)>,
    /// With it, the numbers count only as a whole.
    pub nmse: Option<f64>,
    /// With it, the numbers are those of the buffer after sorting.
    pub unordered: Option<Unordered>,
}

#[derive(Clone)]
pub struct Unordered {
    pub offset: usize,
    pub stride: usize,
    pub count: usize,
    /// The numbers of an element, by which it is sorted.
    pub fields: Vec<Leaf>,
}

impl Expected {
    /// By `reference` if it ran, else by the `expect`.
    pub fn new(output: &Output, size: usize, reference: Option<&Contents>) -> Self {
        let judged = reference.map(|contents| &contents.bytes).or(output.expect.as_ref().map(|expect| &expect.bytes));
        let Some(judged) = judged.filter(|_| output.tolerance != Some(Tolerance::Ignore)) else {
            return Self::default();
        };
        let certainty = reference.and_then(|contents| contents.certainty.as_ref());
        let is_known = |Leaf { offset, scalar }| {
            reference.is_some()
                || output.expect.as_ref().is_some_and(|it| !it.known[offset..offset + scalar.size()].contains(&false))
        };
        let (mut expected, mut bytes) = (Self::default(), judged.clone());
        match output.tolerance {
            Some(Tolerance::Nmse(most)) if most > 0.0 => expected.nmse = Some(most),
            Some(Tolerance::Unordered) => {
                expected.unordered = Unordered::of(&output.ty, 0, size, &is_known);
                // Rounding may change the order, and a NaN has no place in it.
                let has_nan = |it: &Unordered| it.leaves().any(|leaf| read(&bytes, leaf).is_nan());
                if certainty.is_some_and(is_rounded) || expected.unordered.as_ref().is_some_and(has_nan) {
                    return Self::default();
                }
                expected.unordered.iter().for_each(|unordered| unordered.sort(&mut bytes));
            }
            _ => {}
        }
        let _ = output.ty.visit_leaves(0, size, &mut |leaf| {
            let bits = leaf.scalar.read(&bytes, leaf.offset).filter(|_| is_known(leaf));
            let range = bits.and_then(|bits| range(output, certainty, reference.is_some(), leaf, bits));
            expected.numbers.extend(range.map(|range| (leaf.offset, range)));
            ControlFlow::Continue(())
        });
        // Two variables may share a buffer's bytes, and the programs read each byte once, in order.
        expected.numbers.sort_by_key(|(offset, _)| *offset);
        expected.numbers.dedup_by(|(next, _), (offset, range)| *next < *offset + range.scalar.size());
        expected
    }

    /// Whether a reproducer fails on these bytes.
    pub fn rejects(&self, bytes: &[u8]) -> bool {
        let mut bytes = bytes.to_vec();
        self.unordered.iter().for_each(|unordered| unordered.sort(&mut bytes));
        let (mut is_wrong, mut error, mut size) = (false, 0.0, 0.0);
        for &(offset, range @ Range { scalar, low, .. }) in &self.numbers {
            let (bits, right) = (scalar.read(&bytes, offset).unwrap_or_default(), scalar.to_f64(low));
            if !range.admits(bits) {
                is_wrong = true;
                error += (scalar.to_f64(bits) - right).powi(2);
            }
            size += if right.is_finite() { right * right } else { 0.0 };
        }
        is_wrong && !self.nmse.is_some_and(|most| error / size <= most)
    }
}

fn read(bytes: &[u8], Leaf { offset, scalar }: Leaf) -> f64 {
    scalar.to_f64(scalar.read(bytes, offset).unwrap_or_default())
}

fn is_rounded(certainty: &Certainty) -> bool {
    !certainty.bounded.is_empty() || certainty.doubts.iter().any(|(_, doubt)| doubt.is_about_floats())
}

/// `None` where any value is right.
fn range(output: &Output, certainty: Option<&Certainty>, has_reference: bool, leaf: Leaf, bits: u64) -> Option<Range> {
    let legal = match (certainty.map(|certainty| certainty.leeway(leaf)), output.tolerance) {
        (Some((Leeway::Bounded(low, high), scalar)), None) => Range { scalar, low, high },
        (Some((Leeway::Open(_), _)), None) => return None,
        (Some((Leeway::Open(doubt), _)), Some(rule)) if rule != Tolerance::Unordered && !doubt.is_about_floats() => {
            return None;
        }
        (_, tolerance) => Range::around(leaf.scalar, bits, tolerance),
    };
    match output.expect.as_ref().and_then(|expect| expect.allowed.get(&leaf.offset)) {
        Some(allowed) if !has_reference => Range::of_script(leaf.scalar, allowed),
        Some(allowed) if leaf.scalar.is_float() => Range::of_script(leaf.scalar, allowed)?.hull(legal),
        _ => Some(legal),
    }
}

impl Unordered {
    /// The buffer's array, or that of its last member, as far as the right answer is known.
    fn of(ty: &Type, base: usize, size: usize, is_known: &impl Fn(Leaf) -> bool) -> Option<Self> {
        match ty {
            Type::Struct { members, .. } => {
                members.last().and_then(|last| Self::of(&last.ty, base + last.offset, size, is_known))
            }
            &Type::Array { ref element, length, stride } => {
                let mut fields = Vec::new();
                let _ = element.visit_leaves(0, stride, &mut |leaf| {
                    fields.push(leaf);
                    ControlFlow::Continue(())
                });
                let first = *fields.first()?;
                let places = (0..length.unwrap_or((size - base) / stride)).map(|index| base + index * stride);
                let has_answer = |place: &usize| is_known(Leaf { offset: place + first.offset, ..first });
                let offset = places.clone().find(has_answer)?;
                let count = places.skip_while(|place| *place < offset).take_while(has_answer).count();
                Some(Self { offset, stride, count, fields })
            }
            _ => None,
        }
    }

    fn leaves(&self) -> impl Iterator<Item = Leaf> {
        let places = (0..self.count).map(|index| self.offset + index * self.stride);
        places.flat_map(|place| self.fields.iter().map(move |field| Leaf { offset: place + field.offset, ..*field }))
    }

    fn sort(&self, bytes: &mut [u8]) {
        let array = &mut bytes[self.offset..][..self.count * self.stride];
        let mut elements: Vec<&[u8]> = array.chunks(self.stride).collect();
        elements.sort_by_cached_key(|element| {
            let place = |field: &Leaf| field.scalar.read(element, field.offset).map(|bits| rank(field.scalar, bits));
            self.fields.iter().map(place).collect::<Vec<_>>()
        });
        let sorted = elements.concat();
        array.copy_from_slice(&sorted);
    }
}
