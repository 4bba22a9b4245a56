//! Atomic instructions, and which of their results depend on the order of invocations.
//!
//! Accesses to one atomic compete if they come from different invocations and no barrier lies between
//! them. What they return is then doubtful, if any of them writes. What they leave behind is doubtful
//! unless all the writes commute.

use super::clock::{Horizon, Phase};
use super::memory::Kind;
use super::pointers::Spot;
use super::races::Access;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value, apply};
use crate::ir::{Atomic, AtomicOp, Op, Pointer};
use kerf_model::Doubt;

const ATOMIC_COST: usize = 32;

// Kinds of access. Writes of one kind commute, but for `REPLACE`.
const ADD: u8 = 1;
const MIN: u8 = 1 << 1;
const MAX: u8 = 1 << 2;
const AND: u8 = 1 << 3;
const OR: u8 = 1 << 4;
const XOR: u8 = 1 << 5;
const REPLACE: u8 = 1 << 6;
/// The program uses what was returned.
const OBSERVE: u8 = 1 << 7;

// A cell's state is the first lane of its phase, and these flags.
const LANE: u16 = 0x7ff;
const HAS_COMPARED: u16 = 1 << 11;
const SEVERAL_LANES: u16 = 1 << 12;
const SEVERAL_WORKGROUPS: u16 = 1 << 13;
/// Competing writes did not commute.
const DISORDERED: u16 = 1 << 14;
const HAS_FALLEN: u16 = 1 << 15;

/// The history of one atomic, in 8 bytes because a buffer may hold millions.
#[derive(Clone, Copy, Default)]
struct Cell {
    phase: Phase,
    state: u16,
    kinds_in_phase: u8,
    kinds_in_pass: u8,
}

impl Cell {
    /// Records an access, and returns the kinds of the earlier ones if it competes with any.
    fn visit(&mut self, lane: Lane, kinds: u8, horizon: Horizon) -> Option<u8> {
        let Horizon { birth, workgroup, barrier: phase } = horizon;
        if self.phase < birth {
            *self = Self { phase, state: lane, ..Self::default() };
        } else if self.phase < workgroup {
            self.state |= SEVERAL_WORKGROUPS;
        } else if self.phase != phase && self.state & SEVERAL_WORKGROUPS == 0 {
            (self.state, self.kinds_in_phase) = (self.state & (HAS_FALLEN | HAS_COMPARED) | lane, 0);
        } else if self.state & LANE != lane {
            self.state |= SEVERAL_LANES;
        }
        let earlier = if self.state & SEVERAL_WORKGROUPS != 0 { self.kinds_in_pass } else { self.kinds_in_phase };
        self.phase = phase;
        self.kinds_in_phase |= kinds;
        self.kinds_in_pass |= kinds;
        (self.state & (SEVERAL_LANES | SEVERAL_WORKGROUPS) != 0).then_some(earlier)
    }
}

/// The cells of one variable, in pages that are made when first used.
#[derive(Default)]
pub struct Cells {
    pages: Vec<Option<Box<[Cell; Self::PAGE]>>>,
    /// Whether the program has used what an atomic here returned, since the memory's birth.
    pub observed: bool,
}

impl Cells {
    const PAGE: usize = 256;

    fn at(&mut self, offset: usize) -> &mut Cell {
        let (page, index) = (offset / 4 / Self::PAGE, offset / 4 % Self::PAGE);
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        &mut self.pages[page].get_or_insert_with(|| Box::new([Cell::default(); Self::PAGE]))[index]
    }
}

fn write_kind(op: AtomicOp) -> u8 {
    match op {
        AtomicOp::Load => 0,
        AtomicOp::Update(Op::Add | Op::Subtract | Op::Increment | Op::Decrement | Op::Ieee(_)) => ADD,
        AtomicOp::Update(Op::Min) => MIN,
        AtomicOp::Update(Op::Max) => MAX,
        AtomicOp::Update(Op::And) => AND,
        AtomicOp::Update(Op::Or) => OR,
        AtomicOp::Update(Op::Xor) => XOR,
        _ => REPLACE,
    }
}

impl Machine<'_, '_> {
    #[inline(never)]
    pub(super) fn atomic(&mut self, pc: usize, atomic: &Atomic, lanes: &[Lane]) {
        self.charge(ATOMIC_COST * lanes.len());
        self.ledger.clock.atomic();
        for &lane in lanes {
            let pointer = self.pointer(atomic.at, lane);
            let old = match self.resolve(pointer.bits, atomic.ty.size(), lane) {
                Some(spot) => self.exchange(pc, atomic, (pointer, spot), lane),
                None if atomic.op == AtomicOp::Load => self.stray_read(pc, Pointer(pointer.bits), lane),
                None => {
                    self.stray_write(pc, Pointer(pointer.bits), lane);
                    Value::UNSPECIFIED
                }
            };
            if atomic.op != AtomicOp::Load {
                self.write_elsewhere(pointer, atomic.at.within, atomic.ty.size(), lane);
            }
            if let Some(to) = atomic.to {
                self.registers.set(to, lane, old.depending_on(pointer.mark));
            }
        }
    }

    /// Does one lane's access and returns the old value.
    fn exchange(&mut self, pc: usize, atomic: &Atomic, (pointer, spot): (Value, Spot), lane: Lane) -> Value {
        let (ty, size, kind) = (atomic.ty, atomic.ty.size(), write_kind(atomic.op));
        let access = Access::new(self.ledger.clock.now, pc, lane).atomic();
        // A plain store needs nothing of what was there.
        let is_store = atomic.op == AtomicOp::Exchange && atomic.to.is_none();
        let old = match is_store {
            true => self.regions[spot.variable].read(spot.at, size),
            false => {
                let stored = self.read(access, spot, size);
                self.typed(pc, stored, ty, pointer.bits, lane)
            }
        };
        let (operand, rules) = (self.registers.get(atomic.value, lane), &self.program.floats);
        let mut new = match atomic.op {
            AtomicOp::Load => old,
            AtomicOp::Exchange => operand,
            AtomicOp::CompareExchange => {
                let equal = apply(rules, Op::Equal, ty, old, self.registers.get(atomic.expected, lane), old);
                apply(rules, Op::Select, ty, old, operand, equal)
            }
            AtomicOp::Update(op) => apply(rules, op, ty, old, operand, old),
        };
        let (clock, region) = (&self.ledger.clock, &mut self.regions[spot.variable]);
        let (horizon, pass) = (clock.horizon(region.kind == Kind::Buffer), clock.pass);
        let phase = horizon.barrier;
        let kinds = kind | if atomic.to.is_some() { OBSERVE } else { 0 };
        region.cells.observed |= atomic.to.is_some();
        let cell = region.cells.at(spot.at);
        let rivals = cell.visit(lane, kinds, horizon);
        if new.bits < old.bits {
            cell.state |= HAS_FALLEN;
        }
        if let Some(earlier) = rivals {
            let writes = (earlier | kind) & !OBSERVE;
            // Stores of one value commute. Float sums and comparisons with an expected value never do.
            let clashes = match atomic.op {
                AtomicOp::Exchange => new.bits != old.bits || cell.state & HAS_COMPARED != 0,
                AtomicOp::CompareExchange => true,
                AtomicOp::Update(Op::Ieee(_)) => true,
                _ => ty.is_float() && kind == ADD,
            };
            if writes.count_ones() > 1 || (earlier & kind != 0 && clashes) {
                cell.state |= DISORDERED;
            }
            if is_store && earlier & !OBSERVE != 0 && old.mark != new.mark {
                new = new.depending_on(old.mark);
            }
            if cell.state & DISORDERED != 0 {
                new = new.depending_on(Mark::Open(Doubt::AtomicOrder));
            }
            if writes != 0 && (earlier | kinds) & OBSERVE != 0 {
                let only_rises =
                    writes == ADD && !ty.is_float() && cell.state & HAS_FALLEN == 0 && new.mark.is_certain();
                let contest = if cell.state & SEVERAL_WORKGROUPS != 0 { pass } else { phase };
                self.ledger.hindsight.learn_contest((spot.variable, spot.at, contest), only_rises.then_some(new.bits));
            }
        }
        if atomic.op == AtomicOp::CompareExchange {
            cell.state |= HAS_COMPARED;
        }
        if kind != 0 {
            self.write(access, spot, size, new);
        }
        match atomic.to {
            Some(_) => self.ledger.hindsight.judge((spot.variable, spot.at, phase), pass, ty, old),
            None => old,
        }
    }
}
