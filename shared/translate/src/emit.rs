//! naga's writers, set up so that one entry point comes out ready to compile.

use crate::c::{self, Dialect};
use crate::{list, read, specialize, with_causes};
use kerf_model::{Constant, Diagnostic};
use naga::back::{glsl, hlsl, msl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::ModuleInfo;
use naga::{AddressSpace, Module, ResourceBinding, ShaderStage};
use serde::{Deserialize, Serialize};
use std::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Wgsl,
    Ir,
    Spirv,
    Spvasm,
    Msl,
    Hlsl,
    Glsl,
    Cuda,
    Hip,
    Opencl,
}

impl Format {
    pub const ALL: [Self; 10] = [
        Self::Wgsl,
        Self::Ir,
        Self::Spirv,
        Self::Spvasm,
        Self::Msl,
        Self::Hlsl,
        Self::Glsl,
        Self::Cuda,
        Self::Hip,
        Self::Opencl,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Wgsl => "wgsl",
            Self::Ir => "ir",
            Self::Spirv => "spirv",
            Self::Spvasm => "spvasm",
            Self::Msl => "msl",
            Self::Hlsl => "hlsl",
            Self::Glsl => "glsl",
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Opencl => "opencl",
        }
    }

    /// Whether the output is of one entry point with its overrides filled in, or of the whole module.
    pub fn is_of_one_entry(self) -> bool {
        !matches!(self, Self::Wgsl | Self::Ir)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Emission {
    pub source: String,
    pub format: Format,
    pub entry: String,
    pub constants: Vec<Constant>,
    pub bounds_checks: bool,
    pub zero_workgroup_memory: bool,
    /// The SPIR-V capabilities that may be used, by number; without a list, all.
    pub capabilities: Option<Vec<u32>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum EmitError {
    Read(Diagnostic),
    Write(String),
    /// A C dialect cannot express it.
    Unsupported(Diagnostic),
}

impl EmitError {
    /// For the WGSL that naga made of SPIR-V: a span is not in the case, and a refusal is no finding.
    #[must_use]
    pub fn behind_import(self) -> Self {
        match self {
            Self::Read(why) | Self::Unsupported(why) => Self::Unsupported(why.at(None)),
            Self::Write(_) => self,
        }
    }
}

impl From<c::Error> for EmitError {
    fn from(error: c::Error) -> Self {
        match error {
            c::Error::Read(why) => Self::Read(why),
            c::Error::Unsupported(why) => Self::Unsupported(why),
        }
    }
}

pub(crate) fn cannot_write(error: &dyn Error) -> EmitError {
    EmitError::Write(with_causes(error))
}

/// As a compiler takes it. [`list`] is for a person.
pub fn emit(emission: &Emission) -> Result<Vec<u8>, EmitError> {
    let Emission { source, entry, constants, format, .. } = emission;
    let write_c = |dialect| Ok(c::write(&c::Request { source, entry, constants, dialect })?.text.into_bytes());
    match format {
        Format::Cuda => write_c(Dialect::Cuda),
        Format::Hip => write_c(Dialect::Hip),
        Format::Opencl => write_c(Dialect::OpenCl),
        Format::Spirv | Format::Spvasm => {
            let (module, info) = read(source).map_err(EmitError::Read)?;
            write_spirv(&module, &info, emission).map_err(|error| cannot_write(&*error))
        }
        _ => list(emission, &[*format]).remove(0).map(|listing| listing.text.into_bytes()),
    }
}

pub(crate) type Written<T> = Result<T, Box<dyn Error>>;

fn write_spirv(module: &Module, info: &ModuleInfo, emission: &Emission) -> Written<Vec<u8>> {
    let (module, info) = specialize(module, info, &emission.entry, &emission.constants)?;
    let binary = EntryWriter { module: &module, info: &info, emission }.spirv(None)?;
    Ok(match emission.format {
        Format::Spvasm => kerf_spirv::disassemble(&binary).map_err(|error| error.message)?.into_bytes(),
        _ => binary,
    })
}

pub(crate) struct EntryWriter<'a> {
    pub module: &'a Module,
    pub info: &'a ModuleInfo,
    pub emission: &'a Emission,
}

impl EntryWriter<'_> {
    fn entry(&self) -> Option<(ShaderStage, String)> {
        Some((ShaderStage::Compute, self.emission.entry.clone()))
    }

    fn policies(&self) -> BoundsCheckPolicies {
        let policy =
            if self.emission.bounds_checks { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
        BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            binding_array: BoundsCheckPolicy::Unchecked,
        }
    }

    /// Metal and OpenGL have no groups, so bindings are numbered through, in order.
    fn flat_bindings(&self) -> Vec<(u8, ResourceBinding, AddressSpace)> {
        let globals = self.module.global_variables.iter();
        let mut bound: Vec<_> = globals.filter_map(|(_, global)| Some((global.binding?, global.space))).collect();
        bound.sort_by_key(|(binding, _)| *binding);
        (0..=u8::MAX).zip(bound).map(|(slot, (binding, space))| (slot, binding, space)).collect()
    }

    /// With a text, statements get an `OpLine` that is counted in it.
    pub fn spirv(&self, lines_of: Option<&str>) -> Written<Vec<u8>> {
        use spv::ZeroInitializeWorkgroupMemoryMode as Zeroing;
        let options = spv::Options {
            lang_version: (1, 3),
            // For the user's names.
            flags: spv::WriterFlags::DEBUG,
            capabilities: (self.emission.capabilities.as_ref())
                .map(|numbers| numbers.iter().copied().filter_map(spv::Capability::from_u32).collect()),
            // A compute shader has no such variables, and naga would ask for the feature all the same.
            use_storage_input_output_16: false,
            bounds_check_policies: self.policies(),
            zero_initialize_workgroup_memory: if self.emission.zero_workgroup_memory {
                Zeroing::Polyfill
            } else {
                Zeroing::None
            },
            debug_info: lines_of.map(|source_code| spv::DebugInfo {
                source_code,
                file_name: "kernel.wgsl",
                language: spv::SourceLanguage::WGSL,
            }),
            ..Default::default()
        };
        let pipeline =
            spv::PipelineOptions { shader_stage: ShaderStage::Compute, entry_point: self.emission.entry.clone() };
        let words = spv::write_vec(self.module, self.info, &options, Some(&pipeline))?;
        Ok(words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    pub fn msl(&self) -> Written<String> {
        let bindings = self.flat_bindings();
        let target = |&(slot, binding, space): &(u8, ResourceBinding, AddressSpace)| {
            let mutable = space.access().contains(naga::StorageAccess::STORE);
            let sampler = Some(msl::BindSamplerTarget::Resource(slot));
            (
                binding,
                msl::BindTarget { buffer: Some(slot), texture: Some(slot), sampler, mutable, ..Default::default() },
            )
        };
        let free_slot = u8::try_from(bindings.len() + 1)?;
        let resources = msl::EntryPointResources {
            resources: bindings.iter().map(target).collect(),
            sizes_buffer: Some(free_slot - 1),
            immediates_buffer: Some(free_slot),
        };
        let options = msl::Options {
            lang_version: (3, 1),
            per_entry_point_map: [(self.emission.entry.clone(), resources)].into(),
            bounds_check_policies: self.policies(),
            zero_initialize_workgroup_memory: self.emission.zero_workgroup_memory,
            ..Default::default()
        };
        let pipeline = msl::PipelineOptions { entry_point: self.entry(), ..Default::default() };
        let (text, written) = msl::write_string(self.module, self.info, &options, &pipeline)?;
        written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        Ok(text)
    }

    pub fn hlsl(&self) -> Written<String> {
        let options = hlsl::Options {
            shader_model: hlsl::ShaderModel::V6_6,
            immediates_target: Some(hlsl::BindTarget { space: u8::MAX, ..Default::default() }),
            restrict_indexing: self.emission.bounds_checks,
            zero_initialize_workgroup_memory: self.emission.zero_workgroup_memory,
            ..Default::default()
        };
        let pipeline = hlsl::PipelineOptions { entry_point: self.entry(), ..Default::default() };
        let mut text = String::new();
        let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(self.module, self.info, None)?;
        written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        Ok(text)
    }

    pub fn glsl(&self) -> Written<String> {
        let options = glsl::Options {
            version: glsl::Version::Desktop(450),
            binding_map: self.flat_bindings().into_iter().map(|(slot, binding, _)| (binding, slot)).collect(),
            zero_initialize_workgroup_memory: self.emission.zero_workgroup_memory,
            ..Default::default()
        };
        let pipeline = glsl::PipelineOptions {
            shader_stage: ShaderStage::Compute,
            entry_point: self.emission.entry.clone(),
            multiview: None,
        };
        let mut text = String::new();
        glsl::Writer::new(&mut text, self.module, self.info, &options, &pipeline, self.policies())?.write()?;
        Ok(text)
    }
}
