//! Operations across the lanes of a wave.
//!
//! LLVM does not say where lanes that have parted meet again. So an answer is sure only while all lanes that
//! still run ask at one place, after the same turns of the same loops.

use crate::lanes::Marked;
use crate::marks::{Taint, numbered};

numbered! {
    Exchange { First, Lane, Ballot, Permute, Add, Sub, And, Or, Xor, Min, Max }
}

#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub operation: Exchange,
    pub line: u32,
    pub path: u64,
    /// With its sign extended where `Min` and `Max` are signed, and else with the top bit turned over.
    pub value: u64,
    pub mark: u32,
    /// The lane that it asks for.
    pub source: u32,
}

pub(crate) fn is_one_operation(offers: &[Option<Offer>]) -> bool {
    let mut places = offers.iter().flatten().map(|offer| (offer.line, offer.path));
    places.next().is_some_and(|first| places.all(|place| place == first))
}

pub(crate) fn answer(offers: &[Option<Offer>], lane: usize, is_in_step: bool) -> Marked {
    let own = offers[lane].expect("only a lane that asks is answered");
    let active = || offers.iter().flatten();
    let of_lane = |source: usize| {
        offers.get(source).copied().flatten().map_or((0, Taint::Wave.at(own.line)), |it| (it.value, it.mark))
    };
    let worst = active().map(|offer| offer.mark).max().unwrap_or(0);
    let fold = |with: fn(u64, u64) -> u64| (active().map(|offer| offer.value).reduce(with).unwrap_or(0), worst);
    let (value, mark) = match own.operation {
        Exchange::First => of_lane(offers.iter().position(Option::is_some).unwrap_or(lane)),
        Exchange::Lane if active().all(|offer| offer.source == own.source) => of_lane(own.source as usize),
        Exchange::Lane => (0, Taint::Wave.at(own.line)),
        Exchange::Permute => of_lane(own.source as usize / 4 % offers.len()),
        Exchange::Ballot => {
            (offers.iter().rev().fold(0, |bits, offer| bits << 1 | offer.map_or(0, |offer| offer.value & 1)), worst)
        }
        Exchange::Add => fold(u64::wrapping_add),
        Exchange::Sub => (fold(u64::wrapping_add).0.wrapping_neg(), worst),
        Exchange::And => fold(|a, b| a & b),
        Exchange::Or => fold(|a, b| a | b),
        Exchange::Xor => fold(|a, b| a ^ b),
        Exchange::Min => fold(|a, b| (a as i64).min(b as i64) as u64),
        Exchange::Max => fold(|a, b| (a as i64).max(b as i64) as u64),
    };
    if is_in_step { (value, mark) } else { (value, Taint::Wave.at(own.line)) }
}
