//! WGSL. Every statement is a text that stands alone, so that one can be left out.

mod aggregates;
mod expressions;
mod functions;
mod leaves;
mod module;
mod operations;
mod statements;
mod together;
mod types;

use crate::dice::Dice;
use crate::{Feature, Recipe};
use module::Declaration;
use statements::Site;
use types::{Scalar, Shape, Ty, WORD};

/// The length of each buffer of inputs.
const INPUTS: usize = 16;
/// After so many, no statement has others inside it. A driver's time grows faster than the kernel.
const STATEMENTS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Constant,
    /// It is known only at run time, and cannot be written.
    Value,
    Local,
    Global,
}

#[derive(Clone)]
struct Variable {
    /// Or any expression that stands for it.
    name: String,
    shape: Shape,
    role: Role,
}

struct Writer<'a> {
    recipe: &'a Recipe,
    dice: Dice,
    workgroup_size: usize,
    workgroups: usize,
    declarations: Vec<Declaration>,
    /// Those in scope. The first is a `u32`.
    variables: Vec<Variable>,
    /// How many of them, from the first, hold the function's results.
    roots: usize,
    is_in_main: bool,
    is_constant: bool,
    statements_left: usize,
    names: u32,
}

pub fn wgsl(recipe: &Recipe) -> String {
    let mut dice = Dice::new(recipe.seed);
    // Every size of subgroup must come out whole.
    let sizes: &[usize] = if recipe.has(Feature::Subgroups) { &[128] } else { &[1, 1, 4, 8, 13, 32, 80] };
    let workgroup_size = dice.pick(sizes);
    let workgroups = if workgroup_size <= 32 && dice.one_in(4) { 2 } else { 1 };
    let (declarations, variables, roots, is_constant, names) = Default::default();
    let mut writer = Writer {
        recipe,
        dice,
        workgroup_size,
        workgroups,
        declarations,
        variables,
        roots,
        is_in_main: true,
        is_constant,
        statements_left: STATEMENTS,
        names,
    };
    writer.bind_inputs();
    let body = writer.main();
    writer.module(&body)
}

/// `head { body }`, on several lines.
fn braced(head: &str, body: &str) -> String {
    let lines = body.lines().filter(|line| !line.is_empty()).map(|line| format!("  {line}\n"));
    format!("{head} {{\n{}}}", lines.collect::<String>()).trim_start().into()
}

impl Writer<'_> {
    fn has(&self, feature: Feature) -> bool {
        self.recipe.has(feature)
    }

    fn invocations(&self) -> usize {
        self.workgroup_size * self.workgroups
    }

    /// In this form, a name is left out of what tells one compile error from another.
    fn name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    /// Both are made first, so that what the recipe leaves out has no effect on the dice.
    fn allowed(&self, code: String, otherwise: String) -> String {
        if self.recipe.allows(&code) { code } else { otherwise }
    }

    /// Declares the variables for its results, in a scope that is empty.
    fn begin_function(&mut self, types: Vec<Ty>) -> Vec<String> {
        self.roots = types.len();
        let declare = |ty| {
            let name = self.name();
            self.variables.push(Variable { name: name.clone(), shape: Shape::Plain(ty), role: Role::Local });
            format!("var {name} = {};", self.load(ty))
        };
        types.into_iter().map(declare).collect()
    }

    fn main(&mut self) -> String {
        let types = [WORD, Scalar::F32.by(1), self.any_type(), self.any_type()];
        let types: Vec<Ty> = types.into_iter().filter(|&ty| self.has_type(ty)).collect();
        let mut lines = self.begin_function(types.clone());
        if self.has(Feature::Constants) {
            self.module_constants();
        }
        lines.push(self.block(Site { is_uniform: true, ..Site::default() }));
        for (at, ty) in types.into_iter().enumerate() {
            let (buffer, count) = (format!("out{at}"), self.invocations());
            let words = count * ty.lanes.next_power_of_two();
            self.bind(
                &buffer,
                "storage, read_write",
                &format!("array<{ty}>"),
                Some(format!("{} = 0*{words}", ty.scalar)),
            );
            lines.push(format!("{buffer}[id] = {};", self.variables[at].name));
        }
        lines.join("\n")
    }

    fn module_constants(&mut self) {
        for _ in 0..2 {
            let (name, shape) = (self.name(), self.any_shape(1));
            let value = self.as_constant(|writer| writer.whole(&shape, 2));
            self.declare(&name, format!("const {name} = {value};"));
            self.variables.push(Variable { name, shape, role: Role::Constant });
        }
    }
}
