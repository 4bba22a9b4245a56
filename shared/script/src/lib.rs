//! The compute part of AmberScript and VkScript.
//!
//! Both become one [`Script`]: shaders, buffers, pipelines and a flat list of commands. Reading
//! compiles no shader and makes no buffer, so sizes can be checked first. Where Amber's manual and
//! Amber differ, this follows Amber, since that is what the scripts were tested with.

mod amber;
mod check;
mod error;
mod format;
mod number;
mod script;
mod shader;
mod tokens;
mod vkscript;

pub use check::{Allowed, Check, Probe};
pub use error::ScriptError;
pub use format::Format;
pub use script::{Action, Binding, Buffer, Command, Descriptor, Image, Pipeline, Script, Values};
pub use shader::{Code, Place, Shader};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    AmberScript,
    /// As Amber reads it.
    VkScript,
    /// VkScript as VkRunner reads it: sizes are bytes, and hex is a float's bit pattern.
    VkRunner,
}

/// Gives the bytes of a file that a script names, or why it cannot.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

pub fn read(source: &str, dialect: Dialect, read_file: ReadFile) -> Result<Script, ScriptError> {
    let script = match dialect {
        Dialect::AmberScript => amber::read(source, read_file),
        Dialect::VkScript | Dialect::VkRunner => vkscript::read(source, dialect),
    }?;
    script.check_sizes()?;
    Ok(script)
}

/// Whether a script starts with a `[section]`. Both languages use the extension `.amber`.
pub fn is_vkscript(source: &str) -> bool {
    let mut lines = source.lines().map(str::trim);
    lines.find(|line| !line.is_empty() && !line.starts_with('#')).is_some_and(|line| line.starts_with('['))
}
