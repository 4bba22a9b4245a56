//! Matches a script's pipeline with what its shader declares.

use super::Test;
use crate::error::{clip, suggestion};
use crate::texture::size_limits;
use kerf_model::{Constant, Dimension, Entry, Resource, Scalar, Slot, Space, Texture, TextureAccess};
use kerf_script::{Binding, Buffer, Descriptor, Image, Pipeline, ScriptError};
use std::ops::Range;

pub struct Prepared<'a> {
    pub module: usize,
    pub entry: &'a Entry,
    pub workgroup_size: [u32; 3],
    pub constants: Vec<Constant>,
    pub uses: Vec<Use>,
}

/// A binding that the shader uses.
pub struct Use {
    pub view: View,
    pub slot: Slot,
    pub element: u32,
    pub space: Space,
    /// The least size of what the shader declares there, and the type of its numbers if they have one.
    pub declared_size: usize,
    pub scalar: Option<Scalar>,
}

/// The part of a script's buffer that a shader sees. Each is a buffer of the job.
#[derive(Clone, PartialEq)]
pub struct View {
    pub buffer: usize,
    pub range: Range<usize>,
    pub texture: Option<Texture>,
}

impl<'a> Prepared<'a> {
    pub fn new(test: &'a Test, pipeline: &Pipeline) -> Result<Self, ScriptError> {
        let (module, shader) = test.shaders[pipeline.shader].as_ref().expect("a shader that runs is read");
        let (interface, malformed) = (&shader.interface, |cause| ScriptError::malformed(pipeline.span, cause));
        let entry = interface.entries.iter().find(|entry| entry.name == pipeline.entry).ok_or_else(|| {
            let hint = suggestion(&pipeline.entry, interface.entries.iter().map(|entry| entry.name.as_str()));
            malformed(format!("the shader has no compute entry point `{}`{hint}", clip(&pipeline.entry)))
        })?;
        let mut constants = Vec::<Constant>::new();
        for known in &interface.overrides {
            let Some(&bits) = known.id.and_then(|id| pipeline.constants.get(&id)) else { continue };
            if known.scalar.size() != 4 {
                return Err(malformed(format!("SPECIALIZE gives 32 bits, and `{}` is {}", known.name, known.scalar)));
            }
            let bits = if known.scalar == Scalar::Bool { (bits != 0).into() } else { bits.into() };
            if constants.iter().all(|constant| constant.id != known.id) {
                constants.push(Constant { name: known.name.clone(), id: known.id, scalar: known.scalar, bits });
            }
        }
        let workgroup_size = shader.kernel.workgroup_size(&entry.name, &constants).map_err(ScriptError::Malformed)?;
        let all = shader.resources(&constants).map_err(ScriptError::Malformed)?;
        let resources: Vec<&Resource> = entry.resources.iter().map(|&index| &all[index]).collect();
        if let Some(Resource { name, slot, space, .. }) =
            resources.iter().find(|resource| !pipeline.bindings.iter().any(|binding| serves(binding, resource)))
        {
            let place = if *space == Space::Immediate { "as push constants".into() } else { format!("at {slot}") };
            return Err(malformed(format!("the shader uses `{name}` {place}, and the script binds nothing there")));
        }
        let mut uses = Vec::new();
        for binding in &pipeline.bindings {
            let declared: Vec<&Resource> = resources.iter().copied().filter(|it| serves(binding, it)).collect();
            // The interface leaves out what it cannot describe, such as a block behind an untyped pointer.
            if !declared.is_empty() || entry.other_resource.is_some() {
                uses.push(Use::new(binding, &test.script.buffers[binding.buffer], &declared, pipeline)?);
            }
        }
        for (at, first) in uses.iter().enumerate() {
            if uses[..at].iter().any(|second| first.clashes_with(second)) {
                let name = &test.script.buffers[first.view.buffer].name;
                let what = format!("a pipeline that writes `{name}` and binds overlapping parts of it");
                return Err(ScriptError::unsupported(pipeline.span, &what));
            }
        }
        Ok(Self { module: *module, entry, workgroup_size, constants, uses })
    }
}

fn serves(binding: &Binding, resource: &Resource) -> bool {
    match (binding.descriptor == Descriptor::PushConstant, resource.space == Space::Immediate) {
        (false, false) => binding.slot == resource.slot,
        (is_pushed, is_immediate) => is_pushed && is_immediate,
    }
}

impl Use {
    /// `declared` are the shader's variables for that binding.
    fn new(
        binding: &Binding,
        buffer: &Buffer,
        declared: &[&Resource],
        pipeline: &Pipeline,
    ) -> Result<Self, ScriptError> {
        let Binding { span, descriptor, slot, element, offset, range, .. } = *binding;
        let Buffer { name, size, .. } = buffer;
        let malformed = |cause: String| ScriptError::malformed(span, cause);
        let mut end = range.map_or(*size, |range| offset + range);
        if offset >= end || end > *size {
            return Err(malformed(format!("this binds bytes {offset} to {end} of `{name}`, which has {size}")));
        }
        let is_image = matches!(descriptor, Descriptor::StorageImage | Descriptor::SampledImage);
        if let Some(other) = declared.iter().find(|resource| resource.texture.is_some() != is_image) {
            let kind = if is_image { "a buffer" } else { "an image" };
            return Err(malformed(format!("the shader's `{}` at {slot} is {kind}", other.name)));
        }
        // Parts of one buffer are mostly bound with no range. What the shader cannot reach keeps them apart.
        let is_split = pipeline.bindings.iter().any(|other| other.buffer == binding.buffer && other.offset != offset);
        let declared_size = declared.iter().map(|resource| resource.ty.min_size()).max().unwrap_or(0);
        if is_split && declared_size > 0 && declared.iter().all(|resource| resource.ty.runtime_array().is_none()) {
            end = end.min(offset + declared_size as u64);
        }
        let space = match (descriptor, declared.first()) {
            _ if declared.iter().any(|resource| resource.space == Space::ReadWrite) => Space::ReadWrite,
            (_, Some(resource)) => resource.space,
            (Descriptor::Uniform, None) => Space::Uniform,
            (Descriptor::PushConstant, None) => Space::Immediate,
            (Descriptor::SampledImage, None) => Space::ReadOnly,
            (Descriptor::Storage | Descriptor::StorageImage, None) => Space::ReadWrite,
        };
        let texture = is_image.then(|| texture(binding, buffer, declared.first().copied())).transpose()?;
        let view = View { buffer: binding.buffer, range: offset as usize..end as usize, texture };
        let scalar = declared.first().and_then(|resource| resource.ty.sole_scalar());
        Ok(Self { view, slot, element, space, declared_size, scalar })
    }

    /// Two views are two buffers in the job, so neither would see what the dispatch writes to the other.
    fn clashes_with(&self, other: &Self) -> bool {
        let (first, second, spaces) = (&self.view, &other.view, [self.space, other.space]);
        first != second
            && first.buffer == second.buffer
            && first.range.start.max(second.range.start) < first.range.end.min(second.range.end)
            && spaces.contains(&Space::ReadWrite)
            && !spaces.contains(&Space::Immediate)
    }
}

fn texture(binding: &Binding, buffer: &Buffer, declared: Option<&Resource>) -> Result<Texture, ScriptError> {
    let (name, malformed) = (&buffer.name, |cause: String| ScriptError::malformed(binding.span, cause));
    let format = buffer.format.as_ref().and_then(|format| format.texel);
    let format =
        format.ok_or_else(|| ScriptError::unsupported(binding.span, &format!("the texel format of `{name}`")))?;
    let row = [(buffer.size / format.texel_bytes() as u64) as u32, 1, 1];
    let Image { dimension, size } = buffer.image.unwrap_or(Image { dimension: Dimension::Two, size: row });
    let stated =
        if binding.descriptor == Descriptor::SampledImage { TextureAccess::Sampled } else { TextureAccess::ReadWrite };
    let declared = declared.and_then(|resource| resource.texture);
    let (dimension, access) = declared.map_or((dimension, stated), |it| (it.dimension, it.access));
    if size[dimension.axes()..].iter().any(|&side| side != 1) {
        return Err(malformed(format!("`{name}` has more dimensions than the shader's image at {}", binding.slot)));
    }
    if let Some(declared) = declared.filter(|it| it.format.map_or(it.channel != format.channel(), |own| own != format))
    {
        let wanted = declared.format.map_or_else(|| format!("an image of {}", declared.channel), |it| it.to_string());
        let what = format!("binding `{name}`, which is {format}, where the shader declares {wanted}");
        return Err(ScriptError::unsupported(binding.span, &what));
    }
    for (limit, side) in size_limits(dimension).into_iter().zip(size) {
        limit.check(side.into()).map_err(malformed)?;
    }
    let texture = Texture { dimension, access, format, size };
    if texture.bytes() != buffer.size {
        return Err(malformed(format!("`{name}` has {} bytes, and its texels {}", buffer.size, texture.bytes())));
    }
    Ok(texture)
}
