//! CUDA, HIP and OpenCL C.
//!
//! ```text
//! text > preprocess > Unit (one text, its expanded tokens) > items > types > kernels > Exports
//!                                                                 \> device (drops host code) > source
//! ```
//!
//! The compiler gets the user's text and never the expanded tokens: macros and conditions are
//! followed only to learn what is declared.

mod builtin_types;
mod constant;
mod declarator;
mod device;
mod headers;
mod items;
mod kernels;
pub mod lexer;
mod macros;
mod preprocess;
mod stand_ins;
mod syntax;
mod types;

pub use headers::join as join_path;

use kerf_model::{Diagnostic, Exports};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    Hip,
    Opencl,
}

impl Dialect {
    /// What the compiler's messages call the case's own file.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Cuda => "kernel.cu",
            Self::Hip => "kernel.hip",
            Self::Opencl => "kernel.cl",
        }
    }
}

/// Gives the text of the header at a path that starts from the case's folder, `None` if there is
/// no such file, or the reason why none can be read.
pub type ReadHeader<'a> = &'a dyn Fn(&str) -> Result<Option<String>, String>;

pub struct Request<'a> {
    pub dialect: Dialect,
    /// `NAME` or `NAME=VALUE`, as after `-D`.
    pub defines: &'a [String],
    pub include_folders: &'a [String],
    pub read_header: ReadHeader<'a>,
    /// The kernels that the case names, so that templates among them are instantiated.
    pub entries: &'a [&'a str],
}

pub struct Reading {
    pub exports: Exports,
    /// The user's text with the definitions and the user's own headers in it.
    pub frozen: String,
    /// `frozen` as a run-time compiler takes it, with the same line numbers.
    pub device_source: String,
}

/// Fails only over a header or a definition. Spans point into `source`.
pub fn read(source: &str, request: &Request) -> Result<Reading, Diagnostic> {
    let mut unit = preprocess::run(source, request)?;
    let entries: Vec<_> =
        request.entries.iter().map(|entry| (*entry, unit.macros.expand(lexer::tokens(entry)))).collect();
    let items = items::split(&unit.tokens, 0);
    let mut exports = kernels::exports(&unit, &items, &entries, request.dialect);
    let device = device::select(&unit, &items, &entries, &exports, request.dialect);
    exports.may_vary = device.words.iter().any(|word| builtin_types::may_vary(word));
    let device_source = device.source;
    Ok(Reading { exports, frozen: unit.text, device_source })
}
