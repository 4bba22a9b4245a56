//! The kernel function: its parameters, built-in values, and the variables that it owns.

use super::Writer;
use crate::c::Parameter;
use crate::c::code::{Code, list};
use crate::c::dialect::is_buffer;
use crate::c::library::{COMPONENTS, Library, Numeric};
use crate::c::lines::Lines;
use crate::c::unit::Unit;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, Barrier, Binding, BuiltIn, EntryPoint, GlobalVariable, Handle, Module, Type, TypeInner};

/// In one block of any CUDA or HIP device.
const MOST_INVOCATIONS: u64 = 1024;

pub fn write_entry<'a>(
    unit: &mut Unit<'a>,
    entry: &'a EntryPoint,
    info: &FunctionInfo,
    symbol: &str,
) -> Vec<Parameter> {
    let module = unit.module;
    let invocations = entry.workgroup_size.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
    let span = entry_span(entry);
    let mut writer = Writer::new(unit, &entry.function, info, true);
    let mut start = Lines::default();
    for (handle, expression) in entry.function.expressions.iter() {
        let naga::Expression::FunctionArgument(index) = *expression else { continue };
        if writer.plan[handle].uses == 0 {
            continue;
        }
        let (argument, name) = (&entry.function.arguments[index as usize], writer.arguments[index as usize].clone());
        writer.library().span = span;
        let value = input(writer.library(), module, argument.ty, argument.binding.as_ref(), invocations);
        start.push_bare(format!("const {} {name} = {value};", writer.library().type_name(argument.ty)));
    }
    if writer.tracks_lanes {
        let library = writer.library();
        start.push_bare(format!("u32 {} = {};", library.lanes(), library.launched_lanes(invocations)));
    }
    let body = writer.body();

    let mut kernel = Prologue { invocations, ..Prologue::default() };
    for (global, needs_length) in writer.globals {
        kernel.add(unit, global, needs_length);
    }
    let dialect = unit.library.dialect;
    if dialect.is_cpp() && invocations > MOST_INVOCATIONS {
        unit.library.span = span;
        unit.library.refuse(&format!("a workgroup of more than {MOST_INVOCATIONS} invocations"));
    }
    let mut lines = kernel.variables;
    lines.append(start);
    if !kernel.zeroing.is_empty() {
        lines.append(kernel.zeroing);
        lines.push_bare(dialect.workgroup_barrier(Barrier::WORK_GROUP));
    }
    lines.append(body);
    let declarations = if kernel.declarations.is_empty() { "void".to_owned() } else { list(kernel.declarations) };
    unit.lines.push(span, dialect.kernel_prefix(entry.workgroup_size));
    unit.lines.push_block(naga::Span::UNDEFINED, &format!("void {symbol}({declarations})"), lines);
    kernel.parameters
}

/// naga keeps no span for an entry point, so this is that of its first parameter or statement.
fn entry_span(entry: &EntryPoint) -> naga::Span {
    let expressions = &entry.function.expressions;
    let arguments =
        expressions.iter().take(entry.function.arguments.len()).map(|(handle, _)| expressions.get_span(handle));
    arguments
        .chain(entry.function.body.span_iter().map(|(_, &span)| span))
        .find(naga::Span::is_defined)
        .unwrap_or_default()
}

/// What the module-scope variables add to the kernel.
#[derive(Default)]
struct Prologue {
    invocations: u64,
    parameters: Vec<Parameter>,
    declarations: Vec<String>,
    variables: Lines,
    zeroing: Lines,
    workgroup_bytes: u64,
}

impl Prologue {
    fn add(&mut self, unit: &mut Unit, handle: Handle<GlobalVariable>, needs_length: bool) {
        let (module, library) = (unit.module, &mut unit.library);
        let (global, span) = (&module.global_variables[handle], module.global_variables.get_span(handle));
        let super::Binding { name, length } = &unit.globals.binding(handle, needs_length);
        library.span = span;
        let ty = library.type_name(global.ty);
        if is_buffer(global.space) {
            let wgsl_name = global.name.clone().unwrap_or_default();
            self.parameters.push(Parameter::Buffer(wgsl_name.clone()));
            self.declarations.push(format!("{} {name}", library.dialect.pointer(&ty, global.space)));
            if let Some(length) = length {
                let (u32, bytes) = (library.numeric(Numeric::U32), library.names.invent(&format!("{name}_bytes")));
                let count = match runtime_array(module, global.ty) {
                    (0, stride) => format!("{bytes} / {stride}u"),
                    (offset, stride) => format!("({bytes} - {offset}u) / {stride}u"),
                };
                self.parameters.push(Parameter::ByteLength(wgsl_name));
                self.declarations.push(format!("{u32} {bytes}"));
                self.variables.push(span, format!("const {u32} {length} = {count};"));
            }
        } else if global.space == AddressSpace::WorkGroup {
            self.variables.push(span, format!("{} {ty} {name};", library.dialect.spell("__shared__", "__local")));
            self.zeroing.push(span, library.zero_workgroup_variable(name, self.invocations));
            self.workgroup_bytes +=
                u64::from(module.types[global.ty].inner.try_size(module.to_ctx()).unwrap_or(u32::MAX));
            if let Some(limit) = library.dialect.workgroup_bytes().filter(|&limit| self.workgroup_bytes > limit) {
                library.refuse(&format!("more than {limit} bytes of workgroup memory"));
            }
        } else {
            let value = match global.init {
                Some(init) => library.initializer(&module.global_expressions, init),
                None => library.zero_initializer(global.ty),
            };
            self.variables.push(span, format!("{ty} {name} = {value};"));
        }
    }
}

/// The offset and stride of the runtime-sized array in a type that has one.
fn runtime_array(module: &Module, ty: Handle<Type>) -> (u32, u32) {
    match module.types[ty].inner {
        TypeInner::Array { stride, .. } => (0, stride),
        TypeInner::Struct { ref members, .. } => {
            members.last().map_or((0, 1), |last| (last.offset, runtime_array(module, last.ty).1))
        }
        _ => (0, 1),
    }
}

/// A built-in value, or a struct of them.
fn input(
    library: &mut Library,
    module: &Module,
    ty: Handle<Type>,
    binding: Option<&Binding>,
    invocations: u64,
) -> Code {
    let (cpp, opencl) = match (binding, &module.types[ty].inner) {
        (None, TypeInner::Struct { members, .. }) => {
            let part =
                |member: &naga::StructMember| input(library, module, member.ty, member.binding.as_ref(), invocations);
            let parts: Vec<Code> = members.iter().map(part).collect();
            return library.compose(ty, &parts);
        }
        (Some(&Binding::BuiltIn(built_in)), _) => match built_in {
            BuiltIn::GlobalInvocationId => ("blockIdx.@ * blockDim.@ + threadIdx.@", "get_global_id"),
            BuiltIn::LocalInvocationId => ("threadIdx.@", "get_local_id"),
            BuiltIn::WorkGroupId => ("blockIdx.@", "get_group_id"),
            BuiltIn::NumWorkGroups => ("gridDim.@", "get_num_groups"),
            BuiltIn::LocalInvocationIndex => return library.local_invocation_index(),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupInvocationId | BuiltIn::SubgroupId | BuiltIn::NumSubgroups => {
                return library.subgroup_built_in(built_in, invocations);
            }
            _ => return library.refuse("this built-in value"),
        },
        _ => return library.refuse("this input"),
    };
    let dialect = library.dialect;
    let axes = (0..3).map(|axis| dialect.spell(cpp.replace('@', COMPONENTS[axis]), format!("(u32){opencl}({axis})")));
    dialect.aggregate(&library.type_name(ty), &list(axes))
}
