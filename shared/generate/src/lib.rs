//! Seeded random kernels, each a whole case with its inputs and without targets.
//!
//! Every result is defined by the kernel's language, or for floats bounded by it, so a difference between targets
//! is some tool's fault. A kernel keeps a few variables, runs them through statements, and stores them all.

mod constructs;
mod dice;
mod llvm;
mod probes;
mod recipe;
mod wgsl;

pub use constructs::{constructs, is_distinctive};
pub use llvm::llvm;
pub use probes::{LLVM_PROBE, probe};
pub use recipe::{Feature, Recipe};
pub use wgsl::wgsl;
