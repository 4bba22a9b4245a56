//! A checked module.
//!
//! Names are resolved, every const-expression is one [`Kind::Constant`], loads are explicit, and the
//! operands of everything have just the types that it takes. Only constants have abstract types.
//! Expressions lie in one list, operands first; so do functions, callees first.

use super::types::{Ty, Types, View};
use crate::arithmetic::Value;
use crate::expand::Operation;
use crate::ir::{AtomicOp, Op, Preset, SubgroupOp};
use kerf_model::{Diagnostic, Slot, Span};
use std::ops::{Index, Range};
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Module {
    pub types: Types,
    pub exprs: Vec<Expr>,
    pub globals: Vec<Global>,
    pub overrides: Vec<Override>,
    pub functions: Vec<Function>,
    /// Each after those that it names.
    pub declarations: Vec<Declaration>,
    pub entries: Vec<EntryPoint>,
    pub has_f16: bool,
    pub breaches: Vec<Diagnostic>,
    pub language_extensions: Vec<&'static str>,
}

/// Its scalars, in order.
pub type Constant = Arc<[Value]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub u32);

/// An index into [`Function::locals`].
pub type LocalId = usize;

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub args: Box<[ExprId]>,
    pub ty: Ty,
    pub span: Span,
    pub time: Time,
    /// For a pointer or reference.
    pub root: Option<Root>,
}

/// When an expression's value becomes known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Time {
    Const,
    Override,
    Run,
}

/// The variable or pointer parameter through which a function reaches some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Global(usize),
    Local(LocalId),
}

#[derive(Debug)]
pub enum Kind {
    Constant(Constant),
    /// The declaration of an override. Its operand, if any, is the default.
    Override(usize),
    Global(usize),
    Local(LocalId),
    /// The operand, perhaps as a pointer instead of a reference or the other way round.
    Same,
    Load,
    /// A part of a value or reference, by a number that is in range.
    Part(usize),
    /// An element of a value or reference, by the second operand.
    Index,
    Pure(Operation),
    /// Skips the second operand if the first is `decisive`.
    ShortCircuit {
        decisive: bool,
    },
    Call(usize),
    Atomic(AtomicOp),
    Barrier {
        workgroup: bool,
        buffers: bool,
    },
    UniformLoad,
    /// `arrayLength` or `bufferLength`.
    Length,
    /// A pointer into a `buffer`, by an offset and perhaps a size.
    BufferView,
    /// A built-in function that reaches beyond the invocation's own values and memory.
    Foreign {
        meaning: Foreign,
        uniform_control: bool,
        uniform_result: bool,
        uniform_last_argument: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Foreign {
    /// With the argument, if the function's name gives it.
    Subgroup(SubgroupOp, Option<u32>),
    SubgroupBarrier,
    Texture(TextureFunction),
    /// It is checked, but an entry point that reaches it is not run.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureFunction {
    Dimensions,
    Layers,
    Levels,
    Load,
    Store,
    Atomic(Op),
}

#[derive(Debug)]
pub struct Global {
    pub name: String,
    pub span: Span,
    pub view: View,
    pub slot: Option<Slot>,
    pub initializer: Option<ExprId>,
}

#[derive(Debug)]
pub struct Override {
    pub name: String,
    pub span: Span,
    pub id: Option<u16>,
    pub expr: ExprId,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// The parameters come first.
    pub locals: Vec<Local>,
    pub parameters: usize,
    pub result: Option<Ty>,
    pub must_use: bool,
    pub is_entry: bool,
    pub body: Vec<Statement>,
    /// What it assigns to or hands a pointer to, in source order.
    pub writes: Vec<Write>,
}

#[derive(Clone, Copy, Debug)]
pub enum Write {
    Assigned(Root),
    PassedOn(Root),
}

#[derive(Debug)]
pub struct Local {
    pub name: String,
    /// A variable has a reference type, and is its own root.
    pub ty: Ty,
    pub root: Option<Root>,
    /// Whether a variable is indexed at run time or passed by pointer.
    pub needs_address: bool,
}

#[derive(Debug)]
pub struct Statement {
    pub action: Action,
    pub span: Span,
    pub behavior: Behavior,
    /// Its share of [`Function::writes`].
    pub writes: Range<usize>,
}

/// `for`, `while`, `+=` and `++` are spelled out in these.
#[derive(Debug)]
pub enum Action {
    Block(Vec<Statement>),
    Var(LocalId, Option<ExprId>),
    /// Names a value, a pointer or a reference.
    Let(LocalId, ExprId),
    Assign {
        target: ExprId,
        value: ExprId,
    },
    Evaluate(ExprId),
    If {
        arms: Vec<(ExprId, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    Switch {
        selector: ExprId,
        cases: Vec<Case>,
    },
    Loop {
        body: Vec<Statement>,
        continuing: Vec<Statement>,
        break_if: Option<ExprId>,
    },
    Break,
    Continue,
    Return(Option<ExprId>),
}

#[derive(Debug)]
pub struct Case {
    /// `None` is `default`.
    pub values: Vec<Option<u64>>,
    pub body: Vec<Statement>,
}

/// The set of ways in which a statement can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behavior(u8);

impl Behavior {
    pub const NONE: Self = Self(0);
    pub const NEXT: Self = Self(1);
    pub const BREAK: Self = Self(2);
    pub const CONTINUE: Self = Self(4);
    pub const RETURN: Self = Self(8);

    pub fn of(block: &[Statement]) -> Self {
        block.iter().fold(Self::NEXT, |so_far, next| {
            if so_far.has(Self::NEXT) { so_far.without(Self::NEXT).or(next.behavior) } else { so_far }
        })
    }

    /// Whether it has any of `ways`.
    pub fn has(self, ways: Self) -> bool {
        self.0 & ways.0 != 0
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, ways: Self) -> Self {
        Self(self.0 & !ways.0)
    }

    /// As seen from outside the loop or switch that a `break` leaves.
    pub fn past_break(self) -> Self {
        if self.has(Self::BREAK) { self.without(Self::BREAK).or(Self::NEXT) } else { self }
    }
}

/// What a module-scope declaration brings to any entry point that reaches it.
#[derive(Debug, Default)]
pub struct Declaration {
    pub declares: Declares,
    /// The declarations that it names.
    pub uses: Vec<usize>,
    pub exprs: Range<u32>,
    /// Override-expressions that must be positive, each a multiple of the number beside it.
    pub sizes: Vec<(ExprId, u32)>,
    pub may_vary: bool,
    pub uses_subgroups: bool,
    /// The digests of the operations of its const-expressions.
    pub folded: Vec<u64>,
    /// The first thing in it that the machine cannot run.
    pub foreign: Option<(String, Span)>,
    /// For each stage, the first thing in it that the stage forbids.
    pub forbidden: [Option<(String, Span)>; 3],
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Declares {
    Global(usize),
    Override(usize),
    Function(usize),
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

#[derive(Debug)]
pub struct EntryPoint {
    pub stage: Stage,
    pub span: Span,
    pub function: usize,
    pub declaration: usize,
    pub workgroup_size: Vec<ExprId>,
    /// For each parameter, the built-in values that it is made of. `None` is any other input.
    pub inputs: Vec<Vec<Option<Input>>>,
}

/// The built-in values of a compute shader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    LocalId,
    LocalIndex,
    GlobalId,
    GlobalIndex,
    WorkgroupId,
    WorkgroupIndex,
    WorkgroupCount,
    Subgroup { preset: Preset, uniform: bool },
}

/// The attributes that make a parameter, result or member part of a stage's interface.
#[derive(Clone, Copy, Debug, Default)]
pub struct Io {
    pub builtin: Option<&'static str>,
    pub location: Option<u32>,
    pub blend_source: Option<u32>,
    pub flat: bool,
}

impl Index<ExprId> for Module {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

impl Expr {
    pub fn constant(&self) -> Option<&Constant> {
        if let Kind::Constant(constant) = &self.kind { Some(constant) } else { None }
    }
}

impl Module {
    /// The declarations that an entry point names, directly or not, and its own; each after those that it names.
    pub fn reached_from(&self, entry: &EntryPoint) -> impl Iterator<Item = &Declaration> {
        let mut reached = vec![false; entry.declaration + 1];
        reached[entry.declaration] = true;
        for index in (0..reached.len()).rev() {
            if reached[index] {
                self.declarations[index].uses.iter().for_each(|&used| reached[used] = true);
            }
        }
        self.declarations.iter().zip(reached).filter_map(|(declaration, reached)| reached.then_some(declaration))
    }

    /// `id`, its first operand, the first operand of that and so on, as long as they are computed at
    /// run time. Going through them backwards spares a walk from recursing along `a + b + c + ...`.
    pub fn spine(&self, id: ExprId) -> Vec<ExprId> {
        std::iter::successors(Some(id), |&id| self[id].args.first().copied().filter(|_| self[id].time == Time::Run))
            .collect()
    }
}
