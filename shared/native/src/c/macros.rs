//! Definitions and their expansion.

use super::lexer::{self, Kind, Token};
use super::syntax;
use kerf_model::Span;
use std::collections::HashMap;
use std::rc::Rc;

/// Past either of these, uses of macros are left as they are.
const MOST_TOKENS_MADE: usize = 1_000_000;
const DEEPEST_ARGUMENTS: usize = 64;

pub struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    is_variadic: bool,
    pub body: Vec<Token>,
    /// Whether another target might see another definition, or none.
    pub depends_on_target: bool,
}

#[derive(Default)]
pub struct Macros {
    table: HashMap<Rc<str>, Rc<Macro>>,
    /// Those whose expansion is being read.
    busy: Vec<Rc<str>>,
    tokens_made: usize,
}

/// What is left to read, last first. `None` ends the expansion of the innermost busy macro.
type Input = Vec<Option<Token>>;

impl Macros {
    pub fn get(&self, name: &str) -> Option<&Macro> {
        self.table.get(name).map(|definition| &**definition)
    }

    /// `line` is what follows `#define`.
    pub fn define(&mut self, line: &[Token], depends_on_target: bool) {
        let Some(name) = line.first() else { return };
        let mut definition =
            Macro { parameters: None, is_variadic: false, body: line[1..].to_vec(), depends_on_target };
        if line.get(1).is_some_and(|token| token.is("(") && !token.follows_space) {
            let parameters = syntax::list(syntax::inside(line, 1));
            let name = |part: &&[Token]| if part[0].is("...") { "__VA_ARGS__".into() } else { part[0].text.clone() };
            definition.is_variadic = parameters.last().is_some_and(|part| part[part.len() - 1].is("..."));
            definition.parameters = Some(parameters.iter().map(name).collect());
            definition.body = line[syntax::step(line, 1)..].to_vec();
        }
        self.table.insert(name.text.clone(), Rc::new(definition));
    }

    pub fn undefine(&mut self, name: &str) {
        self.table.remove(name);
    }

    pub fn expand(&mut self, tokens: Vec<Token>) -> Vec<Token> {
        self.expand_within(tokens, 0)
    }

    fn expand_within(&mut self, tokens: Vec<Token>, depth: usize) -> Vec<Token> {
        let mut input: Input = tokens.into_iter().rev().map(Some).collect();
        let mut output = Vec::new();
        while let Some(mut token) = self.next(&mut input) {
            let has_room = self.tokens_made < MOST_TOKENS_MADE && depth < DEEPEST_ARGUMENTS && self.busy.len() < 256;
            let definition = self.table.get(&token.text).filter(|_| has_room && token.is_word()).cloned();
            token.is_spent |= definition.is_some() && self.busy.contains(&token.text);
            let Some(definition) = definition.filter(|_| !token.is_spent) else {
                output.push(token);
                continue;
            };
            let call = match definition.parameters {
                Some(_) => self.take_arguments(&mut input, &definition),
                None => Some((Vec::new(), token.span.end)),
            };
            let Some((arguments, end)) = call else {
                output.push(token);
                continue;
            };
            let mut made = self.substitute(&definition, &arguments, depth);
            let span = Span { start: token.span.start, end: end.max(token.span.end) };
            made.iter_mut().for_each(|made| made.span = span);
            made.iter_mut().take(1).for_each(|first| first.follows_space = token.follows_space);
            self.busy.push(token.text);
            input.push(None);
            input.extend(made.into_iter().rev().map(Some));
        }
        output
    }

    fn next(&mut self, input: &mut Input) -> Option<Token> {
        loop {
            match input.pop()? {
                Some(token) => return Some(token),
                None => _ = self.busy.pop(),
            }
        }
    }

    /// The arguments that come next and where they end, if they are there in full.
    fn take_arguments(&mut self, input: &mut Input, definition: &Macro) -> Option<(Vec<Vec<Token>>, u32)> {
        let nesting = |token: &Token| i32::from(token.is("(")) - i32::from(token.is(")"));
        let mut ahead = input.iter().rev().flatten();
        ahead.next().filter(|token| token.is("("))?;
        let mut depth = 1;
        let length = ahead.position(|token| {
            // Looking ahead is work too, and unclosed calls would each look to the end.
            self.tokens_made += 1;
            depth += nesting(token);
            depth == 0
        })?;
        let wanted = definition.parameters.as_ref().map_or(0, Vec::len);
        let mut arguments = vec![Vec::new()];
        self.next(input)?;
        for _ in 0..length {
            let token = self.next(input)?;
            depth += nesting(&token);
            if depth == 0 && token.is(",") && !(definition.is_variadic && arguments.len() == wanted) {
                arguments.push(Vec::new());
            } else {
                arguments.last_mut()?.push(token);
            }
        }
        arguments.resize(wanted, Vec::new());
        Some((arguments, self.next(input)?.span.end))
    }

    fn substitute(&mut self, definition: &Macro, arguments: &[Vec<Token>], depth: usize) -> Vec<Token> {
        let body = &definition.body;
        let argument = |token: &Token| {
            let position = definition.parameters.as_ref()?.iter().position(|name| *name == token.text)?;
            arguments.get(position)
        };
        let (mut made, mut left_is_empty) = (Vec::<Token>::new(), true);
        for (at, token) in body.iter().enumerate() {
            let follows = |mark: &str| at > 0 && body[at - 1].is(mark);
            if token.is("##") || token.is("#") && definition.parameters.is_some() {
                continue;
            }
            let mut piece = match argument(token) {
                Some(tokens) if follows("#") => {
                    vec![Token {
                        kind: Kind::Quoted,
                        text: format!("{:?}", lexer::spell(tokens)).into(),
                        ..token.clone()
                    }]
                }
                Some(tokens) if follows("##") || syntax::is_at(body, at + 1, "##") => tokens.clone(),
                Some(tokens) => self.expand_within(tokens.clone(), depth + 1),
                None => vec![token.clone()],
            };
            piece.iter_mut().take(1).for_each(|first| first.follows_space = token.follows_space);
            let pastes = follows("##") && !left_is_empty;
            left_is_empty = piece.is_empty() && !pastes;
            if pastes && let Some(left) = made.pop() {
                // GNU's `, ## __VA_ARGS__` drops the comma when there are none.
                if let Some(right) = piece.first() {
                    let mut joined = lexer::tokens(&format!("{}{}", left.text, right.text));
                    joined.iter_mut().take(1).for_each(|first| first.follows_space = left.follows_space);
                    piece.splice(..1, joined);
                } else if !left.is(",") {
                    made.push(left);
                }
            }
            // Pasting and quoting can double a token's length at each step, so length counts too.
            self.tokens_made += 1 + piece.iter().map(|token| 1 + token.text.len() / 16).sum::<usize>();
            made.extend(piece);
            if self.tokens_made > MOST_TOKENS_MADE {
                break;
            }
        }
        made
    }
}
