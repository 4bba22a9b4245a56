//! A WGSL module as flat lists of its pieces, each with its place in the text and each name resolved.

use kerf_model::Span;
use kerf_reference::wgsl_syntax::tree::{self, DeclarationKind, ExpressionNode, GlobalDeclaration, StatementNode};
use kerf_reference::wgsl_syntax::{Lexeme, first_operand, lex, parse, span_of};
use std::ops::Range;

pub type Place = Range<usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Literal,
    Local(usize),
    /// Any name that is not a local's.
    Global,
    Parenthesized,
    /// A member, a swizzle or an element. The first operand is the whole.
    Access,
    Unary {
        takes_address: bool,
    },
    Binary,
    Call(String),
}

pub struct Expression {
    pub place: Place,
    pub form: Form,
    pub operands: Vec<usize>,
    pub parent: Option<usize>,
    pub statement: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Declare(usize),
    /// Its expressions are the target and, but for `++` and `--`, the value.
    Assign {
        is_compound: bool,
    },
    If,
    Switch,
    Loop,
    Block,
    Call,
    Return,
    /// `break` and `continue`.
    Leave,
    Other,
}

pub struct Statement {
    pub place: Place,
    pub action: Action,
    pub expressions: Vec<usize>,
    pub blocks: Vec<Vec<usize>>,
    /// The first and last parts of a `for`, which have no `;` of their own.
    pub header: [Option<usize>; 2],
    pub parent: Option<usize>,
    pub item: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Parameter,
    Let,
    Var,
    Const,
}

pub struct Local {
    pub name: String,
    pub binding: Binding,
    /// Its statement, or its part of the parameter list.
    pub place: Place,
    pub uses: Vec<usize>,
    pub item: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Function {
        is_entry: bool,
    },
    /// `is_bound` for one that a case supplies.
    Variable {
        is_bound: bool,
    },
    Structure,
    #[default]
    Other,
}

#[derive(Default)]
pub struct Item {
    pub place: Place,
    pub name: String,
    pub kind: Kind,
    /// Between the braces of a function or structure.
    pub inside: Place,
    pub parameters: Vec<usize>,
    /// Between the brackets around them.
    pub parameter_list: Place,
    pub result: Option<String>,
    pub body: Vec<usize>,
}

/// Statements and expressions each come before their parts.
#[derive(Default)]
pub struct Outline<'a> {
    pub source: &'a str,
    pub tokens: Vec<Lexeme>,
    pub items: Vec<Item>,
    pub statements: Vec<Statement>,
    pub expressions: Vec<Expression>,
    pub locals: Vec<Local>,
    /// The locals that are in scope while it is being made.
    scope: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a str) -> Option<Self> {
        let (unit, _) = parse(source).ok()?;
        let mut outline = Self { source, tokens: lex(source), ..Self::default() };
        unit.global_declarations.iter().for_each(|node| outline.add_item(node));
        Some(outline)
    }

    pub fn text(&self, place: &Place) -> &'a str {
        &self.source[place.clone()]
    }

    pub fn tokens_in(&self, place: &Place) -> &[Lexeme] {
        let index = |at: usize| self.tokens.partition_point(|token| (token.span.start as usize) < at);
        &self.tokens[index(place.start)..index(place.end).max(index(place.start))]
    }

    fn with_semicolon(&self, place: Place) -> Place {
        let rest = &self.source[place.end..];
        let has_more = !self.text(&place).ends_with([';', '}']) && rest.trim_start().starts_with(';');
        if has_more { place.start..self.source.len() - rest.trim_start().len() + 1 } else { place }
    }

    /// What lies between the bracket that opens at this token and its partner.
    pub fn enclosed(&self, open: Lexeme) -> Place {
        let (start, mut depth) = (open.span.end as usize, 1);
        let close = self.tokens_in(&(start..self.source.len())).iter().find(|token| {
            depth += bracket_step(self.source, **token);
            depth == 0
        });
        start..close.map_or(self.source.len(), |token| token.span.start as usize)
    }

    /// The parts of a list, each without its comma.
    pub fn split(&self, list: &Place) -> Vec<Place> {
        let mut depth = 0;
        let parts = self.tokens_in(list).split(|token| {
            depth += bracket_step(self.source, *token);
            depth == 0 && token.text(self.source) == ","
        });
        parts.filter_map(|part| Some(part.first()?.span.start as usize..part.last()?.span.end as usize)).collect()
    }

    fn add_item(&mut self, node: &tree::GlobalDeclarationNode) {
        let mut item = Item { place: self.with_semicolon(node.span().range()), ..Item::default() };
        let tokens = self.tokens_in(&item.place);
        let find = |word| tokens.iter().position(|token| token.text(self.source) == word);
        item.inside = find("{").map(|open| self.enclosed(tokens[open])).unwrap_or_default();
        match node.node() {
            GlobalDeclaration::Declaration(declared) => {
                item.name = declared.ident.to_string();
                if let DeclarationKind::Var(space) = declared.kind {
                    let is_own =
                        matches!(space, Some((tree::AddressSpace::Private | tree::AddressSpace::Workgroup, _)));
                    item.kind = Kind::Variable { is_bound: !is_own };
                }
                declared
                    .initializer
                    .iter()
                    .for_each(|value| _ = self.add_expression(value, span_of(value), None, None));
            }
            GlobalDeclaration::TypeAlias(alias) => item.name = alias.ident.to_string(),
            GlobalDeclaration::Struct(declared) => {
                (item.name, item.kind) = (declared.ident.to_string(), Kind::Structure)
            }
            GlobalDeclaration::Function(function) => {
                let keyword = find("fn").unwrap_or_default();
                let is_entry =
                    ["compute", "vertex", "fragment"].iter().any(|stage| find(stage).is_some_and(|at| at < keyword));
                (item.name, item.kind) = (function.ident.to_string(), Kind::Function { is_entry });
                item.parameter_list = self.enclosed(tokens[keyword + 2]);
                item.result = function.return_type.as_ref().map(ToString::to_string);
                for (parameter, place) in function.parameters.iter().zip(self.split(&item.parameter_list)) {
                    item.parameters.push(self.declare(parameter.ident.to_string(), Binding::Parameter, place));
                }
                item.body = self.add_block(&function.body.statements, None);
                self.scope.clear();
            }
            _ => {}
        }
        self.items.push(item);
    }

    fn declare(&mut self, name: String, binding: Binding, place: Place) -> usize {
        self.locals.push(Local { name, binding, place, uses: Vec::new(), item: self.items.len() });
        self.scope.push(self.locals.len() - 1);
        self.locals.len() - 1
    }

    fn add_block(&mut self, nodes: &[StatementNode], parent: Option<usize>) -> Vec<usize> {
        let outer = self.scope.len();
        let block = nodes.iter().map(|node| self.add_statement(node, parent, false)).collect();
        self.scope.truncate(outer);
        block
    }

    fn add_statement(&mut self, node: &StatementNode, parent: Option<usize>, is_header: bool) -> usize {
        use tree::Statement as Tree;
        let (id, place) = (self.statements.len(), node.span().range());
        let place = if is_header { place } else { self.with_semicolon(place) };
        let (expressions, blocks, header, item) = (Vec::new(), Vec::new(), [None; 2], self.items.len());
        self.statements.push(Statement {
            place: place.clone(),
            action: Action::Other,
            expressions,
            blocks,
            header,
            parent,
            item,
        });
        let value = |this: &mut Self, node: &ExpressionNode| {
            let expression = this.add_expression(node, span_of(node), None, Some(id));
            this.statements[id].expressions.push(expression);
        };
        let block = |this: &mut Self, body: &tree::CompoundStatement| {
            let block = this.add_block(&body.statements, Some(id));
            this.statements[id].blocks.push(block);
        };
        let outer = self.scope.len();
        let action = match node.node() {
            Tree::Declaration(declared) => {
                declared.initializer.iter().for_each(|it| value(self, it));
                let binding = match declared.kind {
                    DeclarationKind::Let => Binding::Let,
                    DeclarationKind::Var(_) => Binding::Var,
                    _ => Binding::Const,
                };
                self.statements[id].action = Action::Declare(self.declare(declared.ident.to_string(), binding, place));
                return id;
            }
            Tree::Assignment(it) => {
                [&it.lhs, &it.rhs].into_iter().for_each(|side| value(self, side));
                Action::Assign { is_compound: it.operator != tree::AssignmentOperator::Equal }
            }
            Tree::Increment(tree::IncrementStatement { expression, .. })
            | Tree::Decrement(tree::DecrementStatement { expression, .. }) => {
                value(self, expression);
                Action::Assign { is_compound: true }
            }
            Tree::Compound(body) => {
                block(self, body);
                Action::Block
            }
            Tree::If(it) => {
                let others = it.else_if_clauses.iter().map(|clause| (&clause.expression, &clause.body));
                for (condition, body) in [(&it.if_clause.expression, &it.if_clause.body)].into_iter().chain(others) {
                    value(self, condition);
                    block(self, body);
                }
                it.else_clause.iter().for_each(|clause| block(self, &clause.body));
                Action::If
            }
            Tree::Switch(it) => {
                value(self, &it.expression);
                it.clauses.iter().for_each(|clause| block(self, &clause.body));
                Action::Switch
            }
            Tree::Loop(it) => {
                // `continuing` sees what the body declares.
                for body in [&it.body].into_iter().chain(it.continuing.as_ref().map(|it| &it.body)) {
                    let statements =
                        body.statements.iter().map(|node| self.add_statement(node, Some(id), false)).collect();
                    self.statements[id].blocks.push(statements);
                }
                it.continuing.iter().flat_map(|it| &it.break_if).for_each(|it| value(self, &it.expression));
                Action::Loop
            }
            Tree::For(it) => {
                let first = it.initializer.as_ref().map(|node| self.add_statement(node, Some(id), true));
                it.condition.iter().for_each(|it| value(self, it));
                self.statements[id].header =
                    [first, it.update.as_ref().map(|node| self.add_statement(node, Some(id), true))];
                block(self, &it.body);
                Action::Loop
            }
            Tree::While(it) => {
                value(self, &it.condition);
                block(self, &it.body);
                Action::Loop
            }
            Tree::FunctionCall(it) => {
                let call = place.start..place.start + self.text(&place).trim_end_matches(';').len();
                let call = self.add_call(&it.call, call, None, Some(id));
                self.statements[id].expressions.push(call);
                Action::Call
            }
            Tree::Return(it) => {
                it.expression.iter().for_each(|it| value(self, it));
                Action::Return
            }
            Tree::ConstAssert(it) => {
                value(self, &it.expression);
                Action::Other
            }
            Tree::Break(_) | Tree::Continue(_) => Action::Leave,
            _ => Action::Other,
        };
        self.scope.truncate(outer);
        self.statements[id].action = action;
        id
    }

    fn add_call(
        &mut self,
        call: &tree::FunctionCall,
        place: Place,
        parent: Option<usize>,
        statement: Option<usize>,
    ) -> usize {
        let (id, form) = (self.expressions.len(), Form::Call(call.ty.ident.to_string()));
        self.expressions.push(Expression { place, form, operands: Vec::new(), parent, statement });
        self.expressions[id].operands =
            call.arguments.iter().map(|it| self.add_expression(it, span_of(it), Some(id), statement)).collect();
        id
    }

    fn add_expression(
        &mut self,
        node: &ExpressionNode,
        span: Span,
        parent: Option<usize>,
        statement: Option<usize>,
    ) -> usize {
        use tree::Expression as Tree;
        let id = self.expressions.len();
        let (form, second) = match node.node() {
            Tree::FunctionCall(call) => return self.add_call(call, span.range(), parent, statement),
            Tree::Literal(_) => (Form::Literal, None),
            Tree::Parenthesized(_) => (Form::Parenthesized, None),
            Tree::NamedComponent(_) => (Form::Access, None),
            Tree::Indexing(it) => (Form::Access, Some(&it.index)),
            Tree::Unary(it) => (Form::Unary { takes_address: it.operator == tree::UnaryOperator::AddressOf }, None),
            Tree::Binary(it) => (Form::Binary, Some(&it.right)),
            Tree::TypeOrIdentifier(it) => {
                let local = self.scope.iter().copied().rfind(|&local| self.locals[local].name == *it.ident.name());
                local.into_iter().for_each(|local| self.locals[local].uses.push(id));
                (local.map_or(Form::Global, Form::Local), None)
            }
        };
        self.expressions.push(Expression { place: span.range(), form, operands: Vec::new(), parent, statement });
        let operands = first_operand(self.source, node, span).into_iter().chain(second.map(|it| (it, span_of(it))));
        self.expressions[id].operands =
            operands.map(|(it, span)| self.add_expression(it, span, Some(id), statement)).collect();
        id
    }
}

fn bracket_step(source: &str, token: Lexeme) -> i32 {
    use kerf_reference::wgsl_syntax::Class;
    match (token.class, token.text(source)) {
        (Class::TemplateStart, _) | (_, "(" | "[" | "{") => 1,
        (Class::TemplateEnd, _) | (_, ")" | "]" | "}") => -1,
        _ => 0,
    }
}
