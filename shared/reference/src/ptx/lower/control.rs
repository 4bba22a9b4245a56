//! Functions, branches and calls.

use super::{Form, Frame, Lowering, Values};
use crate::error::{Result, unsupported};
use crate::ir::{Home, Instruction, Label, Register, VariableId};
use crate::limits::RECURSION;
use crate::ptx::calls::{Call, Instance};
use crate::ptx::flow::Flow;
use crate::ptx::memory::function_address;
use crate::ptx::syntax::{Operand, unreadable};
use crate::ptx::types::{Space, Type};
use kerf_model::Scalar;

#[derive(Clone)]
pub struct Callable {
    pub label: Label,
    parameters: Vec<Formal>,
    results: Vec<Formal>,
    may_exit: bool,
}

#[derive(Clone, Copy)]
enum Formal {
    Register(Register, Type),
    Variable(VariableId),
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn function(&mut self, instance: Instance) -> Result<()> {
        self.frame = Frame::new(self.context.module, instance);
        let (function, flow, label) =
            (self.frame.function, &self.reached.flows[&instance.function], self.builder.label());
        self.frame.labels = flow.blocks.iter().map(|block| (block.statements.start, self.builder.label())).collect();
        self.frame.is_read.clone_from(&flow.is_read);
        self.builder.span = function.span;
        self.builder.place(label);
        self.prologue(instance.function, flow)?;
        for block in flow.order.iter().map(|&block| &flow.blocks[block]) {
            self.builder.place(self.frame.labels[&block.statements.start]);
            for at in block.statements.clone() {
                // Every register costs memory in every invocation, so the short-lived ones share.
                let mut short_lived = Vec::new();
                function.statements[at]
                    .registers(|it, _| short_lived.extend(flow.last_mention[it].map(|last| (it, last))));
                for &(register, _) in &short_lived {
                    let Frame { slots, spare, .. } = &mut self.frame;
                    slots[register] = slots[register].or_else(|| spare.pop());
                }
                self.statement(&function.statements[at])?;
                let dead = short_lived.iter().filter(|(_, last)| *last == at);
                self.frame.spare.extend(dead.filter_map(|&(register, _)| self.frame.slots[register].take()));
            }
            match block.statements.is_empty() {
                true => self.builder.emit(Instruction::Return),
                false => self.builder.jump(self.frame.labels[&block.statements.end]),
            }
        }
        let (parameters, results) = (self.formals(&function.parameters)?, self.formals(&function.results)?);
        self.builder.end_function();
        self.callable.insert(instance, Callable { label, parameters, results, may_exit: self.frame.may_exit });
        Ok(())
    }

    fn prologue(&mut self, function: usize, flow: &Flow) -> Result<()> {
        let (is_entry, no, unspecified) = (self.frame.function.is_entry, self.literal(0), self.unspecified());
        if is_entry {
            self.builder.emit(Instruction::Move { to: self.has_exited, from: no });
            self.builder.emit(Instruction::Move { to: self.carry, from: no });
        }
        for &register in &flow.unwritten {
            let to = self.slot(register);
            self.builder.emit(Instruction::Move { to, from: unspecified });
        }
        for (index, variable) in self.context.module.variables.iter().enumerate() {
            if variable.space == Space::Local && variable.owner.map_or(is_entry, |owner| owner == function) {
                let id = self.variable(index)?;
                self.builder.emit(Instruction::Forget(id));
            }
        }
        Ok(())
    }

    fn formals(&mut self, operands: &[Operand<'a>]) -> Result<Vec<Formal>> {
        let formal = |operand: &Operand<'a>| match *operand {
            Operand::Register(it) => Ok(Formal::Register(self.slot(it), self.frame.function.registers[it])),
            Operand::Symbol(symbol) => self.variable(symbol).map(Formal::Variable),
            _ => self.misfit(operand),
        };
        operands.iter().flat_map(Operand::parts).map(formal).collect()
    }

    fn targets(&self, form: &Form<'m, 'a>) -> Result<Vec<Label>> {
        Ok(self.frame.function.targets(form.statement)?.iter().map(|target| self.frame.labels[target]).collect())
    }

    pub(super) fn branch(&mut self, form: &mut Form<'m, 'a>, guard: Option<Register>) -> Result<Values> {
        form.take("uni");
        let ([_], &[then]) = (form.exactly()?, &self.targets(form)?[..]) else { return Err(form.wrong_count()) };
        let Some(condition) = guard else {
            self.builder.jump(then);
            return Ok(Vec::new());
        };
        let statements = &self.frame.function.statements;
        let next = statements.partition_point(|it| it.span.start <= form.statement.span.start);
        self.builder.emit(Instruction::Branch { condition, then, otherwise: self.frame.labels[&next] });
        Ok(Vec::new())
    }

    pub(super) fn branch_by_index(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        form.one_of(&["idx"])?;
        form.take("uni");
        let ([index, _], default) = (form.exactly()?, self.builder.label());
        let (selector, cases) = (self.read(index, Type::WORD)?, (0..).zip(self.targets(form)?).collect());
        self.builder.emit(Instruction::Switch { selector, cases, default });
        self.builder.place(default);
        self.stop("an index past the end of a list of branch targets");
        Ok(Vec::new())
    }

    pub(super) fn leave(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let ([], _) = (form.exactly()?, form.take("uni"));
        match form.statement.opcode {
            "ret" => self.builder.emit(Instruction::Return),
            "exit" => self.exit(),
            _ => self.stop("a trap"),
        }
        Ok(Vec::new())
    }

    fn stop(&mut self, what: &'static str) {
        let condition = self.literal(1);
        self.builder.emit(Instruction::Forbid { condition, what });
        self.exit();
    }

    /// Each caller returns in its turn.
    fn exit(&mut self) {
        let from = self.literal(1);
        self.builder.emit(Instruction::Move { to: self.has_exited, from });
        self.builder.emit(Instruction::Return);
        self.frame.may_exit = true;
    }

    pub(super) fn call(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        form.take("uni");
        let (call, end) = (Call::of(form.statement)?, self.builder.label());
        match (call.callee, &self.context.calls.callees(&call)[..]) {
            (Operand::Name(_), &[callee]) => self.call_one(callee, &call)?,
            (Operand::Name("__assertfail"), _) => self.stop("a failed assertion"),
            // What it prints is not compared.
            (Operand::Name("vprintf"), _) => {
                let count = Formal::Register(self.unspecified(), Type::WORD);
                call.results.iter().try_for_each(|result| self.take_result(result, count))?;
            }
            (Operand::Name(name), _) => {
                return Err(unsupported(self.builder.span, &format!("the external function `{name}`")));
            }
            (pointer, callees) => {
                let (selector, default) = (self.read(pointer, Type::of(Scalar::U64))?, self.builder.label());
                let cases: Box<[_]> = callees.iter().map(|&it| (function_address(it), self.builder.label())).collect();
                self.builder.emit(Instruction::Switch { selector, cases: cases.clone(), default });
                for (&callee, (_, label)) in callees.iter().zip(cases) {
                    self.builder.place(label);
                    self.call_one(callee, &call)?;
                    self.builder.jump(end);
                }
                self.builder.place(default);
                self.stop("a call through a pointer to no function of that type");
            }
        }
        self.builder.place(end);
        Ok(Vec::new())
    }

    fn call_one(&mut self, callee: usize, call: &Call<'m, 'a>) -> Result<()> {
        let Some(instance) = self.reached.callee(self.frame.instance, callee) else {
            self.refuse(format!("this call goes past kerf's limit of {} {}", RECURSION.most, RECURSION.unit));
            return Ok(());
        };
        let Callable { label, parameters, results, may_exit } = self.callable[&instance].clone();
        let [arguments, places] =
            [call.arguments, call.results].map(|all| Vec::from_iter(all.iter().flat_map(Operand::parts)));
        let is_kernel = self.context.module.functions[callee].is_entry;
        if is_kernel || arguments.len() != parameters.len() || places.len() != results.len() {
            return Err(unreadable(self.builder.span, "the call does not fit its function"));
        }
        arguments
            .into_iter()
            .zip(parameters)
            .try_for_each(|(argument, formal)| self.pass_argument(argument, formal))?;
        self.builder.emit(Instruction::Call(label));
        if may_exit {
            let stays = self.begin_if(self.has_exited);
            self.exit();
            self.builder.place(stays);
        }
        places.into_iter().zip(results).try_for_each(|(place, formal)| self.take_result(place, formal))
    }

    /// The type in which a register stands for a whole `.param` variable, or the other way round.
    fn as_number(&self, variable: VariableId, operand: &Operand) -> Result<Type> {
        let bits = 8 * self.builder.program.variables[variable].size as u64;
        Scalar::unsigned_of_bits(bits).map_or_else(|| self.misfit(operand), |scalar| Ok(Type::of(scalar)))
    }

    fn copy_variable(&mut self, to: VariableId, from: VariableId) -> Result<()> {
        let [target, source] = [to, from].map(|id| &self.builder.program.variables[id]);
        if target.size != source.size || !matches!(target.home, Home::Private) {
            return Err(unreadable(self.builder.span, format!("{} does not fit {}", source.name, target.name)));
        }
        let (bytes, to, from) = (target.size as u32, self.builder.start_of(to), self.builder.start_of(from));
        self.builder.emit(Instruction::Copy { to, from, bytes });
        Ok(())
    }

    fn pass_argument(&mut self, argument: &Operand<'a>, formal: Formal) -> Result<()> {
        match (argument, formal) {
            (&Operand::Symbol(symbol), Formal::Variable(to)) => {
                self.variable(symbol).and_then(|from| self.copy_variable(to, from))?
            }
            (&Operand::Symbol(symbol), Formal::Register(to, ty)) => {
                let at = self.variable(symbol).map(|from| self.builder.start_of(from))?;
                let from = self.load_from(ty.whole(), at);
                self.builder.emit(Instruction::Move { to, from });
            }
            (_, Formal::Register(to, ty)) => {
                let from = self.read(argument, ty)?;
                self.builder.emit(Instruction::Move { to, from });
            }
            (_, Formal::Variable(to)) => {
                let (ty, at) = (self.as_number(to, argument)?, self.builder.start_of(to));
                let value = self.read(argument, ty)?;
                self.store_to(ty.scalar, at, value);
            }
        }
        Ok(())
    }

    fn take_result(&mut self, place: &Operand<'a>, formal: Formal) -> Result<()> {
        match (place, formal) {
            (&Operand::Symbol(symbol), Formal::Variable(from)) => {
                self.variable(symbol).and_then(|to| self.copy_variable(to, from))
            }
            (&Operand::Symbol(symbol), Formal::Register(from, ty)) => {
                let at = self.variable(symbol).map(|to| self.builder.start_of(to))?;
                self.store_to(ty.whole(), at, from);
                Ok(())
            }
            (_, Formal::Register(from, ty)) => self.write(place, &[(from, ty.whole())]).map(drop),
            (_, Formal::Variable(from)) => {
                let (ty, at) = (self.as_number(from, place)?.scalar, self.builder.start_of(from));
                let value = self.load_from(ty, at);
                self.write(place, &[(value, ty)]).map(drop)
            }
        }
    }
}
