//! How a case applies to a kernel with parameters: the languages that go to a vendor's compiler as they are.

mod bind;
mod fuzzx;
mod includes;
mod read;
mod roles;

pub use includes::with_headers;
pub use read::dialect;

use crate::directive::{Directive, Origin, only, select};
use crate::setup::{self, Setup};
use crate::{Case, CaseError, Fault, defaults};
use kerf_model::{Diagnostic, Exports, Language, Launch, Pass, Signature, limits};

type Stated<'a, T> = Option<(T, &'a Origin)>;

impl Case {
    pub(crate) fn native_setup(&self, exports: &Exports) -> Result<Setup<'_>, CaseError> {
        if exports.kernels.is_empty() {
            return Err(self.without_kernels());
        }
        if let Some(line) = self.lines.iter().find(|line| matches!(line.directive, Directive::Texture(_))) {
            return Err(line.origin.error("`texture` is for WGSL, GLSL and SPIR-V for Vulkan").into());
        }
        let dispatches = self.dispatches()?;
        let kernels: Vec<&Signature> = dispatches.iter().map(|dispatch| &exports.kernels[dispatch.entry]).collect();
        if let Some(obstacle) = kernels.iter().find_map(|it| Some(Diagnostic::error(it.obstacle.as_ref()?).at(it.span)))
        {
            return Err(obstacle.into());
        }
        let sizes = self.workgroup_sizes(&kernels)?;
        let shared = only(
            "shared",
            select(&self.lines, |it| if let Directive::Shared(bytes) = it { Some(*bytes) } else { None }),
        )?;
        let bound = bind::Bound::new(self, exports, &kernels)?;
        let mut passes = Vec::new();
        for (at, (dispatch, kernel)) in dispatches.iter().zip(&kernels).enumerate() {
            let shared_bytes = match shared {
                Some((0, origin)) if bound.arguments[at].contains(&kerf_model::Argument::Local) => {
                    return Err(origin.error("a `local` parameter needs at least one byte").into());
                }
                Some((bytes, _)) => bytes,
                None if kernel.needs_shared => defaults::shared_bytes(invocations(sizes[at])),
                None => 0,
            };
            let launch = Launch { workgroup_size: sizes[at], shared_bytes, arguments: bound.arguments[at].clone() };
            let buffers = bound.used_by(at);
            passes.push(Pass {
                entry: kernel.name.clone(),
                workgroups: dispatch.workgroups,
                buffers,
                launch: Some(launch),
                pipeline: None,
            });
        }
        Ok(Setup {
            default_length: setup::default_length(&dispatches, &sizes)?,
            passes,
            bindings: bound.bindings,
            lines: bound.lines.into(),
            constants: Vec::new(),
            may_be_refused: false,
            may_vary: exports.may_vary,
            uses_subgroups: self.language() == Language::Llvm && kerf_native::uses_waves(&self.outline.job.source),
            warnings: [exports.warnings.clone(), bound.warnings].concat(),
        })
    }

    /// A syntax error may hide the kernels from kerf, so the compilers still get the source.
    fn without_kernels(&self) -> CaseError {
        let what = match self.language() {
            Language::Opencl => "`kernel` function",
            Language::Ptx => "`.entry`",
            Language::Llvm => "`amdgpu_kernel` function",
            Language::Spirv => "`OpEntryPoint`",
            _ => "`__global__` function",
        };
        let diagnostic = Diagnostic::error(format!("kerf finds no {what} in this case"));
        CaseError { fault: Fault::InvalidKernel, diagnostic, remainder: Some(Box::new(self.outline.clone())) }
    }

    /// A launch that its kernel forbids would fail, and the target would get the blame.
    fn workgroup_sizes(&self, kernels: &[&Signature]) -> Result<Vec<[u32; 3]>, Diagnostic> {
        let stated: Stated<[u32; 3]> = only(
            "workgroup",
            select(&self.lines, |it| if let Directive::Workgroup(size) = it { Some(*size) } else { None }),
        )?;
        // With several passes, the line may be meant for those whose kernel leaves the size open.
        let is_for_others = kernels.iter().any(|kernel| kernel.required_size.is_none());
        let size_of = |kernel: &&Signature| {
            let Signature { name, required_size, most_invocations, .. } = kernel;
            let fallback =
                most_invocations.filter(|&most| most > 0).map_or(defaults::WORKGROUP_SIZE, |most| [most, 1, 1]);
            let size = required_size.or(stated.unzip().0).unwrap_or(fallback);
            let blame = |cause: String| stated.unzip().1.unwrap_or(&Origin::Kernel(kernel.span)).error(cause);
            let [x, y, z] = size;
            if size.contains(&0) || !is_for_others && stated.is_some_and(|(stated, _)| stated != size) {
                return Err(blame(format!("`{name}` requires a workgroup of {x} {y} {z}")));
            }
            if let Some(most) = most_invocations.filter(|&most| most > 0 && invocations(size) > most) {
                return Err(blame(format!("`{name}` is declared for at most {most} invocations in a workgroup")));
            }
            if !matches!(self.language(), Language::Opencl | Language::Spirv) {
                limits::BLOCK_THREADS.check(invocations(size).into()).map_err(blame)?;
            }
            Ok(size)
        };
        kernels.iter().map(size_of).collect()
    }
}

fn invocations(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}
