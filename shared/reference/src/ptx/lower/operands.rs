//! Reads and writes operands, and packs numbers into registers.

use super::{Form, Lowering, Values};
use crate::error::Result;
use crate::ir::{Op, Preset, Register};
use crate::ptx::WARP_SIZE;
use crate::ptx::memory::function_address;
use crate::ptx::syntax::{Number, Operand, unreadable};
use crate::ptx::types::{Type, bits_of, unsigned, unsigned_of_size};
use kerf_model::Scalar;

/// The 32 bits of an operand that is a number.
pub fn known(operand: &Operand) -> Option<u64> {
    if let Operand::Number(Number::Integer(number)) = operand { Some((*number as u32).into()) } else { None }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn slot(&mut self, register: usize) -> Register {
        *self.frame.slots[register].get_or_insert_with(|| self.builder.reserve())
    }

    /// `None` if the register is too narrow, or only one of the two is a predicate.
    fn register_type(&self, register: usize, used_as: Scalar) -> Option<Scalar> {
        let own = self.frame.function.registers[register].whole();
        (own.size() >= used_as.size() && (own == Scalar::Bool) == (used_as == Scalar::Bool)).then_some(own)
    }

    pub(super) fn read(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Register> {
        let wanted = ty.whole();
        let address =
            |this: &mut Self, bits: u64| (bits & !wanted.mask() == 0 && !ty.is_float).then(|| this.literal(bits));
        let value = match *operand {
            Operand::Register(register) => self.register_type(register, wanted).map(|own| {
                let slot = self.slot(register);
                self.resize(unsigned(own), unsigned(wanted), slot)
            }),
            Operand::Not(ref inner) if ty == Type::PREDICATE => {
                let inner = self.read(inner, ty)?;
                Some(self.unary(Op::Not, Scalar::Bool, inner))
            }
            Operand::Number(number) => number.bits(ty).map(|bits| self.literal(bits)),
            Operand::Special(name, axis) if !ty.is_float && ty != Type::PREDICATE => {
                self.special(name, axis).map(|value| self.resize(Scalar::U32, wanted, value))
            }
            Operand::Symbol(symbol) => self.address_of(symbol).map(|bits| address(self, bits))?,
            Operand::Name(name) => {
                self.context.calls.by_name.get(name).and_then(|&it| address(self, function_address(it)))
            }
            Operand::Sum(ref inner, offset) if !ty.is_float => {
                let inner = self.read(inner, ty)?;
                Some(self.by(Op::Add, wanted, inner, offset as u64))
            }
            _ => None,
        };
        value.map_or_else(|| self.misfit(operand), Ok)
    }

    pub(super) fn read_all<const N: usize>(
        &mut self,
        form: &Form<'_, 'a>,
        types: [Scalar; N],
    ) -> Result<[Register; N]> {
        let mut values = [Register(0); N];
        for ((value, operand), ty) in values.iter_mut().zip(form.exactly::<N>()?).zip(types) {
            *value = self.read(operand, Type::of(ty))?;
        }
        Ok(values)
    }

    pub(super) fn read_vector(&mut self, operand: &Operand<'a>, ty: Type, width: usize) -> Result<Vec<Register>> {
        if operand.parts().len() != width {
            return self.misfit(operand);
        }
        operand.parts().iter().map(|part| self.read(part, ty)).collect()
    }

    /// Its one number, or the two of a pair.
    pub(super) fn read_halves(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Vec<Register>> {
        let whole = self.read(operand, ty)?;
        Ok(self.unpack(ty.whole(), ty.scalar, whole))
    }

    pub(super) fn lane(&mut self) -> Register {
        self.builder.preset(Preset::SubgroupLane)
    }

    fn special(&mut self, name: &str, axis: Option<&str>) -> Option<Register> {
        if let Some(axis) = axis {
            let axis = ["x", "y", "z"].iter().position(|it| *it == axis)?;
            return Some(match name {
                "%tid" => self.builder.preset(Preset::LocalId(axis)),
                "%ntid" => self.literal(self.launch.workgroup_size[axis].into()),
                "%ctaid" => self.builder.preset(Preset::WorkgroupId(axis)),
                "%nctaid" => self.builder.preset(Preset::WorkgroupCount(axis)),
                _ => return None,
            });
        }
        let (lane, one) = (self.lane(), self.literal(1));
        let mut lanes_from = |first: u64| {
            let ones = self.literal(first & Scalar::U32.mask());
            self.binary(Op::ShiftLeft, Scalar::U32, ones, lane)
        };
        let (mask, is_inverted) = match name {
            "%lanemask_eq" => (lanes_from(1), false),
            "%lanemask_ge" | "%lanemask_lt" => (lanes_from(!0), name.ends_with("lt")),
            "%lanemask_gt" | "%lanemask_le" => (lanes_from(!1), name.ends_with("le")),
            "%laneid" => return Some(lane),
            "%warpsize" => return Some(self.literal(WARP_SIZE.into())),
            "%dynamic_smem_size" => return Some(self.literal(self.launch.shared_bytes.into())),
            // It names the warp's place on its processor, which may change.
            "%warpid" => {
                let warp = self.builder.preset(Preset::SubgroupId);
                return Some(self.unspecified_if(Scalar::U32, warp, one));
            }
            _ => return None,
        };
        Some(if is_inverted { self.unary(Op::Not, Scalar::U32, mask) } else { mask })
    }

    /// A second result need not have a destination. Returns the registers that now hold the results.
    pub(super) fn write(&mut self, destination: &Operand<'a>, values: &[(Register, Scalar)]) -> Result<Values> {
        let parts = destination.parts();
        let lacks_predicate = matches!(values, [_, (_, Scalar::Bool)]) && parts.len() == 1;
        if parts.len() != values.len() && !lacks_predicate {
            return Err(unreadable(self.builder.span, "the destinations do not fit the instruction"));
        }
        let (mut to, mut from, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for (part, &(value, ty)) in parts.iter().zip(values).filter(|(part, _)| **part != Operand::Sink) {
            let &Operand::Register(register) = part else { return self.misfit(part) };
            let Some(own) = self.register_type(register, ty) else { return self.misfit(part) };
            from.push(self.resize(if ty.is_signed_integer() { ty } else { unsigned(ty) }, unsigned(own), value));
            to.push(self.slot(register));
            written.push((self.slot(register), if own.size() == ty.size() { ty } else { own }));
        }
        self.builder.assign(&to, &from, 0);
        Ok(written)
    }

    /// From the lowest bits up.
    pub(super) fn unpack(&mut self, whole: Scalar, part: Scalar, value: Register) -> Vec<Register> {
        let piece = |index: usize| {
            let shift = index as u64 * bits_of(part);
            let shifted = if index == 0 { value } else { self.by(Op::ShiftRight, unsigned(whole), value, shift) };
            self.resize(unsigned(whole), unsigned(part), shifted)
        };
        (0..whole.size() / part.size()).map(piece).collect()
    }

    pub(super) fn pack(&mut self, part: Scalar, pieces: &[Register]) -> (Register, Scalar) {
        if let [only] = pieces {
            return (*only, part);
        }
        let whole = unsigned_of_size(part.size() * pieces.len());
        let mut packed = self.resize(unsigned(part), whole, pieces[0]);
        for (&piece, index) in pieces.iter().zip(0..).skip(1) {
            let wide = self.resize(unsigned(part), whole, piece);
            let shifted = self.by(Op::ShiftLeft, whole, wide, index * bits_of(part));
            packed = self.binary(Op::Add, whole, packed, shifted);
        }
        (packed, whole)
    }

    /// Does one thing to each half of its sources, which all have that type.
    pub(super) fn each_half(
        &mut self,
        form: &Form<'_, 'a>,
        ty: Type,
        mut operation: impl FnMut(&mut Self, &[Register]) -> Option<Register>,
    ) -> Result<Values> {
        let sources: Vec<_> = form.sources()?.iter().map(|it| self.read_halves(it, ty)).collect::<Result<_>>()?;
        let half = |half: usize| operation(self, &sources.iter().map(|halves| halves[half]).collect::<Vec<_>>());
        let halves: Option<Vec<_>> = (0..1 + usize::from(ty.is_pair)).map(half).collect();
        Ok(vec![self.pack(ty.scalar, &halves.ok_or_else(|| form.refusal())?)])
    }

    /// `mov`, which also packs and unpacks.
    pub(super) fn copy(&mut self, form: &mut Form<'_, 'a>) -> Result<Values> {
        let (width, ty, [source]) = (form.vector_width(), form.ty()?, form.exactly()?);
        let (sources, destinations) =
            (source.parts().len(), form.statement.destination().map_or(0, |it| it.parts().len()));
        let count = sources.max(destinations) / width;
        form.require(
            [1, 2, 4].contains(&count) && count <= ty.size() && (count == 1 || sources.min(destinations) == 1),
        )?;
        let part = unsigned_of_size(ty.size() / count);
        Ok(if count == 1 {
            self.read_vector(source, ty, width)?.into_iter().map(|value| (value, ty.whole())).collect()
        } else if sources > 1 {
            let pieces = self.read_vector(source, Type::of(part), count)?;
            vec![self.pack(part, &pieces)]
        } else {
            let whole = self.read(source, ty)?;
            self.unpack(ty.whole(), part, whole).into_iter().map(|piece| (piece, part)).collect()
        })
    }
}
