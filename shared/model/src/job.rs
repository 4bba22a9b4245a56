//! Everything that a target needs to run a kernel once.

use crate::{Scalar, Slot, Space, Span, TargetKind, Texture, limits};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Wgsl,
    Cuda,
    Hip,
    /// OpenCL C.
    Opencl,
    Ptx,
    /// LLVM IR for AMDGPU, as text.
    Llvm,
    /// For OpenCL: the Kernel execution model.
    Spirv,
    /// The Shader capability and the GLCompute execution model.
    VulkanSpirv,
    /// This and the two scripts are languages of cases and routes only. Their jobs are SPIR-V for Vulkan.
    Glsl,
    Amber,
    Vkscript,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wgsl => "wgsl",
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Opencl => "opencl",
            Self::Ptx => "ptx",
            Self::Llvm => "llvm",
            Self::Spirv | Self::VulkanSpirv => "spirv",
            Self::Glsl => "glsl",
            Self::Amber => "amber",
            Self::Vkscript => "vkscript",
        }
    }

    /// Whether it goes to a vendor's compiler as it is, and may then run as native code.
    pub fn is_native(self) -> bool {
        matches!(self, Self::Cuda | Self::Hip | Self::Opencl | Self::Ptx | Self::Llvm | Self::Spirv)
    }

    pub fn has_reference(self) -> bool {
        TargetKind::Ref.reads(self)
    }

    /// Whether `ref` is kerf's own interpreter. For LLVM IR it is native code, which needs trust and a runner.
    pub fn is_interpreted(self) -> bool {
        self.has_reference() && self != Self::Llvm
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub language: Language,
    /// Complete in itself: the user's own headers and definitions are part of it.
    pub source: String,
    /// For SPIR-V. `source` is then the text that they came from, or the disassembly. Only a script has several.
    #[serde(default)]
    pub modules: Vec<Module>,
    pub passes: Vec<Pass>,
    pub buffers: Vec<Buffer>,
    pub constants: Vec<Constant>,
    /// For each compile and for each run.
    pub timeout_seconds: f64,
    /// Asks an emulator for [`Outcome::lineage`](crate::Outcome::lineage). Other targets ignore it.
    #[serde(default)]
    pub question: Option<Question>,
}

/// Which instructions made the number that starts at this byte of one of [`Job::buffers`]?
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub buffer: usize,
    pub offset: usize,
}

/// SPIR-V as the compilers take it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// For each instruction, the part of [`Job::source`] that it came from.
    pub spans: Vec<Span>,
}

/// One dispatch. Passes run in order, over the same buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    /// For CUDA and HIP, an expression that names the kernel, such as `ns::k<float,256>`.
    pub entry: String,
    pub workgroups: [u32; 3],
    /// Indices into [`Job::buffers`] of what the entry uses.
    pub buffers: Vec<usize>,
    /// Only for native languages; WGSL says all this in its source.
    #[serde(default)]
    pub launch: Option<Launch>,
    /// Only for SPIR-V for Vulkan.
    #[serde(default)]
    pub pipeline: Option<Pipeline>,
}

/// What a script may change from one pass to the next. It stands in for [`Job::constants`] and for the
/// slots of the buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pipeline {
    /// An index into [`Job::modules`].
    pub module: usize,
    pub bindings: Vec<Binding>,
    pub constants: Vec<Constant>,
    /// Done in order, before the dispatch.
    pub transfers: Vec<Transfer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// An index into [`Job::buffers`].
    pub buffer: usize,
    pub slot: Slot,
    /// The place in an array of descriptors.
    pub element: u32,
    pub space: Space,
}

/// A copy between two of [`Job::buffers`]: how a script writes or probes between its dispatches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub from: usize,
    pub from_offset: usize,
    pub to: usize,
    pub to_offset: usize,
    pub bytes: usize,
}

/// How a kernel with parameters is started. A buffer of the pass that is not among the arguments is
/// a variable of the module, such as a `__constant__`, and its name is an expression that names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub workgroup_size: [u32; 3],
    /// Dynamic shared memory in CUDA and HIP, and the size of each `local` argument in OpenCL.
    pub shared_bytes: u32,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Argument {
    /// A pointer to this one of [`Job::buffers`].
    Buffer(usize),
    Value(#[serde(with = "serde_bytes")] Vec<u8>),
    /// OpenCL's pointer to local memory.
    Local,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    /// The kernel's variable.
    pub name: String,
    pub slot: Slot,
    pub space: Space,
    /// Never empty. For WGSL a multiple of 4 bytes, and at least the smallest size of its type.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// With one, `bytes` are just its texels.
    #[serde(default)]
    pub texture: Option<Texture>,
}

/// The value of an override or of a specialization constant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constant {
    pub name: String,
    pub id: Option<u32>,
    pub scalar: Scalar,
    pub bits: u64,
}

impl Constant {
    /// The name by which WebGPU knows it.
    pub fn key(&self) -> String {
        self.id.map_or_else(|| self.name.clone(), |id| id.to_string())
    }

    pub fn value(&self) -> f64 {
        self.scalar.to_f64(self.bits)
    }
}

impl Job {
    /// The buffers that a target hands back.
    pub fn outputs(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter().filter(|buffer| buffer.space == Space::ReadWrite)
    }

    /// Checks a job that someone else's program made. One made from a case always passes.
    pub fn check(&self) -> Result<(), String> {
        limits::SOURCE_BYTES
            .check(self.source.len().max(self.modules.iter().map(|module| module.bytes.len()).sum()) as u64)?;
        limits::BUFFER_BYTES.check(self.buffers.iter().map(|buffer| buffer.bytes.len() as u64).sum())?;
        limits::PASSES.check(self.passes.len() as u64)?;
        if !(self.timeout_seconds > 0.0 && self.timeout_seconds.is_finite()) {
            return Err("the timeout must be a positive number of seconds".into());
        }
        for Buffer { name, bytes, texture, .. } in &self.buffers {
            let unit = if self.language == Language::Wgsl && texture.is_none() { 4 } else { 1 };
            if bytes.is_empty() || bytes.len() % unit != 0 {
                return Err(format!("the size of buffer `{name}` must be a positive multiple of {unit}"));
            }
            if texture.is_some_and(|texture| texture.bytes() != bytes.len() as u64) {
                return Err(format!("texture `{name}` does not have the bytes of its texels"));
            }
        }
        if self.modules.is_empty() == matches!(self.language, Language::Spirv | Language::VulkanSpirv) {
            return Err("a job has modules if, and only if, it is SPIR-V".into());
        }
        for pass in &self.passes {
            pass.workgroups.iter().try_for_each(|&count| limits::WORKGROUPS_PER_AXIS.check(count.into()))?;
            if pass.launch.is_some() != self.language.is_native() {
                return Err("a pass has a launch if, and only if, its language is a native one".into());
            }
            if pass.pipeline.is_some() != (self.language == Language::VulkanSpirv) {
                return Err("a pass has a pipeline if, and only if, it is SPIR-V for Vulkan".into());
            }
            if pass.pipeline.as_ref().is_some_and(|pipeline| !self.can_serve(pipeline)) {
                return Err(format!("pass `{}` uses a module or bytes that the job lacks", pass.entry));
            }
            let arguments = pass.launch.iter().flat_map(|launch| &launch.arguments);
            let pointers = arguments
                .filter_map(|argument| if let Argument::Buffer(index) = argument { Some(index) } else { None });
            if pass.buffers.iter().chain(pointers).any(|&index| index >= self.buffers.len()) {
                return Err(format!("pass `{}` uses a buffer that the job lacks", pass.entry));
            }
        }
        Ok(())
    }

    fn can_serve(&self, pipeline: &Pipeline) -> bool {
        let has = |buffer: usize, offset: usize, bytes: usize| {
            self.buffers.get(buffer).is_some_and(|buffer| offset.saturating_add(bytes) <= buffer.bytes.len())
        };
        let fits = |&Transfer { from, from_offset, to, to_offset, bytes }: &Transfer| {
            from != to && has(from, from_offset, bytes) && has(to, to_offset, bytes)
        };
        pipeline.module < self.modules.len()
            && pipeline.bindings.iter().all(|binding| has(binding.buffer, 0, 0))
            && pipeline.transfers.iter().all(fits)
    }

    /// The first module's bytes, or none.
    pub fn binary(&self) -> &[u8] {
        self.modules.first().map_or(&[], |module| &module.bytes)
    }
}
