//! The words of a header that no instruction implies. A disassembly keeps them in a comment, so that a
//! driver gets the very same bytes from the text: Mesa, for one, picks workarounds by the generator.

use crate::Module;
use std::fmt;

const START: &str = "; SPIR-V from generator 0x";
const MIDDLE: &str = ", with ids below ";

#[derive(Default)]
pub struct Origin {
    pub generator: u32,
    pub bound: u32,
}

impl Origin {
    pub fn of(module: &Module) -> Self {
        Self { generator: module.words[2], bound: module.words[3] }
    }

    /// From the comments on top.
    pub fn stated(source: &str) -> Option<Self> {
        let mut comments = source.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'));
        let (generator, bound) = comments.find_map(|line| line.strip_prefix(START))?.split_once(MIDDLE)?;
        Some(Self { generator: u32::from_str_radix(generator, 16).ok()?, bound: bound.parse().ok()? })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{START}{:08x}{MIDDLE}{}", self.generator, self.bound)
    }
}
