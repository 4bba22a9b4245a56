//! Writes one entry point of a WGSL module as CUDA, HIP or OpenCL C.
//!
//! A fault here would look like a vendor's miscompile, so the text relies on nothing that C leaves undefined or
//! unspecified. `function` writes the user's functions, and asks `library` for each type and operation; the library
//! defines those on first use, so a kernel carries only what it needs. The dialects differ in little but the
//! spellings in `dialect` and the bodies of a few helpers.

mod code;
mod dialect;
mod function;
mod library;
mod lines;
mod names;
mod prepare;
mod reserved;
#[cfg(test)]
mod tests;
mod unit;

use kerf_model::{Constant, Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    Hip,
    OpenCl,
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// WGSL.
    pub source: &'a str,
    pub entry: &'a str,
    pub constants: &'a [Constant],
    pub dialect: Dialect,
}

/// One translation unit, and what it takes to launch it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub text: String,
    /// For each line of `text`, the line of the WGSL that it comes from, or 0.
    pub lines: Vec<u32>,
    /// Not mangled.
    pub symbol: String,
    pub workgroup_size: [u32; 3],
    pub parameters: Vec<Parameter>,
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A device pointer to the storage, uniform or immediate variable of this name.
    Buffer(String),
    /// That variable's size in bytes, as a `u32` by value.
    ByteLength(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Need {
    pub feature: Feature,
    /// The first use.
    pub span: Option<Span>,
}

/// Something that not every device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    F16,
    F64,
    Int64Atomics,
    /// The built-in values, ballots and the subgroup barrier.
    Subgroups,
    SubgroupShuffles,
    SubgroupArithmetic,
}

impl Feature {
    pub fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::F64 => "f64",
            Self::Int64Atomics => "64-bit atomics",
            Self::Subgroups => "subgroups",
            Self::SubgroupShuffles => "subgroup shuffles",
            Self::SubgroupArithmetic => "subgroup arithmetic",
        }
    }

    /// An OpenCL device must have all of these.
    pub fn opencl_extensions(self) -> &'static [&'static str] {
        match self {
            Self::F16 => &["cl_khr_fp16"],
            Self::F64 => &["cl_khr_fp64"],
            Self::Int64Atomics => &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"],
            // This implies subgroups, which a device may list under Khronos's name, Intel's, or none.
            Self::Subgroups => &["cl_khr_subgroup_ballot"],
            Self::SubgroupShuffles => &["cl_khr_subgroup_shuffle"],
            Self::SubgroupArithmetic => &["cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroup_non_uniform_vote"],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The WGSL, the entry's name or an override's value is refused.
    Read(Diagnostic),
    /// The kernel is valid, but the dialect cannot express it.
    Unsupported(Diagnostic),
}

pub fn write(request: &Request) -> Result<Kernel, Error> {
    prepare::with_module(request, |module, info| write_module(request, module, info))
}

/// For the request's module, already read and with its overrides filled in.
pub(crate) fn write_module(
    request: &Request,
    module: &naga::Module,
    info: &naga::valid::ModuleInfo,
) -> Result<Kernel, Error> {
    unit::write(request, module, info, prepare::find_entry(module, request.entry)?)
}
