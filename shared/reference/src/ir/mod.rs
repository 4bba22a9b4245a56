//! What the machine runs: one entry point, with its overrides fixed.
//!
//! - Every register holds one scalar or one pointer for each invocation, and may be assigned many
//!   times, so a phi is a move on an edge. A register is written before it is read.
//! - Control flow is any graph. Every label starts a block, and the instruction before a label ends one.
//! - There is no recursion, so a function owns its registers and variables. Arguments and results are moves.
//! - Invocations that have diverged meet again soonest if callees lie before their callers and a
//!   join lies after its arms. Any other order gives the same results, more slowly.

mod builder;
mod flow;
mod ieee;
mod op;
mod pointer;
mod rules;
mod texel;

pub use builder::Builder;
pub use flow::RETURN;
pub use ieee::{Exact, Ieee, Loose};
pub use op::{AtomicOp, Op, Scan, SubgroupOp};
pub use pointer::Pointer;
pub use rules::{Accuracy, FloatRules, Rounding, WidthRules};
pub use texel::Image;

use crate::arithmetic::Value;
use kerf_model::{Scalar, Span};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// An index into [`Program::variables`].
pub type VariableId = usize;

#[derive(Debug, Default)]
pub struct Program {
    pub code: Vec<Instruction>,
    /// Where each instruction came from.
    pub spans: Vec<Span>,
    addresses: Vec<usize>,
    /// The address of the first instruction to run.
    pub start: usize,
    pub registers: usize,
    /// Registers that are filled before the start and never written.
    pub presets: Vec<(Register, Preset)>,
    pub variables: Vec<Variable>,
    pub workgroup_size: [u32; 3],
    /// Where the language fixes it. Subgroups are then runs of consecutive invocations, in any workgroup.
    pub subgroup_size: Option<u32>,
    /// The bytes of the narrowest scalar in memory, which every offset is a multiple of.
    pub grain: usize,
    pub floats: FloatRules,
    /// The [digests](Op::digest) of what the reader has computed in the machine's place.
    pub folded: Vec<u64>,
}

impl Program {
    pub fn address(&self, label: Label) -> usize {
        self.addresses[label.0 as usize]
    }

    /// The variables with memory of their own that these are, or stand for.
    pub fn behind(&self, variables: impl IntoIterator<Item = VariableId>) -> Vec<VariableId> {
        let (mut waiting, mut seen, mut found) = (Vec::from_iter(variables), HashSet::new(), Vec::new());
        while let Some(variable) = waiting.pop() {
            match &self.variables[variable].home {
                _ if !seen.insert(variable) => {}
                Home::AnyOf(variables) => waiting.extend(variables),
                _ => found.push(variable),
            }
        }
        found
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Preset {
    Constant(Value),
    /// What a variable that lives in registers holds before its first store. See [`Instruction::Recall`].
    Unwritten,
    /// How many whole elements fit between `offset` and the end of a buffer.
    Length {
        buffer: VariableId,
        offset: u32,
        stride: u32,
    },
    LocalId(usize),
    LocalIndex,
    WorkgroupId(usize),
    WorkgroupCount(usize),
    SubgroupSize,
    /// An invocation's place in its subgroup.
    SubgroupLane,
    SubgroupId,
    SubgroupCount,
}

#[derive(Debug)]
pub struct Variable {
    /// As it reads in a message, quotes included.
    pub name: String,
    pub size: usize,
    pub home: Home,
}

#[derive(Debug)]
pub enum Home {
    /// The job's buffer of this name, of at least the variable's size.
    Buffer(String),
    /// At the start of each workgroup it is zero, or else unwritten.
    Workgroup { zeroed: bool },
    /// One for each invocation, which starts it with a store, [`Instruction::Zero`] or [`Instruction::Forget`].
    Private,
    /// Never written. Holds these numbers at these offsets.
    Table(Vec<(usize, Scalar, Value)>),
    /// No memory of its own: stands in `within` for a pointer that may point into any of these.
    AnyOf(Vec<VariableId>),
}

/// A place in memory: a pointer and a distance from it.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub pointer: Register,
    pub offset: u32,
    /// What the pointer can point into, on any path. Tells what code that did not run could have written.
    pub within: VariableId,
}

#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub to: Register,
    pub base: Address,
    pub index: Register,
    pub ty: Scalar,
    pub stride: u32,
    /// The number of elements.
    pub length: Register,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub op: AtomicOp,
    pub ty: Scalar,
    /// Takes the old value, unless the program ignores it.
    pub to: Option<Register>,
    pub at: Address,
    pub value: Register,
    /// Only for [`AtomicOp::CompareExchange`].
    pub expected: Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Subgroup,
    Workgroup,
    /// Those of the workgroup that have not finished, at whichever such barrier each is. If it is aligned,
    /// those of one subgroup must be at the same.
    Unfinished {
        is_aligned: bool,
    },
}

/// The kinds of memory whose accesses something orders. Textures count as buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memories {
    pub workgroup: bool,
    pub buffers: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Subgroup {
    pub op: SubgroupOp,
    /// That of `value`.
    pub ty: Scalar,
    pub to: Register,
    pub value: Register,
    /// A `u32`. Repeats `value` where `op` takes none.
    pub argument: Register,
}

/// Waits until some lanes of the subgroup have come to one of the same kind, or have finished.
#[derive(Clone, Copy, Debug)]
pub struct Rendezvous {
    /// A bit for each of those lanes.
    pub members: Register,
    /// What they then do together. With nothing, it orders their accesses.
    pub exchange: Option<Subgroup>,
}

#[derive(Clone, Debug)]
pub enum Instruction {
    /// `ty` is the type of the first operand. Operands that `op` does not take repeat the first.
    Compute {
        op: Op,
        ty: Scalar,
        to: Register,
        operands: [Register; 3],
    },
    Move {
        to: Register,
        from: Register,
    },
    /// A move out of a variable that lives in registers, which is an uninitialised read if it is unwritten.
    /// `variable` has no size, and only gives the name.
    Recall {
        to: Register,
        from: Register,
        variable: VariableId,
    },
    /// Moves a pointer by a signed number of elements. Only the variable's ends bound it, and only where it is used.
    Offset {
        to: Register,
        base: Address,
        index: Register,
        ty: Scalar,
        stride: u32,
    },
    /// Makes a pointer of an address.
    Point {
        to: Register,
        at: Address,
    },
    /// Points to an element. A bad index gives a stray pointer, which is reported where it is used.
    Index(Index),
    Load {
        ty: Scalar,
        to: Register,
        at: Address,
    },
    Store {
        ty: Scalar,
        at: Address,
        value: Register,
    },
    Copy {
        to: Address,
        from: Address,
        bytes: u32,
    },
    /// Clears a private variable.
    Zero(VariableId),
    /// Makes a private variable unwritten.
    Forget(VariableId),
    Atomic(Atomic),
    /// Waits for all invocations of the scope, and orders their accesses.
    Barrier(Scope, Memories),
    /// A release or an acquire. It orders accesses through atomics, and adds to what the next barrier orders.
    Fence(Memories),
    Subgroup(Subgroup),
    Rendezvous(Rendezvous),
    /// Undefined behaviour if `condition` holds. `what` reads before "by invocation ...": "division by zero".
    Forbid {
        condition: Register,
        what: &'static str,
    },
    /// Ends the run, which has come to something that kerf cannot do.
    Refuse(Box<str>),
    /// Does nothing but show a value to a trace. With no value, it marks the start of a statement.
    Observe(Box<[(Register, Scalar)]>),
    Call(Label),
    Jump(Label),
    Branch {
        condition: Register,
        then: Label,
        otherwise: Label,
    },
    /// `cases` is sorted by value.
    Switch {
        selector: Register,
        cases: Box<[(u64, Label)]>,
        default: Label,
    },
    /// Ends the invocation if there is no caller.
    Return,
}

impl Instruction {
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Jump(_) | Self::Branch { .. } | Self::Switch { .. } | Self::Return)
    }

    /// The blocks of its own function that can come next.
    pub fn successors(&self) -> Vec<Label> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Branch { then, otherwise, .. } => vec![*then, *otherwise],
            Self::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            _ => Vec::new(),
        }
    }

    pub fn written_register(&self) -> Option<Register> {
        match self {
            Self::Compute { to, .. }
            | Self::Move { to, .. }
            | Self::Recall { to, .. }
            | Self::Offset { to, .. }
            | Self::Point { to, .. }
            | Self::Load { to, .. } => Some(*to),
            Self::Subgroup(subgroup) => Some(subgroup.to),
            Self::Rendezvous(rendezvous) => rendezvous.exchange.map(|exchange| exchange.to),
            Self::Index(index) => Some(index.to),
            Self::Atomic(atomic) => atomic.to,
            _ => None,
        }
    }

    /// Not counting the pointers of its [addresses](Self::addresses).
    pub fn read_registers(&self) -> Vec<Register> {
        match self {
            Self::Compute { operands, .. } => operands.into(),
            Self::Move { from, .. } | Self::Recall { from, .. } => vec![*from],
            Self::Offset { base, index, .. } => vec![base.pointer, *index],
            Self::Point { at, .. } => vec![at.pointer],
            Self::Index(step) => vec![step.base.pointer, step.index, step.length],
            Self::Store { value, .. } => vec![*value],
            Self::Atomic(atomic) => vec![atomic.value, atomic.expected],
            Self::Subgroup(subgroup) => vec![subgroup.value, subgroup.argument],
            Self::Rendezvous(Rendezvous { members, exchange }) => {
                exchange.iter().flat_map(|it| [it.value, it.argument]).chain([*members]).collect()
            }
            Self::Forbid { condition, .. } | Self::Branch { condition, .. } => vec![*condition],
            Self::Switch { selector, .. } => vec![*selector],
            Self::Observe(parts) => parts.iter().map(|part| part.0).collect(),
            _ => Vec::new(),
        }
    }

    /// With the number of bytes.
    pub fn read_memory(&self) -> Option<(Address, usize)> {
        match *self {
            Self::Load { ty, at, .. } | Self::Atomic(Atomic { ty, at, .. }) => Some((at, ty.size())),
            Self::Copy { from, bytes, .. } => Some((from, bytes as usize)),
            _ => None,
        }
    }

    pub fn written_memory(&self) -> Option<(Address, usize)> {
        match *self {
            Self::Atomic(Atomic { op: AtomicOp::Load, .. }) => None,
            Self::Store { ty, at, .. } | Self::Atomic(Atomic { ty, at, .. }) => Some((at, ty.size())),
            Self::Copy { to, bytes, .. } => Some((to, bytes as usize)),
            _ => None,
        }
    }

    /// What it writes, then what it reads.
    pub fn addresses(&self) -> impl Iterator<Item = (Address, usize)> {
        self.written_memory().into_iter().chain(self.read_memory())
    }

    pub fn written_variable(&self) -> Option<VariableId> {
        match self {
            Self::Zero(variable) | Self::Forget(variable) => Some(*variable),
            _ => self.written_memory().map(|(at, _)| at.within),
        }
    }
}
