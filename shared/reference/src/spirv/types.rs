//! Types, each with its place in memory and in a flat list of numbers.
//!
//! A structure's member says how the matrices inside it lie, so one id can have several layouts.
//! Each is a type of its own here, and [`Types::same`] tells whether SPIR-V sees a difference.

use super::fault::{Result, ensure, invalid, within};
use super::outline::Id;
use crate::limits;
use kerf_model::Scalar;
use rspirv::spirv::{Dim, ImageFormat, StorageClass};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Sequence),
    /// Of columns.
    Matrix(Sequence),
    Array(Sequence),
    Struct(Vec<Part>),
    /// An untyped pointer has no pointee.
    Pointer {
        class: StorageClass,
        pointee: Option<Ty>,
    },
    /// With a sampler or without. Its value is a pointer to the texels.
    Image(Image),
    /// Of a copy by a whole workgroup. It needs no state.
    Event,
    Function {
        result: Ty,
        parameters: Vec<Ty>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sequence {
    pub element: Ty,
    /// `None` where the buffer's size decides it.
    pub count: Option<u32>,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub ty: Ty,
    pub offset: u32,
    pub first_number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    pub channel: Scalar,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_storage: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub id: Id,
    pub kind: Kind,
    /// Without the elements of a runtime array.
    pub size: u32,
    pub align: u32,
    pub numbers: usize,
    /// The bytes that are not padding.
    pub filled: u32,
    /// Whether there can be a value of it.
    pub is_sized: bool,
    /// Whether any of its numbers is a pointer or an image.
    pub has_pointers: bool,
    depth: u32,
}

pub struct Types {
    all: Vec<Type>,
    /// Whether what no decoration lays out lies as in OpenCL C, rather than tightly.
    is_kernel: bool,
}

impl Index<Ty> for Types {
    type Output = Type;

    fn index(&self, ty: Ty) -> &Type {
        &self.all[ty.0]
    }
}

impl IndexMut<Ty> for Types {
    fn index_mut(&mut self, ty: Ty) -> &mut Type {
        &mut self.all[ty.0]
    }
}

impl Types {
    /// The type of an instruction that has no result.
    pub const NONE: Ty = Ty(0);

    pub fn new(is_kernel: bool) -> Self {
        let none = Type {
            id: 0,
            kind: Kind::Void,
            size: 0,
            align: 1,
            numbers: 0,
            filled: 0,
            is_sized: false,
            has_pointers: false,
            depth: 0,
        };
        Self { all: vec![none], is_kernel }
    }

    pub fn add(&mut self, id: Id, kind: Kind, is_packed: bool) -> Result<Ty> {
        let (mut size, mut align, mut numbers, mut filled, mut is_sized, mut depth) = (0u64, 1, 0u64, 0u64, true, 0);
        match &kind {
            Kind::Void | Kind::Function { .. } => is_sized = false,
            Kind::Scalar(_) | Kind::Pointer { .. } | Kind::Image(_) | Kind::Event => {
                align = if let Kind::Scalar(scalar) = kind { scalar.size() as u32 } else { 8 };
                (size, filled, numbers) = (align.into(), align.into(), 1);
            }
            Kind::Vector(sequence) | Kind::Matrix(sequence) | Kind::Array(sequence) => {
                let (element, count) = (&self[sequence.element], u64::from(sequence.count.unwrap_or(0)));
                size =
                    count.checked_sub(1).map_or(0, |last| last * u64::from(sequence.stride) + u64::from(element.size));
                (numbers, filled) = (count * element.numbers as u64, count * u64::from(element.filled));
                (align, depth) = (element.align, element.depth + 1);
                is_sized = element.is_sized && sequence.count.is_some();
                if self.is_kernel && matches!(kind, Kind::Vector(_)) {
                    size = size.next_power_of_two();
                    align = size as u32;
                }
            }
            Kind::Struct(members) => {
                for member in members {
                    let ty = &self[member.ty];
                    size = size.max(u64::from(member.offset) + u64::from(ty.size));
                    (numbers, filled) = (numbers + ty.numbers as u64, filled + u64::from(ty.filled));
                    (align, depth) = (if is_packed { 1 } else { align.max(ty.align) }, depth.max(ty.depth + 1));
                    is_sized &= ty.is_sized;
                }
                size = size.next_multiple_of(align.into());
            }
        }
        within(kerf_model::limits::NESTING, depth.into())?;
        within(limits::TYPE_BYTES, size.max(filled))?;
        let (size, numbers, filled) = (size as u32, numbers as usize, filled as u32);
        let has_pointers = match &kind {
            Kind::Array(array) => self[array.element].has_pointers,
            Kind::Struct(members) => members.iter().any(|member| self[member.ty].has_pointers),
            other => matches!(other, Kind::Pointer { .. } | Kind::Image(_)),
        };
        self.all.push(Type { id, kind, size, align, numbers, filled, is_sized, has_pointers, depth });
        Ok(Ty(self.all.len() - 1))
    }

    /// `ty` with these strides for the matrix that it is, or is an array of.
    pub fn with_matrix_layout(&mut self, ty: Ty, stride: u32, is_row_major: bool) -> Result<Ty> {
        let kind = match self[ty].kind {
            Kind::Array(array) => {
                let element = self.with_matrix_layout(array.element, stride, is_row_major)?;
                Kind::Array(Sequence { element, ..array })
            }
            Kind::Matrix(matrix) if is_row_major => {
                let rows = self.sequence(matrix.element).expect("a column is a vector");
                let column = self.add(self[matrix.element].id, Kind::Vector(Sequence { stride, ..rows }), false)?;
                Kind::Matrix(Sequence { element: column, stride: rows.stride, ..matrix })
            }
            Kind::Matrix(matrix) => Kind::Matrix(Sequence { stride, ..matrix }),
            _ => return Ok(ty),
        };
        if kind == self[ty].kind { Ok(ty) } else { self.add(self[ty].id, kind, false) }
    }

    pub fn same(&self, a: Ty, b: Ty) -> bool {
        let (a, b) = (&self[a], &self[b]);
        // A module may declare one pointer type twice, to give it two strides.
        a.id == b.id || matches!(a.kind, Kind::Pointer { .. }) && a.kind == b.kind
    }

    pub fn sequence(&self, ty: Ty) -> Option<Sequence> {
        match self[ty].kind {
            Kind::Vector(sequence) | Kind::Matrix(sequence) | Kind::Array(sequence) => Some(sequence),
            _ => None,
        }
    }

    /// The type of a scalar, or of a vector's components.
    pub fn component(&self, ty: Ty) -> Option<Scalar> {
        match self[ty].kind {
            Kind::Scalar(scalar) => Some(scalar),
            Kind::Vector(vector) => self.component(vector.element),
            _ => None,
        }
    }

    /// How many parts a composite of a fixed size has.
    pub fn part_count(&self, ty: Ty) -> Option<u32> {
        match &self[ty].kind {
            Kind::Struct(members) => Some(members.len() as u32),
            _ => self.sequence(ty)?.count,
        }
    }

    pub fn part(&self, ty: Ty, index: u64) -> Result<Part> {
        let Some(count) = self.part_count(ty) else { invalid!("takes a part of something that has none") };
        ensure!(index < count.into(), "takes part {index} of a composite that has {count}");
        if let Kind::Struct(members) = &self[ty].kind {
            return Ok(members[index as usize]);
        }
        let Sequence { element, stride, .. } = self.sequence(ty).expect("it has parts");
        Ok(Part { ty: element, offset: index as u32 * stride, first_number: index as usize * self[element].numbers })
    }

    /// All that a pointer of this class can point to or into.
    pub fn in_class(&self, wanted: StorageClass) -> Vec<&Type> {
        let mut is_inside = vec![false; self.all.len()];
        // A type comes after its parts.
        for (index, ty) in self.all.iter().enumerate().rev() {
            match &ty.kind {
                Kind::Pointer { class, pointee: Some(pointee) } if *class == wanted => is_inside[pointee.0] = true,
                Kind::Array(array) if is_inside[index] => is_inside[array.element.0] = true,
                Kind::Struct(members) if is_inside[index] => members.iter().for_each(|it| is_inside[it.ty.0] = true),
                _ => {}
            }
        }
        self.all.iter().zip(is_inside).filter_map(|(ty, is_inside)| is_inside.then_some(ty)).collect()
    }

    /// The offset and type of each number of a value.
    pub fn leaves(&self, ty: Ty) -> Vec<(u32, Scalar)> {
        let mut leaves = Vec::with_capacity(self[ty].numbers);
        let scalar = |kind: &Kind| if let Kind::Scalar(scalar) = kind { *scalar } else { Scalar::U64 };
        self.visit(ty, 0, &mut |offset, kind| leaves.push((offset, scalar(kind))));
        leaves
    }

    /// For each number of a value, whether it is a pointer.
    pub fn pointers(&self, ty: Ty) -> Vec<bool> {
        let mut all = Vec::new();
        self.visit(ty, 0, &mut |_, kind| all.push(matches!(kind, Kind::Pointer { .. })));
        all
    }

    fn visit(&self, ty: Ty, offset: u32, leaf: &mut impl FnMut(u32, &Kind)) {
        match self.part_count(ty) {
            _ if self[ty].numbers == 0 => {}
            None => leaf(offset, &self[ty].kind),
            Some(count) => {
                for part in (0..count).flat_map(|index| self.part(ty, index.into())) {
                    self.visit(part.ty, offset + part.offset, leaf);
                }
            }
        }
    }
}
