//! Functions, their blocks and their calls.

use super::channels::Channel;
use super::{Form, Item, Located, Lowering, Place, Step};
use crate::ReadError;
use crate::ir::{Home, Instruction, Label};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, invalid, unsupported};
use crate::spirv::flow::{Flow, Lifetimes};
use crate::spirv::outline::{Function, Id};
use crate::spirv::types::Kind;
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op as Spv};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub struct Callee {
    pub start: Label,
    pub parameters: Vec<Channel>,
    pub result: Channel,
}

/// The function that is being written.
pub struct Frame {
    pub callee: Rc<Callee>,
    pub flow: Flow,
    lifetimes: Lifetimes,
    /// One for each block, as are the channels of its phis, each with the phi's position.
    pub labels: Vec<Label>,
    pub phis: Vec<Rc<[(usize, Channel)]>>,
    /// Each with the block that defines it.
    values: HashMap<Id, (usize, Item)>,
    pub block: usize,
}

impl Frame {
    pub(super) fn visible(&self, id: Id) -> Option<&Item> {
        let (dominators, (block, item)) = (&self.flow.dominators, self.values.get(&id)?);
        (dominators.dominates(*block, self.block) || !dominators.reaches(self.block)).then_some(item)
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn frame(&self) -> &Frame {
        self.frame.as_ref().expect("only constants are outside functions")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frame.as_mut().expect("only constants are outside functions")
    }

    pub(super) fn is_used(&self, id: Id) -> bool {
        self.frame().lifetimes.end(id).is_some()
    }

    pub fn check_functions(&mut self) -> Located<()> {
        let mut all: Vec<_> = self.outline.functions.iter().map(|(&id, function)| (function.start, id)).collect();
        all.sort_unstable();
        self.end_prologue()?;
        for id in self.outline.call_order(all.into_iter().map(|(_, id)| id)) {
            if let Err(error @ ReadError::Invalid(_)) = self.function(id) {
                return Err(error);
            }
        }
        Ok(())
    }

    pub(super) fn function(&mut self, id: Id) -> Located<()> {
        let function = &self.outline.functions[&id];
        self.frame = None;
        let Some(callee) = self.attempt(function.start, |this, step| this.signature(function, step))? else {
            return Ok(());
        };
        let (callee, flow) = (Rc::new(callee), Flow::new(self.outline, function, &self.effort)?);
        let mut order = flow.order.clone();
        if self.supply.is_none() {
            order.extend((0..function.blocks.len()).filter(|&block| !flow.dominators.reaches(block)));
        }
        self.frame = Some(Frame {
            callee: callee.clone(),
            lifetimes: Lifetimes::new(self.outline, function, &flow),
            flow,
            labels: function.blocks.iter().map(|_| self.code.label()).collect(),
            phis: vec![Rc::default(); function.blocks.len()],
            values: HashMap::new(),
            block: 0,
        });
        self.code.place(callee.start);
        for (&position, channel) in function.parameters.iter().zip(&callee.parameters) {
            self.attempt(position, |this, step| this.parameter(step, channel))?;
        }
        for &block in &order {
            self.open_phis(function, block)?;
        }
        let done = order.iter().try_for_each(|&block| self.block(function, block));
        self.code.end_function();
        self.callees.insert(id, callee);
        done
    }

    fn signature(&self, function: &Function, step: Step) -> Result<Callee> {
        let Kind::Function { result, parameters } = &self.types[self.ty(step.operand(1)?)?].kind else {
            invalid!("needs a function type")
        };
        self.expect_same(step.id, step.ty, *result)?;
        let (declared, typed) = (function.parameters.len(), parameters.len());
        ensure!(declared == typed, "has {declared} parameters, and its type has {typed}");
        if function.blocks.is_empty() {
            let is_imported = self.outline.annotations.has(step.id, Decoration::LinkageAttributes);
            ensure!(is_imported, "has no blocks, and is not imported");
            unsupported!("the imported function {}", self.outline.title(step.id));
        }
        let parameters = parameters.iter().map(|&ty| self.channel(ty)).collect::<Result<_>>()?;
        Ok(Callee { start: self.code.label(), parameters, result: self.channel(*result)? })
    }

    fn parameter(&mut self, step: Step, channel: &Channel) -> Result<()> {
        self.expect_same(step.id, step.ty, channel.ty)?;
        let is_by_value = |word| word == FunctionParameterAttribute::ByVal as u32;
        let mut form = self.received(channel);
        if let Form::Pointer(Place::Memory { at, pointee }) = &mut form
            && self.outline.annotations.all(step.id, Decoration::FuncParamAttr).any(is_by_value)
        {
            let bytes = self.types[*pointee].size;
            let own =
                self.code.start_of(self.code.variable(self.outline.title(step.id), bytes as usize, Home::Private));
            self.copy_bytes(own, std::mem::replace(at, own), bytes);
        }
        self.define(step, form);
        Ok(())
    }

    /// A block's phis need their registers before any branch to it is written.
    fn open_phis(&mut self, function: &Function, block: usize) -> Located<()> {
        self.frame_mut().block = block;
        let mut channels = Vec::new();
        for &position in &function.blocks[block].phis {
            let channel = self.attempt(position, |this, step| {
                let flow = &this.frame().flow;
                let sources: HashSet<_> = this.outline.phi_sources(position).map(|it| flow.place(it.1)).collect();
                let expected = &flow.predecessors[block];
                let is_complete = expected.iter().all(|&source| sources.contains(&Some(source)));
                let fits = is_complete && step.operands.len() == 2 * expected.len();
                ensure!(fits, "needs one value for each of the {} blocks that branch to its own", expected.len());
                this.count(step.ty)?;
                let channel = this.channel(step.ty)?;
                this.define(step, this.received(&channel));
                Ok(channel)
            })?;
            channels.extend(channel.map(|channel| (position, channel)));
        }
        self.frame_mut().phis[block] = channels.into();
        Ok(())
    }

    fn block(&mut self, function: &'a Function, place: usize) -> Located<()> {
        let (block, instructions) = (&function.blocks[place], self.outline.instructions);
        self.frame_mut().block = place;
        self.code.builder().span = self.outline.span(block.start);
        self.code.place(self.frame().labels[place]);
        for (position, channel) in self.frame().phis[place].iter() {
            self.code.builder().span = self.outline.span(*position);
            self.observe(&Item { ty: channel.ty, form: self.received(channel) });
        }
        let mut may_declare = place == 0;
        for &position in &block.body[..block.body.len() - 1] {
            let declares = matches!(instructions[position].op, Some(Spv::Variable | Spv::UntypedVariableKHR));
            may_declare &= declares;
            self.code.begin(position);
            self.attempt(position, |this, step| {
                ensure!(!declares || may_declare, "must come first in the first block of its function");
                let form = this.operation(step)?;
                this.observe(&Item { ty: step.ty, form: form.clone() });
                this.define(step, form);
                Ok(())
            })?;
        }
        self.code.begin(block.terminator());
        self.end_block(block)?;
        self.code.end_block();
        Ok(())
    }

    fn observe(&self, item: &Item) {
        if let Form::Numbers(numbers) = &item.form
            && self.code.builder().is_observed
            && !self.types[item.ty].has_pointers
        {
            let types = self.types.leaves(item.ty).into_iter().map(|leaf| leaf.1);
            let parts: Vec<_> = numbers.iter().map(|&number| self.code.register(number)).zip(types).collect();
            self.code.builder().observe(parts);
        }
    }

    fn define(&mut self, step: Step, form: Form) {
        match (self.frame().lifetimes.end(step.id), &form) {
            (Some(end), Form::Pointer(Place::Memory { at, .. })) => self.code.keep(at.pointer, end),
            (Some(end), Form::Numbers(numbers)) => {
                for number in numbers.iter() {
                    if let Number::In(register) = number {
                        self.code.keep(*register, end);
                    }
                }
            }
            _ => {}
        }
        if step.id != 0 {
            let frame = self.frame_mut();
            frame.values.insert(step.id, (frame.block, Item { ty: step.ty, form }));
        }
    }

    pub(super) fn call(&self, step: Step) -> Result<Form> {
        let id = step.operand(0)?;
        let callee = match self.callees.get(&id) {
            Some(callee) => callee,
            None if self.refused.contains_key(&id) || !self.outline.functions.contains_key(&id) => {
                return Err(self.missing(id, "a function"));
            }
            None if self.outline.is_kernel || self.effort.spend(0).is_err() => unsupported!("recursion"),
            None => invalid!("calls {}, which leads back here", self.outline.spell(id)),
        };
        let is_entry = self.outline.entries.iter().any(|entry| entry.function == id);
        ensure!(!is_entry || self.outline.is_kernel, "calls an entry point");
        self.expect_same(step.id, step.ty, callee.result.ty)?;
        let (given, wanted) = (step.operands.len() - 1, callee.parameters.len());
        ensure!(given == wanted, "gives {given} arguments for {wanted} parameters");
        for (at, channel) in callee.parameters.iter().enumerate() {
            self.code.assign(&channel.registers, &self.feed(channel, step.operand(at + 1)?)?);
        }
        self.code.emit(Instruction::Call(callee.start));
        self.effort.spend(callee.result.registers.len() as u64)?;
        // The next call will overwrite the result's registers.
        let copies = callee.result.registers.iter().map(|&register| Number::In(self.code.copy(register)));
        Ok(self.pointing(step.ty, copies.collect(), callee.result.within))
    }
}
