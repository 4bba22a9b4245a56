//! Addresses, loads and stores.

use super::operands::known;
use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Address, AtomicOp, Instruction, Op, Pointer, Register};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Space, Type};
use kerf_model::Scalar::{self, U64};

fn is_cache_hint(suffix: &str) -> bool {
    ["ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"].contains(&suffix)
        || suffix.starts_with("L1::")
        || suffix.starts_with("L2::")
}

/// Without the cache policy that may follow them.
pub fn without_policy<'m, 'a>(form: &mut Form<'m, 'a>) -> Result<&'m [Operand<'a>]> {
    let (sources, has_policy) = (form.sources()?, form.take("L2::cache_hint"));
    form.ignore(is_cache_hint);
    Ok(&sources[..sources.len().saturating_sub(has_policy.into())])
}

pub fn further(at: Address, bytes: usize) -> Address {
    Address { offset: at.offset + bytes as u32, ..at }
}

impl<'m, 'a> Lowering<'m, 'a> {
    /// The generic address of what an operand points to in that space.
    pub(super) fn pointer(&mut self, operand: &Operand<'a>, space: Option<Space>) -> Result<Address> {
        let (base, offset) = if let Operand::Sum(base, offset) = operand { (&**base, *offset) } else { (operand, 0) };
        let start = match *base {
            Operand::Symbol(symbol) if space.is_none_or(|it| it == self.context.module.variables[symbol].space) => {
                self.variable(symbol).map(|id| self.builder.start_of(id))?
            }
            Operand::Register(register) => {
                let own = Type::of(if self.frame.function.registers[register].size() == 8 { U64 } else { Scalar::U32 });
                let bits = self.read(base, own)?;
                let mut bits = self.resize(own.scalar, U64, bits);
                if space.is_some_and(|space| space != Space::Global) {
                    bits = self.unary(Op::WidenPointer, U64, bits);
                }
                // A function's own parameters are local.
                let within = self.variables.any_in(space.filter(|space| *space != Space::Param));
                Address { pointer: bits, offset: 0, within }
            }
            _ => return self.misfit(base),
        };
        Ok(match offset {
            0..0x4000_0000 => Address { offset: offset as u32, ..start },
            _ => Address { pointer: self.by(Op::Add, U64, start.pointer, offset as u64), ..start },
        })
    }

    /// Of an operand in square brackets, through which `size` bytes are accessed at once.
    pub(super) fn address(&mut self, operand: &Operand<'a>, space: Option<Space>, size: usize) -> Result<Address> {
        let Operand::Address(inner) = operand else { return self.misfit(operand) };
        let at = self.pointer(inner, space)?;
        let is_symbol = |operand: &Operand| matches!(operand, Operand::Symbol(_));
        let is_sure = is_symbol(inner)
            || matches!(&**inner, Operand::Sum(base, offset) if is_symbol(base) && offset % size as i64 == 0);
        if size > 1 && !is_sure {
            let excess = u64::from(at.offset) % size as u64;
            let pointer = if excess == 0 { at.pointer } else { self.by(Op::Add, U64, at.pointer, excess) };
            let condition = self.by(Op::And, U64, pointer, size as u64 - 1);
            self.builder.emit(Instruction::Forbid { condition, what: "a misaligned access" });
        }
        Ok(at)
    }

    pub(super) fn note_access(&mut self, ty: Scalar) {
        self.builder.program.grain = self.builder.program.grain.min(ty.size());
    }

    pub(super) fn load_from(&mut self, ty: Scalar, at: Address) -> Register {
        let to = self.builder.temporary();
        self.note_access(ty);
        self.builder.emit(Instruction::Load { ty, to, at });
        to
    }

    pub(super) fn store_to(&mut self, ty: Scalar, at: Address, value: Register) {
        self.note_access(ty);
        self.builder.emit(Instruction::Store { ty, at, value });
    }

    /// Whether it is one that others may race with, and whether it is a release or an acquire.
    fn strength(form: &mut Form) -> (bool, bool) {
        let order = form.any_of(&["weak", "volatile", "relaxed", "acquire", "release"]).unwrap_or("weak");
        form.take_scope();
        (order != "weak", matches!(order, "acquire" | "release"))
    }

    pub(super) fn load(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let ((is_strong, acquires), space) = (Self::strength(form), form.space());
        let (width, ty) = (form.vector_width(), form.ty()?.whole());
        let [operand] = without_policy(form)? else { return Err(form.wrong_count()) };
        form.require(ty != Scalar::Bool)?;
        let at = self.address(operand, space, width * ty.size())?;
        let element = |index: usize| match further(at, index * ty.size()) {
            at if is_strong => (self.access(AtomicOp::Load, ty, at, [at.pointer; 2], true), ty),
            at => (self.load_from(ty, at), ty),
        };
        let values = (0..width).map(element).collect();
        self.fence_if(acquires);
        Ok(values)
    }

    pub(super) fn store(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let ((is_strong, releases), space) = (Self::strength(form), form.space());
        let (width, ty) = (form.vector_width(), form.ty()?);
        let ([operand, source], scalar) = (without_policy(form)?, ty.whole()) else { return Err(form.wrong_count()) };
        form.require(scalar != Scalar::Bool)?;
        let (at, values) = (self.address(operand, space, width * ty.size())?, self.read_vector(source, ty, width)?);
        self.fence_if(releases);
        for (index, mut value) in values.iter().copied().enumerate() {
            if self.is_judging()
                && matches!(space, None | Some(Space::Global))
                && self.is_address(&source.parts()[index])
            {
                let is_global = self.is_in(Space::Global, at.pointer);
                value = self.unspecified_if(scalar, value, is_global);
            }
            match further(at, index * ty.size()) {
                at if is_strong => _ = self.access(AtomicOp::Exchange, scalar, at, [value; 2], false),
                at => self.store_to(scalar, at, value),
            }
        }
        Ok(values.into_iter().map(|value| (value, scalar)).collect())
    }

    /// `cp.async`. The copy is done at once, so there is nothing to wait for.
    pub(super) fn copy_async(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        form.one_of(&["async"])?;
        if form.any_of(&["commit_group", "wait_group", "wait_all"]).is_some() {
            return Ok(Vec::new());
        }
        let spaces = [form.space(), form.space()];
        form.require(spaces == [Some(Space::Shared), Some(Space::Global)])?;
        let [target, source, size, rest @ ..] = without_policy(form)? else { return Err(form.wrong_count()) };
        let Some(size @ (4 | 8 | 16)) = known(size) else { return self.misfit(size) };
        let (to, from) =
            (self.address(target, spaces[0], size as usize)?, self.address(source, spaces[1], size as usize)?);
        let (all, zero) = (self.literal(size), self.literal(0));
        let given = match rest {
            [] => {
                self.builder.emit(Instruction::Copy { to, from, bytes: size as u32 });
                return Ok(Vec::new());
            }
            [it @ Operand::Register(register)] if self.frame.function.registers[*register] == Type::PREDICATE => {
                let is_ignored = self.read(it, Type::PREDICATE)?;
                self.select(Scalar::U32, is_ignored, zero, all)
            }
            [count] => self.read(count, Type::WORD)?,
            _ => return Err(form.wrong_count()),
        };
        self.note_access(Scalar::U8);
        for byte in 0..size as usize {
            self.store_to(Scalar::U8, further(to, byte), zero);
            let is_given = self.by(Op::Greater, Scalar::U32, given, byte as u64);
            let end = self.begin_if(is_given);
            self.builder.emit(Instruction::Copy { to: further(to, byte), from: further(from, byte), bytes: 1 });
            self.builder.place(end);
        }
        Ok(Vec::new())
    }

    pub(super) fn convert_address(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (is_to_space, space, ty, [source]) = (form.take("to"), form.space(), form.integer()?, form.exactly()?);
        form.require(space.is_some() && ty == U64)?;
        // The address of a function's parameter is local.
        let at = self.pointer(source, space.filter(|_| !is_to_space && !matches!(source, Operand::Symbol(_))))?;
        let generic = if at.offset == 0 { at.pointer } else { self.by(Op::Add, U64, at.pointer, at.offset.into()) };
        let is_short = is_to_space && space != Some(Space::Global);
        Ok(vec![(if is_short { self.unary(Op::ShortenPointer, U64, generic) } else { generic }, U64)])
    }

    pub(super) fn test_space(&mut self, form: &mut Form<'m, 'a>) -> Result<Values> {
        let (space, [pointer]) = (form.space().ok_or_else(|| form.refusal())?, self.read_all(form, [U64])?);
        let mut is_inside = self.is_in(space, pointer);
        // The window of a kernel's parameters lies inside that of global memory.
        if space == Space::Global {
            let is_parameter = self.is_in(Space::Param, pointer);
            is_inside = self.binary(Op::Or, Scalar::Bool, is_inside, is_parameter);
        }
        Ok(vec![(is_inside, Scalar::Bool)])
    }

    pub(super) fn is_in(&mut self, space: Space, pointer: Register) -> Register {
        let (mut is_inside, spacing) = (self.literal(0), Pointer::to(0).0);
        for variable in self.variables.in_space[space as usize].clone() {
            let distance = self.by(Op::Subtract, U64, pointer, Pointer::to(variable).0 - spacing / 2);
            let is_near = self.by(Op::Less, U64, distance, spacing);
            is_inside = self.binary(Op::Or, Scalar::Bool, is_inside, is_near);
        }
        is_inside
    }
}
