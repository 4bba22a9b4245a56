//! Shuffles, votes and the other exchanges within a warp.

use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Instruction, Op, Register, Rendezvous, Scan, Subgroup, SubgroupOp};
use crate::ptx::types::Type;
use kerf_model::Scalar::{self, Bool, I32, U32};

fn total(op: Op) -> SubgroupOp {
    SubgroupOp::Fold { op, scan: Scan::All, cluster: 0 }
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn exchange(
        &mut self,
        op: SubgroupOp,
        ty: Scalar,
        [value, argument]: [Register; 2],
        members: Register,
    ) -> Register {
        let to = self.builder.temporary();
        let exchange = Some(Subgroup { op, ty, to, value, argument });
        self.builder.emit(Instruction::Rendezvous(Rendezvous { members, exchange }));
        to
    }

    /// The members that have not finished.
    pub(super) fn present(&mut self, members: Register) -> Register {
        let yes = self.literal(1);
        self.exchange(SubgroupOp::Ballot(0), Bool, [yes; 2], members)
    }

    pub(super) fn shuffle(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (_, mode, _) = (form.one_of(&["sync"])?, form.one_of(&["up", "down", "bfly", "idx"])?, form.word()?);
        let ([value, b, c, members], lane) = (self.read_all(form, [U32; 4])?, self.lane());
        let (b, limit, high) =
            (self.by(Op::And, U32, b, 31), self.by(Op::And, U32, c, 31), self.by(Op::ShiftRight, U32, c, 8));
        let segment = self.by(Op::And, U32, high, 31);
        let (inside, first) = (self.unary(Op::Not, U32, segment), self.binary(Op::And, U32, lane, segment));
        let mut in_segment = |place| {
            let place = self.binary(Op::And, U32, place, inside);
            self.binary(Op::Or, U32, first, place)
        };
        let (bound, named) = (in_segment(limit), in_segment(b));
        let source = match mode {
            "up" => self.binary(Op::Subtract, I32, lane, b),
            "down" => self.binary(Op::Add, I32, lane, b),
            "bfly" => self.binary(Op::Xor, I32, lane, b),
            _ => named,
        };
        let is_valid = self.binary(if mode == "up" { Op::GreaterEqual } else { Op::LessEqual }, I32, source, bound);
        let source = self.select(U32, is_valid, source, lane);
        Ok(vec![(self.exchange(SubgroupOp::Shuffle, U32, [value, source], members), U32), (is_valid, Bool)])
    }

    pub(super) fn collective(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let yes = self.literal(1);
        if form.statement.opcode == "activemask" {
            let ([], _, to) = (form.exactly()?, form.word()?, self.builder.temporary());
            let ballot = Subgroup { op: SubgroupOp::Ballot(0), ty: Bool, to, value: yes, argument: yes };
            self.builder.emit(Instruction::Subgroup(ballot));
            return Ok(vec![(to, U32)]);
        }
        form.one_of(&["sync"])?;
        if form.statement.opcode == "elect" {
            let ([members], lane) = (self.read_all(form, [U32])?, self.lane());
            let first = self.exchange(SubgroupOp::BroadcastFirst, U32, [lane; 2], members);
            let leader = self.unspecified_if(U32, first, yes);
            return Ok(vec![(leader, U32), (self.binary(Op::Equal, U32, leader, lane), Bool)]);
        }
        let folds =
            [("add", Op::Add), ("min", Op::Min), ("max", Op::Max), ("and", Op::And), ("or", Op::Or), ("xor", Op::Xor)];
        let votes = [
            ("all", total(Op::And)),
            ("any", total(Op::Or)),
            ("uni", SubgroupOp::AllEqual),
            ("ballot", SubgroupOp::Ballot(0)),
        ];
        let op = match form.statement.opcode {
            "vote" => form.meaning(&votes),
            "match" => form.meaning(&[("all", SubgroupOp::AllEqual), ("any", SubgroupOp::Peers)]),
            _ => form.meaning(&folds).map(total),
        };
        let (op, is_vote) = (op.ok_or_else(|| form.refusal())?, form.statement.opcode == "vote");
        let ty = if is_vote { form.ty().map(|_| Type::PREDICATE.scalar)? } else { form.integer()? };
        let [value, members] = self.read_all(form, [ty, U32])?;
        let result = self.exchange(op, ty, [value; 2], members);
        Ok(match op {
            SubgroupOp::AllEqual if !is_vote => {
                let (present, none) = (self.present(members), self.literal(0));
                vec![(self.select(U32, result, present, none), U32), (result, Bool)]
            }
            SubgroupOp::Ballot(_) | SubgroupOp::Peers => vec![(result, U32)],
            _ => vec![(result, ty)],
        })
    }
}
