//! Which instructions made a stored number: the backward slice of one lane, through registers and scratch.
//!
//! It is built forwards. Each place holds the latest instructions that its value depends on, and so few of them that
//! a long run takes no more memory than a short one. Addresses and branches are not followed.

use crate::instruction::Instruction;
use crate::schedule::Observer;
use crate::wave::{Operand, VECTORS, Wave};
use kerf_model::Executed;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Scalar(usize),
    Scc,
    /// A register and a lane.
    Vector(usize, usize),
    /// A lane and a byte.
    Scratch(usize, u32),
}

impl Place {
    pub fn all(operand: Operand, is_wide: bool, lane: usize) -> Vec<Self> {
        let words = 0..1 + usize::from(is_wide);
        match operand {
            Operand::Scalar(first) => words.map(|word| Self::Scalar(first + word)).collect(),
            Operand::Vector(first) => words.map(|word| Self::Vector((first + word) % VECTORS, lane)).collect(),
            Operand::IsZero(first) => Self::all(Operand::Scalar(first), true, lane),
            Operand::Scc => vec![Self::Scc],
            Operand::Constant(_) => Vec::new(),
        }
    }
}

/// An instruction makes some places depend on others.
pub struct Flow {
    /// Whose work it is; none for the whole wave's.
    pub lane: Option<usize>,
    pub from: Vec<Place>,
    pub to: Vec<Place>,
    /// A copy is not shown.
    pub is_copy: bool,
}

impl Flow {
    pub fn computed(lane: Option<usize>, from: Vec<Place>, to: Vec<Place>) -> Self {
        Self { lane, from, to, is_copy: false }
    }

    pub fn copies(from: Vec<Place>, to: Vec<Place>) -> Vec<Self> {
        let copy = |(index, to)| Self {
            lane: None,
            from: from.get(index).copied().into_iter().collect(),
            to: vec![to],
            is_copy: true,
        };
        to.into_iter().enumerate().map(copy).collect()
    }

    /// What it left in its first register or pair, or in its lane's bit of a mask.
    fn result(&self, wave: &Wave) -> String {
        let word = |first: Operand, lane| format!("{:#010x}", wave.read(first, lane) as u32);
        let pair = |first: Operand, lane| format!("{:#018x}", wave.read(first, lane));
        match (&self.to[..], self.lane) {
            (&[Place::Vector(first, lane), Place::Vector(..), ..], _) => pair(Operand::Vector(first), lane),
            (&[Place::Vector(first, lane), ..], _) => word(Operand::Vector(first), lane),
            (&[Place::Scalar(mask), ..], Some(lane)) => (wave.pair(mask) >> lane & 1).to_string(),
            (&[Place::Scalar(first), Place::Scalar(_), ..], None) => pair(Operand::Scalar(first), 0),
            (&[Place::Scalar(first), ..], None) => word(Operand::Scalar(first), 0),
            (&[Place::Scc], _) => u8::from(wave.scc).to_string(),
            _ => String::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Store {
    wave: u64,
    step: u64,
    lane: usize,
    register: usize,
    value: u64,
}

/// Finds the last store to a byte.
pub struct LastStore {
    address: Option<u64>,
    pub found: Option<Store>,
}

impl LastStore {
    pub fn to(address: Option<u64>) -> Self {
        Self { address, found: None }
    }
}

impl Observer for LastStore {
    fn before(&mut self, wave: &Wave, instruction: &Instruction) {
        if let (Instruction::Access(access), Some(address)) = (instruction, self.address)
            && let Some((lane, register)) = access.writer_of(wave, address)
        {
            let value = access.stored(wave.vectors[register][lane]);
            self.found = Some(Store { wave: wave.serial, step: wave.steps, lane, register, value });
        }
    }
}

/// In the order of their numbers, which count what has been traced.
type Slice = Rc<[(u64, Rc<Executed>)]>;

pub struct Tracer {
    store: Store,
    slices: HashMap<Place, Slice>,
    traced: u64,
    /// Of the instruction that is running.
    flows: Vec<Flow>,
    pub lineage: Vec<Executed>,
}

impl Tracer {
    pub fn of(store: Store) -> Self {
        Self { store, slices: HashMap::new(), traced: 0, flows: Vec::new(), lineage: Vec::new() }
    }

    /// The slices of these places as one, with room left for the store.
    fn merged(&mut self, places: &[Place], last: Option<Executed>) -> Option<Slice> {
        let slices: Vec<&Slice> = places.iter().filter_map(|place| self.slices.get(place)).collect();
        if last.is_none() && slices.iter().all(|slice| Rc::ptr_eq(slice, slices[0])) {
            return slices.first().map(|&slice| slice.clone());
        }
        let mut all: Vec<_> = slices.into_iter().flat_map(|slice| slice.iter().cloned()).collect();
        all.sort_by_key(|(number, _)| *number);
        all.dedup_by_key(|(number, _)| *number);
        self.traced += 1;
        all.extend(last.map(|last| (self.traced, Rc::new(last))));
        Some(all[all.len().saturating_sub(Executed::MOST - 1)..].into())
    }
}

impl Observer for Tracer {
    fn before(&mut self, wave: &Wave, instruction: &Instruction) {
        if wave.serial == self.store.wave && wave.steps < self.store.step {
            self.flows = instruction.flows(wave);
        }
    }

    fn after(&mut self, wave: &Wave, text: &str) {
        let Store { lane, register, value, .. } = self.store;
        if (wave.serial, wave.steps) == (self.store.wave, self.store.step) {
            let slice = self.merged(&[Place::Vector(register, lane)], None).unwrap_or_default();
            let store = Executed { instruction: text.into(), result: format!("{value:#010x}") };
            self.lineage = slice.iter().map(|(_, executed)| Executed::clone(executed)).chain([store]).collect();
        }
        // Other lanes' arithmetic is not traced, but their copies are: scalar registers are spilled into them.
        let mut changes = Vec::new();
        for flow in std::mem::take(&mut self.flows) {
            let is_own = flow.lane.is_none_or(|other| other == lane);
            let slice = match () {
                () if flow.is_copy => self.merged(&flow.from, None),
                () if is_own => {
                    self.merged(&flow.from, Some(Executed { instruction: text.into(), result: flow.result(wave) }))
                }
                () => None,
            };
            changes.push((slice, flow.to));
        }
        // All lanes write a mask, and the traced one must be the last.
        changes.sort_by_key(|(slice, _)| slice.is_some());
        for (slice, place) in changes.iter().flat_map(|(slice, places)| places.iter().map(move |place| (slice, place)))
        {
            match slice {
                Some(slice) => self.slices.insert(*place, slice.clone()),
                None => self.slices.remove(place),
            };
        }
    }
}
