//! A script's shaders, not yet compiled.

use crate::error::Result;
use crate::tokens::{Token, Tokens};
use kerf_model::Span;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Shader {
    /// Of the line that declares it.
    pub span: Span,
    pub code: Code,
    /// The N of the SPIR-V 1.N that the script names for it.
    pub minor_version: Option<u8>,
}

#[derive(Clone, Debug)]
pub enum Code {
    Glsl(Rc<str>, Place),
    Assembly(Rc<str>, Place),
    Binary(Vec<u8>),
}

/// Where a shader's text is.
#[derive(Clone, Debug)]
pub enum Place {
    /// In the script, from this offset on.
    Script(usize),
    File(String),
}

/// Hex numbers of `width` bytes each. Amber writes bytes, and VkRunner words.
pub fn hex(source: &str, range: Range<usize>, width: usize) -> Result<Vec<u8>> {
    let (mut tokens, mut bytes) = (Tokens::new(source, range), Vec::new());
    while let Some(token) = tokens.next_on_any_line() {
        let digits = token.text.trim_start_matches("0x").trim_start_matches("0X");
        let number = u64::from_str_radix(digits, 16).ok().filter(|number| number >> (8 * width) == 0);
        let number = number.ok_or_else(|| token.error(format!("is not a hex number of {} bits", 8 * width)))?;
        bytes.extend(&number.to_le_bytes()[..width]);
    }
    Ok(bytes)
}

/// The SPIR-V version of a target environment such as `spv1.3` or `vulkan1.1`.
pub fn minor_version(environment: Token) -> Result<u8> {
    let of_vulkan = |minor: &str| [0, 3, 5, 6, 6].get(minor.parse::<usize>().ok()?).copied();
    let minor = match environment.text.split_once("spv1.") {
        Some(("" | "vulkan1.1", minor)) => minor.parse().ok().filter(|minor| *minor <= 6),
        _ => environment.text.strip_prefix("vulkan1.").and_then(of_vulkan),
    };
    minor.ok_or_else(|| environment.error("is not a target environment such as `spv1.3` or `vulkan1.1`"))
}
