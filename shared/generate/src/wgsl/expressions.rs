//! Expressions, from the templates of [`operations`](super::operations).

use super::Writer;
use super::operations::{ROWS, Row, Time};
use super::types::{Scalar, Shape, Ty, WORD};
use crate::Feature;

/// The depth of the expression in a statement.
pub const DEPTH: u32 = 2;

/// What the holes of one template have in common.
#[derive(Clone, Copy)]
struct Binding {
    result: Ty,
    integer: Scalar,
    lanes: usize,
}

impl Binding {
    fn type_of(self, hole: &str) -> Ty {
        let mut letters = hole.chars().skip(1);
        let scalar = match letters.next() {
            Some('*') => self.integer,
            letter => letter.and_then(Scalar::of_letter).unwrap_or(self.result.scalar),
        };
        scalar.by(letters.next().map_or(self.result.lanes, |it| it.to_digit(10).map_or(self.lanes, |it| it as usize)))
    }
}

fn holes(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|rest| rest.split('}').next())
}

impl Writer<'_> {
    /// Known only at run time, unless a constant is being written.
    pub fn value(&mut self, ty: Ty, depth: u32) -> String {
        let leaf = self.leaf(ty);
        if depth == 0 || self.dice.one_in(8) {
            return leaf;
        }
        let whole = match ty.lanes > 1 && self.dice.one_in(4) {
            true => self.compose(ty, |writer, part, is_main| match is_main {
                true => writer.value(part, depth - 1),
                false => writer.operand(part, depth - 1),
            }),
            false => self.operation(ROWS, ty, depth - 1).unwrap_or_else(|| leaf.clone()),
        };
        self.allowed(whole, leaf)
    }

    pub fn operand(&mut self, ty: Ty, depth: u32) -> String {
        let can_be_override =
            self.has(Feature::Constants) && !self.is_constant && ty.lanes == 1 && ty.scalar.bits() < 64;
        match self.dice.below(6) {
            0 if can_be_override && self.dice.one_in(4) => {
                // It is declared outside the function, whose own constants it cannot name.
                let in_scope = std::mem::take(&mut self.variables);
                let (name, value) = (self.name(), self.constant(ty, 1));
                self.variables = in_scope;
                self.declare(&name, format!("override {name}: {ty} = {value};"));
                if self.recipe.allows("override") { name } else { value }
            }
            0 if self.has(Feature::Constants) => self.constant(ty, depth + u32::from(!self.is_constant)),
            0 | 1 => self.literal(ty),
            _ => self.value(ty, depth),
        }
    }

    pub fn constant(&mut self, ty: Ty, depth: u32) -> String {
        self.as_constant(|writer| writer.value(ty, depth))
    }

    pub fn as_constant<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let was_constant = std::mem::replace(&mut self.is_constant, true);
        let result = write(self);
        self.is_constant = was_constant;
        result
    }

    /// A vector from parts of any sizes, or from one scalar. One part is the main one.
    pub fn compose(&mut self, ty: Ty, mut part: impl FnMut(&mut Self, Ty, bool) -> String) -> String {
        let (mut sizes, mut left) = (Vec::new(), ty.lanes);
        while left > 0 {
            let size = if self.dice.one_in(3) { 1 + self.dice.below(left.min(ty.lanes - 1)) } else { 1 };
            sizes.push(size);
            left -= size;
        }
        if self.dice.one_in(4) {
            sizes = vec![1];
        }
        let main = self.dice.below(sizes.len());
        let parts: Vec<_> = (0..sizes.len()).map(|at| part(self, ty.scalar.by(sizes[at]), at == main)).collect();
        let name = if self.dice.one_in(3) { format!("vec{}", ty.lanes) } else { ty.to_string() };
        format!("{name}({})", parts.join(", "))
    }

    /// `depth` is that of its operands. There is none if no template fits.
    pub fn operation(&mut self, rows: &[Row], result: Ty, depth: u32) -> Option<String> {
        let binding = Binding { result, integer: self.integer(), lanes: 2 + self.dice.below(3) };
        let unfit = if self.is_constant { Time::Run } else { Time::Constant };
        let gives = |row: &&Row| {
            row.time != unfit
                && row.scalars.contains(result.scalar.letter())
                && row.lanes.contains(char::from(b'0' + result.lanes as u8))
        };
        let can_fill = |hole: &str| {
            let ty = binding.type_of(hole);
            self.has_type(ty) && (!hole.starts_with(['m', 'M', 'Q']) || self.has(Feature::Matrices))
        };
        let templates = rows.iter().filter(gives).flat_map(|row| row.templates.iter().copied());
        let fitting: Vec<&str> = templates.filter(|template| holes(template).all(can_fill)).collect();
        let template = (!fitting.is_empty()).then(|| self.dice.pick(&fitting))?;
        let mut pieces = template.split(['{', '}']);
        let mut text = String::from(pieces.next()?);
        while let Some((hole, after)) = pieces.next().zip(pieces.next()) {
            text += &self.fill(hole, binding, depth);
            text += after;
        }
        Some(text)
    }

    fn fill(&mut self, hole: &str, binding: Binding, depth: u32) -> String {
        let (ty, Binding { result, lanes, .. }) = (binding.type_of(hole), binding);
        let is_literal = self.is_constant || self.dice.one_in(2);
        match &hole[..1] {
            "b" => self.operand(ty, depth),
            "d" if is_literal => self.each_lane(ty, |writer| writer.number(ty.scalar, true)),
            "s" if is_literal => {
                self.each_lane(ty, |writer| format!("{}u", writer.dice.below(result.scalar.bits() as usize)))
            }
            "e" if self.is_constant => self.literal(ty),
            "e" | "x" => self.exact_float(ty, hole.starts_with('x')),
            "k" => (1 + self.dice.below(15)).to_string(),
            "K" => format!("{ty}({})", 1 + self.dice.below(15)),
            "i" => self.index(lanes),
            "w" => (0..result.lanes).map(|_| self.dice.pick(&['x', 'y', 'z', 'w'][..lanes])).collect(),
            "m" => self.matrix(lanes, result, depth),
            "M" => self.matrix(result.lanes, result.scalar.by(lanes), depth),
            "Q" => self.matrix(lanes, result.scalar.by(lanes), depth),
            "T" => ty.to_string(),
            _ => self.value(ty, depth),
        }
    }

    /// One that is in range.
    pub fn index(&mut self, count: usize) -> String {
        let fixed = self.dice.below(count).to_string();
        if self.is_constant || !self.dice.one_in(3) {
            return fixed;
        }
        let word = self.plain_leaf(WORD);
        let varying = match count.is_power_of_two() {
            true => format!("{word} & {}u", count - 1),
            false => format!("min({word} & 3u, {}u)", count - 1),
        };
        self.allowed(varying, fixed)
    }

    pub fn matrix(&mut self, columns: usize, column: Ty, depth: u32) -> String {
        let (shape, inner) = (Shape::Matrix(columns, column), 2 + self.dice.below(3));
        let built = self.construct(&shape, 0);
        let leaf = self.place(&shape, false).filter(|_| !self.dice.one_in(4)).unwrap_or(built);
        let Some(depth) = depth.checked_sub(1) else { return leaf };
        let whole = match self.dice.below(5) {
            0 => format!("transpose({})", self.matrix(column.lanes, column.scalar.by(columns), depth)),
            1 => {
                let (a, b) = (self.matrix(inner, column, depth), self.matrix(columns, column.scalar.by(inner), depth));
                format!("({a} * {b} * 0.0625)")
            }
            2 => format!("(({leaf} {} {}) * 0.5)", self.dice.pick(&["+", "-"]), self.matrix(columns, column, depth)),
            3 => format!("({} * 0.25 * {leaf})", self.operand(column.scalar.by(1), depth)),
            _ => leaf.clone(),
        };
        self.allowed(whole, leaf)
    }
}
