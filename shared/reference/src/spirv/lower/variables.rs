//! Gives variables their memory, or their registers.

use super::{Form, Global, Lowering, Place, Step};
use crate::ir::{Home, Instruction, Preset};
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure, unsupported};
use crate::spirv::interface::is_bound;
use crate::spirv::outline::Id;
use crate::spirv::types::{Ty, Types};
use rspirv::spirv::{Decoration, Op as Spv, StorageClass};

/// A larger variable stays in memory, where an unused part of it costs less.
const MOST_HELD_NUMBERS: usize = 64;

impl Lowering<'_> {
    pub(super) fn is_needed(&self, id: Id) -> bool {
        self.supply.is_none_or(|supply| supply.used.contains(&id))
    }

    fn is_listed(&self, id: Id) -> bool {
        self.supply.is_some_and(|supply| self.outline.instructions[supply.entry.position].ids().any(|it| it == id))
    }

    pub(super) fn global_variable(&mut self, id: Id, global: Global) -> Result<Place> {
        let is_constant = self.outline.annotations.has(id, Decoration::Constant);
        let place = match global.class {
            // A block that is only listed still lends its initializer to those that it aliases.
            StorageClass::Workgroup if self.is_needed(id) || self.is_listed(id) => {
                self.workgroup_variable(id, global)?
            }
            _ if !self.is_needed(id) => self.in_memory(id, global.data, Home::AnyOf(Vec::new())),
            StorageClass::Private => self.private_variable(id, global)?,
            class if is_bound(class) && !self.outline.is_kernel => self.resource(id, global)?,
            StorageClass::UniformConstant => self.table(id, global)?,
            StorageClass::CrossWorkgroup if is_constant => self.table(id, global)?,
            class => unsupported!("variables of the class `{class:?}`"),
        };
        Ok(self.as_declared(global, place))
    }

    pub(super) fn local_variable(&self, step: Step) -> Result<Form> {
        let local = self.variable_declaration(step)?;
        ensure!(local.class == StorageClass::Function, "inside a function must be of the class `Function`");
        Ok(Form::Pointer(self.as_declared(local, self.private_variable(step.id, local)?)))
    }

    /// An untyped pointer forgets the type of its variable.
    fn as_declared(&self, global: Global, place: Place) -> Place {
        match (place, self.pointee(global.pointer)) {
            (Place::Memory { at, .. }, None) => Place::Memory { at, pointee: Types::NONE },
            (place, _) => place,
        }
    }

    fn in_memory(&self, id: Id, pointee: Ty, home: Home) -> Place {
        let variable = self.code.variable(self.outline.title(id), self.types[pointee].size as usize, home);
        Place::Memory { at: self.code.start_of(variable), pointee }
    }

    /// A place for one invocation alone. `held` gives its numbers, if it needs no address.
    pub(super) fn private_place(&self, id: Id, pointee: Ty, held: impl FnOnce(usize) -> Vec<Number>) -> Place {
        let count = self.types[pointee].numbers;
        let is_typed = self.outline.definition(id).is_some_and(|it| it.op == Some(Spv::Variable));
        if self.escaping.contains(&id) || count > MOST_HELD_NUMBERS || !is_typed {
            return self.in_memory(id, pointee, Home::Private);
        }
        let variable = self.code.variable(self.outline.title(id), 0, Home::Private);
        Place::Held { numbers: held(count).into(), variable, pointee }
    }

    fn private_variable(&self, id: Id, global: Global) -> Result<Place> {
        let reserved = |count| (0..count).map(|_| Number::In(self.code.reserve())).collect();
        let place = self.private_place(id, global.data, reserved);
        match (&place, global.initializer) {
            (Place::Memory { at, .. }, None) => self.code.emit(Instruction::Forget(at.within)),
            (Place::Memory { at, .. }, Some(value)) if self.is_null(value) => {
                self.code.emit(Instruction::Zero(at.within))
            }
            (_, Some(value)) => self.store(&place, global.data, &self.numbers(value)?)?,
            (_, None) => {
                let unwritten = vec![self.code.preset(Preset::Unwritten); self.types[global.data].numbers];
                self.store(&place, global.data, &unwritten)?
            }
        }
        Ok(place)
    }

    fn is_null(&self, id: Id) -> bool {
        self.item(id).is_ok_and(|item| matches!(item.form, Form::Zero))
    }

    fn workgroup_variable(&mut self, id: Id, global: Global) -> Result<Place> {
        let is_undefined = |id| self.outline.definition(id).is_some_and(|it| it.op == Some(Spv::Undef));
        let initializer = global.initializer.filter(|&id| !is_undefined(id));
        ensure!(initializer.is_none_or(|id| self.is_null(id)), "of the class `Workgroup` can only start as zero");
        let (zeroed, pointee) = (initializer.is_some(), global.data);
        if !self.outline.annotations.has(self.types[pointee].id, Decoration::Block) {
            return Ok(self.in_memory(id, pointee, Home::Workgroup { zeroed }));
        }
        let new = || self.code.variable(self.outline.title(id), 0, Home::Workgroup { zeroed });
        let shared = *self.resources.workgroup_blocks.get_or_insert_with(new);
        let at = self.code.start_of(shared);
        let variable = &mut self.code.builder().program.variables[shared];
        variable.size = variable.size.max(self.types[pointee].size as usize);
        if zeroed {
            variable.home = Home::Workgroup { zeroed };
        }
        Ok(Place::Memory { at, pointee })
    }

    fn table(&self, id: Id, global: Global) -> Result<Place> {
        let Some(initializer) = global.initializer else { unsupported!("a constant variable without an initializer") };
        let numbers = self.numbers(initializer)?;
        let entry = |((offset, ty), number): ((u32, _), &Number)| Some((offset as usize, ty, number.constant()?));
        let entries = self.types.leaves(global.data).into_iter().zip(&*numbers).map(entry).collect::<Option<_>>();
        let Some(entries) = entries else { unsupported!("a constant variable that holds pointers or computed floats") };
        Ok(self.in_memory(id, global.data, Home::Table(entries)))
    }
}
