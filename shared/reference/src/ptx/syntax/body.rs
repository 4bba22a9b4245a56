//! The blocks, labels and statements of a function.

use super::lexer::Kind;
use super::{Labelled, Parser, Statement};
use crate::error::{Result, within};
use crate::limits;
use kerf_model::Span;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<()> {
        within(kerf_model::limits::NESTING, self.scopes.len() as u64, self.tokens.peek().span)?;
        self.tokens.expect("{")?;
        self.open_scope();
        while !self.tokens.eat("}") {
            let token = self.tokens.peek();
            match (token.kind, token.text) {
                (_, "{") => self.block()?,
                (_, ";") => self.tokens.at += 1,
                (_, ".loc") => self.tokens.skip_line(),
                (_, ".pragma") => _ = self.tokens.skip_through(";")?,
                (Kind::Dotted, _) => self.declaration(false)?,
                (Kind::Name, _) if self.tokens.ahead(1).text == ":" => self.label()?,
                _ => self.statement()?,
            }
        }
        self.scopes.pop();
        Ok(())
    }

    fn current_block(&self) -> usize {
        self.scopes.last().map_or(0, |scope| scope.block)
    }

    fn label(&mut self) -> Result<()> {
        let name = self.tokens.take().text;
        self.tokens.take();
        let labelled = if self.tokens.eat(".branchtargets") {
            Labelled::Targets(self.list(";", |parser| Ok(parser.tokens.name()?.text))?)
        } else if self.tokens.eat(".callprototype") || self.tokens.eat(".calltargets") {
            // The arguments of the call tell as much.
            return self.tokens.skip_through(";").map(drop);
        } else {
            Labelled::Statement(self.function.statements.len())
        };
        let block = self.current_block();
        self.function.labels.insert((block, name), labelled);
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let start = self.tokens.peek().span.start;
        let guard = self.tokens.eat("@").then(|| self.predicate()).transpose()?;
        let opcode = self.tokens.take_kind(Kind::Name).ok_or_else(|| self.tokens.unexpected("an instruction"))?.text;
        let suffixes = std::iter::from_fn(|| self.tokens.take_kind(Kind::Dotted)).map(|it| &it.text[1..]).collect();
        let first_operand = self.tokens.at;
        let operands = self.list(";", Self::operand);
        self.tokens.at = first_operand;
        let span = Span { start, end: self.tokens.skip_through(";")?.span.end };
        let block = self.current_block();
        self.function.statements.push(Statement { span, guard, opcode, suffixes, operands, block });
        within(limits::INSTRUCTIONS, self.function.statements.len() as u64, span)
    }
}
