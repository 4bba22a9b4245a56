//! The values of numeric literals.

use crate::arithmetic::Format;
use kerf_model::Scalar;
use wgsl_parse::lexer::Token;

pub fn number(text: &str) -> Result<Token, String> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let body = hex.unwrap_or(text);
    // Before a binary exponent, `f` is a hexadecimal digit.
    let takes_float_suffix = hex.is_none_or(|digits| digits.contains(['p', 'P']));
    let suffixes = ["li", "lu", "i", "u", "lf", "f", "h"];
    let suffix = suffixes[..if takes_float_suffix { 7 } else { 4 }]
        .iter()
        .copied()
        .find(|suffix| body.ends_with(suffix))
        .unwrap_or("");
    let digits = &body[..body.len() - suffix.len()];
    let radix = if hex.is_some() { 16 } else { 10 };
    let is_whole = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
    let shown: String = text.chars().take(40).collect();
    let malformed = || format!("`{shown}` is not a number");
    if is_whole && hex.is_none() && digits.len() > 1 && digits.starts_with('0') {
        return Err(format!("`{shown}` has a leading zero"));
    }
    let token = match suffix {
        "" | "i" | "u" | "li" | "lu" if is_whole => {
            u64::from_str_radix(digits, radix).ok().and_then(|value| integer(value, suffix))
        }
        "i" | "u" | "li" | "lu" => return Err(malformed()),
        _ if hex.is_some() => {
            let (value, exact) = hex_float(digits).ok_or_else(malformed)?;
            let narrow = |ty| Format::of(ty).decode(Format::of(ty).encode(value));
            let held = match suffix {
                "f" => exact && narrow(Scalar::F32) == value,
                "h" => exact && narrow(Scalar::F16) == value,
                _ => true,
            };
            float(value, value as f32, suffix).filter(|_| held)
        }
        _ => float(digits.parse().map_err(|_| malformed())?, digits.parse().map_err(|_| malformed())?, suffix),
    };
    token.ok_or_else(|| format!("`{shown}` does not fit its type"))
}

fn integer(value: u64, suffix: &str) -> Option<Token> {
    match suffix {
        "i" => value.try_into().ok().map(Token::I32),
        "u" => value.try_into().ok().map(Token::U32),
        "li" => value.try_into().ok().map(Token::I64),
        "lu" => Some(Token::U64(value)),
        _ => value.try_into().ok().map(Token::AbstractInt),
    }
}

fn float(double: f64, single: f32, suffix: &str) -> Option<Token> {
    match suffix {
        "f" => single.is_finite().then_some(Token::F32(single)),
        "h" => (single < 65520.0).then_some(Token::F16(single)),
        "lf" => double.is_finite().then_some(Token::F64(double)),
        _ => double.is_finite().then_some(Token::AbstractFloat(double)),
    }
}

/// The nearest `f64`, and whether that is the value itself.
fn hex_float(text: &str) -> Option<(f64, bool)> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let magnitude = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if (whole.is_empty() && fraction.is_empty())
        || magnitude.is_empty()
        || !magnitude.bytes().all(|digit| digit.is_ascii_digit())
    {
        return None;
    }
    let magnitude = magnitude.parse().unwrap_or(i32::MAX).min(1 << 28);
    let mut scale = if exponent.starts_with('-') { -magnitude } else { magnitude } - 4 * fraction.len() as i32;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // Digits that no longer fit only break a tie.
            significand |= digit.min(1);
            scale += 4;
        }
    }
    let value = libm::scalbn(significand as f64, scale);
    Some((value, libm::scalbn(value, -scale) as u128 == u128::from(significand)))
}
