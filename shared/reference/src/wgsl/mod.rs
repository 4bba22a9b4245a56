//! The WGSL reader.
//!
//! `syntax` parses, `check` makes a typed `tree` and folds const-expressions, and `analysis` looks for
//! breaches in it. For each entry point that runs, `pipeline` evaluates override-expressions and
//! `lower` writes IR. Both folding and lowering turn operations into scalar ones through `expand`.
//!
//! No pass recurses along a chain of operators or of declarations, only into brackets and blocks.

mod analysis;
mod check;
mod fold;
mod interface;
mod lower;
mod pipeline;
pub mod syntax;
mod tree;
mod types;

pub use syntax::check_nesting;

use crate::ReadError;
use crate::ir::Program;
use kerf_model::{Constant, Diagnostic, Interface, Job, Span};
use pipeline::Pipeline;
use std::collections::HashMap;

/// A valid WGSL module, but for its [breaches](Kernel::breaches).
#[derive(Debug)]
pub struct Kernel {
    module: tree::Module,
    interface: Interface,
}

/// What the reader knows of one expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    /// As WGSL writes it. For a variable, that of its contents.
    pub ty: String,
    pub is_constant: bool,
}

pub fn read_wgsl(source: &str) -> Result<Kernel, ReadError> {
    let (unit, breaches) = syntax::parse(source)?;
    let mut module = check::check(source, &unit, breaches)?;
    let found = analysis::analyse(&module)?;
    module.breaches.extend(found);
    module.breaches.sort_by_key(|breach| breach.span.map(|span| span.start));
    let interface = interface::describe(&module)?;
    Ok(Kernel { module, interface })
}

impl Kernel {
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Rules of WGSL that the kernel breaks but that some compilers let pass. It runs all the same.
    pub fn breaches(&self) -> &[Diagnostic] {
        &self.module.breaches
    }

    /// The language extensions that the kernel uses or requires. A correct compiler may lack any of them.
    pub fn language_extensions(&self) -> &[&'static str] {
        &self.module.language_extensions
    }

    /// By span. Inside a const-expression, a type may be abstract.
    pub fn facts(&self) -> HashMap<Span, Fact> {
        let types = &self.module.types;
        let fact = |expr: &tree::Expr| Fact {
            ty: types.name(types.value_type(expr.ty)),
            is_constant: expr.time != tree::Time::Run,
        };
        self.module.exprs.iter().map(|expr| (expr.span, fact(expr))).collect()
    }

    /// Evaluates every override-expression that the entry point uses. An error is a pipeline-creation error.
    pub fn workgroup_size(&self, entry: &str, constants: &[Constant]) -> Result<[u32; 3], Diagnostic> {
        match Pipeline::new(&self.module, entry, constants) {
            Ok(pipeline) => Ok(pipeline.workgroup_size),
            Err(error) => Err(error.diagnostic().clone()),
        }
    }

    pub(crate) fn program(&self, entry: &str, job: &Job, is_observed: bool) -> Result<Program, ReadError> {
        lower::lower(&Pipeline::new(&self.module, entry, &job.constants)?, &job.buffers, is_observed)
    }
}
