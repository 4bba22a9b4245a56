//! A line of the disassembly as a mnemonic, operands and modifiers (LLVM's "AMDGPU Instruction Syntax").

use crate::float::Rounding;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::number::Type;
use crate::wave::{EXEC, FIRST_ACCUMULATOR, FLAT_SCRATCH, M0, ORDINARY_SCALARS, Operand, VCC};
use std::collections::VecDeque;

/// The part of a line that the emulator does not know.
pub struct Unknown(pub String);

pub type Decoded<T> = Result<T, Unknown>;

#[derive(Clone, Copy)]
enum Value {
    /// With how many registers it spans.
    Registers(Operand, usize),
    /// The same for every type.
    Plain(Operand),
    /// 32 bits that follow the instruction.
    Literal(u64),
    Float(f64),
    Off,
}

/// An operand, with the modifiers that are written around it.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    text: &'a str,
    value: Value,
    pub negates: bool,
    pub drops_sign: bool,
    pub extends_sign: bool,
}

/// A decoder takes the parts that it knows. Any that is left makes the instruction unsupported.
pub struct Statement<'a> {
    pub mnemonic: &'a str,
    /// The first word of the encoding, for immediates that are printed in many ways.
    pub word: u32,
    terms: VecDeque<Term<'a>>,
    modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str, word: u32) -> Self {
        let mut depth = 0;
        let is_gap = move |c: char| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            depth == 0 && (c == ',' || c.is_whitespace())
        };
        let mut parts = text.split(is_gap).filter(|part| !part.is_empty());
        let mnemonic = parts.next().unwrap_or_default();
        let mut statement = Self { mnemonic, word, terms: VecDeque::new(), modifiers: Vec::new() };
        for part in parts {
            match Term::parse(part) {
                Some(term) => statement.terms.push_back(term),
                None => statement.modifiers.push(part.split_once([':', '(']).unwrap_or((part, ""))),
            }
        }
        statement
    }

    pub fn unknown(&self) -> Unknown {
        Unknown(self.mnemonic.into())
    }

    pub fn term(&mut self) -> Decoded<Term<'a>> {
        // An operand that was not understood is among the modifiers.
        self.terms.pop_front().ok_or_else(|| Unknown(self.modifiers.first().map_or(self.mnemonic, |it| it.0).into()))
    }

    fn bare_term(&mut self) -> Decoded<Term<'a>> {
        let term = self.term()?;
        if term.negates || term.drops_sign || term.extends_sign { Err(term.unknown()) } else { Ok(term) }
    }

    pub fn source(&mut self, of: Type) -> Decoded<Operand> {
        self.bare_term()?.operand(of)
    }

    /// A source that may be `off`, and whether it is a pair of registers.
    pub fn optional(&mut self) -> Decoded<Option<(Operand, bool)>> {
        let term = self.bare_term()?;
        Ok(match term.value {
            Value::Off => None,
            Value::Registers(first, count @ 1..=2) => Some((first, count == 2)),
            _ => Some((term.operand(Type::U32)?, false)),
        })
    }

    /// The first of that many scalar registers.
    pub fn scalars(&mut self, count: usize) -> Decoded<usize> {
        match self.bare_term()? {
            Term { value: Value::Registers(Operand::Scalar(first), found), .. } if found == count => Ok(first),
            term => Err(term.unknown()),
        }
    }

    pub fn vectors(&mut self, count: usize) -> Decoded<usize> {
        match self.bare_term()? {
            Term { value: Value::Registers(Operand::Vector(first), found), .. } if found == count => Ok(first),
            term => Err(term.unknown()),
        }
    }

    /// What follows its name, which may be nothing.
    pub fn modifier(&mut self, name: &str) -> Option<&'a str> {
        let place = self.modifiers.iter().position(|(found, _)| *found == name)?;
        Some(self.modifiers.remove(place).1)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub fn number(&mut self, name: &str) -> Decoded<Option<i64>> {
        self.modifier(name).map(|text| integer(text).ok_or_else(|| Unknown(format!("{name}:{text}")))).transpose()
    }

    /// Of the form `name:[0,1,1]`.
    pub fn list(&mut self, name: &str) -> Decoded<Option<Vec<i64>>> {
        let items =
            |text: &str| text.strip_prefix('[')?.strip_suffix(']')?.split(',').map(integer).collect::<Option<_>>();
        self.modifier(name).map(|text| items(text).ok_or_else(|| Unknown(format!("{name}:{text}")))).transpose()
    }

    /// For an instruction whose operands change nothing, or are read from [`Self::word`].
    pub fn ignore_rest(&mut self) {
        self.terms.clear();
        self.modifiers.clear();
    }

    pub fn finish(self) -> Decoded<()> {
        let left = self.modifiers.first().map(|it| it.0).or(self.terms.front().map(|term| term.text));
        left.map_or(Ok(()), |part| Err(Unknown(part.into())))
    }
}

impl<'a> Term<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut rest = text;
        let mut unwrap = |start: &str, end: &str| {
            let inner = rest.strip_prefix(start).and_then(|inner| inner.strip_suffix(end));
            inner.map(|inner| rest = inner).is_some()
        };
        let is_negative_number = text.strip_prefix('-').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let negates = unwrap("neg(", ")") || (!is_negative_number && unwrap("-", ""));
        let (drops_sign, extends_sign) = (unwrap("|", "|") || unwrap("abs(", ")"), unwrap("sext(", ")"));
        unwrap("lit(", ")");
        Some(Self { text, value: value(rest)?, negates, drops_sign, extends_sign })
    }

    pub fn unknown(&self) -> Unknown {
        Unknown(self.text.into())
    }

    /// A constant's bits depend on the type that the instruction takes it as.
    pub fn operand(&self, of: Type) -> Decoded<Operand> {
        Ok(Operand::Constant(match (self.value, of) {
            (Value::Registers(operand, 1..=2) | Value::Plain(operand), _) => return Ok(operand),
            (Value::Registers(..) | Value::Off, _) => return Err(self.unknown()),
            (Value::Literal(bits), Type::F64) if bits >> 32 == 0 => bits << 32,
            (Value::Literal(bits), Type::F64) => bits,
            (Value::Literal(bits), Type::I64) => bits as i32 as u64,
            (Value::Literal(bits), _) => (bits as u32).into(),
            // 1/2π, which the hardware has one step below the nearest f64.
            (Value::Float(value), _) if of.is_wide() && value > 0.15 && value < 0.16 => 0x3fc4_5f30_6dc9_c882,
            (Value::Float(value), _) if of.is_wide() => value.to_bits(),
            (Value::Float(value), Type::F16 | Type::Halves) => Type::F16.narrow(value, Rounding::Nearest),
            (Value::Float(_), Type::Bf16) => return Err(self.unknown()),
            (Value::Float(value), _) => (value as f32).to_bits().into(),
        }))
    }
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude =
        digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?;
    Some(if text.starts_with('-') { (magnitude as i64).wrapping_neg() } else { magnitude as i64 })
}

fn value(text: &str) -> Option<Value> {
    let constant = |bits| Value::Plain(Operand::Constant(bits));
    Some(match text.strip_prefix("src_").unwrap_or(text) {
        "off" => Value::Off,
        "m0" => Value::Registers(Operand::Scalar(M0), 1),
        "scc" => Value::Plain(Operand::Scc),
        "vccz" => Value::Plain(Operand::IsZero(VCC)),
        "execz" => Value::Plain(Operand::IsZero(EXEC)),
        "shared_base" => constant(SHARED_APERTURE),
        "shared_limit" => constant(SHARED_APERTURE | 0xffff_ffff),
        "private_base" => constant(PRIVATE_APERTURE),
        "private_limit" => constant(PRIVATE_APERTURE | 0xffff_ffff),
        _ if text.starts_with("0x") => Value::Literal(integer(text)? as u64),
        _ if text.contains('.') => Value::Float(text.parse().ok()?),
        _ => return integer(text).map(|value| constant(value as u64)).or(named_pair(text)).or_else(|| numbered(text)),
    })
}

fn named_pair(text: &str) -> Option<Value> {
    [("vcc", VCC), ("exec", EXEC), ("flat_scratch", FLAT_SCRATCH)].into_iter().find_map(|(name, first)| {
        match text.strip_prefix(name)? {
            "" => Some(Value::Registers(Operand::Scalar(first), 2)),
            "_lo" => Some(Value::Registers(Operand::Scalar(first), 1)),
            "_hi" => Some(Value::Registers(Operand::Scalar(first + 1), 1)),
            _ => None,
        }
    })
}

fn numbered(text: &str) -> Option<Value> {
    let (file, numbers) = text.split_at_checked(1)?;
    let range = numbers.strip_prefix('[').and_then(|range| range.strip_suffix(']')?.split_once(':'));
    let (first, last) = range.unwrap_or((numbers, numbers));
    let (first, last) = (usize::from(first.parse::<u8>().ok()?), usize::from(last.parse::<u8>().ok()?));
    let operand = match file {
        "s" if last < ORDINARY_SCALARS => Operand::Scalar(first),
        "v" => Operand::Vector(first),
        "a" => Operand::Vector(FIRST_ACCUMULATOR + first),
        _ => return None,
    };
    Some(Value::Registers(operand, last.checked_sub(first)? + 1))
}
