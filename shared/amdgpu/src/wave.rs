//! The registers of 64 lanes that run together.

use crate::float::Mode;
use crate::memory::JUNK;

pub const LANES: usize = 64;
/// The accumulation registers follow the 256 ordinary ones.
pub const VECTORS: usize = 512;
pub const FIRST_ACCUMULATOR: usize = 256;
// Scalar registers have the numbers that encode them.
pub const ORDINARY_SCALARS: usize = 102;
pub const FLAT_SCRATCH: usize = 102;
pub const VCC: usize = 106;
pub const M0: usize = 124;
pub const EXEC: usize = 126;
const SCALARS: usize = 128;

/// One value for each lane.
pub type Column = [u64; LANES];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Scalar(usize),
    Vector(usize),
    Constant(u64),
    Scc,
    /// Whether this pair of scalar registers is zero.
    IsZero(usize),
}

pub struct Wave {
    /// Tells it from every other wave of the run.
    pub serial: u64,
    pub steps: u64,
    /// An index into the program.
    pub next: usize,
    pub is_at_barrier: bool,
    pub has_ended: bool,
    pub scalars: [u32; SCALARS],
    pub vectors: Vec<[u32; LANES]>,
    pub scc: bool,
    pub mode: Mode,
    /// Whether `m0` is added to the numbers of vector registers.
    pub is_indexing: bool,
    /// Each lane's, one after the other.
    scratch: Vec<u8>,
}

impl Wave {
    pub fn new(serial: u64, next: usize, mode: Mode, scratch: Vec<u8>) -> Self {
        let junk = u32::from_le_bytes([JUNK; 4]);
        Self {
            serial,
            steps: 0,
            next,
            is_at_barrier: false,
            has_ended: false,
            scalars: [junk; SCALARS],
            vectors: vec![[junk; LANES]; VECTORS],
            scc: false,
            mode,
            is_indexing: false,
            scratch,
        }
    }

    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }

    pub fn pair(&self, first: usize) -> u64 {
        u64::from(self.scalars[first % SCALARS]) | u64::from(self.scalars[(first + 1) % SCALARS]) << 32
    }

    pub fn set_scalar(&mut self, first: usize, is_wide: bool, value: u64) {
        self.scalars[first % SCALARS] = value as u32;
        if is_wide {
            self.scalars[(first + 1) % SCALARS] = (value >> 32) as u32;
        }
    }

    /// With the next register in its high half, for the reader to keep or drop.
    #[inline]
    pub fn read(&self, operand: Operand, lane: usize) -> u64 {
        match operand {
            Operand::Scalar(first) => self.pair(first),
            Operand::Vector(first) => {
                u64::from(self.vectors[first % VECTORS][lane])
                    | u64::from(self.vectors[(first + 1) % VECTORS][lane]) << 32
            }
            Operand::Constant(value) => value,
            Operand::Scc => self.scc.into(),
            Operand::IsZero(first) => (self.pair(first) == 0).into(),
        }
    }

    pub fn read_all(&self, operand: Operand, column: &mut Column) {
        let Operand::Vector(first) = operand else { return column.fill(self.read(operand, 0)) };
        let (low, high) = (&self.vectors[first % VECTORS], &self.vectors[(first + 1) % VECTORS]);
        (0..LANES).for_each(|lane| column[lane] = u64::from(low[lane]) | u64::from(high[lane]) << 32);
    }

    pub fn set_lanes(&mut self, register: usize, mask: u64, values: &[u32; LANES]) {
        let register = &mut self.vectors[register % VECTORS];
        match mask {
            u64::MAX => *register = *values,
            _ => lanes(mask).for_each(|lane| register[lane] = values[lane]),
        }
    }

    /// In the lanes that run. Pairs are aligned, so one cannot overlap half of another.
    pub fn copy(&mut self, from: Operand, to: usize, is_wide: bool) {
        for word in 0..1 + usize::from(is_wide) {
            let values = match from {
                Operand::Vector(first) => self.vectors[(first + word) % VECTORS],
                uniform => [(self.read(uniform, 0) >> (32 * word)) as u32; LANES],
            };
            self.set_lanes(to + word, self.exec(), &values);
        }
    }

    pub fn set_vector(&mut self, first: usize, is_wide: bool, lane: usize, value: u64) {
        self.vectors[first % VECTORS][lane] = value as u32;
        if is_wide {
            self.vectors[(first + 1) % VECTORS][lane] = (value >> 32) as u32;
        }
    }

    /// The register that a vector instruction means by its source `slot`, or by its destination for slot 3.
    pub fn indexed(&self, register: usize, slot: usize) -> usize {
        let m0 = self.scalars[M0] as usize;
        if self.is_indexing && m0 >> (12 + slot) & 1 == 1 { register + m0 % 256 } else { register }
    }

    #[inline]
    pub fn scratch(&mut self, lane: usize) -> &mut [u8] {
        let size = self.scratch.len() / LANES;
        &mut self.scratch[lane * size..][..size]
    }
}

/// Those whose bit is set, from the lowest.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

pub fn has_lane(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 == 1
}
