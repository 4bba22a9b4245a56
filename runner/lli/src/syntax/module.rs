//! Finds a module's functions and variables, and reads each only when a kernel turns out to need it.

use super::lexer::{Token, tokens};
use super::{Instruction, Operand, Parser, Promises, Result, Type, bare, unsupported};
use std::collections::HashMap;

pub struct Module<'m, 'a> {
    tokens: &'m [Token<'a>],
    definitions: HashMap<&'a str, &'m [Token<'a>]>,
    functions: HashMap<&'a str, &'m [Token<'a>]>,
}

pub struct Function<'a> {
    pub line: u32,
    pub result: Type,
    pub promises: Promises,
    pub parameters: Vec<(String, Type, Promises)>,
    pub blocks: Vec<Block<'a>>,
}

pub struct Block<'a> {
    pub name: String,
    /// The last, and no other, is a terminator.
    pub instructions: Vec<Instruction<'a>>,
}

pub struct Global<'a> {
    pub space: u32,
    pub is_constant: bool,
    pub ty: Type,
    pub initializer: Option<Operand<'a>>,
}

impl Module<'_, '_> {
    pub fn read<T>(source: &str, work: impl FnOnce(&Module) -> T) -> T {
        let tokens = &tokens(source)[..];
        let mut module = Module { tokens, definitions: HashMap::new(), functions: HashMap::new() };
        for (at, token) in tokens.iter().enumerate() {
            match &tokens[at + 1..] {
                rest if token.text == "define" => {
                    let name = rest.iter().find(|token| token.text.starts_with('@'));
                    module.functions.extend(name.map(|name| (bare(name.text), rest)));
                }
                [Token { text: "=", .. }, rest @ ..] => {
                    let is_type = rest.first().is_some_and(|it| it.text == "type");
                    if is_type || token.text.starts_with(['@', '!']) {
                        module.definitions.insert(token.text, rest);
                    }
                }
                _ => {}
            }
        }
        work(&module)
    }
}

impl<'a> Module<'_, 'a> {
    pub fn mentions(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.tokens.iter().any(|token| fits(token.text))
    }

    pub fn defines(&self, function: &str) -> bool {
        self.functions.contains_key(function)
    }

    fn parser<'p>(&'p self, rest: &'p [Token<'a>]) -> Parser<'p, 'a> {
        Parser { rest, definitions: &self.definitions, line: rest.first().map_or(0, |token| token.line), depth: 0 }
    }

    pub fn global(&self, name: &str, line: u32) -> Result<Global<'a>> {
        let spellings = [format!("@{name}"), format!("@\"{name}\"")];
        let Some(rest) = spellings.iter().find_map(|spelling| self.definitions.get(spelling.as_str())) else {
            return unsupported(line, format!("the address of `@{name}`"));
        };
        let (mut parser, mut space, mut is_external) = (self.parser(rest), 0, false);
        let is_constant = loop {
            match parser.peek() {
                "addrspace" => space = parser.address_space()?,
                "global" | "constant" => break parser.next() == "constant",
                "alias" | "ifunc" | "" => return unsupported(line, format!("the alias `@{name}`")),
                _ => is_external |= matches!(parser.next(), "external" | "extern_weak"),
            }
        };
        let ty = parser.ty()?;
        let initializer = (!is_external).then(|| parser.operand_of(ty.clone())).transpose()?;
        Ok(Global { space, is_constant, ty, initializer })
    }

    pub fn function(&self, name: &str) -> Result<Function<'a>> {
        let Some(rest) = self.functions.get(name) else {
            return unsupported(0, format!("`@{name}`, which has no body"));
        };
        let (mut parser, mut promises, mut numbers) = (self.parser(rest), Promises::default(), Numbers(0));
        while !parser.is_at_type() {
            parser.attribute(&mut promises)?;
        }
        let (line, result) = (parser.line, parser.ty()?);
        parser.next();
        parser.expect("(")?;
        let parameters = parser.list(")", |parser| {
            let (ty, mut promises) = (parser.ty()?, Promises::default());
            while !parser.peek().starts_with(['%', ',', ')']) {
                parser.attribute(&mut promises)?;
            }
            let name = if parser.peek().starts_with('%') { bare(parser.next()) } else { "" };
            Ok((numbers.name(name), ty, promises))
        })?;
        while !parser.eat("{") && !parser.peek().is_empty() {
            parser.skip();
        }
        let mut blocks = vec![parser.block(&mut numbers)?];
        // What may follow the blocks only orders their uses.
        while !["}", "uselistorder"].contains(&parser.peek()) {
            blocks.push(parser.block(&mut numbers)?);
        }
        Ok(Function { line, result, promises, parameters, blocks })
    }
}

/// The next one that something without a name gets.
struct Numbers(u64);

impl Numbers {
    fn name(&mut self, written: &str) -> String {
        let name = if written.is_empty() { self.0.to_string() } else { written.into() };
        self.0 = name.parse::<u32>().map_or(self.0, |number| u64::from(number) + 1);
        name
    }
}

impl<'a> Parser<'_, 'a> {
    fn block(&mut self, numbers: &mut Numbers) -> Result<Block<'a>> {
        let label = if self.peek_at(1) == ":" { [self.next(), self.next()][0] } else { "" };
        let mut block = Block { name: numbers.name(bare(label)), instructions: Vec::new() };
        while !block.instructions.last().is_some_and(Instruction::is_terminator) {
            if self.peek().starts_with("#dbg_") {
                self.next();
                self.skip();
                continue;
            }
            let mut instruction = self.instruction()?;
            if instruction.has_result() {
                instruction.name = numbers.name(&instruction.name);
            }
            block.instructions.push(instruction);
        }
        Ok(block)
    }
}
