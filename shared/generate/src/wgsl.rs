//! WGSL defines every integer operation at run time. So each operation here has a variable in it, which keeps it
//! from being a constant expression that could overflow.

use crate::dice::{Dice, Statement};
use crate::{INVOCATIONS, VARIABLES, buffers};

pub fn wgsl(seed: u64) -> String {
    let mut writer = Writer { dice: Dice::new(seed), text: String::new(), names: 0 };
    let directives = buffers(&mut writer.dice, "//");
    for at in 0..VARIABLES {
        writer.line(0, format!("var v{at} = input[lane * {VARIABLES}u + {at}u];"));
    }
    writer.block(0);
    for at in 0..VARIABLES {
        writer.line(0, format!("output[lane * {VARIABLES}u + {at}u] = v{at};"));
    }
    format!(
        "{directives}@group(0) @binding(0) var<storage> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size({INVOCATIONS})
fn main(@builtin(local_invocation_index) lane: u32) {{
{}}}
",
        writer.text
    )
}

struct Writer {
    dice: Dice,
    text: String,
    names: u32,
}

/// The unsigned type of a width, the signed one, and what ends a literal of the first.
#[derive(Clone, Copy)]
struct Width(u32, &'static str, &'static str, &'static str);

const WORD: Width = Width(32, "u32", "i32", "u");
const LONG: Width = Width(64, "u64", "i64", "lu");

impl Writer {
    fn line(&mut self, depth: u32, line: String) {
        self.text += &format!("{}{line}\n", "  ".repeat(depth as usize + 1));
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.dice.below(VARIABLES))
    }

    fn block(&mut self, depth: u32) {
        for statement in self.dice.block(depth) {
            let (target, variables) = (self.variable(), [(); 3].map(|()| self.variable()));
            match statement {
                Statement::Arithmetic => {
                    let value = self.expression(WORD, &variables, 2);
                    // Now and then the old value stays in it, so that earlier statements keep an effect.
                    let operator = self.dice.pick(&["=", "+=", "^="]);
                    self.line(depth, format!("{target} {operator} {value};"));
                }
                Statement::BitChain => {
                    let mut values = variables.to_vec();
                    for _ in 0..3 + self.dice.below(4) {
                        let (name, a, b) = (self.name(), values[values.len() - 1].clone(), self.dice.pick(&values));
                        let operator = self.dice.pick(&["&", "|", "^", "& ~", "| ~", "^ ~"]);
                        self.line(depth, format!("let {name} = {a} {operator} {b};"));
                        values.push(name);
                    }
                    self.line(depth, format!("{target} += {};", values[values.len() - 1]));
                }
                Statement::OtherWidth => {
                    let ([a, b, c], name, other) = (&variables, self.name(), self.variable());
                    let longs = [
                        format!("((u64({a}) << 32u) | u64({b}))"),
                        format!("u64({c})"),
                        format!("bitcast<u64>(i64(i32({b})))"),
                    ];
                    let value = self.expression(LONG, &longs, 2);
                    self.line(depth, format!("let {name} = {value};"));
                    self.line(depth, format!("{target} ^= u32({name}); {other} += u32({name} >> 32u);"));
                }
                Statement::Branch => {
                    let condition = self.condition(WORD, &variables);
                    self.line(depth, format!("if {condition} {{"));
                    self.block(depth + 1);
                    self.line(depth, "} else {".into());
                    self.block(depth + 1);
                    self.line(depth, "}".into());
                }
                Statement::Loop => {
                    let (turn, leaves) = (self.name(), self.condition(WORD, &variables));
                    self.line(depth, format!("for (var {turn} = {target} & 7u; {turn} != 0u; {turn}--) {{"));
                    self.block(depth + 1);
                    let jump = self.dice.pick(&["break", "continue"]);
                    self.line(depth + 1, format!("if {leaves} {{ {jump}; }}"));
                    self.line(depth + 1, format!("{target} += {turn};"));
                    self.line(depth, "}".into());
                }
            }
        }
    }

    fn condition(&mut self, width: Width, values: &[String]) -> String {
        let (a, b) = (self.dice.pick(values), self.operand(width, values, 0));
        let (relation, ty) = (self.dice.pick(&["<", "<=", ">", ">=", "==", "!="]), self.dice.pick(&[width.1, width.2]));
        format!("({} {relation} {})", as_type(ty, &a), as_type(ty, &b))
    }

    /// A constant is never 0, since it may become a divisor.
    fn operand(&mut self, width: Width, values: &[String], depth: u32) -> String {
        match self.dice.one_in(3) {
            true => format!("{:#x}{}", self.dice.edgy(width.0).max(1), width.3),
            false => self.expression(width, values, depth),
        }
    }

    fn expression(&mut self, width: Width, values: &[String], depth: u32) -> String {
        if depth == 0 {
            return self.dice.pick(values);
        }
        let Width(bits, unsigned, signed, _) = width;
        let ty = self.dice.pick(&[unsigned, signed]);
        let (a, b) = (self.expression(width, values, depth - 1), self.operand(width, values, depth - 1));
        let (a, b) = (as_type(ty, &a), as_type(ty, &b));
        let count = match self.dice.one_in(2) {
            true => format!("{}u", self.dice.below(bits as usize)),
            false => self.variable(),
        };
        let value = match self.dice.below(if bits == 32 { 10 } else { 7 }) {
            0..3 => format!("({a} {} {b})", self.dice.pick(&["+", "-", "*", "&", "|", "^"])),
            3 => format!("({a} {} {b})", self.dice.pick(&["/", "%"])),
            4 => format!("({a} {} {count})", self.dice.pick(&["<<", ">>"])),
            5 => format!("{}({a}, {b})", self.dice.pick(&["min", "max"])),
            6 => format!("select({a}, {b}, {})", self.condition(width, values)),
            7 => {
                let counts =
                    ["countOneBits", "countLeadingZeros", "countTrailingZeros", "firstLeadingBit", "firstTrailingBit"];
                format!("{}({a})", self.dice.pick(&[&counts[..], &["reverseBits", "abs", "~"]].concat()))
            }
            8 => format!("extractBits({a}, {count}, {} & 63u)", self.variable()),
            _ => format!("insertBits({a}, {b}, {count}, {} & 63u)", self.variable()),
        };
        if ty == unsigned { value } else { format!("bitcast<{unsigned}>({value})") }
    }
}

fn as_type(ty: &str, unsigned: &str) -> String {
    if ty.starts_with('u') { unsigned.into() } else { format!("bitcast<{ty}>({unsigned})") }
}
