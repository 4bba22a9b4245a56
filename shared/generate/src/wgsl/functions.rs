//! Calls and pointers. A function sees only its parameters and has at most one pointer, so nothing is aliased.

use super::statements::Site;
use super::types::{BOOL, Scalar, Shape, WORD};
use super::{Role, Variable, Writer, braced};
use crate::Feature;

impl Writer<'_> {
    /// A vector's component has no address.
    fn address(&mut self) -> (String, Shape) {
        let is_local = |it: &&Variable| it.role == Role::Local;
        let locals: Vec<Variable> = self.variables.iter().filter(is_local).cloned().collect();
        let Variable { name, shape, .. } =
            if self.dice.one_in(2) { locals[locals.len() - 1].clone() } else { self.dice.pick(&locals) };
        let mut part = shape.clone();
        while !matches!(part, Shape::Plain(_)) && self.dice.one_in(2) {
            part = self.dice.pick(&part.parts());
        }
        let path = self.path(name, &shape, &part);
        let is_component = matches!(&part, Shape::Plain(ty) if ty.lanes == 1) && self.ends_in_vector(&shape, &part);
        if is_component {
            (format!("&{}", self.variables[0].name), Shape::Plain(WORD))
        } else {
            (format!("&{path}"), part)
        }
    }

    /// Whether some way from `shape` to `part` leads through a vector.
    fn ends_in_vector(&self, shape: &Shape, part: &Shape) -> bool {
        match shape {
            Shape::Plain(ty) => ty.lanes > 1 && shape.contains(part),
            _ => shape.parts().iter().any(|inner| self.ends_in_vector(inner, part)),
        }
    }

    pub fn pointer(&mut self, site: Site) -> String {
        let (name, (address, shape)) = (self.name(), self.address());
        let body = self.block_with(Variable { name: format!("(*{name})"), shape, role: Role::Local }, site.inner());
        format!("let {name} = {address};\n{body}")
    }

    pub fn call(&mut self, site: Site) -> String {
        let (mut parameters, mut arguments, mut known) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..1 + self.dice.below(2) {
            let (name, shape) = (self.name(), self.any_shape(1));
            parameters.push(format!("{name}: {shape}"));
            arguments.push(self.whole(&shape, 1));
            known.push(Variable { name, shape, role: Role::Value });
        }
        if self.has(Feature::Pointers) {
            let (name, (address, shape)) = (self.name(), self.address());
            parameters.push(format!("{name}: ptr<function, {shape}>"));
            arguments.push(address);
            known.push(Variable { name: format!("(*{name})"), shape, role: Role::Local });
        }
        let (name, result) = (self.name(), self.name());
        let scope = (std::mem::take(&mut self.variables), self.roots, self.is_in_main);
        self.is_in_main = false;
        let (shape, body) = self.function_body(known, Site { depth: site.depth + 1, ..Site::default() });
        (self.variables, self.roots, self.is_in_main) = scope;
        self.declare(&name, braced(&format!("fn {name}({}) -> {shape}", parameters.join(", ")), &body));
        format!("let {result} = {name}({});\n{}", arguments.join(", "), self.keep_parts(&result, &shape))
    }

    fn function_body(&mut self, parameters: Vec<Variable>, site: Site) -> (Shape, String) {
        let types = [WORD, Scalar::F32.by(1)].into_iter().filter(|&ty| self.has_type(ty)).collect();
        let mut lines = self.begin_function(types);
        self.variables.extend(parameters);
        let shape = if self.dice.one_in(2) { self.dice.pick(&self.variables).shape } else { self.any_shape(1) };
        lines.push(self.block(site));
        if self.dice.one_in(3) {
            let early = braced(&format!("if {}", self.value(BOOL, 1)), &format!("return {};", self.whole(&shape, 1)));
            lines.extend([self.allowed(early, String::new()), self.block(site)]);
        }
        lines.push(format!("return {};", self.whole(&shape, 1)));
        (shape, lines.join("\n"))
    }
}
