//! Case files: a kernel with directives in its comments.
//!
//! [`Case::open`] parses a file, and [`Case::plan`] works out the [`Plan`]: the job that targets
//! run, and how to judge what they hand back. Sizes are added up and checked before any buffer is
//! allocated.
//!
//! `wgsl`, `spirv` and `native` each describe their kernel as a `Setup`, and values, defaults and
//! `init` work from that. `glsl` hands over to `spirv`. A `script` says all of it by itself.

mod comments;
mod contents;
mod defaults;
mod directive;
mod error;
mod files;
mod form;
mod freeze;
mod generate;
mod glsl;
mod init;
mod interface;
mod language;
mod launch;
mod native;
mod number;
mod parts;
mod path;
mod plan;
mod script;
mod setup;
mod size;
mod spirv;
mod texture;
mod values;
mod variable;
mod wgsl;
mod xfail;

pub use directive::Tolerance;
pub use error::{CaseError, Fault};
pub use files::{Files, NoFiles};
pub use form::{Field, Form};
pub use freeze::{Frozen, freeze};
pub use glsl::{CompiledGlsl, GlslCompiler, GlslError, GlslRequest, NoGlslCompiler};
pub use language::{comment_marker, language_of_extension, text_extension};
pub use parts::{Parts, contents_line, spell};
pub use plan::{Allowed, Expect, Output, Plan};
pub use xfail::{ExpectedFailure, Failure};

use directive::{Line, Origin};
use kerf_model::{Diagnostic, Language, limits};

/// The latest version of the case format that this release reads.
pub const FORMAT_VERSION: u32 = 1;

/// A file's text. A byte order mark picks UTF-16, and is dropped. Binary SPIR-V has none.
pub fn decode(bytes: &[u8]) -> String {
    if kerf_spirv::is_binary(bytes) { String::new() } else { encoding_rs::UTF_8.decode(bytes).0.into_owned() }
}

/// The kernel of a case's text, which is what the spans of diagnostics point into.
pub fn kernel_source(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    // WGSL ends a line at a lone CR too, but tools that number lines do not.
    let lines = text.split("\r\n").map(|line| line.replace('\r', "\n"));
    lines.collect::<Vec<_>>().join("\r\n")
}

/// What comes with a case beside its bytes.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Its file's.
    pub extension: Option<&'a str>,
    /// Directives that replace what the text says on the same subject.
    pub sets: &'a [String],
    /// `NAME` or `NAME=VALUE`, for GLSL or a C-like source.
    pub defines: &'a [String],
    /// Where else its headers are, as paths for `files`.
    pub include_folders: &'a [String],
    pub files: &'a dyn Files,
    pub glsl: &'a dyn GlslCompiler,
}

impl Options<'_> {
    fn preprocesses(&self) -> bool {
        !(self.defines.is_empty() && self.include_folders.is_empty())
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { extension: None, sets: &[], defines: &[], include_folders: &[], files: &NoFiles, glsl: &NoGlslCompiler }
    }
}

pub struct Case {
    /// The source as targets get it, and what the directives say without a look at the kernel.
    outline: Plan,
    /// What `init` adds directives to.
    text: String,
    kernel: Kernel,
    lines: Vec<Line>,
    /// The text of those lines that the kernel's own convention has added.
    implied: Vec<String>,
    warnings: Vec<Diagnostic>,
}

enum Kernel {
    Wgsl(Box<kerf_reference::Kernel>),
    Vulkan(Box<spirv::Shader>),
    Native(kerf_model::Exports),
    Script(Box<script::Test>),
}

impl Case {
    /// Reads a case that has no files beside it.
    pub fn read(text: &str, extension: Option<&str>, sets: &[String]) -> Result<Self, CaseError> {
        Self::open(text.as_bytes(), &Options { extension, sets, ..Options::default() })
    }

    /// Reads a file: text in any encoding that [`decode`] knows, or binary SPIR-V.
    pub fn open(bytes: &[u8], options: &Options) -> Result<Self, CaseError> {
        let mut case = Self::without_kernel(bytes, options)?;
        case.read_kernel(bytes, options).map(|()| case)
    }

    /// Reads the directives alone.
    fn without_kernel(bytes: &[u8], options: &Options) -> Result<Self, CaseError> {
        limits::SOURCE_BYTES.check(bytes.len() as u64).map_err(CaseError::malformed)?;
        let text = kernel_source(&decode(bytes));
        let language = language::detect(bytes, &text, options)?;
        let comments = comments::read(&text, language)?;
        let written = comments.directives.iter().map(|&span| (&text[span.range()], Origin::File(span)));
        let given = options.sets.iter().map(|set| (comments::without_marker(set), Origin::Set(set.clone())));
        let lines = directive::parse_all(written.chain(given))?;
        let outline = Plan::outline(language, &comments.valid_source, &lines)?;
        let has_preprocessor = native::dialect(language).is_some() || language == Language::Glsl;
        if !has_preprocessor && options.preprocesses() {
            let message =
                format!("`-D` and `-I` are for CUDA, HIP, OpenCL C and GLSL, and this case is `{}`", language.name());
            return Err(CaseError::malformed(message));
        }
        let kernel = Kernel::Native(kerf_model::Exports::default());
        Ok(Self { outline, text, kernel, lines, implied: Vec::new(), warnings: comments.warnings })
    }

    fn read_kernel(&mut self, bytes: &[u8], options: &Options) -> Result<(), CaseError> {
        match self.language() {
            Language::Wgsl => self.read_wgsl(),
            Language::Spirv | Language::VulkanSpirv => self.read_spirv(bytes, options),
            Language::Glsl => self.read_glsl(options),
            Language::Amber | Language::Vkscript => self.read_script(options),
            Language::Cuda | Language::Hip | Language::Opencl | Language::Ptx | Language::Llvm => {
                self.read_native(options)
            }
        }
    }

    /// The kernel may be sound, and needs something that kerf cannot give it.
    fn unsupported(&self, cause: Diagnostic) -> CaseError {
        CaseError::of_kernel(kerf_reference::ReadError::Unsupported(cause), self.outline.clone())
    }

    /// A directive as it is written in this case, for a message.
    fn example(&self, directive: &str) -> String {
        format!("`{} kerf: {directive}`", comment_marker(self.language()))
    }
}
