//! Turns a list of values into bit patterns.
//!
//! Saved cases outlive releases, so what `random` and `edges` give is frozen by golden tests.

use crate::files::{Array, Files};
use crate::number;
use crate::values::Item;
use kerf_model::Scalar;

/// An item whose length is known.
pub struct Run<'a> {
    pub count: u64,
    source: Source<'a>,
    /// What the text came to for the type that was last asked for.
    resolved: Option<(Scalar, i128, i128)>,
}

enum Source<'a> {
    Literal(&'a str),
    Iota,
    Random { seed: u64, range: Option<&'a (String, String)> },
    Edges,
    File(Array),
}

impl<'a> Run<'a> {
    /// `scalar` is the type of all its values, if they have just one.
    pub fn new(item: &'a Item, scalar: Option<Scalar>, files: &dyn Files) -> Result<Self, String> {
        let (count, source) = match item {
            Item::Literal { text, count } => (*count, Source::Literal(text)),
            Item::Iota(count) => (*count, Source::Iota),
            Item::Random { count, seed, range } => (*count, Source::Random { seed: *seed, range: range.as_ref() }),
            Item::Edges(count) => (*count, Source::Edges),
            Item::File(name) => {
                let scalar =
                    scalar.ok_or("`file()` fills numbers of one type: name the type, or a field that has one")?;
                let array = Array::open(name, scalar, files)?;
                (array.count, Source::File(array))
            }
        };
        Ok(Self { count, source, resolved: None })
    }

    /// Reads what the run needs from outside. Its size has been checked by now.
    pub fn load(&mut self, files: &dyn Files) -> Result<(), String> {
        if let Source::File(array) = &mut self.source { array.load(files) } else { Ok(()) }
    }

    pub fn value(&mut self, index: u64, scalar: Scalar) -> Result<u64, String> {
        Ok(match &self.source {
            Source::Literal(_) => self.resolve(scalar)?.0 as u64,
            Source::Iota if scalar.is_float() => scalar.nearest(index as f64),
            Source::Iota => index & scalar.mask(),
            &Source::Random { seed, .. } => {
                let (low, high) = self.resolve(scalar)?;
                random(splitmix64(seed, index), scalar, low, high)
            }
            Source::Edges => edge(index, scalar),
            Source::File(array) => array.value(index),
        })
    }

    /// A literal's bits, or a range's ends: bit patterns for floats, numbers for integers.
    fn resolve(&mut self, scalar: Scalar) -> Result<(i128, i128), String> {
        if let Some((_, low, high)) = self.resolved.filter(|(known, ..)| *known == scalar) {
            return Ok((low, high));
        }
        let (low, high) = match self.source {
            Source::Literal(text) => (number::bits(text, scalar)?.into(), 0),
            Source::Random { range: Some((low, high)), .. } => range(low, high, scalar)?,
            _ if scalar.is_float() => (scalar.nearest(-1.0).into(), scalar.nearest(1.0).into()),
            _ => whole_range(scalar),
        };
        self.resolved = Some((scalar, low, high));
        Ok((low, high))
    }
}

fn whole_range(scalar: Scalar) -> (i128, i128) {
    let values = i128::from(scalar.mask()) + 1;
    if scalar.is_signed_integer() { (-values / 2, values / 2) } else { (0, values) }
}

fn range(low: &str, high: &str, scalar: Scalar) -> Result<(i128, i128), String> {
    let ends = if scalar.is_float() {
        let (low, high) = (number::bits(low, scalar)?, number::bits(high, scalar)?);
        let (from, to) = (scalar.to_f64(low), scalar.to_f64(high));
        (from.is_finite() && to.is_finite() && from < to).then_some((low.into(), high.into()))
    } else {
        let (least, past_most) = whole_range(scalar);
        let ends = number::integer(low).zip(number::integer(high));
        ends.filter(|&(low, high)| least <= low && low < high && high <= past_most)
    };
    ends.ok_or_else(|| format!("`{low}..{high}` is not a range of {scalar} with LO below HI"))
}

/// The value at `index` of the SplitMix64 sequence that starts from `seed`.
fn splitmix64(seed: u64, index: u64) -> u64 {
    let mut state = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

fn random(noise: u64, scalar: Scalar, low: i128, high: i128) -> u64 {
    if !scalar.is_float() {
        let step = (u128::from(noise) * (high - low) as u128) >> 64;
        return (low + step as i128) as u64 & scalar.mask();
    }
    let (from, to) = (scalar.to_f64(low as u64), scalar.to_f64(high as u64));
    let share = (noise >> 11) as f64 / (1u64 << 53) as f64;
    let bits = scalar.nearest(from * (1.0 - share) + to * share);
    // Rounding may reach HI, which the range leaves out.
    if (from..to).contains(&scalar.to_f64(bits)) { bits } else { low as u64 }
}

/// The values at which arithmetic tends to go wrong, over and over.
fn edge(index: u64, scalar: Scalar) -> u64 {
    let width = 8 * scalar.size() as u64;
    let (all, sign) = (scalar.mask(), 1 << (width - 1));
    let table = if scalar.is_float() {
        let (one, half, infinity) = (scalar.nearest(1.0), scalar.nearest(0.5), scalar.nearest(f64::INFINITY));
        let least_normal = one - half;
        let (largest, nan) = (infinity - 1, infinity | least_normal >> 1);
        [
            0,
            one,
            sign | one,
            sign,
            half,
            one + 1,
            one - 1,
            largest,
            sign | largest,
            least_normal,
            sign | least_normal,
            least_normal - 1,
            1,
            infinity,
            sign | infinity,
            nan,
        ]
    } else {
        let half_word = 1 << (width / 2);
        [
            0,
            1,
            all,
            sign,
            sign - 1,
            2,
            all - 1,
            sign + 1,
            width - 1,
            width,
            width + 1,
            half_word - 1,
            half_word,
            half_word >> 1,
            all / 3,
            all / 3 * 2,
        ]
    };
    table[(index % table.len() as u64) as usize]
}
