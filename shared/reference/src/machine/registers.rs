//! The registers of all lanes, and the instructions that touch nothing else.
//!
//! Bits and marks lie apart, and most registers are exact in every lane. An operation on those is a
//! plain loop over bits.

use super::{Lane, Machine};
use crate::arithmetic::{Floats, Mark, Value, apply, compute_ieee, compute_integer, exact_single};
use crate::ir::{Accuracy, FloatRules, Op, Register};
use kerf_model::Scalar;
use std::cell::Cell;

/// Steps for an operation that has no loop of its own, and for one on floats.
const GENERAL_COST: usize = 12;
const FLOAT_COST: usize = 6;

pub struct Registers {
    width: usize,
    /// All lanes of register 0, then all lanes of register 1, and so on.
    bits: Vec<u64>,
    marks: Vec<Row>,
}

#[derive(Clone, Default)]
struct Row {
    /// Empty until it is needed.
    marks: Vec<Cell<Mark>>,
    /// Otherwise every lane is exact, whatever `marks` has.
    is_marked: bool,
}

impl Row {
    #[inline(never)]
    fn start(&mut self, width: usize) {
        self.marks.clear();
        self.marks.resize(width, Cell::new(Mark::Exact));
        self.is_marked = true;
    }
}

impl Registers {
    pub fn new(count: usize, width: usize) -> Self {
        Self { width, bits: vec![0; count * width], marks: vec![Row::default(); count] }
    }

    #[inline(always)]
    pub fn is_plain(&self, register: Register) -> bool {
        !self.marks[register.0 as usize].is_marked
    }

    #[inline(always)]
    pub fn bits(&self, register: Register) -> &[u64] {
        &self.bits[register.0 as usize * self.width..][..self.width]
    }

    /// The bits of registers that may be the same one.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self, registers: [Register; N]) -> [&[Cell<u64>]; N] {
        let cells = Cell::from_mut(&mut self.bits[..]).as_slice_of_cells();
        let mut rows = [&cells[..0]; N];
        for index in 0..N {
            rows[index] = &cells[registers[index].0 as usize * self.width..][..self.width];
        }
        rows
    }

    #[inline(always)]
    pub fn get(&self, register: Register, lane: Lane) -> Value {
        let (row, lane) = (&self.marks[register.0 as usize], usize::from(lane));
        let mark = if row.is_marked { row.marks[lane].get() } else { Mark::Exact };
        Value { bits: self.bits[register.0 as usize * self.width + lane], mark }
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, lane: Lane, value: Value) {
        let (row, lane) = (&mut self.marks[register.0 as usize], usize::from(lane));
        self.bits[register.0 as usize * self.width + lane] = value.bits;
        if !row.is_marked {
            if value.mark.is_exact() {
                return;
            }
            row.start(self.width);
        }
        row.marks[lane].set(value.mark);
    }

    /// For lanes whose bits were written through [`Self::rows`].
    #[inline(always)]
    pub fn make_exact(&mut self, register: Register, lanes: &[Lane]) {
        let row = &mut self.marks[register.0 as usize];
        if row.is_marked && lanes.len() < self.width {
            lanes.iter().for_each(|&lane| row.marks[usize::from(lane)].set(Mark::Exact));
            row.is_marked = !row.marks.iter().all(|mark| mark.get().is_exact());
        } else {
            row.is_marked = false;
        }
    }

    #[inline(always)]
    fn map_bits(&mut self, to: Register, [a, b, c]: [Register; 3], lanes: &[Lane], f: impl Fn(u64, u64, u64) -> u64) {
        let [result, a, b, c] = self.rows([to, a, b, c]);
        if lanes.len() == result.len() {
            let operands = a.iter().zip(b).zip(c);
            result.iter().zip(operands).for_each(|(result, ((a, b), c))| result.set(f(a.get(), b.get(), c.get())));
        } else {
            for lane in lanes.iter().map(|&lane| usize::from(lane)) {
                result[lane].set(f(a[lane].get(), b[lane].get(), c[lane].get()));
            }
        }
        self.make_exact(to, lanes);
    }

    #[inline(never)]
    fn map(
        &mut self,
        to: Register,
        [a, b, c]: [Register; 3],
        lanes: &[Lane],
        f: impl Fn(Value, Value, Value) -> Value,
    ) {
        let mut all_exact = true;
        for &lane in lanes {
            let result = f(self.get(a, lane), self.get(b, lane), self.get(c, lane));
            all_exact &= result.mark.is_exact();
            self.set(to, lane, result);
        }
        if all_exact && !lanes.is_empty() {
            self.make_exact(to, lanes);
        }
    }

    /// A sum or product of `f32`s, for as many of the lanes as it is exact in. Returns their number.
    #[inline(never)]
    fn exact_singles<const IS_SUM: bool>(
        &mut self,
        to: Register,
        [a, b]: [Register; 2],
        sign: u32,
        lanes: &[Lane],
    ) -> usize {
        let width = self.width;
        let is_marked = [a, b].map(|register| !self.is_plain(register));
        let row = &mut self.marks[to.0 as usize];
        if !row.is_marked && lanes.len() < width {
            row.start(width);
        } else if !row.is_marked {
            row.marks.resize(width, Cell::new(Mark::Exact));
        }
        let was_marked = std::mem::replace(&mut row.is_marked, true);
        let bits = Cell::from_mut(&mut self.bits[..]).as_slice_of_cells();
        let row = |register: Register| {
            (&bits[register.0 as usize * width..][..width], &self.marks[register.0 as usize].marks[..])
        };
        let (result, left, right) = (row(to), row(a), row(b));
        let operand = |(bits, marks): (&[Cell<u64>], &[Cell<Mark>]), is_marked: bool, lane: usize| {
            let terms = match if is_marked { marks[lane].get() } else { Mark::Exact } {
                Mark::Exact => None,
                Mark::Terms(terms) => Some(terms),
                _ => return None,
            };
            Some((bits[lane].get() as u32, terms))
        };
        for (done, &lane) in lanes.iter().enumerate() {
            let lane = usize::from(lane);
            let operands = operand(left, is_marked[0], lane).zip(operand(right, is_marked[1], lane));
            let Some((bits, terms)) = operands.and_then(|(a, b)| exact_single(IS_SUM, a, b, sign)) else {
                // The lanes that are left may be operands, and must read as they did.
                lanes[done..].iter().filter(|_| !was_marked).for_each(|&it| result.1[usize::from(it)].set(Mark::Exact));
                return done;
            };
            result.0[lane].set(bits.into());
            result.1[lane].set(Mark::Terms(terms));
        }
        lanes.len()
    }

    /// For exact operands. Returns whether the operation is one whose results are then exact too.
    #[inline(never)]
    fn less_common_on_bits(
        &mut self,
        rules: &FloatRules,
        op: Op,
        ty: Scalar,
        to: Register,
        operands: [Register; 3],
        lanes: &[Lane],
    ) -> bool {
        match op {
            Op::Ieee(ieee) if rules.accuracy == Accuracy::OneTarget => {
                self.map_bits(to, operands, lanes, |a, b, c| compute_ieee(ieee, ty, [a, b, c]));
            }
            Op::Convert(other) if !ty.is_float() && !other.is_float() && other != Scalar::Bool => {
                self.map_bits(to, operands, lanes, |bits, _, _| ty.integer(bits) as u64 & other.mask());
            }
            _ => return false,
        }
        true
    }

    pub fn copy(&mut self, to: Register, from: Register, lanes: &[Lane]) {
        if self.is_plain(from) {
            self.map_bits(to, [from; 3], lanes, |bits, _, _| bits);
        } else {
            self.map(to, [from; 3], lanes, |value, _, _| value);
        }
    }
}

impl Machine<'_, '_> {
    #[inline(never)]
    pub(super) fn compute(&mut self, op: Op, ty: Scalar, to: Register, operands: [Register; 3], lanes: &[Lane]) {
        let (rules, registers) = (&self.program.floats, &mut self.registers);
        // The common operations each get a loop in which all but their own few instructions have gone.
        macro_rules! on_bits {
            ($($ty:ident: $($op:ident)+;)+) => {
                match (ty, op) {
                    $($((Scalar::$ty, Op::$op) => {
                        return registers.map_bits(to, operands, lanes, |a, b, c| compute_integer(Op::$op, Scalar::$ty, a, b, c));
                    })+)+
                    (_, Op::Select) => return registers.map_bits(to, operands, lanes, |a, b, c| if c == 0 { a } else { b }),
                    (_, Op::UnspecifiedIf) if lanes.iter().all(|&lane| registers.bits(operands[2])[usize::from(lane)] == 0) => {
                        return registers.copy(to, operands[0], lanes);
                    }
                    _ => {}
                }
            };
        }
        let pair = [operands[0], operands[1]];
        let done = match (ty, op) {
            _ if rules.keeps_order => 0,
            (Scalar::F32, Op::Add) => registers.exact_singles::<true>(to, pair, 0, lanes),
            (Scalar::F32, Op::Subtract) => registers.exact_singles::<true>(to, pair, 1 << 31, lanes),
            (Scalar::F32, Op::Multiply) => registers.exact_singles::<false>(to, pair, 0, lanes),
            _ => 0,
        };
        let rest = &lanes[done..];
        macro_rules! on_floats {
            ($($op:ident)+) => {
                match (ty, op) {
                    $((Scalar::F32, Op::$op) => {
                        registers.map(to, operands, rest, |a, b, _| Floats::new(Scalar::F32, rules).apply(Op::$op, a, b, a));
                        return self.charge(FLOAT_COST * lanes.len());
                    })+
                    _ => {}
                }
            };
        }
        if operands.iter().all(|&operand| registers.is_plain(operand)) {
            on_bits! {
                U32: Add Subtract Multiply Divide Remainder And Or Xor Not ShiftLeft ShiftRight Min Max
                     Equal NotEqual Less LessEqual Greater GreaterEqual;
                I32: Add Subtract Multiply And Or Xor ShiftLeft ShiftRight Equal NotEqual Less LessEqual Greater GreaterEqual;
                U64: Add Multiply And ShiftLeft Equal Less WidenPointer;
                I64: Add;
                Bool: And Or Not;
            }
            if registers.less_common_on_bits(rules, op, ty, to, operands, lanes) {
                return self.charge(FLOAT_COST * lanes.len());
            }
        }
        on_floats!(Add Subtract Multiply Less Greater);
        registers.map(to, operands, lanes, |a, b, c| apply(rules, op, ty, a, b, c));
        self.charge(GENERAL_COST * lanes.len());
    }
}
