//! Registers that take a value from one of several places: phis, parameters and results.

use super::{Form, Lowering, Place};
use crate::ir::{Address, Home, Register, VariableId};
use crate::spirv::code::Number;
use crate::spirv::fault::Result;
use crate::spirv::outline::Id;
use crate::spirv::types::{Kind, Ty, Types};
use std::rc::Rc;

pub struct Channel {
    pub ty: Ty,
    pub registers: Vec<Register>,
    /// For a pointer or an image, stands for the variables of all that is sent.
    pub within: Option<VariableId>,
}

impl Lowering<'_> {
    pub(super) fn channel(&self, ty: Ty) -> Result<Channel> {
        let count = if self.types[ty].kind == Kind::Void { 0 } else { self.count(ty)? };
        Ok(Channel { ty, registers: (0..count).map(|_| self.code.reserve()).collect(), within: self.group_for(ty) })
    }

    fn group_for(&self, ty: Ty) -> Option<VariableId> {
        let points = matches!(self.types[ty].kind, Kind::Pointer { .. } | Kind::Image(_));
        points.then(|| self.code.variable(String::new(), 0, Home::AnyOf(Vec::new())))
    }

    fn add_origin(&self, group: Option<VariableId>, id: Id) -> Result<()> {
        match (group, &self.item(id)?.form) {
            (Some(group), Form::Pointer(Place::Memory { at, .. })) => self.code.include(group, at.within),
            (Some(group), Form::Numbers(_)) => self.code.include(group, self.anywhere),
            _ => {}
        }
        Ok(())
    }

    /// The numbers to move into the channel's registers.
    pub(super) fn feed(&self, channel: &Channel, id: Id) -> Result<Rc<[Number]>> {
        self.add_origin(channel.within, id)?;
        self.typed(id, channel.ty)
    }

    pub(super) fn received(&self, channel: &Channel) -> Form {
        self.pointing(channel.ty, channel.registers.iter().copied().map(Number::In).collect(), channel.within)
    }

    /// A value that is that of one of these ids.
    pub(super) fn one_of(&self, ty: Ty, numbers: Vec<Number>, ids: &[Id]) -> Result<Form> {
        let group = self.group_for(ty);
        ids.iter().try_for_each(|&id| self.add_origin(group, id))?;
        Ok(self.pointing(ty, numbers, group))
    }

    pub(super) fn pointing(&self, ty: Ty, numbers: Vec<Number>, within: Option<VariableId>) -> Form {
        let Some(within) = within else { return numbers.into() };
        let at = Address { pointer: self.code.register(numbers[0]), offset: 0, within };
        Form::Pointer(Place::Memory { at, pointee: self.pointee(ty).unwrap_or(Types::NONE) })
    }
}
