//! From text in the syntax of `spirv-as` to words.

use crate::grammar::{self, Context, Pending};
use crate::lexer::{self, Token};
use crate::literal::{self, NumberType};
use crate::origin::Origin;
use crate::{Module, decode, version};
use kerf_model::{Diagnostic, Span};
use rspirv::grammar::OperandKind;
use rspirv::spirv::MAGIC_NUMBER;
use std::collections::{HashMap, HashSet};

/// The specification's universal limit.
const LARGEST_ID: u32 = 4_194_302;

impl Module {
    /// Numbered ids keep their numbers, so that a compiler's messages about them fit the text.
    /// The version is that of a `; Version: 1.N` comment on top, or else the lowest that will do.
    pub fn assemble(source: &str) -> Result<Self, Diagnostic> {
        let tokens = lexer::tokens(source)?;
        let mut assembler = Assembler { ids: Ids::new(&tokens), context: Context::default() };
        let (mut words, mut spans) = (vec![MAGIC_NUMBER, 0, 0, 0, 0], HashMap::new());
        for tokens in lexer::instructions(&tokens) {
            let span = Span { start: tokens[0].span.start, end: tokens[tokens.len() - 1].span.end };
            spans.insert(words.len(), span);
            words.extend(assembler.instruction(tokens, span)?);
        }
        let Origin { generator, bound } = Origin::stated(source).unwrap_or_default();
        (words[2], words[3]) = (generator, bound.min(LARGEST_ID + 1).max(assembler.ids.largest + 1));
        let id_names = assembler.ids.named.into_iter().map(|(name, id)| (id, name.into())).collect();
        let mut module = decode::words(words, &spans, id_names)?;
        let minor = version::stated(source)?.unwrap_or_else(|| version::needed(&module));
        module.set_minor_version(minor);
        Ok(module)
    }
}

struct Ids<'a> {
    numbered: HashSet<u32>,
    named: HashMap<&'a str, u32>,
    last_given: u32,
    largest: u32,
}

impl<'a> Ids<'a> {
    fn new(tokens: &[Token]) -> Self {
        let numbered = tokens.iter().filter_map(|token| Self::number(token.text.strip_prefix('%')?)).collect();
        Self { numbered, named: HashMap::new(), last_given: 0, largest: 0 }
    }

    fn number(name: &str) -> Option<u32> {
        name.parse().ok().filter(|&id| id <= LARGEST_ID && !name.starts_with(['0', '+']))
    }

    fn of(&mut self, token: &Token<'a>) -> Result<u32, Diagnostic> {
        let name = token.text.strip_prefix('%').filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| token.error("stands where an id such as `%name` must"))?;
        let id = Self::number(name).unwrap_or_else(|| {
            *self.named.entry(name).or_insert_with(|| {
                self.last_given += 1;
                while self.numbered.contains(&self.last_given) {
                    self.last_given += 1;
                }
                self.last_given
            })
        });
        self.largest = self.largest.max(id);
        Ok(id)
    }
}

struct Assembler<'a> {
    ids: Ids<'a>,
    context: Context,
}

impl<'a> Assembler<'a> {
    fn instruction(&mut self, tokens: &[Token<'a>], span: Span) -> Result<Vec<u32>, Diagnostic> {
        let (mut result, opcode, mut rest) = match tokens {
            [result, equals, opcode, rest @ ..] if equals.text == "=" => (Some(result), opcode, rest),
            [_, equals] if equals.text == "=" => return Err(equals.error("must be followed by an instruction")),
            [first, ..] if first.text.starts_with('!') => return tokens.iter().map(|it| self.raw(it)).collect(),
            _ => (None, &tokens[0], &tokens[1..]),
        };
        let syntax = opcode.text.strip_prefix("Op").and_then(grammar::by_name);
        let syntax = syntax.ok_or_else(|| opcode.error("is not an instruction of SPIR-V"))?;
        let (mut pending, mut words) = (Pending::new(syntax.operands), Vec::new());
        while let Some(kind) = pending.next(!rest.is_empty()) {
            if kind == OperandKind::IdResult {
                let result = result.take().ok_or_else(|| opcode.error("has a result: write `%name =` before it"))?;
                words.push(self.ids.of(result)?);
            } else if rest.first().is_some_and(|token| token.text.starts_with('!')) && result.is_none() {
                // After a raw word the grammar no longer says what comes.
                for token in std::mem::take(&mut rest) {
                    words.extend(
                        token
                            .unquoted()
                            .map_or_else(|| self.raw(token).map(|it| vec![it]), |it| Ok(literal::words_of(&it)))?,
                    );
                }
                break;
            } else {
                let token = rest.split_off_first();
                let token =
                    token.ok_or_else(|| opcode.error(format!("lacks an operand: {}", grammar::describe(kind))))?;
                self.operand(kind, token, &mut pending, &mut words)?;
            }
        }
        while let Some(token) = rest.first().filter(|token| token.text.starts_with('!')) {
            words.push(word(token)?);
            rest = &rest[1..];
        }
        if let Some(extra) = rest.first() {
            return Err(extra.error(format!("is one operand too many for `{}`", opcode.text)));
        }
        if result.is_some() {
            return Err(opcode.error("has no result"));
        }
        self.context.learn(syntax, &words);
        let count = u16::try_from(words.len() + 1)
            .map_err(|_| Diagnostic::error("an instruction has at most 65535 words").at(span))?;
        words.insert(0, u32::from(count) << 16 | syntax.opcode as u32);
        Ok(words)
    }

    fn raw(&mut self, token: &Token<'a>) -> Result<u32, Diagnostic> {
        if token.text.starts_with('%') { self.ids.of(token) } else { word(token) }
    }

    fn operand(
        &mut self,
        kind: OperandKind,
        token: &Token<'a>,
        pending: &mut Pending,
        words: &mut Vec<u32>,
    ) -> Result<(), Diagnostic> {
        use OperandKind as Kind;
        match kind {
            Kind::IdResultType | Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => {
                words.push(self.ids.of(token)?)
            }
            Kind::LiteralString => {
                let text = token.unquoted().filter(|text| !text.contains('\0'));
                words.extend(literal::words_of(&text.ok_or_else(|| token.error("stands where a string must"))?));
            }
            Kind::LiteralFloat | Kind::LiteralContextDependentNumber => {
                let ty =
                    if kind == Kind::LiteralFloat { Some(NumberType::F32) } else { self.context.number_type(words) };
                let ty = ty.ok_or_else(|| token.error("needs an integer or float type that is declared before it"))?;
                let bits = ty.parse(token.text).map_err(|cause| token.error(cause))?;
                words.extend(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
            }
            Kind::LiteralExtInstInteger => {
                let set = words.last().and_then(|&id| self.context.set(id));
                let known = set.and_then(|set| {
                    let by_number = || set.lookup_opcode(token.text.parse().ok()?);
                    set.iter().find(|syntax| syntax.opname == token.text).or_else(by_number)
                });
                known.inspect(|syntax| pending.continue_as(syntax.operands));
                let number = known.map(|syntax| syntax.opcode.into()).or_else(|| token.text.parse().ok());
                words.push(number.ok_or_else(|| token.error("is not an instruction of the imported set"))?);
            }
            Kind::LiteralSpecConstantOpInteger => {
                let syntax = grammar::by_name(token.text);
                let syntax = syntax.ok_or_else(|| token.error("is not the name of an instruction without its `Op`"))?;
                pending.continue_as(syntax.operands);
                words.push(syntax.opcode as u32);
            }
            _ => match grammar::enumeration(kind) {
                Some(enumeration) => {
                    let value = enumeration.value(token.text);
                    let value = value.ok_or_else(|| token.error(format!("is not {}", grammar::describe(kind))))?;
                    pending.insert(&enumeration.parameters(value).unwrap_or_default());
                    words.push(value);
                }
                None => words.push(word(token)?),
            },
        }
        Ok(())
    }
}

fn word(token: &Token) -> Result<u32, Diagnostic> {
    let bits = NumberType::WORD.parse(token.text.trim_start_matches('!')).map_err(|cause| token.error(cause))?;
    Ok(bits as u32)
}
