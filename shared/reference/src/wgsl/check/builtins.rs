//! The built-in functions that const-expressions can call, and how their overloads are resolved.

use super::Checker;
use crate::error::Result;
use crate::expand::{Operation, Packing};
use crate::ir::Op;
use crate::wgsl::tree::{ExprId, Time};
use crate::wgsl::types::{Prim, Returned, Ty};
use kerf_model::Span;

/// The scalar types that a signature's `T` can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Any,
    Numeric,
    Signed,
    Float,
    /// Concrete ones only.
    Integer,
    Only(Prim),
}

#[derive(Clone, Copy)]
pub enum Shape {
    ScalarOrVector,
    Vector,
    Width(u8),
    Matrix,
    Square,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    T,
    /// The scalar type of `T`.
    Element,
    TOrElement,
    U32,
    /// A signed or unsigned scalar.
    Index,
    /// A signed integer in the shape of `T`.
    Exponent,
    /// `bool`, alone or in the shape of `T`.
    Condition,
}

#[derive(Clone, Copy)]
pub enum Gives {
    T,
    Element,
    Transposed,
    Struct(Returned),
    Fixed(Ty),
}

#[derive(Clone, Copy)]
pub struct Signature(pub Family, pub Shape, pub &'static [Parameter], pub Gives);

/// All parameters and the result are `T`.
pub fn uniform(family: Family, arity: usize) -> Signature {
    Signature(family, Shape::ScalarOrVector, &[Parameter::T; 3][..arity], Gives::T)
}

#[rustfmt::skip]
fn componentwise(name: &str) -> Option<(Op, Signature)> {
    let (float, integer) = (uniform(Family::Float, 1), uniform(Family::Integer, 1));
    Some(match name {
        "abs" => (Op::Abs, uniform(Family::Numeric, 1)), "sign" => (Op::Sign, uniform(Family::Signed, 1)),
        "min" => (Op::Min, uniform(Family::Numeric, 2)), "max" => (Op::Max, uniform(Family::Numeric, 2)),
        "clamp" => (Op::Clamp, uniform(Family::Numeric, 3)),
        "pow" => (Op::Pow, uniform(Family::Float, 2)), "atan2" => (Op::Atan2, uniform(Family::Float, 2)),
        "floor" => (Op::Floor, float), "ceil" => (Op::Ceil, float), "trunc" => (Op::Trunc, float),
        "round" => (Op::Round, float), "sqrt" => (Op::Sqrt, float), "inverseSqrt" => (Op::InverseSqrt, float),
        "exp" => (Op::Exp, float), "exp2" => (Op::Exp2, float), "log" => (Op::Log, float), "log2" => (Op::Log2, float),
        "sin" => (Op::Sin, float), "cos" => (Op::Cos, float), "tan" => (Op::Tan, float),
        "asin" => (Op::Asin, float), "acos" => (Op::Acos, float), "atan" => (Op::Atan, float),
        "sinh" => (Op::Sinh, float), "cosh" => (Op::Cosh, float), "tanh" => (Op::Tanh, float),
        "asinh" => (Op::Asinh, float), "acosh" => (Op::Acosh, float), "atanh" => (Op::Atanh, float),
        "countOneBits" => (Op::CountOnes, integer), "reverseBits" => (Op::ReverseBits, integer),
        "countLeadingZeros" => (Op::LeadingZeros, integer), "countTrailingZeros" => (Op::TrailingZeros, integer),
        "firstLeadingBit" => (Op::FirstLeadingBit, integer), "firstTrailingBit" => (Op::FirstTrailingBit, integer),
        _ => return None,
    })
}

/// `pack...` and `unpack...`, by the rest of the name.
fn packing(format: &str) -> Option<(Packing, Prim, u8)> {
    Some(match format {
        "4x8snorm" | "4x8unorm" => (Packing::Normalized { bits: 8, signed: format.contains('s') }, Prim::F32, 4),
        "2x16snorm" | "2x16unorm" => (Packing::Normalized { bits: 16, signed: format.contains('s') }, Prim::F32, 2),
        "2x16float" => (Packing::Halves, Prim::F32, 2),
        "4xI8" | "4xI8Clamp" => (Packing::Bytes { signed: true, clamps: format.ends_with("Clamp") }, Prim::I32, 4),
        "4xU8" | "4xU8Clamp" => (Packing::Bytes { signed: false, clamps: format.ends_with("Clamp") }, Prim::U32, 4),
        _ => return None,
    })
}

fn numeric(name: &str) -> Option<(Operation, Signature)> {
    use {Family::*, Parameter::*, Shape::*};
    let float = |shape, parameters, gives| Signature(Float, shape, parameters, gives);
    let words = |parameters, ty| Signature(Only(Prim::U32), Width(1), parameters, Gives::Fixed(ty));
    let bytes = |signed| Operation::PackedDot(Packing::Bytes { signed, clamps: false });
    Some(match name {
        _ if let Some((op, signature)) = componentwise(name) => (Operation::Each(op), signature),
        _ if let Some((packing, prim, width)) = name.strip_prefix("pack").and_then(packing) => {
            (Operation::Pack(packing), Signature(Only(prim), Width(width), &[T], Gives::Fixed(Ty::U32)))
        }
        _ if let Some((packing, prim, width)) =
            name.strip_prefix("unpack").filter(|rest| !rest.ends_with("Clamp")).and_then(packing) =>
        {
            (Operation::Unpack(packing), words(&[T], Ty::Vector(prim, width)))
        }
        "all" => (Operation::Reduce(Op::And), Signature(Only(Prim::Bool), ScalarOrVector, &[T], Gives::Element)),
        "any" => (Operation::Reduce(Op::Or), Signature(Only(Prim::Bool), ScalarOrVector, &[T], Gives::Element)),
        "select" => (Operation::Each(Op::Select), Signature(Any, ScalarOrVector, &[T, T, Condition], Gives::T)),
        "cross" => (Operation::Cross, float(Width(3), &[T, T], Gives::T)),
        "degrees" => (Operation::Times(180.0 / std::f64::consts::PI), uniform(Float, 1)),
        "radians" => (Operation::Times(std::f64::consts::PI / 180.0), uniform(Float, 1)),
        "determinant" => (Operation::Determinant, float(Square, &[T], Gives::Element)),
        "distance" => (Operation::Distance, float(ScalarOrVector, &[T, T], Gives::Element)),
        "dot" => (Operation::Dot, Signature(Numeric, Vector, &[T, T], Gives::Element)),
        "dot4U8Packed" => (bytes(false), words(&[T, T], Ty::U32)),
        "dot4I8Packed" => (bytes(true), words(&[T, T], Ty::I32)),
        "extractBits" => {
            (Operation::Each(Op::ExtractBits), Signature(Integer, ScalarOrVector, &[T, U32, U32], Gives::T))
        }
        "insertBits" => (Operation::InsertBits, Signature(Integer, ScalarOrVector, &[T, T, U32, U32], Gives::T)),
        "faceForward" => (Operation::FaceForward, float(Vector, &[T, T, T], Gives::T)),
        "fma" => (Operation::Fma, uniform(Float, 3)),
        "fract" => (Operation::Fract, uniform(Float, 1)),
        "frexp" => (Operation::Frexp, float(ScalarOrVector, &[T], Gives::Struct(Returned::Frexp))),
        "modf" => (Operation::Modf, float(ScalarOrVector, &[T], Gives::Struct(Returned::Modf))),
        "ldexp" => (Operation::Each(Op::Scale), float(ScalarOrVector, &[T, Exponent], Gives::T)),
        "length" => (Operation::Length, float(ScalarOrVector, &[T], Gives::Element)),
        "mix" => (Operation::Mix, float(ScalarOrVector, &[T, T, TOrElement], Gives::T)),
        "normalize" => (Operation::Normalize, float(Vector, &[T], Gives::T)),
        "quantizeToF16" => (Operation::QuantizeToF16, uniform(Only(Prim::F32), 1)),
        "reflect" => (Operation::Reflect, float(Vector, &[T, T], Gives::T)),
        "refract" => (Operation::Refract, float(Vector, &[T, T, Element], Gives::T)),
        "saturate" => (Operation::Saturate, uniform(Float, 1)),
        "smoothstep" => (Operation::Smoothstep, uniform(Float, 3)),
        "step" => (Operation::Step, uniform(Float, 2)),
        "transpose" => (Operation::Transpose, float(Matrix, &[T], Gives::Transposed)),
        _ => return None,
    })
}

impl Family {
    /// The member that `prim` converts to at the lowest rank.
    fn member_for(self, prim: Prim) -> Option<Prim> {
        match self {
            Self::Any => Some(prim),
            Self::Numeric => (prim != Prim::Bool).then_some(prim),
            Self::Signed => prim.is_signed().then_some(prim),
            Self::Float => Some(prim.as_float()).filter(|prim| prim.is_float()),
            Self::Integer => prim.is_integer().then_some(prim.concrete()),
            Self::Only(only) => prim.converts_to(only).then_some(only),
        }
    }
}

impl Shape {
    fn fits(self, ty: Ty) -> bool {
        match self {
            Self::ScalarOrVector => ty.width().is_some(),
            Self::Vector => matches!(ty, Ty::Vector(..)),
            Self::Width(width) => ty.width() == Some(width),
            Self::Matrix => matches!(ty, Ty::Matrix(..)),
            Self::Square => matches!(ty, Ty::Matrix(_, columns, rows) if columns == rows),
        }
    }
}

impl Checker<'_> {
    pub(super) fn numeric_builtin(&mut self, name: &str, args: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        let Some((operation, signature)) = numeric(name) else { return Ok(None) };
        if let Operation::PackedDot(_)
        | Operation::Pack(Packing::Bytes { .. })
        | Operation::Unpack(Packing::Bytes { .. }) = operation
        {
            self.uses_extension("packed_4x8_integer_dot_product");
        }
        let (args, result) = self.resolve(name, signature, args, self.time_of(args) == Time::Const, span)?;
        self.operate(operation, &args, result, span).map(Some)
    }

    /// Converts the arguments to the best overload, and gives its result type.
    pub(super) fn resolve(
        &mut self,
        name: &str,
        signature: Signature,
        args: &[ExprId],
        may_be_abstract: bool,
        span: Span,
    ) -> Result<(Vec<ExprId>, Ty)> {
        let Signature(_, _, parameters, gives) = signature;
        let Some(t) = self.deduce(signature, args, may_be_abstract) else { return self.mismatch(name, args, span) };
        let element = t.prim().map_or(t, Ty::Scalar);
        let mut converted = Vec::new();
        for (&arg, parameter) in args.iter().zip(parameters) {
            let given = self.ty(arg);
            let wanted = match parameter {
                Parameter::TOrElement if given.width() == Some(1) => element,
                Parameter::T | Parameter::TOrElement => t,
                Parameter::Element => element,
                Parameter::Index if given != Ty::U32 => Ty::I32,
                Parameter::U32 | Parameter::Index => Ty::U32,
                Parameter::Exponent => t.with(Prim::I32),
                Parameter::Condition if given == Ty::BOOL => given,
                Parameter::Condition => t.with(Prim::Bool),
            };
            if !self.module.types.converts(given, wanted) {
                return self.mismatch(name, args, span);
            }
            converted.push(self.convert(arg, wanted)?);
        }
        let result = match (gives, t) {
            (Gives::Transposed, Ty::Matrix(prim, columns, rows)) => Ty::Matrix(prim, rows, columns),
            (Gives::T | Gives::Transposed, _) => t,
            (Gives::Element, _) => element,
            (Gives::Struct(which), _) => self.module.types.returned(which, t),
            (Gives::Fixed(ty), _) => ty,
        };
        Ok((converted, result))
    }

    /// Finds `T`.
    fn deduce(
        &self,
        Signature(family, shape, parameters, _): Signature,
        args: &[ExprId],
        mut may_be_abstract: bool,
    ) -> Option<Ty> {
        let first = self.ty(*args.first().filter(|_| args.len() == parameters.len())?);
        let mut deciding = Vec::new();
        for (&arg, parameter) in args.iter().zip(parameters) {
            match parameter {
                Parameter::T | Parameter::Element | Parameter::TOrElement => deciding.push(arg),
                Parameter::Exponent => may_be_abstract &= self.module.types.is_abstract(self.ty(arg)),
                _ => {}
            }
        }
        let prim = family.member_for(self.common_prim(&deciding)?)?;
        shape.fits(first).then(|| first.with(if may_be_abstract { prim } else { prim.concrete() }))
    }
}
