//! The memory that lasts from pass to pass: the job's buffers, and the module's `.global` and `.const` variables.
//!
//! Every program starts with these variables in this order, so that a pointer means the same in each pass.

use super::syntax::{Initial, Module, Variable, unreadable};
use super::types::Space;
use crate::error::{Result, unsupported, within};
use crate::ir::{Pointer, VariableId};
use kerf_model::{Argument, Buffer, Job, Slot, limits};

pub struct Lasting {
    /// For the variables that the job does not fill. They follow its buffers.
    pub own_buffers: Vec<Buffer>,
    /// For each variable of the module.
    pub ids: Vec<Option<VariableId>>,
}

/// No variable's pointer is as small, and no function's is null.
pub fn function_address(function: usize) -> u64 {
    8 * (function as u64 + 1)
}

/// What `mov` gives for a variable's name.
pub fn address_in(space: Space, variable: VariableId) -> u64 {
    if space == Space::Global { Pointer::to(variable).0 } else { Pointer::to(variable).shortened() }
}

impl Lasting {
    pub fn new(module: &Module, job: &Job) -> Result<Self> {
        let arguments = || job.passes.iter().flat_map(|pass| &pass.launch).flat_map(|launch| &launch.arguments);
        let fills = |index: &usize, variable: &Variable| {
            job.buffers[*index].name == variable.name
                && job.passes.iter().any(|pass| pass.buffers.contains(index))
                && !arguments().any(|it| *it == Argument::Buffer(*index))
        };
        let (mut lasting, mut own, mut bytes) = (Self { own_buffers: Vec::new(), ids: Vec::new() }, Vec::new(), 0);
        for variable in &module.variables {
            let lasts = matches!(variable.space, Space::Global | Space::Const) && !variable.is_extern;
            let given = (0..job.buffers.len()).find(|index| variable.owner.is_none() && fills(index, variable));
            lasting.ids.push(lasts.then(|| given.unwrap_or(job.buffers.len() + own.len())));
            if lasts && given.is_none() {
                own.push(variable);
                bytes += variable.size as u64;
                within(limits::BUFFER_BYTES, bytes, variable.span)?;
            }
        }
        for (index, variable) in own.into_iter().enumerate() {
            let buffer = Buffer {
                // No kernel can have such a name.
                name: format!("{} #{index}", variable.name),
                slot: Slot::default(),
                space: kerf_model::Space::ReadOnly,
                bytes: lasting.initial_bytes(module, variable)?,
                texture: None,
            };
            lasting.own_buffers.push(buffer);
        }
        Ok(lasting)
    }

    fn initial_bytes(&self, module: &Module, variable: &Variable) -> Result<Vec<u8>> {
        let mut bytes = vec![0; variable.size];
        for &(at, ref initial) in &variable.initial {
            let bits = match *initial {
                Initial::Number(number) => number.bits(variable.element),
                Initial::Address { name, is_generic, offset, mask } => {
                    let address = self.address_of(module, name, is_generic);
                    let address =
                        address.ok_or_else(|| unsupported(variable.span, &format!("the address of `{name}`")))?;
                    let bits = address.wrapping_add_signed(offset);
                    mask.map_or(Some(bits), |mask| (bits & mask).checked_shr(mask.trailing_zeros()))
                }
            };
            let bits = bits.ok_or_else(|| unreadable(variable.span, "an initial value does not have the type"))?;
            variable.element.whole().write(&mut bytes, at, bits);
        }
        Ok(bytes)
    }

    fn address_of(&self, module: &Module, name: &str, is_generic: bool) -> Option<u64> {
        let Some(index) = module.variables.iter().position(|variable| variable.name == name) else {
            return module.function(name).map(function_address);
        };
        Some(address_in(if is_generic { Space::Global } else { module.variables[index].space }, self.ids[index]?))
    }
}
