//! The types that a kernel's values have.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F16,
}

impl Scalar {
    /// Each with its letter in a template and its name.
    const ALL: [(Self, char, &str); 7] = [
        (Self::Bool, 'b', "bool"),
        (Self::I32, 'i', "i32"),
        (Self::U32, 'u', "u32"),
        (Self::I64, 'l', "i64"),
        (Self::U64, 'q', "u64"),
        (Self::F32, 'f', "f32"),
        (Self::F16, 'h', "f16"),
    ];

    pub fn of_letter(letter: char) -> Option<Self> {
        Self::ALL.iter().find(|it| it.1 == letter).map(|it| it.0)
    }

    pub fn letter(self) -> char {
        Self::ALL[self as usize].1
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::I64 | Self::U64 => 64,
            Self::F16 => 16,
            _ => 32,
        }
    }

    pub const fn by(self, lanes: usize) -> Ty {
        Ty { scalar: self, lanes }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL[*self as usize].2)
    }
}

/// A scalar, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub scalar: Scalar,
    pub lanes: usize,
}

pub const WORD: Ty = Scalar::U32.by(1);
pub const BOOL: Ty = Scalar::Bool.by(1);

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.scalar) {
            (1, scalar) => scalar.fmt(f),
            (lanes, scalar @ (Scalar::Bool | Scalar::I64 | Scalar::U64)) => write!(f, "vec{lanes}<{scalar}>"),
            (lanes, scalar) => write!(f, "vec{lanes}{}", scalar.letter()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Plain(Ty),
    /// So many columns of a type.
    Matrix(usize, Ty),
    Array(usize, Rc<Shape>),
    /// Its members are `m0`, `m1` and so on.
    Struct(String, Rc<[Shape]>),
}

impl Shape {
    pub fn parts(&self) -> Vec<Shape> {
        match self {
            Self::Plain(Ty { lanes: 1, .. }) => Vec::new(),
            Self::Plain(Ty { scalar, lanes }) => vec![Self::Plain(scalar.by(1)); *lanes],
            Self::Matrix(columns, column) => vec![Self::Plain(*column); *columns],
            Self::Array(count, element) => vec![(**element).clone(); *count],
            Self::Struct(_, members) => members.to_vec(),
        }
    }

    pub fn contains(&self, wanted: &Self) -> bool {
        self == wanted || self.parts().iter().any(|part| part.contains(wanted))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(ty) => ty.fmt(f),
            Self::Matrix(columns, Ty { scalar, lanes }) => write!(f, "mat{columns}x{lanes}{}", scalar.letter()),
            Self::Array(count, element) => write!(f, "array<{element}, {count}>"),
            Self::Struct(name, _) => f.write_str(name),
        }
    }
}
