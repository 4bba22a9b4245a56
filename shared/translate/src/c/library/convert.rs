//! Value conversions and bit casts.

use super::{Library, Numeric, Value};
use crate::c::Dialect;
use crate::c::code::Code;
use naga::{BinaryOperator, Literal, Scalar, ScalarKind};

/// The lowest and highest values that both types hold.
fn common_range(float: Scalar, integer: Scalar) -> (i128, i128) {
    let (digits, largest) = match float.width {
        2 => (11, 65504),
        4 => (f32::MANTISSA_DIGITS, i128::MAX),
        _ => (f64::MANTISSA_DIGITS, i128::MAX),
    };
    let is_signed = integer.kind == ScalarKind::Sint;
    let bits = 8 * u32::from(integer.width) - u32::from(is_signed);
    let lowest = if is_signed { -(1 << bits) } else { 0 };
    let highest = (1 << bits) - (1 << bits.saturating_sub(digits));
    (lowest.max(-largest), highest.min(largest))
}

impl Library<'_> {
    pub fn convert(&mut self, value: &Value, to: Scalar) -> Value {
        let from = value.ty.scalar;
        if from == to {
            return value.clone();
        }
        let result = Numeric::from(to);
        let stem = format!("{}_from", value.ty.with(to).wgsl_name());
        self.each(&stem, to, std::slice::from_ref(value), |this, it| match (from.kind, to.kind) {
            (ScalarKind::Float, ScalarKind::Sint | ScalarKind::Uint) => this.saturate_to_integer(&it[0], to),
            (_, ScalarKind::Bool) => {
                let zero = this.number(0, from);
                this.binary(BinaryOperator::NotEqual, &it[0], &zero)
            }
            // Of the casts to and from `__half`, only those of floats are in every CUDA header, and unambiguous.
            _ if from == Scalar::F16 && to != Scalar::F32 || to == Scalar::F16 && from.kind != ScalarKind::Float => {
                let single = this.convert(&it[0], Scalar::F32);
                this.convert(&single, to)
            }
            _ => result.of(it[0].code.cast(&this.scalar(to))),
        })
    }

    fn saturate_to_integer(&mut self, value: &Value, to: Scalar) -> Value {
        let stem = format!("{}_from", Numeric::from(to).wgsl_name());
        let (lowest, highest) = common_range(value.ty.scalar, to);
        self.call(&stem, to.into(), std::slice::from_ref(value), |this, it| {
            let Value { ty, code: a } = this.widen(&it[0]);
            let [lowest, highest] = [lowest, highest].map(|limit| {
                this.literal(if ty.scalar == Scalar::F64 {
                    Literal::F64(limit as f64)
                } else {
                    Literal::F32(limit as f32)
                })
                .code
            });
            // A NaN fails both comparisons, so the cast never sees one.
            format!("return ({})({a} >= {highest} ? {highest} : {a} > {lowest} ? {a} : {lowest});", this.scalar(to))
        })
    }

    fn widen(&mut self, value: &Value) -> Value {
        if value.ty.scalar == Scalar::F16 { self.convert(value, Scalar::F32) } else { value.clone() }
    }

    /// Runs an operation on `f16` arguments in `f32`, and rounds a float result back. Other arguments pass through.
    pub(super) fn in_f32(&mut self, arguments: &[Value], apply: impl FnOnce(&mut Self, &[Value]) -> Value) -> Value {
        let widened: Vec<Value> = arguments.iter().map(|argument| self.widen(argument)).collect();
        let result = apply(self, &widened);
        if result.ty.scalar == Scalar::F32 && arguments[0].ty.scalar == Scalar::F16 {
            return self.convert(&result, Scalar::F16);
        }
        result
    }

    pub fn bitcast(&mut self, value: &Value, to: Numeric) -> Value {
        if value.ty == to {
            return value.clone();
        }
        let stem = format!("bitcast_{}_from", to.wgsl_name());
        let arguments = std::slice::from_ref(value);
        if value.ty.size == to.size {
            return self.each(&stem, to.scalar, arguments, |this, it| this.bitcast_scalar(&it[0], to.scalar));
        }
        self.derive(&stem, to, arguments, |this, it| {
            let pieces = this.bitcast(&it[0], it[0].ty.unsigned());
            let regrouped = this.regroup(pieces, to.unsigned());
            this.bitcast(&regrouped, to)
        })
    }

    fn bitcast_scalar(&mut self, value: &Value, to: Scalar) -> Value {
        let from = value.ty.scalar;
        if from.kind != ScalarKind::Float && to.kind != ScalarKind::Float {
            return self.convert(value, to);
        }
        let stem = format!("bitcast_{}_from", Numeric::from(to).wgsl_name());
        self.call(&stem, to.into(), std::slice::from_ref(value), |this, _| {
            let ty = this.scalar(to);
            let cast = match (this.dialect, to) {
                (Dialect::OpenCl, _) => format!("as_{}(a)", this.dialect.scalar(to)),
                (Dialect::Hip, _) => format!("__builtin_bit_cast({ty}, a)"),
                (_, Scalar::F16) => "__ushort_as_half((unsigned short)a)".to_owned(),
                (_, Scalar::F32) => "__uint_as_float((unsigned int)a)".to_owned(),
                (_, Scalar::F64) => "__longlong_as_double((long long)a)".to_owned(),
                (_, Scalar { width: 2, .. }) => format!("({ty})__half_as_ushort(a)"),
                (_, Scalar { width: 4, .. }) => format!("({ty})__float_as_uint(a)"),
                _ => format!("({ty})__double_as_longlong(a)"),
            };
            format!("return {cast};")
        })
    }

    /// The same bits in unsigned components of another width, lowest first.
    fn regroup(&mut self, value: Value, to: Numeric) -> Value {
        let (from_bits, to_bits) = (8 * value.ty.scalar.width, 8 * to.scalar.width);
        self.derive(&format!("regroup_{}_from", to.wgsl_name()), to, &[value], |this, it| {
            let ty = this.scalar(to.scalar);
            let shift = |bits: u8| Code::atom(bits.to_string());
            let component = |index: u8| {
                if from_bits > to_bits {
                    let per_source = from_bits / to_bits;
                    let source = it[0].component(index / per_source).code;
                    return source.infix(">>", &shift(index % per_source * to_bits)).cast(&ty);
                }
                let sources = to_bits / from_bits;
                let source = |part| it[0].component(index * sources + part).code.cast(&ty);
                (1..sources)
                    .fold(source(0), |low, part| low.infix("|", &source(part).infix("<<", &shift(part * from_bits))))
            };
            let components = (0..to.size).map(|index| to.with_size(1).of(component(index))).collect();
            this.vector(components)
        })
    }
}
