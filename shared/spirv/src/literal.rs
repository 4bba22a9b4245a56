//! Numbers and strings, between text and words. Text is read as `spirv-as` reads it.

use rspirv::spirv::FPEncoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Integer { width: u32, signed: bool },
    Float { width: u32, fraction_bits: u32 },
}

impl NumberType {
    pub(crate) const WORD: Self = Self::Integer { width: 32, signed: false };
    pub(crate) const F32: Self = Self::Float { width: 32, fraction_bits: 23 };

    pub(crate) fn integer(width: u32, signed: bool) -> Option<Self> {
        (1..=64).contains(&width).then_some(Self::Integer { width, signed })
    }

    pub(crate) fn float(width: u32, encoding: Option<u32>) -> Option<Self> {
        let fraction_bits = match (width, encoding.map(FPEncoding::from_u32)) {
            (16, None) => 10,
            (32, None) => 23,
            (64, None) => 52,
            (16, Some(Some(FPEncoding::BFloat16KHR))) => 7,
            _ => return None,
        };
        Some(Self::Float { width, fraction_bits })
    }

    pub(crate) fn words(self) -> usize {
        let (Self::Integer { width, .. } | Self::Float { width, .. }) = self;
        width.div_ceil(32) as usize
    }

    /// The bits of a literal; a signed one is extended to its last word.
    pub(crate) fn parse(self, text: &str) -> Result<u64, String> {
        let (negative, digits) = text.strip_prefix('-').map_or((false, text.trim_start_matches('+')), |it| (true, it));
        let hex = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        match self {
            Self::Integer { width, signed } => {
                let radix = if digits.starts_with('0') { 8 } else { 10 };
                let magnitude =
                    hex.map_or_else(|| u64::from_str_radix(digits, radix), |it| u64::from_str_radix(it, 16));
                let magnitude = i128::from(magnitude.map_err(|_| "is not a whole number of at most 64 bits")?);
                let span = 1i128 << width;
                let value = match magnitude {
                    _ if negative => -magnitude,
                    // Hex gives the bit pattern.
                    _ if signed && hex.is_some() && (span / 2..span).contains(&magnitude) => magnitude - span,
                    _ => magnitude,
                };
                if !(if signed { -span / 2..span / 2 } else { 0..span }).contains(&value) {
                    return Err(format!("does not fit in {}{width}", if signed { "i" } else { "u" }));
                }
                Ok(value as u64 & (u64::MAX >> (64 - 32 * self.words())))
            }
            Self::Float { width, fraction_bits } => {
                let format = Format { exponent_bits: width - 1 - fraction_bits, fraction_bits };
                let bits = hex.map_or_else(|| format.decimal(digits), |digits| format.hex(digits));
                let bits = bits.ok_or_else(|| format!("is not a float of {width} bits"))?;
                Ok(bits | u64::from(negative) << (width - 1))
            }
        }
    }

    /// Text that [`Self::parse`] reads back, unless the unused bits are set.
    pub(crate) fn text(self, bits: u64) -> Option<String> {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        let text = match self {
            Self::Integer { signed: false, .. } => bits.to_string(),
            Self::Integer { width: ..=32, .. } => (bits as i32).to_string(),
            Self::Integer { .. } => (bits as i64).to_string(),
            Self::Float { width: 32, .. } if single.is_normal() || single == 0.0 => format!("{single:?}"),
            Self::Float { width: 64, .. } if double.is_normal() || double == 0.0 => format!("{double:?}"),
            Self::Float { width, fraction_bits } => {
                let sign = if bits >> (width - 1) == 0 { "" } else { "-" };
                let format = Format { exponent_bits: width - 1 - fraction_bits, fraction_bits };
                format!("{sign}{}", format.hex_text(bits))
            }
        };
        (self.parse(&text) == Ok(bits)).then_some(text)
    }
}

/// A binary float without its sign. The exponent past the largest spells infinities and NaNs.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn decimal(self, digits: &str) -> Option<u64> {
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        if self.fraction_bits == 52 {
            return digits.parse().ok().filter(|value: &f64| value.is_finite()).map(f64::to_bits);
        }
        let bits = digits.parse().ok().filter(|value: &f32| value.is_finite())?.to_bits();
        let (exponent, fraction) = (i64::from(bits >> 23), u128::from(bits & 0x7f_ffff));
        let narrowed = self.encode(fraction | u128::from(exponent > 0) << 23, exponent.max(1) - 150)?;
        ((narrowed >> self.fraction_bits) as i64 <= 2 * self.bias()).then_some(narrowed)
    }

    fn hex(self, digits: &str) -> Option<u64> {
        let (mantissa, exponent) = digits.split_once(['p', 'P'])?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.trim_end_matches('0');
        let mantissa = u128::from_str_radix(&format!("0{whole}{fraction}"), 16).ok()?;
        self.encode(mantissa, i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64)
    }

    /// `mantissa * 2^exponent`, rounded toward zero.
    fn encode(self, mantissa: u128, exponent: i64) -> Option<u64> {
        let Some(top) = mantissa.checked_ilog2() else { return Some(0) };
        let biased = (exponent + i64::from(top) + self.bias()).max(1);
        if biased > 2 * self.bias() + 1 {
            return None;
        }
        let shift = biased - self.bias() - i64::from(self.fraction_bits) - exponent;
        let significand = if shift < 0 { mantissa << -shift } else { mantissa.unbounded_shr(shift.min(128) as u32) };
        // The leading one, where there is one, adds the last step of the exponent.
        Some(((biased as u64 - 1) << self.fraction_bits) + significand as u64)
    }

    fn hex_text(self, bits: u64) -> String {
        let biased = (bits >> self.fraction_bits) & ((1 << self.exponent_bits) - 1);
        let significand = bits & ((1 << self.fraction_bits) - 1) | u64::from(biased > 0) << self.fraction_bits;
        let Some(top) = significand.checked_ilog2() else { return "0x0p+0".into() };
        let exponent = biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits - top);
        let fraction = format!(".{:016x}", significand.unbounded_shl(64 - top));
        format!("0x1{}p{exponent:+}", fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}

pub fn words_of(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The string that `words` start with, and how many of them it takes.
pub fn string_of(words: &[u32]) -> Option<(Vec<u8>, usize)> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    let count = bytes.len() / 4 + 1;
    (count <= words.len()).then_some((bytes, count))
}
