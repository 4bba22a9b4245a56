//! Data-parallel primitives: an instruction takes its first source from another lane.

use crate::syntax::{Decoded, Statement, Unknown};
use crate::wave::{LANES, has_lane, lanes};

pub struct Dpp {
    /// For each lane, the one that it reads, if there is one.
    from: [Option<u8>; LANES],
    /// The lanes of the rows and banks that are written.
    enabled: u64,
    /// Whether a lane without a source reads zero. Else it is not written.
    reads_zero: bool,
}

/// From a lane and the control's number to the lane that it reads.
type Pattern = fn(i64, i64) -> Option<i64>;

const PATTERNS: [(&str, Pattern); 11] = [
    ("row_shl", |lane, n| (lane % 16 + n < 16).then_some(lane + n)),
    ("row_shr", |lane, n| (lane % 16 >= n).then_some(lane - n)),
    ("row_ror", |lane, n| Some(lane & !15 | (lane - n) & 15)),
    ("wave_shl", |lane, _| (lane < 63).then_some(lane + 1)),
    ("wave_shr", |lane, _| (lane > 0).then_some(lane - 1)),
    ("wave_rol", |lane, _| Some((lane + 1) & 63)),
    ("wave_ror", |lane, _| Some((lane - 1) & 63)),
    ("row_mirror", |lane, _| Some(lane ^ 15)),
    ("row_half_mirror", |lane, _| Some(lane ^ 7)),
    ("row_bcast", |lane, n| (lane > n).then_some(if n == 15 { (lane & !15) - 1 } else { 31 })),
    ("row_newbcast", |lane, n| Some(lane & !15 | n)),
];

impl Dpp {
    pub fn decode(statement: &mut Statement) -> Decoded<Self> {
        let (pattern, number): (Pattern, i64) = match statement.list("quad_perm")? {
            Some(choices) => (
                |lane, choices| Some(lane & !3 | choices >> (2 * (lane & 3)) & 3),
                choices.iter().take(4).rev().fold(0, |all, choice| all << 2 | choice & 3),
            ),
            None => {
                let found = PATTERNS.iter().find_map(|&(name, pattern)| Some((pattern, statement.modifier(name)?)));
                let (pattern, number) = found.ok_or_else(|| statement.unknown())?;
                let parsed = if number.is_empty() { Ok(0) } else { number.parse::<u8>() };
                (pattern, parsed.map_err(|_| Unknown(number.into()))?.into())
            }
        };
        let (rows, banks) = (statement.number("row_mask")?.unwrap_or(15), statement.number("bank_mask")?.unwrap_or(15));
        let is_enabled = |lane: &usize| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1;
        Ok(Self {
            from: std::array::from_fn(|lane| pattern(lane as i64, number).map(|from| from as u8 % LANES as u8)),
            enabled: (0..LANES).filter(is_enabled).map(|lane| 1 << lane).sum(),
            // Older versions of LLVM print it as `bound_ctrl:0`, with the same meaning.
            reads_zero: statement.flag("bound_ctrl"),
        })
    }

    /// A lane that is not running cannot be read.
    pub fn source(&self, lane: usize, exec: u64) -> Option<usize> {
        self.from[lane].map(usize::from).filter(|&from| has_lane(exec, from))
    }

    pub fn written(&self, exec: u64) -> u64 {
        let has_value = |lane: &usize| self.reads_zero || self.source(*lane, exec).is_some();
        lanes(exec & self.enabled).filter(has_value).map(|lane| 1 << lane).sum()
    }
}
