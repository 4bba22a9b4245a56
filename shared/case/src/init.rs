//! Writes out the directives that a case leaves to the defaults.

use crate::directive::{self, Data, Directive, Line, Origin};
use crate::generate::Run;
use crate::path::Selection;
use crate::values::Item;
use crate::{Case, CaseError, Files, NoFiles, defaults};
use kerf_model::{Scalar, Type};

/// A line with more values than this keeps its `random(...)`.
const MOST_VALUES_SPELLED_OUT: u64 = 16;

impl Case {
    /// The text of the case with those directives on top. It runs exactly as the case did, and an
    /// entry point or override that the case lacked gets a first choice.
    pub fn with_directives(mut self, files: &dyn Files) -> Result<String, CaseError> {
        let mut added = Vec::new();
        let has = |case: &Case, is: fn(&Directive) -> bool| case.lines.iter().any(|line| is(&line.directive));
        if !has(&self, |line| matches!(line, Directive::Version)) {
            self.add(format!("version {}", crate::FORMAT_VERSION), &mut added)?;
        }
        if let [first, _, ..] = &self.kernel.interface().entries[..]
            && !has(&self, |line| matches!(line, Directive::Entry(_) | Directive::Pass { .. }))
        {
            self.add(format!("entry {}", first.name), &mut added)?;
        }
        if !has(&self, |line| matches!(line, Directive::Dispatch(_) | Directive::Pass { .. })) {
            self.add("dispatch 1".into(), &mut added)?;
        }
        let missing = self.missing_overrides(&self.dispatches()?, &self.constants()?).into_iter().map(|missing| {
            format!(
                "scalar {} {} = {}",
                missing.name,
                missing.scalar,
                missing.scalar.decimal(missing.scalar.nearest(1.0))
            )
        });
        for text in missing.collect::<Vec<_>>() {
            self.add(text, &mut added)?;
        }

        let dispatches = self.dispatches()?;
        let default_length = defaults::runtime_length(self.most_invocations(&dispatches, &self.constants()?)?);
        for variable in self.variables(&dispatches)?.iter().filter(|variable| variable.inputs.is_empty()) {
            let length = variable.measure(default_length, files, &mut Vec::new())?.defaults.unwrap_or(default_length);
            for data in defaults::lines(variable.resource, length) {
                added.push(buffer_line(&variable.resource.ty, &data).map_err(CaseError::malformed)?);
            }
        }
        let line_end = if self.outline.job.source.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(added.iter().map(|text| format!("// kerf: {text}{line_end}")).chain([self.outline.job.source]).collect())
    }

    fn add(&mut self, text: String, added: &mut Vec<String>) -> Result<(), CaseError> {
        let directive = directive::parse(&text).map_err(CaseError::malformed)?;
        self.lines.push(Line { directive, origin: Origin::Set(text.clone()) });
        added.push(text);
        Ok(())
    }
}

fn buffer_line(ty: &Type, data: &Data) -> Result<String, String> {
    let [item @ Item::Random { count, seed, range: Some((low, high)) }] = &data.items[..] else {
        unreachable!("a default is one `random` with a range");
    };
    let scalar = Selection::new(ty, &data.path.parts)?.ty.sole_scalar().expect("a default has one type");
    // A type on a line without a path would mean raw bytes, which is the same only without padding.
    let name = if is_unpadded(ty, scalar) { format!("{} {scalar}", data.path) } else { data.path.to_string() };
    if *count > MOST_VALUES_SPELLED_OUT {
        return Ok(format!("buffer {name} = random({count}, {seed}, {low}..{high})"));
    }
    let mut run = Run::new(item, Some(scalar), &NoFiles)?;
    let values: Result<Vec<_>, _> =
        (0..*count).map(|index| run.value(index, scalar).map(|bits| scalar.decimal(bits))).collect();
    Ok(format!("buffer {name} = {}", values?.join(" ")))
}

fn is_unpadded(ty: &Type, scalar: Scalar) -> bool {
    match ty {
        Type::Scalar(_) | Type::Vector { .. } => true,
        Type::Array { element, stride, .. } => *stride == element.min_size() && is_unpadded(element, scalar),
        Type::Matrix { rows, column_stride, .. } => *column_stride == rows * scalar.size(),
        Type::Struct { .. } => false,
    }
}
