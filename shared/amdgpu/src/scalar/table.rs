//! The scalar instructions of the formats SOP1, SOP2, SOPC and SOPK.

use crate::number::Type::{self, I16, I32, U16, U32, U64};
use crate::number::{extract, field, leading, ones, trailing};

pub struct Inputs {
    pub a: i128,
    pub b: i128,
    pub scc: bool,
    /// The type of `a`.
    pub of: Type,
}

impl Inputs {
    /// As a shift or the place of a bit.
    fn place(&self, value: i128) -> i128 {
        value & i128::from(self.of.bits() - 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// It has no destination.
    Compare,
    /// `b` is the destination's old value.
    Update,
    /// `b` is `exec`, which takes the result. The destination takes `b`.
    SaveExec,
    /// `b` is `exec`, which takes the result as the destination does.
    WriteExec,
    RelativeSource,
    RelativeDestination,
}

/// What becomes of `scc`.
#[derive(Clone, Copy)]
pub enum Condition {
    Kept,
    /// Kept, and the result depends on it.
    Read,
    NotZero,
    /// Whether the result does not fit its type.
    Overflow,
    /// The same, and the result depends on it.
    Carried,
    Less,
    Greater,
}

type Compute = fn(&Inputs) -> i128;

pub struct Definition {
    pub result: Type,
    pub sources: Vec<Type>,
    pub form: Form,
    pub condition: Condition,
    pub compute: Compute,
    pub is_copy: bool,
}

fn define(result: Type, sources: &[Type], condition: Condition, compute: Compute) -> Definition {
    Definition { result, sources: sources.into(), form: Form::Plain, condition, compute, is_copy: false }
}

impl Definition {
    fn with(self, form: Form) -> Self {
        Self { form, ..self }
    }
}

/// `name` is without `s_`.
pub fn look_up(name: &str) -> Option<Definition> {
    use Condition::{Carried, Greater, Kept, Less, NotZero, Overflow, Read};
    let (operation, t) = match name {
        "sext_i32_i8" => return Some(define(I32, &[I32], Kept, |x| (x.a as i8).into())),
        _ => Type::ending(name).filter(|(_, t)| !t.is_float())?,
    };
    if let Some(relation) = operation.strip_prefix("cmp_") {
        return Some(define(U32, &[t, t], NotZero, comparison(relation)?).with(Form::Compare));
    }
    if let Some(relation) = operation.strip_prefix("cmpk_") {
        let immediate = if t.is_signed() { I16 } else { U16 };
        return Some(define(U32, &[t, immediate], NotZero, comparison(relation)?).with(Form::Compare));
    }
    for (end, form) in [("_saveexec", Form::SaveExec), ("_wrexec", Form::WriteExec)] {
        if let Some(operation) = operation.strip_suffix(end) {
            return Some(define(t, &[t], NotZero, logic(operation)?).with(form));
        }
    }
    let copy = Definition { is_copy: true, ..define(t, &[t], Kept, |x| x.a) };
    let binary = |condition, compute| define(t, &[t, t], condition, compute);
    let count = |condition, compute| define(I32, &[t], condition, compute);
    Some(match operation {
        "mov" => copy,
        "movrels" => copy.with(Form::RelativeSource),
        "movreld" => copy.with(Form::RelativeDestination),
        "movk" => define(t, &[I16], Kept, |x| x.a),
        "cmov" => define(t, &[t], Read, select).with(Form::Update),
        "cmovk" => define(t, &[I16], Read, select).with(Form::Update),
        "cselect" => binary(Read, select),
        "sext_i32" => define(I32, &[t], Kept, |x| x.a),

        "add" => binary(Overflow, |x| x.a + x.b),
        "sub" => binary(Overflow, |x| x.a - x.b),
        "addc" => binary(Carried, |x| x.a + x.b + i128::from(x.scc)),
        "subb" => binary(Carried, |x| x.a - x.b - i128::from(x.scc)),
        "addk" => define(t, &[I16], Overflow, |x| x.a + x.b).with(Form::Update),
        "lshl1_add" => binary(Overflow, |x| (x.a << 1) + x.b),
        "lshl2_add" => binary(Overflow, |x| (x.a << 2) + x.b),
        "lshl3_add" => binary(Overflow, |x| (x.a << 3) + x.b),
        "lshl4_add" => binary(Overflow, |x| (x.a << 4) + x.b),
        "mul" if !t.is_wide() => binary(Kept, |x| x.a * x.b),
        "mul_hi" if !t.is_wide() => binary(Kept, |x| (x.a * x.b) >> 32),
        "mulk" => define(t, &[I16], Kept, |x| x.a * x.b).with(Form::Update),
        "min" => binary(Less, |x| x.a.min(x.b)),
        "max" => binary(Greater, |x| x.a.max(x.b)),
        "abs" => define(t, &[t], NotZero, |x| x.a.abs()),
        "absdiff" => binary(NotZero, |x| i128::from((x.a - x.b) as i32).abs()),

        "not" => define(t, &[t], NotZero, |x| !x.a),
        "lshl" => define(t, &[t, U32], NotZero, |x| x.a << x.place(x.b)),
        "lshr" | "ashr" => define(t, &[t, U32], NotZero, |x| x.a >> x.place(x.b)),
        "bfe" => define(t, &[t, U32], NotZero, |x| extract(x.a, x.place(x.b), x.b >> 16 & 127, x.of.is_signed())),
        "bfm" if t.is_wide() => define(t, &[U32, U32], Kept, |x| i128::from(ones(x.a as u32 & 63)) << (x.b & 63)),
        "bfm" => binary(Kept, |x| i128::from(ones(x.a as u32 & 31)) << (x.b & 31)),
        "brev" => define(t, &[t], Kept, |x| ((x.a as u64).reverse_bits() >> (64 - x.of.bits())).into()),
        "bcnt0_i32" => count(NotZero, |x| (x.of.bits() - (x.a as u64 & ones(x.of.bits())).count_ones()).into()),
        "bcnt1_i32" => count(NotZero, |x| x.a.count_ones().into()),
        "ff0_i32" => count(Kept, |x| trailing(!x.a as u64 & ones(x.of.bits()))),
        "ff1_i32" => count(Kept, |x| trailing(x.a as u64)),
        "flbit" | "flbit_i32" => count(Kept, |x| leading(x.a, x.of.bits())),
        "bitset0" if t.is_wide() => define(t, &[U32], Kept, |x| x.b & !(1 << (x.a & 63))).with(Form::Update),
        "bitset1" if t.is_wide() => define(t, &[U32], Kept, |x| x.b | 1 << (x.a & 63)).with(Form::Update),
        "bitset0" => define(t, &[t], Kept, |x| x.b & !(1 << (x.a & 31))).with(Form::Update),
        "bitset1" => define(t, &[t], Kept, |x| x.b | 1 << (x.a & 31)).with(Form::Update),
        "bitcmp0" => define(U32, &[t, U32], NotZero, |x| !x.a >> x.place(x.b) & 1).with(Form::Compare),
        "bitcmp1" => define(U32, &[t, U32], NotZero, |x| x.a >> x.place(x.b) & 1).with(Form::Compare),
        "bitreplicate_b64" => define(U64, &[t], Kept, |x| (0..32).map(|bit| (3 * (x.a >> bit & 1)) << (2 * bit)).sum()),
        "wqm" => define(t, &[t], NotZero, |x| used_quads(x.a).map(|quad| 15 << (4 * quad)).sum()),
        "quadmask" => define(t, &[t], NotZero, |x| used_quads(x.a).map(|quad| 1 << quad).sum()),
        "pack_ll_b32" => define(U32, &[U32, U32], Kept, |x| x.a & 0xffff | x.b << 16),
        "pack_lh_b32" => define(U32, &[U32, U32], Kept, |x| x.a & 0xffff | x.b & 0xffff_0000),
        "pack_hh_b32" => define(U32, &[U32, U32], Kept, |x| x.a >> 16 | x.b & 0xffff_0000),
        _ => binary(NotZero, logic(operation)?),
    })
}

fn select(x: &Inputs) -> i128 {
    if x.scc { x.a } else { x.b }
}

fn used_quads(mask: i128) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| field(mask as u64, 4 * quad, 4) != 0)
}

fn logic(operation: &str) -> Option<Compute> {
    Some(match operation {
        "and" => |x| x.a & x.b,
        "or" => |x| x.a | x.b,
        "xor" => |x| x.a ^ x.b,
        "nand" => |x| !(x.a & x.b),
        "nor" => |x| !(x.a | x.b),
        "xnor" => |x| !(x.a ^ x.b),
        "andn1" => |x| !x.a & x.b,
        "andn2" => |x| x.a & !x.b,
        "orn1" => |x| !x.a | x.b,
        "orn2" => |x| x.a | !x.b,
        _ => return None,
    })
}

fn comparison(relation: &str) -> Option<Compute> {
    Some(match relation {
        "eq" => |x| (x.a == x.b).into(),
        "lg" => |x| (x.a != x.b).into(),
        "lt" => |x| (x.a < x.b).into(),
        "le" => |x| (x.a <= x.b).into(),
        "gt" => |x| (x.a > x.b).into(),
        "ge" => |x| (x.a >= x.b).into(),
        _ => return None,
    })
}
