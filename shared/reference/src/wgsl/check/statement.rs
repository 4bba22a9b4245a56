//! Blocks, and the statements that have none inside.

use super::{Checker, Item, attributes};
use crate::error::{Result, reject};
use crate::wgsl::syntax::span_of;
use crate::wgsl::tree::{Action, Behavior, ExprId, Kind, Root, Stage, Statement, Time, Write};
use crate::wgsl::types::{Prim, Space, Ty};
use kerf_model::Span;
use wgsl_parse::syntax::{
    self, AssignmentOperator, AttributeNode, BinaryOperator, CompoundStatement, DeclarationKind, ExpressionNode,
    StatementNode,
};

fn binary_operator(assignment: AssignmentOperator) -> Option<BinaryOperator> {
    Some(match assignment {
        AssignmentOperator::Equal => return None,
        AssignmentOperator::PlusEqual => BinaryOperator::Addition,
        AssignmentOperator::MinusEqual => BinaryOperator::Subtraction,
        AssignmentOperator::TimesEqual => BinaryOperator::Multiplication,
        AssignmentOperator::DivisionEqual => BinaryOperator::Division,
        AssignmentOperator::ModuloEqual => BinaryOperator::Remainder,
        AssignmentOperator::AndEqual => BinaryOperator::BitwiseAnd,
        AssignmentOperator::OrEqual => BinaryOperator::BitwiseOr,
        AssignmentOperator::XorEqual => BinaryOperator::BitwiseXor,
        AssignmentOperator::ShiftRightAssign => BinaryOperator::ShiftRight,
        AssignmentOperator::ShiftLeftAssign => BinaryOperator::ShiftLeft,
    })
}

fn behavior(action: &Action) -> Behavior {
    match action {
        Action::Block(statements) => Behavior::of(statements),
        Action::If { arms, otherwise } => {
            arms.iter().fold(Behavior::of(otherwise), |all, (_, body)| all.or(Behavior::of(body)))
        }
        Action::Switch { cases, .. } => {
            cases.iter().fold(Behavior::NONE, |all, case| all.or(Behavior::of(&case.body))).past_break()
        }
        Action::Loop { body, .. } if Behavior::of(body) == Behavior::RETURN => Behavior::RETURN,
        Action::Loop { body, break_if, .. } => {
            let exit = if break_if.is_some() { Behavior::BREAK } else { Behavior::NONE };
            Behavior::of(body).or(exit).without(Behavior::NEXT.or(Behavior::CONTINUE)).past_break()
        }
        Action::Break => Behavior::BREAK,
        Action::Continue => Behavior::CONTINUE,
        Action::Return(_) => Behavior::RETURN,
        _ => Behavior::NEXT,
    }
}

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &CompoundStatement) -> Result<Vec<Statement>> {
        let filters = self.filters;
        self.scopes.enter();
        let statements = self.statements(block)?;
        self.scopes.leave();
        self.filters = filters;
        Ok(statements)
    }

    /// Leaves the block's names and filters in force.
    pub(super) fn statements(&mut self, block: &CompoundStatement) -> Result<Vec<Statement>> {
        self.statement_attributes(&block.attributes)?;
        let mut statements = Vec::new();
        for node in &block.statements {
            statements.push(self.statement(node)?);
        }
        Ok(statements)
    }

    pub(super) fn statement_attributes(&mut self, attributes: &[AttributeNode]) -> Result<()> {
        self.allow_attributes(attributes, &["diagnostic"], "a statement")?;
        self.apply_filters(attributes)
    }

    pub(super) fn statement(&mut self, node: &StatementNode) -> Result<Statement> {
        let (span, first_write, filters) = (span_of(node), self.function.writes.len(), self.filters);
        let action = match node.node() {
            syntax::Statement::Compound(block) => self.block(block).map(Action::Block),
            syntax::Statement::If(choice) => self.choice(choice),
            syntax::Statement::Switch(switch) => self.switch(switch, span),
            syntax::Statement::Loop(repeat) => self.plain_loop(repeat),
            syntax::Statement::For(repeat) => self.for_loop(repeat, span),
            syntax::Statement::While(repeat) => self.while_loop(repeat),
            simple => self.simple_statement(simple, span),
        }?;
        self.filters = filters;
        Ok(self.finish(action, span, first_write))
    }

    #[inline(never)]
    pub(super) fn finish(&mut self, action: Action, span: Span, first_write: usize) -> Statement {
        let behavior = behavior(&action);
        if behavior == Behavior::NONE {
            self.breach(span, "this loop has no way out".into());
        }
        Statement { action, span, behavior, writes: first_write..self.function.writes.len() }
    }

    #[inline(never)]
    fn simple_statement(&mut self, statement: &syntax::Statement, span: Span) -> Result<Action> {
        match statement {
            syntax::Statement::Declaration(declaration) => return self.local_declaration(declaration, span),
            syntax::Statement::Assignment(assignment) => return self.assignment(assignment, span),
            syntax::Statement::Increment(step) => return self.step(&step.expression, BinaryOperator::Addition, span),
            syntax::Statement::Decrement(step) => {
                return self.step(&step.expression, BinaryOperator::Subtraction, span);
            }
            syntax::Statement::FunctionCall(statement) => {
                return self.call_statement(&statement.call, span).map(Action::Evaluate);
            }
            syntax::Statement::Break(_) => return self.leave_by_break(span),
            syntax::Statement::Continue(_) => return self.leave_by_continue(span),
            syntax::Statement::Return(leave) => return self.leave_by_return(leave.expression.as_ref(), span),
            syntax::Statement::ConstAssert(assertion) => self.const_assert(&assertion.expression)?,
            syntax::Statement::Discard(_) => self.only_in(&[Stage::Fragment], "`discard`", span),
            _ => {}
        }
        Ok(Action::Block(Vec::new()))
    }

    fn local_declaration(&mut self, declaration: &syntax::Declaration, span: Span) -> Result<Action> {
        let name = declaration.ident.name();
        if declaration.kind == DeclarationKind::Const {
            let constant = self.declare_const(declaration, span)?;
            return self.bind(&name, constant, span).map(|()| Action::Block(Vec::new()));
        }
        let (ty, initializer) = self.type_and_initializer(declaration, span)?;
        let local = self.function.locals.len();
        self.bind(&name, Item::Local(local), span)?;
        match (declaration.kind, initializer) {
            (DeclarationKind::Let, Some(value)) => {
                if ty.is_handle() {
                    self.uses_extension("texture_and_sampler_let");
                }
                Ok(Action::Let(self.local(&name, ty, self.module[value].root), value))
            }
            (DeclarationKind::Var(None | Some((Space::Function, _))), _) => {
                let view = self.view(Space::Function, ty, None, span)?;
                let reference = Ty::Reference(self.module.types.view(view));
                Ok(Action::Var(self.local(&name, reference, Some(Root::Local(local))), initializer))
            }
            _ => reject!(span, "a variable in a function must be in the `function` address space"),
        }
    }

    /// Returns the reference and the type that it stores.
    fn assignable(&mut self, node: &ExpressionNode) -> Result<(ExprId, Ty)> {
        let (target, span) = (self.expression(node)?, span_of(node));
        let view = match self.ty(target) {
            Ty::Reference(id) => self.module.types[id],
            Ty::Pointer(_) => reject!(span, "cannot assign to a pointer; `*` gives what it points to"),
            _ => reject!(span, "cannot assign to this: it is a value, not a variable or a part of one"),
        };
        if !view.writable {
            reject!(span, "cannot assign to read-only `{}` memory", view.space);
        }
        if !self.module.types.facts(view.store).is_constructible() {
            reject!(span, "cannot assign to a whole `{}`", self.name(view.store));
        }
        self.function.writes.extend(self.module[target].root.map(Write::Assigned));
        Ok((target, view.store))
    }

    fn assignment(&mut self, assignment: &syntax::AssignmentStatement, span: Span) -> Result<Action> {
        if attributes::word(&assignment.lhs).is_some_and(|word| word == "_") {
            return self.value(&assignment.rhs).map(Action::Evaluate);
        }
        let (target, store) = self.assignable(&assignment.lhs)?;
        match binary_operator(assignment.operator) {
            Some(operator) => self.update(target, operator, span, |checker| checker.value(&assignment.rhs)),
            None => Ok(Action::Assign { target, value: self.value_of_type(&assignment.rhs, store)? }),
        }
    }

    fn step(&mut self, node: &ExpressionNode, operator: BinaryOperator, span: Span) -> Result<Action> {
        let (target, store) = self.assignable(node)?;
        if !matches!(store, Ty::Scalar(prim) if prim.is_integer()) {
            reject!(span, "`++` and `--` need an integer, not `{}`", self.name(store));
        }
        self.update(target, operator, span, |checker| {
            Ok(checker.number(Prim::AbstractInt, crate::arithmetic::Value::exact(1), span))
        })
    }

    /// `target = target operator operand`, with `target` evaluated once.
    fn update(
        &mut self,
        target: ExprId,
        operator: BinaryOperator,
        span: Span,
        operand: impl FnOnce(&mut Self) -> Result<ExprId>,
    ) -> Result<Action> {
        let (ty, place, first_write) = (self.ty(target), self.module[target].span, self.function.writes.len());
        let local = self.local("", ty, self.module[target].root);
        let reference = self.push(Kind::Local(local), &[], ty, place, Time::Run);
        let old = self.load(reference)?;
        let operand = operand(self)?;
        let new = self.binary(operator, old, operand, span)?;
        let value = self.convert(new, self.ty(old))?;
        let steps = [Action::Let(local, target), Action::Assign { target: reference, value }];
        Ok(Action::Block(steps.map(|action| self.finish(action, span, first_write)).into()))
    }
}
