//! Addresses, loads, stores and atomics. Each access is a call of the runtime, of at most eight bytes.

use super::code::{CLEAN, Leaf, NEVER, Name, Word, int, number};
use super::function::Writer;
use super::operands::leaves;
use crate::syntax::{Instruction, Result, Type};
use kerf_lli_runtime::Access;
use kerf_lli_runtime::marks::Taint;

/// An address, and how many bits lie there.
type Piece = (Word, u32);

fn long(value: u64) -> Word {
    number(64, value.into())
}

impl Writer<'_, '_, '_> {
    pub fn element_pointer(&self, it: &Instruction, values: &[Vec<Leaf>]) -> Result<Vec<Leaf>> {
        let width = if it.operands.first().is_some_and(|base| base.ty.lane().is_short_pointer()) { 32 } else { 64 };
        self.by_lane(values, |lane| {
            let [base, indices @ ..] = lane else { return self.refuse("this `getelementptr`") };
            let (whole, mut offset) = (Type::Array(0, it.ty.clone().into()), number(width, 0));
            let mut ty = &whole;
            for index in indices {
                let step;
                (step, ty) = match (ty, index.bits.name) {
                    (Type::Array(_, element) | Type::Vector(_, element), _) => {
                        let index = self.extend(index.bits, width, true);
                        (self.binary("mul", index, index.like(element.size().into())), &**element)
                    }
                    (Type::Struct { fields, .. }, Name::Number(at)) if let Some(field) = fields.get(at as usize) => {
                        (offset.like(ty.offsets()[at as usize].into()), field)
                    }
                    _ => return self.refuse("these indices"),
                };
                offset = self.binary("add", offset, step);
            }
            let moved = self.call(64, "kerf_offset", &[base.bits, self.extend(offset, 64, true)]);
            let mut broken = if it.has("nuw") { self.is(offset, "slt", 0) } else { NEVER };
            if it.has("inbounds") {
                let leaves =
                    self.any([base.bits, moved].map(|end| self.is(self.call(32, "kerf_is_outside", &[end]), "ne", 0)));
                broken = self.any([broken, self.binary("and", leaves, self.is(offset, "ne", 0))]);
            }
            Ok(self.tainted_if(self.derived(moved, lane), broken, Taint::BrokenPromise))
        })
    }

    pub fn access(&self, it: &Instruction, values: &[Vec<Leaf>]) -> Result<Vec<Leaf>> {
        let access = if it.has("atomic") { Access::Atomic } else { Access::Plain };
        let aligned = |pointer: Leaf, ty: &Type| {
            let address = self.decisive(pointer);
            self.tell("kerf_align", &[address, long(it.align.unwrap_or(ty.align()).clamp(1, 256))]);
            address
        };
        let by_order = |leaf| self.tainted(leaf, Taint::AtomicOrder);
        Ok(match (it.opcode, &values.iter().map(Vec::as_slice).collect::<Vec<_>>()[..]) {
            ("fence", []) => Vec::new(),
            ("alloca", [] | [[_]]) => {
                let count = values.first().map_or(long(1), |count| self.resize(self.decisive(count[0]), 64));
                let size = self.binary("mul", count, long(it.ty.size()));
                vec![self.call(64, "kerf_allocate", &[size, self.here()]).into()]
            }
            ("load", [[pointer]]) => {
                let loaded = self.load(aligned(*pointer, &it.ty), &it.ty, access)?;
                if access == Access::Plain { loaded } else { loaded.into_iter().map(by_order).collect() }
            }
            ("store", [value, [pointer]]) => {
                let ty = &it.operands[0].ty;
                self.store(aligned(*pointer, ty), ty, value, access).map(|()| Vec::new())?
            }
            ("atomicrmw", [[pointer], [operand]]) => {
                let ty = &it.operands[1].ty;
                let address = aligned(*pointer, ty);
                let old = self.load(address, ty, Access::Atomic)?[0];
                let (new, access) = self.update(it, ty, old, *operand)?;
                self.store(address, ty, &[new], access).map(|()| vec![by_order(old)])?
            }
            ("cmpxchg", [[pointer], [expected], [new]]) if !it.has("weak") => {
                let ty = &it.operands[1].ty;
                let address = aligned(*pointer, ty);
                let old = self.load(address, ty, Access::Atomic)?[0];
                let matches = self.derived(self.compare("eq", old.bits, expected.bits), &[old, *expected]);
                let kept = self.choose(matches.bits, *new, old);
                self.store(address, ty, &[self.derived(kept.bits, &[kept, matches])], Access::Atomic)?;
                vec![by_order(old), by_order(matches)]
            }
            _ => return self.refuse(format!("this `{}`", it.opcode)),
        })
    }

    /// What an `atomicrmw` stores, and with which others it commutes.
    fn update(&self, it: &Instruction, ty: &Type, old: Leaf, operand: Leaf) -> Result<(Leaf, Access)> {
        let (a, b) = (old.bits, operand.bits);
        let pick = |predicate| self.select(self.compare(predicate, a, b), a, b);
        let operation = it.flags.iter().copied().find(|flag| *flag != "volatile").unwrap_or_default();
        let (bits, access) = match (operation, ty) {
            ("xchg", _) => return Ok((operand, Access::Atomic)),
            (_, Type::Float(_) | Type::Pointer(_)) => return self.refuse(format!("`atomicrmw {operation}`")),
            ("add" | "sub", _) => (self.binary(operation, a, b), Access::Add),
            ("and", _) => (self.binary(operation, a, b), Access::And),
            ("or", _) => (self.binary(operation, a, b), Access::Or),
            ("xor", _) => (self.binary(operation, a, b), Access::Xor),
            ("nand", _) => (self.binary("xor", self.binary("and", a, b), a.like(-1)), Access::Atomic),
            ("min", _) => (pick("slt"), Access::Min),
            ("max", _) => (pick("sgt"), Access::Max),
            ("umin", _) => (pick("ult"), Access::UnsignedMin),
            ("umax", _) => (pick("ugt"), Access::UnsignedMax),
            ("uinc_wrap", _) => {
                (self.select(self.compare("uge", a, b), a.like(0), self.binary("add", a, a.like(1))), Access::Atomic)
            }
            ("udec_wrap", _) => {
                let wraps = self.any([self.is(a, "eq", 0), self.compare("ugt", a, b)]);
                (self.select(wraps, b, self.binary("sub", a, a.like(1))), Access::Atomic)
            }
            _ => return self.refuse(format!("`atomicrmw {operation}`")),
        };
        Ok((self.derived(bits, &[old, operand]), access))
    }

    /// For each number of `ty`: its type and its pieces.
    fn pieces<'t>(&self, address: Word, ty: &'t Type) -> Result<Vec<(&'t Type, Vec<Piece>)>> {
        let place = |(offset, leaf): (u64, &'t Type)| {
            if leaf.is_short_pointer() {
                return self.refuse("a pointer to local or private memory that is itself in memory");
            }
            if offset % 8 != 0 {
                return self.refuse("a vector in memory whose lanes are not whole bytes");
            }
            let piece = |start: u32| {
                let bytes = (offset + u64::from(start)) / 8;
                (
                    if bytes == 0 { address } else { self.binary("add", address, long(bytes)) },
                    (leaf.bits() - start).min(64),
                )
            };
            Ok((leaf, (0..leaf.bits()).step_by(64).map(piece).collect()))
        };
        leaves(ty, self.line.get())?.into_iter().map(place).collect()
    }

    fn load(&self, address: Word, ty: &Type, access: Access) -> Result<Vec<Leaf>> {
        let piece = |(address, width): Piece| {
            let loaded = self.ask("kerf_load", &[address, long(width.div_ceil(8).into()), int(access as u32)]);
            Leaf { bits: self.resize(loaded.bits, width), ..loaded }
        };
        let leaf = |(ty, pieces): (&Type, Vec<_>)| {
            let leaf = self.join(&pieces.into_iter().map(piece).collect::<Vec<_>>());
            if matches!(ty, Type::Pointer(_)) { self.as_pointer(leaf) } else { leaf }
        };
        Ok(self.pieces(address, ty)?.into_iter().map(leaf).collect())
    }

    fn store(&self, address: Word, ty: &Type, value: &[Leaf], access: Access) -> Result<()> {
        for ((ty, pieces), &leaf) in self.pieces(address, ty)?.into_iter().zip(value) {
            let own = if matches!(ty, Type::Pointer(_)) { self.mark(Taint::Address) } else { CLEAN };
            let mark = self.worse(self.exposed(ty, leaf).mark, own);
            for ((address, width), start) in pieces.into_iter().zip((0..).step_by(64)) {
                let (size, bits) = (long(width.div_ceil(8).into()), self.field(leaf.bits, start, 64));
                self.tell("kerf_store", &[address, size, bits, mark, int(access as u32)]);
            }
        }
        Ok(())
    }
}
