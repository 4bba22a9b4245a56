//! The numeric built-in functions.
//!
//! Where WGSL defines one by a formula, that formula is written: OpenCL's functions of the same names leave more
//! inputs undefined, and CUDA and HIP have none.

use super::{Library, Numeric, Value};
use crate::c::code::Code;
use naga::{BinaryOperator as Op, Handle, MathFunction as F, Scalar, ScalarKind, Type, UnaryOperator};

/// `CountOneBits` becomes `count_one_bits`.
pub(super) fn stem(function: impl std::fmt::Debug) -> String {
    let mut stem = String::new();
    for letter in format!("{function:?}").chars() {
        if letter.is_ascii_uppercase() && !stem.is_empty() {
            stem.push('_');
        }
        stem.push(letter.to_ascii_lowercase());
    }
    stem
}

impl Library<'_> {
    /// Any built-in function from scalars and vectors to a scalar or vector.
    pub fn math(&mut self, function: F, arguments: &[Value]) -> Value {
        if let Some(value) = self.packing(function, arguments) {
            return value;
        }
        let scalar = arguments[0].ty.scalar;
        match function {
            F::Dot | F::Cross | F::Length | F::Distance | F::Normalize | F::FaceForward | F::Reflect | F::Refract => {
                self.in_f32(arguments, |this, it| this.geometry(function, it))
            }
            _ => self.each(&stem(function), scalar, arguments, |this, it| match scalar.kind {
                ScalarKind::Float => this.in_f32(it, |this, it| this.float_math(function, it)),
                _ => this.integer_math(function, it),
            }),
        }
    }

    /// A function of C's library, on `f32` or `f64`.
    pub(super) fn libm(&mut self, name: &str, arguments: &[Value]) -> Value {
        let ty = arguments[0].ty;
        ty.of(Code::call(&self.fill(&format!("{name}$f"), ty.scalar), arguments.iter().map(|it| &it.code)))
    }

    fn float_math(&mut self, function: F, arguments: &[Value]) -> Value {
        let stem = stem(function);
        let template = match function {
            F::Cos | F::Cosh | F::Sin | F::Sinh | F::Tan | F::Tanh | F::Acos | F::Asin | F::Atan | F::Atan2 => None,
            F::Asinh | F::Acosh | F::Atanh | F::Ceil | F::Floor | F::Trunc | F::Ldexp | F::Exp | F::Exp2 => None,
            F::Log | F::Log2 | F::Pow | F::Fma | F::Sqrt => None,
            F::Abs => return self.libm("fabs", arguments),
            F::Min => return self.libm("fmin", arguments),
            F::Max => return self.libm("fmax", arguments),
            F::Round => return self.libm("rint", arguments),
            F::InverseSqrt => return self.libm("rsqrt", arguments),
            F::QuantizeToF16 => return self.quantize_to_f16(&arguments[0]),
            F::Clamp => Some("return fmin$f(fmax$f(a, b), c);"),
            F::Saturate => Some("return fmin$f(fmax$f(a, 0.0$F), 1.0$F);"),
            F::Radians => Some("return a * 0.017453292519943295$F;"),
            F::Degrees => Some("return a * 57.29577951308232$F;"),
            F::Fract => Some("return a - floor$f(a);"),
            F::Sign => Some("return a > 0.0$F ? 1.0$F : a < 0.0$F ? -1.0$F : 0.0$F;"),
            F::Mix => Some("return a * (1.0$F - c) + b * c;"),
            F::Step => Some("return a <= b ? 1.0$F : 0.0$F;"),
            F::SmoothStep => Some(
                "const $T t = fmin$f(fmax$f((c - a) / (b - a), 0.0$F), 1.0$F);\n\
                 return t * t * (3.0$F - 2.0$F * t);",
            ),
            _ => return arguments[0].ty.of(self.refuse(&format!("`{stem}` of a float"))),
        };
        match template {
            Some(template) => self.formula(&stem, arguments[0].ty, arguments, template),
            None => self.libm(&stem, arguments),
        }
    }

    fn geometry(&mut self, function: F, arguments: &[Value]) -> Value {
        let ty = arguments[0].ty;
        let is_scalar = matches!(function, F::Dot | F::Length | F::Distance);
        let result = if is_scalar { ty.with_size(1) } else { ty };
        if function == F::Refract {
            return self.call("refract", result, arguments, Self::refract);
        }
        self.derive(&stem(function), result, arguments, |this, it| match function {
            F::Dot => this.sum_of_products(it[0].components().zip(it[1].components())),
            F::Cross => {
                let components = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
                    let [plus, minus] = [(i, j), (j, i)]
                        .map(|(i, j)| this.binary(Op::Multiply, &it[0].component(i), &it[1].component(j)));
                    this.binary(Op::Subtract, &plus, &minus)
                });
                this.vector(components.into())
            }
            F::Length if ty.size == 1 => this.libm("fabs", it),
            F::Length => {
                let square = this.dot(&it[0], &it[0]);
                this.libm("sqrt", &[square])
            }
            F::Distance => {
                let difference = this.binary(Op::Subtract, &it[0], &it[1]);
                this.math(F::Length, &[difference])
            }
            F::Normalize => {
                let length = this.math(F::Length, it);
                this.binary(Op::Divide, &it[0], &length)
            }
            F::FaceForward => {
                let (facing, zero) = (this.dot(&it[1], &it[2]), this.number(0, ty.scalar));
                let is_against = this.binary(Op::Less, &facing, &zero);
                let flipped = this.unary(UnaryOperator::Negate, it[0].clone());
                this.select(flipped, it[0].clone(), is_against)
            }
            _ => {
                let (along, two) = (this.dot(&it[1], &it[0]), this.number(2, ty.scalar));
                let twice = this.binary(Op::Multiply, &two, &along);
                let step = this.binary(Op::Multiply, &twice, &it[1]);
                this.binary(Op::Subtract, &it[0], &step)
            }
        })
    }

    fn refract(&mut self, parameters: &[Value]) -> String {
        let (incident, normal, ratio) = (&parameters[0], &parameters[1], &parameters[2]);
        let along = self.dot(normal, incident).code;
        let scaled = self.binary(Op::Multiply, ratio, incident);
        let bend = self.binary(Op::Multiply, &ratio.ty.of(Code::atom("bend")), normal);
        let result = self.binary(Op::Subtract, &scaled, &bend).code;
        let zero = self.dialect.aggregate(&self.numeric(incident.ty), self.dialect.all_zero());
        let template = format!(
            "const $T along = {along};\n\
             const $T k = 1.0$F - c * c * (1.0$F - along * along);\n\
             if (k < 0.0$F) return {zero};\n\
             const $T bend = c * along + sqrt$f(k);\n\
             return {result};"
        );
        self.fill(&template, ratio.ty.scalar)
    }

    pub(super) fn dot(&mut self, left: &Value, right: &Value) -> Value {
        self.math(F::Dot, &[left.clone(), right.clone()])
    }

    pub(super) fn sum_of_products(&mut self, pairs: impl Iterator<Item = (Value, Value)>) -> Value {
        let products: Vec<Value> = pairs.map(|(left, right)| self.binary(Op::Multiply, &left, &right)).collect();
        products[1..].iter().fold(products[0].clone(), |sum, product| self.binary(Op::Add, &sum, product))
    }

    /// `modf` or `frexp`, which give a struct.
    pub fn split_float(&mut self, function: F, result: Handle<Type>, value: Value) -> Code {
        let result_name = self.type_name(result);
        self.call_for(&stem(function), &result_name, &[value], |this, it| {
            let parts = if function == F::Modf {
                let whole = this.math(F::Trunc, it);
                [this.binary(Op::Subtract, &it[0], &whole), whole]
            } else {
                [
                    this.frexp_part("frexp_fract", it, None, "int exponent;\nreturn frexp$f(a, &exponent);"),
                    this.frexp_part(
                        "frexp_exp",
                        it,
                        Some(Scalar::I32),
                        "int exponent;\n(void)frexp$f(a, &exponent);\nreturn exponent;",
                    ),
                ]
            };
            // naga makes the exponent as wide as the float.
            let module = this.module;
            let second =
                module.types[result].inner.component_type(1).and_then(|ty| ty.inner_with(&module.types).scalar());
            let second = this.convert(&parts[1], second.unwrap_or(parts[1].ty.scalar));
            format!("return {};", this.compose(result, &[parts[0].code.clone(), second.code]))
        })
    }

    fn frexp_part(&mut self, stem: &str, arguments: &[Value], result: Option<Scalar>, template: &str) -> Value {
        self.each(stem, result.unwrap_or(arguments[0].ty.scalar), arguments, |this, it| {
            this.in_f32(it, |this, it| this.formula(stem, result.map_or(it[0].ty, Numeric::from), it, template))
        })
    }
}
