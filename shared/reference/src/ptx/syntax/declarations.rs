//! The module, the heads of its functions, and declarations of variables and registers.

use super::lexer::{Kind, Token};
use super::{Function, Initial, Module, Operand, Parser, Registers, Scope, Variable, unreadable};
use crate::error::{Result, unsupported, within};
use crate::limits;
use crate::ptx::types::{Space, Type};

/// What stands before the names of a declaration.
#[derive(Clone, Copy)]
struct Head {
    /// `None` for registers.
    space: Option<Space>,
    ty: Type,
    width: usize,
    is_extern: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn module(mut self) -> Result<Module<'a>> {
        let mut is_wide = false;
        while self.tokens.peek().kind != Kind::End {
            let is_extern = self.tokens.eat(".extern");
            _ = [".visible", ".weak", ".common"].into_iter().any(|linkage| self.tokens.eat(linkage));
            match self.tokens.peek().text {
                ".file" => self.tokens.skip_line(),
                ".version" => self.tokens.at += 2,
                ".target" => {
                    self.tokens.take();
                    while self.tokens.name().is_ok() && self.tokens.eat(",") {}
                }
                ".address_size" => {
                    self.tokens.take();
                    is_wide = self.count()? == 64;
                }
                ".section" => _ = self.tokens.skip_through("}")?,
                ".pragma" => _ = self.tokens.skip_through(";")?,
                ".entry" | ".func" if !is_wide => {
                    return Err(unsupported(self.tokens.peek().span, "PTX without `.address_size 64`"));
                }
                ".entry" | ".func" => self.function()?,
                _ => self.declaration(is_extern)?,
            }
        }
        Ok(self.module)
    }

    fn function(&mut self) -> Result<()> {
        let (is_entry, variables) = (self.tokens.take().text == ".entry", self.module.variables.len());
        self.function = Function { is_entry, ..Function::default() };
        self.open_scope();
        self.function.results = self.parameters()?;
        Token { text: self.function.name, span: self.function.span, .. } = self.tokens.name()?;
        self.function.parameters = self.parameters()?;
        // Hints, and bounds that the case has kept to already.
        while !["{", ";", ""].contains(&self.tokens.peek().text) {
            let directive = self.tokens.take();
            if directive.text == ".pragma" {
                self.tokens.skip_through(";")?;
            } else if directive.text.contains("cluster") {
                return Err(unsupported(directive.span, &format!("`{}`", directive.text)));
            }
        }
        if self.tokens.eat(";") {
            self.module.variables.truncate(variables);
        } else {
            self.block()?;
            self.module.functions.push(std::mem::take(&mut self.function));
        }
        self.scopes.pop();
        Ok(())
    }

    pub(super) fn open_scope(&mut self) {
        self.function.outer.push(self.scopes[1..].last().map(|scope| scope.block));
        self.scopes.push(Scope { block: self.function.outer.len() - 1, ..Scope::default() });
    }

    fn parameters(&mut self) -> Result<Vec<Operand<'a>>> {
        if !self.tokens.eat("(") {
            return Ok(Vec::new());
        }
        self.list(")", |parser| {
            let head = parser.head(false)?;
            let name = parser.declare(head)?;
            Ok(parser.resolve(name))
        })
    }

    pub(super) fn declaration(&mut self, is_extern: bool) -> Result<()> {
        let head = self.head(is_extern)?;
        self.declare(head)?;
        while self.tokens.eat(",") {
            self.declare(head)?;
        }
        self.tokens.expect(";")
    }

    fn head(&mut self, is_extern: bool) -> Result<Head> {
        let first = self.tokens.take_kind(Kind::Dotted).ok_or_else(|| self.tokens.unexpected("a directive"))?;
        let space = Space::named(&first.text[1..]);
        if space.is_none() && first.text != ".reg" {
            return Err(unsupported(first.span, &format!("`{}`", first.text)));
        }
        let (mut ty, mut width) = (None, 1);
        while let Some(word) = self.tokens.take_kind(Kind::Dotted) {
            match &word.text[1..] {
                "align" => _ = self.count()?,
                "attribute" => _ = self.tokens.skip_through(")")?,
                "v2" => width = 2,
                "v4" => width = 4,
                // What a parameter points to.
                "ptr" | "global" => {}
                name => ty = Some(Type::named(name).ok_or_else(|| unsupported(word.span, &format!("`.{name}`")))?),
            }
        }
        Ok(Head { space, ty: ty.ok_or_else(|| self.tokens.unexpected("a type"))?, width, is_extern })
    }

    fn declare(&mut self, Head { space, ty, width, is_extern }: Head) -> Result<&'a str> {
        let (Token { text: name, span, .. }, innermost) = (self.tokens.name()?, self.scopes.len() - 1);
        let Some(space) = space else {
            if innermost == 0 {
                return Err(unsupported(span, "a register outside a function"));
            } else if self.tokens.eat("<") {
                let count = self.count()?;
                self.tokens.expect(">")?;
                self.scopes[innermost].numbered.insert(name, Registers { ty, width, count });
            } else {
                self.scopes[innermost].plain.insert(name, Registers { ty, width, count: 1 });
            }
            return Ok(name);
        };
        let mut lengths = Vec::new();
        while self.tokens.eat("[") {
            lengths.push(if self.tokens.peek().text == "]" { 0 } else { self.integer()? as u64 });
            self.tokens.expect("]")?;
        }
        lengths.extend((width > 1).then_some(width as u64));
        let bytes = |lengths: &[u64]| lengths.iter().fold(ty.size() as u64, |all, &it| all.saturating_mul(it.max(1)));
        within(limits::TYPE_BYTES, bytes(&lengths), span)?;
        // That of each dimension's elements.
        let strides: Vec<usize> = (1..=lengths.len()).map(|inner| bytes(&lengths[inner..]) as usize).collect();
        let (mut initial, mut size) = (Vec::new(), bytes(&lengths) as usize);
        if self.tokens.eat("=") {
            let end = self.initializer(0, &strides, ty, &mut initial)?;
            size = if lengths.first() == Some(&0) { end.next_multiple_of(strides[0]) } else { size };
            if end > size {
                return Err(unreadable(span, format!("`{name}` has more values than room")));
            }
        }
        let owner = (innermost > 0).then_some(self.module.functions.len());
        let variable = Variable { name, span, space, size, element: ty, is_extern, owner, initial };
        // A definition takes the place of the declaration that came before it.
        match self.scopes[innermost].known.get(name) {
            Some(&Operand::Symbol(earlier)) if owner.is_none() => self.module.variables[earlier] = variable,
            _ => {
                self.scopes[innermost].known.insert(name, Operand::Symbol(self.module.variables.len()));
                self.module.variables.push(variable);
            }
        }
        Ok(name)
    }

    /// Returns the offset at which it ends.
    fn initializer(
        &mut self,
        start: usize,
        strides: &[usize],
        ty: Type,
        values: &mut Vec<(usize, Initial<'a>)>,
    ) -> Result<usize> {
        let span = self.tokens.peek().span;
        if !self.tokens.eat("{") {
            values.push((start, self.initial()?));
            return Ok(start + ty.size());
        }
        let [stride, inner @ ..] = strides else { return Err(unreadable(span, "too many braces")) };
        let mut end = start;
        self.list("}", |parser| {
            let is_nested = parser.tokens.peek().text == "{";
            end = parser.initializer(end, inner, ty, values)?;
            end = if is_nested { start + (end - start).next_multiple_of(*stride) } else { end };
            within(limits::TYPE_BYTES, end as u64, span)
        })?;
        Ok(end)
    }

    fn initial(&mut self) -> Result<Initial<'a>> {
        let is_masked = self.tokens.peek().kind == Kind::Number && self.tokens.ahead(1).text == "(";
        if !is_masked && (self.tokens.peek().kind != Kind::Name || self.tokens.peek().text == "WARP_SZ") {
            return self.constant().map(Initial::Number);
        }
        let mask = is_masked.then(|| self.count()).transpose()?;
        let mut open = usize::from(self.tokens.eat("("));
        let is_generic = self.tokens.eat("generic") && self.tokens.eat("(");
        open += usize::from(is_generic);
        let name = self.tokens.name()?.text;
        open -= usize::from(is_generic && self.tokens.eat(")"));
        let offset = if ["+", "-"].contains(&self.tokens.peek().text) { self.integer()? } else { 0 };
        (0..open).try_for_each(|_| self.tokens.expect(")"))?;
        Ok(Initial::Address { name, is_generic, offset, mask })
    }
}
