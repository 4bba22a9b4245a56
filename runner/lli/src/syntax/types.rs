//! Types, and where AMDGPU puts their parts in memory.

use super::{Parser, Result, unsupported};

const MOST_INTEGER_BITS: u32 = 1024;
const MOST_BYTES: u64 = 1 << 32;
/// A named type may use another twice, and so on.
const MOST_PARTS: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Half,
    Brain,
    Single,
    Double,
}

impl Float {
    pub fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double"][self as usize]
    }

    /// In the names of intrinsics.
    pub fn suffix(self) -> &'static str {
        ["f16", "bf16", "f32", "f64"][self as usize]
    }

    pub fn bits(self) -> u32 {
        [16, 16, 32, 64][self as usize]
    }

    pub fn fraction_bits(self) -> u32 {
        [10, 7, 23, 52][self as usize]
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Integer(u32),
    Float(Float),
    /// With its address space.
    Pointer(u32),
    Vector(u64, Box<Type>),
    Array(u64, Box<Type>),
    /// Without fields it also stands for `void`.
    Struct {
        fields: Vec<Type>,
        is_packed: bool,
    },
}

impl Type {
    pub const VOID: Self = Self::Struct { fields: Vec::new(), is_packed: false };

    /// Of a number. Under `lli` every pointer has 64.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Integer(bits) => *bits,
            Self::Float(float) => float.bits(),
            _ => 64,
        }
    }

    /// A pointer to local or private memory, which has 32 bits on the device.
    pub fn is_short_pointer(&self) -> bool {
        matches!(self, Self::Pointer(3 | 5))
    }

    fn stored_bits(&self) -> u64 {
        match self {
            Self::Vector(length, element) => length * element.stored_bits(),
            _ if self.is_short_pointer() => 32,
            _ => self.bits().into(),
        }
    }

    /// A vector's element, or the type itself.
    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    pub fn align(&self) -> u64 {
        match self {
            Self::Array(_, element) => element.align(),
            Self::Struct { is_packed: true, .. } => 1,
            Self::Struct { fields, .. } => fields.iter().map(Self::align).max().unwrap_or(1),
            Self::Vector(..) => self.stored_bits().div_ceil(8).next_power_of_two(),
            _ => self.stored_bits().div_ceil(8).next_power_of_two().min(8),
        }
    }

    /// With its padding, so also the stride of an array.
    pub fn size(&self) -> u64 {
        let end = match self {
            Self::Array(length, element) => length.saturating_mul(element.size()),
            Self::Struct { .. } => self.layout().1,
            _ => self.stored_bits().div_ceil(8),
        };
        end.min(MOST_BYTES).next_multiple_of(self.align())
    }

    /// Of a struct's fields, in bytes.
    pub fn offsets(&self) -> Vec<u64> {
        self.layout().0
    }

    /// Those offsets, and where the last field ends.
    fn layout(&self) -> (Vec<u64>, u64) {
        let Self::Struct { fields, is_packed } = self else { return Default::default() };
        let mut end = 0u64;
        let place = |field: &Self| {
            let offset = if *is_packed { end } else { end.next_multiple_of(field.align()) };
            end = offset + field.size();
            offset
        };
        (fields.iter().map(place).collect(), end)
    }

    /// How many numbers it has.
    pub fn count(&self) -> u64 {
        match self {
            Self::Vector(length, element) | Self::Array(length, element) => length.saturating_mul(element.count()),
            Self::Struct { fields, .. } => fields.iter().map(Self::count).fold(0, u64::saturating_add),
            _ => 1,
        }
    }

    /// Each number in it, with its offset in bits.
    pub fn leaves(&self) -> Vec<(u64, &Self)> {
        let parts: Vec<(u64, &Self)> = match self {
            _ if self.count() == 0 => Vec::new(),
            Self::Vector(length, element) => (0..*length).map(|at| (at * element.stored_bits(), &**element)).collect(),
            Self::Array(length, element) => (0..*length).map(|at| (at * 8 * element.size(), &**element)).collect(),
            Self::Struct { fields, .. } => self.offsets().into_iter().map(|at| 8 * at).zip(fields).collect(),
            _ => return vec![(0, self)],
        };
        let leaves = parts.into_iter().map(|(start, part)| (start, part.leaves()));
        leaves.flat_map(|(start, leaves)| leaves.into_iter().map(move |(at, leaf)| (start + at, leaf))).collect()
    }

    fn parts(&self) -> usize {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => 1 + element.parts(),
            Self::Struct { fields, .. } => 1 + fields.iter().map(Self::parts).sum::<usize>(),
            _ => 1,
        }
    }
}

fn integer_bits(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

impl Parser<'_, '_> {
    pub(super) fn is_at_type(&self) -> bool {
        const WORDS: [&str; 12] =
            ["void", "half", "bfloat", "float", "double", "fp128", "ptr", "token", "metadata", "<", "[", "{"];
        let word = self.peek();
        WORDS.contains(&word) || word.starts_with('%') || integer_bits(word).is_some()
    }

    pub(super) fn address_space(&mut self) -> Result<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number()?;
        self.expect(")")?;
        match space {
            0 | 1 | 3 | 4 | 5 => Ok(space),
            _ => unsupported(self.line, format!("`addrspace({space})`")),
        }
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let mut ty = self.nested(Self::plain_type)?;
        // As LLVM wrote pointers before version 15.
        while self.peek() == "*" || self.peek() == "addrspace" && self.peek_at(4) == "*" {
            ty = Type::Pointer(self.address_space()?);
            self.next();
        }
        if ty.parts() > MOST_PARTS || ty.size() >= MOST_BYTES {
            return unsupported(self.line, "a type of this size");
        }
        Ok(ty)
    }

    fn plain_type(&mut self) -> Result<Type> {
        let word = self.next();
        let floats = [Float::Half, Float::Brain, Float::Single, Float::Double];
        if let Some(float) = floats.into_iter().find(|float| float.name() == word) {
            return Ok(Type::Float(float));
        }
        Ok(match (word, integer_bits(word), self.definitions.get(word)) {
            ("void", ..) => Type::VOID,
            ("ptr", ..) => Type::Pointer(self.address_space()?),
            ("{", ..) => Type::Struct { fields: self.list("}", Self::ty)?, is_packed: false },
            ("<", ..) if self.eat("{") => {
                let fields = self.list("}", Self::ty)?;
                self.expect(">").map(|()| Type::Struct { fields, is_packed: true })?
            }
            ("<" | "[", ..) => {
                let length = u64::from(self.number::<u32>()?);
                self.expect("x")?;
                let element = Box::new(self.ty()?);
                self.expect(if word == "<" { ">" } else { "]" })?;
                let is_number = matches!(*element, Type::Integer(_) | Type::Float(_) | Type::Pointer(_));
                match word {
                    "[" => Type::Array(length, element),
                    _ if is_number && length > 0 => Type::Vector(length, element),
                    _ => return self.surprise(word),
                }
            }
            (_, Some(bits @ 1..=MOST_INTEGER_BITS), _) => Type::Integer(bits),
            (_, _, Some([_, definition @ ..])) if word.starts_with('%') => Self { rest: definition, ..*self }.ty()?,
            _ => return unsupported(self.line, format!("the type `{word:.40}`")),
        })
    }
}
