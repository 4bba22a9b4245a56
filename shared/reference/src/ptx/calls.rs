//! Which functions a kernel can reach, and in what order they can be lowered.

use super::flow::Flow;
use super::syntax::{Initial, Module, Operand, Statement, unreadable};
use crate::error::Result;
use crate::limits::RECURSION;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

pub struct Call<'s, 'a> {
    pub results: &'s [Operand<'a>],
    /// A name, or a register that holds an address.
    pub callee: &'s Operand<'a>,
    pub arguments: &'s [Operand<'a>],
}

impl<'s, 'a> Call<'s, 'a> {
    pub fn of(statement: &'s Statement<'a>) -> Result<Self> {
        let (results, rest) = match statement.operands.as_deref().map_err(Clone::clone)? {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            all => (&[][..], all),
        };
        match rest {
            [callee, Operand::List(arguments), ..] => Ok(Self { results, callee, arguments }),
            [callee, ..] => Ok(Self { results, callee, arguments: &[] }),
            [] => Err(unreadable(statement.span, "a call needs a function")),
        }
    }
}

pub struct Calls<'m, 'a> {
    module: &'m Module<'a>,
    pub by_name: HashMap<&'a str, usize>,
    /// The functions whose address the module takes.
    pointed_to: BTreeSet<usize>,
}

impl<'m, 'a> Calls<'m, 'a> {
    pub fn new(module: &'m Module<'a>) -> Self {
        let by_name: HashMap<_, _> = module.functions.iter().map(|function| function.name).zip(0..).collect();
        let initial = module.variables.iter().flat_map(|variable| &variable.initial);
        let stored =
            initial.filter_map(|(_, it)| if let Initial::Address { name, .. } = it { Some(name) } else { None });
        let statements = module.functions.iter().flat_map(|function| &function.statements);
        let operands = statements.filter(|it| it.opcode != "call" && !it.is_branch()).flat_map(Statement::all_operands);
        let moved = operands.filter_map(|it| if let Operand::Name(name) = it { Some(name) } else { None });
        let pointed_to = stored.chain(moved).filter_map(|name| by_name.get(name).copied()).collect();
        Self { module, by_name, pointed_to }
    }

    /// Those of the module's own functions that it may call.
    pub fn callees(&self, call: &Call) -> Vec<usize> {
        if let Operand::Name(name) = call.callee {
            return self.by_name.get(name).copied().into_iter().collect();
        }
        let sizes = |operands: &[Operand]| -> Vec<_> {
            let size = |it: &Operand| if let Operand::Symbol(it) = it { self.module.variables[*it].size } else { 0 };
            operands.iter().map(size).collect()
        };
        let fits = |index: &usize| {
            let function = &self.module.functions[*index];
            let is_alike = sizes(&function.parameters) == sizes(call.arguments);
            !function.is_entry && is_alike && sizes(&function.results) == sizes(call.results)
        };
        self.pointed_to.iter().copied().filter(fits).collect()
    }

    pub fn reached_from(&self, entry: usize) -> Result<Reached> {
        let mut reached = Reached::default();
        let (mut callees, mut waiting) = (HashMap::new(), vec![entry]);
        while let Some(index) = waiting.pop() {
            let Entry::Vacant(place) = reached.flows.entry(index) else { continue };
            let function = &self.module.functions[index];
            let flow = place.insert(Flow::of(function)?);
            let statements = flow.order.iter().flat_map(|&it| &function.statements[flow.blocks[it].statements.clone()]);
            let calls = statements.filter(|it| it.opcode == "call").filter_map(|it| Call::of(it).ok());
            let own: BTreeSet<usize> = calls.flat_map(|call| self.callees(&call)).collect();
            waiting.extend(&own);
            callees.insert(index, own);
        }
        let order = callees_first(entry, |function| callees[&function].iter().copied().collect());
        reached.rank = order.into_iter().zip(0..).collect();
        let inner =
            |caller: Instance| callees[&caller.function].iter().filter_map(|&it| reached.callee(caller, it)).collect();
        reached.instances = callees_first(Instance { function: entry, depth: 0 }, inner);
        Ok(reached)
    }
}

/// Each comes after all that it leads to, but for those that lead back to it.
fn callees_first<T: Copy + Eq + Hash>(first: T, next: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let (mut path, mut seen, mut order) = (vec![(first, next(first))], HashSet::from([first]), Vec::new());
    while let Some((own, left)) = path.last_mut() {
        match left.pop() {
            Some(callee) if seen.insert(callee) => path.push((callee, next(callee))),
            Some(_) => {}
            None => {
                order.push(*own);
                path.pop();
            }
        }
    }
    order
}

/// The machine has no stack, so a function is lowered again for each level of recursion.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instance {
    pub function: usize,
    pub depth: u64,
}

#[derive(Default)]
pub struct Reached {
    pub flows: HashMap<usize, Flow>,
    /// Callees come before their callers, so the entry is the last.
    pub instances: Vec<Instance>,
    /// Only a call that closes a circle goes to a function whose rank is no lower.
    rank: HashMap<usize, usize>,
}

impl Reached {
    /// `None` past the limit of recursion.
    pub fn callee(&self, caller: Instance, function: usize) -> Option<Instance> {
        let depth = caller.depth + u64::from(self.rank[&function] >= self.rank[&caller.function]);
        (depth <= RECURSION.most).then_some(Instance { function, depth })
    }
}
