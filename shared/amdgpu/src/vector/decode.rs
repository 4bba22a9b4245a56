//! From a vector instruction's operands and modifiers to the fields that it reads and writes.

use super::definition::{Compute, Definition, MaskIn, Shape};
use super::dpp::Dpp;
use super::{Field, Part, Source, Vector, comparisons, floats, integers};
use crate::number::Type;
use crate::syntax::{Decoded, Statement, Term, Unknown};
use crate::wave::{Operand, VCC};

fn look_up(name: &str) -> Option<Definition> {
    let plain = |name| comparisons::look_up(name).or_else(|| integers::look_up(name)).or_else(|| floats::look_up(name));
    match name.strip_prefix("pk_") {
        Some("mov_b32") => Some(Definition { is_copy: false, ..plain("mov_b32")? }.shaped(Shape::PackedPair)),
        Some(name) => plain(name).filter(|it| !it.result.is_wide()).map(|it| it.shaped(Shape::Packed)),
        None => plain(name),
    }
}

/// A modifier with one bit for each source, and maybe one more for the destination.
struct Choices(Option<Vec<i64>>);

impl Choices {
    fn take(statement: &mut Statement, name: &str) -> Decoded<Self> {
        statement.list(name).map(Self)
    }

    fn get(&self, index: usize) -> Option<bool> {
        self.0.as_ref()?.get(index).map(|choice| *choice != 0)
    }

    fn has(&self, index: usize) -> bool {
        self.get(index) == Some(true)
    }
}

impl Field {
    /// The low or the high one of two values of that type.
    fn half(of: Type, is_high: bool) -> Self {
        Self { first: if is_high { of.bits() } else { 0 }, bits: of.bits(), extends_sign: false }
    }

    /// SDWA's choice of a byte, a word of 16 bits or all.
    fn selected(statement: &mut Statement, modifier: &str) -> Decoded<Self> {
        let (first, bits) = match statement.modifier(modifier).unwrap_or("DWORD") {
            "DWORD" => (0, 32),
            "WORD_0" => (0, 16),
            "WORD_1" => (16, 16),
            "BYTE_0" => (0, 8),
            "BYTE_1" => (8, 8),
            "BYTE_2" => (16, 8),
            "BYTE_3" => (24, 8),
            other => return Err(Unknown(other.into())),
        };
        Ok(Self { first, bits, extends_sign: false })
    }
}

/// The sources as they are written, and the destination for an instruction that accumulates.
struct Written<'a> {
    terms: Vec<Term<'a>>,
    destination: Option<usize>,
}

impl Written<'_> {
    fn source(&self, slot: usize, of: Type, field: Field) -> Decoded<Source> {
        let Some(term) = self.terms.get(slot) else {
            let operand = self.destination.map_or(Operand::Constant(0), Operand::Vector);
            return Ok(Source { operand, slot: 3, of, field, negates: false, drops_sign: false });
        };
        let Term { negates, drops_sign, extends_sign, .. } = *term;
        Ok(Source { operand: term.operand(of)?, slot, of, field: Field { extends_sign, ..field }, negates, drops_sign })
    }
}

impl Vector {
    pub fn decode(statement: &mut Statement) -> Decoded<Self> {
        let name = &statement.mnemonic[2..];
        let (name, encoding) =
            name.rsplit_once('_').filter(|(_, end)| ["e32", "e64", "sdwa", "dpp"].contains(end)).unwrap_or((name, ""));
        let mut definition = look_up(name).ok_or_else(|| statement.unknown())?;
        if name.starts_with("bitop3") {
            definition.table = statement.number("bitop3")?.unwrap_or(0) as u8;
        }
        let Definition { result, shape, .. } = definition;
        let is_pair = matches!(shape, Shape::Pair | Shape::PackedPair);
        let is_wide = result.bits() * if is_pair || shape == Shape::Packed { 2 } else { 1 } == 64;
        let destination = match shape {
            Shape::Compare { .. } => None,
            _ => Some(statement.vectors(1 + usize::from(is_wide))?),
        };
        let mask_out = definition.has_mask_out.then(|| statement.scalars(2)).transpose()?;
        let count = if is_pair { 2 } else { definition.sources.len() - usize::from(definition.accumulates) };
        let written = Written { terms: (0..count).map(|_| statement.term()).collect::<Decoded<_>>()?, destination };
        let mask_in = match definition.mask_in {
            MaskIn::None => None,
            MaskIn::LastOperand => Some(statement.source(Type::U64)?),
            MaskIn::Vcc => Some(Operand::Scalar(VCC)),
        };
        let (parts, keeps_rest) = match shape {
            _ if encoding == "sdwa" => sub_dword(statement, &definition, &written)?,
            Shape::Packed => (packed(statement, &definition, &written)?, false),
            Shape::Pair | Shape::PackedPair => (pair(statement, &definition, &written)?, false),
            Shape::Mixed(first) => (vec![mixed(statement, result, first, &written)?], result == Type::F16),
            Shape::Plain | Shape::Half | Shape::Compare { .. } => plain(statement, &definition, &written)?,
        };
        let mut factor = None;
        if result.is_float() && matches!(definition.compute, Compute::Real(_)) {
            let divisor = statement.number("div")?.map(|divisor| 1.0 / divisor as f64);
            factor = statement.number("mul")?.map(|factor| factor as f64).or(divisor);
        }
        let source = &parts[0].sources[0];
        let is_unchanged = !source.negates && !source.drops_sign && !["sdwa", "dpp"].contains(&encoding);
        Ok(Self {
            copied: (definition.is_copy && is_unchanged).then_some(source.operand),
            clamps: definition.takes_clamp && statement.flag("clamp"),
            dpp: (encoding == "dpp").then(|| Dpp::decode(statement).map(Box::new)).transpose()?,
            definition,
            destination,
            is_wide,
            keeps_rest,
            mask_in,
            mask_out,
            parts,
            factor,
        })
    }
}

fn plain(statement: &mut Statement, definition: &Definition, written: &Written) -> Decoded<(Vec<Part>, bool)> {
    let has_halves = definition.sources.iter().chain([&definition.result]).any(|of| of.bits() == 16);
    let high = if has_halves { Choices::take(statement, "op_sel")? } else { Choices(None) };
    let field = |of: Type, slot| match high.has(slot) {
        true if of.bits() != 16 => Err(Unknown("op_sel".into())),
        is_high => Ok(Field::half(of, is_high)),
    };
    let source = |(slot, &of): (usize, &Type)| written.source(slot, of, field(of, slot)?);
    let sources = definition.sources.iter().enumerate().map(source).collect::<Decoded<_>>()?;
    let to = field(definition.result, definition.sources.len())?;
    Ok((vec![Part { sources, to }], definition.shape == Shape::Half || to.first > 0))
}

fn sub_dword(statement: &mut Statement, definition: &Definition, written: &Written) -> Decoded<(Vec<Part>, bool)> {
    let mut source =
        |(slot, &of): (usize, &Type)| written.source(slot, of, Field::selected(statement, &format!("src{slot}_sel"))?);
    let sources = definition.sources.iter().enumerate().map(&mut source).collect::<Decoded<_>>()?;
    let (extends_sign, keeps_rest) = match statement.modifier("dst_unused").unwrap_or("UNUSED_PAD") {
        "UNUSED_PAD" => (false, false),
        "UNUSED_SEXT" => (true, false),
        "UNUSED_PRESERVE" => (false, true),
        other => return Err(Unknown(other.into())),
    };
    Ok((vec![Part { sources, to: Field { extends_sign, ..Field::selected(statement, "dst_sel")? } }], keeps_rest))
}

fn packed(statement: &mut Statement, definition: &Definition, written: &Written) -> Decoded<Vec<Part>> {
    let mut part = |is_high: bool, choice: &str, negation: &str| {
        let high = Choices::take(statement, choice)?;
        let negated = if definition.result.is_float() { Choices::take(statement, negation)? } else { Choices(None) };
        let source = |(slot, &of): (usize, &Type)| {
            let source = written.source(slot, of, Field::half(of, high.get(slot).unwrap_or(is_high)))?;
            Ok(Source { negates: negated.has(slot), ..source })
        };
        let sources = definition.sources.iter().enumerate().map(source).collect::<Decoded<_>>()?;
        Ok(Part { sources, to: Field::half(definition.result, is_high) })
    };
    Ok(vec![part(false, "op_sel", "neg_lo")?, part(true, "op_sel_hi", "neg_hi")?])
}

fn pair(statement: &mut Statement, definition: &Definition, written: &Written) -> Decoded<Vec<Part>> {
    let (of, is_packed) = (definition.sources[0], definition.shape == Shape::PackedPair);
    let high = if is_packed || of.bits() == 16 { Choices::take(statement, "op_sel")? } else { Choices(None) };
    if is_packed {
        // It would choose for a second use of each source, and there is none.
        statement.modifier("op_sel_hi");
    }
    let part = |slot: usize| {
        let sources = vec![written.source(slot, of, Field::half(of, high.has(slot)))?];
        Ok(Part { sources, to: Field::half(definition.result, slot == 1) })
    };
    (0..2).map(part).collect()
}

fn mixed(statement: &mut Statement, result: Type, first: u32, written: &Written) -> Decoded<Part> {
    let (high, narrow) = (Choices::take(statement, "op_sel")?, Choices::take(statement, "op_sel_hi")?);
    let source = |slot| match narrow.has(slot) {
        true => written.source(slot, Type::F16, Field::half(Type::F16, high.has(slot))),
        false => written.source(slot, Type::F32, Field::half(Type::F32, false)),
    };
    Ok(Part { sources: (0..3).map(source).collect::<Decoded<_>>()?, to: Field::half(result, first > 0) })
}
