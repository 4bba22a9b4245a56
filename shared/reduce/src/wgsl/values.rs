//! What is known of a kernel's expressions, and values as WGSL writes them.

use super::outline::{Outline, Place};
use kerf_case::{Parts, Plan};
use kerf_model::{Scalar, Span};
use kerf_reference::trace::{Number, Site, Survey, Window};
use kerf_reference::{Fact, Settings, read_wgsl};
use std::collections::HashMap;

/// A kernel with its types, and with a run of it if `ref` vouches for one.
pub struct Known<'a> {
    pub outline: Outline<'a>,
    facts: HashMap<Span, Fact>,
    pub survey: Option<Survey>,
    /// The job's source has the directives before the kernel.
    offset: usize,
}

impl<'a> Known<'a> {
    pub fn new(parts: &'a Parts, plan: &Plan) -> Option<Self> {
        let (outline, facts) = (Outline::new(&parts.kernel)?, read_wgsl(&parts.kernel).ok()?.facts());
        Some(Self { outline, facts, survey: None, offset: plan.job.source.len() - parts.kernel.len() })
    }

    pub fn look_at_run(&mut self, plan: &Plan, settings: &Settings, window: Option<Window>) {
        // Showing each value takes steps of its own.
        let settings = Settings { step_budget: 4 * settings.step_budget, ..*settings };
        self.survey = Survey::new(&plan.job, &settings, window).ok();
    }

    /// Where the job's source has it.
    pub fn span(&self, place: &Place) -> Span {
        (place.start + self.offset..place.end + self.offset).into()
    }

    /// Parentheses are not an expression to the reference.
    pub fn bare(&self, mut id: usize) -> usize {
        while self.outline.expressions[id].form == super::outline::Form::Parenthesized {
            id = self.outline.expressions[id].operands[0];
        }
        id
    }

    pub fn fact(&self, id: usize) -> Option<&Fact> {
        self.facts.get(&self.outline.expressions[self.bare(id)].place.clone().into())
    }

    pub fn site(&self, id: usize) -> Option<&Site> {
        self.survey.as_ref()?.sites.get(&self.span(&self.outline.expressions[self.bare(id)].place))
    }

    /// Without a run, every statement may have.
    pub fn has_run(&self, statement: usize) -> bool {
        let start = self.span(&self.outline.statements[statement].place).start;
        self.survey.as_ref().is_none_or(|survey| survey.statements.get(&start).is_some_and(|&count| count > 0))
    }

    /// The first value that an expression had.
    pub fn first_value(&self, id: usize) -> Option<String> {
        compose(&self.fact(id)?.ty, &self.site(id)?.first, |number| Some(literal(number)))
    }

    /// That, or else any value of its type.
    pub fn stand_in(&self, id: usize) -> Option<String> {
        self.first_value(id).or_else(|| Some(zero(&self.fact(id)?.ty)))
    }
}

pub fn zero(ty: &str) -> String {
    let scalar = Scalar::NUMBERS.into_iter().chain([Scalar::Bool]).find(|scalar| scalar.name() == ty);
    scalar.map_or_else(
        || format!("{}()", short_name(ty)),
        |scalar| literal(&Number { scalar, bits: 0, leeway: kerf_model::Leeway::Exact }),
    )
}

/// `vec3u` for `vec3<u32>`.
pub fn short_name(ty: &str) -> String {
    let suffixes = [("<u32>", 'u'), ("<i32>", 'i'), ("<f32>", 'f'), ("<f16>", 'h')];
    let short = suffixes.iter().find_map(|(long, letter)| Some(format!("{}{letter}", ty.strip_suffix(long)?)));
    short.filter(|_| is_composite(ty)).unwrap_or_else(|| ty.into())
}

pub fn is_composite(ty: &str) -> bool {
    (ty.starts_with("vec") || ty.starts_with("mat")) && ty.ends_with('>')
}

/// A scalar, vector or matrix of these numbers.
pub fn compose(ty: &str, numbers: &[Number], mut write: impl FnMut(&Number) -> Option<String>) -> Option<String> {
    let is_finite = |number: &Number| !number.scalar.is_float() || number.scalar.to_f64(number.bits).is_finite();
    match numbers {
        _ if !numbers.iter().all(is_finite) => None,
        [only] if only.scalar.name() == ty => write(only),
        [first, ..] if is_composite(ty) => {
            let is_splat = ty.starts_with("vec") && numbers.iter().all(|number| number.bits == first.bits);
            let parts: Option<Vec<_>> = numbers[..if is_splat { 1 } else { numbers.len() }].iter().map(write).collect();
            Some(format!("{}({})", short_name(ty), parts?.join(", ")))
        }
        _ => None,
    }
}

/// Exactly this number. A float that has no short decimal is written in hex, which no compiler rounds.
pub fn literal(&Number { scalar, bits, .. }: &Number) -> String {
    let suffix = match scalar {
        Scalar::Bool => "",
        Scalar::U32 => "u",
        Scalar::I32 => "i",
        Scalar::F32 => "f",
        Scalar::F16 => "h",
        Scalar::U64 => "lu",
        Scalar::I64 => "li",
        _ => "lf",
    };
    let (number, decimal) = (scalar.to_f64(bits), scalar.decimal(bits));
    let digits = match scalar {
        _ if scalar.is_signed_integer() && bits == scalar.mask() / 2 + 1 => return format!("{scalar}({decimal})"),
        _ if !scalar.is_float() => decimal,
        _ if (number * 1024.0).fract() == 0.0 && number.abs() < 1e6 => number.to_string(),
        _ => {
            let (wide, sign) = (number.to_bits(), if number < 0.0 { "-" } else { "" });
            let fraction = format!("{:013x}", wide & ((1 << 52) - 1));
            format!("{sign}0x1.{}p{}", fraction.trim_end_matches('0'), (wide >> 52 & 0x7ff) as i32 - 1023)
        }
    };
    if digits.starts_with('-') { format!("({digits}{suffix})") } else { digits + suffix }
}
