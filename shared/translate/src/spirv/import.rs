//! One entry point through naga's SPIR-V reader and its WGSL writer.

use super::Index;
use super::specialize::specialize;
use crate::{NAGA, read, validate, with_causes};
use kerf_model::{Constant, Diagnostic, Job, Pass, Slot, Space, TextureAccess};
use naga::back::wgsl;
use naga::front::spv;
use naga::{
    AddressSpace, ArraySize, GlobalVariable, Handle, ImageClass, Module, ResourceBinding, ShaderStage, StorageAccess,
    Type, TypeInner,
};

pub struct Kernel {
    pub source: String,
    pub entry: String,
    pub variables: Vec<Variable>,
}

/// A resource as the WGSL declares it.
pub struct Variable {
    pub name: String,
    pub slot: Slot,
    pub space: Space,
    /// Whether it stands for the push constants.
    pub is_pushed: bool,
    pub texture: Option<TextureAccess>,
    /// With one element of a runtime-sized array.
    pub least_bytes: usize,
    /// The offset and stride of such an array.
    pub tail: Option<(usize, usize)>,
}

/// The WGSL that targets get for one pass of a job, and its entry's name.
pub fn to_wgsl(job: &Job, pass: &Pass) -> Result<(String, String), String> {
    let pipeline = pass.pipeline.as_ref().ok_or("the pass has no pipeline")?;
    import(job, pipeline.module, &pass.entry, &pipeline.constants).map(|kernel| (kernel.source, kernel.entry))
}

/// The first pass of each kernel that the job has: an entry point of a module, with its constants.
pub fn distinct_passes(job: &Job) -> impl Iterator<Item = usize> {
    let kernel = |pass: usize| {
        let Pass { entry, pipeline, .. } = &job.passes[pass];
        pipeline.as_ref().map(|pipeline| (entry, pipeline.module, &pipeline.constants))
    };
    (0..job.passes.len()).filter(move |&pass| (0..pass).all(|earlier| kernel(earlier) != kernel(pass)))
}

pub fn import(job: &Job, module: usize, entry: &str, constants: &[Constant]) -> Result<Kernel, String> {
    let kerf_model::Module { bytes, spans } = &job.modules[module];
    let decoded = kerf_spirv::Module::load(bytes).map_err(|error| error.message)?;
    let specialized = specialize(&Index::new(&decoded, entry, constants)?)?;
    let options = spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let mut module = spv::Frontend::new(specialized.words.into_iter(), &options)
        .parse()
        .map_err(|error| format!("{NAGA} cannot read the module: {}", with_causes(&error)))?;
    module.entry_points.retain(|it| it.stage == ShaderStage::Compute && it.name == entry);
    for (_, global) in module.global_variables.iter_mut() {
        // WGSL has no buffer that is only written.
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let pushed = bind_push_constants(&mut module);
    let info = validate(&module).map_err(|Diagnostic { message, span, .. }| {
        let following = span.map(|span| specialized.offsets.partition_point(|&start| start <= span.start as usize));
        let span = following.and_then(|following| spans.get(following.checked_sub(1)?)).copied();
        Diagnostic::error(format!("{NAGA} refuses what it read: {message}")).at(span).with_line(&job.source)
    })?;
    let source = wgsl::write_string(&module, &info, wgsl::WriterFlags::empty())
        .map_err(|error| format!("{NAGA} cannot write the module as WGSL: {}", with_causes(&error)))?;
    let (written, _) = read(&source).map_err(|error| format!("{NAGA} refuses its own WGSL: {}", error.message))?;

    let variables = resources(&module).zip(resources(&written)).map(|(before, after)| {
        let variable = describe(&written, after, pushed)?;
        match has_same_layout((&module, before.ty), (&written, after.ty)) {
            true => Ok(variable),
            false => Err(format!("{NAGA} cannot keep the offsets and strides of `{}` in WGSL", variable.name)),
        }
    });
    let variables = variables.collect::<Result<_, _>>()?;
    let entry = written.entry_points.first().ok_or_else(|| format!("{NAGA} lost the entry point"))?.name.clone();
    Ok(Kernel { source, entry, variables })
}

/// Not every target has immediates, so push constants become a read-only buffer at a free binding, which this returns.
fn bind_push_constants(module: &mut Module) -> Option<ResourceBinding> {
    let taken: Vec<_> = resources(module).filter_map(|global| global.binding).collect();
    let free = (0..).map(|binding| ResourceBinding { group: 0, binding }).find(|binding| !taken.contains(binding));
    let (_, pushed) = module.global_variables.iter_mut().find(|(_, it)| it.space == AddressSpace::Immediate)?;
    (pushed.space, pushed.binding) = (AddressSpace::Storage { access: StorageAccess::LOAD }, free);
    free
}

/// By binding.
fn resources(module: &Module) -> impl Iterator<Item = &GlobalVariable> {
    let globals = module.global_variables.iter().map(|(_, global)| global);
    let mut bound: Vec<_> = globals.filter(|it| it.binding.is_some()).collect();
    bound.sort_by_key(|global| global.binding);
    bound.into_iter()
}

fn describe(module: &Module, global: &GlobalVariable, pushed: Option<ResourceBinding>) -> Result<Variable, String> {
    let (name, ty) = (global.name.clone().unwrap_or_default(), &module.types[global.ty].inner);
    let texture = match *ty {
        TypeInner::Image { class: ImageClass::Sampled { multi: false, .. }, .. } => Some(TextureAccess::Sampled),
        TypeInner::Image { class: ImageClass::Storage { access, .. }, .. } => Some(match access {
            StorageAccess::LOAD => TextureAccess::Read,
            StorageAccess::STORE => TextureAccess::Write,
            _ if access.contains(StorageAccess::ATOMIC) => return Err(format!("`{name}` is a texture with atomics")),
            _ => TextureAccess::ReadWrite,
        }),
        TypeInner::BindingArray { .. } => return Err(format!("`{name}` is an array of descriptors")),
        _ if global.space == AddressSpace::Handle => return Err(format!("`{name}` is no buffer or plain texture")),
        _ => None,
    };
    let space = match (global.space, texture) {
        (AddressSpace::Uniform, _) => Space::Uniform,
        (_, Some(TextureAccess::Write | TextureAccess::ReadWrite)) => Space::ReadWrite,
        (space, None) if space.access().contains(StorageAccess::STORE) => Space::ReadWrite,
        _ => Space::ReadOnly,
    };
    let slot = global.binding.map(|it| Slot { group: it.group, binding: it.binding }).unwrap_or_default();
    let least_bytes = ty.try_size(module.to_ctx()).unwrap_or(u32::MAX) as usize;
    Ok(Variable {
        name,
        slot,
        space,
        is_pushed: global.binding == pushed,
        texture,
        least_bytes,
        tail: tail(module, global.ty),
    })
}

fn tail(module: &Module, ty: Handle<Type>) -> Option<(usize, usize)> {
    match &module.types[ty].inner {
        TypeInner::Array { size: ArraySize::Dynamic, stride, .. } => Some((0, *stride as usize)),
        TypeInner::Struct { members, .. } => {
            let last = members.last()?;
            tail(module, last.ty).map(|(offset, stride)| (last.offset as usize + offset, stride))
        }
        _ => None,
    }
}

/// naga's WGSL writer drops explicit offsets and strides without a word.
fn has_same_layout((left, a): (&Module, Handle<Type>), (right, b): (&Module, Handle<Type>)) -> bool {
    match (&left.types[a].inner, &right.types[b].inner) {
        (TypeInner::Array { base: a, stride, .. }, TypeInner::Array { base: b, stride: other, .. }) => {
            stride == other && has_same_layout((left, *a), (right, *b))
        }
        (TypeInner::Struct { members, .. }, TypeInner::Struct { members: others, .. }) => members
            .iter()
            .zip(others)
            .all(|(a, b)| a.offset == b.offset && has_same_layout((left, a.ty), (right, b.ty))),
        _ => true,
    }
}
