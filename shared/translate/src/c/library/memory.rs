//! Indexing that stays in bounds, and stores that leave padding alone.

use super::types::is_padded_element;
use super::{COMPONENTS, Helper, Library, Numeric, Value};
use crate::c::code::Code;
use crate::c::dialect::{is_buffer, is_writable};
use naga::{AddressSpace, ArraySize, Handle, Type, TypeInner, VectorSize};

/// Tells apart the helpers that differ only in where their pointer points.
pub(super) fn space_name(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::WorkGroup => "workgroup",
        _ if !is_buffer(space) => "private",
        _ if is_writable(space) => "storage",
        _ => "readonly",
    }
}

impl Library<'_> {
    /// A negative index counts as a large one.
    pub fn clamp_index(&mut self, index: &Value, count: Code) -> Code {
        let arguments = [self.convert(index, naga::Scalar::U32), Numeric::U32.of(count)];
        let name = self.helper("bounded", |this| Helper {
            result: this.numeric(Numeric::U32),
            parameters: "u32 index, u32 count".to_owned(),
            body: "return index < count ? index : count - 1u;".to_owned(),
        });
        Code::call(&name, arguments.map(|argument| argument.code))
    }

    /// An element of an array or a column of a matrix. A runtime-sized array stands as its first element.
    pub fn element(&self, ty: &TypeInner, whole: &Code, index: &Code) -> Code {
        let (elements, is_padded) = match *ty {
            TypeInner::Array { base, size, .. } => {
                let elements = if size == ArraySize::Dynamic { whole.address() } else { whole.member("at") };
                (elements, is_padded_element(&self.module.types[base].inner))
            }
            _ => (whole.member("column"), matches!(ty, TypeInner::Matrix { rows: VectorSize::Tri, .. })),
        };
        if is_padded { elements.index(index).member("value") } else { elements.index(index) }
    }

    /// A component chosen at run time, of a vector in memory if `space` is given. Stepping a pointer from one member
    /// to the next would be undefined.
    pub fn component_at(&mut self, vector: &Value, space: Option<AddressSpace>, index: &Value) -> Code {
        let index = self.convert(index, naga::Scalar::U32);
        let names = &COMPONENTS[..vector.ty.size.into()];
        let choice = |access: &str| {
            let (last, others) = (names[names.len() - 1], names[..names.len() - 1].iter().enumerate());
            let tests: String = others.map(|(at, name)| format!("b == {at}u ? {access}{name} : ")).collect();
            format!("return {tests}{access}{last};")
        };
        let Some(space) = space else {
            return self.call("component", vector.ty.with_size(1), &[vector.clone(), index], |_, _| choice("a.")).code;
        };
        let name = self.helper(&format!("component_{}_{}", space_name(space), vector.ty.wgsl_name()), |this| {
            let [part, whole] =
                [vector.ty.with_size(1), vector.ty].map(|ty| this.dialect.pointer(&this.numeric(ty), space));
            Helper {
                result: part,
                parameters: format!("{whole} a, {} b", this.numeric(Numeric::U32)),
                body: choice("&a->"),
            }
        });
        Code::call(&name, [vector.code.address(), index.code]).pointee()
    }

    /// The runtime-sized array that ends a struct.
    pub fn tail(&mut self, ty: Handle<Type>, array: &naga::StructMember, space: AddressSpace, whole: &Code) -> Code {
        let wanted = format!("tail_{}_{}", space_name(space), self.type_name(ty));
        let name = self.helper(&wanted, |this| {
            let (result, bytes) = (this.pointer_to(array.ty, space), this.dialect.pointer("char", space));
            let whole = this.parameter_name("whole");
            let body = format!("return ({result})(({bytes}){whole} + {});", array.offset);
            Helper { result, parameters: format!("{} {whole}", this.pointer_to(ty, space)), body }
        });
        Code::call(&name, [whole.address()]).pointee()
    }

    /// For a helper that names the user's types, which its parameters must not hide.
    fn parameter_name(&mut self, wanted: &str) -> String {
        self.once(wanted, |_, _| {})
    }

    fn has_padding(&self, ty: Handle<Type>) -> bool {
        let types = &self.module.types;
        match types[ty].inner {
            TypeInner::Matrix { rows, .. } => rows == VectorSize::Tri,
            TypeInner::Array { base, .. } => is_padded_element(&types[base].inner) || self.has_padding(base),
            TypeInner::Struct { ref members, span } => {
                let sizes = members.iter().filter_map(|member| types[member.ty].inner.try_size(self.module.to_ctx()));
                sizes.sum::<u32>() < span || members.iter().any(|member| self.has_padding(member.ty))
            }
            _ => false,
        }
    }

    /// A statement. The host can see a buffer's padding, and WGSL never writes it.
    pub fn store_in_buffer(&mut self, ty: Handle<Type>, space: AddressSpace, place: &Code, value: &Code) -> String {
        if !self.has_padding(ty) {
            return format!("{place} = {value};");
        }
        let type_name = self.type_name(ty);
        let name = self.helper(&format!("store_{type_name}"), |this| {
            let [to, from, index] = ["to", "from", "index"].map(|name| Code::atom(this.parameter_name(name)));
            let parameters = format!("{} {to}, {type_name} {from}", this.pointer_to(ty, space));
            let (to, inner) = (to.pointee(), &this.module.types[ty].inner);
            let each =
                |count: u32, store| format!("for (unsigned int {index} = 0u; {index} < {count}u; {index}++) {store}");
            let element = |this: &Self| (this.element(inner, &to, &index), this.element(inner, &from, &index));
            let body = match *inner {
                TypeInner::Struct { ref members, .. } => {
                    let stores = members.iter().enumerate().map(|(position, member)| {
                        let name = this.member_name(ty, position);
                        this.store_in_buffer(member.ty, space, &to.member(&name), &from.member(&name))
                    });
                    stores.collect::<Vec<_>>().join("\n")
                }
                TypeInner::Array { base, size, .. } => {
                    let (to, from) = element(this);
                    each(this.array_length(size).unwrap_or(0), this.store_in_buffer(base, space, &to, &from))
                }
                _ => {
                    let (to, from) = element(this);
                    each(inner.components().unwrap_or(0), format!("{to} = {from};"))
                }
            };
            Helper { result: "void".to_owned(), parameters, body }
        });
        format!("{name}({}, {value});", place.address())
    }

    /// A statement by which the invocations share the zeroing of a workgroup variable.
    pub fn zero_workgroup_variable(&mut self, variable: &str, invocations: u64) -> String {
        let bytes = self.dialect.pointer("unsigned char", AddressSpace::WorkGroup);
        let name = self.helper("zero_together", |this| {
            let first = this.local_invocation_index();
            Helper {
                result: "void".to_owned(),
                parameters: format!("{bytes} bytes, u32 count"),
                body: format!("for (u32 at = {first}; at < count; at += {invocations}u) bytes[at] = 0;"),
            }
        });
        format!("{name}(({bytes})&{variable}, sizeof {variable});")
    }

    pub fn local_invocation_index(&mut self) -> Code {
        let body = self.dialect.spell(
            "return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);",
            "return (u32)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)));",
        );
        self.call("invocation_index", Numeric::U32, &[], |_, _| body.to_owned()).code
    }
}
