//! Branches, loops and the ways out of them.

use super::Checker;
use crate::error::{Result, reject};
use crate::wgsl::syntax::span_of;
use crate::wgsl::tree::{Action, Case, ExprId, Statement};
use crate::wgsl::types::Ty;
use kerf_model::Span;
use std::collections::HashSet;
use wgsl_parse::syntax::{
    CaseSelector, CompoundStatement, ExpressionNode, ForStatement, IfStatement, LoopStatement, SwitchStatement,
    WhileStatement,
};

/// A construct around the statement that is being checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    /// With the serial number of the first name that is declared after a `continue`.
    Loop(Option<usize>),
    Continuing,
    Switch,
}

pub fn arms(choice: &IfStatement) -> impl Iterator<Item = (&ExpressionNode, &CompoundStatement)> {
    let others = choice.else_if_clauses.iter().map(|clause| (&clause.expression, &clause.body));
    [(&choice.if_clause.expression, &choice.if_clause.body)].into_iter().chain(others)
}

impl Checker<'_> {
    fn block_in(&mut self, frame: Frame, block: &CompoundStatement) -> Result<Vec<Statement>> {
        self.frames.push(frame);
        let statements = self.block(block)?;
        self.frames.pop();
        Ok(statements)
    }

    #[inline(never)]
    pub(super) fn choice(&mut self, choice: &IfStatement) -> Result<Action> {
        self.statement_attributes(&choice.attributes)?;
        let mut checked = Vec::new();
        for (condition, body) in arms(choice) {
            checked.push((self.value_of_type(condition, Ty::BOOL)?, self.block(body)?));
        }
        let otherwise = choice.else_clause.as_ref().map_or(Ok(Vec::new()), |clause| self.block(&clause.body))?;
        Ok(Action::If { arms: checked, otherwise })
    }

    #[inline(never)]
    pub(super) fn switch(&mut self, switch: &SwitchStatement, span: Span) -> Result<Action> {
        self.statement_attributes(&switch.attributes)?;
        let (selector, mut cases) = self.selectors(switch, span)?;
        self.statement_attributes(&switch.body_attributes)?;
        for (case, clause) in cases.iter_mut().zip(&switch.clauses) {
            case.body = self.block_in(Frame::Switch, &clause.body)?;
        }
        Ok(Action::Switch { selector, cases })
    }

    /// The cases have no bodies yet.
    #[inline(never)]
    fn selectors(&mut self, switch: &SwitchStatement, span: Span) -> Result<(ExprId, Vec<Case>)> {
        let mut values = vec![self.value(&switch.expression)?];
        for selector in switch.clauses.iter().flat_map(|clause| &clause.case_selectors) {
            if let CaseSelector::Expression(node) = selector {
                values.push(self.value(node)?);
            }
        }
        values.iter().try_for_each(|&value| self.require_integer(value))?;
        let Some(prim) = self.common_prim(&values) else {
            reject!(span_of(&switch.expression), "the selector and its cases must have one type")
        };
        let values = self.convert_prims(&values, prim.concrete())?;
        let (mut next, mut seen, mut cases) = (1, HashSet::new(), Vec::new());
        for clause in &switch.clauses {
            let mut case = Case { values: Vec::new(), body: Vec::new() };
            for selector in &clause.case_selectors {
                let value = if let CaseSelector::Expression(node) = selector {
                    Some((values[next], span_of(node)))
                } else {
                    None
                };
                let bits =
                    value.map(|(value, _)| self.constant_of(value)).transpose()?.map(|constant| constant[0].bits);
                if !seen.insert(bits) {
                    reject!(value.map_or(span, |(_, span)| span), "a `switch` cannot have the same case twice");
                }
                next += usize::from(value.is_some());
                case.values.push(bits);
            }
            cases.push(case);
        }
        if !seen.contains(&None) {
            reject!(span, "a `switch` needs a `default`");
        }
        Ok((values[0], cases))
    }

    #[inline(never)]
    pub(super) fn plain_loop(&mut self, repeat: &LoopStatement) -> Result<Action> {
        self.statement_attributes(&repeat.attributes)?;
        self.scopes.enter();
        self.frames.push(Frame::Loop(None));
        let body = self.statements(&repeat.body)?;
        let end = self.scopes.next_serial();
        let first_skipped = if let Some(Frame::Loop(Some(serial))) = self.frames.pop() { serial } else { end };
        let (mut continuing, mut break_if) = (Vec::new(), None);
        if let Some(tail) = &repeat.continuing {
            self.bypassed.push(first_skipped..end);
            self.frames.push(Frame::Continuing);
            self.scopes.enter();
            continuing = self.statements(&tail.body)?;
            break_if = tail.break_if.as_ref().map(|exit| self.value_of_type(&exit.expression, Ty::BOOL)).transpose()?;
            self.scopes.leave();
            self.frames.pop();
            self.bypassed.pop();
        }
        self.scopes.leave();
        Ok(Action::Loop { body, continuing, break_if })
    }

    /// `if condition {} else { break; }`
    #[inline(never)]
    fn loop_guard(&mut self, condition: &ExpressionNode) -> Result<Statement> {
        let (span, first_write) = (span_of(condition), self.function.writes.len());
        let arms = vec![(self.value_of_type(condition, Ty::BOOL)?, Vec::new())];
        let otherwise = vec![self.finish(Action::Break, span, self.function.writes.len())];
        Ok(self.finish(Action::If { arms, otherwise }, span, first_write))
    }

    #[inline(never)]
    pub(super) fn while_loop(&mut self, repeat: &WhileStatement) -> Result<Action> {
        self.statement_attributes(&repeat.attributes)?;
        let mut body = vec![self.loop_guard(&repeat.condition)?];
        body.extend(self.block_in(Frame::Loop(None), &repeat.body)?);
        Ok(Action::Loop { body, continuing: Vec::new(), break_if: None })
    }

    #[inline(never)]
    pub(super) fn for_loop(&mut self, repeat: &ForStatement, span: Span) -> Result<Action> {
        self.statement_attributes(&repeat.attributes)?;
        self.scopes.enter();
        let mut outer = repeat.initializer.iter().map(|node| self.statement(node)).collect::<Result<Vec<_>>>()?;
        let first_write = self.function.writes.len();
        let mut body = repeat.condition.iter().map(|node| self.loop_guard(node)).collect::<Result<Vec<_>>>()?;
        let continuing = repeat.update.iter().map(|node| self.statement(node)).collect::<Result<_>>()?;
        body.extend(self.block_in(Frame::Loop(None), &repeat.body)?);
        self.scopes.leave();
        outer.push(self.finish(Action::Loop { body, continuing, break_if: None }, span, first_write));
        Ok(Action::Block(outer))
    }

    pub(super) fn leave_by_break(&self, span: Span) -> Result<Action> {
        match self.frames.last() {
            Some(Frame::Continuing) => reject!(span, "`continuing` can only be left by a last `break if`"),
            Some(_) => Ok(Action::Break),
            None => reject!(span, "`break` must be in a loop or a `switch`"),
        }
    }

    pub(super) fn leave_by_continue(&mut self, span: Span) -> Result<Action> {
        match self.frames.iter_mut().rfind(|frame| **frame != Frame::Switch) {
            Some(Frame::Loop(first_skipped)) => {
                first_skipped.get_or_insert(self.scopes.next_serial());
                Ok(Action::Continue)
            }
            Some(_) => reject!(span, "`continue` cannot be in `continuing`"),
            None => reject!(span, "`continue` must be in a loop"),
        }
    }

    pub(super) fn leave_by_return(&mut self, value: Option<&ExpressionNode>, span: Span) -> Result<Action> {
        match (value, self.function.result) {
            _ if self.frames.contains(&Frame::Continuing) => reject!(span, "`return` cannot be in `continuing`"),
            (Some(node), Some(ty)) => Ok(Action::Return(Some(self.value_of_type(node, ty)?))),
            (Some(_), None) => reject!(span, "`{}` has no return type", self.function.name),
            (None, Some(ty)) => reject!(span, "`{}` must return a `{}`", self.function.name, self.name(ty)),
            (None, None) => Ok(Action::Return(None)),
        }
    }
}
