//! How a pointer lies in a register: a stray bit, 23 bits of variable and 40 bits of offset.

use super::VariableId;

const OFFSET_BITS: u32 = 40;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;
const STRAY: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(pub u64);

impl Pointer {
    pub fn to(variable: VariableId) -> Self {
        Self((variable as u64) << OFFSET_BITS)
    }

    pub fn variable(self) -> VariableId {
        ((self.0 & !STRAY) >> OFFSET_BITS) as usize
    }

    /// `None` for a stray pointer.
    pub fn offset(self) -> Option<usize> {
        (self.0 & STRAY == 0).then_some((self.0 & OFFSET_MASK) as usize)
    }

    pub fn advanced(self, bytes: u64) -> Self {
        if self.0 & STRAY == 0 { Self(self.0 + bytes) } else { self }
    }

    /// A pointer to nowhere that keeps, in place of an offset, the first index that led it astray.
    pub fn strayed(self, index: i128) -> Self {
        if self.0 & STRAY != 0 {
            return self;
        }
        let most = i128::from(OFFSET_MASK >> 1);
        Self(STRAY | self.0 & !OFFSET_MASK | index.clamp(-most, most) as u64 & OFFSET_MASK)
    }

    pub fn stray_index(self) -> Option<i64> {
        let unused = 64 - OFFSET_BITS;
        (self.0 & STRAY != 0).then_some((self.0 << unused) as i64 >> unused)
    }
}
