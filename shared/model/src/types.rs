//! The layout of data that host and kernel share.

use crate::Scalar;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Write};
use std::ops::ControlFlow;

/// A type with every offset and stride already worked out by the kernel's reader.
/// An atomic appears as its scalar.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Scalar(Scalar),
    Vector {
        scalar: Scalar,
        width: usize,
    },
    Matrix {
        scalar: Scalar,
        columns: usize,
        rows: usize,
        column_stride: usize,
    },
    /// `length` is `None` where the buffer's size decides it.
    Array {
        element: Box<Type>,
        length: Option<usize>,
        stride: usize,
    },
    /// `size` counts one element of a runtime-sized last member.
    Struct {
        name: String,
        members: Vec<Member>,
        size: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub ty: Type,
}

/// One number inside a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leaf {
    pub offset: usize,
    pub scalar: Scalar,
}

impl Type {
    /// The fewest bytes that a buffer of this type may have: a runtime-sized array counts one element.
    pub fn min_size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector { scalar, width } => scalar.size() * width,
            Self::Matrix { columns, column_stride, .. } => columns * column_stride,
            Self::Array { length, stride, .. } => length.unwrap_or(1).saturating_mul(*stride),
            Self::Struct { size, .. } => *size,
        }
    }

    /// The offset and stride of the runtime-sized array that ends this type, if there is one.
    pub fn runtime_array(&self) -> Option<(usize, usize)> {
        match self {
            Self::Array { length: None, stride, .. } => Some((0, *stride)),
            Self::Struct { members, .. } => {
                let last = members.last()?;
                last.ty.runtime_array().map(|(offset, stride)| (last.offset + offset, stride))
            }
            _ => None,
        }
    }

    /// Visits, in memory order, every number of a value that lies at `base` in a buffer of `size`
    /// bytes. Padding and an incomplete last element are passed over.
    pub fn visit_leaves(
        &self,
        base: usize,
        size: usize,
        visit: &mut impl FnMut(Leaf) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut run = |start: usize, scalar: Scalar, count: usize| {
            (0..count).try_for_each(|index| visit(Leaf { offset: start + index * scalar.size(), scalar }))
        };
        match self {
            Self::Scalar(scalar) => run(base, *scalar, 1),
            Self::Vector { scalar, width } => run(base, *scalar, *width),
            Self::Matrix { scalar, columns, rows, column_stride } => {
                (0..*columns).try_for_each(|column| run(base + column * column_stride, *scalar, *rows))
            }
            Self::Array { element, length, stride } => {
                let length = length.unwrap_or(size.saturating_sub(base) / stride);
                match **element {
                    Self::Scalar(scalar) if scalar.size() == *stride => run(base, scalar, length),
                    _ => (0..length).try_for_each(|index| element.visit_leaves(base + index * stride, size, visit)),
                }
            }
            Self::Struct { members, .. } => {
                members.iter().try_for_each(|member| member.ty.visit_leaves(base + member.offset, size, visit))
            }
        }
    }

    /// The path to the number at `offset`, such as `[3].position.y`.
    pub fn path_to(&self, mut offset: usize) -> String {
        let mut path = String::new();
        let mut ty = self;
        loop {
            match ty {
                Self::Scalar(_) => return path,
                Self::Vector { scalar, .. } => {
                    return path + [".x", ".y", ".z", ".w"].get(offset / scalar.size()).unwrap_or(&"");
                }
                Self::Matrix { scalar, column_stride, .. } => {
                    let (column, row) = (offset / column_stride, offset % column_stride / scalar.size());
                    return format!("{path}[{column}][{row}]");
                }
                Self::Array { element, stride, .. } => {
                    let _ = write!(path, "[{}]", offset / stride);
                    offset %= stride;
                    ty = element;
                }
                Self::Struct { members, .. } => {
                    let Some(member) = members.iter().rfind(|member| member.offset <= offset) else {
                        return path;
                    };
                    let _ = write!(path, ".{}", member.name);
                    offset -= member.offset;
                    ty = &member.ty;
                }
            }
        }
    }

    /// The type of every number inside, if they all have the same.
    pub fn sole_scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector { scalar, .. } | Self::Matrix { scalar, .. } => Some(*scalar),
            Self::Array { element, .. } => element.sole_scalar(),
            Self::Struct { members, .. } => {
                let mut scalars = members.iter().map(|member| member.ty.sole_scalar());
                let first = scalars.next()??;
                scalars.all(|scalar| scalar == Some(first)).then_some(first)
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Vector { scalar, width } => write!(f, "vec{width}<{scalar}>"),
            Self::Matrix { scalar, columns, rows, .. } => write!(f, "mat{columns}x{rows}<{scalar}>"),
            Self::Array { element, length: Some(length), .. } => write!(f, "array<{element}, {length}>"),
            Self::Array { element, length: None, .. } => write!(f, "array<{element}>"),
            Self::Struct { name, .. } => f.write_str(name),
        }
    }
}
