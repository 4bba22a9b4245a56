//! naga's IR as text, in naga's own words: one declaration, expression or statement on a line.
//!
//! An expression that a statement evaluates is `%N`, by its place in the function's arena. The others, such as
//! literals and the addresses of variables, stand where they are used.

mod expressions;
mod statements;

use expressions::Expressions;
use kerf_model::{LineIndex, Listing};
use naga::common::wgsl::TypeContext;
use naga::diagnostic_filter::{DiagnosticFilter, DiagnosticFilterNode};
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Binding, EntryPoint, Expression, Function, Handle, Module, Span, Type, TypeInner};

pub fn list(module: &Module, info: &ModuleInfo, index: &LineIndex) -> Listing {
    let mut printer = Printer { module, index, listing: Listing::default(), depth: 0 };
    printer.filters(module.diagnostic_filter_leaf, None);
    printer.types();
    printer.globals();
    for (handle, function) in module.functions.iter() {
        printer.listing.push_gap();
        printer.function(function, &info[handle], module.functions.get_span(handle));
    }
    for (place, entry) in module.entry_points.iter().enumerate() {
        printer.listing.push_gap();
        printer.entry(entry, info.get_entry_point(place));
    }
    printer.listing
}

struct Printer<'a> {
    module: &'a Module,
    index: &'a LineIndex,
    listing: Listing,
    depth: usize,
}

/// What has no name goes by its place in its arena.
fn name_of<T>(name: &Option<String>, handle: Handle<T>) -> String {
    name.clone().unwrap_or_else(|| format!("#{}", handle.index()))
}

/// Without the wrapping that `Debug` gives a set of flags.
fn flags(set: impl std::fmt::Debug) -> String {
    format!("{set:?}").split(['(', ')']).nth(1).unwrap_or_default().into()
}

fn binding(binding: Option<&Binding>) -> String {
    match binding {
        None => String::new(),
        Some(Binding::BuiltIn(built_in)) => format!(" @{built_in:?}"),
        Some(location) => format!(" @{location:?}"),
    }
}

impl Printer<'_> {
    fn line(&mut self, span: Span, text: &str) {
        self.listing.text.extend(std::iter::repeat_n("  ", self.depth));
        self.listing.push(text, span.to_range().map_or(0, |range| self.index.line(range.start)));
    }

    /// `head {`, what `inside` writes, and `}`.
    fn nested(&mut self, span: Span, head: &str, inside: impl FnOnce(&mut Self)) {
        self.line(span, &format!("{head} {{"));
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.line(Span::UNDEFINED, "}");
    }

    fn ty(&self, handle: Handle<Type>) -> String {
        self.module.to_ctx().type_to_string(handle)
    }

    /// Those from `leaf` up to the ones that it inherits.
    fn filters(&mut self, leaf: Option<Handle<DiagnosticFilterNode>>, inherited: Option<Handle<DiagnosticFilterNode>>) {
        let nodes = &self.module.diagnostic_filters;
        for handle in std::iter::successors(leaf, |&it| nodes[it].parent).take_while(|&it| Some(it) != inherited) {
            let DiagnosticFilter { new_severity, triggering_rule } = &nodes[handle].inner;
            self.line(nodes.get_span(handle), &format!("diagnostic {new_severity:?} {triggering_rule:?}"));
        }
    }

    /// Those with a layout or a name. Any other is spelled out where it is used.
    fn types(&mut self) {
        let types = &self.module.types;
        for (handle, ty) in types.iter() {
            let span = types.get_span(handle);
            match (&ty.inner, &ty.name) {
                (TypeInner::Struct { members, span: size }, name) => {
                    self.nested(span, &format!("struct {} size {size}", name_of(name, handle)), |this| {
                        for member in members {
                            let (name, ty) = (member.name.as_deref().unwrap_or("_"), this.ty(member.ty));
                            this.line(
                                span,
                                &format!("{name}: {ty} offset {}{}", member.offset, binding(member.binding.as_ref())),
                            );
                        }
                    });
                }
                (TypeInner::Array { stride, .. }, _) => {
                    self.line(span, &format!("type {} stride {stride}", self.ty(handle)))
                }
                (_, Some(name)) => self.line(span, &format!("type {name} = {}", self.ty(handle))),
                (_, None) => {}
            }
        }
        self.listing.push_gap();
    }

    fn globals(&mut self) {
        let (module, values) = (self.module, Expressions::of_module(self.module));
        for (handle, it) in module.constants.iter() {
            let text =
                format!("const {}: {}{}", name_of(&it.name, handle), self.ty(it.ty), values.initial(Some(it.init)));
            self.line(module.constants.get_span(handle), &text);
        }
        for (handle, it) in module.overrides.iter() {
            let id = it.id.map(|id| format!(" @id({id})")).unwrap_or_default();
            let text =
                format!("override {}: {}{id}{}", name_of(&it.name, handle), self.ty(it.ty), values.initial(it.init));
            self.line(module.overrides.get_span(handle), &text);
        }
        for (handle, it) in module.global_variables.iter() {
            let mut text = format!("global {}: {} in ", name_of(&it.name, handle), self.ty(it.ty));
            text += &match it.space {
                AddressSpace::Storage { access } => format!("Storage({})", flags(access)),
                space => format!("{space:?}"),
            };
            text.extend((!it.memory_decorations.is_empty()).then(|| format!(" {}", flags(it.memory_decorations))));
            text.extend(it.binding.map(|slot| format!(" @group({}) @binding({})", slot.group, slot.binding)));
            self.line(module.global_variables.get_span(handle), &(text + &values.initial(it.init)));
        }
    }

    fn entry(&mut self, entry: &EntryPoint, info: &FunctionInfo) {
        let values = Expressions::of_module(self.module);
        let sizes = entry.workgroup_size.iter().zip(entry.workgroup_size_overrides.unwrap_or_default());
        let sizes: Vec<String> =
            sizes.map(|(size, given)| given.map_or(size.to_string(), |it| values.operand(it))).collect();
        let mut text = format!("@{:?}", entry.stage);
        text.extend((entry.workgroup_size != [0; 3]).then(|| format!(" @workgroup_size({})", sizes.join(", "))));
        text.extend(entry.early_depth_test.map(|test| format!(" @{test:?}")));
        text.extend(entry.mesh_info.as_ref().map(|mesh| format!(" @{mesh:?}")));
        let payloads = entry.task_payload.into_iter().chain(entry.incoming_ray_payload);
        text.extend(payloads.map(|it| format!(" @payload({})", name_of(&self.module.global_variables[it].name, it))));
        // naga keeps no span of an entry point, but of its arguments.
        let mut expressions = entry.function.expressions.iter();
        let argument = expressions.find(|(_, it)| matches!(it, Expression::FunctionArgument(_)));
        let span = argument.map_or(Span::UNDEFINED, |(handle, _)| entry.function.expressions.get_span(handle));
        self.line(span, &text);
        self.function(&entry.function, info, span);
    }

    fn function(&mut self, function: &Function, info: &FunctionInfo, span: Span) {
        let arguments = function.arguments.iter().map(|argument| {
            let name = argument.name.as_deref().unwrap_or("_");
            format!("{name}: {}{}", self.ty(argument.ty), binding(argument.binding.as_ref()))
        });
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        let mut head = format!("fn {}({arguments})", function.name.as_deref().unwrap_or("_"));
        head.extend(function.result.iter().map(|it| format!(" -> {}{}", self.ty(it.ty), binding(it.binding.as_ref()))));
        let mut values = Expressions::of_function(self.module, function);
        self.nested(span, &head, |this| {
            this.filters(function.diagnostic_filter_leaf, this.module.diagnostic_filter_leaf);
            for (handle, local) in function.local_variables.iter() {
                let text =
                    format!("local {}: {}{}", values.local(handle), this.ty(local.ty), values.initial(local.init));
                this.line(function.local_variables.get_span(handle), &text);
            }
            this.block(&function.body, &mut values, info);
        });
    }
}
