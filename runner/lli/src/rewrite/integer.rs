//! Integer instructions and intrinsics. Each is written without its flags, and the flags become checks.

use super::code::{CLEAN, Leaf, NEVER, Word, number};
use super::function::Writer;
use crate::syntax::{Instruction, Result, Type};
use kerf_lli_runtime::marks::{Fault, Taint};

const PREDICATES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const TOTAL: [&str; 11] =
    ["ctpop", "bswap", "bitreverse", "smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"];

impl Writer<'_, '_, '_> {
    pub fn integer_instruction(&self, it: &Instruction, operands: &[Leaf]) -> Result<Leaf> {
        let promise = |flag: &str, is_broken: &dyn Fn() -> Word| if it.has(flag) { is_broken() } else { NEVER };
        let words: Vec<Word> = operands.iter().map(|operand| operand.bits).collect();
        let mut oversized = NEVER;
        let (bits, broken) = match (it.opcode, &words[..]) {
            ("add" | "sub" | "mul", &[a, b]) => {
                let wraps = |flag, is_signed| promise(flag, &|| self.overflows(it.opcode, a, b, is_signed));
                (self.binary(it.opcode, a, b), self.any([wraps("nuw", false), wraps("nsw", true)]))
            }
            ("and" | "or" | "xor", &[a, b]) => {
                (self.binary(it.opcode, a, b), promise("disjoint", &|| self.is(self.binary("and", a, b), "ne", 0)))
            }
            ("shl" | "lshr" | "ashr", &[a, b]) => {
                let amount;
                (amount, oversized) = self.shift_amount(b);
                let bits = self.binary(it.opcode, a, amount);
                let loses = |flag, back| promise(flag, &|| self.compare("ne", self.binary(back, bits, amount), a));
                (bits, self.any([loses("nuw", "lshr"), loses("nsw", "ashr"), loses("exact", "shl")]))
            }
            ("udiv" | "urem" | "sdiv" | "srem", &[a, b]) => {
                self.stop_if(self.is(self.required(operands[1]), "eq", 0), Fault::DivisionByZero);
                if it.opcode.starts_with('s') {
                    let least = self.binary("shl", a.like(1), a.like((a.width - 1).into()));
                    let overflows = self.binary("and", self.compare("eq", a, least), self.is(b, "eq", -1));
                    self.stop_if(overflows, Fault::DivisionOverflow);
                }
                let bits = self.binary(it.opcode, a, b);
                (bits, promise("exact", &|| self.compare("ne", self.binary("mul", bits, b), a)))
            }
            ("icmp", &[a, b]) if let Some(predicate) = PREDICATES.iter().find(|known| it.has(known)) => {
                (self.compare(predicate, a, b), promise("samesign", &|| self.is(self.binary("xor", a, b), "slt", 0)))
            }
            ("trunc" | "zext" | "sext", &[a]) => {
                let bits = self.extend(a, it.ty.lane().bits(), it.opcode == "sext");
                let loses =
                    |flag, is_signed| promise(flag, &|| self.compare("ne", self.extend(bits, a.width, is_signed), a));
                (bits, self.any([loses("nuw", false), loses("nsw", true), promise("nneg", &|| self.is(a, "slt", 0))]))
            }
            ("addrspacecast", &[_]) => return Ok(operands[0]),
            ("ptrtoint" | "ptrtoaddr", &[a]) => {
                return Ok(self.tainted(self.derived(self.resize(a, it.ty.lane().bits()), operands), Taint::Address));
            }
            ("inttoptr", &[Word { width: 64, .. }]) if !it.ty.lane().is_short_pointer() => {
                return Ok(self.as_pointer(operands[0]));
            }
            _ => return self.refuse(format!("this `{}`", it.opcode)),
        };
        let result = self.tainted_if(self.derived(bits, operands), broken, Taint::BrokenPromise);
        Ok(self.tainted_if(result, oversized, Taint::Shift))
    }

    pub fn as_pointer(&self, Leaf { bits, mark }: Leaf) -> Leaf {
        Leaf { bits, mark: self.select(self.is(mark, "ult", Taint::Rounding.at(0).into()), CLEAN, mark) }
    }

    /// One that is safe to shift by, and whether the kernel's was not.
    fn shift_amount(&self, amount: Word) -> (Word, Word) {
        let oversized = self.is(amount, "ugt", (amount.width - 1).into());
        (self.select(oversized, amount.like(0), amount), oversized)
    }

    pub fn overflows(&self, opcode: &str, a: Word, b: Word, is_signed: bool) -> Word {
        let widen = |word: Word| self.extend(word, 2 * a.width, is_signed);
        let exact = self.binary(opcode, widen(a), widen(b));
        self.compare("ne", widen(self.resize(exact, a.width)), exact)
    }

    /// One lane of it. `name` lacks `llvm.` and the types.
    pub fn integer_intrinsic(&self, name: &str, result: &Type, operands: &[Leaf]) -> Option<Leaf> {
        let words: Vec<Word> = operands.iter().map(|operand| operand.bits).collect();
        let width = words.first()?.width;
        let call =
            |arguments: &[Word]| self.derived(self.call(width, &format!("llvm.{name}.i{width}"), arguments), operands);
        Some(match (name, &words[..]) {
            _ if TOTAL.contains(&name) || name == "fshl" || name == "fshr" => call(&words),
            ("ctlz" | "cttz" | "abs", &[a, has_exception]) => {
                let bits = call(&[a, NEVER]);
                let is_exception = if name == "abs" { self.is(bits.bits, "slt", 0) } else { self.is(a, "eq", 0) };
                self.tainted_if(bits, self.binary("and", is_exception, has_exception), Taint::BrokenPromise)
            }
            ("ushl.sat" | "sshl.sat", &[a, b]) => {
                let (amount, oversized) = self.shift_amount(b);
                self.tainted_if(call(&[a, amount]), oversized, Taint::Shift)
            }
            ("scmp" | "ucmp", &[a, b]) => {
                let (width, holds) =
                    (result.lane().bits(), |relation| self.compare(&format!("{}{relation}", &name[..1]), a, b));
                self.derived(self.select(holds("lt"), number(width, -1), self.resize(holds("gt"), width)), operands)
            }
            _ => return None,
        })
    }
}
