//! Operations among the lanes of a subgroup.
//!
//! Subgroups are taken to be runs of consecutive lanes. No language promises that, but devices keep to
//! it if no row of the workgroup ends inside a subgroup. Nor does one promise which lanes are active in
//! divergent control flow, so a result is exact only if every lane that has not finished takes part.

use super::{Lane, Machine};
use crate::arithmetic::{Format, Mark, Value, apply};
use crate::ir::{FloatRules, Op, Scan, Subgroup, SubgroupOp};
use kerf_model::{Doubt, Scalar};

const OPEN: Mark = Mark::Open(Doubt::Subgroup);

fn identity(op: Op, ty: Scalar) -> Value {
    let most = if ty == Scalar::Bool { 1 } else { ty.mask() >> u32::from(ty.is_signed_integer()) };
    Value::exact(match op {
        Op::Multiply if ty.is_float() => Format::of(ty).encode(1.0),
        Op::Min if ty.is_float() => Format::of(ty).encode(f64::INFINITY),
        Op::Max if ty.is_float() => Format::of(ty).encode(f64::NEG_INFINITY),
        Op::Multiply => 1,
        Op::Min => most,
        Op::Max if ty.is_signed_integer() => most + 1,
        Op::And if ty == Scalar::Bool => 1,
        Op::And => ty.mask(),
        _ => 0,
    })
}

/// One lane's operands.
pub struct Member {
    id: u32,
    value: Value,
    argument: Value,
}

fn fold(rules: &FloatRules, op: Op, ty: Scalar, scan: Scan, members: &[Member]) -> Vec<Value> {
    let mut so_far: Vec<Value> = Vec::with_capacity(members.len());
    for &Member { value, .. } in members {
        so_far.push(so_far.last().map_or(value, |&sum| apply(rules, op, ty, sum, value, sum)));
    }
    match scan {
        Scan::All => vec![so_far[members.len() - 1]; members.len()],
        Scan::Inclusive => so_far,
        Scan::Exclusive => [identity(op, ty)].into_iter().chain(so_far).take(members.len()).collect(),
    }
}

/// The result of each member, in order.
pub fn operate(rules: &FloatRules, Subgroup { op, ty, .. }: Subgroup, members: &[Member]) -> Vec<Value> {
    let for_all = |value| vec![value; members.len()];
    let shuffle = |source: fn(u32, u32) -> Option<u32>| {
        let fetch = |Member { id, value, argument }: &Member| {
            let place = source(*id, argument.bits as u32).map(|id| members.binary_search_by_key(&id, |it| it.id));
            let found =
                place.and_then(Result::ok).map_or(Value::open(value.bits, Doubt::Subgroup), |at| members[at].value);
            found.depending_on(argument.mark)
        };
        members.iter().map(fetch).collect()
    };
    match op {
        SubgroupOp::Fold { op, scan, cluster } => {
            let clusters = members.chunk_by(|a, b| cluster == 0 || a.id / cluster == b.id / cluster);
            clusters.flat_map(|cluster| fold(rules, op, ty, scan, cluster)).collect()
        }
        SubgroupOp::AllEqual => for_all(members.iter().fold(Value::exact(1), |all, member| {
            let equal = apply(rules, Op::Equal, ty, member.value, members[0].value, member.value);
            apply(rules, Op::And, Scalar::Bool, all, equal, all)
        })),
        SubgroupOp::Peers => {
            let peers = |own: &Member| {
                members.iter().filter(|other| other.id < 32).fold(Value::exact(0), |all, Member { id, value, .. }| {
                    let bits = all.bits | u64::from(value.bits == own.value.bits) << id;
                    Value { bits, ..all }.depending_on(value.mark)
                })
            };
            members.iter().map(peers).collect()
        }
        SubgroupOp::Elect => (0..members.len()).map(|place| Value::exact((place == 0).into())).collect(),
        SubgroupOp::Ballot(word) => {
            let voters = members.iter().filter(|member| member.id / 32 == word);
            for_all(voters.fold(Value::exact(0), |all, Member { id, value, .. }| {
                Value { bits: all.bits | value.bits << (id % 32), ..all }.depending_on(value.mark)
            }))
        }
        SubgroupOp::BroadcastFirst => for_all(members[0].value),
        SubgroupOp::Shuffle => shuffle(|_, source| Some(source)),
        SubgroupOp::ShuffleXor => shuffle(|id, mask| Some(id ^ mask)),
        SubgroupOp::ShuffleUp => shuffle(u32::checked_sub),
        SubgroupOp::ShuffleDown => shuffle(u32::checked_add),
        SubgroupOp::QuadBroadcast => shuffle(|id, place| (place < 4).then_some(id & !3 | place)),
    }
}

impl Machine<'_, '_> {
    /// The mark of all that depends on which lanes share a subgroup.
    pub(super) fn subgroup_layout(&self) -> Mark {
        let row = self.program.workgroup_size[0];
        let is_plain = row as usize == self.width || row.is_multiple_of(self.subgroup_size);
        if is_plain || self.program.subgroup_size.is_some() { Mark::Exact } else { OPEN }
    }

    pub(super) fn subgroup_of(&self, lane: Lane) -> usize {
        usize::from(lane) / self.subgroup_size as usize
    }

    pub(super) fn member(&self, instruction: &Subgroup, lane: Lane) -> Member {
        Member {
            id: u32::from(lane) % self.subgroup_size,
            value: self.registers.get(instruction.value, lane),
            argument: self.registers.get(instruction.argument, lane),
        }
    }

    #[inline(never)]
    pub(super) fn subgroup(&mut self, instruction: &Subgroup, lanes: &[Lane]) {
        self.charge(32 * lanes.len());
        // The order of a subgroup's sum is never fixed.
        let rules = FloatRules { keeps_order: false, ..self.program.floats };
        let (size, mut lanes) = (self.subgroup_size as usize, lanes.to_vec());
        lanes.sort_unstable();
        for lanes in lanes.chunk_by(|&a, &b| usize::from(a) / size == usize::from(b) / size) {
            let first = self.subgroup_of(lanes[0]) * size;
            let everyone = first..self.width.min(first + size);
            let mut company = self.subgroup_layout();
            if everyone.clone().filter(|&lane| !self.queue.has_finished[lane]).count() != lanes.len() {
                company = OPEN;
            }
            company = everyone.fold(company, |mark, lane| mark.join(self.sways.presence(lane)));
            let members: Vec<_> = lanes.iter().map(|&lane| self.member(instruction, lane)).collect();
            for (&lane, result) in lanes.iter().zip(operate(&rules, *instruction, &members)) {
                self.registers.set(instruction.to, lane, result.depending_on(company));
            }
        }
    }

    pub(super) fn subgroup_barrier(&mut self, lanes: &[Lane]) {
        let mut subgroups: Vec<_> = lanes.iter().map(|&lane| self.subgroup_of(lane)).collect();
        subgroups.sort_unstable();
        subgroups.dedup();
        self.charge(16 * lanes.len());
        subgroups.into_iter().for_each(|subgroup| self.ledger.clock.subgroup_barrier(subgroup));
    }
}
