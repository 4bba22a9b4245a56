//! Makes a valid module of an edited one, and sweeps up what the edits have left unused.
//!
//! An edit changes one line, so that any group of edits can be made together. For what needs more, it leaves a
//! [mark](marks) that is carried out here.

mod blocks;
mod globals;
mod liveness;
pub mod marks;

use super::code::{Code, Function};
use super::inline;
use super::instruction::Word;

/// How much goes without being asked for. A compiler's bug may need dead code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sweep {
    /// Only blocks that cannot be reached.
    Nothing,
    /// Also results, functions and declarations that nothing uses, and seams between blocks.
    Gentle,
    /// Also stores, calls and branches on which no output depends.
    Thorough,
}

#[derive(Clone)]
pub struct Tidy {
    pub sweep: Sweep,
    /// The entry points that are run.
    pub entries: Vec<String>,
    /// The functions that stay as they are.
    pub kept: Vec<Word>,
    /// With one, other buffers count only as far as they are read.
    pub only_output: Option<Word>,
}

impl Tidy {
    pub fn is_kept(&self, function: &Function) -> bool {
        self.kept.iter().any(|id| **id == *function.id())
    }

    pub fn text(&self, text: &str) -> Option<String> {
        Some(self.code(Code::read(text)?).to_string())
    }

    pub fn code(&self, mut code: Code) -> Code {
        marks::declare_constants(&mut code);
        inline::marked_calls(&mut code);
        let mut size = usize::MAX;
        loop {
            marks::resolve_aliases(&mut code);
            for function in 0..code.functions.len() {
                if !self.is_kept(&code.functions[function]) {
                    blocks::tidy(&mut code, function, self.sweep);
                }
            }
            marks::resolve_aliases(&mut code);
            globals::sweep(&mut code, self);
            let has_changed = self.sweep > Sweep::Nothing && liveness::sweep(&mut code, self);
            let before = std::mem::replace(&mut size, code.instructions().count());
            if !has_changed && size >= before {
                return code;
            }
        }
    }
}
