//! From the functions that a kernel reaches to a program.
//!
//! A register holds bits, whatever its type. The lowering of an instruction returns its results, and only
//! then are its destinations written, so it may read them all the while.

mod addresses;
mod atomics;
mod barriers;
mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod form;
mod fragments;
mod integer;
mod matrix;
mod memory;
mod operands;
mod variables;
mod warp;

use super::calls::{Calls, Instance, Reached};
use super::memory::Lasting;
use super::syntax::{Function, Module, Operand, Statement, unreadable};
use super::types::Type;
use super::{Purpose, WARP_SIZE};
use crate::arithmetic::Value;
use crate::error::{Result, unsupported, within};
use crate::expand::Scalars;
use crate::ir::{
    Accuracy, Builder, FloatRules, Instruction, Label, Op, Preset, Program, Register, Rounding, WidthRules,
};
use crate::{ReadError, limits};
use form::Form;
use kerf_model::{Job, Launch, Pass, Scalar, Span};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct Context<'m, 'a> {
    pub module: &'m Module<'a>,
    pub calls: &'m Calls<'m, 'a>,
    pub lasting: &'m Lasting,
    pub job: &'m Job,
    pub purpose: Purpose,
    pub is_observed: bool,
}

/// The results of an instruction, in the order of its destinations.
type Values = Vec<(Register, Scalar)>;

struct Lowering<'m, 'a> {
    context: Context<'m, 'a>,
    launch: &'m Launch,
    reached: &'m Reached,
    builder: Builder,
    variables: variables::Variables,
    /// The functions that are done.
    callable: HashMap<Instance, control::Callable>,
    frame: Frame<'m, 'a>,
    /// Whether the invocation is on its way out through its callers.
    has_exited: Register,
    carry: Register,
}

/// The function that is being lowered.
struct Frame<'m, 'a> {
    instance: Instance,
    function: &'m Function<'a>,
    /// For each of its registers.
    slots: Vec<Option<Register>>,
    is_read: Vec<bool>,
    is_address: Vec<bool>,
    /// Slots of registers that are dead.
    spare: Vec<Register>,
    /// For the first statement of each block.
    labels: HashMap<usize, Label>,
    may_exit: bool,
}

impl<'m, 'a> Frame<'m, 'a> {
    fn new(module: &'m Module<'a>, instance: Instance) -> Self {
        let function = &module.functions[instance.function];
        let (slots, is_address) = (vec![None; function.registers.len()], vec![false; function.registers.len()]);
        Self {
            instance,
            function,
            slots,
            is_read: Vec::new(),
            is_address,
            spare: Vec::new(),
            labels: HashMap::new(),
            may_exit: false,
        }
    }
}

pub fn program(context: Context, pass: &Pass) -> Result<Program> {
    let Context { module, calls, purpose, is_observed, .. } = context;
    let entry = calls.by_name.get(pass.entry.as_str()).copied().filter(|&entry| module.functions[entry].is_entry);
    let (Some(entry), Some(launch)) = (entry, &pass.launch) else {
        return Err(unreadable(Span::default(), format!("there is no kernel `{}`", pass.entry)));
    };
    let mut builder = Builder::default();
    builder.is_observed = is_observed;
    let program = &mut builder.program;
    (program.workgroup_size, program.subgroup_size, program.grain) = (launch.workgroup_size, Some(WARP_SIZE), 4);
    program.floats = FloatRules {
        accuracy: if purpose == Purpose::Judge { Accuracy::Ptx } else { Accuracy::OneTarget },
        keeps_order: true,
        never_fuses: true,
        widths: [WidthRules { rounding: Rounding::Nearest, keeps_subnormals: true, keeps_specials: true }; 3],
    };
    let (reached, entry) = (&calls.reached_from(entry)?, Instance { function: entry, depth: 0 });
    let (has_exited, carry, frame) = (builder.reserve(), builder.reserve(), Frame::new(module, entry));
    let (variables, callable) = Default::default();
    let mut lowering = Lowering { context, launch, reached, builder, variables, callable, frame, has_exited, carry };
    lowering.declare_variables()?;
    reached.instances.iter().try_for_each(|&instance| lowering.function(instance))?;
    lowering.builder.program.start = lowering.builder.program.address(lowering.callable[&entry].label);
    Ok(lowering.builder.program)
}

impl<'m, 'a> Lowering<'m, 'a> {
    /// A judge must know all that another GPU might run. An emulator need only know what it does run.
    fn statement(&mut self, statement: &'m Statement<'a>) -> Result<()> {
        let start = self.builder.program.code.len();
        self.builder.span = statement.span;
        match self.known_statement(statement) {
            Err(ReadError::Unsupported(why)) if !self.is_judging() => {
                self.builder.program.code.truncate(start);
                self.builder.program.spans.truncate(start);
                self.refuse(why.message);
            }
            other => other?,
        }
        self.builder.release(0);
        within(limits::INSTRUCTIONS, self.builder.program.code.len() as u64, statement.span)
    }

    fn refuse(&mut self, why: String) {
        self.builder.emit(Instruction::Refuse(why.into()));
        self.builder.emit(Instruction::Return);
        let rest = self.builder.label();
        self.builder.place(rest);
    }

    fn known_statement(&mut self, statement: &'m Statement<'a>) -> Result<()> {
        let mut form = Form::of(statement);
        let guard = statement.guard.as_ref().map(|guard| self.read(guard, Type::PREDICATE)).transpose()?;
        let skip = guard.filter(|_| statement.opcode != "bra").map(|guard| self.begin_if(guard));
        let values =
            if statement.opcode == "bra" { self.branch(&mut form, guard) } else { self.instruction(&mut form) }?;
        form.finish()?;
        let mut shown = match statement.destination().filter(|_| statement.opcode != "call") {
            Some(destination) => self.write(destination, &values)?,
            None => values,
        };
        if self.follow_addresses(statement) && self.context.is_observed {
            shown = shown.into_iter().map(|value| self.as_open(value)).collect();
        }
        if !shown.is_empty() {
            self.builder.observe(shown);
        }
        skip.into_iter().for_each(|skip| self.builder.place(skip));
        Ok(())
    }

    fn instruction(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        match form.statement.opcode {
            "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" if form.is_on_floats() => {
                self.float(form)
            }
            "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign" => self.float(form),
            "add" | "sub" | "addc" | "subc" => self.sum(form),
            "mul" | "mad" | "madc" | "mul24" | "mad24" => self.product(form),
            "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" => self.simple_integer(form),
            "dp4a" | "dp2a" => self.dot_product(form),
            "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" => self.logic(form),
            "popc" | "clz" | "bfind" | "brev" => self.count_bits(form),
            "bfe" | "bfi" | "szext" | "bmsk" => self.bit_field(form),
            "fns" => self.find_nth_bit(form),
            "lop3" => self.table_logic(form),
            "shf" => self.funnel_shift(form),
            "prmt" => self.permute(form),
            "set" | "setp" => self.compare(form),
            "selp" | "slct" => self.choose(form),
            "testp" => self.classify(form),
            "cvt" => self.convert(form),
            "mov" => self.copy(form),
            "ld" | "ldu" => self.load(form),
            "st" => self.store(form),
            "cp" => self.copy_async(form),
            "cvta" => self.convert_address(form),
            "isspacep" => self.test_space(form),
            "atom" | "red" => self.atomic(form),
            "bar" | "barrier" => self.barrier(form),
            "membar" | "fence" => self.fence(form),
            "shfl" => self.shuffle(form),
            "vote" | "match" | "redux" | "elect" | "activemask" => self.collective(form),
            "mma" => self.multiply_matrices(form),
            "wmma" => self.warp_matrix(form),
            "ldmatrix" | "stmatrix" | "movmatrix" => self.move_matrices(form),
            "call" => self.call(form),
            "brx" => self.branch_by_index(form),
            "ret" | "exit" | "trap" => self.leave(form),
            "nanosleep" | "prefetch" | "prefetchu" => Ok(form.as_hint()),
            _ => Err(form.refusal()),
        }
    }

    fn is_judging(&self) -> bool {
        self.context.purpose == Purpose::Judge
    }

    fn literal(&mut self, bits: u64) -> Register {
        self.builder.literal(bits)
    }

    fn unspecified(&mut self) -> Register {
        self.builder.preset(Preset::Constant(if self.is_judging() { Value::UNSPECIFIED } else { Value::exact(0) }))
    }

    /// `value`, which is only one GPU's if the condition holds.
    fn unspecified_if(&mut self, ty: Scalar, value: Register, condition: Register) -> Register {
        if self.is_judging() { self.ternary(Op::UnspecifiedIf, ty, [value, value, condition]) } else { value }
    }

    fn ternary(&mut self, op: Op, ty: Scalar, operands: [Register; 3]) -> Register {
        self.builder.apply(op, ty, operands)
    }

    fn unary(&mut self, op: Op, ty: Scalar, a: Register) -> Register {
        self.ternary(op, ty, [a; 3])
    }

    fn binary(&mut self, op: Op, ty: Scalar, a: Register, b: Register) -> Register {
        self.ternary(op, ty, [a, b, a])
    }

    /// With a constant for its second operand.
    fn by(&mut self, op: Op, ty: Scalar, a: Register, bits: u64) -> Register {
        let b = self.literal(bits & ty.mask());
        self.binary(op, ty, a, b)
    }

    fn select(&mut self, ty: Scalar, condition: Register, then: Register, otherwise: Register) -> Register {
        self.ternary(Op::Select, ty, [otherwise, then, condition])
    }

    /// Between integers. It extends by the sign of `from`.
    fn resize(&mut self, from: Scalar, to: Scalar, value: Register) -> Register {
        if from.size() == to.size() && from != Scalar::Bool { value } else { self.unary(Op::Convert(to), from, value) }
    }

    /// The code that follows runs only if the condition holds, until the label is placed.
    fn begin_if(&mut self, condition: Register) -> Label {
        let (then, otherwise) = (self.builder.label(), self.builder.label());
        self.builder.emit(Instruction::Branch { condition, then, otherwise });
        self.builder.place(then);
        otherwise
    }

    fn misfit<T>(&self, operand: &Operand) -> Result<T> {
        Err(match operand {
            Operand::Special(name, _) => unsupported(self.builder.span, &format!("the register `{name}`")),
            Operand::Name(name) => unreadable(self.builder.span, format!("it knows no `{name}` here")),
            _ => unreadable(self.builder.span, "an operand does not fit its instruction"),
        })
    }
}
