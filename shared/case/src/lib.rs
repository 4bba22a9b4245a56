//! Case files: a kernel with directives in its comments.
//!
//! [`Case::read`] parses the text, and [`Case::plan`] works out the [`Plan`]: the job that targets
//! run, and how to judge what they hand back. Sizes are added up and checked before any buffer is
//! allocated.

mod comments;
mod contents;
mod defaults;
mod directive;
mod error;
mod files;
mod generate;
mod init;
mod launch;
mod number;
mod path;
mod plan;
mod values;
mod variable;

pub use directive::Tolerance;
pub use error::{CaseError, Fault};
pub use files::{Files, NoFiles};
pub use plan::{Expect, Output, Plan};

use directive::{Directive, Line, Origin};
use kerf_model::{Diagnostic, Language, limits};
use kerf_reference::Kernel;

/// The latest version of the case format that this release reads.
pub const FORMAT_VERSION: u32 = 1;

/// A file's text. A byte order mark picks UTF-16, and is dropped.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The kernel of a case's text, which is what the spans of diagnostics point into.
pub fn kernel_source(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    // WGSL ends a line at a lone CR too, but tools that number lines do not.
    let lines = text.split("\r\n").map(|line| line.replace('\r', "\n"));
    lines.collect::<Vec<_>>().join("\r\n")
}

pub struct Case {
    /// The source, and what the directives say without a look at the kernel.
    outline: Plan,
    kernel: Kernel,
    lines: Vec<Line>,
    warnings: Vec<Diagnostic>,
}

impl Case {
    /// Reads a case. `extension` is its file's, and each of `sets` is a directive that replaces
    /// what the text says on the same subject.
    pub fn read(text: &str, extension: Option<&str>, sets: &[String]) -> Result<Self, CaseError> {
        limits::SOURCE_BYTES.check(text.len() as u64).map_err(CaseError::malformed)?;
        let source = kernel_source(text);
        let (comments, mut warnings) = comments::find_directives(&source)?;
        let written = comments.into_iter().map(|span| (&source[span.range()], Origin::File(span)));
        let given = sets.iter().map(|set| (comments::without_marker(set), Origin::Set(set.clone())));
        let lines = directive::parse_all(written.chain(given))?;
        let language = language(&lines, extension)?;
        let outline = Plan::outline(language, &source, &lines)?;
        let kernel = match kerf_reference::read_wgsl(&source) {
            Ok(kernel) => kernel,
            Err(error) => return Err(CaseError::of_kernel(error, outline)),
        };
        warnings.extend(kernel.breaches().iter().map(|breach| Diagnostic::warning(&breach.message).at(breach.span)));
        Ok(Self { outline, kernel, lines, warnings })
    }
}

fn language(lines: &[Line], extension: Option<&str>) -> Result<Language, CaseError> {
    const OTHER_LANGUAGES: [&str; 10] = ["spv", "spvasm", "comp", "amber", "vkscript", "cu", "hip", "cl", "ptx", "ll"];
    let named = lines.iter().rev().find_map(|line| match line.directive {
        Directive::Language(language) => Some(language),
        _ => None,
    });
    match (named, extension.map(str::to_ascii_lowercase)) {
        (None, Some(extension)) if OTHER_LANGUAGES.contains(&extension.as_str()) => {
            Err(CaseError::malformed(format!("this version of kerf reads WGSL, and not `.{extension}` files")))
        }
        _ => Ok(named.unwrap_or(Language::Wgsl)),
    }
}
