//! Bounds the height of the syntax tree before it is built.

use super::lexer::{Class, Lexeme};
use crate::error::{Result, within};
use crate::limits::OPERATOR_CHAIN;
use kerf_model::limits::NESTING;

/// What lies between a pair of brackets.
#[derive(Default)]
struct Level {
    /// In the current expression.
    binary_operators: u64,
    tallest_operand: u64,
    /// Prefix and postfix operators of the current operand.
    affixes: u64,
    /// The tallest expression inside the current operand's brackets.
    inner: u64,
    /// Of the expressions before the last comma.
    tallest: u64,
}

impl Level {
    fn height(&self) -> u64 {
        self.binary_operators + self.tallest_operand.max(self.affixes + self.inner)
    }
}

pub fn check(source: &str, lexemes: &[Lexeme]) -> Result<()> {
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let mut after_operand = false;
    for lexeme in lexemes {
        let symbol = match lexeme.class {
            Class::Symbol => lexeme.text(source),
            Class::TemplateStart => "(",
            Class::TemplateEnd => ")",
            _ => {
                after_operand = true;
                continue;
            }
        };
        match symbol {
            "(" | "[" | "{" => {
                level.affixes += u64::from(symbol == "[");
                outer.push(std::mem::take(&mut level));
            }
            ")" | "]" => {
                let inner = level.height().max(level.tallest) + 1;
                level = outer.pop().unwrap_or_default();
                level.inner = level.inner.max(inner);
            }
            "}" => {
                outer.pop();
                level = Level::default();
            }
            "," | ";" | "=" | ":" | "@" => {
                level = Level { tallest: level.tallest.max(level.height()), ..Level::default() }
            }
            _ if symbol == "." || !after_operand => level.affixes += 1,
            _ => {
                level.binary_operators += 1;
                level.tallest_operand = level.tallest_operand.max(level.affixes + level.inner);
                (level.affixes, level.inner) = (0, 0);
            }
        }
        after_operand = matches!(symbol, ")" | "]");
        within(NESTING, level.affixes.max(outer.len() as u64), lexeme.span)?;
        within(OPERATOR_CHAIN, level.height(), lexeme.span)?;
    }
    Ok(())
}
