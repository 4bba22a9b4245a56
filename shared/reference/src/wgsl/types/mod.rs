//! WGSL's types. Equal types are equal values of [`Ty`], which is small and `Copy`; what does not fit
//! in it is interned in [`Types`].

mod layout;
mod names;
mod prim;
mod texture;

pub use layout::{Facts, Footprint, Part};
pub use prim::Prim;
pub use texture::{Dimension, TEXEL_FORMATS, Texels, Texture};

use super::tree::{ExprId, Io};
use crate::expand::Shape;
use kerf_model::Scalar;
use kerf_model::Span;
use std::collections::HashMap;
pub use wgsl_parse::syntax::{AccessMode as Access, AddressSpace as Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// What a call gives if the function returns nothing.
    Void,
    Scalar(Prim),
    Vector(Prim, u8),
    /// Columns, then rows.
    Matrix(Prim, u8, u8),
    Atomic(Prim),
    Array(ArrayId),
    Struct(StructId),
    Pointer(ViewId),
    Reference(ViewId),
    /// Untyped bytes, for `bufferView`.
    Buffer(Count),
    Texture(Texture),
    Sampler {
        compares: bool,
    },
    /// naga's `binding_array` of textures or samplers.
    Bindings(ArrayId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ViewId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    Fixed(u32),
    /// A bare override has one expression wherever it is named, so arrays of that length are one type.
    Override(ExprId),
    Runtime,
}

#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub element: Ty,
    pub count: Count,
    pub stride: u32,
    facts: Facts,
}

#[derive(Debug)]
pub struct Struct {
    pub name: String,
    pub members: Vec<Member>,
    by_name: HashMap<String, usize>,
    facts: Facts,
    /// For the result of a built-in function: which, and for what argument.
    result_of: Option<(Returned, Ty)>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub span: Span,
    pub part: Part,
    pub io: Io,
}

/// A member as it is written.
pub struct Field {
    pub name: String,
    pub span: Span,
    pub ty: Ty,
    pub align: Option<u32>,
    pub size: Option<u32>,
    pub io: Io,
}

/// The structures that built-in functions return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Returned {
    Frexp,
    Modf,
    CompareExchange,
}

/// The memory that a pointer or reference gives access to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub space: Space,
    pub store: Ty,
    pub writable: bool,
}

#[derive(Debug, Default)]
pub struct Types {
    arrays: Vec<Array>,
    structs: Vec<Struct>,
    views: Vec<View>,
    array_ids: HashMap<(Ty, Count), ArrayId>,
    view_ids: HashMap<(u8, Ty, bool), ViewId>,
    returned: HashMap<(Returned, Ty), Ty>,
}

impl Ty {
    pub fn shape(self) -> Shape {
        Shape {
            scalar: self.prim().map_or(Scalar::U32, Prim::scalar),
            width: self.width().map_or(1, usize::from),
            rows: if let Self::Matrix(_, _, rows) = self { rows.into() } else { 1 },
        }
    }

    pub const BOOL: Self = Self::Scalar(Prim::Bool);
    pub const I32: Self = Self::Scalar(Prim::I32);
    pub const U32: Self = Self::Scalar(Prim::U32);
    pub const F32: Self = Self::Scalar(Prim::F32);

    /// A vector, or a scalar if `width` is 1.
    pub const fn of_width(prim: Prim, width: u8) -> Self {
        if width == 1 { Self::Scalar(prim) } else { Self::Vector(prim, width) }
    }

    /// Of a scalar, vector or matrix.
    pub fn prim(self) -> Option<Prim> {
        match self {
            Self::Scalar(prim) | Self::Vector(prim, _) | Self::Matrix(prim, ..) => Some(prim),
            _ => None,
        }
    }

    /// Of a scalar or vector.
    pub fn width(self) -> Option<u8> {
        match self {
            Self::Scalar(_) => Some(1),
            Self::Vector(_, width) => Some(width),
            _ => None,
        }
    }

    /// The same shape of scalar, vector or matrix. Other types stay as they are.
    pub fn with(self, prim: Prim) -> Self {
        match self {
            Self::Scalar(_) => Self::Scalar(prim),
            Self::Vector(_, width) => Self::Vector(prim, width),
            Self::Matrix(_, columns, rows) => Self::Matrix(prim, columns, rows),
            other => other,
        }
    }

    pub fn is_handle(self) -> bool {
        matches!(self, Self::Texture(_) | Self::Sampler { .. } | Self::Bindings(_))
    }
}

impl std::ops::Index<ArrayId> for Types {
    type Output = Array;

    fn index(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0 as usize]
    }
}

impl std::ops::Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id.0 as usize]
    }
}

impl std::ops::Index<ViewId> for Types {
    type Output = View;

    fn index(&self, id: ViewId) -> &View {
        &self.views[id.0 as usize]
    }
}

impl Struct {
    pub fn find(&self, member: &str) -> Option<usize> {
        self.by_name.get(member).copied()
    }
}

impl Types {
    pub fn array(&mut self, element: Ty, count: Count) -> ArrayId {
        if let Some(&id) = self.array_ids.get(&(element, count)) {
            return id;
        }
        let id = ArrayId(self.arrays.len() as u32);
        self.arrays.push(self.lay_out_array(element, count));
        self.array_ids.insert((element, count), id);
        id
    }

    pub fn structure(&mut self, name: String, fields: Vec<Field>) -> Ty {
        self.structs.push(self.lay_out_struct(name, fields));
        Ty::Struct(StructId(self.structs.len() as u32 - 1))
    }

    pub fn view(&mut self, view: View) -> ViewId {
        *self.view_ids.entry((view.space as u8, view.store, view.writable)).or_insert_with(|| {
            self.views.push(view);
            ViewId(self.views.len() as u32 - 1)
        })
    }

    /// Of a pointer or reference.
    pub fn view_of(&self, ty: Ty) -> Option<View> {
        match ty {
            Ty::Pointer(id) | Ty::Reference(id) => Some(self[id]),
            _ => None,
        }
    }

    /// What a reference refers to; any other type is itself.
    pub fn value_type(&self, ty: Ty) -> Ty {
        if let Ty::Reference(id) = ty { self[id].store } else { ty }
    }

    pub fn returned(&mut self, function: Returned, of: Ty) -> Ty {
        if let Some(&ty) = self.returned.get(&(function, of)) {
            return ty;
        }
        let exponent = if self.is_abstract(of) { Prim::AbstractInt } else { Prim::I32 };
        let (name, members) = match function {
            Returned::Frexp => ("frexp", [("fract", of), ("exp", of.with(exponent))]),
            Returned::Modf => ("modf", [("fract", of), ("whole", of)]),
            Returned::CompareExchange => ("atomic_compare_exchange", [("old_value", of), ("exchanged", Ty::BOOL)]),
        };
        let field = |(name, ty): (&str, Ty)| Field {
            name: name.into(),
            span: Span::default(),
            ty,
            align: None,
            size: None,
            io: Io::default(),
        };
        let mut result = self.lay_out_struct(format!("__{name}_result<{}>", self.name(of)), members.map(field).into());
        result.result_of = Some((function, of));
        result.facts.host_shareable = false;
        self.structs.push(result);
        let ty = Ty::Struct(StructId(self.structs.len() as u32 - 1));
        self.returned.insert((function, of), ty);
        ty
    }

    /// The scalar type that decides what `ty` converts to.
    fn core(&self, mut ty: Ty) -> Option<Prim> {
        loop {
            ty = match ty {
                Ty::Array(id) => self[id].element,
                Ty::Struct(id) => self[id].result_of?.1,
                _ => return ty.prim(),
            };
        }
    }

    fn with_core(&mut self, ty: Ty, prim: Prim) -> Ty {
        match ty {
            Ty::Array(id) => {
                let element = self.with_core(self[id].element, prim);
                Ty::Array(self.array(element, self[id].count))
            }
            Ty::Struct(id) => self[id].result_of.map_or(ty, |(function, of)| self.returned(function, of.with(prim))),
            _ => ty.with(prim),
        }
    }

    pub fn is_abstract(&self, ty: Ty) -> bool {
        self.core(ty).is_some_and(Prim::is_abstract)
    }

    pub fn concrete(&mut self, ty: Ty) -> Ty {
        self.core(ty).filter(|prim| prim.is_abstract()).map_or(ty, |prim| self.with_core(ty, prim.concrete()))
    }

    /// Whether there is an automatic conversion.
    pub fn converts(&mut self, from: Ty, to: Ty) -> bool {
        from == to
            || self
                .core(from)
                .zip(self.core(to))
                .is_some_and(|(source, target)| source.converts_to(target) && self.with_core(from, target) == to)
    }
}
