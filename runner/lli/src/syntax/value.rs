//! Operands: names, constants, and what attributes promise of them.

use super::{Float, Instruction, Parser, Result, Type, bare, unsupported};

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Local(&'a str),
    Global(&'a str),
    /// An integer, or the bits of a float.
    Number(i128),
    Zero,
    Undef,
    Poison,
    List(Vec<Operand<'a>>),
    Splat(Box<Operand<'a>>),
    Expression(Box<Instruction<'a>>),
}

#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub ty: Type,
    pub value: Value<'a>,
    pub promises: Promises,
}

#[derive(Clone, Debug, Default)]
pub struct Promises {
    pub is_defined: bool,
    /// If there are any, the number lies in one. Each may wrap, and lacks its end.
    pub ranges: Vec<(i128, i128)>,
    /// A kernel's parameter that points to a value which the launch gives.
    pub is_by_reference: bool,
}

const CONSTANTS: [&str; 7] = ["true", "false", "null", "zeroinitializer", "undef", "poison", "splat"];
const EXPRESSIONS: [&str; 9] =
    ["getelementptr", "addrspacecast", "bitcast", "ptrtoint", "inttoptr", "trunc", "add", "sub", "xor"];

impl<'a> Parser<'_, 'a> {
    pub(super) fn operand(&mut self) -> Result<Operand<'a>> {
        let (ty, mut promises) = (self.ty()?, Promises::default());
        while self.peek().starts_with(|c: char| c.is_ascii_lowercase() || c == '"') && !self.is_at_constant() {
            self.attribute(&mut promises)?;
        }
        Ok(Operand { promises, ..self.operand_of(ty)? })
    }

    pub(super) fn operand_of(&mut self, ty: Type) -> Result<Operand<'a>> {
        Ok(Operand { value: self.nested(|parser| parser.value(&ty))?, ty, promises: Promises::default() })
    }

    fn is_at_constant(&self) -> bool {
        let word = self.peek();
        CONSTANTS.contains(&word)
            || EXPRESSIONS.contains(&word)
            || ["c\"", "f0x", "u0x"].iter().any(|start| word.starts_with(start))
    }

    /// Reads one, with its arguments, and gives its name.
    pub(super) fn attribute(&mut self, promises: &mut Promises) -> Result<&'a str> {
        let word = self.next();
        match word {
            "" => return self.surprise(word),
            "byval" | "inalloca" | "preallocated" => return unsupported(self.line, format!("`{word}`")),
            "noundef" => promises.is_defined = true,
            "byref" => promises.is_by_reference = true,
            "align" | "cc" if self.peek() != "(" => self.skip(),
            "range" => {
                self.expect("(").and_then(|()| self.ty())?;
                let bounds = self.list(")", Self::number)?;
                promises.ranges.extend(bounds.first().copied().zip(bounds.last().copied()));
            }
            _ if self.eat("=") => self.skip(),
            _ => {}
        }
        if self.peek() == "(" {
            self.skip();
        }
        Ok(word)
    }

    fn value(&mut self, ty: &Type) -> Result<Value<'a>> {
        if EXPRESSIONS.contains(&self.peek()) {
            return Ok(Value::Expression(self.operation(true)?.into()));
        }
        let word = self.next();
        Ok(match word {
            "true" => Value::Number(1),
            "false" | "null" | "zeroinitializer" => Value::Zero,
            "undef" => Value::Undef,
            "poison" => Value::Poison,
            "splat" => {
                let lane = self.expect("(").and_then(|()| self.operand())?;
                self.expect(")").map(|()| Value::Splat(lane.into()))?
            }
            "<" if self.eat("{") => {
                let fields = self.list("}", Self::operand)?;
                self.expect(">").map(|()| Value::List(fields))?
            }
            "<" => Value::List(self.list(">", Self::operand)?),
            "[" => Value::List(self.list("]", Self::operand)?),
            "{" => Value::List(self.list("}", Self::operand)?),
            _ if word.starts_with('%') => Value::Local(bare(word)),
            _ if word.starts_with('@') => Value::Global(bare(word)),
            _ if word.starts_with("c\"") => Value::List(characters(bare(&word[1..]))),
            _ => number(word, ty).map_or_else(|| self.surprise(word), |bits| Ok(Value::Number(bits)))?,
        })
    }
}

fn characters(text: &str) -> Vec<Operand<'static>> {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    while let Some(&first) = rest.split_off_first() {
        let escaped = rest.get(..2).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        let (byte, used) = match (first, escaped) {
            (b'\\', Some(byte)) => (byte, 2),
            (b'\\', None) => (first, usize::from(rest.starts_with(b"\\"))),
            _ => (first, 0),
        };
        rest = &rest[used..];
        bytes.push(Operand { ty: Type::Integer(8), value: Value::Number(byte.into()), promises: Promises::default() });
    }
    bytes
}

fn number(word: &str, ty: &Type) -> Option<i128> {
    let hex = |prefix: &str| u128::from_str_radix(word.strip_prefix(prefix)?, 16).ok().map(|bits| bits as i128);
    let Type::Float(float) = ty else {
        let unsigned = || word.parse::<u128>().ok().map(|bits| bits as i128).or(hex("u0x"));
        return word.parse().ok().or_else(|| unsigned().filter(|&bits| bits >= 0 || ty.bits() <= 128));
    };
    if let Some(bits) = hex("0xH").or(hex("0xR")).or(hex("f0x")) {
        return Some(bits);
    }
    // Every other float is written as the double of the same value.
    let double = hex("0x").map(|bits| f64::from_bits(bits as u64)).or(word.parse().ok())?;
    let bits = match float {
        Float::Double => double.to_bits(),
        _ if double.is_nan() => {
            let fraction = (double.to_bits() & ((1 << 52) - 1)) >> (52 - float.fraction_bits());
            (u64::from(double.is_sign_negative()) * float.sign()) | float.infinity() | fraction
        }
        Float::Single => (double as f32).to_bits().into(),
        Float::Half => half::f16::from_f64(double).to_bits().into(),
        Float::Brain => half::bf16::from_f64(double).to_bits().into(),
    };
    Some(bits.into())
}
