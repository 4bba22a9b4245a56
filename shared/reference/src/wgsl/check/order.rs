//! Orders a module's declarations so that each comes after those that it names.

use super::attributes;
use super::scope::Scopes;
use crate::error::{Result, reject};
use crate::wgsl::syntax::span_of;
use std::collections::{BTreeSet, HashMap};
use wgsl_parse::syntax::*;

/// Gives each declaration with the places, in the new order, of those that it names.
pub fn sort(nodes: &[GlobalDeclarationNode]) -> Result<Vec<(&GlobalDeclarationNode, Vec<usize>)>> {
    let mut globals = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        if let Some(name) = name_of(node)
            && globals.insert(name.clone(), index).is_some()
        {
            reject!(span_of(node), "`{name}` is declared twice");
        }
    }
    let mut finder = Finder { globals, locals: Scopes::default(), found: BTreeSet::new() };
    let uses: Vec<Vec<usize>> = nodes.iter().map(|node| finder.uses_of(node)).collect();

    let mut sorted = Vec::new();
    let mut place = vec![None; nodes.len()];
    let mut visited = vec![false; nodes.len()];
    for root in 0..nodes.len() {
        if std::mem::replace(&mut visited[root], true) {
            continue;
        }
        let mut path = vec![(root, uses[root].iter())];
        while let Some((index, rest)) = path.last_mut() {
            match rest.next() {
                Some(&used) if place[used].is_some() => {}
                Some(&used) if std::mem::replace(&mut visited[used], true) => {
                    let name = |index: usize| name_of(&nodes[index]).unwrap_or_default();
                    let through = if used == *index { String::new() } else { format!(" through `{}`", name(*index)) };
                    reject!(
                        span_of(&nodes[used]),
                        "`{}` refers to itself{through}, and WGSL has no recursion",
                        name(used)
                    );
                }
                Some(&used) => path.push((used, uses[used].iter())),
                None => {
                    place[*index] = Some(sorted.len());
                    sorted.push((&nodes[*index], uses[*index].iter().filter_map(|&used| place[used]).collect()));
                    path.pop();
                }
            }
        }
    }
    Ok(sorted)
}

pub fn name_of(declaration: &GlobalDeclaration) -> Option<String> {
    match declaration {
        GlobalDeclaration::Declaration(Declaration { ident, .. })
        | GlobalDeclaration::TypeAlias(TypeAlias { ident, .. })
        | GlobalDeclaration::Struct(Struct { ident, .. })
        | GlobalDeclaration::Function(Function { ident, .. }) => Some(ident.name().clone()),
        GlobalDeclaration::Void | GlobalDeclaration::ConstAssert(_) => None,
    }
}

struct Finder {
    globals: HashMap<String, usize>,
    locals: Scopes<()>,
    found: BTreeSet<usize>,
}

impl Finder {
    fn uses_of(&mut self, declaration: &GlobalDeclaration) -> Vec<usize> {
        match declaration {
            GlobalDeclaration::Void => {}
            GlobalDeclaration::Declaration(declaration) => self.declaration(declaration),
            GlobalDeclaration::TypeAlias(alias) => self.specifier(&alias.ty),
            GlobalDeclaration::ConstAssert(assertion) => self.expression(&assertion.expression),
            GlobalDeclaration::Struct(structure) => structure.members.iter().for_each(|member| {
                self.attributes(&member.attributes);
                self.specifier(&member.ty);
            }),
            GlobalDeclaration::Function(function) => {
                self.attributes(&function.attributes);
                self.attributes(&function.return_attributes);
                function.return_type.iter().for_each(|ty| self.specifier(ty));
                for parameter in &function.parameters {
                    self.attributes(&parameter.attributes);
                    self.specifier(&parameter.ty);
                }
                self.locals.enter();
                for parameter in &function.parameters {
                    self.locals.declare(&parameter.ident.name(), ());
                }
                self.block(&function.body);
                self.locals.leave();
            }
        }
        std::mem::take(&mut self.found).into_iter().collect()
    }

    fn attributes(&mut self, list: &[AttributeNode]) {
        list.iter()
            .flat_map(|attribute| attributes::arguments(attribute))
            .for_each(|argument| self.expression(argument));
    }

    fn declaration(&mut self, declaration: &Declaration) {
        self.attributes(&declaration.attributes);
        declaration.ty.iter().for_each(|ty| self.specifier(ty));
        declaration.initializer.iter().for_each(|value| self.expression(value));
    }

    fn specifier(&mut self, specifier: &TypeExpression) {
        let name = specifier.ident.name();
        if self.locals.find(&name).is_none() {
            self.found.extend(self.globals.get(name.as_str()));
        }
        specifier.template_args.iter().flatten().for_each(|argument| self.expression(&argument.expression));
    }

    fn call(&mut self, call: &FunctionCall) {
        self.specifier(&call.ty);
        call.arguments.iter().for_each(|argument| self.expression(argument));
    }

    fn expression(&mut self, mut node: &Expression) {
        loop {
            match node {
                Expression::TypeOrIdentifier(name) => self.specifier(name),
                Expression::FunctionCall(call) => self.call(call),
                Expression::Indexing(IndexingExpression { index: other, .. })
                | Expression::Binary(BinaryExpression { right: other, .. }) => {
                    self.expression(other);
                }
                _ => {}
            }
            let Some(first) = super::expression::first_operand(node) else { return };
            node = first;
        }
    }

    fn block(&mut self, block: &CompoundStatement) {
        self.locals.enter();
        self.statements(block);
        self.locals.leave();
    }

    fn statements(&mut self, block: &CompoundStatement) {
        block.statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Void | Statement::Break(_) | Statement::Continue(_) | Statement::Discard(_) => {}
            Statement::Compound(block) => self.block(block),
            Statement::Assignment(assignment) => {
                [&assignment.lhs, &assignment.rhs].into_iter().for_each(|side| self.expression(side))
            }
            Statement::Increment(IncrementStatement { expression })
            | Statement::Decrement(DecrementStatement { expression })
            | Statement::ConstAssert(ConstAssert { expression }) => self.expression(expression),
            Statement::Return(leave) => leave.expression.iter().for_each(|value| self.expression(value)),
            Statement::FunctionCall(statement) => self.call(&statement.call),
            Statement::Declaration(declaration) => {
                self.declaration(declaration);
                self.locals.declare(&declaration.ident.name(), ());
            }
            Statement::If(choice) => {
                for (condition, body) in super::control::arms(choice) {
                    self.expression(condition);
                    self.block(body);
                }
                choice.else_clause.iter().for_each(|clause| self.block(&clause.body));
            }
            Statement::Switch(switch) => {
                self.expression(&switch.expression);
                for clause in &switch.clauses {
                    for selector in &clause.case_selectors {
                        if let CaseSelector::Expression(value) = selector {
                            self.expression(value);
                        }
                    }
                    self.block(&clause.body);
                }
            }
            Statement::Loop(repeat) => {
                self.locals.enter();
                self.statements(&repeat.body);
                if let Some(continuing) = &repeat.continuing {
                    self.statements(&continuing.body);
                    continuing.break_if.iter().for_each(|exit| self.expression(&exit.expression));
                }
                self.locals.leave();
            }
            Statement::For(repeat) => {
                self.locals.enter();
                repeat.initializer.iter().chain(&repeat.update).for_each(|statement| self.statement(statement));
                repeat.condition.iter().for_each(|condition| self.expression(condition));
                self.block(&repeat.body);
                self.locals.leave();
            }
            Statement::While(repeat) => {
                self.expression(&repeat.condition);
                self.block(&repeat.body);
            }
        }
    }
}
