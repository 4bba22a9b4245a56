//! Puts a shader's headers and definitions into its text, and remembers where each line came from.
//!
//! Conditions are left to the compiler. So every header is put in, and one that cannot be read
//! becomes an `#error`, which counts only if the compiler gets there.

use crate::{Options, decode, kernel_source};
use kerf_model::limits::{self, Limit};
use kerf_model::{Diagnostic, Span};
use kerf_native::c::{join_path, lexer};
use std::rc::Rc;

const INCLUDES: Limit = Limit { most: 4096, unit: "includes" };
const DEPTH: Limit = Limit { most: 64, unit: "includes inside one another" };

pub struct Expanded {
    pub text: String,
    /// One for each line of `text`.
    origins: Vec<Origin>,
}

#[derive(Clone, Default)]
struct Origin {
    /// The shader's own line, or its `#include`.
    span: Span,
    /// A header's path, and the line in it.
    header: Option<(Rc<str>, usize)>,
    /// Why the line is an `#error`.
    trouble: Option<String>,
}

struct Expander<'a> {
    options: &'a Options<'a>,
    expanded: Expanded,
    /// The headers that are being read, the outermost first.
    open: Vec<Rc<str>>,
    includes: u64,
    pending_defines: &'a [String],
}

impl Expanded {
    pub fn new(source: &str, options: &Options) -> Result<Self, Diagnostic> {
        let expanded = Self { text: String::new(), origins: Vec::new() };
        let mut expander =
            Expander { options, expanded, open: Vec::new(), includes: 0, pending_defines: options.defines };
        expander.add(source, None)?;
        Ok(expander.expanded)
    }

    /// In the shader's own text, for a line counted from 0.
    pub fn span(&self, line: usize) -> Span {
        self.origins.get(line).or(self.origins.last()).map(|origin| origin.span).unwrap_or_default()
    }

    /// Moves a compiler's message from this text to the shader's own.
    pub fn locate(&self, cause: Diagnostic) -> Diagnostic {
        let line = cause.span.map(|span| span.line(&self.text) - 1);
        match line.and_then(|line| self.origins.get(line).or(self.origins.last())) {
            Some(origin) => origin.error(origin.trouble.as_ref().unwrap_or(&cause.message)),
            None => cause.at(None),
        }
    }
}

impl Origin {
    fn error(&self, message: &str) -> Diagnostic {
        let place = self.header.as_ref().map(|(path, line)| format!("{path}:{line}: ")).unwrap_or_default();
        Diagnostic::error(place + message).at(self.span)
    }
}

impl Expander<'_> {
    fn add(&mut self, source: &str, include: Option<Span>) -> Result<(), Diagnostic> {
        let comments = lexer::scan(source).filter(|token| token.kind == lexer::Kind::Comment);
        let (mut comments, mut start) = (comments.map(|token| token.span.range()).peekable(), 0);
        for (number, line) in (1..).zip(source.split_inclusive('\n')) {
            let (first, code) = (start + line.len() - line.trim_start().len(), line.trim());
            let own = if code.is_empty() { start..start } else { first..first + code.len() };
            let header = self.open.last().map(|path| (path.clone(), number));
            let origin = Origin { span: include.unwrap_or(own.into()), header, trouble: None };
            start += line.len();
            while comments.next_if(|comment| comment.end <= first).is_some() {}
            let is_in_comment = comments.peek().is_some_and(|comment| comment.start <= first);
            let directive = code.strip_prefix('#').filter(|_| !is_in_comment).unwrap_or_default().trim_start();
            let (keyword, rest) = directive.split_at(directive.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
            match keyword {
                "include" => self.include(rest.trim(), origin)?,
                // The compiler must count lines as they stand, and has no includes left to do.
                "line" => self.push("", origin)?,
                "extension" if rest.trim_start().starts_with("GL_GOOGLE_include_directive") => self.push("", origin)?,
                _ => {
                    self.push(line.trim_end_matches(['\n', '\r']), origin.clone())?;
                    if keyword == "version" {
                        self.define(&origin)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn define(&mut self, origin: &Origin) -> Result<(), Diagnostic> {
        for define in std::mem::take(&mut self.pending_defines) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            self.push(&format!("#define {name} {value}").replace(['\n', '\r'], " "), origin.clone())?;
        }
        Ok(())
    }

    fn push(&mut self, line: &str, origin: Origin) -> Result<(), Diagnostic> {
        let Expanded { text, origins } = &mut self.expanded;
        limits::SOURCE_BYTES.check((text.len() + line.len()) as u64).map_err(|cause| origin.error(&cause))?;
        text.extend([line, "\n"]);
        origins.push(origin);
        Ok(())
    }

    fn include(&mut self, argument: &str, origin: Origin) -> Result<(), Diagnostic> {
        self.includes += 1;
        let within = INCLUDES.check(self.includes).and(DEPTH.check(self.open.len() as u64 + 1));
        within.map_err(|cause| origin.error(&cause))?;
        let (path, bytes) = match self.find(argument) {
            Ok(found) => found,
            Err(cause) => return self.push("#error a header is missing", Origin { trouble: Some(cause), ..origin }),
        };
        // Headers that include each other have guards, which would leave nothing of this one.
        if self.open.iter().any(|open| **open == *path) {
            return Ok(());
        }
        self.open.push(path.into());
        // A header may be a case too, whose directives must not become this one's.
        self.add(&kernel_source(&decode(&bytes)).replace("// kerf:", "// // kerf:"), Some(origin.span))?;
        self.open.pop();
        Ok(())
    }

    fn find(&self, argument: &str) -> Result<(String, Vec<u8>), String> {
        let quoted = argument.strip_prefix(['"', '<']).and_then(|rest| rest.split_once(['"', '>']));
        let (name, _) = quoted.ok_or(r#"write `#include "NAME"`"#)?;
        let beside = self.open.last().and_then(|path| path.rsplit_once('/')).map_or("", |(folder, _)| folder);
        for folder in [beside].into_iter().chain(self.options.include_folders.iter().map(String::as_str)) {
            let path = join_path(folder, name);
            if let Some(bytes) = self.options.files.header(&path)? {
                return Ok((path, bytes));
            }
        }
        Err(format!("cannot find the header `{name}`; name its folder with `-I`"))
    }
}
