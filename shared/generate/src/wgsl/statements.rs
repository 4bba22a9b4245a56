//! Statements that one invocation runs on its own.

use super::expressions::DEPTH;
use super::types::{BOOL, Scalar, Shape, Ty, WORD};
use super::{Role, Variable, Writer, braced};
use crate::Feature;

const MOST_NESTING: u32 = 3;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub depth: u32,
    /// Whether all invocations of the workgroup come here together.
    pub is_uniform: bool,
    /// Whether `break` and `continue` may stand here.
    pub may_jump: bool,
}

impl Site {
    pub fn inner(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub fn divergent(self) -> Self {
        Self { is_uniform: false, ..self.inner() }
    }
}

type Kind<'a> = fn(&mut Writer<'a>, Site) -> String;

impl<'a> Writer<'a> {
    pub fn block(&mut self, site: Site) -> String {
        let count = if site.depth == 0 { 4 + self.dice.below(4) } else { 1 + self.dice.below(2) };
        let statements: Vec<String> = (0..count).map(|_| self.statement(site)).collect();
        statements.join("\n")
    }

    fn statement(&mut self, site: Site) -> String {
        let nests = site.depth < MOST_NESTING && self.statements_left > 0;
        let has = |feature| self.has(feature);
        let kinds: [(bool, usize, Kind<'a>); 14] = [
            (true, 8, Self::assignment),
            (true, 1, Self::bit_chain),
            (nests, 3, Self::local),
            (nests && (has(Feature::Structs) || has(Feature::Matrices)), 3, Self::local),
            (nests && has(Feature::Branches), 3, Self::branch),
            (nests && has(Feature::Branches), 1, Self::switch),
            (nests && has(Feature::Loops), 3, Self::repeat),
            (site.depth == 0 && self.invocations() == 1 && has(Feature::Loops), 1, Self::long_loop),
            (site.may_jump, 2, Self::jump),
            (nests && self.is_in_main && (has(Feature::Functions) || has(Feature::Pointers)), 3, Self::call),
            (nests && has(Feature::Pointers), 1, Self::pointer),
            (site.is_uniform && has(Feature::Barriers), 3, Self::exchange),
            (self.is_in_main && has(Feature::Atomics), 3, Self::atomic),
            (site.is_uniform && has(Feature::Subgroups), 5, Self::subgroup),
        ];
        let weighted: Vec<Kind> =
            kinds.into_iter().filter(|kind| kind.0).flat_map(|(_, weight, kind)| vec![kind; weight]).collect();
        self.statements_left = self.statements_left.saturating_sub(1);
        let statement = self.dice.pick(&weighted)(self, site);
        self.allowed(statement, String::new())
    }

    /// A variable that can be written, or a part of one, of any shape.
    pub fn any_place(&mut self, is_fit: impl Fn(&Variable) -> bool) -> Option<(String, Shape)> {
        let is_written = |it: &&Variable| matches!(it.role, Role::Local | Role::Global) && is_fit(it);
        let fitting: Vec<Variable> = self.variables.iter().filter(is_written).cloned().collect();
        let latest = fitting.last()?.clone();
        let Variable { name, shape, .. } = if self.dice.one_in(2) { latest } else { self.dice.pick(&fitting) };
        let part = self.part_of(&shape, false);
        Some((self.path(name, &shape, &part), part))
    }

    fn part_of(&mut self, shape: &Shape, must_be_plain: bool) -> Shape {
        let (parts, is_plain) = (shape.parts(), matches!(shape, Shape::Plain(_)));
        let stops = if is_plain { !self.dice.one_in(4) } else { !must_be_plain && self.dice.one_in(4) };
        if parts.is_empty() || stops {
            return shape.clone();
        }
        let part = self.dice.pick(&parts);
        self.part_of(&part, must_be_plain)
    }

    fn assignment(&mut self, _: Site) -> String {
        let (place, shape) = self.any_place(|_| true).expect("every function has a variable");
        let plain = format!("{place} = {};", self.whole(&shape, DEPTH));
        let Shape::Plain(ty) = shape else { return plain };
        let value = self.value(ty, DEPTH);
        let special = match self.dice.below(8) {
            0 => plain.clone(),
            _ if ty.scalar.is_float() => format!("{place} = ({place} + {value}) * 0.5;"),
            1 if ty.lanes == 1 => format!("{place}{};", self.dice.pick(&["++", "--"])),
            2 => format!("{place} {} {value};", self.dice.pick(&["*=", "|=", "&=", "/=", "%="])),
            3 => format!("{place} {} {};", self.dice.pick(&["<<=", ">>="]), self.value(Scalar::U32.by(ty.lanes), 1)),
            _ => format!("{place} {} {value};", self.dice.pick(&["+=", "-=", "^="])),
        };
        self.allowed(special, plain)
    }

    /// Mixes a value into one of the variables that the function gives back.
    pub fn keep(&mut self, value: &str, ty: Ty) -> String {
        let is_root = |it: &&Variable| it.shape == Shape::Plain(ty);
        if let Some(Variable { name, .. }) = self.variables[..self.roots].iter().find(is_root) {
            return match ty.scalar.is_float() {
                true => format!("{name} = ({name} + {value}) * 0.5;"),
                false => format!("{name} += {value};"),
            };
        }
        let lane = if ty.lanes == 1 { value.into() } else { format!("{value}[{}]", self.dice.below(ty.lanes)) };
        let home = if ty.scalar.is_float() { Scalar::F32 } else { Scalar::U32 };
        self.keep(&if ty.scalar == home { lane } else { format!("{home}({lane})") }, home.by(1))
    }

    /// Keeps some of a variable's numbers.
    pub fn keep_parts(&mut self, name: &str, shape: &Shape) -> String {
        let count = if matches!(shape, Shape::Plain(_)) { 1 } else { 2 };
        let kept = (0..count).map(|_| {
            let part = self.part_of(shape, true);
            let (path, Shape::Plain(ty)) = (self.path(name.into(), shape, &part), part) else { unreachable!() };
            self.keep(&path, ty)
        });
        Vec::from_iter(kept).join("\n")
    }

    /// Several bit operations over a few values, which compilers merge.
    fn bit_chain(&mut self, _: Site) -> String {
        let ty = self.integer().by(1);
        let (mut values, mut lines) = (Vec::from([(); 3].map(|()| self.plain_leaf(ty))), String::new());
        for _ in 0..3 + self.dice.below(4) {
            let (name, a, b) = (self.name(), values[values.len() - 1].clone(), self.dice.pick(&values));
            lines += &format!("let {name} = {a} {}{b};\n", self.dice.pick(&["& ", "| ", "^ ", "& ~", "| ~", "^ ~"]));
            values.push(name);
        }
        lines + &self.keep(&values[values.len() - 1], ty)
    }

    /// A block in which `variable` is known.
    pub fn block_with(&mut self, variable: Variable, site: Site) -> String {
        self.variables.push(variable);
        let body = self.block(site);
        self.variables.pop();
        body
    }

    fn local(&mut self, site: Site) -> String {
        let known = self.variables.len();
        let (variable, first) = self.new_variable();
        let body = self.block_with(variable.clone(), site.inner());
        self.variables.truncate(known);
        [first, body, self.keep_parts(&variable.name, &variable.shape)].join("\n")
    }

    fn branch(&mut self, site: Site) -> String {
        let arms = (0..self.dice.pick(&[1, 1, 1, 2, 3])).map(|_| {
            let condition = self.value(BOOL, DEPTH);
            braced(&format!("if {condition}"), &self.block(site.divergent()))
        });
        let mut arms = Vec::from_iter(arms);
        if self.dice.one_in(2) {
            arms.push(braced("", &self.block(site.divergent())));
        }
        arms.join(" else ")
    }

    fn switch(&mut self, site: Site) -> String {
        let ty = self.dice.pick(&[Scalar::U32, Scalar::I32]).by(1);
        let mut labels = vec![String::new(); 2 + self.dice.below(2)];
        for label in ["default", "0", "1", "2", "3", "5", "0x7fffffff"] {
            let clause = self.dice.below(labels.len());
            if label == "default" || !self.dice.one_in(3) {
                labels[clause] += &format!("{label}, ");
            }
        }
        let selector = format!("switch {} & 7", self.value(ty, 1));
        let clause = |labels: &String| {
            braced(&format!("case {}:", labels.trim_end_matches(", ")), &self.block(site.divergent()))
        };
        braced(&selector, &Vec::from_iter(labels.iter().filter(|it| !it.is_empty()).map(clause)).join("\n"))
    }

    fn jump(&mut self, _: Site) -> String {
        format!("if {} {{ {}; }}", self.value(BOOL, 1), self.dice.pick(&["break", "continue"]))
    }

    fn repeat(&mut self, site: Site) -> String {
        let (turn, is_uniform) = (self.name(), site.is_uniform && self.dice.one_in(2));
        let turns = match is_uniform || self.dice.one_in(3) {
            true => format!("{}u", 1 + self.dice.below(5)),
            false => format!("({} & 7u)", self.plain_leaf(WORD)),
        };
        let counter = Variable { name: turn.clone(), shape: Shape::Plain(WORD), role: Role::Value };
        let body = self.block_with(counter, Site { is_uniform, may_jump: !is_uniform, ..site.inner() });
        match self.dice.below(3) {
            0 => braced(&format!("for (var {turn} = {turns}; {turn} != 0u; {turn}--)"), &body),
            1 => format!(
                "var {turn} = {turns};\n{}",
                braced(&format!("while {turn} > 0u"), &format!("{turn}--;\n{body}"))
            ),
            _ => {
                let end = braced("continuing", &format!("{turn}++;\nbreak if {turn} >= {turns};"));
                // In braces, since `continue` may not pass a declaration that `continuing` could see.
                format!("var {turn} = 0u;\n{}", braced("loop", &format!("{}\n{end}", braced("", &body))))
            }
        }
    }

    /// Counts have edges too.
    fn long_loop(&mut self, _: Site) -> String {
        let (turn, turns) = (self.name(), (1 << (4 + self.dice.below(13))) + self.dice.below(3) - 1);
        let body = self.keep(&format!("{turn} ^ {}", self.variables[0].name), WORD);
        braced(&format!("for (var {turn} = 0u; {turn} < {turns}u; {turn}++)"), &body)
    }
}
