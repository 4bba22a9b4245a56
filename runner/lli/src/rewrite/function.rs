//! Rewrites one function. Blocks keep their shape, since every check is a call.

use super::Program;
use super::code::{Code, Leaf, Word, list, number};
use crate::syntax::{Function, Instruction, Result, Type, unsupported};
use kerf_lli_runtime::marks::Fault;
use std::collections::HashMap;
use std::ops::Deref;

pub(super) struct Writer<'w, 'p, 'a> {
    pub program: &'w Program<'p, 'a>,
    /// What the kernel's names have become.
    pub values: HashMap<&'w str, Vec<Leaf>>,
}

impl Deref for Writer<'_, '_, '_> {
    type Target = Code;

    fn deref(&self) -> &Code {
        &self.program.code
    }
}

/// As a function takes and returns them.
pub fn words(leaves: &[Leaf]) -> impl Iterator<Item = Word> {
    leaves.iter().flat_map(|leaf| [leaf.bits, leaf.mark])
}

pub fn record_type(leaves: &[Leaf]) -> String {
    format!("{{{}}}", list(words(leaves).map(|word| format!("i{}", word.width))))
}

/// The blocks that can run, each behind those that dominate it.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut stack, mut is_seen) = (Vec::new(), vec![(0, 0)], vec![false; successors.len()]);
    is_seen[0] = true;
    while let Some((block, next)) = stack.pop() {
        let Some(&successor) = successors[block].get(next) else {
            order.push(block);
            continue;
        };
        stack.push((block, next + 1));
        if !std::mem::replace(&mut is_seen[successor], true) {
            stack.push((successor, 0));
        }
    }
    order.reverse();
    order
}

pub(super) fn write(program: &Program, index: usize, function: &Function) -> Result<String> {
    let Function { line, result, parameters, blocks, .. } = function;
    let mut writer = Writer { program, values: HashMap::new() };
    writer.line.set(*line);
    let places: HashMap<&str, usize> = blocks.iter().zip(0..).map(|(block, at)| (block.name.as_str(), at)).collect();
    let targets = |end: &Instruction| {
        let place = |label: &&str| {
            places.get(label).map_or_else(|| unsupported(end.line, "a branch to no block"), |at| Ok(*at))
        };
        end.labels.iter().map(place).collect::<Result<Vec<_>>>()
    };
    let ends = blocks.iter().filter_map(|block| block.instructions.last());
    let successors = ends.map(targets).collect::<Result<Vec<_>>>()?;
    let order = reverse_postorder(&successors);

    let (mut taken, result) = (Vec::new(), record_type(&writer.fresh(result)?));
    for (name, ty, promises) in parameters {
        let leaves = writer.fresh(ty)?;
        taken.extend(&leaves);
        writer.values.insert(name, writer.promised(leaves, promises));
    }
    let has_stack = blocks.iter().flat_map(|block| &block.instructions).any(|it| it.opcode == "alloca");
    let depth = has_stack.then(|| writer.call(32, "kerf_enter", &[]));
    let phis = |block: usize| blocks[block].instructions.iter().take_while(|it| it.opcode == "phi");
    let (mut bodies, mut incoming) = (HashMap::new(), HashMap::<&str, Vec<(usize, Vec<Word>)>>::new());
    for &block in &order {
        for phi in phis(block) {
            writer.values.insert(&phi.name, writer.fresh(&phi.ty)?);
        }
        for it in &blocks[block].instructions[phis(block).count()..] {
            writer.line.set(it.line);
            if !it.is_terminator() {
                let leaves = writer.instruction(it)?;
                writer.values.insert(&it.name, writer.promised(leaves, &it.promises));
                continue;
            }
            let mut next = successors[block].clone();
            next.sort_unstable();
            next.dedup();
            for phi in next.iter().flat_map(|&next| phis(next)) {
                for (operand, _) in
                    phi.operands.iter().zip(&phi.labels).filter(|(_, from)| **from == blocks[block].name)
                {
                    incoming.entry(&phi.name).or_default().push((block, words(&writer.operand(operand)?).collect()));
                }
            }
            writer.terminator(function, it, &successors[block], depth, |next| {
                next == block || bodies.contains_key(&next)
            })?;
        }
        bodies.insert(block, writer.text.take());
    }

    let mut text = format!("define {result} @f{index}({}) {{\n", list(words(&taken)));
    for block in order {
        text += &format!("b{block}:\n");
        for phi in phis(block) {
            let sources = incoming.remove(phi.name.as_str()).unwrap_or_default();
            for (at, word) in words(&writer.values[phi.name.as_str()]).enumerate() {
                let sources =
                    sources.iter().filter_map(|(from, all)| Some(format!("[{}, %b{from}]", all.get(at)?.name)));
                text += &format!("  {} = phi i{} {}\n", word.name, word.width, list(sources));
            }
        }
        text += &bodies[&block];
    }
    Ok(text + "}\n")
}

impl Writer<'_, '_, '_> {
    pub fn refuse<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        unsupported(self.line.get(), what)
    }

    /// Gives no leaves for one without a result.
    pub fn instruction(&self, it: &Instruction) -> Result<Vec<Leaf>> {
        let values = it.operands.iter().map(|operand| self.operand(operand)).collect::<Result<Vec<_>>>()?;
        let ty = it.operands.first().map_or(&it.ty, |operand| &operand.ty);
        let is_float = |ty: &Type| matches!(ty.lane(), Type::Float(_));
        match it.opcode {
            "call" => self.call_of(it, values),
            "alloca" | "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => self.access(it, &values),
            "getelementptr" => self.element_pointer(it, &values),
            "bitcast" | "select" | "extractelement" | "insertelement" | "shufflevector" | "extractvalue"
            | "insertvalue" => self.reshape(it, values),
            "freeze" => Ok(values.concat().into_iter().map(|leaf| self.frozen(leaf)).collect()),
            _ if is_float(ty) || is_float(&it.ty) => self.by_lane(&values, |lane| self.float_instruction(it, lane)),
            _ => self.by_lane(&values, |lane| self.integer_instruction(it, lane)),
        }
    }

    /// `is_behind` tells the blocks to which a branch closes a loop.
    fn terminator(
        &self,
        function: &Function,
        it: &Instruction,
        targets: &[usize],
        depth: Option<Word>,
        is_behind: impl Fn(usize) -> bool,
    ) -> Result<()> {
        if self.program.has_exchange && targets.iter().any(|&target| is_behind(target)) {
            self.tell("kerf_pass_by", &[]);
        }
        let values = it.operands.iter().map(|operand| self.operand(operand)).collect::<Result<Vec<_>>>()?.concat();
        match (it.opcode, &values[..], targets) {
            ("br", [], [next]) => self.write(format_args!("br label %b{next}")),
            ("br", &[condition], [yes, no]) => {
                self.write(format_args!("br {}, label %b{yes}, label %b{no}", self.decisive(condition)))
            }
            ("switch", [selector, cases @ ..], [default, targets @ ..]) => {
                let cases: String =
                    cases.iter().zip(targets).map(|(it, to)| format!(" {}, label %b{to}", it.bits)).collect();
                self.write(format_args!("switch {}, label %b{default} [{cases} ]", self.decisive(*selector)))
            }
            ("unreachable", ..) => {
                self.stop_if(number(1, 1), Fault::Unreachable);
                self.write("unreachable");
            }
            ("ret", ..) => {
                let values = self.promised(values, &function.promises);
                let ty = record_type(&values);
                let record = words(&values).enumerate().fold("zeroinitializer".into(), |record: String, (at, word)| {
                    self.value(0, format_args!("insertvalue {ty} {record}, {word}, {at}")).name.to_string()
                });
                depth.inspect(|depth| _ = self.call_typed("void", "kerf_leave", &[depth.to_string()]));
                self.write(format_args!("ret {ty} {record}"));
            }
            _ => return self.refuse(format!("this `{}`", it.opcode)),
        }
        Ok(())
    }
}
