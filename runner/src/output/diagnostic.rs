//! Errors and warnings, with the line that they are about.

use super::inert;
use crate::case_file::CaseFile;
use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::{self, DisplayStyle, termcolor};
use kerf_model::{Diagnostic, Severity};
use std::io::IsTerminal;

/// A longer piece of source is named by its line number and not shown.
const MOST_BYTES_SHOWN: usize = 2000;

pub fn print_error(message: &str) {
    anstream::eprint!("{}", render_error(message));
}

pub fn render_error(message: &str) -> String {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    format!("{style}error{style:#}: {}\n", inert(message))
}

pub fn print_note(message: &str) {
    anstream::eprintln!("note: {}", inert(message));
}

/// A note that may come at any time, so on a terminal it takes the place of a progress bar.
pub fn print_notice(message: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K");
    }
    print_note(message);
}

pub fn print(file: &CaseFile, diagnostic: &Diagnostic) {
    anstream::eprint!("{}", render(file, diagnostic));
}

pub fn render(file: &CaseFile, diagnostic: &Diagnostic) -> String {
    let source = inert(&file.source);
    let [range, other] = [diagnostic.span, diagnostic.other]
        .map(|span| span.map(|span| span.range()).filter(|range| source.get(range.clone()).is_some()));
    let lines_length = range.iter().chain(&other).map(|range| {
        let start = source[..range.start].rfind('\n').unwrap_or(0);
        source[range.end..].find('\n').map_or(source.len(), |after| range.end + after) - start
    });
    let is_long = lines_length.sum::<usize>() > MOST_BYTES_SHOWN;
    let other = other.filter(|other| Some(other) != range.as_ref());
    let severity = if diagnostic.severity == Severity::Error {
        diagnostic::Severity::Error
    } else {
        diagnostic::Severity::Warning
    };
    let message =
        if range.is_some() { diagnostic.message.clone() } else { format!("{}: {}", file.name, diagnostic.message) };
    let report = diagnostic::Diagnostic::new(severity)
        .with_message(inert(&message))
        .with_labels_iter(range.map(|range| Label::primary((), range)))
        .with_labels_iter(other.map(|other| Label::secondary((), other).with_message("the other access")));
    let display_style = if is_long { DisplayStyle::Short } else { DisplayStyle::Rich };
    let mut text = termcolor::Ansi::new(Vec::new());
    let files = SimpleFile::new(inert(&file.name), source);
    term::emit_to_write_style(&mut text, &term::Config { display_style, ..Default::default() }, &files, &report)
        .expect("the label lies inside the source");
    String::from_utf8_lossy(&text.into_inner()).into_owned()
}
