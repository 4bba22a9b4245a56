//! The built-in functions that treat a `u32` as two or four fields.

use super::{Library, Numeric, Value};
use crate::c::Dialect;
use crate::c::code::Code;
use naga::{MathFunction as F, Scalar};

#[derive(Clone, Copy)]
enum Field {
    Normalized { signed: bool },
    Integer { signed: bool, clamped: bool },
    Half,
}

impl Library<'_> {
    /// `None` for any other function.
    pub(super) fn packing(&mut self, function: F, arguments: &[Value]) -> Option<Value> {
        let integer = |signed, clamped| Field::Integer { signed, clamped };
        let (count, field) = match function {
            F::Pack4x8snorm | F::Unpack4x8snorm => (4, Field::Normalized { signed: true }),
            F::Pack4x8unorm | F::Unpack4x8unorm => (4, Field::Normalized { signed: false }),
            F::Pack2x16snorm | F::Unpack2x16snorm => (2, Field::Normalized { signed: true }),
            F::Pack2x16unorm | F::Unpack2x16unorm => (2, Field::Normalized { signed: false }),
            F::Pack2x16float | F::Unpack2x16float => (2, Field::Half),
            F::Pack4xI8 | F::Unpack4xI8 => (4, integer(true, false)),
            F::Pack4xU8 | F::Unpack4xU8 => (4, integer(false, false)),
            F::Pack4xI8Clamp => (4, integer(true, true)),
            F::Pack4xU8Clamp => (4, integer(false, true)),
            F::Dot4I8Packed | F::Dot4U8Packed => {
                let unpack = if function == F::Dot4I8Packed { F::Unpack4xI8 } else { F::Unpack4xU8 };
                let [left, right] = [0, 1].map(|index| self.math(unpack, &arguments[index..=index]));
                return Some(self.dot(&left, &right));
            }
            _ => return None,
        };
        let stem = format!("{function:?}").to_lowercase();
        let bits = 32 / count;
        if arguments[0].ty.size > 1 {
            return Some(self.call(&stem, Numeric::U32, arguments, |this, it| {
                let mask = (1u32 << bits) - 1;
                let fields = (0..count).map(|index| {
                    let packed = this.pack_field(field, bits, it[0].component(index));
                    format!("(({packed} & {mask:#x}u) << {})", index * bits)
                });
                format!("return {};", fields.collect::<Vec<_>>().join(" |\n       "))
            }));
        }
        let scalar = match field {
            Field::Integer { signed: true, .. } => Scalar::I32,
            Field::Integer { signed: false, .. } => Scalar::U32,
            _ => Scalar::F32,
        };
        Some(self.derive(&stem, Numeric { scalar, size: count }, arguments, |this, _| {
            let fields = (0..count).map(|index| Numeric::from(scalar).of(this.unpack_field(field, bits, index * bits)));
            let fields = fields.collect();
            this.vector(fields)
        }))
    }

    /// A `u32` whose low bits are the field.
    fn pack_field(&mut self, field: Field, bits: u8, value: Value) -> String {
        let a = &value.code;
        match field {
            Field::Half => self.half_bits(&value).code.to_string(),
            Field::Normalized { signed } => {
                let (lowest, scale) = (-i32::from(signed), highest(bits, signed));
                let template = format!("(u32)(int)floor$f(0.5f + {scale}.0f * fmin$f(fmax$f({a}, {lowest}.0f), 1.0f))");
                self.fill(&template, Scalar::F32)
            }
            Field::Integer { clamped: false, .. } => format!("(u32){a}"),
            Field::Integer { signed: true, .. } => format!("(u32)({a} < -128 ? -128 : {a} > 127 ? 127 : {a})"),
            Field::Integer { signed: false, .. } => format!("({a} > 255u ? 255u : {a})"),
        }
    }

    /// The field of the parameter `a` that starts at bit `start`.
    fn unpack_field(&mut self, field: Field, bits: u8, start: u8) -> Code {
        let extract =
            |signed| format!("({}(a << {}) >> {})", if signed { "(int)" } else { "" }, 32 - start - bits, 32 - bits);
        match field {
            Field::Half => self.float_from_half_bits(Numeric::U32.of(Code::atom(extract(false)))).code,
            Field::Integer { signed, .. } => Code::atom(extract(signed)),
            Field::Normalized { signed } => {
                let ratio = format!("(f32){} / {}.0f", extract(signed), highest(bits, signed));
                Code::atom(if signed {
                    self.fill(&format!("fmax$f({ratio}, -1.0f)"), Scalar::F32)
                } else {
                    format!("({ratio})")
                })
            }
        }
    }

    pub(super) fn quantize_to_f16(&mut self, value: &Value) -> Value {
        let bits = self.half_bits(value);
        self.float_from_half_bits(bits)
    }

    // These two need no f16 type, so they work on any device. In OpenCL the bits pass through bytes, the only type
    // that may alias a `half`.

    fn half_bits(&mut self, value: &Value) -> Value {
        let body = match self.dialect {
            Dialect::Cuda => {
                "unsigned short bits;\nasm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(a));\nreturn bits;"
            }
            Dialect::Hip => "return __builtin_bit_cast(unsigned short, (_Float16)a);",
            Dialect::OpenCl => {
                "uchar bytes[2] __attribute__((aligned(2)));\n\
                 vstore_half_rte(a, 0, (__private half*)bytes);\n\
                 return bytes[0] | (u32)bytes[1] << 8;"
            }
        };
        self.formula("half_bits_from", Numeric::U32, std::slice::from_ref(value), body)
    }

    fn float_from_half_bits(&mut self, bits: Value) -> Value {
        let body = match self.dialect {
            Dialect::Cuda => {
                "f32 value;\nasm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(value) : \"h\"((unsigned short)a));\nreturn value;"
            }
            Dialect::Hip => "return (f32)__builtin_bit_cast(_Float16, (unsigned short)a);",
            Dialect::OpenCl => {
                "uchar bytes[2] __attribute__((aligned(2))) = {(uchar)a, (uchar)(a >> 8)};\n\
                 return vload_half(0, (const __private half*)bytes);"
            }
        };
        self.formula("f32_from_half_bits", Numeric::F32, &[bits], body)
    }
}

fn highest(bits: u8, signed: bool) -> u32 {
    (1 << (bits - u8::from(signed))) - 1
}
