//! The reference for LLVM IR: rewrites a module for AMDGPU into a program that `lli` runs on the host.
//!
//! Every value becomes a list of integers, each with a mark that tells whether it is open or undefined. The
//! arithmetic and the control flow stay LLVM's own instructions. Memory, invocations and waves are the
//! runtime's. The program calls nothing but that runtime and LLVM's intrinsics.

mod outcome;
mod rewrite;
mod syntax;

pub use kerf_lli_runtime::wire::{END_FILE, START_FILE};
pub use outcome::outcome;
pub use rewrite::{Rewritten, rewrite};
pub use syntax::Refusal;

/// The shared library for `lli --dlopen`. It is empty on a system where `lli` cannot be the reference.
pub const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.so"));
