//! Writes instructions. Folds what is known of integers, and reuses registers that have expired.
//!
//! Every method takes `&self`, so that a formula can be one nested expression.

use super::flow::Lifetimes;
use super::math::integer;
use crate::arithmetic::{Value, apply_any};
use crate::expand::Scalars;
use crate::ir::{Address, Builder, Home, Instruction, Label, Op, Preset, Program, Register, VariableId};
use kerf_model::Scalar;
use std::cell::{RefCell, RefMut};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// A constant takes a register only when an instruction needs it in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Known(u64),
    Unspecified,
    In(Register),
}

impl Number {
    pub const FALSE: Self = Self::Known(0);
    pub const TRUE: Self = Self::Known(1);

    pub fn known(self) -> Option<u64> {
        if let Self::Known(bits) = self { Some(bits) } else { None }
    }

    pub fn constant(self) -> Option<Value> {
        match self {
            Self::Known(bits) => Some(Value::exact(bits)),
            Self::Unspecified => Some(Value::UNSPECIFIED),
            Self::In(_) => None,
        }
    }
}

#[derive(Default)]
pub struct Code {
    builder: RefCell<Builder>,
    pool: RefCell<Pool>,
}

/// The registers of values that never leave their block. Time is the position in the module.
#[derive(Default)]
struct Pool {
    now: usize,
    expiry: HashMap<Register, usize>,
    due: BinaryHeap<Reverse<(usize, Register)>>,
    free: Vec<Register>,
}

impl Code {
    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn finish(self) -> Program {
        self.builder.into_inner().program
    }

    pub fn emit(&self, instruction: Instruction) {
        self.builder().emit(instruction);
    }

    pub fn label(&self) -> Label {
        self.builder().label()
    }

    pub fn place(&self, label: Label) {
        self.builder().place(label);
    }

    pub fn reserve(&self) -> Register {
        self.builder().reserve()
    }

    pub fn preset(&self, preset: Preset) -> Number {
        Number::In(self.builder().preset(preset))
    }

    pub fn variable(&self, name: String, size: usize, home: Home) -> VariableId {
        self.builder().variable(name, size, home)
    }

    /// Adds to the variables that a [`Home::AnyOf`] stands for.
    pub fn include(&self, group: VariableId, member: VariableId) {
        if let Home::AnyOf(members) = &mut self.builder().program.variables[group].home
            && members.last() != Some(&member)
        {
            members.push(member);
        }
    }

    pub fn start_of(&self, variable: VariableId) -> Address {
        self.builder().start_of(variable)
    }

    pub fn register(&self, number: Number) -> Register {
        match number {
            Number::In(register) => register,
            _ => self.builder().preset(Preset::Constant(number.constant().expect("it is in no register"))),
        }
    }

    /// Starts on the instruction at `position`.
    pub fn begin(&self, position: usize) {
        let pool = &mut *self.pool.borrow_mut();
        while let Some(&Reverse((due, register))) = pool.due.peek().filter(|next| next.0.0 < position) {
            pool.due.pop();
            if pool.expiry.get(&register) == Some(&due) {
                pool.expiry.remove(&register);
                pool.free.push(register);
            }
        }
        pool.now = position;
    }

    pub fn end_block(&self) {
        self.begin(Lifetimes::FOREVER);
    }

    /// Keeps the registers used so far from the functions that follow, which may call this one.
    pub fn end_function(&self) {
        *self.pool.borrow_mut() = Pool::default();
    }

    /// Good until the end of the current instruction, or for as long as [`Self::keep`] says.
    pub fn temporary(&self) -> Register {
        let pool = &mut *self.pool.borrow_mut();
        let register = pool.free.pop().unwrap_or_else(|| self.reserve());
        pool.expiry.insert(register, pool.now);
        pool.due.push(Reverse((pool.now, register)));
        register
    }

    /// Blocks that were written earlier may use the register too, since none of them lies between a
    /// value's definition and its use.
    pub fn keep(&self, register: Register, until: usize) {
        let pool = &mut *self.pool.borrow_mut();
        if let Some(expiry) = pool.expiry.get_mut(&register).filter(|expiry| **expiry < until) {
            *expiry = until;
            pool.due.push(Reverse((until, register)));
        }
    }

    /// Emits an instruction that writes a temporary.
    pub fn produce(&self, instruction: impl FnOnce(Register) -> Instruction) -> Register {
        let to = self.temporary();
        self.emit(instruction(to));
        to
    }

    pub fn copy(&self, from: Register) -> Register {
        self.produce(|to| Instruction::Move { to, from })
    }

    /// Moves all of `from` to `to` as if at once.
    pub fn assign(&self, to: &[Register], from: &[Number]) {
        let order: HashMap<Register, usize> = to.iter().copied().zip(0..).collect();
        let saved = |(index, &number): (usize, &Number)| {
            let register = self.register(number);
            if order.get(&register).is_some_and(|&written| written < index) { self.copy(register) } else { register }
        };
        let from: Vec<_> = from.iter().enumerate().map(saved).collect();
        for (&to, from) in to.iter().zip(from).filter(|(to, from)| *to != from) {
            self.emit(Instruction::Move { to, from });
        }
    }

    /// Has the last instruction write `to`, if it wrote `from` and nothing needs that later.
    pub fn redirect(&self, to: Register, from: Register) -> bool {
        let pool = self.pool.borrow();
        match self.builder().program.code.last_mut() {
            Some(Instruction::Compute { to: last, .. } | Instruction::Load { to: last, .. })
                if *last == from && pool.expiry.get(&from) == Some(&pool.now) =>
            {
                *last = to;
                true
            }
            _ => false,
        }
    }

    /// Moves by a signed number of elements, whatever the index's type says.
    pub fn offset(&self, base: Address, (ty, index): (Scalar, Number), stride: u32) -> Address {
        let bytes = index.known().map(|index| integer(ty.size(), true).integer(index) * i128::from(stride));
        if let Some(near) = bytes.and_then(|bytes| advanced(base, bytes)) {
            return near;
        }
        let index = self.register(index);
        Address { pointer: self.produce(|to| Instruction::Offset { to, base, index, ty, stride }), offset: 0, ..base }
    }

    pub fn pointer(&self, at: Address) -> Register {
        if at.offset == 0 { at.pointer } else { self.produce(|to| Instruction::Point { to, at }) }
    }

    pub fn load(&self, ty: Scalar, at: Address) -> Number {
        Number::In(self.produce(|to| Instruction::Load { ty, to, at }))
    }

    pub fn store(&self, ty: Scalar, at: Address, value: Number) {
        self.emit(Instruction::Store { ty, at, value: self.register(value) });
    }

    pub fn forbid(&self, condition: Number, what: &'static str) {
        if condition != Number::FALSE {
            self.emit(Instruction::Forbid { condition: self.register(condition), what });
        }
    }

    pub fn compute(&self, op: Op, ty: Scalar, operands: [Number; 3]) -> Number {
        let op = if op == Op::Multiply && ty.is_float() && operands[0] == operands[1] { Op::Square } else { op };
        fold(op, ty, operands).unwrap_or_else(|| {
            let operands = operands.map(|number| self.register(number));
            Number::In(self.produce(|to| Instruction::Compute { op, ty, to, operands }))
        })
    }

    /// Runs `body` only where the condition holds.
    pub fn when<T>(&self, condition: Number, body: impl FnOnce() -> T) -> T {
        let (then, otherwise) = (self.label(), self.label());
        self.emit(Instruction::Branch { condition: self.register(condition), then, otherwise });
        self.place(then);
        let result = body();
        self.place(otherwise);
        result
    }

    /// Runs `body` for each `u64` below `count`.
    pub fn repeat<T>(&self, count: Number, body: impl FnOnce(Number) -> T) -> T {
        let (index, top) = (self.copy(self.register(Number::Known(0))), self.label());
        let with = |op, other| self.compute(op, Scalar::U64, [Number::In(index), other, Number::In(index)]);
        self.place(top);
        self.when(with(Op::Less, count), || {
            let result = body(Number::In(index));
            self.assign(&[index], &[with(Op::Add, Number::Known(1))]);
            self.emit(Instruction::Jump(top));
            result
        })
    }
}

/// `None` unless that leaves room for the offsets within any type.
pub fn advanced(at: Address, bytes: i128) -> Option<Address> {
    let offset = u32::try_from(i128::from(at.offset) + bytes).ok()?;
    (u64::from(offset) <= crate::limits::TYPE_BYTES.most).then_some(Address { offset, ..at })
}

/// Floats are left to the machine, which knows how far off they may be.
fn fold(op: Op, ty: Scalar, [a, b, c]: [Number; 3]) -> Option<Number> {
    let is_integer = |ty: Scalar| !ty.is_float() && ty != Scalar::Bool;
    match (op, a, b, c) {
        (Op::Select, _, _, Number::Known(condition)) => Some(if condition == 0 { a } else { b }),
        (Op::UnspecifiedIf, _, _, Number::FALSE) => Some(a),
        (Op::UnspecifiedIf, Number::Known(_) | Number::Unspecified, _, Number::Known(_)) => Some(Number::Unspecified),
        (Op::Convert(to) | Op::Reinterpret(to), ..)
            if to == ty || is_integer(to) && is_integer(ty) && to.size() == ty.size() =>
        {
            Some(a)
        }
        (Op::And | Op::Or, Number::Known(known), other, _) | (Op::And | Op::Or, other, Number::Known(known), _)
            if ty == Scalar::Bool =>
        {
            Some(if (known != 0) == (op == Op::And) { other } else { Number::Known(known) })
        }
        (_, Number::Known(a), Number::Known(b), Number::Known(c)) if !ty.is_float() && !op.result(ty).is_float() => {
            Some(Number::Known(apply_any(op, ty, Value::exact(a), Value::exact(b), Value::exact(c)).bits))
        }
        _ => None,
    }
}

impl Scalars for &Code {
    type Number = Number;

    fn literal(&mut self, bits: u64) -> Number {
        Number::Known(bits)
    }

    fn apply(&mut self, op: Op, ty: Scalar, operands: [Number; 3]) -> Number {
        self.compute(op, ty, operands)
    }
}
