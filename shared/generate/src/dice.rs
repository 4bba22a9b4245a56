//! The choices that a seed makes.

use oorandom::Rand64;

pub struct Dice(Rand64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rand64::new(seed.into()))
    }

    pub fn word(&mut self) -> u64 {
        self.0.rand_u64()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.rand_range(0..end as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// The bits of an integer that mostly lies at an edge: near 0, a power of two, or their negatives.
    pub fn edgy(&mut self, width: u32) -> u64 {
        let exponent = if self.one_in(2) { self.pick(&[7, 8, 15, 16, 23, 24, 31, 32, 63]) } else { self.below(64) };
        let power = 1u64 << (exponent % width as usize);
        let value = match self.below(8) {
            0 => self.below(4) as u64,
            1 => !(self.below(4) as u64),
            2 => power,
            3 => power - 1,
            4 => power.wrapping_neg(),
            5 => self.0.rand_u64() & (power - 1),
            _ => self.0.rand_u64(),
        };
        value & (u64::MAX >> (64 - width))
    }
}
