//! A case in pieces that a program can change, and that make a case again.

use crate::directive::{Directive, Line, Origin};
use crate::path::Path;
use crate::values::Item;
use crate::{Case, CaseError, FORMAT_VERSION, Fault, Files, Kernel, NoFiles, Plan, comment_marker, comments};
use kerf_model::{Buffer, Job, Language, Scalar};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parts {
    /// Never GLSL or a script, which become SPIR-V.
    pub language: Language,
    /// Without directives. SPIR-V is text.
    pub kernel: String,
    /// Each one's entry point and workgroups.
    pub passes: Vec<(String, [u32; 3])>,
    /// The other directives, but for `version`, `language`, `targets`, `expect` and `xfail`. None reads a file.
    pub directives: Vec<String>,
}

/// What kind of line it is, and what it is about.
fn subject(directive: &Directive) -> (std::mem::Discriminant<Directive>, Option<Path>) {
    let whole = |name: &String| Some(Path { root: name.clone(), parts: Vec::new() });
    let path = match directive {
        Directive::Buffer(data) | Directive::Expect(data) => Some(data.path.clone()),
        Directive::Texture(line) => whole(&line.name),
        Directive::Scalar { name, .. } | Directive::Tolerance { name, .. } => whole(name),
        Directive::Xfail(line) => whole(&line.targets.iter().map(|it| format!("{it} ").to_lowercase()).collect()),
        _ => None,
    };
    (std::mem::discriminant(directive), path)
}

pub(crate) fn replaces(set: &Line, written: &Line) -> bool {
    let ((kind, path), (own_kind, own_path)) = (subject(&set.directive), subject(&written.directive));
    let covers = |(a, b): (Path, Path)| a.root == b.root && (a.parts.is_empty() || a.parts == b.parts);
    let is_launch = matches!(written.directive, Directive::Entry(_) | Directive::Dispatch(_));
    matches!((&set.origin, &written.origin), (Origin::Set(_), Origin::File(_)))
        && (kind == own_kind || is_launch && matches!(set.directive, Directive::Pass { .. }))
        && path.zip(own_path).is_none_or(covers)
}

/// Values as a directive has them, with runs of one value counted.
pub fn spell(bytes: &[u8], scalar: Scalar) -> String {
    let numbers: Vec<u64> = (0..bytes.len()).step_by(scalar.size()).filter_map(|at| scalar.read(bytes, at)).collect();
    let run = |run: &[u64]| {
        let is_plain =
            if scalar.is_float() { !scalar.to_f64(run[0]).is_nan() } else { scalar.integer(run[0]).abs() < 1 << 20 };
        let value = if is_plain { scalar.decimal(run[0]) } else { scalar.hex(run[0]) };
        if run.len() > 1 { format!("{value}*{}", run.len()) } else { value }
    };
    numbers.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(" ")
}

/// The line that gives a buffer or texture just these bytes.
pub fn contents_line(name: &str, Buffer { bytes, texture, .. }: &Buffer) -> String {
    let Some(texture) = texture else {
        let scalar = if bytes.len() % 4 == 0 { Scalar::U32 } else { Scalar::U8 };
        return format!("buffer {name} {scalar} = {}", spell(bytes, scalar));
    };
    let sizes: Vec<_> = texture.size[..texture.dimension.axes()].iter().map(u32::to_string).collect();
    format!("texture {name} {} {} = {}", texture.format, sizes.join(" "), spell(bytes, texture.format.stored))
}

impl Case {
    /// The same job, with every default written out and nothing that it needs beside itself.
    pub fn into_parts(mut self, files: &dyn Files) -> Result<Parts, CaseError> {
        let (plan, language) = (self.plan(files)?, self.language());
        let mut parts = Parts::bare(&plan.job);
        if matches!(language, Language::Glsl | Language::Amber | Language::Vkscript) {
            parts.kernel = kerf_spirv::disassemble(plan.job.binary())?;
        }
        if let Kernel::Script(_) = self.kernel {
            parts.directives = crate::script::parts::directives(&parts, &plan)?;
            return Ok(parts);
        }
        let written = self.lines.len();
        let defaults = self.missing_directives(files)?;
        let lines = &self.lines[..written];
        let mut needs_files = Vec::new();
        for line in lines.iter().filter(|line| !lines.iter().any(|set| replaces(set, line))) {
            match &line.directive {
                Directive::Buffer(crate::directive::Data { path: Path { root: name, .. }, items, .. })
                | Directive::Texture(crate::directive::TextureLine { name, items, .. })
                    if items.iter().any(|item| matches!(item, Item::File { .. })) =>
                {
                    needs_files.push(name);
                }
                Directive::Version | Directive::Language | Directive::Targets(_) | Directive::Expect(_) => {}
                Directive::Entry(_) | Directive::Dispatch(_) | Directive::Pass { .. } | Directive::Xfail(_) => {}
                _ => parts.directives.extend(match &line.origin {
                    Origin::File(span) => Some(self.text[span.range()].trim().to_owned()),
                    Origin::Set(text) => Some(comments::without_marker(text).trim().to_owned()),
                    Origin::Kernel(_) => None,
                }),
            }
        }
        let is_data =
            |line: &String| !["version ", "targets ", "entry ", "dispatch "].iter().any(|it| line.starts_with(it));
        parts.directives.extend(defaults.into_iter().filter(is_data));
        let again = parts.plan().ok().filter(|_| needs_files.is_empty());
        for buffer in &plan.job.buffers {
            if !again.as_ref().is_some_and(|again| {
                again.job.buffers.iter().any(|it| (it.slot, &it.bytes) == (buffer.slot, &buffer.bytes))
            }) {
                let is_by_slot = language == Language::Glsl && buffer.space != kerf_model::Space::Immediate;
                let name = if is_by_slot { buffer.slot.to_string() } else { buffer.name.clone() };
                parts.set_contents(buffer, contents_line(&name, buffer));
            }
        }
        Ok(parts)
    }
}

impl Parts {
    /// A job's source and passes alone.
    pub fn bare(job: &Job) -> Self {
        let mut kernel = job.source.clone();
        let mut directives = comments::read(&kernel, job.language).map(|it| it.directives).unwrap_or_default();
        directives.sort_by_key(|span| std::cmp::Reverse(span.start));
        for span in directives {
            kernel.replace_range(comments::extent(&kernel, span, job.language), "");
        }
        let passes = job.passes.iter().map(|pass| (pass.entry.clone(), pass.workgroups)).collect();
        Self { language: job.language, kernel, passes, directives: Vec::new() }
    }

    /// Replaces the lines that fill a buffer or texture.
    pub fn set_contents(&mut self, buffer: &Buffer, line: String) {
        let fills = |text: &String| {
            let mut words = text.split([' ', '\t', '.', '[', '=']).filter(|word| !word.is_empty());
            words.next().is_some_and(|it| it.eq_ignore_ascii_case("buffer") || it.eq_ignore_ascii_case("texture"))
                && words.next().is_some_and(|name| name == buffer.name || name == buffer.slot.to_string())
        };
        let place = self.directives.iter().position(fills).unwrap_or(self.directives.len());
        self.directives.retain(|text| !fills(text));
        self.directives.insert(place, line);
    }

    fn launch_lines(&self) -> Vec<String> {
        let counts = |workgroups: &[u32; 3]| {
            let axes = 1 + workgroups.iter().rposition(|&count| count != 1).unwrap_or(0);
            workgroups[..axes].iter().map(u32::to_string).collect::<Vec<_>>().join(" ")
        };
        match &self.passes[..] {
            [(entry, workgroups)] => vec![format!("entry {entry}"), format!("dispatch {}", counts(workgroups))],
            passes => passes.iter().map(|(entry, workgroups)| format!("pass {entry} {}", counts(workgroups))).collect(),
        }
    }

    /// The case, with `first` and `last` before and after its own directives.
    pub fn text(&self, first: &[String], last: &[String]) -> String {
        let language = (self.language != Language::Wgsl).then(|| format!("language {}", self.language.name()));
        let head = [format!("version {FORMAT_VERSION}")].into_iter().chain(language).chain(first.iter().cloned());
        let lines = head.chain(self.launch_lines()).chain(self.directives.iter().chain(last).cloned());
        let marker = comment_marker(self.language);
        lines.map(|line| format!("{marker} kerf: {line}\n")).collect::<String>() + &self.kernel
    }

    /// Drops the directives that no longer fit the kernel.
    pub fn plan(&mut self) -> Result<Plan, CaseError> {
        loop {
            let text = self.text(&[], &[]);
            let error = match Case::read(&text, None, &[]).and_then(|case| case.plan(&NoFiles)) {
                Err(error) if error.fault == Fault::Malformed => error,
                result => return result,
            };
            let before = 1 + usize::from(self.language != Language::Wgsl) + self.launch_lines().len();
            let index = error.diagnostic.span.and_then(|span| span.line(&text).checked_sub(before + 1));
            self.directives.remove(index.filter(|&index| index < self.directives.len()).ok_or(error)?);
        }
    }
}
