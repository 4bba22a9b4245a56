//! Expressions, left to right.

use super::{Lowering, Operand};
use crate::error::Result;
use crate::expand::{Operation, Scalars, expand};
use crate::ir::{Address, Atomic, AtomicOp, Instruction, Memories, Op, Scope};
use crate::wgsl::fold::result_shape;
use crate::wgsl::tree::{Expr, ExprId, Kind, Time};
use crate::wgsl::types::{Count, Prim, Ty};
use kerf_model::Scalar;

const WORKGROUP_BARRIER: Instruction =
    Instruction::Barrier(Scope::Workgroup, Memories { workgroup: true, buffers: false });

impl Lowering<'_> {
    pub(super) fn evaluate(&mut self, id: ExprId) -> Result<Operand> {
        let module = self.module;
        let mut first = Operand::NOTHING;
        for id in module.spine(id).into_iter().rev() {
            let expr = &module[id];
            first = match expr.kind {
                _ if expr.time != Time::Run => {
                    self.constant(self.pipeline.value(id).expect("the pipeline has evaluated it"), expr.ty)
                }
                Kind::ShortCircuit { decisive } => self.short_circuit(&first, decisive, expr.args[1])?,
                _ => {
                    let mut operands = vec![first];
                    for &arg in expr.args.iter().skip(1) {
                        operands.push(self.evaluate(arg)?);
                    }
                    self.combine(expr, operands)
                }
            };
            self.observe(expr, &first);
            self.check_size()?;
        }
        Ok(first)
    }

    /// Shows a trace the values that lie in registers.
    #[inline(never)]
    fn observe(&mut self, expr: &Expr, value: &Operand) {
        if let (true, Operand::Registers(registers)) = (self.code.is_observed, value)
            && (self.types.view_of(expr.ty).is_none() && expr.ty != Ty::Void && !expr.ty.is_handle())
        {
            self.code.span = expr.span;
            let types = self.types.numbers(expr.ty).into_iter().map(|(_, prim)| prim.scalar());
            self.code.observe(registers.iter().copied().zip(types));
        }
    }

    fn short_circuit(&mut self, left: &Operand, decisive: bool, right: ExprId) -> Result<Operand> {
        let (more, done) = (self.code.label(), self.code.label());
        let condition = self.code.copy(left.registers()[0]);
        let (then, otherwise) = if decisive { (done, more) } else { (more, done) };
        self.code.emit(Instruction::Branch { condition, then, otherwise });
        self.code.place(more);
        let kept = self.code.temporaries();
        let right = self.evaluate(right)?;
        self.code.assign(&[condition], right.registers(), kept);
        self.code.release(kept);
        self.code.place(done);
        Ok(Operand::Registers(vec![condition]))
    }

    pub(super) fn scalar_of(&self, id: ExprId) -> Scalar {
        self.module[id].ty.prim().map_or(Scalar::U32, Prim::scalar)
    }

    /// Kept out of line, so that the frames of the recursion stay small.
    #[inline(never)]
    fn combine(&mut self, expr: &Expr, mut operands: Vec<Operand>) -> Operand {
        self.code.span = expr.span;
        let first_type = expr.args.first().map_or(Ty::Void, |&arg| self.module[arg].ty);
        let (whole, is_place) = (self.types.value_type(first_type), matches!(first_type, Ty::Reference(_)));
        match expr.kind {
            Kind::Global(index) if expr.ty.is_handle() => self.texture(index),
            Kind::Foreign { meaning, .. } => self.foreign(meaning, expr, &operands),
            Kind::Global(index) => Operand::Memory(self.globals[&index]),
            Kind::Local(local) => self.locals[local].clone(),
            Kind::Load if let Operand::Memory(place) = operands[0] => self.load(place.at, expr.ty),
            Kind::Load | Kind::Same => operands.swap_remove(0),
            Kind::Part(index) if is_place => self.part_of_place(&operands[0], whole, index),
            Kind::Part(index) => self.part_of_value(&operands[0], whole, index),
            Kind::Index => {
                if let Operand::Registers(_) = operands[0] {
                    let at = self.scratch(whole);
                    self.store(at, whole, &operands[0]);
                    operands[0] = Operand::at(at);
                }
                let at =
                    self.element(operands[0].place(), whole, operands[1].registers()[0], self.scalar_of(expr.args[1]));
                if is_place { Operand::at(at) } else { self.settled(at, expr.ty) }
            }
            Kind::Pure(Operation::Construct) if !self.fits_registers(expr.ty) => {
                let at = self.scratch(expr.ty);
                for (index, operand) in operands.iter().enumerate() {
                    let part = self.types.part(expr.ty, index);
                    self.store(Address { offset: part.offset, ..at }, part.ty, operand);
                }
                Operand::at(at)
            }
            Kind::Pure(operation) => {
                let typed: Vec<_> = expr
                    .args
                    .iter()
                    .zip(&operands)
                    .map(|(&arg, operand)| (self.module[arg].ty.shape(), operand.registers()))
                    .collect();
                Operand::Registers(expand(
                    &mut self.code,
                    operation,
                    result_shape(operation, first_type, expr.ty),
                    &typed,
                ))
            }
            Kind::Call(function) => self.call(function, operands, expr.ty),
            Kind::Atomic(op) => self.atomic(op, first_type, &operands, true),
            Kind::Barrier { workgroup, buffers } => {
                self.code.emit(Instruction::Barrier(Scope::Workgroup, Memories { workgroup, buffers }));
                Operand::NOTHING
            }
            Kind::UniformLoad => {
                self.code.emit(WORKGROUP_BARRIER);
                let value = self.load(operands[0].place().at, expr.ty);
                self.code.emit(WORKGROUP_BARRIER);
                value
            }
            Kind::Length => Operand::Registers(operands[0].place().length.into_iter().collect()),
            Kind::BufferView => {
                let store = self.types.view_of(expr.ty).map_or(Ty::Void, |view| view.store);
                let size = operands.get(2).map(|size| size.registers()[0]);
                Operand::Memory(self.view(operands[0].place(), store, operands[1].registers()[0], size))
            }
            Kind::Constant(_) | Kind::Override(_) | Kind::ShortCircuit { .. } => {
                unreachable!("{:?} is dealt with earlier", expr.kind)
            }
        }
    }

    fn call(&mut self, function: usize, arguments: Vec<Operand>, result: Ty) -> Operand {
        let callee = self.callees[&function].clone();
        let declared = &self.module.functions[function].locals;
        for ((channel, mut argument), parameter) in callee.parameters.iter().zip(arguments).zip(declared) {
            let store = self.types.view_of(parameter.ty).map(|view| view.store);
            if let (Some(Ty::Buffer(Count::Fixed(bytes))), Operand::Memory(place)) = (store, &mut argument) {
                place.length = Some(self.code.literal(bytes.into()));
            }
            self.send(channel, &argument);
        }
        self.code.emit(Instruction::Call(callee.start));
        match callee.result {
            Operand::Registers(registers) => {
                Operand::Registers(registers.into_iter().map(|from| self.code.copy(from)).collect())
            }
            Operand::Memory(place) => self.load(place.at, result),
        }
    }

    /// Evaluates an expression for its effects. The machine is told when the result of an atomic is
    /// dropped, since the order of invocations then matters less.
    pub(super) fn discard(&mut self, id: ExprId) -> Result<()> {
        let expr = &self.module[id];
        match expr.kind {
            Kind::Atomic(op) => {
                let operands = expr.args.iter().map(|&arg| self.evaluate(arg)).collect::<Result<Vec<_>>>()?;
                self.code.span = expr.span;
                self.atomic(op, self.module[expr.args[0]].ty, &operands, false);
            }
            _ if expr.time == Time::Run => drop(self.evaluate(id)?),
            _ => {}
        }
        Ok(())
    }

    fn atomic(&mut self, op: AtomicOp, pointer: Ty, operands: &[Operand], is_used: bool) -> Operand {
        let Some(Ty::Atomic(prim)) = self.types.view_of(pointer).map(|view| view.store) else {
            unreachable!("the checker takes only pointers to atomics")
        };
        let (ty, at) = (prim.scalar(), operands[0].place().at);
        let numbers = || operands[1..].iter().map(|operand| operand.registers()[0]);
        let (expected, value) = (numbers().next().unwrap_or(at.pointer), numbers().next_back().unwrap_or(at.pointer));
        let to = is_used.then(|| self.code.temporary());
        self.code.emit(Instruction::Atomic(Atomic { op, ty, to, at, value, expected }));
        let exchanged = to
            .filter(|_| op == AtomicOp::CompareExchange)
            .map(|old| self.code.apply(Op::Equal, ty, [old, expected, old]));
        Operand::Registers(to.into_iter().chain(exchanged).collect())
    }
}
