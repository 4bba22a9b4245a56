//! LLVM IR for AMDGPU. It has no flag that promises anything, its shifts are masked and its divisors are made safe.

use crate::dice::Dice;
use crate::{Feature, Recipe};
use std::collections::BTreeSet;

/// More than a wave, and no multiple of one.
const INVOCATIONS: usize = 80;
/// Each invocation loads and stores this many words.
const VARIABLES: usize = 4;
const WORDS: usize = INVOCATIONS * VARIABLES;
const MOST_NESTING: u32 = 2;

#[derive(Clone, Copy)]
enum Statement {
    Arithmetic,
    /// Several bit operations over a few values, which compilers merge.
    BitChain,
    /// A detour through integers of another width.
    OtherWidth,
    Branch,
    Loop,
}

pub fn llvm(recipe: &Recipe) -> String {
    let (text, declarations, variables) = Default::default();
    let dice = Dice::new(recipe.seed);
    let mut writer = Writer { recipe, dice, text, declarations, variables, label: "start".into(), names: 0 };
    let inputs = [(); WORDS].map(|()| format!("{:#x}", writer.dice.edgy(32))).join(" ");
    let lane = writer.call(32, "amdgcn.workitem.id.x", &[]);
    let first = writer.value(format!("mul i32 {lane}, {VARIABLES}"));
    let place = |writer: &mut Writer, buffer: &str, at: usize| {
        let index = writer.value(format!("add i32 {first}, {at}"));
        writer.value(format!("getelementptr i32, ptr addrspace(1) %{buffer}, i32 {index}"))
    };
    for at in 0..VARIABLES {
        let from = place(&mut writer, "input", at);
        writer.variables[at] = writer.value(format!("load i32, ptr addrspace(1) {from}"));
    }
    writer.block(0);
    for at in 0..VARIABLES {
        let to = place(&mut writer, "output", at);
        writer.text += &format!("  store i32 {}, ptr addrspace(1) {to}\n", writer.variables[at]);
    }
    format!(
        "; kerf: language llvm
; kerf: workgroup {INVOCATIONS}
; kerf: buffer input u32 = {inputs}
; kerf: buffer output u32 = 0*{WORDS}
target triple = \"amdgcn-amd-amdhsa\"

define amdgpu_kernel void @random(ptr addrspace(1) readonly %input, ptr addrspace(1) %output) {{
start:
{}  ret void
}}

{}",
        writer.text,
        writer.declarations.into_iter().collect::<String>()
    )
}

struct Writer<'a> {
    recipe: &'a Recipe,
    dice: Dice,
    text: String,
    declarations: BTreeSet<String>,
    /// The value that each has at this point.
    variables: [String; VARIABLES],
    /// Of the block that is being written.
    label: String,
    names: u32,
}

impl Writer<'_> {
    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name("%t");
        self.text += &format!("  {name} = {instruction}\n");
        name
    }

    /// Each argument has its type.
    fn call(&mut self, width: u32, intrinsic: &str, arguments: &[String]) -> String {
        let types: Vec<&str> = arguments.iter().filter_map(|argument| argument.split(' ').next()).collect();
        self.declarations.insert(format!("declare i{width} @llvm.{intrinsic}({})\n", types.join(", ")));
        self.value(format!("call i{width} @llvm.{intrinsic}({})", arguments.join(", ")))
    }

    /// Ends this block and begins `next`. Gives the label of the one that has ended.
    fn jump(&mut self, branch: String, next: &str) -> String {
        self.text += &format!("  br {branch}\n{next}:\n");
        std::mem::replace(&mut self.label, next.into())
    }

    fn block(&mut self, depth: u32) {
        use Statement::*;
        let all = [Arithmetic, Arithmetic, Arithmetic, BitChain, OtherWidth, Branch, Loop];
        let kinds = if depth < MOST_NESTING { &all[..] } else { &all[..5] };
        let count = if depth == 0 { 4 + self.dice.below(5) } else { 1 + self.dice.below(3) };
        for statement in Vec::from_iter((0..count).map(|_| self.dice.pick(kinds))) {
            let start = self.text.len();
            let (target, mut values) = (self.dice.below(VARIABLES), self.variables.to_vec());
            let result = match statement {
                Branch if self.recipe.has(Feature::Branches) => {
                    self.branch(depth);
                    continue;
                }
                Loop if self.recipe.has(Feature::Loops) => {
                    self.repeat(depth);
                    continue;
                }
                Arithmetic | Branch => self.expression(32, &values, 2),
                BitChain | Loop => {
                    for _ in 0..3 + self.dice.below(4) {
                        let (a, b) = (values[values.len() - 1].clone(), self.operand(32, &values, 0));
                        let operation = self.dice.pick(&["and", "or", "xor"]);
                        values.push(self.value(format!("{operation} i32 {a}, {b}")));
                    }
                    values[values.len() - 1].clone()
                }
                OtherWidth => self.in_other_width(&values),
            };
            // Mostly the old value stays in it, so that earlier statements keep an effect.
            let result = match self.dice.pick(&["", "add", "xor"]) {
                "" => result,
                operation => self.value(format!("{operation} i32 {}, {result}", values[target])),
            };
            match self.recipe.allows(&self.text[start..]) {
                true => self.variables[target] = result,
                false => self.text.truncate(start),
            }
        }
    }

    fn in_other_width(&mut self, words: &[String]) -> String {
        let (width, extension) = (self.dice.pick(&[8, 16, 64, 64]), self.dice.pick(&["zext", "sext"]));
        let (into, back) = if width < 32 { ("trunc", extension) } else { (extension, "trunc") };
        let mut values: Vec<String> =
            words.iter().map(|it| self.value(format!("{into} i32 {it} to i{width}"))).collect();
        if width == 64 {
            let high = self.value(format!("shl i64 {}, 32", values[0]));
            values[0] = self.value(format!("xor i64 {high}, {}", values[1]));
        }
        let mut result = self.expression(width, &values, 2);
        if width == 64 {
            let high = self.value(format!("lshr i64 {result}, 32"));
            result = self.value(format!("add i64 {result}, {high}"));
        }
        self.value(format!("{back} i{width} {result} to i32"))
    }

    fn branch(&mut self, depth: u32) {
        let (before, [yes, no, join]) = (self.variables.clone(), ["yes", "no", "join"].map(|start| self.name(start)));
        let condition = self.condition(32, &before);
        self.jump(format!("i1 {condition}, label %{yes}, label %{no}"), &yes);
        let [(first, if_so), (second, if_not)] = [&no, &join].map(|next| {
            self.block(depth + 1);
            (self.jump(format!("label %{join}"), next), std::mem::replace(&mut self.variables, before.clone()))
        });
        for at in (0..VARIABLES).filter(|&at| if_so[at] != before[at] || if_not[at] != before[at]) {
            self.variables[at] =
                self.value(format!("phi i32 [ {}, %{first} ], [ {}, %{second} ]", if_so[at], if_not[at]));
        }
    }

    /// Up to eight turns, as the lane's own values say.
    fn repeat(&mut self, depth: u32) {
        let ([head, end], source) = (["loop", "end"].map(|start| self.name(start)), self.dice.pick(&self.variables));
        let turns = self.value(format!("and i32 {source}, 7"));
        let entry = self.jump(format!("label %{head}"), &head);
        let (place, before, left) = (self.text.len(), self.variables.clone(), self.name("%t"));
        let at_head = [(); VARIABLES].map(|()| self.name("%t"));
        self.variables = at_head.clone();
        self.block(depth + 1);
        let (next, mut goes_on) =
            (self.value(format!("sub i32 {left}, 1")), self.value(format!("icmp ne i32 {left}, 0")));
        if self.dice.one_in(2) {
            let stays = self.condition(32, &self.variables.clone());
            goes_on = self.value(format!("and i1 {goes_on}, {stays}"));
        }
        let last = self.jump(format!("i1 {goes_on}, label %{head}, label %{end}"), &end);
        let carried =
            (0..VARIABLES).map(|at| (&at_head[at], &before[at], &self.variables[at])).chain([(&left, &turns, &next)]);
        let phis = carried
            .map(|(name, first, later)| format!("  {name} = phi i32 [ {first}, %{entry} ], [ {later}, %{last} ]\n"));
        self.text.insert_str(place, &phis.collect::<String>());
    }

    fn condition(&mut self, width: u32, values: &[String]) -> String {
        let (a, b) = (self.dice.pick(values), self.operand(width, values, 0));
        let predicate = self.dice.pick(&["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]);
        self.value(format!("icmp {predicate} i{width} {a}, {b}"))
    }

    fn operand(&mut self, width: u32, values: &[String], depth: u32) -> String {
        match self.dice.one_in(3) {
            true => (((self.dice.edgy(width) << (64 - width)) as i64) >> (64 - width)).to_string(),
            false => self.expression(width, values, depth),
        }
    }

    fn expression(&mut self, width: u32, values: &[String], depth: u32) -> String {
        if depth == 0 {
            return self.dice.pick(values);
        }
        let (a, b) = (self.expression(width, values, depth - 1), self.operand(width, values, depth - 1));
        let typed = |value: &str| format!("i{width} {value}");
        let (intrinsic, arguments) = match self.dice.below(10) {
            0..3 => {
                let operation = self.dice.pick(&["add", "sub", "mul", "and", "or", "xor"]);
                return self.value(format!("{operation} i{width} {a}, {b}"));
            }
            3 => return self.division(width, &a, &b),
            4 | 5 => {
                let operation = self.dice.pick(&["shl", "lshr", "ashr"]);
                let amount = self.value(format!("and i{width} {b}, {}", width - 1));
                return self.value(format!("{operation} i{width} {a}, {amount}"));
            }
            6 => {
                let condition = self.condition(width, values);
                return self.value(format!("select i1 {condition}, i{width} {a}, i{width} {b}"));
            }
            7 => {
                let names = ["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"];
                (self.dice.pick(&names), vec![typed(&a), typed(&b)])
            }
            8 => {
                (self.dice.pick(&["fshl", "fshr"]), vec![typed(&a), typed(&b), typed(&self.operand(width, values, 0))])
            }
            _ => match self
                .dice
                .pick(&["ctlz", "cttz", "abs", "ctpop", "bitreverse", "bswap"][..if width == 8 { 5 } else { 6 }])
            {
                name @ ("ctlz" | "cttz" | "abs") => (name, vec![typed(&a), "i1 false".into()]),
                name => (name, vec![typed(&a)]),
            },
        };
        self.call(width, &format!("{intrinsic}.i{width}"), &arguments)
    }

    /// 0 and -1 give way to 1 as the divisor.
    fn division(&mut self, width: u32, a: &str, b: &str) -> String {
        let operation = self.dice.pick(&["udiv", "urem", "sdiv", "srem"]);
        let next = self.value(format!("add i{width} {b}, 1"));
        let is_unsafe = self.value(format!("icmp ult i{width} {next}, 2"));
        let divisor = self.value(format!("select i1 {is_unsafe}, i{width} 1, i{width} {b}"));
        self.value(format!("{operation} i{width} {a}, {divisor}"))
    }
}
