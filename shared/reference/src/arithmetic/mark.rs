//! What is known of a value beyond its bits.

use kerf_model::Doubt;

/// Two doubts, a poison bit and a note. Copies keep the note, and operations drop it unless they
/// know how to carry it on. What it says depends on the value:
///
/// | Value | Note |
/// |---|---|
/// | poisoned | the out-of-bounds read that it came from |
/// | a doubtful integer | its [`Bound`] |
/// | a doubtful pointer | the bytes that it may point into |
/// | a certain float | the terms that it was summed from |
///
/// A note of zero says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mark(u32);

const DOUBTS: u32 = 0b11;
const NOTE_SHIFT: u32 = 2;
/// The highest bit, so that the larger of two marks is a poisoned one if there is any.
const POISON: u32 = 1 << 31;

impl Mark {
    pub const EXACT: Self = Self(0);
    pub const ROUNDING: Self = Self(0b01);
    pub const ATOMIC_ORDER: Self = Self(0b10);

    pub fn poison(read: u32) -> Self {
        Self(POISON | read << NOTE_SHIFT)
    }

    #[inline(always)]
    pub fn poisoned_by(self) -> Option<u32> {
        (self.0 & POISON != 0).then_some(self.note())
    }

    #[inline(always)]
    pub fn is_certain(self) -> bool {
        self.0 & (POISON | DOUBTS) == 0
    }

    pub fn doubt(self) -> Option<Doubt> {
        match self.0 & DOUBTS {
            0 => None,
            0b01 => Some(Doubt::Rounding),
            _ => Some(Doubt::AtomicOrder),
        }
    }

    /// The mark of a value that depends on both.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        let both = self.0 | other.0;
        let poison = if both & POISON == 0 { 0 } else { self.0.max(other.0) };
        Self(both & DOUBTS | poison)
    }

    /// The doubts alone, for memory that is too large to have a whole mark for each word.
    #[inline(always)]
    pub fn to_byte(self) -> u8 {
        (self.0 & DOUBTS) as u8
    }

    #[inline(always)]
    pub fn from_byte(doubts: u8) -> Self {
        Self(doubts.into())
    }

    #[inline(always)]
    pub fn note(self) -> u32 {
        (self.0 & !POISON) >> NOTE_SHIFT
    }

    /// `note` has at most 29 bits. A poisoned mark keeps the note that it has.
    #[inline(always)]
    pub fn noting(self, note: u32) -> Self {
        if self.0 & POISON != 0 { self } else { Self(self.0 & DOUBTS | note << NOTE_SHIFT) }
    }

    pub fn bound(self) -> Option<Bound> {
        let note = self.note();
        let known = self.doubt().is_some() && self.poisoned_by().is_none() && note != 0;
        known.then(|| Bound { least: u64::from(note >> 5), bits: note & 31 })
    }

    /// A bound that would let a 32-bit integer wrap or turn negative is dropped.
    pub fn bounded(self, bound: Bound) -> Self {
        if bound.bits > 31 { self } else { self.noting((bound.least.min(0xff_ffff) as u32) << 5 | bound.bits.max(1)) }
    }
}

/// On every correct target the integer is at least `least` and less than `2^bits`. That is enough
/// to tell that `slots[1 + ticket]` is never `slots[0]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub least: u64,
    pub bits: u32,
}

impl Bound {
    pub fn up_to(most: u64) -> Self {
        Self { least: 0, bits: u64::BITS - most.leading_zeros() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_keeps_doubts_and_poison_but_no_other_note() {
        let bounded = Mark::ATOMIC_ORDER.bounded(Bound { least: 3, bits: 9 });
        assert_eq!(bounded.bound(), Some(Bound { least: 3, bits: 9 }));
        assert_eq!(bounded.join(Mark::EXACT), Mark::ATOMIC_ORDER);
        let poisoned = bounded.join(Mark::poison(7));
        assert_eq!(
            (poisoned.poisoned_by(), poisoned.doubt(), poisoned.bound()),
            (Some(7), Some(Doubt::AtomicOrder), None)
        );
    }
}
