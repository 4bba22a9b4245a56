//! Seeded random kernels of integers, each a whole case with its inputs and without targets.
//!
//! Every result is defined by the kernel's language, so any difference between targets is some tool's fault.
//! A kernel keeps a few variables, runs them through arithmetic, branches and bounded loops, and stores them all.

mod dice;
mod llvm;
mod wgsl;

pub use llvm::llvm;
pub use wgsl::wgsl;

/// More than a wave, and no multiple of one.
const INVOCATIONS: usize = 80;
/// Each invocation loads and stores this many words.
const VARIABLES: usize = 4;
const MOST_NESTING: u32 = 2;

/// The directives for a kernel with the buffers `input` and `output`.
fn buffers(dice: &mut dice::Dice, marker: &str) -> String {
    let words = INVOCATIONS * VARIABLES;
    let inputs: Vec<String> = (0..words).map(|_| format!("{:#x}", dice.edgy(32))).collect();
    format!("{marker} kerf: buffer input u32 = {}\n{marker} kerf: buffer output u32 = 0*{words}\n", inputs.join(" "))
}
