//! The expressions of one arena.

use super::name_of;
use naga::common::wgsl::TypeContext;
use naga::{Arena, Expression, Function, Handle, ImageQuery, Literal, LocalVariable, Module};
use std::collections::HashSet;
use std::fmt::Debug;

pub struct Expressions<'a> {
    module: &'a Module,
    pub arena: &'a Arena<Expression>,
    function: Option<&'a Function>,
    /// For each expression that has had its line, what it is called.
    names: Vec<Option<String>>,
    locals: Vec<String>,
}

impl<'a> Expressions<'a> {
    pub fn of_module(module: &'a Module) -> Self {
        Self { module, arena: &module.global_expressions, function: None, names: Vec::new(), locals: Vec::new() }
    }

    pub fn of_function(module: &'a Module, function: &'a Function) -> Self {
        // WGSL lets one name be declared again in each block.
        let globals = module.global_variables.iter().filter_map(|(_, global)| global.name.as_deref());
        let mut taken: HashSet<&str> = globals.collect();
        let locals = function.local_variables.iter().map(|(handle, local)| match local.name.as_deref() {
            Some(name) if taken.insert(name) => name.into(),
            name => format!("{}#{}", name.unwrap_or_default(), handle.index()),
        });
        let (arena, locals) = (&function.expressions, locals.collect());
        Self { module, arena, function: Some(function), names: vec![None; arena.len()], locals }
    }

    pub fn local(&self, handle: Handle<LocalVariable>) -> &str {
        &self.locals[handle.index()]
    }

    /// From here on it goes by the name that this returns.
    pub fn define(&mut self, handle: Handle<Expression>) -> &str {
        let name = match self.function.and_then(|function| function.named_expressions.get(&handle)) {
            Some(name) => format!("%{}_{name}", handle.index()),
            None => format!("%{}", handle.index()),
        };
        self.names[handle.index()].insert(name)
    }

    /// ` = VALUE`, if there is one.
    pub fn initial(&self, value: Option<Handle<Expression>>) -> String {
        value.map(|value| format!(" = {}", self.value(value))).unwrap_or_default()
    }

    pub fn operand(&self, handle: Handle<Expression>) -> String {
        match self.names.get(handle.index()) {
            Some(Some(name)) => name.clone(),
            _ if self.arena[handle].needs_pre_emit() => self.value(handle),
            _ => format!("({})", self.value(handle)),
        }
    }

    /// `HEAD A, B`
    pub fn applied(&self, head: impl Into<String>, operands: impl IntoIterator<Item = Handle<Expression>>) -> String {
        let mut text = head.into();
        for (place, operand) in operands.into_iter().enumerate() {
            text.extend([if place == 0 { " " } else { ", " }, &self.operand(operand)]);
        }
        text
    }

    /// For what has many optional parts or is not for compute: its `Debug` text, which has `[N]` for an expression.
    pub fn in_full(&self, item: &impl Debug) -> String {
        let debug = format!("{item:?}");
        let mut pieces = debug.split('[');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let operand = piece.split_once(']').and_then(|(index, rest)| {
                let (handle, _) = self.arena.iter().nth(index.parse().ok()?)?;
                Some(self.operand(handle) + rest)
            });
            text += &operand.unwrap_or_else(|| format!("[{piece}"));
        }
        text
    }

    pub fn value(&self, handle: Handle<Expression>) -> String {
        use Expression as E;
        let (module, types) = (self.module, self.module.to_ctx());
        match self.arena[handle] {
            E::Literal(value) => literal(value),
            E::Constant(it) => name_of(&module.constants[it].name, it),
            E::Override(it) => name_of(&module.overrides[it].name, it),
            E::ZeroValue(ty) => format!("{}()", types.type_to_string(ty)),
            E::FunctionArgument(index) => {
                let name = self.function.and_then(|function| function.arguments[index as usize].name.clone());
                name.unwrap_or_else(|| format!("argument#{index}"))
            }
            E::GlobalVariable(it) => {
                let global = &module.global_variables[it];
                format!(
                    "{}{}",
                    if global.space == naga::AddressSpace::Handle { "" } else { "&" },
                    name_of(&global.name, it)
                )
            }
            E::LocalVariable(it) => format!("&{}", self.local(it)),
            E::Compose { ref components, .. } => self.applied("Compose", components.iter().copied()),
            E::Access { base, index } => self.applied("Access", [base, index]),
            E::AccessIndex { base, index } => format!("AccessIndex {}, {index}", self.operand(base)),
            E::Splat { value, .. } => self.applied("Splat", [value]),
            E::Swizzle { size, vector, pattern } => {
                let letters = pattern[..size as usize].iter().map(|&it| ['x', 'y', 'z', 'w'][it as usize]);
                format!("Swizzle {}, {}", self.operand(vector), letters.collect::<String>())
            }
            E::Load { pointer } => self.applied("Load", [pointer]),
            E::ImageLoad { image, coordinate, array_index, sample, level } => {
                let parts = [("layer", array_index), ("sample", sample), ("level", level)].into_iter();
                let parts = parts.filter_map(|(name, part)| Some(format!(", {name} {}", self.operand(part?))));
                self.applied("ImageLoad", [image, coordinate]) + &parts.collect::<String>()
            }
            E::ImageQuery { image, query: ImageQuery::Size { level } } => {
                self.applied("ImageQuery Size", [image].into_iter().chain(level))
            }
            E::ImageQuery { image, query } => self.applied(format!("ImageQuery {query:?}"), [image]),
            E::Unary { op, expr } => self.applied(format!("{op:?}"), [expr]),
            E::Binary { op, left, right } => self.applied(format!("{op:?}"), [left, right]),
            E::Select { condition, accept, reject } => self.applied("Select", [condition, accept, reject]),
            E::Relational { fun, argument } => self.applied(format!("{fun:?}"), [argument]),
            E::Math { fun, arg, arg1, arg2, arg3 } => {
                self.applied(format!("{fun:?}"), [Some(arg), arg1, arg2, arg3].into_iter().flatten())
            }
            E::As { expr, target } => {
                let mut head = "As ".to_owned();
                let _ = types.write_scalar(target, &mut head);
                self.applied(head, [expr])
            }
            E::Bitcast { expr, ty } => self.applied(format!("Bitcast {}", types.type_to_string(ty)), [expr]),
            E::ArrayLength(array) => self.applied("ArrayLength", [array]),
            // Their statements define them, and their handles are not of expressions.
            E::CallResult(_)
            | E::AtomicResult { .. }
            | E::WorkGroupUniformLoadResult { .. }
            | E::SubgroupOperationResult { .. } => {
                format!("%{}", handle.index())
            }
            ref other => self.in_full(other),
        }
    }
}

fn literal(value: Literal) -> String {
    match value {
        Literal::F64(it) => format!("{it:?}lf"),
        Literal::F32(it) => format!("{it:?}f"),
        Literal::F16(it) => format!("{it:?}h"),
        Literal::U16(it) => format!("u16({it})"),
        Literal::I16(it) => format!("i16({it})"),
        Literal::U32(it) => format!("{it}u"),
        Literal::I32(it) => format!("{it}i"),
        Literal::U64(it) => format!("{it}lu"),
        Literal::I64(it) => format!("{it}li"),
        Literal::Bool(it) => it.to_string(),
        Literal::AbstractInt(it) => it.to_string(),
        Literal::AbstractFloat(it) => format!("{it:?}"),
    }
}
