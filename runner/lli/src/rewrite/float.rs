//! Float instructions and intrinsics. A result is exact only where IEEE 754 and LLVM leave a target no choice.

use super::code::{Leaf, NEVER, Word, number};
use super::function::Writer;
use crate::syntax::{Float, Instruction, Result, Type};
use kerf_lli_runtime::marks::Taint;

const PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"];
const EXACT: [&str; 11] =
    ["sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven", "minimum", "maximum", "fma"];
const APPROXIMATE: [&str; 9] = ["sin", "cos", "exp", "exp2", "exp10", "log", "log2", "log10", "pow"];

impl Writer<'_, '_, '_> {
    fn magnitude(&self, float: Float, bits: Word) -> Word {
        self.binary("and", bits, bits.like((float.sign() - 1).into()))
    }

    fn is_nan(&self, float: Float, bits: Word) -> Word {
        self.is(self.magnitude(float, bits), "ugt", float.infinity().into())
    }

    fn is_zero(&self, float: Float, bits: Word) -> Word {
        self.is(self.magnitude(float, bits), "eq", 0)
    }

    /// A float whose bits are about to be seen. Of a NaN, only that it is one is sure.
    pub fn exposed(&self, ty: &Type, leaf: Leaf) -> Leaf {
        let Type::Float(float) = ty else { return leaf };
        self.tainted_if(leaf, self.is_nan(*float, leaf.bits), Taint::NanBits)
    }

    fn arithmetic(&self, opcode: &str, float: Float, a: Word, b: Word) -> Word {
        let (a, b) = (self.as_float(float, a), self.as_float(float, b));
        self.bits_of(float, self.value(0, format_args!("{opcode} {a},{}", &b[float.name().len()..])).name)
    }

    fn holds(&self, predicate: &str, float: Float, a: Word, b: Word) -> Word {
        let (a, b) = (self.as_float(float, a), self.as_float(float, b));
        self.value(1, format_args!("fcmp {predicate} {a},{}", &b[float.name().len()..]))
    }

    fn convert(&self, from: Float, to: Float, bits: Word) -> Word {
        let opcode = if from.bits() < to.bits() { "fpext" } else { "fptrunc" };
        match from == to {
            true => bits,
            false => self.bits_of(
                to,
                self.value(0, format_args!("{opcode} {} to {}", self.as_float(from, bits), to.name())).name,
            ),
        }
    }

    /// Hosts compute with halves in singles, which can round twice. Doubles have room for that.
    fn library(&self, name: &str, float: Float, operands: &[Word]) -> Word {
        let wide = if float.bits() == 16 { Float::Double } else { float };
        let operands: Vec<String> =
            operands.iter().map(|&it| self.as_float(wide, self.convert(float, wide, it))).collect();
        let result = self.call_typed(wide.name(), &format!("llvm.{name}.{}", wide.suffix()), &operands);
        self.convert(wide, float, self.bits_of(wide, result))
    }

    fn saturated(&self, opcode: &str, float: Float, bits: Word, width: u32) -> Word {
        let double = self.as_float(Float::Double, self.convert(float, Float::Double, bits));
        Word {
            width,
            name: self.call_typed(&format!("i{width}"), &format!("llvm.{opcode}.sat.i{width}.f64"), &[double]),
        }
    }

    /// What the flags promise and allow of `result`. `floats` are its operands and itself, as far as they are floats.
    pub fn under_flags(&self, it: &Instruction, mut result: Leaf, floats: &[(Float, Word)]) -> Leaf {
        let has = |flag: &str| it.has(flag) || it.has("fast");
        let any = |applies: bool, test: &dyn Fn(Float, Word) -> Word| {
            self.any(floats.iter().filter(|_| applies).map(|&(float, bits)| test(float, bits)))
        };
        let is_infinite = |float: Float, bits| self.is(self.magnitude(float, bits), "eq", float.infinity().into());
        let broken =
            self.any([any(has("nnan"), &|float, bits| self.is_nan(float, bits)), any(has("ninf"), &is_infinite)]);
        result = self.tainted_if(result, broken, Taint::BrokenPromise);
        let zero = any(has("nsz") && it.opcode != "fcmp", &|float, bits| self.is_zero(float, bits));
        // The least normal number counts too, since a target may flush before it rounds.
        let is_tiny = |float: Float, bits: Word| {
            self.is(self.binary("sub", self.magnitude(float, bits), bits.like(1)), "ult", 1 << float.fraction_bits())
        };
        // Some hosts flush when they round to a bfloat.
        let may_flush = self.program.may_flush || floats.iter().any(|(float, _)| *float == Float::Brain);
        self.tainted_if(result, self.any([zero, any(may_flush, &is_tiny)]), Taint::Unspecified)
    }

    /// The same for an operation that rounds.
    fn rounded(&self, it: &Instruction, result: Leaf, floats: &[(Float, Word)]) -> Leaf {
        // A product is fused into the sum that takes it, so only that sum is in doubt.
        let is_fused = it.has("contract") && it.opcode != "fmul";
        let is_free = is_fused || ["fast", "reassoc", "arcp", "afn", "!fpmath"].iter().any(|flag| it.has(flag));
        self.under_flags(it, if is_free { self.tainted(result, Taint::Rounding) } else { result }, floats)
    }

    pub fn float_instruction(&self, it: &Instruction, operands: &[Leaf]) -> Result<Leaf> {
        let words: Vec<Word> = operands.iter().map(|operand| operand.bits).collect();
        let from = it.operands.first().map_or(&it.ty, |operand| operand.ty.lane());
        Ok(match (it.opcode, from, it.ty.lane(), &words[..]) {
            ("fadd" | "fsub" | "fmul" | "fdiv" | "frem", &Type::Float(float), _, &[a, b]) => {
                let mut result = self.derived(self.arithmetic(it.opcode, float, a, b), operands);
                if it.opcode == "frem" {
                    result = self.tainted(result, Taint::Accuracy);
                }
                self.rounded(it, result, &[(float, a), (float, b), (float, result.bits)])
            }
            ("fneg", &Type::Float(float), _, &[a]) => self.under_flags(
                it,
                self.derived(self.binary("xor", a, a.like(float.sign().into())), operands),
                &[(float, a)],
            ),
            ("fcmp", &Type::Float(float), _, &[a, b])
                if let Some(how) = PREDICATES.iter().find(|known| it.has(known)) =>
            {
                self.under_flags(it, self.derived(self.holds(how, float, a, b), operands), &[(float, a), (float, b)])
            }
            ("fpext" | "fptrunc", &Type::Float(from), &Type::Float(to), &[a]) => {
                let result = self.derived(self.convert(from, to, a), operands);
                self.rounded(it, result, &[(from, a), (to, result.bits)])
            }
            ("uitofp" | "sitofp", _, &Type::Float(to), &[a]) => {
                let bits = self.bits_of(to, self.value(0, format_args!("{} {a} to {}", it.opcode, to.name())).name);
                let is_negative = if it.has("nneg") { self.is(a, "slt", 0) } else { NEVER };
                self.tainted_if(self.derived(bits, operands), is_negative, Taint::BrokenPromise)
            }
            ("fptoui" | "fptosi", &Type::Float(from), &Type::Integer(width), &[a]) => {
                let end = 2f64.powi(width as i32 - i32::from(it.opcode == "fptosi"));
                let start = if it.opcode == "fptosi" { -end } else { 0.0 };
                let whole = self.library("trunc", Float::Double, &[self.convert(from, Float::Double, a)]);
                let is = |how, bound: f64| self.holds(how, Float::Double, whole, number(64, bound.to_bits().into()));
                let result = self.derived(self.saturated(it.opcode, from, a, width), operands);
                self.tainted_if(result, self.any([is("ult", start), is("uge", end)]), Taint::Conversion)
            }
            _ => return self.refuse(format!("this `{}`", it.opcode)),
        })
    }

    /// One lane of it. `name` lacks `llvm.` and the types.
    pub fn float_intrinsic(&self, name: &str, it: &Instruction, operands: &[Leaf]) -> Option<Leaf> {
        let &Type::Float(float) = it.operands.first()?.ty.lane() else { return None };
        let words: Vec<Word> = operands.iter().map(|operand| operand.bits).collect();
        let leaf = |bits| self.derived(bits, operands);
        let inverse =
            |of| self.arithmetic("fdiv", float, self.convert(Float::Single, float, number(32, 0x3f80_0000)), of);
        let result = match (name, &words[..]) {
            ("fptoui.sat" | "fptosi.sat", &[a]) => {
                return Some(leaf(self.saturated(&name[..6], float, a, it.ty.lane().bits())));
            }
            ("is.fpclass", &[a, classes]) => {
                let arguments = [self.as_float(float, a), classes.to_string()];
                let name = self.call_typed("i1", &format!("llvm.is.fpclass.{}", float.suffix()), &arguments);
                // Whether a NaN is a signalling one is not sure.
                let tells_nans = self.is(self.field(classes, 0, 2), "ne", 0);
                let tells_apart = self.binary("and", tells_nans, self.is(self.field(classes, 0, 2), "ne", 3));
                let is_unsure = self.binary("and", tells_apart, self.is_nan(float, a));
                return Some(self.tainted_if(leaf(Word { width: 1, name }), is_unsure, Taint::NanBits));
            }
            ("fabs", &[a]) => leaf(self.magnitude(float, a)),
            ("canonicalize", &[a]) => leaf(a),
            ("copysign", &[a, b]) => {
                let bits =
                    self.binary("or", self.magnitude(float, a), self.binary("and", b, b.like(float.sign().into())));
                self.tainted_if(leaf(bits), self.is_nan(float, b), Taint::NanBits)
            }
            ("minnum" | "maxnum", &[a, b]) => {
                // Either zero may win, and versions of LLVM differ on a NaN that may be a signalling one.
                let zeros = self.binary("and", self.is_zero(float, self.binary("or", a, b)), self.compare("ne", a, b));
                let is_free = self.any([zeros, self.is_nan(float, a), self.is_nan(float, b)]);
                self.tainted_if(leaf(self.library(name, float, &words)), is_free, Taint::Unspecified)
            }
            ("amdgcn.fmed3", &[a, b, c]) => {
                let pick = |name, x, y| self.library(name, float, &[x, y]);
                let middle = pick("maximum", pick("minimum", a, b), pick("minimum", pick("maximum", a, b), c));
                let is_free = self.any([self.is_nan(float, middle), self.is_zero(float, middle)]);
                self.tainted_if(leaf(middle), is_free, Taint::Unspecified)
            }
            ("fmuladd", &[a, b, c]) => {
                let (fused, product) = (self.library("fma", float, &words), self.arithmetic("fmul", float, a, b));
                let differs = self.compare("ne", fused, self.arithmetic("fadd", float, product, c));
                self.under_flags(it, self.tainted_if(leaf(fused), differs, Taint::Rounding), &[(float, product)])
            }
            ("ldexp", &[a, power @ Word { width: ..=32, .. }]) => {
                let wide = self.as_float(Float::Double, self.convert(float, Float::Double, a));
                let scaled =
                    self.call_typed("double", "llvm.ldexp.f64.i32", &[wide, self.extend(power, 32, true).to_string()]);
                leaf(self.convert(Float::Double, float, self.bits_of(Float::Double, scaled)))
            }
            ("amdgcn.rcp", &[a]) => self.tainted(leaf(inverse(a)), Taint::Accuracy),
            ("amdgcn.rsq", _) => self.tainted(leaf(inverse(self.library("sqrt", float, &words))), Taint::Accuracy),
            ("amdgcn.sqrt", _) => self.tainted(leaf(self.library("sqrt", float, &words)), Taint::Accuracy),
            _ if APPROXIMATE.contains(&name) => self.tainted(leaf(self.library(name, float, &words)), Taint::Accuracy),
            _ if EXACT.contains(&name) => leaf(self.library(name, float, &words)),
            _ => return None,
        };
        let taken = words.iter().take(if name == "ldexp" { 1 } else { 3 });
        Some(self.rounded(it, result, &taken.chain([&result.bits]).map(|&bits| (float, bits)).collect::<Vec<_>>()))
    }
}
