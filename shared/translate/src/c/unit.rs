//! Puts the translation unit together.

use super::function::{self, Globals, Signature};
use super::library::Library;
use super::lines::Lines;
use super::{Dialect, Error, Feature, Kernel, Request};
use naga::valid::ModuleInfo;
use naga::{Function, Handle, Module, Statement};
use std::collections::{BTreeSet, HashMap};

/// What the functions of one kernel share.
pub struct Unit<'a> {
    pub source: &'a str,
    pub module: &'a Module,
    pub library: Library<'a>,
    pub globals: Globals,
    /// Of the functions written so far. naga puts a function after all that it calls.
    pub signatures: HashMap<Handle<Function>, Signature>,
    pub lines: Lines,
}

pub fn write(request: &Request, module: &Module, info: &ModuleInfo, entry_index: usize) -> Result<Kernel, Error> {
    let entry = &module.entry_points[entry_index];
    let mut library = Library::new(module, request.dialect);
    let globals = Globals::new(module, &mut library.names);
    let mut name = |function: &Function| library.names.at_file_scope(function.name.as_deref().unwrap_or("function"));
    let functions: Vec<_> = reachable(module, &entry.function)
        .into_iter()
        .map(|handle| (handle, name(&module.functions[handle])))
        .collect();
    // With C linkage the bare name could meet any function of a runtime's library, and it is mostly `main`.
    let symbol = library.names.at_file_scope(&format!("{}_kernel", entry.name.trim_start_matches('_')));

    let mut unit =
        Unit { source: request.source, module, library, globals, signatures: HashMap::new(), lines: Lines::default() };
    for (handle, name) in functions {
        let signature = function::write(&mut unit, handle, &info[handle], name);
        unit.signatures.insert(handle, signature);
    }
    let parameters = function::write_entry(&mut unit, entry, info.get_entry_point(entry_index), &symbol);

    if let Some(error) = unit.library.error {
        return Err(error);
    }
    let (text, lines) = text(&unit);
    Ok(Kernel { text, lines, symbol, workgroup_size: entry.workgroup_size, parameters, needs: unit.library.needs })
}

fn reachable(module: &Module, entry: &Function) -> BTreeSet<Handle<Function>> {
    let mut found = BTreeSet::new();
    let mut blocks = vec![&entry.body];
    while let Some(block) = blocks.pop() {
        for statement in block {
            match *statement {
                Statement::Call { function, .. } if found.insert(function) => {
                    blocks.push(&module.functions[function].body);
                }
                _ => blocks.extend(function::blocks_of(statement)),
            }
        }
    }
    found
}

fn text(unit: &Unit) -> (String, Vec<u32>) {
    let library = &unit.library;
    let features = || library.needs.iter().map(|need| need.feature);
    let mut head = String::new();
    match library.dialect {
        Dialect::Cuda if features().any(|feature| feature == Feature::F16) => head += "#include <cuda_fp16.h>\n",
        Dialect::Cuda => {}
        Dialect::Hip => head += "#ifndef __HIPCC_RTC__\n#include <hip/hip_runtime.h>\n#endif\n",
        Dialect::OpenCl => {
            // The subgroup extensions only add functions, and have no pragma.
            let with_pragma = features().filter(|it| matches!(it, Feature::F16 | Feature::F64 | Feature::Int64Atomics));
            for extension in with_pragma.flat_map(Feature::opencl_extensions) {
                head += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
            }
        }
    }
    for name in &library.names.possible_macros {
        head += &format!("#undef {name}\n");
    }
    let (open, close) = library.dialect.spell(("namespace wgsl {\n", "}\n"), ("", ""));
    let (functions, origins) = unit.lines.render(unit.source);
    let before: [&str; 5] = [&head, open, &library.types, &library.helpers, &library.constants];
    let mut text: String = before.into_iter().filter(|part| !part.is_empty()).flat_map(|part| [part, "\n"]).collect();
    let mut lines = [vec![0; text.lines().count()], origins].concat();
    text.extend([functions.as_str(), if close.is_empty() { "" } else { "\n" }, close]);
    lines.resize(text.lines().count(), 0);
    (text, lines)
}
