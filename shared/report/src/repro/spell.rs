//! Inputs and expected values as the text that the programs read when they start. A million numbers in a string
//! compile at once, where an array of them may take minutes.

use super::expected::{Expected, Unordered};
use super::range::Range;
use kerf_model::Scalar;

/// Such as `7 0x3f800000 0*62`. The last word may be used only in part.
pub fn words(bytes: &[u8]) -> String {
    let mut padded = bytes.to_vec();
    padded.resize(bytes.len().next_multiple_of(4), 0);
    kerf_case::spell(&padded, Scalar::U32)
}

/// Such as `u32 7 0*3 _*4 f32 1.5..1.75`, in which `_` is a byte that may hold anything.
pub fn expected(expected: &Expected) -> String {
    let (mut words, mut end, mut scalar) = (Vec::new(), 0, None);
    let times = |word: String, count: usize| if count == 1 { word } else { format!("{word}*{count}") };
    for run in expected.numbers.chunk_by(|(offset, range), next| *next == (offset + range.scalar.size(), *range)) {
        let (offset, range) = run[0];
        words.extend((offset > end).then(|| times("_".into(), offset - end)));
        words.extend((scalar != Some(range.scalar)).then(|| range.scalar.to_string()));
        words.push(times(ends(range), run.len()));
        (end, scalar) = (offset + run.len() * range.scalar.size(), Some(range.scalar));
    }
    words.join(" ")
}

/// Such as `u32@0 f32@4`.
pub fn fields(unordered: &Unordered) -> String {
    unordered.fields.iter().map(|field| format!("{}@{}", field.scalar, field.offset)).collect::<Vec<_>>().join(" ")
}

fn ends(Range { scalar, low, high }: Range) -> String {
    if low == high { number(scalar, low) } else { format!("{}..{}", number(scalar, low), number(scalar, high)) }
}

/// The programs read a float as a double, and round that only for an `f32`.
pub fn number(scalar: Scalar, bits: u64) -> String {
    let short = scalar.decimal(bits);
    let reads_back = scalar == Scalar::F32 && short.parse().is_ok_and(|value| scalar.nearest(value) == bits);
    if !scalar.is_float() || reads_back { short } else { format!("{:?}", scalar.to_f64(bits)) }
}
