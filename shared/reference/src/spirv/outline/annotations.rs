//! Names and decorations, with decoration groups written out.

use super::Id;
use crate::spirv::fault::{Result, within};
use kerf_model::limits::Limit;
use kerf_spirv::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op as Spv};
use std::collections::HashMap;

const DECORATIONS: Limit = Limit { most: 64, unit: "decorations of one id" };

/// An id, or a member of it.
type Target = (Id, Option<u32>);

#[derive(Default)]
pub struct Annotations<'a> {
    names: HashMap<Target, &'a str>,
    /// Each is the decoration, followed by its parameters.
    decorations: HashMap<Target, Vec<&'a [Operand]>>,
}

impl<'a> Annotations<'a> {
    /// Whether the instruction was an annotation.
    pub(super) fn take(&mut self, instruction: &'a Instruction) -> Result<bool> {
        let id = instruction.word(0).unwrap_or(0);
        let from = |at: usize| instruction.operands.get(at..).unwrap_or_default();
        match instruction.op {
            Some(Spv::Name) => self.names.extend(instruction.string(1).map(|name| ((id, None), name))),
            Some(Spv::MemberName) => {
                self.names.extend(instruction.string(2).map(|name| ((id, instruction.word(1)), name)))
            }
            Some(Spv::Decorate | Spv::DecorateId) => self.add((id, None), &[from(1)])?,
            Some(Spv::MemberDecorate) => self.add((id, instruction.word(1)), &[from(2)])?,
            Some(op @ (Spv::GroupDecorate | Spv::GroupMemberDecorate)) => {
                let group = self.decorations.get(&(id, None)).cloned().unwrap_or_default();
                for target in from(1).chunks(if op == Spv::GroupDecorate { 1 } else { 2 }) {
                    self.add((target[0].word().unwrap_or(0), target.get(1).and_then(Operand::word)), &group)?;
                }
            }
            Some(Spv::DecorationGroup | Spv::DecorateString | Spv::MemberDecorateString) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add(&mut self, target: Target, decorations: &[&'a [Operand]]) -> Result<()> {
        let all = self.decorations.entry(target).or_default();
        all.extend(decorations.iter().filter(|operands| !operands.is_empty()));
        within(DECORATIONS, all.len() as u64)
    }

    pub fn name(&self, id: Id) -> Option<&'a str> {
        self.names.get(&(id, None)).copied().filter(|name| !name.is_empty())
    }

    pub fn member_name(&self, id: Id, member: u32) -> Option<&'a str> {
        self.names.get(&(id, Some(member))).copied().filter(|name| !name.is_empty())
    }

    /// The first parameter of each use of a decoration, or 0 if it has none.
    fn find(&self, target: Target, decoration: Decoration) -> impl Iterator<Item = u32> {
        let all = self.decorations.get(&target).into_iter().flatten();
        all.filter(move |operands| operands[0].word() == Some(decoration as u32))
            .map(|operands| operands.get(1).and_then(Operand::word).unwrap_or(0))
    }

    pub fn all(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = u32> {
        self.find((id, None), decoration)
    }

    pub fn get(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.all(id, decoration).next()
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.get(id, decoration).is_some()
    }

    pub fn of_member(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.find((id, Some(member)), decoration).next()
    }
}
