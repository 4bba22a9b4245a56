//! Hands a case to the reader of its language.

use crate::directive::{Directive, Line, select};
use crate::{Case, CaseError, Kernel, Options, launch};
use kerf_model::{Diagnostic, Evidence, Exports, Language, Parameter, Passing, Signature, limits};
use kerf_native::c::{self, Dialect};
use std::collections::HashSet;

pub fn dialect(language: Language) -> Option<Dialect> {
    match language {
        Language::Cuda => Some(Dialect::Cuda),
        Language::Hip => Some(Dialect::Hip),
        Language::Opencl => Some(Dialect::Opencl),
        _ => None,
    }
}

impl Case {
    /// Fills in the kernel, and the source that targets get.
    pub(crate) fn read_native(&mut self, options: &Options) -> Result<(), CaseError> {
        let exports = match (self.language(), dialect(self.language())) {
            (_, Some(dialect)) => self.read_c(dialect, options)?,
            (Language::Ptx, _) => kerf_native::read_ptx(&self.outline.job.source),
            _ => kerf_native::read_llvm(&self.outline.job.source),
        };
        self.kernel = Kernel::Native(exports.clone());
        if self.language() == Language::Llvm {
            self.follow_fuzzx(&exports, options.files)?;
        }
        self.assume_unread_kernels();
        limits::SOURCE_BYTES.check(self.outline.job.source.len() as u64).map_err(CaseError::malformed)
    }

    fn read_c(&mut self, dialect: Dialect, options: &Options) -> Result<Exports, Diagnostic> {
        let entries: Vec<&str> = select(&self.lines, entry_name).map(|(name, _)| name).collect();
        let reading = super::includes::read(&self.outline.job.source, dialect, options, &entries)?;
        self.outline.job.source = reading.device_source;
        if options.preprocesses() {
            self.text = reading.frozen;
        }
        Ok(reading.exports)
    }

    /// A kernel that the case names and the text mentions may be there although the reader missed
    /// it. The directives then say what its parameters are.
    fn assume_unread_kernels(&mut self) {
        let entries = self.kernel.entry_points();
        let is_mentioned = |name: &str| {
            let last = name.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default().trim();
            // A plain kernel that is given template arguments was not missed.
            dialect(self.language()).is_some()
                && c::lexer::scan(&self.outline.job.source).any(|token| token.is(last))
                && (!name.contains('<') || !entries.iter().any(|entry| entry.name == last))
        };
        let mut unread: Vec<_> = select(&self.lines, entry_name).collect();
        unread.retain(|(name, _)| {
            launch::matching(&entries, name).is_empty() && (entries.is_empty() || is_mentioned(name))
        });
        let Kernel::Native(exports) = &mut self.kernel else { return };
        for (name, origin) in unread {
            if exports.kernels.iter().all(|kernel| kernel.name != name) {
                let message = format!(
                    "kerf cannot read a kernel `{name}`, and takes its parameters from the directives, in order"
                );
                exports.warnings.push(origin.warning(message));
                exports.kernels.push(Signature {
                    name: name.into(),
                    parameters: stated_parameters(&self.lines),
                    ..Signature::default()
                });
                exports.may_vary = true;
            }
        }
    }
}

fn entry_name(directive: &Directive) -> Option<&str> {
    if let Directive::Entry(name) | Directive::Pass { entry: name, .. } = directive { Some(name) } else { None }
}

fn stated_parameters(lines: &[Line]) -> Vec<Parameter> {
    let mut seen = HashSet::new();
    let mut names: Vec<&str> = lines.iter().filter_map(|line| super::bind::subject(&line.directive)).collect();
    names.retain(|name| seen.insert(*name));
    names.sort_by_key(|name| name.parse::<usize>().unwrap_or(usize::MAX));
    let parameter = |name: &str| Parameter {
        name: Some(name.into()),
        alias: None,
        span: None,
        passing: Passing::Unknown,
        evidence: Evidence::Guessed,
    };
    names.into_iter().map(parameter).collect()
}
