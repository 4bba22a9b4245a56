//! The suffixes of one instruction. Its lowering takes each that it heeds, and one that is left is refused.

use crate::ReadError;
use crate::error::{Result, unsupported};
use crate::ir::Rounding;
use crate::ptx::syntax::{Operand, Statement, unreadable};
use crate::ptx::types::{Space, Type};
use kerf_model::Scalar;

pub struct Form<'m, 'a> {
    pub statement: &'m Statement<'a>,
    left: Vec<&'a str>,
}

impl<'m, 'a> Form<'m, 'a> {
    pub fn of(statement: &'m Statement<'a>) -> Self {
        Self { statement, left: statement.suffixes.clone() }
    }

    pub fn name(&self) -> String {
        [&[self.statement.opcode], &self.statement.suffixes[..]].concat().join(".")
    }

    pub fn refusal(&self) -> ReadError {
        unsupported(self.statement.span, &format!("the PTX instruction `{}`", self.name()))
    }

    pub fn require(&self, is_known: bool) -> Result<()> {
        if is_known { Ok(()) } else { Err(self.refusal()) }
    }

    pub fn finish(&self) -> Result<()> {
        let Some(suffix) = self.left.first() else { return Ok(()) };
        Err(unsupported(self.statement.span, &format!("`.{suffix}` in the PTX instruction `{}`", self.name())))
    }

    /// Takes the first suffix that means something.
    pub fn find<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) = self.left.iter().enumerate().find_map(|(index, it)| Some((index, meaning(it)?)))?;
        self.left.remove(index);
        Some(found)
    }

    pub fn take(&mut self, suffix: &str) -> bool {
        self.any_of(&[suffix]).is_some()
    }

    pub fn any_of(&mut self, suffixes: &[&str]) -> Option<&'a str> {
        self.find(|suffix| suffixes.contains(&suffix).then_some(suffix))
    }

    pub fn one_of(&mut self, suffixes: &[&str]) -> Result<&'a str> {
        self.any_of(suffixes).ok_or_else(|| self.refusal())
    }

    pub fn meaning<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.find(|suffix| table.iter().find(|(name, _)| *name == suffix).map(|(_, meaning)| *meaning))
    }

    /// For those that change only how fast it is.
    pub fn ignore(&mut self, is_hint: impl Fn(&str) -> bool) {
        self.left.retain(|suffix| !is_hint(suffix));
    }

    /// For an instruction that changes only how fast a kernel is.
    pub fn as_hint<T>(&mut self) -> Vec<T> {
        self.left.clear();
        Vec::new()
    }

    pub fn is_on_floats(&self) -> bool {
        self.left.iter().filter_map(|suffix| Type::named(suffix)).any(|ty| ty.is_float)
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.find(Type::named).ok_or_else(|| self.refusal())
    }

    pub fn integer(&mut self) -> Result<Scalar> {
        let ty = self.ty()?;
        self.require(!ty.is_float && !ty.is_pair && ty != Type::PREDICATE).map(|()| ty.scalar)
    }

    pub fn word(&mut self) -> Result<Scalar> {
        let scalar = self.integer()?;
        self.require(scalar.size() == 4).map(|()| scalar)
    }

    /// `None` means a generic address.
    pub fn space(&mut self) -> Option<Space> {
        self.find(Space::named)
    }

    pub fn vector_width(&mut self) -> usize {
        self.meaning(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
    }

    /// `ending` is `i` for a rounding to a whole number.
    pub fn rounding(&mut self, ending: &str) -> Option<Rounding> {
        self.find(|suffix| match suffix.strip_suffix(ending)? {
            "rn" => Some(Rounding::Nearest),
            "rz" => Some(Rounding::TowardZero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    /// Those after its destination.
    pub fn sources(&self) -> Result<&'m [Operand<'a>]> {
        let all = self.statement.operands.as_deref().map_err(Clone::clone)?;
        Ok(&all[usize::from(self.statement.destination().is_some())..])
    }

    pub fn exactly<const N: usize>(&self) -> Result<&'m [Operand<'a>; N]> {
        self.sources()?.try_into().map_err(|_| self.wrong_count())
    }

    pub fn wrong_count(&self) -> ReadError {
        unreadable(self.statement.span, format!("`{}` does not take this many operands", self.name()))
    }
}
