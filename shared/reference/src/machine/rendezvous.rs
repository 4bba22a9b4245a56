//! Operations for which a lane names the lanes of its subgroup that it waits for, as PTX's `.sync` does.
//!
//! The members may come by different paths, and each to an instruction of its own of the same kind.

use super::findings::Use;
use super::subgroups::{Member, operate};
use super::{Lane, Machine};
use crate::arithmetic::Mark;
use crate::ir::{Instruction, Rendezvous};

/// A lane, and the address of the instruction that it is at.
pub type Arrival = (Lane, usize);

/// Lanes that have named the same members, in order.
pub struct Party {
    pub arrivals: Vec<Arrival>,
    /// Whether they are just those members that have not finished.
    pub is_complete: bool,
}

impl Machine<'_, '_> {
    fn rendezvous_at(&self, pc: usize) -> Rendezvous {
        let Instruction::Rendezvous(rendezvous) = self.program.code[pc] else { unreachable!("a lane waits here") };
        rendezvous
    }

    pub(super) fn parties(&mut self, arrivals: impl Iterator<Item = Arrival>) -> Vec<Party> {
        let size = self.subgroup_size as usize;
        let describe = |arrival @ (lane, pc): Arrival| {
            let members = self.registers.bits(self.rendezvous_at(pc).members)[usize::from(lane)];
            (self.subgroup_of(lane), members, arrival)
        };
        let mut waiting: Vec<_> = arrivals.map(describe).collect();
        waiting.sort_unstable();
        self.charge(16 * waiting.len());
        let kind = |pc| self.rendezvous_at(pc).exchange.map(|exchange| (exchange.op, exchange.ty));
        let party = |same: &[(usize, u64, Arrival)]| {
            let (subgroup, members, (_, first)) = same[0];
            let lanes = self.queue.has_finished[subgroup * size..].iter().take(size).enumerate();
            let unfinished = lanes.fold(0, |all, (place, &has_finished)| all | u64::from(!has_finished) << place);
            let present = same.iter().fold(0, |all, (_, _, (lane, _))| all | 1 << (usize::from(*lane) % size));
            let is_one_kind = same.iter().all(|&(_, _, (_, pc))| pc == first || kind(pc) == kind(first));
            let arrivals = same.iter().map(|(_, _, arrival)| *arrival).collect();
            Party { arrivals, is_complete: present == members & unfinished && is_one_kind }
        };
        waiting.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(party).collect()
    }

    pub(super) fn meet(&mut self, Party { arrivals, is_complete }: &Party) {
        let ((first, pc), size) = (arrivals[0], self.subgroup_size as usize);
        if !is_complete {
            self.incomplete_party(pc, first);
        }
        let (base, mut company) = (self.subgroup_of(first) * size, Mark::Exact);
        for &(lane, pc) in arrivals {
            let members = self.registers.get(self.rendezvous_at(pc).members, lane);
            self.ledger.findings.used(&members.mark, Use::Branch);
            company = company.join(members.mark);
            if self.ledger.recorder.is_some() {
                self.record(pc, self.queue.call_depth(lane), &[lane]);
            }
        }
        let named = self.registers.bits(self.rendezvous_at(pc).members)[usize::from(first)];
        let members = (base..self.width.min(base + size)).filter(|lane| named >> (lane - base) & 1 != 0);
        company = members.fold(company, |mark, lane| mark.join(self.sways.presence(lane)));
        let Some(kind) = self.rendezvous_at(pc).exchange else { return self.subgroup_barrier(&[first]) };
        self.charge(32 * arrivals.len());
        let own = |pc| self.rendezvous_at(pc).exchange.filter(|it| (it.op, it.ty) == (kind.op, kind.ty));
        let exchanges: Vec<_> = arrivals.iter().filter_map(|&(lane, pc)| Some((lane, own(pc)?))).collect();
        let members: Vec<Member> = exchanges.iter().map(|(lane, exchange)| self.member(exchange, *lane)).collect();
        for ((lane, exchange), result) in exchanges.into_iter().zip(operate(&self.program.floats, kind, &members)) {
            self.registers.set(exchange.to, lane, result.depending_on(company));
        }
    }
}
