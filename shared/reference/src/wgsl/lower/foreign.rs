//! Subgroup and texture functions.
//!
//! A texture is one register with the number of its variable, so that a function can take any. Each use
//! of it is written once for every texture that it can be, since their formats and sizes may differ.

use super::{Lowering, Operand, Place};
use crate::error::{Result, invalid};
use crate::expand::Scalars;
use crate::ir::{Atomic, AtomicOp, Home, Instruction, Memories, Op, Register, Scope, Subgroup, SubgroupOp, VariableId};
use crate::wgsl::tree::{Expr, Foreign, Global, Kind, TextureFunction};
use kerf_model::{Dimension, Scalar, Texture};

impl Lowering<'_> {
    fn supplied(&self, global: &Global) -> Option<Texture> {
        self.buffers.iter().find(|buffer| buffer.name == global.name)?.texture
    }

    pub(super) fn declare_texture(&mut self, global: &Global) -> Result<Place> {
        let fits = |texture: &Texture| {
            global.view.store.texture_type().is_some_and(|declared| {
                (declared.dimension, declared.channel) == (texture.dimension, texture.format.channel())
                    && declared.format.is_none_or(|format| format == texture.format)
            })
        };
        let missing = || invalid(global.span, format!("the job has no texture that fits `{}`", global.name));
        let texture = self.supplied(global).filter(fits).ok_or_else(missing)?;
        let grain = &mut self.code.program.grain;
        *grain = texture.format.stored.size().min(*grain);
        let home = Home::Buffer(global.name.clone());
        let variable = self.code.variable(format!("`{}`", global.name), texture.bytes() as usize, home);
        Ok(Place { at: self.code.start_of(variable), length: None })
    }

    pub(super) fn texture(&mut self, global: usize) -> Operand {
        Operand::Registers(vec![self.code.literal(global as u64)])
    }

    pub(super) fn foreign(&mut self, meaning: Foreign, expr: &Expr, operands: &[Operand]) -> Operand {
        Operand::Registers(match meaning {
            Foreign::Subgroup(op, argument) => self.subgroup(op, argument, expr, operands),
            Foreign::SubgroupBarrier => {
                self.code.emit(Instruction::Barrier(Scope::Subgroup, Memories { workgroup: true, buffers: true }));
                Vec::new()
            }
            Foreign::Texture(function) => self.on_each_texture(function, expr, operands),
            Foreign::Unsupported => unreachable!("an entry point that reaches it is refused before it is lowered"),
        })
    }

    fn subgroup(&mut self, op: SubgroupOp, given: Option<u32>, expr: &Expr, operands: &[Operand]) -> Vec<Register> {
        let (ty, values) = match expr.args.first() {
            Some(&first) => (self.scalar_of(first), operands[0].registers().to_vec()),
            None => (Scalar::Bool, vec![self.code.literal(1)]),
        };
        let argument = given.map(|it| self.code.literal(it.into())).or(operands.get(1).map(|it| it.registers()[0]));
        let parts: Vec<_> = match op {
            SubgroupOp::Ballot(_) => (0..4).map(|word| (SubgroupOp::Ballot(word), values[0])).collect(),
            _ => values.into_iter().map(|value| (op, value)).collect(),
        };
        let operate = |(op, value)| {
            let (to, argument) = (self.code.temporary(), argument.unwrap_or(value));
            self.code.emit(Instruction::Subgroup(Subgroup { op, ty, to, value, argument }));
            to
        };
        parts.into_iter().map(operate).collect()
    }

    fn on_each_texture(&mut self, function: TextureFunction, expr: &Expr, operands: &[Operand]) -> Vec<Register> {
        let handle = &self.module[expr.args[0]];
        let can_be = |global: usize| match handle.kind {
            Kind::Global(named) => global == named,
            _ => self.module.globals[global].view.store == handle.ty,
        };
        let candidate = |(&global, place): (&usize, &Place)| {
            Some((global, place.at.within, self.supplied(&self.module.globals[global]).filter(|_| can_be(global))?))
        };
        let mut candidates: Vec<_> = self.globals.iter().filter_map(candidate).collect();
        candidates.sort_by_key(|candidate| candidate.0);
        if let [(_, variable, texture)] = candidates[..] {
            return self.on_texture(function, (variable, &texture), expr, operands);
        }
        let zero = self.code.literal(0);
        let results: Vec<_> = (0..self.types.facts(expr.ty).numbers).map(|_| self.code.copy(zero)).collect();
        let (selector, end) = (operands[0].registers()[0], self.code.label());
        let cases: Box<[_]> = candidates.iter().map(|candidate| (candidate.0 as u64, self.code.label())).collect();
        self.code.emit(Instruction::Switch { selector, cases: cases.clone(), default: end });
        for ((_, variable, texture), (_, start)) in candidates.into_iter().zip(cases) {
            self.code.place(start);
            let kept = self.code.temporaries();
            let value = self.on_texture(function, (variable, &texture), expr, operands);
            self.code.assign(&results, &value, kept);
            self.code.release(kept);
            self.code.jump(end);
        }
        self.code.place(end);
        results
    }

    fn on_texture(
        &mut self,
        function: TextureFunction,
        (variable, texture): (VariableId, &Texture),
        expr: &Expr,
        operands: &[Operand],
    ) -> Vec<Register> {
        let (image, format, axes) = (self.code.image(variable, texture), texture.format, texture.dimension.axes());
        let typed = expr.args.iter().zip(operands).skip(1);
        let numbers: Vec<_> = typed
            .flat_map(|(&arg, it)| it.registers().iter().map(|&it| (it, self.scalar_of(arg))).collect::<Vec<_>>())
            .collect();
        match function {
            TextureFunction::Dimensions => {
                let sizes = &image.size[..axes - usize::from(texture.dimension == Dimension::Layers)];
                let Some(&(level, ty)) = numbers.first() else { return sizes.into() };
                let zero = self.code.literal(0);
                let is_absent = self.code.apply(Op::NotEqual, ty, [level, zero, level]);
                let of_level = |&size| self.code.apply(Op::UnspecifiedIf, Scalar::U32, [size, size, is_absent]);
                sizes.iter().map(of_level).collect()
            }
            TextureFunction::Layers => vec![image.size[2]],
            TextureFunction::Levels => vec![self.code.literal(1)],
            TextureFunction::Load => {
                let at = self.code.texel(image, format, &numbers[..axes], numbers.get(axes).copied());
                self.code.load_texel(at, format).into()
            }
            TextureFunction::Store => {
                let at = self.code.texel(image, format, &numbers[..axes], None);
                self.code.store_texel(at, format, operands[operands.len() - 1].registers());
                Vec::new()
            }
            TextureFunction::Atomic(op) => {
                let (at, (value, ty)) = (self.code.texel(image, format, &numbers[..axes], None), numbers[axes]);
                let op = AtomicOp::Update(op);
                self.code.emit(Instruction::Atomic(Atomic { op, ty, to: None, at, value, expected: value }));
                Vec::new()
            }
        }
    }
}
