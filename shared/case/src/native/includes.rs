//! Headers, for a case that is to travel or that has come from someone else.

use crate::{Options, decode, kernel_source};
use kerf_model::{Diagnostic, Span};
use kerf_native::c::{self, Dialect, lexer};

const REFUSAL: &str = "a link cannot include a file of this machine";

/// Reads a C-like source with the headers and definitions of `options`.
pub fn read(source: &str, dialect: Dialect, options: &Options, entries: &[&str]) -> Result<c::Reading, Diagnostic> {
    if options.files.are_withheld()
        && let Some(&span) = by_path(source).first()
    {
        return Err(Diagnostic::error(REFUSAL).at(span));
    }
    let read_header = |path: &str| {
        // A header may be a case too, whose directives must not become this one's.
        let text = |bytes: Vec<u8>| kernel_source(&decode(&bytes)).replace("// kerf:", "// // kerf:");
        Ok(options.files.header(path)?.map(text))
    };
    let Options { defines, include_folders, .. } = *options;
    c::read(source, &c::Request { dialect, defines, include_folders, read_header: &read_header, entries })
}

/// The source with its headers and definitions in it.
pub fn with_headers(source: &str, dialect: Dialect, options: &Options) -> Result<String, Diagnostic> {
    let mut text = read(source, dialect, options, &[])?.frozen;
    // Messages must count the lines of this text, since its reader has no other.
    if text != source {
        text = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("#line ")).collect();
    }
    // These are in branches that are not taken, or kerf would have followed them.
    for span in by_path(&text).into_iter().rev() {
        text.replace_range(span.range(), &format!("#error {REFUSAL}"));
    }
    Ok(text)
}

/// The lines, in any branch, that could lead a compiler out of the folders of its own headers.
fn by_path(source: &str) -> Vec<Span> {
    let tokens = lexer::tokens(source);
    let leads_out = |line: &&[lexer::Token]| {
        let [hash, keyword, name @ ..] = line else { return false };
        let name = lexer::spell(name);
        let is_plain = |name: &str| !name.starts_with('/') && !name.contains("..") && !name.contains(['\\', ':']);
        hash.is("#")
            && keyword.is_any(&["include", "include_next", "import", "embed"])
            && !name.strip_prefix(['"', '<']).is_some_and(is_plain)
    };
    let lines = tokens.chunk_by(|_, next| !next.starts_line).filter(leads_out);
    lines.map(|line| Span { start: line[0].span.start, end: line[line.len() - 1].span.end }).collect()
}
