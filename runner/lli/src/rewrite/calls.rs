//! Calls of the module's own functions, and of the intrinsics that every target of LLVM has.

use super::code::{Leaf, int, list, number};
use super::function::{Writer, record_type, words};
use crate::syntax::{Instruction, Result, Type};
use kerf_lli_runtime::marks::Fault;

const WITHOUT_EFFECT: [&str; 6] =
    ["dbg.value", "dbg.declare", "dbg.label", "donothing", "sideeffect", "experimental.noalias.scope.decl"];

/// An intrinsic's name without the types at its end.
fn without_types(mut name: &str) -> &str {
    let is_type = |part: &str| {
        let lane = part.strip_prefix('v').map_or(part, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let bits = ["i", "f", "bf", "p"].iter().find_map(|kind| lane.strip_prefix(kind)?.parse::<u32>().ok());
        bits.is_some()
    };
    // These only look like types.
    let is_whole = |name: &str| ["amdgcn.mul.i24", "amdgcn.mulhi.i24", "amdgcn.cvt.pk.i16"].contains(&name);
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last) && !is_whole(name)) {
        name = rest;
    }
    name
}

impl Writer<'_, '_, '_> {
    pub fn call_of(&self, it: &Instruction, values: Vec<Vec<Leaf>>) -> Result<Vec<Leaf>> {
        if let Some(name) = it.callee.strip_prefix("llvm.") {
            return self.intrinsic(without_types(name), it, &values);
        }
        if !self.program.module.defines(it.callee) {
            return self.refuse(format!("`@{}`, which the module does not define", it.callee));
        }
        let (callee, result) = (self.program.module.function(it.callee)?, self.fresh(&it.ty)?);
        if callee.result != it.ty || !callee.parameters.iter().map(|it| &it.1).eq(it.operands.iter().map(|it| &it.ty)) {
            return self.refuse(format!("a call that does not have the type of `@{}`", it.callee));
        }
        if self.program.has_exchange {
            self.tell("kerf_pass_by", &[]);
        }
        let (ty, name) = (record_type(&result), self.program.function_named(it.callee));
        let record = self.value(0, format_args!("call {ty} {name}({})", list(words(&values.concat())))).name;
        for (at, word) in words(&result).enumerate() {
            self.write(format_args!("{} = extractvalue {ty} {record}, {at}", word.name));
        }
        Ok(result)
    }

    fn intrinsic(&self, name: &str, it: &Instruction, values: &[Vec<Leaf>]) -> Result<Vec<Leaf>> {
        let unknown = || format!("`@{}`", it.callee);
        let size = |size: Leaf| self.resize(self.decisive(size), 64);
        match (name, &values.concat()[..]) {
            _ if WITHOUT_EFFECT.contains(&name) && it.ty == Type::VOID => {}
            ("ssa.copy" | "expect", _) if let Some(value) = values.first() => return Ok(value.clone()),
            ("assume", &[holds]) => self.stop_if(self.is(self.decisive(holds), "eq", 0), Fault::Assumption),
            ("trap" | "debugtrap", _) => self.stop_if(number(1, 1), Fault::Trap),
            ("lifetime.start" | "lifetime.end", [.., pointer]) => self.tell("kerf_forget", &[pointer.bits]),
            ("memcpy" | "memcpy.inline" | "memmove", &[to, from, bytes, _]) => {
                self.tell(
                    "kerf_copy",
                    &[self.decisive(to), self.decisive(from), size(bytes), int((name == "memmove").into())],
                );
            }
            ("memset" | "memset.inline", &[to, byte, bytes, _]) => {
                self.tell("kerf_fill", &[self.decisive(to), size(bytes), self.resize(byte.bits, 32), byte.mark]);
            }
            _ if let Some(operation) = name.strip_suffix(".with.overflow").and_then(|name| name.get(1..)) => {
                let both = self.by_lane(values, |lane| {
                    let ("add" | "sub" | "mul", &[a, b]) = (operation, lane) else { return self.refuse(unknown()) };
                    let overflows = self.overflows(operation, a.bits, b.bits, name.starts_with('s'));
                    Ok((self.derived(self.binary(operation, a.bits, b.bits), lane), self.derived(overflows, lane)))
                })?;
                return Ok(both.iter().map(|lane| lane.0).chain(both.iter().map(|lane| lane.1)).collect());
            }
            (_, [first, rest @ ..]) if let Some(operation) = name.strip_prefix("vector.reduce.") => {
                let fold = |a: Leaf, &b: &Leaf| match operation {
                    "add" | "mul" | "and" | "or" | "xor" => {
                        Some(self.derived(self.binary(operation, a.bits, b.bits), &[a, b]))
                    }
                    _ => self.integer_intrinsic(operation, &it.ty, &[a, b]),
                };
                return rest.iter().try_fold(*first, fold).map_or_else(|| self.refuse(unknown()), |all| Ok(vec![all]));
            }
            _ if let Some(result) = name.strip_prefix("amdgcn.").and_then(|name| self.amdgcn(name, it, values)) => {
                return Ok(result);
            }
            _ => {
                return self.by_lane(values, |lane| {
                    let result =
                        self.float_intrinsic(name, it, lane).or_else(|| self.integer_intrinsic(name, &it.ty, lane));
                    result.map_or_else(|| self.refuse(unknown()), Ok)
                });
            }
        }
        Ok(Vec::new())
    }
}
