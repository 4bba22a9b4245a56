//! Checks a syntax tree against WGSL's rules and makes a typed [`Module`] of it. Stops at the first error.

mod access;
mod attributes;
mod builtins;
mod call;
mod construct;
mod control;
mod declarations;
mod directives;
mod entry;
mod expression;
mod foreign;
mod function;
mod intrinsics;
mod operators;
mod order;
mod scope;
mod specifier;
mod statement;
mod texture;
mod values;
mod variables;

use super::tree::{Constant, Declaration, Function, LocalId, Module, Stage};
use super::types::Ty;
use crate::arithmetic::Value;
use crate::error::{Result, reject};
use directives::Filters;
use kerf_model::{Diagnostic, Span};
use scope::Scopes;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use wgsl_parse::syntax::TranslationUnit;

/// What a name stands for.
#[derive(Clone)]
enum Item {
    Constant(Ty, Constant),
    Override(usize),
    Global(usize),
    Local(LocalId),
    Type(Ty),
    Function(usize),
}

#[derive(Default)]
struct Checker<'a> {
    source: &'a str,
    module: Module,
    items: HashMap<String, Item>,
    /// Those that are not in `items` yet, too.
    global_names: HashSet<String>,
    enabled: Vec<&'static str>,
    required: Vec<&'static str>,
    /// A name that is not known may then be one that the extension brings.
    has_naga_extension: bool,
    filters: Filters,
    override_ids: HashSet<u16>,
    breached: HashSet<String>,
    fit_for_uniform: HashSet<Ty>,
    /// Constant arrays in other types, by the address of their numbers, so that a table is converted once.
    conversions: HashMap<(*const Value, Ty), Constant>,
    folded_numbers: u64,
    /// Set in the operand that `&&` or `||` is known to skip, where evaluation cannot fail.
    unevaluated: bool,

    // Of the declaration that is being checked.
    declaration: Declaration,
    function: Function,
    scopes: Scopes<Item>,
    frames: Vec<control::Frame>,
    /// The serial numbers of names that a `continue` skips on its way to the code being checked.
    bypassed: Vec<Range<usize>>,
}

pub fn check(source: &str, unit: &TranslationUnit, breaches: Vec<Diagnostic>) -> Result<Module> {
    let mut checker = Checker { source, module: Module { breaches, ..Module::default() }, ..Checker::default() };
    checker.global_names = unit.global_declarations.iter().filter_map(|node| order::name_of(node)).collect();
    checker.directives(&unit.global_directives)?;
    for (node, uses) in order::sort(&unit.global_declarations)? {
        let start = checker.module.exprs.len() as u32;
        let declares = checker.declare(node)?;
        let exprs = start..checker.module.exprs.len() as u32;
        checker.module.declarations.push(Declaration {
            declares,
            uses,
            exprs,
            ..std::mem::take(&mut checker.declaration)
        });
    }
    let mut module = checker.module;
    for entry in &module.entries {
        let breach = entry::check_reach(&module, entry)?;
        module.breaches.extend(breach);
    }
    Ok(module)
}

impl Checker<'_> {
    /// `None` leaves the name to WGSL's own types and functions.
    fn lookup(&self, name: &str, span: Span) -> Result<Option<Item>> {
        let Some((serial, item)) = self.scopes.find(name) else {
            return Ok(self.items.get(name).cloned());
        };
        if self.bypassed.iter().any(|skipped| skipped.contains(&serial)) {
            reject!(span, "a `continue` skips the declaration of `{name}`, so `continuing` cannot use it");
        }
        Ok(Some(item.clone()))
    }

    fn name(&self, ty: Ty) -> String {
        self.module.types.name(ty)
    }

    /// The same breach is reported only where it is first met.
    fn breach(&mut self, span: Span, message: String) {
        if self.breached.insert(message.clone()) {
            self.module.breaches.push(Diagnostic::warning(message).at(span));
        }
    }

    fn uses_extension(&mut self, extension: &'static str) {
        if !self.module.language_extensions.contains(&extension) {
            self.module.language_extensions.push(extension);
        }
    }

    fn cannot_run(&mut self, construct: &str, span: Span) {
        self.declaration.foreign.get_or_insert_with(|| (construct.into(), span));
    }

    fn only_in(&mut self, stages: &[Stage], construct: &str, span: Span) {
        for stage in
            [Stage::Compute, Stage::Vertex, Stage::Fragment].into_iter().filter(|stage| !stages.contains(stage))
        {
            self.declaration.forbidden[stage as usize].get_or_insert_with(|| (construct.into(), span));
        }
    }
}
