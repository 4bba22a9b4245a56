//! The bytes of one variable, and a mark for each grain of them.

use super::Lane;
use super::atomics::Cells;
use crate::arithmetic::{Mark, Value};
use crate::ir::{Home, Variable};
use kerf_model::{Certainty, Contents, Doubt};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Default)]
enum Marks {
    /// A buffer in which everything has been certain so far.
    #[default]
    None,
    /// Buffers are large, so they keep only doubts.
    Doubts(Vec<u8>),
    Whole(Vec<Mark>),
}

/// Shared bytes that another invocation may write on another target, at a time that is not known.
/// Unlike a mark, it outlasts later stores.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Smear {
    bytes: Range<usize>,
    mark: Mark,
}

impl Smear {
    pub fn over(bytes: Range<usize>, mark: Mark) -> Self {
        Self { bytes, mark: Mark::from_byte(mark.to_byte()) }
    }

    /// Returns whether it grew.
    pub fn widen(&mut self, other: &Self) -> bool {
        let hull = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
        let wider = if self.bytes.is_empty() { other.clone() } else { Self::over(hull, self.mark.join(other.mark)) };
        !other.bytes.is_empty() && std::mem::replace(self, wider) != *self
    }

    #[inline(always)]
    pub fn cover(&self, at: usize, mark: Mark) -> Mark {
        if self.bytes.contains(&at) { mark.join(self.mark) } else { mark }
    }
}

#[derive(Default)]
pub struct Region<'job> {
    /// A buffer is copied when it is first written.
    bytes: Cow<'job, [u8]>,
    marks: Marks,
    size: usize,
    /// The size if each lane has its own copy, else zero.
    lane_stride: usize,
    grain_shift: u32,
    written: bool,
    pub smear: Smear,
    pub cells: Cells,
}

impl<'job> Region<'job> {
    pub fn buffer(bytes: &'job [u8], grain: usize) -> Self {
        Self { bytes: Cow::Borrowed(bytes), size: bytes.len(), grain_shift: grain.ilog2(), ..Self::default() }
    }

    pub fn new(variable: &Variable, width: usize, grain: usize) -> Self {
        let (copies, lane_stride) = match variable.home {
            Home::Buffer(_) | Home::AnyOf(_) => return Self::default(),
            Home::Private => (width, variable.size),
            Home::Workgroup { .. } | Home::Table(_) => (1, 0),
        };
        let total = variable.size * copies;
        let marks = Marks::Whole(vec![Mark::EXACT; total.div_ceil(grain)]);
        let mut region =
            Self { bytes: vec![0; total].into(), marks, size: variable.size, lane_stride, ..Self::buffer(&[], grain) };
        if let Home::Table(numbers) = &variable.home {
            numbers.iter().for_each(|&(offset, ty, value)| region.write(offset, ty.size(), value));
        }
        region
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_buffer(&self) -> bool {
        !matches!(self.marks, Marks::Whole(_))
    }

    pub fn is_private(&self) -> bool {
        self.lane_stride != 0
    }

    /// The steps that it costs to have it for a pass.
    pub fn upkeep(&self) -> usize {
        1 + if self.is_buffer() { 0 } else { self.bytes.len() / 8 }
    }

    /// Where a lane finds `size` bytes at `offset`, if they are all inside.
    #[inline(always)]
    pub fn locate(&self, lane: Lane, offset: usize, size: usize) -> Option<usize> {
        (offset.saturating_add(size) <= self.size).then(|| offset + usize::from(lane) * self.lane_stride)
    }

    #[inline(always)]
    fn mark_of(&self, grain: usize) -> Mark {
        match &self.marks {
            Marks::None => Mark::EXACT,
            Marks::Doubts(doubts) => Mark::from_byte(doubts[grain]),
            Marks::Whole(marks) => marks[grain],
        }
    }

    #[inline(always)]
    fn set_mark(&mut self, grain: usize, mark: Mark) {
        match &mut self.marks {
            Marks::None if mark.is_certain() => {}
            Marks::None => self.start_doubting(grain, mark),
            Marks::Doubts(doubts) => doubts[grain] = mark.to_byte(),
            Marks::Whole(marks) => marks[grain] = mark,
        }
    }

    #[cold]
    fn start_doubting(&mut self, grain: usize, mark: Mark) {
        let mut doubts = vec![0; self.size.div_ceil(1 << self.grain_shift)];
        doubts[grain] = mark.to_byte();
        self.marks = Marks::Doubts(doubts);
    }

    #[inline(always)]
    fn grains(&self, at: usize, size: usize) -> Range<usize> {
        at >> self.grain_shift..(at + size) >> self.grain_shift
    }

    #[inline(always)]
    pub fn read(&self, at: usize, size: usize) -> Value {
        let mut word = [0; 8];
        word[..size].copy_from_slice(&self.bytes[at..at + size]);
        let mark = if size == 1 << self.grain_shift {
            self.mark_of(at >> self.grain_shift)
        } else {
            self.mark_of_several(at, size)
        };
        Value { bits: u64::from_le_bytes(word), mark: self.smear.cover(at, mark) }
    }

    #[inline(always)]
    pub fn write(&mut self, at: usize, size: usize, value: Value) {
        self.bytes.to_mut()[at..at + size].copy_from_slice(&value.bits.to_le_bytes()[..size]);
        self.written = true;
        if size == 1 << self.grain_shift {
            self.set_mark(at >> self.grain_shift, value.mark);
        } else {
            self.mark_several(at, size, value.mark);
        }
    }

    /// Grains that were written together keep their note.
    #[inline(never)]
    fn mark_of_several(&self, at: usize, size: usize) -> Mark {
        let marks = self.grains(at, size).map(|grain| self.mark_of(grain));
        marks.reduce(|all, next| if all == next { all } else { all.join(next) }).unwrap_or_default()
    }

    #[inline(never)]
    fn mark_several(&mut self, at: usize, size: usize, mark: Mark) {
        self.grains(at, size).for_each(|grain| self.set_mark(grain, mark));
    }

    /// Zeroes a lane's copy.
    pub fn clear(&mut self, lane: Lane) {
        let at = usize::from(lane) * self.lane_stride;
        self.bytes.to_mut()[at..at + self.size].fill(0);
        let grains = self.grains(at, self.size);
        if let Marks::Whole(marks) = &mut self.marks {
            marks[grains].fill(Mark::EXACT);
        }
        self.smear = Smear::default();
    }

    /// Adds to the marks of these bytes of a lane's copy.
    pub fn doubt(&mut self, lane: Lane, bytes: Range<usize>, mark: Mark) {
        for grain in self.grains(bytes.start + usize::from(lane) * self.lane_stride, bytes.len()) {
            self.set_mark(grain, self.mark_of(grain).join(mark));
        }
    }

    /// The next pass comes after every write of this one, so its stores make things certain again.
    pub fn end_pass(&mut self) {
        let Smear { bytes, mark } = std::mem::take(&mut self.smear);
        self.doubt(0, bytes, mark);
        self.cells.observed = false;
    }

    pub fn into_contents(self, name: &str) -> Contents {
        let mut doubts: Vec<(Range<usize>, Doubt)> = Vec::new();
        if let Marks::Doubts(marks) = &self.marks {
            let mut start = 0;
            for run in marks.chunk_by(|a, b| a == b) {
                let end = (start + (run.len() << self.grain_shift)).min(self.size);
                doubts.extend(Mark::from_byte(run[0]).doubt().map(|doubt| (start..end, doubt)));
                start = end;
            }
        }
        let certainty = Some(Certainty { written: self.written, doubts });
        Contents { name: name.into(), bytes: self.bytes.into_owned(), certainty }
    }
}
