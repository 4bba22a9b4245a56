//! What expressions end in: literals, inputs, and parts of variables.

use super::types::{Scalar, Shape, Ty};
use super::{INPUTS, Role, Variable, Writer};
use crate::Feature;

impl Writer<'_> {
    pub fn leaf(&mut self, ty: Ty) -> String {
        let plain = self.plain_leaf(ty);
        let special = match self.dice.below(4) {
            0 if self.is_constant => Some(format!("{ty}()")),
            0 => None,
            _ => self.place(&Shape::Plain(ty), false),
        };
        self.allowed(special.unwrap_or_else(|| plain.clone()), plain)
    }

    /// It has no index that needs a leaf in turn.
    pub fn plain_leaf(&mut self, ty: Ty) -> String {
        if self.is_constant {
            return self.literal(ty);
        }
        let is_whole = |variable: &&Variable| variable.shape == Shape::Plain(ty) && variable.role != Role::Constant;
        let names: Vec<String> = self.variables.iter().filter(is_whole).map(|it| it.name.clone()).collect();
        if names.is_empty() || self.dice.one_in(4) { self.load(ty) } else { self.dice.pick(&names) }
    }

    pub fn load(&mut self, ty: Ty) -> String {
        if ty.scalar.is_float() {
            return self.exact_float(ty, false);
        }
        self.each_lane(ty, |writer| {
            let word = writer.input("words");
            match ty.scalar {
                Scalar::U32 => word,
                Scalar::Bool => format!("({word} > 0xffffu)"),
                Scalar::I64 => format!("i64(i32({word}))"),
                other => format!("{other}({word})"),
            }
        })
    }

    pub fn exact_float(&mut self, ty: Ty, is_extreme: bool) -> String {
        let buffer = match (ty.scalar, is_extreme) {
            (Scalar::F32, false) => "floats",
            (Scalar::F32, true) => "extremes",
            (_, false) => "halves",
            (_, true) => "extreme_halves",
        };
        self.each_lane(ty, |writer| writer.input(buffer))
    }

    /// Half of them are the same for every invocation, which compilers treat differently.
    fn input(&mut self, buffer: &str) -> String {
        let at = self.dice.below(INPUTS);
        match self.is_in_main && self.dice.one_in(2) {
            true => format!("{buffer}[(id + {at}u) & {}u]", INPUTS - 1),
            false => format!("{buffer}[{at}]"),
        }
    }

    pub fn each_lane(&mut self, ty: Ty, mut lane: impl FnMut(&mut Self) -> String) -> String {
        let count = if self.dice.one_in(3) { 1 } else { ty.lanes };
        let lanes = Vec::from_iter((0..count).map(|_| lane(self))).join(", ");
        if ty.lanes == 1 { lanes } else { format!("{ty}({lanes})") }
    }

    pub fn literal(&mut self, ty: Ty) -> String {
        self.each_lane(ty, |writer| writer.number(ty.scalar, false))
    }

    /// A divisor is not 0, and not -1 either, since the least integer over that is an error in a constant.
    pub fn number(&mut self, scalar: Scalar, is_divisor: bool) -> String {
        let bits = scalar.bits();
        let signed = ((self.dice.edgy(bits) << (64 - bits)) as i64) >> (64 - bits);
        let signed = if is_divisor && matches!(signed, -1 | 0) { 7 } else { signed };
        match scalar {
            Scalar::Bool => (signed & 1 == 1).to_string(),
            Scalar::U32 => format!("{:#x}u", signed as u32),
            Scalar::U64 => format!("{:#x}lu", signed as u64),
            Scalar::I32 if signed < 0 => format!("i32({signed})"),
            Scalar::I32 => format!("{signed}i"),
            Scalar::I64 => format!("i64({})", signed.max(-i64::MAX)),
            Scalar::F32 | Scalar::F16 => match self.fraction() {
                negative if negative < 0.0 => format!("({negative:?}{})", scalar.letter()),
                positive => format!("{positive:?}{}", scalar.letter()),
            },
        }
    }

    /// Within ±4, exact as `f16`, and often whole or half. It is never 0, whose sign a target may choose.
    pub fn fraction(&mut self) -> f64 {
        let steps = self.dice.pick(&[4, 8, 32, 1024]);
        let size = (1 + self.dice.below(steps)) as f64 * 4.0 / steps as f64;
        if self.dice.one_in(2) { -size } else { size }
    }

    /// A variable of that shape, or such a part of one.
    pub fn place(&mut self, wanted: &Shape, is_written: bool) -> Option<String> {
        let fits = |variable: &&Variable| {
            let role_fits = match variable.role {
                Role::Constant => self.is_constant,
                role => !self.is_constant && (!is_written || role != Role::Value),
            };
            role_fits && variable.shape.contains(wanted)
        };
        let fitting: Vec<Variable> = self.variables.iter().filter(fits).cloned().collect();
        // The latest are the ones that the enclosing statements are about.
        let latest = fitting.last()?.clone();
        let variable = if self.dice.one_in(3) { latest } else { self.dice.pick(&fitting) };
        Some(self.path(variable.name, &variable.shape, wanted))
    }

    /// `shape` contains `wanted`.
    pub fn path(&mut self, start: String, shape: &Shape, wanted: &Shape) -> String {
        if shape == wanted {
            return start;
        }
        let parts = shape.parts();
        let at = self.dice.pick(&Vec::from_iter((0..parts.len()).filter(|&at| parts[at].contains(wanted))));
        let step = match shape {
            Shape::Struct(..) => format!(".m{at}"),
            Shape::Plain(_) if !self.dice.one_in(4) => format!(".{}", &"xyzw"[at..=at]),
            _ => format!("[{}]", self.index(parts.len())),
        };
        self.path(start + &step, &parts[at], wanted)
    }

    pub fn integer(&mut self) -> Scalar {
        let all = [Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64];
        self.dice.pick(&all[..if self.has(Feature::I64) { 4 } else { 2 }])
    }

    pub fn has_type(&self, Ty { scalar, lanes }: Ty) -> bool {
        let has_scalar = match scalar {
            Scalar::I64 | Scalar::U64 => self.has(Feature::I64),
            Scalar::F16 => self.has(Feature::F16),
            Scalar::F32 => [Feature::Floats, Feature::F16, Feature::Matrices].iter().any(|it| self.has(*it)),
            _ => true,
        };
        has_scalar && (lanes == 1 || self.has(Feature::Vectors) || self.has(Feature::Matrices))
    }

    /// Of numbers.
    pub fn any_type(&mut self) -> Ty {
        let scalars = [self.integer(), self.integer(), Scalar::F32, Scalar::F16];
        let all = scalars.into_iter().flat_map(|scalar| [1, 1, 2, 3, 4].map(|lanes| scalar.by(lanes)));
        let fitting: Vec<Ty> = all.filter(|&ty| self.has_type(ty)).collect();
        self.dice.pick(&fitting)
    }
}
