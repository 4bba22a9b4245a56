//! Literals, zero values and constants.

use super::{Library, Numeric, Value};
use crate::c::code::{Code, list};
use naga::{Arena, Constant, Expression, Handle, Literal, Scalar, Type, TypeInner};

/// The shortest decimal that gives `value`, also to a compiler that reads it as a double first.
fn single(value: f32) -> String {
    let shortest = format!("{value:?}");
    match shortest.parse::<f64>() {
        _ if value.is_nan() => "(0.0f / 0.0f)".to_owned(),
        _ if value.is_infinite() => format!("({:?}f / 0.0f)", value.signum()),
        Ok(double) if double as f32 == value => shortest + "f",
        _ => format!("{:?}f", f64::from(value)),
    }
}

/// Masks and hashes read better in hexadecimal.
fn unsigned(value: u64, suffix: &str) -> String {
    let is_mask = value >= 0xff && value.wrapping_add(1).is_power_of_two();
    if is_mask || value >> 24 != 0 { format!("{value:#x}{suffix}") } else { format!("{value}{suffix}") }
}

/// C has no negative literals, and the lowest value has no positive twin.
fn signed(value: i64, lowest: i64, suffix: &str) -> String {
    if value == lowest { format!("({}{suffix} - 1)", value + 1) } else { format!("{value}{suffix}") }
}

impl Library<'_> {
    pub fn literal(&mut self, literal: Literal) -> Value {
        let ty = self.scalar(literal.scalar());
        let long = self.dialect.spell("ll", "l");
        let code = Code::number(match literal {
            Literal::Bool(value) => value.to_string(),
            Literal::U16(value) => value.to_string(),
            Literal::I16(value) => value.to_string(),
            Literal::U32(value) => unsigned(value.into(), "u"),
            Literal::I32(value) => signed(value.into(), i32::MIN.into(), ""),
            Literal::U64(value) => unsigned(value, &format!("u{long}")),
            Literal::I64(value) | Literal::AbstractInt(value) => signed(value, i64::MIN, long),
            Literal::F16(value) => single(value.to_f32()),
            Literal::F32(value) => single(value),
            Literal::F64(value) | Literal::AbstractFloat(value) => format!("{value:?}"),
        });
        Numeric::from(literal.scalar()).of(if literal.width() == 2 { code.cast(&ty) } else { code })
    }

    /// A small whole number, of any scalar type.
    pub(super) fn number(&mut self, value: u8, scalar: Scalar) -> Value {
        match Literal::new(value, scalar) {
            Some(literal) => self.literal(literal),
            None => Numeric::from(scalar).of(Code::atom(value.to_string()).cast(&self.scalar(scalar))),
        }
    }

    pub fn zero(&mut self, ty: Handle<Type>) -> Code {
        match self.module.types[ty].inner {
            TypeInner::Scalar(_) => self.zero_initializer(ty),
            _ => self.dialect.aggregate(&self.type_name(ty), self.dialect.all_zero()),
        }
    }

    pub fn zero_initializer(&mut self, ty: Handle<Type>) -> Code {
        match self.module.types[ty].inner {
            TypeInner::Scalar(scalar) => self.number(0, scalar).code,
            _ => Code::atom(format!("{{{}}}", self.dialect.all_zero())),
        }
    }

    /// A constant expression in braces, as a declaration takes it.
    pub fn initializer(&mut self, arena: &Arena<Expression>, expression: Handle<Expression>) -> Code {
        let module = self.module;
        let inside = match arena[expression] {
            Expression::Literal(literal) => return self.literal(literal).code,
            Expression::ZeroValue(ty) => return self.zero_initializer(ty),
            Expression::Constant(constant) => {
                return self.initializer(&module.global_expressions, module.constants[constant].init);
            }
            Expression::Compose { ty, ref components } if Numeric::from_type(&module.types[ty].inner).is_none() => {
                let parts: Vec<Code> = components.iter().map(|&part| self.initializer(arena, part)).collect();
                self.initializers(ty, &parts)
            }
            _ => list(self.constant_components(arena, expression)),
        };
        Code::atom(format!("{{{inside}}}"))
    }

    fn constant_components(&mut self, arena: &Arena<Expression>, vector: Handle<Expression>) -> Vec<Code> {
        let module = self.module;
        match arena[vector] {
            Expression::Literal(literal) => vec![self.literal(literal).code],
            Expression::Constant(constant) => {
                self.constant_components(&module.global_expressions, module.constants[constant].init)
            }
            Expression::Splat { size, value } => vec![self.initializer(arena, value); size as usize],
            Expression::Compose { ref components, .. } => {
                components.iter().flat_map(|&part| self.constant_components(arena, part)).collect()
            }
            Expression::ZeroValue(ty) => Numeric::from_type(&module.types[ty].inner)
                .map_or_else(Vec::new, |ty| vec![self.number(0, ty.scalar).code; ty.size.into()]),
            _ => vec![self.refuse("a constant that naga has not evaluated")],
        }
    }

    /// The name of a constant at file scope. One that holds an `f16` cannot be there, as older CUDA headers build a
    /// `__half` only at run time.
    pub fn constant(&mut self, handle: Handle<Constant>) -> Option<Code> {
        let module = self.module;
        let Constant { ty, init, .. } = module.constants[handle];
        let name = self.constant_names.get(&handle)?.clone();
        if !self.defined.contains_key(&format!("const {name}")) {
            if self.holds_f16(ty) {
                return None;
            }
            let is_scalar = matches!(module.types[ty].inner, TypeInner::Scalar(_));
            let cpp = if is_scalar { "constexpr" } else { "static __device__ const" };
            let (ty, value) = (self.type_name(ty), self.initializer(&module.global_expressions, init));
            self.constants += &format!("{} {ty} {name} = {value};\n", self.dialect.spell(cpp, "__constant"));
            self.defined.insert(format!("const {name}"), name.clone());
        }
        Some(Code::atom(name))
    }

    fn holds_f16(&self, ty: Handle<Type>) -> bool {
        match &self.module.types[ty].inner {
            TypeInner::Array { base, .. } => self.holds_f16(*base),
            TypeInner::Struct { members, .. } => members.iter().any(|member| self.holds_f16(member.ty)),
            inner => inner.scalar() == Some(Scalar::F16),
        }
    }
}
