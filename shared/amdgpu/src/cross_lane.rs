//! Instructions that move words between lanes, or between one lane and a scalar register.

use crate::lineage::{Flow, Place};
use crate::number::Type;
use crate::syntax::{Decoded, Statement, Unknown};
use crate::wave::{LANES, Operand, Wave, has_lane, lanes};

pub enum CrossLane {
    /// Without a lane, from the first that runs.
    Read {
        to: usize,
        from: usize,
        lane: Option<Operand>,
    },
    Write {
        to: usize,
        from: Operand,
        lane: Operand,
    },
    /// Each lane takes from the lane whose number, times 4, it gives.
    Gather(Permutation),
    /// Each lane gives to that lane. One that is given nothing takes zero.
    Scatter(Permutation),
    Swizzle {
        to: usize,
        from: usize,
        pattern: usize,
    },
    /// Each lane of `a` with this bit in its number trades with the lane of `b` without it; with no bit, its own.
    Swap {
        a: usize,
        b: usize,
        bit: usize,
    },
}

pub struct Permutation {
    to: usize,
    address: usize,
    from: usize,
    offset: u32,
}

/// A word goes to a place from this lane of an operand.
type Move = (Place, Operand, usize);

const ZERO: Operand = Operand::Constant(0);
const BY_QUADS: usize = 0x8000;
/// From here on are the modes that rotate and that do the steps of a Fourier transform.
const OTHER_SWIZZLES: usize = 0xc000;

impl CrossLane {
    pub fn decode(statement: &mut Statement) -> Decoded<Option<Self>> {
        let swap =
            |statement: &mut Statement, bit| Ok(Self::Swap { a: statement.vectors(1)?, b: statement.vectors(1)?, bit });
        let permutation = |statement: &mut Statement| {
            let (to, address, from) = (statement.vectors(1)?, statement.vectors(1)?, statement.vectors(1)?);
            Ok(Permutation { to, address, from, offset: statement.number("offset")?.unwrap_or(0) as u32 })
        };
        Ok(Some(match statement.mnemonic.trim_end_matches("_e32").trim_end_matches("_e64") {
            "v_readfirstlane_b32" => Self::Read { to: statement.scalars(1)?, from: statement.vectors(1)?, lane: None },
            "v_readlane_b32" => {
                let (to, from) = (statement.scalars(1)?, statement.vectors(1)?);
                Self::Read { to, from, lane: Some(statement.source(Type::U32)?) }
            }
            "v_writelane_b32" => {
                let (to, from) = (statement.vectors(1)?, statement.source(Type::U32)?);
                Self::Write { to, from, lane: statement.source(Type::U32)? }
            }
            "v_swap_b32" => swap(statement, 0)?,
            "v_permlane16_swap_b32" => swap(statement, 16)?,
            "v_permlane32_swap_b32" => swap(statement, 32)?,
            "ds_bpermute_b32" => Self::Gather(permutation(statement)?),
            "ds_permute_b32" => Self::Scatter(permutation(statement)?),
            "ds_swizzle_b32" => {
                let (pattern, printed) = (statement.word as usize & 0xffff, statement.modifier("offset"));
                if pattern >= OTHER_SWIZZLES {
                    return Err(Unknown(printed.unwrap_or_default().into()));
                }
                Self::Swizzle { to: statement.vectors(1)?, from: statement.vectors(1)?, pattern }
            }
            _ => return Ok(None),
        }))
    }

    /// The move of an instruction that has only one. Spills make these common.
    fn single_move(&self, wave: &Wave) -> Option<Move> {
        let chosen = |lane: Operand| wave.read(lane, 0) as usize % LANES;
        match *self {
            Self::Read { to, from, lane } => {
                let lane = lane.map_or(wave.exec().trailing_zeros() as usize % LANES, chosen);
                Some((Place::Scalar(to), Operand::Vector(from), lane))
            }
            Self::Write { to, from, lane } => Some((Place::Vector(to, chosen(lane)), from, 0)),
            _ => None,
        }
    }

    fn moves(&self, wave: &Wave) -> Vec<Move> {
        let exec = wave.exec();
        // A lane that is not running gives zero.
        let take = |to, lane, from, other| {
            (Place::Vector(to, lane), if has_lane(exec, other) { Operand::Vector(from) } else { ZERO }, other)
        };
        match *self {
            Self::Read { .. } | Self::Write { .. } => self.single_move(wave).into_iter().collect(),
            Self::Gather(ref it) => lanes(exec).map(|lane| take(it.to, lane, it.from, it.named(wave, lane))).collect(),
            Self::Scatter(ref it) => {
                let giver = |lane| lanes(exec).filter(|&other| it.named(wave, other) == lane).last();
                let given = |lane| match giver(lane) {
                    Some(other) => take(it.to, lane, it.from, other),
                    None => (Place::Vector(it.to, lane), ZERO, 0),
                };
                lanes(exec).map(given).collect()
            }
            Self::Swizzle { to, from, pattern } => {
                lanes(exec).map(|lane| take(to, lane, from, swizzled(lane, pattern))).collect()
            }
            Self::Swap { a, b, bit } => {
                let into_a = lanes(exec).filter(|lane| lane & bit == bit).map(|lane| (a, lane, b));
                let into_b = lanes(exec).filter(|lane| lane & bit == 0).map(|lane| (b, lane, a));
                let trade = |(to, lane, from)| (Place::Vector(to, lane), Operand::Vector(from), lane ^ bit);
                into_a.chain(into_b).map(trade).collect()
            }
        }
    }

    pub fn execute(&self, wave: &mut Wave) {
        let read = |(to, from, lane): Move| (to, wave.read(from, lane));
        match self.single_move(wave).map(read) {
            Some(single) => put(wave, single),
            None => self.moves(wave).into_iter().map(read).collect::<Vec<_>>().into_iter().for_each(|it| put(wave, it)),
        }
    }

    pub fn flows(&self, wave: &Wave) -> Vec<Flow> {
        // With a constant lane, these are how scalar registers are spilled.
        let is_copy = matches!(
            self,
            Self::Read { lane: Some(Operand::Constant(_)), .. } | Self::Write { .. } | Self::Swap { bit: 0, .. }
        );
        let flow = |(to, from, lane): Move| {
            let own = if let Place::Vector(_, lane) = to { Some(lane) } else { None };
            Flow { is_copy, ..Flow::computed(own, Place::all(from, false, lane), vec![to]) }
        };
        self.moves(wave).into_iter().map(flow).collect()
    }
}

impl Permutation {
    fn named(&self, wave: &Wave, lane: usize) -> usize {
        wave.vectors[self.address][lane].wrapping_add(self.offset) as usize / 4 % LANES
    }
}

fn put(wave: &mut Wave, (to, value): (Place, u64)) {
    match to {
        Place::Scalar(register) => wave.set_scalar(register, false, value),
        Place::Vector(register, lane) => wave.set_vector(register, false, lane, value),
        Place::Scc | Place::Scratch(..) => {}
    }
}

fn swizzled(lane: usize, pattern: usize) -> usize {
    if pattern >= BY_QUADS {
        return lane & !3 | pattern >> (2 * (lane & 3)) & 3;
    }
    let [and, or, xor] = [0, 5, 10].map(|first| pattern >> first & 31);
    lane & 32 | (lane & and | or) ^ xor
}
