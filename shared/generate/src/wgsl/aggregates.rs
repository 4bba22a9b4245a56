//! Arrays, structs and matrices: their types, their values, and variables that hold them.

use super::types::{Scalar, Shape};
use super::{Role, Variable, Writer};
use crate::Feature;

impl Writer<'_> {
    pub fn any_shape(&mut self, depth: u32) -> Shape {
        match self.dice.below(4) {
            0 | 1 if depth > 0 && self.has(Feature::Structs) => self.new_struct(depth - 1, Self::any_shape),
            2 if depth > 0 && self.has(Feature::Structs) => {
                Shape::Array(1 + self.dice.below(4), self.any_shape(depth - 1).into())
            }
            1 | 3 if self.has(Feature::Matrices) => {
                let scalar = if self.has(Feature::F16) && self.dice.one_in(2) { Scalar::F16 } else { Scalar::F32 };
                Shape::Matrix(2 + self.dice.below(3), scalar.by(2 + self.dice.below(3)))
            }
            _ => Shape::Plain(self.any_type()),
        }
    }

    /// Any bytes are a valid value of it.
    fn integer_shape(&mut self, depth: u32) -> Shape {
        let ty = self.any_type();
        match self.dice.below(3) {
            0 if depth > 0 => self.new_struct(depth - 1, Self::integer_shape),
            1 if depth > 0 => Shape::Array(1 + self.dice.below(3), self.integer_shape(depth - 1).into()),
            _ => Shape::Plain(self.integer().by(ty.lanes)),
        }
    }

    fn new_struct(&mut self, depth: u32, member: fn(&mut Self, u32) -> Shape) -> Shape {
        let members: Vec<Shape> = (0..1 + self.dice.below(3)).map(|_| member(self, depth)).collect();
        let (name, mut lines) = (self.name().replace('t', "T"), String::new());
        for (at, member) in members.iter().enumerate() {
            // No scalar or vector needs more than these.
            let layout = self.dice.pick(&["", "", "", "", "", "", "@align(32) ", "@align(64) ", "@size(48) "]);
            let layout = if matches!(member, Shape::Plain(_)) && self.recipe.allows(layout) { layout } else { "" };
            lines += &format!("  {layout}m{at}: {member},\n");
        }
        self.declare(&name, format!("struct {name} {{\n{lines}}}"));
        Shape::Struct(name, members.into())
    }

    /// A value of any shape.
    pub fn whole(&mut self, shape: &Shape, depth: u32) -> String {
        match shape {
            Shape::Plain(ty) => self.value(*ty, depth),
            Shape::Matrix(columns, column) => self.matrix(*columns, *column, depth),
            _ => {
                let built = self.construct(shape, depth.min(1));
                self.place(shape, false).filter(|_| self.dice.one_in(2)).unwrap_or(built)
            }
        }
    }

    pub fn construct(&mut self, shape: &Shape, depth: u32) -> String {
        let mut part = |(at, part): (usize, &Shape)| match part {
            _ if at == 0 => self.whole(part, depth),
            Shape::Plain(ty) => self.operand(*ty, 0),
            _ => {
                let built = self.whole(part, 0);
                if self.dice.one_in(2) { self.allowed(format!("{part}()"), built) } else { built }
            }
        };
        format!("{shape}({})", Vec::from_iter(shape.parts().iter().enumerate().map(&mut part)).join(", "))
    }

    /// A new variable of any shape, with the statement that gives it its first value.
    pub fn new_variable(&mut self) -> (Variable, String) {
        let (name, shape) = (self.name(), self.any_shape(2));
        let (value, fixed) = (self.whole(&shape, 1), self.as_constant(|writer| writer.whole(&shape, 1)));
        let can_be_global = self.is_in_main && self.has(Feature::Structs);
        let (name, role, statement) = match self.dice.below(10) {
            0 => (name.clone(), Role::Value, format!("let {name} = {value};")),
            1 => {
                let zeroed = self.allowed(format!("var {name}: {shape};"), format!("var {name} = {fixed};"));
                (name, Role::Local, zeroed)
            }
            2 => (name.clone(), Role::Local, format!("var {name} = {fixed};")),
            3 | 4 if self.has(Feature::Constants) => {
                let statement = format!("const {name} = {fixed};");
                // Constants are named only in constants, so a `let` hands this one on.
                let copy = self.name();
                self.variables.push(Variable { name: name.clone(), shape: shape.clone(), role: Role::Constant });
                (copy.clone(), Role::Value, format!("{statement}\nlet {copy} = {name};"))
            }
            5 if can_be_global => {
                self.declare(&name, format!("var<private> {name}: {shape};"));
                (name.clone(), Role::Global, if self.dice.one_in(2) { format!("{name} = {value};") } else { "".into() })
            }
            6 if can_be_global => {
                self.bind(&name, "storage, read_write", &format!("array<{shape}, {}>", self.invocations()), None);
                (format!("{name}[id]"), Role::Global, format!("{name}[id] = {value};"))
            }
            7 if can_be_global => {
                let shape = self.new_struct(2, Self::integer_shape);
                self.bind(&name, "storage", &shape.to_string(), None);
                return (Variable { name, shape, role: Role::Value }, String::new());
            }
            _ => (name.clone(), Role::Local, format!("var {name}: {shape} = {value};")),
        };
        (Variable { name, shape, role }, statement)
    }
}
