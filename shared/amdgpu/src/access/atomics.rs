//! What the atomic instructions make of the value in memory.

use crate::float::{Mode, Rounding, extreme};
use crate::number::Type::{self, Bf16, F16, I32, I64, U32, U64};

/// The value in memory and the operands, of which most have only the first.
pub struct Operands {
    pub old: i128,
    pub a: i128,
    pub b: i128,
    pub of: Type,
}

#[derive(Clone, Copy)]
pub struct Atomic {
    pub of: Type,
    pub operands: usize,
    pub compute: fn(&Operands) -> i128,
}

/// For `flat_atomic_NAME`, `global_atomic_NAME` and `buffer_atomic_NAME`.
pub fn in_memory(name: &str) -> Option<Atomic> {
    let (name, [unsigned, signed]) = name.strip_suffix("_x2").map_or((name, [U32, I32]), |name| (name, [U64, I64]));
    match name {
        "smin" | "smax" => look_up(&name[1..], signed),
        "umin" | "umax" => look_up(&name[1..], unsigned),
        _ => Type::ending(name).map_or_else(|| look_up(name, unsigned), |(operation, of)| look_up(operation, of)),
    }
}

/// `operation` is as the LDS instructions or the others call it.
pub fn look_up(operation: &str, of: Type) -> Option<Atomic> {
    let atomic = |operands, compute| Some(Atomic { of, operands, compute });
    match (operation, of) {
        ("pk_add", F16) => Some(Atomic { of: U32, operands: 1, compute: |x| add_halves(x, F16) }),
        ("pk_add", Bf16) => Some(Atomic { of: U32, operands: 1, compute: |x| add_halves(x, Bf16) }),
        _ if of.bits() < 32 => None,
        ("add", _) if of.is_float() => atomic(1, |x| add(x.of, x.old, x.a)),
        ("min", _) if of.is_float() => atomic(1, |x| choose(x, false)),
        ("max", _) if of.is_float() => atomic(1, |x| choose(x, true)),
        _ if of.is_float() => None,
        ("swap" | "wrxchg", _) => atomic(1, |x| x.a),
        // The two families take what to compare and what to store in opposite orders.
        ("cmpswap", _) => atomic(2, |x| if x.old == x.b { x.a } else { x.old }),
        ("cmpst", _) => atomic(2, |x| if x.old == x.a { x.b } else { x.old }),
        ("add", _) => atomic(1, |x| x.old + x.a),
        ("sub", _) => atomic(1, |x| x.old - x.a),
        ("rsub", _) => atomic(1, |x| x.a - x.old),
        ("inc", _) => atomic(1, |x| if x.old >= x.a { 0 } else { x.old + 1 }),
        ("dec", _) => atomic(1, |x| if x.old == 0 || x.old > x.a { x.a } else { x.old - 1 }),
        ("min", _) => atomic(1, |x| x.old.min(x.a)),
        ("max", _) => atomic(1, |x| x.old.max(x.a)),
        ("and", _) => atomic(1, |x| x.old & x.a),
        ("or", _) => atomic(1, |x| x.old | x.a),
        ("xor", _) => atomic(1, |x| x.old ^ x.a),
        ("mskor", _) => atomic(2, |x| x.old & !x.a | x.b),
        _ => None,
    }
}

fn add(of: Type, a: i128, b: i128) -> i128 {
    of.narrow(of.widen(a as u64) + of.widen(b as u64), Rounding::Nearest).into()
}

fn add_halves(x: &Operands, of: Type) -> i128 {
    add(of, x.old, x.a) | add(of, x.old >> 16, x.a >> 16) << 16
}

fn choose(x: &Operands, wants_greater: bool) -> i128 {
    let chosen = extreme(x.of.widen(x.old as u64), x.of.widen(x.a as u64), wants_greater, Mode(0));
    x.of.narrow(chosen, Rounding::Nearest).into()
}
