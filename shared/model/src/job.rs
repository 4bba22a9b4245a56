//! Everything that a target needs to run a kernel once.

use crate::{Scalar, Slot, Space, limits};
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
            Self::Spirv => "spirv",
        }
    }

    /// Whether it goes to a vendor's compiler as it is, and may then run as native code.
    pub fn is_native(self) -> bool {
        self != Self::Wgsl
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub language: Language,
    /// Complete in itself: the user's own headers and definitions are part of it.
    pub source: String,
    /// SPIR-V as the compilers take it. `source` is then its text, if the user wrote any.
    #[serde(default, with = "serde_bytes")]
    pub binary: Vec<u8>,
    pub passes: Vec<Pass>,
    pub buffers: Vec<Buffer>,
    pub constants: Vec<Constant>,
    /// For each compile and for each run.
    pub timeout_seconds: f64,
}

/// One dispatch. Passes run in order, over the same buffers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    /// For CUDA and HIP, an expression that names the kernel, such as `ns::k<float,256>`.
    pub entry: String,
    pub workgroups: [u32; 3],
    /// Indices into [`Job::buffers`] of what the entry uses.
    pub buffers: Vec<usize>,
    /// Only for native languages; WGSL says all this in its source.
    #[serde(default)]
    pub launch: Option<Launch>,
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
}

/// The value of an override.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constant {
    pub name: String,
    pub id: Option<u16>,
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
        limits::SOURCE_BYTES.check(self.source.len().max(self.binary.len()) as u64)?;
        limits::BUFFER_BYTES.check(self.buffers.iter().map(|buffer| buffer.bytes.len() as u64).sum())?;
        limits::PASSES.check(self.passes.len() as u64)?;
        if !(self.timeout_seconds > 0.0 && self.timeout_seconds.is_finite()) {
            return Err("the timeout must be a positive number of seconds".into());
        }
        let unit = if self.language.is_native() { 1 } else { 4 };
        if let Some(odd) = self.buffers.iter().find(|buffer| buffer.bytes.is_empty() || buffer.bytes.len() % unit != 0)
        {
            return Err(format!("the size of buffer `{}` must be a positive multiple of {unit}", odd.name));
        }
        for pass in &self.passes {
            pass.workgroups.iter().try_for_each(|&count| limits::WORKGROUPS_PER_AXIS.check(count.into()))?;
            if pass.launch.is_some() != self.language.is_native() {
                return Err("a pass has a launch if, and only if, its language is a native one".into());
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
}
