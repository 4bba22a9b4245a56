//! The program's variables, and the state space of each.

use super::Lowering;
use crate::arithmetic::Value;
use crate::error::{Result, unsupported};
use crate::ir::{Home, Pointer, VariableId};
use crate::ptx::memory::address_in;
use crate::ptx::syntax::{Operand, Variable, unreadable};
use crate::ptx::types::Space;
use kerf_model::{Argument, Scalar};
use std::collections::HashMap;

#[derive(Default)]
pub struct Variables {
    /// By the index in the module, and for a function's private ones the level of recursion.
    ids: HashMap<(usize, u64), VariableId>,
    /// For each of [`Space::ALL`], those that a pointer can point into.
    pub in_space: [Vec<VariableId>; 5],
    /// What stands for any of those, and last what stands for any at all.
    any: [VariableId; 6],
    /// Workgroup memory that only the lowering of some instruction knows, by its name.
    hidden: Vec<(&'static str, VariableId)>,
}

impl Variables {
    pub fn any_in(&self, space: Option<Space>) -> VariableId {
        self.any[space.map_or(Space::ALL.len(), |space| space as usize)]
    }
}

impl Lowering<'_, '_> {
    /// All that a pointer can point into. They come first, so that short pointers can tell them apart.
    pub(super) fn declare_variables(&mut self) -> Result<()> {
        let (module, lasting) = (self.context.module, self.context.lasting);
        for (id, buffer) in self.context.job.buffers.iter().chain(&lasting.own_buffers).enumerate() {
            let variable = lasting.ids.iter().position(|it| *it == Some(id)).map(|index| &module.variables[index]);
            let name = variable.map_or(buffer.name.as_str(), |variable| variable.name);
            self.builder.variable(format!("`{name}`"), 0, Home::Buffer(buffer.name.clone()));
            self.variables.in_space[variable.map_or(Space::Global, |it| it.space) as usize].push(id);
        }
        self.variables.ids =
            lasting.ids.iter().enumerate().filter_map(|(index, id)| Some(((index, 0), (*id)?))).collect();
        let name = "dynamic shared memory".into();
        let dynamic = self.builder.variable(name, self.launch.shared_bytes as usize, Home::Workgroup { zeroed: false });
        self.variables.in_space[Space::Shared as usize].push(dynamic);
        self.declare_arguments()?;
        let is_formal =
            |index: usize, owner: usize| module.functions[owner].parameters.contains(&Operand::Symbol(index));
        let mut depths = HashMap::from([(None, vec![0])]);
        self.reached.instances.iter().for_each(|it| depths.entry(Some(it.function)).or_default().push(it.depth));
        for (index, variable) in module.variables.iter().enumerate() {
            let Some(depths) = depths.get(&variable.owner) else { continue };
            match (variable.space, variable.owner) {
                _ if self.variables.ids.contains_key(&(index, 0)) => {}
                (Space::Shared, _) if variable.is_extern => _ = self.variables.ids.insert((index, 0), dynamic),
                (Space::Shared, _) => {
                    let id = self.declare((index, 0), Home::Workgroup { zeroed: false });
                    self.variables.in_space[Space::Shared as usize].push(id);
                }
                // A function's parameter is in local memory once its address is taken.
                (space, owner) if space == Space::Local || owner.is_some_and(|owner| is_formal(index, owner)) => {
                    for &depth in depths {
                        let id = self.declare((index, depth), Home::Private);
                        self.variables.in_space[Space::Local as usize].push(id);
                    }
                }
                _ => {}
            }
        }
        let (spaces, all) = (self.variables.in_space.clone(), self.variables.in_space.concat());
        for (index, variables) in spaces.into_iter().chain([all]).enumerate() {
            self.variables.any[index] = self.builder.variable("memory".into(), 0, Home::AnyOf(variables));
        }
        Ok(())
    }

    fn declare_arguments(&mut self) -> Result<()> {
        let (kernel, arguments) = (self.frame.function, &self.launch.arguments);
        if kernel.parameters.len() != arguments.len() {
            let why = format!("it has {} parameters, and the case gives {}", kernel.parameters.len(), arguments.len());
            return Err(unreadable(kernel.span, why));
        }
        for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
            let (&Operand::Symbol(index), Some(bytes)) = (parameter, bytes_of(argument)) else {
                return Err(unsupported(kernel.span, "this kind of parameter"));
            };
            let bytes = bytes.into_iter().enumerate().take(self.context.module.variables[index].size);
            let table = bytes.map(|(at, byte)| (at, Scalar::U8, Value::exact(byte.into()))).collect();
            let id = self.declare((index, 0), Home::Table(table));
            self.variables.in_space[Space::Param as usize].push(id);
        }
        Ok(())
    }

    fn declare(&mut self, key: (usize, u64), home: Home) -> VariableId {
        let Variable { name, size, .. } = self.context.module.variables[key.0];
        let id = self.builder.variable(format!("`{name}`"), size, home);
        self.variables.ids.insert(key, id);
        id
    }

    /// What is left to be declared here are results and the arguments of calls, which only names reach.
    pub(super) fn variable(&mut self, index: usize) -> Result<VariableId> {
        let variable = &self.context.module.variables[index];
        let is_private = variable.owner.is_some() && matches!(variable.space, Space::Local | Space::Param);
        let key = (index, if is_private { self.frame.instance.depth } else { 0 });
        match (self.variables.ids.get(&key), variable) {
            (Some(&id), _) => Ok(id),
            (None, Variable { space: Space::Param, .. }) => Ok(self.declare(key, Home::Private)),
            (None, Variable { name, .. }) => Err(unsupported(self.builder.span, &format!("the external `{name}`"))),
        }
    }

    /// In its own state space.
    pub(super) fn address_of(&mut self, index: usize) -> Result<u64> {
        let (id, space) = (self.variable(index)?, self.context.module.variables[index].space);
        let is_near = id < Pointer::SHORT_VARIABLES && self.builder.program.variables[id].size < Pointer::SHORT_REACH;
        if is_near || space == Space::Global {
            return Ok(address_in(space, id));
        }
        Err(unsupported(self.builder.span, "so many variables outside global memory, or one so large"))
    }

    pub(super) fn hidden_variable(&mut self, name: &'static str, size: usize) -> VariableId {
        if let Some(&(_, id)) = self.variables.hidden.iter().find(|(known, _)| *known == name) {
            return id;
        }
        let id = self.builder.variable(name.into(), size, Home::Workgroup { zeroed: true });
        self.variables.hidden.push((name, id));
        id
    }
}

fn bytes_of(argument: &Argument) -> Option<Vec<u8>> {
    match argument {
        Argument::Buffer(index) => Some(Pointer::to(*index).0.to_le_bytes().into()),
        Argument::Value(bytes) => Some(bytes.clone()),
        Argument::Local => None,
    }
}
