//! Instructions that only move numbers: among the lanes of vectors, the fields of structs, and types of one size.

use super::code::{Leaf, Name, Word};
use super::function::Writer;
use crate::syntax::{Instruction, Result, Type};
use kerf_lli_runtime::marks::Taint;
use std::ops::Range;

/// Where the part that the indices lead to lies among the numbers of `ty`.
fn part(mut ty: &Type, indices: &[u64]) -> Option<Range<usize>> {
    let mut start = 0;
    for &index in indices {
        (start, ty) = match ty {
            Type::Array(length, element) if index < *length => (start + index * element.count(), &**element),
            Type::Struct { fields, .. } => {
                let (field, before) = fields.get(..=usize::try_from(index).ok()?)?.split_last()?;
                (start + before.iter().map(Type::count).sum::<u64>(), field)
            }
            _ => return None,
        };
    }
    Some(start as usize..(start + ty.count()) as usize)
}

impl Writer<'_, '_, '_> {
    pub fn reshape(&self, it: &Instruction, values: Vec<Vec<Leaf>>) -> Result<Vec<Leaf>> {
        let ty = &it.operands[0].ty;
        let known = |index: Leaf| match index.bits {
            Word { name: Name::Number(at), width } => Some((at & (i128::MAX >> 127u32.saturating_sub(width))) as usize),
            _ => None,
        };
        let is_at = |index: Leaf, at: usize| self.is(self.resize(index.bits, 64), "eq", at as i128);
        let within = |leaf: Leaf, index: Leaf, lanes: usize| {
            let is_outside = self.is(self.resize(index.bits, 64), "uge", lanes as i128);
            self.tainted_if(self.derived(leaf.bits, &[leaf, index]), is_outside, Taint::Index)
        };
        Ok(match (it.opcode, &values.iter().map(Vec::as_slice).collect::<Vec<_>>()[..]) {
            ("bitcast", [value]) => self.bitcast(value, ty.lane(), &it.ty)?,
            ("select", _) => self.by_lane(&values, |lane| {
                let &[condition, a, b] = lane else { return self.refuse("this `select`") };
                let chosen = self.choose(condition.bits, a, b);
                let result = self.derived(chosen.bits, &[chosen, condition]);
                let Type::Float(float) = it.operands[1].ty.lane() else { return Ok(result) };
                Ok(self.under_flags(it, result, &[(*float, result.bits)]))
            })?,
            ("extractelement", [vector @ [first, ..], [index]]) => match known(*index).and_then(|at| vector.get(at)) {
                Some(lane) => vec![self.derived(lane.bits, &[*lane, *index])],
                None => {
                    let lanes = vector.iter().enumerate().skip(1);
                    let lane = lanes.fold(*first, |other, (at, lane)| self.choose(is_at(*index, at), *lane, other));
                    vec![within(lane, *index, vector.len())]
                }
            },
            ("insertelement", [vector, [new], [index]]) => {
                let lane = |(at, old): (usize, &Leaf)| match known(*index).filter(|&at| at < vector.len()) {
                    Some(place) => {
                        let lane = if place == at { *new } else { *old };
                        self.derived(lane.bits, &[lane, *index])
                    }
                    None => within(self.choose(is_at(*index, at), *new, *old), *index, vector.len()),
                };
                vector.iter().enumerate().map(lane).collect()
            }
            ("shufflevector", [a, b, mask]) => {
                let both = [*a, *b].concat();
                let lane = |index: &Leaf| match known(*index).and_then(|at| both.get(at)) {
                    Some(lane) => Ok(self.derived(lane.bits, &[*lane, *index])),
                    None => self.refuse("this mask"),
                };
                mask.iter().map(lane).collect::<Result<_>>()?
            }
            ("extractvalue", [whole]) if let Some(part) = part(ty, &it.indices) => whole[part].to_vec(),
            ("insertvalue", [whole, new]) if let Some(part) = part(ty, &it.indices) => {
                [&whole[..part.start], new, &whole[part.end..]].concat()
            }
            _ => return self.refuse(format!("this `{}`", it.opcode)),
        })
    }

    /// Each lane of the result has the marks of just the lanes that it overlaps.
    fn bitcast(&self, value: &[Leaf], from: &Type, to: &Type) -> Result<Vec<Leaf>> {
        let (old, new) = (u64::from(from.bits()), u64::from(to.lane().bits()));
        if old * value.len() as u64 != new * to.count() {
            return self.refuse("a `bitcast` between types of different sizes");
        }
        let value: Vec<Leaf> = value.iter().map(|&lane| self.exposed(from, lane)).collect();
        let lane = |at: u64| {
            let joined = self.join(&value[(at * new / old) as usize..((at + 1) * new).div_ceil(old) as usize]);
            Leaf { bits: self.field(joined.bits, (at * new % old) as u32, new as u32), ..joined }
        };
        Ok((0..to.count()).map(lane).collect())
    }
}
