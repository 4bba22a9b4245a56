//! Instructions that only rearrange numbers. Most write no code.

use super::{Form, Lowering, Step};
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid};
use crate::spirv::math::Class;
use crate::spirv::types::{Kind, Ty};
use kerf_model::Scalar;
use rspirv::spirv::Op as Spv;
use std::ops::Range;

impl Lowering<'_> {
    /// `None` for any other instruction.
    pub(super) fn composite(&mut self, step: Step) -> Option<Result<Form>> {
        Some(match step.op {
            Spv::Undef => self.undefined(step.ty),
            Spv::CompositeConstruct => self.construct(step),
            Spv::CompositeConstructReplicateEXT => self.replicate(step),
            Spv::CompositeExtract => self.extract(step),
            Spv::CompositeInsert => self.insert(step),
            Spv::VectorShuffle => self.shuffle(step),
            Spv::VectorExtractDynamic => self.extract_dynamic(step),
            Spv::VectorInsertDynamic => self.insert_dynamic(step),
            Spv::CopyObject | Spv::ExpectKHR => self.copy_object(step),
            Spv::CopyLogical => self.copy_logical(step),
            Spv::Select => self.select(step),
            _ => return None,
        })
    }

    pub(super) fn undefined(&self, ty: Ty) -> Result<Form> {
        Ok(vec![Number::Unspecified; self.count(ty)?].into())
    }

    /// The members of a structure that has two.
    pub(super) fn pair(&self, ty: Ty) -> Result<[Ty; 2]> {
        match &self.types[ty].kind {
            Kind::Struct(members) if members.len() == 2 => Ok([members[0].ty, members[1].ty]),
            _ => invalid!("needs a structure of two members as its result"),
        }
    }

    pub(super) fn construct(&self, step: Step) -> Result<Form> {
        let (count, mut numbers) = (self.count(step.ty)?, Vec::new());
        let Some(parts) = self.types.part_count(step.ty) else { invalid!("needs a composite type") };
        if let Kind::Vector(_) = self.types[step.ty].kind {
            let (scalar, _) = self.shape(step.ty, Class::Any)?;
            for at in 0..step.operands.len() {
                let lanes = self.lanes(step, at, Class::Any)?;
                // naga writes constants whose components have the other sign, and `spirv-val` lets them pass.
                let unsigned = |scalar| Class::Unsigned.view(scalar).filter(|_| self.frame.is_none()).unwrap_or(scalar);
                ensure!(
                    unsigned(lanes.scalar) == unsigned(scalar),
                    "puts `{}` into a vector of `{scalar}`",
                    lanes.scalar
                );
                numbers.extend(&*lanes.numbers);
            }
            ensure!(numbers.len() == count, "gives {} components for {count}", numbers.len());
        } else {
            ensure!(step.operands.len() == parts as usize, "gives {} parts for {parts}", step.operands.len());
            for at in 0..step.operands.len() {
                numbers.extend(&*self.typed(step.operand(at)?, self.types.part(step.ty, at as u64)?.ty)?);
            }
        }
        Ok(numbers.into())
    }

    pub(super) fn replicate(&self, step: Step) -> Result<Form> {
        let (count, first) = (self.count(step.ty)?, self.types.part(step.ty, 0)?.ty);
        if let Kind::Struct(members) = &self.types[step.ty].kind {
            ensure!(members.iter().all(|member| self.types.same(member.ty, first)), "needs members of one type");
        }
        Ok(self.typed(step.operand(0)?, first)?.iter().copied().cycle().take(count).collect())
    }

    /// The type and the numbers of the part to which the literals of `path` lead.
    fn follow(&self, mut ty: Ty, path: Step) -> Result<(Ty, Range<usize>)> {
        let mut first = 0;
        for at in 0..path.operands.len() {
            let part = self.types.part(ty, path.operand(at)?.into())?;
            (ty, first) = (part.ty, first + part.first_number);
        }
        Ok((ty, first..first + self.count(ty)?))
    }

    fn extract(&self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        let whole = self.item(id)?;
        let (ty, range) = self.follow(whole.ty, step.after(1))?;
        self.expect_same(step.id, step.ty, ty)?;
        Ok(match &whole.form {
            Form::Numbers(numbers) => numbers[range].to_vec().into(),
            other => other.clone(),
        })
    }

    fn insert(&self, step: Step) -> Result<Form> {
        let mut whole = self.typed(step.operand(1)?, step.ty)?.to_vec();
        let (ty, range) = self.follow(step.ty, step.after(2))?;
        whole[range].copy_from_slice(&self.typed(step.operand(0)?, ty)?);
        Ok(whole.into())
    }

    fn shuffle(&self, step: Step) -> Result<Form> {
        let (scalar, count) = self.shape(step.ty, Class::Any)?;
        let (a, b) = (self.lanes(step, 0, Class::Any)?, self.lanes(step, 1, Class::Any)?);
        let are_vectors = count > 1 && a.numbers.len() > 1 && b.numbers.len() > 1;
        ensure!(are_vectors && a.scalar == scalar && b.scalar == scalar, "needs vectors of `{scalar}`");
        ensure!(step.operands.len() == count + 2, "picks {} components for {count}", step.operands.len() - 2);
        let all = [&*a.numbers, &*b.numbers].concat();
        let pick = |at| match step.operand(at)? {
            u32::MAX => Ok(Number::Unspecified),
            index if (index as usize) < all.len() => Ok(all[index as usize]),
            index => invalid!("picks component {index} of {}", all.len()),
        };
        (2..count + 2).map(pick).collect()
    }

    /// The one of `numbers` at a `u32` index, or the first.
    pub(super) fn pick(&self, scalar: Scalar, numbers: &[Number], index: Number) -> Number {
        let is_at = |lane: u32| self.math(Scalar::U32).by(Op::Equal, index, lane);
        let later = numbers.iter().zip(0..).skip(1);
        later.fold(numbers[0], |picked, (&number, lane)| self.math(scalar).select(is_at(lane), number, picked))
    }

    fn component_index(&self, step: Step, at: usize, count: usize) -> Result<Number> {
        let index = self.word(step, at)?;
        let is_outside = self.math(Scalar::U32).by(Op::GreaterEqual, index, count as u32);
        self.code.forbid(is_outside, "a component index outside its vector");
        Ok(index)
    }

    fn extract_dynamic(&self, step: Step) -> Result<Form> {
        let vector = self.lanes(step, 0, Class::Any)?;
        ensure!(self.scalar_result(step, Class::Any)? == vector.scalar, "needs a result of `{}`", vector.scalar);
        Ok(self.pick(vector.scalar, &vector.numbers, self.component_index(step, 1, vector.numbers.len())?).into())
    }

    fn insert_dynamic(&self, step: Step) -> Result<Form> {
        let (scalar, count) = self.shape(step.ty, Class::Any)?;
        let (vector, new) = (self.typed(step.operand(0)?, step.ty)?, self.shaped(step, 1, Class::Any, (scalar, 1))?[0]);
        let index = self.component_index(step, 2, count)?;
        let is_at = |lane: u32| self.math(Scalar::U32).by(Op::Equal, index, lane);
        Ok(vector.iter().zip(0..).map(|(&old, lane)| self.math(scalar).select(is_at(lane), new, old)).collect())
    }

    fn copy_object(&self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        let item = self.item(id)?;
        self.expect_same(id, item.ty, step.ty)?;
        if let Form::Numbers(_) = item.form { self.numbers(id).map(Form::Numbers) } else { Ok(item.form.clone()) }
    }

    fn copy_logical(&self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        let mut pairs = vec![(self.item(id)?.ty, step.ty)];
        while let Some((a, b)) = pairs.pop() {
            self.effort.spend(1)?;
            match (&self.types[a].kind, &self.types[b].kind) {
                _ if self.types.same(a, b) => {}
                (Kind::Array(a), Kind::Array(b)) if a.count == b.count => pairs.push((a.element, b.element)),
                (Kind::Struct(a), Kind::Struct(b)) if a.len() == b.len() => {
                    pairs.extend(a.iter().zip(b).map(|(a, b)| (a.ty, b.ty)))
                }
                _ => invalid!("needs types that differ only in their decorations"),
            }
        }
        self.numbers(id).map(Form::Numbers)
    }

    fn select(&mut self, step: Step) -> Result<Form> {
        let (conditions, ids) = (self.lanes(step, 0, Class::Bool)?.numbers, [step.operand(1)?, step.operand(2)?]);
        let (then, otherwise) = (self.typed(ids[0], step.ty)?, self.typed(ids[1], step.ty)?);
        let is_by_lane = self.types.component(step.ty).is_some() && conditions.len() == then.len();
        ensure!(conditions.len() == 1 || is_by_lane, "needs one condition, or one for each component");
        let choose = |(at, (_, scalar)): (usize, (u32, Scalar))| {
            self.math(scalar).select(conditions[at % conditions.len()], then[at], otherwise[at])
        };
        let chosen: Vec<_> = self.types.leaves(step.ty).into_iter().enumerate().map(choose).collect();
        self.one_of(step.ty, chosen, &ids)
    }
}
