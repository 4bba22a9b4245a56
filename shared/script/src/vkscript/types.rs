//! VkScript's data types, which are GLSL's.

use crate::format::Shape;
use kerf_model::Scalar::{self, *};

/// Each scalar's name, and what stands before `vec` or `mat` for it.
const SCALARS: [(&str, &str, Scalar); 11] = [
    ("float", "", F32),
    ("double", "d", F64),
    ("float16_t", "f16", F16),
    ("int", "i", I32),
    ("uint", "u", U32),
    ("int8_t", "i8", I8),
    ("uint8_t", "u8", U8),
    ("int16_t", "i16", I16),
    ("uint16_t", "u16", U16),
    ("int64_t", "i64", I64),
    ("uint64_t", "u64", U64),
];

pub fn shape(name: &str, is_array: bool) -> Option<Shape> {
    let count =
        |digit: &str| if digit.is_empty() { Some(4) } else { digit.parse().ok().filter(|n| (2..=4).contains(n)) };
    let prefixed = |prefix: &str| SCALARS.iter().find(|known| known.1 == prefix).map(|known| known.2);
    let (scalar, columns, rows) = if let Some((prefix, rows)) = name.split_once("vec") {
        (prefixed(prefix)?, 1, count(rows)?)
    } else if let Some((prefix, size)) = name.split_once("mat") {
        let (columns, rows) = size.split_once('x').unwrap_or((size, size));
        (prefixed(prefix).filter(|scalar| scalar.is_float())?, count(columns)?, count(rows)?)
    } else {
        (SCALARS.iter().find(|known| known.0 == name)?.2, 1, 1)
    };
    Some(Shape::Numbers { scalar, columns, rows, is_array })
}
