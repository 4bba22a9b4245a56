//! Writes out the directives that a case leaves to the defaults.

use crate::directive::{self, Data, Directive, Line, Origin};
use crate::generate::Run;
use crate::path::Selection;
use crate::setup::Binding;
use crate::values::Item;
use crate::{Case, CaseError, Files, Kernel, NoFiles, comment_marker, defaults, wgsl};
use kerf_model::{Language, Scalar, Texture, Type};

/// A line with more values than this keeps its `random(...)`.
const MOST_VALUES_SPELLED_OUT: u64 = 16;

impl Case {
    /// The text of the case with those directives on top. It runs exactly as the case did, and an
    /// entry point or override that the case lacked gets a first choice.
    pub fn with_directives(mut self, files: &dyn Files) -> Result<String, CaseError> {
        let added = self.missing_directives(files)?;
        Ok(text_under(&self.text, self.language(), &added))
    }

    pub(crate) fn missing_directives(&mut self, files: &dyn Files) -> Result<Vec<String>, CaseError> {
        let mut added = Vec::new();
        let has = |case: &Case, is: fn(&Directive) -> bool| case.lines.iter().any(|line| is(&line.directive));
        if !has(self, |line| matches!(line, Directive::Version)) {
            self.add(format!("version {}", crate::FORMAT_VERSION), &mut added)?;
        }
        added.extend(self.implied.iter().cloned());
        if let Kernel::Script(test) = &self.kernel {
            return self.script_plan(test).map(|_| added);
        }
        if let [first, _, ..] = &self.kernel.entry_points()[..]
            && !has(self, |line| matches!(line, Directive::Entry(_) | Directive::Pass { .. }))
        {
            self.add(format!("entry {}", first.name), &mut added)?;
        }
        if !has(self, |line| matches!(line, Directive::Dispatch(_) | Directive::Pass { .. })) {
            self.add("dispatch 1".into(), &mut added)?;
        }
        for text in self.missing_overrides()? {
            self.add(text, &mut added)?;
        }

        let setup = self.setup()?;
        let launches: Vec<_> = setup.passes.iter().filter_map(|pass| pass.launch.as_ref()).collect();
        // One line speaks for all passes, so it is written only where they agree.
        if let Some(launch) =
            launches.first().filter(|it| launches.iter().all(|other| other.workgroup_size == it.workgroup_size))
        {
            if !has(self, |line| matches!(line, Directive::Workgroup(_))) {
                let axes = 1 + launch.workgroup_size.iter().rposition(|&size| size > 1).unwrap_or(0);
                let sizes: Vec<String> = launch.workgroup_size[..axes].iter().map(u32::to_string).collect();
                added.push(format!("workgroup {}", sizes.join(" ")));
            }
            let is_agreed =
                launch.shared_bytes > 0 && launches.iter().all(|other| other.shared_bytes == launch.shared_bytes);
            if is_agreed && !has(self, |line| matches!(line, Directive::Shared(_))) {
                added.push(format!("shared {}", launch.shared_bytes));
            }
        }
        let variables = setup.variables()?;
        for (at, variable) in variables.iter().enumerate().filter(|(_, variable)| variable.inputs.is_empty()) {
            let is_repeated = variables[..at].iter().any(|earlier| earlier.binding.name == variable.binding.name);
            let length =
                variable.measure(setup.default_length, files, &mut Vec::new())?.defaults.filter(|_| !is_repeated);
            for data in length.map(|length| defaults::lines(variable.binding, length)).unwrap_or_default() {
                added.push(data_line(variable.binding, &data).map_err(CaseError::malformed)?);
            }
        }
        Ok(added)
    }

    /// A line for each override that needs a value.
    fn missing_overrides(&self) -> Result<Vec<String>, CaseError> {
        let Kernel::Wgsl(kernel) = &self.kernel else { return Ok(Vec::new()) };
        let missing =
            wgsl::missing_overrides(kernel.interface(), &self.dispatches()?, &self.constants(kernel.interface())?);
        let one = |scalar: Scalar| scalar.decimal(scalar.nearest(1.0));
        Ok(missing.iter().map(|it| format!("scalar {} {} = {}", it.name, it.scalar, one(it.scalar))).collect())
    }

    fn add(&mut self, text: String, added: &mut Vec<String>) -> Result<(), CaseError> {
        let directive = directive::parse(&text).map_err(CaseError::malformed)?;
        self.lines.push(Line { directive, origin: Origin::Set(text.clone()) });
        added.push(text);
        Ok(())
    }
}

pub(crate) fn text_under(text: &str, language: Language, directives: &[String]) -> String {
    let (marker, line_end) = (comment_marker(language), if text.contains("\r\n") { "\r\n" } else { "\n" });
    // `#!amber` must stay the first line.
    let first_line = text.split_inclusive('\n').next().filter(|line| line.starts_with("#!"));
    let (top, rest) = text.split_at(first_line.map_or(0, str::len));
    let lines: String = directives.iter().map(|text| format!("{marker} kerf: {text}{line_end}")).collect();
    [top, &lines, rest].concat()
}

fn data_line(binding: &Binding, data: &Data) -> Result<String, String> {
    let ty = &binding.ty;
    let [item @ Item::Random { count, seed, range: Some((low, high)) }] = &data.items[..] else {
        unreachable!("a default is one `random` with a range");
    };
    let scalar = Selection::new(ty, &data.path.parts)?.ty.sole_scalar().expect("a default has one type");
    let keyword = if binding.is_by_value() { "scalar" } else { "buffer" };
    let subject = match binding.texture() {
        Some(Texture { format, size, dimension, .. }) => {
            let sizes: Vec<String> = size[..dimension.axes()].iter().map(u32::to_string).collect();
            format!("texture {} {format} {}", data.path, sizes.join(" "))
        }
        // A type on a line without a path would mean raw bytes, which is the same only without padding.
        None if is_unpadded(ty, scalar) => format!("{keyword} {} {scalar}", data.path),
        None => format!("{keyword} {}", data.path),
    };
    if *count > MOST_VALUES_SPELLED_OUT {
        return Ok(format!("{subject} = random({count}, {seed}, {low}..{high})"));
    }
    let mut run = Run::new(item, Some(scalar), &NoFiles)?;
    let values: Result<Vec<_>, _> =
        (0..*count).map(|index| run.value(index, scalar).map(|bits| scalar.decimal(bits))).collect();
    Ok(format!("{subject} = {}", values?.join(" ")))
}

fn is_unpadded(ty: &Type, scalar: Scalar) -> bool {
    match ty {
        Type::Scalar(_) | Type::Vector { .. } => true,
        Type::Array { element, stride, .. } => *stride == element.min_size() && is_unpadded(element, scalar),
        Type::Matrix { rows, column_stride, .. } => *column_stride == rows * scalar.size(),
        Type::Struct { .. } => false,
    }
}
