//! Barriers of a warp and of a block.

use super::atomics::ALL_MEMORY;
use super::operands::known;
use super::{Form, Lowering, Values};
use crate::error::{Result, unsupported};
use crate::ir::{AtomicOp, Instruction, Op, Register, Rendezvous, Scope};
use crate::ptx::WARP_SIZE;
use crate::ptx::types::Type;
use kerf_model::Scalar::{Bool, U32};

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn sync_warp(&mut self, members: Register) {
        self.builder.emit(Instruction::Rendezvous(Rendezvous { members, exchange: None }));
    }

    pub(super) fn barrier(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        if form.take("warp") {
            let ([members], _) = (self.read_all(form, [U32])?, form.one_of(&["sync"])?);
            self.sync_warp(members);
            return Ok(Vec::new());
        }
        form.take("cta");
        let is_aligned = form.take("aligned") || form.statement.opcode == "bar";
        let barrier = Instruction::Barrier(Scope::Unfinished { is_aligned }, ALL_MEMORY);
        let (count, predicate) = match (form.one_of(&["sync", "red"])?, form.sources()?) {
            ("sync", [_, count @ ..]) => (count, None),
            ("red", [_, count @ .., predicate]) => (count, Some(predicate)),
            _ => return Err(form.wrong_count()),
        };
        let everyone = self.launch.workgroup_size.iter().product::<u32>().next_multiple_of(WARP_SIZE);
        if count.iter().any(|count| known(count) != Some(everyone.into())) {
            return Err(unsupported(form.statement.span, &format!("`{}` for a part of a block", form.name())));
        }
        let Some(predicate) = predicate else {
            self.builder.emit(barrier);
            return Ok(Vec::new());
        };
        let (kind, _, mut vote) =
            (form.one_of(&["popc", "and", "or"])?, form.ty()?, self.read(predicate, Type::PREDICATE)?);
        if kind == "and" {
            vote = self.unary(Op::Not, Bool, vote);
        }
        let tally = self.hidden_variable("a barrier's tally", 4);
        let (at, vote, zero) = (self.builder.start_of(tally), self.resize(Bool, U32, vote), self.literal(0));
        self.access(AtomicOp::Update(Op::Add), U32, at, [vote; 2], false);
        self.builder.emit(barrier.clone());
        let votes = self.load_from(U32, at);
        self.builder.emit(barrier.clone());
        self.access(AtomicOp::Exchange, U32, at, [zero; 2], false);
        self.builder.emit(barrier);
        Ok(vec![match kind {
            "popc" => (votes, U32),
            "and" => (self.by(Op::Equal, U32, votes, 0), Bool),
            _ => (self.by(Op::NotEqual, U32, votes, 0), Bool),
        }])
    }
}
