//! The vector instructions on integers and bits.

use super::definition::{Definition, Lane, MaskIn, Shape, integer};
use crate::number::Type::{self, I16, I24, I32, I64, U16, U24, U32, U64};
use crate::number::{extract, field, leading, ones, trailing};

/// `name` is without `v_`, `pk_` and its encoding.
pub fn look_up(name: &str) -> Option<Definition> {
    by_whole_name(name).or_else(|| Type::ending(name).and_then(|(operation, t)| of_type(operation, t)))
}

fn of_type(operation: &str, t: Type) -> Option<Definition> {
    if t.is_float() {
        return None;
    }
    let unary = |compute| integer(t, &[t], compute);
    let binary = |compute| integer(t, &[t, t], compute);
    let ternary = |compute| integer(t, &[t, t, t], compute);
    let shift = |compute| integer(t, &[if t.is_wide() { U32 } else { t }, t], compute);
    let of_sum = if t == I16 { Shape::Half } else { Shape::Plain };
    Some(match operation {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => Definition { is_copy: true, ..unary(|x| x.a) },
        "lshlrev" => shift(|x| x.b << x.place(x.a)),
        "lshrrev" | "ashrrev" => shift(|x| x.b >> x.place(x.a)),
        // The hardware takes a shift above 4 as none.
        "lshl_add" if t.is_wide() => integer(t, &[t, U32, t], |x| (x.a << if x.b & 7 > 4 { 0 } else { x.b & 7 }) + x.c),
        _ if t.is_wide() => return None,
        "cndmask" => binary(|x| if x.flag { x.b } else { x.a }).reading(MaskIn::LastOperand),

        "add" => binary(|x| x.a + x.b).saturating().shaped(of_sum),
        "sub" => binary(|x| x.a - x.b).saturating().shaped(of_sum),
        "subrev" => binary(|x| x.b - x.a).saturating(),
        "add_co" => carrying(|x| x.carry(x.a + x.b)),
        "sub_co" => carrying(|x| x.carry(x.a - x.b)),
        "subrev_co" => carrying(|x| x.carry(x.b - x.a)),
        "addc_co" => carrying(|x| x.carry(x.a + x.b + i128::from(x.flag))).reading(MaskIn::LastOperand),
        "subb_co" => carrying(|x| x.carry(x.a - x.b - i128::from(x.flag))).reading(MaskIn::LastOperand),
        "subbrev_co" => carrying(|x| x.carry(x.b - x.a - i128::from(x.flag))).reading(MaskIn::LastOperand),
        "add3" => ternary(|x| x.a + x.b + x.c),
        "xad" => ternary(|x| (x.a ^ x.b) + x.c),
        "lshl_add" => ternary(|x| (x.a << x.place(x.b)) + x.c),
        "add_lshl" => ternary(|x| (x.a + x.b) << x.place(x.c)),
        "mul_lo" => Definition { takes_clamp: t == U16, ..binary(|x| x.a * x.b) },
        "mul_hi" => binary(|x| (x.a * x.b) >> 32),
        "mad" => ternary(multiply_add).saturating(),
        "mad_legacy" => ternary(multiply_add).saturating().shaped(Shape::Plain),
        "min" => binary(|x| x.a.min(x.b)),
        "max" => binary(|x| x.a.max(x.b)),
        "min3" => ternary(|x| x.a.min(x.b).min(x.c)),
        "max3" => ternary(|x| x.a.max(x.b).max(x.c)),
        "med3" => ternary(|x| x.c.clamp(x.a.min(x.b), x.a.max(x.b))),

        "not" => unary(|x| !x.a),
        "and" => binary(|x| x.a & x.b),
        "or" => binary(|x| x.a | x.b),
        "xor" => binary(|x| x.a ^ x.b),
        "xnor" => binary(|x| !(x.a ^ x.b)),
        "or3" => ternary(|x| x.a | x.b | x.c),
        "and_or" => ternary(|x| x.a & x.b | x.c),
        "lshl_or" => ternary(|x| x.a << x.place(x.b) | x.c),
        "bitop3" => ternary(by_truth_table),
        "bfi" => ternary(|x| x.a & x.b | !x.a & x.c),
        "bfe" => ternary(|x| extract(x.a, x.b & 31, x.c & 31, x.of.is_signed())),
        "bfm" => binary(|x| i128::from(ones(x.a as u32 & 31)) << (x.b & 31)),
        "bfrev" => unary(|x| (x.a as u32).reverse_bits().into()),
        "ffbh" => unary(|x| leading(x.a, x.of.bits())),
        "ffbl" => unary(|x| trailing(x.a as u64)),
        "alignbit" => ternary(|x| (x.a << 32 | x.b) >> (x.c & 31)),
        "alignbyte" => ternary(|x| (x.a << 32 | x.b) >> (8 * (x.c & 3))),
        "perm" => ternary(|x| (0..4).map(|byte| chosen_byte(x, byte) << (8 * byte)).sum()),
        _ => return None,
    })
}

fn by_whole_name(name: &str) -> Option<Definition> {
    let words = |compute| integer(U32, &[U32, U32, U32], compute);
    let signed_words = |compute| integer(I32, &[I32, I32, I32], compute);
    Some(match name {
        "mul_u32_u24" => integer(U32, &[U24, U24], |x| x.a * x.b).saturating(),
        "mul_i32_i24" => integer(I32, &[I24, I24], |x| x.a * x.b).saturating(),
        "mul_hi_u32_u24" => integer(U32, &[U24, U24], |x| (x.a * x.b) >> 32),
        "mul_hi_i32_i24" => integer(I32, &[I24, I24], |x| (x.a * x.b) >> 32),
        "mad_u32_u24" => integer(U32, &[U24, U24, U32], multiply_add).saturating(),
        "mad_i32_i24" => integer(I32, &[I24, I24, I32], multiply_add).saturating(),
        "mad_u32_u16" => integer(U32, &[U16, U16, U32], multiply_add).saturating(),
        "mad_i32_i16" => integer(I32, &[I16, I16, I32], multiply_add).saturating(),
        "mad_u64_u32" => integer(U64, &[U32, U32, U64], |x| x.carry(x.a * x.b + x.c)).saturating().with_mask_out(),
        "mad_i64_i32" => integer(I64, &[I32, I32, I64], |x| x.carry(x.a * x.b + x.c)).saturating().with_mask_out(),

        "bcnt_u32_b32" => integer(U32, &[U32, U32], |x| i128::from(x.a.count_ones()) + x.b),
        "mbcnt_lo_u32_b32" => integer(U32, &[U32, U32], |x| set_below(x.a, x.index) + x.b),
        "mbcnt_hi_u32_b32" => integer(U32, &[U32, U32], |x| set_below(x.a << 32, x.index) + x.b),

        "dot2_u32_u16" => words(dot::<16>).saturating(),
        "dot4_u32_u8" => words(dot::<8>).saturating(),
        "dot8_u32_u4" => words(dot::<4>).saturating(),
        "dot2_i32_i16" => signed_words(dot::<16>).saturating(),
        "dot4_i32_i8" => signed_words(dot::<8>).saturating(),
        "dot8_i32_i4" => signed_words(dot::<4>).saturating(),
        "dot2c_i32_i16" => signed_words(dot::<16>).accumulating(),
        "dot4c_i32_i8" => signed_words(dot::<8>).accumulating(),
        "dot8c_i32_i4" => signed_words(dot::<4>).accumulating(),

        "sad_u8" => words(|x| distance(x, 8) + x.c).saturating(),
        "sad_hi_u8" => words(|x| (distance(x, 8) << 16) + x.c).saturating(),
        "sad_u16" => words(|x| distance(x, 16) + x.c).saturating(),
        "sad_u32" => words(|x| distance(x, 32) + x.c).saturating(),
        "msad_u8" => words(|x| x.c + pieces(x, 8).filter(|(_, b)| *b != 0).map(|(a, b)| (a - b).abs()).sum::<i128>())
            .saturating(),
        "lerp_u8" => {
            words(|x| pieces(x, 8).zip(0..).map(|((a, b), n)| (a + b + (x.c >> (8 * n) & 1)) >> 1 << (8 * n)).sum())
        }

        "cvt_pk_u16_u32" => integer(U16, &[U32], |x| x.to.saturate(x.a)).shaped(Shape::Pair),
        "cvt_pk_i16_i32" => integer(I16, &[I32], |x| x.to.saturate(x.a)).shaped(Shape::Pair),
        "sat_pk_u8_i16" => {
            integer(U16, &[I32], |x| i128::from(x.a as i16).clamp(0, 255) | (x.a >> 16).clamp(0, 255) << 8)
        }
        "ashr_pk_i8_i32" => integer(U16, &[I32, I32, U32], |x| shifted_bytes(x, -128)),
        "ashr_pk_u8_i32" => integer(U16, &[I32, I32, U32], |x| shifted_bytes(x, 0)),
        _ => return None,
    })
}

impl Lane<i128> {
    fn place(&self, shift: i128) -> i128 {
        shift & i128::from(self.to.bits() - 1)
    }

    /// Takes the bit above the result as the flag.
    fn carry(&mut self, value: i128) -> i128 {
        self.flag = value >> self.to.bits() & 1 == 1;
        value
    }
}

fn carrying(compute: fn(&mut Lane<i128>) -> i128) -> Definition {
    integer(U32, &[U32, U32], compute).saturating().with_mask_out()
}

fn multiply_add(x: &mut Lane<i128>) -> i128 {
    x.a * x.b + x.c
}

/// A row's number has `a` as its highest bit.
fn by_truth_table(x: &mut Lane<i128>) -> i128 {
    let term = |row: u8| {
        let is = |value: i128, bit: u8| if row & bit == 0 { !value } else { value };
        is(x.a, 4) & is(x.b, 2) & is(x.c, 1)
    };
    (0..8).filter(|row| x.table >> row & 1 == 1).fold(0, |result, row| result | term(row))
}

fn chosen_byte(x: &Lane<i128>, byte: u32) -> i128 {
    let all = x.a << 32 | x.b;
    match x.c >> (8 * byte) & 0xff {
        choice @ 0..8 => all >> (8 * choice) & 0xff,
        // The sign of one of the four halves.
        choice @ 8..12 => 0xff * (all >> (16 * (choice - 8) + 15) & 1),
        12 => 0,
        _ => 0xff,
    }
}

fn set_below(mask: i128, lane: usize) -> i128 {
    field(mask as u64, 0, lane as u32).count_ones().into()
}

/// The parts of `a` and `b` that have so many bits, side by side.
fn pieces(x: &Lane<i128>, bits: i128) -> impl Iterator<Item = (i128, i128)> {
    let piece = move |value, index| extract(value, index * bits, bits, x.of.is_signed());
    (0..32 / bits).map(move |index| (piece(x.a, index), piece(x.b, index)))
}

fn dot<const BITS: i128>(x: &mut Lane<i128>) -> i128 {
    x.c + pieces(x, BITS).map(|(a, b)| a * b).sum::<i128>()
}

fn distance(x: &Lane<i128>, bits: i128) -> i128 {
    pieces(x, bits).map(|(a, b)| (a - b).abs()).sum()
}

fn shifted_bytes(x: &Lane<i128>, least: i128) -> i128 {
    let byte = |value: i128| (value >> (x.c & 31)).clamp(least, least + 255) & 0xff;
    byte(x.a) | byte(x.b) << 8
}
