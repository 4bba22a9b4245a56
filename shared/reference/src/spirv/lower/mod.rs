//! Checks instructions and writes their IR.
//!
//! The program is a prologue for constants and variables, then the functions, callees first, then the
//! code that starts the entry point. Each file here takes one family of instructions.

mod addresses;
mod atomics;
mod built_ins;
mod chains;
mod channels;
mod composite;
mod convert;
mod declarations;
mod entry;
mod float;
mod functions;
mod glsl;
mod images;
mod integer;
mod memory;
mod opencl;
mod operands;
mod precision;
mod resources;
mod subgroups;
mod terminators;
mod type_declarations;
mod variables;
mod workgroups;

pub use declarations::Global;
pub use entry::Supply;

use super::code::{Code, Number};
use super::fault::{Effort, Fault, Result, invalid, name_of, unsupported, within};
use super::outline::{Id, Outline};
use super::types::{Ty, Types};
use crate::ir::{Address, Home, Label, VariableId};
use crate::{ReadError, limits};
use functions::{Callee, Frame};
use kerf_model::Constant;
use kerf_spirv::Operand;
use operands::Step;
use resources::Resources;
use rspirv::spirv::{GlslStd450Op, Op as Spv, OpenclStd100Op};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A result that names the instruction at fault.
type Located<T> = std::result::Result<T, ReadError>;

#[derive(Clone)]
struct Item {
    ty: Ty,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Numbers(Rc<[Number]>),
    /// All its numbers are zero, and there may be too many to list.
    Zero,
    /// A pointer or an image of which more is known than its number.
    Pointer(Place),
}

/// What an instruction without a result gives.
const NOTHING: Form = Form::Zero;

/// A `pointee` has the layout that the way to it gave it. It is [`Types::NONE`] for an untyped pointer.
#[derive(Clone)]
enum Place {
    Memory {
        at: Address,
        pointee: Ty,
    },
    /// A part of a variable that lives in registers. `variable` only gives the name.
    Held {
        numbers: Rc<[Number]>,
        variable: VariableId,
        pointee: Ty,
    },
    /// An array of buffers or images.
    Descriptors {
        elements: Rc<[VariableId]>,
        pointee: Ty,
    },
}

impl Place {
    fn pointee(&self) -> Ty {
        let (Self::Memory { pointee, .. } | Self::Held { pointee, .. } | Self::Descriptors { pointee, .. }) = self;
        *pointee
    }
}

impl From<Number> for Form {
    fn from(number: Number) -> Self {
        Self::Numbers([number].into())
    }
}

impl From<Vec<Number>> for Form {
    fn from(numbers: Vec<Number>) -> Self {
        Self::Numbers(numbers.into())
    }
}

impl FromIterator<Number> for Form {
    fn from_iter<I: IntoIterator<Item = Number>>(numbers: I) -> Self {
        Self::Numbers(numbers.into_iter().collect())
    }
}

pub struct Lowering<'a> {
    outline: &'a Outline<'a>,
    constants: HashMap<u32, u64>,
    /// Without one the module is only checked, and its code thrown away.
    supply: Option<&'a Supply<'a>>,
    pub effort: Effort,
    code: Code,
    prologue: Label,
    pub types: Types,
    declared: HashMap<Id, Ty>,
    pub variables: HashMap<Id, Global>,
    globals: HashMap<Id, Item>,
    /// Why an id has no meaning here, though it may be valid.
    refused: HashMap<Id, Fault>,
    escaping: HashSet<Id>,
    resources: Resources,
    /// Stands for every variable whose address has become a number.
    anywhere: VariableId,
    /// The integers that hold an address.
    addresses: HashSet<Id>,
    workgroup_size: [u32; 3],
    callees: HashMap<Id, Rc<Callee>>,
    /// `None` outside functions.
    frame: Option<Frame>,
}

impl<'a> Lowering<'a> {
    pub fn new(outline: &'a Outline<'a>, constants: &[Constant], supply: Option<&'a Supply<'a>>) -> Located<Self> {
        let code = Code::default();
        let prologue = code.label();
        code.place(prologue);
        let mut lowering = Self {
            outline,
            constants: constants.iter().filter_map(|constant| Some((constant.id?, constant.bits))).collect(),
            supply,
            effort: Effort::default(),
            anywhere: code.variable(String::new(), 0, Home::AnyOf(Vec::new())),
            code,
            prologue,
            types: Types::new(outline.is_kernel),
            declared: HashMap::new(),
            variables: HashMap::new(),
            globals: HashMap::new(),
            refused: HashMap::new(),
            escaping: outline.escaping(),
            resources: Resources::default(),
            addresses: HashSet::new(),
            workgroup_size: [1; 3],
            callees: HashMap::new(),
            frame: None,
        };
        lowering.declare_all()?;
        Ok(lowering)
    }

    fn step(&self, position: usize) -> Result<Step<'a>> {
        let instruction = &self.outline.instructions[position];
        let Some(op) = instruction.op else { unsupported!() };
        let ty = instruction.result_type.map_or(Ok(Types::NONE), |id| self.ty(id))?;
        Ok(Step { op, ty, id: instruction.result.unwrap_or(0), operands: &instruction.operands })
    }

    /// Works on one instruction. One that may be valid but cannot be taken is an error only in a function
    /// that is to run. Elsewhere it gives `None`, and what uses its result fails for the same reason.
    fn attempt<T>(
        &mut self,
        position: usize,
        work: impl FnOnce(&mut Self, Step<'a>) -> Result<T>,
    ) -> Located<Option<T>> {
        let instruction = &self.outline.instructions[position];
        self.code.builder().span = self.outline.span(position);
        let size = self.code.builder().program.code.len() as u64;
        let step = within(limits::INSTRUCTIONS, size).and_then(|()| self.step(position));
        let fault = match step.and_then(|step| work(self, step)) {
            Ok(result) => return Ok(Some(result)),
            Err(fault) if matches!(fault, Fault::Invalid(_)) || self.supply.is_some() && self.frame.is_some() => {
                return Err(self.outline.locate(fault, position));
            }
            Err(Fault::Unsupported(what)) if what.is_empty() => Fault::Unsupported(name_of(instruction)),
            Err(fault) => fault,
        };
        let announced = instruction.word(0).filter(|_| instruction.op == Some(Spv::TypeForwardPointer));
        if let Some(id) = instruction.result.or(announced) {
            self.declared.remove(&id);
            self.refused.insert(id, fault);
        }
        Ok(None)
    }

    /// An instruction that has no effect, and so can be part of a constant. `None` for any other.
    fn pure(&mut self, step: Step) -> Option<Result<Form>> {
        self.address_operation(step)
            .or_else(|| self.integer(step))
            .or_else(|| self.float(step))
            .or_else(|| self.conversion(step))
            .or_else(|| self.composite(step))
            .or_else(|| self.chain_operation(step))
    }

    /// Any instruction of a block but its phis, its merge instruction and its terminator.
    fn operation(&mut self, step: Step) -> Result<Form> {
        let form = self
            .pure(step)
            .or_else(|| self.memory_operation(step))
            .or_else(|| self.synchronization(step))
            .or_else(|| self.workgroup_operation(step))
            .or_else(|| self.subgroup_operation(step))
            .or_else(|| self.image_operation(step));
        let form = form.unwrap_or_else(|| match step.op {
            Spv::Variable | Spv::UntypedVariableKHR => self.local_variable(step),
            Spv::FunctionCall => self.call(step),
            Spv::ExtInst => self.extended_instruction(step),
            op if super::sections::is_outside_functions(op) => invalid!("stands inside a function"),
            _ => unsupported!(),
        })?;
        Ok(self.with_precision(step, form))
    }

    fn extended_instruction(&mut self, step: Step) -> Result<Form> {
        let Some(set) = self.outline.instruction_set(step.operand(0)?) else { invalid!("needs an imported set") };
        let (number, inner) = (step.operand(1)?, step.after(2));
        let form = match set {
            "GLSL.std.450" => GlslStd450Op::from_u32(number).and_then(|op| self.glsl(op, inner)),
            "OpenCL.std" => OpenclStd100Op::from_u32(number).and_then(|op| self.opencl(op, inner)),
            _ => None,
        };
        form.unwrap_or_else(|| match step.operands[1] {
            Operand::Operation(name, _) => unsupported!("`{name}` of `{set}`"),
            _ => unsupported!("instruction {number} of `{set}`"),
        })
    }
}
