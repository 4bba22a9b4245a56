//! Alias analysis: a function must not reach one variable by two names if it writes through either.

use super::{Findings, functions};
use crate::error::Result;
use crate::wgsl::tree::{Expr, Function, Kind, Module, Root, Write};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The roots that a function accesses, itself or in its callees, and whether it writes each.
type Accesses = BTreeMap<Root, bool>;

pub fn analyse(module: &Module, findings: &mut Findings) -> Result<()> {
    // Only a variable whose address is passed somewhere can have a second name.
    let writes = module.functions.iter().flat_map(|function| &function.writes);
    let passed: HashSet<_> =
        writes.filter_map(|write| if let Write::PassedOn(root) = write { Some(*root) } else { None }).collect();
    let mut summaries: Vec<Accesses> = Vec::new();
    for (index, exprs) in functions(module) {
        let function = &module.functions[index];
        let mut accesses = Accesses::new();
        let mut note = |root: Root, writes: bool| {
            if if let Root::Local(local) = root { local < function.parameters } else { passed.contains(&root) } {
                *accesses.entry(root).or_default() |= writes;
            }
        };
        for write in &function.writes {
            if let Write::Assigned(root) = *write {
                note(root, true);
            }
        }
        for expr in exprs {
            match expr.kind {
                Kind::Load | Kind::Atomic(_) | Kind::UniformLoad => {
                    module[expr.args[0]].root.into_iter().for_each(|root| note(root, false))
                }
                Kind::Call(callee) => {
                    findings.spend(8 * summaries[callee].len())?;
                    check_call(module, function, expr, &summaries[callee], findings);
                    for (&root, &writes) in &summaries[callee] {
                        let root = if let Root::Local(parameter) = root {
                            module[expr.args[parameter]].root
                        } else {
                            Some(root)
                        };
                        root.into_iter().for_each(|root| note(root, writes));
                    }
                }
                _ => {}
            }
        }
        summaries.push(accesses);
    }
    Ok(())
}

fn check_call(module: &Module, caller: &Function, call: &Expr, callee: &Accesses, findings: &mut Findings) {
    let mut earlier = HashMap::new();
    for (position, &arg) in call.args.iter().enumerate() {
        let Some(root) = module[arg].root else { continue };
        let access = callee.get(&Root::Local(position)).copied();
        let writes = access == Some(true);
        let (name, direct) = match root {
            Root::Global(index) => (&module.globals[index].name, callee.get(&root).copied()),
            Root::Local(local) => (&caller.locals[local].name, None),
        };
        if earlier.insert(root, writes).is_some_and(|other_writes| other_writes || writes) {
            findings
                .breach(call.span, || format!("two arguments point into `{name}`, and one of them is written through"));
        } else if access.zip(direct).is_some_and(|(by_pointer, by_name)| by_pointer || by_name) {
            findings.breach(call.span, || {
                format!("the function reaches `{name}` both by this pointer and by name, and writes it")
            });
        }
    }
}
