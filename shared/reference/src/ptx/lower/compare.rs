//! Comparisons and choices.

use super::float::Manner;
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Exact, Op, Register};
use crate::ptx::types::{Type, unsigned};
use kerf_model::Scalar::{self, Bool};

const ORDERS: [(&str, Op); 6] = [
    ("eq", Op::Equal),
    ("ne", Op::NotEqual),
    ("lt", Op::Less),
    ("le", Op::LessEqual),
    ("gt", Op::Greater),
    ("ge", Op::GreaterEqual),
];
const UNSIGNED_ORDERS: [(&str, Op); 4] =
    [("lo", Op::Less), ("ls", Op::LessEqual), ("hi", Op::Greater), ("hs", Op::GreaterEqual)];

#[derive(Clone, Copy)]
struct Comparison {
    /// With none, only NaNs count.
    order: Option<Op>,
    /// What it gives if either is a NaN.
    if_unordered: bool,
}

fn of_floats(suffix: &str) -> Option<Comparison> {
    let order = |name| ORDERS.iter().find(|(known, _)| *known == name).map(|(_, op)| *op);
    Some(match suffix {
        "num" | "nan" => Comparison { order: None, if_unordered: suffix == "nan" },
        _ => Comparison { order: Some(order(suffix.trim_end_matches('u'))?), if_unordered: suffix.ends_with('u') },
    })
}

impl<'m, 'a> Lowering<'m, 'a> {
    fn compare_floats(
        &mut self,
        Comparison { order, if_unordered }: Comparison,
        manner: Manner,
        operands: [Register; 2],
    ) -> Register {
        let [(a, ty), (b, _)] = operands.map(|operand| {
            let flushed = self.flush(manner, operand);
            self.native(manner.ty, flushed)
        });
        // Of the machine's comparisons, only "not equal" holds for a NaN.
        if let Some(op) = order.filter(|&op| (op == Op::NotEqual) == if_unordered) {
            return self.binary(op, ty, a, b);
        }
        let [first, second] = [a, b].map(|operand| self.unary(Op::IsNan, ty, operand));
        let is_unordered = self.binary(Op::Or, Bool, first, second);
        let (if_ordered, if_unordered) = match order {
            Some(op) => (self.binary(op, ty, a, b), self.literal(if_unordered.into())),
            None => (self.literal((!if_unordered).into()), self.literal(if_unordered.into())),
        };
        self.select(Bool, is_unordered, if_unordered, if_ordered)
    }

    pub(super) fn compare(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let result = if form.statement.opcode == "set" { Some(form.ty()?) } else { None };
        let (mut ty, combination) = (form.ty()?, form.meaning(&[("and", Op::And), ("or", Op::Or), ("xor", Op::Xor)]));
        let comparison = if ty.is_float {
            form.find(of_floats)
        } else {
            let order = form.meaning(&UNSIGNED_ORDERS).inspect(|_| ty.scalar = unsigned(ty.scalar));
            order.or_else(|| form.meaning(&ORDERS)).map(|op| Comparison { order: Some(op), if_unordered: false })
        };
        let (comparison, manner) = (
            comparison.ok_or_else(|| form.refusal())?,
            Manner { flushes: form.take("ftz"), ..Manner::plain(ty.scalar) },
        );
        let (a, b, other) = match (form.sources()?, combination) {
            ([a, b], None) => (a, b, None),
            ([a, b, c], Some(op)) => (a, b, Some((op, self.read(c, Type::PREDICATE)?))),
            _ => return Err(form.wrong_count()),
        };
        let mut truths = Vec::new();
        for (a, b) in self.read_halves(a, ty)?.into_iter().zip(self.read_halves(b, ty)?) {
            truths.push(match comparison.order {
                Some(op) if !ty.is_float => self.binary(op, ty.scalar, a, b),
                _ => self.compare_floats(comparison, manner, [a, b]),
            });
        }
        if !ty.is_pair && form.statement.destination().is_some_and(|it| it.parts().len() == 2) {
            truths.push(self.unary(Op::Not, Bool, truths[0]));
        }
        if let Some((op, other)) = other {
            truths.iter_mut().for_each(|truth| *truth = self.binary(op, Bool, *truth, other));
        }
        let Some(result) = result else { return Ok(truths.into_iter().map(|truth| (truth, Bool)).collect()) };
        let half = if ty.is_pair && !result.is_float { Scalar::U16 } else { result.scalar };
        form.require(half != Bool && half.size() * truths.len() == result.size())?;
        let (yes, no) =
            (if result.is_float { self.number(half, 1.0) } else { self.literal(half.mask()) }, self.literal(0));
        let halves: Vec<_> = truths.into_iter().map(|truth| self.select(half, truth, yes, no)).collect();
        Ok(vec![self.pack(half, &halves)])
    }

    pub(super) fn choose(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let ty = form.ty()?.whole();
        let [a, b, condition] = if form.statement.opcode == "selp" {
            self.read_all(form, [ty, ty, Bool])?
        } else {
            let sign = form.ty()?.scalar;
            let manner = Manner { flushes: sign.is_float() && form.take("ftz"), ..Manner::plain(sign) };
            let [a, b, c] = self.read_all(form, [ty, ty, sign])?;
            let flushed = self.flush(manner, c);
            [a, b, self.by(Op::GreaterEqual, sign, flushed, 0)]
        };
        Ok(vec![(self.select(ty, condition, a, b), ty)])
    }

    pub(super) fn classify(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let class = form.one_of(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])?;
        let ty = form.ty()?.scalar;
        form.require(ty.is_float())?;
        let [a] = self.read_all(form, [ty])?;
        let [is_nan, is_infinite] = [Op::IsNan, Op::IsInfinite].map(|op| self.unary(op, ty, a));
        let is_special = self.binary(Op::Or, Bool, is_nan, is_infinite);
        let flushed = self.ieee(Exact::ToFloat(ty), Manner { flushes: true, ..Manner::plain(ty) }, &[a]);
        let [is_small, is_zero] = [flushed, a].map(|value| self.by(Op::Equal, ty, value, 0));
        let (is_tiny, no) = (self.binary(Op::Xor, Bool, is_small, is_zero), self.literal(0));
        let is_subnormal = self.select(Bool, is_nan, no, is_tiny);
        let (test, is_negated) = match class {
            "finite" => (is_special, true),
            "infinite" => (is_infinite, false),
            "number" | "notanumber" => (is_nan, class == "number"),
            "subnormal" => (is_subnormal, false),
            _ => (self.binary(Op::Or, Bool, is_special, is_subnormal), true),
        };
        Ok(vec![(if is_negated { self.unary(Op::Not, Bool, test) } else { test }, Bool)])
    }
}
