//! What a script expects of the numbers in a buffer.

use crate::error::{Result, ScriptError};
use crate::number::Number;
use crate::tokens::{Token, Tokens};
use kerf_model::{Scalar, Span};

/// A script's tolerance or comparison. Both ends belong to the range, and either may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowed {
    pub low: f64,
    pub high: f64,
    /// Whether the number must lie outside instead.
    pub outside: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    pub offset: u64,
    pub scalar: Scalar,
    /// A value that passes.
    pub bits: u64,
    /// Without it, no other value does.
    pub allowed: Option<Allowed>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub(crate) pattern: Vec<Check>,
    /// The count and stride of the pattern's copies, along a row and from row to row.
    pub(crate) copies: [(u64, u64); 2],
}

impl Probe {
    pub(crate) fn new(pattern: Vec<Check>) -> Self {
        Self { pattern, copies: [(1, 0); 2] }
    }

    pub fn checks(&self) -> impl Iterator<Item = Check> + Clone {
        let [(columns, step), (rows, pitch)] = self.copies;
        let shifts = (0..rows).flat_map(move |row| (0..columns).map(move |column| row * pitch + column * step));
        shifts.flat_map(|shift| self.pattern.iter().map(move |check| Check { offset: check.offset + shift, ..*check }))
    }

    /// How many checks it makes.
    pub fn numbers(&self) -> u64 {
        self.copies.iter().fold(self.pattern.len() as u64, |all, (count, _)| all.saturating_mul(*count))
    }

    /// Where its last number ends.
    pub(crate) fn end(&self) -> u64 {
        let end = self.pattern.iter().map(|check| check.offset + check.scalar.size() as u64).max().unwrap_or(0);
        self.copies.iter().fold(end, |end, (count, stride)| end.saturating_add((count - 1).saturating_mul(*stride)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub amount: f64,
    pub is_percent: bool,
}

impl Tolerance {
    /// What Amber allows of floats that are to be equal. Only a double can tell it from nothing.
    pub const DEFAULT: Self = Self { amount: 1e-6, is_percent: true };

    /// One to four of them, such as `0.1 1% 2, 3 %`.
    pub fn list(tokens: &mut Tokens) -> Result<Vec<Self>> {
        let mut list = Vec::new();
        while list.is_empty() || list.len() < 4 && tokens.peek_number() {
            let token = tokens.word("a tolerance")?;
            let amount = Some(token.number()?.float()).filter(|amount| *amount >= 0.0);
            let amount = amount.ok_or_else(|| token.error("is not a tolerance of 0 or more"))?;
            list.push(Self { amount, is_percent: tokens.accept("%") });
            tokens.accept(",");
        }
        Ok(list)
    }

    pub fn around(self, value: f64) -> Allowed {
        let reach = if self.is_percent { self.amount / 100.0 * value.abs() } else { self.amount };
        Allowed { low: value - reach, high: value + reach, outside: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Comparator {
    Equal,
    Near(Tolerance),
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Check {
    /// `token` is where the script has `number`.
    pub(crate) fn new(
        (offset, scalar): (u64, Scalar),
        comparator: Comparator,
        number: Number,
        token: Token,
    ) -> Result<Self> {
        let bits = if scalar.is_float() { scalar.nearest(number.float()) } else { token.bits(number, scalar)? };
        // Amber compares a half as an f32.
        let value = if scalar == Scalar::F16 { f64::from(number.float() as f32) } else { scalar.to_f64(bits) };
        let exact = Self { offset, scalar, bits, allowed: None };
        let range = |low, high| Allowed { low, high, outside: false };
        let passes = |allowed: Allowed, bits| (allowed.low..=allowed.high).contains(&scalar.to_f64(bits));
        let beyond = |is_up: bool, may_equal: bool| {
            let is_beyond = |&bits: &u64| match scalar.to_f64(bits) {
                found if found == value => may_equal,
                found => (found > value) == is_up,
            };
            let end = Some(bits).filter(is_beyond).or_else(|| neighbour(scalar, bits, is_up));
            let end = end.ok_or_else(|| token.error(format!("has no {scalar} beyond it, so nothing can pass")))?;
            let at = scalar.to_f64(end);
            Ok((end, if is_up { range(at, f64::INFINITY) } else { range(f64::NEG_INFINITY, at) }))
        };
        let (bits, allowed) = match comparator {
            Comparator::Equal | Comparator::Near(_) if !value.is_finite() => return Ok(exact),
            Comparator::Equal if scalar != Scalar::F64 => return Ok(exact),
            Comparator::Equal => (bits, Tolerance::DEFAULT.around(value)),
            Comparator::Near(tolerance) => (bits, tolerance.around(value)),
            _ if value.is_nan() && !matches!(comparator, Comparator::NotEqual) => {
                return Err(token.error("has no order, so any value would pass"));
            }
            Comparator::NotEqual if value.is_nan() => (0, range(f64::NEG_INFINITY, f64::INFINITY)),
            Comparator::NotEqual => {
                let is_fuzzy = scalar == Scalar::F64 && value.is_finite();
                let near = if is_fuzzy { Tolerance::DEFAULT.around(value) } else { range(value, value) };
                (if passes(near, 0) { scalar.nearest(1.0) } else { 0 }, Allowed { outside: true, ..near })
            }
            Comparator::Less => beyond(false, false)?,
            Comparator::LessOrEqual => beyond(false, true)?,
            Comparator::Greater => beyond(true, false)?,
            Comparator::GreaterOrEqual => beyond(true, true)?,
        };
        Ok(Self { bits, ..exact }.within(allowed))
    }

    /// A range that has room for `bits` alone is left out.
    pub(crate) fn within(self, allowed: Allowed) -> Self {
        let ranged = Self { allowed: Some(allowed), ..self };
        let mut neighbours = [true, false].into_iter().filter_map(|is_up| neighbour(self.scalar, self.bits, is_up));
        let is_alone = !allowed.outside && ranged.passes(self.bits) && !neighbours.any(|bits| ranged.passes(bits));
        if is_alone { Self { allowed: None, ..self } } else { ranged }
    }

    pub fn passes(&self, bits: u64) -> bool {
        let (found, wanted) = (self.scalar.to_f64(bits), self.scalar.to_f64(self.bits));
        match self.allowed {
            Some(Allowed { low, high, outside }) => (low..=high).contains(&found) != outside,
            None => {
                bits == self.bits || self.scalar.is_float() && (found == wanted || found.is_nan() && wanted.is_nan())
            }
        }
    }

    /// One check that asks what both ask of the same number. `span` is where the script has this one.
    pub fn and(self, earlier: Self, span: Span) -> Result<Self> {
        let allowed = match (self.allowed, earlier.allowed) {
            (None, _) | (_, None) => None,
            (Some(a), Some(b)) if a == b => Some(a),
            (Some(a), Some(b)) if a.outside || b.outside => {
                return Err(ScriptError::unsupported(span, "`not equal` beside another range for the same number"));
            }
            (Some(a), Some(b)) => Some(Allowed { low: a.low.max(b.low), high: a.high.min(b.high), outside: false }),
        };
        let middle = allowed.map(|range| self.scalar.nearest((range.low + range.high) / 2.0));
        let mut candidates = [self.bits, earlier.bits].into_iter().chain(middle);
        match candidates.find(|&bits| self.passes(bits) && earlier.passes(bits)) {
            Some(bits) => Ok(Self { bits, allowed, ..self }),
            None => Err(ScriptError::malformed(span, "no value can meet both this and an earlier expectation")),
        }
    }
}

impl Token<'_> {
    /// What a buffer holds for `number`, which the script has here.
    pub fn bits(&self, number: Number, scalar: Scalar) -> Result<u64> {
        number.bits(scalar).ok_or_else(|| self.error(format!("is not a whole number, as it must be for {scalar}")))
    }
}

/// The next value of the type, upwards or downwards.
fn neighbour(scalar: Scalar, bits: u64, is_up: bool) -> Option<u64> {
    if !scalar.is_float() {
        let next = scalar.integer(bits) + if is_up { 1 } else { -1 };
        return Some(next as u64 & scalar.mask()).filter(|&bits| scalar.integer(bits) == next);
    }
    let (value, sign) = (scalar.to_f64(bits), 1 << (8 * scalar.size() - 1));
    let next = match value {
        0.0 => 1 | if is_up { 0 } else { sign },
        _ if (value > 0.0) == is_up => bits + 1,
        _ => bits - 1,
    };
    Some(next).filter(|&next| !scalar.to_f64(next).is_nan())
}
