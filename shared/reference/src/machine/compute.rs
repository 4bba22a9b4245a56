//! Instructions that only touch registers.

use super::{Lane, Machine};
use crate::arithmetic::{Value, apply, apply_any};
use crate::ir::{Op, Register};
use kerf_model::Scalar;
use std::cell::Cell;

/// Steps for an operation that has no loop of its own, and for any on floats.
const GENERAL_COST: usize = 8;
const FLOAT_COST: usize = 3;

impl Machine<'_, '_> {
    #[inline(always)]
    pub(super) fn compute(&mut self, op: Op, ty: Scalar, to: Register, operands: [Register; 3], lanes: &[Lane]) {
        // The common operations each get a loop in which `apply` has shrunk to a few instructions.
        macro_rules! specialise {
            ($($ty:ident: $($op:ident)+;)+) => {
                match (ty, op) {
                    $($((Scalar::$ty, Op::$op) => {
                        self.map(to, operands, lanes, |a, b, _| apply(Op::$op, Scalar::$ty, a, b, a));
                    })+)+
                    (_, Op::Select) => self.map(to, operands, lanes, |a, b, c| apply(Op::Select, ty, a, b, c)),
                    _ => {
                        self.charge(GENERAL_COST * lanes.len());
                        self.map(to, operands, lanes, |a, b, c| apply_any(op, ty, a, b, c));
                    }
                }
            };
        }
        if matches!(ty, Scalar::F32) {
            self.charge(FLOAT_COST * lanes.len());
        }
        specialise! {
            U32: Add Subtract Multiply Divide Remainder And Or Xor Not ShiftLeft ShiftRight Min Max
                 Equal NotEqual Less LessEqual Greater GreaterEqual;
            I32: Add Subtract Multiply And Or Xor ShiftLeft ShiftRight Equal NotEqual Less LessEqual Greater GreaterEqual;
            F32: Add Subtract Multiply Less Greater;
            Bool: And Or Not;
        }
    }

    pub(super) fn copy_register(&mut self, to: Register, from: Register, lanes: &[Lane]) {
        self.map(to, [from; 3], lanes, |value, _, _| value);
    }

    #[inline(never)]
    fn map(
        &mut self,
        to: Register,
        [a, b, c]: [Register; 3],
        lanes: &[Lane],
        f: impl Fn(Value, Value, Value) -> Value,
    ) {
        let width = self.width;
        let cells = Cell::from_mut(&mut self.registers[..]).as_slice_of_cells();
        let row = |register: Register| &cells[register.0 as usize * width..][..width];
        let (to, a, b, c) = (row(to), row(a), row(b), row(c));
        for lane in lanes.iter().map(|&lane| usize::from(lane)) {
            to[lane].set(f(a[lane].get(), b[lane].get(), c[lane].get()));
        }
    }
}
