//! Finds the kernels and their parameters in CUDA, HIP, OpenCL C, PTX and LLVM IR.
//!
//! These readers are not compilers and judge nothing. What they cannot follow comes out as an
//! unknown type or is passed over, and the vendor's compiler reports what is wrong with it.

pub mod c;
mod llvm;
mod ptx;
mod words;

pub use llvm::{read_llvm, uses_waves};
pub use ptx::read_ptx;
