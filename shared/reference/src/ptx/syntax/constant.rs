//! Numbers, and expressions of integers.

use super::lexer::Kind;
use super::{Number, Parser, unreadable};
use crate::error::Result;
use crate::ptx::WARP_SIZE;
use crate::ptx::types::Type;
use kerf_model::Scalar;

/// From the loosest.
const LEVELS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

fn literal(text: &str) -> Option<Number> {
    let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    let bits = match text.split_at_checked(2).unwrap_or(("", text)) {
        ("0f" | "0F", digits) => return u32::from_str_radix(digits, 16).ok().map(Number::Single),
        ("0d" | "0D", digits) => return integer(digits, 16).map(f64::from_bits).map(Number::Double),
        ("0x" | "0X", digits) => integer(digits, 16),
        ("0b" | "0B", digits) => integer(digits, 2),
        _ if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(Number::Double),
        _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    };
    bits.map(|bits| Number::Integer(bits as i64))
}

impl Number {
    /// As an operand or an initial value of that type.
    pub fn bits(self, ty: Type) -> Option<u64> {
        Some(match (self, ty.whole()) {
            (Self::Integer(number), Scalar::Bool) => (number != 0).into(),
            (Self::Integer(0), _) => 0,
            (Self::Integer(number), whole) if !ty.is_float => number as u64 & whole.mask(),
            (Self::Single(bits), Scalar::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Single(bits), Scalar::F32 | Scalar::U32) => bits.into(),
            (Self::Double(number), Scalar::F64 | Scalar::U64) => number.to_bits(),
            (Self::Double(number), Scalar::F32) => (number as f32).to_bits().into(),
            _ => return None,
        })
    }
}

impl Parser<'_> {
    pub(super) fn constant(&mut self) -> Result<Number> {
        self.binary(0)
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let span = self.tokens.peek().span;
        if let Number::Integer(number) = self.constant()? { Ok(number) } else { Err(unreadable(span, "no integer")) }
    }

    /// A literal by itself, since what follows may look like an operator.
    pub(super) fn count(&mut self) -> Result<u64> {
        let Some(Number::Integer(count)) = literal(self.tokens.peek().text) else {
            return Err(self.tokens.unexpected("a count"));
        };
        self.tokens.take();
        Ok(count as u64)
    }

    fn binary(&mut self, loosest: usize) -> Result<Number> {
        let mut left = self.unary()?;
        while let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&self.tokens.peek().text))
        {
            let operator = self.tokens.take();
            let (Number::Integer(a), Number::Integer(b)) = (left, self.binary(level + 1)?) else {
                return Err(unreadable(operator.span, "arithmetic on float constants"));
            };
            let result = match operator.text {
                "|" => Some(a | b),
                "^" => Some(a ^ b),
                "&" => Some(a & b),
                "+" => Some(a.wrapping_add(b)),
                "-" => Some(a.wrapping_sub(b)),
                "*" => Some(a.wrapping_mul(b)),
                "<<" => u32::try_from(b).ok().and_then(|count| a.checked_shl(count)),
                // For the rest it would matter which operands are unsigned.
                _ if a < 0 || b < 0 => None,
                ">>" => u32::try_from(b).ok().and_then(|count| a.checked_shr(count)),
                "/" => a.checked_div(b),
                _ => a.checked_rem(b),
            };
            left = Number::Integer(result.ok_or_else(|| unreadable(operator.span, "the operands of this operator"))?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Number> {
        let mut operators = Vec::new();
        while ["-", "+", "~", "!"].contains(&self.tokens.peek().text) {
            operators.push(self.tokens.take());
        }
        let token = self.tokens.peek();
        let operand = match (token.kind, token.text) {
            (Kind::Number, text) if let Some(number) = literal(text) => number,
            (_, "WARP_SZ") => Number::Integer(WARP_SIZE.into()),
            (_, "(") => {
                self.tokens.take();
                let inner = self.constant()?;
                if self.tokens.peek().text == ")" { inner } else { return Err(self.tokens.unexpected("`)`")) }
            }
            _ => return Err(self.tokens.unexpected("a number")),
        };
        self.tokens.take();
        operators.into_iter().try_rfold(operand, |operand, operator| match (operator.text, operand) {
            ("+", _) => Ok(operand),
            ("-", Number::Integer(number)) => Ok(Number::Integer(number.wrapping_neg())),
            ("-", Number::Single(bits)) => Ok(Number::Single(bits ^ 1 << 31)),
            ("-", Number::Double(number)) => Ok(Number::Double(-number)),
            ("~", Number::Integer(number)) => Ok(Number::Integer(!number)),
            (_, Number::Integer(number)) => Ok(Number::Integer((number == 0).into())),
            _ => Err(unreadable(operator.span, "this operator on a float")),
        })
    }
}
