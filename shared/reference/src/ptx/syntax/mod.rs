//! From text to functions of instructions, with the names of registers and variables resolved.
//!
//! Only ptxas can call a module invalid, so every refusal here is [`ReadError::Unsupported`].

mod body;
mod constant;
mod declarations;
mod lexer;
mod operands;

use super::types::{Space, Type};
use crate::ReadError;
use crate::error::Result;
use kerf_model::{Diagnostic, Span};
use lexer::Tokens;
use std::collections::HashMap;

#[derive(Default)]
pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    /// Those that have a body.
    pub functions: Vec<Function<'a>>,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub span: Span,
    pub space: Space,
    pub size: usize,
    pub element: Type,
    pub is_extern: bool,
    /// The function that declares it, as an index into [`Module::functions`].
    pub owner: Option<usize>,
    /// Each with its offset. The rest is zero.
    pub initial: Vec<(usize, Initial<'a>)>,
}

pub enum Initial<'a> {
    Number(Number),
    /// `mask` keeps one byte of it, moved to the lowest.
    Address {
        name: &'a str,
        is_generic: bool,
        offset: i64,
        mask: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    /// Its bits, as `0f` gives them.
    Single(u32),
    Double(f64),
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub span: Span,
    pub is_entry: bool,
    /// Each is a register or a symbol.
    pub results: Vec<Operand<'a>>,
    pub parameters: Vec<Operand<'a>>,
    /// Only those that it uses.
    pub registers: Vec<Type>,
    pub statements: Vec<Statement<'a>>,
    /// For each block in braces, the one around it.
    outer: Vec<Option<usize>>,
    labels: HashMap<(usize, &'a str), Labelled<'a>>,
}

enum Labelled<'a> {
    Statement(usize),
    Targets(Vec<&'a str>),
}

pub struct Statement<'a> {
    pub span: Span,
    /// A predicate, or its opposite.
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    /// Without their dots.
    pub suffixes: Vec<&'a str>,
    /// An error matters only if a kernel can get here.
    pub operands: Result<Vec<Operand<'a>>>,
    block: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    /// An index into [`Function::registers`].
    Register(usize),
    Not(Box<Self>),
    /// Such as `%tid` with `x`.
    Special(&'a str, Option<&'a str>),
    Number(Number),
    /// An index into [`Module::variables`].
    Symbol(usize),
    /// A label or a function.
    Name(&'a str),
    Sum(Box<Self>, i64),
    /// In square brackets.
    Address(Box<Self>),
    /// In braces.
    Vector(Vec<Self>),
    /// In round brackets.
    List(Vec<Self>),
    /// Two destinations, with `|` between them.
    Pair(Vec<Self>),
    Sink,
}

impl<'a> Module<'a> {
    pub fn parse(source: &'a str) -> Result<Self> {
        let (tokens, module) = (Tokens::new(source)?, Self::default());
        Parser { tokens, module, function: Function::default(), scopes: vec![Scope::default()] }.module()
    }

    pub fn function(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|function| function.name == name)
    }
}

impl<'a> Function<'a> {
    fn labelled(&self, name: &'a str, from: &Statement) -> Option<&Labelled<'a>> {
        let mut blocks = std::iter::successors(Some(from.block), |&block| self.outer[block]);
        blocks.find_map(|block| self.labels.get(&(block, name)))
    }

    /// The statements that a branch can go to, in the order of its list. One may be just past the last.
    pub fn targets(&self, branch: &Statement<'a>) -> Result<Vec<usize>> {
        let Some(&Operand::Name(name)) = branch.operands.as_ref().map_err(Clone::clone)?.last() else {
            return Err(unreadable(branch.span, "a branch needs a label"));
        };
        let names = match self.labelled(name, branch) {
            Some(Labelled::Targets(names)) => names.clone(),
            _ => vec![name],
        };
        let target = |name| match self.labelled(name, branch) {
            Some(&Labelled::Statement(index)) => Ok(index),
            _ => Err(unreadable(branch.span, format!("there is no label `{name}`"))),
        };
        names.into_iter().map(target).collect()
    }
}

impl<'a> Operand<'a> {
    /// It, and all that it is made of.
    pub fn visit(&self, visitor: &mut impl FnMut(&Self)) {
        visitor(self);
        match self {
            Self::Not(inner) | Self::Sum(inner, _) | Self::Address(inner) => inner.visit(visitor),
            Self::Vector(all) | Self::List(all) | Self::Pair(all) => all.iter().for_each(|it| it.visit(visitor)),
            _ => {}
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Vector(parts) | Self::List(parts) | Self::Pair(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }
}

#[cold]
pub fn unreadable(span: Span, why: impl std::fmt::Display) -> ReadError {
    ReadError::Unsupported(Diagnostic::error(format!("kerf cannot read this PTX: {why}")).at(span))
}

#[derive(Clone, Copy)]
struct Registers {
    ty: Type,
    /// More than 1 for a vector.
    width: usize,
    /// For `%r<10>`, which declares `%r0` to `%r9`.
    count: u64,
}

#[derive(Default)]
struct Scope<'a> {
    /// Its place in [`Function::outer`].
    block: usize,
    plain: HashMap<&'a str, Registers>,
    numbered: HashMap<&'a str, Registers>,
    /// Variables, and the registers that have been used.
    known: HashMap<&'a str, Operand<'a>>,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    module: Module<'a>,
    /// The one that is being read.
    function: Function<'a>,
    /// The first is the module's.
    scopes: Vec<Scope<'a>>,
}
