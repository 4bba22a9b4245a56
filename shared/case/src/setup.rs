//! A case's kernel and passes, described in the same way for every language.

use crate::directive::{Line, Origin};
use crate::launch::Dispatch;
use crate::{Case, CaseError, Kernel, defaults};
use kerf_model::{Constant, Diagnostic, Encoding, Pass, Slot, Space, Span, Texture, Type, limits};
use std::borrow::Cow;

pub struct Setup<'a> {
    /// Their indices, those of arguments too, point into `bindings`.
    pub passes: Vec<Pass>,
    pub bindings: Vec<Binding>,
    /// The `buffer`, `expect` and `tolerance` lines among these fill the bindings.
    pub lines: Cow<'a, [Line]>,
    pub constants: Vec<Constant>,
    /// Of a runtime-sized array that no line fills.
    pub default_length: u64,
    pub may_be_refused: bool,
    pub may_vary: bool,
    pub uses_subgroups: bool,
    pub warnings: Vec<Diagnostic>,
}

/// Something of the kernel that a case gives bytes to.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    /// Its `group:binding`.
    pub alias: Option<String>,
    pub span: Option<Span>,
    pub slot: Slot,
    pub space: Space,
    pub ty: Type,
    pub role: Role,
    pub encodings: Vec<(Vec<String>, Encoding)>,
    /// Whether a pass needs it even if no line names it.
    pub is_used: bool,
}

/// `size` is `None` where only the lines tell it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A variable of WGSL, or of SPIR-V for Vulkan.
    Resource,
    Texture(Texture),
    /// What a parameter points to.
    Pointee,
    /// A parameter that is passed by value, which becomes an argument and no buffer.
    Value {
        size: Option<usize>,
    },
    /// A variable of the module. One in global memory starts as zeros, and not with default values.
    Variable {
        size: Option<usize>,
    },
}

impl Binding {
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }

    pub fn texture(&self) -> Option<Texture> {
        if let Role::Texture(texture) = self.role { Some(texture) } else { None }
    }

    pub fn is_by_value(&self) -> bool {
        matches!(self.role, Role::Value { .. })
    }
}

impl Case {
    pub(crate) fn setup(&self) -> Result<Setup<'_>, CaseError> {
        match &self.kernel {
            Kernel::Wgsl(kernel) => self.wgsl_setup(kernel),
            Kernel::Vulkan(shader) => self.vulkan_setup(shader),
            Kernel::Native(exports) => self.native_setup(exports),
            Kernel::Script(_) => Err(CaseError::malformed("a script sets up its own pipelines")),
        }
    }
}

/// The most invocations that a pass has along each axis.
pub fn grid(dispatches: &[Dispatch], workgroup_sizes: &[[u32; 3]]) -> [u64; 3] {
    [0, 1, 2].map(|axis| {
        let passes = dispatches.iter().zip(workgroup_sizes);
        passes.map(|(dispatch, size)| u64::from(dispatch.workgroups[axis]) * u64::from(size[axis])).max().unwrap_or(1)
    })
}

/// Checks the number of invocations, and gives the length that suits the largest pass.
pub fn default_length(dispatches: &[Dispatch], workgroup_sizes: &[[u32; 3]]) -> Result<u64, Diagnostic> {
    let (mut total, mut most) = (0u64, 0);
    for (dispatch, size) in dispatches.iter().zip(workgroup_sizes) {
        let counts = size.iter().chain(&dispatch.workgroups);
        let invocations = counts.fold(1u64, |product, &count| product.saturating_mul(count.into()));
        (total, most) = (total.saturating_add(invocations), most.max(invocations));
        let blame = |cause| dispatch.origin.unwrap_or(&Origin::Kernel(dispatch.span)).error(cause);
        limits::INVOCATIONS.check(total).map_err(blame)?;
    }
    Ok(defaults::runtime_length(most))
}
