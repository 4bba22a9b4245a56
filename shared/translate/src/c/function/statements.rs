//! Sequences of statements, and those that hold no others.

use super::{Declared, Expr, Writer};
use crate::c::code::Code;
use crate::c::library::{Numeric, Value};
use crate::c::lines::Lines;
use naga::{
    AddressSpace, AtomicFunction, Barrier, BinaryOperator, Block, Direction, Expression, GatherMode, Handle, Literal,
    LocalVariable, Span, Statement, TypeInner,
};

pub type Spanned<'a> = (&'a Statement, Span);

pub fn spanned(block: &Block) -> Vec<Spanned<'_>> {
    block.span_iter().map(|(statement, &span)| (statement, span)).collect()
}

pub fn encloses(outer: Span, inner: Span) -> bool {
    outer.to_range().zip(inner.to_range()).is_some_and(|(outer, inner)| outer.contains(&inner.start))
}

impl<'a> Writer<'a, '_> {
    /// The inside of a pair of braces.
    pub(super) fn block(&mut self, block: &'a Block) -> Lines {
        self.scoped(|this| this.statements(&spanned(block)))
    }

    pub(super) fn statements(&mut self, mut statements: &[Spanned<'a>]) -> Lines {
        let mut out = Lines::default();
        while !statements.is_empty() {
            statements = self.first_statement(statements, &mut out);
        }
        out
    }

    /// Writes one C statement, and gives what is left.
    pub(super) fn first_statement<'s>(&mut self, statements: &'s [Spanned<'a>], out: &mut Lines) -> &'s [Spanned<'a>] {
        let (statement, span) = statements[0];
        if let Some(&(next @ Statement::Loop { .. }, loop_span)) = statements.get(1)
            && let Some(header) = self.declaring_store(statement, span).filter(|_| encloses(loop_span, span))
        {
            self.reconverging(next, out, |this, out| this.write_loop(next, loop_span, Some(header), out));
            return &statements[2..];
        }
        self.library().span = span;
        match statement {
            Statement::Block(block) => out.push_block(span, "", self.block(block)),
            Statement::If { .. } => self.reconverging(statement, out, |this, out| this.write_if(statement, span, out)),
            Statement::Switch { selector, cases } => {
                self.reconverging(statement, out, |this, out| this.write_switch(*selector, cases, span, out));
            }
            Statement::Loop { .. } => {
                self.reconverging(statement, out, |this, out| this.write_loop(statement, span, None, out));
            }
            Statement::Break | Statement::Continue | Statement::Return { .. } => self.jump(statement, span, out),
            _ => self.simple_statement(statement, span, out),
        }
        &statements[1..]
    }

    /// The variable and its value, if this store is what naga made of a `var` statement.
    fn declaring_store(&self, statement: &Statement, span: Span) -> Option<(Handle<LocalVariable>, Expr)> {
        let Statement::Store { pointer, value } = *statement else { return None };
        let Expression::LocalVariable(local) = self.function.expressions[pointer] else { return None };
        let locals = &self.function.local_variables;
        (locals[local].name.is_some() && locals.get_span(local) == span).then_some((local, value))
    }

    /// The text of a `var` statement, without its semicolon.
    pub(super) fn declare_variable(&mut self, local: Handle<LocalVariable>, value: Expr) -> String {
        let value = self.expression(value);
        self.declared_by_store.insert(local);
        self.declare(Declared::Variable(local), &value)
    }

    fn simple_statement(&mut self, statement: &Statement, span: Span, out: &mut Lines) {
        let (code, result) = match *statement {
            Statement::Emit(ref range) => return range.clone().for_each(|handle| self.emit(handle, out)),
            Statement::Store { pointer, value } => {
                let text = match self.declaring_store(statement, span) {
                    Some((local, value)) => self.declare_variable(local, value) + ";",
                    None => self.store(pointer, value),
                };
                return out.push(span, text);
            }
            Statement::ControlBarrier(memory) if memory.contains(Barrier::SUB_GROUP) => {
                return out.push(span, self.library().subgroup_barrier());
            }
            Statement::ControlBarrier(memory) => {
                return out.push(span, self.library().dialect.workgroup_barrier(memory));
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let barrier = self.library().dialect.workgroup_barrier(Barrier::WORK_GROUP);
                out.push(span, barrier);
                let value = self.load(pointer);
                out.push(span, self.declare(Declared::Value(result), &value) + ";");
                return out.push(span, barrier);
            }
            Statement::Call { function, ref arguments, result } => (self.call(function, arguments), result),
            Statement::Atomic { pointer, fun, value, result } => {
                (self.atomic_call(pointer, fun, value, result), result)
            }
            Statement::SubgroupBallot { result, predicate } => {
                let predicate = predicate.map_or(Numeric::BOOL.of(Code::atom("true")), |it| self.value(it));
                (self.library().ballot(predicate), Some(result))
            }
            Statement::SubgroupGather { mode, argument, result } => (self.gather(mode, argument), Some(result)),
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                let value = self.value(argument);
                (self.library().collective(op, collective_op, value), Some(result))
            }
            Statement::ImageStore { .. } | Statement::ImageAtomic { .. } => (self.library().refuse("a texture"), None),
            Statement::RayQuery { .. } => (self.library().refuse("a ray query"), None),
            _ => (self.refuse_text(span), None),
        };
        match result.filter(|&result| self.plan[result].uses > 0) {
            Some(result) if self.plan[result].is_held => {
                out.push(span, self.declare(Declared::Value(result), &code) + ";")
            }
            Some(result) => drop(self.pending.insert(Declared::Value(result), code)),
            None => out.push(span, format!("{code};")),
        }
    }

    fn emit(&mut self, handle: Expr, out: &mut Lines) {
        if self.plan[handle].is_held && self.plan[handle].uses > 0 {
            let code = self.compute(handle);
            let value = if self.ty(handle).pointer_space().is_some() { code.address() } else { code };
            out.push(self.function.expressions.get_span(handle), self.declare(Declared::Value(handle), &value) + ";");
        }
    }

    fn store(&mut self, pointer: Expr, value: Expr) -> String {
        if let Some(atomic) = self.atomic(pointer) {
            let value = self.expression(value);
            return format!("{};", self.library().atomic_store(&atomic, value));
        }
        let place = self.expression(pointer);
        if let Some((operator, operand)) = self.plan.updates.get(&(pointer, value)).copied() {
            return format!("{place} {operator}= {};", self.expression(operand));
        }
        let value = self.expression(value);
        match *self.ty(pointer) {
            TypeInner::Pointer { base, space: space @ AddressSpace::Storage { .. } } => {
                self.library().store_in_buffer(base, space, &place, &value)
            }
            _ => format!("{place} = {value};"),
        }
    }

    fn atomic_call(&mut self, pointer: Expr, function: AtomicFunction, value: Expr, result: Option<Expr>) -> Code {
        let Some(atomic) = self.atomic(pointer) else { return self.library().refuse("this atomic operation") };
        let value = self.expression(value);
        match (function, result.and_then(|result| self.info[result].ty.handle())) {
            (AtomicFunction::Exchange { compare: Some(compare) }, Some(outcome)) => {
                let operands = [self.expression(compare), value];
                self.library().atomic_compare_exchange(outcome, &atomic, &operands)
            }
            _ => self.library().atomic_update(function, &atomic, value),
        }
    }

    /// All but one of these are a shuffle from a lane that is worked out here.
    fn gather(&mut self, mode: GatherMode, argument: Expr) -> Code {
        let value = self.value(argument);
        let number = |this: &mut Self, number| this.library().literal(Literal::U32(number));
        let from_own_lane = |this: &mut Self, op, operand: Value| {
            let own = this.library().lane();
            this.library().binary(op, &own, &operand)
        };
        let (op, operand) = match mode {
            GatherMode::BroadcastFirst => return self.library().broadcast_first(value),
            GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => (None, self.value(lane)),
            GatherMode::ShuffleDown(delta) => (Some(BinaryOperator::Add), self.value(delta)),
            GatherMode::ShuffleUp(delta) => (Some(BinaryOperator::Subtract), self.value(delta)),
            GatherMode::ShuffleXor(mask) => (Some(BinaryOperator::ExclusiveOr), self.value(mask)),
            GatherMode::QuadSwap(direction) => {
                let mask = match direction {
                    Direction::X => 1,
                    Direction::Y => 2,
                    Direction::Diagonal => 3,
                };
                (Some(BinaryOperator::ExclusiveOr), number(self, mask))
            }
            GatherMode::QuadBroadcast(corner) => {
                let (corner, mask) = (self.value(corner), number(self, !3));
                let quad = from_own_lane(self, BinaryOperator::And, mask);
                (None, self.library().binary(BinaryOperator::Add, &quad, &corner))
            }
        };
        let lane = if let Some(op) = op { from_own_lane(self, op, operand) } else { operand };
        self.library().shuffle(value, lane)
    }
}
