//! The inputs of a buffer that the case says nothing about.
//!
//! They are directives like any other, so `kerf init` writes exactly what a bare kernel gets.
//! Saved cases rely on them: golden tests freeze every number in this file.

use crate::directive::Data;
use crate::path::{Part, Path, leaf_counts};
use crate::setup::Binding;
use crate::texture::size_limits;
use crate::values::Item;
use kerf_model::{Dimension, Encoding, Scalar, Space, TexelFormat, Texture, TextureType, Type};

/// Integers in storage are often indices or counts, so each is a valid index into a default array.
const STORAGE_INTEGERS: (&str, &str) = ("1", "256");
/// Integers in uniforms are mostly sizes; the product of two is still a valid index.
const UNIFORM_INTEGERS: (&str, &str) = ("2", "16");
/// Positive and away from zero, so that roots, logarithms and quotients are defined.
const FLOATS: (&str, &str) = ("0.25", "4");

/// The bit patterns of `FLOATS` in bfloat16.
const BFLOAT16: (&str, &str) = ("16000", "16512");

/// The workgroup size of a kernel that states none. Nothing then races or runs past a buffer.
pub const WORKGROUP_SIZE: [u32; 3] = [1; 3];

/// Dynamic shared memory, or each `local` argument, given the invocations of a workgroup.
pub fn shared_bytes(invocations: u32) -> u32 {
    invocations.saturating_mul(16).clamp(4096, 16_384)
}

/// The length of a runtime-sized array, given the invocations of the largest pass.
pub fn runtime_length(invocations: u64) -> u64 {
    invocations.max(256)
}

/// One that a kernel reads without any rounding.
pub fn texel_format(channel: Scalar) -> TexelFormat {
    TexelFormat { channels: 4, stored: channel, normalized: false, swapped: false }
}

/// A texel for each invocation, and enough of them for an integer of a uniform to be a coordinate.
pub fn texture(declared: TextureType, grid: [u64; 3]) -> Texture {
    let TextureType { dimension, access, channel, format } = declared;
    let least = if dimension == Dimension::One { 256 } else { 16 };
    let side = |axis: usize| grid[axis].clamp(least, size_limits(dimension)[axis].most) as u32;
    let size = [0, 1, 2].map(|axis| if axis < dimension.axes() { side(axis) } else { 1 });
    Texture { dimension, access, format: format.unwrap_or(texel_format(channel)), size }
}

/// One line for each part of the variable whose numbers have one type.
pub fn lines(binding: &Binding, runtime_length: u64) -> Vec<Data> {
    let mut lines = Vec::new();
    let mut path = Path { root: binding.name.clone(), parts: Vec::new() };
    let first_seed = 10_000 * u64::from(binding.slot.group) + 100 * u64::from(binding.slot.binding) + 1;
    let is_normalized = binding.texture().is_some_and(|texture| texture.format.normalized);
    visit_parts(&binding.ty, runtime_length, 1, &mut path, &mut |path, scalar, count| {
        let fields =
            || path.parts.iter().filter_map(|part| if let Part::Field(name) = part { Some(name) } else { None });
        let encoding = binding.encodings.iter().find(|(members, _)| members.iter().eq(fields())).map(|(_, it)| *it);
        let (low, high) = match binding.space {
            Space::Immediate if encoding == Some(Encoding::Flag) => ("1", "2"),
            _ if encoding == Some(Encoding::Flag) => ("0", "2"),
            _ if encoding == Some(Encoding::Bfloat16) => BFLOAT16,
            _ if scalar.is_float() => FLOATS,
            Space::Uniform | Space::Immediate => UNIFORM_INTEGERS,
            _ if is_normalized && scalar == Scalar::U16 => ("1", "65536"),
            _ if is_normalized && scalar == Scalar::I16 => ("1", "32768"),
            _ if scalar == Scalar::I8 => ("1", "128"),
            Space::ReadOnly | Space::ReadWrite => STORAGE_INTEGERS,
        };
        let seed = first_seed + lines.len() as u64;
        let items = vec![Item::Random { count, seed, range: Some((low.into(), high.into())) }];
        lines.push(Data { path: path.clone(), scalar: None, items });
    });
    lines
}

fn visit_parts(
    ty: &Type,
    runtime_length: u64,
    copies: u64,
    path: &mut Path,
    visit: &mut impl FnMut(&Path, Scalar, u64),
) {
    let mut descend = |part, ty: &Type, copies| {
        path.parts.push(part);
        visit_parts(ty, runtime_length, copies, path, visit);
        path.parts.pop();
    };
    match ty {
        Type::Struct { members, .. } => {
            members.iter().for_each(|member| descend(Part::Field(member.name.clone()), &member.ty, copies));
        }
        Type::Array { element, length, .. } if holds_struct(element) => {
            let length = length.map_or(runtime_length, |length| length as u64);
            descend(Part::Elements { start: 0, end: Some(length) }, element, copies.saturating_mul(length));
        }
        _ => {
            let (fixed, each) = leaf_counts(ty);
            let scalar = ty.sole_scalar().expect("only structs mix types");
            visit(path, scalar, copies.saturating_mul(fixed.saturating_add(each.saturating_mul(runtime_length))));
        }
    }
}

fn holds_struct(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } => holds_struct(element),
        _ => matches!(ty, Type::Struct { .. }),
    }
}
