//! Makes one text of a case and the user's headers, and expands a copy of it to tokens.
//!
//! A condition on the target, such as `__CUDA_ARCH__ >= 900`, is answered with a guess. The text
//! keeps both branches, and the headers of both, since each compiler decides for itself.

use super::headers::{self, Owner};
use super::lexer::{self, Kind, Token};
use super::macros::Macros;
use super::{Dialect, Request, constant, syntax};
use kerf_model::{Diagnostic, Span, limits};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

const DEEPEST_INCLUDE: usize = 64;
const MOST_INCLUDES: usize = 4096;

/// How the names start whose values differ between architectures and versions of a compiler.
const TARGET_NAMES: &str = "__CUDA_ARCH __CUDACC_VER CUDA_VERSION CUDART_VERSION __gfx __GFX __AMDGCN HIP_VERSION \
    __HIP_ARCH cl_ __opencl_c_ __OPENCL_ CL_VERSION __has_ __clang __GNUC __cplusplus";

/// Spans of tokens and ranges are in [`Unit::text`].
#[derive(Default)]
pub struct Unit {
    pub text: String,
    pub tokens: Vec<Token>,
    /// As they are at the end.
    pub macros: Macros,
    /// The directives that count wherever they stand, in order.
    pub directives: Vec<Range<usize>>,
    pub host_includes: Vec<Range<usize>>,
    /// The headers that are left for the compiler to find.
    pub other_includes: Vec<String>,
    /// The words of conditions, and of the branches that only another target takes.
    pub unread_words: HashSet<Rc<str>>,
    /// Whether `#pragma pack` changes layouts.
    pub packs: bool,
    /// From each offset on, the text is the case's own from there, or a header that this span includes.
    origins: Vec<(u32, Result<u32, Option<Span>>)>,
}

impl Unit {
    /// The place in the case's own file to show for a token.
    pub fn locate(&self, span: Span) -> Option<Span> {
        let (start, origin) =
            self.origins[self.origins.partition_point(|(start, _)| *start <= span.start).checked_sub(1)?];
        origin.map_or_else(
            |include| include,
            |own| Some(Span { start: span.start - start + own, end: span.end - start + own }),
        )
    }
}

pub fn run(source: &str, request: &Request) -> Result<Unit, Diagnostic> {
    let mut reader =
        Reader { request, unit: Unit::default(), open: Vec::new(), loaded: HashMap::new(), effects: 0, includes: 0 };
    let predefined = match request.dialect {
        Dialect::Cuda => {
            "__CUDACC__ 1,__CUDACC_RTC__ 1,__NVCC__ 1,__CUDA_ARCH__ 900,\
             __CUDACC_VER_MAJOR__ 12,__cplusplus 201703L"
        }
        Dialect::Hip => {
            "__HIP__ 1,__HIPCC__ 1,__HIPCC_RTC__ 1,__HIP_DEVICE_COMPILE__ 1,\
             __HIP_PLATFORM_AMD__ 1,__AMDGCN__ 1,__cplusplus 201703L"
        }
        Dialect::Opencl => "__OPENCL_VERSION__ 300,__OPENCL_C_VERSION__ 120,cl_khr_fp64 1,cl_khr_fp16 1",
    };
    predefined.split(',').for_each(|definition| reader.unit.macros.define(&lexer::tokens(definition), false));
    if !request.defines.is_empty() {
        let lines: Result<String, Diagnostic> = request.defines.iter().map(|define| definition_line(define)).collect();
        reader
            .file(&File { text: &(lines? + "#line 1\n"), path: "", name: "", included_at: Some(None) }, Branch::TOP)?;
    }
    reader.file(&File { text: source, path: "", name: request.dialect.file_name(), included_at: None }, Branch::TOP)?;
    Ok(reader.unit)
}

fn definition_line(define: &str) -> Result<String, Diagnostic> {
    let (name, value) = define.split_once('=').unwrap_or((define, "1"));
    let is_name = matches!(&lexer::tokens(name.split('(').next().unwrap_or_default())[..], [word] if word.is_word());
    if !is_name || define.contains(['\n', '\r']) || define.trim_end().ends_with('\\') {
        return Err(Diagnostic::error(format!("-D '{define}': write `-D NAME` or `-D NAME=VALUE`, on one line")));
    }
    Ok(format!("#define {name} {value}\n"))
}

struct File<'a> {
    text: &'a str,
    path: &'a str,
    /// For `#line`.
    name: &'a str,
    /// For all but the case's own file: the line of that file that brings it in, if any does.
    included_at: Option<Option<Span>>,
}

#[derive(Clone, Copy)]
struct Branch {
    /// Whether the guessed target takes it.
    is_read: bool,
    /// Whether another target might decide otherwise.
    is_open: bool,
}

impl Branch {
    const TOP: Self = Self { is_read: true, is_open: false };

    fn is_possible(self) -> bool {
        self.is_read || self.is_open
    }
}

/// One `#if` with its `#elif`s and `#else`.
struct Conditional {
    outside: Branch,
    was_taken: bool,
    was_open: bool,
    /// Whether every target has taken an earlier branch.
    is_settled: bool,
}

impl Conditional {
    fn enter(&mut self, holds: bool, is_open: bool) -> Branch {
        let is_possible = self.outside.is_possible() && !self.is_settled && (holds || is_open);
        let is_read = self.outside.is_read && holds && !self.was_taken;
        self.was_taken |= holds;
        self.was_open |= is_open;
        self.is_settled |= holds && !is_open;
        Branch { is_read, is_open: is_possible && (self.outside.is_open || self.was_open) }
    }
}

struct Reader<'a> {
    request: &'a Request<'a>,
    unit: Unit,
    /// The paths of the headers that are being read.
    open: Vec<String>,
    loaded: HashMap<String, Rc<str>>,
    /// Counts what could matter to a compiler, so that a header that its guard empties is left out.
    effects: usize,
    includes: usize,
}

impl Reader<'_> {
    fn file(&mut self, file: &File, mut branch: Branch) -> Result<(), Diagnostic> {
        let tokens = lexer::tokens(file.text);
        let (mut conditionals, mut code, mut copied, mut line_number) = (Vec::new(), Vec::new(), 0, 1);
        self.mark_origin(file, 0);
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            // Where an offset that is not yet copied will be in the unit.
            let base = self.unit.text.len();
            let place = |span: Span| base + span.start as usize - copied..base + span.end as usize - copied;
            if !line[0].is("#") {
                self.effects += usize::from(branch.is_possible());
                if branch.is_read {
                    code.extend(line.iter().map(|token| Token { span: place(token.span).into(), ..token.clone() }));
                } else if branch.is_open {
                    self.note_unread(line);
                }
                continue;
            }
            self.flush(&mut code);
            let span = Span { start: line[0].span.start, end: line[line.len() - 1].span.end };
            let (keyword, rest) = line.get(1).map_or(("", &[][..]), |keyword| (&*keyword.text, &line[2..]));
            if keyword == "include" {
                let at = file.included_at.unwrap_or(Some(span));
                let found =
                    self.find(rest, file, branch, place(span)).map_err(|cause| Diagnostic::error(cause).at(at))?;
                if let Some((path, name, text)) = found {
                    self.unit.text.push_str(&file.text[copied..span.start as usize]);
                    line_number += file.text[copied..span.end as usize].matches('\n').count();
                    copied = span.end as usize;
                    self.include(&File { text: &text, path: &path, name: &name, included_at: Some(at) }, branch)?;
                    // What is left of the line keeps its number.
                    self.unit.text.push_str(&format!("\n#line {line_number} {:?}\n", file.name));
                    self.mark_origin(file, copied);
                    continue;
                }
            }
            if keyword != "pragma" {
                self.unit.directives.push(place(span));
            }
            branch = self.directive(keyword, rest, branch, &mut conditionals);
        }
        self.flush(&mut code);
        self.unit.text.push_str(&file.text[copied..]);
        Ok(())
    }

    fn mark_origin(&mut self, file: &File, offset: usize) {
        self.unit.origins.push((self.unit.text.len() as u32, file.included_at.map_or(Ok(offset as u32), Err)));
    }

    fn flush(&mut self, code: &mut Vec<Token>) {
        let expanded = self.unit.macros.expand(std::mem::take(code));
        self.unit.tokens.extend(expanded);
    }

    fn note_unread(&mut self, tokens: &[Token]) {
        self.unit.unread_words.extend(tokens.iter().map(|token| token.text.clone()));
    }

    /// Returns the branch that follows the directive.
    fn directive(
        &mut self,
        keyword: &str,
        rest: &[Token],
        branch: Branch,
        conditionals: &mut Vec<Conditional>,
    ) -> Branch {
        match keyword {
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" => {
                if keyword.starts_with("if") {
                    conditionals.push(Conditional {
                        outside: branch,
                        was_taken: false,
                        was_open: false,
                        is_settled: false,
                    });
                }
                let (holds, is_open) = self.condition(keyword, rest);
                return conditionals.last_mut().map_or(branch, |conditional| conditional.enter(holds, is_open));
            }
            "endif" => return conditionals.pop().map_or(branch, |conditional| conditional.outside),
            "define" if branch.is_read => self.unit.macros.define(rest, branch.is_open),
            "undef" if branch.is_read => rest.iter().take(1).for_each(|name| self.unit.macros.undefine(&name.text)),
            "define" if branch.is_open => self.note_unread(rest),
            "pragma" if branch.is_possible() => self.unit.packs |= syntax::is_at(rest, 0, "pack"),
            _ => {}
        }
        self.effects += usize::from(branch.is_possible());
        branch
    }

    /// Whether a condition holds for the guessed target, and whether it depends on the target.
    fn condition(&mut self, keyword: &str, tokens: &[Token]) -> (bool, bool) {
        let macros = &mut self.unit.macros;
        let is_open = |macros: &Macros, token: &Token| {
            TARGET_NAMES.split_whitespace().any(|start| token.text.starts_with(start))
                || macros.get(&token.text).is_some_and(|definition| definition.depends_on_target)
        };
        let mut depends = tokens.iter().any(|token| is_open(macros, token));
        if !keyword.ends_with("if") {
            let is_defined = tokens.first().is_some_and(|name| macros.get(&name.text).is_some());
            return (keyword == "else" || is_defined != keyword.ends_with("ndef"), depends);
        }
        let mut tokens = tokens.to_vec();
        for at in 1..tokens.len() {
            let is_asked_about =
                tokens[at - 1].is("defined") || at > 1 && tokens[at - 2].is("defined") && tokens[at - 1].is("(");
            if is_asked_about && tokens[at].is_word() {
                let answer = if macros.get(&tokens[at].text).is_some() { "1" } else { "0" };
                (tokens[at].kind, tokens[at].text) = (Kind::Number, answer.into());
            }
        }
        tokens.retain(|token| !token.is("defined"));
        let expanded = macros.expand(tokens);
        depends |= expanded.iter().any(|token| is_open(macros, token));
        let value = constant::evaluate(&expanded, &|rest| rest[0].is_word().then_some((0, 1)));
        self.unit.unread_words.extend(expanded.into_iter().filter(Token::is_word).map(|token| token.text));
        (value.is_some_and(|value| value != 0), depends || value.is_none())
    }

    /// The path, name and text of the user's header that an `#include` at `range` names. Any other
    /// header is noted and left where it is.
    fn find(
        &mut self,
        tokens: &[Token],
        from: &File,
        branch: Branch,
        range: Range<usize>,
    ) -> Result<Option<(String, String, Rc<str>)>, String> {
        if !branch.is_possible() {
            return Ok(None);
        }
        let is_computed = tokens.first().is_some_and(Token::is_word);
        let spelled =
            lexer::spell(&if is_computed { self.unit.macros.expand(tokens.to_vec()) } else { tokens.to_vec() });
        let is_quoted = spelled.starts_with('"');
        let Some(name) = spelled.strip_prefix(['"', '<']).and_then(|rest| rest.split(['"', '>']).next()) else {
            return Ok(None);
        };
        let owner = headers::owner(name, self.request.dialect);
        let beside = is_quoted.then(|| from.path.rsplit_once('/').map_or("", |(folder, _)| folder));
        // `-I` often names the toolkit's folder too, whose headers must come from each target's own.
        let folders = self.request.include_folders.iter().filter(|_| owner == Owner::Unknown).map(String::as_str);
        let mut reason = "it is neither beside the file that includes it nor in a folder given with `-I`".into();
        for path in beside.into_iter().chain(folders).map(|folder| headers::join(folder, name)) {
            match self.load(&path) {
                Ok(Some(text)) => return Ok(Some((path, name.into(), text))),
                Ok(None) => {}
                Err(cause) => reason = cause,
            }
        }
        match owner {
            Owner::Host => self.unit.host_includes.push(range),
            Owner::Unknown if is_quoted && !branch.is_open => {
                return Err(format!("cannot include \"{name}\": {reason}"));
            }
            Owner::Toolkit | Owner::Unknown => self.unit.other_includes.push(name.into()),
        }
        Ok(None)
    }

    fn load(&mut self, path: &str) -> Result<Option<Rc<str>>, String> {
        if let Some(text) = self.loaded.get(path) {
            return Ok(Some(text.clone()));
        }
        let Some(text) = (self.request.read_header)(path)? else { return Ok(None) };
        let text: Rc<str> = with_guard_for_pragma_once(text, self.loaded.len()).into();
        self.loaded.insert(path.into(), text.clone());
        Ok(Some(text))
    }

    fn include(&mut self, header: &File, branch: Branch) -> Result<(), Diagnostic> {
        let refuse = |cause: String| {
            Diagnostic::error(format!("cannot include \"{}\": {cause}", header.name)).at(header.included_at.flatten())
        };
        // Its guard would make it empty, and without one it would never end.
        if self.open.iter().any(|path| path == header.path) {
            return Ok(());
        }
        self.includes += 1;
        if self.open.len() >= DEEPEST_INCLUDE || self.includes > MOST_INCLUDES {
            return Err(refuse(format!("kerf follows {MOST_INCLUDES} includes, {DEEPEST_INCLUDE} deep, and no more")));
        }
        limits::SOURCE_BYTES.check((self.unit.text.len() + header.text.len()) as u64).map_err(refuse)?;
        let (length, effects) = (self.unit.text.len(), self.effects);
        self.unit.text.push_str(&format!("#line 1 {:?}\n", header.name));
        self.open.push(header.path.into());
        self.file(header, branch)?;
        self.open.pop();
        if self.effects == effects {
            self.unit.text.truncate(length);
            self.unit.directives.truncate(self.unit.directives.partition_point(|range| range.start < length));
            self.unit.origins.truncate(self.unit.origins.partition_point(|(start, _)| *start as usize <= length));
        }
        Ok(())
    }
}

/// `#pragma once` means nothing once the header is part of another file.
fn with_guard_for_pragma_once(mut text: String, number: usize) -> String {
    let tokens = lexer::tokens(&text);
    let pragma =
        tokens.windows(3).find(|it| it[0].starts_line && it[0].is("#") && it[1].is("pragma") && it[2].is("once"));
    let Some(pragma) = pragma else { return text };
    text.replace_range(pragma[0].span.start as usize..pragma[2].span.end as usize, "");
    format!("#ifndef KERF_ONCE_{number}\n#define KERF_ONCE_{number}\n#line 1\n{text}\n#endif\n")
}
