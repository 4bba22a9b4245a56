//! What the ids of a module stand for.

use super::code::Code;
use super::instruction::Instruction;
use std::collections::HashMap;

pub struct Definitions<'a>(HashMap<&'a str, &'a Instruction>);

impl<'a> Definitions<'a> {
    pub fn new(code: &'a Code) -> Self {
        Self(code.instructions().filter(|it| it.result.is_some()).map(|it| (it.id(), it)).collect())
    }

    pub fn get(&self, id: &str) -> Option<&'a Instruction> {
        self.0.get(id).copied()
    }

    pub fn type_of(&self, id: &str) -> Option<&'a Instruction> {
        self.get(self.get(id)?.operand(0))
    }

    pub fn is_pointer(&self, id: &str) -> bool {
        self.type_of(id).is_some_and(|ty| ty.op.contains("Pointer"))
    }

    /// The variable or parameter that a pointer leads into, as far as that is plain to see.
    pub fn root(&self, pointer: &str) -> Option<&'a Instruction> {
        let base = |it: &&Instruction| {
            let is_derived = it.op.ends_with("AccessChain") || it.is_any(&["OpCopyObject", "OpBitcast"]);
            self.get(it.operand(1)).filter(|_| is_derived)
        };
        std::iter::successors(self.get(pointer), base).take(self.0.len()).last()
    }

    /// Whether an instruction of a block does more than give a result. A call counts.
    pub fn has_effect(&self, instruction: &Instruction) -> bool {
        let writes =
            || !instruction.operand(2).starts_with("vload") && instruction.inputs().any(|it| self.is_pointer(it));
        instruction.result.is_none()
            || instruction.op.starts_with("OpAtomic")
            || instruction.is_any(&["OpFunctionCall", "OpGroupAsyncCopy"])
            || (instruction.is("OpExtInst") && (self.is_void(instruction.operand(0)) || writes()))
    }

    pub fn is_void(&self, ty: &str) -> bool {
        self.get(ty).is_some_and(|it| it.is("OpTypeVoid"))
    }

    /// The scalar type of a scalar or vector type, and the number of components.
    pub fn components(&self, ty: &str) -> Option<(&'a Instruction, usize)> {
        let ty = self.get(ty)?;
        match &*ty.op {
            "OpTypeVector" => Some((self.get(ty.operand(0))?, ty.operand(1).parse().ok()?)),
            "OpTypeBool" | "OpTypeInt" | "OpTypeFloat" => Some((ty, 1)),
            _ => None,
        }
    }
}
