//! One instruction, in a form that serves for all.

use super::{Operand, Parser, Promises, Result, Type, Value, bare, unsupported};

#[derive(Clone, Debug)]
pub struct Instruction<'a> {
    pub line: u32,
    /// An unnamed one has its number.
    pub name: String,
    pub opcode: &'a str,
    /// The words in it: flags, a predicate, an ordering, and the kinds of its metadata.
    pub flags: Vec<&'a str>,
    /// The type that it names beside its operands', if any.
    pub ty: Type,
    pub operands: Vec<Operand<'a>>,
    pub labels: Vec<&'a str>,
    pub indices: Vec<u64>,
    pub callee: &'a str,
    pub align: Option<u64>,
    /// Of its result.
    pub promises: Promises,
}

impl Instruction<'_> {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    pub fn is_terminator(&self) -> bool {
        matches!(self.opcode, "br" | "switch" | "ret" | "unreachable")
    }

    pub fn has_result(&self) -> bool {
        !(self.is_terminator()
            || matches!(self.opcode, "store" | "fence")
            || self.opcode == "call" && self.ty == Type::VOID)
    }
}

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

impl<'a> Parser<'_, 'a> {
    pub(super) fn instruction(&mut self) -> Result<Instruction<'a>> {
        let name = if self.peek_at(1) == "=" { [self.next(), self.next()][0] } else { "" };
        let _ = self.eat("tail") || self.eat("musttail") || self.eat("notail");
        let mut it = Instruction { name: bare(name).into(), ..self.operation(false)? };
        loop {
            match (self.peek(), self.peek_at(1)) {
                (word, _) if ORDERINGS.contains(&word) || word == "syncscope" => {
                    it.flags.push(self.attribute(&mut it.promises)?);
                }
                (",", "align") => it.align = Some(self.expect(",").and(self.expect("align")).and(self.number())?),
                (",", "addrspace") => _ = self.expect(",").and(self.address_space())?,
                (",", kind) if kind.starts_with('!') => self.attachment(&mut it)?,
                _ => return Ok(it),
            }
        }
    }

    fn attachment(&mut self, it: &mut Instruction<'a>) -> Result<()> {
        let [_, kind, node] = [self.next(), self.next(), self.next()];
        it.flags.push(kind);
        it.promises.is_defined |= kind == "!noundef";
        let definition = self.definitions.get(node).and_then(|tokens| tokens.get(1..));
        if let Some(rest) = Some(definition.unwrap_or(self.rest)).filter(|_| kind == "!range") {
            let mut node = Self { rest, ..*self };
            let bounds = node.expect("{").and(node.list("}", |node| node.ty().and(node.number())))?;
            it.promises.ranges.extend(bounds.as_chunks().0.iter().map(|&[start, end]| (start, end)));
        }
        if ["{", "("].contains(&self.peek()) {
            self.skip();
        }
        Ok(())
    }

    /// From the opcode on. A constant expression has its operands in brackets, each with its type.
    pub(super) fn operation(&mut self, is_constant: bool) -> Result<Instruction<'a>> {
        let opcode = self.next();
        let (name, flags, operands, labels, indices, promises) = Default::default();
        let (line, ty, callee, align) = (self.line, Type::VOID, "", None);
        let mut it = Instruction { line, name, opcode, flags, ty, operands, labels, indices, callee, align, promises };
        if matches!(opcode, "unreachable" | "fence") {
            return Ok(it);
        }
        while is_constant && self.peek() != "(" && !self.peek().is_empty() {
            it.flags.push(self.next());
        }
        while !is_constant && !self.is_at_type() && self.peek() != "label" {
            it.flags.push(self.attribute(&mut it.promises)?);
        }
        if is_constant {
            self.expect("(")?;
        }
        self.operands(&mut it, is_constant)?;
        if is_constant {
            self.expect(")")?;
        }
        Ok(it)
    }

    fn label(&mut self) -> Result<&'a str> {
        self.expect("label").map(|()| bare(self.next()))
    }

    /// Takes a comma if the operands go on behind it.
    fn has_more(&mut self) -> bool {
        let next = self.peek_at(1);
        !(next.starts_with('!') || next == "align" || next == "addrspace") && self.eat(",")
    }

    fn operands(&mut self, it: &mut Instruction<'a>, is_constant: bool) -> Result<()> {
        match it.opcode {
            "call" => return self.call(it),
            "ret" if self.eat("void") => {}
            "br" if self.peek() == "label" => it.labels.push(self.label()?),
            "load" | "alloca" | "getelementptr" => it.ty = self.ty()?,
            "phi" => it.ty = self.ty().and_then(|ty| self.incoming(it, &ty).map(|()| ty))?,
            _ => it.operands.push(self.operand()?),
        }
        if self.eat("to") {
            it.ty = self.ty()?;
        }
        let is_binary = matches!(
            it.opcode,
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and" | "or" | "xor"
        ) || matches!(it.opcode, "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp" | "fcmp");
        while self.has_more() {
            match it.opcode {
                "phi" => self.incoming(it, &it.ty.clone())?,
                "br" | "switch" => it.labels.push(self.label()?),
                "extractvalue" | "insertvalue" if !self.is_at_type() => it.indices.push(self.number()?),
                _ if is_binary && !is_constant => it.operands.push(self.operand_of(it.operands[0].ty.clone())?),
                _ => it.operands.push(self.operand()?),
            }
        }
        if it.opcode == "switch" {
            self.expect("[")?;
            while !self.eat("]") {
                it.operands.push(self.operand()?);
                it.labels.push(self.expect(",").and(self.label())?);
            }
        }
        Ok(())
    }

    fn incoming(&mut self, it: &mut Instruction<'a>, ty: &Type) -> Result<()> {
        it.operands.push(self.expect("[").and(self.operand_of(ty.clone()))?);
        it.labels.push(self.expect(",").map(|()| bare(self.next()))?);
        self.expect("]")
    }

    fn call(&mut self, it: &mut Instruction<'a>) -> Result<()> {
        it.ty = self.ty()?;
        if self.peek() == "(" {
            self.skip();
        }
        it.callee = match self.next() {
            "asm" => self.empty_assembly()?,
            name if name.starts_with('@') => bare(name),
            _ => return unsupported(self.line, "a call through a pointer"),
        };
        self.expect("(")?;
        it.operands = self.list(")", |parser| {
            if parser.peek() != "metadata" {
                return parser.operand();
            }
            while ![",", ")", ""].contains(&parser.peek()) {
                parser.skip();
            }
            Ok(Operand { ty: Type::VOID, value: Value::Zero, promises: Promises::default() })
        })?;
        // The next instruction may start with a bare word too, so only its line tells it from an attribute.
        let is_on_line = |parser: &Self| parser.rest.first().is_some_and(|token| token.line == parser.line);
        while is_on_line(self)
            && ![",", "}", "ret", "br", "store", "call"].contains(&self.peek())
            && !self.peek().starts_with('%')
        {
            self.skip();
        }
        Ok(())
    }

    /// Assembly without text only hides a value from the optimiser. It is read as the intrinsic that does the same.
    fn empty_assembly(&mut self) -> Result<&'static str> {
        self.eat("sideeffect");
        let [text, _, constraints] = [self.next(), self.next(), self.next()];
        let constraints: Vec<&str> = bare(constraints).split(',').filter(|it| !it.starts_with('~')).collect();
        match constraints[..] {
            _ if text != "\"\"" => unsupported(self.line, "inline assembly"),
            ["=v", "0"] => Ok("llvm.ssa.copy"),
            _ if constraints.iter().all(|it| !it.starts_with('=')) => Ok("llvm.sideeffect"),
            _ => unsupported(self.line, "inline assembly"),
        }
    }
}
