//! Loops. naga has only `loop`, so the header of a `for` or `while` is put together again where C's can hold it.

use super::branches::ShortCircuit;
use super::flow::{Flow, Frame};
use super::statements::{Spanned, encloses, spanned};
use super::{Declared, Expr, Writer};
use crate::c::lines::Lines;
use naga::{BinaryOperator, Block, Expression, Handle, Literal, LocalVariable, Span, Statement};

/// A variable that a `for` declares, and the value that it stores there.
type Header = (Handle<LocalVariable>, Expr);

impl<'a> Writer<'a, '_> {
    pub(super) fn write_loop(&mut self, statement: &'a Statement, span: Span, header: Option<Header>, out: &mut Lines) {
        let Statement::Loop { ref body, ref continuing, break_if } = *statement else { return };
        let text = span.to_range().and_then(|range| self.unit.source.get(range)).unwrap_or_default();
        let is_for = text.starts_with("for");
        self.scoped(|this| {
            let counter = this
                .counter(continuing)
                .filter(|&(local, _)| is_for && encloses(span, this.function.local_variables.get_span(local)));
            let start = match (header, counter) {
                (Some((local, value)), _) => this.declare_variable(local, value),
                (None, Some((local, _))) if !this.names.contains_key(&Declared::Variable(local)) => {
                    let value = this.initial_value(local);
                    this.declare(Declared::Variable(local), &value)
                }
                _ => String::new(),
            };

            let mut statements = spanned(body);
            let (mut inside, test) = this.leading_test(&mut statements);
            let condition = test.map(|test| this.expression(test).to_string()).unwrap_or_default();
            // What a `for` updates cannot use its body's names, so it can be written first.
            let mut tail = is_for.then(|| this.block_in_place(continuing));
            let step = tail.as_ref().and_then(Lines::only_statement).filter(|_| !this.tracks_lanes).map(str::to_owned);
            if step.is_some() {
                tail = Some(Lines::default());
            }
            let has_tail = step.is_none() && (!continuing.is_empty() || break_if.is_some());
            inside.append(this.loop_body(statements, has_tail));
            inside.append(tail.unwrap_or_else(|| this.block_in_place(continuing)));
            if let Some(done) = break_if {
                let code = this.expression(done);
                inside.push(this.function.expressions.get_span(done), format!("if ({}) break;", this.diverging(code)));
            }

            let is_counted = counter.zip(test).is_some_and(|((_, variable), test)| {
                this.plan[variable].changes == 1 + u32::from(header.is_some())
                    && this.counts_up(variable, test, continuing)
            });
            let mut lines = Lines::default();
            if this.library().dialect.is_cpp() && !is_counted {
                // C++ may assume that a loop with no side effect ends. OpenCL C, being C99, may not.
                lines.push_bare("asm volatile(\"\");");
            }
            lines.append(inside);
            let head = match (start.as_str(), condition.as_str(), step.as_deref().unwrap_or_default()) {
                ("", "", "") => "for (;;)".to_owned(),
                ("", condition, "") => format!("while ({condition})"),
                (start, condition, step) => format!("for ({start}; {condition}; {step})"),
            };
            out.push_block(span, &head, lines);
        });
    }

    /// A block without braces of its own.
    fn block_in_place(&mut self, block: &'a Block) -> Lines {
        self.statements(&spanned(block))
    }

    /// The variable that `continuing` ends by storing to, and the expression that points at it.
    fn counter(&self, continuing: &Block) -> Option<(Handle<LocalVariable>, Expr)> {
        let &Statement::Store { pointer, .. } = continuing.last()? else { return None };
        let Expression::LocalVariable(local) = self.function.expressions[pointer] else { return None };
        Some((local, pointer))
    }

    /// Whether the test is `variable < anything` and the step adds one. That ends, at the type's highest value if not
    /// before.
    fn counts_up(&self, variable: Expr, test: Expr, continuing: &Block) -> bool {
        let expressions = &self.function.expressions;
        let right_of = |expression: Expr, wanted| match expressions[expression] {
            Expression::Binary { op, left, right } if op == wanted => {
                (expressions[left] == Expression::Load { pointer: variable }).then_some(&expressions[right])
            }
            _ => None,
        };
        let Some(&Statement::Store { value, .. }) = continuing.last() else { return false };
        right_of(test, BinaryOperator::Less).is_some()
            && matches!(
                right_of(value, BinaryOperator::Add),
                Some(Expression::Literal(Literal::U32(1) | Literal::I32(1)))
            )
    }

    /// Takes off the test that starts a `for` or `while`, if it is one C expression. If it turns out to need
    /// statements, those are given instead, and the test stays.
    fn leading_test(&mut self, statements: &mut Vec<Spanned<'a>>) -> (Lines, Option<Expr>) {
        let is_part_of_an_expression = |statement: &Statement| {
            matches!(statement, Statement::Emit(_) | Statement::Call { .. })
                || ShortCircuit::find(self.function, statement).is_some()
        };
        let position = statements.iter().take_while(|(statement, _)| is_part_of_an_expression(statement)).count();
        let test = match statements.get(position) {
            Some((Statement::If { condition, accept, reject }, _))
                if !self.tracks_lanes && accept.is_empty() && matches!(reject[..], [Statement::Break]) =>
            {
                *condition
            }
            _ => return (Lines::default(), None),
        };
        let prelude = self.statements(&statements[..position]);
        let test = prelude.is_empty().then_some(test);
        statements.drain(..position + usize::from(test.is_some()));
        (prelude, test)
    }

    /// With `has_tail`, statements follow that `continue` must not skip, so it becomes a `goto`.
    fn loop_body(&mut self, mut statements: Vec<Spanned<'a>>, has_tail: bool) -> Lines {
        let first_continue = (has_tail || self.tracks_lanes)
            .then(|| statements.iter().position(|(statement, _)| Flow::of(self.unit, statement).continues))
            .flatten();
        if let Some(&(Statement::Block(block), _)) = statements.last() {
            statements.pop();
            statements.extend(spanned(block));
        }
        let outer = self.frames.len();
        let label = first_continue.map(|_| self.library().names.numbered("continuing"));
        self.frames.push(Frame::Loop(label.clone()));
        let (before, after) = statements.split_at(first_continue.unwrap_or(statements.len()));
        let mut lines = self.statements(before);
        if let Some(label) = label {
            let mask = self.tracks_lanes.then(|| self.save_lanes(&mut lines));
            self.frames.extend(mask.clone().map(Frame::RoundMeeting));
            // C++ lets no jump pass a declaration that is in scope at the label. WGSL lets `continuing` use none of these.
            lines.push_block(Span::UNDEFINED, "", self.scoped(|this| this.statements(after)));
            lines.push_bare(format!("{label}:;"));
            if let Some(mask) = mask {
                self.restore_lanes(&mask, true, &mut lines);
            }
        }
        self.frames.truncate(outer);
        lines
    }
}
