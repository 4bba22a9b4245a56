//! SPIR-V as text and as binary, and the signatures of its kernels.
//!
//! ```text
//! text --assemble--> words --decode--> Module --> disassembly, Exports, listing --> flow graphs
//! bytes ---load----/
//! ```
//!
//! Both ways in end in one decoder, which rspirv's grammar tables drive. It checks the shape of
//! each instruction and that ids are defined, and leaves all other validation to the compilers.

mod assemble;
mod capabilities;
mod decode;
mod disassemble;
mod exports;
mod flow;
mod grammar;
mod lexer;
mod listing;
mod literal;
mod module;
mod origin;
mod version;

pub use flow::{EdgeKind, FlowBlock, FlowEdge, FlowGraph, flow_graphs};
pub use module::{Instruction, Module, Operand};

use kerf_model::Diagnostic;

/// Whether a file starts with SPIR-V's magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    let magic = rspirv::spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// A binary module as text, from which [`Module::assemble`] makes the same words again.
pub fn disassemble(bytes: &[u8]) -> Result<String, Diagnostic> {
    Module::load(bytes).map(|module| module.to_string())
}
