//! What names mean: types, constants and templates, learnt one declaration after another.

use super::items::{self, Form, Item};
use super::lexer::Token;
use super::syntax::{self, Part};
use super::{Dialect, builtin_types, constant};
use kerf_model::{Encoding, Scalar, Shape, Type};
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

/// Past any of these, a type counts as unknown.
const DEEPEST: usize = 24;
const MOST_TOKENS_VISITED: usize = 4_000_000;
const MOST_TYPE_PARTS: usize = 256;

#[derive(Clone, Debug, Default)]
pub enum Class {
    Data(Shape),
    Pointer {
        element: Option<Shape>,
        writable: bool,
    },
    LocalPointer,
    Opaque(&'static str),
    #[default]
    Unknown,
}

#[derive(Clone, Default)]
pub struct CType {
    pub class: Class,
    pub is_const: bool,
    pub is_local: bool,
    /// What a class declares inside itself.
    pub inner: Rc<Names>,
}

impl From<Class> for CType {
    fn from(class: Class) -> Self {
        Self { class, ..Self::default() }
    }
}

impl CType {
    pub fn shape(&self) -> Option<&Shape> {
        if let Class::Data(shape) = &self.class { Some(shape) } else { None }
    }

    /// Changes the layout of plain data, which becomes unknown if `change` fails.
    pub fn reshape(self, change: impl FnOnce(Shape) -> Option<Shape>) -> Self {
        let class = match self.class {
            Class::Data(shape) => {
                change(shape).filter(|it| parts(&it.ty) <= MOST_TYPE_PARTS).map_or(Class::Unknown, Class::Data)
            }
            Class::Pointer { .. } | Class::LocalPointer => Class::Opaque("made of pointers"),
            class => class,
        };
        Self { class, ..self }
    }
}

fn parts(ty: &Type) -> usize {
    1 + match ty {
        Type::Array { element, .. } => parts(element),
        Type::Struct { members, .. } => members.iter().map(|member| parts(&member.ty)).sum(),
        _ => 0,
    }
}

#[derive(Clone)]
pub enum Meaning {
    Type(CType),
    Number(i64),
    /// An index into [`Types::templates`].
    Template(usize),
    Unknown,
}

pub type Names = HashMap<Rc<str>, Meaning>;

/// Where a name is looked up from.
#[derive(Clone, Default)]
pub struct Scope {
    pub namespace: Rc<str>,
    /// Template arguments, and the members of the classes around.
    pub locals: Names,
}

impl Scope {
    pub fn of(item: &Item) -> Self {
        Self { namespace: item.namespace.clone(), locals: Names::new() }
    }
}

pub struct Types<'a> {
    pub dialect: Dialect,
    /// Under `#pragma pack` no struct's layout is known.
    packs: bool,
    /// By full name, and by last name as a stand-in for `using`.
    qualified: Names,
    unqualified: Names,
    templates: Vec<&'a Item<'a>>,
    depth: Cell<usize>,
    tokens_visited: Cell<usize>,
}

impl<'a> Types<'a> {
    pub fn new(items: &'a [Item<'a>], dialect: Dialect, packs: bool) -> Self {
        let (qualified, unqualified) = Default::default();
        let (depth, tokens_visited) = Default::default();
        let mut types = Self { dialect, packs, qualified, unqualified, templates: Vec::new(), depth, tokens_visited };
        for item in items {
            for (name, meaning) in types.meanings(item) {
                types.qualified.insert(item.qualified(&name).into(), meaning.clone());
                types.unqualified.insert(name, meaning);
            }
        }
        types
    }

    fn meanings(&mut self, item: &'a Item<'a>) -> Vec<(Rc<str>, Meaning)> {
        if item.template.is_none() {
            return self.declared(item, &Scope::of(item));
        }
        let Some(name) = item.names().first().filter(|_| item.form == Form::Type).map(|name| name.text.clone()) else {
            return Vec::new();
        };
        // Choosing among specialisations is a compiler's work.
        let tokens = item.declaration();
        if items::class_name(tokens).is_some_and(|at| syntax::is_at(tokens, at + 1, "<")) {
            return vec![(name, Meaning::Unknown)];
        }
        self.templates.push(item);
        vec![(name, Meaning::Template(self.templates.len() - 1))]
    }

    /// Runs `work` on `tokens`, unless there has been too much work or nesting.
    pub fn bounded<T>(&self, tokens: &[Token], work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.tokens_visited.update(|count| count.saturating_add(tokens.len() + 16));
        self.depth.update(|depth| depth + 1);
        let result = (self.depth.get() < DEEPEST && self.tokens_visited.get() < MOST_TOKENS_VISITED).then(work);
        self.depth.update(|depth| depth - 1);
        result.flatten()
    }

    /// The types and constants that a declaration names.
    fn declared(&self, item: &Item, scope: &Scope) -> Vec<(Rc<str>, Meaning)> {
        let tokens = item.declaration();
        if !(item.form == Form::Type || item.form == Form::Variable && item.says(&["const", "constexpr"])) {
            return Vec::new();
        }
        if let ([using, name, ..], Some(definition)) = syntax::split_initializer(tokens)
            && using.is("using")
        {
            return vec![(name.text.clone(), Meaning::Type(self.type_of(definition, scope)))];
        }
        let (base, declarators) = self.declaration(tokens, Some(item), scope);
        let mut declared = self.enumerators(item, scope);
        let class = items::class_name(tokens).filter(|_| item.body.is_some());
        declared.extend(class.map(|at| (tokens[at].text.clone(), Meaning::Type(base))));
        for declarator in declarators {
            let Some(name) = declarator.name else { continue };
            let meaning = match declarator.initializer {
                _ if item.says(&["typedef"]) => Meaning::Type(declarator.whole()),
                Some(value) => self.number(value, scope).map_or(Meaning::Unknown, Meaning::Number),
                None => Meaning::Unknown,
            };
            declared.push((name.text.clone(), meaning));
        }
        declared
    }

    fn enumerators(&self, item: &Item, scope: &Scope) -> Vec<(Rc<str>, Meaning)> {
        let Some(body) = item.body.filter(|_| item.says(&["enum"])) else { return Vec::new() };
        let (mut scope, mut next, mut declared) = (scope.clone(), Some(0), Vec::new());
        for enumerator in syntax::list(syntax::inside(item.tokens, body)) {
            let value = syntax::split_initializer(enumerator).1.map_or(next, |value| self.number(value, &scope));
            declared.push((enumerator[0].text.clone(), value.map_or(Meaning::Unknown, Meaning::Number)));
            scope.locals.extend(declared.last().cloned());
            next = value.and_then(|value| value.checked_add(1));
        }
        declared
    }

    /// The class or enumeration that `item` defines. `head` is what stands before its `{`.
    pub fn defined(&self, item: &Item, head: &[Token], scope: &Scope) -> CType {
        let base = syntax::outer(head).find(|&at| head[at].is(":")).map(|at| &head[at + 1..]);
        if item.says(&["enum"]) {
            let underlying =
                base.map_or(Class::Data(Shape::scalar(Scalar::I32)).into(), |base| self.type_of(base, scope));
            return underlying.reshape(|shape| Some(shape.encoding(Encoding::Flag)));
        }
        let (mut scope, mut inner, mut fields) = (scope.clone(), Names::new(), Vec::new());
        let is_packed = self.packs || item.tokens.iter().any(|token| token.is_any(&["packed", "__packed__"]));
        let mut is_plain = base.is_none() && !item.says(&["union"]) && !is_packed;
        for member in &item.members {
            is_plain &= member.form != Form::Broken && !member.says(&["virtual"]);
            if member.template.is_some() {
                continue;
            }
            if member.form == Form::Variable && !member.says(&["static"])
                || member.body.is_some() && member.form == Form::Type && !member.says(&["typedef"])
            {
                let (_, declarators) = self.declaration(member.declaration(), Some(member), &scope);
                // The members of a class without any name are the outer one's.
                is_plain &= !declarators.is_empty()
                    || member.says(&["enum"])
                    || items::class_name(member.declaration()).is_some();
                fields.extend(
                    declarators.into_iter().map(|it| (it.name.map(|name| name.text.to_string()), it.whole().class)),
                );
            }
            if member.form == Form::Type || member.says(&["static"]) {
                let declared = self.declared(member, &scope);
                inner.extend(declared.clone());
                scope.locals.extend(declared);
            }
        }
        let class = self.record(item, head, fields, is_plain, &scope).unwrap_or_default();
        let ty = CType { class, inner: inner.into(), ..CType::default() };
        ty.reshape(Some)
    }

    fn record(
        &self,
        item: &Item,
        head: &[Token],
        fields: Vec<(Option<String>, Class)>,
        is_plain: bool,
        scope: &Scope,
    ) -> Option<Class> {
        if fields.iter().any(|(_, class)| !matches!(class, Class::Data(_) | Class::Unknown)) {
            return Some(Class::Opaque("made of pointers or handles"));
        }
        if is_plain && fields.is_empty() {
            return Some(Class::Data(Shape::scalar(Scalar::U8)));
        }
        let fields = fields.into_iter().map(|(name, class)| Some((name?, CType::from(class).shape()?.clone())));
        let tail = &item.tokens[syntax::step(item.tokens, item.body?)..];
        let align = self.alignment(head, scope)?.max(self.alignment(tail, scope)?);
        let name = item.names().first().map_or("struct", |name| &name.text).to_owned();
        Shape::record(&name, fields.collect::<Option<_>>()?, align).filter(|_| is_plain).map(Class::Data)
    }

    /// What an attribute among `tokens` asks for; 1 without any, and `None` if it cannot be read.
    pub fn alignment(&self, tokens: &[Token], scope: &Scope) -> Option<usize> {
        match syntax::arguments_of(tokens, &["alignas", "_Alignas", "__align__", "aligned", "__aligned__"]) {
            Some(arguments) => self.count(arguments.first()?, scope).filter(|align| align.is_power_of_two()),
            None => Some(1),
        }
    }

    pub fn count(&self, tokens: &[Token], scope: &Scope) -> Option<usize> {
        self.number(tokens, scope)?.try_into().ok()
    }

    fn number(&self, tokens: &[Token], scope: &Scope) -> Option<i64> {
        let lookup = |rest: &[Token]| {
            if rest[0].is("sizeof") && syntax::is_at(rest, 1, "(") {
                return Some((
                    self.type_of(syntax::inside(rest, 1), scope).shape()?.size as i64,
                    syntax::step(rest, 1),
                ));
            }
            let (path, length) = syntax::path(rest);
            if let Meaning::Number(value) = self.resolve(&path, scope)? { Some((value, length)) } else { None }
        };
        self.bounded(tokens, || constant::evaluate(tokens, &lookup))
    }

    pub fn resolve(&self, path: &[Part], scope: &Scope) -> Option<Meaning> {
        let names: Vec<&str> = path.iter().take(DEEPEST).map(|part| &*part.name.text).collect();
        // The longest start of the path may be namespaces, and what follows it members.
        let (at, first) = (0..names.len()).find_map(|at| Some((at, self.look_up(&names[..=at], scope)?)))?;
        let mut meaning = self.instantiated(first, &path[at], scope)?;
        for part in &path[at + 1..] {
            let Meaning::Type(owner) = meaning else { return None };
            meaning = owner
                .inner
                .get(&part.name.text)
                .or_else(|| {
                    self.unqualified.get(&part.name.text).filter(|_| owner.inner.is_empty() && owner.shape().is_some())
                })?
                .clone();
        }
        Some(meaning)
    }

    fn look_up(&self, names: &[&str], scope: &Scope) -> Option<Meaning> {
        let (name, last) = (names.join("::"), *names.last()?);
        let mut outward =
            std::iter::successors(Some(&*scope.namespace), |namespace| Some(namespace.rsplit_once("::")?.0));
        let found = (scope.locals.get(&*name))
            .or_else(|| outward.find_map(|namespace| self.qualified.get(&*format!("{namespace}::{name}"))))
            .or_else(|| self.qualified.get(&*name))
            .or_else(|| self.unqualified.get(last).filter(|_| !names.contains(&"std")));
        found.cloned().or_else(|| Some(Meaning::Type(builtin_types::named(last, self.dialect)?.into())))
    }

    fn instantiated(&self, meaning: Meaning, part: &Part, scope: &Scope) -> Option<Meaning> {
        let Meaning::Template(index) = meaning else { return Some(meaning) };
        let item = self.templates[index];
        self.bounded(item.tokens, || {
            let inside = self.bind(item, part.arguments.as_deref()?, scope);
            self.declared(item, &inside)
                .into_iter()
                .find(|(name, _)| *name == part.name.text)
                .map(|(_, meaning)| meaning)
        })
    }

    /// The scope inside a template, given arguments that are written in `outside`.
    pub fn bind(&self, item: &Item, arguments: &[&[Token]], outside: &Scope) -> Scope {
        let mut inside = Scope::of(item);
        for (at, parameter) in item.template.iter().flatten().enumerate() {
            let (head, default) = syntax::split_initializer(parameter);
            let Some(name) = head.last() else { continue };
            let is_type = head.len() <= 2 && head[0].is_any(&["typename", "class"]);
            let given = arguments.get(at).map(|argument| (*argument, outside)).or(default.map(|it| (it, &inside)));
            let meaning = given.and_then(|(tokens, scope)| {
                if is_type {
                    Some(Meaning::Type(self.type_of(tokens, scope)))
                } else {
                    self.number(tokens, scope).map(Meaning::Number)
                }
            });
            inside.locals.insert(name.text.clone(), meaning.unwrap_or(Meaning::Unknown));
        }
        inside
    }

    /// Whether a name means something outside any function.
    pub fn is_known(&self, word: &Token) -> bool {
        word.is_any(&builtin_types::KEYWORDS)
            || word.is_any(&["true", "false"])
            || self.look_up(&[&word.text], &Scope::default()).is_some()
    }
}
