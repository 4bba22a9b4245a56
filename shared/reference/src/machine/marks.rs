//! The marks of a variable's bytes, with one tag for each grain.
//!
//! A value with bounds has its mark at its first grain and [`Tag::Tail`] at the others, so that reading
//! or overwriting a part of it is seen. Buffers are large and keep only bounds, in the value's own bits.

use crate::arithmetic::{Floats, Mark, Value};
use kerf_model::{Certainty, Doubt, Scalar};
use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tag {
    #[default]
    Exact,
    Unwritten,
    Open(Doubt),
    Tail,
    /// See `whole`.
    Whole,
    /// See `low` and `high`.
    Bounded(Scalar),
}

/// Each list is empty until it is needed.
#[derive(Default)]
pub struct Marks {
    size: usize,
    grain_shift: u32,
    is_buffer: bool,
    tags: Vec<Tag>,
    whole: Vec<Mark>,
    low: Vec<u8>,
    high: Vec<u8>,
}

/// The type of the value whose bounds a mark gives.
pub fn bounded_type(mark: &Mark) -> Option<Scalar> {
    match mark {
        Mark::Bounded(real) => Some(real.ty),
        Mark::Range { ty, .. } => Some(*ty),
        Mark::Within { .. } => Some(Scalar::U64),
        _ => None,
    }
}

impl Marks {
    pub fn new(size: usize, grain: usize, is_buffer: bool) -> Self {
        Self { size, grain_shift: grain.ilog2(), is_buffer, ..Self::default() }
    }

    #[inline(always)]
    pub fn are_all_exact(&self) -> bool {
        self.tags.is_empty()
    }

    #[inline(always)]
    pub fn grains(&self, at: usize, size: usize) -> Range<usize> {
        at.wrapping_shr(self.grain_shift)..at.wrapping_add(size - 1).wrapping_shr(self.grain_shift).wrapping_add(1)
    }

    #[inline(always)]
    pub fn is_exact(&self, at: usize, size: usize) -> bool {
        self.are_all_exact() || self.tags[self.grains(at, size)].iter().all(|tag| matches!(tag, Tag::Exact))
    }

    #[inline(always)]
    fn of_grain(&self, grain: usize) -> Mark {
        match self.tags[grain] {
            Tag::Exact => Mark::Exact,
            Tag::Unwritten => Mark::Unwritten,
            Tag::Open(why) => Mark::Open(why),
            Tag::Tail => Mark::Open(Doubt::Rounding),
            Tag::Whole => self.whole[grain],
            Tag::Bounded(ty) => {
                let [low, high] = [&self.low, &self.high].map(|it| ty.read(it, grain << self.grain_shift).unwrap_or(0));
                match ty.is_float() {
                    true => Floats::between(ty, ty.to_f64(low), ty.to_f64(high)),
                    false => Mark::Range { ty, low, high, why: Doubt::Rounding },
                }
            }
        }
    }

    /// The size of the value with bounds that starts here, if one does.
    pub fn size_at(&self, at: usize) -> Option<usize> {
        let ty = (!self.are_all_exact()).then(|| bounded_type(&self.of_grain(at >> self.grain_shift)))??;
        Some(ty.size())
    }

    #[inline(always)]
    pub fn get(&self, at: usize, size: usize) -> Mark {
        if self.are_all_exact() {
            return Mark::Exact;
        }
        let grains = self.grains(at, size);
        let (first, rest) = (self.of_grain(grains.start), &self.tags[grains.start + 1..grains.end]);
        match bounded_type(&first) {
            Some(ty) if ty.size() == size && rest.iter().all(|tag| matches!(tag, Tag::Tail)) => first,
            None if rest.is_empty() || (first.is_certain() && rest.iter().all(|tag| matches!(tag, Tag::Exact))) => {
                first
            }
            _ => self.joined(grains),
        }
    }

    #[inline(never)]
    fn joined(&self, grains: Range<usize>) -> Mark {
        grains.fold(Mark::Exact, |all, grain| match self.of_grain(grain) {
            Mark::Unwritten => Mark::Unwritten,
            mark => all.join(mark),
        })
    }

    #[inline(always)]
    pub fn set_exact(&mut self, at: usize, size: usize) {
        if !self.are_all_exact() {
            let grains = self.grains(at, size);
            self.tags[grains].iter_mut().for_each(|tag| *tag = Tag::Exact);
        }
    }

    /// In a buffer, a float must be [settled](Value::settled).
    #[inline(always)]
    pub fn set(&mut self, at: usize, size: usize, value: Value) {
        if value.mark.is_exact() { self.set_exact(at, size) } else { self.set_marked(at, size, &value.mark) }
    }

    #[inline(never)]
    pub fn set_marked(&mut self, at: usize, size: usize, mark: &Mark) {
        let (grains, count) = (self.grains(at, size), self.size.div_ceil(1 << self.grain_shift));
        self.tags.resize(count, Tag::Exact);
        let all = |tag| (tag, tag);
        let (first, rest) = match (*mark, self.is_buffer) {
            (Mark::Unwritten, false) => all(Tag::Unwritten),
            (Mark::Poison(_), false) => all(Tag::Whole),
            (Mark::Terms(_), false) => (Tag::Whole, Tag::Exact),
            (Mark::Bounded(_) | Mark::Range { .. } | Mark::Within { .. }, false) => (Tag::Whole, Tag::Tail),
            (Mark::Bounded(real), true) => {
                let [low, high] = [real.precise.low, real.precise.high].map(|bound| real.ty.nearest(bound));
                (self.bound(at, real.ty, low, high), Tag::Tail)
            }
            (Mark::Range { ty, low, high, why: Doubt::Rounding }, true) => (self.bound(at, ty, low, high), Tag::Tail),
            _ => all(mark.doubt().map_or(Tag::Exact, Tag::Open)),
        };
        self.tags[grains.start] = first;
        self.tags[grains.start + 1..grains.end].iter_mut().for_each(|tag| *tag = rest);
        if first == Tag::Whole {
            self.whole.resize(count, Mark::Exact);
            self.whole[grains.start..if rest == first { grains.end } else { grains.start + 1 }].fill(*mark);
        }
    }

    fn bound(&mut self, at: usize, ty: Scalar, low: u64, high: u64) -> Tag {
        if self.low.is_empty() {
            (self.low, self.high) = (vec![0; self.size], vec![0; self.size]);
        }
        ty.write(&mut self.low, at, low);
        ty.write(&mut self.high, at, high);
        Tag::Bounded(ty)
    }

    /// These bytes may also be something else.
    pub fn doubt(&mut self, bytes: Range<usize>, why: Doubt) {
        if bytes.is_empty() {
            return;
        }
        self.tags.resize(self.size.div_ceil(1 << self.grain_shift), Tag::Exact);
        for grain in self.grains(bytes.start, bytes.len()) {
            if let Mark::Open(why) = self.of_grain(grain).join(Mark::Open(why)) {
                self.tags[grain] = Tag::Open(why);
            }
        }
    }

    pub fn into_certainty(self, written: bool) -> Certainty {
        let mut certainty = Certainty { written, ..Certainty::default() };
        fn extend<T: PartialEq>(runs: &mut Vec<(Range<usize>, T)>, bytes: Range<usize>, kind: T) {
            match runs.last_mut() {
                Some((last, same)) if last.end == bytes.start && *same == kind => last.end = bytes.end,
                _ => runs.push((bytes, kind)),
            }
        }
        let mut grain = 0;
        while let Some(&tag) = self.tags.get(grain) {
            let at = grain << self.grain_shift;
            let mut end = (at + (1 << self.grain_shift)).min(self.size);
            let is_whole =
                |ty: Scalar| self.tags[self.grains(at, ty.size())][1..].iter().all(|tag| matches!(tag, Tag::Tail));
            match tag {
                Tag::Exact => {}
                Tag::Bounded(ty) if is_whole(ty) => {
                    end = at + ty.size();
                    extend(&mut certainty.bounded, at..end, ty);
                }
                Tag::Open(why) => extend(&mut certainty.doubts, at..end, why),
                _ => extend(&mut certainty.doubts, at..end, Doubt::Rounding),
            }
            grain = end.div_ceil(1 << self.grain_shift);
        }
        if !certainty.bounded.is_empty() {
            (certainty.low, certainty.high) = (self.low, self.high);
        }
        certainty
    }
}
