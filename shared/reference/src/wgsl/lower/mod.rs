//! Writes the IR of a pipeline.
//!
//! A small value without arrays is one register for each of its scalars; any other lies in a private
//! variable of the expression that made it. A `var` lives in registers too, unless it needs an address.
//! Reading such a `var` copies nothing, since no expression can change it.

mod entry;
mod expression;
mod foreign;
mod memory;
mod statement;

use super::pipeline::Pipeline;
use super::tree::{Declares, Function, Global, Module};
use super::types::{Count, Footprint, Space, Ty, Types};
use crate::arithmetic::Value;
use crate::error::{Result, unsupported, within};
use crate::expand::Scalars;
use crate::ir::{Address, Builder, Home, Instruction, Label, Op, Preset, Program, Register};
use crate::limits;
use kerf_model::{Buffer, Scalar};
use std::collections::{HashMap, HashSet};

const MOST_NUMBERS_IN_REGISTERS: u64 = 64;

/// A value, or the place that a pointer or reference stands for. Its type tells which.
#[derive(Clone, Debug)]
enum Operand {
    Registers(Vec<Register>),
    Memory(Place),
}

#[derive(Clone, Copy, Debug)]
struct Place {
    at: Address,
    /// For an array whose type does not fix its length, or a structure that ends in one; in bytes for a `buffer`.
    length: Option<Register>,
}

#[derive(Clone)]
struct Callee {
    start: Label,
    parameters: Vec<Operand>,
    result: Operand,
}

#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Option<Label>,
    on_continue: Option<Label>,
}

struct Lowering<'a> {
    pipeline: &'a Pipeline<'a>,
    module: &'a Module,
    types: &'a Types,
    buffers: &'a [Buffer],
    code: Builder,
    globals: HashMap<usize, Place>,
    callees: HashMap<usize, Callee>,
    /// Constants that are in memory, by the address of their numbers.
    tables: HashMap<(*const Value, Ty), Address>,
    /// Where the statements start that a trace has been shown.
    marked: HashSet<u32>,
    // Of the function that is being written.
    function: &'a Function,
    locals: Vec<Operand>,
    result: Operand,
    exits: Exits,
}

pub fn lower(pipeline: &Pipeline, buffers: &[Buffer], is_observed: bool) -> Result<Program> {
    let module = pipeline.module;
    let foreign = pipeline.declarations.iter().filter_map(|declaration| declaration.foreign.as_ref());
    if let Some((construct, span)) = foreign.min_by_key(|(_, span)| span.start) {
        return Err(unsupported(*span, construct));
    }
    let mut lowering = Lowering {
        pipeline,
        module,
        types: &module.types,
        buffers,
        code: Builder::default(),
        globals: HashMap::new(),
        callees: HashMap::new(),
        tables: HashMap::new(),
        marked: HashSet::new(),
        function: &module.functions[pipeline.entry.function],
        locals: Vec::new(),
        result: Operand::NOTHING,
        exits: Exits::default(),
    };
    lowering.code.is_observed = is_observed;
    lowering.code.program.grain = if module.has_f16 { 2 } else { 4 };
    for declaration in &pipeline.declarations {
        match declaration.declares {
            Declares::Global(index) => {
                let place = lowering.global(&module.globals[index])?;
                lowering.globals.insert(index, place);
            }
            Declares::Function(index) => lowering.function(index)?,
            _ => {}
        }
    }
    lowering.start()?;
    let mut program = lowering.code.program;
    program.folded = pipeline.declarations.iter().flat_map(|declaration| &declaration.folded).copied().collect();
    program.workgroup_size = pipeline.workgroup_size;
    Ok(program)
}

impl Operand {
    const NOTHING: Self = Self::Registers(Vec::new());

    fn at(at: Address) -> Self {
        Self::Memory(Place { at, length: None })
    }

    fn registers(&self) -> &[Register] {
        match self {
            Self::Registers(registers) => registers,
            Self::Memory(_) => unreachable!("a value of this type is in registers"),
        }
    }

    fn place(&self) -> Place {
        match self {
            Self::Memory(place) => *place,
            Self::Registers(_) => unreachable!("what needs an address is in memory"),
        }
    }
}

impl<'a> Lowering<'a> {
    fn fits_registers(&self, ty: Ty) -> bool {
        let facts = self.types.facts(ty);
        !facts.has_array && facts.numbers <= MOST_NUMBERS_IN_REGISTERS
    }

    fn integer(&mut self, op: Op, a: Register, b: Register) -> Register {
        self.code.apply(op, Scalar::U32, [a, b, a])
    }

    fn integer_by(&mut self, op: Op, a: Register, b: u64) -> Register {
        let b = self.code.literal(b);
        self.integer(op, a, b)
    }

    fn check_size(&self) -> Result<()> {
        let program = &self.code.program;
        within(limits::INSTRUCTIONS, program.code.len().max(program.variables.len()) as u64, self.code.span)
    }

    fn global(&mut self, global: &Global) -> Result<Place> {
        let store = global.view.store;
        if store.is_handle() {
            return self.declare_texture(global);
        }
        let (count, stride) = match store {
            Ty::Buffer(size) => (size, 1),
            _ => self.types.elements(store).map_or((Count::Runtime, 0), |(_, count, stride)| (count, stride)),
        };
        let count = self.pipeline.length(count).filter(|_| self.has_length(store));
        let size = count.map_or(self.types.least_size(store), |count| u64::from(count) * u64::from(stride));
        within(limits::TYPE_BYTES, size, global.span)?;
        let home = match global.view.space {
            Space::Private => Home::Private,
            Space::Workgroup => Home::Workgroup { zeroed: true },
            _ => Home::Buffer(global.name.clone()),
        };
        let variable = self.code.variable(format!("`{}`", global.name), size as usize, home);
        let length = match self.types.runtime_tail(store) {
            Some((offset, stride)) => Some(self.code.preset(Preset::Length { buffer: variable, offset, stride })),
            None => count.map(|count| self.code.literal(count.into())),
        };
        Ok(Place { at: self.code.start_of(variable), length })
    }

    fn has_length(&self, store: Ty) -> bool {
        matches!(store, Ty::Buffer(_)) || self.types.facts(store).footprint != Footprint::Fixed
    }

    /// Where a caller leaves an argument, or a function its result. Only the address of a large value is passed.
    fn channel(&mut self, ty: Ty) -> Operand {
        let view = self.types.view_of(ty);
        if ty.is_handle() {
            return Operand::Registers(vec![self.code.reserve()]);
        }
        if view.is_none() && self.fits_registers(ty) {
            return Operand::Registers((0..self.types.facts(ty).numbers).map(|_| self.code.reserve()).collect());
        }
        let within = self.code.variable(String::new(), 0, Home::AnyOf(Vec::new()));
        let length = view.filter(|view| self.has_length(view.store)).map(|_| self.code.reserve());
        Operand::Memory(Place { at: Address { pointer: self.code.reserve(), offset: 0, within }, length })
    }

    fn send(&mut self, channel: &Operand, value: &Operand) {
        let Operand::Memory(to) = *channel else {
            return self.code.assign(channel.registers(), value.registers(), self.code.temporaries());
        };
        let from = value.place();
        self.code.emit(Instruction::Point { to: to.at.pointer, at: from.at });
        if let Some((to, from)) = to.length.zip(from.length) {
            self.code.emit(Instruction::Move { to, from });
        }
        if let Home::AnyOf(variables) = &mut self.code.program.variables[to.at.within].home {
            variables.push(from.at.within);
        }
    }

    fn function(&mut self, index: usize) -> Result<()> {
        let function = &self.module.functions[index];
        let parameters: Vec<_> =
            function.locals[..function.parameters].iter().map(|local| self.channel(local.ty)).collect();
        self.result = self.channel(function.result.unwrap_or(Ty::Void));
        self.function = function;
        self.locals.clone_from(&parameters);
        self.locals.resize(function.locals.len(), Operand::NOTHING);
        let start = self.code.label();
        self.code.place(start);
        self.block(&function.body)?;
        self.code.end_function();
        self.callees.insert(index, Callee { start, parameters, result: self.result.clone() });
        Ok(())
    }
}
