//! The types that a dialect and its standard headers name.

use super::Dialect;
use super::types::Class;
use kerf_model::{Encoding, Scalar, Shape};

/// A type spelled with keywords, as in `unsigned long long int`.
pub fn of_keywords(words: &[&str]) -> Class {
    let has = |word: &str| words.contains(&word);
    let integer = |signed, unsigned| if has("unsigned") { unsigned } else { signed };
    Class::Data(Shape::scalar(match () {
        () if has("void") || has("double") && has("long") => return Class::Unknown,
        () if has("bool") || has("_Bool") => return Class::Data(Shape::scalar(Scalar::U8).encoding(Encoding::Flag)),
        () if has("float") => Scalar::F32,
        () if has("double") => Scalar::F64,
        () if has("char") => integer(Scalar::I8, Scalar::U8),
        () if has("short") => integer(Scalar::I16, Scalar::U16),
        () if has("long") => integer(Scalar::I64, Scalar::U64),
        () => integer(Scalar::I32, Scalar::U32),
    }))
}

pub const KEYWORDS: [&str; 11] =
    ["void", "bool", "_Bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"];

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "char" | "int8_t" => Scalar::I8,
        "uchar" | "uint8_t" => Scalar::U8,
        "short" | "int16_t" => Scalar::I16,
        "ushort" | "uint16_t" => Scalar::U16,
        "int" | "int32_t" | "atomic_int" => Scalar::I32,
        "uint" | "uint32_t" | "atomic_uint" => Scalar::U32,
        "long" | "longlong" | "int64_t" | "ptrdiff_t" | "intptr_t" | "ssize_t" | "atomic_long" => Scalar::I64,
        "ulong" | "ulonglong" | "uint64_t" | "size_t" | "uintptr_t" | "atomic_ulong" => Scalar::U64,
        "half" | "__half" | "_Float16" | "__fp16" => Scalar::F16,
        "float" | "atomic_float" => Scalar::F32,
        "double" | "atomic_double" => Scalar::F64,
        _ => return None,
    })
}

pub fn named(name: &str, dialect: Dialect) -> Option<Class> {
    let bfloat = |shape: Shape| shape.encoding(Encoding::Bfloat16);
    let shape = match name {
        "sampler_t" => return Some(Class::Opaque("a sampler")),
        "queue_t" => return Some(Class::Opaque("a queue")),
        _ if name.starts_with("image") && name.ends_with("_t") => return Some(Class::Opaque("an image")),
        _ if name.ends_with("TextureObject_t") || name.ends_with("SurfaceObject_t") => {
            return Some(Class::Opaque("a texture or a surface"));
        }
        "dim3" => vector(Scalar::U32, 3, dialect)?,
        "cuComplex" | "cuFloatComplex" | "hipComplex" | "hipFloatComplex" => vector(Scalar::F32, 2, dialect)?,
        "cuDoubleComplex" | "hipDoubleComplex" => vector(Scalar::F64, 2, dialect)?,
        _ if name.ends_with("_bfloat16") => bfloat(Shape::scalar(Scalar::U16)),
        _ if name.ends_with("_bfloat162") => bfloat(vector(Scalar::U16, 2, dialect)?),
        _ => match scalar(name) {
            Some(scalar) => Shape::scalar(scalar),
            None => {
                let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
                vector(scalar(element)?, name[element.len()..].parse().ok()?, dialect)?
            }
        },
    };
    Some(Class::Data(shape))
}

fn vector(scalar: Scalar, width: usize, dialect: Dialect) -> Option<Shape> {
    let shape = Shape::vector(scalar, width).filter(|_| [1, 2, 3, 4, 8, 16].contains(&width))?;
    Some(match (dialect, width) {
        (_, 1) => Shape::scalar(scalar),
        (Dialect::Cuda | Dialect::Hip, 3) => Shape { size: 3 * scalar.size(), align: scalar.size(), ..shape },
        (Dialect::Cuda, _) => Shape { align: shape.align.min(16), ..shape },
        _ => shape,
    })
}

/// Whether a token suggests floats, atomics, time, assembly or the size of a subgroup.
pub fn may_vary(text: &str) -> bool {
    const PARTS: &str = "float Float double half Half fp16 fp8 Complex atom sub_group warp wavefront shfl ballot \
        activemask lane clock amdgcn native_ mma";
    let lower = text.to_ascii_lowercase();
    if text.starts_with(|c: char| c.is_ascii_digit() || c == '.') && text.contains(|c: char| c.is_ascii_digit()) {
        return lower.contains(['.', 'p']) || !lower.starts_with("0x") && lower.contains('e');
    }
    let is_math = |name: &str| super::stand_ins::MATH.split_whitespace().any(|known| known == name && name != "abs");
    let name = text.trim_matches('_');
    !text.starts_with('"')
        && (PARTS.split_whitespace().any(|part| text.contains(part))
            || ["asm", "any", "all", "any_sync", "all_sync"].contains(&name) && (name == "asm" || name != text)
            || is_math(name)
            || name.strip_suffix('f').is_some_and(is_math))
}
