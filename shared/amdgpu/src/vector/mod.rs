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
use crate::number::{Type, field, ones, signed_field};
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
}

impl Field {
    fn read(self, bits: u64) -> u64 {
        match self.extends_sign {
            true => signed_field(bits, self.first, self.bits) as u64,
            false => field(bits, self.first, self.bits),
        }
    }

    fn write(self, old: u64, value: u64) -> u64 {
        old & !(ones(self.bits) << self.first) | Self { first: 0, ..self }.read(value) << self.first
    }
}

impl Source {
    fn operand(&self, wave: &Wave) -> Operand {
        match self.operand {
            Operand::Vector(register) => Operand::Vector(wave.indexed(register, self.slot)),
            other => other,
        }
    }

    fn value(&self, bits: u64) -> u64 {
        let sign = |is_asked: bool| if is_asked { self.of.sign_bit() } else { 0 };
        self.field.read(bits) & !sign(self.drops_sign) ^ sign(self.negates)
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

    fn fetch(&self, source: &Source, wave: &Wave) -> Column {
        let mut column = wave.column(source.operand(wave));
        if self.dpp.is_some() {
            column = std::array::from_fn(|lane| self.lane_read(source, lane, wave).map_or(0, |from| column[from]));
        }
        column.iter_mut().for_each(|bits| *bits = source.value(*bits));
        column
    }

    pub fn execute(&self, wave: &mut Wave) -> Result<(), Error> {
        let Definition { result, shape, .. } = self.definition;
        if result == Type::F64 && wave.mode.rounding(result) != Rounding::Nearest {
            return Err(Error::Unsupported("the emulator rounds f64 only to the nearest".into()));
        }
        let (written, destination) = (self.written(wave), self.destination.map(|first| wave.indexed(first, 3)));
        let kept = destination.filter(|_| self.keeps_rest);
        let mut results = kept.map_or([0; LANES], |first| wave.column(Operand::Vector(first)));
        let mut flags = self.mask_in.map_or(0, |mask| wave.read(mask, 0));
        for part in &self.parts {
            flags = self.compute(part, wave, written, flags, &mut results);
        }
        if let Some(first) = destination {
            lanes(written).for_each(|lane| wave.set_vector(first, self.is_wide, lane, results[lane]));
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
        let columns: [Column; 3] =
            std::array::from_fn(|slot| part.sources.get(slot).map_or([0; LANES], |it| self.fetch(it, wave)));
        let flushes = types.map(|of| always_flushes || (mode.flushes_inputs(of) && !never_flushes_inputs));
        for index in lanes(written) {
            let (flag, of) = (has_lane(flags, index), types[0]);
            let (bits, flag) = match compute {
                Compute::Integer(compute) => {
                    let source = |slot: usize| types[slot].integer(columns[slot][index]);
                    let mut lane = Lane { a: source(0), b: source(1), c: source(2), flag, index, of, to, mode, table };
                    let value = compute(&mut lane);
                    (if self.clamps { to.saturate(value) } else { value } as u64, lane.flag)
                }
                Compute::Real(compute) => {
                    let source = |slot: usize| as_real(types[slot], columns[slot][index], flushes[slot]);
                    let mut lane = Lane { a: source(0), b: source(1), c: source(2), flag, index, of, to, mode, table };
                    let value = compute(&mut lane);
                    // Which NaN the host's arithmetic gives depends on the host.
                    let value = if value.is_nan() { lane.nan().unwrap_or(DEFAULT_NAN) } else { value };
                    (self.finish(value, mode), lane.flag)
                }
            };
            results[index] = part.to.write(results[index], bits & ones(to.bits()));
            flags_out |= u64::from(flag) << index;
        }
        flags_out
    }

    /// Rounds a result, and applies the output modifiers.
    fn finish(&self, mut value: f64, mode: Mode) -> u64 {
        let Definition { result: to, always_flushes, rounds_toward_zero, .. } = self.definition;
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
        let bits = to.narrow(value, if rounds_toward_zero { Rounding::TowardZero } else { mode.rounding(to) });
        if always_flushes || mode.flushes_results(to) { to.flush(bits) } else { bits }
    }

    pub fn flows(&self, wave: &Wave) -> Vec<Flow> {
        let sources = || self.parts.iter().flat_map(|part| &part.sources);
        let is_unchanged = |source: &Source| !source.negates && !source.drops_sign && source.field.bits >= 32;
        let is_whole = self.parts.iter().all(|part| part.to.bits >= 32);
        let is_copy = self.definition.is_copy && self.dpp.is_none() && is_whole && sources().all(is_unchanged);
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
            if is_copy && !from.is_empty() {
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
        false => of.integer(bits) as i64 as f64,
    }
}
