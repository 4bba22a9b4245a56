//! Statements. Blocks are laid out in source order, so that a join lies after its arms.

use super::{Exits, Lowering, Operand};
use crate::error::Result;
use crate::ir::{Instruction, Label};
use crate::wgsl::tree::{Action, Behavior, Case, ExprId, Kind, LocalId, Statement};
use crate::wgsl::types::Space;

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[Statement]) -> Result<()> {
        let kept = self.code.temporaries();
        self.statements(statements)?;
        self.code.release(kept);
        Ok(())
    }

    /// Leaves what they declare in scope.
    fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        for statement in statements {
            self.code.span = statement.span;
            // The statements that spell out a `for` or a `+=` have its span too.
            if self.code.is_observed && self.marked.insert(statement.span.start) {
                self.code.observe([]);
            }
            let kept = self.code.temporaries();
            match &statement.action {
                Action::Block(statements) => self.block(statements)?,
                Action::Var(local, initializer) => self.declare_var(*local, *initializer)?,
                Action::Let(local, value) => self.declare_let(*local, *value)?,
                Action::Assign { target, value } => self.assign(*target, *value)?,
                Action::Evaluate(value) => self.discard(*value)?,
                Action::If { arms, otherwise } => self.choose(arms, otherwise)?,
                Action::Switch { selector, cases } => self.switch(*selector, cases)?,
                Action::Loop { body, continuing, break_if } => self.repeat(statement, body, continuing, *break_if)?,
                Action::Break | Action::Continue => {
                    self.exit_of(statement).into_iter().for_each(|target| self.code.jump(target));
                }
                Action::Return(value) => self.leave(*value)?,
            }
            if !matches!(statement.action, Action::Var(..) | Action::Let(..)) {
                self.code.release(kept);
            }
            if !statement.behavior.has(Behavior::NEXT) {
                break;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn declare_var(&mut self, local: LocalId, initializer: Option<ExprId>) -> Result<()> {
        let declared = &self.function.locals[local];
        let ty = self.types.value_type(declared.ty);
        if self.fits_registers(ty) && !declared.needs_address {
            return self.declare_registers(local, self.types.facts(ty).numbers, initializer);
        }
        let (at, kept) = (self.private(format!("`{}`", declared.name), ty), self.code.temporaries());
        match initializer {
            Some(initializer) => {
                let value = self.evaluate(initializer)?;
                self.store(at, ty, &value);
            }
            None => self.code.emit(Instruction::Zero(at.within)),
        }
        self.code.release(kept);
        self.locals[local] = Operand::at(at);
        self.check_size()
    }

    fn declare_registers(&mut self, local: LocalId, count: u64, initializer: Option<ExprId>) -> Result<()> {
        let registers: Vec<_> = (0..count).map(|_| self.code.temporary()).collect();
        let kept = self.code.temporaries();
        let value = match initializer {
            Some(initializer) => self.evaluate(initializer)?,
            None => Operand::Registers(vec![self.code.literal(0); registers.len()]),
        };
        self.code.assign(&registers, value.registers(), kept);
        self.code.release(kept);
        self.locals[local] = Operand::Registers(registers);
        self.check_size()
    }

    #[inline(never)]
    fn declare_let(&mut self, local: LocalId, value: ExprId) -> Result<()> {
        let expr = &self.module[value];
        let is_value = self.types.view_of(expr.ty).is_none();
        if is_value && self.fits_registers(expr.ty) {
            return self.declare_registers(local, self.types.facts(expr.ty).numbers, Some(value));
        }
        self.locals[local] = self.evaluate(value)?;
        if is_value && !matches!(expr.kind, Kind::Local(_) | Kind::Part(_) | Kind::Index) {
            let variable = self.locals[local].place().at.within;
            self.code.program.variables[variable].name = format!("`{}`", self.function.locals[local].name);
        }
        Ok(())
    }

    #[inline(never)]
    fn assign(&mut self, target: ExprId, value: ExprId) -> Result<()> {
        let place = self.evaluate(target)?;
        let kept = self.code.temporaries();
        let (ty, value) = (self.module[value].ty, self.evaluate(value)?);
        self.code.span = self.module[target].span;
        let is_shared = self
            .types
            .view_of(self.module[target].ty)
            .is_some_and(|view| matches!(view.space, Space::Storage | Space::Workgroup));
        match place {
            Operand::Registers(registers) => self.code.assign(&registers, value.registers(), kept),
            Operand::Memory(place) if is_shared => self.store_around_padding(place.at, ty, &value)?,
            Operand::Memory(place) => self.store(place.at, ty, &value),
        }
        Ok(())
    }

    #[inline(never)]
    fn leave(&mut self, value: Option<ExprId>) -> Result<()> {
        if let Some(value) = value {
            let value = self.evaluate(value)?;
            self.send(&self.result.clone(), &value);
        }
        self.code.emit(Instruction::Return);
        Ok(())
    }

    fn exit_of(&self, statement: &Statement) -> Option<Label> {
        match statement.action {
            Action::Break => self.exits.on_break,
            Action::Continue => self.exits.on_continue,
            _ => None,
        }
    }

    /// Where a block that does nothing but go somewhere goes.
    fn shortcut(&self, block: &[Statement], end: Label) -> Option<Label> {
        block.first().map_or(Some(end), |first| self.exit_of(first))
    }

    #[inline(never)]
    fn branch(&mut self, condition: ExprId, then: Label, otherwise: Label) -> Result<()> {
        let kept = self.code.temporaries();
        let value = self.evaluate(condition)?;
        self.code.span = self.module[condition].span;
        self.code.emit(Instruction::Branch { condition: value.registers()[0], then, otherwise });
        self.code.release(kept);
        Ok(())
    }

    fn choose(&mut self, arms: &[(ExprId, Vec<Statement>)], otherwise: &[Statement]) -> Result<()> {
        let end = self.code.label();
        let last_resort = self.shortcut(otherwise, end);
        for (index, (condition, body)) in arms.iter().enumerate() {
            let (then, next) = (self.code.label(), self.code.label());
            let (then_shortcut, next_shortcut) =
                (self.shortcut(body, end), last_resort.filter(|_| index + 1 == arms.len()));
            self.branch(*condition, then_shortcut.unwrap_or(then), next_shortcut.unwrap_or(next))?;
            if then_shortcut.is_none() {
                self.code.place(then);
                self.block(body)?;
                self.code.jump(end);
            }
            if next_shortcut.is_none() {
                self.code.place(next);
            }
        }
        if last_resort.is_none() {
            self.block(otherwise)?;
        }
        self.code.place(end);
        Ok(())
    }

    fn switch(&mut self, selector: ExprId, cases: &[Case]) -> Result<()> {
        let end = self.code.label();
        let starts = self.dispatch(selector, cases, end)?;
        let outer = self.exits;
        self.exits.on_break = Some(end);
        for (case, start) in cases.iter().zip(starts) {
            self.code.place(start);
            self.block(&case.body)?;
            self.code.jump(end);
        }
        self.exits = outer;
        self.code.place(end);
        Ok(())
    }

    /// Returns the label of each case.
    #[inline(never)]
    fn dispatch(&mut self, selector: ExprId, cases: &[Case], mut default: Label) -> Result<Vec<Label>> {
        let selector = self.evaluate(selector)?.registers()[0];
        let starts: Vec<_> = cases.iter().map(|_| self.code.label()).collect();
        let mut table = Vec::new();
        for (case, &start) in cases.iter().zip(&starts) {
            table.extend(case.values.iter().flatten().map(|&value| (value, start)));
            if case.values.contains(&None) {
                default = start;
            }
        }
        table.sort_unstable_by_key(|&(value, _)| value);
        self.code.emit(Instruction::Switch { selector, cases: table.into(), default });
        Ok(starts)
    }

    fn repeat(
        &mut self,
        whole: &Statement,
        body: &[Statement],
        continuing: &[Statement],
        break_if: Option<ExprId>,
    ) -> Result<()> {
        let (head, tail, end) = (self.code.label(), self.code.label(), self.code.label());
        let outer = std::mem::replace(&mut self.exits, Exits { on_break: Some(end), on_continue: Some(tail) });
        self.code.place(head);
        self.statements(body)?;
        // Otherwise `continuing` may name something that was declared in dead code, and never lowered.
        let repeats = Behavior::of(body).has(Behavior::NEXT.or(Behavior::CONTINUE));
        self.code.place(tail);
        if repeats {
            self.statements(continuing)?;
        }
        self.code.span = whole.span;
        match break_if.filter(|_| repeats) {
            Some(condition) => self.branch(condition, end, head)?,
            None => self.code.jump(head),
        }
        self.exits = outer;
        self.code.place(end);
        Ok(())
    }
}
