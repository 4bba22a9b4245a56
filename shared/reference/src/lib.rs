//! `ref`, the interpreter that judges every other target. It shares no stage with them.
//!
//! ```text
//! wgsl (syntax > check > pipeline > lower) --+
//! spirv (outline > lower) -------------------+--> ir --> machine --> trace
//! ptx (syntax > calls > lower) --------------+
//! ```
//!
//! `ir`, `machine` and `arithmetic` know nothing of any language. Nothing here touches a file, a clock or a
//! thread, and equal jobs give equal bits on every host.

mod arithmetic;
mod causes;
mod compile;
mod error;
mod expand;
mod ir;
pub mod limits;
mod machine;
mod ptx;
mod run;
mod spirv;
pub mod trace;
mod wgsl;

pub use error::ReadError;
pub use ptx::{Emulation, emulate_ptx};
pub use run::{STEP_BUDGET, Settings, route, run, run_with};
pub use spirv::{SpirvKernel, read_spirv};
pub use wgsl::{Fact, Kernel, check_nesting, read_wgsl, syntax as wgsl_syntax};
