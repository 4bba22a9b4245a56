//! What stands before the functions: types, constants and variables.

use super::{Form, Item, Lowering, Step};
use crate::ReadError;
use crate::limits;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::outline::{EntryPoint, Id};
use crate::spirv::types::{Kind, Ty};
use kerf_model::Scalar;
use kerf_spirv::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op as Spv, StorageClass};

/// A variable outside all functions.
#[derive(Clone, Copy)]
pub struct Global {
    pub pointer: Ty,
    pub class: StorageClass,
    pub data: Ty,
    pub initializer: Option<Id>,
}

impl Lowering<'_> {
    /// What the reference cannot take is refused only where a function uses it.
    pub(super) fn declare_all(&mut self) -> std::result::Result<(), ReadError> {
        for &position in &self.outline.declarations {
            self.attempt(position, Self::declare)?;
        }
        Ok(())
    }

    fn declare(&mut self, step: Step) -> Result<()> {
        let form = match step.op {
            op if op == Spv::TypeForwardPointer || format!("{op:?}").starts_with("Type") => {
                return self.declare_type(step);
            }
            Spv::Variable | Spv::UntypedVariableKHR => {
                let global = self.variable_declaration(step)?;
                ensure!(global.class != StorageClass::Function, "of the class `Function` stands outside a function");
                self.variables.insert(step.id, global);
                if global.class == StorageClass::Input {
                    return Ok(());
                }
                Form::Pointer(self.global_variable(step.id, global)?)
            }
            Spv::ConstantTrue | Spv::ConstantFalse | Spv::SpecConstantTrue | Spv::SpecConstantFalse => {
                ensure!(self.types[step.ty].kind == Kind::Scalar(Scalar::Bool), "needs the Boolean type");
                let default = matches!(step.op, Spv::ConstantTrue | Spv::SpecConstantTrue);
                Number::Known(self.specialized(step).map_or(default, |bits| bits != 0).into()).into()
            }
            Spv::Constant | Spv::SpecConstant => match (&self.types[step.ty].kind, step.operands) {
                (Kind::Scalar(scalar), [Operand::Number(_, bits)]) => {
                    Number::Known(self.specialized(step).unwrap_or(*bits) & scalar.mask()).into()
                }
                _ => invalid!("needs an integer or float type, and one number of it"),
            },
            Spv::ConstantNull => {
                ensure!(self.types[step.ty].is_sized, "needs a type that has values");
                Form::Zero
            }
            Spv::Undef => self.undefined(step.ty)?,
            Spv::ConstantComposite | Spv::SpecConstantComposite => self.construct(step)?,
            Spv::ConstantCompositeReplicateEXT | Spv::SpecConstantCompositeReplicateEXT => self.replicate(step)?,
            Spv::SpecConstantOp => {
                let Some(op) = Spv::from_u32(step.operand(0)?) else { unsupported!() };
                let Some(form) = self.pure(Step { op, ..step.after(1) }) else { invalid!("cannot wrap `Op{op:?}`") };
                form?
            }
            op if (op as u32) < 4096 && !format!("{op:?}").contains("Constant") => {
                invalid!("stands outside a function")
            }
            _ => unsupported!(),
        };
        self.globals.insert(step.id, Item { ty: step.ty, form });
        Ok(())
    }

    fn specialized(&self, step: Step) -> Option<u64> {
        let is_open = matches!(step.op, Spv::SpecConstant | Spv::SpecConstantTrue | Spv::SpecConstantFalse);
        let id = self.outline.annotations.get(step.id, Decoration::SpecId).filter(|_| is_open)?;
        self.constants.get(&id).copied()
    }

    pub(super) fn variable_declaration(&self, step: Step) -> Result<Global> {
        let Kind::Pointer { class, pointee } = self.types[step.ty].kind else { invalid!("needs a pointer type") };
        ensure!(step.operand(0)? == class as u32, "has another storage class than its type");
        let (data, rest) = match pointee {
            Some(pointee) if step.op == Spv::Variable => (pointee, step.after(1)),
            None if step.op == Spv::UntypedVariableKHR && step.operands.len() == 1 => {
                unsupported!("variables without a data type")
            }
            None if step.op == Spv::UntypedVariableKHR => (self.ty(step.operand(1)?)?, step.after(2)),
            _ => invalid!("has the wrong kind of pointer type"),
        };
        let is_bound =
            matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant);
        ensure!(is_bound || self.types[data].is_sized, "needs a type of a fixed size");
        let initializer = rest.operand(0).ok();
        if let Some(id) = initializer {
            let ty = self.variables.get(&id).map_or_else(|| self.item(id).map(|it| it.ty), |it| Ok(it.pointer))?;
            self.expect_same(id, ty, data)?;
            let is_global = self.globals.contains_key(&id) || self.variables.contains_key(&id);
            ensure!(is_global, "needs a constant as its initializer");
        }
        Ok(Global { pointer: step.ty, class, data, initializer })
    }

    /// The constant that overrides the size in every entry point's execution modes.
    fn workgroup_size_constant(&self) -> Option<Id> {
        let is_size = |id: &Id| {
            let built_in = self.outline.annotations.get(*id, Decoration::BuiltIn);
            built_in == Some(BuiltIn::WorkgroupSize as u32) && !self.variables.contains_key(id)
        };
        self.outline.declarations.iter().filter_map(|&at| self.outline.instructions[at].result).find(is_size)
    }

    fn workgroup_size_mode(&self, entry: &EntryPoint) -> Option<(ExecutionMode, &Instruction)> {
        let mut modes = self.outline.modes(entry.function);
        modes.find(|(mode, _)| matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId))
    }

    pub fn has_workgroup_size(&self, entry: &EntryPoint) -> bool {
        self.workgroup_size_mode(entry).is_some() || self.workgroup_size_constant().is_some()
    }

    /// `None` if the launch decides it.
    pub fn declared_workgroup_size(&self, entry: &EntryPoint) -> Result<Option<[u32; 3]>> {
        let sizes: Vec<Option<u64>> = match (self.workgroup_size_constant(), self.workgroup_size_mode(entry)) {
            (Some(id), _) => self.numbers(id)?.iter().map(|number| number.known()).collect(),
            (_, Some((ExecutionMode::LocalSize, it))) => (2..5).map(|at| it.word(at).map(u64::from)).collect(),
            (_, Some((_, it))) => {
                it.ids().skip(1).map(|id| Ok(self.constant(id)?.try_into().ok())).collect::<Result<_>>()?
            }
            _ if self.outline.is_kernel => return Ok(None),
            _ => invalid!("has no workgroup size"),
        };
        let [Some(x @ 1..), Some(y @ 1..), Some(z @ 1..)] = sizes[..] else {
            invalid!("needs a workgroup size of three positive integers")
        };
        crate::spirv::fault::within(limits::WORKGROUP_INVOCATIONS, x.saturating_mul(y).saturating_mul(z))?;
        Ok(Some([x as u32, y as u32, z as u32]))
    }
}
