//! What a kernel with parameters looks like from outside: every language but WGSL.

use crate::{Diagnostic, Member, Scalar, Span, Type, limits};

/// What a reader found in one file. A reader is no compiler, so any type may be unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exports {
    /// In source order.
    pub kernels: Vec<Signature>,
    pub variables: Vec<ModuleVariable>,
    /// Whether floats, atomics or the subgroup size could make two correct targets differ.
    pub may_vary: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    /// As in [`crate::Pass::entry`].
    pub name: String,
    /// What else a case may call it.
    pub aliases: Vec<String>,
    pub span: Option<Span>,
    pub parameters: Vec<Parameter>,
    /// The only workgroup size that the kernel accepts.
    pub required_size: Option<[u32; 3]>,
    /// The most invocations in a workgroup that it accepts.
    pub most_invocations: Option<u32>,
    /// Whether the launch must say how much shared or local memory it gets.
    pub needs_shared: bool,
    /// Why this name is not enough to launch it, as with a template.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Without one it is known by its position.
    pub name: Option<String>,
    /// What else a case may call it.
    pub alias: Option<String>,
    pub span: Option<Span>,
    pub passing: Passing,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Passing {
    Pointer {
        element: Option<Shape>,
        writable: bool,
    },
    /// OpenCL's pointer to local memory.
    Local,
    Value(Shape),
    /// The reader cannot tell; the directives will.
    Unknown,
    /// Something that a case cannot supply, described as it reads after "is": "an image".
    Opaque(&'static str),
}

/// How far a type can be trusted over a directive that names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Declared,
    /// The language's integers have no sign.
    Signless,
    /// Only the size is declared; the rest comes from how the kernel uses it.
    Guessed,
}

/// A variable in global or constant memory that the host can fill by its name.
#[derive(Clone, Debug, PartialEq)]
pub struct ModuleVariable {
    pub name: String,
    pub span: Option<Span>,
    pub shape: Option<Shape>,
    pub evidence: Evidence,
    pub writable: bool,
    pub has_initializer: bool,
    pub is_used: bool,
}

/// A type as C lays it out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub ty: Type,
    /// With the padding at the end, so also the stride of an array. Never zero.
    pub size: usize,
    pub align: usize,
    /// The integers inside that stand for something else, each behind the members that lead to it.
    pub encodings: Vec<(Vec<String>, Encoding)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A `bool` or an enumeration, for which only 0 and 1 are sure to be valid.
    Flag,
    Bfloat16,
}

impl Shape {
    pub fn scalar(scalar: Scalar) -> Self {
        Self { ty: Type::Scalar(scalar), size: scalar.size(), align: scalar.size(), encodings: Vec::new() }
    }

    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encodings: vec![(Vec::new(), encoding)], ..self }
    }

    /// A vector of OpenCL and LLVM: aligned to its size, which is rounded up to a power of two.
    pub fn vector(scalar: Scalar, width: usize) -> Option<Self> {
        let array = Self::scalar(scalar).array(width)?;
        let size = array.size.next_power_of_two();
        let ty = if (2..=4).contains(&width) { Type::Vector { scalar, width } } else { array.ty };
        Some(Self { ty, size, align: size, encodings: Vec::new() })
    }

    /// `None` if it is empty, or too large for any buffer.
    pub fn array(self, length: usize) -> Option<Self> {
        let size = self.size.checked_mul(length).filter(|&size| fits(size))?;
        let ty = Type::Array { element: Box::new(self.ty), length: Some(length), stride: self.size };
        Some(Self { ty, size, ..self })
    }

    /// Members in order, each at its own alignment. `None` as for [`Self::array`].
    pub fn record(name: &str, fields: Vec<(String, Self)>, least_align: usize) -> Option<Self> {
        let (mut members, mut encodings, mut end, mut align) = (Vec::new(), Vec::new(), 0usize, least_align.max(1));
        for (name, field) in fields {
            let offset = end.checked_next_multiple_of(field.align)?;
            (end, align) = (offset.checked_add(field.size)?, align.max(field.align));
            let inside = field.encodings.into_iter();
            encodings.extend(inside.map(|(path, encoding)| ([vec![name.clone()], path].concat(), encoding)));
            members.push(Member { name, offset, ty: field.ty });
        }
        let size = end.checked_next_multiple_of(align).filter(|&size| fits(size))?;
        Some(Self { ty: Type::Struct { name: name.into(), members, size }, size, align, encodings })
    }
}

fn fits(size: usize) -> bool {
    size > 0 && limits::BUFFER_BYTES.check(size as u64).is_ok()
}
