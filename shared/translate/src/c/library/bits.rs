//! The built-in functions of one integer type.

use super::math::stem;
use super::{Library, Value};
use crate::c::code::Code;
use naga::{MathFunction as F, Scalar, ScalarKind};

/// The field's start and length, clamped as WGSL asks. After this no shift is by the type's whole width.
const FIELD: &str = "const u32 start = OFFSET < $Nu ? OFFSET : $Nu;\n\
                     const u32 count = COUNT < $Nu - start ? COUNT : $Nu - start;\n";

impl Library<'_> {
    pub(super) fn integer_math(&mut self, function: F, arguments: &[Value]) -> Value {
        let ty = arguments[0].ty;
        let Scalar { kind, width } = ty.scalar;
        let is_signed = kind == ScalarKind::Sint;
        if function == F::Abs && !is_signed {
            return arguments[0].clone();
        }
        self.call(&stem(function), ty, arguments, |this, it| {
            let long = if width == 8 { "ll" } else { "" };
            let count_ones = this.dialect.spell(format!("__popc{long}"), "popcount".to_owned());
            // A 16-bit value is counted and reversed as a 32-bit one.
            let spare_bits = 32u8.saturating_sub(8 * width);
            let field = |offset, count| FIELD.replace("OFFSET", offset).replace("COUNT", count);
            let template = match function {
                F::Abs => "return a < 0 ? ($T)(0u - ($W)a) : a;".to_owned(),
                F::Min => "return b < a ? b : a;".to_owned(),
                F::Max => "return a < b ? b : a;".to_owned(),
                F::Clamp => "const $T raised = a < b ? b : a;\nreturn c < raised ? c : raised;".to_owned(),
                F::Sign => "return ($T)((a > 0) - (a < 0));".to_owned(),
                F::CountOneBits => format!("return ($T){count_ones}(($W)($U)a);"),
                F::CountTrailingZeros => format!("return ($T){count_ones}(($W)($U)(~($W)a & (($W)a - 1u)));"),
                F::CountLeadingZeros if !this.dialect.is_cpp() => "return ($T)clz(($U)a);".to_owned(),
                F::CountLeadingZeros if width == 2 => format!("return ($T)(__clz(($U)a) - {spare_bits});"),
                F::CountLeadingZeros => format!("return ($T)__clz{long}(a);"),
                F::ReverseBits if !this.dialect.is_cpp() => reverse_by_swaps(8 * width),
                F::ReverseBits if width == 2 => format!("return ($T)(__brev(($U)a) >> {spare_bits});"),
                F::ReverseBits => format!("return ($T)__brev{long}(($U)a);"),
                F::FirstTrailingBit => {
                    format!("return a == 0 ? ($T)-1 : {};", this.math(F::CountTrailingZeros, it).code)
                }
                F::FirstLeadingBit => {
                    let bits = if is_signed { ty.of(Code::atom("a < 0 ? ~a : a")) } else { it[0].clone() };
                    format!("return ($T)($N - 1 - {});", this.math(F::CountLeadingZeros, &[bits]).code)
                }
                F::ExtractBits => {
                    field("b", "c")
                        + "if (count == 0u) return 0;\n\
                           return ($T)(($W)a << ($Nu - start - count)) >> ($Nu - count);"
                }
                F::InsertBits => {
                    field("c", "d")
                        + "if (count == 0u) return a;\n\
                           const $W mask = ($W)($U)-1 >> ($Nu - count) << start;\n\
                           return ($T)((($W)a & ~mask) | ((($W)b << start) & mask));"
                }
                _ => this.refuse(&format!("`{}` of an integer", stem(function))).to_string(),
            };
            this.fill(&template, ty.scalar)
        })
    }
}

/// Swaps neighbouring bits, then pairs, and so on. OpenCL C has `bit_reverse` only as an extension.
fn reverse_by_swaps(bits: u8) -> String {
    let mut body = "$W bits = ($U)a;\n".to_owned();
    for run in (0..bits.ilog2()).map(|power| 1u8 << power) {
        let mask = (0..bits).filter(|bit| bit & run == 0).fold(0u64, |mask, bit| mask | 1 << bit);
        body += &format!("bits = ((bits & {mask:#x}u) << {run}) | ((bits >> {run}) & {mask:#x}u);\n");
    }
    body + "return ($T)bits;"
}
