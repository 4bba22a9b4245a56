//! Writes the instructions of one function for the host. All their values are integers.

use crate::syntax::Float;
use kerf_lli_runtime::marks::{Fault, Taint};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;

/// A value of the generated code. It prints with its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    pub width: u32,
    pub name: Name,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Register(u32),
    Number(i128),
}

pub const fn number(width: u32, value: i128) -> Word {
    let spare = 128u32.saturating_sub(width);
    Word { width, name: Name::Number(value << spare >> spare) }
}

pub const fn int(value: u32) -> Word {
    number(32, value as i128)
}

pub const CLEAN: Word = int(0);
pub const NEVER: Word = number(1, 0);

impl Word {
    /// Of its own width.
    pub fn like(self, value: i128) -> Self {
        number(self.width, value)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(index) => write!(f, "%v{index}"),
            Self::Number(value) => write!(f, "{value}"),
        }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {}", self.width, self.name)
    }
}

/// One number of the kernel.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub bits: Word,
    pub mark: Word,
}

impl From<Word> for Leaf {
    fn from(bits: Word) -> Self {
        Self { bits, mark: CLEAN }
    }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Its methods take `&self`, so that their calls can nest.
#[derive(Default)]
pub struct Code {
    pub text: RefCell<String>,
    pub declarations: RefCell<BTreeSet<String>>,
    /// Of the kernel's instruction that is being rewritten.
    pub line: Cell<u32>,
    registers: Cell<u32>,
}

impl Code {
    pub fn register(&self, width: u32) -> Word {
        Word { width, name: Name::Register(self.registers.replace(self.registers.get() + 1)) }
    }

    pub fn write(&self, instruction: impl fmt::Display) {
        self.text.borrow_mut().push_str(&format!("  {instruction}\n"));
    }

    pub fn value(&self, width: u32, instruction: impl fmt::Display) -> Word {
        let result = self.register(width);
        self.write(format_args!("{} = {instruction}", result.name));
        result
    }

    pub fn binary(&self, opcode: &str, a: Word, b: Word) -> Word {
        self.value(a.width, format_args!("{opcode} {a}, {}", b.name))
    }

    pub fn compare(&self, predicate: &str, a: Word, b: Word) -> Word {
        self.value(1, format_args!("icmp {predicate} {a}, {}", b.name))
    }

    pub fn is(&self, a: Word, predicate: &str, b: i128) -> Word {
        self.compare(predicate, a, a.like(b))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Word>) -> Word {
        conditions.into_iter().filter(|it| *it != NEVER).reduce(|a, b| self.binary("or", a, b)).unwrap_or(NEVER)
    }

    pub fn select(&self, condition: Word, a: Word, b: Word) -> Word {
        if a == b || condition == NEVER { b } else { self.value(a.width, format_args!("select {condition}, {a}, {b}")) }
    }

    pub fn extend(&self, a: Word, width: u32, is_signed: bool) -> Word {
        let opcode = match a.width {
            own if own == width => return a,
            own if own > width => "trunc",
            _ if is_signed => "sext",
            _ => "zext",
        };
        self.value(width, format_args!("{opcode} {a} to i{width}"))
    }

    pub fn resize(&self, a: Word, width: u32) -> Word {
        self.extend(a, width, false)
    }

    /// `width` bits of it, from bit `start` on.
    pub fn field(&self, a: Word, start: u32, width: u32) -> Word {
        self.resize(if start == 0 { a } else { self.binary("lshr", a, a.like(start.into())) }, width)
    }

    /// The first has the lowest bits.
    pub fn join(&self, parts: &[Leaf]) -> Leaf {
        let (width, mut start) = (parts.iter().map(|part| part.bits.width).sum(), 0);
        let placed = parts.iter().map(|part| {
            let (wide, shift) = (self.resize(part.bits, width), start);
            start += part.bits.width;
            if shift == 0 { wide } else { self.binary("shl", wide, wide.like(shift.into())) }
        });
        let bits = placed.reduce(|a, b| self.binary("or", a, b)).unwrap_or(NEVER);
        self.derived(bits, parts)
    }

    /// Each argument is a type and a value. The result's name is of no use if `result` is `void`.
    pub fn call_typed(&self, result: &str, name: &str, arguments: &[String]) -> Name {
        let types = list(arguments.iter().filter_map(|argument| argument.split(' ').next()));
        self.declarations.borrow_mut().insert(format!("declare {result} @{name}({types})\n"));
        let call = format!("call {result} @{name}({})", list(arguments));
        if result != "void" {
            return self.value(0, call).name;
        }
        self.write(call);
        CLEAN.name
    }

    pub fn call(&self, width: u32, name: &str, arguments: &[Word]) -> Word {
        let arguments: Vec<String> = arguments.iter().map(Word::to_string).collect();
        Word { width, name: self.call_typed(&format!("i{width}"), name, &arguments) }
    }

    /// Calls a function of the runtime that has no result and takes the line last.
    pub fn tell(&self, name: &str, arguments: &[Word]) {
        let arguments: Vec<String> = arguments.iter().chain([&self.here()]).map(Word::to_string).collect();
        self.call_typed("void", name, &arguments);
    }

    /// Calls one that takes the line last, and whose result has a mark.
    pub fn ask(&self, name: &str, arguments: &[Word]) -> Leaf {
        Leaf { bits: self.call(64, name, &[arguments, &[self.here()]].concat()), mark: self.call(32, "kerf_mark", &[]) }
    }

    pub fn here(&self) -> Word {
        int(self.line.get())
    }

    /// A type and a value.
    pub fn as_float(&self, float: Float, bits: Word) -> String {
        format!("{} {}", float.name(), self.value(0, format_args!("bitcast {bits} to {}", float.name())).name)
    }

    pub fn bits_of(&self, float: Float, name: Name) -> Word {
        self.value(float.bits(), format_args!("bitcast {} {name} to i{}", float.name(), float.bits()))
    }

    pub fn mark(&self, taint: Taint) -> Word {
        int(taint.at(self.line.get()))
    }

    pub fn worse(&self, a: Word, b: Word) -> Word {
        match (a, b) {
            (CLEAN, other) | (other, CLEAN) => other,
            _ if a == b => a,
            _ => self.select(self.compare("ugt", a, b), a, b),
        }
    }

    /// A number that is no surer than those that it was computed from.
    pub fn derived(&self, bits: Word, sources: &[Leaf]) -> Leaf {
        Leaf { bits, mark: sources.iter().fold(CLEAN, |worst, source| self.worse(worst, source.mark)) }
    }

    pub fn tainted(&self, leaf: Leaf, taint: Taint) -> Leaf {
        Leaf { mark: self.worse(leaf.mark, self.mark(taint)), ..leaf }
    }

    pub fn tainted_if(&self, leaf: Leaf, condition: Word, taint: Taint) -> Leaf {
        Leaf { mark: self.worse(leaf.mark, self.select(condition, self.mark(taint), CLEAN)), ..leaf }
    }

    pub fn choose(&self, condition: Word, a: Leaf, b: Leaf) -> Leaf {
        Leaf { bits: self.select(condition, a.bits, b.bits), mark: self.select(condition, a.mark, b.mark) }
    }

    /// The bits of a number that must not be undefined.
    pub fn required(&self, leaf: Leaf) -> Word {
        self.checked("kerf_require", leaf)
    }

    /// The bits of a number that chooses a branch or an address.
    pub fn decisive(&self, leaf: Leaf) -> Word {
        self.checked("kerf_decide", leaf)
    }

    fn checked(&self, check: &str, Leaf { bits, mark }: Leaf) -> Word {
        if mark != CLEAN {
            self.tell(check, &[mark]);
        }
        bits
    }

    pub fn stop_if(&self, condition: Word, fault: Fault) {
        self.tell("kerf_stop_if", &[self.resize(condition, 32), int(fault as u32)]);
    }
}
