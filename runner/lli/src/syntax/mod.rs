//! Reads the part of LLVM's text that a kernel's meaning depends on. Whatever else it meets is a [`Refusal`].

mod instruction;
mod lexer;
mod module;
mod types;
mod value;

pub use instruction::Instruction;
pub use module::{Function, Module};
pub use types::{Float, Type};
pub use value::{Operand, Promises, Value};

use lexer::Token;
use std::collections::HashMap;

/// Why `lli` cannot be the reference for a kernel.
#[derive(Debug)]
pub struct Refusal {
    /// 0 if no one line is the cause.
    pub line: u32,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Refusal>;

pub fn unsupported<T>(line: u32, what: impl std::fmt::Display) -> Result<T> {
    Err(Refusal { line, message: format!("ref cannot run {what}") })
}

/// Types and constants inside one another.
const MOST_DEPTH: u32 = 64;

#[derive(Clone, Copy)]
struct Parser<'m, 'a> {
    rest: &'m [Token<'a>],
    /// What follows the `=` of each named type and each numbered piece of metadata.
    definitions: &'m HashMap<&'a str, &'m [Token<'a>]>,
    line: u32,
    depth: u32,
}

impl<'a> Parser<'_, 'a> {
    fn peek_at(&self, ahead: usize) -> &'a str {
        self.rest.get(ahead).map_or("", |token| token.text)
    }

    fn peek(&self) -> &'a str {
        self.peek_at(0)
    }

    fn next(&mut self) -> &'a str {
        let Some(token) = self.rest.split_off_first() else { return "" };
        self.line = token.line;
        token.text
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        if is_next {
            self.next();
        }
        is_next
    }

    fn surprise<T>(&self, word: &str) -> Result<T> {
        let what = if word.is_empty() { "a module that ends here".into() } else { format!("`{word:.40}` here") };
        Err(Refusal { line: self.line, message: format!("ref cannot read {what}") })
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        match self.next() {
            word if word == text => Ok(()),
            word => self.surprise(word),
        }
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let word = self.next();
        word.parse().or_else(|_| self.surprise(word))
    }

    /// One token, or a bracket with all that is in it.
    fn skip(&mut self) {
        let mut open = 0;
        loop {
            match self.next() {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open -= 1,
                "" => return,
                _ => {}
            }
            if open <= 0 {
                return;
            }
        }
    }

    fn list<T>(&mut self, closing: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MOST_DEPTH {
            return unsupported(self.line, "types or constants that nest so deeply");
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

/// Without its sigil and quotes.
fn bare(name: &str) -> &str {
    name.strip_prefix(['%', '@']).unwrap_or(name).trim_matches('"')
}
