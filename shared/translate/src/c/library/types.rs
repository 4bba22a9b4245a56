//! C types with WGSL's layout.
//!
//! Vectors are plain structs in every dialect, so a `vec3` is three components long and a member may follow it
//! closely. Arrays and matrices are wrapped in structs, which makes them values. Padding is spelled out.

use super::{Library, Value};
use crate::c::Feature;
use crate::c::code::{Code, list};
use crate::c::dialect::is_buffer;
use crate::c::names::Names;
use naga::proc::IndexableLength;
use naga::{AddressSpace, ArraySize, Handle, Module, Scalar, ScalarKind, StructMember, Type, TypeInner};
use std::collections::{HashMap, HashSet};

/// A scalar, which has size 1, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    pub scalar: Scalar,
    pub size: u8,
}

impl From<Scalar> for Numeric {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, size: 1 }
    }
}

impl Numeric {
    pub const BOOL: Self = Self { scalar: Scalar::BOOL, size: 1 };
    pub const U32: Self = Self { scalar: Scalar::U32, size: 1 };
    pub const F32: Self = Self { scalar: Scalar::F32, size: 1 };

    pub fn from_type(ty: &TypeInner) -> Option<Self> {
        match *ty {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => Some(scalar.into()),
            TypeInner::Vector { size, scalar } => Some(Self { scalar, size: size.into() }),
            _ => None,
        }
    }

    pub fn of(self, code: Code) -> Value {
        Value { ty: self, code }
    }

    pub fn with(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub fn with_size(self, size: u8) -> Self {
        Self { size, ..self }
    }

    pub fn unsigned(self) -> Self {
        self.with(Scalar { kind: ScalarKind::Uint, ..self.scalar })
    }

    pub(super) fn wgsl_name(self) -> String {
        let scalar = match self.scalar.kind {
            ScalarKind::Bool => "bool".to_owned(),
            ScalarKind::Sint | ScalarKind::AbstractInt => format!("i{}", 8 * self.scalar.width),
            ScalarKind::Uint => format!("u{}", 8 * self.scalar.width),
            ScalarKind::Float | ScalarKind::AbstractFloat => format!("f{}", 8 * self.scalar.width),
        };
        match (self.size, self.scalar) {
            (1, _) => scalar,
            (size, Scalar::F16) => format!("vec{size}h"),
            (size, Scalar::BOOL | Scalar { width: 4, .. }) => format!("vec{size}{}", &scalar[..1]),
            (size, _) => format!("vec{size}{scalar}"),
        }
    }
}

/// What is settled about the user's structs before any is written.
pub struct Structs {
    names: HashMap<Handle<Type>, String>,
    name_set: HashSet<String>,
    /// Only these need WGSL's offsets.
    in_buffers: HashSet<Handle<Type>>,
    written: HashMap<Handle<Type>, Vec<Field>>,
}

struct Field {
    name: String,
    follows_padding: bool,
}

impl Structs {
    pub fn new(module: &Module, names: &mut Names) -> Self {
        let buffers = module.global_variables.iter().filter(|(_, global)| is_buffer(global.space));
        let mut pending: Vec<_> = buffers.map(|(_, global)| global.ty).collect();
        let mut in_buffers = HashSet::new();
        while let Some(ty) = pending.pop() {
            match &module.types[ty].inner {
                TypeInner::Array { base, .. } => pending.push(*base),
                TypeInner::Struct { members, .. } if in_buffers.insert(ty) => {
                    pending.extend(members.iter().map(|member| member.ty));
                }
                _ => {}
            }
        }
        let structs = module.types.iter().filter(|(_, ty)| matches!(ty.inner, TypeInner::Struct { .. }));
        let names: HashMap<_, _> =
            structs.map(|(handle, ty)| (handle, names.at_file_scope(ty.name.as_deref().unwrap_or("Struct")))).collect();
        Self { name_set: names.values().cloned().collect(), names, in_buffers, written: HashMap::new() }
    }
}

/// In an array or a matrix, a `vec3` takes the room of a `vec4`.
pub(super) fn is_padded_element(element: &TypeInner) -> bool {
    Numeric::from_type(element).is_some_and(|numeric| numeric.size == 3)
}

impl Library<'_> {
    pub fn scalar(&mut self, scalar: Scalar) -> String {
        let name = Numeric::from(scalar).wgsl_name();
        if scalar != Scalar::BOOL && self.defined.insert(name.clone(), name.clone()).is_none() {
            match scalar {
                Scalar::F16 => self.need(Feature::F16),
                Scalar::F64 => self.need(Feature::F64),
                _ => {}
            }
            self.types += &format!("typedef {} {name};\n", self.dialect.scalar(scalar));
        }
        name
    }

    pub fn numeric(&mut self, ty: Numeric) -> String {
        let scalar = self.scalar(ty.scalar);
        if ty.size == 1 {
            return scalar;
        }
        self.once(&ty.wgsl_name(), |this, name| {
            let alignment = (ty.size != 3).then(|| this.dialect.aligned((ty.size * ty.scalar.width).into()) + " ");
            let members = format!("{scalar} {};", list(&super::COMPONENTS[..ty.size.into()]));
            this.define_struct(&alignment.unwrap_or_default(), name, &members);
        })
    }

    fn define_struct(&mut self, attribute: &str, name: &str, members: &str) {
        let body = if members.starts_with('\n') { format!("{{{members}\n}}") } else { format!("{{ {members} }}") };
        self.types += &self.dialect.spell(
            format!("struct {attribute}{name} {body};\n"),
            format!("typedef struct {attribute}{body} {name};\n"),
        );
    }

    /// For a runtime-sized array, which is only ever pointed at, this is the type of its elements.
    pub fn type_name(&mut self, ty: Handle<Type>) -> String {
        match &self.module.types[ty].inner {
            TypeInner::Struct { members, span } => {
                if !self.structs.written.contains_key(&ty) {
                    self.write_struct(ty, members, *span);
                }
                self.structs.names[&ty].clone()
            }
            inner => self.unnamed_type(inner),
        }
    }

    pub fn resolved_type(&mut self, ty: &naga::proc::TypeResolution) -> String {
        match ty {
            naga::proc::TypeResolution::Handle(handle) => self.type_name(*handle),
            naga::proc::TypeResolution::Value(inner) => self.unnamed_type(inner),
        }
    }

    pub fn pointer_to(&mut self, ty: Handle<Type>, space: AddressSpace) -> String {
        self.dialect.pointer(&self.type_name(ty), space)
    }

    pub(super) fn unnamed_type(&mut self, ty: &TypeInner) -> String {
        let construct = match *ty {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => return self.scalar(scalar),
            TypeInner::Vector { size, scalar } => return self.numeric(Numeric { scalar, size: size.into() }),
            TypeInner::Matrix { columns, rows, scalar } => {
                let column = TypeInner::Vector { size: rows, scalar };
                let column_name = Numeric { scalar, size: rows.into() }.wgsl_name();
                let wanted = column_name.replace("vec", &format!("mat{}x", u8::from(columns)));
                return self.once(&wanted, |this, name| {
                    let element = this.unnamed_type(&column);
                    let element = this.element_type(element, &column);
                    this.define_struct("", name, &format!("{element} column[{}];", u8::from(columns)));
                });
            }
            TypeInner::Array { base, size, .. } => {
                let base_name = self.type_name(base);
                let element = self.element_type(base_name.clone(), &self.module.types[base].inner);
                let Some(count) = self.array_length(size) else { return element };
                return self.once(&format!("array{count}_{base_name}"), |this, name| {
                    this.define_struct("", name, &format!("{element} at[{count}];"));
                });
            }
            TypeInner::Pointer { base, space } => return self.pointer_to(base, space),
            TypeInner::ValuePointer { size, scalar, space } => {
                let pointee = self.numeric(Numeric { scalar, size: size.map_or(1, u8::from) });
                return self.dialect.pointer(&pointee, space);
            }
            TypeInner::Image { .. } => "a texture",
            TypeInner::Sampler { .. } => "a sampler",
            TypeInner::CooperativeMatrix { .. } => "a cooperative matrix",
            TypeInner::BindingArray { .. } => "a binding array",
            _ => "a ray query",
        };
        self.refuse(construct).to_string()
    }

    fn element_type(&mut self, name: String, element: &TypeInner) -> String {
        let Some(scalar) = element.scalar().filter(|_| is_padded_element(element)) else { return name };
        self.once(&format!("padded_{name}"), |this, padded| {
            this.define_struct("", padded, &format!("{name} value; unsigned char padding[{}];", scalar.width));
        })
    }

    /// `None` for a runtime-sized array.
    pub fn array_length(&mut self, size: ArraySize) -> Option<u32> {
        match size.resolve(self.module.to_ctx()) {
            Ok(IndexableLength::Known(count)) => Some(count),
            Ok(IndexableLength::Dynamic) => None,
            Err(error) => {
                self.fail(crate::c::Error::Read, error.to_string());
                Some(1)
            }
        }
    }

    fn write_struct(&mut self, ty: Handle<Type>, members: &[StructMember], size: u32) {
        let module = self.module;
        let is_laid_out = self.structs.in_buffers.contains(&ty);
        let mut text = String::new();
        let mut fields = Vec::new();
        let mut end = 0;
        for member in members {
            let follows_padding = is_laid_out && member.offset > end;
            if follows_padding {
                text += &self.padding(member.offset - end);
            }
            let inner = &module.types[member.ty].inner;
            let member_type = self.type_name(member.ty);
            let wgsl_name = member.name.as_deref().unwrap_or("member");
            let name = self.names.member(wgsl_name, self.structs.name_set.contains(wgsl_name));
            // OpenCL C has no flexible array members. `tail` reaches past this one element.
            let suffix = if inner.is_dynamically_sized(&module.types) { "[1]" } else { "" };
            text += &format!("\n  {member_type} {name}{suffix};");
            end = member.offset.saturating_add(inner.try_size(module.to_ctx()).unwrap_or(0));
            fields.push(Field { name, follows_padding });
        }
        if is_laid_out && size > end {
            text += &self.padding(size - end);
        }
        self.define_struct("", &self.structs.names[&ty].clone(), &text);
        self.structs.written.insert(ty, fields);
    }

    fn padding(&mut self, bytes: u32) -> String {
        format!("\n  unsigned char {}[{bytes}];", self.names.numbered("padding"))
    }

    pub fn member_name(&mut self, ty: Handle<Type>, index: usize) -> String {
        self.type_name(ty);
        self.structs.written[&ty][index].name.clone()
    }

    /// What goes between the braces of a struct, array or matrix with these parts.
    pub(super) fn initializers(&mut self, ty: Handle<Type>, parts: &[Code]) -> String {
        self.type_name(ty);
        match self.module.types[ty].inner {
            TypeInner::Array { base, .. } => elements(parts, is_padded_element(&self.module.types[base].inner)),
            TypeInner::Matrix { rows, .. } => elements(parts, u8::from(rows) == 3),
            _ => {
                list(self.structs.written[&ty].iter().zip(parts).map(|(field, part)| {
                    if field.follows_padding { format!("{{0}}, {part}") } else { part.to_string() }
                }))
            }
        }
    }

    /// A struct, array or matrix.
    pub fn compose(&mut self, ty: Handle<Type>, parts: &[Code]) -> Code {
        self.dialect.aggregate(&self.type_name(ty), &self.initializers(ty, parts))
    }
}

pub(super) fn elements(parts: &[Code], padded: bool) -> String {
    let element = |part: &Code| if padded { format!("{{{part}}}") } else { part.to_string() };
    format!("{{{}}}", list(parts.iter().map(element)))
}
