//! Integer constant expressions: conditions, array lengths and template arguments.

use super::lexer::{Kind, Token};
use super::syntax;

/// Gives the value of the name, or of the `sizeof`, that the tokens start with, and its length.
pub type Lookup<'a> = &'a dyn Fn(&[Token]) -> Option<(i64, usize)>;

const DEEPEST: usize = 64;

/// `None` where it is more than integer arithmetic on known names.
pub fn evaluate(tokens: &[Token], lookup: Lookup) -> Option<i64> {
    let mut parser = Parser { rest: tokens, lookup, depth: 0 };
    parser.conditional().filter(|_| parser.rest.is_empty())
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.to_ascii_lowercase().replace('\'', "");
    let digits = digits.trim_end_matches(['u', 'l', 'z']);
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

struct Parser<'a> {
    rest: &'a [Token],
    lookup: Lookup<'a>,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> Option<()> {
        syntax::is_at(self.rest, 0, text).then(|| self.rest = &self.rest[1..])
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Option<i64>) -> Option<i64> {
        self.depth += 1;
        let value = (self.depth < DEEPEST).then(|| parse(self)).flatten();
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Option<i64> {
        let condition = self.binary(0)?;
        if self.eat("?").is_none() {
            return Some(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.eat(":")?;
        let otherwise = self.nested(Self::conditional)?;
        Some(if condition != 0 { then } else { otherwise })
    }

    fn binary(&mut self, loosest: usize) -> Option<i64> {
        const LEVELS: [&[&str]; 10] = [
            &["||"],
            &["&&"],
            &["|"],
            &["^"],
            &["&"],
            &["==", "!="],
            &["<", ">", "<=", ">="],
            &["<<", ">>"],
            &["+", "-"],
            &["*", "/", "%"],
        ];
        let mut left = self.unary()?;
        while let Some(token) = self.rest.first() {
            let is_shift = token.is(">") && syntax::is_at(self.rest, 1, ">");
            let operator = if is_shift { ">>" } else { &*token.text };
            let level = LEVELS.iter().position(|level| level.contains(&operator));
            let Some(level) = level.filter(|&level| level >= loosest) else { break };
            self.rest = &self.rest[1 + usize::from(is_shift)..];
            left = apply(operator, left, self.binary(level + 1)?)?;
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<i64> {
        let all = self.rest;
        let token = self.rest.split_off_first()?;
        match &*token.text {
            "(" => self.nested(Self::conditional).filter(|_| self.eat(")").is_some()),
            "!" => Some((self.nested(Self::unary)? == 0).into()),
            "~" => Some(!self.nested(Self::unary)?),
            "-" => self.nested(Self::unary)?.checked_neg(),
            "+" => self.nested(Self::unary),
            "true" | "false" => Some(token.is("true").into()),
            text if token.kind == Kind::Number => integer(text),
            _ => {
                let (value, length) = (self.lookup)(all)?;
                self.rest = all.get(length.max(1)..)?;
                Some(value)
            }
        }
    }
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    })
}
