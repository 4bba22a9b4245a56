//! WGSL's types and operations in C. Each is defined when it is first asked for, after whatever it needs itself.

mod atomics;
mod bits;
mod constants;
mod convert;
mod math;
mod matrices;
mod memory;
mod operators;
mod packing;
mod subgroups;
mod types;
mod vectors;

pub use atomics::Atomic;
pub use matrices::Matrix;
pub use operators::native_operator;
pub use types::Numeric;
pub use vectors::COMPONENTS;

use super::code::{Code, list};
use super::names::Names;
use super::{Dialect, Error, Feature, Need};
use kerf_model::{Diagnostic, Span};
use naga::{Constant, Handle, Module, Scalar, ScalarKind};
use std::collections::HashMap;

/// A scalar or vector expression. Its C type is exactly `ty`, for C++ allows no narrowing between braces.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Numeric,
    pub code: Code,
}

/// The parts of a helper function.
struct Helper {
    result: String,
    parameters: String,
    body: String,
}

pub struct Library<'a> {
    pub dialect: Dialect,
    pub names: Names,
    pub types: String,
    pub helpers: String,
    pub constants: String,
    pub needs: Vec<Need>,
    /// The first thing that could not be written. Writing goes on, but the text is of no use.
    pub error: Option<Error>,
    /// What is being written, for needs and errors.
    pub span: naga::Span,
    module: &'a Module,
    structs: types::Structs,
    constant_names: HashMap<Handle<Constant>, String>,
    /// From the name that a definition would like to the one that it got.
    defined: HashMap<String, String>,
}

impl<'a> Library<'a> {
    pub fn new(module: &'a Module, dialect: Dialect) -> Self {
        let mut names = Names::new(module);
        let structs = types::Structs::new(module, &mut names);
        let constants = module.constants.iter();
        let constant_names = constants
            .filter_map(|(handle, constant)| Some((handle, names.at_file_scope(constant.name.as_ref()?))))
            .collect();
        Self {
            dialect,
            names,
            types: String::new(),
            helpers: String::new(),
            constants: String::new(),
            needs: Vec::new(),
            error: None,
            span: naga::Span::UNDEFINED,
            module,
            structs,
            constant_names,
            defined: HashMap::new(),
        }
    }

    fn source_span(&self) -> Option<Span> {
        self.span.to_range().map(Span::from)
    }

    pub fn need(&mut self, feature: Feature) {
        if self.needs.iter().all(|need| need.feature != feature) {
            self.needs.push(Need { feature, span: self.source_span() });
        }
    }

    pub fn fail(&mut self, kind: fn(Diagnostic) -> Error, message: String) -> Code {
        let diagnostic = Diagnostic::error(message).at(self.source_span());
        self.error.get_or_insert(kind(diagnostic));
        Code::atom("0")
    }

    pub fn refuse(&mut self, construct: &str) -> Code {
        let language = match self.dialect {
            Dialect::Cuda => "CUDA",
            Dialect::Hip => "HIP",
            Dialect::OpenCl => "OpenCL C",
        };
        self.fail(Error::Unsupported, format!("{construct} cannot be written in {language}"))
    }

    /// Runs `define` only the first time, and gives the name that the definition got.
    fn once(&mut self, wanted: &str, define: impl FnOnce(&mut Self, &str)) -> String {
        if let Some(name) = self.defined.get(wanted) {
            return name.clone();
        }
        let name = self.names.invent(wanted);
        self.defined.insert(wanted.to_owned(), name.clone());
        define(self, &name);
        name
    }

    fn helper(&mut self, wanted: &str, build: impl FnOnce(&mut Self) -> Helper) -> String {
        self.once(wanted, |this, name| {
            let Helper { result, parameters, body } = build(this);
            let prefix = this.dialect.function_prefix();
            let parameters = if parameters.is_empty() { "void" } else { &parameters };
            let body =
                if body.contains('\n') { format!("\n  {}\n", body.replace('\n', "\n  ")) } else { format!(" {body} ") };
            this.helpers += &format!("{prefix} {result} {name}({parameters}) {{{body}}}\n");
        })
    }

    /// Calls a helper that is named after `stem` and the arguments' types. Its parameters are `a`, `b`, `c` and `d`.
    fn call_for(
        &mut self,
        stem: &str,
        result: &str,
        arguments: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> String,
    ) -> Code {
        let mut words: Vec<String> = arguments.iter().map(|argument| argument.ty.wgsl_name()).collect();
        words.dedup();
        words.insert(0, stem.to_owned());
        let name = self.helper(&words.join("_"), |this| {
            let parameters: Vec<Value> =
                arguments.iter().zip('a'..).map(|(argument, name)| argument.ty.of(Code::atom(name))).collect();
            let declarations = list(parameters.iter().map(|it| format!("{} {}", this.numeric(it.ty), it.code)));
            Helper { result: result.to_owned(), parameters: declarations, body: body(this, &parameters) }
        });
        Code::call(&name, arguments.iter().map(|argument| &argument.code))
    }

    fn call(
        &mut self,
        stem: &str,
        result: Numeric,
        arguments: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> String,
    ) -> Value {
        let result_name = self.numeric(result);
        result.of(self.call_for(stem, &result_name, arguments, body))
    }

    /// Calls a helper that returns one expression of its parameters.
    fn derive(
        &mut self,
        stem: &str,
        result: Numeric,
        arguments: &[Value],
        value: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        self.call(stem, result, arguments, |this, parameters| format!("return {};", value(this, parameters).code))
    }

    /// Calls a helper whose body is a template, filled in for the first argument's scalar type.
    fn formula(&mut self, stem: &str, result: Numeric, arguments: &[Value], template: &str) -> Value {
        self.call(stem, result, arguments, |this, parameters| this.fill(template, parameters[0].ty.scalar))
    }

    /// `$T` is the type, `$U` the unsigned type of its width, and `$W` one that C does not promote to `int`. `$N`
    /// counts its bits. `$f` ends the name of a float function, and `$F` a float literal.
    fn fill(&mut self, template: &str, scalar: Scalar) -> String {
        let unsigned = |width| Scalar { kind: ScalarKind::Uint, width };
        let mut text = template.to_owned();
        for (mark, ty) in [("$T", scalar), ("$U", unsigned(scalar.width)), ("$W", unsigned(scalar.width.max(4)))] {
            if text.contains(mark) {
                text = text.replace(mark, &self.scalar(ty));
            }
        }
        let single = if scalar == Scalar::F32 { "f" } else { "" };
        text.replace("$N", &(8 * scalar.width).to_string())
            .replace("$f", self.dialect.spell(single, ""))
            .replace("$F", single)
    }
}
