//! Turns names and constants into their numbers.

use super::code::{CLEAN, Leaf, number};
use super::function::Writer;
use crate::syntax::{Operand, Promises, Result, Type, Value, unsupported};
use kerf_lli_runtime::marks::Taint;

/// In one value. Each takes several instructions at every use.
const MOST_LEAVES: u64 = 1024;

pub fn leaves(ty: &Type, line: u32) -> Result<Vec<(u64, &Type)>> {
    if ty.count() > MOST_LEAVES {
        return unsupported(line, format!("a value of more than {MOST_LEAVES} numbers"));
    }
    Ok(ty.leaves())
}

impl Writer<'_, '_, '_> {
    fn widths(&self, ty: &Type) -> Result<Vec<u32>> {
        Ok(leaves(ty, self.line.get())?.iter().map(|(_, leaf)| leaf.bits()).collect())
    }

    /// Registers for a value that is defined elsewhere.
    pub fn fresh(&self, ty: &Type) -> Result<Vec<Leaf>> {
        Ok(self
            .widths(ty)?
            .into_iter()
            .map(|width| Leaf { bits: self.register(width), mark: self.register(32) })
            .collect())
    }

    pub fn operand(&self, Operand { ty, value, promises }: &Operand) -> Result<Vec<Leaf>> {
        let widths = self.widths(ty)?;
        let filled = |bits, mark| widths.iter().map(|&width| Leaf { bits: number(width, bits), mark }).collect();
        let leaves: Vec<Leaf> = match value {
            Value::Local(name) => match self.values.get(name) {
                Some(leaves) => leaves.clone(),
                None => return self.refuse(format!("a use of `%{name}` before its definition")),
            },
            Value::Global(name) => filled(self.program.address_of(name)?.into(), CLEAN),
            Value::Number(bits) => filled(*bits, CLEAN),
            Value::Zero => filled(0, CLEAN),
            Value::Undef => filled(0, self.mark(Taint::Undef)),
            Value::Poison => filled(0, self.mark(Taint::Poison)),
            Value::List(parts) => parts.iter().map(|part| self.operand(part)).collect::<Result<Vec<_>>>()?.concat(),
            Value::Splat(lane) => self.operand(lane)?.repeat(widths.len()),
            Value::Expression(expression) => self.instruction(expression)?,
        };
        if !leaves.iter().map(|leaf| leaf.bits.width).eq(widths) {
            return self.refuse("a value that does not have the type before it");
        }
        Ok(self.promised(leaves, promises))
    }

    pub fn promised(&self, leaves: Vec<Leaf>, Promises { is_defined, ranges, .. }: &Promises) -> Vec<Leaf> {
        let check = |mut leaf: Leaf| {
            if !ranges.is_empty() {
                let holds = |&(start, end): &(i128, i128)| {
                    self.is(self.binary("sub", leaf.bits, leaf.bits.like(start)), "ult", end.wrapping_sub(start))
                };
                leaf =
                    self.tainted_if(leaf, self.is(self.any(ranges.iter().map(holds)), "eq", 0), Taint::BrokenPromise);
            }
            if *is_defined {
                self.required(leaf);
            }
            leaf
        };
        leaves.into_iter().map(check).collect()
    }

    /// Any value will do in place of an undefined one.
    pub fn frozen(&self, Leaf { bits, mark }: Leaf) -> Leaf {
        let is_undefined = self.is(mark, "uge", Taint::Undef.at(0).into());
        Leaf { bits, mark: self.select(is_undefined, self.mark(Taint::Unspecified), mark) }
    }

    /// Applies an operation to each lane of some vectors. A scalar among them serves for every lane.
    pub fn by_lane<T>(&self, values: &[Vec<Leaf>], operation: impl Fn(&[Leaf]) -> Result<T>) -> Result<Vec<T>> {
        let lanes = values.iter().map(Vec::len).max().unwrap_or(1);
        if values.iter().any(|value| value.len() != lanes && value.len() != 1) {
            return self.refuse("vectors of different lengths");
        }
        let lane = |at: usize| operation(&values.iter().map(|value| value[at % value.len()]).collect::<Vec<_>>());
        (0..lanes).map(lane).collect()
    }
}
