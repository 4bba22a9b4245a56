//! One buffer of a script and its expectations. Amber gives a buffer one type, so a buffer with several is declared
//! as unsigned integers, and checked by its bits as far as that goes.

use super::is_word;
use crate::quote::wrapped;
use crate::repro::expected::Expected;
use crate::repro::range::Range;
use crate::repro::spell;
use kerf_model::{Buffer, Dimension, Scalar, TexelFormat, Texture};

const NUMBERS_IN_A_LINE: usize = 8;

pub struct Data {
    pub name: String,
    pub declaration: String,
    pub expectations: Vec<String>,
    /// What those say.
    pub checked: Expected,
}

impl Data {
    pub fn new(index: usize, buffer: &Buffer, expected: &Expected) -> Result<Self, String> {
        // The number keeps it apart from the others, and from Amber's own words.
        let name = format!("{}_{index}", if is_word(&buffer.name) { &buffer.name } else { "buffer" });
        let (scalar, channels) = match buffer.texture {
            Some(Texture { format, .. }) => (format.stored, format.channels.into()),
            None => (declared_type(&buffer.bytes, expected), 1),
        };
        let declaration = declaration(&name, buffer, scalar)?;
        let is_by_number = expected.nmse.is_none() && expected.unordered.is_none();
        let numbers = expected.numbers.iter().filter(|_| is_by_number);
        let numbers: Vec<_> = numbers.flat_map(|&(offset, range)| retyped(offset, range, scalar)).collect();
        let stride = channels * scalar.size();
        let texels = numbers.chunk_by(|a, b| a.0 / stride == b.0 / stride);
        let elements: Vec<_> = texels.filter_map(|known| whole_element(known, channels)).collect();
        let is_exact = |element: &[(usize, Range)]| element.iter().all(|(_, range)| range.low == range.high);
        let mut expectations = Vec::new();
        for run in elements.chunk_by(|a, b| b[0].0 == a[0].0 + stride && is_exact(a) == is_exact(b)) {
            for line in run.concat().chunks(NUMBERS_IN_A_LINE) {
                let expect = |comparison: &str, bits: &dyn Fn(&Range) -> u64| {
                    let values: Vec<String> = line.iter().map(|(_, range)| literal(scalar, bits(range))).collect();
                    format!("EXPECT {name} IDX {} {comparison} {}", line[0].0, values.join(" "))
                };
                if is_exact(&run[0]) {
                    expectations.push(expect("EQ", &|range| range.low));
                    continue;
                }
                expectations.extend([expect("GE", &|range| range.low), expect("LE", &|range| range.high)]);
                // In Amber a NaN passes both of those.
                expectations.extend(scalar.is_float().then(|| expect("NE", &|_| scalar.nearest(f64::NAN))));
            }
        }
        let checked = Expected { numbers: elements.concat(), ..Expected::default() };
        Ok(Self { name, declaration, expectations, checked })
    }
}

/// An `EXPECT` starts at a texel and cannot pass over a channel, but it can let an integer be anything.
fn whole_element(known: &[(usize, Range)], channels: usize) -> Option<Vec<(usize, Range)>> {
    let (offset, Range { scalar, .. }) = known[0];
    let start = offset - offset % (channels * scalar.size());
    let channel = |at: usize| {
        let any = (!scalar.is_float()).then(|| (at, Range::whole(scalar)));
        known.iter().find(|(offset, _)| *offset == at).copied().or(any)
    };
    (start..).step_by(scalar.size()).take(channels).map(channel).collect()
}

fn numbers(bytes: &[u8], scalar: Scalar) -> impl Iterator<Item = u64> {
    (0..bytes.len()).step_by(scalar.size()).filter_map(move |offset| scalar.read(bytes, offset))
}

/// Amber has no way to write an infinity or a NaN's bits.
fn can_write(bytes: &[u8], scalar: Scalar) -> bool {
    bytes.len().is_multiple_of(scalar.size()) && numbers(bytes, scalar).all(|bits| scalar.to_f64(bits).is_finite())
}

fn declared_type(bytes: &[u8], expected: &Expected) -> Scalar {
    let mut types = expected.numbers.iter().map(|(_, range)| range.scalar);
    let (first, smallest) = (types.clone().next(), types.clone().map(Scalar::size).min().unwrap_or(4));
    let is_finite = |(_, it): &(usize, Range)| [it.low, it.high].iter().all(|&end| it.scalar.to_f64(end).is_finite());
    // Amber converts halves through `float`, loosely, and lets equal doubles differ a little.
    let own = first.filter(|&first| !matches!(first, Scalar::F16 | Scalar::F64) && types.all(|it| it == first));
    let unsigned = [Scalar::U64, Scalar::U32, Scalar::U16].into_iter().filter(|it| it.size() <= smallest);
    let own = own.filter(|_| expected.numbers.iter().all(is_finite));
    own.into_iter().chain(unsigned).find(|&scalar| can_write(bytes, scalar)).unwrap_or(Scalar::U8)
}

/// What can be said of a number in numbers of the buffer's type, which is never more than `range` says.
fn retyped(offset: usize, range: Range, to: Scalar) -> Vec<(usize, Range)> {
    let Range { scalar, low, high } = range;
    let is_finite = [low, high].iter().all(|&end| scalar.to_f64(end).is_finite());
    if !offset.is_multiple_of(to.size()) || range.wraps() || scalar.to_f64(low).is_nan() {
        return Vec::new();
    }
    if scalar == to {
        return is_finite.then_some((offset, range)).into_iter().collect();
    }
    // The bits of the range, if they are in one piece. Around zero a float's are not, but they have a greatest.
    let sign = scalar.mask() ^ (scalar.mask() >> 1);
    let (low, high) = match scalar.is_float() {
        _ if to.is_float() || to.is_signed_integer() => return Vec::new(),
        true if range.admits(0) => (0, low | sign),
        true => (low.min(high), low.max(high)),
        false if low > high => return Vec::new(),
        false => (low, high),
    };
    // From the top down, each part is bounded as long as those above it are fixed.
    let mut parts = Vec::new();
    for place in (0..scalar.size()).step_by(to.size()).rev().filter(|_| to.size() <= scalar.size()) {
        let [low, high] = [low, high].map(|bits| (bits >> (8 * place)) & to.mask());
        parts.insert(0, (offset + place, Range { scalar: to, low, high }));
        if low != high {
            break;
        }
    }
    parts
}

/// To Amber a number without a point is an integer.
fn literal(scalar: Scalar, bits: u64) -> String {
    let text = spell::number(scalar, bits);
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

fn declaration(name: &str, Buffer { bytes, texture, .. }: &Buffer, scalar: Scalar) -> Result<String, String> {
    if !can_write(bytes, scalar) {
        return Err("Amber cannot fill an image with an infinity or a NaN".into());
    }
    let values: Vec<u64> = numbers(bytes, scalar).collect();
    let is_uniform = values.iter().all(|&bits| bits == values[0]);
    let contents = if is_uniform {
        format!("FILL {}", literal(scalar, values[0]))
    } else {
        let text = values.iter().map(|&bits| literal(scalar, bits)).collect::<Vec<_>>().join(" ");
        format!("DATA\n  {}\nEND", wrapped(&text).join("\n  "))
    };
    let Some(Texture { dimension, format, size: [width, height, depth], .. }) = *texture else {
        let ty = match scalar {
            Scalar::F32 => "float".into(),
            _ => format!("{}int{}", if scalar.is_signed_integer() { "" } else { "u" }, 8 * scalar.size()),
        };
        let size = if is_uniform { format!("SIZE {} ", values.len()) } else { String::new() };
        return Ok(format!("BUFFER {name} DATA_TYPE {ty} {size}{contents}"));
    };
    let shape = match dimension {
        Dimension::One => format!("DIM_1D WIDTH {width}"),
        Dimension::Two => format!("DIM_2D WIDTH {width} HEIGHT {height}"),
        Dimension::Three => format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"),
        Dimension::Layers => return Err("Amber has no images with layers".into()),
    };
    Ok(format!("IMAGE {name} FORMAT {} {shape} {contents}", vulkan_name(format)))
}

/// Such as `R8G8B8A8_UNORM`.
fn vulkan_name(TexelFormat { channels, stored, normalized, swapped }: TexelFormat) -> String {
    let order = if swapped { "BGRA" } else { &"RGBA"[..channels.into()] };
    let channels: String = order.chars().map(|channel| format!("{channel}{}", 8 * stored.size())).collect();
    let kind = match (stored.is_signed_integer(), normalized) {
        _ if stored.is_float() => "SFLOAT",
        (false, false) => "UINT",
        (true, false) => "SINT",
        (false, true) => "UNORM",
        (true, true) => "SNORM",
    };
    format!("{channels}_{kind}")
}
