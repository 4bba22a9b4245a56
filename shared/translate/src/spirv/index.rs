//! What a pipeline must know of a module. naga has no part in it.

use kerf_model::{Constant, Slot};
use kerf_spirv::{Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use std::collections::{BTreeSet, HashMap};

/// One entry point of a module, with its specialization constants set.
pub struct Index<'a> {
    pub module: &'a Module,
    /// The entry's function.
    pub function: u32,
    definitions: HashMap<u32, &'a Instruction>,
    /// By id and decoration, the first operand if there is one.
    decorations: HashMap<(u32, u32), u32>,
    /// Of integer and boolean constants, as far as they are known.
    values: HashMap<u32, u64>,
    /// The least size of each type.
    sizes: HashMap<u32, u64>,
    constants: &'a [Constant],
}

impl<'a> Index<'a> {
    pub fn new(module: &'a Module, entry: &str, constants: &'a [Constant]) -> Result<Self, String> {
        let mut index = Self {
            module,
            function: 0,
            definitions: module.instructions().iter().filter_map(|it| Some((it.result?, it))).collect(),
            decorations: HashMap::new(),
            values: HashMap::new(),
            sizes: HashMap::new(),
            constants,
        };
        let is_wanted =
            |it: &&Instruction| it.word(0) == Some(ExecutionModel::GLCompute as u32) && it.string(2) == Some(entry);
        let function = index.all(Op::EntryPoint).find(is_wanted).and_then(|it| it.word(1));
        index.function = function.ok_or_else(|| format!("there is no compute entry point `{entry}`"))?;
        // Everything comes after what it is made of, so one walk in order is enough.
        for instruction in module.instructions() {
            index.learn_decorations(instruction);
            if let Some(id) = instruction.result {
                index.values.extend(index.evaluate(instruction).map(|value| (id, value)));
                index.sizes.extend(index.measure(instruction).map(|size| (id, size)));
            }
        }
        Ok(index)
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.module.instructions().iter().filter(move |instruction| instruction.op == Some(op))
    }

    pub fn definition(&self, id: u32) -> Option<&'a Instruction> {
        self.definitions.get(&id).copied()
    }

    /// The definition of the id that is an instruction's operand.
    pub fn operand(&self, instruction: &Instruction, index: usize) -> Option<&'a Instruction> {
        self.definition(instruction.word(index)?)
    }

    pub fn type_of(&self, instruction: &Instruction) -> Option<&'a Instruction> {
        self.definition(instruction.result_type?)
    }

    pub fn decoration(&self, instruction: &Instruction, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(instruction.result?, decoration as u32)).copied()
    }

    pub fn slot(&self, variable: &Instruction) -> Option<Slot> {
        let number = |decoration| self.decoration(variable, decoration);
        Some(Slot { group: number(Decoration::DescriptorSet).unwrap_or(0), binding: number(Decoration::Binding)? })
    }

    pub fn value(&self, id: u32) -> Option<u64> {
        self.values.get(&id).copied()
    }

    /// What the pipeline sets a specialization constant to.
    pub fn setting(&self, constant: &Instruction) -> Option<&'a Constant> {
        let id = self.decoration(constant, Decoration::SpecId)?;
        self.constants.iter().rfind(|constant| constant.id == Some(id))
    }

    /// The entry's execution modes of one kind. Their operands start at index 2.
    pub fn modes(&self, mode: ExecutionMode) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        let wanted = (Some(self.function), Some(mode as u32));
        self.all(Op::ExecutionMode)
            .chain(self.all(Op::ExecutionModeId))
            .filter(move |it| (it.word(0), it.word(1)) == wanted)
    }

    /// `None` if it takes an operation that is not worked out here.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let three = |size: &dyn Fn(usize) -> Option<u32>| Some([size(0)?, size(1)?, size(2)?]);
        let by_ids =
            |it: &Instruction, first: usize| three(&|axis| self.value(it.word(first + axis)?)?.try_into().ok());
        // The built-in constant wins over the execution modes.
        let mut composites = self.all(Op::ConstantComposite).chain(self.all(Op::SpecConstantComposite));
        let built_in =
            composites.find(|it| self.decoration(it, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32));
        match (built_in, self.modes(ExecutionMode::LocalSizeId).next()) {
            (Some(constant), _) => by_ids(constant, 0),
            (None, Some(mode)) => by_ids(mode, 2),
            (None, None) => {
                self.modes(ExecutionMode::LocalSize).next().and_then(|mode| three(&|axis| mode.word(2 + axis)))
            }
        }
    }

    /// The module's variables that the entry, or anything that it calls, mentions.
    pub fn variables(&self) -> Vec<&'a Instruction> {
        let instructions = self.module.instructions();
        let functions = instructions.iter().enumerate().filter(|(_, it)| it.op == Some(Op::Function));
        let starts: HashMap<u32, usize> = functions.filter_map(|(start, it)| Some((it.result?, start))).collect();
        let (mut mentioned, mut pending) = (BTreeSet::from([self.function]), vec![self.function]);
        while let Some(id) = pending.pop() {
            let Some(&start) = starts.get(&id) else { continue };
            let body = instructions[start..].iter().take_while(|it| it.op != Some(Op::FunctionEnd));
            pending.extend(body.flat_map(Instruction::ids).filter(|&id| mentioned.insert(id)));
        }
        let is_global =
            |it: &&Instruction| it.op == Some(Op::Variable) && it.word(0) != Some(StorageClass::Function as u32);
        mentioned.into_iter().filter_map(|id| self.definition(id)).filter(is_global).collect()
    }

    /// What a variable holds.
    pub fn pointee(&self, variable: &Instruction) -> Option<&'a Instruction> {
        self.operand(self.type_of(variable)?, 1)
    }

    /// Without padding, so no driver needs less.
    pub fn workgroup_bytes(&self) -> u64 {
        let shared = self.variables().into_iter().filter(|it| it.word(0) == Some(StorageClass::Workgroup as u32));
        shared.filter_map(|variable| self.pointee(variable)).fold(0, |total: u64, ty| {
            let size = ty.result.and_then(|id| self.sizes.get(&id)).copied().unwrap_or(0);
            // Blocks lie on top of each other.
            if self.decoration(ty, Decoration::Block).is_some() { total.max(size) } else { total.saturating_add(size) }
        })
    }

    fn learn_decorations(&mut self, instruction: &Instruction) {
        match (instruction.op, instruction.word(0), instruction.word(1)) {
            (Some(Op::Decorate), Some(target), Some(decoration)) => {
                self.decorations.insert((target, decoration), instruction.word(2).unwrap_or(0));
            }
            (Some(Op::GroupDecorate), Some(group), _) => {
                use Decoration::*;
                for decoration in [DescriptorSet, Binding, SpecId, BuiltIn, Block, BufferBlock].map(|it| it as u32) {
                    if let Some(&operand) = self.decorations.get(&(group, decoration)) {
                        self.decorations.extend(instruction.ids().map(|target| ((target, decoration), operand)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Enough for sizes, which are positive and far from overflowing.
    fn evaluate(&self, instruction: &Instruction) -> Option<u64> {
        let operand = |index: usize| self.value(instruction.word(index)?);
        match (instruction.op?, instruction.operands.first()) {
            (Op::Constant | Op::SpecConstant, Some(&Operand::Number(_, bits))) => {
                Some(self.setting(instruction).map_or(bits, |constant| constant.bits))
            }
            (Op::SpecConstantOp, _) => match Op::from_u32(instruction.word(0)?)? {
                Op::CompositeExtract => self.value(self.operand(instruction, 1)?.word(instruction.word(2)? as usize)?),
                Op::IAdd => operand(1)?.checked_add(operand(2)?),
                Op::ISub => operand(1)?.checked_sub(operand(2)?),
                Op::IMul => operand(1)?.checked_mul(operand(2)?),
                Op::UDiv => operand(1)?.checked_div(operand(2)?),
                _ => None,
            }
            .filter(|&value| value <= i32::MAX as u64),
            _ => None,
        }
    }

    fn measure(&self, ty: &Instruction) -> Option<u64> {
        let size = |id: u32| self.sizes.get(&id).copied();
        match ty.op? {
            Op::TypeBool => Some(4),
            Op::TypeInt | Op::TypeFloat => Some(u64::from(ty.word(0)?) / 8),
            Op::TypeVector | Op::TypeMatrix => Some(size(ty.word(0)?)?.saturating_mul(ty.word(1)?.into())),
            Op::TypeArray => Some(size(ty.word(0)?)?.saturating_mul(self.value(ty.word(1)?)?)),
            Op::TypeStruct => Some(ty.ids().filter_map(size).fold(0, u64::saturating_add)),
            _ => None,
        }
    }
}
