//! Checks instructions and writes their IR.

mod composite;
mod convert;
mod declarations;
mod integer;
mod operands;
mod type_declarations;

pub use declarations::Global;

use super::code::{Code, Number};
use super::fault::{Effort, Fault, Result, unsupported, within};
use super::outline::{Id, Outline};
use super::types::{Kind, Ty, Types};
use crate::ir::Address;
use crate::{ReadError, limits};
use kerf_model::{Constant, Job, Pass, Scalar};
use operands::Step;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone)]
struct Item {
    ty: Ty,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Numbers(Rc<[Number]>),
    Zero,
    Pointer(Place),
}

#[derive(Clone)]
enum Place {
    Memory { at: Address, pointee: Ty },
    Descriptors,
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

struct Frame;

impl Frame {
    fn visible(&self, _: Id) -> Option<&Item> {
        None
    }

    fn is_outside(&self) -> bool {
        true
    }
}

pub struct Lowering<'a> {
    outline: &'a Outline<'a>,
    constants: HashMap<u32, u64>,
    supply: Option<(&'a Job, &'a Pass)>,
    pub effort: Effort,
    code: Code,
    pub types: Types,
    declared: HashMap<Id, Ty>,
    pub variables: HashMap<Id, Global>,
    globals: HashMap<Id, Item>,
    refused: HashMap<Id, Fault>,
    frame: Frame,
}

impl<'a> Lowering<'a> {
    pub fn new(
        outline: &'a Outline<'a>,
        constants: &[Constant],
        supply: Option<(&'a Job, &'a Pass)>,
    ) -> std::result::Result<Self, ReadError> {
        let mut lowering = Self {
            outline,
            constants: constants.iter().filter_map(|constant| Some((constant.id?, constant.bits))).collect(),
            supply,
            effort: Effort::default(),
            code: Code::default(),
            types: Types::new(outline.is_kernel),
            declared: HashMap::new(),
            variables: HashMap::new(),
            globals: HashMap::new(),
            refused: HashMap::new(),
            frame: Frame,
        };
        lowering.declare_all()?;
        Ok(lowering)
    }

    pub fn check_functions(&mut self) -> std::result::Result<(), ReadError> {
        Ok(())
    }

    fn begin(&mut self, position: usize) -> Result<Step<'a>> {
        let instruction = &self.outline.instructions[position];
        let Some(op) = instruction.op else { unsupported!() };
        let ty = instruction.result_type.map_or(Ok(Types::NONE), |id| self.ty(id))?;
        Ok(Step { op, ty, id: instruction.result.unwrap_or(0), operands: &instruction.operands })
    }

    fn check_size(&self) -> Result<()> {
        within(limits::INSTRUCTIONS, self.code.builder().program.code.len() as u64)
    }

    fn constant_operation(&mut self, step: Step) -> Result<Form> {
        let form = self.integer(step).or_else(|| self.conversion(step)).or_else(|| self.composite(step));
        form.unwrap_or_else(|| self.bitcast_numbers(step))
    }

    fn hide_address(&self, _: Id, _: Ty, numbers: &Rc<[Number]>) -> Rc<[Number]> {
        numbers.clone()
    }

    fn in_manner(&self, _: Scalar, numbers: Rc<[Number]>) -> Rc<[Number]> {
        numbers
    }

    fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let Kind::Pointer { pointee, .. } = self.types[ty].kind { pointee } else { None }
    }

    fn one_of(&mut self, _: Ty, numbers: Vec<Number>, _: &[Id]) -> Result<Form> {
        Ok(numbers.into())
    }
}
