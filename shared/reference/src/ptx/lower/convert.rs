//! `cvt`.

use super::float::{Clamp, Manner};
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Exact, Op, Register};
use crate::ptx::types::{Type, bits_of};
use kerf_model::Scalar::{self, F32, I32, U32};

/// The least and the greatest.
fn range(bits: u64, is_signed: bool) -> [i128; 2] {
    let least = if is_signed { -1 << (bits - 1) } else { 0 };
    [least, least + (1 << bits) - 1]
}

impl<'m, 'a> Lowering<'m, 'a> {
    fn clamp_integer(&mut self, ty: Scalar, [least, most]: [i128; 2], value: Register) -> Register {
        let [own_least, own_most] = range(bits_of(ty), ty.is_signed_integer());
        let [low, high] = [least.max(own_least), most.min(own_most)].map(|end| self.literal(end as u64 & ty.mask()));
        self.ternary(Op::Clamp, ty, [value, low, high])
    }

    pub(super) fn saturate(&mut self, from: Scalar, to: Scalar, value: Register) -> Register {
        let clamped = self.clamp_integer(from, range(bits_of(to), to.is_signed_integer()), value);
        self.resize(from, to, clamped)
    }

    pub(super) fn convert(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        if form.take("pack") {
            return self.convert_and_pack(form);
        }
        let (to, from) = (form.ty()?, form.ty()?);
        form.require(!from.is_pair && ![to, from].contains(&Type::PREDICATE) && (!to.is_pair || from.scalar == F32))?;
        let (rounding, to_whole) = (form.rounding(""), form.rounding("i"));
        let manner = Manner { ty: from.scalar, rounding: rounding.or(to_whole), flushes: form.take("ftz") };
        let (clamp, stays_finite) = (form.clamp(), to.is_float && to.scalar.size() == 2 && form.take("satfinite"));
        let function = match (from.is_float, to.is_float, rounding, to_whole) {
            (false, false, None, None) => None,
            (false, true, Some(_), None) => Some(Exact::FromInteger(to.scalar)),
            (true, false, None, Some(_)) => Some(Exact::ToInteger(to.scalar)),
            (true, true, None, Some(_)) if from == to => Some(Exact::Round),
            (true, true, _, None) => Some(Exact::ToFloat(to.scalar)),
            _ => return Err(form.refusal()),
        };
        form.require(to.is_float || clamp != Clamp::Rectify)?;
        if form.sources()?.len() != 1 + usize::from(to.is_pair) {
            return Err(form.wrong_count());
        }
        let mut halves = Vec::new();
        // The first source goes to the high half.
        for source in form.sources()?.iter().rev() {
            let value = self.read(source, from)?;
            let mut result = match function {
                None if clamp == Clamp::Unit => self.saturate(from.scalar, to.scalar, value),
                None => self.resize(from.scalar, to.scalar, value),
                Some(function) => self.ieee(function, manner, &[value]),
            };
            if stays_finite {
                result = self.finite(to, result);
            }
            halves.push(if to.is_float { self.clamp(clamp, to.scalar, result) } else { result });
        }
        Ok(vec![self.pack(to.scalar, &halves)])
    }

    fn finite(&mut self, ty: Type, value: Register) -> Register {
        let (largest, manner) = (if ty.is_bfloat() { 0x7f7f } else { 0x7bff }, Manner::plain(ty.scalar));
        let [high, low] = [largest, largest | 0x8000].map(|bits| self.literal(bits));
        let below = self.ieee(Exact::Min, manner, &[value, high]);
        let within = self.ieee(Exact::Max, manner, &[below, low]);
        self.keeping_nan(ty.scalar, value, within)
    }

    fn convert_and_pack(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (_, name) = (form.one_of(&["sat"])?, form.one_of(&["u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"])?);
        let (bits, _) = (name[1..].parse().unwrap_or(16), form.one_of(&["s32"])?);
        let [a, b, mut packed] = match bits < 16 && form.take("b32") {
            true => self.read_all(form, [I32, I32, U32])?,
            false => self.read_all(form, [I32; 2]).map(|[a, b]| [a, b, self.literal(0)])?,
        };
        for value in [a, b] {
            let clamped = self.clamp_integer(I32, range(bits, name.starts_with('s')), value);
            let (field, moved) =
                (self.by(Op::And, U32, clamped, (1 << bits) - 1), self.by(Op::ShiftLeft, U32, packed, bits));
            packed = self.binary(Op::Or, U32, moved, field);
        }
        Ok(vec![(packed, U32)])
    }
}
