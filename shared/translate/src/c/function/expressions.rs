//! Expressions. One of pointer type is written as the place that it points at.

use super::{Declared, Expr, Writer};
use crate::c::Error;
use crate::c::code::Code;
use crate::c::dialect::is_buffer;
use crate::c::library::{Atomic, COMPONENTS, Matrix, Numeric, Value};
use naga::{
    AddressSpace, Expression, GlobalVariable, Handle, LocalVariable, MathFunction, RelationalFunction, Span, TypeInner,
};
use std::collections::btree_map::Entry;

enum Index {
    Fixed(u32),
    Computed(Expr),
}

impl<'a: 'u, 'u> Writer<'a, 'u> {
    pub(super) fn ty(&self, expression: Expr) -> &'u TypeInner {
        self.info[expression].ty.inner_with(&self.unit.module.types)
    }

    pub(super) fn expression(&mut self, handle: Expr) -> Code {
        if let Some(name) = self.names.get(&Declared::Value(handle)) {
            let name = Code::atom(name);
            return if self.ty(handle).pointer_space().is_some() { name.pointee() } else { name };
        }
        if !self.plan[handle].is_held {
            return self.compute(handle);
        }
        if !self.function.expressions[handle].needs_pre_emit() {
            return self.bypassed();
        }
        // No statement evaluates a literal, so its `let` has no place of its own.
        let value = self.compute(handle);
        self.hoist(Declared::Value(handle), &value, self.function.expressions.get_span(handle))
    }

    /// WGSL forbids this, but naga lets it pass.
    fn bypassed(&mut self) -> Code {
        self.library().fail(Error::Read, "`continue` skips a declaration that `continuing` uses".to_owned())
    }

    /// A scalar or a vector.
    pub(super) fn value(&mut self, handle: Expr) -> Value {
        let code = self.expression(handle);
        match Numeric::from_type(self.ty(handle)) {
            Some(ty) => ty.of(code),
            None => Numeric::U32.of(self.library().refuse("this operation on an aggregate")),
        }
    }

    fn matrix(&mut self, handle: Expr) -> Matrix<'u> {
        Matrix { ty: self.ty(handle), code: self.expression(handle) }
    }

    /// The expression itself, even if it is held in a variable.
    pub(super) fn compute(&mut self, handle: Expr) -> Code {
        let (outer, span) = (self.library().span, self.function.expressions.get_span(handle));
        if span.is_defined() {
            self.library().span = span;
        }
        // Names the type first, so that a feature or a refusal is placed at its first use.
        if self.ty(handle).pointer_space().is_none() {
            self.unit.library.resolved_type(&self.info[handle].ty);
        }
        let code = self.operation(handle, span);
        self.library().span = outer;
        code
    }

    fn operation(&mut self, handle: Expr, span: Span) -> Code {
        let (module, ty) = (self.unit.module, self.ty(handle));
        let is_matrix = |ty: &TypeInner| matches!(ty, TypeInner::Matrix { .. });
        match self.function.expressions[handle] {
            Expression::Literal(literal) => self.library().literal(literal).code,
            Expression::ZeroValue(ty) => self.library().zero(ty),
            Expression::Constant(constant) => self.library().constant(constant).unwrap_or_else(|| {
                let value = self.library().initializer(&module.global_expressions, module.constants[constant].init);
                self.hoist(Declared::Value(handle), &value, span)
            }),
            Expression::FunctionArgument(index) => {
                let name = Code::atom(&self.arguments[index as usize]);
                if ty.pointer_space().is_some() { name.pointee() } else { name }
            }
            Expression::GlobalVariable(global) => self.global(global),
            Expression::LocalVariable(local) => self.local(local),
            Expression::Load { pointer } => self.load(pointer),
            Expression::CallResult(_) => {
                self.pending.remove(&Declared::Value(handle)).unwrap_or_else(|| self.bypassed())
            }
            Expression::Access { base, index } => self.access(base, Index::Computed(index)),
            Expression::AccessIndex { base, index } => self.access(base, Index::Fixed(index)),
            Expression::ArrayLength(array) => self.length(array),
            Expression::Compose { ty: composed, ref components } => match Numeric::from_type(ty) {
                Some(vector) => {
                    let parts = components.iter().map(|&part| self.value(part)).collect();
                    self.library().concatenate(vector, parts).code
                }
                None => {
                    let parts: Vec<Code> = components.iter().map(|&part| self.expression(part)).collect();
                    self.library().compose(composed, &parts)
                }
            },
            Expression::Splat { size, value } => {
                let value = self.value(value);
                self.library().splat(size.into(), value).code
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.value(vector);
                self.library().swizzle(vector, &pattern.map(|component| component as u8)[..size as usize]).code
            }
            Expression::Unary { op, expr } => {
                let operand = self.value(expr);
                self.library().unary(op, operand).code
            }
            Expression::Binary { op, left, right } if is_matrix(self.ty(left)) || is_matrix(self.ty(right)) => {
                let operands = [self.matrix(left), self.matrix(right)];
                self.library().matrix_binary(op, ty, &operands)
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.value(left), self.value(right));
                self.library().binary(op, &left, &right).code
            }
            Expression::Select { condition, accept, reject } => {
                let [reject, accept, condition] = [reject, accept, condition].map(|operand| self.value(operand));
                self.library().select(reject, accept, condition).code
            }
            Expression::Relational { fun: fun @ (RelationalFunction::All | RelationalFunction::Any), argument } => {
                let (stem, operator) = if fun == RelationalFunction::All { ("all", "&&") } else { ("any", "||") };
                let vector = self.value(argument);
                self.library().fold_bools(stem, operator, vector).code
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => self.math(handle, fun, arg, [arg1, arg2, arg3]),
            Expression::As { expr, target } if is_matrix(ty) => {
                let matrix = self.matrix(expr);
                self.library().matrix_convert(ty, target, matrix)
            }
            Expression::As { expr, target } => {
                let value = self.value(expr);
                self.library().convert(&value, target).code
            }
            Expression::Bitcast { expr, .. } => {
                let value = self.value(expr);
                self.library().bitcast(&value, Numeric::from_type(ty).unwrap_or(value.ty)).code
            }
            Expression::ImageSample { .. } | Expression::ImageLoad { .. } | Expression::ImageQuery { .. } => {
                self.library().refuse("a texture")
            }
            _ => self.refuse_text(span),
        }
    }

    /// Refuses a built-in function that needs hardware of its own, by the name that the source has for it.
    pub(super) fn refuse_text(&mut self, span: Span) -> Code {
        let text = span.to_range().and_then(|range| self.unit.source.get(range)).unwrap_or_default();
        match text.split(|letter: char| !letter.is_alphanumeric()).next() {
            Some(name) if !name.is_empty() => self.library().refuse(&format!("`{name}`")),
            _ => self.library().refuse("this operation"),
        }
    }

    fn math(&mut self, handle: Expr, function: MathFunction, first: Expr, others: [Option<Expr>; 3]) -> Code {
        let ty = self.ty(handle);
        match (function, self.info[handle].ty.handle()) {
            (MathFunction::Transpose, _) => {
                let matrix = self.matrix(first);
                self.library().transpose(ty, matrix)
            }
            (MathFunction::Determinant, _) => {
                let matrix = self.matrix(first);
                self.library().determinant(ty, matrix)
            }
            (MathFunction::Modf | MathFunction::Frexp, Some(result)) => {
                let value = self.value(first);
                self.library().split_float(function, result, value)
            }
            _ => {
                let operands = [first].into_iter().chain(others.into_iter().flatten());
                let arguments: Vec<Value> = operands.map(|operand| self.value(operand)).collect();
                self.library().math(function, &arguments).code
            }
        }
    }

    fn global(&mut self, handle: Handle<GlobalVariable>) -> Code {
        let global = &self.unit.module.global_variables[handle];
        if let Entry::Vacant(unused) = self.globals.entry(handle) {
            unused.insert(false);
            self.library().type_name(global.ty);
            if !global.memory_decorations.is_empty() {
                self.library().refuse("a `@coherent` or `@volatile` buffer");
            }
        }
        let name = Code::atom(&self.unit.globals.0[handle.index()].name);
        if self.is_entry && !is_buffer(global.space) { name } else { name.pointee() }
    }

    fn local(&mut self, local: Handle<LocalVariable>) -> Code {
        if let Some(name) = self.names.get(&Declared::Variable(local)) {
            return Code::atom(name);
        }
        if self.declared_by_store.contains(&local) {
            return self.bypassed();
        }
        // naga stores to a variable that a loop declares. Any other is set up only once, so sooner does no harm.
        let value = self.initial_value(local);
        self.hoist(Declared::Variable(local), &value, self.function.local_variables.get_span(local))
    }

    pub(super) fn initial_value(&mut self, local: Handle<LocalVariable>) -> Code {
        let function = self.function;
        match function.local_variables[local] {
            LocalVariable { init: Some(init), .. } => self.library().initializer(&function.expressions, init),
            LocalVariable { ty, .. } => self.library().zero_initializer(ty),
        }
    }

    pub(super) fn atomic(&mut self, pointer: Expr) -> Option<Atomic> {
        let TypeInner::Pointer { base, space } = *self.ty(pointer) else { return None };
        let TypeInner::Atomic(scalar) = self.unit.module.types[base].inner else { return None };
        Some(Atomic { place: self.expression(pointer), scalar, space })
    }

    pub(super) fn load(&mut self, pointer: Expr) -> Code {
        match self.atomic(pointer) {
            Some(atomic) => self.library().atomic_load(&atomic),
            None => {
                self.pending.remove(&Declared::of(self.function, pointer)).unwrap_or_else(|| self.expression(pointer))
            }
        }
    }

    fn access(&mut self, base: Expr, index: Index) -> Code {
        let types = &self.unit.module.types;
        let space = self.ty(base).pointer_space();
        let resolved = self.ty(base).pointer_base_type().unwrap_or_else(|| self.info[base].ty.clone());
        let (whole, ty) = (self.expression(base), resolved.inner_with(types));
        let count = match (ty, &index) {
            (TypeInner::Struct { members, .. }, &Index::Fixed(index)) => {
                let (Some(handle), member) = (resolved.handle(), &members[index as usize]) else { return whole };
                if types[member.ty].inner.is_dynamically_sized(types) {
                    return self.library().tail(handle, member, space.unwrap_or(AddressSpace::Uniform), &whole);
                }
                return whole.member(&self.library().member_name(handle, index as usize));
            }
            (TypeInner::Vector { .. }, &Index::Fixed(index)) => return whole.member(COMPONENTS[index as usize]),
            (&TypeInner::Vector { size, scalar }, &Index::Computed(index)) => {
                let (vector, index) = (Numeric { scalar, size: size.into() }.of(whole), self.value(index));
                return self.library().component_at(&vector, space, &index);
            }
            (&TypeInner::Array { size, .. }, _) => self.library().array_length(size),
            _ => ty.components(),
        };
        let index = match index {
            Index::Fixed(index) if index < count.unwrap_or(1) => Code::atom(index.to_string()),
            _ => {
                let index = match index {
                    Index::Fixed(index) => Numeric::U32.of(Code::atom(format!("{index}u"))),
                    Index::Computed(index) => self.value(index),
                };
                let count = count.map_or_else(|| self.length(base), |count| Code::atom(format!("{count}u")));
                self.library().clamp_index(&index, count)
            }
        };
        self.library().element(ty, &whole, &index)
    }

    /// How many elements the runtime-sized array behind a pointer has.
    fn length(&mut self, pointer: Expr) -> Code {
        match self.function.expressions[pointer] {
            Expression::AccessIndex { base, .. } => return self.length(base),
            Expression::GlobalVariable(global) => {
                self.global(global);
                self.globals.insert(global, true);
                if let Some(length) = self.unit.globals.binding(global, true).length {
                    return Code::atom(length);
                }
            }
            _ => {}
        }
        self.library().refuse("a binding array")
    }

    /// A call, with the module-scope variables that the callee uses after the user's arguments.
    pub(super) fn call(&mut self, function: Handle<naga::Function>, arguments: &[Expr]) -> Code {
        let mut codes = Vec::new();
        for &argument in arguments {
            let (code, ty) = (self.expression(argument), self.ty(argument));
            codes.push(if ty.pointer_space().is_some() { code.address() } else { code });
        }
        for (global, needs_length) in self.unit.signatures[&function].globals.clone() {
            codes.push(self.global(global).address());
            *self.globals.entry(global).or_default() |= needs_length;
            codes.extend(self.unit.globals.binding(global, needs_length).length.map(Code::atom));
        }
        if super::lanes::are_tracked(self.unit, self.unit.signatures[&function].uses_subgroups) {
            codes.push(Code::atom(self.library().lanes()));
        }
        Code::call(&self.unit.signatures[&function].name, codes)
    }
}
