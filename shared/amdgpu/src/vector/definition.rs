//! What a row of the vector tables says. Arithmetic is written once, on i128 or f64, for all widths.

use crate::float::{Mode, Rounding};
use crate::number::Type;

/// One lane's sources.
pub struct Lane<T> {
    pub a: T,
    pub b: T,
    pub c: T,
    /// Its bit of the mask that the instruction reads, and then of the one that it writes.
    pub flag: bool,
    pub index: usize,
    /// The type of `a`, and of the result.
    pub of: Type,
    pub to: Type,
    pub mode: Mode,
    /// A truth table: of `v_bitop3`, or of a comparison.
    pub table: u8,
}

#[derive(Clone, Copy)]
pub enum Compute {
    /// A float comes as its bits. The result wraps, or saturates under `clamp`.
    Integer(fn(&mut Lane<i128>) -> i128),
    /// The result is rounded to its type; to an integer it is truncated and saturates.
    Real(fn(&mut Lane<f64>) -> f64),
}

/// Where the results go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A result of 16 bits clears the high half.
    Plain,
    /// A result of 16 bits leaves the other half as it is.
    Half,
    /// It is done twice, on the halves of its sources.
    Packed,
    /// It is done on each of two sources, which give the halves of the result.
    Pair,
    /// `v_pk_mov_b32`: as a pair, from a half of each source.
    PackedPair,
    /// Each source is f32 or a half with f16. A result of f16 replaces the half at this bit.
    Mixed(u32),
    /// There is only the mask, which for `v_cmpx` also becomes `exec`.
    Compare { sets_exec: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MaskIn {
    None,
    LastOperand,
    Vcc,
}

pub struct Definition {
    pub result: Type,
    pub sources: Vec<Type>,
    pub compute: Compute,
    pub shape: Shape,
    pub mask_in: MaskIn,
    pub has_mask_out: bool,
    /// Its last source is its destination, and is not written out.
    pub accumulates: bool,
    /// Whatever the mode says.
    pub always_flushes: bool,
    pub never_flushes_inputs: bool,
    /// In place of the mode's.
    pub rounding: Option<Rounding>,
    pub takes_clamp: bool,
    pub is_copy: bool,
    pub table: u8,
}

pub fn integer(result: Type, sources: &[Type], compute: fn(&mut Lane<i128>) -> i128) -> Definition {
    Definition::new(result, sources, Compute::Integer(compute))
}

pub fn real(result: Type, sources: &[Type], compute: fn(&mut Lane<f64>) -> f64) -> Definition {
    Definition { takes_clamp: true, ..Definition::new(result, sources, Compute::Real(compute)) }
}

impl Definition {
    fn new(result: Type, sources: &[Type], compute: Compute) -> Self {
        Self {
            result,
            sources: sources.into(),
            compute,
            // The instructions with three sources of 16 bits came later than the others.
            shape: if result.bits() == 16 && sources.len() == 3 { Shape::Half } else { Shape::Plain },
            mask_in: MaskIn::None,
            has_mask_out: false,
            accumulates: false,
            always_flushes: false,
            never_flushes_inputs: false,
            rounding: None,
            takes_clamp: false,
            is_copy: false,
            table: 0,
        }
    }

    pub fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub fn saturating(self) -> Self {
        Self { takes_clamp: true, ..self }
    }

    pub fn accumulating(self) -> Self {
        Self { accumulates: true, ..self }
    }

    pub fn flushing(self) -> Self {
        Self { always_flushes: true, ..self }
    }

    pub fn rounded(self, rounding: Rounding) -> Self {
        Self { rounding: Some(rounding), ..self }
    }

    pub fn reading(self, mask_in: MaskIn) -> Self {
        Self { mask_in, ..self }
    }

    pub fn with_mask_out(self) -> Self {
        Self { has_mask_out: true, ..self }
    }
}
