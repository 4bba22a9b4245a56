//! Logic, shifts and bit fields.

use super::operands::known;
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Op, Register};
use crate::ptx::types::{Type, bits_of, unsigned};
use kerf_model::Scalar::{self, Bool, I32, U8, U32, U64};

/// For each mode of `prmt`, the selectors that it has for the four values of its operand, 16 bits each.
const PERMUTATIONS: [(&str, u64); 6] = [
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn logic(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (Type { scalar: ty, is_float, is_pair }, opcode) = (form.ty()?, form.statement.opcode);
        form.require(!is_float && !is_pair && (ty != Bool || !matches!(opcode, "shl" | "shr" | "cnot")))?;
        let result = match opcode {
            "not" => self.read_all(form, [ty]).map(|[a]| self.unary(Op::Not, ty, a))?,
            "cnot" => {
                let is_zero = self.read_all(form, [ty]).map(|[a]| self.by(Op::Equal, ty, a, 0))?;
                self.resize(Bool, ty, is_zero)
            }
            "shl" | "shr" => {
                let ([a, count], op) =
                    (self.read_all(form, [ty, U32])?, if opcode == "shl" { Op::ShiftLeft } else { Op::ShiftRight });
                match known(&form.sources()?[1]).filter(|&count| count < bits_of(ty)) {
                    Some(count) => self.by(op, ty, a, count),
                    None => self.shift(op, ty, a, count),
                }
            }
            _ => {
                let op = if opcode == "and" {
                    Op::And
                } else if opcode == "or" {
                    Op::Or
                } else {
                    Op::Xor
                };
                self.read_all(form, [ty; 2]).map(|[a, b]| self.binary(op, ty, a, b))?
            }
        };
        Ok(vec![(result, ty)])
    }

    /// A count of the width or more shifts everything out.
    fn shift(&mut self, op: Op, ty: Scalar, value: Register, count: Register) -> Register {
        let most = self.by(Op::Min, U32, count, bits_of(ty) - 1);
        let most = self.resize(U32, ty, most);
        let shifted = self.binary(op, ty, value, most);
        if op == Op::ShiftRight && ty.is_signed_integer() {
            return shifted;
        }
        let (fits, zero) = (self.by(Op::Less, U32, count, bits_of(ty)), self.literal(0));
        self.select(ty, fits, shifted, zero)
    }

    pub(super) fn count_bits(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let ty = form.integer()?;
        let [a] = self.read_all(form, [ty])?;
        let count = match form.statement.opcode {
            "brev" => return Ok(vec![(self.unary(Op::ReverseBits, ty, a), ty)]),
            "popc" => self.unary(Op::CountOnes, ty, a),
            "clz" => self.unary(Op::LeadingZeros, ty, a),
            _ => self.unary(Op::FirstLeadingBit, ty, a),
        };
        let mut count = self.resize(ty, U32, count);
        if form.statement.opcode == "bfind" && form.take("shiftamt") {
            let (is_found, shift) =
                (self.by(Op::GreaterEqual, I32, count, 0), self.by(Op::Xor, U32, count, bits_of(ty) - 1));
            count = self.select(U32, is_found, shift, count);
        }
        Ok(vec![(count, U32)])
    }

    /// `count` ones from bit `first` on, as far as they fit.
    fn ones(&mut self, ty: Scalar, first: Register, count: Register) -> Register {
        let all = self.literal(ty.mask());
        let above = self.shift(Op::ShiftLeft, ty, all, count);
        let low = self.unary(Op::Not, ty, above);
        self.shift(Op::ShiftLeft, ty, low, first)
    }

    /// A count as `.clamp` or `.wrap` takes it.
    fn limited(&mut self, mode: &str, count: Register) -> Register {
        if mode == "clamp" { self.by(Op::Min, U32, count, 32) } else { self.by(Op::And, U32, count, 31) }
    }

    pub(super) fn bit_field(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (ty, zero) = (form.integer()?, self.literal(0));
        form.require(ty.size() == 4 || (ty.size() == 8 && form.statement.opcode.starts_with("bf")))?;
        let result = match form.statement.opcode {
            "bfe" => {
                let [value, first, count] = self.read_all(form, [ty, U32, U32])?;
                let [mut first, count] = [first, count].map(|it| self.by(Op::And, U32, it, 0xff));
                // A field that starts past the end is all sign.
                if ty.is_signed_integer() {
                    first = self.by(Op::Min, U32, first, bits_of(ty) - 1);
                }
                let [first, count] = [first, count].map(|it| self.resize(U32, ty, it));
                self.ternary(Op::ExtractBits, ty, [value, first, count])
            }
            "bfi" => {
                let [field, value, first, count] = self.read_all(form, [ty, ty, U32, U32])?;
                let [first, count] = [first, count].map(|it| self.by(Op::And, U32, it, 0xff));
                let (mask, moved) =
                    (self.ones(unsigned(ty), first, count), self.shift(Op::ShiftLeft, ty, field, first));
                let others = self.unary(Op::Not, ty, mask);
                let [new, old] =
                    [(moved, mask), (value, others)].map(|(bits, mask)| self.binary(Op::And, ty, bits, mask));
                self.binary(Op::Or, ty, new, old)
            }
            opcode => {
                let (mode, [a, b]) = (form.one_of(&["clamp", "wrap"])?, self.read_all(form, [ty, U32])?);
                let count = self.limited(mode, b);
                if opcode == "szext" {
                    self.ternary(Op::ExtractBits, ty, [a, zero, count])
                } else {
                    let first = self.limited(mode, a);
                    self.ones(U32, first, count)
                }
            }
        };
        Ok(vec![(result, ty)])
    }

    pub(super) fn find_nth_bit(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (_, [mask, base, offset], one) = (form.word()?, self.read_all(form, [U32, U32, I32])?, self.literal(1));
        // A search downwards is one upwards in the mirror.
        let (is_down, is_still) = (self.by(Op::Less, I32, offset, 0), self.by(Op::Equal, I32, offset, 0));
        let (mirror, zero) = (self.literal(31), self.literal(0));
        let (flip, reversed) = (self.select(U32, is_down, mirror, zero), self.unary(Op::ReverseBits, U32, mask));
        let (mask, start, all) =
            (self.select(U32, is_down, reversed, mask), self.binary(Op::Xor, U32, base, flip), self.literal(32));
        let reach = self.select(U32, is_still, one, all);
        let (window, steps) = (self.ones(U32, start, reach), self.unary(Op::Abs, I32, offset));
        let mut left = self.binary(Op::And, U32, mask, window);
        for passed in 1..=32 {
            let (goes_on, below) = (self.by(Op::Greater, U32, steps, passed), self.by(Op::Subtract, U32, left, 1));
            let without_lowest = self.binary(Op::And, U32, left, below);
            left = self.select(U32, goes_on, without_lowest, left);
        }
        let (place, is_found) = (self.unary(Op::FirstTrailingBit, U32, left), self.by(Op::NotEqual, U32, left, 0));
        let mirrored = self.binary(Op::Xor, U32, place, flip);
        let (result, is_outside) = (self.select(U32, is_found, mirrored, place), self.by(Op::Greater, U32, base, 31));
        Ok(vec![(self.unspecified_if(U32, result, is_outside), U32)])
    }

    /// The function whose truth table this is. The first input is the highest bit of an index into it.
    fn of_table(&mut self, table: u64, inputs: &[Register]) -> Register {
        let [first, rest @ ..] = inputs else { return self.literal(U32.mask() * (table & 1)) };
        let half = 1 << rest.len();
        let (if_clear, if_set) = (table & ((1 << half) - 1), table >> half);
        let base = self.of_table(if_clear, rest);
        if if_clear == if_set {
            return base;
        }
        let difference = self.of_table(if_clear ^ if_set, rest);
        let change = self.binary(Op::And, U32, *first, difference);
        self.binary(Op::Xor, U32, base, change)
    }

    pub(super) fn table_logic(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (_, combination) = (form.word()?, form.meaning(&[("and", Op::And), ("or", Op::Or)]));
        let (inputs, other) = match combination {
            Some(op) => {
                self.read_all(form, [U32, U32, U32, U32, Bool]).map(|[a, b, c, _, q]| ([a, b, c], Some((op, q))))?
            }
            None => self.read_all(form, [U32; 4]).map(|[a, b, c, _]| ([a, b, c], None))?,
        };
        let Some(table) = known(&form.sources()?[3]) else { return self.misfit(&form.sources()?[3]) };
        let result = self.of_table(table & 0xff, &inputs);
        let predicate = other.map(|(op, other)| {
            let has_bits = self.by(Op::NotEqual, U32, result, 0);
            (self.binary(op, Bool, has_bits, other), Bool)
        });
        Ok([(result, U32)].into_iter().chain(predicate).collect())
    }

    pub(super) fn funnel_shift(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (is_left, mode, _) = (form.one_of(&["l", "r"])? == "l", form.one_of(&["clamp", "wrap"])?, form.word()?);
        let [low, high, count] = self.read_all(form, [U32; 3])?;
        let ((both, _), count) = (self.pack(U32, &[low, high]), self.limited(mode, count));
        let count = self.resize(U32, U64, count);
        let shifted = self.binary(if is_left { Op::ShiftLeft } else { Op::ShiftRight }, U64, both, count);
        Ok(vec![(self.unpack(U64, U32, shifted)[usize::from(is_left)], U32)])
    }

    pub(super) fn permute(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (_, [low, high, mut selectors]) = (form.word()?, self.read_all(form, [U32; 3])?);
        let mut fixed = known(&form.sources()?[2]);
        if let Some(table) = form.meaning(&PERMUTATIONS) {
            let (row, table) = (self.by(Op::And, U32, selectors, 3), self.literal(table));
            let place = self.by(Op::Multiply, U32, row, 16);
            let shifted = self.shift(Op::ShiftRight, U64, table, place);
            (selectors, fixed) = (self.resize(U64, U32, shifted), None);
        }
        let [lows, highs] = [low, high].map(|word| self.unpack(U32, U8, word));
        let mut bytes = Vec::new();
        for index in 0..4 {
            // With a constant, a byte that is not chosen has no part in the result.
            bytes.push(if let Some(selector) = fixed.map(|all| (all >> (4 * index)) as usize) {
                let byte = [&lows, &highs][selector >> 2 & 1][selector & 3];
                if selector & 8 == 0 { byte } else { self.by(Op::ShiftRight, Scalar::I8, byte, 7) }
            } else {
                let selector = self.by(Op::ShiftRight, U32, selectors, 4 * index);
                let [is_high, is_sign] = [4, 8].map(|bit| {
                    let masked = self.by(Op::And, U32, selector, bit);
                    self.by(Op::NotEqual, U32, masked, 0)
                });
                let (word, place) = (self.select(U32, is_high, high, low), self.by(Op::Multiply, U32, selector, 8));
                let shifted = self.binary(Op::ShiftRight, U32, word, place);
                let byte = self.resize(U32, U8, shifted);
                let sign = self.by(Op::ShiftRight, Scalar::I8, byte, 7);
                self.select(U8, is_sign, sign, byte)
            });
        }
        Ok(vec![self.pack(U8, &bytes)])
    }
}
