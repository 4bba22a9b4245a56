//! A case as one text that needs no file and no command line, and is otherwise as the user wrote it.

use crate::directive::{Data, Directive, Line, Origin};
use crate::files::Array;
use crate::path::Selection;
use crate::values::Item;
use crate::{
    Case, CaseError, Fault, Files, Kernel, NoFiles, Options, Output, Plan, comment_marker, comments, glsl, native,
};
use crate::{interface, language_of_extension, parts, spell, text_extension};
use kerf_model::{Language, Scalar, TargetSpec, limits};

/// A file with more is refused unread. Runs of one value are counted, so fewer may well fit in a source.
const FILE_VALUES: limits::Limit = limits::Limit { most: 1 << 24, unit: "values in a file that goes into the case" };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frozen {
    pub text: String,
    pub extension: String,
}

/// `targets`, if there are any, replace the case's own. A kernel that kerf cannot run is frozen too.
pub fn freeze(bytes: &[u8], options: &Options, targets: &[TargetSpec]) -> Result<Frozen, CaseError> {
    let mut case = Case::without_kernel(bytes, options)?;
    let (written, language) = (case.text.clone(), case.language());
    let plan = match case.read_kernel(bytes, options).and_then(|()| case.plan(options.files)) {
        Err(error) if error.fault == Fault::Malformed => return Err(error),
        plan => plan.ok(),
    };
    let text = case.with_sets_and_files(written, targets, options.files)?;
    let text = match native::dialect(language) {
        _ if kerf_spirv::is_binary(bytes) => text + &kerf_spirv::disassemble(bytes)?,
        Some(dialect) => native::with_headers(&text, dialect, options)?,
        None if language == Language::Glsl => glsl::with_headers(text, options)?,
        None => text,
    };
    let too_large =
        |cause| CaseError::malformed(format!("with all that it needs in it, the case is too large: {cause}"));
    limits::SOURCE_BYTES.check(text.len() as u64).map_err(too_large)?;

    // VkRunner's scripts are told from Amber's only by their extension.
    let own = options.extension.filter(|&it| language == Language::Vkscript && language_of_extension(it).is_some());
    let extension = own.unwrap_or(text_extension(language));
    let alone = Options { extension: Some(extension), glsl: options.glsl, ..Options::default() };
    let again = || Case::open(text.as_bytes(), &alone).and_then(|case| case.plan(&NoFiles));
    match plan.filter(|plan| !again().is_ok_and(|again| is_same(plan, &again))) {
        None => Ok(Frozen { text, extension: extension.into() }),
        // A script has no way to hold every kind of file.
        Some(plan) if matches!(language, Language::Amber | Language::Vkscript) => {
            let mut first = Vec::from_iter(targets_line(if targets.is_empty() { &plan.targets } else { targets }));
            first.extend(plan.expected_failures.iter().map(ToString::to_string));
            let text = case.into_parts(options.files)?.text(&first, &[]);
            limits::SOURCE_BYTES.check(text.len() as u64).map_err(too_large)?;
            Ok(Frozen { text, extension: text_extension(Language::Spirv).into() })
        }
        Some(_) => Err(CaseError::malformed(
            "the case does not stay the same with `--set` written into it; name each thing as the case's own line does",
        )),
    }
}

fn is_same(a: &Plan, b: &Plan) -> bool {
    let judged_alike = |(a, b): (&Output, &Output)| {
        let [ours, theirs] = [a, b].map(|it| (it.tolerance, it.expect.as_ref().map(|it| (&it.bytes, &it.known))));
        ours == theirs
    };
    (&a.job.passes, &a.job.buffers, &a.job.constants) == (&b.job.passes, &b.job.buffers, &b.job.constants)
        && a.outputs.iter().zip(&b.outputs).all(judged_alike)
}

fn targets_line(targets: &[TargetSpec]) -> Option<String> {
    let names: Vec<String> = targets.iter().map(ToString::to_string).collect();
    (!names.is_empty()).then(|| format!("targets {}", names.join(" ")))
}

impl Case {
    /// An override goes by its name and by its id.
    fn sets_by_other_name(&self, set: &Line, written: &Line) -> bool {
        let overrides = match &self.kernel {
            Kernel::Wgsl(kernel) => &kernel.interface().overrides,
            Kernel::Vulkan(shader) => &shader.interface.overrides,
            Kernel::Native(_) | Kernel::Script(_) => return false,
        };
        let subject = |line: &Line| {
            let Directive::Scalar { name, .. } = &line.directive else { return None };
            overrides.iter().position(|known| interface::answers_to(known, name))
        };
        matches!((&set.origin, &written.origin), (Origin::Set(_), Origin::File(_)))
            && subject(set).is_some_and(|it| subject(written) == Some(it))
    }

    /// `text` is the one that the lines were read from. What was given beside it goes under its last directive.
    fn with_sets_and_files(
        &self,
        text: String,
        targets: &[TargetSpec],
        files: &dyn Files,
    ) -> Result<String, CaseError> {
        let setup = self.setup().ok();
        let variables = setup.iter().flat_map(|setup| setup.variables().unwrap_or_default()).collect::<Vec<_>>();
        let is_overruled = |line: &Line| {
            matches!(line.directive, Directive::Targets(_)) && !targets.is_empty()
                || self.lines.iter().any(|set| parts::replaces(set, line) || self.sets_by_other_name(set, line))
                || variables.iter().any(|variable| variable.overrules(&line.origin))
        };
        let with_values = |line: &Line, written: &str| {
            let mut lines = variables.iter().flat_map(|it| it.data_lines().map(move |line| (it.binding, line)));
            let Some((binding, (data, _))) = lines.find(|(_, (_, origin))| **origin == line.origin) else {
                return Ok(written.to_owned());
            };
            let scalar = data.scalar.or_else(|| Selection::new(&binding.ty, &data.path.parts).ok()?.ty.sole_scalar());
            scalar
                .map_or(Ok(written.into()), |it| spell_files(written, data, it, files))
                .map_err(|it| line.origin.error(it))
        };

        let (mut edits, mut added, mut end) = (Vec::new(), Vec::from_iter(targets_line(targets)), 0);
        for line in &self.lines {
            match &line.origin {
                Origin::File(span) => {
                    end = end.max(span.end as usize);
                    edits.push(match is_overruled(line) {
                        true => (comments::extent(&text, *span, self.language()), String::new()),
                        false => (span.range(), with_values(line, &text[span.range()])?),
                    });
                }
                Origin::Set(set) if !is_overruled(line) => {
                    added.push(with_values(line, comments::without_marker(set))?.replace(['\r', '\n'], " "))
                }
                _ => {}
            }
        }
        let (marker, line_end) = (comment_marker(self.language()), if text.contains("\r\n") { "\r\n" } else { "\n" });
        let mut lines: String = added.iter().map(|line| format!("{marker} kerf: {line}{line_end}")).collect();
        // `#!amber` must stay the first line.
        let mut place = 0;
        if end > 0 || text.starts_with("#!") {
            place = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
            if !lines.is_empty() && !text[..place].ends_with('\n') {
                lines.insert_str(0, line_end);
            }
        }
        edits.push((place..place, lines));
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut copied) = (String::new(), 0);
        for (range, replacement) in edits {
            edited.extend([&text[copied..range.start], &replacement]);
            copied = range.end;
        }
        Ok(edited + &text[copied..])
    }
}

/// A directive with the values of each `file("...")` in its place.
fn spell_files(written: &str, data: &Data, scalar: Scalar, files: &dyn Files) -> Result<String, String> {
    let (mut spelled, mut rest) = (String::new(), written);
    for item in &data.items {
        let Item::File(name) = item else { continue };
        let mut array = Array::open(name, scalar, files)?;
        FILE_VALUES.check(array.count)?;
        array.load(files)?;
        let bytes: Vec<u8> = (0..array.count)
            .flat_map(|index| array.value(index).to_le_bytes().into_iter().take(scalar.size()))
            .collect();
        let parts = rest.split_once(&format!("\"{name}\"")).and_then(|(before, after)| {
            Some((&before[..before.to_ascii_lowercase().rfind("file")?], after.split_once(')')?.1))
        });
        let (before, after) = parts.expect("the item was read from this text");
        spelled.extend([before, &if bytes.is_empty() { "0*0".into() } else { spell(&bytes, scalar) }]);
        if after.starts_with(|next| !crate::values::is_separator(next)) {
            spelled.push(' ');
        }
        rest = after;
    }
    Ok(spelled + rest)
}
