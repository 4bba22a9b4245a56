//! Operations among the invocations of a subgroup.

use super::{Form, Lowering, Step};
use crate::expand::Operation;
use crate::ir::{Instruction, Op, Preset, Scan, Scope, Subgroup, SubgroupOp};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::math::Class::{self, Any, Bool, Float, Signed, Unsigned};
use crate::spirv::math::Math;
use kerf_model::Scalar;
use rspirv::spirv::{GroupOperation, Op as Spv};

const BALLOT: (Scalar, usize) = (Scalar::U32, 4);

/// One word of the ballot that has the lanes below `lane`.
pub fn lanes_below(m: Math, lane: Number, word: u32) -> Number {
    let count = m.by(Op::Subtract, m.by(Op::Max, lane, 32 * word), 32 * word);
    m.ternary(Op::ExtractBits, m.whole(-1), m.whole(0), count)
}

/// For the instructions that take a `GroupOperation` and fold values.
pub fn folding(op: Spv) -> Option<(Class, Op)> {
    Some(match op {
        Spv::GroupNonUniformIAdd | Spv::GroupIAdd => (Unsigned, Op::Add),
        Spv::GroupNonUniformFAdd | Spv::GroupFAdd => (Float, Op::Add),
        Spv::GroupNonUniformIMul | Spv::GroupIMulKHR => (Unsigned, Op::Multiply),
        Spv::GroupNonUniformFMul | Spv::GroupFMulKHR => (Float, Op::Multiply),
        Spv::GroupNonUniformSMin | Spv::GroupSMin => (Signed, Op::Min),
        Spv::GroupNonUniformUMin | Spv::GroupUMin => (Unsigned, Op::Min),
        Spv::GroupNonUniformFMin | Spv::GroupFMin => (Float, Op::Min),
        Spv::GroupNonUniformSMax | Spv::GroupSMax => (Signed, Op::Max),
        Spv::GroupNonUniformUMax | Spv::GroupUMax => (Unsigned, Op::Max),
        Spv::GroupNonUniformFMax | Spv::GroupFMax => (Float, Op::Max),
        Spv::GroupNonUniformBitwiseAnd | Spv::GroupBitwiseAndKHR => (Unsigned, Op::And),
        Spv::GroupNonUniformBitwiseOr | Spv::GroupBitwiseOrKHR => (Unsigned, Op::Or),
        Spv::GroupNonUniformBitwiseXor | Spv::GroupBitwiseXorKHR => (Unsigned, Op::Xor),
        Spv::GroupNonUniformLogicalAnd | Spv::GroupLogicalAndKHR => (Bool, Op::And),
        Spv::GroupNonUniformLogicalOr | Spv::GroupLogicalOrKHR => (Bool, Op::Or),
        Spv::GroupNonUniformLogicalXor | Spv::GroupLogicalXorKHR => (Bool, Op::Xor),
        _ => return None,
    })
}

/// Of an instruction whose first operand is a `GroupOperation`.
pub fn scan(step: Step) -> Result<Scan> {
    match GroupOperation::from_u32(step.operand(0)?) {
        Some(GroupOperation::Reduce | GroupOperation::ClusteredReduce) => Ok(Scan::All),
        Some(GroupOperation::InclusiveScan) => Ok(Scan::Inclusive),
        Some(GroupOperation::ExclusiveScan) => Ok(Scan::Exclusive),
        _ => unsupported!("partitioned group operations"),
    }
}

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn subgroup_operation(&self, whole: Step) -> Option<Result<Form>> {
        let has_scope = folding(whole.op).is_some()
            || (Spv::GroupNonUniformElect as u32..=Spv::GroupNonUniformQuadSwap as u32).contains(&(whole.op as u32))
            || matches!(whole.op, Spv::GroupAll | Spv::GroupAny | Spv::GroupBroadcast | Spv::GroupNonUniformRotateKHR);
        if has_scope {
            match self.execution_scope(whole) {
                Ok(Scope::Subgroup) => {}
                Ok(_) => return Some(self.refuse_scope()),
                Err(fault) => return Some(Err(fault)),
            }
        }
        let step = whole.after(has_scope.into());
        let shuffle = |op| self.word(step, 1).and_then(|argument| self.each_among(step, Any, op, argument));
        let vote = |op, cluster| self.vote(step, SubgroupOp::Fold { op, scan: Scan::All, cluster }, Bool);
        Some(match step.op {
            Spv::GroupNonUniformElect => {
                self.scalar_result(step, Bool).map(|ty| self.among(SubgroupOp::Elect, ty, Number::TRUE, None).into())
            }
            Spv::GroupNonUniformAll | Spv::GroupAll | Spv::SubgroupAllKHR => vote(Op::And, 0),
            Spv::GroupNonUniformAny | Spv::GroupAny | Spv::SubgroupAnyKHR => vote(Op::Or, 0),
            Spv::GroupNonUniformQuadAllKHR => vote(Op::And, 4),
            Spv::GroupNonUniformQuadAnyKHR => vote(Op::Or, 4),
            Spv::GroupNonUniformAllEqual | Spv::SubgroupAllEqualKHR => self.vote(step, SubgroupOp::AllEqual, Any),
            Spv::GroupNonUniformBroadcastFirst | Spv::SubgroupFirstInvocationKHR => {
                self.each(step, Any, |m, [a]| self.among(SubgroupOp::BroadcastFirst, m.ty, a, None))
            }
            Spv::GroupNonUniformBroadcast
            | Spv::GroupBroadcast
            | Spv::SubgroupReadInvocationKHR
            | Spv::GroupNonUniformShuffle
            | Spv::SubgroupShuffleINTEL => shuffle(SubgroupOp::Shuffle),
            Spv::GroupNonUniformShuffleXor | Spv::SubgroupShuffleXorINTEL => shuffle(SubgroupOp::ShuffleXor),
            Spv::GroupNonUniformShuffleUp => shuffle(SubgroupOp::ShuffleUp),
            Spv::GroupNonUniformShuffleDown => shuffle(SubgroupOp::ShuffleDown),
            Spv::GroupNonUniformQuadBroadcast => shuffle(SubgroupOp::QuadBroadcast),
            Spv::GroupNonUniformQuadSwap => self.quad_swap(step),
            Spv::GroupNonUniformRotateKHR => self.rotate(step),
            Spv::GroupNonUniformBallot | Spv::SubgroupBallotKHR => self.ballot(step),
            Spv::GroupNonUniformInverseBallot => self.ballot_bit(step, self.code.preset(Preset::SubgroupLane)),
            Spv::GroupNonUniformBallotBitExtract => self.word(step, 1).and_then(|lane| self.ballot_bit(step, lane)),
            Spv::GroupNonUniformBallotBitCount => self.ballot_count(step),
            Spv::GroupNonUniformBallotFindLSB => self.ballot_find(step, Op::FirstTrailingBit),
            Spv::GroupNonUniformBallotFindMSB => self.ballot_find(step, Op::FirstLeadingBit),
            op => return folding(op).map(|(class, op)| self.fold_subgroup(step, class, op)),
        })
    }

    fn refuse_scope(&self) -> Result<Form> {
        ensure!(self.outline.is_kernel, "needs the scope `Subgroup`");
        unsupported!("the scope `Workgroup`")
    }

    fn among(&self, op: SubgroupOp, ty: Scalar, value: Number, argument: Option<Number>) -> Number {
        let [value, argument] = [value, argument.unwrap_or(value)].map(|number| self.code.register(number));
        Number::In(self.code.produce(|to| Instruction::Subgroup(Subgroup { op, ty, to, value, argument })))
    }

    fn each_among(&self, step: Step, class: Class, op: SubgroupOp, argument: Number) -> Result<Form> {
        self.each(step, class, |m, [a]| self.among(op, m.ty, a, Some(argument)))
    }

    fn vote(&self, step: Step, op: SubgroupOp, class: Class) -> Result<Form> {
        let (m, value) = (self.math(self.scalar_result(step, Bool)?), self.lanes(step, 0, class)?);
        ensure!(class == Any || value.numbers.len() == 1, "needs a scalar condition");
        let votes = value.numbers.iter().map(|&number| self.among(op, value.scalar, number, None));
        Ok(votes.fold(Number::TRUE, |all, vote| m.both(all, vote)).into())
    }

    fn cluster(&self, step: Step, at: usize) -> Result<u32> {
        let size = u32::try_from(self.constant(step.operand(at)?)?).ok().filter(|size| size.is_power_of_two());
        let Some(size) = size else { invalid!("needs a power of two as the size of a cluster") };
        Ok(size)
    }

    fn fold_subgroup(&self, step: Step, class: Class, op: Op) -> Result<Form> {
        let is_clustered = step.operand(0)? == GroupOperation::ClusteredReduce as u32;
        let (scan, cluster) = (scan(step)?, if is_clustered { self.cluster(step, 2)? } else { 0 });
        if is_clustered {
            let is_too_large = self.math(Scalar::U32).by(Op::Less, self.code.preset(Preset::SubgroupSize), cluster);
            self.code.forbid(is_too_large, "a cluster that is larger than its subgroup");
        }
        self.each(step.after(1), class, |m, [a]| self.among(SubgroupOp::Fold { op, scan, cluster }, m.ty, a, None))
    }

    fn quad_swap(&self, step: Step) -> Result<Form> {
        let direction @ 0..=2 = self.constant(step.operand(1)?)? else { invalid!("needs a direction of 0, 1 or 2") };
        self.each_among(step, Any, SubgroupOp::ShuffleXor, Number::Known(direction as u64 + 1))
    }

    fn rotate(&self, step: Step) -> Result<Form> {
        let (m, lane) = (self.math(Scalar::U32), self.code.preset(Preset::SubgroupLane));
        let size = if step.operands.len() > 2 {
            m.number(self.cluster(step, 2)?)
        } else {
            self.code.preset(Preset::SubgroupSize)
        };
        let source = super::integer::blend(m, lane, m.add(lane, self.word(step, 1)?), m.by(Op::Subtract, size, 1));
        self.each_among(step, Any, SubgroupOp::Shuffle, source)
    }

    fn ballot(&self, step: Step) -> Result<Form> {
        ensure!(self.shape(step.ty, Unsigned)? == BALLOT, "needs a result of four 32-bit integers");
        let (ty, vote) = self.scalar(step, 0, Bool)?;
        Ok((0..4).map(|word| self.among(SubgroupOp::Ballot(word), ty, vote, None)).collect())
    }

    fn ballot_bit(&self, step: Step, lane: Number) -> Result<Form> {
        let (m, words) = (self.math(Scalar::U32), self.shaped(step, 0, Unsigned, BALLOT)?);
        let word = self.pick(m.ty, &words, m.by(Op::ShiftRight, lane, 5));
        let is_set = m.by(Op::NotEqual, m.by(Op::And, m.binary(Op::ShiftRight, word, lane), 1), 0);
        let is_outside = m.binary(Op::GreaterEqual, lane, self.code.preset(Preset::SubgroupSize));
        Ok(m.of(self.scalar_result(step, Bool)?).unspecified_if(is_outside, is_set).into())
    }

    /// The first operand, without the lanes from `end` on.
    fn ballot_until(&self, step: Step, end: Number) -> Result<Vec<Number>> {
        let (m, words) = (self.math(Scalar::U32), self.shaped(step, 0, Unsigned, BALLOT)?);
        Ok(words.iter().zip(0..).map(|(&word, at)| m.binary(Op::And, word, lanes_below(m, end, at))).collect())
    }

    fn ballot_count(&self, step: Step) -> Result<Form> {
        let m = self.math(Scalar::U32);
        let end = match scan(step)? {
            Scan::All => self.code.preset(Preset::SubgroupSize),
            Scan::Inclusive => m.by(Op::Add, self.code.preset(Preset::SubgroupLane), 1),
            Scan::Exclusive => self.code.preset(Preset::SubgroupLane),
        };
        let counts: Vec<_> =
            self.ballot_until(step.after(1), end)?.into_iter().map(|it| m.unary(Op::CountOnes, it)).collect();
        let sum = m.expand(Operation::Reduce(Op::Add), m.ty, &[&counts])[0];
        Ok(m.convert(sum, self.scalar_result(step, Unsigned)?).into())
    }

    fn ballot_find(&self, step: Step, op: Op) -> Result<Form> {
        let m = self.math(Scalar::U32);
        let mut words: Vec<_> =
            self.ballot_until(step, self.code.preset(Preset::SubgroupSize))?.into_iter().zip(0..).collect();
        if op == Op::FirstTrailingBit {
            words.reverse();
        }
        let found = words.into_iter().fold(Number::Unspecified, |found, (word, at): (Number, u32)| {
            m.select(m.by(Op::NotEqual, word, 0), m.by(Op::Add, m.unary(op, word), 32 * at), found)
        });
        Ok(m.convert(found, self.scalar_result(step, Unsigned)?).into())
    }
}
