//! Types as they read in messages.

use super::{Count, Ty, Types, View};

impl Types {
    pub fn name(&self, ty: Ty) -> String {
        let count = |count| match count {
            Count::Fixed(count) => count.to_string(),
            _ => "override".into(),
        };
        let view = |kind: &str, View { space, store, writable }| {
            format!("{kind}<{space}, {}, {}>", self.name(store), if writable { "read_write" } else { "read" })
        };
        match ty {
            Ty::Void => "nothing".into(),
            Ty::Scalar(prim) => prim.name().into(),
            Ty::Vector(prim, width) => format!("vec{width}<{}>", prim.name()),
            Ty::Matrix(prim, columns, rows) => format!("mat{columns}x{rows}<{}>", prim.name()),
            Ty::Atomic(prim) => format!("atomic<{}>", prim.name()),
            Ty::Array(id) if self[id].count == Count::Runtime => format!("array<{}>", self.name(self[id].element)),
            Ty::Array(id) => format!("array<{}, {}>", self.name(self[id].element), count(self[id].count)),
            Ty::Struct(id) => self[id].name.chars().take(100).collect(),
            Ty::Pointer(id) => view("ptr", self[id]),
            Ty::Reference(id) => view("ref", self[id]),
            Ty::Buffer(Count::Runtime) => "buffer".into(),
            Ty::Buffer(size) => format!("buffer<{}>", count(size)),
            Ty::Texture(texture) => texture.to_string(),
            Ty::Sampler { compares } => if compares { "sampler_comparison" } else { "sampler" }.into(),
            Ty::Bindings(id) => format!("binding_array<{}>", self.name(self[id].element)),
        }
    }
}
