//! One number, from text to a bit pattern.

use crate::error::clip;
use kerf_model::Scalar;
use std::num::IntErrorKind;

/// A count, size or seed.
pub fn count(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let parsed = hex_digits(text).map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => format!("`{}` is too large", clip(text)),
        IntErrorKind::Empty => "a whole number is missing".into(),
        _ => format!("`{}` is not a whole number of 0 or more", clip(text)),
    })
}

/// Hex is the bit pattern itself, for floats too. WGSL's suffixes are allowed.
pub fn bits(text: &str, scalar: Scalar) -> Result<u64, String> {
    let refuse = |why: &str| format!("`{}` {why} {scalar}", clip(text));
    if scalar == Scalar::Bool {
        return match text.to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(1),
            "false" | "0" => Ok(0),
            _ => Err(refuse("is not a value of type")),
        };
    }
    if let Some(digits) = hex_digits(text) {
        return match u128::from_str_radix(digits.strip_suffix(['u', 'i']).unwrap_or(digits), 16) {
            Ok(bits) if bits <= scalar.mask().into() => Ok(bits as u64),
            Ok(_) => Err(refuse("does not fit in")),
            Err(_) => Err(refuse("is not a bit pattern of type")),
        };
    }
    if scalar.is_float() {
        let is_decimal = text.contains(|c: char| c.is_ascii_digit());
        let digits = text.strip_suffix(['f', 'h']).filter(|_| is_decimal).unwrap_or(text);
        // Going through f64 would round an f32 twice.
        let parsed = if scalar == Scalar::F32 { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
        let bits = scalar.nearest(parsed.map_err(|_| refuse("is not a number of type"))?);
        return if is_decimal && scalar.to_f64(bits).is_infinite() { Err(refuse("does not fit in")) } else { Ok(bits) };
    }
    let value = integer(text).ok_or_else(|| refuse("is not a whole number, as it must be for"))?;
    let bits = value as u64 & scalar.mask();
    if scalar.integer(bits) == value { Ok(bits) } else { Err(refuse("does not fit in")) }
}

/// A whole number of any size that a type could hold, or one more.
pub fn integer(text: &str) -> Option<i128> {
    let text = text.strip_suffix(['u', 'i']).unwrap_or(text);
    hex_digits(text).map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
}

fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}
