//! The layout of one element of a buffer.

use kerf_model::{Leaf, Member, Scalar, TexelFormat, Type};
use std::ops::ControlFlow;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub struct Format {
    pub element: Type,
    pub stride: usize,
    /// The numbers of one element, in order. Never empty.
    pub leaves: Vec<Leaf>,
    /// What it is as a texel, if kerf has that format.
    pub texel: Option<TexelFormat>,
}

/// A type as a script declares it, before any layout.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A scalar, a vector or a matrix. In an array, std140 pads it.
    Numbers {
        scalar: Scalar,
        columns: usize,
        rows: usize,
        is_array: bool,
    },
    Struct(Rc<Struct>),
}

#[derive(Debug)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
    pub stride: Option<usize>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    pub offset: Option<usize>,
}

impl Shape {
    pub fn numbers(&self) -> usize {
        match self {
            Self::Numbers { columns, rows, .. } => columns * rows,
            Self::Struct(declared) => declared.fields.iter().map(|field| field.shape.numbers()).sum(),
        }
    }

    fn alignment(&self, std140: bool) -> usize {
        let (alignment, is_rounded) = match self {
            &Self::Numbers { scalar, columns, rows, is_array } => {
                (rows.next_power_of_two() * scalar.size(), is_array || columns > 1)
            }
            Self::Struct(declared) => (declared.alignment(std140), true),
        };
        if std140 && is_rounded { alignment.next_multiple_of(16) } else { alignment }
    }
}

impl Struct {
    fn alignment(&self, std140: bool) -> usize {
        self.fields.iter().map(|field| field.shape.alignment(std140)).max().unwrap_or(1)
    }
}

impl Format {
    pub(crate) fn new(shape: &Shape, std140: bool) -> Result<Self, String> {
        let mut layout = Layout { std140, used: 0, size: 0, is_packable: false };
        let (_, element) = layout.place(shape)?;
        let texel = match *shape {
            Shape::Numbers { scalar, columns: 1, rows, .. } if layout.size == layout.used => {
                Some(TexelFormat { channels: rows as u8, stored: scalar, normalized: false, swapped: false })
            }
            _ => None,
        };
        Ok(Self::of(element, layout.size, texel))
    }

    fn of(element: Type, stride: usize, texel: Option<TexelFormat>) -> Self {
        let mut leaves = Vec::new();
        let _ = element.visit_leaves(0, stride, &mut |leaf| {
            leaves.push(leaf);
            ControlFlow::Continue(())
        });
        Self { element, stride, leaves, texel: texel.filter(|texel| TexelFormat::all().any(|known| known == *texel)) }
    }

    pub(crate) fn of_scalar(scalar: Scalar) -> Self {
        Self::of(Type::Scalar(scalar), scalar.size(), None)
    }

    /// One of Vulkan's colour formats, such as `R8G8B8A8_UNORM`. A packed one is a single integer.
    pub(crate) fn of_image(name: &str) -> Option<Self> {
        if let Some((_, bits)) = name.rsplit_once("_PACK") {
            return Scalar::unsigned_of_bits(bits.parse().ok()?).map(Self::of_scalar);
        }
        let (channels, mode) = name.split_once('_')?;
        let order: String = channels.chars().filter(|c| !c.is_ascii_digit()).collect();
        let bits: u64 = channels.split(|c: char| !c.is_ascii_digit()).nth(1)?.parse().ok()?;
        let spelled: String = order.chars().map(|channel| format!("{channel}{bits}")).collect();
        if spelled != channels || !["R", "RG", "RGB", "RGBA", "BGR", "BGRA"].contains(&order.as_str()) {
            return None;
        }
        let signed = || Scalar::NUMBERS.into_iter().find(|it| it.is_signed_integer() && 8 * it.size() as u64 == bits);
        let scalar = match mode {
            "SFLOAT" => Scalar::float_of_bits(bits),
            "UINT" | "UNORM" | "USCALED" | "SRGB" => Scalar::unsigned_of_bits(bits),
            "SINT" | "SNORM" | "SSCALED" => signed(),
            _ => None,
        }?;
        let (width, normalized, swapped) = (order.len(), mode.ends_with("NORM"), order.starts_with('B'));
        let texel = TexelFormat { channels: width as u8, stored: scalar, normalized, swapped };
        let is_plain = !matches!(mode, "USCALED" | "SSCALED" | "SRGB");
        let element = if width == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, width } };
        Some(Self::of(element, width * scalar.size(), Some(texel).filter(|_| is_plain)))
    }

    /// The place of the number at `index` of a list of values.
    pub fn leaf(&self, index: usize) -> (u64, Scalar) {
        let Leaf { offset, scalar } = self.leaves[index % self.leaves.len()];
        ((index / self.leaves.len()) as u64 * self.stride as u64 + offset as u64, scalar)
    }

    /// The type of the number that starts at `offset` of a buffer.
    pub fn scalar_at(&self, offset: usize) -> Option<Scalar> {
        let index = self.leaves.binary_search_by_key(&(offset % self.stride), |leaf| leaf.offset).ok()?;
        Some(self.leaves[index].scalar)
    }

    /// The size of the elements that a list of values fills, the last perhaps in part.
    pub fn bytes_for(&self, values: usize) -> u64 {
        values.div_ceil(self.leaves.len()) as u64 * self.stride as u64
    }

    /// The same element with numbers in place of its padding, for comparing every byte.
    pub fn without_padding(&self) -> Self {
        if self.leaves.iter().map(|leaf| leaf.scalar.size()).sum::<usize>() == self.stride {
            return self.clone();
        }
        let array = |scalar: Scalar, bytes: usize| Type::Array {
            element: Box::new(Type::Scalar(scalar)),
            length: Some(bytes / scalar.size()),
            stride: scalar.size(),
        };
        let (mut members, mut end) = (Vec::new(), 0);
        for leaf in self.leaves.iter().map(Some).chain([None]) {
            let start = leaf.map_or(self.stride, |leaf| leaf.offset);
            if start > end {
                members.push(Member { name: format!("padding{end}"), offset: end, ty: array(Scalar::U8, start - end) });
            }
            if let Some(&Leaf { offset, scalar }) = leaf {
                let name = self.element.path_to(offset).trim_start_matches('.').into();
                members.push(Member { name, offset, ty: Type::Scalar(scalar) });
                end = offset + scalar.size();
            }
        }
        Self::of(Type::Struct { name: self.element.to_string(), members, size: self.stride }, self.stride, None)
    }
}

/// No script has a use for more, and it keeps sums of sizes far from overflow.
const LARGEST_ELEMENT: usize = 1 << 16;

/// Amber's rules. They are std140 and std430, but that a struct pads each member to its own
/// alignment, and only scalars move into that padding.
struct Layout {
    std140: bool,
    /// Where the last number ends.
    used: usize,
    /// With the padding after it.
    size: usize,
    is_packable: bool,
}

impl Layout {
    /// Returns the offset of what it placed, and its type.
    fn place(&mut self, shape: &Shape) -> Result<(usize, Type), String> {
        let (scalar, columns, rows, is_array) = match *shape {
            Shape::Numbers { scalar, columns, rows, is_array } => (scalar, columns, rows, is_array),
            Shape::Struct(ref declared) => return self.place_struct(declared),
        };
        let is_scalar = rows == 1 && !is_array;
        if is_scalar && self.is_packable && self.used + scalar.size() <= self.size {
            self.used += scalar.size();
            return Ok((self.used - scalar.size(), Type::Scalar(scalar)));
        }
        let is_padded = rows == 3 || self.std140 && (is_array || columns > 1);
        let (start, column_stride) = (self.size, scalar.size() * if is_padded { 4 } else { rows });
        self.size += columns * column_stride;
        self.used = self.size - column_stride + rows * scalar.size();
        self.is_packable = columns == 1;
        let ty = match (columns, rows) {
            (1, 1) => Type::Scalar(scalar),
            (1, width) => Type::Vector { scalar, width },
            _ => Type::Matrix { scalar, columns, rows, column_stride },
        };
        Ok((start, ty))
    }

    fn place_struct(&mut self, declared: &Struct) -> Result<(usize, Type), String> {
        let Struct { name, fields, stride } = declared;
        let (start, alignment, mut members) = (self.size, declared.alignment(self.std140), Vec::new());
        self.is_packable = false;
        for field in fields {
            if let Some(offset) = field.offset {
                self.pad_to(start, offset, &format!("the OFFSET of `{name}.{}`", field.name))?;
            }
            let before = self.size;
            let (offset, ty) = self.place(&field.shape)?;
            if (1..alignment).contains(&(self.size - before)) {
                (self.size, self.is_packable) = (before + alignment, true);
            }
            members.push(Member { name: field.name.clone(), offset: offset - start, ty });
        }
        match *stride {
            Some(stride) => self.pad_to(start, stride, &format!("the STRIDE of `{name}`"))?,
            None if self.std140 && !(self.size - start).is_multiple_of(16) => {
                (self.size, self.is_packable) = (start + (self.size - start).next_multiple_of(16), false);
            }
            None => {}
        }
        Ok((start, Type::Struct { name: name.clone(), members, size: self.size - start }))
    }

    fn pad_to(&mut self, start: usize, offset: usize, what: &str) -> Result<(), String> {
        match start.saturating_add(offset) {
            end if end < self.used => Err(format!("{what} lies inside the member before it")),
            end if end > LARGEST_ELEMENT => Err(format!("{what} is over kerf's limit of {LARGEST_ELEMENT} bytes")),
            end => {
                (self.size, self.is_packable) = (end, false);
                Ok(())
            }
        }
    }
}
