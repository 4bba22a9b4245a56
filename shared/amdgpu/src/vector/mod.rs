//! Arithmetic that each running lane does on its own registers.

mod comparisons;
mod decode;
mod definition;
mod division;
mod dpp;
mod floats;
mod integers;

use crate::Error;
use crate::float::{DEFAULT_NAN, Mode, Rounding};
use crate::lineage::{Flow, Place};
use crate::number::{Type, ones};
use crate::wave::{Column, EXEC, LANES, Operand, Wave, has_lane, lanes};
use definition::{Compute, Definition, Lane, Shape};
use dpp::Dpp;

/// Some bits of a register, or of two.
#[derive(Clone, Copy)]
struct Field {
    first: u32,
    bits: u32,
    extends_sign: bool,
}

struct Source {
    operand: Operand,
    /// Its place among the operands, as indexing counts it.
    slot: usize,
    of: Type,
    field: Field,
    drops_sign: bool,
    negates: bool,
}

/// One use of the arithmetic. A packed instruction has two.
struct Part {
    sources: Vec<Source>,
    to: Field,
}

pub struct Vector {
    definition: Definition,
    destination: Option<usize>,
    is_wide: bool,
    /// Whether the destination's bits outside the parts stay. Else they are cleared.
    keeps_rest: bool,
    mask_in: Option<Operand>,
    mask_out: Option<usize>,
    parts: Vec<Part>,
    clamps: bool,
    /// The output modifier.
    factor: Option<f64>,
    dpp: Option<Box<Dpp>>,
    /// The source, if all that it does is to copy that. Unoptimised code is mostly such copies.
    copied: Option<Operand>,
}

impl Field {
    fn sign(self) -> u64 {
        u64::from(self.extends_sign) << (self.bits - 1)
    }

    fn reader(self) -> impl Fn(u64) -> u64 {
        let (mask, sign) = (ones(self.bits), self.sign());
        move |bits| extended(bits >> self.first & mask, sign)
    }

    /// From the old bits and a value of that type to the new bits.
    fn writer(self, of: Type) -> impl Fn(u64, u64) -> u64 {
        let (kept, mask, sign) = (!(ones(self.bits) << self.first), ones(self.bits.min(of.bits())), self.sign());
        move |old, value| old & kept | extended(value & mask, sign) << self.first
    }
}

/// Copies that bit, if there is one, into all above it.
fn extended(bits: u64, sign: u64) -> u64 {
    (bits ^ sign).wrapping_sub(sign)
}

impl Source {
    fn operand(&self, wave: &Wave) -> Operand {
        match self.operand {
            Operand::Vector(register) => Operand::Vector(wave.indexed(register, self.slot)),
            other => other,
        }
    }

    /// Takes its field out of each lane's bits, and extends that to 64 bits as its type asks.
    fn extract(&self, column: &mut Column) {
        let sign = |is_asked: bool| if is_asked { self.of.sign_bit() } else { 0 };
        let (kept, flipped) = (ones(self.of.bits()) & !sign(self.drops_sign), sign(self.negates));
        let (field, own_sign) = (self.field.reader(), sign(self.of.is_signed()));
        column.iter_mut().for_each(|bits| *bits = extended(field(*bits) & kept ^ flipped, own_sign));
    }
}

impl Vector {
    fn written(&self, wave: &Wave) -> u64 {
        self.dpp.as_ref().map_or(wave.exec(), |dpp| dpp.written(wave.exec()))
    }

    /// The lane whose register `lane` reads for this source.
    fn lane_read(&self, source: &Source, lane: usize, wave: &Wave) -> Option<usize> {
        self.dpp.as_ref().filter(|_| source.slot == 0).map_or(Some(lane), |dpp| dpp.source(lane, wave.exec()))
    }

    fn fetch(&self, source: &Source, wave: &Wave, column: &mut Column) {
        wave.read_all(source.operand(wave), column);
        if self.dpp.is_some() {
            *column = std::array::from_fn(|lane| self.lane_read(source, lane, wave).map_or(0, |from| column[from]));
        }
        source.extract(column);
    }

    pub fn execute(&self, wave: &mut Wave) -> Result<(), Error> {
        match self.destination.zip(self.copied).filter(|_| !wave.is_indexing) {
            Some((first, source)) => wave.copy(source, first, self.is_wide),
            None => self.execute_parts(wave)?,
        }
        Ok(())
    }

    fn execute_parts(&self, wave: &mut Wave) -> Result<(), Error> {
        let Definition { result, shape, .. } = self.definition;
        if result == Type::F64 && wave.mode.rounding(result) != Rounding::Nearest {
            return Err(Error::Unsupported("the emulator rounds f64 only to the nearest".into()));
        }
        let (written, destination) = (self.written(wave), self.destination.map(|first| wave.indexed(first, 3)));
        let mut results = [0; LANES];
        if let Some(first) = destination.filter(|_| self.keeps_rest) {
            wave.read_all(Operand::Vector(first), &mut results);
        }
        let mut flags = self.mask_in.map_or(0, |mask| wave.read(mask, 0));
        for part in &self.parts {
            flags = self.compute(part, wave, written, flags, &mut results);
        }
        if let Some(first) = destination {
            for word in 0..1 + usize::from(self.is_wide) {
                let mut words = [0; LANES];
                words.iter_mut().zip(&results).for_each(|(place, bits)| *place = (bits >> (32 * word)) as u32);
                wave.set_lanes(first + word, written, &words);
            }
        }
        if let Some(mask) = self.mask_out {
            wave.set_scalar(mask, true, flags);
        }
        if shape == (Shape::Compare { sets_exec: true }) {
            wave.set_scalar(EXEC, true, flags);
        }
        Ok(())
    }

    /// Returns the flags that it leaves.
    fn compute(&self, part: &Part, wave: &Wave, written: u64, flags: u64, results: &mut Column) -> u64 {
        let Definition { result: to, compute, table, always_flushes, never_flushes_inputs, .. } = self.definition;
        let (mode, mut flags_out) = (wave.mode, 0);
        let types: [Type; 3] = std::array::from_fn(|slot| part.sources.get(slot).map_or(Type::U32, |it| it.of));
        let mut columns = [[0; LANES]; 3];
        part.sources.iter().zip(&mut columns).for_each(|(source, column)| self.fetch(source, wave, column));
        let (of, write) = (types[0], part.to.writer(to));
        let mut give = |index: usize, bits: u64, flag: bool| {
            results[index] = write(results[index], bits);
            flags_out |= u64::from(flag) << index;
        };
        match compute {
            Compute::Integer(compute) => {
                // Only a u64 can have its top bit set and be positive.
                let masks = types.map(|of| if of.is_signed() { -1 } else { i128::from(u64::MAX) });
                let mut lane = Lane { a: 0, b: 0, c: 0, flag: false, index: 0, of, to, mode, table };
                for index in lanes(written) {
                    let source = |slot: usize| i128::from(columns[slot][index] as i64) & masks[slot];
                    lane =
                        Lane { a: source(0), b: source(1), c: source(2), flag: has_lane(flags, index), index, ..lane };
                    let value = compute(&mut lane);
                    give(index, if self.clamps { to.saturate(value) } else { value } as u64, lane.flag);
                }
            }
            Compute::Real(compute) => {
                let flushes = types.map(|of| always_flushes || (mode.flushes_inputs(of) && !never_flushes_inputs));
                for index in lanes(written) {
                    let source = |slot: usize| as_real(types[slot], columns[slot][index], flushes[slot]);
                    let flag = has_lane(flags, index);
                    let mut lane = Lane { a: source(0), b: source(1), c: source(2), flag, index, of, to, mode, table };
                    let value = compute(&mut lane);
                    // Which NaN the host's arithmetic gives depends on the host.
                    let value = if value.is_nan() { lane.nan().unwrap_or(DEFAULT_NAN) } else { value };
                    give(index, self.finish(value, mode), lane.flag);
                }
            }
        }
        flags_out
    }

    /// Rounds a result, and applies the output modifiers.
    fn finish(&self, mut value: f64, mode: Mode) -> u64 {
        let Definition { result: to, always_flushes, rounding, .. } = self.definition;
        if !to.is_float() {
            return to.saturate((value as i64).into()) as u64;
        }
        // The hardware ignores the factor where it would break IEEE 754.
        if let Some(factor) = self.factor.filter(|_| mode.flushes_results(to) && !mode.is_ieee()) {
            value = value * factor + 0.0;
        }
        if self.clamps && (!value.is_nan() || mode.clamps_nan_to_zero()) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        let bits = to.narrow(value, rounding.unwrap_or(mode.rounding(to)));
        if always_flushes || mode.flushes_results(to) { to.flush(bits) } else { bits }
    }

    pub fn flows(&self, wave: &Wave) -> Vec<Flow> {
        let sources = || self.parts.iter().flat_map(|part| &part.sources);
        let of_lane = |lane: usize| {
            let places = |source: &Source| {
                let read = self.lane_read(source, lane, wave);
                let Field { first, bits, .. } = source.field;
                let all = read.map_or(Vec::new(), |lane| Place::all(source.operand(wave), first + bits > 32, lane));
                all.into_iter().skip(first as usize / 32)
            };
            let mut from: Vec<Place> = sources().flat_map(places).collect();
            let destination = self.destination.map(|first| Operand::Vector(wave.indexed(first, 3)));
            let mut to = destination.map_or(Vec::new(), |first| Place::all(first, self.is_wide, lane));
            if self.copied.is_some() && !from.is_empty() {
                return Flow::copies(from, to);
            }
            from.extend(to.iter().filter(|_| self.keeps_rest));
            from.extend(self.mask_in.iter().flat_map(|&mask| Place::all(mask, true, lane)));
            to.extend(self.mask_out.iter().flat_map(|&mask| Place::all(Operand::Scalar(mask), true, lane)));
            vec![Flow::computed(Some(lane), from, to)]
        };
        lanes(self.written(wave)).flat_map(of_lane).collect()
    }
}

fn as_real(of: Type, bits: u64, flushes: bool) -> f64 {
    match of.is_float() {
        true => of.widen(if flushes { of.flush(bits) } else { bits }),
        false => bits as i64 as f64,
    }
}
