//! The syntax of one declaration: specifiers, then declarators with their stars and brackets.

use super::Dialect;
use super::builtin_types::{self, KEYWORDS};
use super::items::Item;
use super::lexer::{Kind, Token};
use super::syntax::{self, is_at};
use super::types::{CType, Class, Meaning, Scope, Types};
use kerf_model::Shape;

/// Words that say nothing of a type's layout.
const IGNORED: &str = "volatile restrict __restrict __restrict__ static extern inline mutable register typedef \
    typename struct class union enum __device__ __constant__ __managed__ __grid_constant__ __extension__";
const IGNORED_IN_OPENCL: &str = "global private generic read_only write_only read_write";

pub struct Declarator<'a> {
    pub name: Option<&'a Token>,
    /// Without the array's dimensions.
    element: CType,
    lengths: Vec<Option<usize>>,
    pub initializer: Option<&'a [Token]>,
}

impl Declarator<'_> {
    pub fn whole(&self) -> CType {
        array_of(self.element.clone(), &self.lengths)
    }

    /// As a function's parameter, where an array is a pointer.
    pub fn passed(&self) -> Class {
        match self.lengths.split_first() {
            Some((_, inner)) => pointer_to(array_of(self.element.clone(), inner)).class,
            None => self.element.class.clone(),
        }
    }
}

fn array_of(element: CType, lengths: &[Option<usize>]) -> CType {
    lengths.iter().rev().fold(element, |element, length| element.reshape(|shape| shape.array((*length)?)))
}

fn pointer_to(target: CType) -> CType {
    CType::from(match target.class {
        _ if target.is_local => Class::LocalPointer,
        Class::Data(shape) => Class::Pointer { element: Some(shape), writable: !target.is_const },
        Class::Unknown => Class::Pointer { element: None, writable: !target.is_const },
        _ => Class::Opaque("a pointer to pointers or handles"),
    })
}

impl Types<'_> {
    /// A type without a name, as in a template's arguments.
    pub fn type_of(&self, tokens: &[Token], scope: &Scope) -> CType {
        let (base, declarators) = self.declaration(tokens, None, scope);
        declarators.first().map_or(base, Declarator::whole)
    }

    /// The type that the specifiers give, and each thing declared. `item` holds any class that is defined here.
    pub fn declaration<'t>(
        &self,
        tokens: &'t [Token],
        item: Option<&Item>,
        scope: &Scope,
    ) -> (CType, Vec<Declarator<'t>>) {
        let parsed = self.bounded(tokens, || {
            let (base, length) = self.specifiers(tokens, item, scope);
            let parts = syntax::list(&tokens[length..]).into_iter();
            let declarators = parts.map(|part| self.declarator(base.clone(), part, scope));
            let declarators = declarators.filter(|it| it.name.is_some() || item.is_none()).collect();
            Some((base, declarators))
        });
        parsed.unwrap_or_default()
    }

    /// Applies a qualifier to `ty`, or says that the word is none.
    fn qualify(&self, ty: &mut CType, token: &Token) -> bool {
        let opencl = (self.dialect == Dialect::Opencl).then(|| token.text.strip_prefix("__").unwrap_or(&token.text));
        let is_const = token.is_any(&["const", "constexpr"]) || opencl == Some("constant");
        ty.is_const |= is_const;
        ty.is_local |= opencl == Some("local");
        is_const
            || IGNORED.split_whitespace().any(|word| token.is(word))
            || opencl.is_some_and(|it| it == "local" || IGNORED_IN_OPENCL.split_whitespace().any(|word| word == it))
    }

    fn specifiers(&self, tokens: &[Token], item: Option<&Item>, scope: &Scope) -> (CType, usize) {
        let (mut qualifiers, mut named, mut keywords, mut at) = (CType::default(), None, Vec::new(), 0);
        let defined = item.and_then(|item| Some((item, item.body? - item.start)));
        if let Some((item, body)) = defined {
            tokens[..body].iter().for_each(|token| _ = self.qualify(&mut qualifiers, token));
            (named, at) = (Some(self.defined(item, &tokens[..body], scope)), syntax::step(tokens, body));
        }
        let start = at;
        while let Some(token) = tokens.get(at) {
            if let Some(after) = syntax::after_attribute(tokens, at) {
                named = named.or(token.is("decltype").then(CType::default));
                at = after;
            } else if self.qualify(&mut qualifiers, token) || token.kind == Kind::Quoted {
                at += 1;
            } else if token.is_any(&KEYWORDS) {
                keywords.push(&*token.text);
                at += 1;
            } else if named.is_none() && keywords.is_empty() && (token.is_word() || token.is("::")) {
                let (path, length) = syntax::path(&tokens[at..]);
                named =
                    Some(if let Some(Meaning::Type(ty)) = self.resolve(&path, scope) { ty } else { CType::default() });
                at += length;
            } else {
                break;
            }
        }
        let mut ty =
            if keywords.is_empty() { named.unwrap_or_default() } else { builtin_types::of_keywords(&keywords).into() };
        if self.dialect == Dialect::Opencl && tokens[..at].iter().any(|token| token.is("pipe")) {
            ty.class = Class::Opaque("a pipe");
        }
        (ty.is_const, ty.is_local) = (ty.is_const || qualifiers.is_const, ty.is_local || qualifiers.is_local);
        (self.with_attributes(ty, &tokens[start..at], scope), at)
    }

    fn with_attributes(&self, ty: CType, tokens: &[Token], scope: &Scope) -> CType {
        if ty.shape().is_none() {
            return ty;
        }
        let count = |names| syntax::arguments_of(tokens, names).map(|arguments| self.count(arguments.first()?, scope));
        let (width, bytes) =
            (count(&["ext_vector_type", "__ext_vector_type__"]), count(&["vector_size", "__vector_size__"]));
        ty.reshape(|shape| {
            let width = width.or(bytes.map(|bytes| Some(bytes? / shape.size)));
            let shape = width.map_or(Some(shape.clone()), |width| Shape::vector(shape.ty.sole_scalar()?, width?))?;
            Some(Shape { align: shape.align.max(self.alignment(tokens, scope)?), ..shape })
        })
    }

    fn declarator<'t>(&self, base: CType, tokens: &'t [Token], scope: &Scope) -> Declarator<'t> {
        let (head, initializer) = syntax::split_initializer(tokens);
        let mut declarator = Declarator {
            name: None,
            element: self.with_attributes(base, head, scope),
            lengths: Vec::new(),
            initializer,
        };
        let (mut at, mut points_to_whole) = (0, false);
        while let Some(token) = head.get(at) {
            if let Some(after) = syntax::after_attribute(head, at) {
                at = after;
                continue;
            }
            match &*token.text {
                "*" => declarator.element = pointer_to(declarator.element),
                "&" | "&&" => declarator.element = Class::Opaque("a reference").into(),
                "[" => declarator.lengths.push(self.count(syntax::inside(head, at), scope)),
                "{" => declarator.initializer = Some(syntax::inside(head, at)),
                "(" if is_at(head, at + 1, "*") => {
                    points_to_whole = true;
                    declarator.name = syntax::inside(head, at).iter().rfind(|token| token.is_word());
                }
                "(" if points_to_whole => declarator.element = Class::Opaque("a function").into(),
                "(" => declarator.initializer = Some(syntax::inside(head, at)),
                // A bit-field.
                ":" => return Declarator { element: CType::default(), ..declarator },
                _ if token.is_word() && !self.qualify(&mut declarator.element, token) => declarator.name = Some(token),
                _ => {}
            }
            at = syntax::step(head, at);
        }
        if points_to_whole {
            return Declarator { element: pointer_to(declarator.whole()), lengths: Vec::new(), ..declarator };
        }
        declarator
    }
}
