//! Sizes, offsets and the other properties that a type takes from its parts. Each is worked out once,
//! when the type is made, so that no question about a type walks through it.

use super::{Array, Count, Field, Member, Prim, Struct, Ty, Types};

/// When a type's size becomes known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Footprint {
    #[default]
    Fixed,
    Override,
    Runtime,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// An array whose length is not fixed counts one element.
    pub size: u64,
    pub align: u32,
    /// How many scalars it holds.
    pub numbers: u64,
    /// How many members it has, with nested structures written out.
    pub members: u64,
    pub depth: u32,
    pub footprint: Footprint,
    /// A scalar, vector, matrix, atomic, array or structure.
    pub plain: bool,
    pub host_shareable: bool,
    pub has_atomic: bool,
    pub has_array: bool,
    pub has_padding: bool,
}

impl Facts {
    pub fn is_constructible(&self) -> bool {
        self.plain && !self.has_atomic && self.footprint == Footprint::Fixed
    }
}

/// A component, column, element or member, and where it lies in the whole.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub ty: Ty,
    pub offset: u32,
    /// How many scalars come before it.
    pub first_number: usize,
}

impl Count {
    fn footprint(self) -> Footprint {
        match self {
            Self::Fixed(_) => Footprint::Fixed,
            Self::Override(_) => Footprint::Override,
            Self::Runtime => Footprint::Runtime,
        }
    }

    pub fn fixed(self) -> Option<u32> {
        if let Self::Fixed(count) = self { Some(count) } else { None }
    }
}

impl Types {
    pub fn facts(&self, ty: Ty) -> Facts {
        let numeric = |prim: Prim, columns: u8, rows: u8| {
            let scalar = prim.scalar().size() as u32;
            let align = scalar * u32::from(rows).next_power_of_two();
            Facts {
                size: if columns == 1 { scalar * u32::from(rows) } else { align * u32::from(columns) }.into(),
                align,
                numbers: (columns * rows).into(),
                plain: true,
                host_shareable: prim != Prim::Bool && !prim.is_abstract(),
                has_padding: columns > 1 && rows == 3,
                ..Facts::default()
            }
        };
        match ty {
            Ty::Scalar(prim) => numeric(prim, 1, 1),
            Ty::Vector(prim, width) => numeric(prim, 1, width),
            Ty::Matrix(prim, columns, rows) => numeric(prim, columns, rows),
            Ty::Atomic(prim) => Facts { has_atomic: true, ..numeric(prim, 1, 1) },
            Ty::Array(id) => self[id].facts,
            Ty::Struct(id) => self[id].facts,
            Ty::Buffer(count) => Facts {
                size: count.fixed().unwrap_or(4).into(),
                align: 1,
                footprint: count.footprint(),
                host_shareable: true,
                ..Facts::default()
            },
            _ => Facts { align: 1, ..Facts::default() },
        }
    }

    pub(super) fn lay_out_array(&self, element: Ty, count: Count) -> Array {
        let each = self.facts(element);
        let stride = each.size.next_multiple_of(each.align.into());
        let length = u64::from(count.fixed().unwrap_or(1));
        let facts = Facts {
            size: stride.saturating_mul(length),
            numbers: each.numbers.saturating_mul(length),
            depth: each.depth + 1,
            footprint: count.footprint(),
            has_array: true,
            has_padding: each.has_padding || stride != each.size,
            ..each
        };
        Array { element, count, stride: stride as u32, facts }
    }

    /// Offsets are cut to 32 bits. The caller refuses a type that is anywhere near so large.
    pub(super) fn lay_out_struct(&self, name: String, fields: Vec<Field>) -> Struct {
        let mut facts = Facts { align: 1, plain: true, host_shareable: true, ..Facts::default() };
        let mut filled = 0;
        let mut members = Vec::new();
        for Field { name, span, ty, align, size, io } in fields {
            let each = self.facts(ty);
            let align = align.unwrap_or(each.align);
            let offset = facts.size.next_multiple_of(align.into());
            members.push(Member {
                name,
                span,
                io,
                part: Part { ty, offset: offset as u32, first_number: facts.numbers as usize },
            });
            filled += each.size;
            facts = Facts {
                size: offset + size.map_or(each.size, u64::from),
                align: facts.align.max(align),
                numbers: facts.numbers + each.numbers,
                members: facts.members + each.members + 1,
                depth: facts.depth.max(each.depth + 1),
                footprint: facts.footprint.max(each.footprint),
                plain: true,
                host_shareable: facts.host_shareable && each.host_shareable,
                has_atomic: facts.has_atomic || each.has_atomic,
                has_array: facts.has_array || each.has_array,
                has_padding: facts.has_padding || each.has_padding,
            };
        }
        facts.size = facts.size.next_multiple_of(facts.align.into());
        facts.has_padding |= filled != facts.size;
        let by_name = members.iter().enumerate().map(|(index, member)| (member.name.clone(), index)).collect();
        Struct { name, members, by_name, facts, result_of: None }
    }

    /// What indexing gives, from how many, and how many bytes apart.
    pub fn elements(&self, ty: Ty) -> Option<(Ty, Count, u32)> {
        match ty {
            Ty::Vector(prim, width) => {
                Some((Ty::Scalar(prim), Count::Fixed(width.into()), prim.scalar().size() as u32))
            }
            Ty::Matrix(prim, columns, rows) => {
                Some((Ty::Vector(prim, rows), Count::Fixed(columns.into()), self.facts(ty).align))
            }
            Ty::Array(id) => Some((self[id].element, self[id].count, self[id].stride)),
            _ => None,
        }
    }

    /// Zero for a type that is not a composite of known length.
    pub fn part_count(&self, ty: Ty) -> usize {
        match ty {
            Ty::Struct(id) => self[id].members.len(),
            _ => self.elements(ty).and_then(|(_, count, _)| count.fixed()).unwrap_or(0) as usize,
        }
    }

    pub fn part(&self, ty: Ty, index: usize) -> Part {
        if let Ty::Struct(id) = ty {
            return self[id].members[index].part;
        }
        let (ty, _, stride) = self.elements(ty).expect("only composites have parts");
        Part { ty, offset: stride * index as u32, first_number: self.facts(ty).numbers as usize * index }
    }

    /// The offset and type of every scalar, in order.
    pub fn numbers(&self, ty: Ty) -> Vec<(u32, Prim)> {
        let mut numbers = Vec::new();
        self.list_numbers(ty, 0, &mut numbers);
        numbers
    }

    fn list_numbers(&self, ty: Ty, base: u32, numbers: &mut Vec<(u32, Prim)>) {
        match ty {
            Ty::Scalar(prim) | Ty::Atomic(prim) => numbers.push((base, prim)),
            // Repeating the first element keeps the cost from growing with the depth of the type.
            Ty::Array(id) => {
                let first = numbers.len();
                self.list_numbers(self[id].element, base, numbers);
                let element = first..numbers.len();
                for distance in (1..self.part_count(ty) as u32).map(|index| index * self[id].stride) {
                    for at in element.clone() {
                        numbers.push((numbers[at].0 + distance, numbers[at].1));
                    }
                }
            }
            _ => (0..self.part_count(ty))
                .map(|index| self.part(ty, index))
                .for_each(|part| self.list_numbers(part.ty, base + part.offset, numbers)),
        }
    }

    /// The offset and stride of the runtime-sized array that ends the type. A runtime-sized `buffer` counts bytes.
    pub fn runtime_tail(&self, ty: Ty) -> Option<(u32, u32)> {
        match ty {
            Ty::Array(id) if self[id].count == Count::Runtime => Some((0, self[id].stride)),
            Ty::Buffer(Count::Runtime) => Some((0, 1)),
            Ty::Struct(id) if self[id].facts.footprint == Footprint::Runtime => {
                let last = self[id].members.last()?.part;
                self.runtime_tail(last.ty).map(|(_, stride)| (last.offset, stride))
            }
            _ => None,
        }
    }

    /// The fewest bytes that a view of this type covers.
    pub fn least_size(&self, ty: Ty) -> u64 {
        self.runtime_tail(ty).map_or(self.facts(ty).size, |(offset, stride)| u64::from(offset) + u64::from(stride))
    }
}
