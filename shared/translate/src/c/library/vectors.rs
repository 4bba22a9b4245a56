//! Building vectors, taking them apart, and applying scalar operations to them.

use super::{Library, Numeric, Value};
use crate::c::code::list;
use naga::Scalar;

pub const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

impl Value {
    /// A scalar stands for each of its components.
    pub(super) fn component(&self, index: u8) -> Self {
        match self.ty.size {
            1 => self.clone(),
            _ => self.ty.with_size(1).of(self.code.member(COMPONENTS[usize::from(index)])),
        }
    }

    pub(super) fn components(&self) -> impl Iterator<Item = Self> {
        (0..self.ty.size).map(|index| self.component(index))
    }
}

impl Library<'_> {
    /// The vector of these scalars, or the only one.
    pub(super) fn vector(&mut self, scalars: Vec<Value>) -> Value {
        let ty = scalars[0].ty.with_size(scalars.len() as u8);
        if ty.size == 1 {
            return scalars[0].clone();
        }
        ty.of(self.dialect.aggregate(&self.numeric(ty), &list(scalars.iter().map(|scalar| &scalar.code))))
    }

    /// Applies `scalar` to scalars, or to each component of vectors through a helper.
    pub(super) fn each(
        &mut self,
        stem: &str,
        result: Scalar,
        arguments: &[Value],
        scalar: impl Fn(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let size = arguments.iter().map(|argument| argument.ty.size).max().unwrap_or(1);
        if size == 1 {
            return scalar(self, arguments);
        }
        self.derive(stem, Numeric { scalar: result, size }, arguments, |this, parameters| {
            let at = |index| parameters.iter().map(|parameter| parameter.component(index)).collect::<Vec<_>>();
            let results = (0..size).map(|index| scalar(this, &at(index))).collect();
            this.vector(results)
        })
    }

    /// A vector of components picked from the arguments, through a helper if that would repeat any work.
    fn pick(&mut self, stem: &str, ty: Numeric, arguments: &[Value], pick: impl Fn(&[Value]) -> Vec<Value>) -> Value {
        if arguments.iter().all(|argument| argument.code.is_simple()) {
            return self.vector(pick(arguments));
        }
        self.derive(stem, ty, arguments, |this, parameters| this.vector(pick(parameters)))
    }

    pub fn splat(&mut self, size: u8, scalar: Value) -> Value {
        let ty = scalar.ty.with_size(size);
        self.pick(&format!("splat{size}"), ty, &[scalar], |it| vec![it[0].clone(); size.into()])
    }

    pub fn swizzle(&mut self, vector: Value, pattern: &[u8]) -> Value {
        let letters: String = pattern.iter().map(|&index| COMPONENTS[usize::from(index)]).collect();
        let ty = vector.ty.with_size(pattern.len() as u8);
        self.pick(&letters, ty, &[vector], |it| pattern.iter().map(|&index| it[0].component(index)).collect())
    }

    pub fn concatenate(&mut self, ty: Numeric, parts: Vec<Value>) -> Value {
        if parts.len() == usize::from(ty.size) {
            return self.vector(parts);
        }
        self.pick(&format!("join{}", ty.size), ty, &parts, |it| it.iter().flat_map(Value::components).collect())
    }

    /// `all` with `&&`, `any` with `||`.
    pub fn fold_bools(&mut self, stem: &str, operator: &str, vector: Value) -> Value {
        if vector.ty.size == 1 {
            return vector;
        }
        self.call(stem, Numeric::BOOL, &[vector], |_, it| {
            let terms: Vec<String> = it[0].components().map(|component| component.code.to_string()).collect();
            format!("return {};", terms.join(&format!(" {operator} ")))
        })
    }
}
