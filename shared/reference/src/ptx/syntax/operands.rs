//! Operands, and what their names mean.

use super::lexer::Kind;
use super::{Operand, Parser, Registers, Scope};
use crate::error::Result;

impl Scope<'_> {
    fn declared(&self, name: &str) -> Option<Registers> {
        let first_digit = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let numbered = |cut: usize| {
            let number = name[cut..].parse::<u64>().ok()?;
            self.numbered.get(&name[..cut]).filter(|registers| number < registers.count)
        };
        self.plain.get(name).or_else(|| (first_digit..name.len().min(first_digit + 20)).find_map(numbered)).copied()
    }
}

impl<'a> Parser<'a> {
    /// Items with commas between them, and the token that ends them.
    pub(super) fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(end) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return Err(self.tokens.unexpected(&format!("`,` or `{end}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn resolve(&mut self, name: &'a str) -> Operand<'a> {
        for scope in self.scopes.iter_mut().rev() {
            if let Some(known) = scope.known.get(name) {
                return known.clone();
            }
            if let Some(Registers { ty, width, .. }) = scope.declared(name) {
                let first = self.function.registers.len();
                self.function.registers.resize(first + width, ty);
                let vector = || Operand::Vector((first..first + width).map(Operand::Register).collect());
                let operand = if width == 1 { Operand::Register(first) } else { vector() };
                return scope.known.entry(name).or_insert(operand).clone();
            }
        }
        match name {
            "_" => Operand::Sink,
            _ if name.starts_with('%') => Operand::Special(name, None),
            _ => Operand::Name(name),
        }
    }

    pub(super) fn predicate(&mut self) -> Result<Operand<'a>> {
        let is_negated = self.tokens.eat("!");
        let name = self.tokens.name()?.text;
        let operand = self.resolve(name);
        Ok(if is_negated { Operand::Not(operand.into()) } else { operand })
    }

    pub(super) fn operand(&mut self) -> Result<Operand<'a>> {
        let (first, second) = (self.tokens.peek(), self.tokens.ahead(1));
        let is_name = |kind, text| kind == Kind::Name && text != "WARP_SZ";
        if self.tokens.eat("[") {
            let inner = self.operand()?;
            self.tokens.expect("]").map(|()| Operand::Address(inner.into()))
        } else if self.tokens.eat("{") {
            self.list("}", Self::operand).map(Operand::Vector)
        } else if first.text == "(" && (is_name(second.kind, second.text) || second.text == ")") {
            self.tokens.take();
            self.list(")", Self::operand).map(Operand::List)
        } else if first.text == "!" && is_name(second.kind, second.text) {
            self.predicate()
        } else if is_name(first.kind, first.text) {
            self.named()
        } else {
            self.constant().map(Operand::Number)
        }
    }

    fn named(&mut self) -> Result<Operand<'a>> {
        let operand = self.predicate()?;
        let next = self.tokens.peek();
        let component = ["xr", "yg", "zb", "wa"]
            .iter()
            .position(|it| next.text.len() == 2 && next.text.ends_with(|c| it.contains(c)));
        Ok(match (operand, next.text) {
            (Operand::Special(name, _), _) if next.kind == Kind::Dotted => {
                Operand::Special(name, Some(&self.tokens.take().text[1..]))
            }
            (Operand::Vector(ref parts), _) if let Some(part) = component.and_then(|index| parts.get(index)) => {
                self.tokens.take();
                part.clone()
            }
            (Operand::Symbol(symbol), "[") => {
                self.tokens.take();
                let offset = self.integer()?.wrapping_mul(self.module.variables[symbol].element.size() as i64);
                self.tokens.expect("]")?;
                Operand::Sum(Operand::Symbol(symbol).into(), offset)
            }
            (operand, "+" | "-") => Operand::Sum(operand.into(), self.integer()?),
            (operand, "|") => {
                self.tokens.take();
                Operand::Pair(vec![operand, self.predicate()?])
            }
            (operand, _) => operand,
        })
    }
}
