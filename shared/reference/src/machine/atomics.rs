//! Atomic instructions, and which of their results depend on the order of invocations.
//!
//! Accesses to one atomic compete if they come from different invocations and no barrier lies between
//! them. What they return is then doubtful, if any of them writes. What they leave behind is doubtful
//! unless all the writes commute.

use super::access::Spot;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value, apply_any};
use crate::ir::{Atomic, AtomicOp, Op};

const ATOMIC_COST: usize = 16;

/// A stretch of a workgroup's run between barriers. Later ones are larger, throughout the job.
pub type Phase = u32;

#[derive(Default)]
pub struct Clock {
    latest: Phase,
    pass: Phase,
    workgroup: Phase,
    of_workgroup_memory: Phase,
    of_buffers: Phase,
}

impl Clock {
    /// A phase that no workgroup has, which stands for the whole pass.
    pub fn pass(&self) -> Phase {
        self.pass
    }

    pub fn start_pass(&mut self) {
        self.barrier(true, true);
        self.pass = self.latest;
    }

    pub fn start_workgroup(&mut self) {
        self.barrier(true, true);
        self.workgroup = self.latest;
    }

    pub fn barrier(&mut self, workgroup_memory: bool, buffers: bool) {
        self.latest = self.latest.saturating_add(1);
        if workgroup_memory {
            self.of_workgroup_memory = self.latest;
        }
        if buffers {
            self.of_buffers = self.latest;
        }
    }
}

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
    fn visit(&mut self, lane: Lane, kinds: u8, phase: Phase, workgroup: Phase, forgotten_before: Phase) -> Option<u8> {
        if self.phase < forgotten_before {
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
    /// Whether the program has used what an atomic here returned, in this pass.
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
        AtomicOp::Update(Op::Add | Op::Subtract) => ADD,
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
        for &lane in lanes {
            let old = match self.resolve(atomic.at, atomic.ty.size(), lane) {
                Ok(spot) => self.exchange(atomic, spot, lane),
                Err(pointer) if atomic.op == AtomicOp::Load => self.stray_read(pc, pointer, lane),
                Err(pointer) => {
                    self.stray_write(pc, pointer, lane);
                    Value::default()
                }
            };
            if let Some(to) = atomic.to {
                self.set(to, lane, old);
            }
        }
    }

    /// Does one lane's access and returns the old value.
    fn exchange(&mut self, atomic: &Atomic, spot: Spot, lane: Lane) -> Value {
        let (ty, size) = (atomic.ty, atomic.ty.size());
        let (old, operand) = (self.read(spot, size), self.get(atomic.value, lane));
        let mut new = match atomic.op {
            AtomicOp::Load => old,
            AtomicOp::Exchange => operand,
            AtomicOp::CompareExchange => {
                let equal = apply_any(Op::Equal, ty, old, self.get(atomic.expected, lane), old);
                apply_any(Op::Select, ty, old, operand, equal)
            }
            AtomicOp::Update(op) => apply_any(op, ty, old, operand, old),
        };
        let (clock, region) = (&self.ledger.clock, &mut self.regions[spot.variable]);
        let (phase, forgotten_before) = if region.is_buffer() {
            (clock.of_buffers, clock.pass)
        } else {
            (clock.of_workgroup_memory, clock.workgroup)
        };
        let kind = write_kind(atomic.op);
        let kinds = kind | if atomic.to.is_some() { OBSERVE } else { 0 };
        region.cells.observed |= atomic.to.is_some();
        let cell = region.cells.at(spot.at);
        let rivals = cell.visit(lane, kinds, phase, clock.workgroup, forgotten_before);
        if new.bits < old.bits {
            cell.state |= HAS_FALLEN;
        }
        if let Some(earlier) = rivals {
            let writes = (earlier | kind) & !OBSERVE;
            // Stores of one value commute. Float sums and comparisons with an expected value never do.
            let clashes = match atomic.op {
                AtomicOp::Exchange => new.bits != old.bits || cell.state & HAS_COMPARED != 0,
                AtomicOp::CompareExchange => true,
                _ => ty.is_float(),
            };
            if writes.count_ones() > 1 || (earlier & kind != 0 && clashes) {
                cell.state |= DISORDERED;
            }
            new.mark = new.mark.join(if earlier & !OBSERVE != 0 { old.mark } else { Mark::EXACT });
            if cell.state & DISORDERED != 0 {
                new.mark = new.mark.join(Mark::ATOMIC_ORDER);
            }
            if writes != 0 && (earlier | kinds) & OBSERVE != 0 {
                let only_rises = writes == ADD && cell.state & HAS_FALLEN == 0 && new.mark.is_certain();
                let contest = if cell.state & SEVERAL_WORKGROUPS != 0 { clock.pass } else { phase };
                self.ledger.hindsight.learn_contest((spot.variable, spot.at, contest), only_rises.then_some(new.bits));
            }
        }
        if atomic.op == AtomicOp::CompareExchange {
            cell.state |= HAS_COMPARED;
        }
        let pass = clock.pass;
        if kind != 0 {
            self.write(spot, size, new);
            self.write_elsewhere(spot, lane);
        }
        match atomic.to {
            Some(_) => {
                Value { mark: self.ledger.hindsight.judge((spot.variable, spot.at, phase), pass, old.mark), ..old }
            }
            None => old,
        }
    }
}
