//! Writes the user's functions.
//!
//! OpenCL C has no mutable variables at file scope, so in every dialect the kernel owns WGSL's module-scope variables,
//! and each function gets pointers to those that it uses.

mod branches;
mod entry;
mod expressions;
mod flow;
mod lanes;
mod loops;
mod plan;
mod statements;

pub use entry::write_entry;
pub use flow::blocks_of;

use super::code::{Code, list};
use super::library::Library;
use super::lines::Lines;
use super::names::Names;
use super::unit::Unit;
use flow::{Flow, Frame};
use naga::valid::FunctionInfo;
use naga::{Expression, Function, GlobalVariable, Handle, LocalVariable, Module, Span};
use plan::Plan;
use std::collections::{BTreeMap, HashMap, HashSet};

type Expr = Handle<Expression>;

/// A module-scope variable. One that holds a runtime-sized array comes with the number of its elements.
#[derive(Clone)]
struct Binding {
    name: String,
    length: Option<String>,
}

/// Module-scope variables have the same names in every function.
pub struct Globals(Vec<Binding>);

impl Globals {
    pub fn new(module: &Module, names: &mut Names) -> Self {
        let bind = |(_, global): (_, &GlobalVariable)| {
            let name = names.local(global.name.as_deref().unwrap_or("unnamed"));
            let has_length = module.types[global.ty].inner.needs_host_buffer_byte_size(&module.types);
            Binding { length: has_length.then(|| names.invent(&format!("{name}_length"))), name }
        };
        Self(module.global_variables.iter().map(bind).collect())
    }

    fn binding(&self, global: Handle<GlobalVariable>, with_length: bool) -> Binding {
        let Binding { name, length } = self.0[global.index()].clone();
        Binding { name, length: length.filter(|_| with_length) }
    }
}

/// The module-scope variables that a function reaches, and for each whether it needs the length.
type UsedGlobals = BTreeMap<Handle<GlobalVariable>, bool>;

/// What a caller needs to know.
pub struct Signature {
    name: String,
    globals: UsedGlobals,
    /// It changes nothing outside itself, so a call can stand inside an expression.
    is_pure: bool,
    uses_subgroups: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Declared {
    Value(Expr),
    Variable(Handle<LocalVariable>),
}

impl Declared {
    /// Several expressions may point at one variable.
    fn of(function: &Function, expression: Expr) -> Self {
        match function.expressions[expression] {
            Expression::LocalVariable(local) => Self::Variable(local),
            _ => Self::Value(expression),
        }
    }
}

struct Writer<'a, 'u> {
    unit: &'u mut Unit<'a>,
    function: &'a Function,
    info: &'u FunctionInfo,
    plan: Plan,
    is_entry: bool,
    uses_subgroups: bool,
    arguments: Vec<String>,
    globals: UsedGlobals,
    names: HashMap<Declared, String>,
    declared_by_store: HashSet<Handle<LocalVariable>>,
    /// What the open C scopes have declared, in order.
    scope: Vec<Declared>,
    /// Declarations that go before the outermost statement being written, and last for the rest of the function.
    hoisted: Lines,
    /// Calls of pure functions, and `&&` and `||`: statements to naga, which wait here to be nested where they are used.
    pending: HashMap<Declared, Code>,
    /// The statements that a jump from here might leave, outermost first.
    frames: Vec<Frame>,
    tracks_lanes: bool,
}

pub fn write(unit: &mut Unit, handle: Handle<Function>, info: &FunctionInfo, name: String) -> Signature {
    let module = unit.module;
    let (function, span) = (&module.functions[handle], module.functions.get_span(handle));
    let mut writer = Writer::new(unit, function, info, false);
    writer.library().span = span;
    let result = function.result.as_ref().map_or("void".to_owned(), |result| writer.library().type_name(result.ty));
    let mut parameters = Vec::new();
    for (argument, name) in function.arguments.iter().zip(writer.arguments.clone()) {
        parameters.push(format!("{} {name}", writer.library().type_name(argument.ty)));
    }
    let body = writer.body();
    let signature = Signature {
        name,
        is_pure: writer.plan.is_pure,
        uses_subgroups: writer.uses_subgroups,
        globals: writer.globals,
    };
    for (&global, &needs_length) in &signature.globals {
        let GlobalVariable { ty, space, .. } = module.global_variables[global];
        let Binding { name, length } = unit.globals.binding(global, needs_length);
        parameters.push(format!("{} {name}", unit.library.pointer_to(ty, space)));
        parameters.extend(length.map(|length| format!("{} {length}", unit.library.scalar(naga::Scalar::U32))));
    }
    if lanes::are_tracked(unit, signature.uses_subgroups) {
        parameters.push(format!("u32 {}", unit.library.lanes()));
    }
    let parameters = if parameters.is_empty() { "void".to_owned() } else { list(parameters) };
    let head = format!("{} {result} {}({parameters})", unit.library.dialect.function_prefix(), signature.name);
    unit.lines.push_block(span, &head, body);
    unit.lines.push_bare("");
    signature
}

impl<'a, 'u> Writer<'a, 'u> {
    fn new(unit: &'u mut Unit<'a>, function: &'a Function, info: &'u FunctionInfo, is_entry: bool) -> Self {
        let names = function.arguments.iter().map(|argument| argument.name.as_deref().unwrap_or("unnamed"));
        let arguments = names.map(|name| unit.library.names.local(name)).collect();
        let uses_subgroups = Flow::of_block(unit, &function.body).uses_subgroups;
        Self {
            plan: Plan::new(unit, function, info),
            tracks_lanes: lanes::are_tracked(unit, uses_subgroups),
            unit,
            function,
            info,
            is_entry,
            uses_subgroups,
            arguments,
            globals: BTreeMap::new(),
            names: HashMap::new(),
            declared_by_store: HashSet::new(),
            scope: Vec::new(),
            hoisted: Lines::default(),
            pending: HashMap::new(),
            frames: Vec::new(),
        }
    }

    fn library(&mut self) -> &mut Library<'a> {
        &mut self.unit.library
    }

    fn body(&mut self) -> Lines {
        let mut body = Lines::default();
        let statements = statements::spanned(&self.function.body);
        let mut rest = &statements[..];
        while !rest.is_empty() {
            let mut lines = Lines::default();
            rest = self.first_statement(rest, &mut lines);
            body.append(std::mem::take(&mut self.hoisted));
            body.append(lines);
        }
        for name in self.names.values().chain(&self.arguments) {
            self.unit.library.names.release(name);
        }
        body
    }

    /// Frees the names that `write` declares.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = write(self);
        for declared in self.scope.split_off(outer) {
            if let Some(name) = self.names.remove(&declared) {
                self.library().names.release(&name);
            }
        }
        result
    }

    /// The text of a declaration, without its semicolon. The name lasts to the end of the function.
    fn declaration(&mut self, declared: Declared, value: &Code) -> String {
        let (function, info) = (self.function, self.info);
        let (wanted, ty) = match declared {
            Declared::Variable(local) => {
                let variable = &function.local_variables[local];
                (variable.name.as_deref(), self.library().type_name(variable.ty))
            }
            Declared::Value(expression) => {
                let ty = self.library().resolved_type(&info[expression].ty);
                let ty = if ty.ends_with('*') { format!("{ty} const") } else { format!("const {ty}") };
                (plan::user_name(function, expression), ty)
            }
        };
        let names = &mut self.library().names;
        let name = if let Some(wanted) = wanted { names.local(wanted) } else { names.numbered("t") };
        let text = format!("{ty} {name} = {value}");
        self.names.insert(declared, name);
        text
    }

    /// As `declaration`, but the name lasts to the end of the scope.
    fn declare(&mut self, declared: Declared, value: &Code) -> String {
        self.scope.push(declared);
        self.declaration(declared, value)
    }

    fn hoist(&mut self, declared: Declared, value: &Code, span: Span) -> Code {
        let text = self.declaration(declared, value);
        self.hoisted.push(span, text + ";");
        Code::atom(&self.names[&declared])
    }
}
