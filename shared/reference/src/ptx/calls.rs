//! Which functions a kernel can reach, and in what order they can be lowered.

use super::flow::Flow;
use super::syntax::{Initial, Module, Operand, Statement, unreadable};
use crate::error::{Result, unsupported};
use std::collections::{BTreeSet, HashMap};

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

    /// Callees come before their callers, so the entry is the last.
    pub fn reached_from(&self, entry: usize) -> Result<Vec<(usize, Flow)>> {
        let open = |index: usize| -> Result<_> {
            let function = &self.module.functions[index];
            let (flow, mut callees) = (Flow::of(function)?, Vec::new());
            let statements =
                flow.order.iter().flat_map(|&block| &function.statements[flow.blocks[block].statements.clone()]);
            for statement in statements.filter(|statement| statement.opcode == "call") {
                callees.extend(self.callees(&Call::of(statement)?).into_iter().map(|callee| (callee, statement.span)));
            }
            Ok((index, flow, callees))
        };
        // Of each function that has been seen, whether it is finished.
        let (mut path, mut seen, mut reached) = (vec![open(entry)?], HashMap::from([(entry, false)]), Vec::new());
        while let Some((index, flow, mut callees)) = path.pop() {
            let Some((callee, span)) = callees.pop() else {
                seen.insert(index, true);
                reached.push((index, flow));
                continue;
            };
            path.push((index, flow, callees));
            match seen.get(&callee) {
                Some(true) => {}
                Some(false) => return Err(unsupported(span, "recursion")),
                None => {
                    seen.insert(callee, false);
                    path.push(open(callee)?);
                }
            }
        }
        Ok(reached)
    }
}
