//! Splits tokens into declarations, without knowing which names are types.

use super::lexer::{Kind, Token};
use super::syntax::{self, is_at};
use std::ops::Range;
use std::rc::Rc;

/// Namespaces and classes inside one another. Deeper ones are taken as they come.
const DEEPEST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Function,
    /// A class or an enumeration, a `typedef` or a `using NAME =`.
    Type,
    Variable,
    /// Any other `using`, a namespace's alias or a `static_assert`.
    Remark,
    /// It does not end, so it is the compiler's to report.
    Broken,
}

pub struct Item<'a> {
    /// Of its first token among all tokens.
    pub offset: usize,
    pub tokens: &'a [Token],
    pub namespace: Rc<str>,
    pub form: Form,
    /// Where the declaration proper starts, after any `template <...>`.
    pub start: usize,
    pub template: Option<Vec<&'a [Token]>>,
    /// A function's name and the `(` of its parameters.
    pub function: Option<(usize, usize)>,
    /// The `{` of a function, a class or an enumeration.
    pub body: Option<usize>,
    pub members: Vec<Item<'a>>,
}

impl<'a> Item<'a> {
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.tokens.len()
    }

    /// Without the `template <...>` and the `;`.
    pub fn declaration(&self) -> &'a [Token] {
        let tokens = &self.tokens[self.start..];
        tokens.split_last().filter(|(last, _)| last.is(";")).map_or(tokens, |(_, rest)| rest)
    }

    /// Whether one of `words` stands outside all brackets and before any initializer.
    pub fn says(&self, words: &[&str]) -> bool {
        let head = if self.form == Form::Function {
            self.declaration()
        } else {
            syntax::split_initializer(self.declaration()).0
        };
        syntax::outer(head).any(|at| head[at].is_any(words))
    }

    pub fn qualified(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.into() } else { format!("{}::{name}", self.namespace) }
    }

    /// The names that it brings into its scope. In doubt there are too many.
    pub fn names(&self) -> Vec<&'a Token> {
        if let Some((name, _)) = self.function {
            return vec![&self.tokens[name]];
        }
        let tokens = self.declaration();
        let mut names: Vec<&Token> = class_name(tokens).map(|at| &tokens[at]).into_iter().collect();
        if let Some(body) = self.body.filter(|_| self.says(&["enum"])) {
            names.extend(syntax::list(syntax::inside(self.tokens, body)).into_iter().map(|enumerator| &enumerator[0]));
        }
        let declarators =
            syntax::list(&self.tokens[self.body.map_or(self.start, |body| syntax::step(self.tokens, body))..]);
        names.extend(declarators.into_iter().filter_map(|part| declared_name(syntax::split_initializer(part).0)));
        names
    }
}

/// Where the name after `struct`, `class`, `union` or `enum` is.
pub fn class_name(tokens: &[Token]) -> Option<usize> {
    let is_keyword = |token: &Token| token.is_any(&["struct", "class", "union", "enum"]);
    let mut at = syntax::outer(tokens).find(|&at| is_keyword(&tokens[at]))?;
    while is_keyword(tokens.get(at)?) || syntax::after_attribute(tokens, at).is_some() {
        at = syntax::after_attribute(tokens, at).unwrap_or(at + 1);
    }
    tokens[at].is_word().then_some(at)
}

fn declared_name(tokens: &[Token]) -> Option<&Token> {
    let pointer = syntax::outer(tokens).find(|&at| tokens[at].is("(") && is_at(tokens, at + 1, "*"));
    let tokens = pointer.map_or(tokens, |at| syntax::inside(tokens, at));
    let words =
        syntax::outer(tokens).filter(|&at| tokens[at].is_word() && syntax::after_attribute(tokens, at).is_none());
    words.last().map(|at| &tokens[at])
}

/// The declarations in `tokens`, which start at `offset`, and in their namespaces.
pub fn split(tokens: &[Token], offset: usize) -> Vec<Item<'_>> {
    split_within(tokens, offset, &"".into(), 0)
}

fn split_within<'a>(tokens: &'a [Token], offset: usize, namespace: &Rc<str>, depth: usize) -> Vec<Item<'a>> {
    let (mut items, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let rest = &tokens[at..];
        at += if rest[0].is_any(&[";", "}"]) {
            1
        } else if rest[0].is_any(&["public", "protected", "private"]) && is_at(rest, 1, ":") {
            2
        } else if let Some(open) = block_start(rest).filter(|_| depth < DEEPEST) {
            let names = rest[..open]
                .iter()
                .filter(|token| token.is_word() && !token.is_any(&["inline", "namespace", "extern"]));
            let path =
                [&**namespace].into_iter().filter(|outer| !outer.is_empty()).chain(names.map(|name| &*name.text));
            let inner = path.collect::<Vec<_>>().join("::").into();
            items.extend(split_within(syntax::inside(rest, open), offset + at + open + 1, &inner, depth + 1));
            syntax::step(rest, open)
        } else {
            let mut item = scan(rest, offset + at, namespace);
            if let Some(body) =
                item.body.filter(|_| depth < DEEPEST && item.function.is_none() && !item.says(&["enum"]))
            {
                item.members = split_within(syntax::inside(rest, body), item.offset + body + 1, namespace, depth + 1);
            }
            let length = item.tokens.len();
            items.push(item);
            length
        };
    }
    items
}

/// The `{` of the namespace or `extern "C"` block that `tokens` start with.
fn block_start(tokens: &[Token]) -> Option<usize> {
    let open = match tokens {
        [first, linkage, ..] if first.is("extern") && linkage.kind == Kind::Quoted => 2,
        [first, second, ..] if first.is("namespace") || first.is("inline") && second.is("namespace") => {
            tokens.iter().position(|token| !token.is_word() && !token.is("::"))?
        }
        _ => return None,
    };
    is_at(tokens, open, "{").then_some(open)
}

/// The declaration that `tokens` start with.
fn scan<'a>(tokens: &'a [Token], offset: usize, namespace: &Rc<str>) -> Item<'a> {
    let (mut start, mut template) = (0, None);
    while is_at(tokens, start, "template") && is_at(tokens, start + 1, "<") {
        let Some(end) = syntax::closing_angle(tokens, start + 1) else { break };
        (template, start) = (Some(syntax::list(&tokens[start + 2..end])), end + 1);
    }
    let is_remark =
        tokens.get(start).is_some_and(|first| first.is_any(&["using", "namespace", "static_assert", "_Static_assert"]));
    let (mut function, mut body, mut name, mut is_class) = (None, None, None, false);
    let mut may_be_function = !is_remark && !is_at(tokens, start, "typedef");
    let (mut at, mut has_initializer, mut in_member_list) = (start, false, false);
    let end = loop {
        let Some(token) = tokens.get(at) else { break None };
        if let Some(after) = syntax::after_attribute(tokens, at) {
            at = after;
            continue;
        }
        let after = syntax::step(tokens, at);
        match &*token.text {
            ";" => break Some(after),
            "operator" if may_be_function => {
                let open = (at + 2..tokens.len().min(at + 32)).find(|&open| tokens[open].is("("));
                (function, may_be_function) = (open.map(|open| (at, open)), false);
                at = open.unwrap_or(after);
                continue;
            }
            "(" if may_be_function => {
                let holds_value = tokens
                    .get(at + 1)
                    .is_some_and(|it| it.is_any(&["*", "&", "-"]) || !it.is_word() && it.kind != Kind::Mark);
                (function, may_be_function) = (name.filter(|_| !holds_value).map(|name| (name, at)), false);
                // The parenthesis was left open, and has swallowed the rest.
                if !tokens[after - 1].is(")") {
                    break Some(after);
                }
            }
            "=" => (has_initializer, may_be_function) = (true, false),
            ":" => in_member_list = function.is_some(),
            "{" if function.is_some() && !(in_member_list && (tokens[at - 1].is_word() || tokens[at - 1].is(">"))) => {
                body = Some(at);
                break Some(after).filter(|_| syntax::closing(tokens, at) < tokens.len());
            }
            "{" if is_class && !has_initializer && body.is_none() => (body, may_be_function) = (Some(at), false),
            "struct" | "class" | "union" | "enum" => is_class = true,
            _ if token.is_word() => name = Some(at),
            _ => {}
        }
        at = after;
    };
    let tokens = &tokens[..end.unwrap_or(tokens.len())];
    let mut item = Item {
        offset,
        tokens,
        namespace: namespace.clone(),
        form: Form::Variable,
        start,
        template,
        function,
        body,
        members: Vec::new(),
    };
    let declaration = item.declaration();
    let declares_only_class =
        class_name(declaration).is_some_and(|at| syntax::path(&declaration[at..]).1 + at == declaration.len());
    item.form = match end {
        _ if function.is_some() && (end.is_some() || body.is_some()) => Form::Function,
        None => Form::Broken,
        _ if is_remark => {
            if is_at(tokens, start, "using") && has_initializer {
                Form::Type
            } else {
                Form::Remark
            }
        }
        _ if item.says(&["typedef"]) || declares_only_class => Form::Type,
        _ if body.is_some() && !item.says(&["__constant__", "__device__"]) => Form::Type,
        _ => Form::Variable,
    };
    item
}
