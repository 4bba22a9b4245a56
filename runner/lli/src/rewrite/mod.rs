//! From a job to a module for the host, and the objects that it starts with.

mod amdgcn;
mod calls;
mod code;
mod float;
mod function;
mod integer;
mod memory;
mod objects;
mod operands;
mod reshape;

use crate::syntax::{Module, Result, Type, unsupported};
use code::{CLEAN, Code, list, number};
use kerf_lli_runtime::address;
use kerf_lli_runtime::wire::{Kind, Object, State};
use kerf_model::{Argument, Job, Launch, Pass};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

pub struct Rewritten {
    pub module: String,
    /// For [`crate::START_FILE`].
    pub start: Vec<u8>,
    /// The module's own variables, by their objects.
    pub(crate) variables: HashMap<usize, String>,
    /// Whether it may order its accesses in a way that the check for races does not follow.
    pub(crate) has_own_ordering: bool,
    pub(crate) wave_size: u32,
}

/// What all functions share. The job's buffers are the objects from 1 on.
struct Program<'p, 'a> {
    module: &'p Module<'p, 'a>,
    job: &'p Job,
    code: Code,
    wave_size: u32,
    objects: RefCell<Vec<Object>>,
    globals: RefCell<HashMap<String, usize>>,
    /// Those that are called. Each is written as `@f` and its place.
    functions: RefCell<Vec<String>>,
    /// Whether an invocation can wait for others.
    has_waiting: Cell<bool>,
    has_exchange: bool,
    may_flush: bool,
}

pub fn rewrite(job: &Job, wave_size: u32) -> Result<Rewritten> {
    Module::read(&job.source, |module| {
        let buffers = job.buffers.iter().map(|buffer| Object::new(Kind::Buffer, buffer.bytes.clone()));
        let program = Program {
            module,
            job,
            code: Code::default(),
            wave_size,
            objects: RefCell::new([Object::new(Kind::Constant, Vec::new())].into_iter().chain(buffers).collect()),
            globals: RefCell::default(),
            functions: RefCell::default(),
            has_waiting: Cell::new(false),
            has_exchange: module.mentions(|word| word.strip_prefix("@llvm.amdgcn.").is_some_and(amdgcn::is_exchange)),
            may_flush: module.mentions(is_flushing_mode),
        };
        let text = program.write()?;
        let orders = ["acquire", "release", "acq_rel", "seq_cst"];
        let has_atomics = module.mentions(|word| ["atomic", "atomicrmw", "cmpxchg"].contains(&word));
        Ok(Rewritten {
            module: text,
            start: State { objects: program.objects.take(), ..State::default() }.to_bytes(),
            variables: program.globals.take().into_iter().map(|(name, object)| (object, name)).collect(),
            has_own_ordering: has_atomics && module.mentions(|word| orders.contains(&word))
                || module.mentions(|word| word == "@llvm.amdgcn.wave.barrier" || word.starts_with("\"wavefront")),
            wave_size,
        })
    })
}

/// Whether a word of an attribute lets a target take subnormal floats for zeros.
fn is_flushing_mode(word: &str) -> bool {
    let mut modes = word.trim_matches('"').split(',');
    modes.any(|mode| ["preservesign", "positivezero", "dynamic"].contains(&mode.replace('-', "").as_str()))
}

impl Program<'_, '_> {
    fn write(&self) -> Result<String> {
        let (mut text, code) = (String::new(), &self.code);
        let launches: Vec<_> = self.job.passes.iter().filter_map(|pass| Some((pass, pass.launch.as_ref()?))).collect();
        for (index, (pass, launch)) in launches.iter().enumerate() {
            text += &format!("define void @pass{index}() {{\n  {}\n  ret void\n}}\n", self.kernel_call(pass, launch)?);
        }
        let mut written = 0;
        while let Some(name) = { self.functions.borrow().get(written).cloned() } {
            text += &function::write(self, written, &self.module.function(&name)?)?;
            written += 1;
        }
        for (index, (pass, launch)) in launches.iter().enumerate() {
            let rest = [self.packets(pass, launch) as u32, self.wave_size, self.has_waiting.get().into()];
            let words = list([pass.workgroups, launch.workgroup_size, rest].concat().into_iter().map(code::int));
            text += &format!("@launch{index} = constant [9 x i32] [{words}]\n");
            code.call_typed("void", "kerf_dispatch", &[format!("ptr @pass{index}"), format!("ptr @launch{index}")]);
        }
        code.call_typed("void", "kerf_end", &[]);
        let main = format!("define i32 @main() {{\n{}  ret i32 0\n}}\n", code.text.take());
        Ok(text + &main + &code.declarations.take().into_iter().collect::<String>())
    }

    /// Its name in the generated code.
    fn function_named(&self, name: &str) -> String {
        let mut functions = self.functions.borrow_mut();
        let place = functions.iter().position(|known| known == name).unwrap_or_else(|| {
            functions.push(name.into());
            functions.len() - 1
        });
        format!("@f{place}")
    }

    fn kernel_call(&self, pass: &Pass, launch: &Launch) -> Result<String> {
        let kernel = self.module.function(&pass.entry)?;
        if kernel.parameters.len() != launch.arguments.len() || kernel.result != Type::VOID {
            return unsupported(kernel.line, "a kernel whose parameters are not the case's");
        }
        let mut words = Vec::new();
        for ((name, ty, promises), argument) in kernel.parameters.iter().zip(&launch.arguments) {
            let pointer = |object| [number(64, address(object).into()), CLEAN];
            match (argument, ty) {
                (Argument::Buffer(buffer), Type::Pointer(0 | 1 | 4)) => words.extend(pointer(buffer + 1)),
                (Argument::Value(bytes), _) if promises.is_by_reference => {
                    words.extend(pointer(self.add(Object::new(Kind::Constant, bytes.clone()))));
                }
                (Argument::Value(bytes), _) => {
                    for (offset, leaf) in operands::leaves(ty, kernel.line)? {
                        let bit = |at: u64| Some(i128::from(bytes.get(at as usize / 8)? >> (at % 8) & 1));
                        let mut bits = (offset..offset + u64::from(leaf.bits())).rev();
                        let Some(value) = bits.try_fold(0, |value, at| Some(value << 1 | bit(at)?)) else {
                            return unsupported(kernel.line, format!("a kernel whose `{name}` has too few bytes"));
                        };
                        words.extend([number(leaf.bits(), value), CLEAN]);
                    }
                }
                _ => return unsupported(kernel.line, format!("a kernel with the parameter `{name}`")),
            }
        }
        Ok(format!("call {{}} {}({})", self.function_named(&pass.entry), list(words)))
    }
}
