//! The objects that a run starts with, beside the case's buffers.

use super::Program;
use crate::syntax::{Operand, Result, Type, Value, unsupported};
use kerf_lli_runtime::address;
use kerf_lli_runtime::marks::Taint;
use kerf_lli_runtime::wire::{Kind, Object};
use kerf_model::{Argument, Launch, Pass};

const MOST_VARIABLE_BYTES: u64 = 64 << 20;
/// All arrays of shared memory whose size the launch gives are one object.
const DYNAMIC_SHARED: &str = "the dynamic shared memory";

impl Program<'_, '_> {
    pub(super) fn add(&self, object: Object) -> usize {
        let mut objects = self.objects.borrow_mut();
        objects.push(object);
        objects.len() - 1
    }

    /// The dispatch packet of HSA, and behind it the implicit arguments of code objects from version 5 on.
    pub(super) fn packets(&self, pass: &Pass, launch: &Launch) -> usize {
        let (sizes, counts) = (launch.workgroup_size, pass.workgroups);
        let grid = [0, 1, 2].map(|axis| sizes[axis].wrapping_mul(counts[axis]));
        let object = |size: usize, triples: &[(usize, usize, [u32; 3])]| {
            let mut object = Object::new(Kind::Constant, vec![0; size]);
            object.set_marks(0..size, Taint::Unspecified.at(0));
            for &(start, width, values) in triples {
                let bytes = values.map(|value| u64::from(value).to_le_bytes()[..width].to_vec()).concat();
                object.bytes[start..start + 3 * width].copy_from_slice(&bytes);
                object.set_marks(start..start + 3 * width, 0);
            }
            self.add(object)
        };
        let packet = object(64, &[(4, 2, sizes), (12, 4, grid)]);
        object(256, &[(0, 4, counts), (12, 2, sizes), (18, 2, [0; 3]), (40, 8, [0; 3])]);
        packet
    }

    pub(super) fn address_of(&self, name: &str) -> Result<u64> {
        let known = |name: &str| self.globals.borrow().get(name).map(|&object| address(object));
        if let Some(address) = known(name) {
            return Ok(address);
        }
        let line = self.code.line.get();
        let global = self.module.global(name, line)?;
        let launches = || self.job.passes.iter().filter_map(|pass| pass.launch.as_ref());
        let is_argument = |at: usize| launches().any(|launch| launch.arguments.contains(&Argument::Buffer(at)));
        let given = (0..self.job.buffers.len()).find(|&at| self.job.buffers[at].name == name && !is_argument(at));
        let (name, size) = match (&global.initializer, global.space) {
            (None, 3) => (DYNAMIC_SHARED, launches().map(|launch| launch.shared_bytes.into()).max().unwrap_or(0)),
            (None, _) => return unsupported(line, format!("`@{name}`, which another module defines")),
            _ => (name, global.ty.size()),
        };
        if let Some(address) = known(name) {
            return Ok(address);
        }
        if size > MOST_VARIABLE_BYTES || given.is_some_and(|at| self.job.buffers[at].bytes.len() as u64 > size) {
            return unsupported(line, format!("`@{name}` at this size"));
        }
        let kind = match global.space {
            3 => Kind::Shared,
            space if global.is_constant || space == 4 => Kind::Constant,
            _ => Kind::Variable,
        };
        let mut object = Object::new(kind, vec![0; size as usize]);
        // It has its address first, since its initializer may point to it.
        let index = given.map_or_else(|| self.add(object.clone()), |at| at + 1);
        self.globals.borrow_mut().insert(name.into(), index);
        if let Some(initializer) = &global.initializer {
            self.initialize(&mut object, 0, initializer)?;
        }
        if let Some(bytes) = given.map(|at| &self.job.buffers[at].bytes) {
            object.bytes[..bytes.len()].copy_from_slice(bytes);
            object.set_marks(0..bytes.len(), 0);
        }
        self.objects.borrow_mut()[index] = object;
        Ok(address(index))
    }

    fn initialize(&self, object: &mut Object, start: u64, Operand { ty, value, .. }: &Operand) -> Result<()> {
        let line = self.code.line.get();
        let refuse = || unsupported(line, "the initializer of this variable");
        let range = start as usize..(start + ty.size()) as usize;
        let Some(bytes) = object.bytes.get_mut(range.clone()) else { return refuse() };
        let mut put =
            |bits: i128| bytes.iter_mut().zip(0..).for_each(|(byte, at)| *byte = (bits >> (8 * at).min(127)) as u8);
        let is_packed = matches!(ty, Type::Vector(_, lane) if 8 * lane.size() != lane.bits().into());
        match (value, ty) {
            (Value::Zero, _) => {}
            (Value::Undef | Value::Poison, _) => object.set_marks(range, Taint::Uninitialised.at(0)),
            (Value::Number(bits), _) if ty.bits() < 128 => put(bits & (i128::MAX >> (127 - ty.bits()))),
            (Value::Number(bits), _) => put(*bits),
            (Value::Global(name), _) if !ty.is_short_pointer() => {
                put(self.address_of(name)?.into());
                object.set_marks(range, Taint::Address.at(line));
            }
            (Value::Expression(cast), _)
                if cast.opcode == "addrspacecast" && !cast.operands[0].ty.is_short_pointer() =>
            {
                self.initialize(object, start, &cast.operands[0])?;
            }
            (Value::List(fields), Type::Struct { .. }) => fields
                .iter()
                .zip(ty.offsets())
                .try_for_each(|(field, at)| self.initialize(object, start + at, field))?,
            (Value::List(elements), _) if !is_packed => elements
                .iter()
                .zip(0..)
                .try_for_each(|(it, at)| self.initialize(object, start + at * it.ty.size(), it))?,
            (Value::Splat(lane), Type::Vector(length, _)) if !is_packed => {
                (0..*length).try_for_each(|at| self.initialize(object, start + at * lane.ty.size(), lane))?
            }
            _ => return refuse(),
        }
        Ok(())
    }
}
