//! The `llvm.amdgcn` intrinsics: ids, barriers, operations across a wave, and plain functions of integers.

use super::code::{Leaf, Word, int, number};
use super::function::Writer;
use crate::syntax::{Instruction, Type};
use kerf_lli_runtime::exchange::Exchange;
use kerf_lli_runtime::plain::PLAIN;
use kerf_lli_runtime::{Id, address};

/// They only constrain the scheduler.
const WITHOUT_EFFECT: [&str; 8] =
    ["wave.barrier", "sched.barrier", "sched.group.barrier", "iglp.opt", "s.waitcnt", "s.nop", "s.sleep", "s.setprio"];

pub fn is_exchange(name: &str) -> bool {
    ["readfirstlane", "readlane", "ballot", "ds.bpermute", "wave.reduce"].iter().any(|start| name.starts_with(start))
}

impl Writer<'_, '_, '_> {
    fn id(&self, which: u32) -> Word {
        self.call(32, "kerf_id", &[int(which)])
    }

    /// `name` lacks `llvm.amdgcn.` and the types.
    pub fn amdgcn(&self, name: &str, it: &Instruction, values: &[Vec<Leaf>]) -> Option<Vec<Leaf>> {
        let axis = |prefix: &str| {
            Some(["x", "y", "z"].iter().position(|axis| Some(*axis) == name.strip_prefix(prefix))? as u32)
        };
        let packet = |after: usize| {
            let object = self.resize(self.id(Id::Packet as u32), 64);
            let start = self.binary("mul", object, number(64, (address(1) - address(0)).into()));
            self.binary("add", start, number(64, address(after).into()))
        };
        let bits = match name {
            _ if WITHOUT_EFFECT.contains(&name) => return Some(Vec::new()),
            _ if is_exchange(name) => return self.exchange(name, it, values),
            "s.barrier" => {
                self.program.has_waiting.set(true);
                self.tell("kerf_barrier", &[]);
                return Some(Vec::new());
            }
            _ if let Some(axis) = axis("workitem.id.") => self.id(Id::Workitem as u32 + axis),
            _ if let Some(axis) = axis("workgroup.id.") => self.id(Id::Workgroup as u32 + axis),
            "wavefrontsize" => int(self.program.wave_size),
            "dispatch.ptr" => packet(0),
            "implicitarg.ptr" => packet(1),
            _ => return self.plain(name, &it.ty, values),
        };
        Some(vec![bits.into()])
    }

    fn plain(&self, name: &str, result: &Type, values: &[Vec<Leaf>]) -> Option<Vec<Leaf>> {
        let which = PLAIN.iter().position(|(own, _)| *own == name)?;
        let operands: Vec<Leaf> = values.iter().map(|value| self.join(value)).collect();
        if operands.iter().any(|operand| operand.bits.width > 32) {
            return None;
        }
        let mut arguments = vec![int(which as u32)];
        arguments.extend(operands.iter().map(|operand| self.resize(operand.bits, 32)));
        arguments.extend(name.starts_with("mbcnt").then(|| self.id(Id::Lane as u32)));
        arguments.resize(5, int(0));
        let (all, width) = (self.derived(self.call(64, "kerf_plain", &arguments), &operands), result.lane().bits());
        let lanes = 0..result.count().min(2) as u32;
        Some(lanes.map(|at| Leaf { bits: self.field(all.bits, at * width, width), ..all }).collect())
    }

    fn exchange(&self, name: &str, it: &Instruction, values: &[Vec<Leaf>]) -> Option<Vec<Leaf>> {
        let (operation, value, source) = match (name.trim_start_matches("wave.reduce."), values) {
            ("readfirstlane", [value]) => (Exchange::First, value, None),
            ("readlane", [value, lane]) => (Exchange::Lane, value, Some(*lane.first()?)),
            ("ballot", [value]) => (Exchange::Ballot, value, None),
            ("ds.bpermute", [index, value]) => (Exchange::Permute, value, Some(*index.first()?)),
            ("add", [value, _]) => (Exchange::Add, value, None),
            ("sub", [value, _]) => (Exchange::Sub, value, None),
            ("and", [value, _]) => (Exchange::And, value, None),
            ("or", [value, _]) => (Exchange::Or, value, None),
            ("xor", [value, _]) => (Exchange::Xor, value, None),
            ("min" | "umin", [value, _]) => (Exchange::Min, value, None),
            ("max" | "umax", [value, _]) => (Exchange::Max, value, None),
            _ => return None,
        };
        let width = it.ty.lane().bits();
        let is_reduction = name.starts_with("wave.reduce");
        if value.iter().any(|leaf| leaf.bits.width > 64) || is_reduction && !matches!(it.ty, Type::Integer(_)) {
            return None;
        }
        self.program.has_waiting.set(true);
        let source = source.map_or(int(0), |source| self.resize(self.decisive(source), 32));
        // With the top bit turned over, unsigned numbers are in the order of signed ones.
        let is_unsigned = name.ends_with("umin") || name.ends_with("umax");
        let turn =
            |word: Word| if is_unsigned { self.binary("xor", word, word.like(1 << (word.width - 1))) } else { word };
        let exchange = |leaf: &Leaf| {
            let offered = self.extend(turn(leaf.bits), 64, true);
            let answer = self.ask("kerf_exchange", &[int(operation as u32), offered, leaf.mark, source]);
            Leaf { bits: turn(self.resize(answer.bits, width)), ..answer }
        };
        Some(value.iter().map(exchange).collect())
    }
}
