//! How a pointer lies in a register: a stray bit, 23 bits of variable and 40 bits of offset.
//! Variables count from 1, so that the null pointer is zero.

use super::VariableId;

const OFFSET_BITS: u32 = 40;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;
const STRAY: u64 = 1 << 63;
const SHORT_OFFSET_BITS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(pub u64);

impl Pointer {
    pub fn to(variable: VariableId) -> Self {
        Self((variable as u64 + 1) << OFFSET_BITS)
    }

    /// How many variables a short pointer can tell apart, and how large they may be.
    pub const SHORT_VARIABLES: usize = (1 << (32 - SHORT_OFFSET_BITS)) - 1;
    pub const SHORT_REACH: usize = 1 << (SHORT_OFFSET_BITS - 1);

    /// The same in 32 bits, as PTX addresses all but global memory. One that does not fit becomes null.
    pub fn shortened(self) -> u64 {
        let (variable, position) = (self.variable().wrapping_add(1), self.position());
        let fits = variable <= Self::SHORT_VARIABLES && position.unsigned_abs() < Self::SHORT_REACH as u64;
        if fits { ((variable as u64) << SHORT_OFFSET_BITS).wrapping_add_signed(position) } else { 0 }
    }

    #[inline(always)]
    pub fn widened(short: u64) -> Self {
        let variable = (u64::from(short as u32) + Self::SHORT_REACH as u64) >> SHORT_OFFSET_BITS;
        Self(
            (variable << OFFSET_BITS).wrapping_add(u64::from(short as u32)).wrapping_sub(variable << SHORT_OFFSET_BITS),
        )
    }

    /// A kernel can make a pointer of any integer, so there may be no such variable.
    #[inline(always)]
    pub fn variable(self) -> VariableId {
        // A pointer to just before a variable has borrowed from these bits, but still belongs to it.
        let bits = if self.0 & STRAY == 0 { self.0.wrapping_add(1 << (OFFSET_BITS - 1)) } else { self.0 & !STRAY };
        ((bits >> OFFSET_BITS) as usize).wrapping_sub(1)
    }

    /// `None` for a stray pointer. One before its variable is far past the end.
    #[inline(always)]
    pub fn offset(self) -> Option<u64> {
        (self.0 & STRAY == 0).then_some(self.0 & OFFSET_MASK)
    }

    #[inline(always)]
    pub fn advanced(self, bytes: u64) -> Self {
        if self.0 & STRAY == 0 { Self(self.0.wrapping_add(bytes)) } else { self }
    }

    /// Forwards or backwards, but never as far as another variable.
    pub fn moved(self, bytes: i128) -> Self {
        let position = i128::from(self.position()) + bytes;
        if position.abs() >> (OFFSET_BITS - 2) == 0 { self.advanced(bytes as u64) } else { self.strayed(bytes) }
    }

    /// A pointer to nowhere that keeps, in place of an offset, the first index that led it astray.
    #[cold]
    pub fn strayed(self, index: i128) -> Self {
        if self.0 & STRAY != 0 {
            return self;
        }
        let (most, variable) = (i128::from(OFFSET_MASK >> 1), self.variable().wrapping_add(1) as u64);
        Self(STRAY | variable << OFFSET_BITS | index.clamp(-most, most) as u64 & OFFSET_MASK)
    }

    /// Its offset with a sign, or the index of a stray pointer.
    pub fn position(self) -> i64 {
        let unused = 64 - OFFSET_BITS;
        (self.0 << unused) as i64 >> unused
    }
}
